"""A learner and an environment, set up around the loop."""

import functools
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import Call, laying_out_once
from graphbandits._jit.memory import changeable_arrays
from graphbandits._jit.options import is_ours
from graphbandits.core import buffers as learner_steps
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.buffers import BAD_ARM, RoundBuffers, bad_arm_error, new_buffers
from graphbandits.core.edges import NOT_SHOWN
from graphbandits.core.rng import Keys, keys_for, new_rng
from graphbandits.core.scale import scale_for
from graphbandits.envs.steps import BAD_LOSS, WEIGHT_CODES, EnvironmentBuffers, Total
from graphbandits.learners.base import Learner, started
from graphbandits.simulate.loop import LoopDriver, RunReset
from graphbandits.simulate.plan import Plan

_MOST_BYTES_RESTORED = 2**20


@functools.lru_cache(64)
def _keys_of(seed: int, runs: range) -> Ints:
    """Learners, and the cells of a sweep, ask for the same runs in turn."""
    return read_only(np.array([keys_for(seed, run) for run in runs], np.int64))


class RunParts(NamedTuple):
    """What an observer may look at."""

    state: Any
    losses: Any
    buffers: RoundBuffers
    env_buffers: EnvironmentBuffers


class Observer(Protocol):
    """The way to watch a run."""

    def attach(self, calls: dict[str, Call | None], parts: RunParts) -> None:
        """Set `calls["observe"]`, which runs once a round is scored. It may wrap other steps."""


class Simulation(LoopDriver):
    """One learner against one environment. `with_best` also works out the comparator's losses."""

    @laying_out_once()
    def __init__(
        self,
        plan: Plan,
        learner: Learner,
        run: int,
        with_best: bool,
        observer: Observer | None = None,
    ) -> None:
        env, shown = plan.env, plan.env.graph.shown
        keys = zeros(len(Keys._fields), np.int64)
        key = dict(zip(Keys._fields, keys[:, np.newaxis]))
        self._plan, self._learner, self.with_best = plan, learner, with_best
        buffers = new_buffers(
            len(env.graph), learner.buffer_sizes(plan.setting), new_rng(0), plan.delay + 1
        )
        edges, sample_graph = env.graph.sampler(key["graph"], buffers.t)
        self._buffers = buffers = buffers._replace(
            graph_before=edges if shown == "before" else NOT_SHOWN,
            graph_after=NOT_SHOWN if shown == "never" else edges,
        )
        self._env_buffers = env_buffers = EnvironmentBuffers(
            edges=edges,
            weight_code=WEIGHT_CODES[env.graph.weights],
            side_observations=learner.needs.side_observations,
            scale=scale_for(env.loss_range),
            rng=new_rng(0),
            loss_key=key["losses"],
            noise_key=key["noise"],
            run_totals=zeros(len(Total)),
            gaps=plan.gaps,
            refused=zeros(2),
        )
        losses = env.start(np.random.default_rng(keys_for(plan.seed, run).setup))
        steps = env.steps(losses, env_buffers, buffers, plan.scoring._replace(with_best=with_best))
        self.state = started(learner, plan.setting)
        self._calls: dict[str, Call | None] = {
            **steps._asdict(),
            "sample_graph": sample_graph,
            **self._learner_calls(),
        }
        if observer:
            observer.attach(self._calls, RunParts(self.state, losses, buffers, env_buffers))
        self.is_compiled = all(call.is_compiled for call in self._calls.values() if call)
        self._starts_afresh = not is_ours(type(learner))  # A user's start may be random.
        self._is_fresh = True
        self._assigned = 0
        changing = (
            self._changing_arrays()
            if self.is_compiled and plan.starts_alike and not observer
            else []
        )
        self.can_restart = 0 < sum(array.nbytes for array in changing) <= _MOST_BYTES_RESTORED
        """Whether it can play other runs too."""
        self.capacity = plan.runs_at_once if self.can_restart else 1
        restarts = RunReset(keys, changing if self.can_restart else [], self.capacity)
        super().__init__(self._calls, buffers, plan.checkpoints, env_buffers.run_totals, restarts)
        self.assign(range(run, run + 1))

    def _learner_calls(self) -> dict[str, Call]:
        return {
            "choose": Call(learner_steps.choose, self.state, self._buffers),
            "update": Call(learner_steps.update, self.state, self._buffers),
        }

    def _changing_arrays(self) -> list[NDArray[Any]]:
        held = [each for call in self._calls.values() if call for each in call.arguments]
        if self._starts_afresh:
            held = [each for each in held if each is not self.state]
        return changeable_arrays(tuple(held))

    def assign(self, runs: range) -> None:
        """Set the runs to play next. Unless it `can_restart`, that is the one it was made for."""
        self._line_up(_keys_of(self._plan.seed, runs))
        self._assigned = len(runs)

    def play(self) -> Floats:
        if not self._starts_afresh:
            return super().play()
        run_totals = np.zeros(0)
        for place in range(self._assigned):
            if not self._is_fresh:
                self._start_learner_again()
            self._is_fresh = False
            self._select(range(place, place + 1))
            if len(run_totals := super().play()) <= place:
                break
        return run_totals

    def _start_learner_again(self) -> None:
        self.state = started(self._learner, self._plan.setting)
        calls = self._calls["choose"], self._calls["update"]
        if not all(call and call.rebind(self.state) for call in calls):
            self._calls.update(self._learner_calls())
            self._relink()

    def _error(self, status: int, failed: Call) -> BaseException:
        t, env = self._buffers.t[0], self._plan.env
        if status == BAD_ARM:
            return bad_arm_error(self._learner.label, self._buffers)
        if status == BAD_LOSS:
            arm, loss = self._env_buffers.refused
            allowed = (
                f"its loss_range is {env.loss_range}" if env.loss_range else "it must be finite"
            )
            return ValueError(
                f"in round {t}, {type(env).__name__} gave arm {env.graph.labels[int(arm)]!r} "
                f"a loss of {loss:g}, but {allowed}"
            )
        error = failed.error()
        error.add_note(f"This was in round {t} of a run of {self._learner.label}.")
        return error

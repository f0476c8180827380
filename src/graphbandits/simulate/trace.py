"""One run of one learner, written down round by round."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core import buffers as learner_steps
from graphbandits.core.arrays import Floats, Indices, zeros
from graphbandits.core.protocol import new_mask
from graphbandits.core.validation import true_or_false, whole_number
from graphbandits.envs.base import Against, Environment
from graphbandits.envs.steps import WEIGHT_CODES, EnvironmentBuffers, Total
from graphbandits.learners.base import Learner, checked_learner
from graphbandits.learners.exponential.estimator import Weighing
from graphbandits.problems.networks import Influence
from graphbandits.problems.sets import SetProblem
from graphbandits.simulate.plan import Plan, make_plan
from graphbandits.simulate.simulation import RunParts, Simulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame, Index

TOTAL = "total_estimate"
_BY_CHANCE = WEIGHT_CODES["probability"]
_OF_ARMS = ("played", "probability", "observed", "observation_probability", "seen", "estimate")
_TAKEN = {*_OF_ARMS, "round", "arm", "loss", "regret", "revealed", "low", "high", "reached"}


class TraceObserver:
    """Writes down each round of one run."""

    def __init__(self, plan: Plan, learner: Learner) -> None:
        self._plan, self._learner = plan, learner
        self.labels = plan.env.graph.labels.all
        self._shape = shape = (plan.horizon, len(self.labels))
        self.actions: list[Any] = []
        self.revealed: list[Any] = []
        self.probabilities = np.full(plan.horizon, math.nan)
        self.by_round: dict[str, Any] = {}
        self.by_arm: dict[str, Any] = {
            name: np.full(shape, False if name in ("played", "observed") else math.nan)
            for name in _OF_ARMS[:-1]
        }

    def attach(self, calls: dict[str, Call | None], parts: RunParts) -> None:
        arms = len(self.labels)
        self.state, self._buffers = parts.state, parts.buffers
        # As in an agent: a mask that is off, and room in which to state every arm's probability.
        self._chances, self._observed_with = zeros(arms), zeros(arms)
        buffers = self._buffers._replace(mask=new_mask(arms), chances=self._chances)
        self._choose = Call(learner_steps.choose, self.state, buffers)
        self._update = calls["update"]
        self._observe = None
        if not (calls["censor"] or self._plan.env.parts) and buffers.arms.size:
            every_arm = np.arange(arms, dtype=np.int32)
            self._observe = Call(
                _observe,
                parts.env_buffers,
                Weighing(),
                self._chances,
                every_arm,
                self._observed_with,
            )
        calls["choose"] = Call(self._on_choose, compile=False)
        calls["observe"] = Call(self._on_feedback, compile=False)
        calls["update"] = Call(self._on_update, compile=False)

    def _on_choose(self) -> int:
        self._chances.fill(0.0)
        status = self._choose()
        if status == DONE:
            t, slot = int(self._buffers.t[0]), self._buffers.slot[0]
            self._note_choice(t - 1, slot)
            self._note_workings(t)
        return status

    def _note_choice(self, row: int, slot: int) -> None:
        buffers, chances, problem = self._buffers, self._chances, self._plan.env.problem
        played, probability = int(buffers.played[slot]), float(buffers.probability[slot, 0])
        self.probabilities[row] = probability
        if isinstance(problem, SetProblem):
            parts = buffers.parts[slot][: np.argmin(np.append(buffers.parts[slot], -1) >= 0)]
            self.actions.append(problem.action(played, parts))
            self.by_arm["played"][row, parts[parts < len(chances)]] = True
            return
        self.actions.append(self.labels[played])
        self.by_arm["played"][row, played] = True
        self.by_arm["probability"][row, played] = probability
        if probability == 1 and not chances.any():
            chances[played] = 1
        if abs(chances.sum() - 1) < 1e-6 and math.isclose(chances[played], probability):
            self.by_arm["probability"][row] = chances
            if self._observe:
                self._observe()
                self.by_arm["observation_probability"][row] = self._observed_with

    def _note_workings(self, t: int) -> None:
        for name, value in self._learner.workings(self.state, t).items():
            shape = np.shape(value)
            if name in _TAKEN or shape not in ((), self._shape[1:]):
                raise ValueError(
                    f"{self._learner.label}.workings gave {name!r}, of shape {shape}; each entry "
                    f"is one number or one for each arm, and not named {', '.join(sorted(_TAKEN))}"
                )
            self._column(name, by_arm=bool(shape))[t - 1] = value

    def _on_feedback(self) -> int:
        buffers, labels = self._buffers, self._plan.env.graph.labels
        row, slot = buffers.t[0] - 1, buffers.slot[0]
        arms = buffers.arms[slot, : buffers.observed[slot]]
        if isinstance(self._plan.env.problem, Influence):
            self.by_round.setdefault("reached", []).append(labels.at(arms[1:]))
            arms = arms[:1]
        self.revealed.append(labels.at(arms))
        self.by_arm["observed"][row, arms] = True
        self.by_arm["seen"][row, arms] = buffers.losses[slot, : len(arms)]
        for name, bound in zip(("low", "high"), buffers.bounds[slot].tolist()):
            if not math.isnan(bound):
                self._column(name, by_arm=False)[row] = bound
        return DONE

    def _on_update(self) -> int:
        assert self._update
        if TOTAL not in self.by_arm:
            return self._update()
        before, status = self._totals(), self._update()
        self._column("estimate", by_arm=True)[self._buffers.t[0] - 1] = self._totals() - before
        return status

    def _totals(self) -> Floats:
        workings = self._learner.workings(self.state, len(self.actions))
        return np.array(workings.get(TOTAL, math.nan), np.float64)

    def _column(self, name: str, by_arm: bool) -> Any:
        columns, shape = (self.by_arm, self._shape) if by_arm else (self.by_round, self._shape[:1])
        if name not in columns:
            columns[name] = np.full(shape, math.nan)
        return columns[name]


def _observe(
    env_buffers: EnvironmentBuffers, weighing: Weighing, chances: Floats, arms: Indices, out: Floats
) -> int:
    """The true probability that the learner is handed each arm's loss, on this round's graph."""
    edges, by_chance = env_buffers.edges, env_buffers.weight_code == _BY_CHANCE
    if env_buffers.side_observations and not by_chance:
        edges.mass_revealing(chances, 1.0, arms, out)
        return DONE
    for arm in arms:
        if env_buffers.side_observations:
            out[arm] = weighing.mass_revealing(edges, chances, arm)
            continue
        out[arm] = chances[arm] * edges.loops[arm]
        for place in range(edges.in_start[arm], edges.in_stop[arm] if by_chance else 0):
            out[arm] *= edges.source_weights[place] if edges.sources[place] == arm else 1.0
    return DONE


MOST_ROUNDS_TRACED = 1_000_000
MOST_ROWS = 20_000_000


class Trace:
    """A learner's workings in one run. What it does not state is NaN, and is never guessed."""

    def __init__(self, name: str, seed: int, rounds: "DataFrame", observer: TraceObserver) -> None:
        self.learner, self.seed, self._rounds = name, seed, rounds
        self._labels, self._by_arm = observer.labels, observer.by_arm

    def rounds(self) -> "DataFrame":
        """A row for each round.

        It has the `arm` played, its `probability`, its `loss` in the environment's units, the
        `regret` so far and the arms `revealed`. The learner's own numbers follow, such as `rate`.
        """
        return self._rounds.copy()

    def arms(self) -> "DataFrame":
        """A row for each round and arm.

        It says whether the arm was `played` and `observed`, with the `probability` and the
        `observation_probability` of those, and the loss as it was `seen` by the learner, which is
        scaled to [0, 1] where the range is known. The learner's own numbers follow, such as the
        `total_estimate` behind this round's choice, and the `estimate` that its feedback added.
        """
        from pandas import DataFrame

        rounds, arms = self._by_arm["played"].shape
        return DataFrame(
            {
                "round": np.repeat(np.arange(1, rounds + 1), arms),
                "arm": _index(self._labels).take(np.tile(np.arange(arms), rounds)),
                **{name: values.ravel() for name, values in self._by_arm.items()},
            }
        )

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        """Draw what was played and observed, and whichever of the workings are known."""
        from graphbandits.report.figures import draw_trace

        return draw_trace(self.learner, self._rounds, self._labels, self._by_arm, figure)

    def __repr__(self) -> str:
        return f"{self.learner}, seed {self.seed}\n{self._rounds!r}"

    def _repr_html_(self) -> str:
        """The classes stop Jupyter from reading a label's dollar signs as a formula."""
        plain, short = "tex2jax_ignore mathjax_ignore", "{:.4g}".format
        return self._rounds.to_html(index=False, max_rows=20, float_format=short, classes=plain)


def trace(
    learner: Learner,
    env: Environment,
    horizon: int | None = None,
    seed: int | None = 0,
    run: int = 0,
    *,
    rounds: int | None = None,
    against: Against | None = None,
    delay: int = 0,
    tell_horizon: bool = True,
    check: bool = True,
) -> Trace:
    """Play one of `compare`'s runs, and keep the learner's workings in every round.

    The arguments that `compare` also has mean the same, and give the same plays.

    Args:
        run: The run's number in the comparison, from 0.
        rounds: Stop after this many. The learner is still tuned to the `horizon`.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.2, 0.5], gb.graphs.bandit(2))
    >>> gb.trace(gb.Exp3(), env, horizon=100).arms()["probability"].head(2).tolist()
    [0.5, 0.5]
    """
    from pandas import DataFrame

    learner, run = checked_learner(learner), whole_number("run", run, 0)
    tells = true_or_false("tell_horizon", tell_horizon)
    plan = make_plan(env, horizon, seed, against, delay, tells, 1)
    rounds = plan.horizon if rounds is None else whole_number("rounds", rounds, most=plan.horizon)
    most = min(MOST_ROUNDS_TRACED, MOST_ROWS // len(env.graph))
    if rounds > most:
        raise ValueError(
            f"a trace of {len(env.graph):,} arms holds at most {most:,} rounds, not {rounds:,}; "
            "pass rounds= to stop sooner"
        )
    plan = replace(plan, checkpoints=np.arange(1, rounds + 1), delay=min(plan.delay, rounds))
    plan.admit(learner, check)
    observer = TraceObserver(plan, learner)
    (run_totals,) = Simulation(plan, learner, run, with_best=True, observer=observer).play()
    columns = {
        "round": plan.checkpoints,
        "arm": _index(observer.actions),
        "probability": observer.probabilities,
        "loss": np.diff(run_totals[:, Total.PAID], prepend=0),
        "regret": plan.regret(run_totals, run_totals[:, Total.BEST]),
        "revealed": _index(observer.revealed),
        **observer.by_round,
    }
    return Trace(learner.label, plan.seed, DataFrame(columns), observer)


def _index(labels: Any) -> "Index[Any]":
    """Tuples stay whole."""
    from pandas import Index

    index: Index[Any] = Index(list(labels), tupleize_cols=False)
    return index

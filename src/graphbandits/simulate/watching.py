"""A game that takes notes between its steps. The steps themselves are the usual compiled ones."""

import math
from typing import Any

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core import desk as learner_steps
from graphbandits.core.arrays import Floats, Indices, zeros
from graphbandits.core.mask import new_mask
from graphbandits.envs.steps import WEIGHT_CODES, World
from graphbandits.learners.base import Learner
from graphbandits.learners.exponential.estimator import Weighing
from graphbandits.problems.influence import Influence
from graphbandits.problems.sets import SetProblem
from graphbandits.simulate.game import Game
from graphbandits.simulate.plan import Plan

TOTAL = "total_estimate"
_BY_CHANCE = WEIGHT_CODES["probability"]
_OF_ARMS = ("played", "probability", "observed", "observation_probability", "seen", "estimate")
_TAKEN = {*_OF_ARMS, "round", "arm", "loss", "regret", "revealed", "low", "high", "reached"}


class WatchedGame(Game):
    def __init__(self, plan: Plan, learner: Learner, run: int) -> None:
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
        super().__init__(plan, learner, run, with_best=True)

    def _watch(self) -> None:
        arms, calls = len(self.labels), self._calls
        # As in an agent: a mask that is off, and room in which to state every arm's probability.
        self._chances, self._observed_with = zeros(arms), zeros(arms)
        desk = self._desk._replace(mask=new_mask(arms), chances=self._chances)
        self._choose = Call(learner_steps.choose, self.state, desk)
        self._react, self._update = calls["react"], calls["update"]
        self._observe = None
        if not (calls["censor"] or self._plan.env.parts) and desk.arms.size:
            every_arm = np.arange(arms, dtype=np.int32)
            self._observe = Call(
                _observe, self._world, Weighing(), self._chances, every_arm, self._observed_with
            )
        calls["choose"] = Call(self._on_choose, compile=False)
        calls["react"] = Call(self._on_react, compile=False)
        calls["update"] = Call(self._on_update, compile=False)

    def _on_choose(self) -> int:
        self._chances.fill(0.0)
        status = self._choose()
        if status == DONE:
            t, slot = int(self._desk.t[0]), self._desk.slot[0]
            self._note_choice(t - 1, slot)
            self._note_workings(t)
        return status

    def _note_choice(self, row: int, slot: int) -> None:
        desk, chances, problem = self._desk, self._chances, self._plan.env.problem
        played, probability = int(desk.played[slot]), float(desk.probability[slot, 0])
        self.probabilities[row] = probability
        if isinstance(problem, SetProblem):
            parts = desk.parts[slot][: np.argmin(np.append(desk.parts[slot], -1) >= 0)]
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

    def _on_react(self) -> int:
        desk, labels = self._desk, self._plan.env.graph.labels
        row, slot = desk.t[0] - 1, desk.slot[0]
        arms = desk.arms[slot, : desk.observed[slot]]
        if isinstance(self._plan.env.problem, Influence):
            self.by_round.setdefault("reached", []).append(labels.at(arms[1:]))
            arms = arms[:1]
        self.revealed.append(labels.at(arms))
        self.by_arm["observed"][row, arms] = True
        self.by_arm["seen"][row, arms] = desk.losses[slot, : len(arms)]
        for name, bound in zip(("low", "high"), desk.bounds[slot].tolist()):
            if not math.isnan(bound):
                self._column(name, by_arm=False)[row] = bound
        return self._react() if self._react else DONE

    def _on_update(self) -> int:
        assert self._update
        if TOTAL not in self.by_arm:
            return self._update()
        before, status = self._totals(), self._update()
        self._column("estimate", by_arm=True)[self._desk.t[0] - 1] = self._totals() - before
        return status

    def _totals(self) -> Floats:
        workings = self._learner.workings(self.state, len(self.actions))
        return np.array(workings.get(TOTAL, math.nan), np.float64)

    def _column(self, name: str, by_arm: bool) -> Any:
        columns, shape = (self.by_arm, self._shape) if by_arm else (self.by_round, self._shape[:1])
        if name not in columns:
            columns[name] = np.full(shape, math.nan)
        return columns[name]


def _observe(world: World, weighing: Weighing, chances: Floats, arms: Indices, out: Floats) -> int:
    """The true probability that the learner is handed each arm's loss, on this round's graph."""
    edges, by_chance = world.edges, world.weight_code == _BY_CHANCE
    if world.side_observations and not by_chance:
        edges.mass_revealing(chances, 1.0, arms, out)
        return DONE
    for arm in arms:
        if world.side_observations:
            out[arm] = weighing.mass_revealing(edges, chances, arm)
            continue
        out[arm] = chances[arm] * edges.loops[arm]
        for place in range(edges.in_start[arm], edges.in_stop[arm] if by_chance else 0):
            out[arm] *= edges.source_weights[place] if edges.sources[place] == arm else 1.0
    return DONE

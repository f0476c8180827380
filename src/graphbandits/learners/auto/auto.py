"""The default learner, which resolves to one named learner for each kind of setting."""

from dataclasses import dataclass, field, replace
from typing import Any

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.protocol import State
from graphbandits.core.validation import true_or_false
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.censored.learner import CensoredAuto
from graphbandits.learners.auto.contextual import ContextualAuto
from graphbandits.learners.auto.demand.learner import DemandAuto
from graphbandits.learners.auto.graph import GraphAuto
from graphbandits.learners.auto.influence import InfluenceAuto
from graphbandits.learners.auto.sets import SetAuto
from graphbandits.learners.auto.spectral import SpectralAuto
from graphbandits.learners.base import ArmChange, Learner, Setting
from graphbandits.learners.forecast import ForecastReport
from graphbandits.problems import Influence, Recommend, Stock
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.sets import SetProblem

_BY_PROBLEM: dict[type, Learner] = {
    Recommend: SpectralAuto(),
    Influence: InfluenceAuto(),
    SetProblem: SetAuto(),
}


@dataclass(frozen=True)
class Auto(AutoLearner):
    """The default learner. It has nothing to tune, and needs no horizon and no loss range.

    On a graph it tracks each arm's mean under a prior learnt from all the arms, allowing for drift,
    jumps and outages, and advises the cheapest arm that reveals the most hopeful one. A guard of
    exponential weights follows that advice unless some fixed arm is doing far better. On a problem
    it forecasts the hidden value, and plans. `Agent.explain` says what it is doing, and
    docs/auto.md how.

    Proved, on a graph with a known range of losses: `gb.regret_bound(gb.Auto(), graph, horizon)`,
    which is of order √T, or T^(2/3) on a weak graph. All else about its regret is only measured.

    Args:
        explore: False always takes the action that looks best. It then has no bound, and may never
            find out that another is better.
        pool: False keeps the series of a store, or of a replay, from learning from one another.
            Only dated series of `Stock` do.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.Auto(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    explore: bool = field(default=True, kw_only=True)
    pool: bool = field(default=True, kw_only=True)

    version = 3

    def __post_init__(self) -> None:
        true_or_false("explore", self.explore)
        true_or_false("pool", self.pool)

    def resolve(self, setting: Setting) -> Learner:
        """The named learner that it plays as in this setting."""
        if isinstance(setting.problem, Stock):
            return DemandAuto(self.explore)
        if isinstance(setting.problem, CensoredProblem):
            return CensoredAuto(self.explore)
        for kind, learner in _BY_PROBLEM.items():
            if isinstance(setting.problem, kind):
                if not self.explore:
                    raise ValueError(f"Auto always explores on {type(setting.problem).__name__}")
                return learner
        return (
            ContextualAuto(explore=self.explore)
            if setting.features
            else GraphAuto(explore=self.explore)
        )

    def start(self, setting: Setting) -> State:
        return self.resolve(setting).start(setting)

    def notes(self, setting: Setting) -> int:
        return self.resolve(setting).notes(setting)

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return self.resolve(change.after).transfer(old, new, change)

    def explain(self, setting: Setting, state: Any) -> str:
        return self.resolve(setting).explain(setting, state)

    def report(self, setting: Setting, state: Any) -> ForecastReport | None:
        return self.resolve(setting).report(setting, state)

    def effects(self, setting: Setting, numbers: Floats) -> list[str]:
        return self.resolve(setting).effects(setting, numbers)

    def leader(self, setting: Setting, state: Any) -> Ints | None:
        return self.resolve(setting).leader(setting, state)

    def withdraw(self, setting: Setting, state: Any, number: int) -> None:
        self.resolve(setting).withdraw(setting, state, number)

    def pools(self, setting: Setting) -> bool:
        return self.pool and isinstance(setting.problem, Stock) and setting.features > 0

    def for_advice(self) -> Learner:
        return replace(self, explore=False)

"""The default learner, which resolves to one named learner for each kind of setting."""

from dataclasses import dataclass
from typing import Any

from graphbandits.core.protocol import State
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.censored.learner import CensoredAuto, CensoredAutoState
from graphbandits.learners.auto.contextual import ContextualAuto
from graphbandits.learners.auto.graph import GraphAuto
from graphbandits.learners.auto.influence import InfluenceAuto
from graphbandits.learners.auto.sets import SetAuto
from graphbandits.learners.auto.spectral import SpectralAuto
from graphbandits.learners.base import ArmChange, Learner, Setting
from graphbandits.problems import Influence, Recommend
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.sets import SetProblem

_BY_PROBLEM: dict[type, Learner] = {
    CensoredProblem: CensoredAuto(),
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
    it models the hidden value. `Agent.explain` says what it is doing, and docs/auto.md how.

    Proved, on a graph with a known range of losses: `gb.regret_bound(gb.Auto(), graph, horizon)`,
    which is of order √T, or T^(2/3) on a weak graph. All else about its regret is only measured.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.Auto(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    version = 2

    def resolve(self, setting: Setting) -> Learner:
        """The named learner that it plays as in this setting."""
        for kind, learner in _BY_PROBLEM.items():
            if isinstance(setting.problem, kind):
                return learner
        return ContextualAuto() if setting.features else GraphAuto()

    def start(self, setting: Setting) -> State:
        return self.resolve(setting).start(setting)

    def notes(self, setting: Setting) -> int:
        return self.resolve(setting).notes(setting)

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return self.resolve(change.after).transfer(old, new, change)

    def explain(self, setting: Setting, state: Any) -> str:
        return self.resolve(setting).explain(setting, state)

    def for_advice(self) -> Learner:
        return _AutoForAdvice()

    def favourite(self, state: Any) -> int | None:
        is_censored = isinstance(state, CensoredAutoState)
        return int(state.expected_payoffs.argmax()) if is_censored else None


class _AutoForAdvice(Auto):
    """On a hidden value: no optimism, no noise, and no plan reused."""

    def start(self, setting: Setting) -> State:
        state = super().start(setting)
        if not isinstance(state, CensoredAutoState):
            return state
        hints = state.hints._replace(
            mean_optimism=0.0, mean_noise_scale=0.0, shape_optimism=0.0, shape_noise_scale=0.0
        )
        return state._replace(hints=hints, reuses_plans=False)

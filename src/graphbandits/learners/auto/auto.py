from dataclasses import dataclass
from typing import Any

from graphbandits.learners.auto.explanation import FOR_STOCK, sentences
from graphbandits.learners.auto.hazards import HazardState, new_hazard_state
from graphbandits.learners.auto.sampler import SamplerState, new_sampler_state
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.influence.scout import ScoutState, new_scout_state, scout_explanation
from graphbandits.learners.spectral.climber import (
    ClimberState,
    climber_explanation,
    new_climber_state,
)
from graphbandits.problems import Influence, Recommend
from graphbandits.problems.stock import Stock


@dataclass(frozen=True)
class Auto(Learner):
    """The default learner. It has nothing to tune, and needs no horizon and no loss range.

    On a graph it tracks each arm's mean under a prior learnt from all the arms, allowing for drift
    and jumps, and plays the cheapest arm that reveals the most hopeful one. If its regret grows
    too fast it falls back on exponential weights. For `Stock` it models the demand itself.
    `Agent.explain` says what it is doing, and docs/auto.md how it works.

    Its regret is measured, not proved, on easy losses and against adversaries alike.
    """

    needs = Needs(
        loss_range=False, weights=("probability", "signal", "precision"), network_rules=True
    )

    def start(self, setting: Setting) -> HazardState | SamplerState | ClimberState | ScoutState:
        if isinstance(setting.problem, Recommend):
            return new_climber_state(setting, setting.problem)
        if isinstance(setting.problem, Influence):
            return new_scout_state(setting)
        if isinstance(setting.problem, Stock):
            return new_hazard_state(setting.problem)
        return new_sampler_state(setting)

    def explain(self, setting: Setting, state: Any) -> str:
        if isinstance(state, ClimberState):
            return climber_explanation(state, setting)
        if isinstance(state, ScoutState):
            return scout_explanation(state, setting)
        if isinstance(state, HazardState):
            return FOR_STOCK.format(break_even=state.break_even)
        return " ".join(sentences(state, setting.graph))

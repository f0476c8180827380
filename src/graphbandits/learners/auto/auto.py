from dataclasses import dataclass
from typing import Any

from graphbandits.core.protocol import State
from graphbandits.learners.auto.explanation import sentences
from graphbandits.learners.auto.sampler import new_sampler_state
from graphbandits.learners.auto.values.explanation import value_explanation
from graphbandits.learners.auto.values.state import ValueState, new_value_state, value_notes
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.contextual.featured import featured_notes, new_featured_state
from graphbandits.problems.hidden import ValueProblem


@dataclass(frozen=True)
class Auto(Learner):
    """The default learner. It has nothing to tune, and needs no horizon and no loss range.

    On a graph it tracks each arm's mean under a prior learnt from all the arms, allowing for drift
    and jumps, and plays the cheapest arm that reveals the most hopeful one. If its regret grows
    too fast it falls back on exponential weights. On a problem it models the hidden value.
    `Agent.explain` says what it is doing, and docs/auto.md how it works.

    Its regret is measured, not proved, on easy losses and against adversaries alike.
    """

    needs = Needs(loss_range=False, weights=("probability", "signal", "precision"))

    def reads_losses(self, setting: Setting) -> bool:
        return False

    def notes(self, setting: Setting) -> int:
        if isinstance(setting.problem, ValueProblem):
            return value_notes(setting.problem, setting.features)
        return featured_notes(setting) if setting.features else 0

    def start(self, setting: Setting) -> State:
        if isinstance(setting.problem, ValueProblem):
            return new_value_state(setting.problem, setting.features)
        return new_featured_state(setting) if setting.features else new_sampler_state(setting)

    def explain(self, setting: Setting, state: Any) -> str:
        if isinstance(state, ValueState):
            return value_explanation(state, setting)
        return " ".join(sentences(state, setting.graph))

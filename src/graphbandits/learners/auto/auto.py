"""The default learner, which resolves to one named learner for each kind of setting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from graphbandits.core.protocol import State
from graphbandits.learners.auto.censored.learner import (
    CensoredAutoState,
    new_value_state,
    value_explanation,
    value_notes,
)
from graphbandits.learners.auto.contextual import (
    featured_explanation,
    featured_notes,
    new_featured_state,
)
from graphbandits.learners.auto.graph import graph_explanation, new_graph_state
from graphbandits.learners.auto.influence import new_scout_state, scout_explanation
from graphbandits.learners.auto.sets import navigator_explanation, new_navigator_state
from graphbandits.learners.auto.spectral import (
    SpectralAutoState,
    climber_explanation,
    new_climber_state,
)
from graphbandits.learners.base import ArmChange, Learner, Needs, Setting
from graphbandits.problems import Influence, Recommend
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.sets import SetProblem


class Method(NamedTuple):
    start: Callable[[], State]
    explain: Callable[[Any, Setting], str]
    notes: int = 0


def method_for(setting: Setting) -> Method:
    match problem := setting.problem:
        case CensoredProblem():
            start = partial(new_value_state, problem, setting.features)
            return Method(start, value_explanation, value_notes(problem, setting.features))
        case Recommend():
            return Method(partial(new_climber_state, setting, problem), climber_explanation)
        case Influence():
            return Method(partial(new_scout_state, setting), scout_explanation)
        case SetProblem():
            return Method(partial(new_navigator_state, problem), navigator_explanation)
    if setting.features:
        notes = featured_notes(setting)
        return Method(partial(new_featured_state, setting), featured_explanation, notes)
    return Method(partial(new_graph_state, setting), graph_explanation)


@dataclass(frozen=True)
class Auto(Learner):
    """The default learner. It has nothing to tune, and needs no horizon and no loss range.

    On a graph it tracks each arm's mean under a prior learnt from all the arms, allowing for drift
    and jumps, and plays the cheapest arm that reveals the most hopeful one. If its regret grows
    too fast it falls back on exponential weights. On a problem it models the hidden value.
    `Agent.explain` says what it is doing, and docs/auto.md how it works.

    Its regret is measured, not proved, on easy losses and against adversaries alike.
    """

    needs = Needs(
        loss_range=False,
        weights=("probability", "signal", "precision"),
        network_rules=True,
        sets=True,
    )

    def reads_losses(self, setting: Setting) -> bool:
        return False

    def notes(self, setting: Setting) -> int:
        return method_for(setting).notes

    def start(self, setting: Setting) -> State:
        return method_for(setting).start()

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return isinstance(new, SpectralAutoState) and new.items.transfer_from(old.items, change)

    def for_advice(self) -> Learner:
        return _Settled()

    def favourite(self, state: Any) -> int | None:
        return int(state.worth.argmax()) if isinstance(state, CensoredAutoState) else None

    def explain(self, setting: Setting, state: Any) -> str:
        return method_for(setting).explain(state, setting)


class _Settled(Auto):
    """On a hidden value: no lean or luck, and no plan reused."""

    def start(self, setting: Setting) -> State:
        state = super().start(setting)
        if not isinstance(state, CensoredAutoState):
            return state
        style = state.style._replace(centre_lean=0.0, centre_luck=0.0, tilt_lean=0.0, tilt_luck=0.0)
        return state._replace(style=style, reuses_plans=False)

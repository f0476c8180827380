"""`Auto` on a graph with features: pooled regressions, which advise unless they predict worse.

The featureless `Auto` learns alongside and advises the rest of the time. Its guard covers both.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, cell
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.validation import listed
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.graph import (
    GraphAutoParams,
    GraphAutoState,
    graph_explanation,
    new_graph_state,
)
from graphbandits.learners.auto.guard import guard_notes
from graphbandits.learners.auto.regression import (
    ContextModel,
    ContextModelParams,
    new_context_model,
)
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import CALENDAR, input_notes


class ContextualAutoParams(NamedTuple):
    """The constants of `ContextualAuto`."""

    # Features that seem useless still advise with a probability of this/√t. They may matter only
    # to arms that the featureless advice does not play.
    trials: float = 6.0
    # The evidence is for this share of what the features add to a prediction. Young regressions
    # overfit, and taken whole they would lose to the arms' means though they point the right way.
    share: float = 0.33
    # The evidence starts at this. It stays from −this to 4 × this, so no verdict is final.
    credit: float = 3.0
    regression: ContextModelParams = ContextModelParams()
    graph: GraphAutoParams = GraphAutoParams()


class ContextualAutoState(NamedTuple):
    """A run of `ContextualAuto`."""

    plain: GraphAutoState
    regression: ContextModel
    evidence: Floats
    """The log of the ratio of the regressions' likelihood to that of the arms' means."""
    gains: Floats
    gain_squares: Floats
    """Fading sums of its steps and their squares. They only decide what it says of the features."""
    params: ContextualAutoParams

    def choose(self, turn: Turn) -> int:
        plain, notes_used = self.plain, 1 + self.regression.inputs.read(turn)
        plain.catch_up(turn)
        tracker, outlook = plain.posterior.tracker, self.regression.outlook
        is_trial = turn.rng.uniform() * math.sqrt(turn.t) < self.params.trials * plain.explores
        if not self.regression.is_fitted() or not (self.evidence[0] > 0.0 or is_trial):
            return plain.play(plain.advise(turn), turn, notes_used)
        self.regression.foresee(plain.posterior, turn.rng)
        if tracker.silence.is_time_to_wait(tracker.cycle(), turn.rng):
            leader = turn.available.lowest(outlook.means, turn.rng)[0]
            advice = plain.looks.advise(leader, leader, leader)
        else:
            advice = plain.looks.choose(outlook, tracker, turn)
        return plain.play(advice, turn, notes_used)

    def update(self, feedback: Feedback) -> None:
        plain, regression, tracker = self.plain, self.regression, self.plain.posterior.tracker
        regression.inputs.recall(feedback.notes)
        was_misled = plain.receive(feedback, feedback.notes[1 + int(feedback.notes[0]) :])
        is_advising = self.evidence[0] > 0.0 and regression.is_fitted()
        if was_misled:
            regression.start_again()
            self.evidence[0] = self.params.credit
        elif regression.is_fitted() and not tracker.silence.rounds[0]:
            self.compare_errors(feedback)
            if is_advising:
                regression.follow_up(feedback, plain.posterior)
        plain.learn(feedback, was_misled, not is_advising)
        if not tracker.silence.rounds[0]:
            regression.learn(feedback, tracker)

    def compare_errors(self, feedback: Feedback) -> None:
        posterior, credit, gain = self.plain.posterior, self.params.credit, 0.0
        tracker = posterior.tracker
        for n in range(len(feedback.arms)):
            arm, loss = feedback.arm(n), tracker.losses[n]
            without = posterior.error(arm, loss)
            added = self.params.share * (self.regression.error(arm, loss) - without)
            gain -= tracker.precisions[n] * added * (2.0 * without + added)
        gain /= tracker.shared.noise[0] + self.regression.pool.noise[0]
        gain = min(max(gain, -0.5 * credit), 0.5 * credit)
        self.gains[0] = 0.9995 * self.gains[0] + gain
        self.gain_squares[0] = 0.999 * self.gain_squares[0] + gain * gain
        evidence = self.evidence[0] + gain
        self.evidence[0] = min(max(evidence, -credit), 4.0 * credit)


def new_contextual_state(
    setting: Setting, params: ContextualAutoParams, explores: bool
) -> ContextualAutoState:
    return ContextualAutoState(
        plain=new_graph_state(setting, params.graph, explores),
        regression=new_context_model(setting, params.regression),
        evidence=cell(params.credit),
        gains=cell(),
        gain_squares=cell(),
        params=params,
    )


def contextual_explanation(state: ContextualAutoState, setting: Setting) -> str:
    if state.gains[0] <= 2.0 * math.sqrt(state.gain_squares[0]):
        plain = graph_explanation(state.plain, setting)
        return f"The features have not been seen to predict the losses. {plain}"
    pool, features = state.regression.pool, setting.features
    seen = pool.counts > 0
    weights = pool.ridges.weights[seen, : state.regression.inputs.size[0]]
    variances = np.var(weights, axis=0)
    effects = np.bincount(
        state.regression.inputs.columns(), variances[1:], features + len(CALENDAR)
    )
    names = [*setting.feature_names, *range(len(setting.feature_names), features), *CALENDAR]
    ranked = [names[n] for n in np.argsort(-effects)[:3] if effects[n] > 0.1 * effects.max()]
    said = ["Auto predicts each arm's loss from the features, and tries any that may well be best."]
    if ranked:
        said.append(f"The arms differ most in how they depend on {listed(ranked)}.")
    if alarms := state.regression.now.alarms[0]:
        said.append(f"Drift made it forget part of what it knew: {alarms:,.0f} times.")
    return " ".join(said)


@dataclass(frozen=True)
class ContextualAuto(AutoLearner):
    """`Auto` on a graph with features."""

    params: ContextualAutoParams = field(default_factory=ContextualAutoParams)
    explore: bool = True

    def start(self, setting: Setting) -> State:
        return new_contextual_state(setting, self.params, self.explore)

    def notes(self, setting: Setting) -> int:
        return input_notes(setting, curved=True) + guard_notes(setting)

    def leader(self, setting: Setting, state: Any) -> Ints:
        leader: Ints = state.plain.looks.last.leader
        return leader

    def explain(self, setting: Setting, state: Any) -> str:
        return contextual_explanation(state, setting)

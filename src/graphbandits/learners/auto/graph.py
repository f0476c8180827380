"""`Auto` on a graph: an adviser that tracks the arms' means, inside a guard with a proof."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.guard import Guard, GuardParams, guard_notes, new_guard
from graphbandits.learners.auto.looks import LookParams, Looks, new_looks
from graphbandits.learners.auto.posterior import ArmPosterior, PosteriorParams, new_arm_posterior
from graphbandits.learners.base import Setting

_SHORTEST_SURVEY = 8  # Rounds between two surveys of few arms. It trades only time for freshness.


class GraphAutoParams(NamedTuple):
    """The constants of `GraphAuto`."""

    posterior: PosteriorParams = PosteriorParams()
    looks: LookParams = LookParams()
    guard: GuardParams = GuardParams()


class GraphAutoState(NamedTuple):
    """A run of `GraphAuto`."""

    posterior: ArmPosterior
    looks: Looks
    guard: Guard
    has_range: bool
    explores: bool
    next_survey: Ints

    def choose(self, turn: Turn) -> int:
        self.catch_up(turn)
        return self.play(self.advise(turn), turn, 0)

    def update(self, feedback: Feedback) -> None:
        self.learn(feedback, self.receive(feedback, feedback.notes), True)

    def survey_every(self) -> int:
        return _SHORTEST_SURVEY + len(self.looks.revealers) // 4

    def catch_up(self, turn: Turn) -> None:
        """Bring the outlook up to date."""
        posterior, shared = self.posterior, self.posterior.tracker.shared
        if turn.t > self.next_survey[0]:
            posterior.survey_arms(turn.rng)
            age = turn.t - int(shared.now[0] - shared.age[0])
            self.next_survey[0] = turn.t + min(age // _SHORTEST_SURVEY, self.survey_every())
        if posterior.fatigue.slope():
            posterior.charge_fatigue()

    def advise(self, turn: Turn) -> int:
        tracker = self.posterior.tracker
        if tracker.silence.is_time_to_wait(tracker.cycle(), turn.rng):
            leader = int(tracker.earlier.leader[0])
            if turn.available.allows(leader):
                return self.looks.advise(leader, leader, leader)
        return self.looks.choose(self.posterior.outlook, tracker, turn)

    def play(self, advice: int, turn: Turn, notes_used: int) -> int:
        """The guard's notes go after the first `notes_used`."""
        if not self.explores:
            turn.keep_only(notes_used)
            return int(self.looks.last.leader[0])
        target, notes = self.looks.last.target[0], turn.notes[notes_used:]
        self.posterior.revisits.ask(target, turn.t)
        self.posterior.refresh(target, turn.rng)
        arm = self.guard.choose(advice, turn, notes)
        turn.keep_only(notes_used + self.guard.notes_used(notes))
        return arm

    def receive(self, feedback: Feedback, notes: Floats) -> bool:
        """Update the guard and clean the losses. Returns whether it had to start again."""
        usual = self.posterior.tracker.usual.now
        low, high = (0.0, 1.0) if self.has_range else (usual.low[0], usual.high[0])
        if self.explores:
            self.guard.update(feedback, notes, low, high)
        was_misled = self.posterior.tracker.clean(feedback)
        self.posterior.revisits.answer(feedback, self.posterior.tracker)
        return was_misled

    def learn(self, feedback: Feedback, has_restarted: bool, follows_up: bool) -> None:
        posterior, tracker = self.posterior, self.posterior.tracker
        has_restarted |= posterior.observe(feedback, follows_up)
        self.looks.remember_revealer(feedback, posterior.outlook.means, tracker.precisions)
        is_young = tracker.shared.age[0] < _SHORTEST_SURVEY or not tracker.shared.varied[0]
        if has_restarted or is_young:
            self.next_survey[0] = 0
            return
        for n in range(len(feedback.arms)):
            arm = feedback.arm(n)
            # An arm that is known well enough will hardly have moved by the next survey.
            is_settled = posterior.outlook.counts[arm] > 2 * self.survey_every()
            is_urgent = posterior.outlook.scores[arm] <= posterior.survey.urgent[0]
            if not is_settled or is_urgent or arm == self.looks.last.target[0]:
                posterior.refresh(arm, feedback.rng)


def new_graph_state(setting: Setting, params: GraphAutoParams, explores: bool) -> GraphAutoState:
    return GraphAutoState(
        posterior=new_arm_posterior(setting, params.posterior),
        looks=new_looks(setting, params.looks),
        guard=new_guard(setting, params.guard),
        has_range=setting.has_range,
        explores=explores,
        next_survey=zeros(1, np.int64),
    )


def graph_explanation(state: GraphAutoState, setting: Setting) -> str:
    return " ".join(_sentences(state, setting.graph))


def _sentences(state: GraphAutoState, graph: FeedbackGraph) -> Iterator[str]:
    tracker = state.posterior.tracker
    shared = tracker.shared
    yield "Auto tracks each arm's mean, and looks at whichever may well be the best."
    if not graph.has_self_loops:
        yield "Some arms do not reveal themselves, so it plays others to see them."
    if tracker.edges.is_noisy():
        yield "It weighs each observation by its edge's noise."
    if not shared.varied[0]:
        yield "It has seen no two losses differ yet, so it is trying arms at random."
        return
    outcomes, seen = shared.now[0], shared.seen[0]
    yield f"It has had {outcomes:,.0f} outcomes, worth {seen:,.0f} clear observations."
    if tracker.arms.is_levelled():
        yield "All arms rise and fall together, so it compares them with that level taken out."
    elif speed := tracker.arms.speed():
        yield f"The means drift, so it remembers about {math.ceil(speed**-0.5):,} rounds."
    else:
        yield "The means show no drift."
    if state.posterior.fatigue.slope():
        yield "An arm does worse when it was played of late, so it lets arms rest."
    if shared.alarms[0]:
        yield f"Abrupt changes made it start again: {shared.alarms[0]:,.0f}."
    if shared.returns[0]:
        yield f"Earlier means came back, and it recalled them: {shared.returns[0]:,.0f}."
    if overruled := state.guard.overruled[0]:
        yield f"Its guard against adversaries drew the arm in {overruled:,.0f} decisions."
    leader, target, advice = (int(each[0]) for each in state.looks.last)
    best, looked_at, played = (graph.labels[arm] for arm in (leader, target, advice))
    if target == leader == advice:
        yield f"It last favoured {played!r}, which looked best, as no other was worth a look."
    else:
        about = "it" if advice == target else repr(looked_at)
        yield f"It last favoured {played!r} to learn about {about}, while {best!r} looked best."


@dataclass(frozen=True)
class GraphAuto(AutoLearner):
    """`Auto` on a graph without features."""

    params: GraphAutoParams = field(default_factory=GraphAutoParams)
    explore: bool = True

    def start(self, setting: Setting) -> State:
        return new_graph_state(setting, self.params, self.explore)

    def notes(self, setting: Setting) -> int:
        return guard_notes(setting)

    def leader(self, setting: Setting, state: Any) -> Ints:
        leader: Ints = state.looks.last.leader
        return leader

    def explain(self, setting: Setting, state: Any) -> str:
        return graph_explanation(state, setting)

"""`Auto` on a graph: find the arm most worth observing, and the cheapest way to observe it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Ints, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.learners.auto.cleaning import Cleaner, new_cleaner
from graphbandits.learners.auto.monitor import (
    LOWEST,
    UNTIL,
    Fallback,
    RegretMonitor,
    new_fallback,
    new_regret_monitor,
)
from graphbandits.learners.auto.posterior import (
    ALARMS,
    HOPE,
    MEAN,
    NOISE,
    NOW,
    SEEN,
    VARIED,
    ArmPosterior,
    new_arm_posterior,
)
from graphbandits.learners.base import Setting

_IMPATIENCE = 2.0  # A round spent on a look costs this many times the hope behind it.
_LOOKS = 0.25  # Looks that teach nothing of the arm played stop at (this × t × noise/cost)^(2/3).
_LEAST_WAIT = 8

_NEXT_SURVEY, LEADER, TARGET, CHOSEN, _HAS_TIRED = range(5)  # Places in `GraphAutoState.plan`.


class GraphAutoState(NamedTuple):
    beliefs: ArmPosterior
    cleaner: Cleaner
    watch: RegretMonitor
    fallback: Fallback
    revealers: Ints
    """Where the graph is not shown first: the best arm that has revealed each, or −1."""
    plan: Ints
    self_loops: bool
    shown_first: bool

    def choose(self, turn: Turn) -> int:
        beliefs, plan, rng = self.beliefs, self.plan, turn.rng
        is_late = beliefs.pending.start_turn(turn.t)
        if turn.t > plan[_NEXT_SURVEY]:
            beliefs.survey(rng)
            plan[_NEXT_SURVEY] = turn.t + min(turn.t // 8, self.longest_wait())
        if self.watch.has_given_up():
            return self.fallback.choose(beliefs.shared, turn)
        if beliefs.fatigue.slope():
            beliefs.charge_fatigue()
        plan[CHOSEN] = arm = self.best_look(turn)
        graph, target = turn.graph, plan[TARGET]
        beliefs.pending.add(target)
        first, last = 0, 0
        if is_late and graph.shown() and not len(graph.target_weights):
            first, last = graph.out_start[arm], graph.out_stop[arm]
        for place in range(first - 1, last):
            expected = target if place < first else graph.targets[place]
            if expected != target:
                beliefs.pending.add(expected)
            beliefs.refresh(expected, rng)
        return arm

    def best_look(self, turn: Turn) -> int:
        beliefs, plan, rng = self.beliefs, self.plan, turn.rng
        plan[LEADER] = leader = turn.available.lowest(beliefs.centres, rng)[0]
        best, blind = beliefs.centres[leader], not self.sees_itself(leader, turn)
        if blind:  # Playing it will not settle its doubt, so any arm within that doubt is a rival.
            beliefs.scores[leader] = best + beliefs.reaches[leader]
        plan[TARGET] = target = turn.available.lowest(beliefs.scores, rng)[0]
        hope = max(best - beliefs.scores[target], 0.0) + 1e-3 * beliefs.reaches[target]
        if target == leader:
            return leader
        if blind and beliefs.reaches[leader] > beliefs.reaches[target]:
            beliefs.refresh(target, rng)
            plan[TARGET] = target = leader
        arm = self.revealer_of(target, best, hope, turn)
        if not self.sees_itself(target, turn):
            count, shared = beliefs.filters.confidence(target, beliefs.shared[NOW]), beliefs.shared
            cost = count * math.sqrt(count) * (beliefs.centres[arm] - best)
            if cost > _LOOKS * shared[NOW] * math.sqrt(shared[NOISE]):
                beliefs.scores[target] = beliefs.centres[target] + beliefs.reaches[target]
                plan[TARGET] = arm = leader
        return arm

    def longest_wait(self) -> int:
        return _LEAST_WAIT + len(self.revealers) // 4

    def sees_itself(self, arm: int, turn: Turn) -> bool:
        return bool(self.self_loops or (turn.graph.shown() and turn.graph.loops[arm]))

    def revealer_of(self, target: int, best: float, hope: float, turn: Turn) -> int:
        """The arm with the least regret for all that it shows, among those that show the target."""
        graph, beliefs, chosen, least = turn.graph, self.beliefs, -1, math.inf
        if graph.shown():
            for place in range(graph.in_start[target], graph.in_stop[target]):
                arm = int(graph.sources[place])
                others = graph.out_stop[arm] - graph.out_start[arm] - 1
                shown = 1.5 * hope + others * beliefs.shared[HOPE]
                if len(graph.source_weights):
                    shown *= self.cleaner.worth(graph.source_weights[place], beliefs.shared)
                price = (beliefs.centres[arm] - best + _IMPATIENCE * hope) / (shown + 1e-300)
                if price < least and turn.available.allows(arm):
                    chosen, least = arm, price
        else:  # It is remembered again if it still reveals the target.
            chosen, self.revealers[target] = int(self.revealers[target]), -1
        if chosen < 0 or not turn.available.allows(chosen):
            return (
                target if self.self_loops else turn.available.draw(len(self.revealers), turn.rng)[0]
            )
        return chosen

    def update(self, feedback: Feedback) -> None:
        beliefs, cleaner, centres = self.beliefs, self.cleaner, self.beliefs.centres
        shared, own_centre = beliefs.shared, centres[feedback.played]
        shared[NOW] += 1.0
        beliefs.pending.answer(feedback.t, shared[NOW])
        cleaner.clean(feedback, beliefs)
        if self.watch.has_given_up():
            self.fallback.update(feedback, cleaner, shared)
        elif shared[VARIED] and feedback.was_free:  # It is not to blame for what it had to play.
            self.keep_watch(feedback, own_centre)
        alarm = False
        for n in range(len(feedback.arms)):
            arm = max(int(feedback.arms[n]), 0)  # This spares each look-up a test of its sign.
            if not self.shown_first and cleaner.worths[n] > 0.5:
                known = self.revealers[arm]
                if known < 0 or own_centre < centres[known]:
                    self.revealers[arm] = feedback.played
            alarm |= beliefs.observe(arm, cleaner.losses[n], cleaner.worths[n])
            # An arm that is known well enough will hardly have moved by the next survey.
            settled = beliefs.filters.confidence(arm, shared[NOW]) > 2 * self.longest_wait()
            if shared[VARIED] and (arm == self.plan[TARGET] or not settled):
                beliefs.refresh(arm, feedback.rng)
        beliefs.fatigue.played_at[feedback.played] = shared[NOW]
        # Regret from before arms were known to tire is forgiven, but only once.
        forgiven = beliefs.fatigue.slope() > 0.0 and not self.plan[_HAS_TIRED]
        if forgiven or 0.0 < self.watch.totals[UNTIL] <= shared[NOW]:
            self.plan[_HAS_TIRED] |= forgiven
            self.watch.start_afresh()
            alarm = True
        if alarm:
            beliefs.restart()
        if alarm or not shared[VARIED] or shared[NOW] < _LEAST_WAIT:
            self.plan[_NEXT_SURVEY] = 0

    def keep_watch(self, feedback: Feedback, own_centre: float) -> None:
        cleaner, own_loss, seen = self.cleaner, own_centre, False
        for n in range(len(feedback.arms)):
            if feedback.arms[n] == feedback.played:
                own_loss, seen = cleaner.losses[n], True
        self.watch.pay(feedback.played, own_loss, seen)
        for n in range(len(feedback.arms)):
            arm = max(int(feedback.arms[n]), 0)
            self.watch.observe(arm, cleaner.losses[n], cleaner.worths[n], self.beliefs)
        if self.watch.has_given_up():
            self.fallback.start_afresh(min(self.watch.totals[LOWEST], self.beliefs.shared[MEAN]))


def new_graph_state(setting: Setting) -> GraphAutoState:
    arms, graph = setting.arms, setting.graph
    revealers = zeros(arms, np.int64)
    revealers.fill(-1)
    return GraphAutoState(
        new_arm_posterior(arms, setting.horizon),
        new_cleaner(graph.weights, setting.most_revealed),
        new_regret_monitor(arms),
        new_fallback(arms, graph.has_self_loops, graph.observability == "strong"),
        revealers,
        zeros(5, np.int64),
        graph.has_self_loops,
        graph.shown == "before",
    )


def graph_explanation(state: GraphAutoState, setting: Setting) -> str:
    return " ".join(_sentences(state, setting.graph))


def _sentences(state: GraphAutoState, graph: FeedbackGraph) -> Iterator[str]:
    shared = state.beliefs.shared
    leader, target, chosen = state.plan[[LEADER, TARGET, CHOSEN]].tolist()
    yield "Auto tracks each arm's mean, and looks at whichever may well be the best."
    if not graph.has_self_loops:
        yield "Some arms do not reveal themselves, so it plays others to see them."
    if graph.weights in ("signal", "precision"):
        yield "It weighs each observation by its edge's noise."
    if not shared[VARIED]:
        yield "It has seen no two losses differ yet, so it is trying arms at random."
        return
    yield f"It has had {shared[NOW]:,.0f} outcomes, worth {shared[SEEN]:,.0f} clear observations."
    if state.watch.has_given_up():
        yield (
            "Its regret against a fixed arm grew too fast, as against an adversary, so it plays "
            f"exponential weights until outcome {state.watch.totals[UNTIL]:,.0f}."
        )
        return
    if speed := state.beliefs.filters.speed():
        yield f"The means drift, so it remembers about {math.ceil(speed**-0.5):,} rounds."
    else:
        yield "The means show no drift."
    if state.beliefs.fatigue.slope():
        yield "An arm does worse when it was played of late, so it lets arms rest."
    if shared[ALARMS]:
        yield f"Abrupt changes made it start again: {shared[ALARMS]:,.0f}."
    best, looked_at, played = (graph.labels[arm] for arm in (leader, target, chosen))
    if target == leader == chosen:
        yield f"It last chose {played!r}, which looked best, as no other was worth a look."
    else:
        about = "it" if chosen == target else repr(looked_at)
        yield f"It last chose {played!r} to learn about {about}, while {best!r} looked best."

"""`Auto` on a graph: find the arm most worth a look, and the cheapest way to look at it."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Ints, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.auto.beliefs import HOPE, MEAN, NOISE, NOW, VARIED, Beliefs, new_beliefs
from graphbandits.learners.auto.cleaning import Cleaner, new_cleaner
from graphbandits.learners.auto.fallback import Fallback, new_fallback
from graphbandits.learners.auto.watch import LOWEST, UNTIL, Watch, new_watch
from graphbandits.learners.base import Setting

_IMPATIENCE = 2.0  # A round spent on a look costs this many times the hope behind it.
_LOOKS = 0.25  # Looks that teach nothing of the arm played stop at (this × t × noise/cost)^(2/3).
_LEAST_WAIT = 8

_NEXT_SURVEY, LEADER, TARGET, CHOSEN, _HAS_TIRED = range(5)  # Places in `SamplerState.plan`.


class SamplerState(NamedTuple):
    beliefs: Beliefs
    cleaner: Cleaner
    watch: Watch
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


def new_sampler_state(setting: Setting) -> SamplerState:
    arms, graph = setting.arms, setting.graph
    revealers = zeros(arms, np.int64)
    revealers.fill(-1)
    return SamplerState(
        new_beliefs(arms, setting.horizon),
        new_cleaner(graph.weights, setting.most_revealed),
        new_watch(arms),
        new_fallback(arms, graph.has_self_loops, graph.observability == "strong"),
        revealers,
        zeros(5, np.int64),
        graph.has_self_loops,
        graph.shown == "before",
    )

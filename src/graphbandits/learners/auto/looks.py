"""Choosing the arm most worth observing, and the cheapest way to observe it."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cell, cells, zeros
from graphbandits.core.exp import exp
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import smallest
from graphbandits.learners.auto.tracker import Tracker
from graphbandits.learners.base import Setting


class LookParams(NamedTuple):
    """The constants of the choice of a look."""

    # Beside its regret, a round spent on a look costs this many times the hope behind it. At 0 it
    # would never leave the best arm for one that shows more.
    impatience: float = 2.0
    # Looks that teach nothing of the arm played stop at (this × t × noise/cost)^(2/3), where they
    # cost about as much as a wrong choice would.
    blind_looks: float = 0.25
    # A best arm that does not reveal itself is checked with a probability of this/√t, times the
    # likelihood ratio that it has jumped. Otherwise it could fail unseen.
    checks: float = 0.1


class Outlook(NamedTuple):
    """What a model expects of each arm in this round."""

    means: Floats
    widths: Floats
    scores: Floats
    """Hopeful means, partly random. The arm with the lowest is the one to observe."""
    counts: Floats
    optimism: Floats
    """How far a score lies below the best mean, on average."""

    @not_inlined
    def measure_optimism(self) -> None:
        best, hope = smallest(self.means), 0.0
        for arm in range(len(self.scores)):
            hope += max(best - self.scores[arm], 0.0)
        self.optimism[0] = hope / len(self.scores)


def new_outlook(arms: int) -> Outlook:
    return Outlook(zeros(arms), zeros(arms), zeros(arms), zeros(arms), cell())


class LastChoice(NamedTuple):
    """The arm that looked best, the one to learn about, and the one advised."""

    leader: Ints
    target: Ints
    advice: Ints


class Looks(NamedTuple):
    """Turns an outlook into an arm to play."""

    revealers: Ints
    """Where the graph is not shown first: the best arm that has revealed each, or −1."""
    last: LastChoice
    self_loops: bool
    shown_first: bool
    params: LookParams

    def choose(self, outlook: Outlook, tracker: Tracker, turn: Turn) -> int:
        means, widths, scores = outlook.means, outlook.widths, outlook.scores
        leader = turn.available.lowest(means, turn.rng)[0]
        best, is_blind = means[leader], not self.sees_itself(leader, turn)
        if is_blind and self.is_check_due(leader, tracker, turn):
            hope = 1e-3 * widths[leader]
            arm = self.revealer_of(leader, best, hope, outlook, tracker, turn)
            return self.advise(leader, leader, arm)
        if is_blind:  # Playing it teaches nothing of it, so any arm within its width is a rival.
            scores[leader] = best + widths[leader]
        arm = target = turn.available.lowest(scores, turn.rng)[0]
        if target != leader:
            hope = max(best - scores[target], 0.0) + 1e-3 * widths[target]
            if is_blind and widths[leader] > 1.000001 * widths[target]:  # Rounding breaks no tie.
                scores[target] = means[target]
                target = leader
            arm = self.revealer_of(target, best, hope, outlook, tracker, turn)
            if not self.sees_itself(target, turn):
                count, shared = outlook.counts[target], tracker.shared
                cost = count * math.sqrt(count) * (means[arm] - best)
                if cost > self.params.blind_looks * shared.now[0] * math.sqrt(shared.noise[0]):
                    scores[target] = means[target] + widths[target]
                    arm = target = leader
        return self.advise(leader, target, arm)

    def advise(self, leader: int, target: int, arm: int) -> int:
        self.last.leader[0], self.last.target[0], self.last.advice[0] = leader, target, arm
        return arm

    def is_check_due(self, leader: int, tracker: Tracker, turn: Turn) -> bool:
        chance = self.params.checks * exp(tracker.cusum.height(leader)) / math.sqrt(turn.t)
        return turn.rng.uniform() < chance

    def sees_itself(self, arm: int, turn: Turn) -> bool:
        return bool(self.self_loops or (turn.graph.shown() and turn.graph.loops[arm]))

    @not_inlined
    def revealer_of(
        self, target: int, best: float, hope: float, outlook: Outlook, tracker: Tracker, turn: Turn
    ) -> int:
        """The arm with the least regret for all that it shows, among those that show the target."""
        graph, shared, chosen, least = turn.graph, tracker.shared, -1, math.inf
        if graph.shown():
            for place in range(graph.in_start[target], graph.in_stop[target]):
                arm = int(graph.sources[place])
                others = graph.out_stop[arm] - graph.out_start[arm] - 1
                # The look is for the target, so its hope counts for more than the other arms'.
                shown = 1.5 * hope + others * outlook.optimism[0]
                if len(graph.source_weights):
                    weight = graph.source_weights[place]
                    shown *= tracker.edges.precision(weight, shared.noise[0], shared.overall[0])
                cost = outlook.means[arm] - best + self.params.impatience * hope
                price = cost / (shown + 1e-300)
                if price < least and turn.available.allows(arm):
                    chosen, least = arm, price
        else:  # It is remembered again if it still reveals the target.
            chosen, self.revealers[target] = int(self.revealers[target]), -1
        if chosen >= 0 and turn.available.allows(chosen):
            return chosen
        return target if self.self_loops else turn.available.draw(len(self.revealers), turn.rng)[0]

    def remember_revealer(self, feedback: Feedback, means: Floats, precisions: Floats) -> None:
        if self.shown_first:
            return
        for n in range(len(feedback.arms)):
            known = self.revealers[feedback.arms[n]]
            if precisions[n] > 0.5 and (known < 0 or means[feedback.played] < means[known]):
                self.revealers[feedback.arms[n]] = feedback.played


def new_looks(setting: Setting, params: LookParams) -> Looks:
    revealers, graph = zeros(setting.arms, np.int64), setting.graph
    revealers.fill(-1)
    last = cells(LastChoice, np.int64)
    return Looks(revealers, last, graph.has_self_loops, graph.shown == "before", params)

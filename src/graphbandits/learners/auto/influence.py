"""`Auto` for `Influence`: follow who reacts, and search widely if that tells nothing."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Indices, Ints, cell, cells, read_only, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.rng import Rng
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.base import Setting
from graphbandits.learners.influence.graph_moss import (
    Order,
    Ranking,
    Reach,
    new_order,
    new_ranking,
    new_reach,
)


class InfluenceAutoParams(NamedTuple):
    """The constants of `InfluenceAuto`."""

    most_plays: int = 20  # So that one node's edges do not speak for the network.
    share: float = 0.75  # Of the edges that must go both ways.
    least_tried: int = 30
    curiosity: float = 0.45
    cycle: int = 6
    least_hits: int = 2
    replay_every: int = 5  # Replays tell how often a node reaches the same node again.


class Retrials(NamedTuple):
    """How often a node reaches the one node that it was expected to."""

    witnesses: Indices
    """For each node, the node expected, or −1."""
    trials: Floats
    successes: Floats

    def test(self, node: int, reached: Indices) -> None:
        witness = self.witnesses[node]
        if witness >= 0 and witness != node:
            self.trials[0] += 1.0
            for other in reached:
                self.successes[0] += other == witness


class Mutuality(NamedTuple):
    """If so, a node reaches one that reached it as often as it reaches the same node again."""

    back: Retrials
    again: Retrials
    params: InfluenceAutoParams

    def add(self, node: int, plays: float, reached: Indices, rng: Rng) -> None:
        if plays > self.params.most_plays:
            return
        self.back.test(node, reached)
        self.again.test(node, reached)
        # Each witness serves once, since a second trial of one edge would be no new evidence.
        self.back.witnesses[node] = -1
        self.again.witnesses[node] = reached[rng.below(len(reached))] if len(reached) else -1
        if plays == 1:
            for other in reached:
                self.back.witnesses[other] = node

    def holds(self) -> bool:
        again = (self.again.successes[0] + 0.5) / (self.again.trials[0] + 1.0)
        expected = self.params.share * again * self.back.trials[0]
        back = self.back.successes[0]
        return bool(
            back >= 2 and back >= expected - math.sqrt(expected * (1.0 - self.params.share * again))
        )


def new_mutuality(nodes: int, params: InfluenceAutoParams) -> Mutuality:
    back, again = (Retrials(np.full(nodes, -1, np.int32), cell(), cell()) for _ in range(2))
    return Mutuality(back, again, params)


class SearchCounts(NamedTuple):
    """How far the search has come."""

    tried: Ints
    rounds: Ints
    """It plans for the horizon, or for twice the rounds so far."""
    latest_heard: Ints


class InfluenceAutoState(NamedTuple):
    """A run of `InfluenceAuto`."""

    everyone: Indices
    order: Order
    """The nodes tried come first."""
    reach: Reach
    indices: Ranking
    """The tried nodes, by a hopeful estimate of their reach."""
    by_random: Ranking
    by_all: Ranking
    """The untried nodes, by their reactions to random nodes, and to any node's first try."""
    mutuality: Mutuality
    was_random: Bools
    last_tried: Ints
    """The round, for a node that has no outcome yet."""
    counts: SearchCounts
    params: InfluenceAutoParams

    def tried(self) -> int:
        return int(self.counts.tried[0])

    def choose(self, turn: Turn) -> int:
        if turn.t > self.counts.rounds[0]:
            self.counts.rounds[0] = 2 * turn.t
            for node in self.order.nodes[: self.tried()]:
                self.rank(node)
        if self.tried():
            node = self.order.nodes[turn.t % self.tried()]
            if self.is_overdue(node, turn.t) and turn.available.allows(node):
                self.last_tried[node] = turn.t
                return int(node)
        best = self.indices.best_allowed(self.everyone, turn.available)
        has_answer = self.indices.scores[best] > -math.inf
        if self.tried() == len(self.order.nodes):
            return best if has_answer else turn.available.draw(self.tried(), turn.rng)[0]
        if has_answer and (
            turn.t % self.params.replay_every == 0 or self.tried() >= self.allowance(best)
        ):
            return best
        node = self.try_another(turn)
        return best if node < 0 else node

    def is_overdue(self, node: int, t: int) -> bool:
        """Its only outcome may be lost, since a later one has come. Each wait is twice as long."""
        if self.reach.plays[node]:
            return False
        tried = self.last_tried[node]
        return bool(tried < self.counts.latest_heard[0] and t >= 2 * tried)

    def allowance(self, best: int) -> float:
        """How many nodes it may have tried by now."""
        rounds = self.counts.rounds[0]
        # A node as good as the best so far reacts once in this many random rounds.
        wait = len(self.order.nodes) / max(self.reach.means[best], 1.0)
        enough = self.params.least_tried + self.params.curiosity * wait * math.log(rounds)
        return float(min(enough, rounds / 3) if self.mutuality.holds() else rounds / 3)

    def try_another(self, turn: Turn) -> int:
        """Each cycle has the top of `by_random` and that of `by_all`. The rest are random."""
        tried = self.tried()
        way = tried % self.params.cycle
        rumours = self.by_random if way == 1 else self.by_all
        node = rumours.best_allowed(self.everyone, turn.available)
        if way not in (1, 3) or rumours.scores[node] < self.params.least_hits:
            node = self.order.any_allowed(tried, turn.available, turn.rng)
            if node < 0:
                return node
            self.was_random[node] = True
        self.mark_tried(node)
        self.last_tried[node] = turn.t
        return node

    def mark_tried(self, node: int) -> None:
        self.order.put(node, self.tried())
        self.counts.tried[0] += 1
        self.by_random.set(node, -math.inf)
        self.by_all.set(node, -math.inf)

    def update(self, feedback: Feedback) -> None:
        node, reached = feedback.played, feedback.arms[1:]
        if self.order.places[node] >= self.tried():  # The user played it in another's place.
            self.mark_tried(node)
        self.counts.latest_heard[0] = max(self.counts.latest_heard[0], feedback.t)
        self.reach.add(feedback)
        self.rank(node)
        self.mutuality.add(node, self.reach.plays[node], reached, feedback.rng)
        if self.reach.plays[node] > 1:
            return
        for other in reached:
            if self.order.places[other] >= self.tried():
                self.by_all.set(other, max(self.by_all.scores[other], 0.0) + 1.0)
                if self.was_random[node]:
                    self.by_random.set(other, max(self.by_random.scores[other], 0.0) + 1.0)

    def rank(self, node: int) -> None:
        reach, plays = self.reach, self.reach.plays[node]
        if plays:
            # Independent reactions have a variance of at most their mean, which is the first guess.
            variance = (reach.means[node] + 1.0 + reach.squares[node]) / plays
            share = self.counts.rounds[0] / math.sqrt(self.tried())
            log_term = max(math.log(share / plays), 0.5) / plays
            self.indices.set(node, reach.means[node] + math.sqrt(2.0 * variance * log_term))


def new_influence_state(setting: Setting, params: InfluenceAutoParams) -> InfluenceAutoState:
    nodes, counts = setting.arms, cells(SearchCounts, np.int64)
    counts.rounds[0] = setting.horizon or 0
    return InfluenceAutoState(
        read_only(np.arange(nodes, dtype=np.int32)),
        new_order(nodes),
        new_reach(nodes),
        new_ranking(nodes),
        new_ranking(nodes),
        new_ranking(nodes),
        new_mutuality(nodes, params),
        zeros(nodes, np.bool_),
        zeros(nodes, np.int64),
        counts,
        params=params,
    )


def influence_explanation(state: InfluenceAutoState, setting: Setting) -> str:
    if not state.reach.plays.any():
        return "No outcome has come yet, so it tries nodes at random."
    best = int(state.reach.plays.argmax())
    plan = (
        "Nodes that react also reach those who reached them, so it tries the nodes that react most."
        if state.mutuality.holds()
        else "It has not seen influence go both ways, so it also tries nodes that never react."
    )
    return (
        f"{plan} It has tried {state.tried():,} of {setting.arms:,}. It has played "
        f"{setting.graph.labels[best]!r} most, whose mean reach is {state.reach.means[best]:,.1f}."
    )


@dataclass(frozen=True)
class InfluenceAuto(AutoLearner):
    """`Auto` on `Influence`."""

    params: InfluenceAutoParams = field(default_factory=InfluenceAutoParams)

    def start(self, setting: Setting) -> State:
        return new_influence_state(setting, self.params)

    def explain(self, setting: Setting, state: Any) -> str:
        return influence_explanation(state, setting)

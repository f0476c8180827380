"""What the influence learners keep: each node's reach, a ranking, and a random order."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Indices, zeros
from graphbandits.core.protocol import Feedback, Mask
from graphbandits.core.rng import Rng


class Reach(NamedTuple):
    plays: Floats
    means: Floats
    squares: Floats
    """The sum of squared deviations from the mean."""

    def add(self, feedback: Feedback) -> None:
        node = feedback.played
        reached = round((1.0 - feedback.losses[0]) * len(self.plays))
        gap = reached - self.means[node]
        self.plays[node] += 1.0
        self.means[node] += gap / self.plays[node]
        self.squares[node] += gap * (reached - self.means[node])


def new_reach(nodes: int) -> Reach:
    return Reach(zeros(nodes), zeros(nodes), zeros(nodes))


class Ranking(NamedTuple):
    """A knock-out tournament, so a change costs O(log K). Scores start at −∞."""

    scores: Floats
    winners: Indices
    """Match m is between the winners of 2m and 2m + 1. Entrant i stands at K + i."""

    def best(self) -> int:
        return int(self.winners[1])

    def best_allowed(self, nodes: Indices, available: Mask) -> int:
        """Of the entrants whose `nodes` are available. If none has a score, it is one without."""
        if not available.is_on():
            return self.best()
        best = -1
        for entrant in range(len(nodes)):
            is_better = best < 0 or self.scores[entrant] > self.scores[best]
            best = entrant if is_better and available.allows(nodes[entrant]) else best
        return best

    def set(self, entrant: int, score: float) -> None:
        self.scores[entrant] = score
        match = (len(self.scores) + entrant) // 2
        while match:
            one, other = self.winners[2 * match], self.winners[2 * match + 1]
            winner = other if self.scores[other] > self.scores[one] else one
            if winner == self.winners[match] and winner != entrant:
                return
            self.winners[match], match = winner, match // 2


def new_ranking(count: int) -> Ranking:
    winners = zeros(2 * count, np.int32)
    winners[count:] = np.arange(count)
    first_entrants = np.arange(1, count)
    while (first_entrants < count).any():
        first_entrants[first_entrants < count] *= 2
    winners[1:count] = first_entrants - count
    return Ranking(np.full(count, -math.inf), winners)


class Order(NamedTuple):
    """An order of the nodes that is settled from the front."""

    nodes: Indices
    places: Indices

    def put(self, node: int, place: int) -> None:
        other, vacated = self.nodes[place], self.places[node]
        self.nodes[place], self.nodes[vacated] = node, other
        self.places[other], self.places[node] = vacated, place

    def any_allowed(self, place: int, available: Mask, rng: Rng) -> int:
        """A random one of the nodes from `place` on that are available, or −1."""
        if not available.is_on():
            return int(self.nodes[place + rng.below(len(self.nodes) - place)])
        found, count = -1, 0
        for node in self.nodes[place:]:
            if available.allows(node):
                count += 1
                found = node if rng.below(count) == 0 else found
        return found

    def draw(self, place: int, stop: int, rng: Rng) -> int:
        """Put at `place` a random one of the nodes from there up to `stop`."""
        node = int(self.nodes[place + rng.below(stop - place)])
        self.put(node, place)
        return node


def new_order(count: int) -> Order:
    return Order(np.arange(count, dtype=np.int32), np.arange(count, dtype=np.int32))

"""GraphMOSS, whose record of each node's reach and ranking other influence learners use too."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Indices, Ints, cells, zeros
from graphbandits.core.protocol import Feedback, Mask, Turn
from graphbandits.core.rng import Rng
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.problems.networks import Influence


class Reach(NamedTuple):
    """The count, mean and scatter of the numbers that each node has reached."""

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
    """Match m is between the winners of 2m and 2m + 1. Leaf i stands at K + i."""

    def best(self) -> int:
        return int(self.winners[1])

    def best_allowed(self, nodes: Indices, available: Mask) -> int:
        """Of the leaves whose `nodes` are available. If none has a score, it is one without."""
        if not available.is_on():
            return self.best()
        best = -1
        for leaf in range(len(nodes)):
            is_better = best < 0 or self.scores[leaf] > self.scores[best]
            best = leaf if is_better and available.allows(nodes[leaf]) else best
        return best

    def set(self, leaf: int, score: float) -> None:
        self.scores[leaf] = score
        match = (len(self.scores) + leaf) // 2
        while match:
            one, other = self.winners[2 * match], self.winners[2 * match + 1]
            winner = other if self.scores[other] > self.scores[one] else one
            if winner == self.winners[match] and winner != leaf:
                return
            self.winners[match], match = winner, match // 2


def new_ranking(count: int) -> Ranking:
    winners = zeros(2 * count, np.int32)
    winners[count:] = np.arange(count)
    first_leaves = np.arange(1, count)
    while (first_leaves < count).any():
        first_leaves[first_leaves < count] *= 2
    winners[1:count] = first_leaves - count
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


class MOSSSizes(NamedTuple):
    """The nodes and the rounds that it plans for, and how many nodes it has tried."""

    nodes: Ints
    rounds: Ints
    opened: Ints


@dataclass(frozen=True)
class GraphMOSS(Learner):
    """GraphMOSS (Carpentier and Valko 2016, Algorithm 1). It uses how many reacted, not who.

    For d nodes and a horizon n, it plays every node twice, in a random order, and then the highest
    r(k) + 2σ(k) √(b(k)/T(k)) + 2b(k)/T(k). Here T(k) counts the plays of k, r(k) and σ(k) are the
    mean and the standard deviation of its reach, and b(k) = max(ln(n/(d T(k))), 0).

    For a best mean reach r, regret is proved to be O(min(rn, rd + √(rnd))). No learner does better
    on every network. With fewer than 2d rounds it is no better than playing at random.

    >>> import graphbandits as gb
    >>> env = gb.envs.Influence([[0, 0, 0], [0.9, 0, 0.9], [0, 0, 0]])
    >>> gb.trace(gb.GraphMOSS(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = Needs(horizon=True, side_observations=False, problems=(Influence,))

    def start(self, setting: Setting) -> "GraphMOSSState":
        assert setting.horizon
        state = new_graph_moss_state(setting.arms)
        state.begin(setting.arms, setting.horizon)
        return state


class GraphMOSSState(NamedTuple):
    """A run of `GraphMOSS`."""

    order: Order
    reach: Reach
    ranking: Ranking
    """By place in the order, so that ties fall at random."""
    sizes: MOSSSizes

    def begin(self, nodes: int, rounds: int) -> None:
        """Play among the first `nodes` of the order."""
        self.sizes.nodes[0], self.sizes.rounds[0] = nodes, rounds

    def nodes(self) -> int:
        return int(self.sizes.nodes[0])

    def choose(self, turn: Turn) -> int:
        nodes, opened = self.sizes.nodes[0], self.sizes.opened[0]
        self.sizes.opened[0] += 1
        if opened < nodes:
            self.ranking.set(opened, math.inf)
            self.order.draw(opened, nodes, turn.rng)
        place = opened % nodes
        # A node passed over in the opening keeps its infinite index, and so gets its turn later.
        if opened >= 2 * nodes or not turn.available.allows(self.order.nodes[place]):
            place = self.ranking.best_allowed(self.order.nodes, turn.available)
        return int(self.order.nodes[place])

    def update(self, feedback: Feedback) -> None:
        reach, node = self.reach, feedback.played
        reach.add(feedback)
        plays = reach.plays[node]
        log_term = max(math.log(self.sizes.rounds[0] / (self.sizes.nodes[0] * plays)), 0.0) / plays
        bonus = 2.0 * math.sqrt(reach.squares[node] / plays * log_term) + 2.0 * log_term
        self.ranking.set(self.order.places[node], reach.means[node] + bonus)


def new_graph_moss_state(nodes: int) -> GraphMOSSState:
    return GraphMOSSState(
        new_order(nodes), new_reach(nodes), new_ranking(nodes), cells(MOSSSizes, np.int64)
    )

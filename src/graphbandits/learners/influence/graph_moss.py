import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Ints, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.influence.ranking import (
    Order,
    Ranking,
    Reach,
    new_order,
    new_ranking,
    new_reach,
)
from graphbandits.problems.networks import Influence

_NODES, _ROUNDS, _OPENED = range(3)  # Places in `GraphMOSSState.sizes`.


@dataclass(frozen=True)
class GraphMOSS(Learner):
    """GraphMOSS (Carpentier and Valko 2016, Algorithm 1). It uses how many reacted, not who.

    For d nodes and a horizon n, it plays every node twice, in a random order, and then the highest
    r(k) + 2σ(k) √(b(k)/T(k)) + 2b(k)/T(k). Here T(k) counts the plays of k, r(k) and σ(k) are the
    mean and the standard deviation of its reach, and b(k) = max(ln(n/(d T(k))), 0).

    For a best mean reach r, regret is proved to be O(min(rn, rd + √(rnd))). No learner does better
    on every network. With fewer than 2d rounds it is no better than playing at random.
    """

    needs = Needs(horizon=True, side_observations=False, problems=(Influence,))

    def start(self, setting: Setting) -> "GraphMOSSState":
        assert setting.horizon
        state = new_graph_moss_state(setting.arms)
        state.begin(setting.arms, setting.horizon)
        return state


class GraphMOSSState(NamedTuple):
    order: Order
    reach: Reach
    ranking: Ranking
    """By place in the order, so that ties fall at random."""
    sizes: Ints

    def begin(self, nodes: int, rounds: int) -> None:
        """Play among the first `nodes` of the order."""
        self.sizes[_NODES], self.sizes[_ROUNDS] = nodes, rounds

    def nodes(self) -> int:
        return int(self.sizes[_NODES])

    def choose(self, turn: Turn) -> int:
        nodes, opened = self.sizes[_NODES], self.sizes[_OPENED]
        self.sizes[_OPENED] += 1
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
        doubt = max(math.log(self.sizes[_ROUNDS] / (self.sizes[_NODES] * plays)), 0.0) / plays
        bonus = 2.0 * math.sqrt(reach.squares[node] / plays * doubt) + 2.0 * doubt
        self.ranking.set(self.order.places[node], reach.means[node] + bonus)


def new_graph_moss_state(nodes: int) -> GraphMOSSState:
    return GraphMOSSState(
        new_order(nodes), new_reach(nodes), new_ranking(nodes), zeros(3, np.int64)
    )

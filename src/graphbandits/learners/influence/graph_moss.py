import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Ints, cells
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
        doubt = max(math.log(self.sizes.rounds[0] / (self.sizes.nodes[0] * plays)), 0.0) / plays
        bonus = 2.0 * math.sqrt(reach.squares[node] / plays * doubt) + 2.0 * doubt
        self.ranking.set(self.order.places[node], reach.means[node] + bonus)


def new_graph_moss_state(nodes: int) -> GraphMOSSState:
    return GraphMOSSState(
        new_order(nodes), new_reach(nodes), new_ranking(nodes), cells(MOSSSizes, np.int64)
    )

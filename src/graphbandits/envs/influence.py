import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Indices, Ints, read_only, zeros
from graphbandits.core.desk import Desk
from graphbandits.core.rng import Rng
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import EXPECTED, PAID, World
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.networks import influence_chances
from graphbandits.problems import influence

_RARE = 0.1  # Below this probability, skipping to the next reaction is quicker than a toss each.


class Reactions(NamedTuple):
    ends: Ints
    followers: Indices
    chances: Floats
    likeliest: Floats
    """The highest chance on each node's edges."""
    reached: Indices
    """Who reacted in the last call of `loss`."""

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        start, stop, top, count = self.ends[arm], self.ends[arm + 1], self.likeliest[arm], 0
        if top >= _RARE:
            for edge in range(start, stop):
                self.reached[count] = self.followers[edge]
                count += rng.uniform() < self.chances[edge]
            return -float(count)
        while start < stop:
            skipped = math.log1p(-rng.uniform()) / math.log1p(-top)
            if not skipped < stop - start:
                break
            start += int(skipped) + 1
            self.reached[count] = self.followers[start - 1]
            count += rng.uniform() * top < self.chances[start - 1]
        return -float(count)


class Influence(Environment):
    """Playing node i reaches each node j independently, with probability p × entry (i, j).

    This is the model of Carpentier and Valko (2016). The payoff is the number reached, and
    influence goes no further. Learners are told who reacted, and never the network.

    Args:
        network: A matrix, a networkx graph, a `Graph` or a file. Self-loops count as written.
        p: One probability, or a matrix with one for each edge. Leave it at 1 if the network's
            weights are the probabilities.
        directed: For a file, as in `read_graph`.
    """

    problem: influence.Influence
    mean_losses: Floats

    def __init__(self, network: Any, p: Any = 1, directed: bool | None = None) -> None:
        labels, chances = influence_chances(network, p, directed)
        self.problem = influence.Influence(labels)
        super().__init__(self.problem.graph, self.problem.loss_range)
        self.mean_losses = read_only(-np.asarray(chances.sum(axis=1), np.float64))
        self._ends = read_only(chances.indptr.astype(np.int64))
        self._followers = read_only(chances.indices.astype(np.int32))
        self._chances = read_only(chances.data)
        self._likeliest = read_only(chances.max(axis=1).toarray().ravel())

    @property
    def network(self) -> Graph:
        """Each edge's weight is its chance of a reaction."""
        from scipy.sparse import csr_array

        chances = csr_array((self._chances, self._followers, self._ends), (len(self.graph),) * 2)
        return Graph(chances.copy(), self.graph.arms, self_loops=False, weights="probability")

    def start(self, rng: np.random.Generator) -> Reactions:
        reached = zeros(int(np.diff(self._ends).max()), np.int32)
        return Reactions(self._ends, self._followers, self._chances, self._likeliest, reached)

    def steps(self, losses: Any, world: World, desk: Desk, scoring: Scoring) -> Steps:
        score = self._score(losses, world, desk, scoring)
        return Steps(None, None, Call(_respond, losses, world, desk), None, score, None)


def _respond(reactions: Reactions, world: World, desk: Desk) -> int:
    slot = desk.slot[0]
    played, arms = desk.played[slot], desk.arms[slot]
    loss = world.loss(reactions, desk.t[0], played)
    world.ledger[PAID] += loss
    if len(world.gaps):
        world.ledger[EXPECTED] += world.gaps[played]
    named = int(-loss) if world.side_observations else 0
    arms[0], desk.losses[slot, 0], desk.observed[slot] = played, world.scale.apply(loss), 1 + named
    for place in range(named):
        arms[1 + place] = reactions.reached[place]
    return DONE

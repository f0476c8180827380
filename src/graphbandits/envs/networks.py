"""Environments on a network: influence that spreads, and ratings of similar items."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits import problems
from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Indices, Ints, read_only, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.rng import Rng
from graphbandits.core.validation import number, require_few
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import EnvironmentBuffers, Total
from graphbandits.envs.stochastic import GaussianLosses
from graphbandits.graphs.base import per_arm
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.networks import influence_chances
from graphbandits.problems.networks import Recommend

_RARE = 0.1  # Below this probability, skipping to the next reaction is quicker than a toss each.


class InfluenceLosses(NamedTuple):
    """Whom each node reaches in a round."""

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

    problem: problems.Influence
    mean_losses: Floats

    def __init__(self, network: Any, p: Any = 1, directed: bool | None = None) -> None:
        labels, chances = influence_chances(network, p, directed)
        self.problem = problems.Influence(labels)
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

    def start(self, rng: np.random.Generator) -> InfluenceLosses:
        reached = zeros(int(np.diff(self._ends).max()), np.int32)
        return InfluenceLosses(self._ends, self._followers, self._chances, self._likeliest, reached)

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        score = self._score(losses, env_buffers, buffers, scoring)
        return Steps(None, None, Call(_respond, losses, env_buffers, buffers), None, score, None)


def _respond(
    reactions: InfluenceLosses, env_buffers: EnvironmentBuffers, buffers: RoundBuffers
) -> int:
    slot = buffers.slot[0]
    played, arms = buffers.played[slot], buffers.arms[slot]
    loss = env_buffers.loss(reactions, buffers.t[0], played)
    env_buffers.run_totals[Total.PAID] += loss
    if len(env_buffers.gaps):
        env_buffers.run_totals[Total.EXPECTED] += env_buffers.gaps[played]
    named = int(-loss) if env_buffers.side_observations else 0
    arms[0], buffers.losses[slot, 0], buffers.observed[slot] = (
        played,
        env_buffers.scale.apply(loss),
        1 + named,
    )
    for place in range(named):
        arms[1 + place] = reactions.reached[place]
    return DONE


class Ratings(Environment):
    """A person who rates each item at its mean, plus normal noise of deviation `sd`.

    Regret is against her best item. Where the problem forbids repeats, it is against her best
    items in order, and there are at most as many rounds as items.

    Args:
        problem: A `gb.problems.Recommend`, or a similarity to make one from.
        ratings: Each item's mean. Or a table with a row for each person: then each run draws one
            person, the same for every learner. A dict, a series or a frame goes by label.
    """

    problem: Recommend
    mean_losses: Floats

    def __init__(self, problem: Any, ratings: Any, sd: float = 0.0) -> None:
        self.problem = problem if isinstance(problem, Recommend) else Recommend(problem)
        super().__init__(self.problem.graph, None)
        require_few("ratings", ratings)
        dimensions = 2 if np.ndim(ratings) >= 2 else 1
        self.ratings = np.atleast_2d(per_arm(self.graph, "ratings", ratings, dimensions))
        self.sd = number("sd", sd, least=0)
        self.mean_losses = read_only(-self.ratings.mean(axis=0))
        self.length = None if self.problem.repeat else len(self.graph)

    def start(self, rng: np.random.Generator) -> GaussianLosses:
        means = -self.ratings[rng.integers(len(self.ratings))]
        return GaussianLosses(read_only(means), read_only(np.full(len(means), self.sd)), math.inf)

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        if not (scoring.on_means or self.problem.repeat):
            raise ValueError("with repeat=False no one item is a rival; leave out against=")
        # The gaps that count are those of this run's person.
        steps = super().steps(
            losses, env_buffers._replace(gaps=env_buffers.gaps[:0]), buffers, scoring
        )
        if not scoring.on_means:
            return steps
        comparators = read_only(np.sort(losses.means)[: self.length or 1])
        return steps._replace(
            score=Call(_score, losses.means, comparators, env_buffers.run_totals, buffers)
        )

    def _score(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Call | None:
        return None if scoring.on_means else super()._score(losses, env_buffers, buffers, scoring)


def _score(means: Floats, comparators: Floats, run_totals: Floats, buffers: RoundBuffers) -> int:
    run_totals[Total.EXPECTED] += (
        means[buffers.played[buffers.slot[0]]]
        - comparators[min(buffers.t[0], len(comparators)) - 1]
    )
    return DONE

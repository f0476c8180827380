import math
from typing import Any

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, read_only
from graphbandits.core.desk import Desk
from graphbandits.core.validate import number, require_few
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.independent import Normals
from graphbandits.envs.steps import EXPECTED, World
from graphbandits.graphs.per_arm import per_arm
from graphbandits.problems.recommend import Recommend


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

    def start(self, rng: np.random.Generator) -> Normals:
        means = -self.ratings[rng.integers(len(self.ratings))]
        return Normals(read_only(means), read_only(np.full(len(means), self.sd)), math.inf)

    def steps(self, losses: Any, world: World, desk: Desk, scoring: Scoring) -> Steps:
        if not (scoring.on_means or self.problem.repeat):
            raise ValueError("with repeat=False no one item is a rival; leave out against=")
        # The gaps that count are those of this run's person.
        steps = super().steps(losses, world._replace(gaps=world.gaps[:0]), desk, scoring)
        if not scoring.on_means:
            return steps
        rivals = read_only(np.sort(losses.means)[: self.length or 1])
        return steps._replace(score=Call(_score, losses.means, rivals, world.ledger, desk))

    def _score(self, losses: Any, world: World, desk: Desk, scoring: Scoring) -> Call | None:
        return None if scoring.on_means else super()._score(losses, world, desk, scoring)


def _score(means: Floats, rivals: Floats, ledger: Floats, desk: Desk) -> int:
    ledger[EXPECTED] += means[desk.played[desk.slot[0]]] - rivals[min(desk.t[0], len(rivals)) - 1]
    return DONE

"""How a reproduction is run, and the instances that several of them share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

import graphbandits as gb
from graphbandits.core.arrays import Floats
from graphbandits.core.validation import whole_number

GAPS = tuple(2.0**-power for power in range(1, 9))
"""One grid for every horizon. A gap tied to T would give any learner the right exponent."""
WORST_GAP = "Regret is the worst mean pseudo-regret over the gaps 1/2, 1/4, …, 1/256."
LEAST_NODES = 20

Size = TypeVar("Size")


@dataclass(frozen=True)
class ReproductionJob:
    """The size, the seed and the data with which to run a reproduction."""

    quick: bool = False
    seed: int = 0
    workers: int | None = None
    network: gb.Graph | None = None
    """The user's own, in place of generated ones."""
    ratings: Floats | None = None
    """A row for each user, with a rating of each node of `network`."""

    def __post_init__(self) -> None:
        whole_number("seed", self.seed, 0)

    def on(self, network: gb.Graph, ratings: Floats | None = None) -> "ReproductionJob":
        whole_number("the number of nodes", len(network), LEAST_NODES)
        if ratings is not None and not np.ptp(ratings, axis=1).any():
            raise ValueError("no user rates one item above another, so there is nothing to learn")
        return replace(self, network=network, ratings=ratings)

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    def regrets(
        self,
        learners: Sequence[gb.Learner],
        envs: Iterable[gb.envs.Environment],
        horizon: int,
        runs: int,
        **options: Any,
    ) -> Floats:
        """Final regret by learner, environment and run. Runs of one number share their luck."""
        options = {"seed": self.seed, "workers": self.workers, "progress": False, **options}
        played = (
            gb.compare(learners, env, horizon, runs, checkpoints=1, **options) for env in envs
        )
        return np.stack([results.regret[:, :, -1] for results in played], axis=1)

    def regrets_of_draws(
        self, learners: Sequence[gb.Learner], envs: Iterable[gb.envs.Environment], horizon: int
    ) -> Floats:
        """Final regret by learner and run, where each run has an environment of its own."""
        seeds = np.random.default_rng([self.seed, 1])
        runs = [
            self.regrets(learners, [env], horizon, 1, seed=int(seeds.integers(2**62)))[:, 0]
            for env in envs
        ]
        return np.hstack(runs)


def needle(
    graph: gb.graphs.FeedbackGraph, gap: float, best: int = -1, costly: Iterable[int] = ()
) -> gb.envs.Bernoulli:
    """The lower bounds' instance: means of 1/2, but `gap` less for the best and 1 if `costly`."""
    means = np.full(len(graph), 0.5)
    means[best] -= gap
    means[list(costly)] = 1
    return gb.envs.Bernoulli(means, graph)

import warnings
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.rng import Rng
from graphbandits.core.scale import range_of
from graphbandits.envs.base import Environment
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.per_arm import per_arm


class Rows(NamedTuple):
    losses: Floats

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return float(self.losses[t - 1, arm])


class Table(Environment):
    """Losses fixed in advance, with a row for each round and a column for each arm.

    Without a `loss_range`, learners are told (0, 1) if that holds every loss, and otherwise the
    table's own lowest and highest. `contexts` has each round's features.
    """

    is_random = False

    def __init__(
        self,
        losses: Any,
        graph: FeedbackGraph,
        loss_range: tuple[float, float] | None = None,
        contexts: Any = None,
    ) -> None:
        super().__init__(graph, loss_range)
        self.losses = per_arm(graph, "losses", losses, 2, *(self.loss_range or ()))
        self.length = len(self.losses)
        self._set_contexts(contexts)
        low, high = self.losses.min(), self.losses.max()
        if self.loss_range is None:
            self.loss_range = (0.0, 1.0) if low >= 0 and high <= 1 else range_of(low, high)
        if 0 < 100 * (high - low) < self.loss_range[1] - self.loss_range[0]:
            warnings.warn(
                f"the losses run from {low:g} to {high:g}, under 1% of {self.loss_range}; "
                "published learners will learn slowly unless you pass a narrower loss_range",
                stacklevel=2,
            )

    def start(self, rng: np.random.Generator) -> Rows:
        return Rows(self.losses)

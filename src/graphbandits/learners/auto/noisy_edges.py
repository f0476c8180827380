"""What an observation along a weighted edge is worth."""

from enum import IntEnum
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cells

_MOST_BLUR = 1e30


class EdgeKind(IntEnum):
    """What a graph's weights mean."""

    EXACT = 0
    PROBABILITY = 1
    SIGNAL = 2
    PRECISION = 3


class EdgeSums(NamedTuple):
    """The least blur of any edge so far, and the regression of squared errors on blur."""

    clearest: Floats
    errors: Floats
    weights: Floats


class EdgeNoise(NamedTuple):
    """Learns how much noise the edges add. Precisions are shares of the clearest edge's."""

    kind: int
    sums: EdgeSums

    def is_noisy(self) -> bool:
        return self.kind >= EdgeKind.SIGNAL

    def blur(self, weight: float) -> float:
        """The variance that an edge adds, up to a factor that is learnt."""
        blur = ((1.0 - weight) / weight) ** 2 if self.kind == EdgeKind.SIGNAL else 1.0 / weight
        return min(blur, _MOST_BLUR)

    def unbiased(self, loss: float, weight: float) -> float:
        return loss / max(weight, 1e-15) if self.kind == EdgeKind.SIGNAL else loss

    def meet(self, weights: Floats) -> None:
        for weight in weights:
            self.sums.clearest[0] = min(self.sums.clearest[0], self.blur(weight))

    def precision(self, weight: float, noise: float, overall: float) -> float:
        """Of playing along an edge. `noise` and `overall` are the variances of a clear loss."""
        if self.kind == EdgeKind.PROBABILITY:
            return weight
        sums = self.sums
        guess = overall / max(sums.clearest[0], 1.0 if self.kind == EdgeKind.SIGNAL else 0.0)
        factor = (max(sums.errors[0], 0.0) + guess) / (sums.weights[0] + 1.0)
        extra = max(self.blur(weight) - sums.clearest[0], 0.0)
        return float(max(1.0 / (1.0 + extra * factor / noise), 1e-30))

    def learn(self, weight: float, precision: float, excess: float, count: float) -> None:
        """`excess` is a squared error less a clear edge's, for a mean of `count` observations."""
        # An error says as much about the edges as they are expected to have caused of it.
        blame = ((1.0 - precision) * count / (count + precision)) ** 2
        self.sums.errors[0] += blame * excess / (self.blur(weight) - self.sums.clearest[0])
        self.sums.weights[0] += blame


def new_edge_noise(weights: str | None) -> EdgeNoise:
    sums = cells(EdgeSums)
    sums.clearest[0] = _MOST_BLUR
    return EdgeNoise(EdgeKind[(weights or "exact").upper()].value, sums)

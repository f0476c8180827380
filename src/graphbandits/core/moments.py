"""Running means and variances, by Welford's method."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros


class Moments(NamedTuple):
    """For each of some series: the total weight, the mean, and the sum of squared deviations."""

    counts: Floats
    means: Floats
    squares: Floats

    def add(self, series: int, value: float, weight: float) -> None:
        self.counts[series] += weight
        deviation = value - self.means[series]
        self.means[series] += deviation * weight / self.counts[series]
        self.squares[series] += weight * deviation * (value - self.means[series])


def new_moments(arms: int) -> Moments:
    return Moments(zeros(arms), zeros(arms), zeros(arms))

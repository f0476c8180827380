"""A distribution of demand: a mixture of smooth parts, no demand at all, and recent values.

Demand is continuous here. A count n stands for all that rounds to it.
"""

import math
from typing import NamedTuple

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, cell, zeros
from graphbandits.core.exp import exp, logistic
from graphbandits.learners.auto.demand.calibration import Calibration, new_calibration
from graphbandits.learners.auto.demand.recent import RecentValues
from graphbandits.learners.forecast import CHANCES

LOGISTIC_SCALE = 0.54
"""Per standard deviation. This matches a normal law's quantiles from about 10% to 90%."""


@kernel
def cube_root(value: float) -> float:
    return float(value ** (1 / 3))


@kernel
def gamma_like(log_mean: float, variance: float) -> tuple[float, float]:
    """The location and scale of a gamma variable's cube root (Wilson and Hilferty 1931).

    The variance is relative to the mean's square. Taken as logistic, the root has longer tails.
    """
    root = exp(log_mean / 3.0)
    return root * (1.0 - variance / 9.0), root * LOGISTIC_SCALE * math.sqrt(variance / 9.0)


@kernel
def root_below(root: float, location: float, scale: float) -> float:
    """A logistic law, all of whose mass below 0 counts as no demand."""
    if root <= 0.0:
        return 0.0
    return logistic(min(max((root - location) / scale, -40.0), 40.0))


class DemandDistribution(NamedTuple):
    """The weights of `weights`, `none` and `recent_weights` sum to 1."""

    weights: Floats
    locations: Floats
    scales: Floats
    """Of each smooth part, which is logistic in the cube root."""
    none: Floats
    recent: RecentValues
    recent_weights: Floats
    factor: Floats
    trust: Floats
    """With this probability, the demand is multiplied by the `factor` that other series suggest."""
    calibration: Calibration

    def put(self, part: int, weight: float, location: float, scale: float) -> None:
        self.weights[part] = weight
        self.locations[part] = location
        self.scales[part] = scale

    def part_between(self, part: int, low_root: float, high_root: float) -> float:
        location, scale = self.locations[part], self.scales[part]
        return root_below(high_root, location, scale) - root_below(low_root, location, scale)

    @not_inlined
    def own_below(self, value: float) -> float:
        """By this series alone."""
        if value <= 0.0:
            return 0.0
        root, total = cube_root(value), float(self.none[0])
        for part in range(len(self.weights)):
            if self.weights[part] > 0.0:
                total += self.weights[part] * root_below(
                    root, self.locations[part], self.scales[part]
                )
        for view in range(len(self.recent_weights)):
            if self.recent_weights[view] > 0.0:
                total += self.recent_weights[view] * self.recent.below(view, value)
        return total

    @not_inlined
    def below(self, value: float) -> float:
        below = self.own_below(value)
        if self.factor[0] != 1.0:
            below += self.trust[0] * (self.own_below(value / self.factor[0]) - below)
        return self.calibration.apply(below)

    def log_odds_below(self, value: float) -> float:
        below = min(max(self.below(value), 1e-9), 1.0 - 1e-9)
        return math.log(below / (1.0 - below))

    @not_inlined
    def write_quantiles(self, least: float, deviation: float, quantiles: Floats) -> None:
        """At `CHANCES`, by secants on the log odds, which are nearly straight."""
        value, odds, slope, low = least, self.log_odds_below(least), 2.0 / deviation, least
        for place in range(len(CHANCES)):
            target, high = math.log(CHANCES[place] / (1.0 - CHANCES[place])), math.inf
            for _ in range(60):
                if abs(odds - target) < 0.01 or (value == least and odds > target):
                    break
                low, high = (value, high) if odds < target else (low, value)
                step = min(value + (target - odds) / slope, 3.0 * (value + deviation))
                if not low < step < high:
                    step = 0.5 * (low + min(high, 3.0 * (low + deviation)))
                if step == value:
                    break
                next_odds = self.log_odds_below(step)
                slope = max((next_odds - odds) / (step - value), 0.2 * slope)
                value, odds = step, next_odds
            quantiles[place] = low = value


def new_distribution(
    parts: int, recent: RecentValues, calibration_rate: float
) -> DemandDistribution:
    weights, locations, scales = zeros((3, parts))
    scales[:] = 1.0
    recent_weights = zeros(len(recent.masses))
    return DemandDistribution(
        weights,
        locations,
        scales,
        cell(),
        recent,
        recent_weights,
        cell(1.0),
        cell(),
        new_calibration(calibration_rate),
    )

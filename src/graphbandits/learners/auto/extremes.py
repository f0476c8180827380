"""The lowest and highest loss so far, and what follows if every loss has been one or the other.

Such losses are coins. A coin's variance depends on its mean, and no mean is below the lowest loss.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.learners.auto.filters import Filters

_LEAST_WINS = 0.6  # An arm's variance allows for this many tosses that fell the other way.
_BEND = 0.4  # At 1/2, a mean's height above the lowest loss would be about log-normal.
_FIRST_TOSSES = 10.0  # The bend sets in over this many, so that an unlucky start is not final.
_MOST_PATIENCE = 3.0

_LOWEST, _HIGHEST, _OTHERS, _KEPT = range(4)  # Places in `Extremes.totals`.


class Extremes(NamedTuple):
    totals: Floats
    """`_KEPT` is the share of a coin's variance that cleaning leaves, and 0 for other losses."""

    def lowest(self) -> float:
        return float(self.totals[_LOWEST])

    def highest(self) -> float:
        return float(self.totals[_HIGHEST])

    def are_coins(self) -> bool:
        return bool(self.totals[_KEPT] > 0.0)

    def add(self, loss: float) -> None:
        low, high = self.lowest(), self.highest()
        if (loss != low) & (loss != high):
            self.totals[_OTHERS] += low < high
            self.totals[_LOWEST], self.totals[_HIGHEST] = min(low, loss), max(high, loss)

    def judge(self, filters: Filters, tests: Floats, noise: float) -> None:
        """Two values are not enough: some arm must have shown both."""
        low, high, count, variances = self.lowest(), self.highest(), 0.0, 0.0
        for arm in range(0 if self.totals[_OTHERS] or high <= low else len(tests)):
            count += tests[arm]
            variances += tests[arm] * (filters.mean(arm) - low) * (high - filters.mean(arm))
        tossed = count > 0.0 and variances > 1e-9 * count * (high - low) ** 2
        self.totals[_KEPT] = min(noise * count / variances, 1.0) if tossed else 0.0

    def variance(self, mean: float, count: float) -> float:
        low, high = self.lowest(), self.highest()
        least = _LEAST_WINS * (high - low) ** 2 / count
        return float(self.totals[_KEPT] * max((mean - low) * (high - mean), least))

    def bent(self, dip: float, centre: float, count: float) -> float:
        """A dip below the centre, shortened as it nears the lowest loss."""
        height, bend = centre - self.lowest(), _BEND * count / (count + _FIRST_TOSSES)
        return dip * height / (height + bend * dip) if height > 0.0 and dip > 0.0 else dip

    def patience(self, centre: float, best: float) -> float:
        """By how much to put off a look that costs more than the arm could ever gain."""
        odds = (centre - best) / max(best - self.lowest(), 1e-200)
        return min(math.sqrt(max(odds, 1.0)), _MOST_PATIENCE) if self.are_coins() else 1.0


def new_extremes() -> Extremes:
    totals = zeros(4)
    totals[_LOWEST], totals[_HIGHEST] = math.inf, -math.inf
    return Extremes(totals)

"""Arms that do worse when they were played of late.

An arm's use is 1 over the rounds since it was last played, which stands for its share of play on
any scale of time. Errors of prediction are regressed on how far that lies above its usual use.
Use is settled before the loss is, so chance alone gives no slope.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cells, zeros


class FatigueSums(NamedTuple):
    """The regression of errors on use."""

    products: Floats
    product_squares: Floats
    squares: Floats
    slope: Floats


class Fatigue(NamedTuple):
    """Estimates how much playing an arm raises its next losses."""

    played_at: Floats
    usual: Floats
    charged: Floats
    """The surcharge that each arm's mean and score now hold."""
    sums: FatigueSums
    evidence: float
    """The slope that is believed, in standard errors."""

    def slope(self) -> float:
        """What playing an arm adds to its next loss, or 0 while that is not clear."""
        return float(self.sums.slope[0])

    def observe(self, arm: int, error: float, count: float, now: float) -> None:
        """`error` is that of a prediction without the surcharge, from `count` observations."""
        excess = 1.0 / (now - self.played_at[arm]) - self.usual[arm]
        self.usual[arm] += excess / (count + 1.0)
        if count > 0.0:
            self.sums.products[0] += excess * error
            self.sums.product_squares[0] += (excess * error) ** 2
            self.sums.squares[0] += excess * excess

    def judge(self, noise: float) -> None:
        sums = self.sums
        # Between rare events the errors are small and all of one sign, so their squares mislead.
        variance = max(sums.product_squares[0], noise * sums.squares[0])
        is_clear = sums.products[0] > self.evidence * math.sqrt(variance)
        sums.slope[0] = sums.products[0] / (sums.squares[0] + 1.0) if is_clear else 0.0

    def charge(self, arm: int, now: float) -> float:
        """Set the arm's surcharge for the round after `now`, and return by how much it rose."""
        before, use = self.charged[arm], 1.0 / (now + 1.0 - self.played_at[arm])
        self.charged[arm] = self.slope() * (use - self.usual[arm])
        return float(self.charged[arm] - before)


def new_fatigue(arms: int, evidence: float) -> Fatigue:
    played_at = zeros(arms)
    played_at.fill(-math.inf)
    return Fatigue(played_at, zeros(arms), zeros(arms), cells(FatigueSums), evidence)

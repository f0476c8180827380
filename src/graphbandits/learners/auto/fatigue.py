"""Losses that react to our play: an arm may be worse for having been played of late.

An arm's use is 1 over the rounds since it was last played, which stands for its share of play on
any scale of time. Errors of prediction are regressed on how far that lies above its usual use.
Use is settled before the loss is, so chance alone gives no slope.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros

_EVIDENCE = 3.5  # In standard errors.
_IDLE = 0.01  # An arm whose use is below this, now and usually, says nothing of the slope.

_PRODUCTS, _PRODUCT_SQUARES, _SQUARES, _SLOPE = range(4)  # Places in `Fatigue.totals`.


class Fatigue(NamedTuple):
    played_at: Floats
    usual: Floats
    charged: Floats
    """The surcharge that each arm's centre and score now hold."""
    totals: Floats

    def slope(self) -> float:
        """What playing an arm adds to its next loss, or 0 while that is in doubt."""
        return float(self.totals[_SLOPE])

    def observe(self, arm: int, error: float, count: float, now: float) -> None:
        """`error` is that of a prediction without the surcharge, from `count` observations."""
        totals, age = self.totals, now - self.played_at[arm]
        if age * _IDLE > 1.0 and self.usual[arm] < _IDLE:
            return
        excess = 1.0 / age - self.usual[arm]
        self.usual[arm] += excess / (count + 1.0)
        if count > 0.0:
            totals[_PRODUCTS] += excess * error
            totals[_PRODUCT_SQUARES] += (excess * error) ** 2
            totals[_SQUARES] += excess * excess

    def judge(self, noise: float) -> None:
        totals = self.totals
        # Between rare events the errors are small and all of one sign, so their squares mislead.
        variance = max(totals[_PRODUCT_SQUARES], noise * totals[_SQUARES])
        sure = totals[_PRODUCTS] > _EVIDENCE * math.sqrt(variance)
        totals[_SLOPE] = totals[_PRODUCTS] / (totals[_SQUARES] + 1.0) if sure else 0.0

    def charge(self, arm: int, now: float) -> float:
        """Set the arm's surcharge for the round after `now`, and return by how much it rose."""
        before, use = self.charged[arm], 1.0 / (now + 1.0 - self.played_at[arm])
        self.charged[arm] = self.slope() * (use - self.usual[arm])
        return float(self.charged[arm] - before)


def new_fatigue(arms: int) -> Fatigue:
    played_at = zeros(arms)
    played_at.fill(-math.inf)
    return Fatigue(played_at, zeros(arms), zeros(arms), zeros(4))

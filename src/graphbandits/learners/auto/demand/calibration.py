"""A last correction, so that the 80% band holds eight outcomes in ten.

It multiplies the log odds of the distribution by a sharpness. That falls after an outcome outside
the band and rises after one inside, as in adaptive conformal inference (Gibbs and Candès 2021).
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cell
from graphbandits.learners.forecast import BAND

# The mixture errs on the wide side. Widening it further cost money where most outcomes sell out.
_LEAST, _MOST = 1.0, 1.8


class Calibration(NamedTuple):
    """The part of an interval that lies outside the band counts by its probability."""

    sharpness: Floats
    rate: float

    def apply(self, below: float) -> float:
        if not 0.0 < below < 1.0:
            return below
        return float(1.0 / (1.0 + ((1.0 - below) / below) ** self.sharpness[0]))

    def learn(self, under: float, upto: float) -> None:
        """The corrected probabilities below each end of the interval that was seen."""
        inside = max(min(upto, BAND[1]) - max(under, BAND[0]), 0.0) / max(upto - under, 1e-12)
        sharpness = self.sharpness[0] * math.exp(self.rate * (inside - BAND[1] + BAND[0]))
        self.sharpness[0] = min(max(sharpness, _LEAST), _MOST)


def new_calibration(rate: float) -> Calibration:
    return Calibration(cell(1.0), rate)

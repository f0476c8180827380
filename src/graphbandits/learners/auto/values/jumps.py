"""Noticing that the hidden value has jumped, and chasing it.

Page's CUSUM test (1954) weighs the law against one moved up and one moved down. A cut-off value
does not show how far the jump went, so after an alarm the centre moves in growing strides, for as
long as outcomes keep pointing the same way.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cell, zeros

_SHIFT = math.exp(3.0)  # The odds of lying above any point change this much, in the moved laws.
_GROWTH = 1.5
_CLEAR = 0.03  # A log likelihood ratio below this points nowhere.


class Jumps(NamedTuple):
    sums: Floats
    """The evidence for a jump down, and for one up."""
    stride: Floats
    """Signed, while it is chasing, and otherwise 0."""
    streak: Floats
    """How many outcomes in a row have left the hidden side open. A long run is an alarm too."""
    alarm: float
    hidden_side: int
    """The side, −1 or 1, on which even outcomes that it expected may hide a jump; or 0."""

    def next_stride(self, t: int, under: float, upto: float, deviation: float) -> float:
        """The law put `under` and `upto` below the two ends of the interval that was seen."""
        stride, alarm = self.stride[0] * _GROWTH, self.alarm + 0.7 * math.log(t + 20.0)
        for place in range(2):
            side, odds = 2 * place - 1, _SHIFT if place else 1.0 / _SHIFT
            ratio = odds / ((under + odds * (1.0 - under)) * (upto + odds * (1.0 - upto)))
            evidence, is_open = math.log(ratio), upto > 1.0 - 1e-13 if place else under < 1e-13
            goes_on = is_open if side == self.hidden_side else evidence > _CLEAR
            if side == self.hidden_side:
                self.streak[0] = self.streak[0] + 1.0 if is_open and not self.stride[0] else 0.0
                evidence += 2.0 * alarm * (self.streak[0] > 10.0 + 2.0 * math.sqrt(t))
            self.sums[place] = 0.0 if self.stride[0] else max(self.sums[place] + evidence, 0.0)
            if self.sums[place] > alarm:
                stride = side * deviation
            elif side * self.stride[0] > 0.0 and not goes_on:
                stride = 0.0
        return float(stride)


def new_jumps(alarm: float, hidden_side: int, first_stride: float) -> Jumps:
    return Jumps(zeros(2), cell(first_stride), cell(), alarm, hidden_side)

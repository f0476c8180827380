"""Noticing that the hidden value has jumped, and chasing it.

Page's CUSUM test (1954) weighs the law against one moved up and one moved down. A cut-off value
does not show how far the jump went, so after an alarm the centre moves in growing strides, for as
long as outcomes keep pointing the same way.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, cell

_SHIFT = math.exp(3.0)  # The odds of lying above any point change this much, in the moved laws.
_GROWTH = 1.5
_CLEAR = 1.03  # A likelihood ratio below this points nowhere.


class Jumps(NamedTuple):
    ratios: Floats
    """The likelihood ratios for a jump down, and for one up."""
    stride: Floats
    """Signed, while it is chasing, and otherwise 0."""
    streak: Floats
    """How many outcomes in a row have left the hidden side open. A long run is an alarm too."""
    alarm: float
    hidden_side: int
    """The side, −1 or 1, on which even outcomes that it expected may hide a jump; or 0."""

    def next_stride(self, t: int, under: float, upto: float, deviation: float) -> float:
        """The law put `under` and `upto` below the two ends of the interval that was seen."""
        stride, is_chasing = self.stride[0] * _GROWTH, self.stride[0] != 0.0
        for place in range(2):
            side, odds = 2 * place - 1, _SHIFT if place else 1.0 / _SHIFT
            ratio = odds / ((under + odds * (1.0 - under)) * (upto + odds * (1.0 - upto)))
            record = self.ratios[place] = (
                1.0 if is_chasing else max(self.ratios[place] * ratio, 1.0)
            )
            # The first test spares most rounds the power.
            rings = record > 8.0 * self.alarm and record > self.alarm * (t + 20.0) ** 0.7
            goes_on = ratio > _CLEAR
            if side == self.hidden_side:
                goes_on = upto > 1.0 - 1e-13 if place else under < 1e-13
                self.streak[0] = self.streak[0] + 1.0 if goes_on and not is_chasing else 0.0
                rings |= self.streak[0] > 10.0 + 2.0 * math.sqrt(t)
            if rings:
                stride = side * deviation
            elif side * self.stride[0] > 0.0 and not goes_on:
                stride = 0.0
        return float(stride)


def new_jumps(alarm: float, hidden_side: int, first_stride: float) -> Jumps:
    return Jumps(np.ones(2), cell(first_stride), cell(), math.exp(alarm), hidden_side)

"""The distribution-free forecasters: Kaplan and Meier's (1958) estimate from recent periods.

One view takes all the recent periods, and the other those of the same weekday, hour or month.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined, reduction
from graphbandits.core.arrays import Floats, Ints, zeros

KEPT = 112  # Sixteen weeks of days.
VIEWS = 2
# The weight that a period keeps with each later one, in either view.
_FADING = (0.97, 0.99)
_OTHER_PHASE = 0.003  # So that a phase that has not been seen yet has a forecast.
# Each value is spread over this share of the deviation, so that one near it has a probability.
_SMOOTHING = 0.3


@reduction
def _mass_below(values: Floats, masses: Floats, size: int, value: float, width: float) -> float:
    steepness, total = 1.0 / width, 0.0
    for place in range(size):
        total += masses[place] * min(max((value - values[place]) * steepness + 0.5, 0.0), 1.0)
    return total


class RecentValues(NamedTuple):
    """The first `size` of each array are in use, sorted by value."""

    values: Floats
    is_exact: Floats
    """0 for a value that is only known to be this or more. It follows its equals."""
    phases: Floats
    fading: Floats
    """By view and place."""
    size: Ints
    masses: Floats
    """By view and place, as of the last `estimate`."""
    beyond: Floats
    """By view: the mass above the highest value, which is spread up to half as much again."""
    widths: Floats

    @not_inlined
    def add(self, value: float, is_exact: bool, phase: float) -> None:
        size, place = int(self.size[0]), 0
        for other in range(size):
            for view in range(VIEWS):
                self.fading[view, other] *= _FADING[view]
            if self.fading[0, other] < self.fading[0, place]:
                place = other
        if size < KEPT:
            place, size = size, size + 1
        self.size[0] = size
        while place > 0 and self.values[place - 1] >= value:
            self.move(place - 1, place)
            place -= 1
        while place + 1 < size and self.comes_before(place + 1, value, is_exact):
            self.move(place + 1, place)
            place += 1
        self.values[place] = value
        self.is_exact[place] = is_exact
        self.phases[place] = phase
        for view in range(VIEWS):
            self.fading[view, place] = 1.0

    def comes_before(self, place: int, value: float, is_exact: bool) -> bool:
        return bool(self.values[place] < value or (self.values[place] == value and not is_exact))

    def move(self, source: int, target: int) -> None:
        self.values[target] = self.values[source]
        self.is_exact[target] = self.is_exact[source]
        self.phases[target] = self.phases[source]
        for view in range(VIEWS):
            self.fading[view, target] = self.fading[view, source]

    @not_inlined
    def estimate(self, phase: float, unit: float) -> None:
        for view in range(VIEWS):
            masses, at_risk = self.masses[view], 0.0
            for place in range(self.size[0] - 1, -1, -1):
                is_other = view > 0 and self.phases[place] != phase
                weight = self.fading[view, place] * (_OTHER_PHASE if is_other else 1.0)
                at_risk += weight
                masses[place] = self.is_exact[place] * weight / at_risk
            left, total, squares = 1.0, 0.0, 0.0
            for place in range(self.size[0]):
                mass = masses[place] = masses[place] * left
                left -= mass
                total += mass * self.values[place]
                squares += mass * self.values[place] ** 2
            seen = max(1.0 - left, 1e-9)
            deviation = math.sqrt(max(squares / seen - (total / seen) ** 2, 0.0))
            self.beyond[view] = max(left, 0.0)
            self.widths[view] = max(2.0 * _SMOOTHING * deviation, unit)

    def below(self, view: int, value: float) -> float:
        width = self.widths[view]
        total = _mass_below(self.values, self.masses[view], self.size[0], value, width)
        top = self.values[max(self.size[0] - 1, 0)]
        share = (value - top + 0.5 * width) / (0.5 * top + 2.0 * width)
        return float(total + self.beyond[view] * min(max(share, 0.0), 1.0))


def new_recent_values() -> RecentValues:
    values, is_exact, phases = zeros((3, KEPT))
    fading, masses = zeros((2, VIEWS, KEPT))
    size = zeros(1, np.int64)
    return RecentValues(
        values, is_exact, phases, fading, size, masses, zeros(VIEWS), np.ones(VIEWS)
    )

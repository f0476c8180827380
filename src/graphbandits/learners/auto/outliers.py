"""The usual range of the losses, to which a typo is clipped."""

import math
from typing import NamedTuple

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, cells, zeros


class OutlierParams(NamedTuple):
    """The constants of the usual range."""

    # A size of loss that has come in this many rounds is real, however far it lies from the others.
    repeats: int = 5
    # A loss this many widths beyond all others is wild. Honest heavy tails seldom leave such a gap.
    gap: float = 6.0


class RangeCells(NamedTuple):
    """The ends of the usual range, and the number of rounds seen."""

    low: Floats
    high: Floats
    rounds: Floats


class UsualRange(NamedTuple):
    """The range of the losses, without the few that a wide gap parts from the rest."""

    highest: Floats
    """The few highest losses, from the top."""
    lowest: Floats
    """The same for the losses with their signs turned."""
    now: RangeCells
    gap: float

    def clipped(self, loss: float) -> float:
        return float(min(max(loss, self.now.low[0]), self.now.high[0]))

    def capped(self, loss: float) -> float:
        """Clipped from above only. A wrongly low loss is soon tried again, and so corrected."""
        return float(min(loss, self.now.high[0]))

    def add(self, least: float, most: float) -> bool:
        """Take a round's extremes. Returns whether a loss that was believed turns out wild."""
        last = len(self.highest) - 1
        self.now.rounds[0] += 1.0
        is_inside = -self.lowest[last] <= least and most <= self.highest[last]
        if is_inside and self.now.rounds[0] > 3 * last + 1:
            return False
        return self.revise(least, most)

    @not_inlined
    def revise(self, least: float, most: float) -> bool:
        """Start from the inner losses, and take in the nearest other while no gap is too wide."""
        _insert(self.highest, most)
        _insert(self.lowest, -least)
        last = len(self.highest) - 1
        above = below = min(int(self.now.rounds[0] - 1.0) // 2, last)
        while above or below:
            low, high = -self.lowest[below], self.highest[above]
            rise = self.highest[above - 1] - high if above else math.inf
            fall = self.lowest[below - 1] + low if below else math.inf
            is_judged = high > low and self.now.rounds[0] > 3 * last
            if is_judged and min(rise, fall) > self.gap * (high - low):
                break
            if rise < fall:
                above -= 1
            else:
                below -= 1
        low, high = -self.lowest[below], self.highest[above]
        reach = self.gap * (high - low)
        was_misled = self.now.low[0] < low - reach or self.now.high[0] > high + reach
        self.now.low[0], self.now.high[0] = low, high
        return bool(was_misled)


@kernel
def _insert(descending: Floats, value: float) -> None:
    for place in range(len(descending)):
        if value > descending[place]:
            descending[place], value = value, descending[place]


def new_usual_range(params: OutlierParams) -> UsualRange:
    highest, lowest = zeros((2, params.repeats))
    highest[:] = lowest[:] = -math.inf
    now = cells(RangeCells)
    now.low[0], now.high[0] = math.inf, -math.inf
    return UsualRange(highest, lowest, now, params.gap)

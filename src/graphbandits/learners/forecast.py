"""What a learner expects of the hidden value: as compiled code writes it, and as users read it."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.validation import number

CHANCES = (0.001, 0.01, 0.025, *(n / 20 for n in range(1, 20)), 0.975, 0.99, 0.999)
"""A forecast keeps its quantiles at these."""
BAND = (0.1, 0.9)


class Reported(IntEnum):
    """The places in a report's numbers. The effects follow the quantiles."""

    EXPLORED = 0
    MEAN = 1
    PROBABILITY = 2
    """Of the outcome "yes", or −1 if the problem has none."""
    ROUNDING = 3
    """Unless this is 0, quantiles are multiples of it."""
    POOLED = 4
    """The next three repeat what other series lent to this forecast, so that a log can redo it."""
    START = 5
    START_VARIANCE = 6
    QUANTILES = 7
    EFFECTS = 7 + len(CHANCES)


class ForecastReport(NamedTuple):
    """Part of a state. `choose` fills the numbers when they are wanted."""

    is_wanted: Ints
    may_explore: Ints
    numbers: Floats


def new_report(effects: int, explores: bool) -> ForecastReport:
    numbers = zeros(Reported.EFFECTS + effects, np.float32)
    report = ForecastReport(zeros(1, np.int64), zeros(1, np.int64), numbers)
    report.may_explore[0] = explores
    return report


class Forecast:
    """What was expected of the hidden value, such as the demand, when a decision was made.

    It is of the value itself, not of what the action would show of it.
    """

    __slots__ = ("_numbers",)

    def __init__(self, numbers: Floats) -> None:
        self._numbers = numbers

    @property
    def mean(self) -> float:
        """The expected value."""
        return float(self._numbers[Reported.MEAN])

    @property
    def probability(self) -> float | None:
        """That the case is good, or that this action sells, wins, finishes or is right."""
        probability = float(self._numbers[Reported.PROBABILITY])
        return None if probability < 0 else probability

    @property
    def band(self) -> tuple[float, float]:
        """The 10% and the 90% quantile."""
        return self.quantile(BAND[0]), self.quantile(BAND[1])

    def quantile(self, q: float) -> float:
        """The value that is not passed, with probability q. It is interpolated between 25 kept."""
        kept = self._numbers[Reported.QUANTILES : Reported.EFFECTS]
        value = float(np.interp(number("q", q, 0, 1), CHANCES, kept))
        unit = float(f"{self._numbers[Reported.ROUNDING]:.7g}")
        return unit * math.floor(value / unit + 0.5) if unit and value < math.inf else value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Forecast) and np.array_equal(self._numbers, other._numbers)

    def __hash__(self) -> int:
        return hash(self.mean)

    def __repr__(self) -> str:
        low, high = self.band
        chance = "" if self.probability is None else f", probability={self.probability:.3g}"
        return f"Forecast(mean={self.mean:.4g}, band=({low:.4g}, {high:.4g}){chance})"

"""The chance of a period with no demand at all: a closure, a closed weekday, or the off season."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, cell, zeros
from graphbandits.learners.auto.demand.inputs import DAILY, PHASES, Period

_SEASONS = 53


class ClosureParams(NamedTuple):
    """The constants of closures."""

    # Any period may be closed with this chance. After n closed in a row, it is n/(n + this).
    anytime: float = 0.0015
    reopening: float = 1.8
    # A week or a month of the year starts from this many years of being open.
    open_years: float = 1.2


class Closures(NamedTuple):
    """A zero counts as closed by the chance that it was not just a quiet period."""

    run: Floats
    by_phase: Floats
    """For each weekday or hour."""
    years: Floats
    closed: Floats
    after_closed: Floats
    reopened: Floats
    """For each week or month of the year: fading counts of periods."""
    params: ClosureParams

    def chance(self, period: Period) -> float:
        params, season = self.params, int(period.season[0])
        going_on = self.run[0] / (self.run[0] + params.reopening)
        usual = self.by_phase[int(period.phase[0])]
        if period.length[0] >= DAILY:
            going_on *= 1.0 - self.reopened[season] / (self.after_closed[season] + 0.5)
            usual = self.closed[season] / (self.years[season] + params.open_years)
        return float(min(params.anytime + max(going_on, usual), 0.98))

    def learn(self, period: Period, closed: float) -> None:
        was_closed, season = min(self.run[0], 1.0), int(period.season[0])
        self.run[0] = closed * (self.run[0] + 1.0)
        if period.length[0] < DAILY:
            # A long closure says nothing of this weekday.
            phase, rate = int(period.phase[0]), 0.5 / max(self.run[0], 1.0)
            self.by_phase[phase] += rate * (closed - self.by_phase[phase])
            return
        self.years[season] = 0.9 * self.years[season] + 1.0
        self.closed[season] = 0.9 * self.closed[season] + closed
        self.after_closed[season] = 0.9 * self.after_closed[season] + was_closed
        self.reopened[season] = 0.9 * self.reopened[season] + was_closed * (1.0 - closed)


def new_closures(params: ClosureParams) -> Closures:
    years, closed, after_closed, reopened = zeros((4, _SEASONS))
    return Closures(cell(), zeros(PHASES), years, closed, after_closed, reopened, params)

"""Outcomes whose delay, or absence, depends on what they are.

Defaults are known before repayments, and some systems report only wins. Learning from whatever has
come would take those for a fair sample. So where the quiet outcome, such as a lost bid, clearly has
other delays than the rest, an outcome waits until every earlier decision has been answered or is
overdue. What is learnt is then a run of decisions in order.

An overdue decision is passed over. But if the quiet outcome is hardly ever reported, the decision
is taken to have had it.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, cell, zeros

_MOST_NUMBERS = 2**18
_MOST_DECISIONS = 2**14
_REPORTS_TO_JUDGE = 3  # With none of the quiet kind among them.
_STRAYS = 0.02  # Quiet reports for each overdue decision, up to which they count as exceptions.
_FADING = 0.998  # Of the counts, with each report or overdue decision.
_OTHER, _QUIET = 0, 1


class Status(IntEnum):
    """Of a decision in the ring."""

    DONE = 0
    AWAITED = 1
    HELD = 2
    ASSUMED = 3
    LEARNT = 4


class RingColumn(IntEnum):
    """Of a row of the ring. The decision's notes follow."""

    NUMBER = 0
    STATUS = 1
    BOUNDS = 2
    """Two for each of two hidden values: what was reported, or until then what silence means."""
    NOTES = 6


class Delays(NamedTuple):
    """By kind of outcome: fading sums of 1, of ln(1 + delay), and of its square."""

    reports: Floats
    totals: Floats
    squares: Floats
    overdue: Floats

    def fade(self) -> None:
        self.overdue[0] *= _FADING
        for kind in range(2):
            self.reports[kind] *= _FADING
            self.totals[kind] *= _FADING
            self.squares[kind] *= _FADING

    def add(self, kind: int, delay: int) -> None:
        self.fade()
        self.reports[kind] += 1.0
        self.totals[kind] += math.log1p(delay)
        self.squares[kind] += math.log1p(delay) ** 2

    def moments(self, kind: int) -> tuple[float, float]:
        mean = self.totals[kind] / (self.reports[kind] + 1e-9)
        return mean, max(self.squares[kind] / (self.reports[kind] + 1e-9) - mean * mean, 0.0)

    def is_one_sided(self) -> bool:
        return bool(self.reports[_QUIET] <= _STRAYS * self.overdue[0])

    def wait(self) -> float:
        """The number of later decisions after which one is overdue, or −1 if there is no need."""
        mean, variance = self.moments(_OTHER)
        longest = mean + 2.0 * math.sqrt(variance)
        if self.is_one_sided():
            is_judged = self.reports[_OTHER] > _REPORTS_TO_JUDGE - 0.5 or self.overdue[0] > 1.0
            return 1.1 * math.exp(longest) + 1.0 if is_judged else math.inf
        quiet_mean, quiet_variance = self.moments(_QUIET)
        pooled = max(variance, quiet_variance)
        error = pooled / (self.reports[_OTHER] + 1e-9) + pooled / self.reports[_QUIET]
        if not self.reports[_OTHER] or abs(quiet_mean - mean) < 0.2 + 3.0 * math.sqrt(error):
            return -1.0
        return 1.1 * math.exp(max(longest, quiet_mean + 2.0 * math.sqrt(quiet_variance)))


class WaitingRoom(NamedTuple):
    """A ring of the latest decisions. Those before `first` have been dealt with."""

    ring: Floats
    first: Ints
    last: Ints
    delays: Delays

    def place(self, t: int) -> int:
        return t % len(self.ring)

    def status(self, t: int) -> int:
        row = self.ring[self.place(t)]
        return int(row[RingColumn.STATUS.value]) if row[RingColumn.NUMBER.value] == t else 0

    def mark(self, t: int, status: int) -> None:
        self.ring[self.place(t), RingColumn.STATUS.value] = status

    def expect(self, t: int, notes: Floats, low: float, high: float) -> None:
        """Silence means that the value lay from `low` to `high`. If they are crossed, nothing."""
        if low > high:
            return
        row = self.ring[self.place(t)]
        row[RingColumn.NUMBER.value] = self.last[0] = t
        self.mark(t, Status.AWAITED.value)
        self.set_bounds(t, low, high, low, high)
        for place in range(len(notes)):
            row[RingColumn.NOTES.value + place] = notes[place]

    def set_bounds(self, t: int, low: float, high: float, low2: float, high2: float) -> None:
        bounds = self.ring[self.place(t)][RingColumn.BOUNDS.value :]
        bounds[0], bounds[1], bounds[2], bounds[3] = low, high, low2, high2

    def receive(self, t: int, low: float, high: float, low2: float, high2: float) -> bool:
        """Returns whether the outcome is to be learnt now. Otherwise it is held, or known."""
        status, bounds = self.status(t), self.ring[self.place(t)][RingColumn.BOUNDS.value :]
        if status == Status.DONE:
            return True
        is_quiet = bounds[0] <= low and high <= bounds[1]
        self.delays.add(_QUIET if is_quiet else _OTHER, self.last[0] - t)
        self.set_bounds(t, low, high, low2, high2)
        if t >= self.first[0]:
            self.mark(t, Status.HELD.value)
            return False
        self.mark(t, Status.LEARNT.value)
        return not (status == Status.ASSUMED and is_quiet)

    def withdraw(self, t: int) -> None:
        """A decision that was cancelled is not waited for."""
        if self.status(t) == Status.AWAITED:
            self.mark(t, Status.DONE.value)

    def release(self, coming: int) -> int:
        """The next decision to learn from, or 0. Room is made for the one that is `coming`."""
        while self.first[0] <= self.last[0]:
            t = int(self.first[0])
            status = self.status(t)
            is_overdue = status == Status.AWAITED and self.last[0] - t > self.delays.wait()
            if status == Status.AWAITED and not is_overdue and coming - t < len(self.ring):
                return 0
            self.first[0] += 1
            if status == Status.HELD:
                self.mark(t, Status.LEARNT.value)
                return t
            if is_overdue and self.delays.is_one_sided():
                self.delays.fade()
                self.delays.overdue[0] += 1.0
                self.mark(t, Status.ASSUMED.value)
                return t
        self.first[0] = max(self.first[0], coming)
        return 0

    def take_over(self, old: "WaitingRoom") -> None:
        """In Python: have everything that another room released learnt again."""
        for own, theirs in zip(
            (self.ring, self.last, *self.delays), (old.ring, old.last, *old.delays)
        ):
            own[:] = theirs
        statuses = self.ring[:, RingColumn.STATUS]
        statuses[np.isin(statuses, (Status.ASSUMED, Status.LEARNT))] = Status.HELD
        self.first[0] = max(self.last[0] - len(self.ring) + 1, 1)


def new_waiting_room(notes: int, is_used: bool) -> WaitingRoom:
    width = RingColumn.NOTES + notes
    rows = min(_MOST_NUMBERS // width, _MOST_DECISIONS) if is_used else 1
    first, last = zeros((2, 1), np.int64)
    reports, totals, squares = zeros((3, 2))
    return WaitingRoom(zeros((rows, width)), first, last, Delays(reports, totals, squares, cell()))

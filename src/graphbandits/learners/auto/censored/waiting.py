"""Outcomes whose delay, or absence, depends on what they are.

Defaults are known before repayments, and some systems report only wins. Learning from whatever has
come would take those for a fair sample. So an outcome waits until every earlier decision has been
answered or is overdue, which makes what is learnt a run of decisions in order.

An overdue decision is passed over. But if the outcome that silence may mean, such as a lost bid,
has never been reported at all, the decision is taken to have had that outcome.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, cells, zeros

_MOST_NUMBERS = 2**18
_MOST_DECISIONS = 2**14
_REPORTS_TO_JUDGE = 5  # With none of the silent kind among them.
_FADING = 0.999  # Of the longest delay, with each report.


class Status(IntEnum):
    """Of a decision in the ring."""

    DONE = 0
    AWAITED = 1
    HELD = 2
    ASSUMED = 3


class RingColumn(IntEnum):
    """Of a row of the ring. The decision's notes follow."""

    NUMBER = 0
    STATUS = 1
    BOUNDS = 2
    """Two for each of two hidden values: what was reported, or until then what silence means."""
    NOTES = 6


class WaitingCells(NamedTuple):
    """Delays count decisions."""

    longest_delay: Floats
    reports: Floats
    silent_reports: Floats


class WaitingRoom(NamedTuple):
    """A ring of the latest decisions. Those before `first` have been dealt with."""

    ring: Floats
    first: Ints
    last: Ints
    now: WaitingCells

    def place(self, t: int) -> int:
        return t % len(self.ring)

    def status(self, t: int) -> int:
        row = self.ring[self.place(t)]
        return int(row[RingColumn.STATUS.value]) if row[RingColumn.NUMBER.value] == t else 0

    def expect(self, t: int, notes: Floats, low: float, high: float) -> None:
        """Silence means that the value lay from `low` to `high`, or nothing if they are crossed."""
        row = self.ring[self.place(t)]
        row[RingColumn.NUMBER.value], row[RingColumn.STATUS.value] = t, Status.AWAITED.value
        self.set_bounds(t, low, high, low, high)
        for place in range(len(notes)):
            row[RingColumn.NOTES.value + place] = notes[place]
        self.last[0] = t

    def set_bounds(self, t: int, low: float, high: float, low2: float, high2: float) -> None:
        bounds = self.ring[self.place(t)][RingColumn.BOUNDS.value :]
        bounds[0], bounds[1], bounds[2], bounds[3] = low, high, low2, high2

    def receive(self, t: int, low: float, high: float, low2: float, high2: float) -> bool:
        """Returns whether the outcome is to be learnt now. Otherwise it is held, or known."""
        status, row, now = self.status(t), self.ring[self.place(t)], self.now
        if status == Status.DONE:
            return True
        bounds = row[RingColumn.BOUNDS.value :]
        is_silent = bounds[0] <= low and high <= bounds[1]
        now.reports[0] += 1.0
        now.silent_reports[0] += is_silent
        now.longest_delay[0] = max(_FADING * now.longest_delay[0], self.last[0] - t)
        if t < self.first[0]:
            row[RingColumn.STATUS.value] = Status.DONE.value
            return not (status == Status.ASSUMED and is_silent)
        row[RingColumn.STATUS.value] = Status.HELD.value
        self.set_bounds(t, low, high, low2, high2)
        return False

    def withdraw(self, t: int) -> None:
        """A decision that was cancelled is not waited for."""
        if self.status(t) == Status.AWAITED:
            self.ring[self.place(t)][RingColumn.STATUS.value] = Status.DONE.value

    def release(self, coming: int) -> int:
        """The next decision to learn from, or 0. Room is made for the one that is `coming`."""
        now = self.now
        while self.first[0] <= self.last[0]:
            t = int(self.first[0])
            status, row = self.status(t), self.ring[self.place(t)]
            is_overdue = self.last[0] - t > 1.2 * now.longest_delay[0] + 2.0 and now.reports[0] > 0
            is_one_sided = not now.silent_reports[0]
            is_one_sided &= row[RingColumn.BOUNDS.value] <= row[RingColumn.BOUNDS.value + 1]
            is_clear = not is_one_sided or now.reports[0] >= _REPORTS_TO_JUDGE
            is_pressed = coming - t >= len(self.ring)
            if status == Status.AWAITED and not (is_overdue and is_clear) and not is_pressed:
                return 0
            self.first[0] += 1
            if status == Status.HELD:
                row[RingColumn.STATUS.value] = Status.DONE.value
                return t
            if status == Status.AWAITED and is_overdue and is_one_sided:
                row[RingColumn.STATUS.value] = Status.ASSUMED.value
                return t
        self.first[0] = max(self.first[0], coming)
        return 0


def new_waiting_room(notes: int, is_used: bool) -> WaitingRoom:
    width = RingColumn.NOTES + notes
    rows = min(_MOST_NUMBERS // width, _MOST_DECISIONS) if is_used else 1
    first, last = zeros((2, 1), np.int64)
    return WaitingRoom(zeros((rows, width)), first, last, cells(WaitingCells))

"""A learner, its pending decisions and its counts. The same calls always give the same run."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Indices, Ints
from graphbandits.graphs.graph import Graph
from graphbandits.learners.base import started
from graphbandits.live import changes
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Asked, Choice, Entry, Report
from graphbandits.live.outcomes import revealed_by_any
from graphbandits.live.seat import Seat
from graphbandits.live.shelf import PLAYED, PROBABILITY, packed
from graphbandits.live.steps import ALL, COUNT_PLAY, TALLY, TEACH
from graphbandits.problems.hidden import ValueProblem

MOST_NUMBERS_KEPT = 2**26  # With as much room again, a gigabyte.
NOT_SHELVED = -1
_REDRAWS = 16


class AgentWarning(UserWarning):
    """An agent went on, but not as it usually does."""


@dataclass(slots=True)
class Counts:
    outcomes: int = 0
    cancelled: int = 0
    expired: int = 0
    clipped: int = 0
    withheld: int = 0


class Run:
    """It checks nothing, locks nothing and writes nothing down."""

    def __init__(self, domain: Domain, key: int, max_pending: int, logs_chances: bool) -> None:
        self.domain, self._logs_chances = domain, logs_chances
        self.seat = Seat(domain, started(domain.learner, domain.setting), key, logs_chances)
        self.issued = self.changes = 0
        self.counts = Counts()
        self.max_pending = self.limit = max_pending
        """The limit is lower while pending decisions take too much memory."""
        self.waiting: dict[int, int] = {}
        """Each pending decision's place on the shelf, from the oldest."""
        self.asked: dict[int, Asked | None] = {}
        """Unless it was bare. None means that only the log has it."""
        self.imposed: dict[int, tuple[int, float]] = {}
        """The arm and probability of each that this learner did not draw as it stands."""
        self._oldest = 0

    def __copy__(self) -> "Run":
        twin = object.__new__(Run)
        own = ("seat", "counts", "waiting", "asked", "imposed")
        vars(twin).update(vars(self), **{name: copy.copy(vars(self)[name]) for name in own})
        return twin

    def choose(self, asked: Asked) -> Choice:
        self.changes += 1
        number, seat = self.issued + 1, self.seat
        place, has_read_mask = self._draw(number, asked, asked.allowed)
        played, probability = int(seat.cells[place + PLAYED]), seat.cells[place + PROBABILITY]
        if asked.allowed is not None and not (has_read_mask and seat.desk.mask.allowed[played]):
            played = self._enforced(number, asked, asked.allowed, played)
            return self.impose(
                (number, played, 1.0 if len(asked.allowed) == 1 else math.nan, asked)
            )
        if self.domain.setting.parts:
            parts = np.append(seat.desk.parts[0], np.int32(-1))
            asked = replace(asked, parts=parts[: (parts < 0).argmax()])
        self.issued, self.waiting[number] = number, place
        if asked is not self.domain.bare:
            self.asked[number] = asked
        return number, played, probability, asked

    def choose_batch(self, count: int) -> tuple[Ints, Floats]:
        """Bare decisions: their arms and probabilities."""
        self.changes += 1
        first, drawn = self.issued + 1, [np.zeros((0, 2))]
        try:
            while left := first + count - 1 - self.issued:
                places = self.seat.choose_batch(self.issued + 1, left)
                drawn.append(self.seat.shelf.cells[np.add.outer(places, [PLAYED, PROBABILITY])])
                self.waiting.update(enumerate(places.tolist(), self.issued + 1))
                self.issued += len(places)
                if not len(places):
                    self._tidy_shelf()
        except BaseException:  # Nobody will hear of those that were made.
            for number in range(first, self.issued + 1):
                del self.waiting[number]
            self.issued = first - 1
            raise
        played, probabilities = np.concatenate(drawn).T
        return played.astype(np.int64), probabilities

    def impose(self, choice: Choice) -> Choice:
        """Take on a decision that was made elsewhere."""
        self.changes += 1
        number, played, probability, asked = choice
        self.issued, self.waiting[number] = number, NOT_SHELVED
        self.asked[number], self.imposed[number] = asked, (played, probability)
        return choice

    def redo(self, logged: Choice) -> None:
        """Make a logged decision again. Whatever the learner says now, the log stands."""
        _, played, probability, asked = self.choose(logged[3])
        is_same = played == logged[1] and (
            asked.parts is None or np.array_equal(asked.parts, logged[3].parts)  # type: ignore[arg-type]
        )
        is_unknown = math.isnan(probability) and math.isnan(logged[2])
        if not (is_same and (is_unknown or math.isclose(probability, logged[2]))):
            self.impose(logged)

    def pending(self, number: int) -> Choice | None:
        """None if it is not pending, or only the log knows what was asked."""
        place, asked = self.waiting.get(number), self.asked.get(number, self.domain.bare)
        if place is None or asked is None:
            return None
        if place == NOT_SHELVED:
            return number, *self.imposed[number], asked
        cells = self.seat.cells
        return number, int(cells[place + PLAYED]), cells[place + PROBABILITY], asked

    def update(self, choice: Choice, report: Report) -> None:
        self.changes += 1
        number, _, _, asked = choice
        place = self.waiting[number]
        if place == NOT_SHELVED or report.instead is not None:
            self.counts.withheld += self._teach(choice, report, ALL)
        elif asked.allowed is not None:
            awake = self._awake(asked.allowed, report.graph)
            self.seat.update_specially(number, place, report, self._amount(report), ALL, awake)
        else:
            self.seat.update(number, place, report, self._amount(report))
        del self.waiting[number]
        self._forget(number)
        self.counts.outcomes += 1
        self.counts.clipped += report.clipped

    def end_batch(self, ids: Ints) -> None:
        """For bare decisions whose outcomes went straight to the seat."""
        self.counts.outcomes += len(ids)
        if len(ids) == len(self.waiting):
            self.waiting.clear()
            self.seat.shelf.top[0] = 0
        else:
            for number in ids.tolist():
                del self.waiting[number]

    def drop(self, number: int, reason: str) -> None:
        self.changes += 1
        del self.waiting[number]
        self._forget(number)
        setattr(self.counts, reason, getattr(self.counts, reason) + 1)

    def oldest(self) -> int:
        # Finding a dict's first key is slow after many before it were deleted.
        nearby = (n for n in range(self._oldest, self._oldest + 64) if n in self.waiting)
        self._oldest = next(nearby, 0) or next(iter(self.waiting))
        return self._oldest

    def change(self, domain: Domain, answered: Callable[[], list[Entry]]) -> None:
        """Go on with other arms. `answered` gives the latest outcomes, to learn from again."""
        self.changes += 1
        old = self.seat
        twin = Run(domain, old.key, self.max_pending, self._logs_chances)
        if not changes.carry_over(old, twin.seat):
            for choice, report in answered():
                assert isinstance(report, Report)
                twin._teach(choice, report, TEACH)
        for number, place in self.waiting.items():
            if place != NOT_SHELVED:
                self.imposed[number] = (
                    int(old.cells[place + PLAYED]),
                    old.cells[place + PROBABILITY],
                )
                self.asked.setdefault(number, old.domain.bare)
        self.domain, self.seat = domain, twin.seat
        self.waiting = dict.fromkeys(self.waiting, NOT_SHELVED)

    def packed_shelf(self) -> tuple[Floats, Ints]:
        """The pending decisions' records, and a place in them for each."""
        places = np.fromiter(self.waiting.values(), np.int64, len(self.waiting))
        shelved = places != NOT_SHELVED
        records, places[shelved] = packed(self.seat.shelf.cells, places[shelved])
        return records, places

    def _forget(self, number: int) -> None:
        self.asked.pop(number, None)
        self.imposed.pop(number, None)

    def _draw(self, number: int, asked: Asked, allowed: Indices | None) -> tuple[int, bool]:
        seat = self.seat
        if asked.row is not None:
            seat.desk.context[0] = asked.row
        if not seat.has_room():
            self._tidy_shelf()
        if allowed is None:
            return seat.choose(number, asked.graph), False
        return seat.choose_among(number, asked.graph, allowed)

    def _enforced(self, number: int, asked: Asked, allowed: Indices, played: int) -> int:
        """For a learner that ignores the mask: draw again, and in the end pick at random."""
        for _ in range(_REDRAWS if len(allowed) > 1 else 0):
            if self.seat.desk.mask.allowed[played]:
                return played
            place, _ = self._draw(number, asked, allowed)
            played = int(self.seat.cells[place + PLAYED])
        return int(allowed[self.seat.draw_below(len(allowed))])

    def _teach(self, choice: Choice, report: Report, mode: int) -> bool:
        """Learn from an arm that the learner did not draw, by offering it that arm alone.

        Any probabilities that it notes are then true. Returns whether it had to be withheld.
        """
        domain, seat, number, asked = self.domain, self.seat, choice[0], choice[3]
        if asked.domain is not domain:
            translated = changes.translated(choice, report, domain)
            if translated is None:
                return False
            asked, report = translated
        amount, played = self._amount(report), report.played
        setting, learner = domain.setting, domain.learner
        is_spared = isinstance(domain.problem, ValueProblem) and not learner.reads_losses(setting)
        if report.instead is not None and not domain.has(report.instead):
            mode &= ~COUNT_PLAY
        if played < 0:
            assert isinstance(domain.problem, ValueProblem)
            played = int(np.abs(domain.problem.amounts - amount).argmin())
            mode &= ~TALLY if is_spared else 0
        only = np.array([played], np.int32)
        place, has_read_mask = self._draw(number, asked, None if setting.parts else only)
        cells = seat.cells
        if not (has_read_mask and cells[place + PLAYED] == played):
            is_sure = cells[place + PROBABILITY] == 1 and not seat.desk.notes.size
            if not (is_spared or is_sure or math.isnan(cells[place + PROBABILITY])):
                mode &= ~TEACH
            seat.overrule(place, played, 1.0 if is_sure else math.nan, asked.parts)
        awake = self._awake(only, report.graph)
        if awake is not None and not report.hidden:
            awake &= np.isin(np.arange(len(awake)), report.arms)
        seat.update_specially(number, place, report, amount, mode, awake)
        return not mode & TEACH

    def _amount(self, report: Report) -> float:
        return self.domain.amount_of(report.played, report.instead) if report.hidden else math.nan

    def _awake(self, allowed: Indices, graph: Graph | None) -> Bools | None:
        """The arms that the learner could have been shown, or None if any could."""
        awake = np.zeros(len(self.domain.labels), np.bool_)
        if not self.domain.learner.needs.side_observations:
            awake[allowed] = True
            return awake
        return None if graph is None else revealed_by_any(graph, allowed)

    def _tidy_shelf(self) -> None:
        records, places = self.packed_shelf()
        self.seat.stock_shelf(records)
        self.waiting = dict(zip(self.waiting, places.tolist()))
        fitting = MOST_NUMBERS_KEPT * max(len(places), 1) // max(len(records), 1)
        self.limit = min(self.max_pending, max(fitting, 1))

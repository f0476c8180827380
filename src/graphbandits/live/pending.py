"""Decisions that await their outcome."""

from collections import OrderedDict
from dataclasses import dataclass
from numbers import Integral

from graphbandits.core.arrays import Floats, Indices
from graphbandits.core.desk import Desk
from graphbandits.graphs.graph import Graph
from graphbandits.live.decision import Decision

MOST_NUMBERS_KEPT = 2**27  # A gigabyte.


@dataclass(slots=True)
class Waiting:
    played: int
    probability: float
    graph: Graph | None
    """That round's, if it was known."""
    parts: Indices
    saved: tuple[Floats, Floats] | None = None
    """Its notes and context, once another decision has needed the desk."""


class Pending:
    """Bounded in count and in memory: beyond either, the oldest decisions expire."""

    def __init__(self, limit: int) -> None:
        self.waiting: OrderedDict[int, Waiting] = OrderedDict()
        self.issued = 0
        self.expired = 0
        self._limit = limit
        self._last_expired = 0
        self._numbers_kept = 0
        self._on_desk = 0

    def add(self, decision: Waiting) -> int:
        """Register the decision that is on the desk, and return its id."""
        self.issued = self._on_desk = self.issued + 1
        self.waiting[self.issued] = decision
        while len(self.waiting) > self._limit or self._numbers_kept > MOST_NUMBERS_KEPT:
            self._last_expired = next(iter(self.waiting))
            self.remove(self._last_expired)
            self.expired += 1
        return self.issued

    def find(self, decision: Decision | int) -> tuple[int, Waiting]:
        given = decision.id if isinstance(decision, Decision) else decision
        if type(given) is not int and (isinstance(given, bool) or not isinstance(given, Integral)):
            raise TypeError(f"expected a decision or its id, not {decision!r}")
        if given in self.waiting:
            return int(given), self.waiting[given]
        if not 1 <= given <= self.issued:
            raise ValueError(f"this agent has made no decision {given}")
        expired = ", or it has expired (see max_pending)" if given <= self._last_expired else ""
        raise ValueError(f"decision {given} was already reported or cancelled{expired}")

    def remove(self, number: int) -> None:
        saved = self.waiting.pop(number).saved
        if saved:
            self._numbers_kept -= len(saved[0]) + len(saved[1])

    def clear_desk(self, desk: Desk) -> None:
        """Copying waits until now, so a decision that is answered at once is never copied."""
        decision = self.waiting.get(self._on_desk)
        if decision and not decision.saved:
            decision.saved = desk.notes[0, : desk.notes_kept[0, 0]].copy(), desk.context[0].copy()
            self._numbers_kept += len(decision.saved[0]) + len(decision.saved[1])
        self._on_desk = 0

    def put_on_desk(self, number: int, desk: Desk) -> None:
        if number == self._on_desk:
            return
        self.clear_desk(desk)
        decision = self.waiting[number]
        assert decision.saved
        notes, desk.context[0] = decision.saved
        desk.notes[0, : len(notes)] = notes
        desk.parts[0] = -1
        desk.parts[0, : len(decision.parts)] = decision.parts
        desk.played[0], desk.probability[0] = decision.played, decision.probability

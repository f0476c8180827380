"""The log of an agent's decisions, which makes every call whole, and the log that is in memory.

The log is the record, and the runner only follows it. A call changes the runner, which lists the
events, and the log commits them. If any exception comes before the commit, the next call drops
those events and makes the runner again, from a saved state and the events committed after it.
"""

import copy
import os
import sys
import threading
import time
import traceback
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from graphbandits.live.arms import MOST_RELEARNT
from graphbandits.live.checkpoint import Checkpoint
from graphbandits.live.columns import DecisionColumns, OutcomeColumns
from graphbandits.live.records import Dropped, Outcome, PendingDecision, Record
from graphbandits.live.runner import SIZE_OF_ONE, Event, Runner
from graphbandits.live.stepper import RunnerState

Result = TypeVar("Result")
Work = Callable[[Any, Any], Result]
"""A function of a log and a call's arguments."""

# Sizes count numbers. The history holds 25,000 small decisions, and fewer large ones.
_HISTORY_SIZE = (SIZE_OF_ONE + 1) * MOST_RELEARNT
# One old lot is freed for each new one, so the garbage collector sees no growth and stays idle.
_LOT_SIZE = 2_000
_WORK_PER_CHECKPOINT = 200  # So checkpoints take half a percent of the time.


class DecisionLog(ABC):
    """`runner` and the other methods may be used only by work that `write` or `read` is running."""

    runner: Runner
    takes_columns = False
    """Whether a batch may stay in columns. A store needs each decision's probabilities."""

    @abstractmethod
    def write(self, work: Work[Result], arguments: Any = None) -> Result:
        """Run `work(self, arguments)`, whole or not at all, while no other call runs."""

    @abstractmethod
    def read(self, work: Work[Result], arguments: Any = None) -> Result:
        """The same, for work that changes nothing."""

    @abstractmethod
    def add_arms(self) -> None:
        """Note that the runner has other arms."""

    def flush(self) -> None:  # noqa: B027
        """Take the runner's events now, so that a long batch need not hold them."""

    @abstractmethod
    def recall(self, number: int) -> Record | None: ...

    @abstractmethod
    def id_of(self, key: str) -> int | None: ...

    @abstractmethod
    def records(self, last: int | None = None) -> Iterator[Record]:
        """The decisions that it has, or those among the `last` made, in order."""

    def latest_outcomes(self) -> list[Outcome]:
        latest = self.records(MOST_RELEARNT + len(self.runner.places))
        return [record for record in latest if isinstance(record, Outcome)]


@dataclass(slots=True)
class _Lot:
    """Some events in a row, of which the first `committed` stand."""

    number: int
    size_before: int
    """The runner's `size` when it began."""
    events: list[Event]
    committed: int = 0
    indexed: int = 0


class _Start(NamedTuple):
    """The run as it was when a lot began."""

    lot: int
    size: int
    checkpoint: Checkpoint
    pending: dict[int, PendingDecision | DecisionColumns]
    due: float
    """The time after which a new one is worth its cost."""


class InMemoryLog(DecisionLog):
    """It keeps every pending decision, and the latest of those that have ended."""

    takes_columns = True
    _start: _Start

    def __init__(
        self, state: RunnerState, pending: Any = (), lots: Sequence[_Lot] = (), keys: Any = ()
    ) -> None:
        self.runner = Runner(state)
        self.runner.pending.update(pending)
        self._lots = deque(lots or [_Lot(0, 0, [])])
        self._by_id: dict[int, Event] = {}
        self._by_key: dict[str, int] = dict(keys)
        self._is_indexing = bool(keys)
        """Most agents never look for an ended decision or a key, and so need no index."""
        self._begin_lot(with_checkpoint=True)
        # `with` on a lock that is written in C cannot be interrupted before its block begins.
        self._lock = threading.RLock()
        _logs.add(weakref.ref(self, _logs.discard))

    def write(self, work: Work[Result], arguments: Any = None) -> Result:
        with self._lock:
            runner = self.runner
            if runner.has_changed or runner.size > self._lot_ends_at:
                runner = self._tidy()
            result = work(self, arguments)
            self._lot.committed = len(runner.events)
            runner.has_changed = False
        return result

    read = write

    def add_arms(self) -> None:
        self._begin_lot(with_checkpoint=True)

    def recall(self, number: int) -> Record | None:
        found: Event | None = self.runner.pending.get(number)
        if found is None:
            self._index()
            found = self._by_id.get(number)
        return found.record(number) if isinstance(found, _Columns) else found

    def id_of(self, key: str) -> int | None:
        self._index()
        return self._by_key.get(key)

    def records(self, last: int | None = None) -> Iterator[Record]:
        self._index()
        first = 0 if last is None else self.runner.issued - last
        numbers = sorted(n for n in {*self._by_id, *self.runner.pending} if n > first)
        return filter(None, map(self.recall, numbers))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.read(InMemoryLog._copied)

    def _copied(self, _: None) -> tuple[Any, ...]:
        """Other threads may go on while pickle reads this."""
        runner, spec = self.runner, self.runner.spec
        shared = {id(each): each for each in (spec, spec.graph, spec.problem)}
        state = copy.deepcopy(runner.state(), shared)
        lots = [replace(lot, events=list(lot.events), indexed=0) for lot in self._lots]
        if self._is_indexing:
            self._index()
        return InMemoryLog, (state, dict(runner.pending), lots, dict(self._by_key))

    def _tidy(self) -> Runner:
        """It may itself be interrupted at any point, and then runs again."""
        if self.runner.has_changed:
            self._recover()
        if self.runner.size > self._lot_ends_at:
            self._forget_old_lots()
            is_old = self.runner.size - self._start.size >= _HISTORY_SIZE
            is_due = is_old or time.perf_counter() > self._start.due
            self._begin_lot(with_checkpoint=is_due)
        return self.runner

    def _begin_lot(self, with_checkpoint: bool) -> None:
        runner = self.runner
        lot = _Lot(self._lots[-1].number + 1, runner.size, [])
        self._lots.append(lot)  # If it is never used, it stays empty.
        start = self._new_start(lot.number) if with_checkpoint else self._start
        # No interrupt can come within a statement that calls nothing.
        self._lot, self._start, runner.events = lot, start, lot.events
        self._lot_ends_at = runner.size + _LOT_SIZE

    def _new_start(self, lot: int) -> _Start:
        began = time.perf_counter()
        checkpoint = Checkpoint(self.runner.state())
        pending = dict(self.runner.pending)
        now = time.perf_counter()
        due = now + _WORK_PER_CHECKPOINT * (now - began)
        return _Start(lot, self.runner.size, checkpoint, pending, due)

    def _recover(self) -> None:
        refuse_reentry(InMemoryLog.write, self)
        del self._lot.events[self._lot.committed :]
        runner = Runner(self._start.checkpoint.restore())
        runner.pending.update(self._start.pending)
        for lot in self._lots:
            for event in lot.events if lot.number >= self._start.lot else ():
                runner.redo(event)
        runner.events = self._lot.events
        runner.has_changed = False
        self.runner = runner

    def _index(self) -> None:
        self._is_indexing = True
        waiting = []
        for lot in reversed(self._lots):
            if lot.indexed < lot.committed:
                waiting.append(lot)
            if lot.indexed:
                break
        for lot in reversed(waiting):
            for event in lot.events[lot.indexed : lot.committed]:
                if isinstance(event, Outcome | Dropped):
                    self._by_id[event.decision.id] = event
                elif isinstance(event, OutcomeColumns):
                    self._by_id.update(dict.fromkeys(event.ids, event))
                elif isinstance(event, PendingDecision) and event.request.key is not None:
                    self._by_key[event.request.key] = event.id
            lot.indexed = lot.committed

    def _forget_old_lots(self) -> None:
        lots = self._lots
        if self._is_indexing:
            self._index()
        while (
            lots[0].number < self._start.lot
            and self.runner.size - lots[1].size_before >= _HISTORY_SIZE
        ):
            for event in lots[0].events if self._is_indexing else ():
                if isinstance(event, Outcome | Dropped):
                    self._forget(event.decision)
                elif isinstance(event, OutcomeColumns):
                    for number in event.ids:
                        self._by_id.pop(number, None)
            lots.popleft()

    def _forget(self, decision: PendingDecision) -> None:
        key = decision.request.key
        if key is not None and self._by_key.get(key) == decision.id:
            del self._by_key[key]
        self._by_id.pop(decision.id, None)


_Columns = DecisionColumns | OutcomeColumns


def refuse_reentry(method: Callable[..., Any], owner: object) -> None:
    """Work left half-done looks like work under way, except that the latter is on the stack."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    calls = [each for each in frames if each.f_code is method.__code__]
    if sum(each.f_locals["self"] is owner for each in calls) > 1:
        raise RuntimeError(
            "the agent was called from inside one of its own calls, as by a signal handler or a "
            "learner; wait until that call has ended"
        )


_logs: set[weakref.ref[InMemoryLog]] = set()


def _unlock_in_child() -> None:
    """A call that another thread had under way is undone, like any that did not commit."""
    for reference in list(_logs):
        if log := reference():
            log._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_in_child)

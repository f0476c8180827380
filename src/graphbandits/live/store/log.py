"""The log of one series in a store."""

import bisect
import json
import time
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from graphbandits.learners.auto.demand.pool import PoolRow
from graphbandits.live.log import DecisionLog, Result, Work
from graphbandits.live.records import (
    AgentWarning,
    Dropped,
    Outcome,
    PendingDecision,
    Record,
    decision_in,
)
from graphbandits.live.runner import Pooling, Runner
from graphbandits.live.spec import AgentSpec
from graphbandits.live.store import events, pool, queries, snapshots
from graphbandits.live.store.database import Store
from graphbandits.live.store.definition import Definition, decoded
from graphbandits.live.store.errors import StoreError, damage_named
from graphbandits.live.store.queries import EventRow, SnapshotRow
from graphbandits.live.store.snapshots import MisfitError

# A snapshot is due once replaying the log since the last would take this many times as long.
_WORK_PER_SNAPSHOT = 10
_LEAST_WORK = 0.05
_OPENINGS = 10  # Replaying counts this many times, since every fresh process would do it again.


class SqliteLog(DecisionLog):
    """Each call first catches up with other processes, and a write does so under SQLite's lock."""

    def __init__(self, store: Store, definition: Definition, spec: AgentSpec, series: str) -> None:
        self.store = store
        self.definition = definition
        self.first_spec = spec
        self.series = series
        self._version = definition.version()
        self._id: int | None = None
        self._time: float | None = None
        """Of the last event that the runner has applied, which is at `_step`."""
        self._is_loaded = False
        self._why_rebuilt = ""
        self.read(lambda *_: None)
        if self._why_rebuilt:
            if store.may_write:
                self.write(lambda *_: self._save())
            warnings.warn(self._why_rebuilt, AgentWarning, stacklevel=3)
            self._why_rebuilt = ""

    def __reduce__(self) -> Any:
        raise TypeError(
            f"an agent with a store is not copied or pickled; gb.Agent.open({self.store.name!r}) "
            "gives another on the same store"
        )

    def write(self, work: Work[Result], arguments: Any = None) -> Result:
        return self._transact(True, work, arguments)

    def read(self, work: Work[Result], arguments: Any = None) -> Result:
        return self._transact(False, work, arguments)

    def add_arms(self) -> None:
        self._append(events.arms_row(self._step + 1, self.runner.spec))
        self._note_arms(self._step)
        self._save()

    def recall(self, number: int) -> Record | None:
        if isinstance(pending := self.runner.pending.get(number), PendingDecision):
            return pending
        if not 0 < number <= self.runner.issued:
            return None
        return next(self._records(range(number, number + 1), is_for_table=False), None)

    def id_of(self, key: str) -> int | None:
        return queries.id_with_key(self.store, self._id, key)

    def records(self, last: int | None = None) -> Iterator[Record]:
        issued = self.runner.issued
        ids = range(1 if last is None else max(issued - last, 0) + 1, issued + 1)
        for start in range(0, len(ids), queries.PAGE):
            yield from self._records(ids[start : start + queries.PAGE], is_for_table=True)

    def _transact(self, writes: bool, work: Work[Result], arguments: Any) -> Result:
        with self.store.lock:
            if not self._is_loaded or self.runner.has_changed:
                self.store.transaction(False, self._load)  # A long replay keeps no writer waiting.
            result: Result = self.store.transaction(writes, self._run, work, arguments)
            self.runner.has_changed = False
        return result

    def _run(self, work: Work[Result], arguments: Any) -> Result:
        start = time.perf_counter()
        self._catch_up()
        result = work(self, arguments)
        if self.runner.has_changed:
            self.flush()
            self._work += time.perf_counter() - start
            if self._work > max(_WORK_PER_SNAPSHOT * self._saving, _LEAST_WORK):
                self._save()
        return result

    def flush(self) -> None:
        runner = self.runner
        for event in runner.events:
            if isinstance(event, PendingDecision):
                self._append(events.decision_row(self._step + 1, event))
                event.probabilities = None  # Pending decisions would hold K numbers each.
            else:
                assert isinstance(event, Outcome | Dropped)
                self._append(events.ending_row(self._step + 1, event))
        outcomes = (event for event in runner.events if isinstance(event, Outcome))
        pool.add_rows(self.store, (each.pool_row for each in outcomes if each.pool_row))
        runner.events.clear()

    def _append(self, row: EventRow) -> None:
        if self._id is None:
            self._id = queries.add_series(self.store, self.series)
            queries.replace_snapshot(self.store, self._id, SnapshotRow(0, self._version, None))
        queries.add_event(self.store, self._id, row)
        self._step = row.step
        self._time = row.time

    def _records(self, ids: range, is_for_table: bool) -> Iterator[Record]:
        found: dict[int, Record] = {}
        rows = queries.events_of_decisions(self.store, self._id, ids, self._step)
        with damage_named(self.store.name, "its log cannot be read"):
            for row in rows:
                if row.kind in events.DECISIONS:
                    spec = self._specs[bisect.bisect(self._first_steps, row.step) - 1]
                    found[row.decision] = events.decision_from(row, spec, is_for_table)
                else:
                    found[row.decision] = events.ending_from(row, decision_in(found[row.decision]))
        return iter(found.values())

    def _load(self) -> None:
        """Make the runner again, from the snapshot if that serves, and the log after it."""
        self._is_loaded = False
        self._rebuilt_rows: list[PoolRow] = []
        self._id = queries.series_id(self.store, self.series)
        self._saving = 0.0
        saved = queries.snapshot(self.store, self._id) or SnapshotRow(0, self._version, None)
        cause = f"its state was saved by {saved.version}, and this is {self._version}"
        if not isinstance(saved.step, int):
            cause = "its saved state is damaged"
        elif saved.version == self._version:
            try:
                self._start(saved.step if saved.content else 0, saved.content)
                cause = ""
            except MisfitError as error:
                cause = f"its saved state cannot be used ({error})"
        if cause:
            self._start(0, None)
            which = f", series {self.series}" if self.series else ""
            self._why_rebuilt = f"{self.store.name}{which}: {cause}, so it was rebuilt from the log"
        start = time.perf_counter()
        self._replay()
        self._work = _OPENINGS * (time.perf_counter() - start)
        self._is_loaded = True

    def _start(self, step: int, snapshot: bytes | None) -> None:
        self._step = step
        self._time = (
            dict(queries.times_from(self.store, self._id, step)).get(step) if step else None
        )
        if step and self._time is None:
            raise MisfitError("it is ahead of the log")
        self._first_steps = [0]
        self._specs = [self.first_spec]
        """The arms from each of those steps on."""
        for row in queries.changes_of_arms(self.store, self._id, step) if step else ():
            self._first_steps.append(row.step)
            self._specs.append(self._spec_from(row))
        state = self.definition.fresh_state(self._specs[-1], self.series)
        self._classes = snapshots.classes_in(state.learner_state)
        if snapshot:
            start = time.perf_counter()
            snapshots.restore(state, self._classes, snapshot)
            self._saving = min(time.perf_counter() - start, 1e-8 * len(snapshot))
        pooling = Pooling(self.series, partial(pool.reader_for(self.store.path).use, self.store))
        self.runner = Runner(
            state, logs_probabilities=True, pooling=pooling if self.series else None
        )

    def _catch_up(self) -> None:
        if self._id is None:
            self._id = queries.series_id(self.store, self.series)
        times = queries.times_from(self.store, self._id, self._step)
        if self._step and times[:1] != [(self._step, self._time)]:
            self._is_loaded = False
            raise StoreError(
                f"{self.store.name} has lost calls that this agent had seen, as when a backup is "
                "restored; the next call goes on from what it holds now"
            )
        if times and times[-1][0] > self._step:
            self._replay()

    def _replay(self) -> None:
        while rows := queries.events_after(self.store, self._id, self._step):
            for row in rows:
                if row.step != self._step + 1:
                    raise StoreError(f"{self.store.name} lacks step {self._step + 1} of its log")
                with self._reading(row):
                    self._apply(row)
                self._step = row.step
                self._time = row.time
        self.runner.has_changed = False

    def _apply(self, row: EventRow) -> None:
        if row.kind in events.DECISIONS:
            decision = events.decision_from(row, self.runner.spec)
            if decision.id != self.runner.issued + 1:
                raise KeyError(decision.id)
            self.runner.redo(decision)
            self.runner.pending[decision.id] = decision
        elif row.kind in events.ENDINGS:
            record = self.recall(row.decision)
            if not isinstance(record, PendingDecision):
                raise KeyError(row.decision)
            self.runner.redo(ending := events.ending_from(row, record))
            if self._why_rebuilt and isinstance(ending, Outcome) and ending.pool_row:
                self._rebuilt_rows.append(ending.pool_row)
        elif row.kind == "arms":
            self.runner.change_arms(self._spec_from(row), self.latest_outcomes)
            self._note_arms(row.step)
        else:
            raise StoreError(
                f"{self.store.name}: step {row.step} of its log is of the unknown kind "
                f"{row.kind!r}; upgrade graphbandits"
            )

    def _spec_from(self, row: EventRow) -> AgentSpec:
        with self._reading(row):
            subject = decoded(json.loads(row.json), "problem", self.definition.subject)
            return self.first_spec.with_subject(subject)

    def _reading(self, row: EventRow) -> AbstractContextManager[None]:
        return damage_named(self.store.name, f"step {row.step} of its log cannot be read")

    def _note_arms(self, step: int) -> None:
        spec = self.runner.spec
        self._first_steps.append(step)
        self._specs.append(spec)
        self._classes = snapshots.classes_in(self.definition.fresh_state(spec).learner_state)

    def _save(self) -> None:
        start = time.perf_counter()
        content = snapshots.save(self.runner.state(), self._classes)
        if self._id is not None and (content or self._why_rebuilt):
            row = SnapshotRow(self._step if content else 0, self._version, content)
            queries.replace_snapshot(self.store, self._id, row)
            pool.add_rows(self.store, self._rebuilt_rows)
            self._rebuilt_rows = []
        self._work = 0.0
        self._saving = time.perf_counter() - start

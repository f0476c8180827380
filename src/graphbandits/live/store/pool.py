"""The rows that a store's series give one another. Like snapshots, they follow from the log."""

import functools
import json
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from graphbandits.learners.auto.demand.pool import Pool, PoolRow
from graphbandits.live.store.database import Store
from graphbandits.live.store.errors import damage_named

_TABLE = """
CREATE TABLE IF NOT EXISTS pool (
    id INTEGER PRIMARY KEY AUTOINCREMENT, added REAL NOT NULL, series TEXT NOT NULL,
    decision INTEGER NOT NULL, time REAL NOT NULL, length REAL NOT NULL, error REAL NOT NULL,
    precision REAL NOT NULL, level REAL NOT NULL, season REAL NOT NULL,
    descriptions TEXT NOT NULL, weights BLOB, UNIQUE (series, decision)
)"""
_STORES_KEPT = 4


def add_rows(store: Store, rows: Iterable[PoolRow]) -> None:
    """The table comes with its first row, so a store that does not pool never has it."""
    for place, row in enumerate(rows):
        if not place:
            store.rows(_TABLE)
        values = (time.time(), *row[:-2], json.dumps(row.descriptions), row.weights)
        store.rows(f"INSERT OR REPLACE INTO pool VALUES (NULL{', ?' * len(values)})", values)


class PoolReader:
    """A store's pool in memory. All the agents of a process share it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pool = Pool()
        self._last: tuple[Any, ...] | None = None
        """The id and the time of the last row read. None while it may be half-changed."""

    def use(self, store: Store, work: Callable[[Pool], None]) -> None:
        with self._lock:
            last, self._last = self._last, None
            last = self._catch_up(store, last)
            work(self._pool)
            self._last = last

    def _catch_up(self, store: Store, last: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        """It starts again if a row that it has read is gone, as after a call that failed."""
        rows = self._rows_from(store, last[0]) if last else []
        if rows and rows[0][:2] == last:
            del rows[0]
        else:
            self._pool, last, rows = Pool(), None, self._rows_from(store, 0)
        with damage_named(store.name, "its pool cannot be read"):
            for *fields, descriptions, weights in rows:
                self._pool.add(PoolRow._make((*fields[2:], _descriptions(descriptions), weights)))
        return rows[-1][:2] if rows else last

    def _rows_from(self, store: Store, first: int) -> list[Any]:
        if not store.rows("SELECT 1 FROM sqlite_master WHERE name = 'pool'"):
            return []
        return store.rows("SELECT * FROM pool WHERE id >= ? ORDER BY id", (first,))


@functools.lru_cache(2**17)
def _descriptions(text: str) -> tuple[Any, ...]:
    return tuple(json.loads(text))


@functools.lru_cache(_STORES_KEPT)
def reader_for(path: Path) -> PoolReader:
    return PoolReader()

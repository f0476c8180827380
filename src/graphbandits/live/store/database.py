"""An open store: its connection and its transactions."""

import os
import sqlite3
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from graphbandits.live.log import Result, refuse_reentry
from graphbandits.live.store import files, locks
from graphbandits.live.store.connection import MOST_LOG_BYTES, Connection
from graphbandits.live.store.errors import (
    StoreError,
    StoreExistsError,
    StoreMissingError,
    named,
    sqlite_errors_named,
)
from graphbandits.live.store.files import beside, connect, execute

_PAGE_BYTES = 1024  # A call changes two or three pages, which then fill one block of the disk.
_SECONDS_TRUSTED = 0.002  # Files are checked after each write, and again after such a pause.
_SCHEMA = f"""
PRAGMA application_id={files.APPLICATION_ID};
PRAGMA user_version={files.FORMAT};
CREATE TABLE definition (json TEXT NOT NULL);
CREATE TABLE series (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE events (
    series INTEGER NOT NULL, step INTEGER NOT NULL, time REAL NOT NULL, kind TEXT NOT NULL,
    decision INTEGER, key TEXT, json TEXT, probability REAL, features BLOB, chances BLOB,
    PRIMARY KEY (series, step)
) WITHOUT ROWID;
CREATE INDEX by_decision ON events (series, decision);
CREATE UNIQUE INDEX by_key ON events (series, key) WHERE key IS NOT NULL;
CREATE TABLE snapshots (
    series INTEGER PRIMARY KEY, step INTEGER NOT NULL, version TEXT NOT NULL, content BLOB
);
"""


class Store:
    """Threads take turns at its one connection. A commit is on the disk when it returns."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self.path = Path(path).resolve()
        self.lock = threading.RLock()
        self._is_in_batch = False
        self._connections: list[Connection] = []
        """None or one."""
        weakref.finalize(self, _close, self._connections)
        with _opening:
            _stores.add(weakref.ref(self, _stores.discard))
        with self.lock:
            self._leave_replaced_files()
            self.definition = files.checked_definition(self.name, self.path)
            self.may_write = files.may_write(self.path)
            self._has_connected = False

    @classmethod
    def create(cls, path: str | os.PathLike[str], definition: str) -> "Store":
        """The file appears whole or not at all, and never in place of another."""
        name, target = os.fspath(path), Path(path).resolve()
        exists = StoreExistsError(f"{name} exists already; open it, or choose another name")
        if target.exists():
            raise exists
        if beside(target, "-wal").exists():
            raise StoreExistsError(f"{name}-wal is part of an earlier store; move it away first")
        with draft_for(name, target) as draft:
            with sqlite_errors_named(name), closing(connect(draft, "mode=rwc")) as connection:
                connection.execute(f"PRAGMA page_size={_PAGE_BYTES}")
                connection.executescript("PRAGMA synchronous=FULL; PRAGMA fullfsync=ON")
                connection.executescript(f"BEGIN; {_SCHEMA} COMMIT")
                connection.execute("INSERT INTO definition VALUES (?)", (definition,))
                connection.execute("PRAGMA journal_mode=WAL")
            try:
                os.link(draft, target)
            except FileExistsError:
                raise exists from None
        return cls(path)

    def is_at(self, path: str | os.PathLike[str]) -> bool:
        return self.path.samefile(path)

    @property
    def sqlite(self) -> sqlite3.Connection:
        """For work that a transaction is running."""
        return self._connections[0].sqlite

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run one statement, in work that a transaction is running."""
        try:
            return execute(self._connections[0].sqlite, sql, values)
        except sqlite3.Error as error:
            raise named(self.name, error) from None

    def transaction(self, writes: bool, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run `work(*arguments)`, and commit unless it raises.

        The lock's and the connection's `with` are written in C, so no interrupt can come between
        taking either and the promise to give it back.
        """
        with self.lock:
            if self._is_in_batch:
                return work(*arguments)
            if writes and not self.may_write:
                raise StoreError(f"{self.name}: this user may read it, but not write to it")
            try:
                connection = self._sound_connection()
                if writes and connection.log_bytes > MOST_LOG_BYTES:
                    self._checkpoint(connection)
                with connection.sqlite:
                    execute(connection.sqlite, "BEGIN IMMEDIATE" if writes else "BEGIN")
                    if writes and connection.may_begin_log:
                        files.advance_schema_version(connection.sqlite)
                    result = work(*arguments)
                    execute(connection.sqlite, "COMMIT")
                if writes:
                    connection.may_begin_log = False
                if writes or not self.may_write:
                    self._confirm(connection)
            except sqlite3.Error as error:
                raise named(self.name, error) from None
        return result

    def batch(self, work: Callable[[], Result]) -> Result:
        """One transaction for all the calls that `work` makes, on any of this store's series."""

        def joined() -> Result:
            try:
                self._is_in_batch = True
                return work()
            finally:
                self._is_in_batch = False

        return self.transaction(True, joined)

    def close(self) -> None:
        """Any later use connects again."""
        with self.lock:
            if self._connections and not self.sqlite.in_transaction:
                _close(self._connections)

    def _sound_connection(self) -> Connection:
        if self._connections:
            connection = self._connections[0]
            if connection.sqlite.in_transaction:
                refuse_reentry(Store.transaction, self)
                connection.sqlite.rollback()
            is_fresh = time.monotonic() < connection.checked_at + _SECONDS_TRUSTED
            if self.may_write and (is_fresh or connection.has_its_files()):
                return connection
            _close(self._connections)
        self._leave_replaced_files()
        if (
            self._has_connected
            and files.checked_definition(self.name, self.path) != self.definition
        ):
            raise StoreError(f"{self.name} has been replaced by another store; open it again")
        self._has_connected = True
        self._connections.append(Connection(self.path, self.may_write))
        return self._connections[0]

    def _confirm(self, connection: Connection) -> None:
        """A commit to files that have lost their names would not outlive this process."""
        if not self.may_write:  # Holding on to a store without a log would hide later writes.
            _close(self._connections)
            if not connection.status.log_inode and connection.has_file_changed():
                raise StoreError(f"{self.name} changed while it was being read; try again")
        elif not connection.still_has_its_files():
            _close(self._connections)
            raise StoreError(
                f"{self.name} or its log file was replaced just before or during this call, which "
                "may not have been saved; make the call again"
            )

    def _checkpoint(self, connection: Connection) -> None:
        """Copy the log into the file, while holding the write lock.

        SQLite's own checkpoints do not hold it. Before 3.51.3, one that starts just as another
        connection restarts the log can lose commits (the WAL-reset bug).
        """
        if not connection.has_its_files():
            return
        connection.may_begin_log = True
        with closing(connect(self.path, "mode=rw")) as other, connection.sqlite:
            execute(connection.sqlite, "BEGIN IMMEDIATE")
            execute(other, "PRAGMA synchronous=FULL")
            execute(other, "PRAGMA checkpoint_fullfsync=ON")
            execute(other, "PRAGMA wal_checkpoint(PASSIVE)")
        connection.has_its_files()  # This notes that the change to the file was ours.

    def _leave_replaced_files(self) -> None:
        """A process's connections share one index of the log, so a stale one would mislead all."""
        for other in _open_stores():
            for connection in other._connections[:] if other.path == self.path else ():
                if connection.is_stale():
                    if not other.lock.acquire(timeout=1):
                        raise StoreError(f"{self.name} was replaced while in use; try again")
                    try:
                        other.close()
                    finally:
                        other.lock.release()


@contextmanager
def draft_for(name: str, target: Path) -> Iterator[Path]:
    """A name beside the target, for a file that is to take the target's name once it is whole."""
    if not target.parent.is_dir():
        raise StoreMissingError(f"{name}: there is no folder {target.parent}")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield draft
    finally:
        for ending in ("", "-journal", "-wal", "-shm"):
            beside(draft, ending).unlink(missing_ok=True)


def _close(connections: list[Connection]) -> None:
    while connections:
        connections.pop().close()


# A connection that is carried across a fork believes in locks that the child does not hold.
_stores: set[weakref.ref[Store]] = set()
_opening = threading.RLock()
_held: list[Store] = []


def _open_stores() -> list[Store]:
    return [store for reference in list(_stores) if (store := reference())]


def _before_fork() -> None:
    _opening.acquire()
    for store in _open_stores():
        store.lock.acquire()
        _held.append(store)
        store.close()


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()
    _opening.release()


def _after_fork_in_child() -> None:
    locks.close_idle(everything=True)
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )

"""One connection to a store, which notices when its files are replaced under it."""

import os
import sqlite3
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from graphbandits.live.store import files, locks
from graphbandits.live.store.files import connect, execute

MOST_LOG_BYTES = 2**20


class _FileStatus(NamedTuple):
    """Which files lie under a store's names. A missing one has the inode 0."""

    inode: int
    log_inode: int
    changed_at: int
    log_bytes: int


class Connection:
    """One connection, with the files that it has open."""

    def __init__(self, path: Path, may_write: bool) -> None:
        self._path = os.fspath(path)
        self._hold = locks.Hold(self._path)
        self.sqlite = connect(path, "mode=rw" if may_write else files.options_for_reader(path))
        execute(self.sqlite, "PRAGMA synchronous=FULL")
        execute(self.sqlite, "PRAGMA fullfsync=ON")
        execute(self.sqlite, "PRAGMA wal_autocheckpoint=0")  # See `Store._checkpoint`.
        execute(self.sqlite, f"PRAGMA journal_size_limit={MOST_LOG_BYTES}")
        execute(self.sqlite, "PRAGMA schema_version")  # Reading opens the log.
        self.status = _status_of(self._path)
        self.log_bytes = self.status.log_bytes
        self.checked_at = time.monotonic()
        self.may_begin_log = True
        """Whether its next commit may be the first of a log."""
        if may_write:
            self._hold.take()

    def has_its_files(self) -> bool:
        """Whether the store's names still lead to the files that it has open."""
        status = _status_of(self._path)
        if not _are_same_files(status, self.status):
            return False
        self.status = status
        self.log_bytes = status.log_bytes
        self.checked_at = time.monotonic()
        return True

    def still_has_its_files(self) -> bool:
        """The same, but more quickly where that is possible."""
        log_bytes = self._hold.log_bytes()
        if log_bytes is None:
            return self.has_its_files()
        self.log_bytes = log_bytes
        self.checked_at = time.monotonic()
        return True

    def is_stale(self) -> bool:
        """It changes nothing, so any thread may ask."""
        return not _are_same_files(_status_of(self._path), self.status)

    def has_file_changed(self) -> bool:
        return _status_of(self._path).changed_at != self.status.changed_at

    def close(self) -> None:
        """The last connection to close copies its log into the file, and deletes the log's name.

        That saves the writes of a log that was only deleted. It must not happen once another
        process has gone on without that log, so a connection that cannot write then closes last.
        """
        before, now = self.status, _status_of(self._path)
        is_untouched = not now.log_inode and now.changed_at == before.changed_at
        with ExitStack() as stack:
            if now.inode == before.inode and now.log_inode != before.log_inode and not is_untouched:
                last = stack.enter_context(closing(connect(Path(self._path), "mode=ro")))
                with suppress(sqlite3.Error):
                    last.execute("PRAGMA schema_version")
            self._hold.release()
            self.sqlite.close()
        locks.close_idle()


def _status_of(path: str) -> _FileStatus:
    inode = changed_at = 0
    try:
        file = Path(path).stat()
        inode, changed_at = file.st_ino, file.st_mtime_ns
        log = Path(path + "-wal").stat()
    except FileNotFoundError:
        return _FileStatus(inode, 0, changed_at, 0)
    return _FileStatus(inode, log.st_ino, changed_at, log.st_size)


def _are_same_files(now: _FileStatus, before: _FileStatus) -> bool:
    return now.inode == before.inode and now.log_inode == before.log_inode

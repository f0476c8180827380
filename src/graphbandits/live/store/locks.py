"""On Linux: a second hold on a store's files, and on the locks that say that it is open.

SQLite's locks are POSIX locks, which a process loses when it closes any handle on the file, as
`shutil.copy` does. Another process would then take itself for the only user, and rebuild or delete
the write-ahead log. Linux also has locks that belong to one handle, and SQLite respects those.
"""

import os
import struct
import sys
from contextlib import suppress

if sys.platform == "linux":
    import fcntl

# From SQLite's file formats: the shared lock on a database, and the in-use lock on its index.
_BYTES_LOCKED = {"": (0x40000002, 510), "-shm": (128, 1)}
_idle: dict[str, list[int]] = {}
"""Handles that are kept, since closing one would drop the locks of this process's connections."""


class Hold:
    """Take it while a connection is open. Elsewhere than on Linux it holds nothing."""

    def __init__(self, store: str) -> None:
        self._store = store
        self._handles: dict[str, int] = {}

    def take(self) -> None:
        if sys.platform == "linux":
            with suppress(OSError):  # The file system may lack these locks.
                for ending in ("", "-wal", "-shm"):
                    self._handles[ending] = _handle_on(self._store + ending)
                for ending, span in _BYTES_LOCKED.items():
                    _lock(self._handles[ending], fcntl.F_RDLCK, *span)

    def release(self) -> None:
        """Call it before closing the connection, which can then fold the log into the store."""
        while sys.platform == "linux" and self._handles:
            ending, handle = self._handles.popitem()
            with suppress(OSError):
                _lock(handle, fcntl.F_UNLCK, 0, 0)
            _idle.setdefault(self._store + ending, []).append(handle)

    def log_bytes(self) -> int | None:
        """None unless the store and its log are known to have their names still.

        `os.stat` would tell too, but asking for the log's times makes its next sync a third slower.
        """
        try:
            for ending in ("", "-wal"):
                link = f"/proc/self/fd/{self._handles[ending]}"
                if os.readlink(link) != self._store + ending:  # noqa: PTH115
                    return None
        except (KeyError, OSError):
            return None
        return os.lseek(self._handles["-wal"], 0, os.SEEK_END)


def close_idle(everything: bool = False) -> None:
    """A store without a write-ahead log has no connection in any process."""
    for path in list(_idle):
        log = path.removesuffix("-shm").removesuffix("-wal") + "-wal"
        if everything or not os.access(log, os.F_OK):
            for handle in _idle.pop(path, []):
                os.close(handle)


def _handle_on(path: str) -> int:
    with suppress(LookupError):
        while True:
            handle = _idle[path].pop()
            if os.path.samestat(os.fstat(handle), os.stat(path)):  # noqa: PTH116
                return handle
            os.close(handle)
    return os.open(path, os.O_RDONLY)


def _lock(handle: int, kind: int, start: int, length: int) -> None:
    if sys.platform == "linux":
        fcntl.fcntl(handle, fcntl.F_OFD_SETLK, struct.pack("hhqqi0q", kind, 0, start, length, 0))

"""The three files of a store: connecting to them, and checking that they belong together.

SQLite would apply a log to any file that has the right name. So the first commit of each log adds
one to the schema version, and each backup gets a random one. A log then fits only its own file.
"""

import os
import sqlite3
import struct
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from graphbandits.live.store.errors import StoreError, StoreMissingError, sqlite_errors_named

APPLICATION_ID = int.from_bytes(b"gbnd")
FORMAT = 1
SECONDS_TO_WAIT = 600  # For another process's write, which may be a whole night's batch.
_SECONDS_IN_SQLITE = 0.1  # Ctrl-C cannot act while SQLite waits.
_PAGE_WITH_LOCKS = 0x40000000  # The page at this byte is never written.


def beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def connect(path: Path, options: str) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{path.as_uri()}?{options}",
        uri=True,
        timeout=_SECONDS_IN_SQLITE,
        isolation_level=None,
        check_same_thread=False,
    )


def execute(connection: sqlite3.Connection, sql: str, values: Sequence[Any] = ()) -> list[Any]:
    """One statement, which waits for other processes."""
    deadline = None
    while True:
        try:
            return connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            deadline = deadline or time.monotonic() + SECONDS_TO_WAIT
            if not is_busy(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.001)


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def may_write(path: Path) -> bool:
    can_have_log = beside(path, "-wal").exists() or os.access(path.parent, os.W_OK)
    return can_have_log and os.access(path, os.W_OK)


def options_for_reader(path: Path) -> str:
    """For a user who may not write. Any file that she created would lock the owner out."""
    return "mode=ro&readonly_shm=1" if beside(path, "-wal").exists() else "mode=ro&immutable=1"


def remove_readers_files(name: str, path: Path) -> None:
    """Another program, run by a user who may only read, leaves an empty log and its index."""
    log, index = beside(path, "-wal"), beside(path, "-shm")
    foreign = [each for each in (log, index) if each.exists() and not os.access(each, os.W_OK)]
    if not foreign:
        return
    with suppress(OSError):
        if not (log.exists() and log.stat().st_size):
            log.unlink(missing_ok=True)
            index.unlink(missing_ok=True)
            return
    raise StoreError(f"{name}: {foreign[0].name} belongs to another user; make it writable")


def checked_definition(name: str, path: Path) -> str:
    """Only SQLite reads the file: closing any other handle would drop this process's locks."""
    if not path.is_file():
        raise StoreMissingError(f"{name}: there is no such file")
    if not path.stat().st_size:
        raise StoreError(f"{name} is empty, so it is not a graphbandits store")
    if may_write(path):
        remove_readers_files(name, path)
    has_log = beside(path, "-wal").exists()
    # A connection that may write would fold a write-ahead log into a file that is not ours.
    options = ("mode=ro" if has_log else "mode=rw") if may_write(path) else options_for_reader(path)
    own_schema = _schema_version_without_log(name, path) if has_log else None
    with sqlite_errors_named(name), closing(connect(path, options)) as connection:
        application, version, page, schema = (
            execute(connection, f"PRAGMA {pragma}")[0][0]
            for pragma in ("application_id", "user_version", "page_size", "schema_version")
        )
        if application != APPLICATION_ID:
            raise StoreError(f"{name} is not a graphbandits store")
        if version > FORMAT:
            raise StoreError(
                f"{name} has format {version}, which is newer than this graphbandits reads "
                f"({FORMAT}); upgrade graphbandits"
            )
        # SQLite itself notices when whole pages are missing.
        if not has_log and path.stat().st_size % page:
            raise StoreError(f"{name} is cut short; restore it from a backup")
        if own_schema and own_schema > schema:
            raise _foreign_log(name)
        for (definition,) in execute(connection, "SELECT json FROM definition"):
            return str(definition)
    raise StoreError(f"{name} is damaged: it has no definition")


def advance_schema_version(connection: sqlite3.Connection) -> None:
    ((version,),) = execute(connection, "PRAGMA schema_version")
    execute(connection, f"PRAGMA schema_version={version + 1}")


def _schema_version_without_log(name: str, path: Path) -> int | None:
    """None if the file cannot be read alone, as in the middle of a checkpoint."""
    first = _first_commit(path)
    if first.skips_pages:
        raise _foreign_log(name)
    with suppress(sqlite3.DatabaseError), closing(connect(path, "immutable=1")) as connection:
        ((version,),) = execute(connection, "PRAGMA schema_version")
        if version < first.schema_version - 1:
            raise _foreign_log(name)
        return int(version)
    return None


class _FirstCommit(NamedTuple):
    """What the start of a log says about the file that it began from."""

    skips_pages: bool = False
    """Whether some page is neither in the file nor in this commit, so the file is too old."""
    schema_version: int = 0


def _first_commit(path: Path) -> _FirstCommit:
    """The layout is that of SQLite's "WAL File Format". SQLite holds no lock on the log."""
    with suppress(OSError, struct.error), beside(path, "-wal").open("rb") as log:
        page_bytes, salts = struct.unpack(">8xI4x8s8x", log.read(32))
        logged, pages, version = {_PAGE_WITH_LOCKS // max(page_bytes, 1) + 1}, 0, 0
        while not pages:
            page, pages, own_salts = struct.unpack(">II8s8x", log.read(24))
            if own_salts != salts or not 0 < page_bytes <= 2**16:
                return _FirstCommit()
            logged.add(page)
            content = log.read(page_bytes)
            if page == 1 and content.startswith(b"SQLite format 3"):
                (version,) = struct.unpack_from(">i", content, 40)
        in_file = path.stat().st_size // page_bytes
        skips = any(page not in logged for page in range(in_file + 1, pages + 1))
        return _FirstCommit(skips, version)
    return _FirstCommit()


def _foreign_log(name: str) -> StoreError:
    return StoreError(
        f"{name}-wal was written for another copy of this store, and would damage this one; if "
        f"{name} was restored by hand, stop whatever uses it, and move {name}-wal and "
        f"{name}-shm away"
    )

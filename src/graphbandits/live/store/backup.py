"""Copying a store to one file, and putting such a copy in a store's place."""

import itertools
import os
import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from graphbandits.live.store import files, queries
from graphbandits.live.store.database import Store, draft_for
from graphbandits.live.store.errors import StoreError, StoreExistsError, sqlite_errors_named
from graphbandits.live.store.files import beside, connect, execute

_PAGES_AT_ONCE = 10_000  # Ctrl-C acts between them.


def back_up(source: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """The copy has every call that had returned, also after a kill. Writers need not wait."""
    name, target = os.fspath(path), Path(path).resolve()
    if target.name.endswith(("-wal", "-shm", "-journal")):
        raise StoreExistsError(f"{name}: SQLite uses names with that ending for its own files")
    with closing(Store(source)) as store:
        if beside(target, "-wal").exists():
            raise StoreExistsError(f"{name} exists, and is or was in use; choose another name")
        if target.exists() and not _is_backup_of(store, target):
            raise StoreExistsError(
                f"{name} exists, and is not an earlier backup of this store; choose another name"
            )
        with draft_for(name, target) as draft:
            _copy(store, draft, name)
            _rename(draft, target)


def restore(path: str | os.PathLike[str], backup: str | os.PathLike[str]) -> Path | None:
    """Returns where the store that it replaces is kept, if there was one."""
    name, target = os.fspath(path), Path(path).resolve()
    with closing(Store(backup)) as source, draft_for(name, target) as draft:
        if target.exists() and source.is_at(target):
            raise StoreError(f"{name} is the backup itself")
        _copy(source, draft, name)
        with sqlite_errors_named(source.name), closing(connect(draft, "mode=rw")) as connection:
            if execute(connection, "PRAGMA integrity_check(1)") != [("ok",)]:
                raise StoreError(f"{source.name} is damaged, so nothing was restored")
        _require_unused(name, target)
        kept = _set_aside(target)
        _rename(draft, target)
    return kept


def _is_backup_of(store: Store, path: Path) -> bool:
    """Whether it holds nothing that the store does not."""
    with suppress(StoreError), closing(Store(path)) as copy:
        if store.is_at(path) or copy.definition != store.definition:
            return False
        last = copy.transaction(False, queries.last_events, copy)

        def are_all_there() -> bool:
            return all(
                (step, time) in queries.times_from(store, series, step)
                for series, step, time in last
            )

        return store.transaction(False, are_all_there)
    return False


def _copy(store: Store, draft: Path, name: str) -> None:
    def copy(other: sqlite3.Connection) -> None:
        store.rows("PRAGMA schema_version")  # From here on, later writes are unseen.
        store.sqlite.backup(other, pages=_PAGES_AT_ONCE, progress=lambda *_: None)
        execute(other, f"PRAGMA schema_version={2**20 + secrets.randbelow(2**30)}")  # See `files`.

    draft.touch(0o600)
    with sqlite_errors_named(name), closing(connect(draft, "mode=rw")) as other:
        execute(other, "PRAGMA synchronous=FULL")
        execute(other, "PRAGMA fullfsync=ON")
        store.transaction(False, copy, other)
    draft.chmod(store.path.stat().st_mode | 0o200)


def _require_unused(name: str, path: Path) -> None:
    """A sound store is left as one file. A damaged one is not written to."""
    try:
        files.checked_definition(name, path)
    except StoreError:
        return
    with closing(connect(path, "mode=rw")) as connection:
        try:
            connection.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.Error as error:
            if files.is_busy(error):
                raise StoreError(f"{name} is in use; stop whatever has it open first") from None


def _set_aside(path: Path) -> Path | None:
    """The file keeps its name too, so that a kill leaves either the old store or the new."""
    names = (beside(path, f".before-restore-{n}") for n in itertools.count(1))
    kept = next(each for each in names if not each.exists() and not beside(each, "-wal").exists())
    if path.exists():
        os.link(path, kept)
    with suppress(FileNotFoundError):
        beside(path, "-wal").rename(beside(kept, "-wal"))
    beside(path, "-shm").unlink(missing_ok=True)
    return kept if kept.exists() else None


def _rename(draft: Path, target: Path) -> None:
    draft.replace(target)
    if os.name == "posix":  # The new name is on the disk only once its folder is.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

"""What goes wrong with a store, under its name."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class StoreError(OSError, ValueError):
    """A store cannot be made, read or written. The message starts with its path."""


class StoreExistsError(StoreError, FileExistsError):
    """A file is in the way of a new store."""


class StoreMissingError(StoreError, FileNotFoundError):
    """A store, or the folder for one, is not there."""


def named(name: str, error: sqlite3.Error) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return StoreError(f"{name} is not a graphbandits store")
    if code == sqlite3.SQLITE_CORRUPT:
        return StoreError(f"{name} is cut short or damaged; restore it from a backup")
    return StoreError(f"{name}: {error}")


@contextmanager
def sqlite_errors_named(name: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise named(name, error) from None
    except UnicodeDecodeError:  # SQLite's complaint quotes the damaged text.
        raise StoreError(f"{name} is damaged; restore it from a backup") from None


@contextmanager
def damage_named(name: str, part: str) -> Iterator[None]:
    """Around code that takes what a store holds to be as it was written."""
    try:
        yield
    except StoreError:
        raise
    except _DAMAGE as error:
        raise StoreError(f"{name}: {part} ({error!r:.300})") from error

"""A user's file as text, with errors under its name, and files that are replaced whole."""

import csv
import gzip
import os
import unicodedata
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from graphbandits.core.text import UnclearError

MOST_BYTES = 2**30
_BLOCK = 2**24


def text_of(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise ValueError("only text tables can be read; save it as CSV")
    return decode(bytes_of(path))


def bytes_of(path: Path) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK), b"")  # One read would reserve the whole limit.
        kept = list(islice(blocks, MOST_BYTES // _BLOCK + 1))
    require_size(sum(map(len, kept)))
    return b"".join(kept)


def require_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES:,} bytes")


def decode(content: bytes) -> str:
    # Valid UTF-8 is never an accident, but the detector may prefer cp1252 if it has many signs.
    with suppress(UnicodeDecodeError):
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    decoded = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=1,  # A table is messier than the prose that the default expects.
    ).best()
    if decoded is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(decoded)


@contextmanager
def errors_naming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except UnclearError as error:
        raise UnclearError(f"{path}: {error.cause}", *error.options) from None
    except (ValueError, csv.Error, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path}: {error}") from None


def folded(name: str) -> str:
    """A header, whatever its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def line_at(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is written whole."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)

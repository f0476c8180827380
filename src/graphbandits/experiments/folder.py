"""An experiment's output folder and its journal of runs. Nothing in it is ever lost.

docs/experiments.md has the format.
"""

import itertools
import json
import sqlite3
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.experiments.results_file import Header, SweepFile, header_text, write_sweep
from graphbandits.files.results import newer_format
from graphbandits.files.text import replacing

APPLICATION_ID = int.from_bytes(b"gbxp")
FORMAT = 1
_PAGE_BYTES = 8192
_SCHEMA = f"""
BEGIN;
CREATE TABLE runs (
    cell TEXT NOT NULL, first INTEGER NOT NULL, count INTEGER NOT NULL,
    checksum INTEGER NOT NULL, totals BLOB NOT NULL
);
CREATE UNIQUE INDEX by_cell ON runs (cell, first, count);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class RunJournal:
    """Totals have the shape (2, runs, checkpoints): regret, and then loss."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()

    def add(self, cell: str, first: int, totals: Floats) -> None:
        """From any thread. Once it returns, the runs outlive the process."""
        content = np.ascontiguousarray(totals, "<f8").data
        row = (cell, first, totals.shape[1], zlib.crc32(content), content)
        with self._lock:
            self._connection.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", row)

    def missing(self, cell: str, runs: int) -> list[range]:
        """Which of the first runs it lacks."""
        query = "SELECT first, count FROM runs WHERE cell = ? AND first < ? ORDER BY first"
        gaps, reached = [], 0
        for first, count in self._connection.execute(query, (cell, runs)):
            if first > reached:
                gaps.append(range(reached, first))
            reached = first + count
        return [*gaps, range(reached, runs)] if reached < runs else gaps

    def totals(self, cell: str, runs: int) -> Iterator[Floats]:
        """The first runs, in order, a few at a time."""
        query = "SELECT * FROM runs WHERE cell = ? AND first < ? ORDER BY first"
        reached = 0
        for _, first, count, checksum, content in self._connection.execute(query, (cell, runs)):
            if first != reached or zlib.crc32(content) != checksum:
                raise sqlite3.DatabaseError(f"run {first} of a cell is damaged")
            reached += count
            yield np.frombuffer(content, "<f8").reshape(2, count, -1)[:, : runs - first]


@contextmanager
def open_journal(path: Path) -> Iterator[RunJournal]:
    """It waits while another process has the file."""
    try:
        with closing(_locked(path)) as connection:
            _prepare(connection, path)
            yield RunJournal(connection)
    except sqlite3.OperationalError as error:
        raise OSError(f"{path}: {error}") from None
    except sqlite3.DatabaseError as error:
        raise ValueError(
            f"{path} cannot be read ({error}); move it away, and only the runs that are not "
            "in the results beside it will be played again"
        ) from None


def _locked(path: Path) -> sqlite3.Connection:
    """Exclusive locking needs no shared memory, and the lock ends with its process."""
    attempts = 0
    while True:
        connection = sqlite3.connect(path, 0, isolation_level=None, check_same_thread=False)
        try:
            connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.executescript("BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.DatabaseError as error:
            connection.close()
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        else:
            return connection
        if (attempts := attempts + 1) == 5:
            print(f"Waiting for another process that is using {path.parent}", file=sys.stderr)
        time.sleep(0.1)


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    owner, version, changes = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "schema_version")
    )
    if owner != APPLICATION_ID and (owner or changes):
        raise ValueError(f"{path} is not an experiment's journal; choose another output folder")
    if version > FORMAT:
        raise newer_format(path, version, FORMAT)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
    if not owner:
        connection.executescript(_SCHEMA)


RESULTS, CONFIGURATION, JOURNAL = "results.parquet", "configuration.json", "journal.db"


class Folder:
    """An output folder that one process holds while it runs an experiment."""

    def __init__(self, path: Path, journal: RunJournal) -> None:
        self.path, self.journal = path, journal
        self._earlier = SweepFile(path / RESULTS) if (path / RESULTS).exists() else None
        cells = self._earlier.header["cells"] if self._earlier else []
        self._places = {cell["fingerprint"]: place for place, cell in enumerate(cells)}
        self.kept_as: Path | None = None
        """Where the earlier results went, if the new ones do not hold them all."""

    def missing(self, cell: str, runs: int) -> list[range]:
        """The runs still to play. Results that came without their journal count as played."""
        gaps = self.journal.missing(cell, runs)
        if not (gaps and self._earlier and cell in self._places):
            return gaps
        for gap in gaps:
            first, held = gap.start, range(gap.start, min(gap.stop, self._earlier.header["runs"]))
            for totals in self._earlier.totals(self._places[cell], held):
                self.journal.add(cell, first, totals)
                first += totals.shape[1]
        return self.journal.missing(cell, runs)

    def publish(self, header: Header) -> SweepFile:
        """Write the results from the journal, which must hold every run."""
        text, results, beside = header_text(header), self.path / RESULTS, self.path / CONFIGURATION
        if not (self._earlier and self._earlier.text == text):
            cells = [cell["fingerprint"] for cell in header["cells"]]
            totals = (each for cell in cells for each in self.journal.totals(cell, header["runs"]))
            with replacing(results) as file:
                write_sweep(file, header, text, totals)
                if self._earlier and (
                    self._earlier.header["runs"] > header["runs"] or self._places.keys() - cells
                ):
                    self.kept_as = results.rename(self._unused_name())
        with replacing(beside) as file:
            file.write(text.encode())
        return SweepFile(results)

    def _unused_name(self) -> Path:
        names = (self.path / f"earlier-{number}.parquet" for number in itertools.count(1))
        return next(name for name in names if not name.exists())


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    if path.exists() and not path.is_dir():
        raise ValueError(f"the output must be a folder, and {path} is a file")
    if (path / CONFIGURATION).exists() and not _is_our_configuration(path / CONFIGURATION):
        raise ValueError(f"{path / CONFIGURATION} is not an experiment's; choose another output")
    path.mkdir(parents=True, exist_ok=True)
    with open_journal(path / JOURNAL) as journal:
        _remove_drafts(path)
        yield Folder(path, journal)


def _remove_drafts(folder: Path) -> None:
    """Results that a killed process was writing. The journal has all that is in them."""
    for draft in folder.glob(f".{'[0-9a-f]' * 32}.tmp"):
        with draft.open("rb") as file:
            is_ours = file.read(4) == b"PAR1"
        if is_ours:
            draft.unlink()


def _is_our_configuration(path: Path) -> bool:
    try:
        return {"format", "variables", "cells"} <= set(json.loads(path.read_bytes()))
    except (TypeError, ValueError):
        return False


def results_in(path: Path) -> SweepFile:
    """From a folder, or from the file itself."""
    if (path / JOURNAL).exists() and not (path / RESULTS).exists():
        raise ValueError(f"the experiment in {path} has not finished; run it again to resume")
    return SweepFile(path / RESULTS if path.is_dir() else path)

"""Which of the rows under a header are data."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pyarrow.compute as pc

from graphbandits.core.arrays import Ints
from graphbandits.core.validate import listed
from graphbandits.files.tables.column import Column, Grid
from graphbandits.files.tables.strings import LETTERS, joined, marked, matching
from graphbandits.files.tables.totals import find_totals, find_unlabelled_totals, holds_figures

_MOST_NOTES = 10


def data_rows(grid: Grid, wanted: Sequence[Column]) -> tuple[Ints, list[str]]:
    """The rows, and sentences on what was left out."""
    columns, lines = grid.columns, grid.columns[0].lines
    keep = np.ones(len(lines), np.bool_)
    remarks = []

    def leave_out(rows: Ints, one: str, many: str) -> None:
        keep[rows] = False
        if len(rows) == 1:
            remarks.append(f"Line {lines[rows[0]]} {one} and was left out.")
        elif len(rows):
            remarks.append(f"Lines {listed(lines[rows].tolist())} {many} and were left out.")

    # Parquet has no lines to be blank: a null is a missing value.
    blank = _rows_reading(columns, []) if grid.header_line else lines[:0]
    keep[blank] = False
    if grid.laid_out:
        again = _rows_reading(columns, [column.name for column in columns])
        for title in grid.titles if len(again) else ():
            again = np.union1d(again, _rows_reading(columns, title))
        leave_out(again, "repeats the header", "repeat the header")
        notes = _notes(columns, np.flatnonzero(keep))
        leave_out(notes, "is a note", "are notes")
    if len(rows := np.flatnonzero(keep)):
        totals = rows[find_totals(columns, rows, wanted, grid.laid_out)]
        leave_out(totals, "is a total or mean", "are totals or means")
    if grid.laid_out and len(rows := np.flatnonzero(keep)):
        totals = rows[find_unlabelled_totals(columns, rows)]
        leave_out(totals, "is the sum of the rows above", "are sums of the rows above")
    rows = np.flatnonzero(keep)
    is_lone = len(rows) and sum(bool(column.name) for column in columns) == 1
    if is_lone and (between := np.count_nonzero((blank > rows[0]) & (blank < rows[-1]))):
        remarks.append(f"Blank lines between the values were skipped: {between:,}.")
    return rows, remarks


def _rows_reading(columns: Sequence[Column], cells: Sequence[str]) -> Ints:
    rows = None
    for column, cell in zip_longest(columns, cells[: len(columns)], fillvalue=""):
        assert isinstance(column, Column)
        text = column.text if rows is None else column.at(rows)
        if rows is None and "\ufeff".encode() in joined(text):  # Each joined export brings one.
            text = pc.utf8_trim(text, '\ufeff"')
        same = np.flatnonzero(marked(pc.equal(text, cell)))
        rows = same if rows is None else rows[same]
        if not len(rows):
            break
    assert rows is not None
    return rows


def _notes(columns: Sequence[Column], rows: Ints) -> Ints:
    """Last rows with words in the first cell alone, under figures or set off by a blank line."""
    tail = rows[1:][-_MOST_NOTES:]
    is_note = matching(columns[0].at(tail), rf"^\D.*[{LETTERS}]{{2}}|^\d+ (rows|records)\b")
    for column in columns[1:]:
        is_note &= ~matching(column.at(tail), r"^[-+$€£]?\d")
    notes = tail[np.flatnonzero(~is_note).max(initial=-1) + 1 :]
    if not len(notes):
        return notes
    above = rows[: -len(notes)]
    is_set_off = notes[0] - above[-1] > max(1, np.diff(above[-2:]).sum())
    if len(columns) == 1:
        return notes if is_set_off and holds_figures(columns[0], above) else notes[:0]
    has_figures = any(holds_figures(column, above) for column in columns[1:])
    return notes if holds_figures(columns[0], above) or (is_set_off and has_figures) else notes[:0]

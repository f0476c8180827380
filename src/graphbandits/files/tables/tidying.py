"""Which of the rows under a header are data, and which are totals, notes or repeated headers."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np
import pyarrow.compute as pc

from graphbandits.core.arrays import Bools, Floats, Ints
from graphbandits.core.validation import listed
from graphbandits.files.numbers import MARKS
from graphbandits.files.strings import (
    LETTERS,
    distinct,
    found_in,
    is_empty,
    joined,
    marked,
    matching,
)
from graphbandits.files.tables.column import Column, RawTable, read_amounts

_SUMS = (
    r"(?:grand |sub[- ]?|zwischen)?(?:totals?|totale|totaal|sum|summe|somme|gesamt\w*|insgesamt)"
)
_WORDS = rf"(?:{_SUMS}|ergebnis|average|avg|mean|median|durchschnitt|mittelwert|moyenne)"
SUMMARY = rf"(?i)^{_WORDS}\b|^[^'].* {_WORDS}:?$"
_BARE_SUM = rf"(?i)^{_SUMS} ?:?$"
_SAMPLE = 200
_FEWEST_TERMS = 5  # Fewer small values may add up by chance.


def find_totals(
    columns: Sequence[Column], rows: Ints, wanted: Sequence[Column], by_looks: bool
) -> Ints:
    """The places in `rows` of totals and means.

    They are known by adding up or, if `by_looks`, by how they are laid out. One in the middle
    that only looks the part is an error.
    """
    is_total = np.zeros(len(rows), np.bool_)
    doubtful: list[tuple[int, Column]] = []
    named = [(column, places) for column in columns if len(places := _named(column, rows))]
    for column, places in named:
        if _add_up(columns, rows, places, 2 if _are_bare(column, rows[places]).all() else 4):
            is_total[places] = True
        elif by_looks:
            likely = places[_look_like_totals(columns, column, rows, places, wanted)]
            is_total[likely] = True
            doubtful += [(place, column) for place in likely.tolist()]
    data = np.flatnonzero(~is_total)
    foot = data[-1] if len(data) else -1
    for column in dict.fromkeys(column for place, column in doubtful if place < foot):
        places = np.array([place for place, each in doubtful if each is column and place < foot])
        if not _add_up(columns, rows, places, 2):
            raise ValueError(
                f"line {column.lines[rows[places[0]]]} is a total or mean in the middle of the "
                "rows; remove it, or put an apostrophe before the word if it is a name"
            )
    return np.flatnonzero(is_total)


def find_unlabelled_totals(columns: Sequence[Column], rows: Ints) -> Ints:
    """Sums in rows whose first cell is empty, or a last row that holds nothing but sums."""
    last = np.array([len(rows) - 1])
    unlabelled = np.flatnonzero(is_empty(columns[0].text)[rows])
    for places in (unlabelled, np.intersect1d(unlabelled, last)):
        if len(places) and _add_up(columns, rows, places, _FEWEST_TERMS):
            return places
    filled = (column for column in columns if not is_empty(column.at(rows[last]))[0])
    is_sum = all(_add_up([column], rows, last, _FEWEST_TERMS) for column in filled)
    return last if is_sum else last[:0]


def holds_figures(column: Column, rows: Ints) -> bool:
    """Whether its cells are numbers or dates, judged by the first of them."""
    text = column.at(rows[:_SAMPLE])
    figures = matching(text, r"^[-+$€£]?\d[^A-Za-z]*(T[\d:.+Z-]+)?$")
    return bool(figures.any() and (figures | is_empty(text)).all())


def _named(column: Column, rows: Ints) -> Ints:
    if not column.is_text:
        return rows[:0]
    content = joined(column.text)
    if np.frombuffer(content, np.uint8).max(initial=0) < ord("A"):
        return rows[:0]
    if not found_in(content, f"(?i){_WORDS}"):
        return rows[:0]
    codes, spellings = distinct(column.at(rows))
    return np.flatnonzero(matching(spellings, SUMMARY)[codes])


def _are_bare(column: Column, rows: Ints) -> Bools:
    return matching(column.at(rows), _BARE_SUM)


def _look_like_totals(
    columns: Sequence[Column],
    column: Column,
    rows: Ints,
    places: Ints,
    wanted: Sequence[Column],
) -> Bools:
    """Total Wine is a shop, unless it stands among dates or lacks what every other row has."""
    own, others = rows[places], np.delete(rows, places)
    leads, lacks = np.ones(len(own), np.bool_), np.zeros(len(own), np.bool_)
    for each in columns[: columns.index(column)]:
        leads &= is_empty(each.at(own))
    for each in columns if len(others) else ():
        if not is_empty(each.text)[others].any():
            lacks |= is_empty(each.at(own))
    codes, _ = distinct(column.at(own))
    is_once = np.bincount(codes)[codes] == 1
    is_last = own > others.max(initial=-1)
    starts = matching(column.at(own), rf"(?i)^{_WORDS}\b")
    for each in columns:  # A date or a name beside the word makes it a row of data.
        if each is not column:
            beside = each.at(own)
            point, comma = (np.isnan(read_amounts(beside, mark).values) for mark in MARKS)
            starts &= is_empty(beside) | ~(point & comma)
    is_odd = lacks | holds_figures(column, others) | (is_last & is_once & starts)
    is_bare = _are_bare(column, own) & (leads | lacks | (column in wanted)) & bool(len(others))
    likely: Bools = (leads & is_odd) | is_bare
    return likely


def _add_up(columns: Sequence[Column], rows: Ints, places: Ints, fewest_terms: int) -> bool:
    """Whether, in some column, each of these rows sums the rows since the last, or all above."""
    for values in _readings(columns, rows, places):
        terms = np.nan_to_num(values)
        terms[places] = 0
        above = np.cumsum(terms)[places]
        since = np.diff(above, prepend=0)
        sums = values[places]
        fits = np.isclose(sums, since, 1e-9, 1e-9) | np.isclose(sums, above, 1e-9, 1e-9)
        has_terms = np.count_nonzero(terms[: places[-1]]) >= max(fewest_terms, len(places) + 1)
        if fits.all() and has_terms and sums.any():
            return True
    return False


def _readings(columns: Sequence[Column], rows: Ints, places: Ints) -> Iterator[Floats]:
    for column in columns:
        if not column.is_text:
            yield from () if column.stored is None else [column.stored[rows]]
            continue
        for mark in MARKS if b"," in (text := joined(column.text)) or b"." in text else MARKS[:1]:
            if not np.isnan(read_amounts(column.at(rows[places[:1]]), mark).values[0]):
                yield column.amounts(mark).values[rows]


_MOST_NOTES = 10


def data_rows(grid: RawTable, wanted: Sequence[Column]) -> tuple[Ints, list[str]]:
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

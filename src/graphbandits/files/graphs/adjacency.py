"""A square table: the cell in row i and column j is the edge from i to j. Labels are optional."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from graphbandits.core.text import UnclearError
from graphbandits.core.validation import listed
from graphbandits.files.graphs.cells import TokenizedLines
from graphbandits.files.graphs.edge_list import MOST_ROWS_ABOVE, names_both_ends
from graphbandits.files.graphs.labels import labels_of
from graphbandits.files.graphs.listing import Listing
from graphbandits.files.numbers import is_number
from graphbandits.files.text import folded

_ABSENT = ("", "0", "-", "false", "False", "FALSE")
_PRESENT = ("true", "True", "TRUE")


class _TableLayout(NamedTuple):
    """Where a table's labels and its numbers are."""

    header: list[str] | None
    """With its corner cell, if it has one."""
    body: TokenizedLines
    has_row_labels: bool


def is_table(cells: TokenizedLines) -> bool:
    """Whether it is laid out as a table and not as a list of edges."""
    top = [cells.row(place) for place in range(min(len(cells), MOST_ROWS_ABOVE))]
    if any(map(names_both_ends, top)):
        return False
    header, body, has_row_labels = _layout(cells)
    if not len(body) or len(body) > 20 * body.widths.max():
        return False
    values = [body.row(place)[has_row_labels:] for place in range(min(len(body), 20))]
    entries = [_is_entry(cell) for row in values for cell in row]
    if 4 * sum(entries) < 3 * len(entries):
        return False
    width = max(_usual_width(body), len(header or ()))
    if header and has_row_labels:
        shared = set(map(folded, header)) & set(map(folded, body.spelled(body.column(0))))
        return 2 * len(shared) > len(body) or width > 3
    if width > 3:
        return True
    if (
        has_row_labels
        or len(body) != width
        or width < 2
        or any(len(row) != width for row in values)
    ):
        return False
    return _is_small_square_a_table(values)


def _is_small_square_a_table(rows: list[list[str]]) -> bool:
    """Two or three edges, with or without weights, also make a square."""
    ends = [cell.replace(",", ".") for row in rows for cell in row[:2]]
    if not all(
        is_number(cell) and cell.count(".") < 2 and float(cell.replace(" ", "")) % 1 == 0
        for cell in ends
    ):
        return True
    is_binary = all(float(cell) in (0, 1) for cell in ends)
    if len(rows) == 3 and is_binary:
        return True
    if is_binary or (len(rows) == 3 and rows == [list(column) for column in zip(*rows)]):
        raise UnclearError("it may be a small table or a list of edges", "format")
    return False


def read_table(cells: TokenizedLines, has_header: bool, exact_labels: bool) -> Listing:
    header, body, has_row_labels = _layout(cells, has_header)
    arms = len(body)
    if not arms:
        raise ValueError("it has no rows of numbers")
    row_labels = body.spelled(body.column(0)) if has_row_labels else None
    body = body.without_first_column() if has_row_labels else body
    column_labels = header and header[has_row_labels and (len(header) > arms or not header[0]) :]
    _require_square(body, column_labels)
    for labels in filter(None, (row_labels, column_labels)):
        if "" in labels or len(set(labels)) < len(labels):
            repeated = [label for label, count in Counter(labels).items() if count > 1]
            raise ValueError(
                f"the label {repeated[0]!r} is used twice" if repeated else "a label is empty"
            )
    codes = body.codes[np.add.outer(body.starts, np.arange(arms, dtype=np.int32))]
    if row_labels and column_labels:
        codes = codes[:, _matched(row_labels, column_labels, body)]
    present = ~np.isin(codes, [body.code_of(text) for text in _ABSENT])
    played, revealed = (places.astype(np.int32) for places in np.nonzero(present))
    codes, weights = codes[present], np.ones(len(played))
    numeric = ~np.isin(codes, [body.code_of(text) for text in _PRESENT])
    weights[numeric] = body.weights(codes[numeric], body.lines[played[numeric]], "weight")
    texts = row_labels or column_labels
    names = labels_of(texts, exact_labels, sort=False)[0] if texts else range(arms)
    return Listing(names, played, revealed, weights, body.lines[played], True, is_matrix=True)


def _usual_width(rows: TokenizedLines) -> int:
    """The commonest, but of those that the rows reach: a table's zeros may be left blank."""
    return int(min(np.bincount(rows.widths).argmax(), rows.filled.max()))


def _is_entry(cell: str) -> bool:
    return cell in _ABSENT + _PRESENT or is_number(cell)


def _layout(cells: TokenizedLines, has_header: bool = False) -> _TableLayout:
    usual = int(np.median(cells.widths[len(cells) // 2 :]))
    above = 0
    while above < min(len(cells) - 1, MOST_ROWS_ABOVE) and _is_title(cells, above, usual):
        above += 1
    first, below = cells.row(above, most=10**6), cells[above + 1 :]
    first_column = below.spelled(below[:10_000].column(0))
    # Numbered labels show in a corner that is empty or missing, or in a header that counts.
    counts = first[1:] == first_column and len(first) > 2 and not is_number(first[0])
    lacks_corner = len(below) > 1 and first == first_column and len(first) + 1 == usual
    numbered = first == list(map(str, range(len(first)))) and len(below) == len(first) > 3
    if has_header or counts or lacks_corner or numbered or not all(map(_is_entry, first[1:])):
        labelled = counts or lacks_corner or first[0] == "" or not all(map(_is_entry, first_column))
        return _TableLayout(first, below, labelled)
    if not is_number(first[0]) and sorted(first[1:]) == sorted(first_column):
        return _TableLayout(first, below, True)
    return _TableLayout(None, cells[above:], not _is_entry(first[0]))


def _is_title(cells: TokenizedLines, place: int, usual: int) -> bool:
    row = cells.row(place)
    if _is_entry(row[0]) or (len(row) > 1 and all(map(_is_entry, row[1:]))):
        return False
    below = cells.row(place + 1)
    if len(row) == 1:  # Or an arm with an empty row.
        return True
    return not all(map(_is_entry, below[1:])) or not usual - 1 <= len(row) <= usual


def _require_square(body: TokenizedLines, column_labels: list[str] | None) -> None:
    arms = len(body)
    columns = len(column_labels) if column_labels else int(np.bincount(body.filled).argmax())
    columns = arms if not column_labels and columns < arms == body.widths.min() else columns
    for row in np.flatnonzero((body.widths < columns) | (body.filled > columns))[:1]:
        count = body.widths[row] if body.widths[row] < columns else body.filled[row]
        raise ValueError(f"line {body.lines[row]} has {count} entries where {columns} are expected")
    if columns != arms:
        cause = (
            f"lines {body.lines[0]} to {body.lines[-1]} have {arms} rows and {columns} columns, "
            "but a table must be square. If they are edges"
        )
        if not column_labels and arms == columns + 1:
            cause = cause.replace("If they are edges", "If the first has the labels")
            raise UnclearError(cause, "header")
        raise UnclearError(cause, "columns")


def _matched(row_labels: list[str], column_labels: list[str], body: TokenizedLines) -> list[int]:
    """Columns go by label, not by place."""
    loose = {folded(label): place for place, label in enumerate(column_labels)}
    places = {label: place for place, label in enumerate(column_labels)}
    if len(loose) == len(set(map(folded, row_labels))) == len(places):
        places |= {label: loose[folded(label)] for label in row_labels if folded(label) in loose}
    for row, label in enumerate(row_labels):
        if label not in places:
            spare = listed(label for label in column_labels if label not in set(row_labels))
            raise ValueError(
                f"line {body.lines[row]} has {label!r}, which no column has; the header has {spare}"
            )
    return [places[label] for label in row_labels]

"""Finding the header among a file's first rows, and a column among its names."""

from collections.abc import Sequence
from typing import NamedTuple

from graphbandits.core.validation import listed
from graphbandits.files.numbers import is_number
from graphbandits.files.tables.labels import unguarded
from graphbandits.files.text import folded

ROWS_SEARCHED = 100
MOST_COLUMNS = 20_000
MOST_CELLS = 200_000_000


class HeaderRow(NamedTuple):
    """One of a file's first rows, which may be the header."""

    line: int
    cells: list[str]
    separator: str = ""

    @property
    def names(self) -> list[str]:
        return [unguarded(cell.strip()) for cell in self.cells]

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def is_wordy(self) -> bool:
        return not any(is_number(cell.strip()) for cell in self.cells)

    def count(self, wanted: Sequence[str]) -> int:
        names = set(map(_key, self.names))
        return sum(_key(name) in names for name in wanted)


def require_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise ValueError(f"it has more than the limit of {MOST_COLUMNS:,} columns")
    if rows * columns > MOST_CELLS:
        raise ValueError(f"it has more than the limit of {MOST_CELLS:,} cells")


def find_header(rows: Sequence[HeaderRow], wanted: Sequence[str]) -> HeaderRow:
    """The widest row that holds the names, so that a title which repeats one is passed over."""
    rows = [row for row in rows if row.width]
    if not rows:
        raise ValueError("it is empty")
    require_shape(1, max(row.width for row in rows))
    counts = [row.count(wanted) for row in rows]
    if most := max(counts):
        fitting = [row for row, count in zip(rows, counts) if count == most]
    else:
        fitting = [row for row in rows if _may_be_header(row, rows)]
        fitting = [row for row in fitting if _heads_its_like(row, rows)] or fitting
    if not fitting:
        raise ValueError("it has no header; add a first row that names each column")
    header = max(fitting, key=lambda row: (row.width, -row.line))
    for name in wanted:
        place_of(name, header.names)
    return header


def _may_be_header(row: HeaderRow, rows: Sequence[HeaderRow]) -> bool:
    """Words alone, with no row of data above."""
    if not row.is_wordy:
        return False
    alike = [each for each in rows if each.separator == row.separator and each.line < row.line]
    is_split = any(each.line == row.line and each.width > row.width for each in rows)
    return not is_split and not any(each.width >= row.width and not each.is_wordy for each in alike)


def _heads_its_like(row: HeaderRow, rows: Sequence[HeaderRow]) -> bool:
    """Whether most rows below have as many cells, as they do under the right separator."""
    below = [each for each in rows if each.separator == row.separator and each.line > row.line]
    alike = [len(each.cells) == len(row.cells) for each in below]
    return row.width > 1 and sum(alike) > 0.8 * len(alike) > 0 and len(below) >= row.line / 2


def _key(name: str) -> str:
    return folded(name).replace(" ", "")


def place_of(name: str, names: Sequence[str]) -> int:
    for spelling in (str, folded, _key):
        places = [at for at, each in enumerate(names) if each and spelling(each) == spelling(name)]
        if len(places) > 1:
            raise ValueError(
                f"the header has {len(places)} columns named {name!r}; rename all but one"
            )
        if places:
            return places[0]
    raise ValueError(
        f"no column is named {name!r}; the columns are {listed(filter(None, names), most=60)}"
    )

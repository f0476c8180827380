"""A column as numbers. The whole column settles what its commas and points mean."""

import re

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.text import option
from graphbandits.files.numbers import MARKS
from graphbandits.files.strings import joined
from graphbandits.files.tables.column import CURRENCY, Amounts, Column, RawTable, read_amounts

_SAMPLE = 1000
_USUAL_MARKS = {",": ".", ";": ","}


def numbers_or_nan(column: Column, rows: Ints, grid: RawTable) -> Floats:
    """NaN where a cell is no number under either mark; an error where its value is in doubt."""
    amounts = column.amounts(grid.decimal or _decimal_mark(column, rows, grid))
    values = amounts.values[rows]
    if len(units := _units(rows[~np.isnan(values)], amounts)) > 1:
        first, second = map(column.quoted, sorted(units.values())[:2])
        raise ValueError(f"{first} and {second}; write every number in the same unit")
    return values


def require_numbers(column: Column, unread: Ints, grid: RawTable) -> None:
    if len(unread):
        mark = f" with the decimal mark {grid.decimal!r}" if grid.decimal else ""
        raise ValueError(f"{column.quoted(unread[0])}, where a number{mark} is needed")


def are_numbers(column: Column, rows: Ints) -> bool:
    """Whether every cell but the gaps is a number under either mark. 1a and 2b are not."""
    for mark in MARKS:
        amounts = column.amounts(mark)
        unread = np.isnan(amounts.values[rows])
        if len(_units(rows[~unread], amounts)) > 1:
            return False
        rows = rows[unread][~column.gaps(rows[unread])]
        if not len(rows):
            return True
    return False


def _shown_marks(column: Column, rows: Ints) -> list[str]:
    """The marks without which some of these cells are no numbers."""
    text = column.at(rows)
    point, comma = (np.isnan(read_amounts(text, mark).values) for mark in MARKS)
    return [mark for mark, needed in zip(MARKS, (comma & ~point, point & ~comma)) if needed.any()]


def _decimal_mark(column: Column, rows: Ints, grid: RawTable) -> str:
    if column.stored is not None:
        rows = rows[np.isnan(column.stored[rows])]
    if not len(rows) or not any(mark.encode() in joined(column.text) for mark in MARKS):
        return "."
    for mark in _shown_marks(column, rows[:_SAMPLE]):  # This spares most columns a second reading.
        if column.gaps(rows[np.isnan(column.amounts(mark).values[rows])]).all():
            return mark
    point, comma = (column.amounts(mark).values for mark in MARKS)
    needs = {".": np.isnan(comma) & ~np.isnan(point), ",": np.isnan(point) & ~np.isnan(comma)}
    shown = {mark: rows[needs[mark][rows]] for mark in MARKS if needs[mark][rows].any()}
    if len(shown) == 2:
        first, second = (column.quoted(each[0]) for each in shown.values())
        raise ValueError(f"{first} and {second}, which mixes decimal marks")
    unclear = rows[abs(point[rows] - comma[rows]) > 0]
    if shown or not len(unclear):
        return next(iter(shown), ".")
    in_other_rows = [mark for mark in MARKS if needs[mark].any()]
    if len(in_other_rows) == 1:
        return in_other_rows[0]
    if not in_other_rows and (usual := _mark_of_file(grid)):
        return usual
    raise ValueError(
        f"{column.quoted(unclear[0])}, where the mark may be for decimals or thousands; "
        f"say which is the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
    )


def _mark_of_file(grid: RawTable) -> str | None:
    """The mark that goes with the separator, if the other columns show it and no other."""
    if (usual := _USUAL_MARKS.get(grid.separator or "")) is None:
        return None
    rows = np.arange(min(_SAMPLE, len(grid.columns[0].lines)))
    shown = {mark for column in grid.columns for mark in _shown_marks(column, rows)}
    return usual if shown == {usual} else None


def _units(rows: Ints, amounts: Amounts) -> dict[str, int]:
    """The first row in each unit."""
    if len(amounts.unit_names) == 1:
        return {}
    codes, firsts = np.unique(amounts.units[rows], return_index=True)
    units = {amounts.unit_names[code]: row for code, row in zip(codes, rows[firsts])}
    if any(re.fullmatch(CURRENCY, unit) for unit in units):
        units.pop("", None)  # A bare 5 among dollars is $5, but among kilograms it may be grams.
    return units

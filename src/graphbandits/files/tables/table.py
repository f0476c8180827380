"""The rows of a user's file, whose columns are read as they are asked for, and row filters."""

import operator
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Ints
from graphbandits.core.validation import listed
from graphbandits.files.numbers import MARKS, is_number, read_number
from graphbandits.files.strings import is_empty
from graphbandits.files.tables.column import Column, RawTable
from graphbandits.files.tables.dates import Dates, parse_date, read_dates
from graphbandits.files.tables.header import place_of
from graphbandits.files.tables.labels import flag_of, read_flags, read_labels
from graphbandits.files.tables.numeric import are_numbers, numbers_or_nan, require_numbers
from graphbandits.files.text import errors_naming, folded

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"([^=<>]+?)(!=|<>|<=|>=|==|=|<|>)(.*)", re.S)
_DATE_LIKE = re.compile(r"\d+[-/.]\d+[-/.]\d+.*|\d+\W*[^\W\d]{3,}\W*\d+|[^\W\d]{3,}\W+\d+\W+\d{4}")
_TRUTHS = {"0", "1", "true", "false", "yes", "no", "y", "n"}


class Condition(NamedTuple):
    """A filter on rows, such as `price>0`."""

    column: str
    relation: str
    value: str

    @property
    def is_ordering(self) -> bool:
        return self.relation in _ORDERS


def parse_condition(text: str) -> Condition:
    if not (found := _CONDITION.fullmatch(text.strip())) or found[3].startswith(("<", ">", "=")):
        raise ValueError(
            f"the filter {text!r} should be a column, one of = != < <= > >=, and a value, "
            "such as 'store=3'"
        )
    relation = {"==": "=", "<>": "!="}.get(found[2], found[2])
    return Condition(_unquoted(found[1]), relation, found[3].strip())


def columns_in(conditions: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(parse_condition(text).column for text in conditions))


def meeting(
    condition: Condition, column: Column, rows: Ints, grid: RawTable, day_first: bool | None
) -> Bools:
    if condition.is_ordering:
        return _compared(condition, column, rows, grid, day_first)
    equal = np.zeros(len(rows), np.bool_)
    codes, labels = read_labels(column, rows)
    keys = list(map(folded, labels))
    is_truth = _TRUTHS.issuperset(filter(None, keys))
    whole = _unquoted(condition.value)
    for value in [whole] if folded(whole) in keys else map(_unquoted, condition.value.split("|")):
        key = folded(value)
        if is_truth and key in _TRUTHS:
            equal |= np.array([flag_of(each) == flag_of(key) for each in keys], np.bool_)[codes]
            continue
        equal |= np.array([each == key for each in keys], np.bool_)[codes]
        if is_number(value) and len(value) < 16:  # Longer ones are codes that floats would merge.
            if any(map(is_number, labels)) or key not in keys:
                equal |= numbers_or_nan(column, rows, grid) == _typed_number(value, grid.decimal)
        elif _DATE_LIKE.fullmatch(value) and key not in keys:
            equal |= _compared(Condition("", "=", value), column, rows, grid, day_first)
        elif not value:
            equal |= column.gaps(rows)
    return equal if condition.relation == "=" else ~equal


def _compared(
    condition: Condition, column: Column, rows: Ints, grid: RawTable, day_first: bool | None
) -> Bools:
    """A gap meets no comparison, and any other cell that cannot be read is an error."""
    compare, value = _ORDERS.get(condition.relation, operator.eq), _unquoted(condition.value)
    meets = ~column.gaps(rows)
    if not len(rows := rows[meets]):
        return meets
    if is_number(value):
        numbers = numbers_or_nan(column, rows, grid)
        require_numbers(column, rows[np.isnan(numbers)], grid)
        meets[meets] = compare(numbers, _typed_number(value, grid.decimal))
    elif not re.search(r"\d", value):
        raise ValueError(f"{condition.relation} needs a number or a date, not {value!r}")
    else:
        moment, dates = parse_date(value, day_first), read_dates(column, rows, day_first)
        meets[meets] = compare(dates if ":" in value else dates.astype("datetime64[D]"), moment)
    return meets


def _typed_number(text: str, decimal: str | None) -> float:
    readings = {mark: value for mark in MARKS if (value := read_number(text, mark)) is not None}
    if decimal in readings:
        return readings[decimal]
    if "," in text and len(set(readings.values())) > 1:
        raise ValueError(f"the comma in the filter's {text!r} may be for decimals or thousands")
    return next(iter(readings.values()))


def _unquoted(text: str) -> str:
    return re.sub(r"""^(['"])([^'"]*)\1$""", r"\2", text.strip())


Labels = tuple[Ints, tuple[str, ...]]
"""Each row's place among the labels, and the labels in order of first appearance."""


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Made by `read_table`. Every error is a ValueError that starts with the path."""

    path: str | os.PathLike[str]
    remarks: list[str]
    """Sentences on what was left out, to tell the user."""
    _grid: RawTable
    _rows: Ints
    _day_first: bool | None

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self._grid.columns if column.name)

    @property
    def lines(self) -> Ints:
        """The line, or the row of a sheet or a Parquet file, that each row came from."""
        return self._grid.columns[0].lines[self._rows]

    def name(self, column: str) -> str:
        """As the file spells it."""
        with errors_naming(self.path):
            return self._column(column).name

    def numbers(self, column: str, *, blank: float | None = None) -> Floats:
        """An empty or NA-like cell is `blank` if that is given, and otherwise an error."""
        with errors_naming(self.path):
            cells = self._column(column)
            values = numbers_or_nan(cells, self._rows, self._grid)
            unread = self._rows[np.isnan(values)]
            if blank is not None:
                values[np.isnan(values)] = blank
                unread = unread[~cells.gaps(unread)]
            require_numbers(cells, unread, self._grid)
            return values

    def labels(self, column: str) -> Labels:
        """An empty cell is an error, since it may stand for the label above it."""
        with errors_naming(self.path):
            cells = self._column(column)
            for row in self._rows[is_empty(cells.text)[self._rows]][:1]:
                raise ValueError(f"{cells.quoted(row)}, where a label is needed")
            return read_labels(cells, self._rows)

    def flags(self, column: str) -> Bools:
        with errors_naming(self.path):
            return read_flags(self._column(column), self._rows)

    def dates(self, column: str) -> Dates:
        """To the second. A time with a zone becomes UTC."""
        with errors_naming(self.path):
            return read_dates(self._column(column), self._rows, self._day_first)

    def feature(self, column: str) -> Floats | Labels:
        """Numbers with NaN for gaps if the column is numeric, or else labels with -1 for gaps."""
        with errors_naming(self.path):
            cells = self._column(column)
            if not are_numbers(cells, self._rows):
                filled = ~cells.gaps(self._rows)
                codes = np.full(len(self), -1)
                codes[filled], labels = read_labels(cells, self._rows[filled])
                return codes, labels
        return self.numbers(column, blank=np.nan)

    def where(self, conditions: Sequence[str]) -> Self:
        """The rows that meet every condition, such as "store!=3" or "date>=2017-01-01"."""
        if not conditions:
            return self
        rows, gaps = self._rows, 0
        with errors_naming(self.path):
            # Equalities go first, so that the rows which they drop need not be readable.
            for text in sorted(conditions, key=lambda text: parse_condition(text).is_ordering):
                condition = parse_condition(text)
                cells = self._column(condition.column)
                meets = meeting(condition, cells, rows, self._grid, self._day_first)
                if not meets.any():
                    raise ValueError(
                        f"no row is left by the filter {text!r}; column {cells.name!r} holds "
                        f"{listed(read_labels(cells, rows)[1], most=20)}"
                    )
                gaps += int(cells.gaps(rows[~meets]).sum())
                rows = rows[meets]
        remark = (
            f"The filter {' and '.join(conditions)} dropped "
            f"{len(self) - len(rows):,} of {len(self):,} rows"
        ) + (f", {gaps:,} of them with no value to compare." if gaps else ".")
        return replace(self, _rows=rows, remarks=[*self.remarks, remark])

    def filled(self, column: str) -> Ints:
        """The rows whose cell is neither empty nor NA-like, for `take`."""
        with errors_naming(self.path):
            return np.flatnonzero(~self._column(column).gaps(self._rows))

    def take(self, rows: Ints) -> Self:
        return replace(self, _rows=self._rows[rows], remarks=list(self.remarks))

    def _column(self, name: str) -> Column:
        columns = self._grid.columns
        return columns[place_of(name, [column.name for column in columns])]

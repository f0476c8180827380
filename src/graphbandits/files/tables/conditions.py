"""Row filters such as `store!=3`, `date>=2017-01-01` or `item=a|b`."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Ints
from graphbandits.files.numbers import MARKS, is_number, read_number
from graphbandits.files.tables.column import Column, Grid
from graphbandits.files.tables.dates import parse_date, read_dates
from graphbandits.files.tables.flags import flag_of
from graphbandits.files.tables.labels import read_labels
from graphbandits.files.tables.numeric import numbers_or_nan, require_numbers
from graphbandits.files.text import folded

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"([^=<>]+?)(!=|<>|<=|>=|==|=|<|>)(.*)", re.S)
_DATE_LIKE = re.compile(r"\d+[-/.]\d+[-/.]\d+.*|\d+\W*[^\W\d]{3,}\W*\d+|[^\W\d]{3,}\W+\d+\W+\d{4}")
_TRUTHS = {"0", "1", "true", "false", "yes", "no", "y", "n"}


class Condition(NamedTuple):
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
    condition: Condition, column: Column, rows: Ints, grid: Grid, day_first: bool | None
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
    condition: Condition, column: Column, rows: Ints, grid: Grid, day_first: bool | None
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

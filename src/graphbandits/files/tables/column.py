"""One column of a file, before anyone has said what it holds."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbandits.core.arrays import Bools, Floats, Ints
from graphbandits.files.numbers import PATTERNS, THOUSANDS, NumberCell, quoted_cell
from graphbandits.files.strings import (
    LETTERS,
    Strings,
    distinct,
    is_empty,
    joined,
    marked,
    matching,
)

CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL"
    r"|MXN|ZAR|kr\.?|Fr\.|Rs\.?|zł)"
)
_SPACE = "[ \u00a0\u202f]*"
_DRESSED = (
    rf"^(?P<open>\(?)(?P<sign>[-−]?)(?P<before>{CURRENCY}?){_SPACE}"
    rf"(?P<number>[-+−]?[.,]?\d(?:[^{LETTERS}]*\d)?)"
    rf"{_SPACE}(?P<after>(?:{CURRENCY}|%|[{LETTERS}°][{LETTERS}/²³]*\.?)?)(?P<close>\)?)$"
)
_MULTIPLES = r"^(?:[kKMBeE]|(?i:bn|mn|mio|mrd|tsd|thousand|million|billion)\.?)$"


class Amounts(NamedTuple):
    """Cells as numbers, with the unit that each was written with."""

    values: Floats
    """NaN where the cell is no number."""
    units: Ints
    unit_names: list[str]
    """The first is "", for a bare number."""


def read_amounts(text: Strings, decimal: str) -> Amounts:
    no_units = np.zeros(len(text), np.int64)
    if not joined(text).translate(None, b"0123456789-" + decimal.encode()):
        with suppress(pa.ArrowInvalid):  # Dates, or a dash for a gap.
            return Amounts(_cast(text, decimal), no_units, [""])
    places, spellings = distinct(text)
    values = _bare(spellings, decimal)
    units, names = np.zeros(len(values), np.int64), [""]
    if len(rest := np.flatnonzero(np.isnan(values))):
        values[rest], units[rest], names = _dressed(spellings.take(rest), decimal)
    return Amounts(values[places], units[places], names)


def _cast(text: Strings, decimal: str) -> Floats:
    if decimal != ".":
        text = pc.replace_substring(text, decimal, ".")
    if (empty := is_empty(text)).any():
        text = pc.if_else(empty, "nan", text)
    values = text.cast(pa.float64()).to_numpy()
    return np.where(np.isfinite(values), values + 0.0, np.nan)  # Adding zero turns -0 into 0.


def _bare(text: Strings, decimal: str) -> Floats:
    text = pc.if_else(matching(text, f"^{PATTERNS[decimal]}$"), text, "")
    content = joined(text)
    for mark, plain in (*((mark, "") for mark in THOUSANDS[decimal]), ("−", "-")):
        if mark.encode() in content:
            text = pc.replace_substring(text, mark, plain)
    return _cast(text, decimal)


def _dressed(text: Strings, decimal: str) -> Amounts:
    found = pc.extract_regex(text, _DRESSED).flatten()
    opened, sign, before, number, after, closed = (part.fill_null("") for part in found)
    values = _bare(number, decimal)
    bracketed, signed = ~is_empty(opened), ~is_empty(sign)
    values[
        (bracketed == is_empty(closed))
        | (bracketed.astype(int) + signed + (values < 0) > 1)
        | matching(after, _MULTIPLES)
    ] = np.nan
    values[bracketed | signed] *= -1  # Accountants bracket what is negative.
    values[matching(after, "^%$")] /= 100
    units = pc.binary_join_element_wise(before, after, "")
    places, names = distinct(pa.concat_arrays([pa.array([""]), units]))
    return Amounts(values + 0.0, places[1:], names.to_pylist())


_GAPS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "?", "-", "--", "–", "—")


@dataclass(eq=False)
class Column:
    """A column's name and cells, with the line of each."""

    name: str
    cells: Any
    """An Arrow array: text, or whatever type Parquet stored."""
    lines: Ints
    stored: Floats | None = None
    """The cells that the file stores as numbers, and NaN for the others."""
    _amounts: dict[str, Amounts] = field(default_factory=dict)

    @cached_property
    def text(self) -> Strings:
        cells = self.cells
        if pa.types.is_floating(cells.type) and _are_whole(self.stored):
            cells = pa.array(self.stored, from_pandas=True).cast(pa.int64())  # Never 1e+15.
        try:
            return pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(""))
        except pa.ArrowException:
            raise ValueError(f"column {self.name!r} holds {cells.type}, not plain cells") from None

    @property
    def is_text(self) -> bool:
        return self.cells.type in (pa.string(), pa.large_string())

    def at(self, rows: Ints) -> Strings:
        return self.text.take(rows)

    def amounts(self, decimal: str) -> Amounts:
        if decimal not in self._amounts:
            self._amounts[decimal] = self._read(decimal)
        return self._amounts[decimal]

    def _read(self, decimal: str) -> Amounts:
        if self.stored is None:
            return read_amounts(self.text, decimal)
        values = np.where(np.isfinite(self.stored), self.stored, np.nan)
        units = np.zeros(len(values), np.int64)
        typed = np.flatnonzero(np.isnan(values))
        if not len(typed):
            return Amounts(values, units, [""])
        values[typed], units[typed], names = read_amounts(self.at(typed), decimal)
        return Amounts(values, units, names)

    def gaps(self, rows: Ints) -> Bools:
        if not len(rows):
            return np.zeros(0, np.bool_)
        return marked(pc.is_in(pc.ascii_lower(self.at(rows)), pa.array(_GAPS)))

    def quoted(self, row: int | np.integer[Any]) -> str:
        return quoted_cell(NumberCell(self.lines[row], self.text[int(row)].as_py()), self.name)


def _are_whole(values: Floats | None) -> bool:
    assert values is not None
    return bool(np.all(np.isnan(values) | ((values == np.rint(values)) & (abs(values) < 2**63))))


@dataclass
class RawTable:
    """Every row under the header."""

    columns: list[Column]
    header_line: int = 0
    titles: list[list[str]] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    """Where the format fixes it."""
    laid_out: bool = True
    """Whether people arrange this format by hand, with totals and notes."""

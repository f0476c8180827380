"""One column of a file, before anyone has said what it holds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbandits.core.arrays import Bools, Floats, Ints
from graphbandits.files.numbers import NumberCell, quoted_cell
from graphbandits.files.tables.amounts import Amounts, read_amounts
from graphbandits.files.tables.strings import Strings, marked

_GAPS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "?", "-", "--", "–", "—")


@dataclass(eq=False)
class Column:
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

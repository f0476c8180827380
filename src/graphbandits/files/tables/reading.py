"""From a path, or from cells typed as NAME=VALUE, to a table."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from graphbandits.core.text import option
from graphbandits.files.numbers import MARKS
from graphbandits.files.tables.binary import read_parquet, read_workbook
from graphbandits.files.tables.column import Column, RawTable
from graphbandits.files.tables.delimited import is_arff, read_arff, read_delimited
from graphbandits.files.tables.header import place_of
from graphbandits.files.tables.table import Table
from graphbandits.files.tables.tidying import data_rows
from graphbandits.files.text import bytes_of, decode, errors_naming


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    *,
    decimal: str | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """The rows under the header that holds all of `columns`. Any other column can be read too."""
    if isinstance(columns, str):
        raise TypeError(f"columns must be a list of names, such as [{columns!r}]")
    with errors_naming(path):
        if decimal not in (None, *MARKS):
            raise ValueError(f"{option('decimal')} must be . or , and not {decimal!r}")
        grid = _grid_of(bytes_of(Path(path)), columns, sheet)
        grid.decimal = grid.decimal or decimal
        names = [column.name for column in grid.columns]
        rows, remarks = data_rows(grid, [grid.columns[place_of(name, names)] for name in columns])
        if not len(rows):
            raise ValueError("there are no rows under the header")
        return Table(path, remarks, grid, rows, day_first)


def _grid_of(content: bytes, columns: Sequence[str], sheet: str | None) -> RawTable:
    """The first bytes tell the format, since exports often have the wrong ending."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, columns, sheet)
    if sheet is not None:
        raise ValueError(f"it is not a workbook, so {option('sheet')} does not apply")
    if content.startswith(b"PAR1\x15") or content[:4] == content[-4:] == b"PAR1":
        return read_parquet(content)
    text = decode(content)
    return read_arff(text) if is_arff(text) else read_delimited(text, columns)


def typed_rows(
    rows: Sequence[Mapping[str, str]], decimal: str | None, day_first: bool | None
) -> Table:
    lines = np.arange(1, len(rows) + 1)
    columns = [
        Column(name, pa.array([row[name] for row in rows], pa.string()), lines) for name in rows[0]
    ]
    grid = RawTable(columns or [Column("", pa.array([""]), lines)], decimal=decimal, laid_out=False)
    return Table("the arguments", [], grid, lines - 1, day_first)

"""Reading a table by its format. Parquet and workbooks, whose cells have types, are read here."""

import io
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from graphbandits.core.arrays import Ints
from graphbandits.core.text import option
from graphbandits.core.validation import listed
from graphbandits.files.numbers import MARKS
from graphbandits.files.tables.column import Column, RawTable
from graphbandits.files.tables.delimited import is_arff, read_arff, read_delimited
from graphbandits.files.tables.header import (
    ROWS_SEARCHED,
    HeaderRow,
    find_header,
    place_of,
    require_shape,
)
from graphbandits.files.tables.table import Table
from graphbandits.files.tables.tidying import data_rows
from graphbandits.files.text import bytes_of, decode, errors_naming, folded, require_size


def read_parquet(content: bytes) -> RawTable:
    try:
        facts = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        require_shape(facts.num_rows, facts.num_columns)
        require_size(sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups)))
        batches, size = [], 0
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        for batch in file.iter_batches(2**13):  # A repeated cell is stored once but read each time.
            require_size(size := size + sum(map(_size_when_decoded, batch.columns)))
            batches.append(batch)
        table = pa.Table.from_batches(batches, file.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"it cannot be read as Parquet ({error})") from None
    if not table.num_columns:
        raise ValueError("it is empty")
    lines = np.arange(1, len(table) + 1)
    columns = zip(table.column_names, table.columns)
    return RawTable([_column(*each, lines) for each in columns], laid_out=False)


def _size_when_decoded(cells: Any) -> int:
    if not pa.types.is_dictionary(cells.type):
        return int(cells.nbytes)
    lengths = pc.binary_length(cells.dictionary.cast(pa.large_string()))
    return int(pc.sum(lengths.take(cells.indices), min_count=0).as_py())


def _column(name: str, chunks: Any, lines: Ints) -> Column:
    cells = chunks.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    kind = cells.type
    if pa.types.is_timestamp(kind):
        moments = cells.to_numpy(zero_copy_only=False).astype("datetime64[s]")
        days = moments.astype("datetime64[D]")
        cells = pa.array(days if np.array_equal(days, moments, equal_nan=True) else moments)
    elif pa.types.is_decimal(kind) or pa.types.is_float32(kind):
        cells = cells.cast(pa.string()).cast(pa.float64())  # Through text, so that 0.1 stays 0.1.
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        stored = cells.to_numpy(zero_copy_only=False).astype(np.float64)
        return Column(name.strip(), cells, lines, stored)
    return Column(name.strip(), cells, lines)


_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
Sheet = list[list[Any]]


def read_workbook(content: bytes, wanted: Sequence[str], sheet: str | None) -> RawTable:
    try:
        if content.startswith(b"PK"):
            _require_unzipped_size(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = _sheets(book, sheet)
    except (CalamineError, zipfile.BadZipFile, RuntimeError) as error:  # As for a password.
        raise ValueError(f"it cannot be read as a workbook ({error})") from None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported.
            raise
        raise ValueError("it is a damaged workbook") from None
    headers, faults = {}, {}
    for name, rows in sheets.items():
        try:
            headers[name] = find_header(_first_rows(rows), wanted)
        except ValueError as error:
            faults[name] = f"in sheet {name!r}, {error}"
    if not headers:
        raise ValueError("; ".join(faults.values()) or "it is empty")
    if len(headers) > 1:
        raise ValueError(
            f"the table may be in sheets {listed(headers, 30)}; say which with {option('sheet')}"
        )
    ((name, header),) = headers.items()
    body = sheets[name][header.line :]
    lines = header.line + 1 + np.arange(len(body))
    columns = []
    for at, title in enumerate(header.names):
        cells = [row[at] for row in body]
        stored = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
        columns.append(Column(title, pa.array(map(_spelled, cells), pa.string()), lines, stored))
    titles = [row.names for row in _first_rows(sheets[name][: header.line - 1])]
    return RawTable(columns, header.line, titles)


def _require_unzipped_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_size(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                # One stray cell far away makes Calamine reserve every cell up to it.
                with archive.open(name) as part:
                    for letters, rows in _EXTENT.findall(part.read(4096)):
                        places = enumerate(reversed(letters))
                        require_shape(int(rows), sum(26**at * (code - 64) for at, code in places))


def _sheets(book: CalamineWorkbook, chosen: str | None) -> dict[str, Sheet]:
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    fitting = [name for name in names if chosen is None or folded(name) == folded(chosen)]
    if not fitting:
        raise ValueError(
            f"no sheet is named {chosen!r}; {option('sheet')} takes {listed(names, 30)}"
        )
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False, preserve_errors=True
        )
        for name in ([chosen] if chosen in fitting else fitting)
    }
    return {name: rows for name, rows in sheets.items() if rows}


def _first_rows(sheet: Sheet) -> list[HeaderRow]:
    rows = (HeaderRow(line, list(map(_spelled, cells))) for line, cells in enumerate(sheet, 1))
    return list(islice((row for row in rows if row.width), ROWS_SEARCHED))


def _spelled(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    return cell.value if isinstance(cell, CellError) else str(cell)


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

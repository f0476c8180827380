"""Columns to a CSV or Parquet file."""

import gzip
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from numpy.typing import NDArray

from graphbandits.files.strings import Strings, distinct, joined
from graphbandits.files.tables.labels import guarded
from graphbandits.files.text import errors_naming, replacing


def write_table(
    path: str | os.PathLike[str], columns: Mapping[str, Sequence[Any] | NDArray[Any]]
) -> None:
    """Writes the whole file or nothing. None and NaN become empty cells."""
    name = Path(path).name.lower()
    with errors_naming(path):
        if not name.endswith((".csv", ".csv.gz", ".parquet")):
            raise ValueError("the name must end in .csv, .csv.gz or .parquet")
        if len({len(values) for values in columns.values()}) != 1:
            raise ValueError("a table needs one or more columns, all of the same length")
        table = _table(columns)
        with replacing(path) as file:
            if name.endswith(".parquet"):
                pyarrow.parquet.write_table(table, file)
            else:
                content = _as_csv(table)
                file.write(gzip.compress(content, 6) if name.endswith(".gz") else content)


def csv_text(columns: Mapping[str, Sequence[Any] | NDArray[Any]]) -> str:
    return _as_csv(_table(columns)).decode("utf-8-sig")


def _table(columns: Mapping[str, Sequence[Any] | NDArray[Any]]) -> Any:
    return pa.table({title: _array(title, values) for title, values in columns.items()})


def _array(name: str, values: Sequence[Any] | NDArray[Any]) -> Any:
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise ValueError(f"column {name!r} must hold one kind of value ({error})") from None
    if pa.types.is_nested(array.type):
        raise ValueError(f"column {name!r} must hold one value in each row")
    return array


def _as_csv(table: Any) -> bytes:
    columns = [_cells(name, table[name].combine_chunks()) for name in table.column_names]
    if len(columns) == 1:
        columns = [pc.if_else(pc.equal(columns[0], ""), "NA", columns[0])]  # Not a blank line.
    rows = pc.binary_join_element_wise(pc.binary_join_element_wise(*columns, ","), "", "\n")
    header = ",".join(_quoted(guarded(name)) for name in table.column_names)
    content = f"{header}\n".encode() + joined(rows)
    return content if content.isascii() else "\ufeff".encode() + content  # Excel needs the mark.


def _cells(name: str, values: Any) -> Strings:
    text, kind = values.cast(pa.string()), values.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # 1.332 could be read as a thousand and more, but 1.3320 cannot.
        text = pc.replace_substring_regex(text, r"^-?[1-9]\d{0,2}\.\d{3}$", r"\00")
    elif not (pa.types.is_primitive(kind) or pa.types.is_null(kind)):
        places, labels = distinct(text.fill_null(""))
        safe = pa.array([_quoted(guarded(each, name)) for each in labels.to_pylist()], pa.string())
        text = pc.if_else(values.is_null(), "", safe.take(places))
    return text.fill_null("")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;\t|"\r\n') else text

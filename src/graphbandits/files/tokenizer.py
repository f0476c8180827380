"""Text cut into cells, for tables and graph files alike.

Arrow does the cutting. This adds what it lacks: ragged rows, and line numbers for errors.
"""

import csv
import io
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphbandits.core.arrays import Indices, Ints
from graphbandits.files.strings import Strings, found_in, joined

SPACES = " "
"""As a separator of `split_lines`: any run of white space."""
_BREAK = r"\r\n|\r|\n"
_QUOTED = r'"(?:[^"]|"")*"'


class MisplacedQuoteError(ValueError):
    """A quotation mark that would swallow the rows after it."""

    def __init__(self, line: int) -> None:
        super().__init__(f"a quotation mark is out of place on line {line}")
        self.line = line


def split_lines(lines: Strings, separator: str, numbers: Indices) -> Any:
    """An Arrow list of cells for each line. `numbers` are the lines' numbers in the file."""
    if not pc.any(pc.match_substring(lines, '"')).as_py():
        if separator == SPACES:
            return pc.utf8_split_whitespace(lines)
        return pc.split_pattern(lines, separator)
    if separator == SPACES:
        cell_and_gap = rf"({_QUOTED}\S*|\S+)\s*"
        lines = pc.utf8_rtrim(pc.replace_substring_regex(lines, cell_and_gap, r"\1 "), SPACES)
    content = joined(pc.binary_join_element_wise(pc.utf8_rtrim(lines, "\r"), "", "\n"))
    try:
        content = with_sound_quotes(content, separator, 0)
    except MisplacedQuoteError as error:
        raise MisplacedQuoteError(numbers[min(error.line, len(numbers)) - 1]) from None
    width = len(next(row_reader(lines[len(lines) // 2].as_py(), separator)))
    columns, odd = split_rows(content, separator, width)
    rows = _as_lists(columns, odd)
    if len(rows) != len(lines):
        has_break = pc.match_substring_regex(pc.binary_join(rows, ""), _BREAK)
        raise MisplacedQuoteError(numbers[pc.index(has_break, True).as_py()])
    return rows


def _as_lists(columns: list[Strings], odd: dict[int, list[str]]) -> Any:
    count, width = len(columns[0]), len(columns)
    by_row = np.arange(count * width).reshape(width, count).T.ravel()
    starts = np.arange(count + 1, dtype=np.int32) * width
    even = pa.ListArray.from_arrays(starts, pa.concat_arrays(columns).take(by_row))
    rows = pa.concat_arrays([even, pa.array(list(odd.values()), even.type)])
    return rows.take(_file_order(count, odd))


def _file_order(even_rows: int, odd: dict[int, list[str]]) -> Ints:
    """For each row of the file, its place among the even rows followed by the odd ones."""
    is_odd = np.zeros(even_rows + len(odd), np.bool_)
    is_odd[list(odd)] = True
    return np.where(is_odd, even_rows + np.cumsum(is_odd), np.cumsum(~is_odd)) - 1


def row_reader(text: str, separator: str, strict: bool = False) -> Any:
    """In a table that spaces separate, two in a row hold an empty cell."""
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def with_sound_quotes(content: bytes, separator: str, lines_above: int) -> bytes:
    """Arrow lets a stray quotation mark swallow rows, and takes none after a space."""
    gap = rf"\x{ord(separator):02x}"
    cell = rf'(?:{_QUOTED} *| *(?:[^" {gap}\r\n][^{gap}\r\n]*)?)'
    sound = rf"^{cell}(?:[{gap}\r\n]{cell})*$"
    if found_in(content, sound):
        return content
    text = re.sub(rf"(?<![^{gap}\r\n]) *({_QUOTED}) *", r"\1", content.decode())
    if found_in(text.encode(), sound):
        return text.encode()
    reader, line = row_reader(text, separator, strict=True), 0
    with suppress(csv.Error):
        for _ in reader:
            line = reader.line_num
    raise MisplacedQuoteError(lines_above + line + 1)


def split_rows(
    content: bytes, separator: str, width: int
) -> tuple[list[Strings], dict[int, list[str]]]:
    """The columns of the rows that have this width, and the other rows by their places."""
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content or b"\n"),
        # Arrow numbers the rows only on one thread, and one block needs no joining.
        pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=len(content) + 2),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    rows = csv.reader(odd.values(), delimiter=separator)
    return [column.combine_chunks() for column in table.columns], dict(zip(odd, rows))


def with_odd_rows(cells: list[Strings], odd: dict[int, list[str]]) -> list[Strings]:
    order = _file_order(len(cells[0]), odd)
    return [
        pa.concat_arrays(
            [column, pa.array([row[at] if at < len(row) else "" for row in odd.values()])]
        ).take(order)
        for at, column in enumerate(cells)
    ]


def breaks_above(cells: list[Strings]) -> Ints:
    breaks = np.zeros(len(cells[0]), np.int64)
    for column in cells:
        if b"\n" in (content := joined(column)) or b"\r" in content:
            breaks += pc.count_substring_regex(column, _BREAK).to_numpy()
    return np.cumsum(breaks) - breaks

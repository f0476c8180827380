"""Text with a separator between its cells, and Weka's ARFF, which is that with declarations."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphbandits.core.arrays import Ints
from graphbandits.files.strings import Strings, is_empty
from graphbandits.files.tables.column import Column, RawTable
from graphbandits.files.tables.header import ROWS_SEARCHED, HeaderRow, find_header, require_shape
from graphbandits.files.text import line_at
from graphbandits.files.tokenizer import (
    breaks_above,
    row_reader,
    split_rows,
    with_odd_rows,
    with_sound_quotes,
)

_SEPARATORS = (",", ";", "\t", "|")
_NO_SEPARATOR = "\x1f"
_HEAD = 2_000_000


def read_delimited(text: str, wanted: Sequence[str]) -> RawTable:
    head = text[:_HEAD]
    declared = re.match(r'"?sep=([!#-~\t ])"?[,;]*[\r\n]', head, re.I)
    separators = [declared[1]] if declared else [s for s in _SEPARATORS if s in head] or [","]
    rows = [row for separator in separators for row in _first_rows(head, separator)]
    rows += _first_rows(head, _NO_SEPARATOR) if wanted else []
    header = find_header([row for row in rows if not declared or row.line > 1], wanted)
    alike = [row for row in rows if row.separator == header.separator]
    above = "".join(islice(io.StringIO(head, newline=""), header.line))
    if len(header.cells) == 1:
        header, usual = header._replace(separator=_NO_SEPARATOR), 1  # 36,5 is one number here.
    else:
        widths = Counter(len(row.cells) for row in alike if row.line > header.line and row.width)
        usual = max(widths, key=widths.__getitem__, default=len(header.cells))
    return RawTable(
        split_columns(text[len(above) :], header, usual),
        header.line,
        [row.names for row in alike if row.line < header.line and row.width],
        header.separator,
    )


def _first_rows(head: str, separator: str) -> Iterator[HeaderRow]:
    reader = row_reader(head, separator)
    with suppress(csv.Error):  # Under the wrong separator a quotation may never end.
        for cells in islice(filter(None, reader), ROWS_SEARCHED):
            yield HeaderRow(reader.line_num, cells, separator)


def split_columns(body: str, header: HeaderRow, usual: int) -> list[Column]:
    """The text under the header, where most rows have `usual` cells."""
    content = body.rstrip("\x1a\x00").encode()
    if b'"' in content:
        content = with_sound_quotes(content, header.separator, header.line)
    most_rows = max(content.count(b"\n"), content.count(b"\r") if b"\r" in content else 0)
    require_shape(most_rows, max(usual, len(header.cells)))
    cells, odd = split_rows(content, header.separator, usual)
    width = len(header.cells)
    cells += [pa.repeat("", len(cells[0]))] * (width - usual)
    if odd:
        cells = with_odd_rows(cells, odd)
    lines = header.line + 1 + np.arange(len(cells[0]))
    if b'"' in content and most_rows >= len(lines):
        lines += breaks_above(cells)
    _require_no_spill(cells, odd, lines, header, usual)
    return [Column(name, each, lines) for name, each in zip(header.names, cells)]


def _require_no_spill(
    cells: list[Strings], odd: dict[int, list[str]], lines: Ints, header: HeaderRow, usual: int
) -> None:
    """A separator inside a cell pushes the rest of its row under the wrong names."""
    width = len(header.cells)
    spills = {
        int(at): usual
        for column in cells[width:]
        for at in np.flatnonzero(~is_empty(pc.utf8_trim_whitespace(column)))[:1]
    }
    long = {at: row for at, row in odd.items() if len(row) > width}
    # What is pushed out may be an empty cell, if the last column has those.
    may_hide = long and header.separator == "," and is_empty(cells[width - 1]).any()
    for at, row in long.items():
        if "".join(row[width:]).strip() or (may_hide and len(row) > usual and _has_cut_number(row)):
            spills[at] = len(row)
    if spills:
        raise ValueError(
            f"line {lines[min(spills)]} has {spills[min(spills)]} cells under a header of {width}; "
            f"a cell that holds {header.separator!r} needs quotation marks"
        )


def _has_cut_number(row: list[str]) -> bool:
    return any(left[-1:].isdigit() and right[:1].isdigit() for left, right in pairwise(row))


_START = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\s", re.I)
_DATA = re.compile(r"^[ \t]*@data\b.*\n?", re.I | re.M)
_QUOTED_VALUE = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_QUOTED_VALUE}|[^\s{{]+)", re.I | re.M)
_QUOTE_OR_COMMENT = re.compile(rf"(?<![^,\s])(?:{_QUOTED_VALUE}|%.*)")


def is_arff(text: str) -> bool:
    return _START.match(text) is not None


def read_arff(text: str) -> RawTable:
    text = re.sub(r"\r(?!\n)", "\n", text)  # As old Macs end a line.
    if not (data := _DATA.search(text)):
        raise ValueError("it has no @DATA line")
    names = [_unquoted(name) for name in _ATTRIBUTE.findall(text, 0, data.start())]
    if not names:
        raise ValueError("it has no @ATTRIBUTE line")
    body = text[data.end() :]
    if "{" in body and (sparse := re.compile(r"^[ \t]*\{", re.M).search(text, data.end())):
        raise ValueError(f"line {line_at(text, sparse.start())} is sparse; save the rows in full")
    if any(mark in body for mark in "'\"%"):
        body = _QUOTE_OR_COMMENT.sub(_as_csv, body)
    header = HeaderRow(line_at(text, data.start()), names, ",")
    return RawTable(
        split_columns(body, header, len(names)), header.line, decimal=".", laid_out=False
    )


def _unquoted(text: str) -> str:
    return re.sub(r"\\(['\"\\%])", r"\1", text[1:-1]) if text[0] in "'\"" else text


def _as_csv(found: re.Match[str]) -> str:
    return "" if found[0][0] == "%" else '"' + _unquoted(found[0]).replace('"', '""') + '"'

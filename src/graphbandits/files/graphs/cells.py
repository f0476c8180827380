"""Lines split into cells. Each distinct text is kept once, so ten million lines take seconds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbandits.core.arrays import Bools, Floats, Indices
from graphbandits.core.validation import LARGEST_NUMBER
from graphbandits.files.numbers import NumberCell, parse_numbers
from graphbandits.files.tokenizer import SPACES, split_lines

_BLOCK = 2**23
_LINES_SAMPLED = 100
_DECIMAL_COMMA = re.compile(r"[^\s,]+\s+[^\s,]+(\s+\d+(,\d+)?)+|\d+(,\d+)?(\s+\d+(,\d+)?)+")
_MISSING = 0
"""The code of an empty cell."""


@dataclass(frozen=True)
class TokenizedLines:
    """The rows that hold anything."""

    texts: Any
    """An Arrow array of the distinct texts, without the spaces around them."""
    codes: Indices
    """The place in `texts` of every cell, row after row."""
    starts: Indices
    widths: Indices
    filled: Indices
    """Each row's width up to its last cell that is not empty."""
    lines: Indices

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Bools) -> "TokenizedLines":
        parts = ("starts", "widths", "filled", "lines")
        return replace(self, **{part: getattr(self, part)[rows] for part in parts})

    def row(self, place: int, most: int = 1000) -> list[str]:
        start = self.starts[place]
        return self.spelled(self.codes[start : start + min(self.filled[place], most)])

    def column(self, place: int) -> Indices:
        codes = self.codes.take(self.starts + place, mode="clip")
        return np.where(place < self.widths, codes, _MISSING)

    def without_first_column(self) -> "TokenizedLines":
        return replace(self, starts=self.starts + 1, widths=self.widths - 1, filled=self.filled - 1)

    def spelled(self, codes: Indices) -> list[str]:
        return list(self.texts.take(codes).to_pylist())

    def code_of(self, text: str) -> int:
        """−1 if no cell has it."""
        return int(pc.index(self.texts, text).as_py())

    def distinct(self, codes: Indices) -> tuple[Indices, Indices]:
        """The codes that occur, in order of appearance, and the place of each cell among them."""
        present = np.zeros(len(self.texts), np.bool_)
        present[codes] = True
        firsts = np.full(len(self.texts), len(codes), np.int32)
        firsts[codes[::-1]] = np.arange(len(codes) - 1, -1, -1, dtype=np.int32)
        order = np.argsort(firsts, kind="stable")[: present.sum()].astype(np.int32)
        firsts[order] = np.arange(len(order))
        return order, firsts[codes]

    def weights(self, codes: Indices, lines: Indices, column: str) -> Floats:
        """The cells as numbers that are not negative."""
        distinct, places = self.distinct(codes)
        try:
            values = np.array(pc.cast(self.texts.take(distinct), pa.float64()))
        except pa.ArrowInvalid:
            firsts = np.unique(places, return_index=True)[1]
            cells = list(map(NumberCell, lines[firsts].tolist(), self.spelled(distinct)))
            commas = [cell for cell in cells if "," in cell.text]
            values = np.array(parse_numbers(cells, column, "," if commas else "."))
        for bad in np.flatnonzero(~((values >= 0) & (values <= LARGEST_NUMBER)))[:1]:
            raise ValueError(
                f"line {lines[np.argmax(places == bad)]} has the weight "
                f"{self.spelled(distinct[[bad]])[0]}, but it must be finite and not negative"
            )
        return np.asarray(values[places], np.float64)


def separator_of(text: str, comment: str) -> str:
    """Titles come first, so the later lines of a sample decide."""
    head = (line[0] for line in re.finditer(".+", text[:1_000_000]))
    rows = (line for line in head if line.strip() and not re.match(comment, line.lstrip()))
    lines = [line.strip(" ") for line in islice(rows, _LINES_SAMPLED)]
    later = [re.sub(r'"[^"]*"', "_", line) for line in lines[len(lines) // 2 :]]
    for separator in "\t;|,":
        holding = [line for line in later if separator in line]
        if separator == "\t" and len(holding) < len(later) and " " not in "".join(holding):
            continue  # Tabs on some lines and spaces on others.
        if separator == "," and all(map(_DECIMAL_COMMA.fullmatch, later)):
            continue
        if 2 * len(holding) >= len(later) > 0:
            return separator
    return SPACES


def split_cells(text: str, separator: str, comment: str) -> TokenizedLines:
    """`comment` matches the start of a line that is skipped."""
    chunks, counts, numbers = [pa.array([""])], [], []
    for lines, first in _blocks(text):
        bare = pc.utf8_trim_whitespace(lines)
        kept = pc.invert(pc.match_substring_regex(bare, f"^(?:{comment}|$)"))
        numbers.append(first + np.flatnonzero(kept).astype(np.int32))
        rows = split_lines(
            (bare if separator == SPACES else lines).filter(kept), separator, numbers[-1]
        )
        counts.append(np.asarray(pc.list_value_length(rows)))
        chunks.append(pc.utf8_trim_whitespace(rows.flatten()))
    encoded = pa.chunked_array(chunks).dictionary_encode()
    codes = np.concatenate([np.asarray(chunk.indices) for chunk in encoded.chunks])
    widths = np.concatenate(counts)
    starts = (1 + np.cumsum(widths) - widths).astype(np.int32)
    filled = widths
    if (codes[1:] == _MISSING).any():
        ends = np.where(codes == _MISSING, 0, np.arange(1, len(codes) + 1, dtype=np.int32))
        filled = np.maximum.reduceat(ends, starts) - starts
    texts = encoded.chunks[-1].dictionary
    cells = TokenizedLines(texts, codes, starts, widths, filled, np.concatenate(numbers))[
        filled > 0
    ]
    while len(cells) and not cells.column(0).any():
        cells = cells.without_first_column()
    return cells


def _blocks(text: str) -> Iterator[tuple[Any, int]]:
    start, first = 0, 1
    while start <= len(text):
        stop = text.find("\n", start + _BLOCK)
        stop = len(text) if stop < 0 else stop
        lines = pc.split_pattern(pa.array([text[start:stop]]), "\n").flatten()
        yield lines, first
        start, first = stop + 1, first + len(lines)

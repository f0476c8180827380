"""Numbers as people write them, with either decimal mark."""

import re
from collections.abc import Sequence
from typing import NamedTuple

MARKS = (".", ",")
_SPACERS = " '’\u00a0\u202f\u2009"
THOUSANDS = {".": "," + _SPACERS, ",": "." + _SPACERS}
"""The marks that may group digits, for each decimal mark."""


class NumberCell(NamedTuple):
    """A cell's text, and its line for errors."""

    line: int
    text: str


def _pattern(decimal: str) -> str:
    spacer, mark = f"[{THOUSANDS[decimal]}]", re.escape(decimal)
    grouped = rf"[1-9]\d{{0,2}}(?:{spacer}\d{{2,3}})*{spacer}\d{{3}}"
    exponent = r"[eE](?:\+?\d{1,2}|[-−]\d{1,3})"
    return rf"[-+−]?(?:(?:\d+|{grouped})(?:{mark}\d*)?|{mark}\d+)(?:{exponent})?"


PATTERNS = {mark: _pattern(mark) for mark in MARKS}
"""Written so that both `re` and Arrow's RE2 take them."""
_COMPILED = {mark: re.compile(PATTERNS[mark], re.ASCII) for mark in MARKS}
_PLAIN = {mark: str.maketrans(mark + "−", ".-", THOUSANDS[mark]) for mark in MARKS}


def read_number(text: str, decimal: str) -> float | None:
    return float(text.translate(_PLAIN[decimal])) if _COMPILED[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _COMPILED.values())


def quoted_cell(cell: NumberCell, column: str) -> str:
    holds = f"has {cell.text[:40]!r}" if cell.text else "is empty"
    return f"line {cell.line} {holds} in column {column!r}"


def parse_numbers(cells: Sequence[NumberCell], column: str, decimal: str) -> list[float]:
    """Every cell as a number, or an error that names the first line at fault."""
    values = [read_number(cell.text, decimal) for cell in cells]
    if unread := [cell for cell, value in zip(cells, values) if value is None]:
        first = min(unread)
        fault = "which mixes decimal marks" if is_number(first.text) else "where a number is needed"
        raise ValueError(f"{quoted_cell(first, column)}, {fault}")
    return [value or 0.0 for value in values]

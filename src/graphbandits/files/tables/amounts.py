"""Many cells as numbers under one decimal mark, each with any currency sign or unit."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbandits.core.arrays import Floats, Ints
from graphbandits.files.numbers import PATTERNS, THOUSANDS
from graphbandits.files.tables.strings import LETTERS, Strings, distinct, is_empty, joined, matching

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

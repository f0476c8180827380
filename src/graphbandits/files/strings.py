"""Arrow's arrays of text, as NumPy sees them."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbandits.core.arrays import Bools, Ints

Strings: TypeAlias = Any
"""A `pyarrow.StringArray` without nulls."""

LETTERS = "A-Za-zµÀ-ÖØ-öø-ۿぁ-힣"
"""For a character class. RE2 takes milliseconds to compile its own class of all letters."""


def marked(flags: Any) -> Bools:
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=np.bool_)


def matching(text: Strings, pattern: str) -> Bools:
    return marked(pc.match_substring_regex(text, pattern))


def is_empty(text: Strings) -> Bools:
    return ~marked(pc.binary_length(text))


def distinct(text: Strings) -> tuple[Ints, Strings]:
    """Each cell's place among the spellings, which are in order of first appearance."""
    encoded = text.dictionary_encode()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary


def joined(text: Strings) -> bytes:
    """All cells end to end, to rule something out without visiting each."""
    if not len(text):
        return b""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32)
    return bytes(memoryview(data)[ends[text.offset] : ends[text.offset + len(text)]])


def found_in(content: bytes, pattern: str) -> bool:
    return bool(
        matching(pa.array([content], pa.large_binary()).view(pa.large_string()), pattern)[0]
    )

"""The array types that kernels use, and how they are allocated."""

import math
import operator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphbandits._jit.memory import address_of

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Bools = NDArray[np.bool_]
Words = NDArray[np.uint64]

Array = TypeVar("Array", bound=NDArray[Any])

Record = TypeVar("Record")

_CACHE_LINE = 64


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Like `np.zeros`, on cache lines of its own, so that runs on other cores do not slow it."""
    size = math.prod(shape) if isinstance(shape, tuple | list) else operator.index(shape)
    size *= np.dtype(dtype).itemsize
    if size == 0:
        return np.empty(shape, dtype)
    memory = np.zeros(size + 4 * _CACHE_LINE, np.uint8)
    offset = 2 * _CACHE_LINE - address_of(memory) % _CACHE_LINE
    return np.ndarray(shape, dtype, memory, offset)


def cell(value: float = 0.0) -> Floats:
    """One number that changes during a run. A state record's own fields cannot be reassigned."""
    array = zeros(1)
    try:
        array[0] = value
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"a cell holds one float, not {value!r:.80}") from None
    return array


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def cells(record: type[Record], dtype: DTypeLike = np.float64) -> Record:
    """A record whose every field is a `cell`. They lie side by side in memory."""
    fields: tuple[str, ...] = record._fields  # type: ignore[attr-defined]
    return record(*zeros((len(fields), 1), dtype))

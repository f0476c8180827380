"""Arrays as memory: their addresses, and copies that compiled code can put back."""

import ctypes
import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.compile import intrinsic


@contextmanager
def without_collecting() -> Iterator[None]:
    """For work that makes millions of lasting objects, which the collector would visit often."""
    if not gc.isenabled():  # Whoever paused it, perhaps in another thread, will resume it.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def address_of(array: NDArray[Any]) -> int:
    """`array.ctypes.data`, ten times as fast: in NumPy's C struct, `data` follows the head."""
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


@intrinsic
def copy_bytes(target: int, source: int, size: int) -> None:
    ctypes.memmove(int(target), int(source), int(size))


class Snapshot(NamedTuple):
    """The contents of some arrays. It is valid for as long as they are alive."""

    contents: NDArray[np.uint8]
    spans: NDArray[np.int64]
    """For each array: its address, that of its copy in `contents`, and its size."""

    def restore(self) -> None:
        for row in range(len(self.spans)):
            copy_bytes(self.spans[row, 0], self.spans[row, 1], self.spans[row, 2])


def take_snapshot(arrays: Iterable[NDArray[Any]]) -> Snapshot:
    arrays = list(arrays)
    contents = np.frombuffer(b"".join(array.tobytes() for array in arrays), np.uint8)
    sizes = np.array([array.nbytes for array in arrays], np.int64)
    addresses = np.array([address_of(array) for array in arrays], np.int64)
    copies = address_of(contents) + np.cumsum(sizes) - sizes
    spans = np.column_stack([addresses, copies, sizes])
    spans.flags.writeable = False
    return Snapshot(contents, spans)


def changeable_arrays(record: Any) -> list[np.ndarray[Any, Any]]:
    """Each array that can be written to, once."""
    found, waiting, met = [], [record], set()
    while waiting:
        value = waiting.pop()
        if id(value) not in met:
            met.add(id(value))
            if isinstance(value, tuple):
                waiting += value
            elif isinstance(value, np.ndarray) and value.size and value.flags.writeable:
                found.append(value)
    return found

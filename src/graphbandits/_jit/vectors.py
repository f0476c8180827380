"""Operations that map onto single machine instructions. Each body says what the instruction does.

A vector is eight floats. LLVM uses whichever vector instructions the processor has.
"""

import math

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.compile import intrinsic
from graphbandits._jit.options import SWITCHED_OFF

WIDTH = 8
HAS_VECTORS = "vectors" not in SWITCHED_OFF
ONE = np.uint64(1)

Vector = NDArray[np.float64]


@intrinsic
def load(values: NDArray[np.float64], start: int) -> Vector:
    return values[start : start + WIDTH]


@intrinsic
def lower(first: Vector, second: Vector) -> Vector:
    return np.where(first < second, first, second)


@intrinsic
def least(first: Vector, second: Vector) -> float:
    return float(lower(first, second).min())


@intrinsic
def at_least(vector: Vector, floor: float) -> Vector:
    """Values below the floor become infinite."""
    return np.where(vector >= floor, vector, math.inf)


@intrinsic
def equal(vector: Vector, value: float) -> int:
    """A bit for each place that holds the value."""
    return int(np.packbits(vector == value, bitorder="little")[0])


@intrinsic
def multiply_add(a: float, b: float, c: float) -> float:
    """Compiled, it rounds once if the processor can."""
    return a * b + c


@intrinsic
def lowest_bit(word: np.uint64) -> int:
    """The place of the lowest set bit in a word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


@intrinsic
def bit(member: int) -> np.uint64:
    """A set member's bit within its word, which is word `member >> 6`."""
    return ONE << np.uint64(member & 63)

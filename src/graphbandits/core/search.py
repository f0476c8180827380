"""The lowest of the arms' scores."""

import math

import numpy as np

from graphbandits._jit import vectors
from graphbandits._jit.compile import kernel
from graphbandits._jit.vectors import HAS_VECTORS, WIDTH
from graphbandits.core.arrays import Floats
from graphbandits.core.rng import Rng

UNSEEN = -1e200
"""A finite score below all others, for arms that must be tried first."""

_SET_BITS = [[bit for bit in range(WIDTH) if mask >> bit & 1] for mask in range(2**WIDTH)]
_BIT_COUNT = np.array([len(bits) for bits in _SET_BITS], np.uint8)
_NTH_BIT = np.array([bits + [0] * (WIDTH - len(bits)) for bits in _SET_BITS], np.uint8)


@kernel
def _smallest_from(values: Floats, floor: float) -> float:
    last = len(values) - WIDTH
    if last < 0 or not HAS_VECTORS:
        least = math.inf
        for value in values:
            least = value if floor <= value < least else least
        return least
    # Values read twice do no harm, so the last eight need no loop of their own.
    even = odd = vectors.at_least(vectors.load(values, last), floor)
    for start in range(0, last, 2 * WIDTH):
        even = vectors.lower(vectors.at_least(vectors.load(values, start), floor), even)
        odd = vectors.lower(
            vectors.at_least(vectors.load(values, min(start + WIDTH, last)), floor), odd
        )
    return vectors.least(even, odd)


@kernel
def smallest(values: Floats) -> float:
    return _smallest_from(values, -math.inf)


@kernel
def smallest_above(values: Floats, floor: float) -> float:
    """Infinite if no value is above the floor."""
    return _smallest_from(values, np.nextafter(floor, math.inf))


@kernel
def _matches(values: Floats, start: int, value: float) -> int:
    """A bit for each of the eight values from `start` on that equals `value`."""
    last = len(values) - WIDTH
    if last >= 0 and HAS_VECTORS:
        return vectors.equal(vectors.load(values, min(start, last)), value) >> max(start - last, 0)
    bits = 0
    eight = values if HAS_VECTORS else values[start : start + WIDTH]
    for position in range(len(eight)):
        bits |= (eight[position] == value) << position
    return bits


@kernel
def lowest(scores: Floats, rng: Rng) -> tuple[int, int]:
    """The position of the lowest score, with ties broken at random, and how many were tied."""
    least = smallest(scores)
    ties = start = bits = 0
    for block in range(0, len(scores), WIDTH):
        found = _matches(scores, block, least)
        ties += _BIT_COUNT[found]
        start, bits = (block, found) if found else (start, bits)
    skip = 0
    if ties > 1:
        skip, start, bits = rng.below(ties), 0, _matches(scores, 0, least)
        while skip >= _BIT_COUNT[bits]:
            skip, start = skip - _BIT_COUNT[bits], start + WIDTH
            bits = _matches(scores, start, least)
    return start + _NTH_BIT[bits, skip], max(ties, 1)

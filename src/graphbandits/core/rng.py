"""Random streams whose whole state is one word in an array.

The generator is SplitMix64 (Steele, Lea and Flood 2014). Its n-th output is a hash of n, so a
stream can jump to any place at no cost. Environments use that to draw the loss of an arm in a
round without drawing the others, and to give every learner the same luck.
"""

import hashlib
import math
import secrets
import struct
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, large_kernel
from graphbandits.core.arrays import Floats, Words, zeros
from graphbandits.core.validation import whole_number

_STEP = np.uint64(0x9E3779B97F4A7C15)
_ARM_STEP = np.uint64(0xD1342543DE82EF95)
_TAIL = 3.6541528853610088  # Where the tail starts in a ziggurat of 256 layers.


class Rng(NamedTuple):
    """The source of randomness for learners and environments, compiled or not."""

    state: Words

    def uniform(self) -> float:
        """Uniform on [0, 1)."""
        return _uniform(self.state)

    def below(self, count: int) -> int:
        """Uniform on 0, …, count − 1."""
        return int(_uniform(self.state) * count)

    def normal(self) -> float:
        """Standard normal."""
        return _normal(self.state)

    def gamma(self, shape: float) -> float:
        """Gamma with a positive shape and scale 1."""
        return _gamma(self.state, shape)

    def gamma_from(self, offset: float, spread: float) -> float:
        """`gamma` for a shape of at least 1, given `gamma_terms(shape)`."""
        return _squeezed(self.state, offset, spread)

    def beta(self, a: float, b: float) -> float:
        """A draw from Beta(a, b)."""
        first = _gamma(self.state, a)
        return first / (first + _gamma(self.state, b))

    def seek(self, key: int, t: int, arm: int) -> None:
        """Go to the draws that belong to an arm in a round."""
        _seek(self.state, key, t, arm)


def new_rng(key: int) -> Rng:
    state = zeros(1, np.uint64)
    state[0] = key
    return Rng(state)


class Keys(NamedTuple):
    """The independent streams of one run."""

    learner: int
    losses: int
    graph: int
    noise: int
    setup: int


def keys_for(seed: int, run: int = 0) -> Keys:
    digest = hashlib.blake2b(f"{seed} {run}".encode(), digest_size=40).digest()
    return Keys(*[word >> 1 for word in struct.unpack("<5Q", digest)])


def settled_seed(seed: int | None) -> int:
    """The seed given, checked, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0)


@kernel
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _seek(state: Words, key: int, t: int, arm: int) -> None:
    state[0] = _mix(np.uint64(key) + np.uint64(t) * _STEP) + np.uint64(arm) * _ARM_STEP


@kernel
def _bits(state: Words) -> np.uint64:
    state[0] += _STEP
    return _mix(state[0])


@kernel
def _uniform(state: Words) -> float:
    return float(np.int64(_bits(state) >> np.uint64(11))) * 2.0**-53


def _ziggurat_widths() -> Floats:
    """The right edges of 256 layers of equal area under exp(−x²/2), from the base up."""
    base_height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * base_height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / base_height, _TAIL]
    for _ in range(254):
        widths.append(
            math.sqrt(-2 * math.log(area / widths[-1] + math.exp(-(widths[-1] ** 2) / 2)))
        )
    return np.array([*widths, 0.0])


_WIDTHS = _ziggurat_widths()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)


@kernel
def _normal(state: Words) -> float:
    """The ziggurat method (Marsaglia and Tsang 2000)."""
    while True:
        bits = _bits(state)
        layer = np.int64(bits & np.uint64(255))
        x = float(np.int64(bits) >> 11) * 2.0**-52 * _WIDTHS[layer]
        if abs(x) < _WIDTHS[layer + 1]:
            return float(x)
        if layer == 0:
            return math.copysign(_normal_tail(state), x)
        height = _HEIGHTS[layer] + _uniform(state) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        if height < math.exp(-0.5 * x * x):
            return float(x)


@large_kernel
def _normal_tail(state: Words) -> float:
    while True:
        excess = -math.log1p(-_uniform(state)) / _TAIL
        if -2.0 * math.log1p(-_uniform(state)) > excess * excess:
            return _TAIL + excess


@kernel
def _gamma(state: Words, shape: float) -> float:
    if not 0.0 < shape < math.inf:
        return math.nan
    boost = 1.0
    if shape < 1.0:
        boost = (1.0 - _uniform(state)) ** (1.0 / shape)
        shape += 1.0
    return boost * _squeezed(state, *gamma_terms(shape))


@kernel
def gamma_terms(shape: float) -> tuple[float, float]:
    return shape - 1.0 / 3.0, 1.0 / math.sqrt(9.0 * shape - 3.0)


@kernel
def _squeezed(state: Words, d: float, c: float) -> float:
    """Marsaglia and Tsang's (2000) squeeze method."""
    while True:
        x = _normal(state)
        root = 1.0 + c * x
        v = root * root * root
        u = _uniform(state)
        square = x * x
        if root > 0.0 and (
            u < 1.0 - 0.0331 * square * square
            or math.log(u) < 0.5 * square + d * (1.0 - v + math.log(v))
        ):
            return d * v

"""An exponential function that the compiler can vectorise."""

import math

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits._jit.vectors import multiply_add

_LOG2_E = 1 / math.log(2)
_LN2_HIGH = math.ldexp(round(math.ldexp(math.log(2), 32)), -32)
_LN2_LOW = -4.2009150726810846e-11  # ln 2 − _LN2_HIGH
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest integer in the low bits.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@kernel
def exp(x: float) -> float:
    """e^x to about one unit in the last place; 0 below −700, and e^700 above 700.

    The C library's `exp` is a call that stops a loop from vectorising.
    """
    bounded = min(max(x, -700.0), 700.0)
    rounded = multiply_add(bounded, _LOG2_E, _ROUNDER)
    twos = _ROUNDER - rounded
    rest = multiply_add(twos, _LN2_LOW, multiply_add(twos, _LN2_HIGH, bounded))
    series = 0.0
    for coefficient in _TAYLOR:
        series = multiply_add(series, rest, coefficient)
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return float(series * power) if x >= -700.0 else 0.0


@kernel
def logistic(z: float) -> float:
    return 1.0 / (1.0 + exp(-z))

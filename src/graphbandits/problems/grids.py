"""Actions to choose from, judged by a series' opening rows alone."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats

OPENING = 28
GROWTH = 50
"""A grid reaches this many times the opening's largest value."""
_FINEST_SHARE = 0.02
_TIME_LIMITS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


class ActionGrid(NamedTuple):
    wide: list[float]
    near: list[float]
    """Up to twice the opening's largest value, for learners that have to try every action."""
    top: float
    """The most to expect, for now."""


def opening_length(values: Floats) -> int:
    """It holds at least three values above zero. That may take the whole series."""
    positive = np.flatnonzero(values > 0)
    return max(
        min(OPENING, len(values) // 5), positive[2] + 1 if len(positive) > 2 else len(values)
    )


def amounts_grid(opening: Floats, most: float = math.inf) -> ActionGrid:
    """Round steps that grow with the amount, whole where the values are."""
    # An outlier would make the steps coarse.
    top = min(
        float(opening.max()), 4 * float(np.quantile(opening[opening > 0], 0.75)), most or math.inf
    )
    least_step = max(_FINEST_SHARE * top / 2, float(np.all(opening % 1 == 0)))
    amounts = [0.0]
    while amounts[-1] < min(GROWTH * top, most):
        step = _round_step(max(least_step, _FINEST_SHARE * amounts[-1]))
        amounts.append(float(f"{(math.floor(amounts[-1] / step + 1e-9) + 1) * step:.12g}"))
    return _grid(amounts, top, most)


def limits_grid(opening: Floats, cut_off: Bools, most: float = math.inf) -> ActionGrid:
    """Ten limits to each power of ten. None lies beyond where the log's own limit stopped jobs."""
    top, finished = float(opening.max()), opening[~cut_off]
    if cut_off.any() and not np.any(finished > opening[cut_off].max()):
        most = min(most, top)
    shortest = min(float(opening[opening > 0].min()) / 2, top / 100)
    powers = range(
        math.floor(math.log10(max(shortest, top / 1e6))), math.ceil(math.log10(GROWTH * top))
    )
    limits = [float(f"{digit}e{power}") for power in powers for digit in _TIME_LIMITS]
    return _grid(limits, top, most)


def _grid(amounts: list[float], top: float, most: float) -> ActionGrid:
    capped = sorted({min(amount, most) for amount in amounts})
    wide = [int(amount) if float(amount).is_integer() else amount for amount in capped]
    return ActionGrid(wide, wide[: max(int(np.searchsorted(wide, 2 * top)) + 1, 2)], 1.5 * top)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least * (1 - 1e-9))

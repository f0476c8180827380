"""Confidence sequences: intervals that hold at every length of the log at once.

Take terms Z ≥ −k whose means, given the past, are at most m_t, and any guesses ẑ ≤ 1 made from
the past. With ξ = (Z − ẑ)/(k + 1) ≥ −1 and ψ(λ) = −ln(1 − λ) − λ, the inequality
exp(λξ − ψ(λ) ξ²) ≤ 1 + λξ makes

    exp(λ Σ (Z − m_t)/(k + 1) − ψ(λ) Σ ξ²)

a supermartingale for each λ in (0, 1), and so is a mean of several. It passes 1/δ with
probability δ at most, which bounds the mean of the m_t from below. Z needs no upper bound, and the
m_t may drift. The construction is that of Waudby-Smith, Wu, Ramdas, Karampatziakis and Mineiro
(2022), with a grid of λ in place of their continuous mixture.
"""

import math
from collections.abc import Sequence

import numpy as np

from graphbandits.core.arrays import Floats

_BETS = np.array([0.93, 0.75, *0.5 ** np.arange(1, 11)])
_COSTS = -np.log1p(-_BETS) - _BETS


def lower_bound(versions: Sequence[tuple[Floats, float]], miss: float) -> float:
    """Of a mean from 0 to 1. Each version is a series of terms, and how far below 0 they go."""
    rounds = len(versions[0][0])
    if not rounds:
        return 0.0
    heights, slopes = [], []
    for terms, depth in versions:
        totals = terms.cumsum()
        guesses = np.minimum(np.append(0.5, 0.5 + totals[:-1]) / np.arange(1, rounds + 1), 1.0)
        squares = np.square(terms - guesses).sum()
        heights.append(_BETS * totals[-1] / (depth + 1) - _COSTS * squares / (depth + 1) ** 2)
        slopes.append(_BETS * rounds / (depth + 1))
    slope = np.concatenate(slopes)
    height = np.concatenate(heights) + math.log(miss / len(slope))
    # The logarithm of the sum is convex and falling, so Newton's method rises to its root.
    bound = float((height / slope).max())
    for _ in range(8):
        shares = np.exp(height - slope * bound)
        bound += math.log(shares.sum()) * shares.sum() / (shares @ slope)
    return min(max(bound, 0.0), 1.0)


def interval(least: Floats, most: Floats, miss: float) -> tuple[float, float]:
    """For the mean of values from 0 to 1, each of which lies between its `least` and `most`."""
    return lower_bound([(least, 0)], miss / 2), 1 - lower_bound([(1 - most, 0)], miss / 2)

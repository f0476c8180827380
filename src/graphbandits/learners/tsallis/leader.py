"""The distribution p that minimises η ⟨p, L⟩ − Σ p(i)^q / (1 − q), for total loss estimates L.

It is p(i) = (z(i) + u)^−k, with k = 1/(1 − q), z = η (L − min L)(1 − q)/q, and the u ≥ 1 that
makes the sum s equal 1. As s^(−1/k) is concave in u and nearly straight, Newton's method finds it.
"""

import math
from typing import NamedTuple

from graphbandits._jit.compile import large_kernel, reduction
from graphbandits.core.arrays import Bools, Floats, cell, zeros
from graphbandits.core.exp import exp
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import smallest

_MOST_STEPS = 50
_SMALL_STEP = 1e-6  # Taken along the tangents, it leaves an error of about its square.


class Leader(NamedTuple):
    q: float
    estimates: Floats
    shift: Floats
    """The last round's u, from which the next search starts."""
    slopes: Floats

    def play(self, turn: Turn, rate: float) -> int:
        """Draw an arm and report its probability. All of p goes into the decision's notes."""
        chances = turn.notes
        self.solve(rate, chances)
        if turn.available.is_on():
            _renormalise(chances, turn.available.allowed)
        for i in range(len(turn.chances)):
            turn.chances[i] = chances[i]
        arm, rest = 0, turn.rng.uniform()
        for i in range(len(chances)):
            if chances[i] > 0.0:
                arm, rest = i, rest - chances[i]
                if rest < 0.0:
                    break
        turn.report(chances[arm])
        return arm

    def keep_pace(self, feedback: Feedback) -> None:
        for arm in feedback.asleep:
            self.estimates[arm] += feedback.usual_loss

    def solve(self, rate: float, out: Floats) -> None:
        k, base = 1.0 / (1.0 - self.q), smallest(self.estimates)
        scale, shift, total, slope = rate / (k * self.q), self.shift[0], 1.0, 1.0
        for _ in range(_MOST_STEPS):
            total, slope = _powers(self.estimates, base, scale, shift, k, out, self.slopes)
            if abs(total - 1.0) < _SMALL_STEP:
                break
            root = math.sqrt(total) if k == 2.0 else math.pow(total, 1.0 / k)
            shift = max(shift + total * (root - 1.0) / slope, 1.0)
        step = (total - 1.0) / slope
        for i in range(len(out)):
            out[i] = min(out[i] - step * self.slopes[i], 1.0)
        self.shift[0] = shift


def new_leader(arms: int, q: float) -> Leader:
    return Leader(float(q), zeros(arms), cell(arms ** (1 - q)), zeros(arms))


@large_kernel
def _renormalise(chances: Floats, allowed: Bools) -> None:
    total = 0.0
    for i in range(len(chances)):
        chances[i] = max(chances[i], 1e-300) if allowed[i] else 0.0
        total += chances[i]
    for i in range(len(chances)):
        chances[i] /= total


@reduction
def _powers(
    estimates: Floats,
    base: float,
    scale: float,
    shift: float,
    k: float,
    out: Floats,
    slopes: Floats,
) -> tuple[float, float]:
    """Fill in (z + u)^−k and (z + u)^−(k + 1), and return their sums."""
    for i in range(len(out)):
        slopes[i] = 1.0 / (scale * (estimates[i] - base) + shift)
    if k == 2.0:
        for i in range(len(out)):
            out[i] = slopes[i] * slopes[i]
    else:
        for i in range(len(out)):
            out[i] = math.log(slopes[i])
        for i in range(len(out)):  # Apart from the logarithms, so that it vectorises.
            out[i] = exp(k * out[i])
    total = slope = 0.0
    for i in range(len(out)):
        slopes[i] *= out[i]
        total += out[i]
        slope += slopes[i]
    return total, slope

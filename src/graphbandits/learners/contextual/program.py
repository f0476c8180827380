"""SquareCB.G's convex program, by a primal-dual interior-point method.

With gaps g = γ (f − min f) and q = Gᵀp, it minimises over the simplex

    γ dec(p) = p·g + Σ p(j)²/q(j) + max_a c(a),    c(a) = (1 − 2 p(a))/q(a) − g(a).

The maximum is a level w with slacks w − c(a). Slacks and p get logarithmic barriers, and w is
always the best for p, so every point is feasible and a line search on the barrier is safe.
"""

import math
from typing import NamedTuple

from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Floats, zeros
from graphbandits.learners.contextual.packed import (
    add_outer,
    add_scaled,
    dot,
    dots,
    factorise,
    solve,
    triangle,
)

TOLERANCE = 1e-6
"""Of 1 + γ dec: the duality gap at which it stops."""
_MOST_STEPS = 200
_TO_BOUNDARY = 0.99
_DUAL_RANGE = 30.0  # Duals stay within this factor of the central path's.


class Workspace(NamedTuple):
    """The solver's vectors, each with an entry for every arm."""

    seen: Floats
    """q, the probability of seeing each arm."""
    slacks: Floats
    prices: Floats
    floors: Floats
    """The dual of p ≥ 0, as `prices` is of the slacks."""
    step: Floats
    ones: Floats
    slope: Floats
    pull: Floats
    row: Floats
    trial: Floats
    rises: Floats


class Program(NamedTuple):
    """The arrays of the solver."""

    revealers: Floats
    """Entry (j, i) is the probability that playing i reveals j."""
    gaps: Floats
    chances: Floats
    work: Workspace
    hessian: Floats


def new_program(arms: int) -> Program:
    hessian = zeros(arms * (arms + 1) // 2)
    work = Workspace(*zeros((len(Workspace._fields), arms)))
    return Program(zeros((arms, arms)), zeros(arms), zeros(arms), work, hessian)


@large_kernel
def minimise(
    revealers: Floats, gaps: Floats, chances: Floats, work: Workspace, hessian: Floats, size: int
) -> None:
    """Over the first `size` arms, each of which is revealed by some. `chances` gets the answer."""
    slacks, prices, floors = work.slacks, work.prices, work.floors
    step, trial = work.step, work.trial
    total, barrier = 0.0, 1.0
    for arm in range(size):
        chances[arm] = 1.0 / (size + gaps[arm])
        total += chances[arm]
        barrier = max(barrier, 0.1 * math.sqrt(gaps[arm]) / size)
    for arm in range(size):
        chances[arm] /= total
        prices[arm], floors[arm] = 1.0 / size, barrier / chances[arm]
    merit, value = _merit(revealers, gaps, chances, work, size, barrier)
    for _ in range(_MOST_STEPS):
        for arm in range(size):
            prices[arm] = min(_near(prices[arm], barrier / slacks[arm]), 1.0)
            floors[arm] = _near(floors[arm], barrier / chances[arm])
        fall = _direction(revealers, gaps, chances, work, hessian, size, barrier)
        if not 0.0 < fall < math.inf:
            fall = 0.0
        length = _move_duals(chances, work, size, barrier) if fall else 0.0
        while length > 1e-6:
            for arm in range(size):
                trial[arm] = chances[arm] + length * step[arm]
            reached, value = _merit(revealers, gaps, trial, work, size, barrier)
            if reached <= merit - 0.01 * length * fall:
                merit = reached
                add_scaled(chances, step, size, length)
                break
            length *= 0.5
        if length <= 1e-6 or fall < size * barrier:
            is_last = 2.0 * size * barrier < TOLERANCE * (1.0 + value)
            if is_last and (length <= 1e-6 or fall < 0.1 * size * barrier):
                return
            barrier *= 1.0 if is_last else 0.1
            merit, value = _merit(revealers, gaps, chances, work, size, barrier)


@large_kernel
def _near(dual: float, central: float) -> float:
    return min(max(dual, central / _DUAL_RANGE), central * _DUAL_RANGE)


@large_kernel
def _merit(
    revealers: Floats, gaps: Floats, chances: Floats, work: Workspace, size: int, barrier: float
) -> tuple[float, float]:
    """The objective with its barriers, and without. It sets q and the slacks."""
    seen, slacks, value, highest = work.seen, work.slacks, 0.0, -math.inf
    dots(revealers, chances, size, seen[:size])
    for arm in range(size):
        value += chances[arm] * (gaps[arm] + chances[arm] / seen[arm])
        slacks[arm] = (1.0 - 2.0 * chances[arm]) / seen[arm] - gaps[arm]
        highest = max(highest, slacks[arm])
    margin = barrier
    for _ in range(50):  # Newton's method on 1/Σ(1/slack) = barrier, which is concave.
        total = squares = 0.0
        for arm in range(size):
            share = barrier / (highest - slacks[arm] + margin)
            total, squares = total + share, squares + share * share
        margin += barrier * total * (total - 1.0) / squares
        if total < 1.0 + 1e-7:
            break
    logarithms = 0.0
    for arm in range(size):
        slacks[arm] = highest - slacks[arm] + margin
        logarithms += math.log(slacks[arm] * chances[arm])
    return value + highest + margin - barrier * logarithms, value + highest


@large_kernel
def _direction(
    revealers: Floats,
    gaps: Floats,
    chances: Floats,
    work: Workspace,
    hessian: Floats,
    size: int,
    barrier: float,
) -> float:
    """Set Newton's step and what it adds to the slacks, and return the fall that it promises."""
    seen, slacks, prices, rises = work.seen, work.slacks, work.prices, work.rises
    step, ones, slope, pull, row = work.step, work.ones, work.slope, work.pull, work.row
    for place in range(triangle(size)):
        hessian[place] = 0.0
    for arm in range(size):
        slope[arm], pull[arm], ones[arm] = gaps[arm] - barrier / chances[arm], 0.0, 1.0
    stiffness = 0.0
    for arm in range(size):
        # Every term of this arm depends on p(arm) and q(arm) alone.
        p, inverse, price = chances[arm], 1.0 / seen[arm], prices[arm]
        by_p, by_q = -2.0 * inverse, (2.0 * p - 1.0) * inverse * inverse
        central, stiff = barrier / slacks[arm], price / slacks[arm]
        slope[arm] += 2.0 * p * inverse + central * by_p
        add_scaled(slope, revealers[arm], size, central * by_q - p * p * inverse * inverse)
        pull[arm] += stiff * by_p
        add_scaled(pull, revealers[arm], size, stiff * by_q)
        stiffness += stiff
        excess = (p - price) * (p - price) + price * (1.0 - price)
        in_q = 2.0 * excess * inverse * inverse * inverse + stiff * by_q * by_q + 1e-300
        across = (p - price) * inverse * by_p + stiff * by_p * by_q
        in_p = 2.0 * inverse + stiff * by_p * by_p - across * across / in_q
        for other in range(size):
            row[other] = revealers[arm, other]
        row[arm] += across / in_q
        add_outer(hessian, row, size, in_q)
        hessian[triangle(arm) + arm] += max(in_p, 0.0) + work.floors[arm] / p
    add_outer(hessian, pull, size, -1.0 / stiffness)
    factorise(hessian, size)
    level = dot(slope, chances, size)  # A constant slope is idle on the simplex, and would cancel.
    for arm in range(size):
        step[arm], row[arm] = level - slope[arm], 1.0
    solve(hessian, size, step)
    solve(hessian, size, ones)
    add_scaled(step, ones, size, -dot(step, row, size) / dot(ones, row, size))
    dots(revealers, step, size, rises[:size])
    lift = dot(pull, step, size) / stiffness
    for arm in range(size):
        by_q = (2.0 * chances[arm] - 1.0) / seen[arm]
        rises[arm] = lift - (by_q * rises[arm] - 2.0 * step[arm]) / seen[arm]
    return -dot(slope, step, size)


@large_kernel
def _move_duals(chances: Floats, work: Workspace, size: int, barrier: float) -> float:
    """Returns the longest step that keeps p well inside the simplex."""
    step, prices, floors, length = work.step, work.prices, work.floors, 1.0
    for arm in range(size):
        prices[arm] = (barrier - prices[arm] * work.rises[arm]) / work.slacks[arm]
        floors[arm] = (barrier - floors[arm] * step[arm]) / chances[arm]
        if step[arm] < 0.0:
            length = min(length, -_TO_BOUNDARY * chances[arm] / step[arm])
    return length

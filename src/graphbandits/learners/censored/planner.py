"""From a distribution of the hidden value to each action's expected payoff.

A problem's cuts divide the values into cells. A distribution is given as `below`, whose entry c is
the chance that the value lies in a cell before c.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits._jit.compile import kernel, large_kernel
from graphbandits.core.arrays import Bools, Floats, read_only, zeros
from graphbandits.problems.censored import CensoredProblem, PayoffRules


class ValueCells(NamedTuple):
    """The hidden value's range, cut where an action could tell values apart."""

    cuts: Floats
    typical: Floats
    """For each hidden value and cell, the mean of the values seen there."""
    seen: Floats

    def holding(self, value: float) -> int:
        return count_to(self.cuts, value)

    def span(self, place: int, low: float, high: float) -> tuple[int, int]:
        """The cells that the value may lie in, as a range. An exact value is noted."""
        first = self.holding(low)
        if low < high:
            return first, self.holding(high) + 1
        self.seen[place, first] += 1.0
        self.typical[place, first] += (low - self.typical[place, first]) / self.seen[place, first]
        return first, first + 1


class PiecewisePlanner(NamedTuple):
    """For payoffs that are linear in the value below, inside and above the action's own cell."""

    lines: Floats
    """By hidden value, term, line and arm. Term 0 is the constant, and the others multiply the
    open terms. The lines are an intercept and a slope for each of the three pieces."""
    sums: Floats

    def add_expected_payoffs(
        self, below: Floats, typical: Floats, context: Floats, place: int, expected_payoffs: Floats
    ) -> None:
        sums, total, terms = self.sums, 0.0, self.lines.shape[1]
        for cell in range(len(typical)):
            total += (below[cell + 1] - below[cell]) * typical[cell]
            sums[cell + 1] = total
        for term in range(terms):
            line = self.lines[place, term]
            factor = context[len(context) + term - terms] if term else 1.0
            for arm in range(len(expected_payoffs)):
                expected_payoffs[arm] += factor * (
                    line[0, arm] * below[arm]
                    + line[1, arm] * sums[arm]
                    + line[2, arm] * (below[arm + 1] - below[arm])
                    + line[3, arm] * (sums[arm + 1] - sums[arm])
                    + line[4, arm] * (1.0 - below[arm + 1])
                    + line[5, arm] * (total - sums[arm + 1])
                )


class TablePlanner(NamedTuple):
    """For any payoffs."""

    payoffs: Floats
    """A row for each cell."""

    def add_expected_payoffs(
        self, below: Floats, typical: Floats, context: Floats, place: int, expected_payoffs: Floats
    ) -> None:
        for cell in range(len(self.payoffs)):
            chance, row = below[cell + 1] - below[cell], self.payoffs[cell]
            for arm in range(len(expected_payoffs)):
                expected_payoffs[arm] += chance * row[arm]


def new_planner(problem: CensoredProblem) -> PiecewisePlanner | TablePlanner:
    if problem.payoffs is not None:
        return TablePlanner(read_only(problem.payoffs.T.copy()))
    cuts, arms, terms = problem.cuts, len(problem.amounts), len(problem.terms)
    step = abs(cuts[-1]) or 1.0
    edges = np.concatenate([[cuts[0] - step], cuts, [cuts[-1] + step]])
    start, stop = edges[:arms], edges[1 : arms + 1]
    inside = ((3 * start + stop) / 4, (start + 3 * stop) / 4)
    probes = np.array([start - 2 * step, start - step, *inside, stop + step, stop + 2 * step])
    payoffs = zeros((problem.depth, 1 + terms, 6, arms))
    Call(_probe, problem.rules, problem.amounts, probes, np.eye(1 + terms, terms, -1), payoffs)()
    payoffs[:, 1:] -= payoffs[:, :1].copy()
    widths = np.maximum(probes[1::2] - probes[::2], 1e-300)
    payoffs[:, :, 1::2] = (payoffs[:, :, 1::2] - payoffs[:, :, ::2]) / widths
    payoffs[:, :, ::2] -= payoffs[:, :, 1::2] * probes[::2]
    return PiecewisePlanner(read_only(payoffs), zeros(len(cuts) + 2))


def _probe(
    rules: PayoffRules, amounts: Floats, values: Floats, contexts: Floats, payoffs: Floats
) -> int:
    for place, term, probe, arm in np.ndindex(payoffs.shape):
        action, value = float(amounts[arm]), float(values[probe, arm])
        payoffs[place, term, probe, arm] = rules.payoff(action, value, contexts[term], place)
    return DONE


def new_cells(problem: CensoredProblem) -> ValueCells:
    cuts = problem.cuts
    starts = np.append(min(0.0, np.nextafter(cuts[0], -math.inf)), cuts)
    stops = np.append(cuts, cuts[-1] + (0.01 * abs(cuts[-1]) or 1.0))
    # A cell with room for just one whole number most likely holds just that.
    whole = np.ceil(starts)
    holds_one = (whole < stops) & (whole + 1 >= stops)
    typical, seen = (zeros((problem.depth, len(starts))) for _ in range(2))
    typical[:] = np.where(
        holds_one, whole, np.minimum((starts + stops) / 2, np.nextafter(stops, -math.inf))
    )
    seen[:] = 0.5
    return ValueCells(cuts, typical, seen)


@kernel
def count_to(rising: Floats, value: float) -> int:
    """How many of the numbers are at most the value."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] <= value else (low, middle)
    return low


@kernel
def best_of(expected_payoffs: Floats, first: int) -> int:
    """The first arm, from `first` on, whose expected payoff is the highest."""
    best, most = first, expected_payoffs[first]
    for arm in range(first + 1, len(expected_payoffs)):
        if expected_payoffs[arm] > most:
            best, most = arm, expected_payoffs[arm]
    return best


@large_kernel
def best_among(expected_payoffs: Floats, first: int, allowed: Bools) -> int:
    """The same among the arms allowed. If there is none, arm 0."""
    best, most = 0, -math.inf
    for arm in range(len(expected_payoffs) - 1, first - 1, -1):
        if allowed[arm] and not expected_payoffs[arm] < most:
            best, most = arm, expected_payoffs[arm]
    return best

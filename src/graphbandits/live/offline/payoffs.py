"""What each arm of a hidden-value problem may have earned, given what an action showed."""

import math

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, read_only
from graphbandits.core.validate import LARGEST_NUMBER
from graphbandits.problems.custom import Custom
from graphbandits.problems.hidden import Book, ValueProblem


def payoff_bounds(problem: ValueProblem, shown: Floats) -> tuple[Floats, Floats]:
    """The least and the most, by round and arm.

    Each row of `shown` has an amount played, hidden values that fit its outcome, and the terms.
    An amount of NaN showed nothing.
    """
    distinct, places = np.unique(shown, axis=0, return_inverse=True)
    tried = problem.values if isinstance(problem, Custom) else np.zeros(0)
    ends = (tried[0], tried[-1]) if len(tried) else (0.0, min(problem.book.ceiling, LARGEST_NUMBER))
    bounds = np.zeros((2, len(distinct), len(problem.amounts)))
    rows = np.ascontiguousarray(distinct)
    Call(_fill, problem.book, rows, problem.depth, read_only(tried), np.array(ends), bounds)()
    return bounds[0][places.ravel()], bounds[1][places.ravel()]


def _fill(book: Book, rows: Floats, depth: int, tried: Floats, ends: Floats, out: Floats) -> int:
    """Our payoffs are linear on either side of the action. A user's is tried at all its values."""
    for row in range(len(rows)):
        terms = rows[row][1 + depth :]
        for place in range(depth):
            low, high = ends[0], ends[1]
            if not math.isnan(rows[row, 0]):
                low, high = book.rules.bounds(rows[row, 0], rows[row, 1 + place])
            if low != high:
                high = min(high, max(ends[1], low))
                low = min(max(low, ends[0]), high)
            for arm in range(len(book.amounts)):
                action, least, most = book.amounts[arm], math.inf, -math.inf
                for n in range(5 + (len(tried) if low != high else 0)):
                    if n < 2:
                        value = high if n else low
                    elif n < 5:
                        value = np.nextafter(action, action + (n - 3) * LARGEST_NUMBER)
                    else:
                        value = tried[n - 5]
                    if low <= value <= high:
                        payoff = book.rules.payoff(action, value, terms, place)
                        least, most = min(least, payoff), max(most, payoff)
                out[0, row, arm] += least
                out[1, row, arm] += most
    return DONE

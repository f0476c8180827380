"""Linear and integer programs, solved by HiGHS within a time limit."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphbandits.core.arrays import Bools
from graphbandits.graphs.measures.clock import Clock
from graphbandits.graphs.measures.links import Matrix
from graphbandits.graphs.measures.measure import SearchResult

MOST_ENTRIES = 100_000
"""On larger programs HiGHS can pass its time limit by more than a second."""
_MOST_FOR_INTERIOR_POINT = 2500
_TOLERANCE = 1e-4


class IntegerSolution(NamedTuple):
    """A proved lower bound, and the best solution found."""

    least: int
    """No solution has fewer columns."""
    chosen: Bools | None


def is_solvable(rows: Matrix, clock: Clock) -> bool:
    return clock.left == math.inf or (rows.nnz <= MOST_ENTRIES and clock.left > 0)


def least_mass(rows: Matrix, clock: Clock) -> SearchResult | None:
    """Put as little mass on the columns as gives each row a total of 1."""
    if not is_solvable(rows, clock):
        return None
    from scipy.optimize import linprog

    # The interior-point method is faster, but reads no clock while it factorises a large basis,
    # and takes a limit that presolving has used up for no limit.
    interior = min(rows.shape) <= _MOST_FOR_INTERIOR_POINT and clock.left > 0.05
    solution = _interruptibly(
        linprog,
        np.ones(rows.shape[1]),
        A_ub=-rows.astype(np.float64),
        b_ub=-np.ones(rows.shape[0]),
        method="highs-ipm" if interior else "highs-ds",
        options={"time_limit": clock.left, "presolve": not interior},
    )
    if solution.x is None or not solution.success:
        return None
    # Scaling both sides to feasibility makes the bounds hold whatever the solver's tolerances.
    mass, prices = np.maximum(solution.x, 0), np.maximum(-solution.ineqlin.marginals, 0)
    mass /= (rows @ mass).min()
    return SearchResult(float(prices.sum() / (prices @ rows).max()), float(mass.sum()), mass)


def whole_below(bound: float) -> int:
    return math.floor(bound + _TOLERANCE)


def whole_above(bound: float) -> int:
    return math.ceil(bound - _TOLERANCE)


def fewest_columns(rows: Matrix, needed: ArrayLike, clock: Clock) -> IntegerSolution:
    """Choose as few columns as possible, with `needed` of them in each row."""
    if not is_solvable(rows, clock):
        return IntegerSolution(0, None)
    from scipy.optimize import Bounds, LinearConstraint, milp

    ones = np.ones(rows.shape[1], np.int64)
    solution = _interruptibly(
        milp,
        ones,
        integrality=ones,
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(rows, np.asarray(needed, np.float64)),
        options={"time_limit": clock.left, "mip_rel_gap": 0},
    )
    bound = solution.mip_dual_bound or 0.0
    least = whole_above(bound) if 0 < bound < math.inf else 0
    return IntegerSolution(least, None if solution.x is None else np.asarray(solution.x) > 0.5)


def _interruptibly(solver: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """HiGHS does not look for Ctrl-C, so it runs on a thread, which is left to its time limit."""
    solution: Future[Any] = Future()

    def solve() -> None:
        try:
            solution.set_result(solver(*arguments, **options))
        except BaseException as error:
            solution.set_exception(error)

    threading.Thread(target=solve, daemon=True).start()
    while not wait([solution], 0.2).done:  # Windows would not interrupt an endless wait.
        pass
    return solution.result()

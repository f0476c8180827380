"""The fewest arms that together reveal some given arms, and the fractional form of that."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Floats, Indices, Ints
from graphbandits.core.edges import Edges
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, row_sizes, slices_as_rows
from graphbandits.graphs.measures.measure import SearchResult
from graphbandits.graphs.measures.programs import fewest_columns, least_mass, whole_above

_PRECISION = 1e-7
_STEPS_BEFORE_SOLVING = 20


class Domination:
    """Each of the `needy` arms must be revealed by some arm."""

    def __init__(self, edges: Edges, needy: Bools) -> None:
        rows = slices_as_rows(
            edges.in_start[needy], edges.in_stop[needy], edges.sources, len(needy)
        )
        self._forced = np.zeros(len(needy), np.bool_)
        self._forced[rows.indices[rows.indptr[:-1][row_sizes(rows) == 1]]] = True
        if self._forced.any():
            rows = rows[np.flatnonzero(~(rows @ self._forced))]
        self._rows = rows
        self._chosen = _first_of_each(rows)
        self._mass = self._chosen.astype(np.float64)
        self._least = float(rows.nnz > 0)

    def fractional(self, clock: Clock) -> SearchResult:
        """The witness has a mass for each arm."""
        self._rescale(clock.share(0.3), _STEPS_BEFORE_SOLVING)
        if not self._is_settled() and (solved := least_mass(self._rows, clock.share(0.7))):
            self._offer(solved.lower, solved.witness)
        if not self._is_settled():
            self._greedy(clock)
        self._rescale(clock, None)
        forced = int(self._forced.sum())
        upper = forced + float(self._mass.sum())
        if self._is_settled():
            return SearchResult(round(upper, 7), round(upper, 7), self._forced + self._mass)
        return SearchResult(forced + self._least, upper, self._forced + self._mass)

    def whole(self, clock: Clock) -> SearchResult:
        """The witness lists the arms. What `fractional` has found guides and bounds it."""
        self._greedy(clock)
        least = whole_above(self._least)
        if least < self._chosen.sum():
            proved, solution = fewest_columns(self._rows, 1, clock)
            least = max(least, proved)
            if solution is not None:
                self._offer_set(solution)
        arms = np.flatnonzero(self._forced | self._chosen)
        return SearchResult(int(self._forced.sum()) + least, len(arms), arms)

    def greedy_set(self) -> Ints:
        self._greedy(Clock())
        return np.flatnonzero(self._forced | self._chosen)

    def _greedy(self, clock: Clock) -> None:
        """Take the arms that reveal most of those unseen, then drop any that proved needless."""
        if self._rows.nnz and clock.left:
            search, chosen = self._covering
            clock.run(search)
            unseen = np.flatnonzero(~(self._rows @ chosen))
            self._offer_set(chosen | _first_of_each(self._rows[unseen]))

    @cached_property
    def _covering(self) -> tuple[Search, Bools]:
        gains, order = row_sizes(self._columns), np.argsort(-self._mass, kind="stable")
        at, seen = np.array([gains.max(), 0], np.int64), np.zeros(self._rows.shape[0], np.int32)
        chosen = np.zeros(len(gains), np.bool_)
        state = _Covering(links_of(self._columns), order, gains, seen, chosen, at)
        return Search(_cover, state, arms=len(chosen)), chosen

    def _offer_set(self, chosen: Bools) -> None:
        if chosen.sum() < self._chosen.sum():
            self._chosen = chosen
            self._offer(0, chosen.astype(np.float64))

    @cached_property
    def _columns(self) -> Matrix:
        return self._rows.T.tocsr()

    def _is_settled(self) -> bool:
        return bool(self._mass.sum() - self._least <= _PRECISION * self._least)

    def _offer(self, least: float, mass: Floats) -> None:
        self._least = max(self._least, float(least))
        if mass.sum() < self._mass.sum():
            self._mass = mass

    def _rescale(self, clock: Clock, most: int | None) -> None:
        for _ in itertools.islice(itertools.count(), most):
            if self._is_settled() or not clock.left:
                return
            if bounds := next(self._rescalings):
                self._offer(*bounds)

    @cached_property
    def _rescalings(self) -> Iterator[tuple[float, Floats] | None]:
        return _rescalings(self._rows, self._columns)


def _rescalings(rows: Matrix, columns: Matrix) -> Iterator[tuple[float, Floats] | None]:
    """Move mass to the arms that reveal the least covered ones. This works at any size.

    Now and then the masses, and the prices put on the needy arms, are scaled until they are
    feasible for the linear program and its dual. So they give an upper and a lower bound.
    """
    useful = np.flatnonzero(row_sizes(columns))
    columns, mass = columns[useful].astype(np.float64), np.ones(len(useful))
    for step in itertools.count(1):
        yield None
        sharpness = min(1.0 + step / 2, 10 + np.sqrt(step))
        covered = mass @ columns
        prices = np.maximum((covered.min() / covered) ** sharpness, 1e-200)
        loads = columns @ prices
        if step % 4 == 1:
            feasible, all_loads = np.zeros((2, rows.shape[1]))
            feasible[useful] = mass / _each_row(np.minimum, columns, covered)
            all_loads[useful] = loads
            yield (prices / _each_row(np.maximum, rows, all_loads)).sum(), feasible
        mass = np.maximum(mass * (loads / loads.max()) ** (1.5 / (1 + sharpness)), 1e-100)
        mass /= mass.max()


def _each_row(extreme: np.ufunc, matrix: Matrix, values: Floats) -> Floats:
    return np.asarray(extreme.reduceat(values[matrix.indices], matrix.indptr[:-1]))


def _first_of_each(rows: Matrix) -> Bools:
    chosen = np.zeros(rows.shape[1], np.bool_)
    chosen[rows.indices[rows.indptr[:-1]]] = True
    return chosen


class _Covering(NamedTuple):
    """The arrays of a greedy set cover."""

    reveals: Links
    order: Ints
    gains: Indices
    """At most how many unseen arms each arm reveals. It is counted again only when it matters."""
    seen: Indices
    chosen: Bools
    at: Ints
    """The gain that this pass over the arms asks for, and the place in it. Pass 0 drops arms."""


def _cover(state: _Covering) -> int:
    links, seen, at, work = state.reveals, state.seen, state.at, 0
    while at[0] >= 0:
        if work > SLICE:
            return MORE
        dropping = at[0] == 0
        arm = state.order[len(state.order) - 1 - at[1] if dropping else at[1]]
        work += 1
        if state.chosen[arm] if dropping else state.gains[arm] >= at[0]:
            gain = 0
            for place in range(links.ends[arm], links.ends[arm + 1]):
                gain += seen[links.others[place]] == dropping
                work += 1
            state.gains[arm] = gain
            if gain == 0 if dropping else gain >= at[0]:
                state.chosen[arm], state.gains[arm] = not dropping, 0
                for place in range(links.ends[arm], links.ends[arm + 1]):
                    seen[links.others[place]] += -1 if dropping else 1
        at[1] += 1
        if at[1] == len(state.order):
            at[0], at[1] = at[0] - 1 - at[0] // 10, 0
    return DONE

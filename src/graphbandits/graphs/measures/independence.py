"""The independence number and the clique cover of an undirected graph. Each bounds the other.

If v is linked to u and to all of u's other neighbours, an independent set can hold u in place of
v, and v fits in whichever clique holds u. So v is removed, and is said to follow u.

α(ε) keeps the edges of weight ε or more, so it rises with ε, and only the distinct weights need
trying. What is known at one threshold bounds its neighbours, so most are never tried.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Indices, Ints
from graphbandits.core.edges import Edges
from graphbandits.graphs.measures.cliques import (
    Grouper,
    cliques_holding_every_link,
    maximal_cliques,
)
from graphbandits.graphs.measures.clock import MORE, MOST_ARMS_UNCOMPILED, SLICE, Clock, Search
from graphbandits.graphs.measures.links import (
    Links,
    Matrix,
    among,
    either_way,
    links_of,
    row_sizes,
    rows_for_groups,
    stacked,
)
from graphbandits.graphs.measures.measure import SearchResult
from graphbandits.graphs.measures.programs import fewest_columns, least_mass, whole_below
from graphbandits.graphs.measures.searches import Swapper, branching_search


class Peeled(NamedTuple):
    """The arms that simple rules settle, and the core that needs a search."""

    leaders: Indices
    """For each arm, the arm left whose clique it joins. An arm that is left leads itself."""
    alone: Bools
    """The arms left with no neighbour."""
    core: Ints
    """The other arms left."""


def peel(matrix: Matrix, clock: Clock) -> Peeled:
    degrees = row_sizes(matrix)
    arms = np.arange(len(degrees), dtype=np.int32)
    leaders = arms.copy()
    if matrix.nnz and clock.left:
        queue = np.argsort(degrees, kind="stable").astype(np.int32)
        waiting, span = np.ones(len(arms), np.bool_), np.array([0, len(arms)])
        state = _Peeling(links_of(matrix), degrees, leaders, queue, waiting, span)
        clock.run(Search(_peel, state, arms=len(arms)))
    while (leaders[leaders] != leaders).any():
        leaders = leaders[leaders]
    left = leaders == arms
    return Peeled(leaders, left & (degrees == 0), np.flatnonzero(left & (degrees > 0)))


class _Peeling(NamedTuple):
    """The arrays in which those rules are applied."""

    links: Links
    degrees: Indices
    leaders: Indices
    queue: Indices
    """A ring of the arms whose neighbours have changed."""
    waiting: Bools
    span: Ints

    def remove(self, arm: int, leader: int) -> None:
        self.leaders[arm] = leader
        for place in range(self.links.ends[arm], self.links.ends[arm + 1]):
            other = self.links.others[place]
            self.degrees[other] -= 1
            if not self.waiting[other] and self.leaders[other] == other:
                self.waiting[other] = True
                self.queue[self.span[1] % len(self.queue)] = other
                self.span[1] += 1


def _peel(state: _Peeling) -> int:
    links, degrees, leaders, work = state.links, state.degrees, state.leaders, 0
    while state.span[0] < state.span[1]:
        if work > SLICE:
            return MORE
        arm = state.queue[state.span[0] % len(state.queue)]
        state.span[0] += 1
        state.waiting[arm] = False
        if leaders[arm] != arm:
            continue
        start, stop = links.ends[arm], links.ends[arm + 1]
        work += int(stop - start) + 1
        # The neighbour with the fewest links rules out most candidates, from one short row.
        lightest = arm
        for place in range(start, stop):
            other = links.others[place]
            if leaders[other] == other and (lightest == arm or degrees[other] < degrees[lightest]):
                lightest = other
        for place in range(start, stop):
            heavy = links.others[place]
            if leaders[heavy] != heavy or degrees[heavy] < degrees[arm] or work > 100 * SLICE:
                continue
            covers = heavy == lightest or links.joins(lightest, heavy)
            checked = start
            while covers and checked < stop:
                other = links.others[checked]
                covers = leaders[other] != other or other == heavy or links.joins(heavy, other)
                checked += 1
            work += int(checked - start)
            if covers:
                state.remove(heavy, arm)
                lightest = arm if heavy == lightest else lightest
    return DONE


_FIRST_TURN = 0.001
_SHORTEST_TURN_FOR_PROGRAMS = 0.1


class Packing:
    """Bounds for each component of what peeling leaves, which several searches tighten in turns.

    Args:
        matrix: Symmetric, with no self-loops.
    """

    def __init__(self, matrix: Matrix, clock: Clock) -> None:
        self._peeled = peel(matrix, clock.share(0.25))
        self._arms, self._ends = _by_component(matrix, self._peeled.core, clock)
        self._whole = matrix
        sizes = np.diff(self._ends)
        self._chosen = np.zeros(len(self._arms), np.bool_)
        self._chosen[self._ends[:-1]] = True
        self._founders = np.arange(len(self._arms), dtype=np.int32)
        self._set_lower, self._set_upper = np.ones_like(sizes), sizes.copy()
        self._cover_lower, self._cover_upper = np.ones_like(sizes), sizes.copy()
        self._relaxed: set[int] = set()

    def independent_set(self, clock: Clock) -> SearchResult:
        """The witness lists the arms of the set."""
        for part, turn in self._turns(self._set_lower, self._set_upper, clock):
            if len(self._arms) > MOST_ARMS_UNCOMPILED:
                self._swap(part, clock.within(min(turn, clock.left / 2)))
                self._group(part, clock, turn / 4)
            if clock.left and (self._set_lower < self._set_upper).any():
                clock.within(2 * turn).run(self._branching)
            if turn > _SHORTEST_TURN_FOR_PROGRAMS:
                self._solve_set(clock.within(2 * turn))
        chosen = self._peeled.alone.copy()
        chosen[self._arms[self._chosen]] = True
        return self._found(self._set_lower, self._set_upper, np.flatnonzero(chosen))

    def clique_cover(self, clock: Clock) -> SearchResult:
        """The witness numbers each arm's clique."""
        np.maximum(self._cover_lower, self._set_lower, out=self._cover_lower)
        for part, turn in self._turns(self._cover_lower, self._cover_upper, clock):
            self._group(part, clock, turn)
            if turn > _SHORTEST_TURN_FOR_PROGRAMS or len(self._arms) <= MOST_ARMS_UNCOMPILED:
                self._solve_cover(clock.share(0.75))
        founders = np.arange(len(self._peeled.leaders))
        founders[self._arms] = self._arms[self._founders]
        return self._found(self._cover_lower, self._cover_upper, founders[self._peeled.leaders])

    def _found(self, lower: Ints, upper: Ints, witness: Ints) -> SearchResult:
        alone = int(self._peeled.alone.sum())
        return SearchResult(alone + int(lower.sum()), alone + int(upper.sum()), witness)

    def _turns(self, lower: Ints, upper: Ints, clock: Clock) -> Iterator[tuple["_Part", float]]:
        """Turns double in length, so that whichever search is the right one gets a fair share."""
        turn, part = _FIRST_TURN + self._whole.nnz * 1e-7, None
        while clock.left and len(unsolved := np.flatnonzero(lower < upper)):
            if part is None or len(unsolved) < len(part.components):
                part = _Part(self._matrix, self._ends, unsolved, self._chosen)
            yield part, turn
            turn *= 2

    @cached_property
    def _matrix(self) -> Matrix:
        return among(self._whole, self._arms)

    @cached_property
    def _branching(self) -> Search:
        return branching_search(
            self._matrix, self._ends, self._set_lower, self._set_upper, self._chosen
        )

    def _swap(self, part: "_Part", clock: Clock) -> None:
        if clock.left:
            self._offer_set(part, part.swapper.improve(clock))

    def _group(self, part: "_Part", clock: Clock, seconds: float) -> None:
        if clock.left:
            self._offer_cover(part, part.grouper.improve(clock, seconds))

    def _offer_set(self, part: "_Part", chosen: Bools) -> None:
        better = part.record(part.totals(chosen), self._set_lower, np.maximum)
        self._chosen[part.arms[better]] = chosen[better]

    def _offer_cover(self, part: "_Part", founders: Indices) -> None:
        counts = part.totals(np.bincount(founders, minlength=len(founders)) > 0)
        better = part.record(counts, self._cover_upper, np.minimum)
        self._founders[part.arms[better]] = part.arms[founders[better]]
        np.minimum(self._set_upper, self._cover_upper, out=self._set_upper)

    def _each_unsolved(self, lower: Ints, upper: Ints, clock: Clock) -> Iterator["_Part"]:
        for component in np.flatnonzero(lower < upper):
            if clock.left:
                yield _Part(self._matrix, self._ends, np.array([component]), self._chosen)

    def _solve_set(self, clock: Clock) -> None:
        """A set leaves out all but one arm of each clique. The linear program often settles it."""
        for part in self._each_unsolved(self._set_lower, self._set_upper, clock):
            if (grown := cliques_holding_every_link(part.matrix, clock)) is None:
                continue
            cover = rows_for_groups(self._founders[part.arms])
            cliques, (component,) = stacked(grown, cover), part.components
            if component not in self._relaxed and (cost := least_mass(cliques.T.tocsr(), clock)):
                self._relaxed.add(component)
                part.record(whole_below(cost.upper), self._set_upper, np.minimum)
            if self._set_lower[component] < self._set_upper[component] and clock.left > 0.2:
                least, left_out = fewest_columns(cliques, row_sizes(cliques) - 1, clock)
                part.record(len(part.arms) - least, self._set_upper, np.minimum)
                if left_out is not None:
                    self._offer_set(part, ~left_out)

    def _solve_cover(self, clock: Clock) -> None:
        for part in self._each_unsolved(self._cover_lower, self._cover_upper, clock):
            if (cliques := maximal_cliques(part.matrix, clock)) is not None:
                least, used = fewest_columns(cliques.T.tocsr(), 1, clock)
                part.record(least, self._cover_lower, np.maximum)
                if used is not None:
                    self._offer_cover(part, _founders_of(cliques[np.flatnonzero(used)]))


class _Part:
    """Some of the components, with local searches of their own."""

    def __init__(self, matrix: Matrix, ends: Ints, components: Ints, chosen: Bools) -> None:
        self.components, self._sizes = components, ends[components + 1] - ends[components]
        self._starts = np.cumsum(self._sizes) - self._sizes
        shifts = np.repeat(ends[components] - self._starts, self._sizes)
        self.arms = np.arange(len(shifts)) + shifts
        self.matrix, self._start = among(matrix, self.arms), chosen[self.arms]

    @cached_property
    def swapper(self) -> Swapper:
        return Swapper(self.matrix, self._start)

    @cached_property
    def grouper(self) -> Grouper:
        return Grouper(self.matrix)

    def totals(self, marked: Bools) -> Ints:
        return np.add.reduceat(marked, self._starts, dtype=np.int64)

    def record(self, found: Ints | int, bounds: Ints, tighter: np.ufunc) -> Bools:
        """Tighten the components' bounds, and mark the arms of those that moved."""
        old = bounds[self.components]
        bounds[self.components] = tighter(old, found)
        return np.repeat(bounds[self.components] != old, self._sizes)


def _by_component(matrix: Matrix, core: Ints, clock: Clock) -> tuple[Ints, Ints]:
    """The core's arms with the smallest component first, and where each component ends."""
    if not len(core) or not clock.left:
        return core, np.unique([0, len(core)])
    from scipy.sparse.csgraph import connected_components

    # On a symmetric matrix the strong components are the same, and need no transpose.
    labels = connected_components(among(matrix, core), connection="strong")[1]
    sizes = np.bincount(labels)
    order = np.argsort(sizes[labels] * len(sizes) + labels, kind="stable")
    return core[order], np.concatenate([[0], np.cumsum(np.sort(sizes))])


def _founders_of(cliques: Matrix) -> Indices:
    """Cliques may overlap, so each arm stays in the first that holds it."""
    holders = cliques.T.tocsr()
    _, founders, clique = np.unique(holders.indices[holders.indptr[:-1]], True, True)
    return founders[clique].astype(np.int32)


_FIRST_THRESHOLD_TURN = 0.05


def best_threshold(edges: Edges, power: int, clock: Clock) -> tuple[SearchResult, float]:
    """The bounds, with an independent set at the threshold that attains the upper one."""
    arms, weights = len(edges.loops), edges.target_weights
    thresholds = np.unique(np.append(weights[weights > arms ** (-1 / power)], 1.0))
    costs = thresholds**-power
    lower = np.ones(len(thresholds))
    best, best_place = SearchResult(1, arms, np.zeros(1, np.int64)), len(thresholds) - 1
    turns: dict[int, float] = {}
    place = best_place
    while clock.left:
        turns[place] = 2 * turns.get(place, _FIRST_THRESHOLD_TURN + 2e-7 * len(weights))
        turn = clock.within(turns[place])
        found = Packing(either_way(edges, thresholds[place]), turn).independent_set(turn)
        np.maximum(lower[place:], found.lower, out=lower[place:])
        if (found.upper * costs[place], -found.lower) <= (
            best.upper * costs[best_place],
            -best.lower,
        ):
            best, best_place = found, place
        if found.lower > best.lower and place <= best_place:
            best = SearchResult(found.lower, best.upper, found.witness)
        hope = int(np.argmin(lower * costs))
        if lower[hope] * costs[hope] >= best.upper * costs[best_place]:
            break
        # The most hopeful threshold ends a run of untried ones, so halve that run.
        place = (max((tried for tried in turns if tried <= hope), default=-1) + hope + 1) // 2
    upper = float(best.upper * costs[best_place])
    return SearchResult(min(float((lower * costs).min()), upper), upper, best.witness), float(
        thresholds[best_place]
    )

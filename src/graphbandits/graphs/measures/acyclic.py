"""The largest set of arms with no directed cycle among them.

The set is kept in an order in which every edge points forward. An arm enters just behind all that
point to it, or just ahead of all that it points to, and evicts those that are then on the wrong
side. Moves that shrink the set grow rarer over time, as in simulated annealing.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Floats, Indices, Ints, cell
from graphbandits.core.rng import Rng, new_rng
from graphbandits.graphs.measures.clock import MORE, MOST_ARMS_UNCOMPILED, SLICE, Clock, Search
from graphbandits.graphs.measures.links import (
    Links,
    Matrix,
    among,
    keeping,
    links_of,
    row_of_each_entry,
    row_sizes,
    rows_for_groups,
    rows_from_lists,
    stacked,
)
from graphbandits.graphs.measures.measure import SearchResult
from graphbandits.graphs.measures.programs import MOST_ENTRIES, fewest_columns


def short_cycles(matrix: Matrix, allowed: Bools, disjoint: bool, clock: Clock) -> Matrix:
    """Some cycles among the allowed arms, as rows.

    If there are none and time is left, those arms are acyclic, provided that the matrix has at
    most `MOST_ENTRIES` entries.
    """
    arms = len(allowed)
    state = _Searching(
        links=links_of(matrix),
        allowed=allowed.copy(),
        disjoint=disjoint,
        reached_from=np.full(arms, -1, np.int32),
        parents=np.zeros(arms, np.int32),
        queue=np.zeros(arms, np.int32),
        members=np.zeros(2 * arms + MOST_ENTRIES // 10, np.int32),
        ends=np.zeros(arms + 1, np.int32),
        at=np.zeros(2, np.int64),
    )
    if clock.left and allowed.any():
        clock.run(Search(_find_cycles, state, arms=arms))
    return rows_from_lists(state.members, state.ends[: state.at[1] + 1], arms)


class _Searching(NamedTuple):
    """The arrays of a search for short cycles."""

    links: Links
    allowed: Bools
    disjoint: bool
    reached_from: Indices
    parents: Indices
    queue: Indices
    members: Indices
    ends: Indices
    at: Ints
    """The next arm to start from, and the number of cycles."""


def _find_cycles(state: _Searching) -> int:
    links, allowed, queue, at, work = state.links, state.allowed, state.queue, state.at, 0
    while at[0] < len(allowed) and state.ends[at[1]] + len(allowed) <= len(state.members):
        if work > SLICE:
            return MORE
        start, last, head, tail = at[0], -1, 0, 1
        at[0] += 1
        work += 1
        queue[0] = start
        while allowed[start] and head < tail and last < 0 and work <= SLICE + MOST_ENTRIES + 1:
            arm = queue[head]
            head += 1
            for place in range(links.ends[arm], links.ends[arm + 1]):
                other = links.others[place]
                work += 1
                if other == start:
                    last = arm
                elif allowed[other] and state.reached_from[other] != start:
                    state.reached_from[other], state.parents[other] = start, arm
                    queue[tail] = other
                    tail += 1
        if last >= 0:
            filled, state.parents[start] = state.ends[at[1]], -1
            while last >= 0:
                state.members[filled], allowed[last] = last, not state.disjoint
                filled, last = filled + 1, state.parents[last]
            at[1] += 1
            state.ends[at[1]] = filled
        allowed[start] = False
    return DONE


_CHANCES_OF_SHRINKING = np.geomspace(0.05, 0.0001, 10)
_SWEEPS = 20  # Before the keys are spread out again, well ahead of their running out of digits.


class Orderer:
    """Looks for a large acyclic set by simulated annealing on an order of the arms."""

    def __init__(self, matrix: Matrix, transposed: Matrix, independent: Bools) -> None:
        keys = np.where(independent, np.random.default_rng(0).random(len(independent)), np.nan)
        self._state = _Ordering(
            links_of(matrix), links_of(transposed), keys, cell(), np.zeros(1, np.int64), new_rng(0)
        )
        self._search = Search(_insert, self._state, arms=len(keys))

    def anneal(self, clock: Clock) -> Bools:
        keys = self._state.keys
        for done, chance in enumerate(_CHANCES_OF_SHRINKING):
            self._state.chance[0] = chance
            stage = clock.share(1 / (len(_CHANCES_OF_SHRINKING) - done))
            while stage.left and stage.run(self._search):
                inside = np.argsort(keys)[: np.count_nonzero(~np.isnan(keys))]
                keys[inside] = np.arange(1, len(inside) + 1) / (len(inside) + 1)
        return np.asarray(~np.isnan(keys))


class _Ordering(NamedTuple):
    """The arrays of an `Orderer`."""

    targets: Links
    sources: Links
    keys: Floats
    """Places in the order, between 0 and 1. An arm outside has NaN, which compares as false."""
    chance: Floats
    visits: Ints
    rng: Rng


def _insert(state: _Ordering) -> int:
    keys, work = state.keys, 0
    while work < SLICE:
        state.visits[0] += 1
        if state.visits[0] % (_SWEEPS * len(keys)) == 0:
            return DONE
        arm = state.visits[0] % len(keys)
        work += 1
        if keys[arm] >= 0.0:
            continue
        sign, behind, ahead, low, high = 1.0, state.sources, state.targets, 0.0, 1.0
        if state.rng.uniform() < 0.5:
            sign, behind, ahead, low, high = -1.0, state.targets, state.sources, -1.0, 0.0
        for place in range(behind.ends[arm], behind.ends[arm + 1]):
            work += 1
            if sign * keys[behind.others[place]] > low:
                low = sign * keys[behind.others[place]]
        evicted = 0
        for place in range(ahead.ends[arm], ahead.ends[arm + 1]):
            work += 1
            key = sign * keys[ahead.others[place]]
            if key <= low:
                evicted += 1
            elif key < high:
                high = key
        key = low + (high - low) * state.rng.uniform()
        if low < key < high and (
            evicted < 2 or state.rng.uniform() < state.chance[0] ** (evicted - 1.0)
        ):
            for place in range(ahead.ends[arm], ahead.ends[arm + 1]):
                if sign * keys[ahead.others[place]] <= low:
                    keys[ahead.others[place]] = np.nan
            keys[arm] = sign * key
    return MORE


def largest_acyclic(matrix: Matrix, independent: Ints, cliques: Ints, clock: Clock) -> SearchResult:
    """An independent set is acyclic, and an acyclic set has at most one arm of each clique.

    Args:
        matrix: The edges, without self-loops.
        cliques: Each arm's clique, in a cover by cliques of two-way edges.
    """
    chosen = np.zeros(len(cliques), np.bool_)
    chosen[independent] = True
    upper = int(np.count_nonzero(np.bincount(cliques)))
    if len(independent) < upper and clock.left:
        # A cycle stays within a strong component, so the edges between them do not matter.
        labels = connected_components(matrix, connection="strong")[1]
        sizes = np.bincount(labels)
        core = np.flatnonzero(sizes[labels] > 1)
        chosen[sizes[labels] == 1] = True
        upper = min(upper, len(labels) - int(np.count_nonzero(sizes > 1)))
        if chosen.sum() < upper and clock.left:
            inner = keeping(matrix, labels[row_of_each_entry(matrix)] == labels[matrix.indices])
            others = len(labels) - len(core)
            search = _AcyclicSearch(
                among(inner, core), chosen[core], cliques[core], upper - others, clock
            )
            search.run(clock)
            chosen[core], upper = search.chosen, search.upper + others
    return SearchResult(int(chosen.sum()), int(upper), np.flatnonzero(chosen))


class _AcyclicSearch:
    """Narrows the bounds on the largest acyclic set until they meet or time ends."""

    def __init__(
        self, matrix: Matrix, independent: Bools, cliques: Ints, upper: int, clock: Clock
    ) -> None:
        self._matrix, self.chosen, self._cliques = matrix, independent, cliques
        self._independent = independent
        members = np.bincount(cliques)
        self._cycles = short_cycles(matrix, members[cliques] == 1, True, clock.share(0.1))
        self.upper = min(upper, int(np.count_nonzero(members)) - self._cycles.shape[0])

    def run(self, clock: Clock) -> None:
        turn, orderer = 0.02 + 1e-6 * self._matrix.nnz, None
        while clock.left and self.chosen.sum() < self.upper:
            if len(self.chosen) > MOST_ARMS_UNCOMPILED:
                orderer = orderer or Orderer(
                    self._matrix, self._matrix.T.tocsr(), self._independent
                )
                self._offer(orderer.anneal(clock.within(turn)))
            self._solve(clock.within(turn))
            turn *= 2

    def _offer(self, chosen: Bools) -> None:
        if chosen.sum() > self.chosen.sum():
            self.chosen = chosen

    def _solve(self, clock: Clock) -> None:
        """Leave out an arm of each cycle found so far, and look for cycles in what remains."""
        while self.chosen.sum() < self.upper and self._matrix.nnz <= MOST_ENTRIES and clock.left:
            cliques = rows_for_groups(self._cliques)
            needed = np.concatenate([row_sizes(cliques) - 1, np.ones(self._cycles.shape[0])])
            least, left_out = fewest_columns(stacked(cliques, self._cycles), needed, clock)
            self.upper = min(self.upper, len(self.chosen) - least)
            if left_out is None:
                return
            cycles = short_cycles(self._matrix, ~left_out, False, clock)
            if not cycles.nnz and clock.left:
                self._offer(~left_out)
                return
            self._cycles = stacked(self._cycles, cycles)

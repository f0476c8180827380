"""The searches for a large independent set: local search, and branch and bound.

It adds an arm that has no neighbour in the set if there is one, and otherwise swaps in an arm that
has one. An arm that leaves is barred for a few moves. When swaps stop paying, a random arm is
forced in. These are the moves of Jin and Hao's (2015) tabu search, with simpler choices.

The arms still open are covered greedily with cliques, and a set gains at most one arm from each.
This is the colouring bound of Tomita and Seki (2003) on the complement, over rows of bits as in
San Segundo, Rodríguez-Losada and Jiménez (2011).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import DONE
from graphbandits._jit.vectors import ONE, bit, lowest_bit
from graphbandits.core.arrays import Bools, Indices, Ints, Words, cells
from graphbandits.core.rng import Rng, new_rng
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, row_sizes


class _Tally(NamedTuple):
    """The counts of a local search."""

    offered: Ints
    moves: Ints
    last_gain: Ints
    """The move at which the set last grew."""
    size: Ints
    best_size: Ints


_TRIES = 6
_PATIENCE = 4
"""Swaps without a gain, for each arm in the set, before an arm is forced in."""


class Swapper:
    """Starts greedily, with the arms in `start` and then those of lowest degree."""

    def __init__(self, matrix: Matrix, start: Bools) -> None:
        arms = len(start)
        places = np.arange(arms, dtype=np.int32)
        self._state = _Swapping(
            links=links_of(matrix),
            offers=np.argsort(np.where(start, -1, row_sizes(matrix)), kind="stable"),
            inside=np.zeros(arms, np.bool_),
            best=np.zeros(arms, np.bool_),
            blockers=np.zeros(arms, np.int32),
            pools=np.stack([places, places]),
            pool_sizes=np.array([arms, 0]),
            places=places,
            barred_until=np.zeros(arms, np.int64),
            tally=cells(_Tally, np.int64),
            rng=new_rng(0),
        )
        self._search = Search(_swap, self._state, arms=arms)

    def greedy(self) -> Bools:
        Clock().run(self._search)
        return self._state.inside

    def improve(self, clock: Clock) -> Bools:
        while clock.run(self._search) and clock.left:
            pass
        state = self._state
        return state.inside if state.tally.size[0] > state.tally.best_size[0] else state.best


class _Swapping(NamedTuple):
    """The state of the local search, which swaps arms in and out of a set."""

    links: Links
    offers: Ints
    inside: Bools
    best: Bools
    blockers: Indices
    """How many of an arm's neighbours are inside, plus two if it is inside itself."""
    pools: Indices
    """The arms with no blocker, and those with one."""
    pool_sizes: Ints
    places: Indices
    barred_until: Ints
    tally: _Tally
    rng: Rng

    def block(self, arm: int, change: int) -> None:
        old = self.blockers[arm]
        self.blockers[arm] = new = old + change
        if old < 2:
            self.pool_sizes[old] -= 1
            last = self.pools[old, self.pool_sizes[old]]
            self.pools[old, self.places[arm]] = last
            self.places[last] = self.places[arm]
        if new < 2:
            self.places[arm] = self.pool_sizes[new]
            self.pools[new, self.pool_sizes[new]] = arm
            self.pool_sizes[new] += 1

    def flip(self, arm: int) -> int:
        change = -1 if self.inside[arm] else 1
        self.inside[arm] = change > 0
        self.tally.size[0] += change
        self.block(arm, 2 * change)
        for place in range(self.links.ends[arm], self.links.ends[arm + 1]):
            self.block(self.links.others[place], change)
        return int(self.links.ends[arm + 1] - self.links.ends[arm])

    def pick(self) -> int:
        tally, sizes = self.tally, self.pool_sizes
        tally.moves[0] += 1
        if sizes[0]:
            tally.last_gain[0] = tally.moves[0]
            return int(self.pools[0, self.rng.below(sizes[0])])
        if sizes[1] and tally.moves[0] - tally.last_gain[0] < _PATIENCE * tally.size[0]:
            for _ in range(_TRIES):
                arm = self.pools[1, self.rng.below(sizes[1])]
                if self.barred_until[arm] < tally.moves[0]:
                    return int(arm)
        tally.last_gain[0] = tally.moves[0]
        if tally.size[0] > tally.best_size[0]:
            tally.best_size[0] = tally.size[0]
            for place in range(len(self.best)):
                self.best[place] = self.inside[place]
        return self.rng.below(len(self.best))


def _swap(state: _Swapping) -> int:
    """It is `DONE` once, when the greedy start is complete, and can go on for ever."""
    links, tally, work = state.links, state.tally, 0
    longest_bar = 12 << state.rng.below(4)  # No one length suits every graph.
    while work < SLICE:
        work += 1
        offering = tally.offered[0] < len(state.offers)
        arm = state.offers[tally.offered[0]] if offering else state.pick()
        if not state.inside[arm] and not (offering and state.blockers[arm]):
            work += state.flip(arm)
            place = links.ends[arm]
            while state.blockers[arm] > 2:
                other = links.others[place]
                if state.inside[other]:
                    work += state.flip(other)
                    state.barred_until[other] = tally.moves[0] + 1 + state.rng.below(longest_bar)
                place += 1
        if offering:
            tally.offered[0] += 1
            if tally.offered[0] == len(state.offers):
                return DONE
    return MORE


MOST_ARMS_BRANCHED = 2048


class _Position(NamedTuple):
    """Where branch and bound stands."""

    component: Ints
    depth: Ints
    width: Ints
    """The words in a row of bits."""


def branching_search(matrix: Matrix, ends: Ints, lower: Ints, upper: Ints, chosen: Bools) -> Search:
    """A search that raises `lower` and `chosen`, and lowers `upper` when a component is solved.

    Component c is the arms from `ends[c]` to `ends[c + 1]`, and the sizes must not fall. Other
    searches may improve the three arrays between slices.
    """
    ends = ends[: 1 + np.searchsorted(np.diff(ends), MOST_ARMS_BRANCHED, side="right")]
    most = int(np.diff(ends).max(initial=0))
    words = (most + 63) // 64
    at = cells(_Position, np.int64)
    at.component[0] = at.depth[0] = -1
    tree = _Tree(
        links=links_of(matrix),
        ends=ends,
        lower=lower,
        upper=upper,
        chosen=chosen,
        degrees=row_sizes(matrix),
        arms=np.zeros(most, np.int64),
        ranks=np.zeros(most, np.int64),
        apart=np.zeros((most, words), np.uint64),
        open=np.zeros((most + 1, words), np.uint64),
        uncovered=np.zeros(words, np.uint64),
        joinable=np.zeros(words, np.uint64),
        branches=np.zeros((most + 1, most, 2), np.int16),
        counts=np.zeros(most + 1, np.int64),
        at=at,
    )
    return Search(_branch, tree, arms=len(chosen))


class _Tree(NamedTuple):
    """The state of branch and bound."""

    links: Links
    ends: Ints
    lower: Ints
    upper: Ints
    chosen: Bools
    degrees: Indices
    arms: Ints
    """The arms of the component in hand, by rank. Bits stand for ranks."""
    ranks: Ints
    apart: Words
    """For each rank, those that it has no link with, and itself."""
    open: Words
    uncovered: Words
    joinable: Words
    branches: NDArray[np.int16]
    """At each depth, the ranks still to try, each with the most that its branch can add."""
    counts: Ints
    at: _Position

    def load(self, first: int, size: int) -> None:
        """The arm with the most links goes last, then the one with the most among the rest."""
        links, degrees = self.links, self.degrees
        for word in range(self.at.width[0]):
            self.open[0, word] = 0
        for rank in range(size - 1, -1, -1):
            busiest = first
            for arm in range(first, first + size):
                if degrees[arm] > degrees[busiest]:
                    busiest = arm
            self.arms[rank], self.ranks[busiest - first], degrees[busiest] = busiest, rank, -1
            self.open[0, rank >> 6] |= bit(rank)
            for word in range(self.at.width[0]):
                self.apart[rank, word] = ~np.uint64(0)
            for place in range(links.ends[busiest], links.ends[busiest + 1]):
                other = links.others[place]
                if degrees[other] >= 0:
                    degrees[other] -= 1
                else:
                    later = self.ranks[other - first]
                    self.apart[rank, later >> 6] ^= bit(later)
                    self.apart[later, rank >> 6] ^= bit(rank)

    def list_branches(self, depth: int, needed: int) -> int:
        """Only arms beyond the first `needed` cliques can lead to a larger set."""
        uncovered, joinable, width = self.uncovered, self.joinable, self.at.width[0]
        for word in range(width):
            uncovered[word] = self.open[depth, word]
        count = cliques = work = 0
        for first in range(width):
            while uncovered[first]:
                cliques += 1
                for word in range(first, width):
                    joinable[word] = uncovered[word]
                for word in range(first, width):
                    members = joinable[word]
                    while members:
                        rank = 64 * word + lowest_bit(members)
                        uncovered[word] ^= bit(rank)
                        members &= (members - ONE) & ~self.apart[rank, word]
                        for later in range(word + 1, width):
                            joinable[later] &= ~self.apart[rank, later]
                        self.branches[depth, count, 0] = rank
                        self.branches[depth, count, 1] = cliques
                        count += cliques > needed
                        work += 1
        self.counts[depth] = count
        return work


def _branch(tree: _Tree) -> int:
    at, counts, branches, work = tree.at, tree.counts, tree.branches, 0
    while work < SLICE:
        component, depth = at.component[0], at.depth[0]
        work += 1
        if depth < 0:
            if component + 2 == len(tree.ends):
                return DONE
            at.component[0] = component = component + 1
            if tree.lower[component] == tree.upper[component]:
                continue
            size = tree.ends[component + 1] - tree.ends[component]
            at.width[0] = (size + 63) >> 6
            tree.load(tree.ends[component], size)
        else:
            last, best = counts[depth] - 1, tree.lower[component]
            if (
                last < 0
                or depth + branches[depth, last, 1] <= best
                or best == tree.upper[component]
            ):
                at.depth[0] = depth - 1
                if depth == 0:
                    tree.upper[component] = best
                continue
            counts[depth], rank = last, int(branches[depth, last, 0])
            tree.open[depth, rank >> 6] ^= bit(rank)
            for word in range(at.width[0]):
                tree.open[depth + 1, word] = tree.open[depth, word] & tree.apart[rank, word]
            if depth == best:
                tree.lower[component] = depth + 1
                for arm in range(tree.ends[component], tree.ends[component + 1]):
                    tree.chosen[arm] = False
                for level in range(depth + 1):
                    tree.chosen[tree.arms[branches[level, counts[level], 0]]] = True
        at.depth[0] = depth + 1
        work += tree.list_branches(depth + 1, tree.lower[component] - depth - 1)
    return MORE

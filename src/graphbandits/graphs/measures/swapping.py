"""A local search for large independent sets.

It adds an arm that has no neighbour in the set if there is one, and otherwise swaps in an arm that
has one. An arm that leaves is barred for a few moves. When swaps stop paying, a random arm is
forced in. These are the moves of Jin and Hao's (2015) tabu search, with simpler choices.
"""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Indices, Ints
from graphbandits.core.rng import Rng, new_rng
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, row_sizes

_OFFERED, _MOVES, _LAST_GAIN, _SIZE, _BEST_SIZE = range(5)  # Places in `_Swapping.tally`.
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
            tally=np.zeros(5, np.int64),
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
        return state.inside if state.tally[_SIZE] > state.tally[_BEST_SIZE] else state.best


class _Swapping(NamedTuple):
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
    tally: Ints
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
        self.tally[_SIZE] += change
        self.block(arm, 2 * change)
        for place in range(self.links.ends[arm], self.links.ends[arm + 1]):
            self.block(self.links.others[place], change)
        return int(self.links.ends[arm + 1] - self.links.ends[arm])

    def pick(self) -> int:
        tally, sizes = self.tally, self.pool_sizes
        tally[_MOVES] += 1
        if sizes[0]:
            tally[_LAST_GAIN] = tally[_MOVES]
            return int(self.pools[0, self.rng.below(sizes[0])])
        if sizes[1] and tally[_MOVES] - tally[_LAST_GAIN] < _PATIENCE * tally[_SIZE]:
            for _ in range(_TRIES):
                arm = self.pools[1, self.rng.below(sizes[1])]
                if self.barred_until[arm] < tally[_MOVES]:
                    return int(arm)
        tally[_LAST_GAIN] = tally[_MOVES]
        if tally[_SIZE] > tally[_BEST_SIZE]:
            tally[_BEST_SIZE] = tally[_SIZE]
            for place in range(len(self.best)):
                self.best[place] = self.inside[place]
        return self.rng.below(len(self.best))


def _swap(state: _Swapping) -> int:
    """It is `DONE` once, when the greedy start is complete, and can go on for ever."""
    links, tally, work = state.links, state.tally, 0
    longest_bar = 12 << state.rng.below(4)  # No one length suits every graph.
    while work < SLICE:
        work += 1
        offering = tally[_OFFERED] < len(state.offers)
        arm = state.offers[tally[_OFFERED]] if offering else state.pick()
        if not state.inside[arm] and not (offering and state.blockers[arm]):
            work += state.flip(arm)
            place = links.ends[arm]
            while state.blockers[arm] > 2:
                other = links.others[place]
                if state.inside[other]:
                    work += state.flip(other)
                    state.barred_until[other] = tally[_MOVES] + 1 + state.rng.below(longest_bar)
                place += 1
        if offering:
            tally[_OFFERED] += 1
            if tally[_OFFERED] == len(state.offers):
                return DONE
    return MORE

"""Removing the arms that change neither the independence number nor the clique cover.

If v is linked to u and to all of u's other neighbours, an independent set can hold u in place of
v, and v fits in whichever clique holds u. So v is removed, and is said to follow u.
"""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Indices, Ints
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, row_sizes


class Peeled(NamedTuple):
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

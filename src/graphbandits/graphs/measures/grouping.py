"""Covering a graph with few cliques, by Culberson's iterated greedy method.

Each arm in turn joins the largest clique that it can. If the arms come clique by clique, in any
order of the cliques, no more cliques are made than there were, and often fewer.
"""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Indices, Ints
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, row_sizes


class Grouper:
    def __init__(self, matrix: Matrix) -> None:
        arms = matrix.shape[0]
        self._founders = np.arange(arms, dtype=np.int32)
        order = np.argsort(row_sizes(matrix), kind="stable")
        sizes, neighbours_in = np.zeros((2, arms), np.int32)
        unplaced = np.full(arms, -1, np.int32)
        self._state = _Grouping(
            links_of(matrix), order, unplaced, sizes, neighbours_in, np.zeros(1, np.int64)
        )
        self._search = Search(_group, self._state, arms=arms)
        self._rng = np.random.default_rng(0)

    def one_pass(self, clock: Clock) -> Indices:
        state = self._state
        if state.placed[0] == len(state.order):
            state.order[:] = np.argsort(self._rng.permutation(len(state.order))[state.founders])
            state.founders.fill(-1)
            state.sizes.fill(0)
            state.placed[0] = 0
        if clock.run(self._search):
            self._founders = state.founders.copy()
        return self._founders

    def improve(self, clock: Clock, seconds: float) -> Indices:
        """For each arm, the first member of its clique. The first pass may outlast `seconds`."""
        turn = clock.within(seconds)
        self.one_pass(clock)
        while turn.left:
            self.one_pass(turn)
        return self._founders


class _Grouping(NamedTuple):
    links: Links
    order: Ints
    founders: Indices
    sizes: Indices
    neighbours_in: Indices
    placed: Ints


def _group(state: _Grouping) -> int:
    links, founders, sizes, work = state.links, state.founders, state.sizes, 0
    while state.placed[0] < len(state.order):
        if work > SLICE:
            return MORE
        arm = joined = state.order[state.placed[0]]
        start, stop = links.ends[arm], links.ends[arm + 1]
        for place in range(start, stop):
            clique = founders[links.others[place]]
            if clique >= 0:
                state.neighbours_in[clique] += 1
                if state.neighbours_in[clique] == sizes[clique] > sizes[joined]:
                    joined = clique
        for place in range(start, stop):
            state.neighbours_in[max(founders[links.others[place]], 0)] = 0
        founders[arm] = joined
        sizes[joined] += 1
        state.placed[0] += 1
        work += int(stop - start) + 1
    return DONE

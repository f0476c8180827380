"""Cliques: as the rows of a matrix for integer programs, and as a cover found greedily.

Each arm in turn joins the largest clique that it can. If the arms come clique by clique, in any
order of the cliques, no more cliques are made than there were, and often fewer.
"""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Indices, Ints
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, row_sizes, rows_from_lists
from graphbandits.graphs.measures.programs import MOST_ENTRIES


def cliques_holding_every_link(matrix: Matrix, clock: Clock) -> Matrix | None:
    """Maximal cliques, found greedily. None if there is no time or they are too many."""
    arms = matrix.shape[0]
    if matrix.nnz > 10 * MOST_ENTRIES or not clock.left:
        return None
    state = _Growing(
        links=links_of(matrix),
        held=np.zeros(matrix.nnz, np.bool_),
        members=np.zeros(MOST_ENTRIES + arms, np.int32),
        ends=np.zeros(MOST_ENTRIES, np.int32),
        joined=np.zeros(arms, np.int32),
        at=np.zeros(2, np.int64),
    )
    if not clock.run(Search(_grow, state, arms=arms)) or state.at[0] < arms:
        return None
    return rows_from_lists(state.members, state.ends[: state.at[1] + 1], arms)


def maximal_cliques(matrix: Matrix, clock: Clock) -> Matrix | None:
    """All of them. None if there is no time or they are too many."""
    if matrix.nnz > MOST_ENTRIES or not clock.left:
        return None
    import networkx

    members: list[int] = []
    ends = [0]
    graph: networkx.Graph[int] = networkx.Graph(np.transpose(matrix.nonzero()).tolist())
    for clique in networkx.find_cliques(graph):
        members += clique
        ends.append(len(members))
        if len(members) > MOST_ENTRIES or not clock.left:
            return None
    return rows_from_lists(np.array(members, np.int32), np.array(ends, np.int32), matrix.shape[0])


class _Growing(NamedTuple):
    """The arrays in which maximal cliques are grown."""

    links: Links
    held: Bools
    """For each link, whether some clique has both of its ends."""
    members: Indices
    ends: Indices
    joined: Indices
    """How many members of the clique in hand each arm is, or is linked to."""
    at: Ints
    """The arm whose links are being covered, and the number of cliques."""


def _grow(state: _Growing) -> int:
    links, members, joined, at, work = state.links, state.members, state.joined, state.at, 0
    while at[0] < len(joined) and state.ends[at[1]] < MOST_ENTRIES:
        if work > SLICE:
            return MORE
        arm, first, size = at[0], state.ends[at[1]], 0
        start, degree = links.ends[arm], links.ends[arm + 1] - links.ends[arm]
        work += int(degree) + 1
        # The arm itself comes first, then neighbours whose link is in no clique, then the others.
        for turn in range(-1, 2 * degree):
            if turn == degree and size == 1:
                break
            other = arm if turn < 0 else links.others[start + turn % degree]
            if turn < 0 or (
                state.held[start + turn % degree] == (turn >= degree) and joined[other] == size
            ):
                members[first + size] = other
                size += 1
                for place in range(links.ends[other], links.ends[other + 1]):
                    joined[links.others[place]] += 1
        for member in range(first, first + size):
            joined[members[member]] = -1
        for clearing in range(2):
            for member in range(first, first + size):
                for place in range(links.ends[members[member]], links.ends[members[member] + 1]):
                    work += 1
                    if clearing:
                        joined[links.others[place]] = 0
                    elif joined[links.others[place]] < 0:
                        state.held[place] = True
        joined[arm] = 0
        if size > 1:
            at[1] += 1
            state.ends[at[1]] = first + size
        else:
            at[0] += 1
    return DONE


class Grouper:
    """Covers the arms with cliques greedily, and improves the cover by further passes."""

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
    """The arrays of a `Grouper`."""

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

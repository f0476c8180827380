"""Short directed cycles, by a breadth-first search from each arm."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Indices, Ints
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, rows_from_lists
from graphbandits.graphs.measures.programs import MOST_ENTRIES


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

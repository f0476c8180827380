"""Branch and bound for a largest independent set, one connected component after another.

The arms still open are covered greedily with cliques, and a set gains at most one arm from each.
This is the colouring bound of Tomita and Seki (2003) on the complement, over rows of bits as in
San Segundo, Rodríguez-Losada and Jiménez (2011).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import DONE
from graphbandits._jit.vectors import ONE, bit, lowest_bit
from graphbandits.core.arrays import Bools, Indices, Ints, Words
from graphbandits.graphs.measures.clock import MORE, SLICE, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of, row_sizes

MOST_ARMS_BRANCHED = 2048
_COMPONENT, _DEPTH, _WIDTH = range(3)  # Places in `_Tree.at`.


def branching_search(matrix: Matrix, ends: Ints, lower: Ints, upper: Ints, chosen: Bools) -> Search:
    """A search that raises `lower` and `chosen`, and lowers `upper` when a component is solved.

    Component c is the arms from `ends[c]` to `ends[c + 1]`, and the sizes must not fall. Other
    searches may improve the three arrays between slices.
    """
    ends = ends[: 1 + np.searchsorted(np.diff(ends), MOST_ARMS_BRANCHED, side="right")]
    most = int(np.diff(ends).max(initial=0))
    words = (most + 63) // 64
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
        at=np.array([-1, -1, 0]),
    )
    return Search(_branch, tree, arms=len(chosen))


class _Tree(NamedTuple):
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
    at: Ints

    def load(self, first: int, size: int) -> None:
        """The arm with the most links goes last, then the one with the most among the rest."""
        links, degrees = self.links, self.degrees
        for word in range(self.at[_WIDTH]):
            self.open[0, word] = 0
        for rank in range(size - 1, -1, -1):
            busiest = first
            for arm in range(first, first + size):
                if degrees[arm] > degrees[busiest]:
                    busiest = arm
            self.arms[rank], self.ranks[busiest - first], degrees[busiest] = busiest, rank, -1
            self.open[0, rank >> 6] |= bit(rank)
            for word in range(self.at[_WIDTH]):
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
        uncovered, joinable, width = self.uncovered, self.joinable, self.at[_WIDTH]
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
        component, depth = at[_COMPONENT], at[_DEPTH]
        work += 1
        if depth < 0:
            if component + 2 == len(tree.ends):
                return DONE
            at[_COMPONENT] = component = component + 1
            if tree.lower[component] == tree.upper[component]:
                continue
            size = tree.ends[component + 1] - tree.ends[component]
            at[_WIDTH] = (size + 63) >> 6
            tree.load(tree.ends[component], size)
        else:
            last, best = counts[depth] - 1, tree.lower[component]
            if (
                last < 0
                or depth + branches[depth, last, 1] <= best
                or best == tree.upper[component]
            ):
                at[_DEPTH] = depth - 1
                if depth == 0:
                    tree.upper[component] = best
                continue
            counts[depth], rank = last, int(branches[depth, last, 0])
            tree.open[depth, rank >> 6] ^= bit(rank)
            for word in range(at[_WIDTH]):
                tree.open[depth + 1, word] = tree.open[depth, word] & tree.apart[rank, word]
            if depth == best:
                tree.lower[component] = depth + 1
                for arm in range(tree.ends[component], tree.ends[component + 1]):
                    tree.chosen[arm] = False
                for level in range(depth + 1):
                    tree.chosen[tree.arms[branches[level, counts[level], 0]]] = True
        at[_DEPTH] = depth + 1
        work += tree.list_branches(depth + 1, tree.lower[component] - depth - 1)
    return MORE

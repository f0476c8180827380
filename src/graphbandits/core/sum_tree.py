"""Weights that can be changed and sampled in O(log K)."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.validation import MOST_ARMS, whole_number

_FAN = 8  # A node's children fill one cache line.


class SumTree(NamedTuple):
    """The weights come first in `nodes`, then each level of sums, and last the total.

    A sum is always recomputed from its children, so rounding errors do not build up.
    """

    nodes: Floats
    levels: Ints
    """Where each level starts in `nodes`."""

    def total(self) -> float:
        """The sum of the leaves."""
        return float(self.nodes[len(self.nodes) - 1])

    def set(self, leaf: int, weight: float) -> None:
        """Change one leaf, and the sums above it."""
        self.nodes[leaf] = weight
        position = leaf
        for level in range(len(self.levels) - 1):
            position //= _FAN
            first_child = self.levels[level] + position * _FAN
            self.nodes[self.levels[level + 1] + position] = _sum_from(self.nodes, first_child)

    def rebuild(self) -> None:
        """Recompute every sum, after weights were written straight into `nodes`."""
        for level in range(len(self.levels) - 1):
            start, parents = self.levels[level], self.levels[level + 1]
            for position in range((parents - start) // _FAN):
                self.nodes[parents + position] = _sum_from(self.nodes, start + position * _FAN)

    def find(self, share: float) -> int:
        """The leaf at which the running sum passes `share` of the total; never one of weight 0."""
        target = share * self.total()
        position = 0
        for level in range(len(self.levels) - 2, -1, -1):
            first_child = self.levels[level] + position * _FAN
            # Stopping early lets the processor guess the arm, and start on the rest of the round.
            chosen = 0
            for child in range(_FAN):
                weight = self.nodes[first_child + child]
                chosen = child if weight > 0.0 else chosen
                if target < weight:
                    break
                target -= weight
            else:
                target = math.inf  # Rounding has run past the end, so the last leaf will do.
            position = position * _FAN + chosen
        return position


def new_sum_tree(leaves: int) -> SumTree:
    """A `SumTree` with this many leaves."""
    levels = [0]
    width = whole_number("leaves", leaves, most=MOST_ARMS)
    while width > 1 or len(levels) == 1:
        width = -(-width // _FAN)
        levels.append(levels[-1] + width * _FAN)
    return SumTree(zeros(levels[-1] + 1), np.array(levels))


@kernel
def _sum_from(nodes: Floats, first: int) -> float:
    left = (nodes[first] + nodes[first + 1]) + (nodes[first + 2] + nodes[first + 3])
    right = (nodes[first + 4] + nodes[first + 5]) + (nodes[first + 6] + nodes[first + 7])
    return float(left + right)

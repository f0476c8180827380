"""Exponential weights over all routes, held as a chance for each turn (weight pushing)."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Indices, Ints, read_only, zeros
from graphbandits.core.rng import Rng
from graphbandits.graphs.routes.selection import Junctions


class Walk(NamedTuple):
    junctions: Junctions
    basis: Ints
    """Roads whose use settles a route: all but the first out of each node after the source."""
    turns: Floats
    """The chance of each road, from its tail."""
    logs: Floats
    reach: Floats
    """Entry (a, b) is the chance of passing b, from a."""

    @not_inlined
    def push(self, losses: Floats, rate: float) -> None:
        """Give each route a chance in proportion to exp(−rate × its loss)."""
        starts, heads, turns = self.junctions.starts, self.junctions.heads, self.turns
        for node in range(len(self.logs) - 2, -1, -1):
            top, total = -math.inf, 0.0
            for road in range(starts[node], starts[node + 1]):
                turns[road] = self.logs[heads[road]] - rate * losses[road]
                top = max(top, turns[road])
            for road in range(starts[node], starts[node + 1]):
                turns[road] = math.exp(turns[road] - top)
                total += turns[road]
            for road in range(starts[node], starts[node + 1]):
                turns[road] /= total
            self.logs[node] = top + math.log(total)

    def draw(self, turns: Floats, rng: Rng, parts: Indices) -> None:
        starts, count, node = self.junctions.starts, 0, 0
        while node != len(self.logs) - 1:
            road = starts[node]
            left = rng.uniform() - turns[road]
            while left >= 0.0 and road + 1 < starts[node + 1]:
                road += 1
                left -= turns[road]
            parts[count] = road
            count, node = count + 1, self.junctions.heads[road]
        if count < len(parts):
            parts[count] = -1

    @not_inlined
    def moments(self, out: Floats) -> None:
        """The chance that a route uses both of two roads of the basis, into the lower triangle."""
        roads, reach, nodes = self.junctions, self.reach, len(self.logs)
        for node in range(nodes - 1, -1, -1):
            row = reach[node]
            for later in range(node, nodes):
                row[later] = 0.0
            row[node] = 1.0
            for road in range(roads.starts[node], roads.starts[node + 1]):
                chance, onward = self.turns[road], reach[roads.heads[road]]
                for later in range(roads.heads[road], nodes):
                    row[later] += chance * onward[later]
        for column, first in enumerate(self.basis):
            out[column, column] = used = reach[0, roads.tails[first]] * self.turns[first]
            onward = reach[roads.heads[first]]
            for place in range(column + 1, len(self.basis)):
                second = self.basis[place]
                out[place, column] = used * onward[roads.tails[second]] * self.turns[second]


def basis_of(junctions: Junctions) -> Ints:
    """It has as many roads as the routes span dimensions: roads − nodes + 2."""
    return read_only(np.delete(np.arange(len(junctions.heads)), junctions.starts[1:-2]))


def new_walk(junctions: Junctions) -> Walk:
    nodes, roads = len(junctions.starts) - 1, len(junctions.heads)
    return Walk(junctions, basis_of(junctions), zeros(roads), zeros(nodes), zeros((nodes, nodes)))

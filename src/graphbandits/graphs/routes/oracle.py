"""The cheapest set of arms under given weights: a route, or any m arms."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Indices, Ints, read_only, zeros
from graphbandits.graphs.routes.roads import Junctions


class SetKind(IntEnum):
    """What an `Oracle` searches. For `UNKNOWN` it can only check that the arms differ."""

    ACYCLIC = 0
    CYCLIC = 1
    SUBSET = 2
    UNKNOWN = 3


_NO_ROADS = read_only(np.zeros(0, np.int32))
NO_JUNCTIONS = Junctions(read_only(np.zeros(1, np.int64)), _NO_ROADS, _NO_ROADS)


class Heap(NamedTuple):
    """A binary heap with the least key on top. The caller keeps its size."""

    keys: Floats
    items: Ints

    def push(self, size: int, key: float, item: int) -> None:
        while size and self.keys[(size - 1) >> 1] > key:
            parent = (size - 1) >> 1
            self.keys[size], self.items[size] = self.keys[parent], self.items[parent]
            size = parent
        self.keys[size], self.items[size] = key, item

    def replace_top(self, size: int, key: float, item: int) -> None:
        place, child = 0, 1
        while child < size:
            child += child + 1 < size and self.keys[child + 1] < self.keys[child]
            if self.keys[child] >= key:
                break
            self.keys[place], self.items[place] = self.keys[child], self.items[child]
            place, child = child, 2 * child + 1
        self.keys[place], self.items[place] = key, item


class Oracle(NamedTuple):
    """One record serves every kind, so that each learner compiles once."""

    kind: int
    junctions: Junctions
    costs: Floats
    turns: Ints
    """The best road out of each node or, with cycles, into it."""
    heap: Heap
    marks: Ints

    @not_inlined
    def cheapest(self, weights: Floats, parts: Indices) -> int:
        """Write the set into `parts`, ending with −1 if there is room, and return its size."""
        if self.kind == SetKind.ACYCLIC:
            count = self.sweep(weights, parts)
        elif self.kind == SetKind.CYCLIC:
            count = self.search(weights, parts)
        else:
            count = self.select(weights, parts)
        if count < len(parts):
            parts[count] = -1
        return count

    def sweep(self, weights: Floats, parts: Indices) -> int:
        """Dynamic programming back from the sink, which is exact for weights of any sign."""
        starts, heads, costs = self.junctions.starts, self.junctions.heads, self.costs
        sink = len(costs) - 1
        costs[sink] = 0.0
        for node in range(sink - 1, -1, -1):
            least, turn = math.inf, starts[node]
            for road in range(starts[node], starts[node + 1]):
                cost = weights[road] + costs[heads[road]]
                turn = road if cost < least else turn
                least = min(least, cost)
            costs[node], self.turns[node] = least, turn
        count = node = 0
        while node != sink:
            parts[count] = self.turns[node]
            count, node = count + 1, heads[parts[count]]
        return count

    def search(self, weights: Floats, parts: Indices) -> int:
        """Dijkstra's algorithm. A negative weight counts as 0."""
        roads, costs, heap = self.junctions, self.costs, self.heap
        for node in range(len(costs)):
            costs[node] = math.inf
        sink, size = len(costs) - 1, 1
        costs[0], heap.keys[0], heap.items[0] = 0.0, 0.0, 0
        while heap.items[0] != sink:
            so_far, node, size = heap.keys[0], heap.items[0], size - 1
            heap.replace_top(size, heap.keys[size], heap.items[size])
            if so_far > costs[node]:
                continue
            for road in range(roads.starts[node], roads.starts[node + 1]):
                step = min(weights[road], 1e200) if weights[road] > 0.0 else 0.0
                head = roads.heads[road]
                if so_far + step < costs[head]:
                    costs[head], self.turns[head] = so_far + step, road
                    heap.push(size, so_far + step, head)
                    size += 1
        count, node = 0, sink
        while node:
            parts[count] = self.turns[node]
            count, node = count + 1, roads.tails[parts[count]]
        for place in range(count // 2):
            parts[place], parts[count - 1 - place] = parts[count - 1 - place], parts[place]
        return count

    def select(self, weights: Floats, parts: Indices) -> int:
        heap, size = self.heap, len(parts)
        for arm in range(len(weights)):
            if arm < size:
                heap.push(arm, -weights[arm], arm)
            elif -weights[arm] > heap.keys[0]:
                heap.replace_top(size, -weights[arm], arm)
        for place in range(size):  # The same heap then puts them in order.
            heap.push(place, float(heap.items[place]), heap.items[place])
        for place in range(size):
            parts[place], left = heap.items[0], size - place - 1
            heap.replace_top(left, heap.keys[left], heap.items[left])
        return size

    def size_of(self, parts: Indices, stamp: int) -> int:
        """The number of arms, or 0 if this is no allowed set. Each call needs a new stamp."""
        count, node, is_route = 0, 0, self.kind <= SetKind.CYCLIC
        while count < len(parts) and parts[count] >= 0:
            arm = parts[count]
            if arm >= len(self.marks) or self.marks[arm] == stamp:
                return 0
            if is_route:
                if self.junctions.tails[arm] != node:
                    return 0
                node = self.junctions.heads[arm]
            self.marks[arm], count = stamp, count + 1
        is_whole = node == len(self.costs) - 1 if is_route else count == len(parts)
        return count if is_whole or self.kind == SetKind.UNKNOWN else 0


def new_oracle(kind: int, arms: int, junctions: Junctions = NO_JUNCTIONS) -> Oracle:
    nodes, heaped = (
        len(junctions.starts) - 1,
        arms + 1 if kind in (SetKind.CYCLIC, SetKind.SUBSET) else 0,
    )
    heap = Heap(zeros(heaped), zeros(heaped, np.int64))
    return Oracle(
        kind, junctions, zeros(nodes), zeros(nodes, np.int64), heap, zeros(arms, np.int64)
    )

"""Which roads a route from a source to a sink may use."""

from collections.abc import Collection
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Indices, Ints, read_only
from graphbandits.core.validation import listed
from graphbandits.graphs.arms import Arm
from graphbandits.graphs.routes.roads import Road, RoadNetwork


class Junctions(NamedTuple):
    """Node 0 is the source and the last is the sink. Without cycles, roads lead to higher nodes."""

    starts: Ints
    """The roads out of node n run from `starts[n]` to `starts[n + 1]`."""
    tails: Indices
    heads: Indices


class Selection(NamedTuple):
    junctions: Junctions
    roads: list[Road]
    is_acyclic: bool
    left_out: int
    """The roads that were dropped to break cycles."""


def select_roads(
    network: RoadNetwork, source: Arm, sink: Arm, avoid: Collection[Arm], forward: bool
) -> Selection:
    places = {node: place for place, node in enumerate(network.nodes)}
    named = [("source", source), ("sink", sink), *(("node to avoid", node) for node in avoid)]
    for name, node in named:
        if node not in places:
            raise ValueError(f"the {name} {node!r} is on no road; the nodes are {listed(places)}")
    if source == sink:
        raise ValueError(f"the source and the sink are both {source!r}")
    roads = list(network.times)
    tails, heads = np.array([(places[a], places[b]) for a, b in roads]).T
    trip = _Trip(tails, heads, len(places), places[source], places[sink])
    barred = np.isin(tails, [places[node] for node in (*avoid, sink) if node != source])
    kept = useful = trip.useful(~barred & (heads != trip.source) & (heads != tails))
    if not kept.any():
        reason = " that keeps out of the nodes to avoid" * bool(trip.useful(tails != heads).any())
        raise ValueError(f"there is no route from {source!r} to {sink!r}{reason}")
    on_cycles = trip.on_cycles(kept)
    if forward and on_cycles.any():
        rank = trip.progress_rank(kept, np.array(list(network.times.values())))
        kept = trip.useful(kept & ~(on_cycles & (rank[tails] > rank[heads])))
    is_acyclic = forward or not on_cycles.any()
    junctions, chosen = trip.renumbered(kept, is_acyclic)
    left_out = int(useful.sum() - kept.sum())
    return Selection(junctions, [roads[road] for road in chosen], is_acyclic, left_out)


def count_routes(junctions: Junctions) -> int:
    """Where there are no cycles."""
    counts = [1] + [0] * (len(junctions.starts) - 2)
    for tail, head in zip(junctions.tails.tolist(), junctions.heads.tolist()):
        counts[head] += counts[tail]
    return counts[-1]


def most_roads(junctions: Junctions) -> int:
    """On one route, where there are no cycles."""
    depths = [0] * (len(junctions.starts) - 1)
    for tail, head in zip(junctions.tails.tolist(), junctions.heads.tolist()):
        depths[head] = max(depths[head], depths[tail] + 1)
    return depths[-1]


class _Trip(NamedTuple):
    tails: Ints
    heads: Ints
    nodes: int
    source: int
    sink: int

    def useful(self, kept: Bools) -> Bools:
        """Those that the source reaches and that reach the sink."""
        behind, ahead = self._distances(kept, np.ones(len(kept)))
        return np.asarray(kept & np.isfinite(behind[self.tails] + ahead[self.heads]))

    def on_cycles(self, kept: Bools) -> Bools:
        from scipy.sparse.csgraph import connected_components

        parts = connected_components(self._matrix(kept, np.ones(len(kept))), connection="strong")[1]
        return np.asarray(kept & (parts[self.tails] == parts[self.heads]))

    def progress_rank(self, kept: Bools, times: Floats) -> Ints:
        """By the share of the trip that lies behind, which rises along every quickest route."""
        # A road that takes no time must still count as progress.
        behind, ahead = self._distances(kept, times + 1e-9 * (times[kept].max() or 1))
        with np.errstate(invalid="ignore"):
            return np.argsort(np.argsort(behind / (behind + ahead), kind="stable"))

    def renumbered(self, kept: Bools, is_acyclic: bool) -> tuple[Junctions, list[int]]:
        tails, heads = self.tails[kept], self.heads[kept]
        order = [self.source, *np.setdiff1d(heads, self.sink).tolist(), self.sink]
        if is_acyclic:
            sorter: TopologicalSorter[int] = TopologicalSorter()
            for tail, head in zip(tails.tolist(), heads.tolist()):
                sorter.add(head, tail)
            order = list(sorter.static_order())
        numbers = np.zeros(self.nodes, np.int32)
        numbers[order] = np.arange(len(order))
        by_tail = np.argsort(numbers[tails], kind="stable")
        froms, tos = numbers[tails[by_tail]], numbers[heads[by_tail]]
        starts = np.searchsorted(froms, np.arange(len(order) + 1)).astype(np.int64)
        junctions = Junctions(read_only(starts), read_only(froms), read_only(tos))
        return junctions, np.flatnonzero(kept)[by_tail].tolist()

    def _distances(self, kept: Bools, times: Floats) -> tuple[Floats, Floats]:
        from scipy.sparse.csgraph import dijkstra

        matrix = self._matrix(kept, times)
        return dijkstra(matrix, indices=[self.source])[0], dijkstra(matrix.T, indices=[self.sink])[
            0
        ]

    def _matrix(self, kept: Bools, times: Floats) -> Any:
        from scipy.sparse import csr_array

        ends = self.tails[kept].astype(np.int32), self.heads[kept].astype(np.int32)
        return csr_array((times[kept], ends), shape=(self.nodes, self.nodes))

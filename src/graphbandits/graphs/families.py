"""Families of feedback graphs. Those with a regular shape take O(K) memory."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Bools, Indices, Ints
from graphbandits.core.edges import Edges, blank_edges
from graphbandits.core.rng import Rng, keys_for, new_rng, settled_seed
from graphbandits.core.sources import graph_family
from graphbandits.core.validation import MOST_ARMS, MOST_EDGES, number, true_or_false, whole_number
from graphbandits.graphs.base import Labels
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.inputs import edges_of
from graphbandits.graphs.measures.measure import KnownMeasures

Range = tuple[Any, Any]
"""Where each arm's neighbours start and stop. Past the last arm, a range wraps to the first."""


@graph_family
def bandit(k: int) -> Graph:
    """Each arm reveals only itself."""
    arm = _positions(k)
    return _from_ranges(
        len(arm), (arm, arm + 1), (arm, arm + 1), KnownMeasures(arm, arm, arm, True)
    )


@graph_family
def full(k: int) -> Graph:
    """Each arm reveals every arm: prediction with expert advice."""
    return cliques([len(_positions(k))])


@graph_family
def loopless_clique(k: int) -> Graph:
    """Each arm reveals every arm but itself."""
    arm = _positions(k, least=2)
    others = (arm + 1, arm + len(arm))
    return _from_ranges(len(arm), others, others, KnownMeasures(arm[:1], arm[:1], 0 * arm, True))


@graph_family
def apple_tasting() -> Graph:
    """Arm 0 reveals both arms, and arm 1 reveals nothing."""
    return revealing_action(2)


@graph_family
def revealing_action(k: int) -> Graph:
    """Arm 0 reveals every arm, and the others reveal nothing."""
    arm = _positions(k, least=2)
    k = len(arm)
    return _from_ranges(
        k, (0, np.where(arm == 0, k, 0)), (0, 1), KnownMeasures(arm[1:], arm, arm, False)
    )


@graph_family
def broken_clique(k: int) -> Graph:
    """Every edge but two: arm 0 is revealed neither by itself nor by arm 1."""
    arm = _positions(k, least=3)
    k = len(arm)
    known = KnownMeasures(arm[:1], arm[:2], np.minimum(arm, 1), False)
    return _from_ranges(k, (arm < 2, k), (np.where(arm == 0, 2, 0), k), known)


@graph_family
def ordered(k: int, upward: bool = False) -> Graph:
    """Arm i reveals every arm j ≤ i, as a stock level does. If `upward`, j ≥ i, like a bid."""
    arm = _positions(k)
    if true_or_false("upward", upward):
        known = KnownMeasures(arm[:1], arm[::-1].copy(), arm, len(arm) == 1)
        return _from_ranges(len(arm), (arm, len(arm)), (0, arm + 1), known)
    known = KnownMeasures(arm[:1], arm, arm, len(arm) == 1)
    return _from_ranges(len(arm), (0, arm + 1), (arm, len(arm)), known)


@graph_family
def cliques(sizes: Iterable[int]) -> Graph:
    """Groups of consecutive arms. Each arm reveals its whole group."""
    if not isinstance(sizes, Iterable):
        raise TypeError(f"sizes must list the size of each clique, such as [3, 5], not {sizes!r}")
    counts = [whole_number("the size of a clique", size, most=MOST_ARMS) for size in sizes]
    k = whole_number("the number of arms", sum(counts), most=MOST_ARMS)
    stops = np.cumsum(counts)
    group = (np.repeat(stops - counts, counts), np.repeat(stops, counts))
    return _from_ranges(k, group, group, KnownMeasures(stops - 1, stops - 1, group[0], True))


@graph_family
def grid(rows: int, columns: int) -> Graph:
    """Arms on a grid, numbered row by row. Each reveals itself and the four next to it."""
    from scipy.sparse import diags_array, kronsum

    rows, columns = whole_number("rows", rows), whole_number("columns", columns)
    labels = Labels(rows * columns)
    across, down = (
        diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(size, size))
        for size in (columns, rows)
    )
    matrix = kronsum(across, down, format="csr")
    matrix.eliminate_zeros()
    graph = Graph.assemble(labels, edges_of(matrix))
    row, column = np.divmod(np.arange(len(labels)), columns)
    along_snake = row * columns + np.where(row % 2, columns - 1 - column, column)
    white = np.flatnonzero(along_snake % 2 == 0)
    graph.known = KnownMeasures(white, white, along_snake // 2, True)
    return graph


def _positions(k: int, least: int = 1) -> Ints:
    return np.arange(whole_number("the number of arms", k, least, MOST_ARMS))


def _from_ranges(k: int, reveals: Range, revealed_by: Range, known: KnownMeasures) -> Graph:
    out_start, out_stop, in_start, in_stop = (
        np.full(k, end, np.int64) for end in (*reveals, *revealed_by)
    )
    arm = np.arange(k, dtype=np.int32)
    twice = np.concatenate([arm, arm])
    loops = (out_start <= arm) & (arm < out_stop)
    unweighted = np.zeros(0)
    edges = Edges(out_start, out_stop, twice, in_start, in_stop, twice, loops, *[unweighted] * 2)
    graph = Graph.assemble(Labels(k), edges)
    graph.known = known
    return graph


@graph_family
def erdos_renyi(k: int, p: float, seed: int | None = None) -> Graph:
    """One directed draw: each edge i → j with i ≠ j is there with probability p."""
    labels = Labels(whole_number("the number of arms", k))
    p = number("p", p, 0, 1)
    edges = blank_edges(len(labels), erdos_renyi_capacity(len(labels), p))
    Call(_draw_erdos_renyi, edges, p, _rng_for(seed))()
    return Graph.assemble(labels, edges)


@graph_family
def barabasi_albert(k: int, m: int, seed: int | None = None) -> Graph:
    """Preferential attachment, with edges both ways.

    It starts from a star of m + 1 arms. Each further arm joins m earlier ones, picked in
    proportion to their degrees.
    """
    from scipy.sparse import csr_array

    labels = Labels(whole_number("the number of arms", k, least=2))
    k, m = len(labels), whole_number("m", m, most=len(labels) - 1)
    ends = np.zeros(whole_number("the number of edges", 2 * m * (k - m), most=MOST_EDGES), np.int32)
    Call(_attach, ends, np.zeros(k, np.bool_), m, _rng_for(seed))()
    arm = np.arange(k, dtype=np.int32)
    played = np.concatenate([ends[::2], ends[1::2], arm])
    revealed = np.concatenate([ends[1::2], ends[::2], arm])
    matrix = csr_array((np.ones(len(played), np.bool_), (played, revealed)), shape=(k, k))
    return Graph.assemble(labels, edges_of(matrix))


def erdos_renyi_capacity(k: int, p: float) -> int:
    """A number of edges that a draw exceeds with probability below 10^−30 (Bernstein's bound)."""
    mean = k * (k - 1) * p
    capacity = min(k * k, k + math.ceil(mean + 12 * math.sqrt(mean) + 50))
    return whole_number("the number of edges", capacity, most=MOST_EDGES)


@large_kernel
def draw_erdos_renyi(edges: Edges, p: float, rng: Rng) -> None:
    """Overwrite `edges` with a fresh draw, in time proportional to its size."""
    k = len(edges.loops)
    skip_scale = 1.0 / math.log1p(-p)
    filled, spare = 0, len(edges.targets) - k
    for played in range(k):
        edges.out_start[played] = filled
        edges.loops[played] = True
        revealed, loop_is_due = -1, True
        while revealed < k:
            # The gaps between edges are geometric.
            gap = math.log(1.0 - rng.uniform()) * skip_scale if p > 0.0 else math.inf
            revealed = revealed + 1 + int(gap) if gap < k else k
            if loop_is_due and revealed >= played:
                edges.targets[filled] = played
                filled, loop_is_due = filled + 1, False
            if revealed < k and revealed != played and spare > 0:
                edges.targets[filled] = revealed
                filled, spare = filled + 1, spare - 1
        edges.out_stop[played] = filled
    _fill_sources(edges)


@large_kernel
def _fill_sources(edges: Edges) -> None:
    k = len(edges.loops)
    edges.in_stop[:] = 0
    for place in range(edges.out_stop[k - 1]):
        edges.in_stop[edges.targets[place]] += 1
    start = 0
    for arm in range(k):
        in_degree = edges.in_stop[arm]
        edges.in_start[arm] = edges.in_stop[arm] = start
        start += in_degree
    for played in range(k):
        for place in range(edges.out_start[played], edges.out_stop[played]):
            revealed = edges.targets[place]
            edges.sources[edges.in_stop[revealed]] = played
            edges.in_stop[revealed] += 1


def _draw_erdos_renyi(edges: Edges, p: float, rng: Rng) -> int:
    draw_erdos_renyi(edges, p, rng)
    return DONE


def _attach(ends: Indices, taken: Bools, m: int, rng: Rng) -> int:
    """List both ends of each edge. A uniform entry of the list is then a draw by degree."""
    for leaf in range(m):
        ends[2 * leaf + 1] = leaf + 1
    for arm in range(m + 1, len(taken)):
        earlier = 2 * m * (arm - m)
        for place in range(earlier, earlier + 2 * m, 2):
            other = ends[rng.below(earlier)]
            while taken[other]:
                other = ends[rng.below(earlier)]
            taken[other] = True
            ends[place], ends[place + 1] = arm, other
        for place in range(earlier + 1, earlier + 2 * m, 2):
            taken[ends[place]] = False
    return DONE


def _rng_for(seed: int | None) -> Rng:
    return new_rng(keys_for(settled_seed(seed)).graph)

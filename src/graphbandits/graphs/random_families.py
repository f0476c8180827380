"""Random feedback graphs, drawn once. Every arm reveals itself."""

import math

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Bools, Indices
from graphbandits.core.edges import Edges, blank_edges
from graphbandits.core.rng import Rng, keys_for, new_rng, settled_seed
from graphbandits.core.sources import graph_family
from graphbandits.core.validate import MOST_EDGES, number, whole_number
from graphbandits.graphs.arms import Labels
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.inputs import edges_of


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

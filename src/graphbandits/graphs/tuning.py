"""The sizes of a graph that learners are tuned with.

These are exact for the regular families and up to `MOST_ARMS_SOLVED` arms, and greedy above that.
No time limit is involved, so a tuning never depends on the speed of the machine.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from graphbandits.core.arrays import Floats, Indices
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.families import erdos_renyi
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.inputs import edges_of
from graphbandits.graphs.measures.clock import Clock
from graphbandits.graphs.varying import ChangingErdosRenyi, GraphSequence

MOST_ARMS_SOLVED = 50
MOST_ARMS_PROGRAMMED = 1000
_MOST_EDGES_PROGRAMMED = 200_000
_GRAPHS_SAMPLED = 16
_THRESHOLDS_TRIED = 8

AnyGraph = TypeVar("AnyGraph", bound=FeedbackGraph)
Value = TypeVar("Value")


def remembered(measure: Callable[[AnyGraph], Value]) -> Callable[[AnyGraph], Value]:
    """Every run of a comparison asks again."""
    values: WeakKeyDictionary[AnyGraph, Value] = WeakKeyDictionary()

    @functools.wraps(measure)
    def recall(graph: AnyGraph) -> Value:
        if graph not in values:
            values[graph] = measure(graph)
        return values[graph]

    return recall


@remembered
def typical_independence(graph: FeedbackGraph) -> float:
    """The independence number α, or a greedy lower bound on it.

    For a changing graph it is the mean over a few rounds, and K if no round is known.
    """
    if isinstance(graph, Graph):
        return _independence(graph)
    if isinstance(graph, ChangingErdosRenyi):
        rounds = (erdos_renyi(len(graph), graph.r, seed) for seed in range(_GRAPHS_SAMPLED))
    elif isinstance(graph, GraphSequence):
        places = np.random.default_rng(0).permutation(len(graph.graphs))[:_GRAPHS_SAMPLED]
        rounds = (graph.graphs[place] for place in places)
    else:
        return len(graph)
    return float(np.mean([typical_independence(each) for each in rounds]))


@remembered
def acyclic_bound(graph: FeedbackGraph) -> float:
    """A bound on the mean of Q = Σ p(i)/o(i) over rounds, for any p, given every self-loop.

    On a fixed graph it is at least the size of the largest acyclic subgraph. On Erdős–Rényi
    graphs it is the exact expectation of Q, (1 − (1 − r)^K)/r. Where edges have weights, o(i)
    counts each by its probability, or by the square of its share of signal.
    """
    if isinstance(graph, ChangingErdosRenyi):
        return float(np.mean([erdos_renyi_hardness(len(graph), r) for r in graph.chances.tolist()]))
    if isinstance(graph, GraphSequence):
        rounds = Counter(graph.graphs)
        # Solving each graph of a long sequence exactly would take minutes.
        measure = acyclic_bound if len(rounds) <= _GRAPHS_SAMPLED else _quick_bound
        return sum(count * measure(each) for each, count in rounds.items()) / len(graph.graphs)
    if not isinstance(graph, Graph):
        return len(graph)
    return _with_weights(_acyclic, graph)


@remembered
def quick_acyclic_bound(graph: FeedbackGraph) -> float:
    """Like `acyclic_bound`, from a greedy cover by cliques alone, which is quicker to compile."""
    if isinstance(graph, GraphSequence):
        return max(map(_quick_bound, set(graph.graphs)))
    return _quick_bound(graph) if isinstance(graph, Graph) else acyclic_bound(graph)


def erdos_renyi_hardness(arms: int, r: float) -> float:
    """(1 − (1 − r)^K)/r."""
    if r in (0, 1):
        return 1 if r else arms
    return -math.expm1(arms * math.log1p(-r)) / r


def heavy_edges(graph: Graph, threshold: float) -> Graph:
    """The graph of the edges that weigh at least `threshold`, without their weights."""
    matrix = graph.to_matrix()
    matrix.data[matrix.data < threshold] = 0
    matrix.eliminate_zeros()
    return Graph.assemble(graph.labels, edges_of(matrix))


@remembered
def has_exact_loops(graph: FeedbackGraph) -> bool:
    """Whether every arm is known to reveal itself through an edge of weight 1."""
    if not graph.weights or not graph.has_self_loops:
        return graph.has_self_loops
    if isinstance(graph, GraphSequence):
        return all(map(has_exact_loops, graph.graphs))
    return isinstance(graph, Graph) and bool((graph.to_matrix().diagonal() == 1).all())


def fractional_dominating_set(graph: Graph) -> Floats | None:
    """`covering_masses`, or None if the graph is large or some arm is never revealed."""
    large = len(graph) > MOST_ARMS_PROGRAMMED or graph.edge_count > _MOST_EDGES_PROGRAMMED
    return None if large or graph.observability == "unobservable" else covering_masses(graph)


@remembered
def covering_masses(graph: Graph) -> Floats | None:
    """The least masses on arms that give each observable arm 1 among those that reveal it.

    None if the linear program fails.
    """
    from graphbandits.graphs.measures.links import slices_as_rows
    from graphbandits.graphs.measures.programs import least_mass

    edges, seen = graph.edges, graph.in_degrees > 0
    rows = slices_as_rows(edges.in_start[seen], edges.in_stop[seen], edges.sources, len(graph))
    found = least_mass(rows, Clock())
    return None if found is None else found.witness


@remembered
def dominating_set(graph: Graph) -> Indices:
    """Few arms that together reveal every observable arm that lacks a self-loop."""
    from graphbandits.graphs.measures.domination import Domination

    domination = Domination(graph.edges, ~graph.edges.loops & (graph.in_degrees > 0))
    solved = len(graph) <= MOST_ARMS_SOLVED
    return np.asarray(
        domination.whole(Clock()).witness if solved else domination.greedy_set(), np.int32
    )


def _acyclic(graph: Graph) -> float:
    if len(graph) <= MOST_ARMS_SOLVED and graph.survey().is_symmetric:
        return typical_independence(graph)
    return _cover(graph)


def _quick_bound(graph: Graph) -> float:
    return _with_weights(_cover, graph)


def _with_weights(measure: Callable[[Graph], float], graph: Graph) -> float:
    """Keeping only the edges of weight ε or more, each counted as ε, can only raise Q."""
    if graph.weights not in ("probability", "signal") or not graph.has_self_loops:
        return measure(graph)
    power = 2 if graph.weights == "signal" else 1
    weights, lightest_loop = graph.edges.target_weights, graph.to_matrix().diagonal().min()
    useful = np.unique(weights[(weights / lightest_loop) ** power * len(graph) > 1])
    useful = useful[useful < lightest_loop]
    spaced = np.linspace(0, len(useful) - 1, min(len(useful), _THRESHOLDS_TRIED)).astype(int)
    thresholds = [*useful[spaced].tolist(), float(lightest_loop)]
    return float(
        min(measure(heavy_edges(graph, each)) / max(each**power, 1e-100) for each in thresholds)
    )


def _independence(graph: Graph) -> float:
    if len(graph) <= MOST_ARMS_SOLVED and not graph.known:
        return graph.independence_number(math.inf).lower
    return greedy_independence(graph)


@remembered
def greedy_independence(graph: Graph) -> int:
    """A lower bound on α, which is α itself for the standard families."""
    from graphbandits.graphs.measures.links import either_way
    from graphbandits.graphs.measures.searches import Swapper

    if graph.known:
        return len(graph.known.independent)
    return int(Swapper(either_way(graph.edges), np.zeros(len(graph), np.bool_)).greedy().sum())


def _cover(graph: Graph) -> int:
    """An acyclic subgraph holds at most one arm from each clique of two-way edges."""
    from graphbandits.graphs.measures.cliques import Grouper
    from graphbandits.graphs.measures.links import both_ways

    if graph.known:
        return len(graph.known.acyclic)
    return len(np.unique(Grouper(both_ways(graph.edges)).one_pass(Clock())))

"""Feedback graphs that change from round to round, or that the learner never sees."""

from collections.abc import Iterable
from functools import cached_property
from typing import get_args

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Ints, read_only
from graphbandits.core.edges import Edges, blank_edges, frozen
from graphbandits.core.rng import Rng, new_rng
from graphbandits.core.sources import graph_family
from graphbandits.core.validation import (
    number,
    number_array,
    one_of,
    require_few,
    true_or_false,
    whole_number,
)
from graphbandits.graphs.base import (
    Arm,
    FeedbackGraph,
    GraphSampler,
    Labels,
    Observability,
    Shown,
    Weights,
)
from graphbandits.graphs.families import draw_erdos_renyi, erdos_renyi, erdos_renyi_capacity
from graphbandits.graphs.graph import Graph


@graph_family
def changing_erdos_renyi(
    k: int, r: float | Iterable[float], shown: Shown = "after"
) -> "ChangingErdosRenyi":
    """Drawn afresh each round: every self-loop, and each other edge with probability r.

    The learner is `shown` the round's graph "before" acting, "after" acting, or "never".
    A list gives each round its own r, and starts again when it runs out.
    """
    one_of("shown", shown, get_args(Shown))
    labels = Labels(whole_number("the number of arms", k))
    require_few("r", r)
    chances = (
        list(r) if isinstance(r, Iterable) and not isinstance(r, str) else [number("r", r, 0, 1)]
    )
    return ChangingErdosRenyi(labels, number_array("r", chances, 1, 0, 1), shown)


@graph_family
def changing(graphs: Iterable[Graph], shown: Shown = "after") -> "GraphSequence":
    """One graph for each round, in order. The list starts again when it runs out."""
    one_of("shown", shown, get_args(Shown))
    if not isinstance(graphs, Iterable):
        raise TypeError(f"graphs must be a list of gb.Graph, not {graphs!r}")
    require_few("graphs", graphs)
    sequence = tuple(graphs)
    if not sequence:
        raise ValueError("there are no graphs")
    for place, graph in enumerate(sequence):
        if not isinstance(graph, Graph):
            raise TypeError(f"graphs[{place}] must be a gb.Graph, not a {type(graph).__name__}")
        if graph.labels != sequence[0].labels or graph.weights != sequence[0].weights:
            raise ValueError(
                f"graphs[{place}] must have the first graph's arms, in the same order, "
                "and its kind of weights"
            )
    return GraphSequence(sequence, shown)


@graph_family
def supplied(
    arms: int | Iterable[Arm],
    shown: Shown = "after",
    self_loops: bool = True,
    weights: Weights | None = None,
) -> "SuppliedGraph":
    """For an `Agent` that is given each round's graph: in `choose` if "before", else in `update`.

    With `self_loops` every such graph must have them all; without, it must be observable.
    `weights` is the kind that their edges may have.
    """
    one_of("shown", shown, ("before", "after"))
    if weights is not None:
        one_of("weights", weights, get_args(Weights))
    return SuppliedGraph(Labels(arms), shown, true_or_false("self_loops", self_loops), weights)


@graph_family
def hidden(arms: int | Iterable[Arm] | FeedbackGraph) -> "HiddenGraph":
    """A graph that is never shown.

    Given arms, it is for an `Agent`, whose updates hold the played arm's loss and any others.
    Given a graph, it is for a simulation, which hides that graph from the learners.
    """
    if isinstance(arms, FeedbackGraph):
        return HiddenGraph(arms)
    return HiddenGraph(SuppliedGraph(Labels(arms), "never", self_loops=True))


def edge_chances(graph: FeedbackGraph) -> Floats | None:
    """Each round's r, repeating, if the graph is Erdős–Rényi. It is for bounds, not learners."""
    if isinstance(graph, HiddenGraph):
        return edge_chances(graph._graph)
    return graph.chances if isinstance(graph, ChangingErdosRenyi) else None


def typical_round(graph: FeedbackGraph) -> tuple[Graph | None, bool]:
    """A graph that one round may have, if one is to hand, and whether other rounds' differ."""
    if isinstance(graph, HiddenGraph):
        return typical_round(graph._graph)
    if isinstance(graph, GraphSequence):
        return graph.graphs[0], True
    if isinstance(graph, ChangingErdosRenyi):
        return erdos_renyi(len(graph), graph.r, seed=0).with_arms(graph.arms), True
    return (graph, False) if isinstance(graph, Graph) else (None, True)


class ChangingErdosRenyi(FeedbackGraph):
    """A random graph that is drawn afresh in each round."""

    def __init__(self, labels: Labels, chances: Floats, shown: Shown) -> None:
        self.labels, self.chances, self.shown = labels, chances, shown
        self.r = float(chances.mean())
        """The mean over rounds of the probability of an edge."""

    @property
    def observability(self) -> Observability:
        return "strong"

    @property
    def has_self_loops(self) -> bool:
        return True

    @property
    def is_complete(self) -> bool:
        return self.r == 1

    def sampler(self, key: Ints, t: Ints) -> GraphSampler:
        edges = blank_edges(len(self), erdos_renyi_capacity(len(self), float(self.chances.max())))
        sample_graph = Call(_deal_erdos_renyi, edges, read_only(self.chances), new_rng(0), key, t)
        return GraphSampler(frozen(edges), sample_graph)

    def __repr__(self) -> str:
        r = self.r if len(self.chances) == 1 else f"{len(self.chances):,} values of r"
        return f"changing_erdos_renyi({len(self)}, {r}, shown={self.shown!r})"


def _deal_erdos_renyi(edges: Edges, chances: Floats, rng: Rng, key: Ints, t: Ints) -> int:
    rng.seek(key[0], t[0], 0)
    draw_erdos_renyi(edges, chances[(t[0] - 1) % len(chances)], rng)
    return DONE


class GraphSequence(FeedbackGraph):
    """Given graphs, which take turns."""

    def __init__(self, graphs: tuple[Graph, ...], shown: Shown) -> None:
        self.graphs, self.shown = graphs, shown
        self.labels, self.weights = graphs[0].labels, graphs[0].weights

    @cached_property
    def observability(self) -> Observability:
        best_first = get_args(Observability)
        return max((graph.observability for graph in self.graphs), key=best_first.index)

    @cached_property
    def has_self_loops(self) -> bool:
        return all(graph.has_self_loops for graph in self.graphs)

    @cached_property
    def is_complete(self) -> bool:
        return all(graph.is_complete for graph in self.graphs)

    @cached_property
    def most_revealed(self) -> int:
        return max(graph.most_revealed for graph in self.graphs)

    @cached_property
    def _joined(self) -> tuple[Edges, Ints]:
        """The edges of the distinct graphs laid end to end, and which graph each round has."""
        distinct = {graph: place for place, graph in enumerate(dict.fromkeys(self.graphs))}
        shifted = []
        out_shift = in_shift = 0
        for edges in (graph.edges for graph in distinct):
            shifted.append(
                edges._replace(
                    out_start=edges.out_start + out_shift,
                    out_stop=edges.out_stop + out_shift,
                    in_start=edges.in_start + in_shift,
                    in_stop=edges.in_stop + in_shift,
                )
            )
            out_shift, in_shift = out_shift + len(edges.targets), in_shift + len(edges.sources)
        joined = Edges(*[np.concatenate(arrays) for arrays in zip(*shifted)])
        return frozen(joined), read_only(np.array([distinct[graph] for graph in self.graphs]))

    def sampler(self, key: Ints, t: Ints) -> GraphSampler:
        joined, order = self._joined
        edges = blank_edges(len(self), 0)._replace(
            targets=joined.targets,
            sources=joined.sources,
            target_weights=joined.target_weights,
            source_weights=joined.source_weights,
        )
        return GraphSampler(frozen(edges), Call(_deal_next, edges, joined, order, t))

    def __repr__(self) -> str:
        return f"changing({len(self.graphs):,} graphs of {len(self):,} arms, shown={self.shown!r})"


def _deal_next(edges: Edges, joined: Edges, order: Ints, t: Ints) -> int:
    first = order[(t[0] - 1) % len(order)] * len(edges.loops)
    for arm in range(len(edges.loops)):
        edges.out_start[arm] = joined.out_start[first + arm]
        edges.out_stop[arm] = joined.out_stop[first + arm]
        edges.in_start[arm] = joined.in_start[first + arm]
        edges.in_stop[arm] = joined.in_stop[first + arm]
        edges.loops[arm] = joined.loops[first + arm]
    return DONE


class SuppliedGraph(FeedbackGraph):
    """A graph that the caller gives with each decision or outcome."""

    def __init__(
        self, labels: Labels, shown: Shown, self_loops: bool, weights: Weights | None = None
    ) -> None:
        self.labels, self.shown, self._self_loops = labels, shown, self_loops
        self.weights = weights

    @property
    def observability(self) -> Observability:
        return "strong" if self._self_loops else "weak"

    @property
    def has_self_loops(self) -> bool:
        return self._self_loops

    def sampler(self, key: Ints, t: Ints) -> GraphSampler:
        raise ValueError(
            "a simulation needs the edges, and this graph names only its arms; "
            "use gb.graphs.hidden(graph) or gb.graphs.changing(graphs)"
        )

    def __repr__(self) -> str:
        return f"supplied({len(self):,} arms)"


class HiddenGraph(FeedbackGraph):
    """A graph whose edges the learner is never shown."""

    shown = "never"

    def __init__(self, graph: FeedbackGraph) -> None:
        self._graph, self.labels, self.weights = graph, graph.labels, graph.weights

    @property
    def observability(self) -> Observability:
        return self._graph.observability

    @property
    def has_self_loops(self) -> bool:
        return self._graph.has_self_loops

    def sampler(self, key: Ints, t: Ints) -> GraphSampler:
        return self._graph.sampler(key, t)

    def __repr__(self) -> str:
        return f"hidden({self._graph!r})"

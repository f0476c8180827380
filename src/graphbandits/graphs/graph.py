"""The fixed feedback graph."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, Self

import numpy as np

from graphbandits.core.arrays import Bools, Ints
from graphbandits.core.edges import Edges, frozen, places_in
from graphbandits.core.validation import (
    MOST_EDGES,
    MOST_ROUNDS,
    number,
    positive_number,
    true_or_false,
    whole_number,
)
from graphbandits.graphs import inputs
from graphbandits.graphs.base import (
    Arm,
    FeedbackGraph,
    GraphSampler,
    Labels,
    Observability,
    Weights,
    per_arm,
)
from graphbandits.graphs.measures.clock import clock_for
from graphbandits.graphs.measures.measure import KnownMeasures, Measure, MeasureAtThreshold

if TYPE_CHECKING:
    import networkx
    from matplotlib.axes import Axes
    from scipy.sparse import csr_array

    from graphbandits.graphs.measures.survey import Survey

ANY_WEIGHTS: Final = "precision"
"""The one kind of weight that `Graph` keeps whatever its size."""


class Graph(FeedbackGraph):
    """A fixed feedback graph. Entry (i, j), or the edge i → j, means that playing i reveals j.

    Nothing is guessed, since a wrong guess would give wrong answers in silence.

    Args:
        matrix: A square NumPy array, nested list, pandas frame or SciPy sparse matrix.
        arms: A label for each row. Without them the arms are a frame's index, or 0, …, K − 1.
        self_loops: True adds them all and False takes the input as written. It may be left out
            for a matrix with any self-loop, or an edge list with all of them.
        weights: What entries other than 0 and 1 mean: "signal" (the share of an observation
            that is not noise), "probability" (of being revealed), "precision" or "ignore".

    >>> graph = Graph([[1, 1], [0, 1]], arms=["a", "b"])
    >>> graph.reveals("a"), graph.observability
    (('a', 'b'), 'strong')
    """

    edges: Edges
    known: KnownMeasures | None
    remarks: tuple[str, ...] = ()
    """For a graph from a file, how it was read."""

    def __init__(
        self,
        matrix: Any,
        arms: Iterable[Arm] | None = None,
        self_loops: bool | None = None,
        weights: str | None = None,
    ) -> None:
        self._set(*inputs.read_matrix(matrix, arms, self_loops, weights))

    def _set(self, labels: Labels, edges: Edges, weights: Weights | None) -> None:
        self.labels, self.edges, self.weights = labels, frozen(edges), weights
        self.known = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, edges=frozen(state["edges"]))  # Pickle forgets that.

    @classmethod
    def assemble(cls, labels: Labels, edges: Edges, weights: Weights | None = None) -> Self:
        """A graph from parts that are already checked."""
        graph = cls.__new__(cls)
        graph._set(labels, edges, weights)
        return graph

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Sequence[Any]],
        arms: Iterable[Arm] | None = None,
        directed: bool | None = None,
        self_loops: bool | None = None,
        weights: str | None = None,
    ) -> Self:
        """A graph from pairs (played, revealed) or triples (played, revealed, weight).

        `directed` may be left out when every edge appears both ways. Without `arms`, whole
        numbers are sorted and other labels keep the order in which they first appear. A frame's
        columns go by position, unless they have names such as source, target and weight.
        """
        return cls.assemble(*inputs.read_edges(edges, arms, directed, self_loops, weights))

    @classmethod
    def from_networkx(
        cls,
        graph: "networkx.Graph[Any]",
        arms: Iterable[Arm] | None = None,
        directed: bool | None = None,
        self_loops: bool | None = None,
        weights: str | None = None,
    ) -> Self:
        """A graph from networkx. Weights are read from the edge attribute `weight`."""
        if not hasattr(graph, "is_directed"):
            raise TypeError(f"expected a networkx graph, not a {type(graph).__name__}")
        one_way = graph.is_directed() and (directed is None or true_or_false("directed", directed))
        edges = graph.edges(data="weight", default=1)
        labels = list(graph) if arms is None else arms
        return cls.from_edges(edges, labels, one_way, self_loops, weights)

    def to_matrix(self) -> "csr_array[np.float64]":
        """The graph as a SciPy sparse matrix, edge by edge."""
        from scipy.sparse import csr_array

        edges = self.edges
        places, row_ends = places_in(edges.out_start, edges.out_stop)
        values = edges.target_weights[places] if self.weights else np.ones(self.edge_count)
        entries = (values, edges.targets[places], row_ends)
        matrix = csr_array(entries, shape=(len(self), len(self)), copy=True)
        matrix.sort_indices()
        return matrix

    def to_networkx(self) -> "networkx.DiGraph[Any]":
        """The graph as a directed one of networkx, with any weights as `weight`."""
        import networkx

        graph: networkx.DiGraph[Any] = networkx.DiGraph()
        graph.add_nodes_from(self.arms)
        matrix = self.to_matrix().tocoo()
        for played, revealed, weight in zip(matrix.row, matrix.col, matrix.data.tolist()):
            attributes = {"weight": weight} if self.weights else {}
            graph.add_edge(self.arms[played], self.arms[revealed], **attributes)
        return graph

    def with_arms(self, arms: Iterable[Arm]) -> Self:
        """The same graph with other labels, such as `ordered(3).with_arms([10, 20, 50])`."""
        graph = self.assemble(inputs.labels_for(len(self), arms), self.edges, self.weights)
        graph.known = self.known
        return graph

    def complement(self) -> Self:
        """The graph with exactly the edges that this one lacks. Self-loops stay as they are."""
        from scipy.sparse import csr_array

        if self.weights:
            raise ValueError("a graph with weights has no complement")
        whole_number("the number of edges", len(self) ** 2 - self.edge_count, 0, MOST_EDGES)
        matrix = ~self.to_matrix().astype(np.bool_).toarray()
        np.fill_diagonal(matrix, self.edges.loops)
        graph = self.assemble(self.labels, inputs.edges_of(csr_array(matrix)))
        graph.remarks = (*self.remarks, "Then the complement was taken.")
        return graph

    def reveals(self, arm: Arm) -> tuple[Arm, ...]:
        """The arms that playing `arm` reveals."""
        return self.labels.at(np.sort(self.edges.reveals(self.labels.position(arm))))

    def revealed_by(self, arm: Arm) -> tuple[Arm, ...]:
        """The arms that, when played, reveal `arm`."""
        return self.labels.at(np.sort(self.edges.revealed_by(self.labels.position(arm))))

    @property
    def out_degrees(self) -> Ints:
        return self.edges.out_stop - self.edges.out_start

    @property
    def in_degrees(self) -> Ints:
        return self.edges.in_stop - self.edges.in_start

    @cached_property
    def edge_count(self) -> int:
        """The number of directed edges, self-loops included."""
        return int(self.out_degrees.sum())

    @cached_property
    def most_revealed(self) -> int:
        return int(self.out_degrees.max())

    @cached_property
    def has_self_loops(self) -> bool:
        return bool(self.edges.loops.all())

    @property
    def is_complete(self) -> bool:
        return self.edge_count == len(self) ** 2

    def weakly_observable(self) -> Bools:
        """For each arm, whether it is revealed, but neither by itself nor by all the others."""
        in_degrees = self.in_degrees
        return ~self.edges.loops & (in_degrees > 0) & (in_degrees < len(self) - 1)

    @cached_property
    def observability(self) -> Observability:
        """One of "strong", "weak" and "unobservable" (Alon, Cesa-Bianchi, Dekel and Koren 2015).

        It is strong if each arm reveals itself or is revealed by all the others, and unobservable
        if nothing reveals some arm.
        """
        if not self.in_degrees.all():
            return "unobservable"
        return "weak" if self.weakly_observable().any() else "strong"

    def observability_of(self, arm: Arm) -> Observability:
        """The class of one arm. The graph's is that of its worst arm."""
        position = self.labels.position(arm)
        revealers = len(self.edges.revealed_by(position))
        if not revealers:
            return "unobservable"
        return "strong" if self.edges.loops[position] or revealers == len(self) - 1 else "weak"

    def independence_number(self, seconds: float = 10) -> Measure:
        """α: the most arms with no edge, either way, between any two.

        The witness is such a set, of size `lower`. Like the other measures, it stops when its
        bounds meet or `seconds` have passed, and it counts an edge of any weight.

        >>> print(Graph([[1, 1, 0], [0, 1, 1], [0, 0, 1]]).independence_number())
        2
        """
        clock = clock_for(seconds)
        return self.survey().independence(clock)

    def weak_domination_number(self, seconds: float = 10, fractional: bool = False) -> Measure:
        """δ: the fewest arms that together reveal every weakly observable arm.

        The witness is such a set, of size `upper`. The `fractional` form δ* is the least total mass
        on arms that gives each weakly observable arm a mass of 1 among those that reveal it. Its
        witness maps arms to masses, and it is exact to seven digits.
        """
        clock, survey = clock_for(seconds), self.survey()
        if true_or_false("fractional", fractional):
            return survey.fractional_domination(clock)
        return survey.domination(clock)

    def largest_acyclic_subgraph(self, seconds: float = 10) -> Measure:
        """The most arms with no directed cycle among them, self-loops aside.

        The witness is such a set, of size `lower`. On a symmetric graph this is α.
        """
        clock = clock_for(seconds)
        return self.survey().acyclic(clock)

    def clique_cover(self, seconds: float = 10) -> Measure:
        """The fewest groups that the arms split into, each arm revealing the rest of its group.

        The witness is such a split, into `upper` groups.
        """
        clock = clock_for(seconds)
        return self.survey().clique_cover(clock)

    def effective_independence_number(self, seconds: float = 10) -> MeasureAtThreshold:
        """α*: the least α(ε)/ε², where α(ε) counts only edges of weight ε or more.

        That is Definition 1 of Kocák, Neu and Valko (2016), for weights="signal". Self-loops play
        no part. For weights="probability" it is the least α(ε)/ε, which is what sets the rate there
        (Esposito, Fusco, van der Hoeven and Cesa-Bianchi 2022). Without weights it is α.

        `threshold` is the ε that attains `upper`, and the witness is an independent set at that ε.
        """
        clock = clock_for(seconds)
        return self.survey().effective_independence(clock)

    def effective_dimension(
        self,
        horizon: int,
        regularisation: float = 0.01,
        definition: int = 2020,
        seconds: float = 10,
    ) -> Measure:
        """`gb.graphs.effective_dimension`, with this graph as the similarity network."""
        from graphbandits.graphs.measures import dimensions

        clock = clock_for(seconds)
        horizon = whole_number("horizon", horizon, most=MOST_ROUNDS)
        ridge = number("regularisation", positive_number("regularisation", regularisation), 1e-100)
        if whole_number("definition", definition) not in dimensions.DEFINITIONS:
            raise ValueError(f"definition must be 2014 or 2020, not {definition!r}")
        weights = inputs.symmetric_weights(self.to_matrix(), self.labels)
        return Measure(*dimensions.effective_dimension(weights, horizon, ridge, definition, clock))

    def detectable_dimension(self, horizon: int, p: float = 1, scale: float = 1) -> Measure:
        """`gb.graphs.detectable_dimension`, with this graph as the influence network."""
        from graphbandits.graphs.measures.dimensions import detectable_nodes

        horizon = whole_number("horizon", horizon, most=MOST_ROUNDS)
        scale = number("scale", scale, 0)
        nodes = detectable_nodes(influence_matrix(self, p), horizon, scale)
        return Measure(len(nodes), len(nodes), self.labels.at(nodes))

    def draw(self, marked: Any = None, values: Any = None, ax: "Axes | None" = None) -> "Axes":
        """Draw a graph of up to 300 arms, into `ax` or else a new figure.

        Args:
            marked: Arms to put a ring around: a list of them, a `Measure` for its witness, or a
                mapping from legend entries to either. By default, the witnesses of α and δ.
            values: A number for each arm, as a list or by label, shown in colour.
        """
        from graphbandits.graphs.drawing import draw_graph, require_drawable, standard_marks

        require_drawable(self)
        if marked is None and values is None:
            marked = standard_marks(self.independence_number(2), self.weak_domination_number(2))
        return draw_graph(self, self.to_matrix().toarray(), marked, values, ax)

    def survey(self) -> "Survey":
        from graphbandits.graphs.measures.survey import Survey

        return Survey(self.labels, self.edges, self.weights, self.known, self.weakly_observable)

    def sampler(self, key: Ints, t: Ints) -> GraphSampler:
        return GraphSampler(self.edges)

    def __repr__(self) -> str:
        weights = f", weights={self.weights!r}" if self.weights else ""
        return (
            f"Graph({len(self):,} arms, {self.edge_count:,} edges from played to revealed, "
            f"{self.edges.loops.sum():,} self-loops, {self.observability}{weights})"
        )


def as_network(source: Any) -> Graph:
    """A matrix or a networkx graph, with its weights as they are."""
    if isinstance(source, Graph):
        return source
    if hasattr(source, "is_directed"):
        return Graph.from_networkx(source, self_loops=False, weights=ANY_WEIGHTS)
    return Graph(source, self_loops=False, weights=ANY_WEIGHTS)


def in_order_of(graph: FeedbackGraph, network: Graph, name: str) -> Graph:
    """The network with its nodes matched to a graph's arms, by label where both have labels."""
    if len(network) != len(graph):
        raise ValueError(f"{name} has {len(network):,} nodes, but there are {len(graph):,} arms")
    if network.labels == graph.labels:
        return network
    places = per_arm(graph, name, _Places(network.arms), 1).astype(np.int64)
    reordered = network.to_matrix()[places][:, places]
    return Graph.assemble(graph.labels, inputs.edges_of(reordered, weighted=True), ANY_WEIGHTS)


class _Places(list[int]):
    """Each label's position, which `per_arm` reads as it does a series."""

    def __init__(self, labels: tuple[Arm, ...]) -> None:
        super().__init__(range(len(labels)))
        self._labels = labels

    def keys(self) -> tuple[Arm, ...]:
        return self._labels


def influence_matrix(graph: Graph, p: Any) -> "csr_array":
    """Each entry times `p`, which is a number, or a matrix or network with one for each edge."""
    from scipy.sparse import csr_array

    if np.isscalar(p) and not isinstance(p, str):
        chances = graph.to_matrix() * number("p", p, 0, 1)
    elif p is None or isinstance(p, str):
        raise TypeError(f"p must be a probability, or a matrix of them, not {p!r}")
    else:
        each = in_order_of(graph, as_network(p), "p").to_matrix()
        chances = csr_array(graph.to_matrix().multiply(each))
    largest = chances.data.max(initial=0)
    number("the largest probability of influence, p × the edge's weight,", largest, 0, 1)
    chances.eliminate_zeros()
    return chances

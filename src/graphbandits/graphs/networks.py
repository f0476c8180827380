"""Similarity and influence networks. They are not feedback graphs."""

import os
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from graphbandits.graphs.base import Labels
from graphbandits.graphs.graph import ANY_WEIGHTS, Graph, as_network, influence_matrix
from graphbandits.graphs.inputs import edges_of, symmetric_weights
from graphbandits.graphs.measures.measure import Measure

if TYPE_CHECKING:
    from graphbandits.graphs.measures.links import Matrix


_similarities: WeakSet[Graph] = WeakSet()
"""Those already checked. Passing one on keeps whatever has been worked out for it."""


def effective_dimension(
    similarity: Any,
    horizon: int,
    regularisation: float = 0.01,
    definition: int = 2020,
    seconds: float = 10,
) -> Measure:
    """How many eigenvectors of a similarity network matter in T = `horizon` rounds.

    Let λ_1 ≤ λ_2 ≤ … be the eigenvalues of its Laplacian plus λ = `regularisation`.

    - 2014 (Valko, Munos, Kveton and Kocák): the largest d with (d − 1) λ_d ≤ T / ln(1 + T/λ).
    - 2020 (Kocák, Munos, Kveton, Agrawal and Valko): ⌈max Σ ln(1 + t_i/λ_i) / ln(1 + T/(k λ))⌉
      over t_i ≥ 0 that sum to T, for k connected components.

    It is exact, given time, where no component has more than 8,192 nodes. There is no witness.

    Args:
        similarity: A symmetric matrix, a networkx graph, a `Graph` or a file.
    """
    network = _network(similarity, directed=False)
    return network.effective_dimension(horizon, regularisation, definition, seconds)


def detectable_dimension(
    influence: Any, horizon: int, p: float = 1, scale: float = 1, directed: bool | None = None
) -> Measure:
    """How many nodes cannot be told from the most influenced one (Carpentier and Valko 2016).

    For d nodes and n = `horizon`, let r_k be the sum of column k, r the largest, and Λ = ln(n d).
    D(T) counts the k with r − r_k ≤ 16 √(r d Λ/T) + 144 d Λ/T. The result is D(T) at the least
    T ≤ n with T r ≥ √(D(T) n r), or d if there is none. The witness is those nodes.

    Args:
        influence: A matrix, a networkx graph, a `Graph` or a file. Entry (i, j), times `p`, is
            the probability that i influences j.
        scale: Multiplies the paper's constants 16 and 144, which mostly give d.
        directed: For a file, as in `read_graph`.
    """
    return _network(influence, directed).detectable_dimension(horizon, _read(p, directed), scale)


def similarity_network(source: Any) -> Graph:
    """The same both ways, and without self-loops, which make no difference to a Laplacian."""
    network = _network(source, directed=False)
    if network in _similarities:
        return network
    symmetric = symmetric_weights(network.to_matrix(), network.labels)
    checked = Graph.assemble(network.labels, edges_of(symmetric, weighted=True), ANY_WEIGHTS)
    _similarities.add(checked)
    return checked


def influence_chances(network: Any, p: Any, directed: bool | None) -> "tuple[Labels, Matrix]":
    graph = _network(network, directed)
    return graph.labels, influence_matrix(graph, _read(p, directed))


def _read(p: Any, directed: bool | None) -> Any:
    return _network(p, directed) if isinstance(p, os.PathLike) else p


def _network(source: Any, directed: bool | None) -> Graph:
    from graphbandits.graphs.reading import read_graph

    if isinstance(source, str | os.PathLike):
        return read_graph(source, None, directed, False, ANY_WEIGHTS)
    return as_network(source)

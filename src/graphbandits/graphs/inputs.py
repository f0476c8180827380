"""Matrices and edge lists as users give them, checked and turned into edges."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.edges import Edges
from graphbandits.core.text import UnclearError
from graphbandits.core.validation import (
    LARGEST_NUMBER,
    MOST_ARMS,
    number,
    number_array,
    one_of,
    true_or_false,
    whole_number,
)
from graphbandits.files.graphs.listing import Listing
from graphbandits.graphs.base import Arm, Labels, Weights, plain

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Parts = tuple[Labels, Edges, Weights | None]


def labels_for(count: int, arms: Iterable[Arm] | None) -> Labels:
    labels = Labels(count if arms is None else arms)
    if len(labels) != count:
        raise ValueError(f"there are {len(labels)} labels in arms for a graph of {count} arms")
    return labels


def read_matrix(
    matrix: Any, arms: Iterable[Arm] | None, self_loops: bool | None, weights: str | None
) -> Parts:
    from scipy.sparse import csr_array, issparse

    if hasattr(matrix, "is_directed"):
        raise TypeError("Graph takes a matrix; for a networkx graph use Graph.from_networkx")
    if hasattr(matrix, "loc") and hasattr(matrix, "columns"):
        matrix, arms = _aligned_frame(matrix, arms)
    if not issparse(matrix):
        if isinstance(matrix, list | tuple | np.ndarray) and not len(matrix):
            raise ValueError("there are no arms: the matrix is empty")
        matrix = number_array("matrix", matrix, 2, least=0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        shape = "×".join(map(str, matrix.shape))
        raise ValueError(f"the matrix must be square, a row and a column for each arm, not {shape}")
    whole_number("the number of arms", matrix.shape[0], most=MOST_ARMS)
    labels = labels_for(matrix.shape[0], arms)
    sparse = csr_array(matrix, dtype=np.float64, copy=True)
    sparse.check_format()
    sparse.sum_duplicates()
    sparse.eliminate_zeros()
    _check_entries(sparse, labels, LARGEST_NUMBER)
    unclear = ["self_loops"] if self_loops is None and not sparse.diagonal().any() else []
    return _settle(sparse, labels, unclear, self_loops, weights)


def _aligned_frame(frame: Any, arms: Iterable[Arm] | None) -> tuple[Any, Iterable[Arm] | None]:
    """A labelled frame's columns are matched to its rows by label, not by position."""
    rows, columns = list(frame.index), list(frame.columns)
    if len(rows) != len(columns):
        return frame, arms
    if set(rows) == set(columns):
        labels = Labels(rows if arms is None else arms).all
        order = list(labels) if set(labels) == set(rows) else rows
        return frame.reindex(index=order, columns=order), labels
    if rows == list(range(len(rows))):
        return frame, columns if arms is None else arms
    raise ValueError("the frame's rows and columns must carry the same labels")


def read_edges(
    edges: Iterable[Sequence[Any]],
    arms: Iterable[Arm] | None,
    directed: bool | None,
    self_loops: bool | None,
    weights: str | None,
) -> Parts:
    if hasattr(edges, "itertuples"):
        edges = _in_named_order(edges).itertuples(index=False, name=None)
    if not isinstance(edges, Iterable):
        raise TypeError(f"edges must be a list of pairs or triples, not {edges!r}")
    triples = [_triple(edge) for edge in edges]
    labels = Labels(_arms_named_in(triples) if arms is None else arms)
    played, revealed = (
        np.array([labels.position(triple[end]) for triple in triples], np.int32) for end in (0, 1)
    )
    listing = Listing(labels.all, played, revealed, np.array([triple[2] for triple in triples]))
    return settle_listing(listing, labels, directed, self_loops, weights)


def _in_named_order(frame: Any) -> Any:
    """Columns with names such as source and target are found by name, as in a file."""
    from graphbandits.files.graphs.edge_list import column_places, names_both_ends

    names = list(map(str, frame.columns))
    return (
        frame.iloc[:, column_places(names, len(names), None)] if names_both_ends(names) else frame
    )


def settle_listing(
    listing: Listing,
    labels: Labels,
    directed: bool | None,
    self_loops: bool | None,
    weights: str | None,
) -> Parts:
    both_ways = directed is not None and not true_or_false("directed", directed)
    if not isinstance(weights, str | None):
        raise TypeError(f"weights must name their meaning, such as 'signal', not {weights!r}")
    most = 1.0 if weights in ("signal", "probability") else LARGEST_NUMBER
    matrix = matrix_of(listing, labels, both_ways, most, weights == "ignore")
    unclear = list(listing.ambiguity.options if listing.ambiguity else ())
    if directed is None and (matrix - matrix.T).count_nonzero():
        unclear.append("directed")
    loops = matrix.diagonal()
    if self_loops is None and not (loops.any() if listing.is_matrix else loops.all()):
        unclear.append("self_loops")
    return _settle(matrix, labels, unclear, self_loops, weights, listing.ambiguity)


def matrix_of(
    listing: Listing, labels: Labels, both_ways: bool, most: float, ignore_weights: bool = False
) -> "csr_array[Any]":
    """An edge may be listed again, but not with another weight. Without weights it is Boolean."""
    from scipy.sparse import csr_array

    played, revealed, values = listing.played, listing.revealed, listing.weights
    entries: NDArray[Any]
    if values is None or ignore_weights or (values == 1).all():
        entries = np.ones(len(played), np.bool_) if values is None else values > 0
    else:
        firsts = _checked_weights(listing, values, labels, both_ways, most)
        played, revealed, entries = played[firsts], revealed[firsts], values[firsts]
    matrix: csr_array[Any]
    matrix = csr_array((entries, (played, revealed)), shape=(len(labels), len(labels)))
    matrix.eliminate_zeros()
    return csr_array(matrix.maximum(matrix.T)) if both_ways else matrix


def _checked_weights(
    listing: Listing, values: Floats, labels: Labels, both_ways: bool, most: float
) -> Ints:
    """Where each edge is first listed."""
    ends = np.stack([listing.played, listing.revealed])

    def edge(place: int) -> str:
        line = "" if listing.lines is None else f" on line {listing.lines[place]}"
        return f"from {labels[ends[0, place]]!r} to {labels[ends[1, place]]!r}{line}"

    for place in np.flatnonzero(values > most)[:1]:
        number(f"the entry {edge(place)}", values[place], 0, most)
    low, high = (ends.min(axis=0), ends.max(axis=0)) if both_ways else ends
    _, firsts, same = np.unique(low.astype(np.int64) * len(labels) + high, True, True)
    for place in np.flatnonzero(values != values[firsts][same])[:1]:
        raise ValueError(
            f"the edge {edge(place)} has two weights, "
            f"{values[firsts[same[place]]]:g} and {values[place]:g}"
        )
    return firsts


def _triple(edge: Any) -> tuple[Arm, Arm, float]:
    if not isinstance(edge, (tuple, list, np.ndarray)) or len(edge) not in (2, 3):
        raise ValueError(
            f"an edge is (played, revealed) or (played, revealed, weight), not {edge!r}"
        )
    weight = edge[2] if len(edge) == 3 else 1.0
    if type(weight) not in (float, int) or not 0 <= weight <= LARGEST_NUMBER:
        weight = number(f"the weight of {edge!r}", weight, least=0)
    return plain(edge[0]), plain(edge[1]), float(weight)


def _arms_named_in(triples: list[tuple[Arm, Arm, float]]) -> list[Arm]:
    try:
        arms = list(dict.fromkeys(arm for triple in triples for arm in triple[:2]))
    except TypeError as error:
        raise TypeError(f"each end of an edge must be a label: {error}") from None
    return sorted(arms) if all(isinstance(arm, int) for arm in arms) else arms


def _check_entries(matrix: "csr_array[np.float64]", labels: Labels, most: float) -> None:
    for place in np.flatnonzero(~((matrix.data >= 0) & (matrix.data <= most)))[:1]:
        played = labels[int(np.searchsorted(matrix.indptr, place, side="right")) - 1]
        name = f"the entry from {played!r} to {labels[matrix.indices[place]]!r}"
        number(name, matrix.data[place], 0, most)


def _settle(
    matrix: "csr_array[Any]",
    labels: Labels,
    unclear: list[str],
    self_loops: bool | None,
    weights: str | None,
    ambiguity: UnclearError | None = None,
) -> Parts:
    from scipy.sparse import diags_array

    if weights is None and (matrix.data != 1).any():
        unclear.append("weights")
    if unclear:
        cause = ambiguity.cause if ambiguity else "this graph can be read in more than one way"
        raise UnclearError(cause, *unclear)
    if weights is not None:
        one_of("weights", weights, ("signal", "probability", "precision", "ignore"))
    if weights == "precision":
        matrix = matrix.astype(np.float64)
    if weights in ("signal", "probability"):
        _check_entries(matrix, labels, 1.0)
    if self_loops is not None and true_or_false("self_loops", self_loops):
        loopless = matrix.diagonal() == 0
        if weights == "precision" and loopless.any():
            raise ValueError("self_loops=True cannot tell a self-loop's precision: list each one")
        matrix = (matrix + diags_array(loopless, dtype=matrix.dtype)).tocsr()
    exact = weights == "ignore" or (weights != "precision" and (matrix.data == 1).all())
    kind = None if exact else cast(Weights, weights)
    return labels, edges_of(matrix, weighted=not exact), kind


def edges_of(matrix: "csr_array[Any]", weighted: bool = False) -> Edges:
    """The edges of a square matrix with no repeated or zero entries stored."""
    matrix.sort_indices()
    columns = matrix.tocsc()
    row_ends, column_ends = matrix.indptr.astype(np.int64), columns.indptr.astype(np.int64)
    return Edges(
        out_start=row_ends[:-1],
        out_stop=row_ends[1:],
        targets=matrix.indices.astype(np.int32, copy=False),
        in_start=column_ends[:-1],
        in_stop=column_ends[1:],
        sources=columns.indices.astype(np.int32, copy=False),
        loops=matrix.diagonal() != 0,
        target_weights=matrix.data if weighted else np.zeros(0),
        source_weights=columns.data if weighted else np.zeros(0),
    )


def symmetric_weights(matrix: "csr_array", labels: Labels) -> "csr_array":
    """A similarity network's, without self-loops, which make no difference to a Laplacian."""
    rows = np.repeat(np.arange(len(labels)), np.diff(matrix.indptr))
    matrix.data[matrix.indices == rows] = 0
    matrix.eliminate_zeros()
    gaps = abs(matrix - matrix.T).tocoo()
    if gaps.nnz and gaps.data.max() > 1e-9 * matrix.data.max():
        one, other = (labels[int(ends[gaps.data.argmax()])] for ends in gaps.coords)
        raise ValueError(
            f"a similarity is the same both ways, but not between {one!r} and {other!r}"
        )
    return ((matrix + matrix.T) / 2).tocsr() if gaps.nnz else matrix

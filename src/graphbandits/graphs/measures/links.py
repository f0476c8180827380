"""A graph's edges between distinct arms, as sparse matrices and as searches read them."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from graphbandits.core.arrays import Bools, Floats, Indices, Ints
from graphbandits.core.edges import Edges, places_in

if TYPE_CHECKING:
    Matrix = csr_array[Any, tuple[int, int]]
else:
    Matrix = csr_array


class Links(NamedTuple):
    """Row i holds `others[ends[i]:ends[i + 1]]`, in rising order."""

    ends: Indices
    others: Indices

    def joins(self, arm: int, other: int) -> bool:
        low, high = self.ends[arm], self.ends[arm + 1]
        while low < high:
            middle = low + ((high - low) >> 1)
            if self.others[middle] < other:
                low = middle + 1
            else:
                high = middle
        return bool(low < self.ends[arm + 1] and self.others[low] == other)


def links_of(matrix: Matrix) -> Links:
    matrix.sort_indices()
    return Links(*(np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices)))


def row_sizes(matrix: Matrix) -> Indices:
    return np.diff(matrix.indptr).astype(np.int32)


def slices_as_rows(starts: Ints, stops: Ints, arms: Indices, width: int) -> Matrix:
    places, ends = places_in(starts, stops)
    return rows_from_lists(arms[places], ends, width)


def reveals(edges: Edges, least: float = 0) -> Matrix:
    """With `least`, only the edges of that weight or more."""
    return _side(edges.out_start, edges.out_stop, edges.targets, edges.target_weights, least)


def revealed_by(edges: Edges, least: float = 0) -> Matrix:
    return _side(edges.in_start, edges.in_stop, edges.sources, edges.source_weights, least)


def either_way(edges: Edges, least: float = 0) -> Matrix:
    if not least and is_symmetric(edges):
        return reveals(edges)
    return reveals(edges, least) + revealed_by(edges, least)


def both_ways(edges: Edges) -> Matrix:
    if is_symmetric(edges):
        return reveals(edges)
    return csr_array(reveals(edges).multiply(revealed_by(edges)))


def is_symmetric(edges: Edges) -> bool:
    """Whether every edge has its reverse, given that both sides list their arms in one order."""
    filled = edges.out_stop.max()
    return (
        np.array_equal(edges.out_start, edges.in_start)
        and np.array_equal(edges.out_stop, edges.in_stop)
        and np.array_equal(edges.targets[:filled], edges.sources[:filled])
    )


def among(matrix: Matrix, arms: Ints) -> Matrix:
    """The subgraph on some arms, numbered in the order given."""
    if len(arms) == matrix.shape[0] and (np.diff(arms) > 0).all():
        return matrix
    numbers = np.full(matrix.shape[0], -1, np.int32)
    numbers[arms] = np.arange(len(arms))
    rows = matrix[arms]
    columns = numbers[rows.indices]
    entries = (columns >= 0, np.maximum(columns, 0), rows.indptr.astype(np.int32))
    result = csr_array(entries, shape=(len(arms), len(arms)))
    result.eliminate_zeros()
    return result


def keeping(matrix: Matrix, kept: Bools) -> Matrix:
    """Only the stored entries that are marked."""
    entries = (kept, matrix.indices.copy(), matrix.indptr.copy())
    result = csr_array(entries, shape=matrix.shape)
    result.eliminate_zeros()
    return result


def rows_for_groups(groups: NDArray[Any]) -> Matrix:
    """A row for each distinct number in `groups`, holding the arms that have it."""
    rows, arms = np.unique(groups, return_inverse=True)[1], np.arange(len(groups))
    return csr_array((np.ones(len(groups), np.bool_), (rows, arms)))


def rows_from_lists(members: Indices, ends: Indices, width: int) -> Matrix:
    entries = (np.ones(ends[-1], np.bool_), members[: ends[-1]].copy(), ends)
    return csr_array(entries, shape=(len(ends) - 1, width))


def stacked(*matrices: Matrix) -> Matrix:
    return csr_array(vstack(matrices))


def row_of_each_entry(matrix: Matrix) -> Indices:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), row_sizes(matrix))


def _side(starts: Ints, stops: Ints, arms: Indices, weights: Floats, least: float) -> Matrix:
    matrix = slices_as_rows(starts, stops, arms, len(starts))
    matrix.data = matrix.indices != row_of_each_entry(matrix)
    if least:
        matrix.data &= weights[places_in(starts, stops)[0]] >= least
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix

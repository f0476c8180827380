"""What spectral learners need of a similarity network's Laplacian L, worked out once for each."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Indices, read_only, zeros
from graphbandits.core.validation import whole_number
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.tuning import remembered

if TYPE_CHECKING:
    from graphbandits.graphs.measures.links import Matrix

MOST_BANDWIDTH = 10_000
MOST_BASIS_ENTRIES = 250_000_000
_MOST_NODES_DENSE = 3000


@remembered
def degrees_of(similarity: Graph) -> Floats:
    return read_only(np.asarray(similarity.to_matrix().sum(axis=1), np.float64))


@remembered
def _worked_out(similarity: Graph) -> dict[tuple[str, float], Any]:
    return {}


def prior_variances(similarity: Graph, ridge: float) -> Floats:
    """The diagonal of (L + ridge × I)⁻¹, from a sparse factorisation."""
    found = _worked_out(similarity)
    if ("variances", ridge) not in found:
        found["variances", ridge] = read_only(_inverse_diagonal(_laplacian(similarity, ridge)))
    return np.asarray(found["variances", ridge])


def smoothest_vectors(similarity: Graph, count: int) -> tuple[Floats, Floats]:
    """L's lowest `count` eigenvalues, and their eigenvectors as columns."""
    whole_number("nodes × basis", len(similarity) * count, most=MOST_BASIS_ENTRIES)
    found = _worked_out(similarity)
    if ("basis", count) not in found:
        values, vectors = _lowest_pairs(_laplacian(similarity, 0), count)
        found["basis", count] = np.maximum(values, 0), np.ascontiguousarray(vectors)
    values, vectors = found["basis", count]
    return read_only(values), read_only(vectors)


def _laplacian(similarity: Graph, ridge: float) -> "Matrix":
    from scipy.sparse import csr_array, diags_array

    return csr_array(diags_array(degrees_of(similarity) + ridge) - similarity.to_matrix())


def _lowest_pairs(laplacian: "Matrix", count: int) -> tuple[Floats, Floats]:
    from scipy.linalg import eigh
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import lobpcg

    nodes = laplacian.shape[0]
    if nodes <= max(_MOST_NODES_DENSE, 5 * count):
        values, vectors = eigh(laplacian.toarray(), subset_by_index=(0, count - 1))
        return np.asarray(values, np.float64), np.asarray(vectors, np.float64)
    # A block method, since Lanczos misses repeated eigenvalues, as of a disconnected network.
    degrees = laplacian.diagonal()
    scaling = diags_array(1 / np.where(degrees > 0, degrees, 1))
    start = np.random.default_rng(0).normal(size=(nodes, count))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # Vectors short of its tolerance are still orthonormal, with these values as penalties.
        pairs = lobpcg(laplacian, start, M=scaling, largest=False, maxiter=300, tol=1e-6)
    return np.asarray(pairs[0], np.float64), np.asarray(pairs[1], np.float64)


def _inverse_diagonal(matrix: "Matrix") -> Floats:
    from scipy.sparse import tril
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import splu

    places = np.argsort(reverse_cuthill_mckee(matrix, symmetric_mode=True))
    rows, columns = matrix.nonzero()
    if abs(places[rows] - places[columns]).max() > MOST_BANDWIDTH:
        raise ValueError(
            f"exact widths need a factorisation, and this similarity of {len(places):,} nodes is "
            "too tangled for one; use gb.Auto(), gb.SpectralTS(), or a truncated basis="
        )
    factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    lower, diagonal = tril(factors.L, -1, "csc"), 1 / factors.U.diagonal()
    ends, below = lower.indptr.astype(np.int64), lower.indices.astype(np.int32)
    scratch = zeros(lower.nnz), zeros(len(places)), zeros(len(places))
    Call(_invert_on_pattern, ends, below, lower.data, diagonal, *scratch)()
    return np.asarray(diagonal[factors.perm_c], np.float64)


def _invert_on_pattern(
    ends: Indices,
    rows: Indices,
    lower: Floats,
    diagonal: Floats,
    inverse: Floats,
    column: Floats,
    sums: Floats,
) -> int:
    """Takahashi's recursion: (F D Fᵀ)⁻¹ wherever F has an entry. `diagonal` starts as D⁻¹."""
    for j in range(len(diagonal) - 1, -1, -1):
        for place in range(ends[j], ends[j + 1]):
            column[rows[place]], sums[rows[place]] = lower[place], 0.0
        for place in range(ends[j], ends[j + 1]):
            k, factor = rows[place], lower[place]
            total = factor * diagonal[k]
            for entry in range(ends[k], ends[k + 1]):
                i = rows[entry]
                sums[i] += factor * inverse[entry]
                total += column[i] * inverse[entry]
            sums[k] += total
        for place in range(ends[j], ends[j + 1]):
            inverse[place], column[rows[place]] = -sums[rows[place]], 0.0
            diagonal[j] -= lower[place] * inverse[place]
    return DONE

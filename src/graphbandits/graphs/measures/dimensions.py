"""How many directions matter on a similarity network, and how many nodes on an influence one."""

import bisect
import math
import time

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from graphbandits.core.arrays import Floats, Ints
from graphbandits.graphs.measures.clock import Clock
from graphbandits.graphs.measures.links import Matrix
from graphbandits.graphs.measures.measure import SearchResult

_FIRST_BLOCK = 128
LARGEST_BLOCK = 8192


def dimension_2014(eigenvalues: Floats, components: int, horizon: int, ridge: float) -> int:
    allowed = horizon / math.log1p(horizon / ridge)
    return int(np.count_nonzero(np.arange(len(eigenvalues)) * (eigenvalues + ridge) <= allowed))


def dimension_2020(eigenvalues: Floats, components: int, horizon: int, ridge: float) -> int:
    """The rounds are shared among the eigenvalues by water-filling."""
    floors = eigenvalues + ridge
    levels = (horizon + np.cumsum(floors)) / np.arange(1, len(floors) + 1)
    wet = max(int(np.count_nonzero(levels > floors)), 1)
    gain = float(np.log1p((levels[wet - 1] - floors[:wet]) / floors[:wet]).sum())
    return max(math.ceil(gain / math.log1p(horizon / (components * ridge)) - 1e-9), 1)


DEFINITIONS = {2014: dimension_2014, 2020: dimension_2020}


def effective_dimension(
    weights: Matrix, horizon: int, ridge: float, definition: int, clock: Clock
) -> SearchResult:
    """Bounds from blocks of nodes, which double in size until they hold whole components.

    If B is the Laplacian of the edges inside blocks, and C is the diagonal of the weight that each
    node has outside its block, then B ≤ L ≤ B + 2C. Larger eigenvalues give a smaller dimension.
    """
    components, labels = connected_components(weights, connection="strong")
    order = np.arange(len(labels))
    if len(labels) > _FIRST_BLOCK and clock.left:
        order = reverse_cuthill_mckee(weights, symmetric_mode=True).astype(np.int64)
    order = order[np.argsort(labels[order], kind="stable")]
    ends, degrees = np.cumsum(np.bincount(labels)), weights.sum(axis=1)[order].astype(np.float64)
    floors, ceilings = np.zeros(len(labels)), np.sort(2 * degrees)
    ordered, size, slowest = None, _FIRST_BLOCK, 0.0
    while True:
        ceilings[:components] = floors[:components] = 0
        bounds = [
            DEFINITIONS[definition](each, components, horizon, ridge) for each in (ceilings, floors)
        ]
        if bounds[0] >= bounds[1] or size > LARGEST_BLOCK or 5 * slowest >= clock.left:
            return SearchResult(min(bounds), bounds[1], None)
        ordered = csr_array(weights[order][:, order]) if ordered is None else ordered
        lows, highs, slowest = _block_eigenvalues(ordered, degrees, ends, size, clock)
        floors, ceilings = np.maximum(floors, np.sort(lows)), np.minimum(ceilings, np.sort(highs))
        size *= 2


def _block_eigenvalues(
    weights: Matrix, degrees: Floats, ends: Ints, size: int, clock: Clock
) -> tuple[Floats, Floats, float]:
    """Those of B and of B + 2C, and the longest that a block took. Nodes not reached stay alone."""
    lows, highs, start, slowest = np.zeros(len(degrees)), 2 * degrees, 0, 0.0
    while start < len(degrees) and clock.left > slowest:
        began = time.monotonic()
        whole = ends[max(bisect.bisect(ends, start + size) - 1, 0)]
        block = slice(start, whole if start < whole <= start + size else start + size)
        inside = weights[block, block]
        cut = degrees[block] - inside.sum(axis=1)
        laplacian = (diags_array(degrees[block] - cut) - inside).toarray()
        lows[block] = highs[block] = np.maximum(np.linalg.eigvalsh(laplacian), 0)
        if inside.nnz < weights.indptr[block.stop] - weights.indptr[start]:
            laplacian[np.diag_indices(len(cut))] += 2 * cut
            highs[block] = np.maximum(np.linalg.eigvalsh(laplacian), 0)
        start, slowest = block.stop, max(slowest, time.monotonic() - began)
    return lows, highs, slowest


def detectable_nodes(influence: Matrix, horizon: int, scale: float) -> Ints:
    influenced = influence.sum(axis=0)
    nodes, most = len(influenced), float(influenced.max())
    spread = nodes * math.log(horizon * nodes)

    def close(rounds: int) -> Ints:
        gap = scale * (16 * math.sqrt(most * spread / rounds) + 144 * spread / rounds)
        return np.flatnonzero(most - influenced <= gap)

    def suffices(rounds: int) -> bool:
        return rounds * most >= math.sqrt(len(close(rounds)) * horizon * most)

    enough = 1 + bisect.bisect_left(range(1, horizon + 1), True, key=suffices)
    return close(enough) if enough <= horizon else np.arange(nodes)

"""The precision matrix L + ridge + diag(plays), held edge by edge or on a few eigenvectors."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import reduction
from graphbandits.core.arrays import Bools, Floats, Indices, Ints, read_only, zeros
from graphbandits.core.rng import Rng
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.laplacian import degrees_of


class SparsePrecision(NamedTuple):
    """The precision matrix as the graph's edges, which is solved iteratively."""

    starts: Ints
    stops: Ints
    neighbours: Indices
    weights: Floats
    strength: float
    """Multiplies every weight."""
    ridges: Floats
    first_diagonal: Floats
    tolerance: float
    nodes: Indices
    diagonal: Floats
    load: Floats
    """The right-hand side, which a solve uses up."""
    direction: Floats
    product: Floats

    def add(self, node: int) -> None:
        self.diagonal[node] += 1.0

    def reset(self) -> None:
        for node in range(len(self.diagonal)):
            self.diagonal[node] = self.first_diagonal[node]

    def column(self, node: int, out: Floats) -> None:
        """That column of P⁻¹."""
        self.load[:] = 0.0
        self.load[node] = 1.0
        self.solve(out)

    def add_prior_noise(self, size: float, rng: Rng) -> None:
        """Add to the load a normal vector with covariance size² (L + ridge)."""
        for node in range(len(self.load)):
            self.load[node] += size * math.sqrt(self.ridges[node]) * rng.normal()
            for edge in range(self.starts[node], self.stops[node]):
                other = self.neighbours[edge]
                if other < node:
                    pull = size * math.sqrt(self.strength * self.weights[edge]) * rng.normal()
                    self.load[node] += pull
                    self.load[other] -= pull

    def solve(self, out: Floats) -> None:
        self.solve_among(self.nodes, out)

    def solve_among(self, nodes: Indices, out: Floats) -> None:
        """With every other node held at zero, and the diagonal as the preconditioner."""
        residual, direction, product = self.load, self.direction, self.product
        size = 0.0
        for i in nodes:
            out[i], direction[i] = 0.0, residual[i] / self.diagonal[i]
            size += residual[i] * direction[i]
        enough = size * self.tolerance**2
        while size > enough:
            curvature = 0.0
            for i in nodes:
                pull = 0.0
                for edge in range(self.starts[i], self.stops[i]):
                    pull += self.weights[edge] * direction[self.neighbours[edge]]
                product[i] = self.diagonal[i] * direction[i] - self.strength * pull
                curvature += direction[i] * product[i]
            step, before, size = size / curvature, size, 0.0
            for i in nodes:
                out[i] += step * direction[i]
                residual[i] -= step * product[i]
                product[i] = residual[i] / self.diagonal[i]
                size += residual[i] * product[i]
            kept = size / before
            for i in nodes:
                direction[i] = product[i] + kept * direction[i]
        for i in nodes:
            direction[i] = 0.0


def new_sparse_precision(
    similarity: Graph, ridges: float | Floats, tolerance: float, strength: float = 1.0
) -> SparsePrecision:
    edges, count = similarity.edges, len(similarity)
    diagonal = strength * degrees_of(similarity) + ridges
    return SparsePrecision(
        edges.out_start,
        edges.out_stop,
        edges.targets,
        edges.target_weights,
        strength,
        read_only(zeros(count) + ridges),
        read_only(diagonal.copy()),
        tolerance,
        read_only(np.arange(count, dtype=np.int32)),
        diagonal,
        *(zeros(count) for _ in range(3)),
    )


class NearbyPrecision(NamedTuple):
    """Columns solved on the nodes nearest the one played, so their cost is bounded."""

    whole: SparsePrecision
    most_edges: int
    nearest: Indices
    is_taken: Bools

    def reset(self) -> None:
        self.whole.reset()

    def add(self, node: int) -> None:
        self.whole.add(node)

    def column(self, node: int, out: Floats) -> None:
        count = self.gather(node)
        out[:] = 0.0
        for near in self.nearest[:count]:
            self.is_taken[near], self.whole.load[near] = False, 0.0
        self.whole.load[node] = 1.0
        self.whole.solve_among(self.nearest[:count], out)

    def gather(self, node: int) -> int:
        """Breadth first, passing over any node whose edges no longer fit."""
        whole, count, done = self.whole, 1, 0
        self.nearest[0], self.is_taken[node] = node, True
        edges_left = self.most_edges - (whole.stops[node] - whole.starts[node])
        while done < count:
            near, done = self.nearest[done], done + 1
            for other in whole.neighbours[whole.starts[near] : whole.stops[near]]:
                edges = whole.stops[other] - whole.starts[other]
                if edges <= edges_left and not self.is_taken[other]:
                    self.nearest[count], self.is_taken[other] = other, True
                    count, edges_left = count + 1, edges_left - edges
        return count


class BasisPrecision(NamedTuple):
    """X V⁻¹ Xᵀ stands for P⁻¹."""

    basis: Floats
    penalties: Floats
    inverse: Floats
    load: Floats
    given: Floats
    solved: Floats
    """The two sides of V⁻¹, in the basis."""

    def add(self, node: int) -> None:
        """Sherman and Morrison's formula."""
        self.apply_inverse(self.basis[node])
        spread = 1.0 + _dot(self.basis[node], self.solved)
        for j in range(len(self.solved)):
            _add_multiple(self.inverse[j], -self.solved[j] / spread, self.solved)

    def reset(self) -> None:
        for j in range(len(self.penalties)):
            self.inverse[j][:] = 0.0
            self.inverse[j, j] = 1.0 / self.penalties[j]

    def column(self, node: int, out: Floats) -> None:
        self.apply_inverse(self.basis[node])
        self.expand(self.solved, out)

    def add_prior_noise(self, size: float, rng: Rng) -> None:
        for j in range(len(self.given)):
            self.given[j] = size * math.sqrt(self.penalties[j]) * rng.normal()

    def solve(self, out: Floats) -> None:
        """Of the load, together with the prior noise drawn just before."""
        for node in range(len(self.load)):
            if self.load[node] != 0.0:
                _add_multiple(self.given, self.load[node], self.basis[node])
        self.apply_inverse(self.given)
        self.expand(self.solved, out)

    def apply_inverse(self, vector: Floats) -> None:
        for j in range(len(self.solved)):
            self.solved[j] = _dot(self.inverse[j], vector)

    def expand(self, coefficients: Floats, out: Floats) -> None:
        for node in range(len(out)):
            out[node] = _dot(self.basis[node], coefficients)


def new_basis_precision(basis: Floats, penalties: Floats) -> BasisPrecision:
    nodes, count = basis.shape
    inverse = np.diag(1 / penalties)
    return BasisPrecision(
        basis, read_only(penalties), inverse, zeros(nodes), zeros(count), zeros(count)
    )


@reduction
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for j in range(len(one)):
        total += one[j] * other[j]
    return total


@reduction
def _add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    for j in range(len(total)):
        total[j] += factor * vector[j]

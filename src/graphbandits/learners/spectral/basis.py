"""The same precision on a few eigenvectors: V = Λ + Σ x xᵀ, for the rows x of the basis X."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import reduction
from graphbandits.core.arrays import Floats, read_only, zeros
from graphbandits.core.rng import Rng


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

"""The model and the options that the three spectral learners share."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

import numpy as np

from graphbandits.core.validation import (
    number,
    one_of,
    positive_number,
    true_or_false,
    whole_number,
)
from graphbandits.graphs.graph import Graph, in_order_of
from graphbandits.graphs.laplacian import degrees_of, prior_variances, smoothest_vectors
from graphbandits.graphs.networks import effective_dimension, similarity_network
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.spectral.posterior import (
    SpectralPosterior,
    new_posterior,
    new_rating_stats,
)
from graphbandits.learners.spectral.precision import (
    BasisPrecision,
    SparsePrecision,
    new_basis_precision,
    new_sparse_precision,
)
from graphbandits.problems.networks import Recommend

_TOLERANCE = 1e-13
_LEAST_RIDGE = 1e-10  # As a share of the largest degree. Below it, rounding swamps the ridge.


@dataclass(frozen=True, repr=False)
class Spectral(Learner):
    """A ridge regression on the eigenvectors of a similarity network's Laplacian L = Q Λ Qᵀ.

    Node v has the features x(v), row v of Q. With V = Λ + λI + Σ x xᵀ over the plays, the fit is
    θ = V⁻¹ Σ x r and the width is w(v) = √(x(v)ᵀ V⁻¹ x(v)). Q is never formed: for
    P = L + λI + diag(plays), the fitted rewards are P⁻¹(sums of rewards) and w(v)² = P⁻¹(v, v).
    Rewards are minus the losses, in the user's units. Only the played node's is used.

    Args:
        similarity: A symmetric matrix, a networkx graph, a `Graph` or a file. On a `Recommend`
            problem it defaults to the problem's.
        regularisation: λ.
        exploration: The constant that multiplies the width. None takes the theorem's, which
            needs a horizon, and `noise`, `norm` and `delta`.
        basis: Keep only this many of the smoothest eigenvectors. What lies outside them is never
            learnt.
        penalty: "flat" puts λI in the place of Λ + λI, which gives the linear bandit on the same
            eigenvectors. With all of them, that learns nothing of one node from another.
        centre: The papers' rewards have a prior mean of 0. By default we subtract the average of
            the played nodes' own means instead, so their origin makes no difference. False takes
            the papers' model, where a loss at the low end of any declared range is a reward of 0.
        noise: R, for R-sub-Gaussian noise.
        norm: C, a bound on √(fᵀ(L + λI)f) for the mean rewards f.
        delta: δ, the probability with which the theorem may fail.
    """

    similarity: Any = None
    regularisation: float = 0.01
    exploration: float | None = None
    _: KW_ONLY
    basis: int | None = None
    penalty: Literal["smooth", "flat"] = "smooth"
    centre: bool = True
    noise: float = 0.01
    norm: float = 1
    delta: float = 0.001

    needs = Needs(self_loops=True, loss_range=False, side_observations=False, network_rules=True)

    def __post_init__(self) -> None:
        number("regularisation", positive_number("regularisation", self.regularisation), 1e-50)
        one_of("penalty", self.penalty, ("smooth", "flat"))
        true_or_false("centre", self.centre)
        number("noise", self.noise, least=0)
        number("norm", self.norm, least=0)
        number("delta", positive_number("delta", self.delta), 0, 1)
        if self.exploration is not None:
            number("exploration", self.exploration, least=0)
        if self.basis is not None:
            whole_number("basis", self.basis)
        if self.similarity is not None:
            object.__setattr__(self, "similarity", similarity_network(self.similarity))
        object.__setattr__(self, "needs", replace(self.needs, horizon=self.exploration is None))

    def describe(self) -> str:
        return Learner.describe(replace(self, similarity=None))

    def __repr__(self) -> str:
        return self.describe()

    def network(self, setting: Setting) -> Graph:
        if self.similarity is not None:
            return in_order_of(setting.graph, self.similarity, "the similarity")
        if not isinstance(setting.problem, Recommend):
            raise ValueError(
                f"{self.label} needs a similarity: pass one to it, or play gb.problems.Recommend"
            )
        return setting.problem.similarity

    def precision(self, network: Graph) -> SparsePrecision | BasisPrecision:
        ridge, strength = float(self.regularisation), float(self.penalty == "smooth")
        if ridge < _LEAST_RIDGE * strength * degrees_of(network).max():
            raise ValueError(
                f"regularisation={ridge:g} is lost in rounding beside similarities that add up to "
                f"{degrees_of(network).max():g} at one node; raise it, or scale them down"
            )
        if self.basis is None or self.basis >= len(network):
            return new_sparse_precision(network, ridge, _TOLERANCE, strength)
        values, vectors = smoothest_vectors(network, int(self.basis))
        return new_basis_precision(vectors, strength * values + ridge)

    def posterior(self, setting: Setting) -> SpectralPosterior:
        network = self.network(setting)
        precision = self.precision(network)
        if isinstance(precision, BasisPrecision):
            variances = precision.basis**2 @ (1 / precision.penalties)
        elif self.penalty == "flat":
            variances = 1 / precision.ridges
        else:
            variances = prior_variances(network, float(self.regularisation))
        return new_posterior(
            precision, new_rating_stats(setting, self.centre), np.asarray(variances)
        )

    def dimension(self, setting: Setting) -> tuple[int, float]:
        """The effective dimension d of 2020, and ln(1 + T/(k λ)) for k components."""
        from scipy.sparse.csgraph import connected_components

        assert setting.horizon
        weights = self.network(setting).to_matrix() * float(self.penalty == "smooth")
        weights.eliminate_zeros()
        components = connected_components(weights)[0]
        found = effective_dimension(weights, setting.horizon, self.regularisation, seconds=3600)
        return int(found.upper), math.log1p(setting.horizon / (components * self.regularisation))

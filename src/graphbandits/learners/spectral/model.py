"""The model and the options that the three spectral learners share."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Ints, cells, read_only, zeros
from graphbandits.core.protocol import Feedback, Turn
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
from graphbandits.learners.base import ArmChange, Learner, Needs, Setting
from graphbandits.learners.spectral.precision import (
    BasisPrecision,
    SparsePrecision,
    new_basis_precision,
    new_sparse_precision,
)
from graphbandits.problems.networks import NoItemsLeftError, Recommend


class RatingMoments(NamedTuple):
    """The number of rated items and the moments of their means, counted from an origin."""

    items: Floats
    sum: Floats
    squares: Floats
    origin: Floats


class RatingStats(NamedTuple):
    """The count and sum of each item's ratings, and the moments of them all."""

    centred: int
    scale: float
    counts: Floats
    sums: Floats
    moments: RatingMoments
    """Of the rated items' own means. Each counts once, or a favourite would set the centre."""

    def add(self, item: int, loss: float) -> float:
        """Returns the reward in the user's units, counted from the first one if it is centred."""
        moments, reward = self.moments, -loss / self.scale
        if self.centred and moments.items[0] == 0:
            moments.origin[0] = reward
        reward -= moments.origin[0]
        before = self.sums[item] / max(self.counts[item], 1.0)
        moments.items[0] += self.counts[item] == 0
        self.counts[item] += 1.0
        self.sums[item] += reward
        after = self.sums[item] / self.counts[item]
        moments.sum[0] += after - before
        moments.squares[0] += after * after - before * before
        return float(reward)

    def reset(self) -> None:
        self.counts[:] = 0.0
        self.sums[:] = 0.0
        moments = self.moments
        moments.items[0] = moments.sum[0] = moments.squares[0] = moments.origin[0] = 0.0

    def rated(self) -> int:
        return int(self.moments.items[0])

    def origin(self) -> float:
        return float(self.moments.origin[0])

    def centre(self) -> float:
        return float(self.centred * self.moments.sum[0] / max(self.moments.items[0], 1.0))

    def spread(self) -> float:
        square = self.moments.squares[0] / max(self.moments.items[0], 1.0)
        return math.sqrt(max(square - self.centre() ** 2, 0.0))


def new_rating_stats(setting: Setting, centred: bool) -> RatingStats:
    return RatingStats(
        int(centred), setting.scale, zeros(setting.arms), zeros(setting.arms), cells(RatingMoments)
    )


class AvailableItems(NamedTuple):
    """The items that may still be recommended, and their scores."""

    repeat: int
    is_gone: Bools
    scores: Floats
    """The lowest is offered next."""

    def require_item(self, turn: Turn) -> None:
        """An item that is the only one available was chosen by the user, and stands."""
        if self.repeat:
            return
        allowed = 0
        for item in range(len(self.scores)):
            if turn.available.allows(item):
                if not self.is_gone[item]:
                    return
                allowed += 1
        if allowed > 1 or not turn.available.is_on():
            raise NoItemsLeftError(
                "every item has been recommended, and repeat=False allows no more"
            )

    def take_lowest(self, turn: Turn) -> tuple[int, int]:
        """The item, and how many were tied with it."""
        if not self.repeat:
            for item in range(len(self.scores)):
                self.scores[item] = math.inf if self.is_gone[item] else self.scores[item]
        item, ties = turn.available.lowest(self.scores, turn.rng)
        if not self.repeat:
            self.is_gone[item] = True
        return item, ties

    def transfer_from(self, old: "AvailableItems", change: ArmChange) -> bool:
        """An item that was offered stays so, even if no rating came. Ratings are learnt again."""
        if not (self.repeat or old.repeat):
            change.copy(old.is_gone, self.is_gone)
        return False


def new_available_items(setting: Setting) -> AvailableItems:
    repeat = not isinstance(setting.problem, Recommend) or setting.problem.repeat
    items = setting.arms
    return AvailableItems(int(repeat), zeros(items, np.bool_), zeros(items))


class SpectralPosterior(NamedTuple):
    """For sums s and counts n, the means are m + P⁻¹(s − m n) and the variances diag(P⁻¹)."""

    precision: Any
    """Whole, nearby or on a basis."""
    ratings_seen: RatingStats
    first_variances: Floats
    variances: Floats
    of_sums: Floats
    of_counts: Floats
    """P⁻¹s and P⁻¹n. They are apart because the centre m moves."""
    column: Floats
    last: Ints
    """The node whose column of P⁻¹ that is. Playing it again needs no solve."""

    def learn(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            self.add(feedback.arms[n], feedback.losses[n])

    def add(self, node: int, loss: float) -> None:
        reward, column = self.ratings_seen.add(node, loss), self.column
        if node != self.last[0]:
            self.precision.column(node, column)
        self.precision.add(node)
        shrink = 1.0 / (1.0 + column[node])
        surprise, novelty = reward - self.of_sums[node], 1.0 - self.of_counts[node]
        for other in range(len(column)):
            gain = column[other] * shrink
            self.of_sums[other] += gain * surprise
            self.of_counts[other] += gain * novelty
            self.variances[other] -= gain * column[other]
            column[other] = gain
        self.variances[node], self.last[0] = column[node], node

    def reset(self) -> None:
        self.precision.reset()
        self.ratings_seen.reset()
        self.last[0] = -1
        for node in range(len(self.column)):
            self.variances[node] = self.first_variances[node]
            self.of_sums[node] = self.of_counts[node] = 0.0

    def lift(self, node: int, centre: float) -> float:
        """The fitted reward above the centre."""
        return float(self.of_sums[node] - centre * self.of_counts[node])

    def mean(self, node: int) -> float:
        centre = self.ratings_seen.centre()
        return self.ratings_seen.origin() + centre + self.lift(node, centre)

    def width(self, node: int) -> float:
        return math.sqrt(max(self.variances[node], 0.0))


def new_posterior(
    precision: Any, ratings_seen: RatingStats, variances: Floats
) -> SpectralPosterior:
    of_sums, of_counts, column = (zeros(len(variances)) for _ in range(3))
    first, last = read_only(variances), np.full(1, -1, np.int64)
    return SpectralPosterior(
        precision, ratings_seen, first, variances.copy(), of_sums, of_counts, column, last
    )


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

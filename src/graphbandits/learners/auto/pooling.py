"""The arms' regressions under one prior, which is learnt from them all.

An arm's weights are N(μ, σ² diag τ), and the common weights μ are N(0, σ² diag κ). Between refits
μ, τ and κ stand still, and each arm's posterior is updated exactly.
"""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cell, zeros
from graphbandits.learners.contextual.encoder import Family, Inputs
from graphbandits.learners.contextual.linear import Ridges, new_ridges
from graphbandits.learners.contextual.packed import (
    add_outer,
    add_scaled,
    dot,
    invert,
    multiply,
    triangle,
)

_OWN, _COMMON = 0, 1  # Rows of `priors`, `sizes` and `settled`.
_LEAST_PRIOR, _MOST_PRIOR = 1e-6, 1e4  # They keep the matrices invertible.


class PoolingParams(NamedTuple):
    """The constants of the pooled regressions. Priors are shares of the variance of all losses."""

    # The guess for all the numbers together: they may well explain as much as there is to explain.
    numbers: float = 1.3
    # For one indicator, and for all the bends together. A lower guess shuts out real effects.
    others: float = 0.8
    # A family's prior counts as this many well-measured weights, so one unlucky arm cannot shut
    # an input out.
    kinship: float = 1.5
    # The guesses shrink by this with each observation of every weight, as smaller effects show.
    fading: float = 0.3


class PooledRegressions(NamedTuple):
    """A ridge regression for each arm, shrunk towards a common one."""

    ridges: Ridges
    grams: Floats
    moments: Floats
    squares: Floats
    counts: Floats
    """Each arm's Σ x xᵀ, Σ x l, Σ l² and number of observations."""
    common: Floats
    priors: Floats
    sizes: Floats
    settled: Floats
    """For each input: its weights' squares in units of σ², and how many of them the data settle."""
    information: Floats
    pull: Floats
    """The likelihood's curvature and slope in μ."""
    noise: Floats
    """σ², or 0 before the first refit."""
    families: Ints
    usual: Floats
    """The prior that a constant, a number, a bend and an indicator start from."""
    params: PoolingParams

    def learn(self, arm: int, row: Floats, size: int, loss: float, precision: float) -> float:
        add_outer(self.grams[arm], row, size, precision)
        add_scaled(self.moments[arm], row, size, precision * loss)
        self.squares[arm] += precision * loss * loss
        self.counts[arm] += 1.0
        return self.ridges.learn(arm, row, size, loss, precision)

    @not_inlined
    def forget(self, size: int, kept: float) -> None:
        """A refit must follow."""
        for arm in range(len(self.counts)):
            add_scaled(self.grams[arm], self.grams[arm], triangle(size), kept - 1.0)
            add_scaled(self.moments[arm], self.moments[arm], size, kept - 1.0)
            self.squares[arm] *= kept
            self.counts[arm] *= kept

    @not_inlined
    def refit(self, size: int, overall: float) -> None:
        """`overall` is the variance of all losses, which counts as one observation of the noise."""
        # In units of σ², a guess made from the noise alone would shut out effects far above it.
        scale = max(overall / self.noise[0], 1.0) if self.noise[0] else 1.0
        seen = 0.0
        for arm in range(len(self.counts)):
            seen += self.counts[arm] / (size * len(self.counts))
        self.revise_priors(size, scale / (1.0 + self.params.fading * seen))
        for place in range(triangle(size)):
            self.information[place] = 0.0
        for one in range(size):
            self.pull[one] = -self.common[one] / self.priors[_COMMON, one]
            self.sizes[_OWN, one] = self.settled[_OWN, one] = self.settled[_COMMON, one] = 0.0
        for arm in range(len(self.counts)):
            self.refit_covariance(arm, size)
        for one in range(size):
            self.information[triangle(one) + one] += 1.0 / self.priors[_COMMON, one]
        invert(self.information, size, self.ridges.gain)
        multiply(self.information, self.pull, size, self.ridges.gain)
        add_scaled(self.common, self.ridges.gain, size, 1.0)
        squares, count = overall, 1.0
        for arm in range(len(self.counts)):
            squares, count = squares + self.refit_weights(arm, size), count + self.counts[arm]
            for one in range(size):
                self.sizes[_OWN, one] += (self.ridges.weights[arm, one] - self.common[one]) ** 2
        self.noise[0] = noise = squares / count
        for one in range(size):
            share = 1.0 - self.information[triangle(one) + one] / self.priors[_COMMON, one]
            # μ takes up one arm's worth of what is settled, as a mean does of a variance.
            taken = share * self.settled[_COMMON, one] / (self.settled[_OWN, one] + 1e-300)
            self.settled[_OWN, one] = max(self.settled[_OWN, one] - taken, 0.0)
            self.settled[_COMMON, one] = max(share, 0.0)
            self.sizes[_OWN, one] /= noise
            self.sizes[_COMMON, one] = self.common[one] ** 2 / noise

    def refit_covariance(self, arm: int, size: int) -> None:
        """It also adds what the arm says of μ. Meanwhile `settled[_COMMON]` sums squares."""
        covariance, priors = self.ridges.covariances[arm], self.priors[_OWN]
        for place in range(triangle(size)):
            covariance[place] = self.grams[arm, place]
        for one in range(size):
            covariance[triangle(one) + one] += (
                1.0 / priors[one] if self.counts[arm] else priors[one]
            )
        if not self.counts[arm]:
            return
        invert(covariance, size, self.ridges.gain)
        self.refit_weights(arm, size)
        for one in range(size):
            start = triangle(one)
            for other in range(one + 1):
                excess = (one == other) - covariance[start + other] / priors[one]
                self.information[start + other] += excess / priors[other]
            self.pull[one] += (self.ridges.weights[arm, one] - self.common[one]) / priors[one]
            settled = max(1.0 - covariance[start + one] / priors[one], 0.0)
            self.settled[_OWN, one] += settled
            self.settled[_COMMON, one] += settled * settled

    @not_inlined
    def refit_weights(self, arm: int, size: int) -> float:
        """Returns the arm's squared errors, with the prior's penalty."""
        weights, target = self.ridges.weights[arm], self.ridges.gain
        squares = self.squares[arm]
        for one in range(size):
            target[one] = self.moments[arm, one] + self.common[one] / self.priors[_OWN, one]
            squares += self.common[one] ** 2 / self.priors[_OWN, one]
        multiply(self.ridges.covariances[arm], target, size, weights)
        return float(max(squares - dot(weights, target, size), 0.0))

    @not_inlined
    def revise_priors(self, size: int, scale: float) -> None:
        """One of MacKay's (1992) steps for each input, pulled toward its family's."""
        for kind in range(2):
            sizes, settled = self.sizes[kind], self.settled[kind]
            for one in range(kind, size):  # The common constant keeps its wide prior.
                family = self.families[one]
                squares, count = scale * self.usual[min(family, Family.FIRST_COLUMN.value)], 1.0
                for other in range(size):
                    if self.families[other] == family:
                        squares, count = squares + sizes[other], count + settled[other]
                prior = (sizes[one] + self.params.kinship * squares / count) / (
                    settled[one] + self.params.kinship
                )
                self.priors[kind, one] = min(max(prior, _LEAST_PRIOR), _MOST_PRIOR)


def new_pooled_regressions(
    arms: int, inputs: Inputs, features: int, params: PoolingParams
) -> PooledRegressions:
    capacity, usual = len(inputs.row), np.full(Family.FIRST_COLUMN + 1, params.others)
    usual[[Family.CONSTANT, Family.NUMBERS, Family.BENDS]] = (
        1.0,
        params.numbers / features,
        params.others / features,
    )
    priors = zeros((2, capacity))
    priors[:], priors[_COMMON, 0] = usual[-1], _MOST_PRIOR
    ridges = new_ridges(arms, priors[_OWN])
    return PooledRegressions(
        ridges=ridges,
        grams=zeros(ridges.covariances.shape),
        moments=zeros((arms, capacity)),
        squares=zeros(arms),
        counts=zeros(arms),
        common=zeros(capacity),
        priors=priors,
        sizes=zeros((2, capacity)),
        settled=zeros((2, capacity)),
        information=zeros(len(ridges.products)),
        pull=zeros(capacity),
        noise=cell(),
        families=inputs.families,
        usual=usual,
        params=params,
    )

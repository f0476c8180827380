"""Weights for forecasters, by the probability that each gave to what was seen."""

from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, read_only, zeros


class FixedShare(NamedTuple):
    """Herbster and Warmuth's (1998) rule: w ← (1 − α) w pᵑ / Σ w pᵑ + α π.

    Proved, for η ≤ 1: over T rounds the mixture's log loss passes that of any sequence of members
    with m switches by at most (ln(1/π) + m ln(1/(απ)) + T ln(1/(1 − α))) / η, where π is the least
    prior weight among them. An outcome that every member was sure of moves no weight.
    """

    weights: Floats
    likelihoods: Floats
    """To be filled before `learn`."""
    prior: Floats
    rate: float
    share: float

    def learn(self) -> None:
        total, least = 0.0, 1.0
        for member in range(len(self.weights)):
            least = min(least, self.likelihoods[member])
        if least > 1.0 - 1e-9:
            return
        for member in range(len(self.weights)):
            self.weights[member] *= max(self.likelihoods[member], 1e-100) ** self.rate
            total += self.weights[member]
        for member in range(len(self.weights)):
            kept = (1.0 - self.share) * self.weights[member] / total
            self.weights[member] = kept + self.share * self.prior[member]


def new_fixed_share(prior: list[float], rate: float, share: float) -> FixedShare:
    weights = np.divide(prior, sum(prior))
    return FixedShare(weights, zeros(len(prior)), read_only(weights.copy()), rate, share)

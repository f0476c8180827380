"""A ridge regression for each arm, updated one observation at a time."""

from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback
from graphbandits.learners.contextual.packed import (
    add_outer,
    add_scaled,
    dot,
    dots,
    multiply,
    triangle,
)


class Ridges(NamedTuple):
    """With A = λI + Σ x xᵀ and b = Σ x l over an arm's observations, they hold A⁻¹b and A⁻¹."""

    weights: Floats
    covariances: Floats
    centres: Floats
    variances: Floats
    """Each arm's x·A⁻¹b and xᵀA⁻¹x, for the latest x."""
    products: Floats
    gain: Floats

    def predict(self, row: Floats, size: int) -> None:
        dots(self.weights, row, size, self.centres)

    def doubt(self, row: Floats, size: int) -> None:
        products = self.products
        for place in range(triangle(size)):
            products[place] = 0.0
        add_outer(products, row, size, 2.0)
        for place in range(size):
            products[triangle(place) + place] *= 0.5
        dots(self.covariances, products, triangle(size), self.variances)

    def learn(self, arm: int, row: Floats, size: int, loss: float, worth: float) -> float:
        """Returns the prediction's error, shrunk so that its variance is the noise's."""
        multiply(self.covariances[arm], row, size, self.gain)
        share = worth / (1.0 + worth * max(dot(self.gain, row, size), 0.0))
        error = loss - dot(self.weights[arm], row, size)
        add_scaled(self.weights[arm], self.gain, size, share * error)
        add_outer(self.covariances[arm], self.gain, size, -share)
        return float(error * np.sqrt(share))

    def learn_all(self, feedback: Feedback, row: Floats, size: int) -> None:
        for n in range(len(feedback.arms)):
            self.learn(int(feedback.arms[n]), row, size, feedback.losses[n], 1.0)


def new_ridges(arms: int, priors: Floats) -> Ridges:
    """`priors` has 1/λ for each input."""
    room = len(priors)
    ends = np.arange(1, room + 1).cumsum()
    covariances = zeros((arms, int(ends[-1])))
    covariances[:, ends - 1] = priors
    products = zeros(int(ends[-1]))
    return Ridges(zeros((arms, room)), covariances, zeros(arms), zeros(arms), products, zeros(room))

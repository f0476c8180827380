"""A ridge regression for each arm, and the two learners that choose by it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.contextual.encoder import Inputs, input_notes, new_inputs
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
    predictions: Floats
    variances: Floats
    """Each arm's x·A⁻¹b and xᵀA⁻¹x, for the latest x."""
    products: Floats
    gain: Floats

    def predict(self, row: Floats, size: int) -> None:
        dots(self.weights, row, size, self.predictions)

    def find_variances(self, row: Floats, size: int) -> None:
        products = self.products
        for place in range(triangle(size)):
            products[place] = 0.0
        add_outer(products, row, size, 2.0)
        for place in range(size):
            products[triangle(place) + place] *= 0.5
        dots(self.covariances, products, triangle(size), self.variances)

    def learn(self, arm: int, row: Floats, size: int, loss: float, precision: float) -> float:
        """Returns the prediction's error, shrunk so that its variance is the noise's."""
        multiply(self.covariances[arm], row, size, self.gain)
        share = precision / (1.0 + precision * max(dot(self.gain, row, size), 0.0))
        error = loss - dot(self.weights[arm], row, size)
        add_scaled(self.weights[arm], self.gain, size, share * error)
        add_outer(self.covariances[arm], self.gain, size, -share)
        return float(error * np.sqrt(share))

    def learn_all(self, feedback: Feedback, row: Floats, size: int) -> None:
        for n in range(len(feedback.arms)):
            self.learn(int(feedback.arms[n]), row, size, feedback.losses[n], 1.0)


def new_ridges(arms: int, priors: Floats) -> Ridges:
    """`priors` has 1/λ for each input."""
    capacity = len(priors)
    ends = np.arange(1, capacity + 1).cumsum()
    covariances = zeros((arms, int(ends[-1])))
    covariances[:, ends - 1] = priors
    products = zeros(int(ends[-1]))
    return Ridges(
        zeros((arms, capacity)), covariances, zeros(arms), zeros(arms), products, zeros(capacity)
    )


class LinearState(NamedTuple):
    """A run of `LinUCB` or `LinTS`."""

    inputs: Inputs
    ridges: Ridges
    width: float
    spread: float

    def choose(self, turn: Turn) -> int:
        size, ridges, scores = self.inputs.read(turn), self.ridges, self.ridges.predictions
        ridges.predict(self.inputs.row, size)
        ridges.find_variances(self.inputs.row, size)
        for arm in range(len(scores)):
            deviations = self.spread * turn.rng.normal() if self.spread else -self.width
            scores[arm] += deviations * math.sqrt(max(ridges.variances[arm], 0.0))
        arm, ties = turn.available.lowest(scores, turn.rng)
        if not self.spread:
            turn.report(1.0 / ties)
        return arm

    def update(self, feedback: Feedback) -> None:
        self.ridges.learn_all(feedback, self.inputs.row, self.inputs.recall(feedback.notes))


@dataclass(frozen=True)
class _Linear(Learner):
    """What `LinUCB` and `LinTS` share."""

    ridge: float = field(default=1.0, kw_only=True)

    needs = Needs(self_loops=True, weights=("probability",))

    def __post_init__(self) -> None:
        number("ridge", self.ridge, 1e-6, 1e12)

    def notes(self, setting: Setting) -> int:
        return input_notes(setting)

    def _state(self, setting: Setting, width: float, spread: float) -> LinearState:
        inputs = new_inputs(setting)
        ridges = new_ridges(setting.arms, np.full(len(inputs.row), 1 / self.ridge))
        return LinearState(inputs, ridges, float(width), float(spread))


@dataclass(frozen=True)
class LinUCB(_Linear):
    """LinUCB with a model for each arm (Li, Chu, Langford and Schapire 2010), on any graph with
    every self-loop. It never reads the graph.

    An arm has A = λI + Σ x xᵀ and b = Σ x l, summed over every round that revealed it, whichever
    arm was played. It plays the lowest x·A⁻¹b − β √(xᵀA⁻¹x), with β = `width` and λ = `ridge`.
    Here x holds a constant, the scaled numbers and an indicator for each category.

    The default width is a usual one in practice, below what the proofs of regret ask for.

    >>> import graphbandits as gb
    >>> losses, contexts = [[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]] * 300, [[0], [1], [0]] * 300
    >>> env = gb.envs.Table(losses, gb.graphs.bandit(2), contexts=contexts)
    >>> gb.trace(gb.LinUCB(), env).rounds().arm[1::3].mode().item()  # Where the feature is 1.
    0
    """

    width: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        number("width", self.width, least=0)

    def start(self, setting: Setting) -> LinearState:
        return self._state(setting, self.width, 0.0)


@dataclass(frozen=True)
class LinTS(_Linear):
    """Linear Thompson sampling (Agrawal and Goyal 2013), with `LinUCB`'s models and needs.

    It draws each arm's weights from N(A⁻¹b, v² A⁻¹), with v = `spread`, and plays the arm whose
    draw predicts the lowest loss. Only that prediction is drawn, which has the same law.

    The default spread is a usual one in practice, below what the proof asks for.

    >>> import graphbandits as gb
    >>> losses, contexts = [[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]] * 300, [[0], [1], [0]] * 300
    >>> env = gb.envs.Table(losses, gb.graphs.bandit(2), contexts=contexts)
    >>> gb.trace(gb.LinTS(), env).rounds().arm[1::3].mode().item()  # Where the feature is 1.
    0
    """

    spread: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        number("spread", self.spread, least=0)

    def start(self, setting: Setting) -> LinearState:
        return self._state(setting, 0.0, self.spread)

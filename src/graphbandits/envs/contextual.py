"""Losses whose means depend on features that are drawn afresh each round."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, read_only, zeros
from graphbandits.core.contexts import MOST_FEATURES
from graphbandits.core.desk import Desk
from graphbandits.core.rng import Rng
from graphbandits.core.scale import range_of
from graphbandits.core.validate import number, whole_number
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import World
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.per_arm import per_arm
from graphbandits.learners.contextual.packed import dot

_CUTOFF = 5.0


class Effects(NamedTuple):
    slopes: Floats
    offsets: Floats
    sd: float
    """NaN for coins."""
    context: Floats

    def advance(self, t: int, rng: Rng) -> None:
        for feature in range(len(self.context)):
            self.context[feature] = _bounded_normal(rng)

    def mean(self, t: int, arm: int) -> float:
        score = self.offsets[arm] + dot(self.slopes[arm], self.context, len(self.context))
        return 0.5 + 0.5 * math.tanh(0.5 * score) if math.isnan(self.sd) else float(score)

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        if math.isnan(self.sd):
            return 1.0 if rng.uniform() < self.mean(t, arm) else 0.0
        return self.mean(t, arm) + self.sd * _bounded_normal(rng)


class Contextual(Environment):
    """Each round shows standard normal features x, and arm i has the score offsets[i] + x·w(i).

    `weights` has a row for each feature and a column for each arm. An arm loses 1 with the logistic
    function of its score as the probability, and otherwise 0. With an `sd`, its loss is the score
    plus normal noise. Draws are clipped at five standard deviations, so that losses have a range.
    Regret is measured against each round's best arm.
    """

    against = "best_each_round"

    def __init__(
        self, weights: Any, graph: FeedbackGraph, offsets: Any = None, sd: float | None = None
    ) -> None:
        super().__init__(graph)
        self.weights = per_arm(graph, "weights", weights, 2)
        whole_number("the number of features", len(self.weights), most=MOST_FEATURES)
        self.offsets = per_arm(
            graph, "offsets", np.zeros(len(graph)) if offsets is None else offsets, 1
        )
        self.sd = None if sd is None else number("sd", sd, least=0)
        if self.sd is not None:
            reach = (1 + 1e-9) * _CUTOFF * (abs(self.weights).sum(axis=0) + self.sd)
            self.loss_range = range_of(self.offsets - reach, self.offsets + reach)

    @property
    def features(self) -> int:
        return len(self.weights)

    def start(self, rng: np.random.Generator) -> Effects:
        slopes = read_only(np.ascontiguousarray(self.weights.T))
        sd = math.nan if self.sd is None else self.sd
        return Effects(slopes, self.offsets, sd, zeros(self.features))

    def steps(self, losses: Any, world: World, desk: Desk, scoring: Scoring) -> Steps:
        usual = super().steps(losses, world, desk, scoring)
        return usual._replace(show=Call(_show, losses.context, desk))


@kernel
def _bounded_normal(rng: Rng) -> float:
    return min(max(rng.normal(), -_CUTOFF), _CUTOFF)


def _show(context: Floats, desk: Desk) -> int:
    for feature in range(len(context)):
        desk.context[desk.slot[0], feature] = context[feature]
    return DONE

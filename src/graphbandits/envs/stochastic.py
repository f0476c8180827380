"""Independent losses, around means that are fixed, move, or follow features."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.features import MOST_FEATURES
from graphbandits.core.rng import Rng
from graphbandits.core.scale import range_of
from graphbandits.core.validation import LARGEST_NUMBER, MOST_ROUNDS, number, whole_number
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import EnvironmentBuffers
from graphbandits.graphs.base import FeedbackGraph, per_arm
from graphbandits.learners.contextual.packed import dot


class BernoulliLosses(NamedTuple):
    """Each arm's loss is a coin toss."""

    chances: Floats
    heads: float
    tails: float

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        heads, tails = self.heads, self.tails  # Read first, so that the toss needs no branch.
        return heads if rng.uniform() < self.chances[arm] else tails


class Bernoulli(Environment):
    """Arm i loses 1 with probability `mean_losses[i]`, and otherwise 0."""

    mean_losses: Floats

    def __init__(self, mean_losses: Any, graph: FeedbackGraph) -> None:
        super().__init__(graph)
        self.mean_losses = per_arm(graph, "mean_losses", mean_losses, 1, 0, 1)

    def start(self, rng: np.random.Generator) -> BernoulliLosses:
        return BernoulliLosses(self.mean_losses, 1.0, 0.0)


class SlotMachines(Environment):
    """Machine i wins, a loss of −1, with probability `win_chances[i]`, and otherwise loses 1."""

    def __init__(self, win_chances: Any, graph: FeedbackGraph) -> None:
        super().__init__(graph, (-1, 1))
        self.win_chances = per_arm(graph, "win_chances", win_chances, 1, 0, 1)
        self.mean_losses = read_only(1 - 2 * self.win_chances)

    def start(self, rng: np.random.Generator) -> BernoulliLosses:
        return BernoulliLosses(self.win_chances, -1.0, 1.0)


class GaussianLosses(NamedTuple):
    """Each arm's loss is normal, and may be truncated."""

    means: Floats
    sds: Floats
    cutoff: float

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        noise = rng.normal()
        while abs(noise) > self.cutoff:
            noise = rng.normal()
        return float(self.means[arm] + self.sds[arm] * noise)


class Gaussian(Environment):
    """Normal losses, with one standard deviation `sd` for all arms or one for each.

    Published learners need a range. So a draw more than `cutoff` standard deviations from its
    mean is drawn again, which leaves the mean exact and at 5 affects one draw in 1.7 million.
    With `cutoff=None` the losses have no range.
    """

    mean_losses: Floats

    def __init__(
        self, mean_losses: Any, graph: FeedbackGraph, sd: Any = 0.1, cutoff: float | None = 5.0
    ) -> None:
        super().__init__(graph, None)
        self.mean_losses = per_arm(graph, "mean_losses", mean_losses, 1)
        each = np.full(len(graph), number("sd", sd, least=0)) if np.isscalar(sd) else sd
        self.sd = per_arm(graph, "sd", each, 1, 0, LARGEST_NUMBER)
        self.cutoff = np.inf if cutoff is None else number("cutoff", cutoff, least=1)
        if cutoff is not None:
            reach = self.sd * self.cutoff
            self.loss_range = range_of(self.mean_losses - reach, self.mean_losses + reach)

    def start(self, rng: np.random.Generator) -> GaussianLosses:
        return GaussianLosses(self.mean_losses, self.sd, self.cutoff)


class SwitchingLosses(NamedTuple):
    """Coin tosses whose means change at fixed intervals."""

    means: Floats
    every: int
    phase: Ints

    def advance(self, t: int, rng: Rng) -> None:
        self.phase[0] = (t - 1) // self.every % len(self.means)

    def mean(self, t: int, arm: int) -> float:
        return float(self.means[self.phase[0], arm])

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return 1.0 if rng.uniform() < self.mean(t, arm) else 0.0


class Switching(Environment):
    """Bernoulli losses whose means move on to the next row of `mean_losses` `every` so many rounds.

    After the last row comes the first again.
    """

    def __init__(self, mean_losses: Any, graph: FeedbackGraph, every: int) -> None:
        super().__init__(graph)
        self.phases = per_arm(graph, "mean_losses", mean_losses, 2, 0, 1)
        self.every = whole_number("every", every, most=MOST_ROUNDS)

    def start(self, rng: np.random.Generator) -> SwitchingLosses:
        return SwitchingLosses(self.phases, self.every, zeros(1, np.int64))


class RandomWalkLosses(NamedTuple):
    """Each arm's loss follows a random walk."""

    positions: Floats
    step: float
    draws_start: bool

    def advance(self, t: int, rng: Rng) -> None:
        for arm in range(len(self.positions)):
            if t > 1:
                moved = self.positions[arm] + self.step * rng.normal()
                self.positions[arm] = min(max(moved, 0.0), 1.0)
            elif self.draws_start:
                self.positions[arm] = rng.uniform()

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return float(self.positions[arm])


class RandomWalk(Environment):
    """Each arm's loss is its own random walk, with normal steps, clipped to [0, 1].

    `step` is their standard deviation. Without a `start`, each run draws one uniformly.
    """

    def __init__(self, graph: FeedbackGraph, step: float = 0.01, start: Any = None) -> None:
        super().__init__(graph)
        self.step = number("step", step, least=0)
        self.first = None if start is None else per_arm(graph, "start", start, 1, 0, 1)

    def start(self, rng: np.random.Generator) -> RandomWalkLosses:
        positions = zeros(len(self.graph))
        positions[:] = 0.0 if self.first is None else self.first
        return RandomWalkLosses(positions, self.step, self.first is None)


_CUTOFF = 5.0


class ContextualLosses(NamedTuple):
    """Each arm's mean loss depends on the round's features."""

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

    def start(self, rng: np.random.Generator) -> ContextualLosses:
        slopes = read_only(np.ascontiguousarray(self.weights.T))
        sd = math.nan if self.sd is None else self.sd
        return ContextualLosses(slopes, self.offsets, sd, zeros(self.features))

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        usual = super().steps(losses, env_buffers, buffers, scoring)
        return usual._replace(show=Call(_show, losses.context, buffers))


@kernel
def _bounded_normal(rng: Rng) -> float:
    return min(max(rng.normal(), -_CUTOFF), _CUTOFF)


def _show(context: Floats, buffers: RoundBuffers) -> int:
    for feature in range(len(context)):
        buffers.context[buffers.slot[0], feature] = context[feature]
    return DONE

"""What `Auto` does for `Recommend`: SpectralUCB that sets its own scales and solves only nearby."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.graphs.laplacian import degrees_of
from graphbandits.learners.base import Setting
from graphbandits.learners.spectral.posterior import (
    AvailableItems,
    SpectralPosterior,
    new_available_items,
    new_posterior,
    new_rating_stats,
)
from graphbandits.learners.spectral.precision import NearbyPrecision, new_sparse_precision
from graphbandits.problems.networks import Recommend

_MOST_EDGES = 100_000
_TOLERANCE = 1e-3
_RIDGE = 0.003  # As a share of a node's degree.
_LEAST_DEGREE = 0.3  # As a share of the median. Without it, loose nodes would all be tried first.
_PROBES = 5
_OPENING = 5  # Items rated before their spread is believed.
_BOLDNESS = 0.3
_USUAL_STAY = 100


class SpectralAutoState(NamedTuple):
    posterior: SpectralPosterior
    items: AvailableItems
    horizon: int
    """Or 0."""
    usual_width: float

    def choose(self, turn: Turn) -> int:
        self.items.require_item(turn)
        posterior, scores, tally = self.posterior, self.items.scores, self.posterior.tally
        centre, diagonal = tally.centre(), posterior.precision.whole.diagonal
        bonus = self.boldness(turn.t) * tally.spread() / self.usual_width
        trust = 1.0 if bonus > 0.0 and tally.rated() >= min(_OPENING, len(scores)) else 0.0
        bonus = bonus if trust else 1.0
        for node in range(len(scores)):
            # The first variances are estimates. No true one is below the inverse of the diagonal.
            width = math.sqrt(max(posterior.variances[node], 1.0 / diagonal[node]))
            scores[node] = -trust * posterior.lift(node, centre) - bonus * width
        node, ties = self.items.take_lowest(turn)
        turn.report(1.0 / ties)
        return node

    def boldness(self, t: int) -> float:
        """A find is worth more, the more often it can be offered again."""
        if not self.items.repeat:
            return _BOLDNESS
        left = self.horizon - t + 1 if t <= self.horizon else max(t, _USUAL_STAY)
        return _BOLDNESS * math.log1p(left)

    def update(self, feedback: Feedback) -> None:
        self.posterior.learn(feedback)


def new_climber_state(setting: Setting, problem: Recommend) -> SpectralAutoState:
    degrees, count = degrees_of(problem.similarity), setting.arms
    strength = 1 / float(np.median(degrees[degrees > 0])) if degrees.any() else 1.0
    ridges = np.maximum(_RIDGE * strength * degrees, _LEAST_DEGREE - strength * degrees)
    whole = new_sparse_precision(problem.similarity, ridges, _TOLERANCE, strength)
    precision = NearbyPrecision(whole, _MOST_EDGES, zeros(count, np.int32), zeros(count, np.bool_))
    ratios = zeros(_PROBES)
    Call(_probe, precision, zeros(count), ratios)()
    variances = np.median(ratios) / whole.diagonal
    posterior = new_posterior(precision, new_rating_stats(setting, centred=True), variances)
    usual_width = math.sqrt(variances.mean())
    return SpectralAutoState(
        posterior, new_available_items(setting), setting.horizon or 0, usual_width
    )


def _probe(precision: NearbyPrecision, column: Floats, ratios: Floats) -> int:
    """At a few nodes, how far the prior variance exceeds the inverse of the diagonal."""
    for probe in range(len(ratios)):
        node = (2 * probe + 1) * len(column) // (2 * len(ratios))
        precision.column(node, column)
        ratios[probe] = column[node] * precision.whole.diagonal[node]
    return DONE


def climber_explanation(state: SpectralAutoState, setting: Setting) -> str:
    tally = state.posterior.tally
    rule = (
        "It expects similar items to be rated alike, and offers the item with the best mix of "
        "expected rating and doubt."
    )
    if not tally.rated():
        return f"{rule} Nothing has been rated yet."
    best = int(np.argmax(state.posterior.of_sums - tally.centre() * state.posterior.of_counts))
    return (
        f"{rule} The {tally.rated():,} rated so far average {tally.origin() + tally.centre():.3g}. "
        f"It expects most of {setting.graph.labels[best]!r}: {state.posterior.mean(best):.3g}."
    )

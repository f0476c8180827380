"""What `Auto` does for `Recommend`: SpectralUCB that sets its own scales and solves only nearby."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, cells, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.graphs.laplacian import degrees_of
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.base import ArmChange, Setting
from graphbandits.learners.spectral.model import (
    AvailableItems,
    SpectralPosterior,
    new_available_items,
    new_posterior,
    new_rating_stats,
)
from graphbandits.learners.spectral.precision import NearbyPrecision, new_sparse_precision
from graphbandits.problems.networks import Recommend


class SpectralAutoParams(NamedTuple):
    """The constants of `SpectralAuto`."""

    most_edges: int = 100_000
    tolerance: float = 1e-3
    ridge: float = 0.003  # As a share of a node's degree.
    # As a share of the median. Without it, loose nodes would all be tried first.
    least_degree: float = 0.3
    probes: int = 5
    opening: int = 5  # Items rated before their spread is believed.
    boldness: float = 0.3
    usual_stay: int = 100
    # A run of equal ratings was an outage if it is this long, plus 4 times any earlier run.
    least_outage: float = 10.0


class RatingRun(NamedTuple):
    """The latest run of equal ratings. An item that only repeats its usual rating adds nothing."""

    loss: Floats
    length: Floats
    longest: Floats


class SpectralAutoState(NamedTuple):
    """A run of `SpectralAuto`."""

    posterior: SpectralPosterior
    items: AvailableItems
    horizon: int
    """Or 0."""
    usual_width: float
    run: RatingRun
    params: SpectralAutoParams

    def choose(self, turn: Turn) -> int:
        self.items.require_item(turn)
        posterior, scores, ratings_seen = (
            self.posterior,
            self.items.scores,
            self.posterior.ratings_seen,
        )
        centre, diagonal = ratings_seen.centre(), posterior.precision.whole.diagonal
        bonus = self.boldness(turn.t) * ratings_seen.spread() / self.usual_width
        trust = (
            1.0
            if bonus > 0.0 and ratings_seen.rated() >= min(self.params.opening, len(scores))
            else 0.0
        )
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
            return self.params.boldness
        left = self.horizon - t + 1 if t <= self.horizon else max(t, self.params.usual_stay)
        return self.params.boldness * math.log1p(left)

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            item, loss = int(feedback.arms[n]), feedback.losses[n]
            if self.ends_outage(item, loss):  # Its ratings cannot be taken back one by one.
                self.posterior.reset()
            self.posterior.add(item, loss)

    def ends_outage(self, item: int, loss: float) -> bool:
        run, seen = self.run, self.posterior.ratings_seen
        if loss == run.loss[0]:
            rating = -loss / seen.scale - seen.origin()
            usual = seen.sums[item] / max(seen.counts[item], 1.0)
            run.length[0] += not seen.counts[item] or abs(rating - usual) > 1e-6 * seen.spread()
            return False
        was_outage = run.length[0] >= self.params.least_outage + 4.0 * run.longest[0]
        run.longest[0] = max(run.longest[0], run.length[0])
        run.loss[0], run.length[0] = loss, 0.0
        return bool(was_outage)


def new_spectral_state(
    setting: Setting, problem: Recommend, params: SpectralAutoParams
) -> SpectralAutoState:
    degrees, count = degrees_of(problem.similarity), setting.arms
    strength = 1 / float(np.median(degrees[degrees > 0])) if degrees.any() else 1.0
    ridges = np.maximum(params.ridge * strength * degrees, params.least_degree - strength * degrees)
    whole = new_sparse_precision(problem.similarity, ridges, params.tolerance, strength)
    precision = NearbyPrecision(
        whole, params.most_edges, zeros(count, np.int32), zeros(count, np.bool_)
    )
    ratios = zeros(params.probes)
    Call(_probe, precision, zeros(count), ratios)()
    variances = np.median(ratios) / whole.diagonal
    posterior = new_posterior(precision, new_rating_stats(setting, centred=True), variances)
    usual_width = math.sqrt(variances.mean())
    return SpectralAutoState(
        posterior,
        new_available_items(setting),
        setting.horizon or 0,
        usual_width,
        cells(RatingRun),
        params,
    )


def _probe(precision: NearbyPrecision, column: Floats, ratios: Floats) -> int:
    """At a few nodes, how far the prior variance exceeds the inverse of the diagonal."""
    for probe in range(len(ratios)):
        node = (2 * probe + 1) * len(column) // (2 * len(ratios))
        precision.column(node, column)
        ratios[probe] = column[node] * precision.whole.diagonal[node]
    return DONE


def spectral_explanation(state: SpectralAutoState, setting: Setting) -> str:
    ratings_seen = state.posterior.ratings_seen
    rule = (
        "It expects similar items to be rated alike, and offers the item with the best mix of "
        "expected rating and uncertainty."
    )
    if not ratings_seen.rated():
        return f"{rule} Nothing has been rated yet."
    best = int(
        np.argmax(state.posterior.of_sums - ratings_seen.centre() * state.posterior.of_counts)
    )
    average = ratings_seen.origin() + ratings_seen.centre()
    return (
        f"{rule} The {ratings_seen.rated():,} rated so far average {average:.3g}. "
        f"It expects most of {setting.graph.labels[best]!r}: {state.posterior.mean(best):.3g}."
    )


@dataclass(frozen=True)
class SpectralAuto(AutoLearner):
    """`Auto` on `Recommend`."""

    params: SpectralAutoParams = field(default_factory=SpectralAutoParams)

    def start(self, setting: Setting) -> State:
        assert isinstance(setting.problem, Recommend)
        return new_spectral_state(setting, setting.problem, self.params)

    def explain(self, setting: Setting, state: Any) -> str:
        return spectral_explanation(state, setting)

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return bool(new.items.transfer_from(old.items, change))

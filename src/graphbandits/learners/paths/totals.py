"""Thompson sampling over sets of which only the total is seen: a Bayesian linear regression."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.compile import apart, kernel
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validate import whole_number
from graphbandits.graphs.routes.oracle import Oracle
from graphbandits.learners.auto.changes import Changes, new_changes

MOST_ARMS = 5000
_BOLDNESS = 0.7  # Draws are narrower than the posterior.
_SPREAD = 2.0  # The prior deviation of an arm's mean, in deviations of its noise.
_FIRST_NOISE = 0.25  # As a share of the common level, with the weight of two observations.
_ALARM = 9.0  # A log-likelihood ratio.

_REPORTS, _SCATTER, _ALARMS = range(3)  # Places in `TotalsState.shared`.


class TotalsState(NamedTuple):
    """Each arm's noise has the deviation σ × its unit, and σ is estimated from the surprises."""

    oracle: Oracle
    units: Floats
    means: Floats
    root: Floats
    """The means have the covariance σ² RᵀR. The last row starts as a level common to them all."""
    changes: Changes
    shared: Floats
    weights: Floats
    loadings: Floats
    tune: Floats

    def noise(self) -> float:
        """σ."""
        reports = self.shared[_REPORTS]
        return math.sqrt(self.shared[_SCATTER] / (reports + 1.0)) if reports else 0.05

    @apart
    def forget(self) -> None:
        for arm in range(len(self.units)):
            for row in range(len(self.units)):
                self.root[row, arm] = 0.0
            self.root[arm, arm] = self.root[len(self.units), arm] = self.tune[1] * self.units[arm]

    @apart
    def combine(self) -> None:
        """Into `weights`: the rows of R, each times its loading."""
        for arm in range(len(self.weights)):
            self.weights[arm] = 0.0
        for place, loading in enumerate(self.loadings):
            _add(self.weights, self.root[place], loading)

    def choose(self, turn: Turn) -> int:
        width = self.tune[0] * self.noise()
        for place in range(len(self.loadings)):
            self.loadings[place] = width * turn.rng.normal()
        self.combine()
        _add(self.weights, self.means, 1.0)
        self.oracle.cheapest(self.weights, turn.parts)
        return int(turn.parts[0])

    def update(self, feedback: Feedback) -> None:
        """Potter's square-root update, which keeps the covariance positive."""
        shared, size = self.shared, 0
        expected = noise = 0.0
        while size < len(feedback.parts) and feedback.parts[size] >= 0:
            expected += self.means[feedback.parts[size]]
            noise += self.units[feedback.parts[size]] ** 2
            size += 1
        surprise, variance = feedback.losses[0] - expected, noise
        if not shared[_REPORTS]:  # The first total says what the map's units are worth.
            level = feedback.losses[0] / expected
            _add(self.means, self.units, level - 1.0)
            surprise, shared[_SCATTER] = 0.0, 2.0 * (self.tune[2] * level) ** 2 + 1e-300
        for place in range(len(self.loadings)):
            loading = 0.0
            for arm in feedback.parts[:size]:
                loading += self.root[place, arm]
            self.loadings[place] = loading
            variance += loading * loading
        self.combine()
        _add(self.means, self.weights, surprise / variance)
        shrinking = -1.0 / (variance + math.sqrt(variance * noise))
        for place, loading in enumerate(self.loadings):
            _add(self.root[place], self.weights, shrinking * loading)
        shared[_REPORTS] += 1.0
        shared[_SCATTER] += surprise * surprise / variance
        standard = surprise / (self.noise() * math.sqrt(variance))
        if self.changes.evidence(0, standard, 0.0, False) > self.tune[3]:
            shared[_ALARMS] += 1.0
            self.changes.rises[0] = self.changes.falls[0] = 0.0
            self.forget()

    def reports(self) -> int:
        return int(self.shared[_REPORTS])

    def alarms(self) -> int:
        return int(self.shared[_ALARMS])

    def expected_losses(self) -> Floats:
        return self.means


@kernel
def _add(target: Floats, source: Floats, factor: float) -> None:
    if factor:
        for place in range(len(target)):
            target[place] += factor * source[place]


TUNE = [0.7, 2.0, 0.25, 9.0]


def new_totals_state(oracle: Any, units: Floats) -> TotalsState:
    arms = whole_number("with totals alone, the number of arms", len(units), most=MOST_ARMS)
    root = TUNE[1] * np.vstack([np.diag(units), units])
    return TotalsState(
        oracle,
        units,
        units.copy(),
        root,
        new_changes(1),
        zeros(3),
        zeros(arms),
        zeros(arms + 1),
        np.array(TUNE),
    )

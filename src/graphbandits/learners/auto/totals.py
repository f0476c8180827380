"""Thompson sampling over sets of which only the total is seen: a Bayesian linear regression."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, Indices, cells, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import whole_number
from graphbandits.graphs.routes.oracle import Oracle
from graphbandits.learners.auto.jumps import Cusum, CusumParams, new_cusum
from graphbandits.learners.auto.outliers import OutlierParams, UsualRange, new_usual_range

MOST_ARMS = 5000


class ReportSums(NamedTuple):
    """Sums over the totals that have been reported."""

    reports: Floats
    squares: Floats
    scatter: Floats
    freedom: Floats
    alarms: Floats


class TotalsParams(NamedTuple):
    """The constants of the regression on totals."""

    boldness: float = 0.85  # Draws are narrower than the posterior.
    prior_std: float = 0.6  # The prior deviation of an arm's mean, as a share of the common level.
    first_noise: float = 0.5  # As a share of the common level, with the weight of two observations.
    least_noise: float = 1e-3
    alarm: float = 12.0  # A log-likelihood ratio.
    cusum: CusumParams = CusumParams()
    outliers: OutlierParams = OutlierParams()


class TotalsState(NamedTuple):
    """Each arm's noise has the deviation σ × its unit, and σ is estimated from the surprises."""

    oracle: Oracle
    units: Floats
    means: Floats
    root: Floats
    """The means have the covariance level² RᵀR. The last row starts as a factor common to all."""
    changes: Cusum
    usual: UsualRange
    """Of a total for each unit."""
    shared: ReportSums
    weights: Floats
    loadings: Floats
    params: TotalsParams

    def level(self) -> float:
        """The root mean square of the loss for each unit."""
        squares = self.shared.squares[0]
        return math.sqrt(squares / self.shared.reports[0]) if squares else 1.0

    @not_inlined
    def forget(self) -> None:
        for arm in range(len(self.units)):
            for row in range(len(self.units)):
                self.root[row, arm] = 0.0
            self.root[arm, arm] = self.root[len(self.units), arm] = (
                self.params.prior_std * self.units[arm]
            )

    @not_inlined
    def combine(self) -> None:
        """Into `weights`: the rows of R, each times its loading."""
        for arm in range(len(self.weights)):
            self.weights[arm] = 0.0
        for place, loading in enumerate(self.loadings):
            _add(self.weights, self.root[place], loading)

    def choose(self, turn: Turn) -> int:
        width = self.params.boldness * self.level() if self.shared.reports[0] else 0.1
        for place in range(len(self.loadings)):
            self.loadings[place] = width * turn.rng.normal()
        self.combine()
        _add(self.weights, self.means, 1.0)
        self.oracle.cheapest(self.weights, turn.parts)
        return int(turn.parts[0])

    def update(self, feedback: Feedback) -> None:
        shared, total, size = self.shared, feedback.losses[0], 0
        expected = length = squares = 0.0
        while size < len(feedback.parts) and feedback.parts[size] >= 0:
            arm, size = feedback.parts[size], size + 1
            expected, length = expected + self.means[arm], length + self.units[arm]
            squares += self.units[arm] ** 2
        if self.usual.add(total / length, total / length):  # An early total was a typo.
            shared.reports[0] = shared.squares[0] = shared.scatter[0] = shared.freedom[0] = 0.0
            self.changes.clear(0)
            self.forget()
        total = length * self.usual.capped(total / length)
        if not shared.reports[0]:  # The first total says what the map's units are worth.
            for arm in range(len(self.units)):
                self.means[arm] = self.units[arm] * total / length
            expected = total
        shared.reports[0] += 1.0
        shared.squares[0] += (total / length) ** 2
        level, surprise = self.level(), total - expected
        noise = (shared.scatter[0] / level**2 + 2.0 * self.params.first_noise**2) / (
            shared.freedom[0] + 2.0
        )
        noise = max(noise, self.params.least_noise**2) * squares
        variance = self.condition(feedback.parts[:size], surprise, noise)
        # Only this share of a surprise is put down to noise.
        shared.freedom[0] += noise / variance
        shared.scatter[0] += (surprise * noise / variance) ** 2 / squares
        if (
            self.changes.evidence(0, surprise / (level * math.sqrt(variance)), 0.0)
            > self.params.alarm
        ):
            shared.alarms[0] += 1.0
            self.changes.clear(0)
            self.forget()

    def condition(self, parts: Indices, surprise: float, noise: float) -> float:
        """Potter's update, which keeps the covariance positive. Returns the surprise's variance."""
        variance = noise
        for place in range(len(self.loadings)):
            loading = 0.0
            for arm in parts:
                loading += self.root[place, arm]
            self.loadings[place] = loading
            variance += loading * loading
        self.combine()
        _add(self.means, self.weights, surprise / variance)
        shrinking = -1.0 / (variance + math.sqrt(variance * noise))
        for place, loading in enumerate(self.loadings):
            _add(self.root[place], self.weights, shrinking * loading)
        return variance

    def reports(self) -> int:
        return int(self.shared.reports[0])

    def alarms(self) -> int:
        return int(self.shared.alarms[0])

    def expected_losses(self) -> Floats:
        return self.means


@kernel
def _add(target: Floats, source: Floats, factor: float) -> None:
    if factor:
        for place in range(len(target)):
            target[place] += factor * source[place]


def new_totals_state(oracle: Any, units: Floats, params: TotalsParams) -> TotalsState:
    arms = whole_number("with totals alone, the number of arms", len(units), most=MOST_ARMS)
    root = params.prior_std * np.vstack([np.diag(units), units])
    return TotalsState(
        oracle,
        units,
        units.copy(),
        root,
        new_cusum(1, params.cusum),
        new_usual_range(params.outliers),
        cells(ReportSums),
        zeros(arms),
        zeros(arms + 1),
        params=params,
    )

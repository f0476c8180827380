"""A Kalman filter for the logarithm of mean demand: a level, a damped trend, and other weights.

It is a dynamic generalised linear model (West, Harrison and Migon 1985). Demand's variance is that
of a count, plus a share of the mean's square that it learns.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cells, zeros
from graphbandits.learners.auto.demand.distribution import (
    LOGISTIC_SCALE,
    cube_root,
    gamma_like,
    root_below,
)
from graphbandits.learners.auto.demand.inputs import DemandInputs, Effect

_LEVEL, _TREND, _LATELY = 0, 1, 2  # The first three weights.
_LEAST_MEAN = 0.02  # In units. Below it, a product could not be seen to wake up.
_WIDE = 30.0
_LONGEST_WAIT = 200.0  # Periods. After so many, all that drifts is unknown anyway.


class FilterStyle(NamedTuple):
    """How one filter differs from the others. Variances are in units of the noise's."""

    level: float
    trend: float
    lately: float
    """What those three gain in a week."""
    cycle: float
    season: float
    feature: float
    """The priors of a weekday's or an hour's weight, a month's, and a feature's."""
    cycle_drift: float
    season_drift: float
    """What the first gains in a period, and the second in a week."""
    noise_rate: float
    """The least step of the estimate of the noise."""


class FilterParams(NamedTuple):
    """The constants that the filters share."""

    # The share of the trend, and of a passing deviation, that is left after a period.
    damping: float = 0.95
    persistence: float = 0.7
    # Drift in a period goes as this power of its length, up to a week.
    drift_power: float = 1.3
    monthly_drift: float = 4.0
    # The prior for the number of weekdays in a month, and for Easter.
    month_days: float = 5.5
    feature_drift: float = 0.002
    first_noise: float = 0.08
    # The noise's variance, relative to the mean's square, falls as this power of the mean.
    noise_power: float = 0.67
    # Counts vary at least this share as much as Poisson's do.
    count_noise: float = 0.8
    # A slow mover's level drifts too, though nearly all its noise is that of counting.
    count_drift: float = 0.12
    # An error beyond this many standard deviations counts for less, so a typo does little harm.
    outlier: float = 2.6
    # How much a surprise makes it doubt a weekday, month or flag.
    recurrence: float = 1.0
    # The weights' uncertainty widens a forecast by at most this. Their priors are wide on purpose.
    most_doubt: float = 0.5


class FilterCells(NamedTuple):
    """The noise, and the latest prediction. Variances are relative to the mean's square."""

    noise: Floats
    seen: Floats
    log_mean: Floats
    unit: Floats
    """Of the covariances."""
    doubt: Floats
    """The variance of `log_mean`, in that unit."""
    spread: Floats
    """The noise at this mean, without that of counting."""
    variance: Floats


class DemandFilter(NamedTuple):
    """`predict` changes nothing that was learnt, so outcomes may come late."""

    weights: Floats
    covariance: Floats
    priors: Floats
    gain: Floats
    met: Floats
    """For each weight, the total of its inputs with exact outcomes."""
    size: Ints
    now: FilterCells
    style: FilterStyle
    params: FilterParams

    def start(self, log_mean: float) -> None:
        self.weights[_LEVEL] = log_mean

    def admit(self, inputs: DemandInputs, features: int) -> None:
        """Give the inputs that are new their priors."""
        style = self.style
        for slot in range(self.size[0], inputs.slots.size[0]):
            source, prior = inputs.sources[slot], style.feature / math.sqrt(max(features, 1))
            if source < Effect.WEEKDAY:
                prior = (_WIDE, 20.0 * style.trend, style.lately)[source]
            elif source <= Effect.HOUR:
                prior = style.cycle
            elif source == Effect.SEASON:
                prior = style.season
            elif source == Effect.MONTH_DAYS:
                prior = self.params.month_days
            self.covariance[slot, slot] = self.priors[slot] = prior
        self.size[0] = inputs.slots.size[0]

    def drift(self, inputs: DemandInputs) -> float:
        """Since the last period learnt, as a multiple of a week's."""
        weeks, params = inputs.now.length[0] / 7.0, self.params
        each = weeks**params.drift_power if weeks < 2.0 else params.monthly_drift
        return float(each * min(inputs.now.elapsed[0], _LONGEST_WAIT))

    def carry(self, inputs: DemandInputs) -> tuple[float, float, float]:
        """Since then: the periods' worth of trend added, and what is left of it and of `lately`."""
        periods, params = min(inputs.now.elapsed[0], _LONGEST_WAIT), self.params
        left = params.damping**periods
        return (1.0 - left) / (1.0 - params.damping), left, params.persistence**periods

    @not_inlined
    def predict(
        self, inputs: DemandInputs, offset: float, widening: float, usual: float, unit: float
    ) -> None:
        """`offset` is added to the log of the mean, and `widening` to that of the noise.

        `usual` is the log of the mean over recent periods.
        """
        now, gain, size, params = self.now, self.gain, self.size[0], self.params
        ahead, _, lasting = self.carry(inputs)
        inputs.values[_TREND] = ahead
        inputs.values[_LATELY] = lasting
        for slot in range(size):
            gain[slot] = 0.0
        for one in range(inputs.in_use[0]):
            row, value = self.covariance[inputs.active[one]], inputs.values[one]
            for slot in range(size):
                gain[slot] += row[slot] * value
        log_mean = offset
        doubt = self.drift(inputs) * self.style.level + self.style.lately * (1.0 - lasting**2)
        for one in range(inputs.in_use[0]):
            log_mean += self.weights[inputs.active[one]] * inputs.values[one]
            doubt += gain[inputs.active[one]] * inputs.values[one]
        now.log_mean[0] = log_mean = min(max(log_mean, math.log(_LEAST_MEAN * unit)), usual + 8.0)
        now.doubt[0] = max(doubt, 1e-12)
        now.unit[0] = now.noise[0] + params.count_drift * unit / (math.exp(usual) + unit)
        now.spread[0] = now.noise[0] * math.exp(widening + params.noise_power * (usual - log_mean))
        doubt = now.doubt[0] * now.unit[0]
        counting = params.count_noise * unit * math.exp(-log_mean)
        now.variance[0] = now.spread[0] + counting + doubt / (1.0 + doubt / params.most_doubt)

    @not_inlined
    def advance(self, inputs: DemandInputs) -> None:
        """Move the weights, and the gain of the last prediction, on to the period in hand."""
        covariance, style, size = self.covariance, self.style, self.size[0]
        ahead, left, lasting = self.carry(inputs)
        for slot in range(size):
            self.carry_on(covariance[slot], ahead, left, lasting)
            for first in range(3):
                if slot >= 3:
                    covariance[first, slot] = covariance[slot, first]
        for slot in range(3):
            covariance[_LEVEL, slot] += ahead * covariance[_TREND, slot]
            covariance[_TREND, slot] *= left
            covariance[_LATELY, slot] *= lasting
        self.carry_on(self.weights, ahead, left, lasting)
        self.carry_on(self.gain, ahead, left, lasting)
        drift, fresh = self.drift(inputs), style.lately * (1.0 - lasting**2)
        covariance[_LEVEL, _LEVEL] += drift * style.level
        covariance[_TREND, _TREND] += drift * style.trend
        covariance[_LATELY, _LATELY] += fresh
        self.gain[_LEVEL] += drift * style.level
        self.gain[_LATELY] += fresh
        days = min(inputs.now.elapsed[0], _LONGEST_WAIT) * inputs.now.length[0]
        for slot in range(3, size):
            source, added = inputs.sources[slot], self.params.feature_drift * self.priors[slot]
            if source <= Effect.HOUR:
                added = style.cycle_drift * min(days, 7.0)
            elif source == Effect.SEASON:
                added = style.season_drift * days / 7.0
            if covariance[slot, slot] < 2.0 * self.priors[slot]:
                covariance[slot, slot] += added

    def carry_on(self, row: Floats, ahead: float, left: float, lasting: float) -> None:
        row[_LEVEL] += ahead * row[_TREND]
        row[_TREND] *= left
        row[_LATELY] *= lasting

    @not_inlined
    def error(self, value: float, is_exact: bool, unit: float) -> tuple[float, float, float]:
        """The relative error, its square in standard deviations, and the share of it that was seen.

        For demand of `value` or more, the first two are expectations under the prediction.
        """
        mean, variance = math.exp(self.now.log_mean[0]), self.now.variance[0]
        location, scale = gamma_like(self.now.log_mean[0], variance)
        if is_exact:
            error, size = value / mean - 1.0, (cube_root(value) - location) / scale
            square = (LOGISTIC_SCALE * size) ** 2 if mean > 3.0 * unit else error**2 / variance
            return error, square, 1.0
        root = cube_root(max(value - 0.5 * unit, 0.0))
        under = min(max(root_below(root, location, scale), 1e-12), 1.0 - 1e-12)
        entropy = -under * math.log(under) - (1.0 - under) * math.log1p(-under)
        above = max(location + scale * entropy / (1.0 - under), root)
        # The errors on the two sides must cancel, and for small counts the lower is known best.
        lower = min(max(location - scale * entropy / under, 0.0) ** 3, max(value - unit, 0.0))
        balance = (1.0 - lower / mean) * min(under / (1.0 - under), 4.0)
        square = 1.0 + LOGISTIC_SCALE**2 * (root - location) * (above - location) / scale**2
        return max(balance, above**3 / mean - 1.0), square, 0.9 * math.sqrt(under)

    @not_inlined
    def learn(self, value: float, is_exact: bool, unit: float, weight: float) -> None:
        """After `predict` and `advance`. The outcome counts as `weight` of one."""
        now, params, size = self.now, self.params, self.size[0]
        error, square, share = self.error(value, is_exact, unit)
        doubt = now.doubt[0] * now.unit[0]
        counting = params.count_noise * unit * math.exp(-now.log_mean[0])
        trust = weight * min(params.outlier**2 / (square + 1e-9), 1.0) ** 0.75
        step = math.log1p(error * trust * doubt / (trust * doubt + now.spread[0] + counting))
        noise = now.spread[0] + counting * math.exp(-step)
        settled = share * trust * doubt / (trust * doubt + noise) / now.doubt[0]
        for slot in range(size):
            row, own = self.covariance[slot], self.gain[slot]
            self.weights[slot] += own * step / now.doubt[0]
            for other in range(size):
                row[other] -= own * self.gain[other] * settled  # In this order it stays symmetric.
        if now.seen[0]:
            total = now.spread[0] + counting + doubt
            part = (now.spread[0] + now.doubt[0] * now.noise[0]) / total
            rate = weight * part * min(max(2.0 / (now.seen[0] + 1.0), self.style.noise_rate), 0.8)
            square = min(square * now.variance[0] / total, params.outlier**2)
            now.noise[0] = min(max(now.noise[0] * (1.0 + rate * (square - 1.0)), 1e-6), 4.0)
        now.seen[0] += weight * share

    @not_inlined
    def reconsider_cycles(
        self, inputs: DemandInputs, value: float, is_exact: bool, surprise: float
    ) -> None:
        """After `learn`. A surprise may recur on a weekday, month or flag that is little known.

        So its weight is doubted, and a second such outcome is believed. This stands for a prior
        with long tails.
        """
        mean = math.exp(self.now.log_mean[0])
        size = surprise * min(math.log(value / mean + 0.05) ** 2, 4.0) / self.now.unit[0]
        for one in range(inputs.in_use[0]):
            slot, share = inputs.active[one], inputs.values[one]
            is_flag = inputs.sources[slot] >= Effect.FEATURES and share == 1.0
            if is_flag or Effect.WEEKDAY <= inputs.sources[slot] <= Effect.SEASON:
                self.met[slot] += share * is_exact
                doubt = (
                    self.params.recurrence * share * share / (max(self.met[slot], 1.0) + 1.0) ** 3
                )
                self.covariance[slot, slot] += size * doubt

    def loosen(self, variance: float) -> None:
        """The level may have jumped, by about the root of this."""
        self.covariance[_LEVEL, _LEVEL] += variance / self.now.unit[0]


def new_demand_filter(capacity: int, style: FilterStyle, params: FilterParams) -> DemandFilter:
    now = cells(FilterCells)
    now.noise[0] = params.first_noise
    weights, priors, gain, met = zeros((4, capacity))
    covariance, size = zeros((capacity, capacity)), zeros(1, np.int64)
    return DemandFilter(weights, covariance, priors, gain, met, size, now, style, params)

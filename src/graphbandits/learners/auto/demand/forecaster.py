"""The forecast of one series: three filters and two Kaplan–Meier estimates, under fixed share.

Every member allows alike for a closure, a special day and an outlier. Each is scored by the
probability that it gave to the interval that was seen.
"""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cells, zeros
from graphbandits.core.exp import exp
from graphbandits.learners.auto.demand.closures import ClosureParams, Closures, new_closures
from graphbandits.learners.auto.demand.distribution import (
    LOGISTIC_SCALE,
    DemandDistribution,
    cube_root,
    gamma_like,
    new_distribution,
)
from graphbandits.learners.auto.demand.filters import (
    DemandFilter,
    FilterParams,
    FilterStyle,
    new_demand_filter,
)
from graphbandits.learners.auto.demand.inputs import (
    DAILY,
    PHASES,
    DemandInputs,
    Effect,
    new_demand_inputs,
)
from graphbandits.learners.auto.demand.patterns import PatternParams, Patterns, new_patterns
from graphbandits.learners.auto.demand.recent import VIEWS, new_recent_values
from graphbandits.learners.auto.demand.special_days import (
    SpecialDayParams,
    SpecialDays,
    new_special_days,
)
from graphbandits.learners.auto.demand.units import DemandUnit, new_demand_unit
from graphbandits.learners.auto.fixed_share import FixedShare, new_fixed_share

FILTERS = 3
SPECIAL, OUTLIER = FILTERS, FILTERS + 1  # The smooth parts that follow the filters'.
_JUMP_ODDS = 20.0  # A jump would multiply or divide the odds of passing any level by this.
_CLIMBING_VARIANCE = 0.06  # So small that even a low quantile lies above what has sold out.


class ForecasterParams(NamedTuple):
    """The constants of the forecast."""

    steady: FilterStyle = FilterStyle(0.0012, 1.1e-05, 0.1, 0.8, 0.075, 0.33, 0.0001, 0.0001, 0.026)
    seasonal: FilterStyle = FilterStyle(0.08, 0.0001, 0.3, 3.0, 8.0, 6.2, 0.0036, 0.003, 0.048)
    restless: FilterStyle = FilterStyle(0.8, 0.005, 0.2, 100.0, 1.5, 2.5, 0.005, 0.004, 0.05)
    # Fixed share. Below a rate of 1 the members are averaged more than picked, which costs less.
    rate: float = 0.4
    share: float = 0.004
    recent_prior: float = 0.025  # Of each Kaplan–Meier estimate, where a filter's is 1.
    # Any period is an outlier with this chance, and then has this many times the variance.
    outliers: float = 0.075
    outlier_variance: float = 24.0
    # The log likelihood ratio that shows a jump, and the variance that the level then gains.
    alarm: float = 7.0
    jump: float = 0.2
    # The step of each weekday's own noise, and the share of it that each step forgets.
    phase_rate: float = 0.04
    phase_fading: float = 0.0025
    calibration: float = 0.05  # Its step.
    # Until something has been left over, it expects this many times the most that has sold.
    growth: float = 1.8
    closures: ClosureParams = ClosureParams()
    filters: FilterParams = FilterParams()
    special_days: SpecialDayParams = SpecialDayParams()
    patterns: PatternParams = PatternParams()


class ForecasterCells(NamedTuple):
    """What is known of the series, and then the filters' joint view of the period in hand."""

    has_started: Floats
    most_sold: Floats
    usual: Floats
    """The log of the mean, over recent periods."""
    log_mean: Floats
    variance: Floats
    doubt: Floats
    """The share of the variance that more outcomes would remove."""
    usual_share: Floats
    """The chance that the period is none of closed, special and an outlier."""
    of_day: Floats
    of_patterns: Floats


class Residual(NamedTuple):
    """The latest relative error and its precision, for other series to learn from."""

    error: Floats
    precision: Floats
    season: Floats
    """The effect of the time of year that the forecast had."""


class DemandForecaster(NamedTuple):
    """`inputs.read` comes first, then `predict`, and then `learn` if the outcome is known."""

    inputs: DemandInputs
    filters: tuple[DemandFilter, ...]
    patterns: Patterns
    special_days: SpecialDays
    members: FixedShare
    distribution: DemandDistribution
    closures: Closures
    unit: DemandUnit
    phase_noise: Floats
    """For each weekday, hour or month: the log of a factor for its noise."""
    jump_ratios: Floats
    now: ForecasterCells
    residual: Residual
    params: ForecasterParams

    def guess(self, log_mean: float, variance: float) -> None:
        """In place of `predict`, while no demand has an upper bound."""
        now, distribution = self.now, self.distribution
        if now.most_sold[0]:
            log_mean = math.log(self.params.growth * now.most_sold[0])
            variance = _CLIMBING_VARIANCE
        now.log_mean[0] = log_mean
        now.variance[0] = variance = variance + min(self.unit.size[0] * exp(-log_mean), 0.1)
        now.doubt[0] = 0.5
        distribution.none[0] = self.closures.chance(self.inputs.now)
        location, scale = gamma_like(log_mean, variance)
        distribution.put(OUTLIER, 1.0 - distribution.none[0], location, scale)

    @not_inlined
    def predict(self, levels: Floats, features: int) -> None:
        now, distribution, params, weights = self.now, self.distribution, self.params, self.members
        of_day, of_patterns = self.patterns.predict(self.inputs.day_keys[0], levels)
        now.of_day[0], now.of_patterns[0] = of_day, of_patterns
        now.log_mean[0] = now.variance[0] = now.doubt[0] = 0.0
        widening = self.phase_noise[int(self.inputs.now.phase[0])]
        for n in range(FILTERS):
            each, share = self.filters[n], self.filter_share(n)
            each.admit(self.inputs, features)
            each.predict(
                self.inputs, of_day + of_patterns, widening, now.usual[0], self.unit.size[0]
            )
            now.log_mean[0] += share * each.now.log_mean[0]
            now.variance[0] += share * each.now.variance[0]
            doubt = each.now.doubt[0] * each.now.unit[0]
            now.doubt[0] += share * doubt / (doubt + each.now.variance[0])
        distribution.none[0] = self.closures.chance(self.inputs.now)
        left = 1.0 - distribution.none[0]
        wide = min(params.outlier_variance * now.variance[0], now.variance[0] + 1.0)
        location, scale = gamma_like(now.log_mean[0], wide)
        distribution.put(OUTLIER, left * params.outliers, location, scale)
        left *= 1.0 - params.outliers
        now.usual_share[0] = left = left - self.predict_special_day(left)
        for n in range(FILTERS):
            predicted = self.filters[n].now
            location, scale = gamma_like(predicted.log_mean[0], predicted.variance[0])
            distribution.put(n, left * weights.weights[n], location, scale)
        distribution.recent.estimate(self.inputs.now.phase[0], self.unit.size[0])
        for view in range(VIEWS):
            distribution.recent_weights[view] = left * weights.weights[FILTERS + view]

    def filter_share(self, n: int) -> float:
        weights = self.members.weights
        return float(weights[n] / (weights[0] + weights[1] + weights[2]))

    def special_base(self) -> float:
        """The cube root of the mean that a special day's effect multiplies."""
        now, is_daily = self.now, 0.9 < self.inputs.now.length[0] < DAILY
        flattening = self.special_days.params.flattening * is_daily
        return exp((now.log_mean[0] + flattening * (now.usual[0] - now.log_mean[0])) / 3.0)

    def predict_special_day(self, left: float) -> float:
        """Returns the weight that it takes, out of what is `left`."""
        days, slot = self.special_days, self.special_days.likeliest(self.inputs.day_keys)
        self.distribution.weights[SPECIAL] = 0.0
        if slot >= 0:
            base, weight = self.special_base(), left * days.chances[slot]
            scale = base * LOGISTIC_SCALE * days.deviation(slot, self.now.variance[0])
            self.distribution.put(SPECIAL, weight, base * days.effects[slot], scale)
        return float(self.distribution.weights[SPECIAL])

    def open_with(self, value: float, is_exact: bool) -> bool:
        """Before the start. Returns whether this outcome gives the filters a first level."""
        now = self.now
        now.most_sold[0] = max(now.most_sold[0], value)
        self.closures.run[0] = 0.0 if now.most_sold[0] else self.closures.run[0] + 1.0
        if not is_exact or not now.most_sold[0]:
            return False
        if value:
            self.unit.learn(value, value, 1.0)
        now.usual[0] = math.log(value or now.most_sold[0])
        for n in range(FILTERS):
            self.filters[n].start(now.usual[0])
        self.distribution.recent.add(now.most_sold[0], value == now.most_sold[0], -1.0)
        now.has_started[0] = 1.0
        return True

    def ends(self, value: float, is_exact: bool) -> tuple[float, float]:
        half = 0.5 * self.unit.size[0]
        return max(value - half, 0.0), value + half if is_exact else 1e300

    @not_inlined
    def learn(self, levels: Floats, value: float, is_exact: bool) -> None:
        """The demand was `value`, or else at least that."""
        now, period = self.now, self.inputs.now
        low, high = self.ends(value, is_exact)
        closed, special, outlier = self.score_members(low, high)
        usual = max(1.0 - closed - special, 1e-6)
        self.closures.learn(period, closed)
        # Until each weekday has been seen a few times, a surprise is no sign of a holiday.
        surprise = outlier + closed * (1.0 - self.distribution.none[0])
        surprise *= min(self.filters[0].now.seen[0] / 28.0, 1.0) ** 4
        effect = cube_root(value) / self.special_base()
        if not is_exact:
            slot = self.special_days.likeliest(self.inputs.day_keys)
            effect = max(1.05 * effect, self.special_days.effects[slot] if slot >= 0 else 1.0)
        pace = min(period.length[0] * 4.0, 1.0)
        self.special_days.learn(self.inputs.day_keys, effect, special, surprise, pace)
        has_jumped = self.test_for_jump(low, high, usual)
        self.learn_from_error(levels, value, is_exact, usual, closed)
        for n in range(FILTERS):
            self.filters[n].advance(self.inputs)
            self.filters[n].learn(value, is_exact, self.unit.size[0], usual)
            self.filters[n].reconsider_cycles(self.inputs, value, is_exact, outlier)
            if has_jumped:
                self.filters[n].loosen(self.params.jump)
        self.distribution.recent.add(value, is_exact, period.phase[0])
        rate = max(min(period.length[0] / 14.0, 0.2), 1.0 / (self.filters[0].now.seen[0] + 1.0))
        now.usual[0] += math.log1p(rate * math.expm1(now.log_mean[0] - now.usual[0]))
        if value and is_exact:
            self.unit.learn(value, exp(now.usual[0]), 0.1)
        self.inputs.finish_period()

    def score_members(self, low: float, high: float) -> tuple[float, float, float]:
        """Returns the chances that the period was closed, special and an outlier."""
        distribution, members = self.distribution, self.members
        low_root, high_root = cube_root(low), cube_root(high)
        closed = distribution.none[0] * (low <= 0.0)
        special = distribution.part_between(SPECIAL, low_root, high_root)
        special *= distribution.weights[SPECIAL]
        outlier = distribution.part_between(OUTLIER, low_root, high_root) + 1e-18
        outlier *= distribution.weights[OUTLIER]
        total = 0.0
        for n in range(FILTERS + VIEWS):
            if n < FILTERS:
                own = distribution.part_between(n, low_root, high_root)
            else:
                under = distribution.recent.below(n - FILTERS, low) if low > 0.0 else 0.0
                own = distribution.recent.below(n - FILTERS, high) - under
            members.likelihoods[n] = closed + special + outlier + self.now.usual_share[0] * own
            total += members.weights[n] * members.likelihoods[n]
        members.learn()
        return closed / total, special / total, outlier / total

    def test_for_jump(self, low: float, high: float, weight: float) -> bool:
        """Page's (1954) test. A run of sell-outs counts, though each shows little."""
        under, upto = self.distribution.own_below(low), self.distribution.own_below(high)
        has_jumped = False
        for side in range(2):
            odds = _JUMP_ODDS if side else 1.0 / _JUMP_ODDS
            ratio = odds / ((under + odds * (1.0 - under)) * (upto + odds * (1.0 - upto)))
            self.jump_ratios[side] = max(self.jump_ratios[side] + weight * math.log(ratio), 0.0)
            if self.jump_ratios[side] > self.params.alarm:
                # If the run goes on, so does the jump, and the next alarm comes sooner.
                self.jump_ratios[side] = 0.6 * self.params.alarm
                has_jumped = True
        return has_jumped

    def learn_from_error(
        self, levels: Floats, value: float, is_exact: bool, weight: float, closed: float
    ) -> None:
        """What the filters' joint error says of the patterns, of this phase, and to a pool."""
        now, params = self.now, self.params
        error = square = share = noise = 0.0
        for n in range(FILTERS):
            part = self.filter_share(n)
            own_error, own_square, own_share = self.filters[n].error(
                value, is_exact, self.unit.size[0]
            )
            error += part * own_error
            square += part * own_square
            share += part * own_share
            noise += part * self.filters[n].now.unit[0]
        if self.inputs.now.phase[0] != self.inputs.now.last_phase[0]:
            phase, excess = int(self.inputs.now.phase[0]), min(square, 6.0) - 1.0
            self.phase_noise[phase] *= 1.0 - params.phase_fading
            self.phase_noise[phase] += params.phase_rate * weight * excess * (1.0 - now.doubt[0])
        deviation = math.sqrt(now.variance[0])
        overall = (1.0 + error) / self.special_factor() - 1.0
        self.residual.error[0] = min(max(overall, -3.0 * deviation), 3.0 * deviation)
        self.residual.season[0] = self.season()
        if self.filters[0].now.seen[0] and self.inputs.gaps[0]:
            self.residual.precision[0] = (1.0 - closed) * now.usual_share[0] / now.variance[0]
        error = 2.0 * math.log1p(0.5 * min(max(error, -3.0 * deviation), 3.0 * deviation))
        self.patterns.learn(levels, error, weight / now.variance[0], share * weight, noise)

    def season(self) -> float:
        """The effect of the time of year on the log of the mean."""
        inputs, total = self.inputs, float(self.now.of_day[0])
        for one in range(inputs.in_use[0]):
            slot = inputs.active[one]
            for n in range(FILTERS * (inputs.sources[slot] == Effect.SEASON)):
                total += self.filter_share(n) * self.filters[n].weights[slot] * inputs.values[one]
        return total

    def special_factor(self) -> float:
        """What the chance of a special day multiplies the mean by."""
        distribution = self.distribution
        ratio = max(distribution.locations[SPECIAL], 0.0) ** 3 * exp(-self.now.log_mean[0])
        return float(1.0 + distribution.weights[SPECIAL] * (ratio - 1.0))


def new_forecaster(features: int, step: float, params: ForecasterParams) -> DemandForecaster:
    inputs, now = new_demand_inputs(features), cells(ForecasterCells)
    styles = (params.steady, params.seasonal, params.restless)
    prior = [2.0, 1.0, 1.0, *[params.recent_prior] * VIEWS]
    return DemandForecaster(
        inputs=inputs,
        filters=tuple(new_demand_filter(len(inputs.sources), s, params.filters) for s in styles),
        patterns=new_patterns(features, params.patterns),
        special_days=new_special_days(bool(features), params.special_days),
        members=new_fixed_share(prior, params.rate, params.share),
        distribution=new_distribution(OUTLIER + 1, new_recent_values(), params.calibration),
        closures=new_closures(params.closures),
        unit=new_demand_unit(step),
        phase_noise=zeros(PHASES),
        jump_ratios=zeros(2),
        now=now,
        residual=cells(Residual),
        params=params,
    )

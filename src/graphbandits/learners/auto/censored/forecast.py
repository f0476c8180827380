"""Where the hidden value lies this round: a logistic distribution around a regression.

Page's CUSUM test (1954) weighs the distribution against one moved up and one moved down. A cut-off
value does not show how far the jump went, so after an alarm the centre moves in growing strides,
for as long as outcomes keep pointing the same way.

It learns by the likelihood of the interval that was seen, so a cut-off value is never taken for the
value itself.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cell, read_only, zeros
from graphbandits.core.exp import exp, logistic
from graphbandits.learners.auto.censored.regression import (
    Regression,
    RegressionParams,
    new_regression,
)
from graphbandits.learners.auto.censored.shapes import (
    Hazards,
    PolyaTree,
    ShapeParams,
    new_hazards,
    new_polya_tree,
)
from graphbandits.learners.auto.interactions import InteractionSelector
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.spec import AutoHints


def shape_for(
    problem: CensoredProblem, edges: Floats, hints: AutoHints, params: ShapeParams
) -> Hazards | PolyaTree:
    if problem.shows_values and problem.payoffs is None:
        return new_hazards(
            edges,
            hints.shape_prior,
            hints.kind_prior,
            from_top=problem.shows_high_values,
            params=params,
        )
    return new_polya_tree(edges, hints.shape_prior, hints.kind_prior, params)


class Axis(NamedTuple):
    """The scale on which the value is taken to be roughly logistic, and a first guess at it."""

    edges: Floats
    location: float
    noise: float
    least_noise: float
    most_noise: float
    lowest: float
    highest: float
    """The first and the last edge between cells."""


def axis_for(problem: CensoredProblem, hints: AutoHints) -> Axis:
    cuts = problem.cuts
    if not hints.value_power or cuts[0] < 0:
        inner = (cuts - cuts[0]) / ((cuts[-1] - cuts[0]) or 1.0)
    else:
        inner = (cuts / (cuts[-1] or 1.0)) ** hints.value_power
        inner[cuts == 0] = -np.inf  # Nothing lies below 0, so 0 stands for all that would.
    edges = read_only(np.concatenate([[-np.inf], inner, [np.inf]]))
    usual = inner[(cuts < 0) | (cuts > 1e-300)]
    if len(usual) < 2:
        location = float(usual[0]) if len(usual) else 0.0
        return Axis(edges, location, 1.0, 1.0, 4.0, location, location)
    finest, ends = float(np.diff(usual).min()), (float(usual[0]), float(usual[-1]))
    location, spread = float(np.median(usual)), max(float(np.std(usual)), 0.7 * finest, 1e-12)
    return Axis(edges, location, spread, max(finest / 8, 1e-9 * spread), 4 * spread, *ends)


_SHIFT = math.exp(
    3.0
)  # The odds of lying above any point change this much, in the moved distributions.


class ForecastParams(NamedTuple):
    """The constants of the forecast."""

    growth: float = 1.5
    clear: float = 1.03  # A likelihood ratio below this points nowhere.
    echo_prior: float = 0.01
    # Variances gained in a round: by the centre, times t, and by an echo's weight.
    centre_drift: float = 0.008
    echo_drift: float = 1e-6
    longest_stride: float = 0.2  # Of the centre.
    ageing: float = 1e-5
    most_cells: int = 400
    regression: RegressionParams = RegressionParams()


class Jumps(NamedTuple):
    """Detects a jump in the hidden value, and sets the steps that catch up with it."""

    ratios: Floats
    """The likelihood ratios for a jump down, and for one up."""
    stride: Floats
    """Signed, while it is chasing, and otherwise 0."""
    streak: Floats
    """How many outcomes in a row have left the hidden side open. A long run is an alarm too."""
    alarm: float
    hidden_side: int
    """The side, −1 or 1, on which even outcomes that it expected may hide a jump; or 0."""
    params: ForecastParams

    def next_stride(self, t: int, under: float, upto: float, deviation: float) -> float:
        """`under` and `upto` are the forecast's mass below each end of the interval seen."""
        stride, is_chasing = self.stride[0] * self.params.growth, self.stride[0] != 0.0
        for place in range(2):
            side, odds = 2 * place - 1, _SHIFT if place else 1.0 / _SHIFT
            ratio = odds / ((under + odds * (1.0 - under)) * (upto + odds * (1.0 - upto)))
            record = self.ratios[place] = (
                1.0 if is_chasing else max(self.ratios[place] * ratio, 1.0)
            )
            # The first test spares most rounds the power.
            rings = record > 8.0 * self.alarm and record > self.alarm * (t + 20.0) ** 0.7
            goes_on = ratio > self.params.clear
            if side == self.hidden_side:
                goes_on = upto > 1.0 - 1e-13 if place else under < 1e-13
                self.streak[0] = self.streak[0] + 1.0 if goes_on and not is_chasing else 0.0
                rings |= self.streak[0] > 10.0 + 2.0 * math.sqrt(t)
            if rings:
                stride = side * deviation
            elif side * self.stride[0] > 0.0 and not goes_on:
                stride = 0.0
        return float(stride)


def new_jumps(alarm: float, hidden_side: int, params: ForecastParams) -> Jumps:
    return Jumps(np.ones(2), cell(), cell(), math.exp(alarm), hidden_side, params=params)


_FADING = (0.3, 0.8, 0.95, 0.99)
ECHOES = len(_FADING)
_FRESH = tuple(math.sqrt(1 - fading**2) for fading in _FADING)
_DEVIATION = math.pi / math.sqrt(3)  # Of the standard logistic distribution.


class CentreModel(NamedTuple):
    """The location and scale of the hidden value's distribution, learnt from intervals."""

    regression: Regression
    selector: InteractionSelector
    echoes: Floats
    """Sums of the latest errors, which fade at several speeds. Their weights follow any drift."""
    noise: Floats
    evidence: Floats
    jumps: Jumps
    axis: Axis
    params: ForecastParams

    @not_inlined
    def predict(
        self, echoes: Floats, numbers: Floats, levels: Floats
    ) -> tuple[float, float, float]:
        """The centre, its uncertainty, and the distribution's scale."""
        regression, selector, noise = self.regression, self.selector, self.noise[0]
        regression.clear()
        regression.put(0, 1.0)
        for echo in range(ECHOES):
            regression.put(1 + echo, echoes[echo])
        for feature in range(len(numbers)):
            if numbers[feature]:
                regression.put(1 + ECHOES + feature, numbers[feature])
        for place in range(selector.size[0]):
            group = selector.enlisted[place]
            key = selector.cell_key(group, levels)
            if key > 0:
                regression.put_indicator(key, 2 + group, selector.priors[group])
        location, variance = regression.predict()
        return location, noise * math.sqrt(variance), noise * math.sqrt(1.0 + variance) / _DEVIATION

    @not_inlined
    def learn(self, t: int, levels: Floats, scale: float, low: float, high: float) -> None:
        """After `predict`: the value lay from `low` to `high` scales above the centre."""
        regression, noise = self.regression, self.noise[0]
        low = min(max(low, -30.0), 29.0)
        high = min(max(high, low + 1e-9, -29.0), 30.0)
        under, upto = logistic(low), logistic(high)
        error = _DEVIATION * (under + upto - 1.0)
        weight = min(_DEVIATION**2 * (under * (1.0 - under) + upto * (1.0 - upto)), 1.0)
        share = noise / (scale * _DEVIATION)  # The noise's part of the whole deviation.
        regression.learn(noise * share * error, share * share * weight)
        regression.covariance[0, 0] += self.params.centre_drift / (t + 20.0)
        for echo in range(ECHOES):
            regression.covariance[1 + echo, 1 + echo] += self.params.echo_drift
            self.echoes[echo] = _FADING[echo] * self.echoes[echo] + _FRESH[echo] * error
        if t % 16 == 0:
            regression.age(1.0 - 16 * self.params.ageing)
        if t < 2000 or t % 8 == 0:
            regression.refit_a_prior(noise)
        self.selector.learn(levels, error, weight)
        widening = high * (upto - 1.0) + low * under - (high - low) / math.expm1(high - low)
        self.evidence[0] += 0.1 + 0.9 * weight
        self.rescale(min(widening, 4.0))

    @not_inlined
    def chase(self, t: int, location: float, scale: float, low: float, high: float) -> bool:
        """After `learn`, with the interval's ends on the axis. True if it has found a jump."""
        jumps, axis, last = self.jumps, self.axis, self.jumps.stride[0]
        if low == -math.inf and high == math.inf:
            return False
        under, upto = logistic((low - location) / scale), logistic((high - location) / scale)
        stride = jumps.next_stride(t, under, upto, _DEVIATION * scale)
        # Beyond the last action, no further move would change a choice.
        if (stride > 0.0 and low >= axis.highest) or (stride < 0.0 and high <= axis.lowest):
            stride, jumps.ratios[0], jumps.ratios[1] = 0.0, 1.0, 1.0
        longest = self.params.longest_stride * max(abs(location), axis.least_noise * 32)
        jumps.stride[0] = stride = min(max(stride, -longest), longest)
        self.regression.mean[0] += stride
        if last and not stride:
            self.noise[0] = min(max(self.noise[0], 0.25 * abs(last)), axis.most_noise)
            self.regression.covariance[0, 0] += (last / self.noise[0]) ** 2
            self.evidence[0] = min(self.evidence[0], 20.0)
        return stride != 0.0

    def rescale(self, slope: float) -> None:
        """A step up the likelihood, whose slope in the scale's logarithm is given."""
        evidence, noise = self.evidence[0], self.noise[0]
        step = 0.4 * (2.0 + evidence) ** -0.6 if evidence < 466.0 else 0.01
        self.noise[0] = min(
            max(noise * exp(step * slope), self.axis.least_noise), self.axis.most_noise
        )
        for echo in range(ECHOES):
            self.regression.mean[1 + echo] *= self.noise[0] / noise


def new_forecast(
    axis: Axis,
    hints: AutoHints,
    features: int,
    selector: InteractionSelector,
    params: ForecastParams,
) -> CentreModel:
    regression = new_regression(
        priors=[
            hints.mean_prior,
            *[params.echo_prior] * ECHOES,
            *[0.5 * (features or 1) ** -0.5] * features,
        ],
        families=[0] * (1 + ECHOES) + [1] * features,
        spare=params.most_cells * bool(features),
        active=len(selector.enlisted),
        params=params.regression,
    )
    regression.mean[0] = axis.location
    jumps = new_jumps(hints.alarm, hints.hidden_side, params)
    return CentreModel(
        regression, selector, zeros(ECHOES), cell(axis.noise), cell(), jumps, axis, params=params
    )

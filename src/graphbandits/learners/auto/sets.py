"""`Auto` where an action is a set of arms: Thompson sampling from each arm's loss or the total."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cells, read_only, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.graphs.routes.oracle import Oracle
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.jumps import Cusum, CusumParams, new_cusum
from graphbandits.learners.auto.outliers import OutlierParams, UsualRange, new_usual_range
from graphbandits.learners.auto.totals import TotalsParams, new_totals_state
from graphbandits.learners.base import InPython, Setting, runnable
from graphbandits.problems.sets import SetProblem

_TINY = 1e-300


class ArmSums(NamedTuple):
    """Sums over the arms that have been seen, and the clock."""

    seen: Floats
    sum: Floats
    sum_of_squares: Floats
    scatter: Floats
    repeats: Floats
    alarms: Floats
    exposure: Floats
    now: Floats
    origin: Floats


class SetAutoParams(NamedTuple):
    """The constants of `SetAuto`."""

    # Draws are narrower than the posterior, since a set adds up many of them.
    boldness: float = 0.7
    optimism: float = 0.04  # In deviations. Without any, a long detour needs luck on every road.
    pardon: float = 0.25  # In deviations of noise, over the count: a first look may have met a jam.
    patience: float = 100.0  # Both grow with ln(1 + round/patience).
    prior_std: float = (
        0.5  # At first, arms are thought to differ by this share of their common level.
    )
    pooling: float = 3.0  # The noise of all arms counts as this many of an arm's own observations.
    alarm: float = 11.0  # A log-likelihood ratio.
    least_unit: float = 0.5  # Of the mean. A road that the map calls instant may still take time.
    cusum: CusumParams = CusumParams()
    outliers: OutlierParams = OutlierParams()
    totals: TotalsParams = TotalsParams()


class EachArmState(NamedTuple):
    """A run of `SetAuto` where each arm's loss is seen."""

    oracle: Oracle
    units: Floats
    counts: Floats
    means: Floats
    """Of loss ÷ unit since the arm last changed, less the first such number ever seen."""
    squares: Floats
    last_seen: Floats
    changes: Cusum
    usual: UsualRange
    """Of loss ÷ unit."""
    shared: ArmSums
    weights: Floats
    params: SetAutoParams

    def prior(self) -> tuple[float, float, float]:
        """The arms' common level, the variance of their means around it, and that of noise."""
        shared = self.shared
        if not shared.seen[0]:
            return 1.0, 0.01, 0.01
        level = shared.sum[0] / shared.seen[0]
        spread = max(shared.sum_of_squares[0] - shared.sum[0] * level, 0.0)
        guess = (self.params.prior_std * (level + shared.origin[0])) ** 2
        spread = (spread + 2.0 * guess) / (shared.seen[0] + 1.0) + _TINY
        return level, spread, (shared.scatter[0] + spread) / (shared.repeats[0] + 1.0)

    def noise_of(self, arm: int, pooled: float) -> float:
        return float(self.squares[arm] + self.params.pooling * pooled) / (
            max(self.counts[arm] - 1.0, 0.0) + self.params.pooling
        )

    @not_inlined
    def believe(self, arm: int, level: float, spread: float, noise: float) -> tuple[float, float]:
        """The mean and variance of an arm's mean, allowing for a change since it was last seen."""
        shared, evidence = self.shared, self.counts[arm] * spread
        trust = evidence / (evidence + self.noise_of(arm, noise))
        hazard = shared.alarms[0] / (shared.exposure[0] + 1.0)
        trust /= 1.0 + hazard * (shared.now[0] - self.last_seen[arm])
        return shared.origin[0] + level + trust * (self.means[arm] - level), (1.0 - trust) * spread

    def choose(self, turn: Turn) -> int:
        level, spread, noise = self.prior()
        unseen, unseen_std = self.shared.origin[0] + level, math.sqrt(spread)
        age = math.log1p(turn.t / self.params.patience)
        optimism, pardon = self.params.optimism * age, self.params.pardon * age * math.sqrt(noise)
        for arm in range(len(self.units)):
            mean, deviation = unseen, unseen_std
            if self.counts[arm]:
                mean, variance = self.believe(arm, level, spread, noise)
                mean, deviation = mean - pardon / (self.counts[arm] + 1.0), math.sqrt(variance)
            draw = self.params.boldness * turn.rng.normal() - optimism
            self.weights[arm] = self.units[arm] * (mean + deviation * draw)
        self.oracle.cheapest(self.weights, turn.parts)
        return int(turn.parts[0])

    def update(self, feedback: Feedback) -> None:
        shared, least, most = self.shared, math.inf, -math.inf
        for place, arm in enumerate(feedback.arms):
            value = feedback.losses[place] / self.units[arm]
            least, most = min(least, value), max(most, value)
        if self.usual.add(least, most):
            self.start_again()
        noise = self.prior()[2]
        shared.now[0] += 1.0
        for place, arm in enumerate(feedback.arms):
            value = self.usual.capped(feedback.losses[place] / self.units[arm])
            if not shared.seen[0]:
                shared.origin[0] = value
            self.observe(arm, value - shared.origin[0], noise)

    @not_inlined
    def start_again(self) -> None:
        """A typo came before there was a range to judge it by."""
        for arm in range(len(self.units)):
            self.counts[arm] = self.means[arm] = self.squares[arm] = 0.0
            self.changes.clear(arm)
        shared = self.shared
        shared.seen[0] = shared.sum[0] = shared.sum_of_squares[0] = 0.0
        shared.scatter[0] = shared.repeats[0] = 0.0

    def observe(self, arm: int, value: float, noise: float) -> None:
        shared, count, before = self.shared, self.counts[arm], self.means[arm]
        surprise = value - before
        if count:
            shared.exposure[0] += shared.now[0] - self.last_seen[arm]
            deviation = math.sqrt(self.noise_of(arm, noise) * (1.0 + 1.0 / count))
            evidence = self.changes.evidence(arm, surprise / deviation, 0.0)
            if evidence > self.params.alarm:
                shared.alarms[0] += 1.0
                count = self.squares[arm] = 0.0
                self.changes.clear(arm)
        else:
            shared.seen[0] += 1.0
        self.counts[arm], self.last_seen[arm] = count + 1.0, shared.now[0]
        self.means[arm] = after = before + surprise / (count + 1.0)
        self.squares[arm] += surprise * (value - after)
        shared.sum[0] += after - before
        shared.sum_of_squares[0] += after * after - before * before
        shared.scatter[0] += surprise * (value - after)
        shared.repeats[0] += count > 0.0

    def reports(self) -> int:
        return int(self.shared.now[0])

    def alarms(self) -> int:
        return int(self.shared.alarms[0])

    def expected_losses(self) -> Floats:
        prior = self.prior()
        return np.array([unit * self.believe(n, *prior)[0] for n, unit in enumerate(self.units)])


def new_each_arm_state(oracle: Any, units: Floats, params: SetAutoParams) -> EachArmState:
    counts, means, squares, last_seen, weights = (zeros(len(units)) for _ in range(5))
    changes = new_cusum(len(units), params.cusum)
    return EachArmState(
        oracle,
        units,
        counts,
        means,
        squares,
        last_seen,
        changes,
        new_usual_range(params.outliers),
        cells(ArmSums),
        weights,
        params=params,
    )


def new_set_state(problem: SetProblem, params: SetAutoParams) -> State:
    """Both states think in multiples of each arm's usual loss, so the map's units do not matter."""
    usual = problem.usual
    units = (
        np.maximum(usual / usual.mean(), params.least_unit) if usual.any() else np.ones(len(usual))
    )
    oracle, units = problem.new_oracle(), read_only(units)
    if problem.only_total:
        return runnable(new_totals_state(oracle, units, params.totals))
    return runnable(new_each_arm_state(oracle, units, params))


def set_explanation(state: Any, setting: Setting) -> str:
    problem, scale = setting.problem, setting.scale
    assert isinstance(problem, SetProblem)
    state = state.state if isinstance(state, InPython) else state
    source = "each total, by linear regression" if problem.only_total else "each one's own reports"
    method = (
        f"It estimates the losses of {len(problem.usual):,} arms from {source}, draws a plausible "
        "loss for each, and plays the set that is cheapest by those."
    )
    if not state.reports():
        return f"{method} It has seen no outcome yet."
    expected = state.expected_losses()
    best = problem.cheapest(expected)
    return (
        f"{method} Its best guess is {problem.action(int(best[0]), best)!r}, with an expected loss "
        f"of {expected[best].sum() / scale:,.4g}. Changes noticed: {state.alarms():,}."
    )


@dataclass(frozen=True)
class SetAuto(AutoLearner):
    """`Auto` on routes and other sets of arms."""

    params: SetAutoParams = field(default_factory=SetAutoParams)

    def start(self, setting: Setting) -> State:
        assert isinstance(setting.problem, SetProblem)
        return new_set_state(setting.problem, self.params)

    def explain(self, setting: Setting, state: Any) -> str:
        return set_explanation(state, setting)

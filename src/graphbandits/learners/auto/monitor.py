"""A monitor of regret against each fixed arm, and the fallback for when it grows too fast.

An observation stands for all the rounds since its arm was last seen, as in Neu and Valko's (2014)
counting of asleep times. That needs neither the graph nor the probabilities of play.

Without self-loops it also mixes in uniform play, as Exp3.G does. Late feedback is weighted by the
latest probabilities, which move slowly, so that no decision has to carry them all.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cells, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.auto.cleaning import Cleaner
from graphbandits.learners.auto.posterior import ArmPosterior, SharedEstimates
from graphbandits.learners.exponential.weights import ExpWeights, new_exp_weights


class MonitorTotals(NamedTuple):
    """What the monitor sums over all arms."""

    rounds: Floats
    until: Floats
    paid: Floats
    paid_variance: Floats
    lowest: Floats


class MonitorParams(NamedTuple):
    """The constants of the regret monitor and its fallback."""

    # It gives up at a regret of a standard errors plus b √(α t ln K) standard deviations.
    errors: float = 2.5
    allowance: float = 1.0
    lags: float = 4.0  # Late feedback excuses this many times its lag in standard deviations.
    stay: float = 100.0  # The fallback stays until this many times the round.
    rate: float = 0.4


class RegretMonitor(NamedTuple):
    """Estimates the regret against each fixed arm, and says when it is too large."""

    regrets: Floats
    """Estimated, against each arm, up to when it was last seen."""
    variances: Floats
    seen_at: Floats
    paid_by_then: Floats
    unseen_plays: Floats
    """How often an arm was played without showing its loss, and in `assumed` what was charged."""
    assumed: Floats
    totals: MonitorTotals
    """`rounds` counts from the last fresh start, and `until` is on the beliefs' clock."""
    params: MonitorParams

    def has_given_up(self) -> bool:
        return bool(self.totals.until[0] > 0.0)

    def start_afresh(self) -> None:
        for arm in range(len(self.regrets)):
            self.regrets[arm] = self.variances[arm] = self.seen_at[arm] = 0.0
            self.paid_by_then[arm] = self.unseen_plays[arm] = self.assumed[arm] = 0.0
        self.totals.rounds[0] = self.totals.until[0] = 0.0
        self.totals.paid[0] = self.totals.paid_variance[0] = 0.0

    def pay(self, played: int, loss: float, seen: bool) -> None:
        self.totals.rounds[0] += 1.0
        self.totals.paid[0] += loss
        if not seen:
            self.unseen_plays[played] += 1.0
            self.assumed[played] += loss

    def observe(
        self, arm: int, loss: float, precision_share: float, posterior: ArmPosterior
    ) -> None:
        totals, plays, shared = self.totals, self.unseen_plays[arm], posterior.shared
        if plays > 0.0:
            correction = plays * loss - self.assumed[arm]
            totals.paid[0] += correction
            totals.paid_variance[0] += max(
                plays**2 * shared.overall[0] / precision_share, correction**2
            )
            self.unseen_plays[arm] = self.assumed[arm] = 0.0
        age = totals.rounds[0] - self.seen_at[arm]
        regret = totals.paid[0] - self.paid_by_then[arm] - age * loss
        self.seen_at[arm], self.paid_by_then[arm] = totals.rounds[0], totals.paid[0]
        self.regrets[arm] += regret
        # One lucky observation after a long time is then no evidence, however rare such luck is.
        self.variances[arm] += max(age * age * shared.overall[0] / precision_share, regret * regret)
        totals.lowest[0] = min(totals.lowest[0], loss if precision_share == 1.0 else math.inf)
        variance = self.variances[arm] + totals.paid_variance[0]
        if self.regrets[arm] > 0.0 and self.regrets[arm] ** 2 > self.params.errors**2 * variance:
            usual = shared.overall[0] * shared.cycle[0] * totals.rounds[0]
            allowed = self.params.allowance * math.sqrt(usual * math.log(len(self.regrets) + 1.0))
            allowed += self.params.lags * posterior.pending.lag() * math.sqrt(shared.overall[0])
            if self.regrets[arm] > self.params.errors * math.sqrt(variance) + allowed:
                totals.until[0] = self.params.stay * shared.now[0]


def new_regret_monitor(arms: int, params: MonitorParams) -> RegretMonitor:
    totals = cells(MonitorTotals)
    totals.lowest[0] = math.inf
    regrets, variances, seen_at, paid, plays, assumed = (zeros(arms) for _ in range(6))
    return RegretMonitor(regrets, variances, seen_at, paid, plays, assumed, totals, params=params)


class FallbackTotals(NamedTuple):
    """The fallback's clock and offsets."""

    rounds: Floats
    lowest: Floats
    offset: Floats


class Fallback(NamedTuple):
    """Exponential weights, played while the monitor distrusts the posterior."""

    weights: ExpWeights
    chances: Floats
    observed_with: Floats
    totals: FallbackTotals
    self_loops: bool
    power: float
    """Of the round, in the rate: 1/2 on a strongly observable graph, and 2/3 on a weak one."""
    params: MonitorParams

    def start_afresh(self, lowest: float) -> None:
        self.totals.rounds[0], self.totals.lowest[0] = 0.0, lowest
        for arm in range(len(self.chances)):
            self.weights.estimates[arm], self.chances[arm] = 0.0, 1.0 / len(self.chances)

    def choose(self, shared: SharedEstimates, turn: Turn) -> int:
        totals, arms, rng = self.totals, len(self.chances), turn.rng
        rounds = totals.rounds[0] + 4.0 * shared.cycle[0]
        rate = (
            self.params.rate
            * math.sqrt(math.log(arms + 1.0) / shared.cycle[0])
            / rounds**self.power
        )
        mixing = 0.0 if self.self_loops else min(rounds ** (self.power - 1.0), 0.5)
        totals.offset[0] = 0.5 * rate
        self.weights.set_rate(
            rate / math.sqrt(shared.overall[0] + (shared.mean[0] - totals.lowest[0]) ** 2)
        )
        mixing = self.weights.restrict(turn, mixing, self.chances[:0])
        for arm in range(arms):
            self.chances[arm] = (1.0 - mixing) * self.weights.probability(arm) + mixing / arms
        arm = rng.below(arms) if rng.uniform() < mixing else self.weights.draw(rng)
        self.weights.conclude(turn, mixing, self.chances[:0])
        return arm

    def update(self, feedback: Feedback, cleaner: Cleaner, shared: SharedEstimates) -> None:
        totals, uses_graph = self.totals, feedback.graph.shown() and not len(feedback.weights)
        totals.rounds[0] += 1.0
        self.weights.keep_pace(feedback, totals.lowest[0] if self.self_loops else shared.mean[0])
        if uses_graph:
            feedback.graph.mass_revealing(self.chances, 1.0, feedback.arms, self.observed_with)
        for n in range(len(feedback.arms)):
            arm, chance = feedback.arms[n], self.observed_with[n]
            if not uses_graph:  # Only the chance of seeing the played arm is then known.
                if self.self_loops and arm != feedback.played:
                    continue
                chance = self.chances[arm] if self.self_loops else 1.0 / shared.cycle[0]
            loss = cleaner.losses[n]
            # An unseen arm counts as best, so that it is tried. Without self-loops that is no use.
            usual = totals.lowest[0] if self.self_loops else shared.mean[0]
            self.weights.add(arm, (loss - usual) / (chance + totals.offset[0]))


def new_fallback(arms: int, self_loops: bool, strong: bool, params: MonitorParams) -> Fallback:
    power = 1 / 2 if strong else 2 / 3
    return Fallback(
        new_exp_weights(arms),
        zeros(arms),
        zeros(arms),
        cells(FallbackTotals),
        self_loops,
        power,
        params=params,
    )

"""How the arms' means move: by drift, by jumps, and by being played.

A speed is the variance that a mean gains in a round, as a share of the noise's. Each gives a
Kalman filter, whose confidence in an arm is kept as a count of observations.

An arm's use is 1 over the rounds since it was last played, which stands for its share of play on
any scale of time. Errors of prediction are regressed on how far that lies above its usual use.
Use is settled before the loss is, so chance alone gives no slope.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, cell, cells, zeros

SPEEDS = np.array([0, 3e-6, 3e-5, 3e-4, 3e-3, 3e-2, 0.5, 30])
_SPEEDS = 8


class DriftParams(NamedTuple):
    """The constants of the filters and tests for moving means."""

    evidence: float = 3.0  # In standard errors: the lead that any drift needs over none.
    slack: float = 0.25  # In standard deviations: the CUSUM test looks for shifts of twice this.
    clip: float = 3.0  # In standard deviations: one outlier raises no alarm.
    fatigue_evidence: float = 3.5  # In standard errors.
    # An arm whose use is below this, now and usually, says nothing of the slope.
    idle: float = 0.01


class KalmanBank(NamedTuple):
    """Kalman filters of each arm's mean, one for each speed of drift."""

    counts: Floats
    means: Floats
    seen_at: Floats
    errors: Floats
    """For each speed, the squared errors of its predictions, each over its relative variance."""
    vagueness: Floats
    """One over the product of those variances, until it moves to `log_vagueness`."""
    log_vagueness: Floats
    leads: Floats
    """How much less its squared errors are than those of no drift, and in `lead_squares` how
    surely. Likelihood alone would take arms of unequal noise for drift."""
    lead_squares: Floats
    predictions: Floats
    best: Ints
    params: DriftParams

    def speed(self) -> float:
        return float(SPEEDS[self.best[0]])

    def mean(self, arm: int) -> float:
        return float(self.means[arm, self.best[0]])

    def confidence(self, arm: int, now: float) -> float:
        count = float(self.counts[arm, self.best[0]])
        if self.best[0]:
            count /= 1.0 + count * self.speed() * (now - self.seen_at[arm])
        return count

    def add(self, arm: int, loss: float, precision_share: float, now: float) -> None:
        """`precision_share` is in observations of the least noisy kind."""
        age, predicted = now - self.seen_at[arm], self.counts[arm, 0] > 0.0
        self.seen_at[arm] = now
        self.predictions[0] += predicted
        counts, means, errors = self.counts[arm], self.means[arm], self.errors
        vagueness = self.vagueness
        still = (loss - means[0]) ** 2
        trust = precision_share * counts[0] / (counts[0] + precision_share)
        for n in range(len(errors)):  # A length unknown to the compiler gets this vectorised.
            spread = 1.0 + counts[n] * SPEEDS[n] * age
            kept = counts[n] / (counts[n] + precision_share * spread)
            error = loss - means[n]
            counts[n] = counts[n] / spread + precision_share
            means[n] += (1.0 - kept) * error
            errors[n] += error * error * precision_share * kept
            lead = trust * (still - error * error)
            self.leads[n] += lead
            self.lead_squares[n] += min(lead * lead, 1e290)
            vagueness[n] *= kept if predicted else 1.0
        if self.vagueness[_SPEEDS - 1] < 1e-100:
            self.bank()

    def bank(self) -> None:
        for n in range(_SPEEDS):
            self.log_vagueness[n] -= math.log(self.vagueness[n] + 1e-300)
            self.vagueness[n] = 1.0

    def shorten(self, arm: int, most: float) -> None:
        for n in range(_SPEEDS):
            self.counts[arm, n] = min(self.counts[arm, n], most)

    def pick_speed(self, overall: float) -> float:
        """Follow the likeliest speed, and return the variance of the noise that it implies."""
        predictions, least, noise = self.predictions[0] + 1.0, math.inf, overall
        for n in range(_SPEEDS):
            if n and self.leads[n] <= self.params.evidence * math.sqrt(self.lead_squares[n]):
                continue
            variance = (self.errors[n] + 0.5 * overall) / predictions
            surprise = predictions * math.log(variance / overall) + self.log_vagueness[n]
            surprise -= math.log(self.vagueness[n] + 1e-300)
            if surprise < least:
                self.best[0], least, noise = n, surprise, variance
        return noise


def new_kalman_bank(arms: int, params: DriftParams) -> KalmanBank:
    counts, means = zeros((arms, _SPEEDS)), zeros((arms, _SPEEDS))
    sums = [zeros(_SPEEDS) for _ in range(5)]
    errors, vagueness, log_vagueness, leads, lead_squares = sums
    vagueness.fill(1.0)
    return KalmanBank(
        counts,
        means,
        zeros(arms),
        errors,
        vagueness,
        log_vagueness,
        leads,
        lead_squares,
        cell(),
        zeros(1, np.int64),
        params=params,
    )


class Cusum(NamedTuple):
    """A CUSUM test for a jump in each arm's mean."""

    rises: Floats
    falls: Floats
    odds: Floats
    """That the arm has improved while it was not being seen (Shiryaev 1963)."""
    params: DriftParams

    def evidence(self, arm: int, surprise: float, unseen_risk: float, is_binary: bool) -> float:
        """The two-sided CUSUM statistic (Page 1954), as a log-likelihood ratio.

        Args:
            surprise: The error of the prediction, in standard deviations.
            unseen_risk: The prior odds of a change since the arm was last seen.
            coins: Losses take two values, so a rare win says far less than a normal law would.
        """
        odds = self.odds[arm] + unseen_risk
        fall = min(-surprise, self.params.clip if is_binary else 20.0)
        self.odds[arm] = odds * math.exp(fall - 0.5) if odds > 1e-6 else 0.0
        surprise = min(max(surprise, -self.params.clip), self.params.clip)
        self.rises[arm] = max(0.0, self.rises[arm] + surprise - self.params.slack)
        self.falls[arm] = max(0.0, self.falls[arm] - surprise - self.params.slack)
        return float(2.0 * self.params.slack * max(self.rises[arm], self.falls[arm]))


def new_cusum(arms: int, params: DriftParams) -> Cusum:
    return Cusum(zeros(arms), zeros(arms), zeros(arms), params=params)


class FatigueSums(NamedTuple):
    """The regression of errors on use."""

    products: Floats
    product_squares: Floats
    squares: Floats
    slope: Floats


class Fatigue(NamedTuple):
    """Estimates how much playing an arm raises its next losses."""

    played_at: Floats
    usual: Floats
    charged: Floats
    """The surcharge that each arm's mean and score now hold."""
    totals: FatigueSums
    params: DriftParams

    def slope(self) -> float:
        """What playing an arm adds to its next loss, or 0 while that is in doubt."""
        return float(self.totals.slope[0])

    def observe(self, arm: int, error: float, count: float, now: float) -> None:
        """`error` is that of a prediction without the surcharge, from `count` observations."""
        totals, age = self.totals, now - self.played_at[arm]
        if age * self.params.idle > 1.0 and self.usual[arm] < self.params.idle:
            return
        excess = 1.0 / age - self.usual[arm]
        self.usual[arm] += excess / (count + 1.0)
        if count > 0.0:
            totals.products[0] += excess * error
            totals.product_squares[0] += (excess * error) ** 2
            totals.squares[0] += excess * excess

    def judge(self, noise: float) -> None:
        totals = self.totals
        # Between rare events the errors are small and all of one sign, so their squares mislead.
        variance = max(totals.product_squares[0], noise * totals.squares[0])
        sure = totals.products[0] > self.params.fatigue_evidence * math.sqrt(variance)
        totals.slope[0] = totals.products[0] / (totals.squares[0] + 1.0) if sure else 0.0

    def charge(self, arm: int, now: float) -> float:
        """Set the arm's surcharge for the round after `now`, and return by how much it rose."""
        before, use = self.charged[arm], 1.0 / (now + 1.0 - self.played_at[arm])
        self.charged[arm] = self.slope() * (use - self.usual[arm])
        return float(self.charged[arm] - before)


def new_fatigue(arms: int, params: DriftParams) -> Fatigue:
    played_at = zeros(arms)
    played_at.fill(-math.inf)
    return Fatigue(played_at, zeros(arms), zeros(arms), cells(FatigueSums), params=params)

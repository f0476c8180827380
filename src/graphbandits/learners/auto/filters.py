"""Each arm's mean loss under eight speeds of drift, and which speed predicts best.

A speed is the variance that a mean gains in a round, as a share of the noise's. Each gives a
Kalman filter, whose confidence in an arm is kept as a count of observations.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, cell, zeros

SPEEDS = np.array([0, 3e-6, 3e-5, 3e-4, 3e-3, 3e-2, 0.5, 30])
_SPEEDS = 8
_EVIDENCE = 3.0  # In standard errors: the lead that any drift needs over none.


class Filters(NamedTuple):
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

    def speed(self) -> float:
        return float(SPEEDS[self.best[0]])

    def mean(self, arm: int) -> float:
        return float(self.means[arm, self.best[0]])

    def confidence(self, arm: int, now: float) -> float:
        count = float(self.counts[arm, self.best[0]])
        if self.best[0]:
            count /= 1.0 + count * self.speed() * (now - self.seen_at[arm])
        return count

    def add(self, arm: int, loss: float, worth: float, now: float) -> None:
        """`worth` is in observations of the least noisy kind."""
        age, predicted = now - self.seen_at[arm], self.counts[arm, 0] > 0.0
        self.seen_at[arm] = now
        self.predictions[0] += predicted
        counts, means, errors = self.counts[arm], self.means[arm], self.errors
        vagueness = self.vagueness
        still = (loss - means[0]) ** 2
        trust = worth * counts[0] / (counts[0] + worth)
        for n in range(len(errors)):  # A length unknown to the compiler gets this vectorised.
            spread = 1.0 + counts[n] * SPEEDS[n] * age
            kept = counts[n] / (counts[n] + worth * spread)
            error = loss - means[n]
            counts[n] = counts[n] / spread + worth
            means[n] += (1.0 - kept) * error
            errors[n] += error * error * worth * kept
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
            if n and self.leads[n] <= _EVIDENCE * math.sqrt(self.lead_squares[n]):
                continue
            variance = (self.errors[n] + 0.5 * overall) / predictions
            surprise = predictions * math.log(variance / overall) + self.log_vagueness[n]
            surprise -= math.log(self.vagueness[n] + 1e-300)
            if surprise < least:
                self.best[0], least, noise = n, surprise, variance
        return noise


def new_filters(arms: int) -> Filters:
    counts, means = zeros((arms, _SPEEDS)), zeros((arms, _SPEEDS))
    sums = [zeros(_SPEEDS) for _ in range(5)]
    errors, vagueness, log_vagueness, leads, lead_squares = sums
    vagueness.fill(1.0)
    return Filters(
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
    )

"""Kalman filters for means that may drift, one for each of several speeds.

A speed is the variance that a mean gains in a round, as a share of the noise's. A filter's
confidence in a mean is kept as a count of observations.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cell, read_only, zeros

SPEEDS = (0, 1e-5, 1e-4, 1e-3, 1e-2, 0.2, 10)
"""They remember from all rounds down to one, in steps of about three."""


class DriftParams(NamedTuple):
    """The constants of the choice among filters."""

    # The lead over the filter without drift that another needs, in standard errors.
    evidence: float = 3.0
    # A prediction for an arm that was not seen in the last round counts this much more. Those are
    # few, and only they tell a level that all arms share from drift in the arm being played.
    after_absence: float = 8.0


class KalmanBank(NamedTuple):
    """The first filter has no drift. Another is followed once it predicts clearly better."""

    speeds: Floats
    levelled: Floats
    """1 for a filter that is given the losses less the shared level, and otherwise 0."""
    counts: Floats
    means: Floats
    seen_at: Floats
    errors: Floats
    """For each filter, the squared errors of its predictions, each over its relative variance."""
    predictions: Floats
    leads: Floats
    """How much less its squared errors are than the first filter's."""
    lead_squares: Floats
    best: Ints
    params: DriftParams

    def speed(self) -> float:
        return float(self.speeds[self.best[0]])

    def is_levelled(self) -> bool:
        return bool(self.levelled[self.best[0]])

    def mean(self, arm: int) -> float:
        return float(self.means[arm, self.best[0]])

    def confidence(self, arm: int, now: float) -> float:
        count = float(self.counts[arm, self.best[0]])
        if self.best[0]:
            count /= 1.0 + count * self.speed() * (now - self.seen_at[arm])
        return count

    def add(self, arm: int, loss: float, precision: float, now: float, level: float) -> None:
        counts, means = self.counts[arm], self.means[arm]
        age = now - self.seen_at[arm]
        self.seen_at[arm] = now
        self.predictions[0] += counts[0] > 0.0
        first_square = (loss - means[0]) ** 2
        weight = precision * counts[0] / (counts[0] + precision)
        weight *= 1.0 + self.params.after_absence * (1.0 - 1.0 / max(age, 1.0))
        for n in range(len(self.speeds)):
            spread = 1.0 + counts[n] * self.speeds[n] * age
            kept = counts[n] / (counts[n] + precision * spread)
            error = loss - self.levelled[n] * level - means[n]
            counts[n] = counts[n] / spread + precision
            means[n] += (1.0 - kept) * error
            self.errors[n] += error * error * precision * kept
            lead = weight * (first_square - error * error)
            self.leads[n] += lead
            self.lead_squares[n] += min(lead * lead, 1e290)

    def set(self, arm: int, mean: float, count: float) -> None:
        for n in range(len(self.speeds)):
            self.means[arm, n] = mean
            self.counts[arm, n] = count

    @not_inlined
    def forget_leads(self) -> None:
        for n in range(len(self.speeds)):
            self.leads[n] = self.lead_squares[n] = 0.0

    def shorten_errors(self, most: float) -> None:
        """Let the estimate of the noise count for this many observations at most."""
        share = most / max(self.predictions[0], most)
        self.predictions[0] *= share
        for n in range(len(self.speeds)):
            self.errors[n] *= share

    @not_inlined
    def pick(self) -> None:
        self.best[0] = 0
        for n in range(1, len(self.speeds)):
            is_clear = self.leads[n] > self.params.evidence * math.sqrt(self.lead_squares[n])
            if is_clear and self.leads[n] > self.leads[self.best[0]]:
                self.best[0] = n

    def noise(self, overall: float) -> float:
        """Its variance, with half an observation's pull toward that of all losses."""
        return float((self.errors[self.best[0]] + 0.5 * overall) / (self.predictions[0] + 1.0))


def new_kalman_bank(
    arms: int, speeds: Sequence[float], has_levelled: bool, params: DriftParams
) -> KalmanBank:
    """With `has_levelled`, the last filter is given the losses less the shared level."""
    filters = len(speeds)
    levelled = np.zeros(filters)
    levelled[-1] = has_levelled
    return KalmanBank(
        speeds=read_only(np.array(speeds, np.float64)),
        levelled=read_only(levelled),
        counts=zeros((arms, filters)),
        means=zeros((arms, filters)),
        seen_at=zeros(arms),
        errors=zeros(filters),
        predictions=cell(),
        leads=zeros(filters),
        lead_squares=zeros(filters),
        best=zeros(1, np.int64),
        params=params,
    )


class SharedLevel(NamedTuple):
    """What all arms' losses share, such as the time of day. It is 0 until that is clear."""

    bank: KalmanBank

    def value(self) -> float:
        return self.bank.mean(0) if self.bank.best[0] else 0.0

    def add(self, errors: float, weights: float, now: float) -> None:
        """Take a round's weighted sum of errors, of predictions without the level."""
        if weights > 0.0:
            self.bank.add(0, errors / weights, weights, now, 0.0)


def new_shared_level(params: DriftParams) -> SharedLevel:
    """One more speed makes the filters eight, which a processor updates in whole vectors."""
    return SharedLevel(new_kalman_bank(1, [*SPEEDS, 0.04], False, params))

"""A Kalman filter over the weights of a few active inputs."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cells, zeros
from graphbandits.core.hashing import KeyTable, new_key_table


class RegressionCounts(NamedTuple):
    """How many weights are in use, how many have an input, and which is refitted next."""

    size: Ints
    active: Ints
    next_refit: Ints


class RegressionParams(NamedTuple):
    """The constants of the regression."""

    usual_prior: float = 0.08
    least_prior: float = 1e-3
    most_prior: float = 10.0
    # The usual prior, and a family's, each count as this many well-measured weights.
    trust: float = 2.0


class Regression(NamedTuple):
    """Variances are in units of the noise's."""

    mean: Floats
    covariance: Floats
    prior: Floats
    family: Ints
    """Weights of a family share what is learnt of their size. Family 0 keeps its priors."""
    gain: Floats
    slots: KeyTable
    """The weights of indicators, which follow the `fixed` ones."""
    fixed: int
    counts: RegressionCounts
    active: Ints
    inputs: Floats
    params: RegressionParams

    def clear(self) -> None:
        self.counts.active[0] = 0

    def put(self, slot: int, value: float) -> None:
        self.active[self.counts.active[0]], self.inputs[self.counts.active[0]] = slot, value
        self.counts.active[0] += 1

    def put_indicator(self, key: int, family: int, prior: float) -> None:
        """A key above 0 gets a weight when first met, if there is room."""
        slot = self.fixed + self.slots.slot_of(key)
        if slot == self.counts.size[0]:
            self.counts.size[0] += 1
            self.covariance[slot, slot] = self.prior[slot] = prior
            self.family[slot] = family
        if slot >= self.fixed:
            self.put(slot, 1.0)

    def predict(self) -> tuple[float, float]:
        """The mean and the variance for the inputs that were put. `learn` may follow."""
        size, gain = self.counts.size[0], self.gain
        for slot in range(size):
            gain[slot] = 0.0
        for one in range(self.counts.active[0]):
            row, value = self.covariance[self.active[one]], self.inputs[one]
            for slot in range(size):
                gain[slot] += row[slot] * value
        mean = variance = 0.0
        for one in range(self.counts.active[0]):
            mean += self.mean[self.active[one]] * self.inputs[one]
            variance += gain[self.active[one]] * self.inputs[one]
        return mean, max(variance, 0.0)

    def learn(self, slope: float, curvature: float) -> None:
        """Given the log likelihood's derivatives in the prediction, allowing for its variance."""
        size, gain = self.counts.size[0], self.gain
        for slot in range(size):
            self.mean[slot] += gain[slot] * slope
            row, own = self.covariance[slot], gain[slot]
            for other in range(size):
                row[other] -= own * gain[other] * curvature  # In this order it stays symmetric.

    @not_inlined
    def age(self, kept: float) -> None:
        """The families' weights wander back toward 0, so that their prior stays what it was."""
        size, factors = self.counts.size[0], self.gain
        for slot in range(size):
            factors[slot] = kept if self.family[slot] else 1.0
        for slot in range(size):
            row, factor = self.covariance[slot], factors[slot]
            for other in range(size):
                row[other] *= factor * factors[other]
            row[slot] += (1.0 - factor * factor) * self.prior[slot]
            self.mean[slot] *= factor

    @not_inlined
    def refit_a_prior(self, noise: float) -> None:
        """Move the next weight's prior toward its own size and its family's (MacKay 1992).

        A change of prior is an observation that the weight is 0, whose precision may be negative.
        """
        slot = self.counts.next_refit[0] = (self.counts.next_refit[0] + 1) % self.counts.size[0]
        variance, prior = self.covariance[slot, slot], self.prior[slot]
        if not self.family[slot] or variance <= 0.0:
            return
        squares, settled = self.params.trust * self.params.usual_prior, self.params.trust
        for other in range(self.counts.size[0]):
            if self.family[other] == self.family[slot]:
                squares += (self.mean[other] / noise) ** 2
                settled += max(1.0 - self.covariance[other, other] / self.prior[other], 0.0)
        squares = self.params.trust * squares / settled + (self.mean[slot] / noise) ** 2
        target = squares / (self.params.trust + max(1.0 - variance / prior, 0.0))
        target = min(max(target, self.params.least_prior), self.params.most_prior)
        added = max(1.0 / target - 1.0 / prior, -0.5 / variance)
        self.prior[slot] = 1.0 / (1.0 / prior + added)
        for other in range(self.counts.size[0]):
            self.gain[other] = self.covariance[slot, other]
        curvature = added / (1.0 + added * variance)
        self.learn(-self.mean[slot] * curvature, curvature)


def new_regression(
    priors: list[float], families: list[int], spare: int, active: int, params: RegressionParams
) -> Regression:
    """With these weights from the start, and room for `spare` more, `active` of them at a time."""
    size, capacity = len(priors), len(priors) + spare
    regression = Regression(
        mean=zeros(capacity),
        covariance=zeros((capacity, capacity)),
        prior=zeros(capacity),
        family=zeros(capacity, np.int64),
        gain=zeros(capacity),
        slots=new_key_table(spare),
        fixed=size,
        counts=cells(RegressionCounts, np.int64),
        active=zeros(size + active, np.int64),
        inputs=zeros(size + active),
        params=params,
    )
    regression.prior[:size], regression.family[:size] = priors, families
    regression.covariance[:size, :size], regression.counts.size[0] = np.diag(priors), size
    return regression

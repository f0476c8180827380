"""A Kalman filter over the weights of a few active inputs. It takes on weights as it meets them."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, Ints, zeros

_SIZE, _ACTIVE, _NEXT_REFIT = range(3)
_USUAL_PRIOR = 0.08
_LEAST_PRIOR, _MOST_PRIOR = 1e-3, 10.0
_TRUST = 2.0  # The usual prior, and a family's, each count as this many well-measured weights.


class Regression(NamedTuple):
    """Variances are in units of the noise's."""

    mean: Floats
    covariance: Floats
    prior: Floats
    family: Ints
    """Weights of a family share what is learnt of their size. Family 0 keeps its priors."""
    gain: Floats
    keys: Ints
    slots: Ints
    """A hash table from a key to its weight's place."""
    counts: Ints
    active: Ints
    inputs: Floats

    def clear(self) -> None:
        self.counts[_ACTIVE] = 0

    def put(self, slot: int, value: float) -> None:
        self.active[self.counts[_ACTIVE]], self.inputs[self.counts[_ACTIVE]] = slot, value
        self.counts[_ACTIVE] += 1

    def put_indicator(self, key: int, family: int, prior: float) -> None:
        """A key above 0 gets a weight when first met, if there is room."""
        place = scattered(key, len(self.keys))
        while self.keys[place] and self.keys[place] != key:
            place = (place + 1) & (len(self.keys) - 1)
        if not self.keys[place]:
            slot = self.counts[_SIZE]
            if slot == len(self.mean):
                return
            self.keys[place], self.slots[place], self.counts[_SIZE] = key, slot, slot + 1
            self.covariance[slot, slot] = self.prior[slot] = prior
            self.family[slot] = family
        self.put(self.slots[place], 1.0)

    def predict(self) -> tuple[float, float]:
        """The mean and the variance for the inputs that were put. `learn` may follow."""
        size, gain = self.counts[_SIZE], self.gain
        for slot in range(size):
            gain[slot] = 0.0
        for one in range(self.counts[_ACTIVE]):
            row, value = self.covariance[self.active[one]], self.inputs[one]
            for slot in range(size):
                gain[slot] += row[slot] * value
        mean = variance = 0.0
        for one in range(self.counts[_ACTIVE]):
            mean += self.mean[self.active[one]] * self.inputs[one]
            variance += gain[self.active[one]] * self.inputs[one]
        return mean, max(variance, 0.0)

    def learn(self, slope: float, curvature: float) -> None:
        """Given the log likelihood's derivatives in the prediction, with its doubt counted in."""
        size, gain = self.counts[_SIZE], self.gain
        for slot in range(size):
            self.mean[slot] += gain[slot] * slope
            row, own = self.covariance[slot], gain[slot]
            for other in range(size):
                row[other] -= own * gain[other] * curvature  # In this order it stays symmetric.

    @not_inlined
    def age(self, kept: float) -> None:
        """The families' weights wander back toward 0, so that their prior stays what it was."""
        size, factors = self.counts[_SIZE], self.gain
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
        slot = self.counts[_NEXT_REFIT] = (self.counts[_NEXT_REFIT] + 1) % self.counts[_SIZE]
        variance, prior = self.covariance[slot, slot], self.prior[slot]
        if not self.family[slot] or variance <= 0.0:
            return
        squares, settled = _TRUST * _USUAL_PRIOR, _TRUST
        for other in range(self.counts[_SIZE]):
            if self.family[other] == self.family[slot]:
                squares += (self.mean[other] / noise) ** 2
                settled += max(1.0 - self.covariance[other, other] / self.prior[other], 0.0)
        squares = _TRUST * squares / settled + (self.mean[slot] / noise) ** 2
        target = squares / (_TRUST + max(1.0 - variance / prior, 0.0))
        target = min(max(target, _LEAST_PRIOR), _MOST_PRIOR)
        added = max(1.0 / target - 1.0 / prior, -0.5 / variance)
        self.prior[slot] = 1.0 / (1.0 / prior + added)
        for other in range(self.counts[_SIZE]):
            self.gain[other] = self.covariance[slot, other]
        curvature = added / (1.0 + added * variance)
        self.learn(-self.mean[slot] * curvature, curvature)


def new_regression(priors: list[float], families: list[int], spare: int, active: int) -> Regression:
    """With these weights from the start, and room for `spare` more, `active` of them at a time."""
    size, room, places = len(priors), len(priors) + spare, 1 << (2 * spare).bit_length()
    regression = Regression(
        mean=zeros(room),
        covariance=zeros((room, room)),
        prior=zeros(room),
        family=zeros(room, np.int64),
        gain=zeros(room),
        keys=zeros(places, np.int64),
        slots=zeros(places, np.int64),
        counts=zeros(3, np.int64),
        active=zeros(size + active, np.int64),
        inputs=zeros(size + active),
    )
    regression.prior[:size], regression.family[:size] = priors, families
    regression.covariance[:size, :size], regression.counts[_SIZE] = np.diag(priors), size
    return regression


@kernel
def scattered(key: int, size: int) -> int:
    """A place in a table whose size is a power of two (Fibonacci hashing)."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed >> np.uint64(40))) & (size - 1)

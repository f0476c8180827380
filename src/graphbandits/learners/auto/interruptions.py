"""What was known before a jump, kept in case the jump is an outage or a false alarm."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, cell, cells, zeros
from graphbandits.core.rng import Rng
from graphbandits.learners.auto.drift import KalmanBank
from graphbandits.learners.auto.jumps import Cusum

_CLEAR = 3.0  # Both in standard errors and as the log of a likelihood ratio.


class Silence(NamedTuple):
    """Rounds after a jump whose losses are all the same. They say nothing of the arms' gaps."""

    loss: Floats
    """Infinite while there is no silence."""
    rounds: Floats

    def begin(self, loss: float) -> None:
        self.loss[0] = loss
        self.rounds[0] = 0.0

    def goes_on(self, losses: Floats) -> bool:
        if math.isinf(self.loss[0]):
            return False
        for n in range(len(losses)):
            if losses[n] != self.loss[0]:
                self.begin(math.inf)
                return False
        self.rounds[0] += 1.0
        return True

    def is_time_to_wait(self, cycle: float, rng: Rng) -> bool:
        """Of n silent rounds, about √(`cycle` × n) go to looks. The rest exploit."""
        return bool(self.rounds[0] > cycle and 4.0 * rng.uniform() ** 2 * self.rounds[0] > cycle)


def new_silence() -> Silence:
    return Silence(cell(math.inf), cell())


class Stretch(NamedTuple):
    """Its outcomes, or 0 if none is kept, and the new mean and noise of the arm that jumped."""

    age: Floats
    jumped_to: Floats
    noise: Floats


class EarlierMeans(NamedTuple):
    """The arms' means in a stretch of time that a jump ended."""

    means: Floats
    counts: Floats
    jumped: Ints
    leader: Ints
    stretch: Stretch

    def keep(self, bank: KalmanBank, cusum: Cusum, jumped: int, noise: float, age: float) -> None:
        """Take the means of the filter without drift, less the losses since the jump."""
        # A short stretch may be the interruption itself, so it does not replace a long one at once.
        self.stretch.age[0] *= 0.5
        if age <= self.stretch.age[0]:
            return
        self.jumped[0] = jumped
        self.stretch.age[0] = age
        self.stretch.jumped_to[0] = cusum.since_jump(jumped)[0]
        self.stretch.noise[0] = noise
        least = math.inf
        for arm in range(len(self.means)):
            late_mean, late = cusum.since_jump(arm)
            late *= cusum.height(arm) > _CLEAR
            mean, count = bank.means[arm, 0], max(bank.counts[arm, 0] - late, 0.0)
            self.means[arm] = mean + (mean - late_mean) * late / max(count, 1.0)
            self.counts[arm] = count
            cautious = self.means[arm] + math.sqrt(noise / (count + 1e-9))
            if cautious < least:
                self.leader[0], least = arm, cautious

    def are_back(self, bank: KalmanBank) -> bool:
        """Whether the arm that jumped is at its old mean, and no other is clearly away from its."""
        jumped, noise = self.jumped[0], self.stretch.noise[0]
        if not self.stretch.age[0] or not self.counts[jumped]:
            return False
        from_old = (bank.means[jumped, 0] - self.means[jumped]) ** 2
        from_new = (bank.means[jumped, 0] - self.stretch.jumped_to[0]) ** 2
        if bank.counts[jumped, 0] * (from_new - from_old) < 2.0 * _CLEAR * noise:
            return False
        for arm in range(len(self.means)):
            old, new = self.counts[arm], bank.counts[arm, 0]
            square = (bank.means[arm, 0] - self.means[arm]) ** 2
            if old * new * square > _CLEAR**2 * noise * (old + new):
                return False
        return True

    def restore(self, bank: KalmanBank) -> float:
        """Merge them into the filters. Returns the outcomes that are remembered again."""
        for arm in range(len(self.means)):
            count = self.counts[arm] + bank.counts[arm, 0]
            if count > 0.0:
                move = (self.means[arm] - bank.means[arm, 0]) * self.counts[arm] / count
                bank.set(arm, bank.means[arm, 0] + move, count)
        age = float(self.stretch.age[0])
        self.stretch.age[0] = 0.0
        return age


def new_earlier_means(arms: int) -> EarlierMeans:
    jumped, leader = zeros((2, 1), np.int64)
    return EarlierMeans(zeros(arms), zeros(arms), jumped, leader, cells(Stretch))

"""The arms that one decision may choose from."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Bools, Floats, Ints, zeros
from graphbandits.core.rng import Rng
from graphbandits.core.search import lowest

OFF, ON, READ = range(3)


class Mask(NamedTuple):
    """A learner that asks whether it is on is trusted to have kept to it in what it reports."""

    allowed: Bools
    """For each arm. It means something only while the mask is on."""
    status: Ints

    def is_on(self) -> bool:
        if self.status[0] == OFF:
            return False
        self.status[0] = READ
        return True

    def allows(self, arm: int) -> bool:
        return not self.is_on() or bool(self.allowed[arm])

    def lowest(self, scores: Floats, rng: Rng) -> tuple[int, int]:
        """The allowed arm with the lowest score, ties broken at random, and how many were tied."""
        if self.is_on():
            return _lowest_allowed(scores, self.allowed, rng.uniform())
        return lowest(scores, rng)

    def nearest(self, arm: int) -> int:
        """The allowed arm whose position is nearest, and the lower of two."""
        return _nearest(self.allowed, arm) if self.is_on() else arm

    def draw(self, arms: int, rng: Rng) -> tuple[int, int]:
        """An allowed arm at random, and how many there are."""
        if self.is_on():
            count = _count(self.allowed)
            return _nth(self.allowed, rng.below(count)), count
        return rng.below(arms), arms


def new_mask(arms: int = 0) -> Mask:
    return Mask(zeros(arms, np.bool_), zeros(1, np.int64))


@large_kernel
def _lowest_allowed(scores: Floats, allowed: Bools, uniform: float) -> tuple[int, int]:
    least, ties = math.inf, 0
    for arm in range(len(allowed)):
        if allowed[arm] and scores[arm] <= least:
            least, ties = scores[arm], ties + 1 if scores[arm] == least else 1
    skip = int(uniform * ties)
    for arm in range(len(allowed)):
        if allowed[arm] and scores[arm] == least:
            if not skip:
                return arm, ties
            skip -= 1
    return _nth(allowed, 0), 1


@large_kernel
def _nearest(allowed: Bools, arm: int) -> int:
    for distance in range(len(allowed)):
        for other in (arm - distance, arm + distance):
            if 0 <= other < len(allowed) and allowed[other]:
                return other
    return arm


@large_kernel
def _count(allowed: Bools) -> int:
    count = 0
    for flag in allowed:
        count += flag
    return count


@large_kernel
def _nth(allowed: Bools, skip: int) -> int:
    for arm in range(len(allowed)):
        skip -= allowed[arm]
        if skip < 0:
            return arm
    return -1

"""What a learner is told, and when.

A round is `choose(turn)`, which returns an arm, and then, at once or later, `update(feedback)`.
Arms are positions 0, …, K − 1 here. The arrays are reused: copy what must outlive the call.
"""

import math
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Bools, Floats, Indices, Ints, zeros
from graphbandits.core.edges import Edges
from graphbandits.core.rng import Rng
from graphbandits.core.search import lowest


class MaskStatus(IntEnum):
    """Whether a mask is on, and whether the learner has asked."""

    OFF = 0
    ON = 1
    READ = 2


class Mask(NamedTuple):
    """A learner that asks whether it is on is trusted to have kept to it in what it reports."""

    allowed: Bools
    """For each arm. It means something only while the mask is on."""
    status: Ints

    def is_on(self) -> bool:
        if self.status[0] == MaskStatus.OFF:
            return False
        self.status[0] = MaskStatus.READ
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


class Turn(NamedTuple):
    """What is known before acting."""

    t: int
    """The number of this decision, from 1."""
    rng: Rng
    graph: Edges
    """This round's graph if it is fixed or shown first. Otherwise `graph.shown()` is false."""
    context: Floats
    """The features, as core/features.py writes them, and then a problem's open terms."""
    notes: Floats
    """Room for what the update will need from now. It comes back with this decision's feedback."""
    parts: Indices
    """Where an action is a set of arms, such as a path: write them here, ending with −1."""
    probability: Floats
    notes_kept: Ints
    available: Mask
    """The arms that may be chosen. Only an `Agent` ever turns it on."""
    chances: Floats
    """Unless it is empty: room for the exact probability of every arm, which a store logs."""

    def report(self, probability: float) -> None:
        """State the exact probability of the arm about to be returned."""
        self.probability[0] = probability

    def play_uniformly(self, arms: int) -> int:
        """Draw one of the arms available, and report its probability."""
        arm, count = self.available.draw(arms, self.rng)
        self.report(1 / count)
        for other in range(len(self.chances)):
            self.chances[other] = self.available.allows(other) / count
        return arm

    def keep_only(self, notes: int) -> None:
        """Say that only the first `notes` are in use, which saves memory while feedback is due."""
        self.notes_kept[0] = notes


class Feedback(NamedTuple):
    """What one decision revealed. Losses are scaled to [0, 1] whenever their range is known."""

    t: int
    """The number of the decision that this answers."""
    rng: Rng
    graph: Edges
    """That round's graph, unless it is never shown."""
    context: Floats
    notes: Floats
    parts: Indices
    probability: float
    """As reported with the decision, or else NaN."""
    played: int
    """The position of the arm that was played."""
    arms: Indices
    """The arms observed. `played` is among them only if it has a self-loop."""
    losses: Floats
    """One for each of `arms`."""
    weights: Floats
    """On a weighted graph, the weight of the edge behind each observation. Otherwise empty."""
    low: float
    high: float
    """A problem's hidden value lies from `low` to `high`, both included. Otherwise both are NaN."""
    second_low: float
    second_high: float
    """The same for a second hidden value, such as an auction's second bid."""
    was_free: bool
    """False if the learner had to keep to some arms, or to the one that was really played."""
    asleep: Indices
    """The arms that this decision had no chance of observing, since only some were available."""
    usual_loss: float
    """The mean loss so far. Charged to the arms `asleep`, it keeps them from looking best."""

    def arm(self, n: int) -> int:
        """`arms[n]` as a 64-bit number, so that a function it is passed to compiles only once."""
        return max(int(self.arms[n]), 0)


class State(Protocol):
    """A learner in the middle of a run."""

    def choose(self, turn: Turn) -> int: ...

    def update(self, feedback: Feedback) -> None: ...

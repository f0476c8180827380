"""The state of `UCBN(index="kl")`.

An arm's index is the lowest u with n kl(m, u) ≤ b, and is convex in the level b. So each tangent
to it is a floor at every level, and a round solves only for arms whose floor could be the lowest.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, large_kernel
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import UNSEEN

_MOST_STEPS = 50
_ROUNDING = 1e-8  # The share of itself by which a floor may be too high.
_LEAST_REACH = 1e-6  # Closer to the mean, a tangent is lost to rounding.
_LEAST_POINT = 1e-290  # Closer to 0, the divergence overflows.


class KLUCBState(NamedTuple):
    exploration: float
    log_log: float
    counts: Floats
    totals: Floats
    points: Floats
    """Each arm's index when it was last solved for, which is where its tangent touches."""
    intercepts: Floats
    slopes: Floats
    scores: Floats
    leader: Ints

    def choose(self, turn: Turn) -> int:
        log_t, scores, leader = math.log(turn.t), self.scores, self.leader[0]
        level = self.exploration * log_t
        if self.log_log > 0.0 and log_t > 1.0:
            level += self.log_log * math.log(log_t)
        for i in range(len(scores)):
            scores[i] = self.intercepts[i] - self.slopes[i] * level
        scores[leader] = best = self.solve(leader, level)
        for i in range(len(scores)):
            if scores[i] <= best * (1.0 + _ROUNDING) and i != leader:
                scores[i] = self.solve(i, level)
                best = min(best, scores[i])
        if turn.available.is_on():  # The best of all arms says nothing of those allowed.
            for i in range(len(scores)):
                scores[i] = self.solve(i, level)
        arm, ties = turn.available.lowest(scores, turn.rng)
        self.leader[0] = arm
        turn.report(1.0 / ties)
        return int(arm)

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            arm = feedback.arms[n]
            self.counts[arm] += 1.0
            self.totals[arm] += feedback.losses[n]
            self.touch(arm, self.counts[arm] * _divergence(self.mean(arm), self.points[arm]))

    def mean(self, arm: int) -> float:
        return float(min(max(self.totals[arm] / self.counts[arm], 0.0), 1.0))

    def solve(self, arm: int, level: float) -> float:
        if self.counts[arm] == 0.0:
            return UNSEEN
        self.points[arm] = lowest_plausible_mean(self.mean(arm), level / self.counts[arm])
        self.touch(arm, level)
        return float(self.points[arm])

    def touch(self, arm: int, level: float) -> None:
        """Draw the tangent at the arm's point, which is its index at this level."""
        point, reach = self.points[arm], self.mean(arm) - self.points[arm]
        if point > _LEAST_POINT and reach > _LEAST_REACH:
            self.slopes[arm] = point * (1.0 - point) / (self.counts[arm] * reach)
            self.intercepts[arm] = point + level * self.slopes[arm]
        else:
            self.slopes[arm] = self.intercepts[arm] = 0.0


def new_kl_ucb(arms: int, exploration: float, log_log: float) -> KLUCBState:
    counts, totals, points, intercepts, slopes, scores = (zeros(arms) for _ in range(6))
    intercepts.fill(UNSEEN)
    leader = zeros(1, np.int64)
    return KLUCBState(
        exploration, log_log, counts, totals, points, intercepts, slopes, scores, leader
    )


@kernel
def _divergence(mean: float, point: float) -> float:
    """kl(mean, point) between two coins, for 0 < point < mean."""
    tails = (1.0 - mean) * math.log((1.0 - mean) / (1.0 - point)) if mean < 1.0 else 0.0
    return mean * math.log(mean / point) + tails


@large_kernel
def lowest_plausible_mean(mean: float, level: float) -> float:
    """The lowest u with kl(mean, u) ≤ level.

    The divergence is convex in ln u, so Newton's method rises to the root from below. It starts
    from the best of three floors, one of them Pinsker's.
    """
    if mean >= 1.0:
        return math.exp(-level)
    point = mean - math.sqrt(min(0.5, 2.0 * mean) * level)
    if mean <= 0.0 or level < 1e-14:
        return max(point, 0.0)
    rest = 1.0 - mean
    offset = mean * math.log(mean) + rest * math.log(rest) - level
    log_point = max(offset / mean, math.log(point)) if point > 0.0 else offset / mean
    for _ in range(_MOST_STEPS):
        point = math.exp(log_point)
        excess = offset - mean * log_point - rest * math.log1p(-point)
        step = excess * (1.0 - point) / (mean - point)
        if not step > 1e-8:
            return point * (1.0 + step) if step > 0.0 else point
        log_point += step
    return point

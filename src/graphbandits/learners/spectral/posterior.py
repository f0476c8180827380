"""Every node's fitted reward and width, kept up by one solve for each observation."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.protocol import Feedback
from graphbandits.learners.spectral.tally import Tally


class Posterior(NamedTuple):
    """For sums s and counts n, the means are m + P⁻¹(s − m n) and the variances diag(P⁻¹)."""

    precision: Any
    """Whole, nearby or on a basis."""
    tally: Tally
    first_variances: Floats
    variances: Floats
    of_sums: Floats
    of_counts: Floats
    """P⁻¹s and P⁻¹n. They are apart because the centre m moves."""
    column: Floats
    last: Ints
    """The node whose column of P⁻¹ that is. Playing it again needs no solve."""

    def learn(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            self.add(feedback.arms[n], feedback.losses[n])

    def add(self, node: int, loss: float) -> None:
        reward, column = self.tally.add(node, loss), self.column
        if node != self.last[0]:
            self.precision.column(node, column)
        self.precision.add(node)
        shrink = 1.0 / (1.0 + column[node])
        surprise, novelty = reward - self.of_sums[node], 1.0 - self.of_counts[node]
        for other in range(len(column)):
            gain = column[other] * shrink
            self.of_sums[other] += gain * surprise
            self.of_counts[other] += gain * novelty
            self.variances[other] -= gain * column[other]
            column[other] = gain
        self.variances[node], self.last[0] = column[node], node

    def reset(self) -> None:
        self.precision.reset()
        self.tally.reset()
        self.last[0] = -1
        for node in range(len(self.column)):
            self.variances[node] = self.first_variances[node]
            self.of_sums[node] = self.of_counts[node] = 0.0

    def lift(self, node: int, centre: float) -> float:
        """The fitted reward above the centre."""
        return float(self.of_sums[node] - centre * self.of_counts[node])

    def mean(self, node: int) -> float:
        centre = self.tally.centre()
        return self.tally.origin() + centre + self.lift(node, centre)

    def width(self, node: int) -> float:
        return math.sqrt(max(self.variances[node], 0.0))


def new_posterior(precision: Any, tally: Tally, variances: Floats) -> Posterior:
    of_sums, of_counts, column = (zeros(len(variances)) for _ in range(3))
    first, last = read_only(variances), np.full(1, -1, np.int64)
    return Posterior(precision, tally, first, variances.copy(), of_sums, of_counts, column, last)

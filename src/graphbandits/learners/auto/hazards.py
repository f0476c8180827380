"""`Auto` for stock: Thompson sampling on the demand's distribution, which sales only partly show.

Step k is the stock between level k − 1 and level k. Its hazard is the chance that demand ends
inside it, given that it reaches it. Only rounds that stocked the whole step count toward it, so
selling out is never taken for the demand (Kaplan and Meier 1958). A step pays if the share of it
expected to sell is above (cost − salvage)/(price − salvage).

One normal draw a round moves that share by a fraction of its standard error (Greenwood's formula),
and the level rises for as long as steps pay. Old rounds fade, so it follows a drifting demand.
A step with no recent rounds is taken to sell whole once demand reaches it, so any that could pay
is tried again.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.problems.stock import Stock

_NARROWING = 0.15
_PRIOR_WEIGHT = 2.0  # In rounds, for a demand spread evenly up to just past the top level.
_PRIOR_FADING = 10.0  # After this many rounds on a step, the prior's hazard counts half.
_MEMORY = 3.0  # Round t is remembered for about this many times √t rounds.


class HazardState(NamedTuple):
    edges: Floats
    """0, and then the levels."""
    break_even: float
    reached: Floats
    ended: Floats
    filled: Floats
    """For the rounds whose demand ended in a step, the total share of the step that was sold."""

    def choose(self, turn: Turn) -> int:
        luck = _NARROWING * turn.rng.normal()
        top, steps = 1.01 * self.edges[-1], len(self.reached)
        survival, relative_variance = 1.0, 0.0
        for step in range(steps):
            prior_ended = _PRIOR_WEIGHT * (self.edges[step + 1] - self.edges[step]) / top
            reached = self.reached[step] + _PRIOR_WEIGHT * (1.0 - self.edges[step] / top)
            ended = self.ended[step] + prior_ended / (1.0 + self.reached[step] / _PRIOR_FADING)
            share = (reached - self.ended[step] + self.filled[step]) / reached
            doubt = math.sqrt(relative_variance + max(1.0 - share, 0.0) / (share * (reached + 1.0)))
            if step > 0 and survival * share * (1.0 + luck * doubt) < self.break_even:
                return step - 1
            survival *= 1.0 - ended / reached
            relative_variance += ended / ((reached - ended) * (reached + 1.0))
        return steps - 1

    def update(self, feedback: Feedback) -> None:
        fading = 1.0 - 1.0 / (1.0 + _MEMORY * math.sqrt(feedback.t))
        for step in range(len(self.reached)):
            self.reached[step] *= fading
            self.ended[step] *= fading
            self.filled[step] *= fading
        sold = feedback.low
        for step in range(feedback.played + 1):
            start, stop = self.edges[step], self.edges[step + 1]
            self.reached[step] += 1.0
            if sold < stop:
                self.ended[step] += 1.0
                self.filled[step] += (sold - start) / (stop - start)
                break


def new_hazard_state(stock: Stock) -> HazardState:
    levels = stock.amounts
    break_even = (stock.rules.cost.fixed - stock.rules.salvage.fixed) / (
        stock.rules.price.fixed - stock.rules.salvage.fixed
    )
    reached, ended, filled = (zeros(len(levels)) for _ in range(3))
    return HazardState(np.concatenate([[0.0], levels]), break_even, reached, ended, filled)

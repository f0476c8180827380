"""Evidence that a forecast points the same way as the errors that follow it."""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cell

_MEMORY = 200.0  # Rounds over which the usual size of a hit is judged.


class Evidence(NamedTuple):
    """A bet on each round's hit, a sum of forecast × error. Its log wealth is kept from falling
    below 0, as in a CUSUM test. One bet a round allows for luck that the round's arms share."""

    wealth: Floats
    square: Floats
    rounds: Floats
    stake: float

    def add(self, hit: float) -> None:
        if not hit:
            return
        self.rounds[0] = min(self.rounds[0] + 1.0, _MEMORY)
        self.square[0] += (hit * hit - self.square[0]) / self.rounds[0]
        gain = self.stake * min(max(hit / math.sqrt(self.square[0] + 1e-300), -3.0), 3.0)
        self.wealth[0] = max(self.wealth[0] + gain - 0.5 * gain * gain, 0.0)


def new_evidence(stake: float) -> Evidence:
    return Evidence(cell(), cell(), cell(), stake)

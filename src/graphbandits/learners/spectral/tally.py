"""The ratings seen, and which items may still be offered."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, zeros
from graphbandits.core.protocol import Turn
from graphbandits.learners.base import Setting
from graphbandits.problems.recommend import Recommend

_ITEMS, _SUM, _SQUARES, _ORIGIN = range(4)  # Places in `Tally.moments`.


class Tally(NamedTuple):
    centred: int
    scale: float
    counts: Floats
    sums: Floats
    moments: Floats
    """Of the rated items' own means. Each counts once, or a favourite would set the centre."""

    def add(self, item: int, loss: float) -> float:
        """Returns the reward in the user's units, counted from the first one if it is centred."""
        moments, reward = self.moments, -loss / self.scale
        if self.centred and moments[_ITEMS] == 0:
            moments[_ORIGIN] = reward
        reward -= moments[_ORIGIN]
        before = self.sums[item] / max(self.counts[item], 1.0)
        moments[_ITEMS] += self.counts[item] == 0
        self.counts[item] += 1.0
        self.sums[item] += reward
        after = self.sums[item] / self.counts[item]
        moments[_SUM] += after - before
        moments[_SQUARES] += after * after - before * before
        return float(reward)

    def reset(self) -> None:
        self.counts[:] = 0.0
        self.sums[:] = 0.0
        self.moments[:] = 0.0

    def rated(self) -> int:
        return int(self.moments[_ITEMS])

    def origin(self) -> float:
        return float(self.moments[_ORIGIN])

    def centre(self) -> float:
        return float(self.centred * self.moments[_SUM] / max(self.moments[_ITEMS], 1.0))

    def spread(self) -> float:
        square = self.moments[_SQUARES] / max(self.moments[_ITEMS], 1.0)
        return math.sqrt(max(square - self.centre() ** 2, 0.0))


def new_tally(setting: Setting, centred: bool) -> Tally:
    return Tally(int(centred), setting.scale, zeros(setting.arms), zeros(setting.arms), zeros(4))


class Shelf(NamedTuple):
    repeat: int
    is_gone: Bools
    scores: Floats
    """The lowest is offered next."""

    def require_item(self, turn: Turn) -> None:
        """An item that is the only one available was chosen by the user, and stands."""
        if self.repeat:
            return
        allowed = 0
        for item in range(len(self.scores)):
            if turn.available.allows(item):
                if not self.is_gone[item]:
                    return
                allowed += 1
        if allowed > 1 or not turn.available.is_on():
            raise ValueError("every item has been recommended, and repeat=False allows no more")

    def take_lowest(self, turn: Turn) -> tuple[int, int]:
        """The item, and how many were tied with it."""
        if not self.repeat:
            for item in range(len(self.scores)):
                self.scores[item] = math.inf if self.is_gone[item] else self.scores[item]
        item, ties = turn.available.lowest(self.scores, turn.rng)
        if not self.repeat:
            self.is_gone[item] = True
        return item, ties


def new_shelf(setting: Setting) -> Shelf:
    repeat = not isinstance(setting.problem, Recommend) or setting.problem.repeat
    items = setting.arms
    return Shelf(int(repeat), zeros(items, np.bool_), zeros(items))

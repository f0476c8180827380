"""Plans that are reused while the forecast stays about the same, since planning costs most."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Ints, zeros
from graphbandits.core.hashing import scattered


class PlanCache(NamedTuple):
    """The actions planned for recent forecasts, for reuse when one comes again."""

    keys: Ints
    expiries: Ints
    arms: Ints
    life: float
    """How long a plan is kept, as a share of the rounds so far."""

    def recall(self, key: int, t: int) -> int:
        """Arm 0 is never kept, and stands for none."""
        place = scattered(key, len(self.keys))
        return int(self.arms[place]) if self.keys[place] == key and t < self.expiries[place] else 0

    def keep(self, key: int, t: int, arm: int) -> None:
        place = scattered(key, len(self.keys))
        if arm and t >= self.expiries[place]:
            self.keys[place] = key
            self.expiries[place] = t + int(self.life * t)
            self.arms[place] = arm


def new_plans(life: float) -> PlanCache:
    keys, expiries, arms = zeros((3, 4096), np.int64)
    return PlanCache(keys, expiries, arms, life)


@kernel
def extended_key(key: int, kind: int, location: float, scale: float) -> int:
    """Forecasts share a key if their scales and centres are within about an eighth of a scale."""
    rounded = np.float64(scale).view(np.int64) >> 49 << 49
    steps = int(8.0 * location / np.int64(rounded).view(np.float64))
    return int(((key * 64 + kind) * 1_000_003 + steps) * 32_771 + (rounded >> 49))

"""Recent choices, by their forecast. Late in a run, one that recurs is not worked out again."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Ints, zeros
from graphbandits.learners.auto.values.regression import scattered

_KEY, _EXPIRY, _ARM = range(3)


class Plans(NamedTuple):
    table: Ints
    life: float
    """How long a plan is kept, as a share of the rounds so far."""

    def recall(self, key: int, t: int) -> int:
        """Arm 0 is never kept, and stands for none."""
        plan = self.table[scattered(key, len(self.table))]
        return int(plan[_ARM]) if plan[_KEY] == key and t < plan[_EXPIRY] else 0

    def keep(self, key: int, t: int, arm: int) -> None:
        plan = self.table[scattered(key, len(self.table))]
        if arm and t >= plan[_EXPIRY]:
            plan[_KEY], plan[_EXPIRY], plan[_ARM] = key, t + int(self.life * t), arm


def new_plans(life: float) -> Plans:
    return Plans(zeros((4096, 3), np.int64), life)


@kernel
def extended_key(key: int, kind: int, centre: float, scale: float) -> int:
    """Laws share a key if their scales and centres are within about an eighth of a scale."""
    rounded = np.float64(scale).view(np.int64) >> 49 << 49
    steps = int(8.0 * centre / np.int64(rounded).view(np.float64))
    return int(((key * 64 + kind) * 1_000_003 + steps) * 32_771 + (rounded >> 49))

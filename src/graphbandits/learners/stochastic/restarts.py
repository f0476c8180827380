"""How a learner that is tuned to a horizon goes on without one."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, cell


class SquaringEpochs(NamedTuple):
    """Each epoch is as long as the square of the one before, and starts afresh."""

    horizon: Floats
    """The length of the epoch in hand."""
    last_round: Floats

    def begins_epoch(self, t: int) -> bool:
        """Call this once in each round. The first round begins an epoch."""
        if t <= self.last_round[0]:
            return False
        if t > 1:
            self.horizon[0] = max(self.horizon[0], 2.0) ** 2
        self.last_round[0] += self.horizon[0]
        return True


def new_epochs(horizon: int | None) -> SquaringEpochs:
    return SquaringEpochs(cell(horizon or 2), cell())

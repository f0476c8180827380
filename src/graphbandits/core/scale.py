"""The one place where a user's losses become a learner's."""

from typing import Any, NamedTuple, TypeVar

from graphbandits.core.arrays import Floats
from graphbandits.core.validation import LARGEST_NUMBER, number

Loss = TypeVar("Loss", float, Floats)


class Scale(NamedTuple):
    """Losses from `low` to `high` are allowed, and reach the learner as (loss − shift) × factor."""

    low: float
    high: float
    shift: float
    factor: float
    top: float
    """A scaled reward r is the loss top − r. Without a range it is 0: 1 − r would lose a tiny r."""

    def allows(self, loss: float) -> bool:
        return self.low <= loss <= self.high

    def apply(self, loss: Loss) -> Loss:
        return (loss - self.shift) * self.factor


def scale_for(loss_range: tuple[float, float] | None) -> Scale:
    if loss_range is None:
        return Scale(-LARGEST_NUMBER, LARGEST_NUMBER, 0.0, 1.0, 0.0)
    low, high = loss_range
    return Scale(low, high, low, 1 / (high - low), 1.0)


def checked_range(name: str, bounds: Any) -> tuple[float, float]:
    try:
        low, high = bounds
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a pair (lowest, highest), not {bounds!r}") from None
    low, high = number(f"the low end of {name}", low), number(f"the high end of {name}", high)
    if high - low < 1 / LARGEST_NUMBER:
        raise ValueError(f"{name} must run from lower to higher, not from {low:g} to {high:g}")
    return low, high


def range_of(lowest: Floats, highest: Floats) -> tuple[float, float]:
    """The narrowest range that holds these losses, widened if they are all equal."""
    low, high = float(lowest.min()), float(highest.max())
    return checked_range("the losses' range", (low, high if high > low else low + max(1, abs(low))))

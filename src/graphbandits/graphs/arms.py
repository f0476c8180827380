"""The user's labels for arms, and their positions inside."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphbandits.core.validation import MOST_ARMS, listed, whole_number

Arm = Any
"""A label: any hashable value."""


class Labels:
    """Made from a count, for the labels 0, …, K − 1, or from the labels themselves."""

    def __init__(self, arms: int | Iterable[Arm], what: str = "arms") -> None:
        if isinstance(arms, str | bytes | set | frozenset):
            raise TypeError(f"{what} must be a count or a list of labels in order, not {arms!r}")
        self.sequence: range | tuple[Arm, ...]
        if not isinstance(arms, Iterable):
            self.sequence = range(whole_number(f"the number of {what}", arms, most=MOST_ARMS))
        elif isinstance(arms, range):
            self.sequence = arms
        else:
            self.sequence = _checked(tuple(arms), what)
        if not self.sequence:
            raise ValueError(f"there are no {what}")
        if self.sequence[MOST_ARMS:]:
            raise ValueError(f"there are more {what} than the limit of {MOST_ARMS:,}")

    def __len__(self) -> int:
        return len(self.sequence)

    def __getitem__(self, position: int) -> Arm:
        return self.sequence[position]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Labels) and (
            self.sequence == other.sequence or self.all == other.all
        )

    @cached_property
    def all(self) -> tuple[Arm, ...]:
        return tuple(self.sequence)

    @cached_property
    def _positions(self) -> dict[Arm, int]:
        return {arm: position for position, arm in enumerate(self.sequence)}

    def position(self, arm: Arm) -> int:
        try:
            if isinstance(self.sequence, range) and isinstance(arm, int):
                return self.sequence.index(arm)
            return self._positions[arm]
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"unknown arm {arm!r}; the arms are {listed(self.sequence)}") from None

    def has(self, arm: Arm) -> bool:
        try:
            self.position(arm)
        except ValueError:
            return False
        return True

    def at(self, positions: NDArray[np.integer[Any]]) -> tuple[Arm, ...]:
        if isinstance(self.sequence, range) and self.sequence == range(len(self.sequence)):
            return tuple(positions.tolist())
        return tuple(map(self.sequence.__getitem__, positions.tolist()))


def plain(arm: Arm) -> Arm:
    """NumPy's numbers and strings as Python's, so that labels print as users wrote them."""
    return arm.item() if isinstance(arm, np.number | np.bool_ | np.str_) else arm


def _checked(labels: tuple[Arm, ...], what: str) -> tuple[Arm, ...]:
    if not set(map(type, labels)) <= {int, str}:
        labels = tuple(map(plain, labels))
        for arm in labels:
            if not isinstance(arm, Hashable):
                raise TypeError(f"an arm's label must be hashable, and {arm!r} is not")
            if arm != arm:
                raise ValueError("an arm's label is NaN")
    if len(set(labels)) < len(labels):
        repeated = (arm for arm, count in Counter(labels).items() if count > 1)
        raise ValueError(f"these {what} are listed more than once: {listed(repeated)}")
    return labels

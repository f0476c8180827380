"""What every feedback graph can say about itself, and users' arrays with a value for each arm."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import Call
from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.edges import Edges
from graphbandits.core.sources import Remade
from graphbandits.core.validation import MOST_ARMS, listed, number_array, whole_number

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


Observability = Literal["strong", "weak", "unobservable"]
Shown = Literal["before", "after", "never"]
Weights = Literal["signal", "probability", "precision"]


class GraphSampler(NamedTuple):
    """A graph during one run."""

    edges: Edges
    sample_graph: Call | None = None
    """Rewrites `edges` for the round in hand. The result depends on the key and the round alone."""


class FeedbackGraph(Remade, ABC):
    """Says which action reveals which, in each round."""

    labels: Labels
    shown: Shown = "before"
    """When the learner sees a round's graph, relative to acting."""
    weights: Weights | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def arms(self) -> tuple[Arm, ...]:
        """The arms' labels, in order."""
        return self.labels.all

    @property
    @abstractmethod
    def observability(self) -> Observability:
        """For a changing graph, that of its worst round."""

    @property
    @abstractmethod
    def has_self_loops(self) -> bool:
        """Whether every arm reveals itself, in every round."""

    @property
    def is_complete(self) -> bool:
        """Whether every arm is known to reveal every arm, in every round."""
        return False

    @property
    def most_revealed(self) -> int:
        """A limit on the number of arms that one action reveals."""
        return len(self)

    @abstractmethod
    def sampler(self, key: Ints, t: Ints) -> GraphSampler:
        """The graph for one simulated run, whose stream is `key[0]` and whose round is `t[0]`."""


def per_arm(
    graph: FeedbackGraph, name: str, values: Any, dimensions: int, *limits: float
) -> Floats:
    """An array whose last axis follows the graph's arms. A dict, series or frame goes by label."""
    is_mapping = isinstance(values, Mapping)
    given = np.transpose(list(values.values())) if is_mapping else values
    array = number_array(name, given, dimensions, *limits)
    if array.shape[-1] != len(graph):
        what = "values" if dimensions == 1 else "columns"
        raise ValueError(
            f"{name} has {array.shape[-1]} {what}, but the graph has {len(graph)} arms"
        )
    if not hasattr(values, "keys"):
        return array
    labels = Labels(list(values.keys())).all
    one_side_is_unlabelled = tuple(range(len(graph))) in (labels, graph.arms)
    shuffled = all(isinstance(label, int) for label in labels) and list(labels) != sorted(labels)
    if (
        one_side_is_unlabelled
        and not is_mapping
        and not shuffled
        and set(labels) != set(graph.arms)
    ):
        return array
    order = np.argsort([graph.labels.position(label) for label in labels])
    return number_array(name, array[..., order], dimensions)

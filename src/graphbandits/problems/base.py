"""What the simulator and the agent need from any decision that is stated in the user's terms."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Indices
from graphbandits.core.scale import checked_range
from graphbandits.core.sources import Remade
from graphbandits.core.validation import LARGEST_NUMBER, listed, number, number_array
from graphbandits.graphs.base import FeedbackGraph

Declared = float | tuple[float, float] | None
"""A number if it is fixed. If it comes with each decision: its lowest and highest, or None."""


class Term(NamedTuple):
    """One price or cost as compiled code reads it: a constant or a column of the context."""

    fixed: float
    from_end: int
    """Its place from the end of a decision's context, or 0 if it is fixed."""

    def at(self, context: Floats) -> float:
        return context[len(context) - self.from_end] if self.from_end else self.fixed


class Terms:
    """All of a problem's prices and costs."""

    def __init__(self, signed: tuple[str, ...] = (), **declared: Any) -> None:
        """No term may be negative, except those that are `signed`."""
        self._least = {name: -LARGEST_NUMBER if name in signed else 0.0 for name in declared}
        self.declared = {name: self._checked(name, each) for name, each in declared.items()}
        self.varying = tuple(n for n, each in self.declared.items() if not isinstance(each, float))

    def _checked(self, name: str, declared: Any) -> Declared:
        if declared is None:
            return None
        if not isinstance(declared, tuple | list):
            return number(name, declared, self._least[name])
        low, high = checked_range(f"the range of {name}", declared)
        return number(name, low, self._least[name]), high

    def __getitem__(self, name: str) -> Term:
        declared = self.declared[name]
        if isinstance(declared, float):
            return Term(declared, 0)
        return Term(0.0, len(self.varying) - self.varying.index(name))

    @property
    def are_bounded(self) -> bool:
        return None not in self.declared.values()

    def corners(self) -> Iterator[Floats]:
        """A context for each way to put the varying terms at the ends of their ranges."""
        ranges: list[Any] = [self.declared[name] for name in self.varying]
        return map(np.array, itertools.product(*ranges))

    def of_decisions(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every term, fixed or given. What is given is a number or a column of them."""
        for name in given:
            if name not in self.declared:
                known = f"; its terms are {listed(self.declared)}" if self.declared else ""
                raise TypeError(f"this problem has no term {name!r}{known}")
            if name not in self.varying:
                raise TypeError(
                    f"{name} is fixed at {self.declared[name]:g}; to give it with each decision, "
                    f"create the problem with {name}=None"
                )
        terms: dict[str, Any] = dict(self.declared)
        for name in self.varying:
            if name not in given:
                raise TypeError(f"this problem needs {name}=… with each decision")
            ends = terms[name] or (self._least[name], LARGEST_NUMBER)
            is_column = isinstance(given[name], list | tuple) or np.ndim(given[name]) > 0
            terms[name] = (
                number_array(name, given[name], 1, *ends)
                if is_column
                else number(name, given[name], *ends)
            )
        return terms

    def described(self) -> list[str]:
        return [
            f"{name}={each:g}" if isinstance(each, float) else f"{name}={each}"
            for name, each in self.declared.items()
        ]


class Observation(NamedTuple):
    """An outcome that has been checked."""

    arms: Sequence[int] = ()
    losses: Sequence[float] = ()
    """Of those arms, in the user's units."""
    values: Sequence[float] = ()
    """Or else, where hidden numbers settle every payoff: any that would give this outcome."""


class Problem(Remade, ABC):
    """The base of all problems. For one of your own, see `Custom`."""

    graph: FeedbackGraph
    """The edges that are there whatever the outcome. Counting any others would bias a learner."""
    action_name = "arm"
    """What one action is called, such as "level"."""
    payoff_name: str
    payoff_range: tuple[float, float] | None
    terms: tuple[str, ...] = ()
    """The names of the numbers that come with each decision. They end that decision's context."""
    outcome_names: tuple[str, ...] = ()
    """The keywords that an outcome may have, which are also its columns in a table."""
    parts = 0
    """Where an action is a set of arms, the most that it may hold."""

    @property
    def loss_range(self) -> tuple[float, float] | None:
        return self.payoff_range and (-self.payoff_range[1], -self.payoff_range[0])

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The keywords that make this problem again: numbers, text, lists, arrays or graphs."""

    @abstractmethod
    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Observation:
        """What a user's report of a decision shows, or an error that says why it cannot be one."""

    def action(self, played: int, parts: Indices) -> Any:
        """A choice as the user knows it."""
        return self.graph.labels[played]

    def among_own_arms(self, outcome: dict[str, Any]) -> dict[str, Any]:
        """An outcome from before the arms changed, without whatever names a retired arm."""
        return outcome

    def checked_terms(self, given: Mapping[str, Any]) -> Sequence[Any]:
        """A number, or a column of numbers, for each of `terms`."""
        if given:
            raise TypeError(f"{type(self).__name__} takes no {listed(given)} with a decision")
        return ()


def require_outcome(
    what: str, outcome: Mapping[str, Any], needed: Sequence[str], optional: Sequence[str] = ()
) -> None:
    if tuple(outcome) != needed and not set(needed) <= outcome.keys() <= {*needed, *optional}:
        expected = " and ".join(f"{name}=…" for name in needed) or "nothing"
        given = f", not {listed(outcome)}" if outcome else ""
        raise TypeError(f"the outcome of {what} is {expected}{given}")

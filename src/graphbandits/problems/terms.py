"""A problem's prices and costs, each of which is fixed or comes with every decision."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.scale import checked_range
from graphbandits.core.validation import LARGEST_NUMBER, listed, number, number_array

Declared = float | tuple[float, float] | None
"""A number if it is fixed. If it comes with each decision: its lowest and highest, or None."""


class Term(NamedTuple):
    fixed: float
    from_end: int
    """Its place from the end of a decision's context, or 0 if it is fixed."""

    def at(self, context: Floats) -> float:
        return context[len(context) - self.from_end] if self.from_end else self.fixed


class Terms:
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

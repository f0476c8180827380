"""What a search finds out."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class SearchResult(NamedTuple):
    """A `Measure` whose witness is still an array over positions."""

    lower: float
    upper: float
    witness: Any


class KnownMeasures(NamedTuple):
    """The witnesses that a family has in closed form. It has as many cliques as acyclic arms."""

    independent: NDArray[np.integer[Any]]
    acyclic: NDArray[np.integer[Any]]
    cliques: NDArray[np.integer[Any]]
    """A number for each arm's clique."""
    symmetric: bool


@dataclass(frozen=True)
class Measure:
    """Proven bounds on a size of a graph. They differ if time ran out before they met.

    The method that returns it says what the witness is, and which bound it attains.
    """

    lower: float
    upper: float
    witness: Any = field(default=None, repr=False)

    @property
    def exact(self) -> bool:
        """Whether `lower` and `upper` have met."""
        return self.lower == self.upper

    def to_dict(self, witness: bool = False) -> dict[str, Any]:
        """Plain data. A mapping from arms becomes pairs, so that labels keep their type."""
        fields = {name: value for name, value in vars(self).items() if witness or name != "witness"}
        if isinstance(fields.get("witness"), dict):
            fields["witness"] = list(self.witness.items())
        return {**fields, "exact": self.exact}

    def __str__(self) -> str:
        if self.exact:
            return _written(self.lower, round)
        return f"{_written(self.lower, math.floor)} to {_written(self.upper, math.ceil)}"


@dataclass(frozen=True)
class MeasureAtThreshold(Measure):
    """A measure of a weighted graph, and the threshold that attains it."""

    threshold: float = 1.0
    """The least weight of the edges that are kept to attain the upper bound."""


def _written(value: float, rounding: Any) -> str:
    """Bounds are rounded outwards, so that what is shown is still true."""
    return f"{rounding(round(value * 1000, 6)) / 1000:,.3f}".rstrip("0").rstrip(".")

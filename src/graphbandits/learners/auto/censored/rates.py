"""The distribution-free forecaster for outcomes that are only yes or no, such as a sale.

Neighbouring actions share a rate of "the value was below", and the rates are made to rise by
isotonic regression (Ayer and others 1955).
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, read_only, zeros
from graphbandits.problems.censored import CensoredProblem

_MOST_GROUPS = 12
_HOPE = 1.2  # Standard errors.


class Rates(NamedTuple):
    """Group g has the edges nearest to `knots[g]`. Between knots, rates are interpolated."""

    below: Floats
    hoped: Floats
    """`below` at the end of its interval that pays more."""
    knots: Floats
    tries: Floats
    belows: Floats
    rates: Floats
    hopes_high: bool
    fading: float

    def hopeful(self, edge: int, shift: float, is_alone: bool) -> float:
        return float(self.hoped[edge] if is_alone else self.below[edge])

    @not_inlined
    def learn(self, first: int, stop: int) -> float:
        chance = max(self.below[stop] - self.below[first], 1e-12)
        group = int(self.place_of(first or stop) + 0.5)
        self.tries[group] += 1.0 - self.fading * self.tries[group]
        self.belows[group] += (first == 0) - self.fading * self.belows[group]
        self.fit()
        return float(chance)

    def place_of(self, edge: int) -> float:
        """Among the knots."""
        return float((edge - 1) * (len(self.knots) - 1) / max(self.knots[-1] - 1.0, 1.0))

    def fit(self) -> None:
        groups, rates, start = len(self.knots), self.rates, 0
        while start < groups:  # Each block of equal rates is the one whose mean is least.
            tries = belows = 0.0
            least, stop = 2.0, groups
            for group in range(start, groups):
                tries += self.tries[group]
                belows += self.belows[group]
                if belows < least * tries:
                    least, stop = belows / tries, group + 1
            for group in range(start, stop):
                rates[group] = least
            start = stop
        self.interpolate(self.below)
        most = 1.0  # The chance of a yes, which only falls as the action pays more.
        for step in range(groups):
            group = step if self.hopes_high else groups - 1 - step
            chance, tries = (
                1.0 - rates[group] if self.hopes_high else rates[group],
                self.tries[group],
            )
            width = _HOPE * math.sqrt(chance * (1.0 - chance) / tries) + _HOPE**2 / tries
            most = min(most, chance + width)
            rates[group] = 1.0 - most if self.hopes_high else most
        self.interpolate(self.hoped)

    def interpolate(self, below: Floats) -> None:
        for edge in range(1, len(below) - 1):
            place = self.place_of(edge)
            group = min(int(place), len(self.knots) - 1)
            rise = self.rates[min(group + 1, len(self.knots) - 1)] - self.rates[group]
            below[edge] = self.rates[group] + (place - group) * rise


def has_rates(problem: CensoredProblem) -> bool:
    """Whether each action asks only on which side of one cut the value lies."""
    has_own_cuts = problem.payoffs is None and len(problem.cuts) == len(problem.amounts)
    return has_own_cuts and not problem.shows_values


def new_rates(prior: Floats, hopes_high: bool, fading: float) -> Rates:
    """Each group starts from half an outcome, at the `prior` for the chance below each edge."""
    edges = len(prior) - 2
    knots = np.linspace(1, edges, min(edges, _MOST_GROUPS))
    tries, belows, rates = zeros((3, len(knots)))
    tries[:] = 0.5
    belows[:] = 0.5 * prior[knots.round().astype(np.int64)]
    return Rates(
        prior.copy(), prior.copy(), read_only(knots), tries, belows, rates, hopes_high, fading
    )

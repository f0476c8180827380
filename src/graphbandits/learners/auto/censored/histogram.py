"""The distribution-free forecasters: a probability for each cell, learnt from intervals."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cell, read_only, zeros

_PRIOR_WEIGHT = 2.0
_FLOOR = 0.01  # The prior's share of each step, so that a cell that was ruled out can come back.


class Histogram(NamedTuple):
    """Newton's (2002) predictive recursion: p ← (1 − w) p + w p(· | the interval seen).

    The step w is 1/n at first, and at least `least_step`.
    """

    below: Floats
    """The chance of the cells before each."""
    prior: Floats
    seen: Floats
    least_step: float

    def hopeful(self, edge: int, shift: float, is_alone: bool) -> float:
        return float(self.below[edge])

    @not_inlined
    def learn(self, first: int, stop: int) -> float:
        """The value lay in a cell from `first` to before `stop`. Returns its chance of that."""
        below, under = self.below, self.below[first]
        chance = max(below[stop] - under, 1e-12)
        self.seen[0] += 1.0
        step = max(1.0 / (self.seen[0] + _PRIOR_WEIGHT), self.least_step)
        floor = _FLOOR * self.least_step
        for edge in range(1, len(below) - 1):
            given = min(max((below[edge] - under) / chance, 0.0), 1.0) if edge < stop else 1.0
            below[edge] += step * (given - below[edge]) + floor * (self.prior[edge] - below[edge])
        return float(chance)


class ProductLimit(NamedTuple):
    """Kaplan and Meier's estimate under a Dirichlet prior (Susarla and Van Ryzin 1976).

    It is for outcomes that show the values on one side. The first look at a cell counts in full.
    """

    below: Floats
    prior: Floats
    at_risk: Floats
    ended: Floats
    """For each cell."""
    from_top: bool
    fading: float

    def hopeful(self, edge: int, shift: float, is_alone: bool) -> float:
        """`below`, for values that are higher by `shift` standard errors."""
        below, count = self.below[edge], self.at_risk[edge - 1 + self.from_top] + _PRIOR_WEIGHT
        moved = below - shift * math.sqrt(below * (1.0 - below) / count)
        return float(min(max(moved, 0.0), 1.0))

    @not_inlined
    def learn(self, first: int, stop: int) -> float:
        below, prior, cells, left = self.below, self.prior, len(self.ended), 1.0
        chance = max(below[stop] - below[first], 1e-12)
        passed = cells - stop if self.from_top else first
        for step in range(cells - 1):
            cell = cells - 1 - step if self.from_top else step
            ends = step == passed and stop == first + 1
            if step < passed or ends:
                self.at_risk[cell] += 1.0 - self.fading * self.at_risk[cell]
                self.ended[cell] += ends - self.fading * self.ended[cell]
            rest = prior[cell + 1] if self.from_top else 1.0 - prior[cell]
            ended = self.ended[cell] + _PRIOR_WEIGHT * (prior[cell + 1] - prior[cell])
            left *= max(1.0 - ended / (self.at_risk[cell] + _PRIOR_WEIGHT * rest + 1e-12), 0.0)
            below[cell + 1 - self.from_top] = left if self.from_top else 1.0 - left
        return float(chance)


def new_histogram(edges: Floats, least_step: float) -> Histogram:
    prior = even_prior(edges)
    return Histogram(prior.copy(), prior, cell(), least_step)


def new_product_limit(edges: Floats, from_top: bool, fading: float) -> ProductLimit:
    prior = even_prior(edges)
    at_risk, ended = zeros((2, len(edges) - 1))
    return ProductLimit(prior.copy(), prior, at_risk, ended, from_top, fading)


def even_prior(edges: Floats) -> Floats:
    """It is even along the axis, with a tenth beyond either end. `edges` are the cells'."""
    inner = edges[1:-1][np.isfinite(edges[1:-1])]
    prior = zeros(len(edges))
    prior[-1] = 1.0
    if len(inner) > 1:
        shares = 0.1 + 0.8 * (inner - inner[0]) / (inner[-1] - inner[0])
    else:
        shares = np.full(len(inner), 0.5)
    prior[len(edges) - 1 - len(inner) : -1] = shares
    return read_only(prior)

"""Learnt factors on a smooth law's odds, for what it misses: a pile of bids, days with no demand.

Tilts come in layers, from coarse to fine. Row 0 serves every round, and each later row one kind of
round. Each tilt's logarithm has a normal posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.exp import exp

NO_KIND, FIRST_KIND, KINDS = 1, 2, 32
"""The row for a round of no kind never changes."""

# Round t is remembered for about this many times √t rounds: in row 0, and in the rarer rows.
_MEMORIES = (50.0, 400.0)
_MOST_PRECISION = 5.0
_TRUST = 4.0  # The first guess at a layer's variance counts as this many well-measured tilts.


class Tilts(NamedTuple):
    starts: Ints
    """Where each layer starts in a row, and where the last one ends."""
    pull: Floats
    precision: Floats
    """What has been seen: a normal likelihood's natural parameters."""
    factor: Floats
    doubt: Floats
    priors: Floats
    """Each layer's precision before anything is seen: in row 0, and in the others."""
    guesses: Floats
    tail: float
    rows_used: Ints
    faded_at: Ints

    def step(self, row: int, place: int, prior: float, slope: float, curvature: float) -> None:
        """One Newton step."""
        before, own = self.precision[row, place], self.own_prior(row, place, prior)
        self.precision[row, place] = after = max(before + curvature, 0.0)
        self.pull[row, place] = self.pull[row, place] * (after + own) / (before + own) + slope
        self.refresh(row, place, prior)

    def own_prior(self, row: int, place: int, prior: float) -> float:
        """The prior has a long tail, so that a few rounds can show a pile."""
        surprise = min(max(self.pull[row, place] - 1.0, 0.0), 2.0)
        return float(prior / (1.0 + self.tail * surprise**2 / (1.0 + self.precision[row, place])))

    def refresh(self, row: int, place: int, prior: float) -> None:
        variance = 1.0 / (self.precision[row, place] + self.own_prior(row, place, prior))
        self.factor[row, place] = exp(min(max(self.pull[row, place] * variance, -15.0), 15.0))
        self.doubt[row, place] = math.sqrt(variance)

    def finish_round(self, t: int, row: int) -> None:
        self.rows_used[0], waited = max(self.rows_used[0], row + 1), t - self.faded_at[0]
        if waited > 0 and 4 * waited * waited > t:
            self.faded_at[0] = t
            for group in range(2):
                self.fade(group, exp(-waited / (_MEMORIES[group] * math.sqrt(t))))

    @not_inlined
    def fade(self, group: int, kept: float) -> None:
        """Forget a little, and refit each layer's prior to its tilts (MacKay 1992)."""
        rows = range(FIRST_KIND, self.rows_used[0]) if group else range(1)
        for layer in range(len(self.starts) - 1):
            places = range(self.starts[layer], self.starts[layer + 1])
            prior, squares, settled = (
                self.priors[group, layer],
                _TRUST * self.guesses[group],
                _TRUST,
            )
            for row in rows:
                for place in places:
                    self.pull[row, place] *= kept
                    self.precision[row, place] *= kept
                    variance = 1.0 / (self.precision[row, place] + prior)
                    squares += (self.pull[row, place] * variance) ** 2
                    settled += self.precision[row, place] * variance
            # A smooth stretch must not rule out a pile elsewhere.
            most = math.inf if group else _MOST_PRECISION
            self.priors[group, layer] = prior = min(max(settled / squares, 0.2), most)
            for row in rows:
                for place in places:
                    self.refresh(row, place, prior)


def new_tilts(sizes: list[int], variance: float, kind_variance: float, tail: float) -> Tilts:
    """With this many tilts in each layer, and first guesses at their logarithms' variance."""
    starts = read_only(np.cumsum([0, *sizes]))
    pull, precision, factor, doubt = (zeros((FIRST_KIND + KINDS, sum(sizes))) for _ in range(4))
    priors, guesses = zeros((2, len(sizes))), read_only(np.array([variance, kind_variance]))
    priors[:], factor[:] = 1 / guesses[:, np.newaxis], 1.0
    doubt[0], doubt[FIRST_KIND:] = math.sqrt(variance), math.sqrt(kind_variance)
    counts = zeros(1, np.int64), zeros(1, np.int64)
    return Tilts(starts, pull, precision, factor, doubt, priors, guesses, tail, *counts)

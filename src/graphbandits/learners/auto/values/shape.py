"""What a smooth law misses, such as a pile of bids at a round price, or days with no demand.

The cells are halved again and again, as in a Pólya tree (Lavine 1992). At each split, a learnt tilt
multiplies the odds that the smooth law gives to the lower half. A split is known by its first upper
cell. Row 0 of the tilts serves every round, and each later row one kind of round.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.exp import exp
from graphbandits.core.rng import Rng
from graphbandits.learners.auto.values.forecast import logistic

Index = int | np.uint64
"""Unsigned where speed matters, since Numba then tests for no negative index."""
NO_KIND, FIRST_KIND, KINDS = 1, 2, 32
"""The row for a round of no kind never changes."""
_FLOOR = 1e-7  # This much of the smooth law is spread over all cells alike.
_MEMORY = 50.0  # Round t is remembered for about this many times √t rounds.
_KIND_VARIANCE = 0.4
_TRUST = 4.0  # The first guess at the tilts' variance counts as this many well-measured ones.


class Tilts(NamedTuple):
    pull: Floats
    precision: Floats
    """What has been seen of each tilt's logarithm: a normal likelihood's natural parameters."""
    factor: Floats
    doubt: Floats
    priors: Floats
    """The precision before anything is seen, by depth: for row 0, and for the others."""
    first_variance: float
    rows_used: Ints

    def step(self, row: int, split: int, depth: int, slope: float, curvature: float) -> None:
        """One Newton step."""
        prior = self.priors[min(row, 1), depth]
        logarithm = self.pull[row, split] / (self.precision[row, split] + prior)
        self.precision[row, split] = precision = max(self.precision[row, split] + curvature, 0.0)
        self.pull[row, split] = logarithm * (precision + prior) + slope
        self.refresh(row, split, prior)
        self.rows_used[0] = max(self.rows_used[0], row + 1)

    def refresh(self, row: int, split: int, prior: float) -> None:
        variance = 1.0 / (self.precision[row, split] + prior)
        self.factor[row, split] = exp(min(max(self.pull[row, split] * variance, -15.0), 15.0))
        self.doubt[row, split] = math.sqrt(variance)

    def fade(self, layer: int, root: int, kept: float) -> None:
        """Forget a little, and refit each depth's prior to its tilts (MacKay 1992)."""
        rows = range(FIRST_KIND, self.rows_used[0]) if layer else range(1)
        guess = _KIND_VARIANCE if layer else self.first_variance
        for depth in range(self.priors.shape[1]):
            splits = range(root >> depth, self.pull.shape[1], 2 * root >> depth)
            prior, squares, settled = self.priors[layer, depth], _TRUST * guess, _TRUST
            for row in rows:
                for split in splits:
                    self.pull[row, split] *= kept
                    self.precision[row, split] *= kept
                    variance = 1.0 / (self.precision[row, split] + prior)
                    squares += (self.pull[row, split] * variance) ** 2
                    settled += self.precision[row, split] * variance
            self.priors[layer, depth] = prior = max(settled / squares, 0.2)
            for row in rows:
                for split in splits:
                    self.refresh(row, split, prior)


class Shape(NamedTuple):
    edges: Floats
    """Where each cell starts, on the forecast's scale, and where the last one ends."""
    root: int
    tilts: Tilts
    smooth: Floats
    below: Floats
    """The chance of the cells before each: by the smooth law, and with the tilts."""
    faded_at: Ints

    def smooth_below(self, cell: int, centre: float, steepness: float) -> float:
        even = _FLOOR / (len(self.edges) - 1)
        return (1.0 - _FLOOR) * logistic((self.edges[cell] - centre) * steepness) + even * cell

    def lower_share(self, row: Index, low: Index, split: Index, high: Index) -> float:
        smooth, factor = self.smooth, self.tilts.factor
        lower = factor[0, split] * factor[row, split] * (smooth[split] - smooth[low])
        return float(lower / (lower + (smooth[high] - smooth[split])))

    def fill(
        self, row: int, centre: float, scale: float, lean: float, luck: float, rng: Rng
    ) -> None:
        """Set `below`, with each tilt moved by `lean` and a normal `luck`, in standard errors.

        The splits at one depth share a draw.
        """
        below, doubt, cells = self.below, self.tilts.doubt, np.uint64(len(self.edges) - 1)
        for cell in range(np.uint64(1), cells):
            self.smooth[cell] = self.smooth_below(cell, centre, 1.0 / scale)
        half = np.uint64(self.root)
        while half:
            errors, split = lean + luck * rng.normal(), half
            while split < cells:
                low, high = split - half, min(split + half, cells)
                share = self.lower_share(np.uint64(row), low, split, high)
                move = errors * (doubt[0, split] + doubt[np.uint64(row), split])
                share += min(max(move, -1.0), 1.0) * share * (1.0 - share)
                below[split] = below[low] + share * (below[high] - below[low])
                split += half + half
            half >>= np.uint64(1)

    def learn(self, t: int, row: int, centre: float, scale: float, first: int, stop: int) -> None:
        """The value lay in a cell from `first` to before `stop`."""
        for end in (first, stop):
            self.descend(row, end, centre, 1.0 / scale)
        for depth in range(self.tilts.priors.shape[1] * (self.below[stop] - self.below[first] > 0)):
            # Only a span that has an end of the interval inside it learns anything.
            width = 2 * self.root >> depth
            for end in (first, stop):
                start = end & -width
                if start < end < len(self.edges) - 1 and (end == first or start >= first):
                    self.nudge(row, start, depth, first, stop)
        waited = t - self.faded_at[0]
        if waited > 0 and 4 * waited * waited > t:
            for layer in range(2):
                self.tilts.fade(layer, self.root, exp(-waited / (_MEMORY * math.sqrt(t))))
            self.faded_at[0] = t

    def descend(self, row: int, cell: int, centre: float, steepness: float) -> None:
        """Set `below` at the splits that lead to this cell's start."""
        below, cells, low, half = self.below, len(self.edges) - 1, 0, self.root
        while low < cell < cells:
            split, high = low + half, min(low + 2 * half, cells)
            if split < cells:
                self.smooth[split] = self.smooth_below(split, centre, steepness)
                share = self.lower_share(row, low, split, high)
                below[split] = below[low] + share * (below[high] - below[low])
            low, half = split if split <= cell else low, half >> 1

    def nudge(self, row: int, low: int, depth: int, first: int, stop: int) -> None:
        below, cells, half = self.below, len(self.edges) - 1, self.root >> depth
        split, high = low + half, min(low + 2 * half, cells)
        if split >= cells:
            return
        share = self.lower_share(row, low, split, high)
        lower = below[min(stop, split)] - below[max(first, low)] if first < split else 0.0
        upper = below[min(stop, high)] - below[max(first, split)] if stop > split else 0.0
        slope = ((1.0 - share) * lower - share * upper) / (below[stop] - below[first])
        slope = min(max(slope, -share), 1.0 - share)  # Rounding cannot take it outside.
        curvature = slope * (slope - 1.0 + 2.0 * share)
        self.tilts.step(0, split, depth, slope, curvature)
        if row != NO_KIND:
            self.tilts.step(row, split, depth, slope, curvature)


def new_shape(edges: Floats, variance: float) -> Shape:
    cells = len(edges) - 1
    depths = (cells - 1).bit_length()
    pull, precision, factor, doubt = (zeros((FIRST_KIND + KINDS, cells)) for _ in range(4))
    smooth, below, priors = zeros(cells + 1), zeros(cells + 1), zeros((2, depths))
    smooth[-1] = below[-1] = factor[:] = 1.0
    priors[0], priors[1] = 1 / variance, 1 / _KIND_VARIANCE
    doubt[0], doubt[FIRST_KIND:] = math.sqrt(variance), math.sqrt(_KIND_VARIANCE)
    tilts = Tilts(pull, precision, factor, doubt, priors, variance, zeros(1, np.int64))
    return Shape(edges, 1 << (depths - 1), tilts, smooth, below, zeros(1, np.int64))

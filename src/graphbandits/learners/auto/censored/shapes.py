"""Learnt corrections to the forecast's smooth distribution, such as days with no demand.

Corrections come in layers, from coarse to fine. Row 0 serves every round, and each later row one
kind of round. Each correction's logarithm has a normal posterior.

Cells are taken in order from the side that is seen. Corrections multiply the odds that the value
ends in a cell, given that it got there. As with Kaplan and Meier (1958), a round says nothing of
the cells beyond its cut, so the first look there counts in full.

The cells are halved again and again, as in a Pólya tree (Lavine 1992). At each split, a correction
multiplies the odds that the smooth distribution gives to the lower half. A split is known by its
first upper cell.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.exp import exp, logistic
from graphbandits.core.rng import Rng
from graphbandits.learners.censored.planner import count_to

NO_KIND, FIRST_KIND, KINDS = 1, 2, 32
"""The row for a round of no kind never changes."""

# Round t is remembered for about this many times √t rounds: in row 0, and in the rarer rows.
_MEMORIES = (50.0, 400.0)


class ShapeParams(NamedTuple):
    """The constants of the corrections to the shape."""

    most_precision: float = 5.0
    # The first guess at a layer's variance counts as this many well-measured corrections.
    trust: float = 4.0
    least_odds: float = 1e-4
    layers_in_use: int = 4
    most_tilts_near: int = 14  # Within a scale of the centre, in the narrowest layer in use.
    floor: float = 1e-7  # This much of the smooth distribution is spread over all cells alike.


class LogOddsCorrections(NamedTuple):
    """Normal posteriors of offsets to log odds."""

    starts: Ints
    """Where each layer starts in a row, and where the last one ends."""
    pull: Floats
    precision: Floats
    """What has been seen: a normal likelihood's natural parameters."""
    factor: Floats
    std: Floats
    priors: Floats
    """Each layer's precision before anything is seen: in row 0, and in the others."""
    guesses: Floats
    tail: float
    rows_used: Ints
    faded_at: Ints
    params: ShapeParams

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
        self.std[row, place] = math.sqrt(variance)

    def finish_round(self, t: int, row: int) -> None:
        self.rows_used[0], waited = max(self.rows_used[0], row + 1), t - self.faded_at[0]
        if waited > 0 and 4 * waited * waited > t:
            self.faded_at[0] = t
            for group in range(2):
                self.fade(group, exp(-waited / (_MEMORIES[group] * math.sqrt(t))))

    @not_inlined
    def fade(self, group: int, kept: float) -> None:
        """Forget a little, and refit each layer's prior to its corrections (MacKay 1992)."""
        rows = range(FIRST_KIND, self.rows_used[0]) if group else range(1)
        for layer in range(len(self.starts) - 1):
            places = range(self.starts[layer], self.starts[layer + 1])
            prior, squares, settled = (
                self.priors[group, layer],
                self.params.trust * self.guesses[group],
                self.params.trust,
            )
            for row in rows:
                for place in places:
                    self.pull[row, place] *= kept
                    self.precision[row, place] *= kept
                    variance = 1.0 / (self.precision[row, place] + prior)
                    squares += (self.pull[row, place] * variance) ** 2
                    settled += self.precision[row, place] * variance
            # A smooth stretch must not rule out a pile elsewhere.
            most = math.inf if group else self.params.most_precision
            self.priors[group, layer] = prior = min(max(settled / squares, 0.2), most)
            for row in rows:
                for place in places:
                    self.refresh(row, place, prior)


def new_corrections(
    sizes: list[int], variance: float, kind_variance: float, tail: float, params: ShapeParams
) -> LogOddsCorrections:
    """With this many corrections in each layer, and first guesses at their logarithms' variance."""
    starts = read_only(np.cumsum([0, *sizes]))
    pull, precision, factor, std = (zeros((FIRST_KIND + KINDS, sum(sizes))) for _ in range(4))
    priors, guesses = zeros((2, len(sizes))), read_only(np.array([variance, kind_variance]))
    priors[:], factor[:] = 1 / guesses[:, np.newaxis], 1.0
    std[0], std[FIRST_KIND:] = math.sqrt(variance), math.sqrt(kind_variance)
    counts = zeros(1, np.int64), zeros(1, np.int64)
    return LogOddsCorrections(
        starts, pull, precision, factor, std, priors, guesses, tail, *counts, params=params
    )


_BLOCK = (
    4  # A correction covers this many of the next layer's. The last layer's cover one cell each.
)


class Hazards(NamedTuple):
    """Corrections to the chance that the value ends in each cell, given that it got there."""

    edges: Floats
    """Where each cell starts, on the forecast's scale, and where the last one ends."""
    corrections: LogOddsCorrections
    sign: float
    """1 if the low values are seen, and −1 if the high ones are."""
    steps: Floats
    """The edges in the order of the hazards, times that sign."""
    odds: Floats
    """For each correction. The last layer's are the cells' own."""
    weights: Floats
    survival: Floats
    below: Floats
    """The chance of the cells before each."""
    params: ShapeParams

    @not_inlined
    def set_odds(
        self, row: int, location: float, scale: float, cells: int, optimism: float
    ) -> None:
        """For the first `cells`."""
        widest, narrowest = self.layers_in_use(location, scale)
        odds, starts, survival = self.odds, self.corrections.starts, self.survival
        factor, std, layers = self.corrections.factor, self.corrections.std, len(starts) - 1
        for layer in range(layers):
            start, size = starts[layer], self.blocks(layer, cells)
            for block in range(size):
                above = starts[max(layer - 1, 0)] + block // _BLOCK
                odds[start + block] = odds[above] if layer else 1.0
            for place in range(start, start + size if widest <= layer <= narrowest else start):
                move = min(
                    max(self.sign * optimism * (std[0, place] ** 2 + std[row, place] ** 2), -1.0),
                    1.0,
                )
                odds[place] *= factor[0, place] * factor[row, place] * (2.0 + move) / (2.0 - move)
        for step in range(1, cells + 1):
            survival[step] = logistic(
                max((self.sign * location - self.steps[step]) / scale, -600.0)
            )
        own = odds[starts[layers - 1] :]
        for step in range(cells):
            left = survival[step + 1]
            own[step] *= (survival[step] - left) / left + self.params.least_odds / len(survival)

    def layers_in_use(self, location: float, scale: float) -> tuple[int, int]:
        """The first and the last. On a long grid, most layers are far narrower or wider than the
        distribution. Each would take a full step on every outcome, and together overshoot."""
        narrowest = len(self.corrections.starts) - 2
        if narrowest < self.params.layers_in_use:
            return 0, narrowest
        near = count_to(self.edges, location + scale) - count_to(self.edges, location - scale)
        while near > self.params.most_tilts_near and narrowest > 0:
            near, narrowest = near // _BLOCK, narrowest - 1
        return narrowest - self.params.layers_in_use + 1, narrowest

    def blocks(self, layer: int, cells: int) -> int:
        """How many of a layer's corrections the first `cells` lie under."""
        width = _BLOCK ** (len(self.corrections.starts) - 2 - layer)
        return int((cells + width - 1) // width)

    def fill(
        self, row: int, location: float, scale: float, optimism: float, noise_scale: float, rng: Rng
    ) -> None:
        """Set `below`, with each correction moved by `optimism` times its variance."""
        own, left = self.odds[self.corrections.starts[-2] :], 1.0
        self.set_odds(row, location, scale, len(own), optimism)
        for step in range(len(own)):
            own[step] = 1.0 / (1.0 + own[step])
        for step in range(len(own)):
            left = max(left * own[step], 1e-100)  # Subnormal numbers are slow.
            self.below[step + 1 if self.sign > 0 else len(own) - step] = (
                1.0 - left if self.sign > 0 else left
            )

    @not_inlined
    def learn(self, row: int, location: float, scale: float, first: int, stop: int) -> float:
        """The value lay in a cell from `first` to before `stop`. Returns its chance of that."""
        corrections, slopes, weights, starts = (
            self.corrections,
            self.odds,
            self.weights,
            self.corrections.starts,
        )
        passed, last = first if self.sign > 0 else len(self.edges) - 1 - stop, starts[-2]
        ended = stop == first + 1 and passed < len(self.edges) - 2
        self.set_odds(row, location, scale, passed + ended, 0.0)
        chance = 1.0
        for place in range(last, last + passed + ended):
            hazard = slopes[place] / (1.0 + slopes[place])
            chance *= hazard if place == last + passed else 1.0 - hazard
            slopes[place], weights[place] = -hazard, hazard * (1.0 - hazard)
        if ended:
            slopes[last + passed] += 1.0
        widest, narrowest = self.layers_in_use(location, scale)
        for layer in range(len(starts) - 2, max(widest, 0) - 1, -1):
            start, size = starts[layer], self.blocks(layer, passed + ended)
            for group in range(1 + (row != NO_KIND) if layer <= narrowest else 0):
                prior, own_row = corrections.priors[group, layer], group * row
                for place in range(start, start + size):
                    corrections.step(own_row, place, prior, slopes[place], weights[place])
            for block in range(size if layer else 0):
                above = starts[layer - 1] + block // _BLOCK
                kept = block % _BLOCK > 0
                slopes[above] = slopes[start + block] + (slopes[above] if kept else 0.0)
                weights[above] = weights[start + block] + (weights[above] if kept else 0.0)
        return chance


def new_hazards(
    edges: Floats, variance: float, kind_variance: float, from_top: bool, params: ShapeParams
) -> Hazards:
    sizes = [len(edges) - 2]
    while sizes[0] > 2:
        sizes.insert(0, -(-sizes[0] // _BLOCK))
    survival, below = zeros(len(edges)), zeros(len(edges))
    survival[0] = below[-1] = 1.0
    steps = read_only(-edges[::-1]) if from_top else edges
    work = zeros(sum(sizes)), zeros(sum(sizes))
    corrections = new_corrections(sizes, variance, kind_variance, tail=1.5, params=params)
    return Hazards(
        edges, corrections, -1.0 if from_top else 1.0, steps, *work, survival, below, params=params
    )


class PolyaTree(NamedTuple):
    """Corrections to how each range's probability splits between its halves."""

    edges: Floats
    """Where each cell starts, on the forecast's scale, and where the last one ends."""
    corrections: LogOddsCorrections
    depths: int
    smooth: Floats
    below: Floats
    """The chance of the cells before each: by the smooth distribution, and with the corrections."""
    params: ShapeParams

    def smooth_below(self, cell: int, location: float, steepness: float) -> float:
        even = self.params.floor / (len(self.edges) - 1)
        return (1.0 - self.params.floor) * logistic(
            (self.edges[cell] - location) * steepness
        ) + even * cell

    def span(self, depth: int, cell: int) -> tuple[int, int, int, int]:
        """Of the span at this depth that holds the cell: its correction, start, split and stop."""
        shift = self.depths - depth
        low = cell >> shift << shift
        place, high = self.corrections.starts[depth] + (cell >> shift), low + (1 << shift)
        return place, low, (low + high) >> 1, min(high, len(self.edges) - 1)

    def lower_share(self, row: int, place: int, low: int, split: int, high: int) -> float:
        smooth, factor = self.smooth, self.corrections.factor
        lower = factor[0, place] * factor[row, place] * (smooth[split] - smooth[low])
        return float(lower / (lower + (smooth[high] - smooth[split])))

    @not_inlined
    def fill(
        self, row: int, location: float, scale: float, optimism: float, noise_scale: float, rng: Rng
    ) -> None:
        """Set `below`, moving each correction by `optimism` and noise, in standard errors.

        The splits at one depth share a draw.
        """
        below, std, cells = self.below, self.corrections.std, len(self.edges) - 1
        for cell in range(1, cells):
            self.smooth[cell] = self.smooth_below(cell, location, 1.0 / scale)
        for depth in range(self.depths):
            errors = optimism + (noise_scale * rng.normal() if noise_scale else 0.0)
            half = 1 << self.depths - depth - 1
            for start in range(0, cells - half, 2 * half):
                place, low, split, high = self.span(depth, start)
                share = self.lower_share(row, place, low, split, high)
                move = errors * (std[0, place] + std[row, place])
                share += min(max(move, -1.0), 1.0) * share * (1.0 - share)
                below[split] = below[low] + share * (below[high] - below[low])

    @not_inlined
    def learn(self, row: int, location: float, scale: float, first: int, stop: int) -> float:
        """The value lay in a cell from `first` to before `stop`. Returns its chance of that."""
        below, cells = self.below, len(self.edges) - 1
        for depth in range(self.depths):
            for end in (first, stop):
                place, low, split, high = self.span(depth, end)
                if low < end < cells and split < cells:
                    self.smooth[split] = self.smooth_below(split, location, 1.0 / scale)
                    share = self.lower_share(row, place, low, split, high)
                    below[split] = below[low] + share * (below[high] - below[low])
        for depth in range(self.depths * (below[stop] > below[first])):
            # Only a span with an end of the interval inside it learns anything.
            for end in (first, stop):
                place, low, split, high = self.span(depth, end)
                if not (low < end < cells and split < cells and (end == first or low >= first)):
                    continue
                share = self.lower_share(row, place, low, split, high)
                lower = below[min(stop, split)] - below[max(first, low)] if first < split else 0.0
                upper = below[min(stop, high)] - below[max(first, split)] if stop > split else 0.0
                slope = ((1.0 - share) * lower - share * upper) / (below[stop] - below[first])
                slope = min(max(slope, -share), 1.0 - share)  # Rounding might take it outside.
                for group in range(1 + (row != NO_KIND)):
                    prior, curvature = (
                        self.corrections.priors[group, depth],
                        slope - 1.0 + 2.0 * share,
                    )
                    self.corrections.step(group * row, place, prior, slope, slope * curvature)
        return float(below[stop] - below[first])


def new_polya_tree(
    edges: Floats, variance: float, kind_variance: float, params: ShapeParams
) -> PolyaTree:
    cells = len(edges) - 1
    depths = (cells - 1).bit_length()
    smooth, below = zeros(cells + 1), zeros(cells + 1)
    smooth[-1] = below[-1] = 1.0
    sizes = [1 + (cells >> depths - depth) for depth in range(depths)]
    return PolyaTree(
        edges,
        new_corrections(sizes, variance, kind_variance, tail=0.0, params=params),
        depths,
        smooth,
        below,
        params=params,
    )

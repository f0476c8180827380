"""The shape of a value that is only ever compared with the action, or is seen in any other way.

The cells are halved again and again, as in a Pólya tree (Lavine 1992). At each split, a tilt
multiplies the odds that the smooth law gives to the lower half. A split is known by its first
upper cell.
"""

from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.exp import logistic
from graphbandits.core.rng import Rng
from graphbandits.learners.auto.values.tilts import NO_KIND, Tilts, new_tilts

_FLOOR = 1e-7  # This much of the smooth law is spread over all cells alike.


class Halves(NamedTuple):
    edges: Floats
    """Where each cell starts, on the forecast's scale, and where the last one ends."""
    tilts: Tilts
    depths: int
    smooth: Floats
    below: Floats
    """The chance of the cells before each: by the smooth law, and with the tilts."""

    def smooth_below(self, cell: int, centre: float, steepness: float) -> float:
        even = _FLOOR / (len(self.edges) - 1)
        return (1.0 - _FLOOR) * logistic((self.edges[cell] - centre) * steepness) + even * cell

    def span(self, depth: int, cell: int) -> tuple[int, int, int, int]:
        """Of the span at this depth that holds the cell: its tilt, start, split and stop."""
        shift = self.depths - depth
        low = cell >> shift << shift
        place, high = self.tilts.starts[depth] + (cell >> shift), low + (1 << shift)
        return place, low, (low + high) >> 1, min(high, len(self.edges) - 1)

    def lower_share(self, row: int, place: int, low: int, split: int, high: int) -> float:
        smooth, factor = self.smooth, self.tilts.factor
        lower = factor[0, place] * factor[row, place] * (smooth[split] - smooth[low])
        return float(lower / (lower + (smooth[high] - smooth[split])))

    @not_inlined
    def fill(
        self, row: int, centre: float, scale: float, lean: float, luck: float, rng: Rng
    ) -> None:
        """Set `below`, with each tilt moved by `lean` and a normal `luck`, in standard errors.

        The splits at one depth share a draw.
        """
        below, doubt, cells = self.below, self.tilts.doubt, len(self.edges) - 1
        for cell in range(1, cells):
            self.smooth[cell] = self.smooth_below(cell, centre, 1.0 / scale)
        for depth in range(self.depths):
            errors, half = lean + luck * rng.normal(), 1 << self.depths - depth - 1
            for start in range(0, cells - half, 2 * half):
                place, low, split, high = self.span(depth, start)
                share = self.lower_share(row, place, low, split, high)
                move = errors * (doubt[0, place] + doubt[row, place])
                share += min(max(move, -1.0), 1.0) * share * (1.0 - share)
                below[split] = below[low] + share * (below[high] - below[low])

    @not_inlined
    def learn(self, row: int, centre: float, scale: float, first: int, stop: int) -> None:
        """The value lay in a cell from `first` to before `stop`."""
        below, cells = self.below, len(self.edges) - 1
        for depth in range(self.depths):
            for end in (first, stop):
                place, low, split, high = self.span(depth, end)
                if low < end < cells and split < cells:
                    self.smooth[split] = self.smooth_below(split, centre, 1.0 / scale)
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
                    prior, curvature = self.tilts.priors[group, depth], slope - 1.0 + 2.0 * share
                    self.tilts.step(group * row, place, prior, slope, slope * curvature)


def new_halves(edges: Floats, variance: float, kind_variance: float) -> Halves:
    cells = len(edges) - 1
    depths = (cells - 1).bit_length()
    smooth, below = zeros(cells + 1), zeros(cells + 1)
    smooth[-1] = below[-1] = 1.0
    sizes = [1 + (cells >> depths - depth) for depth in range(depths)]
    return Halves(edges, new_tilts(sizes, variance, kind_variance, tail=0.0), depths, smooth, below)

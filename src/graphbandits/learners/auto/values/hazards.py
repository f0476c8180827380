"""The shape of a value that is seen exactly on one side of the action, and cut off on the other.

Cells are taken in order from the side that is seen. Tilts multiply the odds that the value ends in
a cell, given that it got there. As with Kaplan and Meier (1958), a round says nothing of the cells
beyond its cut, so the first look there counts in full.
"""

from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, read_only, zeros
from graphbandits.core.exp import logistic
from graphbandits.core.rng import Rng
from graphbandits.learners.auto.values.tilts import NO_KIND, Tilts, new_tilts
from graphbandits.learners.hidden.planner import count_to

_BLOCK = 4  # A tilt covers this many of the next layer's. The last layer's cover one cell each.
_LEAST_ODDS = 1e-4
_LAYERS_IN_USE = 4
_MOST_TILTS_NEAR = 14  # Within a scale of the centre, in the narrowest layer in use.


class Hazards(NamedTuple):
    edges: Floats
    """Where each cell starts, on the forecast's scale, and where the last one ends."""
    tilts: Tilts
    sign: float
    """1 if the low values are seen, and −1 if the high ones are."""
    steps: Floats
    """The edges in the order of the hazards, times that sign."""
    odds: Floats
    """For each tilt. The last layer's are the cells' own."""
    weights: Floats
    survival: Floats
    below: Floats
    """The chance of the cells before each."""

    @not_inlined
    def set_odds(self, row: int, centre: float, scale: float, cells: int, lean: float) -> None:
        """For the first `cells`."""
        widest, narrowest = self.layers_in_use(centre, scale)
        odds, starts, survival = self.odds, self.tilts.starts, self.survival
        factor, doubt, layers = self.tilts.factor, self.tilts.doubt, len(starts) - 1
        for layer in range(layers):
            start, size = starts[layer], self.blocks(layer, cells)
            for block in range(size):
                above = starts[max(layer - 1, 0)] + block // _BLOCK
                odds[start + block] = odds[above] if layer else 1.0
            for place in range(start, start + size if widest <= layer <= narrowest else start):
                move = min(
                    max(self.sign * lean * (doubt[0, place] ** 2 + doubt[row, place] ** 2), -1.0),
                    1.0,
                )
                odds[place] *= factor[0, place] * factor[row, place] * (2.0 + move) / (2.0 - move)
        for step in range(1, cells + 1):
            survival[step] = logistic(max((self.sign * centre - self.steps[step]) / scale, -600.0))
        own = odds[starts[layers - 1] :]
        for step in range(cells):
            left = survival[step + 1]
            own[step] *= (survival[step] - left) / left + _LEAST_ODDS / len(survival)

    def layers_in_use(self, centre: float, scale: float) -> tuple[int, int]:
        """The first and the last. On a long grid, most layers are far narrower or wider than the
        law. Each would take its own full step on every outcome, and together they overshoot."""
        narrowest = len(self.tilts.starts) - 2
        if narrowest < _LAYERS_IN_USE:
            return 0, narrowest
        near = count_to(self.edges, centre + scale) - count_to(self.edges, centre - scale)
        while near > _MOST_TILTS_NEAR and narrowest > 0:
            near, narrowest = near // _BLOCK, narrowest - 1
        return narrowest - _LAYERS_IN_USE + 1, narrowest

    def blocks(self, layer: int, cells: int) -> int:
        """How many of a layer's tilts the first `cells` lie under."""
        width = _BLOCK ** (len(self.tilts.starts) - 2 - layer)
        return int((cells + width - 1) // width)

    def fill(
        self, row: int, centre: float, scale: float, lean: float, luck: float, rng: Rng
    ) -> None:
        """Set `below`, with each tilt moved by `lean` times its variance. It needs no luck."""
        own, left = self.odds[self.tilts.starts[-2] :], 1.0
        self.set_odds(row, centre, scale, len(own), lean)
        for step in range(len(own)):
            own[step] = 1.0 / (1.0 + own[step])
        for step in range(len(own)):
            left = max(left * own[step], 1e-100)  # Subnormal numbers are slow.
            self.below[step + 1 if self.sign > 0 else len(own) - step] = (
                1.0 - left if self.sign > 0 else left
            )

    @not_inlined
    def learn(self, row: int, centre: float, scale: float, first: int, stop: int) -> None:
        """The value lay in a cell from `first` to before `stop`."""
        tilts, slopes, weights, starts = self.tilts, self.odds, self.weights, self.tilts.starts
        passed, last = first if self.sign > 0 else len(self.edges) - 1 - stop, starts[-2]
        ended = stop == first + 1 and passed < len(self.edges) - 2
        self.set_odds(row, centre, scale, passed + ended, 0.0)
        for place in range(last, last + passed + ended):
            hazard = slopes[place] / (1.0 + slopes[place])
            slopes[place], weights[place] = -hazard, hazard * (1.0 - hazard)
        if ended:
            slopes[last + passed] += 1.0
        widest, narrowest = self.layers_in_use(centre, scale)
        for layer in range(len(starts) - 2, max(widest, 0) - 1, -1):
            start, size = starts[layer], self.blocks(layer, passed + ended)
            for group in range(1 + (row != NO_KIND) if layer <= narrowest else 0):
                prior, own_row = tilts.priors[group, layer], group * row
                for place in range(start, start + size):
                    tilts.step(own_row, place, prior, slopes[place], weights[place])
            for block in range(size if layer else 0):
                above = starts[layer - 1] + block // _BLOCK
                kept = block % _BLOCK > 0
                slopes[above] = slopes[start + block] + (slopes[above] if kept else 0.0)
                weights[above] = weights[start + block] + (weights[above] if kept else 0.0)


def new_hazards(edges: Floats, variance: float, kind_variance: float, from_top: bool) -> Hazards:
    sizes = [len(edges) - 2]
    while sizes[0] > 2:
        sizes.insert(0, -(-sizes[0] // _BLOCK))
    survival, below = zeros(len(edges)), zeros(len(edges))
    survival[0] = below[-1] = 1.0
    steps = read_only(-edges[::-1]) if from_top else edges
    work = zeros(sum(sizes)), zeros(sum(sizes))
    tilts = new_tilts(sizes, variance, kind_variance, tail=1.5)
    return Hazards(edges, tilts, -1.0 if from_top else 1.0, steps, *work, survival, below)

"""Finding the columns, and pairs of columns, whose levels explain what the regression misses.

Each such group keeps the mean error in each of its cells, and predicts the next error by it. A
group whose predictions have clearly pointed the right way is enlisted: its cells get weights.
"""

import itertools
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.learners.auto.values.regression import scattered
from graphbandits.learners.contextual.encoder import LEVELS

_MOST_FOUND = 48
_MOST_COLUMNS_PAIRED = 64
_CLEAR_ALONE, _CLEAR_IN_PAIRS = 2.7, 3.7  # Standard errors. Pairs are many, so they need more.
_SHRINKAGE = 3.0  # Rounds with no error that each cell starts from.
_HITS, _SQUARES, _WEIGHT = range(3)


class Scouts(NamedTuple):
    columns: Ints
    """Each group's two columns. Group c is column c, paired with itself."""
    cells: Floats
    """By the hash of a cell's key: its total error and total weight."""
    records: Floats
    """For each group, totals of prediction × error, of its square, and of the weight."""
    priors: Floats
    """For each group, the variance of its weights if it is enlisted, and otherwise 0."""
    enlisted: Ints
    size: Ints
    leader: Ints
    """The first column that was found to matter on its own, or −1."""

    def cell_key(self, group: int, levels: Floats) -> int:
        """0 if a column has no level this round."""
        one, other = int(levels[self.columns[group, 0]]), int(levels[self.columns[group, 1]])
        return 0 if min(one, other) < 0 else 1 + (group * LEVELS + one) * LEVELS + other

    def enlist(self, group: int, prior: float) -> None:
        if not self.priors[group] and self.size[0] < len(self.enlisted):
            self.enlisted[self.size[0]], self.priors[group] = group, prior
            self.size[0] += 1

    @not_inlined
    def learn(self, levels: Floats, error: float, weight: float) -> None:
        """`error` is a standardised error times its weight, which is about 1 for an exact value."""
        best, most, cells, records = -1, 0.0, self.cells, self.records
        for group in range(len(self.priors)):
            key = self.cell_key(group, levels)
            if not key or self.priors[group]:
                continue
            cell = scattered(key, len(cells))
            hit = error * cells[cell, 0] / (cells[cell, 1] + _SHRINKAGE)
            cells[cell, 0] += error
            cells[cell, 1] += weight
            hits = records[group, _HITS] = max(records[group, _HITS] + hit, -3.0)
            records[group, _SQUARES] += hit * hit
            records[group, _WEIGHT] += weight
            clear = _CLEAR_ALONE if group < len(levels) else _CLEAR_IN_PAIRS
            if hits * abs(hits) > clear * clear * records[group, _SQUARES] and hits > most:
                best, most = group, hits
        if best >= 0 and self.size[0] < len(self.enlisted):
            self.enlist(best, min(max(2.0 * most / records[best, _WEIGHT], 1e-3), 4.0))
            if self.leader[0] < 0 and best < len(levels):
                self.leader[0] = best
            # What the others have found may be the same thing.
            for cell in range(len(cells)):
                cells[cell, 0] = cells[cell, 1] = 0.0
            for group in range(len(records)):
                records[group, _HITS] = records[group, _SQUARES] = records[group, _WEIGHT] = 0.0


def new_scouts(paired: int, unpaired: int) -> Scouts:
    """The `unpaired` columns come last."""
    alone = [(column, column) for column in range(paired + unpaired)]
    pairs = itertools.combinations(range(max(paired - _MOST_COLUMNS_PAIRED, 0), paired), 2)
    columns = np.array([*alone, *pairs], np.int64)
    groups, leader = len(columns), zeros(1, np.int64)
    leader[0] = -1
    return Scouts(
        columns=read_only(columns),
        cells=zeros((min(1 << (256 * groups).bit_length(), 2**17), 2)),
        records=zeros((groups, 3)),
        priors=zeros(groups),
        enlisted=zeros(min(groups, paired + _MOST_FOUND), np.int64),
        size=zeros(1, np.int64),
        leader=leader,
    )

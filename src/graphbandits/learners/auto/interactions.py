"""The search for columns, and pairs of columns, that predict a forecast's errors.

Each such group keeps the mean error in each of its cells, and predicts the next error by it. A
group whose predictions have clearly pointed the right way is enlisted: its cells get weights.
"""

import itertools
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.hashing import scattered
from graphbandits.learners.contextual.encoder import LEVELS


class SelectorParams(NamedTuple):
    """The constants of the search."""

    most_found: int = 48
    most_columns_paired: int = 64
    # Standard errors. Pairs are many, so they need more.
    clear_alone: float = 2.7
    clear_in_pairs: float = 3.7
    shrinkage: float = 3.0  # Rounds with no error that each cell starts from.


class InteractionSelector(NamedTuple):
    """Scores products of inputs, to find the next one worth a weight."""

    columns: Ints
    """Each group's two columns. Group c is column c, paired with itself."""
    cell_totals: Floats
    """By the hash of a cell's key: its total error and total weight."""
    hits: Floats
    hit_squares: Floats
    """For each group, the totals of prediction × error and of its square."""
    weights: Floats
    """For each group, the total weight."""
    priors: Floats
    """For each group, the variance of its weights if it is enlisted, and otherwise 0."""
    enlisted: Ints
    size: Ints
    leader: Ints
    """The first column that was found to matter on its own, or −1."""
    params: SelectorParams

    def cell_key(self, group: int, levels: Floats) -> int:
        """0 if a column has no level this round."""
        one, other = int(levels[self.columns[group, 0]]), int(levels[self.columns[group, 1]])
        return 0 if min(one, other) < 0 else 1 + (group * LEVELS + one) * LEVELS + other

    def found(self) -> list[list[int]]:
        """In Python: the columns of each group that is enlisted."""
        groups: list[list[int]] = self.columns[self.enlisted[: self.size[0]]].tolist()
        return groups

    def enlist(self, group: int, prior: float) -> None:
        if not self.priors[group] and self.size[0] < len(self.enlisted):
            self.enlisted[self.size[0]], self.priors[group] = group, prior
            self.size[0] += 1

    @not_inlined
    def learn(self, levels: Floats, error: float, weight: float) -> None:
        """`error` is a standardised error times its weight, which is about 1 for an exact value."""
        best, most, cell_totals = -1, 0.0, self.cell_totals
        for group in range(len(self.priors)):
            key = self.cell_key(group, levels)
            if not key or self.priors[group]:
                continue
            cell = scattered(key, len(cell_totals))
            hit = error * cell_totals[cell, 0] / (cell_totals[cell, 1] + self.params.shrinkage)
            cell_totals[cell, 0] += error
            cell_totals[cell, 1] += weight
            hits = self.hits[group] = max(self.hits[group] + hit, -3.0)
            self.hit_squares[group] += hit * hit
            self.weights[group] += weight
            clear = self.params.clear_alone if group < len(levels) else self.params.clear_in_pairs
            if hits * abs(hits) > clear * clear * self.hit_squares[group] and hits > most:
                best, most = group, hits
        if best >= 0 and self.size[0] < len(self.enlisted):
            self.enlist(best, min(max(2.0 * most / self.weights[best], 1e-3), 4.0))
            if self.leader[0] < 0 and best < len(levels):
                self.leader[0] = best
            # What the others have found may be the same thing.
            for cell in range(len(cell_totals)):
                cell_totals[cell, 0] = cell_totals[cell, 1] = 0.0
            for group in range(len(self.hits)):
                self.hits[group] = self.hit_squares[group] = self.weights[group] = 0.0


def new_interaction_selector(
    paired: int, unpaired: int, params: SelectorParams
) -> InteractionSelector:
    """The `unpaired` columns come last."""
    alone = [(column, column) for column in range(paired + unpaired)]
    pairs = itertools.combinations(range(max(paired - params.most_columns_paired, 0), paired), 2)
    columns = np.array([*alone, *pairs], np.int64).reshape(-1, 2)
    groups, leader = len(columns), zeros(1, np.int64)
    leader[0] = -1
    return InteractionSelector(
        columns=read_only(columns),
        cell_totals=zeros((min(1 << (256 * groups).bit_length(), 2**17), 2)),
        hits=zeros(groups),
        hit_squares=zeros(groups),
        weights=zeros(groups),
        priors=zeros(groups),
        enlisted=zeros(min(groups, paired + params.most_found), np.int64),
        size=zeros(1, np.int64),
        leader=leader,
        params=params,
    )

"""A low-rank model of a table of ratings, most of which are missing."""

from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints

_SWEEPS = 15
_SHRINKAGE = 10.0  # In ratings: a factor fitted on this many is about halved.


class Completion(NamedTuple):
    """A rating is `mean` + `spread` × (the user's bias + the item's bias + factors · factors)."""

    mean: float
    spread: float
    users: Floats
    items: Floats
    """A row for each: its factors, and last its bias."""

    def ratings(self, users: Ints) -> Floats:
        """A row for each of these users, with every item's modelled rating."""
        tastes = self.users[users]
        scores = tastes[:, :-1] @ self.items[:, :-1].T + tastes[:, -1:] + self.items[:, -1]
        return np.asarray(self.mean + self.spread * scores)


def complete(
    users: Ints, items: Ints, ratings: Floats, shape: tuple[int, int], rank: int
) -> Completion:
    """Alternating ridge regressions. The ratings' units and origin make no difference."""
    mean, spread = float(ratings.mean()), float(ratings.std()) or 1.0
    scores = (ratings - mean) / spread
    of_items = np.random.default_rng(0).normal(0, 0.1, (shape[1], rank + 1))
    for _ in range(_SWEEPS):
        of_users = _fitted(users, shape[0], items, of_items, scores)
        of_items = _fitted(items, shape[1], users, of_users, scores)
    return Completion(mean, spread, of_users, of_items)


def _fitted(rows: Ints, count: int, columns: Ints, other: Floats, scores: Floats) -> Floats:
    """One side's factors and biases, with the other side's held fixed."""
    from scipy.sparse import csr_array

    design, shape = np.column_stack([other[:, :-1], np.ones(len(other))]), (count, len(other))
    rated = csr_array((np.ones(len(rows)), (rows, columns)), shape)
    targets = csr_array((scores - other[columns, -1], (rows, columns)), shape) @ design
    grams = np.stack([rated @ (design * column[:, np.newaxis]) for column in design.T], axis=1)
    grams += _SHRINKAGE * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(grams, targets[..., np.newaxis])[..., 0], np.float64)

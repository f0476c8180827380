"""Similarity networks that join each item to those nearest it, by features or by ratings."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.validation import MOST_EDGES, number_array, require_few, whole_number
from graphbandits.graphs.base import Arm, Labels, plain
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.inputs import edges_of, labels_for
from graphbandits.graphs.networks import similarity_network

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


MOST_RANK = 200


def similarity_from_features(
    features: Any, neighbours: int = 10, items: Iterable[Arm] | None = None
) -> Graph:
    """Join each item to its nearest `neighbours` by Euclidean distance, both ways, with weight 1.

    Args:
        features: A row of numbers for each item. The columns count in the units given.
        items: A label for each row. Without them the labels are a frame's index, or 0, …, N − 1.

    >>> similarity_from_features([[0], [1], [5], [7]], 1, items="a b c d".split()).reveals("c")
    ('d',)
    """
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    points = number_array("features", features, 2)
    count = len(points)
    labels = labels_for(
        count, features.index if items is None and hasattr(features, "loc") else items
    )
    neighbours = min(whole_number("neighbours", neighbours), count - 1)
    whole_number("items × neighbours", count * neighbours, 0, MOST_EDGES // 2)
    nearest = np.reshape(KDTree(points).query(points, neighbours + 1)[1], (count, -1))
    others = nearest != np.arange(count)[:, np.newaxis]
    others[others.all(axis=1), -1] = False  # Among many equal rows, one may not find itself.
    ends = (np.nonzero(others)[0], nearest[others])
    links = csr_array((np.ones(len(ends[0])), ends), (count, count))
    return similarity_network(Graph.assemble(labels, edges_of(csr_array(links.maximum(links.T)))))


def similarity_from_ratings(
    users: Iterable[Any], items: Iterable[Arm], ratings: Any, neighbours: int = 10, rank: int = 10
) -> Graph:
    """Join each item to the `neighbours` that these users would rate most alike.

    The three columns have an entry for each rating given. A model of this `rank`, with a bias for
    each user and item, fills in the rest. The distance between two items is the root mean square
    difference of their modelled ratings. Items keep the order in which they first appear.
    """
    values = number_array("ratings", ratings, 1)
    (raters, _), (rated, labels) = _coded("users", users), _coded("items", items)
    if not len(raters) == len(rated) == len(values):
        raise ValueError(
            f"there are {len(raters):,} users, {len(rated):,} items and {len(values):,} ratings; "
            "each rating needs one user and one item"
        )
    places = taste_features(raters, rated, values, len(labels), rank)
    return similarity_from_features(places, neighbours, labels.all)


def taste_features(users: Ints, items: Ints, ratings: Floats, count: int, rank: int) -> Floats:
    """A point for each of `count` items, as far apart as their modelled ratings are."""
    rank = whole_number("rank", rank, most=MOST_RANK)
    known, users = np.unique(users, return_inverse=True)
    model = complete(users, items, ratings, (len(known), count), rank)
    tastes = np.column_stack([model.users[:, :-1], np.ones(len(known))])
    return np.asarray(model.items @ np.linalg.qr(tastes).R.T / np.sqrt(len(known)))


def _coded(what: str, column: Iterable[Any]) -> tuple[Ints, Labels]:
    if not isinstance(column, Iterable):
        raise TypeError(f"{what} must be a column of labels, not {column!r}")
    require_few(what, column)
    places: dict[Any, int] = {}
    try:
        codes = [places.setdefault(plain(each), len(places)) for each in column]
    except TypeError as error:
        raise TypeError(f"{what} must be a column of labels: {error}") from None
    return np.array(codes, np.int64), Labels(places, what)

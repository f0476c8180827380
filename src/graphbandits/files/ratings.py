"""A table of users' ratings, and one of items' features."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.files.tables import Table, read_table
from graphbandits.files.text import folded

MOST_TAGS = 500
_NUMBER = re.compile(r"[-+]?[\d.,]+")


class RatingLog(NamedTuple):
    """Who gave which item what rating, row by row."""

    users: Ints
    items: Ints
    ratings: Floats
    item_names: tuple[str, ...]
    remarks: list[str]


class ItemFeatures(NamedTuple):
    """A row of numbers for each item."""

    arms: tuple[str, ...]
    rows: Floats


def read_ratings(
    path: str | os.PathLike[str],
    user: str,
    item: str,
    rating: str,
    decimal: str | None = None,
    sheet: str | None = None,
) -> RatingLog:
    table = read_table(path, [user, item, rating], decimal=decimal, sheet=sheet)
    if len({table.name(column) for column in (user, item, rating)}) < 3:
        raise ValueError("the user, the item and the rating must be three different columns")
    ratings = table.numbers(rating, blank=np.nan)
    rated = np.flatnonzero(~np.isnan(ratings))
    if not len(rated):
        raise ValueError(f"{path}: column {table.name(rating)!r} is empty")
    remarks = list(table.remarks)
    if len(rated) < len(table):
        remarks.append(f"Rows left out for having no rating: {len(table) - len(rated):,}.")
    table = table.take(rated)
    (users, people), (items, names) = table.labels(user), table.labels(item)
    remarks += [*_near_twins("users", people), *_near_twins("items", names)]
    return RatingLog(users, items, ratings[rated], names, remarks)


def _near_twins(what: str, labels: Sequence[str]) -> list[str]:
    """They are not merged, since identifiers often differ only in letter case."""
    if (everything := "".join(labels)).isascii() and everything.isdigit():
        return []
    firsts: dict[str, str] = {}
    for label in labels:
        if (first := firsts.setdefault(folded(label).rstrip("."), label)) != label:
            return [f"Labels such as {first!r} and {label!r} count as different {what}."]
    return []


def read_item_features(
    path: str | os.PathLike[str], item: str, columns: Sequence[str], decimal: str | None = None
) -> ItemFeatures:
    """Each column is scaled to a variance of 1. Text is a category, or tags joined by "|"."""
    table = read_table(path, [item, *columns], decimal=decimal)
    items, names = table.labels(item)
    for row in np.flatnonzero(items != np.arange(len(items)))[:1]:
        raise ValueError(f"{path}: line {table.lines[row]} lists {names[items[row]]!r} again")
    blocks = [_as_numbers(table, column) for column in columns]
    return ItemFeatures(names, np.hstack([b / (np.sqrt(b.var(axis=0).sum()) or 1) for b in blocks]))


def _as_numbers(table: Table, column: str) -> Floats:
    """A missing number is the column's mean, and missing text has no tags."""
    cells = table.feature(column)
    if isinstance(cells, tuple) and 2 * sum(bool(_NUMBER.fullmatch(t)) for t in cells[1]) > len(
        cells[1]
    ):
        cells = table.numbers(column, blank=np.nan)  # Its error names the cell that is no number.
    if not isinstance(cells, tuple):
        known = ~np.isnan(cells)
        return np.where(known, cells, cells[known].mean() if known.any() else 0)[:, np.newaxis]
    codes, texts = cells
    places: dict[str, int] = {}
    tags = [[places.setdefault(t.strip(), len(places)) for t in text.split("|")] for text in texts]
    if len(places) > MOST_TAGS:
        raise ValueError(
            f"{table.path}: column {table.name(column)!r} has {len(places):,} different texts, "
            f"above the limit of {MOST_TAGS} for a feature"
        )
    flags = np.zeros((len(texts) + 1, len(places)))
    for row, each in enumerate(tags):
        flags[row, each] = 1
    return flags[codes]

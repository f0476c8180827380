"""A table of travel times, with a row for each road in each round."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.validate import listed, whole_number
from graphbandits.files.tables import Table, read_table

MOST_CELLS = 200_000_000


class RoadLog(NamedTuple):
    roads: list[tuple[Any, Any]]
    times: Floats
    """A row for each round, from the oldest, and a column for each road."""
    remarks: list[str]


def read_road_log(
    path: str | os.PathLike[str],
    known: Sequence[tuple[Any, Any]],
    columns: Sequence[str] = ("round", "from", "to", "time"),
    **reading: Any,
) -> RoadLog:
    """Every road must be among those `known`. A gap takes the road's time before it."""
    table = read_table(path, columns, **reading)
    if len({table.name(column) for column in columns}) < len(columns):
        raise ValueError("the round, the two ends and the time must be four different columns")
    when, tail, head, time = columns
    times = table.numbers(time, blank=np.nan)
    for row in np.flatnonzero(times < 0)[:1]:
        raise ValueError(f"{path}: line {table.lines[row]} has the negative time {times[row]:g}")
    if np.isnan(times).all():
        raise ValueError(f"{path}: column {table.name(time)!r} is empty")
    table, times = table.take(np.flatnonzero(~np.isnan(times))), times[~np.isnan(times)]
    rounds, (places, roads) = _rounds(table, when), _roads(table, tail, head, known)
    count = int(rounds.max()) + 1
    whole_number("rounds × roads", count * len(roads), most=MOST_CELLS)
    grid = np.full((count, len(roads)), np.nan)
    grid[rounds, places] = times
    for row in np.flatnonzero(grid[rounds, places] != times)[:1]:
        raise ValueError(
            f"{path}: line {table.lines[row]} gives the road {roads[places[row]]!r} a time, "
            "and a later line gives it another for the same round"
        )
    remarks, gaps = list(table.remarks), np.isnan(grid)
    if gaps.any():
        remarks.append(
            f"Gaps filled with the road's time before, or else its first: {gaps.sum():,} "
            f"of {gaps.size:,}."
        )
        latest = np.where(gaps, gaps.argmin(axis=0), np.arange(count)[:, np.newaxis])
        grid = np.take_along_axis(grid, np.maximum.accumulate(latest), axis=0)
    return RoadLog(roads, grid, remarks)


def _rounds(table: Table, column: str) -> Ints:
    moments: Any = table.feature(column)
    moments = table.dates(column) if isinstance(moments, tuple) else table.numbers(column)
    return np.unique(moments, return_inverse=True)[1].astype(np.int64)


def _roads(
    table: Table, tail: str, head: str, known: Sequence[tuple[Any, Any]]
) -> tuple[Ints, list[tuple[Any, Any]]]:
    (tails, tail_names), (heads, head_names) = table.labels(tail), table.labels(head)
    _, firsts, places = np.unique(tails * len(head_names) + heads, True, True)
    by_text = {(str(a), str(b)): (a, b) for a, b in known}
    pairs = [(tail_names[tails[row]], head_names[heads[row]]) for row in firsts]
    for row, pair in sorted(zip(firsts, pairs)):
        if pair not in by_text:
            raise ValueError(
                f"{table.path}: line {table.lines[row]} has a road from {pair[0]!r} to "
                f"{pair[1]!r}, which the network lacks; it has {listed(known, 3)}"
            )
    return places.astype(np.int64), [by_text[pair] for pair in pairs]

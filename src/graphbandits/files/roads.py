"""Road networks in the TNTP format, and tables of travel times."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.validation import listed, whole_number
from graphbandits.files.numbers import NumberCell, parse_numbers
from graphbandits.files.tables import Table, read_table

_TAG = re.compile(r"<([^>]*)>[\s,;]*([^\s,;]*)")
_FLOW_CELLS = 4  # From, to, volume and cost. A network file has the free-flow time fifth.


class TntpLinks(NamedTuple):
    """The roads of a TNTP file."""

    roads: list[tuple[int, int, float]]
    first_through_node: int
    column: str


def is_tntp(name: str, text: str) -> bool:
    named = name.lower().removesuffix(".gz").endswith(".tntp")
    return named or "<END OF METADATA>" in text[:10_000].upper()


def read_tntp(text: str) -> TntpLinks:
    """A network file gives free-flow times, and a flow file the costs at equilibrium."""
    tags, rows = _tags_and_rows(text)
    width = len(rows[0][1])
    if width < _FLOW_CELLS:
        raise ValueError(f"line {rows[0][0]} is not a link; use the _net or the _flow file")
    for line, cells in rows:
        if len(cells) != width:
            raise ValueError(f"line {line} has {len(cells)} cells, and the first link has {width}")
    if (declared := _count(tags, "NUMBER OF LINKS", len(rows))) != len(rows):
        raise ValueError(f"it declares {declared:,} links, but lists {len(rows):,}")
    place, column = (3, "cost") if width == _FLOW_CELLS else (4, "free-flow time")
    times = parse_numbers([NumberCell(line, cells[place]) for line, cells in rows], column, ".")
    roads = [
        (_whole(NumberCell(line, cells[0])), _whole(NumberCell(line, cells[1])), time)
        for (line, cells), time in zip(rows, times)
    ]
    return TntpLinks(roads, _count(tags, "FIRST THRU NODE", 0), column)


def _tags_and_rows(text: str) -> tuple[dict[str, NumberCell], list[tuple[int, list[str]]]]:
    tags: dict[str, NumberCell] = {}
    rows: list[tuple[int, list[str]]] = []
    for line, content in enumerate(text.splitlines(), 1):
        if tag := _TAG.match(content.strip()):
            tags[" ".join(tag[1].upper().split())] = NumberCell(line, tag[2])
            continue
        cells = content.partition("~")[0].replace(";", " ").replace(":", " ").split()
        if cells and (rows or cells[0][0].isdigit()):  # Words above the links are a header.
            rows.append((line, cells))
    if "TOTAL OD FLOW" in tags:
        raise ValueError("it lists trips, not links; use the _net or the _flow file")
    if not rows:
        raise ValueError("it has no links")
    return tags, rows


def _count(tags: dict[str, NumberCell], name: str, default: int) -> int:
    return _whole(tags[name]) if name in tags and tags[name].text != "-1" else default


def _whole(cell: NumberCell) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", cell.text):
        raise ValueError(f"line {cell.line} has {cell.text[:40]!r}, where a whole number is needed")
    return int(cell.text)


MOST_CELLS = 200_000_000


class RoadLog(NamedTuple):
    """Each road's travel time in each round."""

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

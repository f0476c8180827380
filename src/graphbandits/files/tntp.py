"""The TNTP format of the Transportation Networks for Research collection."""

import re
from typing import NamedTuple

from graphbandits.files.numbers import Cell, parse_numbers

_TAG = re.compile(r"<([^>]*)>[\s,;]*([^\s,;]*)")
_FLOW_CELLS = 4  # From, to, volume and cost. A network file has the free-flow time fifth.


class Links(NamedTuple):
    roads: list[tuple[int, int, float]]
    first_through_node: int
    column: str


def is_tntp(name: str, text: str) -> bool:
    named = name.lower().removesuffix(".gz").endswith(".tntp")
    return named or "<END OF METADATA>" in text[:10_000].upper()


def read_tntp(text: str) -> Links:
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
    times = parse_numbers([Cell(line, cells[place]) for line, cells in rows], column, ".")
    roads = [
        (_whole(Cell(line, cells[0])), _whole(Cell(line, cells[1])), time)
        for (line, cells), time in zip(rows, times)
    ]
    return Links(roads, _count(tags, "FIRST THRU NODE", 0), column)


def _tags_and_rows(text: str) -> tuple[dict[str, Cell], list[tuple[int, list[str]]]]:
    tags: dict[str, Cell] = {}
    rows: list[tuple[int, list[str]]] = []
    for line, content in enumerate(text.splitlines(), 1):
        if tag := _TAG.match(content.strip()):
            tags[" ".join(tag[1].upper().split())] = Cell(line, tag[2])
            continue
        cells = content.partition("~")[0].replace(";", " ").replace(":", " ").split()
        if cells and (rows or cells[0][0].isdigit()):  # Words above the links are a header.
            rows.append((line, cells))
    if "TOTAL OD FLOW" in tags:
        raise ValueError("it lists trips, not links; use the _net or the _flow file")
    if not rows:
        raise ValueError("it has no links")
    return tags, rows


def _count(tags: dict[str, Cell], name: str, default: int) -> int:
    return _whole(tags[name]) if name in tags and tags[name].text != "-1" else default


def _whole(cell: Cell) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", cell.text):
        raise ValueError(f"line {cell.line} has {cell.text[:40]!r}, where a whole number is needed")
    return int(cell.text)

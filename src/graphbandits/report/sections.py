"""The plain data that a page is made of. `report/page.py` shows how to use it.

Every string is text, never markup. A section with an empty title continues the one before it, and
its `note` is a paragraph below it.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphbandits.core.arrays import Ints
from graphbandits.core.text import printable


class TableSection(NamedTuple):
    """A table of text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    styles: Sequence[int | None] = ()
    """For each row, the `Line.style` to show beside its name."""
    words: int = 1
    """So many columns hold words, and are aligned to the left. The others are to the right."""


class Line(NamedTuple):
    """A point that is NaN, or that a log axis cannot show, leaves a gap."""

    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    style: int | None = None
    """The number of its colour, dash and marker. By default, its place in the chart."""
    guide: bool = False
    """A thin line without markers, such as a bound or a fit. With no `style`, it is grey."""
    hidden: bool = False
    """On a page, it starts switched off."""


class LineChart(NamedTuple):
    """Lines on shared axes."""

    title: str
    lines: Sequence[Line]
    x_label: str
    y_label: str
    note: str = ""
    log_x: bool = False
    log_y: bool = False
    markers: bool = False
    """Mark every point, as separate measurements. Otherwise a few marks tell the lines apart."""
    x_names: Sequence[str] = ()
    """Where x is not a number: the names of x = 0, 1, 2, …"""


class HeatMap(NamedTuple):
    """Panels that share their rows, their columns and one scale. NaN leaves a cell empty."""

    title: str
    panels: Mapping[str, ArrayLike]
    """By name, a value for each row, from the top, and each column."""
    rows: Sequence[str]
    columns: Sequence[str]
    x_label: str
    y_label: str
    value_label: str
    note: str = ""
    shares: bool = False
    """Values lie from 0 to 1. They are shown as percentages, and shaded by their square root."""
    column_marks: Sequence[str] = ()
    """Labels to spread from the left edge to the right, in place of the columns' own."""


class Network(NamedTuple):
    """A drawing of a small directed graph."""

    title: str
    names: Sequence[str]
    points: ArrayLike
    """For each node, x and y from about −1 to 1."""
    matrix: ArrayLike
    """Entry (i, j) is the weight of the edge from i to j."""
    filled: Collection[int] = ()
    note: str = ""


class Facts(NamedTuple):
    """A list of names and values."""

    title: str
    facts: Mapping[str, str]
    note: str = ""


class Code(NamedTuple):
    """Text to show as code."""

    title: str
    code: str
    note: str = ""


Section = TableSection | LineChart | HeatMap | Network | Facts | Code


Outline = tuple[tuple[float, float], ...]

_MARKS_ON_A_CURVE = 5


def _polygon(corners: int, turn: float = 0, radii: Sequence[float] = (1,)) -> Outline:
    """Closed, and with a corner at the top unless it is turned by some part of a side."""
    angles = [2 * math.pi * (corner + turn) / corners for corner in range(corners + 1)]
    return tuple(
        (radii[n % len(radii)] * math.sin(angle), radii[n % len(radii)] * math.cos(angle))
        for n, angle in enumerate(angles)
    )


# The first six are Okabe and Ito's, which differ under the common kinds of colour blindness.
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#8560C0", "#96702E", "#767676"),
)
_DASHES = ((), (4, 1.8), (1, 1.5), (5, 1.5, 1, 1.5), (9, 2))
_MARKERS = (
    _polygon(20, radii=[0.8]),
    _polygon(4, 0.5),
    _polygon(3, radii=[1.1]),
    _polygon(4, radii=[1.1, 0.8]),
    _polygon(3, 0.5, [1.1]),
    _polygon(10, radii=[1.25, 0.55]),
    _polygon(3, 0.75, [1.1]),
    _polygon(8, 1, [1.3, 0.5]),
)


class LineStyle(NamedTuple):
    """A line's colour, dash and marker."""

    colour: str
    dash: tuple[float, ...]
    """Lengths on and off, in line widths. Empty for a solid line."""
    marker: Outline
    hollow: bool = False
    width: float = 1.6
    """In points."""


def line_style(number: int) -> LineStyle:
    """The first 16 differ in their markers alone, and the first 80 in markers or dashes."""
    return LineStyle(
        _COLOURS[number % len(_COLOURS)],
        _DASHES[number % len(_DASHES)],
        _MARKERS[number % len(_MARKERS)],
        hollow=number // len(_MARKERS) % 2 == 1,
    )


def style_of(line: Line, place: int) -> LineStyle:
    style = line_style(place if line.style is None else line.style)
    if not line.guide:
        return style
    if line.style is None:
        return style._replace(colour=_COLOURS[-1], marker=(), width=0.85)
    return style._replace(marker=(), width=0.85)


def marked_points(positions: Sequence[float], place: int, lines: int) -> Ints:
    """A few points spread along a line, and staggered so that other lines' do not cover them."""
    if len(positions) <= 2 * _MARKS_ON_A_CURVE:
        return np.arange(len(positions))
    shares = (np.arange(_MARKS_ON_A_CURVE) + (place % lines + 0.5) / lines) / _MARKS_ON_A_CURVE
    wanted = positions[0] + shares * (positions[-1] - positions[0])
    return np.unique(np.abs(np.subtract.outer(wanted, positions)).argmin(axis=1))


def table_text(table: TableSection) -> str:
    rows = [list(map(_on_one_line, row)) for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    aligners = [str.ljust] * table.words + [str.rjust] * len(widths)
    return "\n".join(
        "  ".join(align(cell, width) for align, cell, width in zip(aligners, row, widths)).rstrip()
        for row in rows
    )


def _on_one_line(cell: str) -> str:
    return printable(cell).replace("\n", "\\n").replace("\t", "\\t")

"""Line charts, heat maps and small graphs as SVG shapes.

Paths lie in a square of side 1,000, which the page stretches to fit. Text and markers are placed
by percentages, so they keep their size on any screen.
"""

import itertools
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats
from graphbandits.report.labels import compact, number_format, shortened
from graphbandits.report.sections import HeatMap, Line, LineChart, Network, marked_points, style_of

_MOST_STEPS = 6


class AxisScale(NamedTuple):
    """An axis's range and ticks."""

    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]

    def share(self, position: float) -> float:
        return (position - self.low) / (self.high - self.low)


def axis_scale_for(low: float, high: float, log: bool, margin: bool) -> AxisScale:
    """With a `margin`, its ends are rounded outwards, so that similar ranges share a scale."""
    if high - low <= 1e-4 * (1 if log else max(abs(low), abs(high), 1e-200)):
        half = 0.5 if log else abs(low) / 2
        low, high = (low - half, high + half) if half else (0, 1)
    if margin:
        unit = _step(high - low) / 5
        low = unit * math.floor(low / unit - 0.25) if low or log else 0
        high = unit * math.ceil(high / unit + 0.25)
    if not log:
        ticks = _even_ticks(low, high)
    else:
        ticks = _even_ticks(10**low, 10**high) if high - low < 0.8 else _log_ticks(low, high)
    labels = [compact(tick, max(map(abs, ticks))) for tick in ticks]
    return AxisScale(low, high, tuple(zip(map(math.log10, ticks) if log else ticks, labels)))


def _step(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / _MOST_STEPS))
    return next(n * power for n in (1, 2, 5, 10, 20) if span <= _MOST_STEPS * n * power)


def _even_ticks(low: float, high: float) -> list[float]:
    step = _step(high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    leads = (1, 2, 5) if high - low < 2 else (1, 3) if high - low < 3 else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / _MOST_STEPS))
    ticks = (lead * 10.0**power for power in powers for lead in leads)
    return [tick for tick in ticks if low - 1e-9 <= math.log10(tick) <= high + 1e-9]


SIDE = 1000
_MOST_POINTS = 250


class _Points(NamedTuple):
    """Each array has the rows x, y, low and high."""

    values: Floats
    positions: Floats

    @property
    def extent(self) -> tuple[float, float] | None:
        heights = self.positions[1:][np.isfinite(self.positions[1:])]
        return (float(heights.min()), float(heights.max())) if heights.size else None


def chart_shapes(chart: LineChart) -> dict[str, Any]:
    lines = [_points(line, chart) for line in chart.lines]
    across = _x_scale(chart, np.concatenate([[], *(line.positions[0] for line in lines)]))
    scales = _y_scales([line.extent for line in lines], chart.log_y)
    return {
        "x_ticks": [(100 * across.share(at), label) for at, label in across.ticks],
        "scales": [
            {
                "top": _height(scale.high, scales[0]),
                "bottom": _height(scale.low, scales[0]),
                "ticks": [(100 - 100 * scale.share(at), label) for at, label in scale.ticks],
            }
            for scale in scales
        ],
        "label_width": max(len(label) for scale in scales for _, label in scale.ticks),
        "lines": [
            _line_shapes(chart, place, line, across, scales[0]) for place, line in enumerate(lines)
        ],
    }


def _points(line: Line, chart: LineChart) -> _Points:
    rows = [np.asarray(row, np.float64) for row in (line.x, line.y, line.low, line.high)]
    values = np.array(np.broadcast_arrays(*rows)).reshape(4, -1)
    values = values[:, np.argsort(values[0], kind="stable")]
    is_log = np.array([[chart.log_x], *[[chart.log_y]] * 3])
    with np.errstate(divide="ignore", invalid="ignore"):
        positions = np.where(is_log, np.log10(values), values)
    positions[1:, ~np.isfinite(positions[1])] = np.nan
    kept = np.flatnonzero(np.isfinite(positions[0]))
    if len(kept) > _MOST_POINTS:
        across = positions[0, kept]
        wanted = np.linspace(across[0], across[-1], _MOST_POINTS)
        kept = kept[np.unique(np.searchsorted(across, wanted))]
    return _Points(values[:, kept], positions[:, kept])


def _x_scale(chart: LineChart, positions: Floats) -> AxisScale:
    if names := chart.x_names:
        ticks = tuple(
            (n, shortened(name, max(48 // len(names), 6))) for n, name in enumerate(names)
        )
        return AxisScale(-0.5, len(names) - 0.5, ticks)
    low, high = (positions.min(), positions.max()) if positions.size else (0, 1)
    from_zero = not chart.log_x and low > 0 and (low < high / 5 or not chart.markers)
    return axis_scale_for(0 if from_zero else low, high, chart.log_x, margin=chart.markers)


def _y_scales(extents: list[tuple[float, float] | None], log: bool) -> list[AxisScale]:
    """The widest first, and then one for whichever lines are left when others are hidden."""
    ends = {each if log else (min(each[0], 0), max(each[1], 0)) for each in extents if each}
    pairs = itertools.combinations_with_replacement(ends or [(0, 1)], 2)
    ranges = {(min(one[0], other[0]), max(one[1], other[1])) for one, other in pairs}
    widest = axis_scale_for(
        min(low for low, _ in ranges), max(high for _, high in ranges), log, True
    )
    others = {axis_scale_for(low, high, log, margin=True) for low, high in ranges} - {widest}
    return [widest, *sorted(others)]


def _height(position: Any, scale: AxisScale) -> Any:
    return np.round(SIDE - SIDE * scale.share(position), 3)


def _line_shapes(
    chart: LineChart, place: int, points: _Points, across: AxisScale, up: AxisScale
) -> dict[str, Any]:
    line, extent = chart.lines[place], points.extent
    x = np.round(SIDE * across.share(points.positions[0]), 1)
    y, low, high = _height(points.positions[1:], up)
    low[~np.isfinite(low) & np.isfinite(points.values[2])] = SIDE  # Below any log axis.
    style, shown = style_of(line, place), np.flatnonzero(np.isfinite(y))
    has_band = np.isfinite(low) & np.isfinite(high)
    marked = shown if style.marker else shown[:0]
    if len(marked) > 1 and not chart.markers:
        marked = shown[marked_points(x[shown].tolist(), place, len(chart.lines))]
    return {
        "name": line.name,
        "style": style,
        "path": "".join(f"M{_joined(x[run], y[run])}" for run in _runs(np.isfinite(y))),
        "band": "".join(
            f"M{_joined(x[run], high[run])} {_joined(x[run][::-1], low[run][::-1])}Z"
            for run in _runs(has_band)
        ),
        "bars": "".join(
            f"M{x[n]:g} {low[n]:g}V{high[n]:g}" for n in marked if has_band[n] and chart.markers
        ),
        "marks": list(zip(x[marked].tolist(), y[marked].tolist())),
        "data": {
            "hidden": bool(line.hidden),
            "extent": extent and _height(np.array(extent), up)[::-1].tolist(),
            "points": [
                [x[n], y[n], points.values[0, n], *map(_brief, points.values[1:, n])] for n in shown
            ],
        },
    }


def _runs(present: Bools) -> list[slice]:
    ends = np.flatnonzero(np.diff(present, prepend=False, append=False))
    return list(map(slice, ends[::2], ends[1::2]))


def _joined(x: Floats, y: Floats) -> str:
    return " ".join(f"{across:g},{down:g}" for across, down in zip(x.tolist(), y.tolist()))


def _brief(value: float) -> float | None:
    return float(f"{value:.7g}") if np.isfinite(value) else None


_SHADES = 24
_MOST_ROWS_NAMED = 24
_MOST_COLUMNS_NAMED = 7


def heat_shapes(heat: HeatMap) -> dict[str, Any]:
    shape = (len(heat.rows), len(heat.columns))
    values = np.array([np.reshape(each, shape) for each in heat.panels.values()], np.float64)
    values[np.isinf(values)] = np.nan
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    if heat.shares:
        low, high, form = 0, high or 1, ".1%" if high >= 0.1 else ".3%"
        darkness, middle = np.sqrt(values / high), high / 4
    else:
        form, middle = number_format(max(abs(low), abs(high)) / 3), (low + high) / 2
        darkness = (1 + (_SHADES - 1) * (values - low) / (high - low or 1)) / _SHADES
    are_written = shape[0] <= _MOST_ROWS_NAMED and shape[1] <= _MOST_COLUMNS_NAMED
    are_written &= not heat.shares
    row_stride = 1 if shape[0] <= _MOST_ROWS_NAMED else -(-shape[0] // 8)
    column_stride = -(-shape[1] // _MOST_COLUMNS_NAMED)
    return {
        "row_names": list(enumerate(heat.rows))[::row_stride],
        "column_names": list(enumerate(heat.columns))[::column_stride],
        "column_width": 100 * column_stride / shape[1],
        "height": max(shape[0] * (30 if are_written else 14), 60) if row_stride == 1 else 220,
        "are_written": are_written,
        "key": [f"{each:z{form}}".replace(".0%", "%") for each in (low, middle, high)],
        "panels": [
            {
                "name": name,
                "paths": _paths(shades),
                "darkness": shades.tolist(),
                "cells": [
                    ["" if each != each else f"{each:z{form}}" for each in row]
                    for row in cells.tolist()
                ],
            }
            for name, cells, shades in zip(heat.panels, values, np.nan_to_num(darkness))
        ],
    }


def _paths(darkness: Floats) -> list[tuple[float, str]]:
    strokes = defaultdict(list)
    for row, shades in enumerate(np.ceil(_SHADES * darkness - 1e-9).astype(int).tolist()):
        column = 0
        for shade, cells in itertools.groupby(shades):
            length = len(list(cells))
            strokes[shade].append(f"M{column} {row}.5h{length}")
            column += length
    return [(shade / _SHADES, "".join(path)) for shade, path in strokes.items() if shade]


_REACH, _PUSHES = 160, 30


def network_shapes(network: Network) -> dict[str, Any]:
    """A two-way edge is a plain line, and a one-way edge ends in an arrow."""
    matrix = np.asarray(network.matrix, np.float64)
    radius = float(np.clip(55 / np.sqrt(len(matrix)), 9, 15))
    points = _spread(np.asarray(network.points, np.float64), 3.4 * radius)
    edges = []
    for tail, head in np.argwhere(matrix):
        two_way = matrix[tail, head] == matrix[head, tail]
        if tail < head or not two_way:
            step = points[head] - points[tail]
            step *= (radius + 1) / (np.hypot(*step) or 1)
            ends = np.round([*points[tail] + step, *points[head] - step], 1).tolist()
            edges.append((ends, 0.3 + 0.8 * matrix[tail, head] / matrix.max(), not two_way))
    fit_inside = max(map(len, network.names)) <= 3
    nodes = [
        {
            "name": name,
            "label": shortened(name, 12),
            "at": np.round(points[place], 1).tolist(),
            "has_loop": matrix[place, place] > 0,
            "is_filled": place in network.filled,
        }
        for place, name in enumerate(network.names)
    ]
    return {"radius": radius, "edges": edges, "nodes": nodes, "fit_inside": fit_inside}


def _spread(points: Floats, gap: float) -> Floats:
    """Stretched to fill the square, and then pushed apart where they are closer than `gap`."""
    middle = (points.max(axis=0) + points.min(axis=0)) / 2
    points = 2 * _REACH * (points - middle) / np.maximum(np.ptp(points, axis=0), 0.5)
    for _ in range(_PUSHES):
        steps = points[:, np.newaxis] - points
        lengths = np.linalg.norm(steps, axis=2, keepdims=True).clip(1e-9)
        pushes = steps / lengths * np.maximum(gap - lengths, 0)
        points = np.clip(points + pushes.sum(axis=1) / 3, -_REACH, _REACH)
    return np.asarray(points)

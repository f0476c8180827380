"""Heat maps and small graphs as SVG shapes."""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.report.labels import number_format, shortened
from graphbandits.report.sections import HeatMap, Network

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

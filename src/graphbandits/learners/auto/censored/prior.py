"""Where `Auto` starts on a problem: the axis of the hidden value, and the kind of its shape."""

from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, read_only
from graphbandits.learners.auto.censored.shapes import (
    Hazards,
    PolyaTree,
    ShapeParams,
    new_hazards,
    new_polya_tree,
)
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.spec import AutoHints


class PriorParams(NamedTuple):
    """The constants of the first guess at the value."""

    long_grid: int = 136
    first_rung: int = 32
    shapes: ShapeParams = ShapeParams()


def shape_for(
    problem: CensoredProblem, edges: Floats, hints: AutoHints, params: PriorParams
) -> Hazards | PolyaTree:
    if problem.shows_values and problem.payoffs is None:
        return new_hazards(
            edges,
            hints.shape_prior,
            hints.kind_prior,
            from_top=problem.shows_high_values,
            params=params.shapes,
        )
    return new_polya_tree(edges, hints.shape_prior, hints.kind_prior, params.shapes)


class Axis(NamedTuple):
    """The scale on which the value is taken to be roughly logistic, and a first guess at it."""

    edges: Floats
    location: float
    noise: float
    least_noise: float
    most_noise: float
    lowest: float
    highest: float
    """The first and the last edge between cells."""
    first_stride: float = 0.0


def axis_for(problem: CensoredProblem, hints: AutoHints, params: PriorParams) -> Axis:
    cuts = problem.cuts
    if not hints.value_power or cuts[0] < 0:
        inner = (cuts - cuts[0]) / ((cuts[-1] - cuts[0]) or 1.0)
    else:
        inner = (cuts / (cuts[-1] or 1.0)) ** hints.value_power
        inner[cuts == 0] = -np.inf  # Nothing lies below 0, so 0 stands for all that would.
    edges = read_only(np.concatenate([[-np.inf], inner, [np.inf]]))
    usual = inner[(cuts < 0) | (cuts > 1e-300)]
    if len(usual) < 2:
        location = float(usual[0]) if len(usual) else 0.0
        return Axis(edges, location, 1.0, 1.0, 4.0, location, location)
    finest, ends = float(np.diff(usual).min()), (float(usual[0]), float(usual[-1]))
    location, spread = float(np.median(usual)), max(float(np.std(usual)), 0.7 * finest, 1e-12)
    noise, stride = spread, 0.0
    if hints.climbs and len(usual) > params.long_grid:
        location = float(usual[params.first_rung])
        noise, stride = min(spread, location / 3), location / 6
    return Axis(edges, location, noise, max(finest / 8, 1e-9 * spread), 4 * spread, *ends, stride)

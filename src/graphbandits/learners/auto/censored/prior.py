"""How `Auto` starts, and how it explores, on each kind of problem."""

from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, read_only
from graphbandits.learners.auto.censored.shapes import (
    Hazards,
    PolyaTree,
    new_hazards,
    new_polya_tree,
)
from graphbandits.problems import Approve, Bid, Custom, Dose, Price, Reserve, Stock, Timeout
from graphbandits.problems.censored import CensoredProblem

_LONG_GRID, _FIRST_RUNG = 136, 32


class Style(NamedTuple):
    """Leans and lucks multiply its doubt. A lean above 0 expects lower values."""

    centre_lean: float = 0.0
    centre_luck: float = 0.2
    tilt_lean: float = 0.0
    tilt_luck: float = 0.0
    lean_growth: float = 0.0
    """The tilts' lean grows as this power of t: a longer run repays more exploring."""
    survey: int = 0
    """The direction of the actions that show more, where a better one may hide among them."""
    alarm: float = 3.5
    """The log likelihood ratio that shows a jump, before an allowance for the run's length."""
    hidden_side: int = 0
    """The side of the action on which a jump may hide."""
    climbs: bool = False
    """Too high an action may cost far more than too low. So on a long grid it starts low, and it
    never plays much above the highest value that it has seen."""
    centre_prior: float = 4.0
    tilt_prior: float = 0.1
    kind_prior: float = 0.12
    plan_life: float = 3e-3
    """A plan that is reused repeats its luck, so a longer life is faster but explores less."""


# Bare yes-or-no answers need bolder exploring.
_ANSWERS = Style(
    centre_luck=0.6, tilt_luck=1.0, alarm=15.0, centre_prior=1.0, tilt_prior=1.5, kind_prior=0.4
)


def style_for(problem: CensoredProblem) -> Style:
    """A lean favours the actions that show more, or else the hope of a better payoff."""
    edges = problem.graph.edges
    survey = int(np.sign(len(edges.reveals(-1)) - len(edges.reveals(0))))
    match problem:
        case Stock():
            # Profit is concave, so no better level hides far away.
            return Style(
                centre_luck=0.1,
                tilt_lean=-0.7,
                alarm=5.0,
                hidden_side=1,
                climbs=True,
                kind_prior=0.03,
                plan_life=0.01,
            )
        case Timeout():
            return Style(tilt_lean=1.0, survey=survey, alarm=8.0)
        case Reserve():
            return Style(tilt_lean=1.1, survey=survey)
        case Bid() if problem.shows_values:
            return Style(
                centre_luck=0.1,
                tilt_lean=0.6,
                survey=survey,
                alarm=8.0,
                hidden_side=-1,
                tilt_prior=0.3,
            )
        case Bid():
            return _ANSWERS._replace(tilt_lean=0.2)
        case Price():
            return _ANSWERS._replace(tilt_lean=-0.2, lean_growth=0.3)
        case Approve():
            return Style(centre_lean=-0.3, centre_luck=0.0)
        case Dose():
            return _ANSWERS._replace(centre_luck=0.2, tilt_luck=0.2)
    seeing = Style(centre_luck=0.6, tilt_luck=0.5, tilt_prior=0.5, kind_prior=0.4)
    return (seeing if problem.shows_values else _ANSWERS)._replace(survey=survey)


def shape_for(problem: CensoredProblem, edges: Floats, style: Style) -> Hazards | PolyaTree:
    if problem.shows_values and not isinstance(problem, Custom):
        return new_hazards(
            edges, style.tilt_prior, style.kind_prior, from_top=isinstance(problem, Bid | Reserve)
        )
    return new_polya_tree(edges, style.tilt_prior, style.kind_prior)


class Axis(NamedTuple):
    """The scale on which the value is taken to be roughly logistic, and a first guess at it."""

    edges: Floats
    centre: float
    noise: float
    least_noise: float
    most_noise: float
    lowest: float
    highest: float
    """The first and the last edge between cells."""
    first_stride: float = 0.0


def axis_for(problem: CensoredProblem, style: Style) -> Axis:
    """Amounts are taken by their square root, and run times nearly by their logarithm."""
    cuts = problem.cuts
    if isinstance(problem, Approve | Dose) or cuts[0] < 0:
        inner = (cuts - cuts[0]) / ((cuts[-1] - cuts[0]) or 1.0)
    else:
        inner = (cuts / (cuts[-1] or 1.0)) ** (0.05 if isinstance(problem, Timeout) else 0.5)
        inner[cuts == 0] = -np.inf  # Nothing lies below 0, so 0 stands for all that would.
    edges = read_only(np.concatenate([[-np.inf], inner, [np.inf]]))
    usual = inner[(cuts < 0) | (cuts > 1e-300)]
    if len(usual) < 2:
        centre = float(usual[0]) if len(usual) else 0.0
        return Axis(edges, centre, 1.0, 1.0, 4.0, centre, centre)
    finest, ends = float(np.diff(usual).min()), (float(usual[0]), float(usual[-1]))
    centre, spread = float(np.median(usual)), max(float(np.std(usual)), 0.7 * finest, 1e-12)
    noise, stride = spread, 0.0
    if style.climbs and len(usual) > _LONG_GRID:
        centre = float(usual[_FIRST_RUNG])
        noise, stride = min(spread, centre / 3), centre / 6
    return Axis(edges, centre, noise, max(finest / 8, 1e-9 * spread), 4 * spread, *ends, stride)

"""How `Auto` starts, and how it explores, on each kind of problem."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, read_only
from graphbandits.problems import Approve, Bid, Dose, Price, Reserve, Stock, Timeout
from graphbandits.problems.hidden import ValueProblem


class Style(NamedTuple):
    """Leans and lucks are in standard errors. A lean above 0 expects lower values."""

    centre_lean: float = 0.0
    centre_luck: float = 0.05
    tilt_lean: float = 0.0
    tilt_luck: float = 0.15
    bold_lean: float = 0.0
    """In one round in √t, to find a better action that hides beyond the near ones."""
    centre_prior: float = 4.0
    tilt_prior: float = 0.5


# A lean favours the actions that show more. Bare yes-or-no answers need bolder exploring.
_ANSWERS = Style(centre_luck=0.6, tilt_luck=1.0, centre_prior=1.0, tilt_prior=1.5)
_LEANS = {Stock: -0.2, Price: -0.2, Bid: 0.2, Reserve: 0.2, Timeout: 0.6}


def style_for(problem: ValueProblem) -> Style:
    if isinstance(problem, Approve):
        return Style(centre_lean=-0.3, centre_luck=0.0, tilt_luck=0.0)
    if isinstance(problem, Dose):
        return _ANSWERS._replace(centre_luck=0.2, tilt_luck=0.2)
    style = Style() if problem.shows_values else _ANSWERS
    for kind, lean in _LEANS.items():
        if isinstance(problem, kind):
            # Profit is concave in the stock level, so no better level hides far away.
            return style._replace(
                tilt_lean=lean, bold_lean=0.0 if kind is Stock else math.copysign(1.5, lean)
            )
    return style._replace(centre_luck=0.6, tilt_luck=max(style.tilt_luck, 0.5))


class Axis(NamedTuple):
    """The scale on which the value is taken to be roughly logistic, and a first guess at it."""

    edges: Floats
    centre: float
    noise: float
    least_noise: float


def axis_for(problem: ValueProblem) -> Axis:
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
        return Axis(edges, float(usual[0]) if len(usual) else 0.0, 1.0, 1.0)
    noise = max(float(np.std(usual)), 0.7 * float(np.diff(usual).min()), 1e-12)
    return Axis(edges, float(np.median(usual)), noise, max(np.diff(usual).min() / 8, 1e-9 * noise))

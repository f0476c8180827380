"""Finding the bound for a learner."""

from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.validation import MOST_ROUNDS, true_or_false, whole_number
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.measures.clock import clock_for
from graphbandits.learners import Auto
from graphbandits.learners.base import Learner, Setting, checked_learner
from graphbandits.theory.bounds import adversarial, stochastic
from graphbandits.theory.bounds.terms import BoundTerms, NoBoundError, Sizes
from graphbandits.theory.fit import fits

_ADVERSARIAL = adversarial.BOUNDS
_BOUNDS = _ADVERSARIAL | stochastic.BOUNDS


def regret_bound(
    learner: Learner,
    graph: FeedbackGraph,
    horizon: int,
    *,
    tell_horizon: bool = True,
    seconds: float = 2,
) -> float:
    """A proved bound on expected regret against the best fixed arm, for losses in [0, 1].

    It holds for any losses that do not react to the learner. For the UCB learners and
    `AlphaSample` they must be independent from round to round, with fixed means. It may exceed
    the horizon, which is a bound too. Where none is proved, a `ValueError` says why.

    Args:
        tell_horizon: False gives the bound for a learner that is not told the horizon.
        seconds: The time to spend on the graph's measures. Their proven upper bounds are used.

    >>> import graphbandits as gb
    >>> round(gb.regret_bound(gb.Hedge(), gb.graphs.full(10), 10_000))
    107
    """
    if not isinstance(graph, FeedbackGraph):
        raise TypeError(f"expected a gb.Graph, not a {type(graph).__name__}")
    horizon = whole_number("horizon", horizon, most=MOST_ROUNDS)
    setting = Setting(graph, horizon if true_or_false("tell_horizon", tell_horizon) else None)
    sizes = Sizes(graph, clock_for(seconds).left)
    return float(bound_curve(checked_learner(learner), setting, sizes, np.array([horizon]))[0])


def has_bound(learner: Learner, independent: bool, on_problem: bool) -> bool:
    """`independent` says whether losses are independent over rounds, with fixed means."""
    if isinstance(learner, Auto) and (on_problem or not learner.explore):  # It has no guard then.
        return False
    return type(learner) in (_BOUNDS if independent else _ADVERSARIAL)


def bound_curve(learner: Learner, setting: Setting, sizes: Sizes, rounds: Any) -> Floats:
    """The bound after each of some rounds."""
    if type(learner) not in _BOUNDS:  # A subclass may play differently.
        names = ", ".join(kind.__name__ for kind in _BOUNDS)
        raise NoBoundError(f"no bound is stated for {learner.label}; there are bounds for {names}")
    if isinstance(learner, Auto) and not learner.explore:
        raise NoBoundError(f"{learner.label} has no bound, since it may never try the best arm")
    if not fits(learner, setting):
        raise NoBoundError(f"{learner.label} has no bound on a graph that does not meet its needs")
    run = BoundTerms(learner, setting, sizes, np.asarray(rounds, np.float64))
    return _BOUNDS[type(learner)](run)

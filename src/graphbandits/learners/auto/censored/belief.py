"""The forecast of one hidden value: a shaped regression, and two distribution-free estimates.

They are weighted by fixed share, on the probability that each gave to the interval that was seen.
"""

from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cells, zeros
from graphbandits.core.rng import Rng
from graphbandits.learners.auto.censored.forecast import (
    Axis,
    CentreModel,
    ForecastParams,
    new_forecast,
    shape_for,
)
from graphbandits.learners.auto.censored.histogram import (
    Histogram,
    ProductLimit,
    even_prior,
    new_histogram,
    new_product_limit,
)
from graphbandits.learners.auto.censored.rates import Rates, has_rates, new_rates
from graphbandits.learners.auto.censored.shapes import Hazards, PolyaTree, ShapeParams
from graphbandits.learners.auto.fixed_share import FixedShare, new_fixed_share
from graphbandits.learners.auto.interactions import SelectorParams, new_interaction_selector
from graphbandits.problems.censored import CensoredProblem


class BeliefParams(NamedTuple):
    """The constants of the forecast of a hidden value."""

    # The histograms' least steps. One hardly forgets, and the other follows a jump at once.
    slow_step: float = 2e-4
    quick_step: float = 0.03
    # Their prior weights, where the regression's is 1.
    slow_prior: float = 0.05
    quick_prior: float = 0.01
    # A yes or a no shows so little that the quick one needs far longer, and is the better for it.
    yes_or_no_step: float = 1e-3
    yes_or_no_prior: float = 0.1
    # Fixed share.
    rate: float = 0.6
    share: float = 0.005
    shape: ShapeParams = ShapeParams()
    selector: SelectorParams = SelectorParams()
    forecast: ForecastParams = ForecastParams()


class BeliefCells(NamedTuple):
    """The regression's view of the round in hand."""

    location: Floats
    std: Floats
    """Of the location."""
    scale: Floats
    kind: Floats


class Belief(NamedTuple):
    """The regression is the first member."""

    forecast: CentreModel
    shape: Hazards | PolyaTree
    slow: ProductLimit | Rates | Histogram
    quick: Histogram
    members: FixedShare
    now: BeliefCells
    below: Floats
    """The chance of the cells before each, as of the last `fill`."""

    def predict(self, echoes: Floats, numbers: Floats, levels: Floats, kind: int) -> None:
        now = self.now
        now.location[0], now.std[0], now.scale[0] = self.forecast.predict(echoes, numbers, levels)
        now.kind[0] = kind

    @not_inlined
    def fill(self, is_alone: bool, shift: float, optimism: float, noise: float, rng: Rng) -> None:
        """By all the members, or if `is_alone` by the slow one at its most hopeful.

        The centre moves by `shift` standard errors, and the shape as in its own `fill`.
        """
        now, weights, below = self.now, self.members.weights, self.below
        own = 0.0 if is_alone else weights[0]
        slow = 1.0 if is_alone else weights[1]
        location = now.location[0] + shift * now.std[0]
        self.shape.fill(int(now.kind[0]), location, now.scale[0], optimism, noise, rng)
        for edge in range(1, len(below) - 1):
            below[edge] = own * self.shape.below[edge] + (1.0 - own - slow) * self.quick.below[edge]
            below[edge] += slow * self.slow.hopeful(edge, shift - optimism, is_alone)

    @not_inlined
    def learn(self, t: int, levels: Floats, first: int, stop: int, is_full: bool) -> None:
        """After `predict`. Unless `is_full`, only the regression learns, which is quick."""
        forecast, shape = self.forecast, self.shape
        location, scale, kind = self.now.location[0], self.now.scale[0], int(self.now.kind[0])
        low, high = shape.edges[first], shape.edges[stop]
        if is_full:
            self.members.likelihoods[0] = shape.learn(kind, location, scale, first, stop)
            shape.corrections.finish_round(t, kind)
            self.members.likelihoods[1] = self.slow.learn(first, stop)
            self.members.likelihoods[2] = self.quick.learn(first, stop)
            self.members.learn()
        forecast.learn(t, levels, scale, (low - location) / scale, (high - location) / scale)
        if forecast.chase(t, location, scale, low, high):
            for group in range(2):
                shape.corrections.fade(group, 0.3)


def new_belief(
    problem: CensoredProblem, axis: Axis, features: int, columns: int, params: BeliefParams
) -> Belief:
    hints, selector = problem.hints(), new_interaction_selector(columns, 0, params.selector)
    below = zeros(len(axis.edges))
    below[-1] = 1.0
    prior, quick_step = [1.0, params.slow_prior, params.quick_prior], params.quick_step
    slow: ProductLimit | Rates | Histogram = new_histogram(axis.edges, params.slow_step)
    if problem.shows_values and problem.payoffs is None:
        slow = new_product_limit(axis.edges, problem.shows_high_values, params.slow_step)
    elif has_rates(problem):
        slow = new_rates(even_prior(axis.edges), not problem.shows_high_values, params.slow_step)
        prior[2], quick_step = params.yes_or_no_prior, params.yes_or_no_step
    return Belief(
        forecast=new_forecast(axis, hints, features, selector, params.forecast),
        shape=shape_for(problem, axis.edges, hints, params.shape),
        slow=slow,
        quick=new_histogram(axis.edges, quick_step),
        members=new_fixed_share(prior, params.rate, params.share),
        now=cells(BeliefCells),
        below=below,
    )

"""One round of `Auto` on a problem: encode the features, forecast, reshape, and plan."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.rng import Rng
from graphbandits.core.validation import whole_number
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.censored.forecast import (
    ECHOES,
    Forecast,
    ForecastParams,
    PriorParams,
    axis_for,
    new_forecast,
    shape_for,
)
from graphbandits.learners.auto.censored.regression import (
    RegressionParams,
    new_interaction_selector,
    scattered,
)
from graphbandits.learners.auto.censored.shapes import (
    FIRST_KIND,
    KINDS,
    NO_KIND,
    Hazards,
    PolyaTree,
)
from graphbandits.learners.base import Setting
from graphbandits.learners.censored.planner import (
    PiecewisePlanner,
    TablePlanner,
    ValueCells,
    best_among,
    best_of,
    new_cells,
    new_planner,
)
from graphbandits.learners.contextual.encoder import CALENDAR, Encoder, new_encoder
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.spec import AutoHints


class CensoredAutoParams(NamedTuple):
    """The constants of `CensoredAuto`."""

    category_prior: float = 0.03
    probe_rate: float = 0.6  # Over √t.
    probe_budget: float = 0.5  # Of the best expected payoff.
    rounds_all_used: int = 10_000
    step_budget: float = 0.08  # Of the best expected payoff, over √t.
    prior: PriorParams = PriorParams()
    regression: RegressionParams = RegressionParams()
    forecast: ForecastParams = ForecastParams()


class PlanCache(NamedTuple):
    """The actions planned for recent forecasts, for reuse when one comes again."""

    keys: Ints
    expiries: Ints
    arms: Ints
    life: float
    """How long a plan is kept, as a share of the rounds so far."""

    def recall(self, key: int, t: int) -> int:
        """Arm 0 is never kept, and stands for none."""
        place = scattered(key, len(self.keys))
        return int(self.arms[place]) if self.keys[place] == key and t < self.expiries[place] else 0

    def keep(self, key: int, t: int, arm: int) -> None:
        place = scattered(key, len(self.keys))
        if arm and t >= self.expiries[place]:
            self.keys[place] = key
            self.expiries[place] = t + int(self.life * t)
            self.arms[place] = arm


def new_plans(life: float) -> PlanCache:
    keys, expiries, arms = zeros((3, 4096), np.int64)
    return PlanCache(keys, expiries, arms, life)


@kernel
def extended_key(key: int, kind: int, location: float, scale: float) -> int:
    """Forecasts share a key if their scales and centres are within about an eighth of a scale."""
    rounded = np.float64(scale).view(np.int64) >> 49 << 49
    steps = int(8.0 * location / np.int64(rounded).view(np.float64))
    return int(((key * 64 + kind) * 1_000_003 + steps) * 32_771 + (rounded >> 49))


PERIODS = (5, 6, 7, 12, 24)
"""The cycles that it looks for in the rounds' own numbers."""
MOST_FEATURES = 2_000


class CensoredAutoState(NamedTuple):
    """A decision's notes hold the scaled features, their levels, and each forecast's echoes."""

    encoder: Encoder
    forecasts: tuple[Forecast, ...]
    shapes: tuple[Hazards | PolyaTree, ...]
    cells: ValueCells
    planner: PiecewisePlanner | TablePlanner
    hints: AutoHints
    probe_side: int
    """The direction of the actions that show more, or 0 if it does not probe them."""
    columns: int
    expected_payoffs: Floats
    distributions: Floats
    """For each hidden value, the centre and the scale behind the last choice."""
    plans: PlanCache
    reuses_plans: bool
    has_blind_arm: bool
    """Whether the first arm shows nothing, as stocking nothing or declining does."""
    look_due: Ints
    """The round by which it leaves a blind arm, to see whether things have changed."""
    last_look: Ints
    highest_arm: Ints
    """For a style that climbs."""
    params: CensoredAutoParams

    def choose(self, turn: Turn) -> int:
        features = len(turn.context)
        numbers, levels = turn.notes[:features], turn.notes[features : features + self.columns]
        key = self.forecast_values(turn, numbers, levels)
        probes = (
            self.probe_side != 0
            and turn.rng.uniform() ** 2 * (turn.t + 400) < self.params.probe_rate**2
        )
        is_routine = self.reuses_plans and not probes and not turn.available.is_on()
        arm = self.plans.recall(key, turn.t) if is_routine else 0
        if not arm:
            arm = self.plan(turn, numbers, levels)
            if is_routine:
                self.plans.keep(key, turn.t, arm)
        return self.look_further(arm, probes, turn)

    def forecast_values(self, turn: Turn, numbers: Floats, levels: Floats) -> int:
        """Fill in the notes and `distributions`, and return the forecasts' key."""
        features, columns, key = len(numbers), self.columns, 0
        if features:
            self.encoder.encode(turn.context, numbers, levels[: columns - len(PERIODS)])
        for cycle in range(len(PERIODS)):
            levels[columns - len(PERIODS) + cycle] = turn.t % PERIODS[cycle]
        for place in range(len(self.forecasts)):
            forecast = self.forecasts[place]
            for feature in range(features):
                if self.encoder.has_categories[feature]:
                    forecast.selector.enlist(feature, self.params.category_prior)
            for echo in range(ECHOES):
                turn.notes[features + columns + place * ECHOES + echo] = forecast.echoes[echo]
            location, std, scale = forecast.predict(forecast.echoes, numbers, levels)
            location += std * (
                self.hints.mean_noise_scale * turn.rng.normal() - self.hints.mean_optimism
            )
            self.distributions[place, 0], self.distributions[place, 1] = location, scale
            key = extended_key(key, self.kind(place, numbers, levels), location, scale)
        return key

    def look_further(self, arm: int, probes: bool, turn: Turn) -> int:
        """The planned arm, or one that shows more."""
        if probes:
            arm, self.last_look[0] = turn.available.nearest(self.probe(arm, turn.rng)), turn.t
        if self.has_blind_arm and not arm and turn.t >= self.look_due[0]:
            arm, self.last_look[0] = self.best(turn, 1), turn.t
        if arm:
            self.look_due[0] = turn.t + 2 + int(math.sqrt(turn.t))
        return int(arm)

    @not_inlined
    def plan(self, turn: Turn, numbers: Floats, levels: Floats) -> int:
        optimism = (
            self.hints.shape_optimism
            * min(max(turn.t / 1000, 1.0), 200.0) ** self.hints.optimism_growth
        )
        for arm in range(len(self.expected_payoffs)):
            self.expected_payoffs[arm] = 0.0
        for place in range(len(self.shapes)):
            shape, kind = self.shapes[place], self.kind(place, numbers, levels)
            location, scale = self.distributions[place, 0], self.distributions[place, 1]
            shape.fill(kind, location, scale, optimism, self.hints.shape_noise_scale, turn.rng)
            typical = self.cells.typical[place]
            self.planner.add_expected_payoffs(
                shape.below, typical, turn.context, place, self.expected_payoffs
            )
        if self.hints.climbs and self.highest_arm[0]:
            for arm in range(self.highest_arm[0] + 1, len(self.expected_payoffs)):
                self.expected_payoffs[arm] = (
                    self.expected_payoffs[arm - 1] - 1.0 - abs(self.expected_payoffs[0])
                )
        best = self.best(turn, 0)
        return self.step_up(best, turn) if self.hints.climbs else best

    def step_up(self, best: int, turn: Turn) -> int:
        """Only the next level shows whether it pays, so it is tried more the less it would cost."""
        if best + 1 >= min(len(self.expected_payoffs), self.highest_arm[0] + 1):
            return best
        gap, budget = (
            self.expected_payoffs[best] - self.expected_payoffs[best + 1],
            self.params.step_budget * abs(self.expected_payoffs[best]),
        )
        is_tried = turn.rng.uniform() * (gap * math.sqrt(turn.t) + 4.0 * budget) < budget
        return best + int(is_tried and turn.available.allows(best + 1))

    def best(self, turn: Turn, first: int) -> int:
        if turn.available.is_on():
            return best_among(self.expected_payoffs, first, turn.available.allowed)
        return best_of(self.expected_payoffs, first)

    def probe(self, best: int, rng: Rng) -> int:
        """Some steps toward the actions that show more: mostly a few, and never at a great cost."""
        arm, least = (
            best,
            self.expected_payoffs[best]
            - self.params.probe_budget * abs(self.expected_payoffs[best]),
        )
        for step in range(int(len(self.expected_payoffs) ** rng.uniform())):
            further = arm + self.probe_side
            if not 0 <= further < len(self.expected_payoffs) or (
                step and self.expected_payoffs[further] < least
            ):
                break
            arm = further
        return arm

    def kind(self, place: int, numbers: Floats, levels: Floats) -> int:
        """Rounds differ in kind by the first column that was found to matter."""
        column = self.forecasts[place].selector.leader[0]
        if column < 0 or levels[column] < 0:
            return NO_KIND
        if column < len(numbers) and self.encoder.is_binned[column]:
            return FIRST_KIND + min(max(int(KINDS / 2 + 10.0 * numbers[column]), 0), KINDS - 1)
        return FIRST_KIND + int(levels[column]) % KINDS

    def update(self, feedback: Feedback) -> None:
        features, columns, notes = len(feedback.context), self.columns, feedback.notes
        numbers, levels = notes[:features], notes[features : features + columns]
        # Late in a run without features, some rounds are plenty for the shape, the costliest part.
        is_look = feedback.t == self.last_look[0]
        uses_all = is_look or features > 0
        learns_shape = (
            uses_all or feedback.rng.uniform() ** 2 * feedback.t < self.params.rounds_all_used
        )
        for place in range(len(self.forecasts)):
            forecast, shape = self.forecasts[place], self.shapes[place]
            low = feedback.second_low if place else feedback.low
            high = feedback.second_high if place else feedback.high
            first, stop = self.cells.span(place, low, high)
            highest = self.cells.holding(2.0 * low)
            self.highest_arm[0] = max(self.highest_arm[0], highest, 1)
            if is_look and stop == len(shape.edges) - 1:
                self.look_due[0] = 0  # A forced look that went well is followed by another.
            echoes = notes[features + columns + place * ECHOES :]
            location, _, scale = forecast.predict(echoes, numbers, levels)
            if learns_shape:
                kind = self.kind(place, numbers, levels)
                shape.learn(kind, location, scale, first, stop)
                shape.corrections.finish_round(feedback.t, kind)
            low, high = (
                (shape.edges[first] - location) / scale,
                (shape.edges[stop] - location) / scale,
            )
            forecast.learn(feedback.t, levels, scale, low, high)
            if forecast.chase(feedback.t, location, scale, shape.edges[first], shape.edges[stop]):
                for group in range(2):
                    shape.corrections.fade(group, 0.3)


def new_censored_state(
    problem: CensoredProblem, features: int, params: CensoredAutoParams
) -> CensoredAutoState:
    whole_number("the number of features for Auto", features, 0, MOST_FEATURES)
    hints = problem.hints()
    edges = problem.graph.edges
    side = int(np.sign(len(edges.reveals(-1)) - len(edges.reveals(0))))
    axis = axis_for(problem, hints, params.prior)
    columns, amounts = _columns(features), problem.amounts
    selector = [
        new_interaction_selector(columns - len(PERIODS), len(PERIODS), params.regression)
        for _ in range(problem.depth)
    ]
    cells = new_cells(problem)
    lowest = cells.typical[0, 0] if problem.cuts[0] else 0.0
    shown = {problem.rules.bounds(amounts[0], value) for value in (lowest, cells.typical[0, -1])}
    return CensoredAutoState(
        encoder=new_encoder(features),
        forecasts=tuple(
            new_forecast(axis, hints, features, each, params.forecast) for each in selector
        ),
        shapes=tuple(shape_for(problem, axis.edges, hints, params.prior) for _ in selector),
        cells=cells,
        planner=new_planner(problem),
        hints=hints,
        probe_side=side if hints.probes else 0,
        columns=columns,
        expected_payoffs=zeros(len(amounts)),
        distributions=zeros((problem.depth, 2)),
        plans=new_plans(hints.plan_life),
        reuses_plans=not problem.terms,
        has_blind_arm=len(shown) == 1 and len(amounts) > 1,
        look_due=zeros(1, np.int64),
        last_look=zeros(1, np.int64),
        highest_arm=zeros(1, np.int64),
        params=params,
    )


def _columns(features: int) -> int:
    return features + len(CALENDAR) * bool(features) + len(PERIODS)


def censored_explanation(state: CensoredAutoState, setting: Setting) -> str:
    return " ".join(_sentences(state, setting))


def _sentences(state: CensoredAutoState, setting: Setting) -> Iterator[str]:
    problem, forecast = setting.problem, state.forecasts[0]
    assert isinstance(problem, CensoredProblem)
    yield (
        f"Auto models the {problem.value_name} itself, from all that each outcome showed of it, "
        f"and picks the {problem.action_name} with the best expected {problem.payoff_name}."
    )
    if not state.distributions[0, 1]:
        return
    yield problem.forecast_in_words(state.shapes[0].below, state.cells.typical[0])
    names = [*_feature_names(setting), *(f"a cycle of {period} rounds" for period in PERIODS)]
    groups = forecast.selector.columns[forecast.selector.enlisted[: forecast.selector.size[0]]]
    if len(groups):
        found = (" by ".join(dict.fromkeys(names[column] for column in each)) for each in groups)
        yield f"It allows for {'; '.join(found)}."


def _feature_names(setting: Setting) -> list[str]:
    terms = setting.problem.terms if setting.problem else ()
    given = setting.feature_names or range(setting.features - len(terms))
    calendar = [f"the {name}" for name in CALENDAR] * bool(setting.features)
    return [*(f"feature {name!r}" for name in given), *terms, *calendar]


@dataclass(frozen=True)
class CensoredAuto(AutoLearner):
    """`Auto` on a problem with a hidden value. The problem's `hints` add to its constants."""

    params: CensoredAutoParams = field(default_factory=CensoredAutoParams)

    def start(self, setting: Setting) -> State:
        assert isinstance(setting.problem, CensoredProblem)
        return new_censored_state(setting.problem, setting.features, self.params)

    def notes(self, setting: Setting) -> int:
        assert isinstance(setting.problem, CensoredProblem)
        return setting.features + _columns(setting.features) + ECHOES * setting.problem.depth

    def explain(self, setting: Setting, state: Any) -> str:
        return censored_explanation(state, setting)

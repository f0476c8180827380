"""One round of `Auto` on a problem: encode the features, forecast, reshape, and plan."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.rng import Rng
from graphbandits.core.validate import whole_number
from graphbandits.learners.auto.values.forecast import ECHOES, Forecast, new_forecast
from graphbandits.learners.auto.values.halves import Halves
from graphbandits.learners.auto.values.hazards import Hazards
from graphbandits.learners.auto.values.plans import Plans, extended_key, new_plans
from graphbandits.learners.auto.values.scouts import new_scouts
from graphbandits.learners.auto.values.styles import Style, axis_for, shape_for, style_for
from graphbandits.learners.auto.values.tilts import FIRST_KIND, KINDS, NO_KIND
from graphbandits.learners.contextual.encoder import CALENDAR, Encoder, new_encoder
from graphbandits.learners.hidden.planner import (
    Cells,
    Sided,
    Tabled,
    best_among,
    best_of,
    new_cells,
    new_planner,
)
from graphbandits.problems.hidden import ValueProblem

PERIODS = (5, 6, 7, 12, 24)
"""The cycles that it looks for in the rounds' own numbers."""
MOST_FEATURES = 2_000
_CATEGORY_PRIOR = 0.03
_SURVEY_RATE = 0.6  # Over √t.
_SURVEY_BUDGET = 0.5  # Of the best expected payoff.
_ROUNDS_ALL_USED = 10_000
_STEP_BUDGET = 0.08  # Of the best expected payoff, over √t.


class ValueState(NamedTuple):
    """A decision's notes hold the scaled features, their levels, and each forecast's echoes."""

    encoder: Encoder
    forecasts: tuple[Forecast, ...]
    shapes: tuple[Hazards | Halves, ...]
    cells: Cells
    planner: Sided | Tabled
    style: Style
    columns: int
    worth: Floats
    laws: Floats
    """For each hidden value, the centre and the scale behind the last choice."""
    plans: Plans
    reuses_plans: bool
    has_blind_arm: bool
    """Whether the first arm shows nothing, as stocking nothing or declining does."""
    look_due: Ints
    """The round by which it leaves a blind arm, to see whether things have changed."""
    last_look: Ints
    highest_arm: Ints
    """For a style that climbs."""

    def choose(self, turn: Turn) -> int:
        features = len(turn.context)
        numbers, levels = turn.notes[:features], turn.notes[features : features + self.columns]
        key = self.foresee(turn, numbers, levels)
        surveys = (
            self.style.survey != 0 and turn.rng.uniform() ** 2 * (turn.t + 400) < _SURVEY_RATE**2
        )
        is_routine = self.reuses_plans and not surveys and not turn.available.is_on()
        arm = self.plans.recall(key, turn.t) if is_routine else 0
        if not arm:
            arm = self.plan(turn, numbers, levels)
            if is_routine:
                self.plans.keep(key, turn.t, arm)
        return self.look_further(arm, surveys, turn)

    def foresee(self, turn: Turn, numbers: Floats, levels: Floats) -> int:
        """Fill in the notes and `laws`, and return the laws' key."""
        features, columns, key = len(numbers), self.columns, 0
        if features:
            self.encoder.encode(turn.context, numbers, levels[: columns - len(PERIODS)])
        for cycle in range(len(PERIODS)):
            levels[columns - len(PERIODS) + cycle] = turn.t % PERIODS[cycle]
        for place in range(len(self.forecasts)):
            forecast = self.forecasts[place]
            for feature in range(features):
                if self.encoder.has_categories[feature]:
                    forecast.scouts.enlist(feature, _CATEGORY_PRIOR)
            for echo in range(ECHOES):
                turn.notes[features + columns + place * ECHOES + echo] = forecast.echoes[echo]
            centre, doubt, scale = forecast.predict(forecast.echoes, numbers, levels)
            centre += doubt * (self.style.centre_luck * turn.rng.normal() - self.style.centre_lean)
            self.laws[place, 0], self.laws[place, 1] = centre, scale
            key = extended_key(key, self.kind(place, numbers, levels), centre, scale)
        return key

    def look_further(self, arm: int, surveys: bool, turn: Turn) -> int:
        """The planned arm, or one that shows more."""
        if surveys:
            arm, self.last_look[0] = turn.available.nearest(self.survey(arm, turn.rng)), turn.t
        if self.has_blind_arm and not arm and turn.t >= self.look_due[0]:
            arm, self.last_look[0] = self.best(turn, 1), turn.t
        if arm:
            self.look_due[0] = turn.t + 2 + int(math.sqrt(turn.t))
        return int(arm)

    @not_inlined
    def plan(self, turn: Turn, numbers: Floats, levels: Floats) -> int:
        lean = self.style.tilt_lean * min(max(turn.t / 1000, 1.0), 200.0) ** self.style.lean_growth
        for arm in range(len(self.worth)):
            self.worth[arm] = 0.0
        for place in range(len(self.shapes)):
            shape, kind = self.shapes[place], self.kind(place, numbers, levels)
            centre, scale = self.laws[place, 0], self.laws[place, 1]
            shape.fill(kind, centre, scale, lean, self.style.tilt_luck, turn.rng)
            typical = self.cells.typical[place]
            self.planner.add_worth(shape.below, typical, turn.context, place, self.worth)
        if self.style.climbs and self.highest_arm[0]:
            for arm in range(self.highest_arm[0] + 1, len(self.worth)):
                self.worth[arm] = self.worth[arm - 1] - 1.0 - abs(self.worth[0])
        best = self.best(turn, 0)
        return self.step_up(best, turn) if self.style.climbs else best

    def step_up(self, best: int, turn: Turn) -> int:
        """Only the next level shows whether it pays, so it is tried more the less it would cost."""
        if best + 1 >= min(len(self.worth), self.highest_arm[0] + 1):
            return best
        gap, budget = self.worth[best] - self.worth[best + 1], _STEP_BUDGET * abs(self.worth[best])
        is_tried = turn.rng.uniform() * (gap * math.sqrt(turn.t) + 4.0 * budget) < budget
        return best + int(is_tried and turn.available.allows(best + 1))

    def best(self, turn: Turn, first: int) -> int:
        if turn.available.is_on():
            return best_among(self.worth, first, turn.available.allowed)
        return best_of(self.worth, first)

    def survey(self, best: int, rng: Rng) -> int:
        """Some steps toward the actions that show more: mostly a few, and never at a great cost."""
        arm, least = best, self.worth[best] - _SURVEY_BUDGET * abs(self.worth[best])
        for step in range(int(len(self.worth) ** rng.uniform())):
            further = arm + self.style.survey
            if not 0 <= further < len(self.worth) or (step and self.worth[further] < least):
                break
            arm = further
        return arm

    def kind(self, place: int, numbers: Floats, levels: Floats) -> int:
        """Rounds differ in kind by the first column that was found to matter."""
        column = self.forecasts[place].scouts.leader[0]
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
        learns_shape = uses_all or feedback.rng.uniform() ** 2 * feedback.t < _ROUNDS_ALL_USED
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
            centre, _, scale = forecast.predict(echoes, numbers, levels)
            if learns_shape:
                kind = self.kind(place, numbers, levels)
                shape.learn(kind, centre, scale, first, stop)
                shape.tilts.finish_round(feedback.t, kind)
            low, high = (shape.edges[first] - centre) / scale, (shape.edges[stop] - centre) / scale
            forecast.learn(feedback.t, levels, scale, low, high)
            if forecast.chase(feedback.t, centre, scale, shape.edges[first], shape.edges[stop]):
                for group in range(2):
                    shape.tilts.fade(group, 0.3)


def value_notes(problem: ValueProblem, features: int) -> int:
    return features + _columns(features) + ECHOES * problem.depth


def new_value_state(problem: ValueProblem, features: int) -> ValueState:
    whole_number("the number of features for Auto", features, 0, MOST_FEATURES)
    style = style_for(problem)
    axis = axis_for(problem, style)
    columns, amounts = _columns(features), problem.amounts
    scouts = [new_scouts(columns - len(PERIODS), len(PERIODS)) for _ in range(problem.depth)]
    cells = new_cells(problem)
    lowest = cells.typical[0, 0] if problem.cuts[0] else 0.0
    shown = {problem.rules.bounds(amounts[0], value) for value in (lowest, cells.typical[0, -1])}
    return ValueState(
        encoder=new_encoder(features),
        forecasts=tuple(new_forecast(axis, style, features, each) for each in scouts),
        shapes=tuple(shape_for(problem, axis.edges, style) for _ in scouts),
        cells=cells,
        planner=new_planner(problem),
        style=style,
        columns=columns,
        worth=zeros(len(amounts)),
        laws=zeros((problem.depth, 2)),
        plans=new_plans(style.plan_life),
        reuses_plans=not problem.terms,
        has_blind_arm=len(shown) == 1 and len(amounts) > 1,
        look_due=zeros(1, np.int64),
        last_look=zeros(1, np.int64),
        highest_arm=zeros(1, np.int64),
    )


def _columns(features: int) -> int:
    return features + len(CALENDAR) * bool(features) + len(PERIODS)

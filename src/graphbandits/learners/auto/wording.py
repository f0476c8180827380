"""What `Auto` on a problem says of its forecasts."""

import math
from collections.abc import Sequence

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.learners.auto.demand.inputs import Effect
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import CALENDAR
from graphbandits.learners.forecast import Forecast, ForecastReport, Reported
from graphbandits.problems.censored import CensoredProblem

_MOST_EFFECTS = 8
_SOURCES = {
    Effect.TREND: "the trend",
    Effect.LATELY: "the last few periods",
    Effect.WEEKDAY: "the weekday",
    Effect.HOUR: "the hour",
    Effect.SEASON: "the time of year",
    Effect.MONTH_DAYS: "this month's weekdays and Easter",
    Effect.DAY_OF_YEAR: "this day in earlier years",
    Effect.PATTERNS: "cycles, and features in combination",
    Effect.CLOSURE: "the chance of no demand at all",
    Effect.OTHER_SERIES: "the other series",
}


def _feature_names(setting: Setting) -> list[str]:
    terms = setting.problem.terms if setting.problem else ()
    given = setting.feature_names or range(setting.features - len(terms))
    return [*(f"feature {name!r}" for name in given), *terms]


def _column_names(setting: Setting) -> list[str]:
    return [
        *_feature_names(setting),
        *[f"the {name}" for name in CALENDAR] * bool(setting.features),
    ]


def problem_explanation(
    setting: Setting, report: ForecastReport, groups: Sequence[Sequence[int]], cycles: Sequence[int]
) -> str:
    """`groups` are of the columns that were found to matter. The cycles are the last columns."""
    problem = setting.problem
    assert isinstance(problem, CensoredProblem)
    said = [
        f"Auto models the {problem.value_name} itself, from all that each outcome showed of it, "
        f"and picks the {problem.action_name} with the best expected {problem.payoff_name}."
    ]
    if report.numbers.any():
        said.append(f"It last {problem.forecast_in_words(Forecast(report.numbers))}.")
    names = [*_column_names(setting), *(f"a cycle of {cycle} rounds" for cycle in cycles)]
    if groups:
        found = (" by ".join(dict.fromkeys(names[column] for column in each)) for each in groups)
        said.append(f"It allows for {'; '.join(found)}.")
    return " ".join(said)


def _largest(effects: Floats, least: float) -> list[int]:
    order = np.argsort(-np.abs(effects), kind="stable")[:_MOST_EFFECTS]
    return [int(place) for place in order if abs(effects[place]) > least]


def case_effects(setting: Setting, numbers: Floats) -> list[str]:
    """Each is a change in the mean, to first order."""
    names, effects = ["the last few cases", *_column_names(setting)], numbers[Reported.EFFECTS :]
    width = numbers[Reported.EFFECTS - 1] - numbers[Reported.QUANTILES] or 1.0
    return [f"{names[n]}: {effects[n]:+.3g}" for n in _largest(effects, 0.002 * width)]


def demand_effects(setting: Setting, numbers: Floats) -> list[str]:
    """Each is a factor, with what it adds to the mean when all the others are in place."""
    names = _SOURCES | dict(enumerate(_feature_names(setting), Effect.FEATURES))
    if not setting.features:
        names[Effect.WEEKDAY] = "a cycle of 7 rounds"
    effects, mean = numbers[Reported.EFFECTS :], float(numbers[Reported.MEAN])
    lines = [
        f"{names[n]}: {math.expm1(effects[n]):+.0%} ({-mean * math.expm1(-effects[n]):+,.1f})"
        for n in _largest(effects, 0.01)
    ]
    return [f"the level, before these: {mean * math.exp(-effects.sum()):,.1f}", *lines] * bool(
        lines
    )

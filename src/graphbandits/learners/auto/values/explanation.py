"""What `Auto` believes about a problem, in words."""

from collections.abc import Iterator

import numpy as np

from graphbandits.learners.auto.values.state import PERIODS, ValueState
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import CALENDAR
from graphbandits.problems import Approve, Dose
from graphbandits.problems.hidden import ValueProblem


def value_explanation(state: ValueState, setting: Setting) -> str:
    return " ".join(_sentences(state, setting))


def _sentences(state: ValueState, setting: Setting) -> Iterator[str]:
    problem, forecast = setting.problem, state.forecasts[0]
    assert isinstance(problem, ValueProblem)
    yield (
        f"Auto models the {problem.value_name} itself, from all that each outcome showed of it, "
        f"and picks the {problem.action_name} with the best expected {problem.payoff_name}."
    )
    if not state.laws[0, 1]:
        return
    below = state.shapes[0].below
    if isinstance(problem, Approve):
        yield f"It gave the last case a chance of {1 - below[1]:.0%} to be good."
    elif isinstance(problem, Dose):
        yield f"It gave its last dose a chance of {np.diff(below).max():.0%} to be right."
    else:
        cells = np.searchsorted(below[1:-1], [0.1, 0.9])
        low, high = state.cells.typical[0, cells]
        more = " or more" * int(cells[1] == len(problem.cuts))
        yield f"It last expected from {low:.4g} to {high:.4g}{more}, eight times in ten."
    names = [*_feature_names(setting), *(f"a cycle of {period} rounds" for period in PERIODS)]
    groups = forecast.scouts.columns[forecast.scouts.enlisted[: forecast.scouts.size[0]]]
    if len(groups):
        found = (" by ".join(dict.fromkeys(names[column] for column in each)) for each in groups)
        yield f"It allows for {'; '.join(found)}."


def _feature_names(setting: Setting) -> list[str]:
    terms = setting.problem.terms if setting.problem else ()
    given = setting.feature_names or range(setting.features - len(terms))
    calendar = [f"the {name}" for name in CALENDAR] * bool(setting.features)
    return [*(f"feature {name!r}" for name in given), *terms, *calendar]

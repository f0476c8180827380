"""One period of `Auto` on `Stock`: read the calendar and the features, forecast, and order."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Bools, Floats, cell, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.validation import whole_number
from graphbandits.learners.auto import MOST_FEATURES, AutoLearner
from graphbandits.learners.auto.demand.forecaster import (
    FILTERS,
    DemandForecaster,
    ForecasterParams,
    new_forecaster,
)
from graphbandits.learners.auto.demand.inputs import Effect
from graphbandits.learners.auto.demand.ordering import Ordering, OrderingParams, new_ordering
from graphbandits.learners.auto.demand.patterns import CYCLES, columns_for
from graphbandits.learners.auto.demand.sharing import Loan, new_loan
from graphbandits.learners.auto.fixed_share import FixedShare, new_fixed_share
from graphbandits.learners.auto.wording import demand_effects, problem_explanation
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import Encoder, new_encoder
from graphbandits.learners.forecast import CHANCES, ForecastReport, Reported, new_report
from graphbandits.problems.stock import Stock

_MOST_DESCRIPTIONS = 16
_FIRST_STEPS = 10  # With nothing to go by, it expects this many of the grid's first steps.


class DemandAutoParams(NamedTuple):
    """The constants of `DemandAuto`."""

    # The first weight of the forecast that other series have corrected.
    trust: float = 0.95
    ordering: OrderingParams = OrderingParams()
    forecaster: ForecasterParams = ForecasterParams()


class DemandAutoState(NamedTuple):
    """A decision's notes hold the other series' factor, the scaled features and their levels."""

    encoder: Encoder
    forecaster: DemandForecaster
    ordering: Ordering
    loan: Loan
    trust: FixedShare
    """In the forecast with that factor, and in that without."""
    report: ForecastReport
    first_guess: float
    is_flag: Bools
    """For each feature, whether it has only been 0 or 1."""
    outcomes: Floats
    unchanged: Floats
    """The first few features, or 0 for those that have differed. They describe the series."""

    def choose(self, turn: Turn) -> int:
        features, forecaster = len(turn.context), self.forecaster
        numbers, levels = turn.notes[1 : 1 + features], turn.notes[1 + features :]
        if features:
            self.encoder.encode(turn.context, numbers, levels[: len(levels) - len(CYCLES)])
        for feature in range(features):
            if self.is_flag[feature] and not math.isnan(turn.context[feature]):
                self.is_flag[feature] = turn.context[feature] in (0.0, 1.0)
                if self.is_flag[feature]:  # A flag keeps its size, however rare it is.
                    numbers[feature] = turn.context[feature]
        self.forecast(turn.t, turn.context, turn.notes)
        shift = float(np.float32(self.loan.shift(forecaster)))  # As a report keeps it.
        demand, unit = forecaster.distribution, forecaster.unit.size[0]
        turn.notes[0] = demand.factor[0] = math.exp(shift)
        demand.trust[0] = self.trust.weights[0]
        ratio = self.ordering.critical_ratio(turn.context)
        phase = int(forecaster.inputs.now.phase[0])
        arm = best = self.ordering.best(demand, ratio, unit, turn)
        if self.report.may_explore[0]:
            bolder = self.ordering.exploring_ratio(ratio, forecaster.now.doubt[0], phase)
            arm = self.ordering.best(demand, bolder, unit, turn)
            if not self.ordering.levels[arm]:
                arm = self.ordering.look(demand, ratio, unit, phase, turn)
        self.ordering.note_order(arm, phase)
        if self.report.is_wanted[0]:
            self.write_report(arm != best, shift)
        return arm

    @not_inlined
    def forecast(self, t: int, context: Floats, notes: Floats) -> None:
        features, forecaster, lent = len(context), self.forecaster, self.loan.now
        numbers, levels = notes[1 : 1 + features], notes[1 + features :]
        forecaster.inputs.read(t, context, numbers)
        forecaster.patterns.write_cycles(t, forecaster.inputs.now.is_dated[0] > 0.0, levels)
        if forecaster.now.has_started[0]:
            forecaster.predict(levels, features)
        elif lent.start_variance[0]:
            forecaster.guess(lent.start[0], lent.start_variance[0])
        else:
            forecaster.guess(self.first_guess, 0.5)

    def update(self, feedback: Feedback) -> None:
        forecaster, value, is_exact = self.forecaster, feedback.low, feedback.low == feedback.high
        forecaster.residual.precision[0] = 0.0
        if not is_exact and value <= 0.0:
            return
        if not is_exact and forecaster.now.has_started[0]:
            value = forecaster.unit.least_demand(value)
        for feature in range(len(self.unchanged)):
            value_now = feedback.context[feature]
            is_kept = value_now == (self.unchanged[feature] if self.outcomes[0] else value_now)
            self.unchanged[feature] = value_now if is_kept else 0.0
        self.outcomes[0] += 1.0
        is_ready = forecaster.now.has_started[0] > 0.0 or forecaster.open_with(value, is_exact)
        self.forecast(feedback.t, feedback.context, feedback.notes)
        low, high = forecaster.ends(value, is_exact)
        chance, phase = 1.0 - forecaster.distribution.own_below(low), forecaster.inputs.now.phase[0]
        if not is_ready:  # A mere guess is no reason to expect a sell-out.
            chance = min(chance, 0.7)
        self.ordering.note_outcome(feedback.played, int(phase), value, is_exact, chance)
        if not is_ready:
            return
        self.score_corrections(feedback.notes[0], low, high)
        forecaster.learn(feedback.notes[1 + len(feedback.context) :], value, is_exact)

    @not_inlined
    def score_corrections(self, factor: float, low: float, high: float) -> None:
        """The calibration, and the `factor` that the other series gave the decision."""
        demand, trust = self.forecaster.distribution, self.trust
        demand.factor[0], demand.trust[0] = factor, trust.weights[0]
        demand.calibration.learn(demand.below(low), demand.below(high))
        if factor != 1.0:
            trust.likelihoods[0] = demand.own_below(high / factor) - demand.own_below(low / factor)
            trust.likelihoods[1] = demand.own_below(high) - demand.own_below(low)
            trust.learn()

    @not_inlined
    def write_report(self, explored: bool, shift: float) -> None:
        numbers, now, demand = (
            self.report.numbers,
            self.forecaster.now,
            self.forecaster.distribution,
        )
        numbers[Reported.EXPLORED.value] = explored
        numbers[Reported.PROBABILITY.value] = -1.0
        unit, is_rounded = self.forecaster.unit.size[0], self.forecaster.unit.is_exact[0]
        numbers[Reported.ROUNDING.value] = unit * is_rounded
        numbers[Reported.POOLED.value] = shift
        numbers[Reported.START.value] = self.loan.now.start[0]
        numbers[Reported.START_VARIANCE.value] = self.loan.now.start_variance[0]
        deviation = math.exp(now.log_mean[0]) * math.sqrt(now.variance[0])
        quantiles = numbers[Reported.QUANTILES.value : Reported.EFFECTS.value]
        demand.write_quantiles(1e-3 * unit, deviation, quantiles)
        mean = chance = last = 0.0
        for place in range(len(CHANCES)):
            value = quantiles[place] * (quantiles[place] > 0.5 * unit)
            mean += (CHANCES[place] - chance) * 0.5 * (last + value)
            chance, last = CHANCES[place], value
            if not is_rounded:
                quantiles[place] = value
        numbers[Reported.MEAN.value] = mean + (1.0 - chance) * last
        self.write_effects(numbers[Reported.EFFECTS.value :], shift)

    def write_effects(self, effects: Floats, shift: float) -> None:
        """Each is the log of a factor."""
        forecaster, inputs, demand = (
            self.forecaster,
            self.forecaster.inputs,
            self.forecaster.distribution,
        )
        for source in range(len(effects)):
            effects[source] = 0.0
        effects[Effect.CLOSURE.value] = math.log1p(-demand.none[0])
        effects[Effect.OTHER_SERIES.value] = demand.trust[0] * shift
        if not forecaster.now.has_started[0]:
            return
        for n in range(FILTERS):
            share, weights = forecaster.filter_share(n), forecaster.filters[n].weights
            for one in range(1, inputs.in_use[0]):
                slot = inputs.active[one]
                effects[inputs.sources[slot]] += share * weights[slot] * inputs.values[one]
        of_special = math.log(forecaster.special_factor())
        effects[Effect.DAY_OF_YEAR.value] = forecaster.now.of_day[0] + of_special
        effects[Effect.PATTERNS.value] = forecaster.now.of_patterns[0]


def new_demand_state(
    problem: Stock, features: int, explores: bool, params: DemandAutoParams
) -> DemandAutoState:
    whole_number("the number of features for Auto", features, 0, MOST_FEATURES)
    levels = problem.amounts
    step = float(levels[1] - levels[0] if len(levels) > 1 else levels[0])
    forecaster = new_forecaster(features, step, params.forecaster)
    rate, share = params.forecaster.rate, params.forecaster.share
    return DemandAutoState(
        encoder=new_encoder(features),
        forecaster=forecaster,
        ordering=new_ordering(problem, params.ordering),
        loan=new_loan(len(forecaster.inputs.sources)),
        trust=new_fixed_share([params.trust, 1.0 - params.trust], rate, share),
        report=new_report(Effect.FEATURES + features, explores),
        first_guess=math.log(levels[0] + _FIRST_STEPS * step),
        is_flag=np.ones(features, np.bool_),
        outcomes=cell(),
        unchanged=zeros(min(features, _MOST_DESCRIPTIONS)),
    )


@dataclass(frozen=True)
class DemandAuto(AutoLearner):
    """`Auto` on `Stock`."""

    explore: bool = True
    params: DemandAutoParams = field(default_factory=DemandAutoParams)

    def start(self, setting: Setting) -> State:
        assert isinstance(setting.problem, Stock)
        return new_demand_state(setting.problem, setting.features, self.explore, self.params)

    def notes(self, setting: Setting) -> int:
        return 1 + setting.features + columns_for(setting.features)

    def report(self, setting: Setting, state: Any) -> ForecastReport:
        report: ForecastReport = state.report
        return report

    def explain(self, setting: Setting, state: Any) -> str:
        groups = state.forecaster.patterns.selector.found()
        said = problem_explanation(setting, state.report, groups, CYCLES)
        effects = demand_effects(setting, state.report.numbers)
        return f"{said} That forecast came from {'; '.join(effects)}." if effects else said

    def effects(self, setting: Setting, numbers: Floats) -> list[str]:
        return demand_effects(setting, numbers)

"""One round of `Auto` on a queue of cases: encode the features, forecast, plan, and explore."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.rng import Rng
from graphbandits.core.validation import whole_number
from graphbandits.learners.auto import MOST_FEATURES, AutoLearner
from graphbandits.learners.auto.censored.belief import Belief, BeliefParams, new_belief
from graphbandits.learners.auto.censored.exploring import Explorer, ExplorerParams, new_explorer
from graphbandits.learners.auto.censored.forecast import ECHOES, axis_for
from graphbandits.learners.auto.censored.plans import PlanCache, extended_key, new_plans
from graphbandits.learners.auto.censored.reporting import write_distribution, write_effects
from graphbandits.learners.auto.censored.shapes import FIRST_KIND, KINDS, NO_KIND
from graphbandits.learners.auto.censored.waiting import RingColumn, WaitingRoom, new_waiting_room
from graphbandits.learners.auto.wording import case_effects, problem_explanation
from graphbandits.learners.base import ArmChange, Setting
from graphbandits.learners.censored.planner import (
    PiecewisePlanner,
    TablePlanner,
    ValueCells,
    best_among,
    best_of,
    new_cells,
    new_planner,
)
from graphbandits.learners.contextual.encoder import Encoder, level_columns, new_encoder
from graphbandits.learners.forecast import ForecastReport, Reported, new_report
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.spec import AutoHints

_MOST_RELEASED = 64  # In one call, so that none stalls when an outcome frees many others.


class CensoredAutoParams(NamedTuple):
    """The constants of `CensoredAuto`."""

    category_prior: float = 0.03
    # Without features, round t teaches the costly parts with a chance of √(this/t).
    rounds_all_used: int = 10_000
    belief: BeliefParams = BeliefParams()
    explorer: ExplorerParams = ExplorerParams()


class CensoredAutoState(NamedTuple):
    """A decision's notes hold the scaled features, their levels, and each forecast's echoes."""

    encoder: Encoder
    beliefs: tuple[Belief, ...]
    cells: ValueCells
    planner: PiecewisePlanner | TablePlanner
    explorer: Explorer
    waiting: WaitingRoom
    silences: Floats
    """For each arm, the interval that it would show if its outcome were the silent one."""
    successes: Ints
    """For each arm, the first cell and the stop of those that give the outcome "yes"."""
    report: ForecastReport
    hints: AutoHints
    columns: int
    expected_payoffs: Floats
    plans: PlanCache
    reuses_plans: bool
    params: CensoredAutoParams

    def choose(self, turn: Turn) -> int:
        is_wanted, explores = self.report.is_wanted[0], self.report.may_explore[0]
        if is_wanted:
            self.catch_up(turn.t, turn.rng)
        self.forecast_values(turn)
        arm = best = self.plan(turn, False) if is_wanted or not explores else 0
        if is_wanted:
            self.write_report()
        if explores:
            arm = self.explore(turn)
        if is_wanted:
            self.finish_report(arm, best, turn)
        return arm

    def forecast_values(self, turn: Turn) -> None:
        """Fill in the notes, and have each belief predict."""
        features = len(turn.context)
        if features:
            levels = turn.notes[features : features + self.columns]
            self.encoder.encode(turn.context, turn.notes[:features], levels)
        for place in range(len(self.beliefs)):
            forecast = self.beliefs[place].forecast
            for feature in range(features):
                if self.encoder.has_categories[feature]:
                    forecast.selector.enlist(feature, self.params.category_prior)
            for echo in range(ECHOES):
                turn.notes[features + self.columns + place * ECHOES + echo] = forecast.echoes[echo]
            self.predict(place, turn.notes)

    @not_inlined
    def predict(self, place: int, notes: Floats) -> None:
        """Rounds differ in kind by the first column that was found to matter."""
        belief, features = self.beliefs[place], len(self.encoder.rows)
        numbers, levels = notes[:features], notes[features : features + self.columns]
        column, kind = belief.forecast.selector.leader[0], NO_KIND
        if column >= 0 and levels[column] >= 0:
            kind = FIRST_KIND + int(levels[column]) % KINDS
            if column < features and self.encoder.is_binned[column]:
                kind = FIRST_KIND + min(max(int(KINDS / 2 + 10.0 * numbers[column]), 0), KINDS - 1)
        belief.predict(notes[features + self.columns + place * ECHOES :], numbers, levels, kind)

    def explore(self, turn: Turn) -> int:
        """The best arm under a forecast that is partly hopeful and partly random, or a look."""
        hints, explorer, key = self.hints, self.explorer, 0
        for place in range(len(self.beliefs)):
            belief = self.beliefs[place]
            explorer.shifts[place] = (
                hints.mean_noise_scale * turn.rng.normal() - hints.mean_optimism
            )
            location = belief.now.location[0] + explorer.shifts[place] * belief.now.std[0]
            key = extended_key(key, int(belief.now.kind[0]), location, belief.now.scale[0])
            key += int(8.0 * belief.members.weights[0])
        explorer.follows_rates[0] = explorer.is_time_for_rates(turn.rng)
        key = 2 * key + explorer.follows_rates[0]
        probes = explorer.is_probe_due(turn)
        is_routine = self.reuses_plans and not probes and not turn.available.is_on()
        arm = self.plans.recall(key, turn.t) if is_routine else 0
        if not arm:
            arm = self.plan(turn, True)
            if is_routine:
                self.plans.keep(key, turn.t, arm)
        if probes:
            arm = explorer.probe(arm, self.expected_payoffs, turn)
        if explorer.has_blind_arm and not arm:
            doubt = (self.beliefs[0].now.std[0] / self.beliefs[0].now.scale[0]) ** 2
            seeing = self.best(turn, 1)
            cost = self.expected_payoffs[0] - self.expected_payoffs[seeing]
            arm = seeing if explorer.is_look_due(cost, doubt, self.planner, self.cells, turn) else 0
        explorer.note_choice(arm, turn.t)
        return arm

    @not_inlined
    def plan(self, turn: Turn, explores: bool) -> int:
        hints, growth = self.hints, min(max(turn.t / 1000, 1.0), 200.0)
        optimism = explores * hints.shape_optimism * growth**hints.optimism_growth
        for arm in range(len(self.expected_payoffs)):
            self.expected_payoffs[arm] = 0.0
        for place in range(len(self.beliefs)):
            belief, shift = self.beliefs[place], explores * self.explorer.shifts[place]
            belief.fill(
                explores and self.explorer.follows_rates[0] > 0,
                shift,
                optimism,
                explores * hints.shape_noise_scale,
                turn.rng,
            )
            self.planner.add_expected_payoffs(
                belief.below, self.cells.typical[place], turn.context, place, self.expected_payoffs
            )
        return self.best(turn, 0)

    def best(self, turn: Turn, first: int) -> int:
        if turn.available.is_on():
            return best_among(self.expected_payoffs, first, turn.available.allowed)
        return best_of(self.expected_payoffs, first)

    def write_report(self) -> None:
        belief, numbers = self.beliefs[0], self.report.numbers
        write_distribution(belief.below, self.cells, not self.hints.value_power, numbers)
        write_effects(belief, self.cells, numbers[Reported.EFFECTS.value :])
        for edge in range(len(belief.below)):
            self.explorer.plain_below[edge] = belief.below[edge]

    def finish_report(self, arm: int, best: int, turn: Turn) -> None:
        numbers, below = self.report.numbers, self.explorer.plain_below
        first, stop = self.successes[arm, 0], self.successes[arm, 1]
        numbers[Reported.EXPLORED.value] = arm != best
        numbers[Reported.PROBABILITY.value] = below[stop] - below[first] if stop else -1.0
        if arm or not self.explorer.has_blind_arm:
            self.waiting.expect(turn.t, turn.notes, self.silences[arm, 0], self.silences[arm, 1])

    def update(self, feedback: Feedback) -> None:
        low, high, t = feedback.low, feedback.high, feedback.t
        low2, high2 = feedback.second_low, feedback.second_high
        if len(self.beliefs) == 1:
            low2, high2 = low, high
        if self.waiting.receive(t, low, high, low2, high2):
            self.learn(t, feedback.notes, low, high, low2, high2, feedback.rng)
        else:
            self.catch_up(0, feedback.rng)

    @not_inlined
    def catch_up(self, coming: int, rng: Rng) -> None:
        for _ in range(_MOST_RELEASED):
            t = self.waiting.release(coming)
            if not t:
                return
            row = self.waiting.ring[self.waiting.place(t)]
            ends, notes = row[RingColumn.BOUNDS.value :], row[RingColumn.NOTES.value :]
            self.learn(t, notes, ends[0], ends[1], ends[2], ends[3], rng)

    @not_inlined
    def learn(
        self, t: int, notes: Floats, low: float, high: float, low2: float, high2: float, rng: Rng
    ) -> None:
        features, is_look = len(self.encoder.rows), t == self.explorer.last_look[0]
        is_full = is_look or features > 0 or rng.uniform() ** 2 * t < self.params.rounds_all_used
        for place in range(len(self.beliefs)):
            first, stop = self.cells.span(place, low2 if place else low, high2 if place else high)
            if stop - first > len(self.cells.cuts):
                continue  # It showed nothing.
            self.predict(place, notes)
            levels = notes[features : features + self.columns]
            self.beliefs[place].learn(t, levels, first, stop, is_full)
            self.explorer.note_outcome(
                t,
                stop > len(self.cells.cuts),
                low < high,
                self.beliefs[place].members.likelihoods[0],
            )


def new_censored_state(
    setting: Setting, explores: bool, params: CensoredAutoParams
) -> CensoredAutoState:
    problem, features = setting.problem, setting.features
    assert isinstance(problem, CensoredProblem)
    whole_number("the number of features for Auto", features, 0, MOST_FEATURES)
    hints, columns, cells = problem.hints(), level_columns(features), new_cells(problem)
    axis = axis_for(problem, hints)
    ends = np.searchsorted(problem.cuts, problem.success_ranges(), "right")
    ends[:, 1] += 1
    return CensoredAutoState(
        encoder=new_encoder(features),
        beliefs=tuple(
            new_belief(problem, axis, features, columns, params.belief)
            for _ in range(problem.depth)
        ),
        cells=cells,
        planner=new_planner(problem),
        explorer=new_explorer(problem, cells, params.explorer),
        waiting=new_waiting_room(_notes(features, problem.depth), setting.live),
        silences=read_only(problem.silent_ranges()),
        successes=read_only(ends * problem.has_success),
        report=new_report(1 + columns, explores),
        hints=hints,
        columns=columns,
        expected_payoffs=zeros(len(problem.amounts)),
        plans=new_plans(hints.plan_life),
        reuses_plans=not problem.terms,
        params=params,
    )


def _notes(features: int, depth: int) -> int:
    return features + level_columns(features) + ECHOES * depth


@dataclass(frozen=True)
class CensoredAuto(AutoLearner):
    """`Auto` on a problem whose rounds are separate cases. Its `hints` add to the constants."""

    explore: bool = True
    params: CensoredAutoParams = field(default_factory=CensoredAutoParams)

    def start(self, setting: Setting) -> State:
        return new_censored_state(setting, self.explore, self.params)

    def notes(self, setting: Setting) -> int:
        assert isinstance(setting.problem, CensoredProblem)
        return _notes(setting.features, setting.problem.depth)

    def report(self, setting: Setting, state: Any) -> ForecastReport:
        report: ForecastReport = state.report
        return report

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        """Where quiet outcomes go unreported, the log is no fair sample, but the ring is."""
        if not (old.waiting.delays.is_one_sided() and old.waiting.delays.overdue[0]):
            return False
        for own, theirs in zip(new.encoder, old.encoder):
            own[:] = theirs
        new.waiting.take_over(old.waiting)
        return True

    def withdraw(self, setting: Setting, state: Any, number: int) -> None:
        state.waiting.withdraw(number)

    def explain(self, setting: Setting, state: Any) -> str:
        selector = state.beliefs[0].forecast.selector
        return problem_explanation(setting, state.report, selector.found(), ())

    def effects(self, setting: Setting, numbers: Floats) -> list[str]:
        return case_effects(setting, numbers)

"""A learner's state and its pending decisions. The same calls always give the same run."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Indices, Ints
from graphbandits.core.validation import true_or_false
from graphbandits.graphs.graph import Graph
from graphbandits.learners.auto.demand.learner import DemandAutoState
from graphbandits.learners.auto.demand.member import PoolMember
from graphbandits.learners.auto.demand.pool import Pool
from graphbandits.learners.forecast import ForecastReport, Reported
from graphbandits.live import arms
from graphbandits.live.checkpoint import Checkpoint
from graphbandits.live.columns import DecisionColumns, OutcomeColumns
from graphbandits.live.records import Dropped, Outcome, PendingDecision, Prediction, parts_of
from graphbandits.live.spec import AgentSpec, Request, revealed_by_any
from graphbandits.live.stepper import NOT_DRAWN, RunnerState, Stepper, fresh_state
from graphbandits.live.steps import PLAYED, PROBABILITY

Event = PendingDecision | Outcome | Dropped | DecisionColumns | OutcomeColumns
"""What a log appends."""
SIZE_OF_ONE = 16
"""The size of an ended decision's records, in numbers, without its values."""
_REDRAWS = 16


class Pooling(NamedTuple):
    """A series' name, and how to run work on its store's pool as it now stands."""

    series: str
    use: Callable[[Callable[[Pool], None]], None]


class Runner:
    """Applies checked requests and outcomes to a learner. It takes no lock.

    Every method that changes it first sets `has_changed`, and then appends to `events`. Its log
    clears the flag on a commit, and replaces a runner that an exception has left with it set.
    """

    def __init__(
        self, state: RunnerState, logs_probabilities: bool = False, pooling: Pooling | None = None
    ) -> None:
        self.spec = state.spec
        self.issued = state.issued
        self.counts = state.counts
        self.places = state.places
        self.pending: dict[int, PendingDecision | DecisionColumns] = {}
        """By id. It lacks those from before a store's snapshot, which only the log has."""
        self.events: list[Event] = []
        """What it has applied since its log last took them."""
        self.size = state.size
        """About how many numbers its ended decisions have held in all, which a log forgets by."""
        self.has_changed = False
        self._logs_probabilities = logs_probabilities
        self._oldest = 0
        self._pooling = pooling
        self._start(state)

    def _start(self, state: RunnerState) -> None:
        self.stepper = Stepper(state, self._logs_probabilities)
        self._member = None
        if self._pooling and self.spec.learner.pools(self.spec.setting):
            learner_state, series = self.stepper.state, self._pooling.series
            assert isinstance(learner_state, DemandAutoState)
            parts = parts_of(series)
            parts = parts if isinstance(parts, tuple) else (parts,)
            self._member = PoolMember(learner_state, series, parts)

    def state(self) -> RunnerState:
        """It shares its contents with this runner."""
        stepper = self.stepper
        return RunnerState(
            self.spec,
            stepper.state,
            stepper.stream,
            stepper.stats,
            stepper.max_pending,
            self.issued,
            self.size,
            self.counts,
            self.places,
            stepper.pending_buffer.cells[: stepper.pending_buffer.top[0]],
        )

    def choose(self, request: Request, logged: PendingDecision | None = None) -> PendingDecision:
        """A decision that was `logged` borrows from the other series what it did then."""
        self.has_changed = True
        number = self.issued + 1
        spec, stepper = self.spec, self.stepper
        report = stepper.report
        if report is not None:
            self._ask_for_forecast(report, request, logged)
        place = stepper.choose(number, request, request.allowed)
        position = stepper.played[0]
        probability = stepper.probability[0]
        if request.allowed is not None and not stepper.kept_to_mask():
            position = self._allowed_arm(number, request, request.allowed)
            probability = 1.0 if len(request.allowed) == 1 else math.nan
            place = NOT_DRAWN
        if spec.actions_are_arms:
            decision = PendingDecision(number, request, spec.arms[position], position, probability)
        else:
            parts = stepper.chosen_parts() if spec.parts else None
            arm = spec.action(position, parts)
            decision = PendingDecision(number, request, arm, position, probability, parts)
        if report is not None:
            report.is_wanted[0] = False
            decision.report = report.numbers.copy()
            decision.explored = report.numbers.item(Reported.EXPLORED) > 0
        elif stepper.leader is not None:
            decision.explored = position != stepper.leader[0]
        if self._logs_probabilities:
            decision.probabilities = stepper.take_probabilities(place)
        self.issued = number
        self.places[number] = place
        self.pending[number] = decision
        self.events.append(decision)
        return decision

    def _ask_for_forecast(
        self, report: ForecastReport, request: Request, logged: PendingDecision | None
    ) -> None:
        report.is_wanted[0] = True
        if self._member and logged:
            self._member.repeat(logged.report)
        elif self._member and self._pooling and request.row is not None:
            self._pooling.use(partial(self._member.borrow, context=request.row))

    def predict(self, request: Request) -> Prediction:
        """It decides without exploring, and then puts the learner back as it was."""
        before = Checkpoint(self.state())
        report, spec = self.stepper.report, self.spec
        self.has_changed = True
        if report is not None:
            report.may_explore[0] = False
        decision = self.choose(request)
        leader = self.stepper.leader
        arm = decision.arm if leader is None else spec.arms[leader[0]]
        self.events.pop()
        del self.pending[decision.id]
        state = before.restore()
        self.issued, self.places, self.counts = state.issued, state.places, state.counts
        self._start(state)
        self.has_changed = False
        return Prediction(arm, decision.forecast)

    def update(self, outcome: Outcome) -> None:
        self.has_changed = True
        decision = outcome.decision
        request = decision.request
        place = self.places[decision.id]
        if place == NOT_DRAWN or outcome.instead is not None:
            self.counts.withheld += self._teach(outcome, counts=True)
        elif request.allowed is None:
            self.stepper.update(place, outcome)
        else:
            self.stepper.update_unfree(place, outcome, self._awake(request.allowed, outcome.graph))
        if self._member:
            outcome.pool_row = self._member.row(decision.id)
        del self.places[decision.id]
        self.pending.pop(decision.id, None)
        self.events.append(outcome)
        self.counts.outcomes += 1
        self.size += SIZE_OF_ONE + len(outcome.arms)
        if request is not self.spec.empty_request or outcome.graph is not request.graph:
            self.size += _size_of(request, outcome.graph)
        if outcome.clipped:
            self.counts.clipped += outcome.clipped

    def choose_columns(self, request: Request, count: int) -> DecisionColumns:
        self.has_changed = True
        first = self.issued + 1
        drawn, marks = [np.zeros((0, 2))], [np.zeros(0, np.bool_)]
        for places in self.stepper.choose_rows(first, request, count):
            drawn.append(
                self.stepper.pending_buffer.cells[np.add.outer(places, [PLAYED, PROBABILITY])]
            )
            marks.append(self.stepper.explored(len(places)))
            self.places.update(enumerate(places.tolist(), self.issued + 1))
            self.issued += len(places)
        positions, probabilities = np.concatenate(drawn).T
        explored = None if self.stepper.leader is None else np.concatenate(marks)
        ids = range(first, first + count)
        columns = DecisionColumns(request, ids, positions.astype(np.int64), probabilities, explored)
        self.pending.update(dict.fromkeys(ids, columns))
        self.events.append(columns)
        return columns

    def update_columns(self, outcomes: OutcomeColumns, places: Ints | None) -> None:
        """`places` are those that `drawn_places` gives."""
        self.has_changed = True
        ids = outcomes.ids
        if places is None:
            for number in ids:
                self.update(outcomes.record(number))
            return
        self.stepper.update_rows(places, outcomes)
        self.events.append(outcomes)
        self.counts.outcomes += len(ids)
        self.size += SIZE_OF_ONE * len(ids) + len(outcomes.values)
        if len(ids) == len(self.places):
            self.places.clear()
            self.pending.clear()
            self.stepper.pending_buffer.top[0] = 0
        else:
            for number in ids:
                del self.places[number], self.pending[number]

    def drawn_places(self, ids: Sequence[int]) -> Ints | None:
        """None unless all these decisions are pending, and were drawn by the learner."""
        try:
            places = np.fromiter(map(self.places.__getitem__, ids), np.int64, len(ids))
        except KeyError:
            return None
        return None if places.min() == NOT_DRAWN else places

    def impose(self, decision: PendingDecision) -> None:
        """Take on a decision that was made elsewhere."""
        self.has_changed = True
        self.issued = max(self.issued, decision.id)
        self.places[decision.id] = NOT_DRAWN
        self.pending[decision.id] = decision
        self.events.append(decision)

    def drop(self, dropped: Dropped) -> None:
        self.has_changed = True
        decision = dropped.decision
        del self.places[decision.id]
        self.pending.pop(decision.id, None)
        self.events.append(dropped)
        self.size += SIZE_OF_ONE + _size_of(decision.request, decision.request.graph)
        if dropped.reason == "cancelled":
            self.counts.cancelled += 1
            self.spec.learner.withdraw(self.spec.setting, self.stepper.state, decision.id)
        else:
            self.counts.expired += 1

    def redo(self, event: Event) -> None:
        """Apply a logged event again. Where the learner now chooses otherwise, the log stands."""
        logged = len(self.events)
        match event:
            case PendingDecision():
                is_history = event.request.is_history
                if is_history or not _are_alike(event, self.choose(event.request, event)):
                    self.impose(event)
            case Outcome():
                self.update(event)
            case Dropped():
                self.drop(event)
            case DecisionColumns():
                again = self.choose_columns(event.request, len(event.ids))
                for row in np.flatnonzero(again.positions != event.positions).tolist():
                    self.impose(event.record(event.ids[row]))
            case OutcomeColumns():
                self.update_columns(event, self.drawn_places(event.ids))
        del self.events[logged:]

    def oldest(self) -> int:
        """The id of the oldest pending decision."""
        # Finding a dict's first key is slow after many before it were deleted.
        nearby = (n for n in range(self._oldest, self._oldest + 64) if n in self.places)
        self._oldest = next(nearby, 0) or next(iter(self.places))
        return self._oldest

    def change_arms(self, spec: AgentSpec, latest: Callable[[], list[Outcome]]) -> None:
        """Go on with other arms. `latest` gives the outcomes to learn from again, if need be."""
        self.has_changed = True
        old, change = self.stepper, arms.change_between(self.spec, spec)
        new = fresh_state(spec, old.stream, old.max_pending)
        new.stats = arms.transferred_stats(old.stats, self.spec, spec, change)
        has_all = spec.learner.transfer(old.state, new.learner_state, change)
        outcomes = [] if true_or_false("what transfer returns", has_all) else latest()
        self.spec = spec
        self.places = new.places = dict.fromkeys(self.places, NOT_DRAWN)
        self._start(new)
        for outcome in outcomes:
            self._teach(outcome, counts=False)

    def _allowed_arm(self, number: int, request: Request, allowed: Indices) -> int:
        """For a learner that ignores the mask: draw again, and in the end pick at random."""
        for _ in range(_REDRAWS if len(allowed) > 1 else 0):
            if self.stepper.played_an_allowed_arm():
                return self.stepper.played[0]
            self.stepper.choose(number, request, allowed)
        return int(allowed[self.stepper.draw_below(len(allowed))])

    def _teach(self, logged: Outcome, counts: bool) -> bool:
        """Learn from an arm that the learner did not draw, by offering it that arm alone.

        Any probabilities that it notes are then true. Returns whether the outcome had to be
        withheld from it. With `counts`, the outcome goes into the arms' statistics too.
        """
        spec, stepper = self.spec, self.stepper
        outcome = logged if logged.decision.request.spec is spec else arms.translated(logged, spec)
        if outcome is None:
            return False
        decision, played = outcome.decision, outcome.played
        reads_only_bounds = bool(spec.amounts) and not spec.learner.reads_losses(spec.setting)
        counts_play = counts and (outcome.instead is None or spec.labels.has(outcome.instead))
        teaches = True
        if played < 0:  # An amount that settles no arm.
            played = int(np.abs(np.subtract(spec.amounts, outcome.hidden[0])).argmin())
            teaches = reads_only_bounds
            counts = counts_play = False
        only = np.array([played], np.int32)
        if self._member:
            self._member.repeat(decision.report)
        place = stepper.choose(decision.id, decision.request, None if spec.parts else only)
        if spec.parts or not stepper.kept_to_mask():
            probability = stepper.probability[0]
            is_sure = probability == 1 and not stepper.buffers.notes.size
            teaches = teaches and (reads_only_bounds or is_sure or math.isnan(probability))
            stepper.overrule(place, played, 1.0 if is_sure else math.nan, decision.parts)
        awake = self._awake(only, outcome.graph)
        if awake is not None and not outcome.hidden:
            awake &= np.isin(np.arange(len(awake)), outcome.arms)
        stepper.update_unfree(place, outcome, awake, teaches, counts, counts_play)
        return not teaches

    def _awake(self, allowed: Indices, graph: Graph | None) -> Bools | None:
        """The arms that the learner could have been shown, or None if any could."""
        if self.spec.learner.needs.side_observations:
            return None if graph is None else revealed_by_any(graph, allowed)
        awake = np.zeros(len(self.spec.labels), np.bool_)
        awake[allowed] = True
        return awake


def _are_alike(logged: PendingDecision, again: PendingDecision) -> bool:
    if logged.position != again.position:
        return False
    if logged.parts is not None and not np.array_equal(logged.parts, again.parts):  # type: ignore[arg-type]
        return False
    are_unknown = math.isnan(logged.probability) and math.isnan(again.probability)
    return are_unknown or math.isclose(logged.probability, again.probability)


def _size_of(request: Request, graph: Graph | None) -> int:
    size = 0 if graph is None or graph is request.spec.graph else graph.edge_count
    size += 0 if request.row is None else len(request.row)
    return size + (0 if request.allowed is None else len(request.allowed))

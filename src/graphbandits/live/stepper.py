"""Running the agent's compiled steps from Python."""

import math
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphbandits._jit.calls import DONE, Call, laying_out_once, replace_call
from graphbandits.core import buffers as learner_steps
from graphbandits.core.arrays import Bools, Floats, Indices, Ints, zeros
from graphbandits.core.buffers import BAD_ARM, bad_arm_error, new_buffers
from graphbandits.core.edges import NOT_SHOWN
from graphbandits.core.protocol import MaskStatus, State, new_mask
from graphbandits.core.rng import keys_for, new_rng
from graphbandits.graphs.graph import Graph
from graphbandits.learners.base import started
from graphbandits.live import steps
from graphbandits.live.columns import OutcomeColumns
from graphbandits.live.records import Outcome
from graphbandits.live.spec import AgentSpec, Request
from graphbandits.live.steps import (
    PARTS,
    PLAYED,
    PROBABILITY,
    ArmStats,
    PendingBuffer,
    new_arm_stats,
)

MOST_PROBABILITIES_LOGGED = 1000
MOST_NUMBERS_KEPT = 2**26  # With as much room again, a gigabyte.
NOT_DRAWN = -1
"""The place of a pending decision that the learner, as it now stands, did not draw."""
_SECONDS_IN_ONE_CALL = 0.1  # Ctrl-C acts only between compiled calls.


@dataclass(slots=True)
class Counts:
    """What became of an agent's decisions and of their values."""

    outcomes: int = 0
    cancelled: int = 0
    expired: int = 0
    clipped: int = 0
    withheld: int = 0


@dataclass
class RunnerState:
    """All that it takes to go on with a run."""

    spec: AgentSpec
    learner_state: State
    stream: int
    """Where the learner's random stream stands."""
    stats: ArmStats
    max_pending: int
    issued: int = 0
    size: int = 0
    counts: Counts = field(default_factory=Counts)
    places: dict[int, int] = field(default_factory=dict)
    """By id, from the oldest: each pending decision's place in the `PendingBuffer`."""
    records: Floats = field(default_factory=lambda: np.zeros(0))
    """The contents of the `PendingBuffer`."""


def fresh_state(spec: AgentSpec, stream: int, max_pending: int) -> RunnerState:
    state = started(spec.learner, spec.setting)
    return RunnerState(spec, state, stream, new_arm_stats(len(spec.labels)), max_pending)


class Stepper:
    """Writes rows, runs a step on them and reads the result. The learner's code is `compare`'s."""

    @laying_out_once()
    def __init__(self, state: RunnerState, logs_probabilities: bool) -> None:
        self.spec = spec = state.spec
        self.state = state.learner_state
        self.stats = state.stats
        self.places = state.places
        self.max_pending = self.limit = state.max_pending
        """The limit is lower while pending decisions take too much memory."""
        arms = len(spec.labels)
        sizes = spec.learner.buffer_sizes(spec.setting)
        self.buffers = buffers = new_buffers(arms, sizes, new_rng(state.stream))._replace(
            mask=new_mask(arms),
            chances=zeros(arms if logs_probabilities and arms <= MOST_PROBABILITIES_LOGGED else 0),
            asleep=zeros(arms, np.int32),
        )
        leader = spec.learner.leader(spec.setting, self.state)
        self._rows = rows = steps.new_rows(spec, leader)
        self._rows_at_once = 1
        self._has_read_mask = False
        self._is_weighted = spec.graph.weights is not None
        if spec.censored_problem:
            self._censor = Call(steps.censor, spec.censored_problem.compiled, rows, buffers)
            replace_call(rows.calls, steps.CENSOR, self._censor)
        # A memoryview reads and writes one number several times faster than its array does.
        self.played = buffers.played.data
        self.probability: Any = buffers.probability[0].data
        self._ids = rows.ids.data
        self._places = rows.places.data
        self._ends = rows.ends.data
        self._arms = rows.arms.data
        self._values: Any = rows.values.data
        self._hidden = struct.Struct(f"{rows.hidden.shape[1]}d")
        self._hidden_row = rows.hidden.data
        self._are_rewards = rows.are_rewards.data
        self._context = buffers.context[0]
        self.report = spec.learner.report(spec.setting, self.state)
        self.leader = None if leader is None else leader.data
        self._refill(state.records)
        self._show(spec.fixed_graph)

    @property
    def stream(self) -> int:
        return int(self.buffers.rng.state[0])

    def _refill(self, records: Floats) -> None:
        """Start a `PendingBuffer` with these records, and room for as many again."""
        buffers = self.buffers
        longest = PARTS + buffers.parts.size + buffers.context.size + buffers.notes.size
        cells = np.empty(2 * len(records) + 4 * longest + 8 * steps.MOST_ROWS)
        cells[: len(records)] = records
        self.pending_buffer = PendingBuffer(cells, np.array([len(records)], np.int64))
        self._choose_rows = Call(steps.choose_rows, self._rows, self.pending_buffer, buffers)
        self._update_rows = Call(
            steps.update_rows, self._rows, self.pending_buffer, buffers, self.stats
        )

    def choose(self, number: int, request: Request, allowed: Indices | None) -> int:
        """Make one decision, and return its place. Its arm may be one that is not allowed."""
        if request.graph is not self._graph:
            self._show(request.graph)
        if request.row is not None:
            self._context[:] = request.row
        if allowed is not None:
            mask = self.buffers.mask
            mask.allowed.fill(False)
            mask.allowed[allowed] = True
            mask.status[0] = MaskStatus.ON
        self._ids[0] = number
        while (status := self._choose_rows.run()) != DONE:
            self._make_room_or_raise(status)
        if allowed is not None:
            self._has_read_mask = bool(mask.status[0] == MaskStatus.READ)
            mask.status[0] = MaskStatus.OFF
        return self._places[0]

    def update(self, place: int, outcome: Outcome) -> None:
        if outcome.graph is not self._graph:
            self._show(outcome.graph)
        self._ids[0] = outcome.decision.id
        self._places[0] = place
        if outcome.hidden:
            self._hidden.pack_into(self._hidden_row, 0, *outcome.hidden)
        else:
            arms, values = outcome.arms, outcome.values
            self._are_rewards[0] = outcome.are_rewards
            self._ends[0] = count = len(arms)
            if count == 1:
                self._arms[0] = arms[0]
                self._values[0] = values[0]
            else:
                struct.pack_into(f"{count}i", self._arms, 0, *arms)
                struct.pack_into(f"{count}d", self._values, 0, *values)
            if self._is_weighted:
                self._rows.weights[:count] = outcome.weights or math.nan
        if (status := self._update_rows.run()) != DONE:
            raise self._error(status, self._update)

    def update_unfree(
        self,
        place: int,
        outcome: Outcome,
        awake: Bools | None,
        teaches: bool = True,
        counts: bool = True,
        counts_play: bool = True,
    ) -> None:
        """For an arm that was not chosen freely. `awake` marks those that could be observed."""
        rows, buffers = self._rows, self.buffers
        if awake is not None:
            asleep = np.flatnonzero(~awake)
            buffers.asleep[: len(asleep)] = asleep
            buffers.asleep_count[0] = len(asleep)
        buffers.mask.status[0] = MaskStatus.ON
        rows.skips_learner[0] = not teaches
        rows.skips_stats[0] = not counts
        rows.skips_play[0] = not counts_play
        self.update(place, outcome)
        rows.skips_learner[0] = rows.skips_stats[0] = rows.skips_play[0] = False
        buffers.asleep_count[0] = 0
        buffers.mask.status[0] = MaskStatus.OFF

    def choose_rows(self, first: int, request: Request, count: int) -> Iterator[Ints]:
        """The places of the decisions, some at a time. Each lot must be noted before the next."""
        if request.graph is not self._graph:
            self._show(request.graph)
        number = first
        while number < first + count:
            self._ids[0] = number
            wanted = min(first + count - number, self._rows_at_once)
            status = self._run(self._choose_rows, wanted)
            made = wanted if status == DONE else int(self._rows.done[0])
            yield self._rows.places[:made]
            number += made
            if status != DONE:
                self._make_room_or_raise(status)

    def update_rows(self, places: Ints, outcomes: OutcomeColumns) -> None:
        decisions, starts, rows = outcomes.decisions, outcomes.starts, self._rows
        if decisions.request.graph is not self._graph:
            self._show(decisions.request.graph)
        ids = decisions.ids
        numbers = np.arange(ids.start, ids.stop) if isinstance(ids, range) else np.array(ids)
        self._are_rewards[0] = outcomes.are_rewards
        first = 0
        while first < len(ids):
            fitting = int(starts.searchsorted(starts[first] + len(rows.arms), "right")) - 1
            stop = min(fitting, first + self._rows_at_once)
            count, seen = stop - first, slice(starts[first], starts[stop])
            rows.ids[:count] = numbers[first:stop]
            rows.places[:count] = places[first:stop]
            rows.ends[:count] = starts[first + 1 : stop + 1] - seen.start
            rows.arms[: seen.stop - seen.start] = outcomes.arms[seen]
            rows.values[: seen.stop - seen.start] = outcomes.values[seen]
            if outcomes.hidden is not None:
                rows.hidden[:count] = outcomes.hidden[first:stop]
            if (status := self._run(self._update_rows, count)) != DONE:
                raise self._error(status, self._update)
            first = stop

    def explored(self, count: int) -> Bools:
        """For each of the rows that were last chosen, if the learner has a `leader`."""
        return self._rows.explored[:count].copy()

    def played_an_allowed_arm(self) -> bool:
        return bool(self.buffers.mask.allowed[self.played[0]])

    def kept_to_mask(self) -> bool:
        """Whether the last decision's reported probability can be trusted under its mask."""
        return self._has_read_mask and self.played_an_allowed_arm()

    def chosen_parts(self) -> Indices:
        parts = np.append(self.buffers.parts[0], np.int32(-1))
        return parts[: (parts < 0).argmax()]

    def take_probabilities(self, place: int) -> Floats | None:
        """Every arm's, for the last decision. A learner that does not write them leaves zeros."""
        chances = self.buffers.chances
        if place == NOT_DRAWN or not len(chances):
            return None
        if not math.isclose(chances.item(self.played[0]), self.probability[0]):
            return None
        taken = chances.copy()
        chances.fill(0.0)
        return taken

    def draw_below(self, count: int) -> int:
        """From the learner's stream, without compiling anything."""
        self.buffers.rng.state[0] = key = keys_for(self.stream).learner
        return key % count

    def overrule(self, place: int, played: int, probability: float, parts: Indices | None) -> None:
        record = self.pending_buffer.cells[place:]
        record[PLAYED] = played
        record[PROBABILITY] = probability
        if parts is not None:
            record[PARTS : PARTS + self.buffers.parts.size] = -1
            record[PARTS : PARTS + len(parts)] = parts

    def _run(self, step: Call, count: int) -> int:
        """The next call takes as many rows as should fit in its time, but grows only by steps."""
        self._rows.size[0] = count
        start = time.perf_counter()
        status = step.run()
        fitting = count * _SECONDS_IN_ONE_CALL / max(time.perf_counter() - start, 1e-9)
        self._rows_at_once = int(max(min(fitting, 8 * self._rows_at_once, steps.MOST_ROWS), 1))
        self._rows.size[0] = 1
        return status

    def _make_room_or_raise(self, status: int) -> None:
        if status != steps.NO_ROOM:
            raise self._error(status, self._choose)
        records, places = packed_records(self.pending_buffer.cells, self.places)
        self._refill(records)
        self.places.update(zip(list(self.places), places.tolist()))
        fitting = MOST_NUMBERS_KEPT * max(len(places), 1) // max(len(records), 1)
        self.limit = min(self.max_pending, max(fitting, 1))

    def _error(self, status: int, call: Call) -> BaseException:
        if status == BAD_ARM:
            return bad_arm_error(self.spec.learner.label, self.buffers)
        return (self._censor if status == steps.CENSORING_FAILED else call).error()

    @laying_out_once()
    def _show(self, graph: Graph | None) -> None:
        """Bind the learner's steps to the graph of the decision in hand."""
        edges = NOT_SHOWN if graph is None else graph.edges
        buffers = self.buffers._replace(graph_before=edges, graph_after=edges)
        self._choose = Call(learner_steps.choose, self.state, buffers)
        self._update = Call(learner_steps.update, self.state, buffers)
        replace_call(self._rows.calls, steps.CHOOSE, self._choose)
        replace_call(self._rows.calls, steps.UPDATE, self._update)
        self._graph = graph


def packed_records(cells: Floats, by_id: dict[int, int]) -> tuple[Floats, Ints]:
    """Just the pending decisions' records, and each decision's place in them."""
    places = np.fromiter(by_id.values(), np.int64, len(by_id))
    is_drawn = places != NOT_DRAWN
    records, places[is_drawn] = steps.packed(cells, places[is_drawn])
    return records, places

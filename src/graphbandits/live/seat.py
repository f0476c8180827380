"""A learner's state at a desk of one slot, driven from Python."""

import copy
import math
from typing import Any

import numpy as np

from graphbandits._jit.calls import DONE, Call, laying_out_once
from graphbandits.core import desk as learner_steps
from graphbandits.core.arrays import Bools, Floats, Indices, Ints, zeros
from graphbandits.core.desk import BAD_ARM, bad_arm_error, new_desk
from graphbandits.core.edges import NOT_SHOWN
from graphbandits.core.mask import OFF, ON, READ, new_mask
from graphbandits.core.protocol import State
from graphbandits.core.rng import keys_for, new_rng
from graphbandits.graphs.graph import Graph
from graphbandits.live import steps
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Report
from graphbandits.live.shelf import PARTS, PLAYED, PROBABILITY, Shelf
from graphbandits.live.steps import ALL, MODE, REWARDS, ROW_COUNT, ROWS_DONE, SHELF_FULL
from graphbandits.live.tally import Tally, new_tally
from graphbandits.problems.hidden import ValueProblem

MOST_CHANCES_LOGGED = 1000
_FEW = 8  # Up to this many numbers, a loop is quicker than NumPy.


class Seat:
    """It runs the same compiled `choose` and `update` as the simulator does."""

    @laying_out_once()
    def __init__(self, domain: Domain, state: State, key: int, logs_chances: bool = False) -> None:
        learner, setting, problem = domain.learner, domain.setting, domain.problem
        self.domain, self.state, arms = domain, state, setting.arms
        self.desk = desk = new_desk(arms, learner.room(setting), new_rng(key))._replace(
            mask=new_mask(arms),
            chances=zeros(arms if logs_chances and arms <= MOST_CHANCES_LOGGED else 0),
            asleep=zeros(arms, np.int32),
        )
        self.tally = new_tally(arms)
        depth = problem.depth if isinstance(problem, ValueProblem) else 0
        sides = learner.needs.side_observations
        self.bench = bench = steps.new_bench(arms, depth, domain.scale, sides, domain.graph.weights)
        if isinstance(problem, ValueProblem):
            self._settle = Call(steps.settle, problem.book, bench, desk)
            bench.calls[steps.SETTLE] = self._settle.pointer
        # These read and write single numbers several times faster than arrays do.
        self.control, self.ids, self.places = (
            bench.control.data,
            bench.ids.data,
            bench.places.data,
        )
        self.ends, self.arms = bench.ends.data, bench.arms.data
        self.values: Any = bench.values.data
        self.hidden: Any = bench.hidden[0].data
        self._is_weighted = bool(bench.weights.size)
        self.played, self.context = desk.played.data, desk.context[0]
        self.probability: Any = desk.probability[0].data
        self.stock_shelf(np.zeros(0))
        self._bind(domain.fixed_graph)

    def __reduce__(self) -> tuple[Any, ...]:
        used = self.shelf.cells[: self.shelf.top[0]]
        return _restored, (self.domain, self.state, self.key, self.tally, used)

    def __copy__(self) -> "Seat":
        domain = self.domain
        shared = {id(each): each for each in (domain.graph, domain.problem)}
        _, (_, state, *rest) = self.__reduce__()
        return _restored(domain, copy.deepcopy(state, shared), *rest)

    @property
    def key(self) -> int:
        """Where the learner's random stream stands."""
        return int(self.desk.rng.state[0])

    def stock_shelf(self, records: Floats) -> None:
        """Start a shelf with these records, and room for as many again."""
        desk = self.desk
        self._longest = longest = PARTS + desk.parts.size + desk.context.size + desk.notes.size
        cells = np.empty(2 * len(records) + 4 * longest + 8 * steps.BATCH)
        cells[: len(records)] = records
        self.shelf = Shelf(cells, np.array([len(records)], np.int64))
        self.cells: Any = cells.data
        self._top = self.shelf.top.data
        self.choose_rows = Call(steps.choose_rows, self.bench, self.shelf, desk)
        self.update_rows = Call(steps.update_rows, self.bench, self.shelf, desk, self.tally)
        self.run_choice, self.choice_status = self.choose_rows.bare()
        self.run_update, self.update_status = self.update_rows.bare()

    def has_room(self) -> bool:
        return self._top[0] + self._longest <= len(self.cells)

    def choose(self, t: int, graph: Graph | None) -> int:
        """The decision's place on the shelf, which must have room."""
        if graph is not self.graph:
            self._bind(graph)
        self.ids[0] = t
        status = self.choose_rows()
        if status != DONE:
            raise self._error(status, self._choose)
        return self.places[0]

    def choose_among(self, t: int, graph: Graph | None, allowed: Indices) -> tuple[int, bool]:
        """Its place, and whether the learner read the mask. The arm may still be forbidden."""
        mask = self.desk.mask
        mask.allowed[:], mask.status[0] = False, ON
        mask.allowed[allowed] = True
        try:
            return self.choose(t, graph), bool(mask.status[0] == READ)
        finally:
            mask.status[0] = OFF

    def choose_batch(self, first: int, count: int) -> Ints:
        """The places of as many decisions as the bench and the shelf have room for."""
        self.ids[0] = first
        count = min(count, steps.BATCH)
        status = self._run_rows(self.choose_rows, count)
        if status != DONE:
            self.raise_unless_full(status)
        return self.bench.places[: count if status == DONE else self.control[ROWS_DONE]].copy()

    def draw_below(self, count: int) -> int:
        """From the learner's stream, without compiling anything."""
        self.desk.rng.state[0] = key = keys_for(self.key).learner
        return key % count

    def overrule(self, place: int, played: int, probability: float, parts: Indices | None) -> None:
        record = self.shelf.cells[place:]
        record[PLAYED], record[PROBABILITY] = played, probability
        if parts is not None:
            record[PARTS : PARTS + self.desk.parts.size] = -1
            record[PARTS : PARTS + len(parts)] = parts

    def update(self, t: int, place: int, report: Report, amount: float) -> None:
        if report.graph is not self.graph:
            self._bind(report.graph)
        self.ids[0], self.places[0], arms = t, place, report.arms
        if report.hidden:
            self.hidden[0] = amount
            for n, value in enumerate(report.hidden, 1):
                self.hidden[n] = value
        else:
            self.ends[0] = count = len(arms)
            self.control[REWARDS] = report.are_rewards
            if count <= _FEW:
                for n, value in enumerate(report.values):
                    self.arms[n], self.values[n] = arms[n], value
            else:
                self.bench.arms[:count], self.bench.values[:count] = arms, report.values
            if self._is_weighted:
                self.bench.weights[:count] = report.weights or math.nan
        status = self.update_rows()
        if status != DONE:
            raise self.update_error(status)

    def update_specially(
        self, t: int, place: int, report: Report, amount: float, mode: int, awake: Bools | None
    ) -> None:
        """For an arm that was not chosen freely. `awake` marks those that could be observed."""
        if awake is not None:
            asleep = np.flatnonzero(~awake)
            self.desk.asleep[: len(asleep)], self.desk.asleep_count[0] = asleep, len(asleep)
        self.control[MODE], self.desk.mask.status[0] = mode, ON
        try:
            self.update(t, place, report, amount)
        finally:
            self.control[MODE], self.desk.asleep_count[0], self.desk.mask.status[0] = ALL, 0, OFF

    def update_batch(
        self, ids: Ints, places: Ints, ends: Ints, arms: Indices, values: Floats, are_rewards: bool
    ) -> None:
        """Decision n's observations end at `ends[n]`."""
        bench, row = self.bench, 0
        self.control[REWARDS] = are_rewards
        while row < len(ids):
            start = ends[row - 1] if row else 0
            stop = min(int(ends.searchsorted(start + len(bench.arms), "right")), row + steps.BATCH)
            count, end = stop - row, ends[stop - 1]
            bench.ids[:count], bench.places[:count] = ids[row:stop], places[row:stop]
            bench.ends[:count] = ends[row:stop] - start
            bench.arms[: end - start] = arms[start:end]
            bench.values[: end - start] = values[start:end]
            status, row = self._run_rows(self.update_rows, count), stop
            if status != DONE:
                raise self.update_error(status)

    def settle_batch(self, ids: Ints, places: Ints, hidden: Floats) -> None:
        """Each row of `hidden` has the amount played, and then the hidden values."""
        for row in range(0, len(ids), steps.BATCH):
            rows, count = slice(row, row + steps.BATCH), min(steps.BATCH, len(ids) - row)
            self.bench.ids[:count], self.bench.places[:count] = ids[rows], places[rows]
            self.bench.hidden[:count] = hidden[rows]
            if (status := self._run_rows(self.update_rows, count)) != DONE:
                raise self.update_error(status)

    def _run_rows(self, step: Call, count: int) -> int:
        if self.graph is not self.domain.fixed_graph:
            self._bind(self.domain.fixed_graph)
        self.control[ROW_COUNT] = count
        try:
            return step()
        finally:
            self.control[ROW_COUNT] = 1

    def raise_unless_full(self, status: int) -> None:
        if status != SHELF_FULL:
            raise self._error(status, self._choose)

    def update_error(self, status: int) -> BaseException:
        return self._error(status, self._update)

    def _error(self, status: int, call: Call) -> BaseException:
        if status == BAD_ARM:
            return bad_arm_error(self.domain.learner.label, self.desk)
        return (self._settle if status == steps.SETTLING_FAILED else call).error()

    @laying_out_once()
    def _bind(self, graph: Graph | None) -> None:
        edges = NOT_SHOWN if graph is None else graph.edges
        desk = self.desk._replace(graph_before=edges, graph_after=edges)
        self._choose = Call(learner_steps.choose, self.state, desk)
        self._update = Call(learner_steps.update, self.state, desk)
        self.bench.calls[steps.CHOOSE] = self._choose.pointer
        self.bench.calls[steps.UPDATE] = self._update.pointer
        self.graph = graph


def _restored(domain: Domain, state: State, key: int, tally: Tally, records: Floats) -> Seat:
    seat = Seat(domain, state, key)
    seat.tally.arms[:], seat.tally.overall[:] = tally
    seat.stock_shelf(records)
    return seat

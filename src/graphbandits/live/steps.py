"""The agent's compiled steps. Each serves many decisions, and compiles once for all learners."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, call_pointer
from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, Indices, Ints, zeros
from graphbandits.core.desk import BAD_ARM, Desk
from graphbandits.core.scale import Scale
from graphbandits.live.shelf import Shelf
from graphbandits.live.tally import ARE_REWARDS, PLAYS, ROUNDS, USUAL, Tally
from graphbandits.problems.hidden import Book

SHELF_FULL, SETTLING_FAILED = BAD_ARM + 1, BAD_ARM + 2
BATCH = 1024

ROW_COUNT, ROWS_DONE, REWARDS, MODE = range(4)  # Places in `Bench.control`.
CHOOSE, UPDATE, SETTLE = range(3)  # Rows of `Bench.calls`.
TEACH, TALLY, COUNT_PLAY = 1, 2, 4  # Bits of the mode.
ALL = TEACH | TALLY | COUNT_PLAY


class Bench(NamedTuple):
    """Row n's observations end at `ends[n]` in `arms`, `values` and `weights`."""

    control: Ints
    calls: Ints
    """The `Pointer` of each call."""
    ids: Ints
    places: Ints
    ends: Ints
    arms: Indices
    values: Floats
    weights: Floats
    hidden: Floats
    """For a problem, in place of observations: the amount played, and then its hidden values."""
    scale: Scale
    side_observations: bool
    are_signals: bool

    def call(self, which: int) -> int:
        return call_pointer(self.calls[which, 0], self.calls[which, 1])

    def loss(self, value: float) -> float:
        scaled = self.scale.apply(value)
        return self.scale.top - scaled if self.control[REWARDS] else scaled

    def signal(self, n: int) -> float:
        """The share of observation n that is not noise."""
        return float(self.weights[n]) if self.are_signals and self.weights[n] < 1.0 else 1.0

    def show(self, start: int, stop: int, desk: Desk) -> None:
        """Put on the desk those of a row's observations that the learner takes."""
        shown = 0
        for n in range(start, stop):
            is_wanted = self.side_observations or self.arms[n] == desk.played[0]
            if is_wanted and shown < desk.arms.shape[1]:
                if len(self.weights):
                    desk.weights[0, shown] = self.weights[n]
                # The noise has mean zero in the user's units, and must in the learner's.
                loss = self.loss(self.values[n]) - (1.0 - self.signal(n)) * self.loss(0.0)
                desk.arms[0, shown], desk.losses[0, shown] = self.arms[n], loss
                shown += 1
        desk.observed[0] = shown

    def add_to(self, tally: Tally, start: int, stop: int, own_loss: float) -> None:
        for n in range(start, stop):
            signal = self.signal(n)
            # A problem may list arms that have no loss, and the first arm once more.
            is_new = n == start or self.arms[n] != self.arms[start]
            if signal > 0.0 and is_new and self.values[n] == self.values[n]:
                tally.add(self.arms[n], self.loss(self.values[n] / signal), signal * signal)
        tally.overall[ARE_REWARDS] = self.control[REWARDS]
        if own_loss == own_loss:
            tally.pay(own_loss)


def new_bench(arms: int, depth: int, scale: Scale, sides: bool, weights: str | None) -> Bench:
    room = arms + 8 * BATCH
    control = zeros(4, np.int64)
    control[ROW_COUNT], control[MODE] = 1, ALL
    ids, places, ends = (zeros(BATCH, np.int64) for _ in range(3))
    calls, hidden = zeros((3, 2), np.int64), zeros((BATCH if depth else 1, 1 + depth))
    observations = zeros(room, np.int32), zeros(room), zeros(room if weights else 0)
    return Bench(
        control, calls, ids, places, ends, *observations, hidden, scale, sides, weights == "signal"
    )


def choose_rows(bench: Bench, shelf: Shelf, desk: Desk) -> int:
    """Decisions `ids[0]` and on."""
    for row in range(bench.control[ROW_COUNT]):
        bench.control[ROWS_DONE] = row
        if not shelf.has_room(desk):
            return SHELF_FULL
        desk.t[0] = bench.ids[0] + row
        status = bench.call(CHOOSE)
        if status != DONE:
            return status
        bench.places[row] = shelf.put(desk)
    return DONE


def update_rows(bench: Bench, shelf: Shelf, desk: Desk, tally: Tally) -> int:
    mode, start = bench.control[MODE], 0
    for row in range(bench.control[ROW_COUNT]):
        bench.control[ROWS_DONE] = row
        desk.t[0] = bench.ids[row]
        shelf.take(bench.places[row], desk)
        is_settled = bench.calls[SETTLE, 0] != 0
        if is_settled and bench.call(SETTLE) != DONE:
            return SETTLING_FAILED
        stop = bench.ends[row]
        if not is_settled:
            bench.show(start, stop, desk)
        own = _own_loss(desk)
        desk.usual_loss[0] = tally.overall[USUAL]
        if mode & TEACH:
            if desk.asleep_count[0] and own == own and not tally.overall[ROUNDS]:
                desk.usual_loss[0] = own
            status = bench.call(UPDATE)
            if status != DONE:
                return status
        if mode & TALLY:
            bench.add_to(tally, start, stop, own)
        if mode & COUNT_PLAY:
            _count_play(desk, tally)
        shelf.free(bench.places[row])
        start = 0 if is_settled else stop
    return DONE


@kernel
def _own_loss(desk: Desk) -> float:
    """The played arm's if it was seen, or else the first, or NaN."""
    own = desk.losses[0, 0] if desk.observed[0] else np.nan
    for n in range(desk.observed[0]):
        own = desk.losses[0, n] if desk.arms[0, n] == desk.played[0] else own
    return float(own)


@kernel
def _count_play(desk: Desk, tally: Tally) -> None:
    """Of each arm in a set, or else of the one played."""
    parts = 0
    while parts < desk.parts.shape[1] and 0 <= desk.parts[0, parts] < desk.arm_count:
        tally.arms[desk.parts[0, parts], PLAYS] += 1.0
        parts += 1
    tally.arms[desk.played[0], PLAYS] += not parts


def settle(book: Book, bench: Bench, desk: Desk) -> int:
    """Show the learner what the hidden values settle, and put the full payoffs on the bench."""
    row = bench.control[ROWS_DONE]
    values, edges, played = bench.hidden[row][1:], book.edges, desk.played[0]
    book.show_bounds(bench.hidden[row, 0], values, values, desk)
    book.show_losses(values, bench.side_observations, desk)
    count = 0
    for arm in edges.targets[edges.out_start[played] : edges.out_stop[played]]:
        payoff = 0.0
        for place in range(len(values)):
            payoff += book.rules.payoff(book.amounts[arm], values[place], desk.context[0], place)
        bench.arms[count], bench.values[count] = arm, -payoff
        count += 1
    bench.ends[row] = count
    return DONE

"""The agent's two compiled steps, and their records. Each step serves one row or many.

They compile once for all learners, since they reach the learner through a `CallTable`.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, CallTable, call_table
from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Bools, Floats, Indices, Ints, cell, zeros
from graphbandits.core.buffers import BAD_ARM, RoundBuffers
from graphbandits.core.moments import Moments, new_moments
from graphbandits.core.scale import Scale
from graphbandits.live.spec import AgentSpec
from graphbandits.problems.censored import CompiledProblem

NO_ROOM = BAD_ARM + 1
CENSORING_FAILED = BAD_ARM + 2
MOST_ROWS = 1024
# The places in `Rows.calls`.
CHOOSE = 0
UPDATE = 1
CENSOR = 2
# The places in one record of a `PendingBuffer`. Its context and its notes follow its parts.
SIZE = 0
PLAYED = 1
PROBABILITY = 2
PARTS = 3


class PendingBuffer(NamedTuple):
    """What each pending decision's update will need, as records end to end in one array."""

    cells: Floats
    top: Ints

    def has_room(self, buffers: RoundBuffers) -> bool:
        longest = PARTS + buffers.parts.shape[1] + buffers.context.shape[1] + buffers.notes.shape[1]
        return bool(self.top[0] + longest <= len(self.cells))

    def put(self, buffers: RoundBuffers) -> int:
        """Keep the decision that has just been made, and return its place."""
        place = self.top[0]
        parts, features = buffers.parts.shape[1], buffers.context.shape[1]
        notes = min(max(buffers.notes_kept[0, 0], 0), buffers.notes.shape[1])
        record = self.cells[place:]
        record[SIZE] = size = PARTS + parts + features + notes
        record[PLAYED] = buffers.played[0]
        record[PROBABILITY] = buffers.probability[0, 0]
        for n in range(parts):
            record[PARTS + n] = buffers.parts[0, n]
        for n in range(features):
            record[PARTS + parts + n] = buffers.context[0, n]
        kept = record[PARTS + parts + features :]
        for n in range(notes):
            kept[n] = buffers.notes[0, n]
        self.top[0] = place + size
        return int(place)

    def take(self, place: int, buffers: RoundBuffers) -> None:
        """Put a decision back where the learner reads it."""
        parts, features = buffers.parts.shape[1], buffers.context.shape[1]
        record = self.cells[place:]
        buffers.played[0] = int(record[PLAYED])
        buffers.probability[0, 0] = record[PROBABILITY]
        for n in range(parts):
            buffers.parts[0, n] = int(record[PARTS + n])
        for n in range(features):
            buffers.context[0, n] = record[PARTS + parts + n]
        kept = record[PARTS + parts + features : int(record[SIZE])]
        for n in range(len(kept)):
            buffers.notes[0, n] = kept[n]

    def free(self, place: int) -> None:
        """Only the last record's room comes back at once. The rest waits for `packed`."""
        if place + self.cells[place + SIZE] == self.top[0]:
            self.top[0] = place


def packed(cells: Floats, places: Ints) -> tuple[Floats, Ints]:
    """Just the records at these places, and their new places."""
    sizes = cells[places + SIZE].astype(np.int64)
    starts = np.cumsum(sizes) - sizes
    if sizes.sum() > 200 * len(sizes):  # An index for each number would double the memory.
        return np.concatenate([cells[at : at + size] for at, size in zip(places, sizes)]), starts
    return cells[np.repeat(places - starts, sizes) + np.arange(sizes.sum())], starts


class ArmStats(NamedTuple):
    """Each arm's losses in the learner's units, whatever the learner. Only edges count."""

    plays: Floats
    observations: Floats
    losses: Moments
    paid: Moments
    """One series: the losses of the arms played."""
    lowest: Floats
    highest: Floats
    are_rewards: Floats
    """Whether the last outcome came as rewards."""

    def add(self, arm: int, loss: float, weight: float) -> None:
        self.observations[arm] += 1.0
        self.losses.add(arm, loss, weight)
        self.lowest[0] = min(self.lowest[0], loss)
        self.highest[0] = max(self.highest[0], loss)

    def count_play(self, buffers: RoundBuffers) -> None:
        """Of each arm in a set, or else of the one played."""
        parts = buffers.parts[0]
        count = 0
        while count < len(parts) and 0 <= parts[count] < buffers.arm_count:
            self.plays[parts[count]] += 1.0
            count += 1
        if not count:
            self.plays[buffers.played[0]] += 1.0

    def arrays(self) -> list[Floats]:
        cells = self.lowest, self.highest, self.are_rewards
        return [self.plays, self.observations, *self.losses, *self.paid, *cells]


def new_arm_stats(arms: int) -> ArmStats:
    extremes = cell(math.inf), cell(-math.inf)
    return ArmStats(zeros(arms), zeros(arms), new_moments(arms), new_moments(1), *extremes, cell())


class Rows(NamedTuple):
    """The rows that a step works on. Row n's observations end at `ends[n]` in `arms`."""

    size: Ints
    done: Ints
    ids: Ints
    places: Ints
    """Each row's place in the `PendingBuffer`."""
    ends: Ints
    arms: Indices
    values: Floats
    weights: Floats
    hidden: Floats
    """For a censored problem, in place of observations: the amount played and the hidden values."""
    are_rewards: Ints
    skips_learner: Ints
    skips_stats: Ints
    skips_play: Ints
    leader: Ints
    """The learner's own cell for the arm that looked best."""
    explored: Bools
    calls: CallTable
    scale: Scale
    side_observations: bool
    are_signals: bool

    def loss(self, value: float) -> float:
        scaled = self.scale.apply(value)
        return self.scale.top - scaled if self.are_rewards[0] else scaled

    def signal(self, n: int) -> float:
        """The share of observation n that is not noise."""
        return float(self.weights[n]) if self.are_signals and self.weights[n] < 1.0 else 1.0

    def show(self, start: int, stop: int, buffers: RoundBuffers) -> None:
        """Hand over those of a row's observations that the learner takes."""
        shown = 0
        for n in range(start, stop):
            is_wanted = self.side_observations or self.arms[n] == buffers.played[0]
            if is_wanted and shown < buffers.arms.shape[1]:
                if len(self.weights):
                    buffers.weights[0, shown] = self.weights[n]
                buffers.arms[0, shown] = self.arms[n]
                # The noise has mean zero in the user's units, and must in the learner's.
                offset = (1.0 - self.signal(n)) * self.loss(0.0)
                buffers.losses[0, shown] = self.loss(self.values[n]) - offset
                shown += 1
        buffers.observed[0] = shown

    def add_to(self, stats: ArmStats, start: int, stop: int, own_loss: float) -> None:
        for n in range(start, stop):
            signal = self.signal(n)
            # A problem may list arms that have no loss, and the first arm once more.
            is_new = n == start or self.arms[n] != self.arms[start]
            if signal > 0.0 and is_new and not math.isnan(self.values[n]):
                stats.add(self.arms[n], self.loss(self.values[n] / signal), signal * signal)
        stats.are_rewards[0] = self.are_rewards[0]
        if not math.isnan(own_loss):
            stats.paid.add(0, own_loss, 1.0)


def new_rows(spec: AgentSpec, leader: Ints | None) -> Rows:
    observations = len(spec.labels) + 8 * MOST_ROWS
    depth = spec.censored_problem.depth if spec.censored_problem else 0
    return Rows(
        size=np.ones(1, np.int64),
        done=np.zeros(1, np.int64),
        ids=np.zeros(MOST_ROWS, np.int64),
        places=np.zeros(MOST_ROWS, np.int64),
        ends=np.zeros(MOST_ROWS, np.int64),
        arms=np.zeros(observations, np.int32),
        values=np.zeros(observations),
        weights=np.zeros(observations if spec.graph.weights else 0),
        hidden=np.zeros((MOST_ROWS if depth else 1, 1 + depth)),
        are_rewards=np.zeros(1, np.int64),
        skips_learner=np.zeros(1, np.int64),
        skips_stats=np.zeros(1, np.int64),
        skips_play=np.zeros(1, np.int64),
        leader=np.zeros(1, np.int64) if leader is None else leader,
        explored=np.zeros(MOST_ROWS, np.bool_),
        calls=call_table([None, None, None]),
        scale=spec.scale,
        side_observations=spec.learner.needs.side_observations,
        are_signals=spec.graph.weights == "signal",
    )


def choose_rows(rows: Rows, pending: PendingBuffer, buffers: RoundBuffers) -> int:
    """Make decisions `ids[0]` and on."""
    for row in range(rows.size[0]):
        rows.done[0] = row
        if not pending.has_room(buffers):
            return NO_ROOM
        buffers.t[0] = rows.ids[0] + row
        status = rows.calls.run(CHOOSE)
        if status != DONE:
            return status
        rows.places[row] = pending.put(buffers)
        rows.explored[row] = buffers.played[0] != rows.leader[0]
    return DONE


def update_rows(rows: Rows, pending: PendingBuffer, buffers: RoundBuffers, stats: ArmStats) -> int:
    is_censored = rows.calls.has(CENSOR)
    start = 0
    for row in range(rows.size[0]):
        rows.done[0] = row
        buffers.t[0] = rows.ids[row]
        pending.take(rows.places[row], buffers)
        if not is_censored:
            rows.show(start, rows.ends[row], buffers)
        elif rows.calls.run(CENSOR) != DONE:
            return CENSORING_FAILED
        own_loss = _own_loss(buffers)
        buffers.usual_loss[0] = stats.paid.means[0]
        if not rows.skips_learner[0]:
            if buffers.asleep_count[0] and not math.isnan(own_loss) and not stats.paid.counts[0]:
                buffers.usual_loss[0] = own_loss
            status = rows.calls.run(UPDATE)
            if status != DONE:
                return status
        if not rows.skips_stats[0]:
            rows.add_to(stats, start, rows.ends[row], own_loss)
        if not rows.skips_play[0]:
            stats.count_play(buffers)
        pending.free(rows.places[row])
        start = 0 if is_censored else rows.ends[row]
    return DONE


@kernel
def _own_loss(buffers: RoundBuffers) -> float:
    """The played arm's if it was seen, or else the first, or NaN."""
    own = buffers.losses[0, 0] if buffers.observed[0] else np.nan
    for n in range(buffers.observed[0]):
        own = buffers.losses[0, n] if buffers.arms[0, n] == buffers.played[0] else own
    return float(own)


def censor(problem: CompiledProblem, rows: Rows, buffers: RoundBuffers) -> int:
    """Show the learner what the hidden values settle, and put the full payoffs in the rows."""
    row, edges, played = rows.done[0], problem.edges, buffers.played[0]
    values = rows.hidden[row][1:]
    problem.show_bounds(rows.hidden[row, 0], values, values, buffers)
    problem.show_losses(values, rows.side_observations, buffers)
    count = 0
    for arm in edges.targets[edges.out_start[played] : edges.out_stop[played]]:
        payoff = 0.0
        for place in range(len(values)):
            amount = problem.amounts[arm]
            payoff += problem.rules.payoff(amount, values[place], buffers.context[0], place)
        rows.arms[count] = arm
        rows.values[count] = -payoff
        count += 1
    rows.ends[row] = count
    return DONE

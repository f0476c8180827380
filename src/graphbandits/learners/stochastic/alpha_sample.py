import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, Ints, cells, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.stochastic.restarts import SquaringEpochs, new_epochs


class SweepProgress(NamedTuple):
    """How far the sweep and the phase in hand have come."""

    waiting: Ints
    alive: Ints
    sweeps: Ints
    needed: Ints
    phase: Ints


@dataclass(frozen=True)
class AlphaSample(Learner):
    """Elimination with AlphaSample (Cohen, Hazan and Koren 2016), for a graph that is never shown.

    A sweep takes one loss from each surviving arm: it plays a uniform choice among those that
    still lack one, and keeps the loss of each such arm that is revealed. Phase r = 1, 2, … has
    ε = 2^−(r+1) and ⌈2 ln(2 K T)/ε²⌉ sweeps, after which an arm survives if its mean in that
    phase is within 2ε of the lowest. The last survivor is played to the end.

    For independent losses, and graphs that do not depend on them, the paper proves regret
    √(α T) up to logarithms. It needs no α. It is cautious: the first phase has about 400 sweeps.

    The paper needs the horizon. Without one it restarts with T = 2, 4, 16, 256, …, and past one,
    with its square. That is a departure.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.AlphaSample(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = Needs(self_loops=True, weights=("probability",))

    def start(self, setting: Setting) -> "AlphaSampleState":
        order, places = zeros(setting.arms, np.int64), zeros(setting.arms, np.int64)
        order[:] = places[:] = np.arange(setting.arms)
        restarts = new_epochs(setting.horizon)
        totals, ranks = zeros(setting.arms), zeros(setting.arms)
        return AlphaSampleState(
            restarts, order, places, totals, cells(SweepProgress, np.int64), ranks
        )


@kernel
def sweeps_in(phase: int, arms: int, horizon: float) -> int:
    return math.ceil(2.0 * math.log(2.0 * arms * horizon) * 4.0 ** (phase + 1))


class AlphaSampleState(NamedTuple):
    """A run of `AlphaSample`."""

    restarts: SquaringEpochs
    order: Ints
    """First the arms that this sweep waits for, then the other survivors, then the rest."""
    places: Ints
    """Where each arm is in `order`."""
    totals: Floats
    at: SweepProgress
    ranks: Floats
    """Room to rank the arms by those three groups, when only some are available."""

    def choose(self, turn: Turn) -> int:
        at = self.at
        if self.restarts.begins_epoch(turn.t):
            at.alive[0] = len(self.order)
            self.begin_phase(1)
        if turn.available.is_on():
            for arm in range(len(self.ranks)):
                place = self.places[arm]
                self.ranks[arm] = 0.0 if place < at.waiting[0] else 1.0 + (place >= at.alive[0])
            arm, ties = turn.available.lowest(self.ranks, turn.rng)
            turn.report(1.0 / ties)
            return arm
        turn.report(1.0 / at.waiting[0])
        return int(self.order[turn.rng.below(at.waiting[0])])

    def update(self, feedback: Feedback) -> None:
        at = self.at
        if at.alive[0] == 1:
            return
        for n in range(len(feedback.arms)):
            arm = feedback.arms[n]
            if self.places[arm] < at.waiting[0]:
                self.totals[arm] += feedback.losses[n]
                at.waiting[0] -= 1
                self.move(arm, at.waiting[0])
        if at.waiting[0] == 0:
            at.waiting[0] = at.alive[0]
            at.sweeps[0] += 1
            if at.sweeps[0] == at.needed[0]:
                self.eliminate()
                self.begin_phase(at.phase[0] + 1)

    def begin_phase(self, phase: int) -> None:
        at = self.at
        at.phase[0], at.sweeps[0], at.waiting[0] = phase, 0, at.alive[0]
        at.needed[0] = sweeps_in(phase, len(self.order), self.restarts.horizon[0])
        self.totals[:] = 0.0

    def eliminate(self) -> None:
        at, least = self.at, math.inf
        for place in range(at.alive[0]):
            least = min(least, self.totals[self.order[place]])
        ceiling = least + at.sweeps[0] * 0.5 ** at.phase[0]
        for place in range(at.alive[0] - 1, -1, -1):
            if self.totals[self.order[place]] > ceiling:
                at.alive[0] -= 1
                self.move(self.order[place], at.alive[0])

    def move(self, arm: int, place: int) -> None:
        other, vacated = self.order[place], self.places[arm]
        self.order[vacated], self.places[other] = other, vacated
        self.order[place], self.places[arm] = arm, place

"""A step that counts how often each arm is played in each period."""

from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Ints, read_only, zeros
from graphbandits.core.desk import Desk
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import World
from graphbandits.simulate.plan import spread_over


class Counts(NamedTuple):
    """Entry by entry. A period and an arm may have several entries, or none."""

    periods: Ints
    arms: Ints
    counts: Ints


def period_ends(rounds: int, periods: int) -> Ints:
    return read_only(spread_over(rounds, min(periods, rounds)))


class Tally(NamedTuple):
    """It holds only the pairs of period and arm that occur, since there may be millions of arms."""

    ends: Ints
    period: Ints
    used: Ints
    latest: Ints
    """For each arm, the place of its last entry. Place 0 is no entry."""
    entries: Counts

    def note(self, arm: int) -> None:
        place = self.latest[arm]
        if not place or self.entries.periods[place] != self.period[0]:
            self.used[0] += 1
            place = self.latest[arm] = self.used[0]
            self.entries.periods[place], self.entries.arms[place] = self.period[0], arm
        self.entries.counts[place] += 1


class Tallied(Environment):
    """Another environment, for one run whose plays are counted."""

    def __init__(self, env: Environment, ends: Ints) -> None:
        super().__init__(env.graph, env.loss_range)
        self._env, arms = env, len(env.graph)
        room = 1 + min(int(ends[-1]) * max(env.parts, 1), len(ends) * arms)
        sizes = (1, 1, arms, room, room, room)
        period, used, latest, *entries = (zeros(size, np.int64) for size in sizes)
        self._tally = Tally(ends, period, used, latest, Counts(*entries))

    def start(self, rng: np.random.Generator) -> Any:
        self.losses = self._env.start(rng)
        return self.losses

    def steps(self, losses: Any, world: World, desk: Desk, scoring: Scoring) -> Steps:
        steps, count = (
            self._env.steps(losses, world, desk, scoring),
            Call(_count, self._tally, desk),
        )
        if steps.react is None:
            return steps._replace(react=count)
        if (censor := steps.censor) is None:
            return steps._replace(censor=count)
        return steps._replace(censor=Call(lambda: count() and censor(), compile=False))

    @property
    def counts(self) -> Counts:
        return Counts(*(each[1 : 1 + self._tally.used[0]].copy() for each in self._tally.entries))


def _count(tally: Tally, desk: Desk) -> int:
    tally.period[0] += desk.t[0] > tally.ends[tally.period[0]]
    parts = desk.parts[desk.slot[0]]
    if not len(parts):
        tally.note(desk.played[desk.slot[0]])
    for part in parts:
        if part < 0:
            break
        tally.note(part)
    return DONE

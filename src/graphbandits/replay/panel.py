"""Several series of demand played date by date, so that they learn from one another."""

from collections.abc import Mapping

import numpy as np

from graphbandits._jit.calls import DONE, Call, laying_out_once
from graphbandits.core import buffers as learner_steps
from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.buffers import RoundBuffers, new_buffers
from graphbandits.core.features import days_in
from graphbandits.core.rng import new_rng
from graphbandits.envs.replay import History, Replay
from graphbandits.learners.auto.demand.learner import DemandAutoState
from graphbandits.learners.auto.demand.member import PoolMember
from graphbandits.learners.auto.demand.pool import Pool
from graphbandits.learners.base import Learner, Setting

MOST_POOLED = 5_000
"""Each series in play takes about 0.3 MB. More than this are pooled in lots, by name."""


class PanelSeries:
    """One series in play. Its first feature is the date."""

    @laying_out_once()
    def __init__(self, name: tuple[str, ...], env: Replay, learner: Learner, delay: int) -> None:
        self._contexts = env.history.contexts
        setting = Setting(env.graph, env.length, env.problem, self._contexts.shape[1])
        state = learner.start(setting)
        assert isinstance(state, DemandAutoState)
        self.actions = np.zeros(len(self._contexts))
        self.times = days_in(self._contexts[:, 0])
        self._member = PoolMember(state, repr(name), name)
        slots = min(delay, len(self.actions)) + 1
        self._buffers = new_buffers(setting.arms, learner.buffer_sizes(setting), new_rng(0), slots)
        self._row = np.zeros(1, np.int64)
        self._show = Call(_show, env.history, self._row, self._buffers)
        self._choose = Call(learner_steps.choose, state, self._buffers)
        self._respond = Call(_respond, env.history, self._row, self.actions, self._buffers)
        self._update = Call(learner_steps.update, state, self._buffers)

    def choose(self, row: int, pool: Pool) -> None:
        self._member.borrow(pool, self._contexts[row])
        self._row[0] = row
        self._show.run()
        self._choose.run()
        self._respond.run()

    def update(self, row: int, pool: Pool) -> None:
        self._row[0] = row
        self._show.run()
        self._update.run()
        if given := self._member.row(row):
            pool.add(given)


def _show(history: History, row: Ints, buffers: RoundBuffers) -> int:
    buffers.t[0] = row[0] + 1
    buffers.slot[0] = slot = row[0] % len(buffers.played)
    for feature in range(history.contexts.shape[1]):
        buffers.context[slot, feature] = history.contexts[row[0], feature]
    return DONE


def _respond(history: History, row: Ints, actions: Floats, buffers: RoundBuffers) -> int:
    actions[row[0]] = history.compiled.amounts[buffers.played[buffers.slot[0]]]
    history.show_bounds(row[0] + 1, actions[row[0]], buffers)
    return DONE


def play_together(series: list[PanelSeries], delay: int) -> None:
    """Every series decides on a date before any learns its outcome."""
    owners = np.repeat(np.arange(len(series)), [len(each.times) for each in series])
    rows = np.concatenate([np.arange(len(each.times)) for each in series])
    times = np.concatenate([each.times for each in series])
    order, pool = np.argsort(times, kind="stable"), Pool()
    for date in np.split(order, np.flatnonzero(np.diff(times[order])) + 1):
        turns = list(zip(owners[date].tolist(), rows[date].tolist()))
        for owner, row in turns:
            series[owner].choose(row, pool)
        for owner, row in turns:
            if row >= delay:
                series[owner].update(row - delay, pool)


def pooled_actions(
    envs: Mapping[tuple[str, ...], Replay], learner: Learner, delay: int = 0
) -> dict[tuple[str, ...], Floats]:
    """Each series' levels. No series may have two rows for one date."""
    names = sorted(envs)
    actions: dict[tuple[str, ...], Floats] = {}
    for first in range(0, len(names), MOST_POOLED):
        lot = names[first : first + MOST_POOLED]
        series = [PanelSeries(name, envs[name], learner, delay) for name in lot]
        play_together(series, delay)
        actions |= {name: each.actions for name, each in zip(lot, series)}
    return actions

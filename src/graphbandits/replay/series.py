"""One series, ready to be played and scored."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.features import Encoded, column
from graphbandits.envs.base import Scoring, Steps
from graphbandits.envs.replay import History, Replay
from graphbandits.envs.steps import EnvironmentBuffers
from graphbandits.learners.base import Learner
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.grids import opening_length
from graphbandits.replay.log import ReplayLog
from graphbandits.replay.request import ReplayRequest
from graphbandits.simulate.plan import make_plan
from graphbandits.simulate.simulation import Simulation


class Recording(Replay):
    """It keeps the actions of the last run."""

    def steps(
        self, losses: Any, world: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        self.actions = np.zeros(len(self.history.lowest))
        record = Call(_record, self.problem.amounts, self.actions, buffers)
        return super().steps(losses, world, buffers, scoring)._replace(react=record)

    def play(self, learner: Learner, seed: int, run: int) -> Floats:
        self._played(learner, seed, run)
        return self.actions

    def advice(self, learner: Learner, seed: int) -> float:
        """What it thought best in the last round, which it may have passed over to explore."""
        learner = learner.for_advice()
        arm = learner.favourite(self._played(learner, seed, 0).state)
        return float(self.actions[-1] if arm is None else self.problem.amounts[arm])

    def _played(self, learner: Learner, seed: int, run: int) -> Simulation:
        game = Simulation(
            make_plan(self, None, seed, None, 0, True, 1), learner, run, with_best=False
        )
        game.assign(range(run, run + 1))
        game.play()
        return game


def _record(amounts: Floats, actions: Floats, buffers: RoundBuffers) -> int:
    actions[buffers.t[0] - 1] = amounts[buffers.played[buffers.slot[0]]]
    return DONE


POINTS = 200
"""Payoffs are kept as totals over this many stretches of a series."""
LEAST, MOST, ANSWERED = range(3)
_ROUNDS_FOR_ADVICE = 10_000


class ReplaySeries(NamedTuple):
    log: ReplayLog
    env: Recording
    near_env: Recording
    opening: int
    top: float | None
    ceilings: Floats
    """The highest action that is scored in each round, and in the next one."""

    def scores(self, actions: Any) -> Floats:
        """For each stretch: the least and the most payoff, and the rounds where they are equal."""
        totals, played = zeros((3, POINTS)), np.zeros(len(self.log.values))
        played[:] = actions
        Call(_score, self.env.history, played, self.opening, totals)()
        return totals

    def capped(self, actions: Floats) -> Floats:
        return np.minimum(actions, self.ceilings[:-1])

    def fixed_totals(self) -> Floats:
        """The least that each action would have earned."""
        totals = zeros(len(self.env.problem.amounts))
        Call(_total_each, self.env.history, self.opening, totals)()
        return totals

    def next_action(self, learner: Learner, seed: int) -> Any:
        """By a learner that has seen all that the log shows. The terms stay as on the last row."""
        rounds = len(self.log.values)
        recent = np.arange(max(rounds - _ROUNDS_FOR_ADVICE, 0), rounds)
        log = self.log.rows(np.append(recent, rounds - 1))
        features = np.zeros((len(log.values), 0))
        if (date := self.next_date) is not None:
            features = column("date", np.append(log.dates[:-1], date))[:, np.newaxis]
        log = log._replace(features=features, names=log.names[: features.shape[1]])
        env = _recording(self.env.problem, log, show_all=True)
        amount = min(env.advice(learner, seed), self.ceilings[-1])
        place = int(np.searchsorted(env.problem.amounts, amount, "right")) - 1
        return env.graph.labels[max(place, 0)]

    @property
    def next_date(self) -> Any:
        """After the gap that came last time on this weekday, so that closed days are skipped."""
        dates = self.log.dates
        if dates is None or dates.dtype.kind != "M" or len(dates) < 2:
            return None
        recent = np.unique(dates[-1000:])
        months = recent.astype("datetime64[M]")
        if len(recent) > 2 and np.ptp(recent - months) == np.timedelta64(0, "s"):
            return months[-1] + np.diff(months).min() + (recent[-1] - months[-1])
        weeks_ago = (recent[-1] - recent[:-1]) % np.timedelta64(7, "D") == np.timedelta64(0, "s")
        gaps = np.diff(recent)[weeks_ago][-5:] if weeks_ago.any() else np.diff(recent)[-5:]
        return recent[-1] + (np.sort(gaps)[(len(gaps) - 1) // 2] if len(gaps) else 0)


def series_for(request: ReplayRequest, log: ReplayLog) -> ReplaySeries | None:
    """None if too few values are above zero to judge a grid by."""
    kind, name = request.kind, request.actions_name
    arguments = {**request.arguments, **dict.fromkeys(request.term_columns)}
    if arguments.get(name, ()) is not None:
        env = _recording(kind(**arguments), log)
        return ReplaySeries(log, env, env, 0, None, _ceilings(request, log))
    values = log.values.max(axis=1) if log.values.ndim > 1 else log.values
    opening = opening_length(values)
    if opening >= len(values):
        return None
    most = math.inf if request.cut_at is None else request.cut_at
    grid = kind.grid_for(values[:opening], log.cut_off[:opening], most, request.arguments)
    wide, near = (
        _recording(kind(**{**arguments, name: actions}), log) for actions in (grid.wide, grid.near)
    )
    wide.history = wide.history._replace(shown=int(opening))
    return ReplaySeries(log, wide, near, int(opening), grid.top, _ceilings(request, log))


def _ceilings(request: ReplayRequest, log: ReplayLog) -> Floats:
    """Beyond a cut a learner hears nothing back, so it might climb without end.

    A ceiling depends on earlier rows alone, since today's stock may hold her knowledge of today.
    """
    highest = np.maximum.accumulate
    if log.stocked is not None:
        leeway = 1.25 * highest(log.stocked)
        leeway = np.ceil(leeway) if np.all(log.stocked % 1 == 0) else leeway
        return np.append(math.inf, np.where(leeway > 0, leeway, math.inf))
    if request.finished:
        cuts = highest(np.where(log.cut_off, log.values, 0.0))
        # A job that failed early, while longer ones finished, met no limit.
        is_limit = (cuts > 0) & (cuts >= 0.95 * highest(log.values))
        return np.append(math.inf, np.where(is_limit, cuts, math.inf))
    return np.full(len(log.values) + 1, math.inf)


def _recording(problem: CensoredProblem, log: ReplayLog, show_all: bool = False) -> Recording:
    features = Encoded(log.features, log.names) if log.features.size else None
    terms = {name: log.terms[name] for name in problem.terms}
    return Recording(problem, log.values, features, cut_off=log.cut_off, show_all=show_all, **terms)


def _score(history: History, actions: Floats, opening: int, totals: Floats) -> int:
    for row in range(opening, len(actions)):
        point = (row - opening) * POINTS // (len(actions) - opening)
        least = history.payoff(row + 1, actions[row], False)
        most = history.payoff(row + 1, actions[row], True)
        totals[LEAST, point] += least
        totals[MOST, point] += most
        totals[ANSWERED, point] += least == most
    return DONE


def _total_each(history: History, opening: int, totals: Floats) -> int:
    for row in range(opening, len(history.lowest)):
        history.add_payoffs(row + 1, totals)
    return DONE

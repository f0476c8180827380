"""One series, ready to be played and scored, and the learners that play it."""

import math
from collections.abc import Collection
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.features import Encoded, column
from graphbandits.core.text import option
from graphbandits.core.validation import listed
from graphbandits.envs.replay import History, Replay
from graphbandits.experiments.recipes import LEARNERS, Recipes
from graphbandits.learners import Auto, GradientRule, KaplanMeier, Thompson, ThompsonN
from graphbandits.learners.auto.demand.learner import DemandAuto
from graphbandits.learners.base import Learner, Setting, checked_learner
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.spec import opening_length
from graphbandits.replay.log import ReplayLog
from graphbandits.replay.request import ReplayRequest
from graphbandits.simulate.plan import make_plan
from graphbandits.simulate.simulation import RunParts, Simulation
from graphbandits.theory.fit import fits, require_fit


class ActionObserver:
    """Plays one run of a replay, and keeps its actions."""

    def __init__(self, env: Replay, learner: Learner, seed: int, run: int, delay: int = 0) -> None:
        self._amounts = env.problem.amounts
        self.actions = np.zeros(len(env.history.lowest))
        plan = make_plan(env, None, seed, None, delay, True, 1)
        Simulation(plan, learner, run, with_best=False, observer=self).play()

    def attach(self, calls: dict[str, Call | None], parts: RunParts) -> None:
        self.state = parts.state
        calls["observe"] = Call(_record, self._amounts, self.actions, parts.buffers)


def advice(env: Replay, learner: Learner, seed: int) -> float:
    """What it thought best in the last round, which it may have passed over to explore."""
    learner = learner.for_advice()
    run = ActionObserver(env, learner, seed, 0)
    arm = learner.favourite(run.state)
    return float(run.actions[-1] if arm is None else env.problem.amounts[arm])


def _record(amounts: Floats, actions: Floats, buffers: RoundBuffers) -> int:
    actions[buffers.t[0] - 1] = amounts[buffers.played[buffers.slot[0]]]
    return DONE


POINTS = 200
"""Payoffs are kept as totals over this many stretches of a series."""


class ScoreRow(IntEnum):
    """The rows of a replay's scores. A censored log gives only the least and the most payoff."""

    LEAST = 0
    MOST = 1
    ANSWERED = 2


_ROUNDS_FOR_ADVICE = 10_000


class ReplaySeries(NamedTuple):
    """One series of a log, as environments on a wide and a narrow grid."""

    log: ReplayLog
    env: Replay
    near_env: Replay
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

    def env_for_advice(self) -> Replay:
        """All that the log shows, and one more round. The terms stay as on the last row."""
        rounds = len(self.log.values)
        recent = np.arange(max(rounds - _ROUNDS_FOR_ADVICE, 0), rounds)
        log = self.log.rows(np.append(recent, rounds - 1))
        features = np.zeros((len(log.values), 0))
        if (date := self.next_date) is not None:
            features = column("date", np.append(log.dates[:-1], date))[:, np.newaxis]
        cut_off = log.cut_off.copy()
        if self.env.problem.spec and self.env.problem.spec.has_one_round_a_date:
            log.values[-1], cut_off[-1] = 0.0, True  # A round that shows nothing, to any series.
        log = log._replace(features=features, names=log.names[: features.shape[1]], cut_off=cut_off)
        return _replay_of(self.env.problem, log, show_all=True)

    def next_action(self, amount: float) -> Any:
        amounts = self.env.problem.amounts
        place = int(np.searchsorted(amounts, min(amount, self.ceilings[-1]), "right")) - 1
        return self.env.graph.labels[max(place, 0)]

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
        env = _replay_of(kind(**arguments), log)
        return ReplaySeries(log, env, env, 0, None, _ceilings(request, log))
    values = log.values.max(axis=1) if log.values.ndim > 1 else log.values
    opening = opening_length(values)
    if opening >= len(values):
        return None
    most = math.inf if request.cut_at is None else request.cut_at
    grid = kind.grid_for(values[:opening], log.cut_off[:opening], most, request.arguments)
    wide, near = (
        _replay_of(kind(**{**arguments, name: actions}), log) for actions in (grid.wide, grid.near)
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


def _replay_of(problem: CensoredProblem, log: ReplayLog, show_all: bool = False) -> Replay:
    features = Encoded(log.features, log.names) if log.features.size else None
    terms = {name: log.terms[name] for name in problem.terms}
    return Replay(problem, log.values, features, cut_off=log.cut_off, show_all=show_all, **terms)


def _score(history: History, actions: Floats, opening: int, totals: Floats) -> int:
    for row in range(opening, len(actions)):
        point = (row - opening) * POINTS // (len(actions) - opening)
        least = history.payoff(row + 1, actions[row], False)
        most = history.payoff(row + 1, actions[row], True)
        totals[ScoreRow.LEAST, point] += least
        totals[ScoreRow.MOST, point] += most
        totals[ScoreRow.ANSWERED, point] += least == most
    return DONE


def _total_each(history: History, opening: int, totals: Floats) -> int:
    for row in range(opening, len(history.lowest)):
        history.add_payoffs(row + 1, totals)
    return DONE


# Payoffs vary little against their range, so Thompson sampling does better with this posterior.
_USUAL = {
    "Auto": Auto(),
    "KaplanMeier": KaplanMeier(),
    "GradientRule": GradientRule(),
    "Seasonal": GradientRule(seasonal=True),
    "ThompsonN": ThompsonN("gaussian"),
    "Thompson": Thompson("gaussian"),
}


class Candidate(NamedTuple):
    """A learner in a replay, under the name that the table shows."""

    name: str
    learner: Learner

    def is_random(self, series: ReplaySeries) -> bool:
        learner = self.learner
        plays_as = learner.resolve(_setting(series.env)) if isinstance(learner, Auto) else learner
        return not isinstance(plays_as, KaplanMeier | GradientRule | DemandAuto)

    def pools(self, all_series: Collection[ReplaySeries]) -> bool:
        """Rows that were shuffled have no future to keep from one another, and no past."""
        series = next(iter(all_series))
        is_in_order = all(each.log.is_in_date_order for each in all_series)
        return len(all_series) > 1 and is_in_order and self.learner.pools(_setting(series.env))

    def tries_every_action(self, series: ReplaySeries) -> bool:
        return self.learner.reads_losses(_setting(series.env))

    def on(self, series: ReplaySeries) -> tuple[Learner, Replay]:
        if isinstance(self.learner, GradientRule):
            return replace(self.learner, top=series.top), series.env
        return self.learner, series.near_env if self.tries_every_action(series) else series.env

    def actions(self, series: ReplaySeries, seed: int, run: int, delay: int) -> Floats:
        """What is scored in each round of one run."""
        learner, env = self.on(series)
        return series.capped(ActionObserver(env, learner, seed, run, delay).actions)


def candidates_for(request: ReplayRequest, all_series: list[ReplaySeries]) -> list[Candidate]:
    auto = Auto(explore=request.explore, pool=request.pool)
    return [
        each._replace(learner=auto) if each.name == "Auto" else each
        for each in _candidates(request, all_series)
    ]


def _candidates(request: ReplayRequest, all_series: list[ReplaySeries]) -> list[Candidate]:
    setting, has_range = _setting(all_series[0].env), all_series[0].env.loss_range is not None
    if request.learners is not None:
        chosen = [_named(name) for name in dict.fromkeys(request.learners)]
        for candidate in chosen:
            require_fit(candidate.learner, setting, has_range)
        return chosen
    problem = all_series[0].env.problem
    unfit = {
        "KaplanMeier": not problem.shows_values,
        "Seasonal": all_series[0].next_date is None,
        "ThompsonN": problem.graph.edge_count == len(problem.graph),
    }
    is_whole = all(series.near_env.answers_every_action for series in all_series)
    return [
        Candidate(name, learner)
        for name, learner in _USUAL.items()
        if not unfit.get(name)
        and fits(learner, setting, has_range)
        and (is_whole or not learner.reads_losses(setting))
    ]


def _named(name: str) -> Candidate:
    if name.rpartition(":")[0].endswith(".py"):
        make = Recipes(Path(), (), 0, ()).find(option("learners"), name, {})
        try:
            own = checked_learner(make())
        except TypeError as error:
            raise ValueError(f"{option('learners')}: {name}: {error}") from None
        return Candidate(own.label, own)
    known = [*_USUAL, *(each for each in sorted(LEARNERS) if each not in _USUAL)]
    for each in known:
        if each.casefold() == name.casefold().replace("-", ""):
            try:
                return Candidate(each, _USUAL.get(each) or checked_learner(LEARNERS[each]()))
            except TypeError:
                raise ValueError(f"{each} cannot be played from the command line") from None
    raise ValueError(
        f"no learner is named {name!r}; there are {listed(known, 60)}; yours is like mine.py:Name"
    )


def _setting(env: Replay) -> Setting:
    features = 0 if env.contexts is None else env.contexts.shape[1]
    return Setting(env.graph, env.length, env.problem, features, feature_names=env.feature_names)

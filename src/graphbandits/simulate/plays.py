"""What was played over time. It is found by playing some runs again, so `compare` pays nothing."""

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.envs.base import Environment
from graphbandits.envs.networks import Ratings
from graphbandits.graphs.base import Labels
from graphbandits.learners.base import Learner
from graphbandits.problems.censored import CensoredProblem
from graphbandits.report.labels import action_text
from graphbandits.report.plays import Plays, span
from graphbandits.simulate.plan import Plan, spread_over
from graphbandits.simulate.runner import JobRunner
from graphbandits.simulate.simulation import RunParts, Simulation


class PlayCounts(NamedTuple):
    """Entry by entry. A period and an arm may have several entries, or none."""

    periods: Ints
    arms: Ints
    counts: Ints


def period_ends(rounds: int, periods: int) -> Ints:
    return read_only(spread_over(rounds, min(periods, rounds)))


class PlayCounter(NamedTuple):
    """It holds only the pairs of period and arm that occur, since there may be millions of arms."""

    ends: Ints
    period: Ints
    used: Ints
    latest: Ints
    """For each arm, the place of its last entry. Place 0 is no entry."""
    entries: PlayCounts

    def note(self, arm: int) -> None:
        place = self.latest[arm]
        if not place or self.entries.periods[place] != self.period[0]:
            self.used[0] += 1
            place = self.latest[arm] = self.used[0]
            self.entries.periods[place], self.entries.arms[place] = self.period[0], arm
        self.entries.counts[place] += 1


class PlayObserver:
    """Counts the plays of one run."""

    def __init__(self, env: Environment, ends: Ints) -> None:
        self._env, arms = env, len(env.graph)
        most = 1 + min(int(ends[-1]) * max(env.parts, 1), len(ends) * arms)
        sizes = (1, 1, arms, most, most, most)
        period, used, latest, *entries = (zeros(size, np.int64) for size in sizes)
        self._tally = PlayCounter(ends, period, used, latest, PlayCounts(*entries))

    def attach(self, calls: dict[str, Call | None], parts: RunParts) -> None:
        self._losses = parts.losses
        calls["observe"] = Call(_count, self._tally, parts.buffers)

    def counts(self) -> PlayCounts:
        used = slice(1, 1 + self._tally.used[0])
        counts = PlayCounts(*(each[used].copy() for each in self._tally.entries))
        if not ranks_each_run(self._env):
            return counts
        ranks = np.argsort(np.argsort(self._losses.means, kind="stable"))
        return counts._replace(arms=ranks[counts.arms])


def _count(tally: PlayCounter, buffers: RoundBuffers) -> int:
    tally.period[0] += buffers.t[0] > tally.ends[tally.period[0]]
    parts = buffers.parts[buffers.slot[0]]
    if not len(parts):
        tally.note(buffers.played[buffers.slot[0]])
    for part in parts:
        if part < 0:
            break
        tally.note(part)
    return DONE


_MOST_ARMS, _MOST_AMOUNTS = 20, 50
_USUAL_QUANTILES = np.array([0.002, 0.998])


class _HeatMapRows(NamedTuple):
    """Which arms share each row of a heat map."""

    groups: list[Ints]
    names: list[Any]
    grouping: str = ""


def ranks_each_run(env: Environment) -> bool:
    """Where each run draws a person, counts are by her ranking of the arms and not by arm."""
    return isinstance(env, Ratings) and len(env.ratings) > 1


def gathered(
    counts: dict[str, list[PlayCounts]], ends: Ints, env: Environment, most: int | None = None
) -> Plays:
    """`counts` has each learner's runs."""
    joined = {name: PlayCounts(*map(np.concatenate, zip(*runs))) for name, runs in counts.items()}
    totals = np.zeros(len(env.graph))
    for name, each in joined.items():
        np.add.at(totals, each.arms, each.counts / len(counts[name]))
    rows = _rows(env, totals, most)
    row_of = np.full(len(env.graph), len(rows.groups))
    for row, group in enumerate(rows.groups):
        row_of[group] = row
    shares = {}
    for name, each in joined.items():
        table = np.zeros((len(rows.groups) + 1, len(ends)))
        np.add.at(table, (row_of[each.arms], each.periods), each.counts)
        shares[name] = table[:-1] / (len(counts[name]) * np.diff(ends, prepend=0))
    sizes, runs = np.array(list(map(len, rows.groups))), max(map(len, counts.values()))
    return Plays(ends, rows.names, sizes, shares, runs, _noun(env), rows.grouping)


def _noun(env: Environment) -> str:
    return env.problem.action_name if env.problem else "arm"


def _rows(env: Environment, totals: Floats, most: int | None) -> _HeatMapRows:
    labels, noun = env.graph.labels, _noun(env)
    if isinstance(env.problem, CensoredProblem):
        return _ranges(labels, totals, most or _MOST_AMOUNTS)
    most = most or _MOST_ARMS
    if ranks_each_run(env):
        groups = _widening(len(labels), most)
        grouping = "Items are ranked by the ratings of each run's person, with her best first."
        return _HeatMapRows(groups, list(map(_ranks, groups)), grouping)
    if env.parts:
        used = np.argsort(-totals, kind="stable")[: np.clip(np.count_nonzero(totals), 1, most)]
        grouping = f"Rows are the {len(used):,} {noun}s used most. A round may use several."
        return _HeatMapRows(list(used[:, np.newaxis]), list(labels.at(used)), grouping)
    if env.mean_losses is not None:
        order, ranks = np.argsort(env.mean_losses, kind="stable"), _widening(len(labels), most)
        names = [labels[order[each[0]]] if len(each) == 1 else _ranks(each) for each in ranks]
        grouping = f"The {noun}s are ranked by their means, with the best first."
        grouping += " A row that starts with # holds those ranks." * (len(labels) > most)
        return _HeatMapRows([order[each] for each in ranks], names, grouping)
    if len(labels) <= most:
        return _HeatMapRows(list(np.arange(len(labels))[:, np.newaxis]), list(labels.all))
    top, rest = np.split(np.argsort(-totals, kind="stable"), [most - 1])
    names = [*labels.at(top), f"{len(rest):,} others"]
    return _HeatMapRows([*top[:, np.newaxis], rest], names, f"The {noun}s played most come first.")


def _widening(arms: int, most: int) -> list[Ints]:
    """Ranks in `most` groups, which hold one each at first and then grow geometrically."""
    cuts = [0]
    for left in range(min(most, arms), 1, -1):
        grown = round(max(cuts[-1], 1) * (arms / max(cuts[-1], 1)) ** (1 / left))
        cuts.append(max(grown, cuts[-1] + 1) if cuts[-1] else 1)
    return np.split(np.arange(arms), cuts[1:])


def _ranks(ranks: Ints) -> str:
    return f"#{span(f'{ranks[0] + 1:,}', f'{ranks[-1] + 1:,}')}"


def _ranges(labels: Labels, totals: Floats, most: int) -> _HeatMapRows:
    """Neighbouring amounts, from the highest. The end rows take in what was hardly ever played."""
    cuts, grouping = np.arange(1, len(labels)), ""
    if len(labels) > most:
        low, high = np.searchsorted(np.cumsum(totals), totals.sum() * _USUAL_QUANTILES)
        step = -(-(high + 1 - low) // max(most - 2, 1))
        cuts = np.arange(low, high + step + 1, step)
        cuts, grouping = cuts[(cuts > 0) & (cuts < len(labels))], "Neighbours may share a row."
    groups = np.split(np.arange(len(labels)), cuts[: most - 1])[::-1]
    names = [
        span(*map(action_text, labels.at(each[[0, -1]]))) if len(each) > 1 else labels[each[0]]
        for each in groups
    ]
    return _HeatMapRows(groups, names, grouping)


USUAL_RUNS, USUAL_PERIODS, USUAL_SECONDS = 10, 50, 3.0


class Origin(NamedTuple):
    """What some results came from."""

    learners: dict[str, Learner]
    plan: Plan

    def plays(
        self, runs: int, periods: int, most_rows: int | None = None, seconds: float = math.inf
    ) -> Plays:
        """Later runs are begun only if they fit in a third of `seconds`.

        A first run that outlasts its share of them is cut short, and its later periods are NaN.
        """
        ends = period_ends(self.plan.horizon, periods)
        counts: dict[str, list[PlayCounts]] = {name: [] for name in self.learners}
        reached = dict.fromkeys(self.learners, 0)
        for run in runs_within(runs, seconds / 3):
            limit = seconds / len(counts) if run == 0 else math.inf
            for name, learner in self.learners.items():
                found, reached[name] = _play(self.plan, learner, run, ends, limit)
                counts[name].append(found)
            if min(reached.values()) < ends[-1]:
                break
        plays = gathered(counts, ends, self.plan.env, most_rows)
        for name, rounds in reached.items():
            plays.shares[name][:, ends > rounds] = math.nan
        return plays


def _play(
    plan: Plan, learner: Learner, run: int, ends: Ints, seconds: float
) -> tuple[PlayCounts, int]:
    observer = PlayObserver(plan.env, ends)
    simulation = Simulation(plan, learner, run, with_best=False, observer=observer)
    JobRunner(iter([simulation]), lambda job, play: play(job)).run(1, plan.horizon, False, seconds)
    return observer.counts(), simulation.rounds_played


def runs_within(runs: int, seconds: float) -> Iterator[int]:
    """The first, and then each that would end in time if it took as long as the one before."""
    deadline = time.monotonic() + seconds
    for run in range(runs):
        began = time.monotonic()
        yield run
        if 2 * time.monotonic() - began > deadline:
            return

"""A replay that has been played, and what its figure and its page add to the findings."""

from functools import cached_property
from typing import Any

import numpy as np

from graphbandits.replay.findings import PAST, Replayed, gain_over
from graphbandits.replay.result import ReplayResult
from graphbandits.replay.series import POINTS
from graphbandits.report.graph_sections import graph_sections
from graphbandits.report.page import Page
from graphbandits.report.replay import gain_chart, replay_page, replay_text
from graphbandits.report.sections import HeatMap, LineChart
from graphbandits.simulate.plays import (
    USUAL_PERIODS,
    PlayCounts,
    gathered,
    period_ends,
    runs_within,
)

_MOST_RUNS_SHOWN = 5
_POINTS_WITHOUT_BANDS = 4
_SECONDS_FOR_PLAYS = 0.5


class LogReplay(ReplayResult):
    """A replay of a log of demand, bids, prices or the like. `credit` names the data's source."""

    def __init__(self, replayed: Replayed, credit: str = "") -> None:
        self._replayed, self._credit = replayed, credit

    def as_data(self) -> dict[str, Any]:
        return self._replayed.found.as_data()

    def text(self) -> str:
        return replay_text(self._replayed.found)

    def chart(self) -> LineChart:
        return self._gains

    def page(self, file_name: str, command: str) -> Page:
        replayed = self._replayed
        found, totals = replayed.found, replayed.totals
        leads = {
            each.name: gain_over(totals[found.advice], totals[each.name])
            for each in replayed.candidates
            if each.name != found.advice
        }
        shown = [_plays(replayed), *graph_sections(replayed.first.env, found.rounds)]
        return replay_page(found, self._gains, leads, shown, command, self._credit)

    @cached_property
    def _gains(self) -> LineChart:
        return _running_gains(self._replayed)


def _running_gains(replayed: Replayed) -> LineChart:
    """Each point has the gain and the interval that the table would, had the log ended there."""
    found, totals = replayed.found, replayed.totals
    points, reference = np.arange(1, POINTS + 1), totals[found.reference]
    rounds = sum(-(-points * series.rounds // POINTS) for series in found.series)
    rounds, places = np.unique(rounds, return_index=True)
    gains = {
        name: [gain_over(scores[:, :end], reference[:, :end]) for end in points[places]]
        for name, scores in totals.items()
        if name != found.reference
    }
    # Intervals from two or three stretches are so wide that they would set the axis.
    for curve in gains.values():
        for place, point in enumerate(curve[:-1][:_POINTS_WITHOUT_BANDS]):
            curve[place] = point._replace(low=None, high=None)
    return gain_chart(found, rounds, gains)


def _plays(replayed: Replayed) -> HeatMap:
    found, series = replayed.found, replayed.first
    rounds = np.arange(1, found.series[0].rounds + 1)
    ends = period_ends(len(rounds), USUAL_PERIODS)
    periods, amounts = np.searchsorted(ends, rounds), series.env.problem.amounts

    def counted(actions: Any) -> PlayCounts:
        middles = (amounts[1:] + amounts[:-1]) / 2
        return PlayCounts(
            periods, np.searchsorted(middles, actions[series.opening :]), np.ones_like(rounds)
        )

    counts: dict[str, list[PlayCounts]] = {candidate.name: [] for candidate in replayed.candidates}
    for run in runs_within(min(found.runs, _MOST_RUNS_SHOWN), _SECONDS_FOR_PLAYS):
        for candidate in replayed.candidates:
            counts[candidate.name].append(counted(replayed.actions(candidate, run)))
    if series.log.past is not None:
        counts[PAST] = [counted(series.env.problem.amounts_of(series.log.past))]
    first = f"This and the graph below are of the first series, {', '.join(found.series[0].key)}."
    return gathered(counts, ends, series.env).heat_map(first * (len(found.series) > 1))

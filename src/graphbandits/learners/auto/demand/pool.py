"""What the series of a store, or of a replay, learn from one another.

Each series forecasts by itself, and gives the pool its relative error for each date. The errors
of a group (all the series, one store, one product) on recent dates and on the same date of earlier
years predict its next error, by a ridge regression. So the result depends only on the rows of
periods that have ended, and not on the order in which they came.
"""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.learners.auto.demand.inputs import DAILY, HOURLY, WEEKLY

# The last period, recent ones, the same time of earlier years, the same weekday, and the part of
# the third that is clearly no chance. Without that, a year of noise would mute a first peak.
_SIGNALS = 5
_FIRST_COEFFICIENTS = (0.2, 0.0, 0.4, 0.0, 0.5)  # For all together. The groups' start at 0.
_CLEAR = 3.0  # Standard errors.
_RIDGE = 40.0
_SHRINKAGE = 15.0  # The precision of errors of 0 that each group's mean starts from.
_MOST_PRECISION = 3000.0  # Of one date, since its series share their luck.
_DATES_FITTED = 120
_OUTLOOKS_KEPT = 64
_ENDED = 0.9  # The share of a period's length after which it is over. Months differ by a tenth.


class PoolRow(NamedTuple):
    """One series' outcome for one period."""

    series: str
    decision: int
    time: float
    length: float
    """Both in days."""
    error: float
    precision: float
    level: float
    """The log of its usual mean."""
    season: float
    """What its own forecast added to that, for the time of year."""
    descriptions: tuple[Any, ...]
    """Its group in each column, or None."""
    weights: bytes | None
    """Now and then: its filters' weights, as `WEIGHT` records."""


WEIGHT = np.dtype([("key", "<i8"), ("weight", "<f4"), ("count", "<f4")])


class _Columns(NamedTuple):
    """One date's rows. Group 0 has them all, and stands in for a group that is missing."""

    groups: Ints
    errors: Floats
    precisions: Floats
    levels: Floats
    seasons: Floats
    length: float
    totals: Floats
    """By group: Σ precision × error, and Σ precision."""
    weights: Any
    series: tuple[str, str]
    """The first and the last."""


@dataclass
class _Date:
    """One date's rows, and what has been worked out from them."""

    rows: dict[tuple[str, int], PoolRow] = field(default_factory=dict)
    columns: _Columns | None = None
    normal_equations: Floats | None = None


class PoolOutlook:
    """What the pool says of one date."""

    def __init__(self, calendar: "_Calendar", time: float, length: float) -> None:
        self._ids, stop = calendar.ids, calendar.ended_before(time, length)
        places = range(max(stop - _DATES_FITTED, 0), stop)
        self._dates = [calendar.columns(place) for place in places]
        equations = [calendar.normal_equations(place) for place in places]
        self._signals = calendar.signals(time, length)
        solution = _solved(equations)
        self.per_season = float(solution[0])
        self._coefficients = solution[1:].reshape(-1, _SIGNALS)
        self._base = float(self._signals[0] @ self._coefficients[0])
        self._effects = (self._signals - self._signals[0]) @ self._coefficients[1:].T
        self._series = {name for date in self._dates for name in date.series}

    def has_others(self, series: str) -> bool:
        return len(self._series) > (series in self._series)

    def shift(self, descriptions: tuple[Any, ...]) -> float:
        total, (groups, columns) = self._base, self._effects.shape
        for key in enumerate(descriptions[:columns]):
            if (group := self._ids.get(key, 0)) < groups:
                total += self._effects.item(group, key[0])
        return math.log1p(max(total, -0.9))

    def start(self, descriptions: tuple[Any, ...]) -> tuple[float, float]:
        """The log of a new series' mean, and the variance of demand relative to its square."""
        date = max(self._dates[-7:], key=lambda each: len(each.levels))
        errors, start = date.levels - date.levels.mean(), float(date.levels.mean())
        own = [self._ids.get(key, -1) for key in enumerate(descriptions)]
        for groups, group in zip(date.groups.T, own):
            counts = np.bincount(groups, minlength=len(self._ids) + 1)
            effects = np.bincount(groups, errors, len(counts)) / (counts + 0.5)
            if group > 0:
                errors, start = errors - effects[groups], start + float(effects[group])
        noise = 1.0 / max(float(np.median(date.precisions)), 2.0)
        return start, min(noise + float(errors @ errors + 0.3) / len(errors), 2.0)

    @cached_property
    def weights(self) -> tuple[Ints, Floats]:
        """Rising keys, and the mean weight of each."""
        records = np.concatenate([date.weights for date in self._dates])
        keys, places = np.unique(records["key"], return_inverse=True)
        totals = np.bincount(places, records["weight"] * records["count"])
        return keys, totals / (np.bincount(places, records["count"]) + 10.0)


def _solved(equations: list[Floats]) -> Floats:
    """Each is the Gram matrix, of the errors, the seasons, and then the signals."""
    size = max(map(len, equations), default=2 + _SIGNALS)
    total = np.zeros((size, size))
    for each in equations:
        total[: len(each), : len(each)] += each
    total[2 : 2 + _SIGNALS, 0] += _RIDGE * np.array(_FIRST_COEFFICIENTS)
    solution = np.linalg.solve(total[1:, 1:] + _RIDGE * np.eye(size - 1), total[1:, 0])
    return solution.astype(np.float64)


class _Calendar:
    """The rows of series whose periods are about equally long."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.dates: list[_Date] = []
        self.ids: dict[tuple[int, Any], int] = {}
        """From 1, by column and description."""
        self._stale_from = math.inf
        self._outlooks: dict[tuple[float, float], PoolOutlook] = {}

    def add(self, row: PoolRow) -> None:
        time = _start_of(row.time, row.length)
        place = bisect.bisect_left(self.times, time)
        if self.times[place : place + 1] != [time]:
            self.times.insert(place, time)
            self.dates.insert(place, _Date())
        self.dates[place].rows[row.series, row.decision] = row
        self.dates[place].columns = None
        self._stale_from = min(self._stale_from, time)
        if self._outlooks:
            self._outlooks = {key: each for key, each in self._outlooks.items() if key[0] <= time}

    def outlook(self, time: float, length: float) -> PoolOutlook:
        time = _start_of(time, length)
        length = 30.0 if 27 < length < 32 else length
        if (time, length) not in self._outlooks:
            for date in self.dates[bisect.bisect_left(self.times, self._stale_from) :]:
                date.normal_equations = None
            self._stale_from = math.inf
            if len(self._outlooks) >= _OUTLOOKS_KEPT:
                del self._outlooks[next(iter(self._outlooks))]
            self._outlooks[time, length] = PoolOutlook(self, time, length)
        return self._outlooks[time, length]

    def ended_before(self, time: float, length: float) -> int:
        return bisect.bisect_right(self.times, time - _ENDED * length)

    def columns(self, place: int) -> _Columns:
        date = self.dates[place]
        if date.columns is None:
            # Sums then round alike, in whatever order the rows came.
            date.columns = self._columns_of([date.rows[key] for key in sorted(date.rows)])
        return date.columns

    def _columns_of(self, rows: list[PoolRow]) -> _Columns:
        names, _, _, lengths, errors, precisions, levels, seasons, descriptions, weights = zip(
            *rows
        )
        groups = np.zeros((len(rows), max(map(len, descriptions))), np.int64)
        for row, described in enumerate(descriptions):
            for key in enumerate(described):
                if key[1] is not None:
                    groups[row, key[0]] = self.ids.setdefault(key, len(self.ids) + 1)
        terms = np.array([np.multiply(errors, precisions), precisions])
        totals = np.zeros((len(self.ids) + 1, 2))
        for n, term in enumerate(terms):
            totals[:, n] = np.bincount(groups.ravel(), term.repeat(groups.shape[1]), len(totals))
            totals[0, n] = term.sum()
        return _Columns(
            groups=groups,
            errors=np.array(errors),
            precisions=terms[1],
            levels=np.array(levels),
            seasons=np.array(seasons),
            length=sorted(lengths)[len(rows) // 2],
            totals=totals,
            weights=np.frombuffer(b"".join(filter(None, weights)), WEIGHT),
            series=(names[0], names[-1]),
        )

    def signals(self, time: float, length: float) -> Floats:
        """By group and signal: the log of a shrunk mean of 1 + the earlier errors."""
        earlier = [
            (n, weight, self.columns(place)) for n, weight, place in self._earlier(time, length)
        ]
        totals = np.zeros((_SIGNALS, len(self.ids) + 1, 2))
        for signal, weight, columns in earlier:
            totals[signal, : len(columns.totals)] += weight * columns.totals
        errors, precisions = totals.T
        means = errors / (precisions + _SHRINKAGE)
        if length >= DAILY:  # Days have their own model of holidays, which do not keep to weeks.
            chance = _CLEAR / np.sqrt(precisions[:, 2] + _SHRINKAGE)
            means[:, 4] = means[:, 2] - np.clip(means[:, 2], -chance, chance)
        signals: Floats = np.log1p(np.maximum(means, -0.9))
        return signals

    def _earlier(self, time: float, length: float) -> Iterator[tuple[int, float, int]]:
        """For each signal: a date's weight, and its place."""
        stop = self.ended_before(time, length)
        for place in range(bisect.bisect_left(self.times, time - 10.5 * length), stop):
            periods = (time - self.times[place]) / length
            yield 1, 0.75 ** (periods - 1), place
            if periods < 1.5:
                yield 0, 1.0, place
        year = 364.0 if length < WEEKLY else 365.25  # Whole weeks, where weekdays matter.
        for signal, cycle in ((2, year), (3, 7.0))[: 1 + (length < DAILY)]:
            for n in range(1, 5):
                first = bisect.bisect_left(self.times, time - n * cycle - 0.5 * length)
                last = bisect.bisect_left(self.times, time - n * cycle + 0.5 * length)
                for place in range(first, min(last, stop)):
                    yield signal, 0.7 ** (n - 1), place

    def normal_equations(self, place: int) -> Floats:
        date = self.dates[place]
        if date.normal_equations is None:
            columns = self.columns(place)
            signals = self.signals(self.times[place], columns.length)
            own = (signals[columns.groups] - signals[0]).reshape(len(columns.errors), -1)
            overall = np.tile(signals[0], (len(own), 1))
            rows = np.column_stack([columns.errors, columns.seasons, overall, own])
            weights = columns.precisions / (1.0 + columns.totals[0, 1] / _MOST_PRECISION)
            date.normal_equations = (rows.T * weights) @ rows
        return date.normal_equations


def _start_of(time: float, length: float) -> float:
    """Decisions of one day may be made at different times of it."""
    return math.floor(time * 24 + 1e-6) / 24 if length < HOURLY else math.floor(time)


def _kind_of(length: float) -> int:
    """Hours, days, weeks, months and quarters all differ."""
    return round(math.log(length, 2.5))


class Pool:
    """Rows may be added in any order, at any time. One that comes again replaces the first."""

    def __init__(self) -> None:
        self._calendars: dict[int, _Calendar] = {}

    def add(self, row: PoolRow) -> None:
        kind = _kind_of(row.length)
        if kind not in self._calendars:
            self._calendars[kind] = _Calendar()
        self._calendars[kind].add(row)

    def outlook(self, series: str, time: float, length: float | None) -> PoolOutlook | None:
        """None if no other series has a period that ended before this time.

        A series whose `length` is not known yet is taken to be like most of the others.
        """
        length = length or self._usual_length(time)
        calendar = self._calendars.get(_kind_of(length))
        outlook = calendar and calendar.outlook(time, length)
        return outlook if outlook and outlook.has_others(series) else None

    def _usual_length(self, time: float) -> float:
        latest = [(0, 1.0)]
        for calendar in self._calendars.values():
            for place in range(bisect.bisect_left(calendar.times, time))[::-1][:3]:
                columns = calendar.columns(place)
                if place < calendar.ended_before(time, columns.length):
                    latest.append((len(columns.errors), columns.length))
        return max(latest)[1]

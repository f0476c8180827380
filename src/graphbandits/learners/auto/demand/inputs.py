"""When a period is, and its place in the calendar and its features as a row of inputs."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, Ints, cells, zeros
from graphbandits.core.dates import SECONDS_A_DAY, civil_date, easter_of, first_of_month, weekday_of
from graphbandits.core.features import code_of, is_category, is_date, seconds_of
from graphbandits.core.hashing import KeyTable, new_key_table

HOURLY, DAILY, WEEKLY = 0.9, 2.0, 20.0
"""In days: a period of each kind is shorter than this."""
PHASES = 24
_GAPS = 12
_MOST_CATEGORIES = 48


class Effect(IntEnum):
    """What a weight, or an effect on a forecast, is of. Feature n is `FEATURES` + n."""

    LEVEL = 0
    TREND = 1
    LATELY = 2
    WEEKDAY = 3
    HOUR = 4
    SEASON = 5
    MONTH_DAYS = 6
    """How many of each weekday a month has, and whether Easter falls in it."""
    DAY_OF_YEAR = 7
    PATTERNS = 8
    """Cycles, bends and pairs of columns that were found to matter."""
    CLOSURE = 9
    OTHER_SERIES = 10
    FEATURES = 11


@kernel
def key_of(source: int, code: int) -> int:
    """The same in every series, so that they can compare their weights."""
    return 1 + source + 4096 * (code % 2**40)


class Period(NamedTuple):
    """The period in hand. Without dates, the decision's number stands for the day."""

    time: Floats
    """In days."""
    is_dated: Floats
    length: Floats
    """The usual gap between periods, in days."""
    last_learnt: Floats
    has_learnt: Floats
    elapsed: Floats
    """The number of periods since the last that was learnt."""
    phase: Floats
    """Its weekday, hour or month, whichever recurs soonest."""
    last_phase: Floats
    season: Floats
    """For longer periods: its week or month of the year."""


class DemandInputs(NamedTuple):
    """An input gets a weight when it is first met, while there is room."""

    now: Period
    gaps: Floats
    slots: KeyTable
    sources: Ints
    """For each weight."""
    active: Ints
    values: Floats
    in_use: Ints
    """The first `in_use` of `active` and `values` are the row."""
    day_keys: Ints
    """The ways in which this day may recur each year: by date, by Easter, by weekday. Or 0."""

    @not_inlined
    def read(self, t: int, context: Floats, numbers: Floats) -> None:
        self.set_time(t, context)
        self.in_use[0] = 0
        self.put(Effect.LEVEL.value, 0, 1.0)
        self.put(Effect.TREND.value, 0, 0.0)
        self.put(Effect.LATELY.value, 0, 1.0)
        self.put_calendar()
        for feature in range(len(numbers)):
            source = Effect.FEATURES.value + feature
            if numbers[feature]:
                self.put(source, 0, numbers[feature])
            elif is_category(context[feature]):
                self.put(source, code_of(context[feature]), 1.0)

    def set_time(self, t: int, context: Floats) -> None:
        """A round that lacks its date, where others had one, follows the last."""
        now = self.now
        was_dated = now.is_dated[0] and now.has_learnt[0]
        now.time[0] = now.last_learnt[0] + now.length[0] if was_dated else t
        for feature in range(len(context)):
            if is_date(context[feature]):
                now.time[0] = seconds_of(context[feature]) / SECONDS_A_DAY
                if not now.is_dated[0]:
                    now.has_learnt[0] = 0.0
                now.is_dated[0] = 1.0
                break
        gap = max(now.time[0] - now.last_learnt[0], 0.0) * now.has_learnt[0]
        if gap and not self.gaps[0]:
            now.length[0] = gap if now.is_dated[0] else 1.0
        now.elapsed[0] = gap / now.length[0]

    def finish_period(self) -> None:
        """The length is the second shortest of the last few gaps. Missing rows do not change it."""
        now, gaps = self.now, self.gaps
        gap = now.elapsed[0] * now.length[0]
        if gap and now.is_dated[0]:
            shortest, second = gap, math.inf
            for place in range(_GAPS - 1, 0, -1):
                gaps[place] = earlier = gaps[place - 1]
                if earlier:
                    second = min(second, max(earlier, shortest))
                    shortest = min(shortest, earlier)
            gaps[0] = gap
            now.length[0] = second if gaps[2] else shortest
        if gap or not now.has_learnt[0]:
            now.last_learnt[0] = now.time[0]
        now.has_learnt[0] = 1.0
        now.last_phase[0] = now.phase[0]

    @not_inlined
    def put(self, source: int, code: int, value: float) -> None:
        slot = self.slots.slot_of(key_of(source, code))
        if slot >= 0:
            self.sources[slot] = source
            self.active[self.in_use[0]] = slot
            self.values[self.in_use[0]] = value
            self.in_use[0] += 1

    def put_calendar(self) -> None:
        now, day = self.now, math.floor(self.now.time[0])
        length, weekday = now.length[0], weekday_of(day)
        for way in range(len(self.day_keys)):
            self.day_keys[way] = 0
        now.phase[0] = weekday
        if length < DAILY:
            self.put(Effect.WEEKDAY.value, weekday, 1.0)
        if not now.is_dated[0]:
            return
        if length < HOURLY:
            now.phase[0] = hour = int(24.0 * (now.time[0] - day) + 1e-6)
            self.put(Effect.HOUR.value, hour, 1.0)
        year, month, of_month = civil_date(day)
        first, easter = day - of_month, easter_of(year)
        days = first_of_month(year, month + 1) - first
        if length >= WEEKLY:
            now.phase[0] = now.season[0] = month
            self.put(Effect.SEASON.value, month, 1.0)
            self.put_days_of_month(month, first, days, easter)
            return
        self.put(Effect.SEASON.value, month, 1.0 - of_month / days)
        self.put(Effect.SEASON.value, (month + 1) % 12, of_month / days)
        if length >= DAILY:
            now.season[0] = week = min((day - first_of_month(year, 0)) // 7, 51)
            self.day_keys[0] = 1 + 4 * week
            if -14 <= day - easter < 14:
                self.day_keys[1] = 2 + 4 * ((day - easter + 14) // 7)
            return
        self.day_keys[0] = 1 + 4 * (100 + 31 * month + of_month)
        if -52 <= day - easter <= 62:  # From carnival to Corpus Christi.
            self.day_keys[1] = 2 + 4 * (100 + day - easter)
        # Holidays in May and August are on the last such weekday, and others count from the first.
        week = 4 if month in (4, 7) and of_month + 7 >= days else of_month // 7
        self.day_keys[2] = 3 + 4 * (35 * month + 5 * weekday + week)

    def put_days_of_month(self, month: int, first: int, days: int, easter: int) -> None:
        """Each is measured from its mean over the years, which the season has."""
        usual = (days if month != 1 else 28.25) / 7.0 - 4.0
        for weekday in range(7):
            has_five = (weekday - weekday_of(first)) % 7 < days - 28
            self.put(Effect.MONTH_DAYS.value, weekday, (has_five - usual) / 10.0)
        if month in (2, 3):
            inside = min(easter + 2, first + days) - max(easter - 6, first)
            self.put(Effect.MONTH_DAYS.value, 7, max(inside, 0) / 8.0 - (0.3, 0.7)[month - 2])


def new_demand_inputs(features: int) -> DemandInputs:
    calendar = 7 + (24 + 12 + 8) * bool(features)
    capacity = 3 + calendar + features + _MOST_CATEGORIES * bool(features)
    now = cells(Period)
    now.length[0] = 1.0
    return DemandInputs(
        now=now,
        gaps=zeros(_GAPS),
        slots=new_key_table(capacity),
        sources=zeros(capacity, np.int64),
        active=zeros(16 + features, np.int64),
        values=zeros(16 + features),
        in_use=zeros(1, np.int64),
        day_keys=zeros(3, np.int64),
    )

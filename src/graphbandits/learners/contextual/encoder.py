"""Raw features as scaled numbers and levels, and those as the inputs of a linear model."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.dates import SECONDS_A_DAY, civil_date, weekday_of
from graphbandits.core.features import is_category, is_date, seconds_of
from graphbandits.core.protocol import Turn
from graphbandits.core.validation import whole_number
from graphbandits.learners.base import Setting

CALENDAR = ("weekday", "hour", "month", "part of the month")
"""The columns that follow the features. They come from the context's first date."""
NO_LEVEL = -1
_PLAIN, _LOGARITHM = 0, 1
_OPENING, _WILD = 20, 50.0
GAP, _FIRST_BIN, _FIRST_VALUE = 0, 1, 11
_MOST_NUMBERS_TOLD_APART, _MOST_CATEGORIES = 32, 248
LEVELS = _FIRST_VALUE + _MOST_CATEGORIES + 1
"""Every level is below this."""


class Encoder(NamedTuple):
    """Learns each feature's scale or levels from the first rows."""

    rows: Floats
    centre: Floats
    spread: Floats
    """The mean distance from the centre, which an outlier moves less than it would a variance."""
    opening: Floats
    values: Floats
    """Each feature's distinct categories or whole numbers, in the order first met."""
    distinct: Ints
    is_binned: Ints
    is_signed: Ints
    has_categories: Ints

    def encode(self, context: Floats, numbers: Floats, levels: Floats) -> None:
        """Learn from a context, and write two things for each of its columns.

        `numbers` gets the distance from the centre in spreads, squashed to within ±3, and 0 for
        anything but a number. `levels`, which also has the calendar's columns, gets a code for the
        category, the whole number or the bin. Gaps have a level of their own.
        """
        levels[len(context) :] = NO_LEVEL
        for feature in range(len(context) - 1, -1, -1):
            value, numbers[feature] = context[feature], 0.0
            if math.isnan(value):
                levels[feature] = GAP
            elif is_date(value):
                levels[feature] = NO_LEVEL
                _write_calendar(seconds_of(value), levels[len(context) :])
            elif is_category(value):
                self.has_categories[feature] = 1
                levels[feature] = self.level_of(feature, value, _MOST_CATEGORIES)
            else:
                numbers[feature] = self.scaled(feature, value)
                levels[feature] = self.level_of_number(feature, value, numbers[feature])

    def forget(self, kept: float) -> None:
        """Let the rows so far count for this share in each feature's centre and spread."""
        for feature in range(len(self.rows)):
            rows = self.rows[feature]
            self.rows[feature] = min(max(kept * rows, _OPENING + 1), rows)

    def scaled(self, feature: int, value: float) -> float:
        """A feature that is never negative and has a long tail is taken by its logarithm."""
        self.rows[feature] += 1.0
        if self.rows[feature] <= _OPENING:
            self.opening[feature, int(self.rows[feature]) - 1] = value
        elif self.rows[feature] == _OPENING + 1:
            self.drop_wild_values(feature)
        self.is_signed[feature] |= value < 0.0
        spreads, mean = self.spreads(feature, _PLAIN, value), self.centre[feature, _PLAIN]
        if not self.is_signed[feature]:
            logarithm = math.log(0.2 + value / mean) if mean > 0.0 else 0.0
            in_logs = self.spreads(feature, _LOGARITHM, logarithm)
            spreads = in_logs if self.spread[feature, _PLAIN] > 0.65 * mean else spreads
        return spreads / math.sqrt(1.0 + spreads * spreads / 9.0)

    @not_inlined
    def drop_wild_values(self, feature: int) -> None:
        """Before there was a spread to judge by, a code such as −9999 may have set the scale."""
        opening = self.opening[feature]
        for place in range(1, _OPENING):
            while place and opening[place - 1] > opening[place]:
                opening[place - 1], opening[place] = opening[place], opening[place - 1]
                place -= 1
        low, high = opening[2], opening[-3]
        reach = _WILD * (high - low)
        if not reach or low - reach <= opening[0] <= opening[-1] <= high + reach:
            return
        self.is_signed[feature] = low < 0.0
        mean = 0.0
        for value in opening:
            mean += min(max(value, low), high) / _OPENING
        self.centre[feature, _PLAIN], self.spread[feature, _PLAIN] = mean, (high - low) / 3
        self.centre[feature, _LOGARITHM], self.spread[feature, _LOGARITHM] = 0.0, 0.7

    def spreads(self, feature: int, form: int, value: float) -> float:
        rows, spread = self.rows[feature], self.spread[feature, form]
        distance = value - self.centre[feature, form]
        if rows > _OPENING and spread > 0.0:  # One wild value must not flatten all later ones.
            distance = min(max(distance, -_WILD * spread), _WILD * spread)
        self.centre[feature, form] += distance / rows
        if rows > 1.0:
            self.spread[feature, form] = spread = spread + (abs(distance) - spread) / (rows - 1.0)
        return 0.8 * distance / spread if spread > 0.0 else 0.0

    def level_of_number(self, feature: int, value: float, scaled: float) -> int:
        if not self.is_binned[feature] and value == np.floor(value):
            level = self.level_of(feature, value, _MOST_NUMBERS_TOLD_APART)
            if level < _FIRST_VALUE + _MOST_NUMBERS_TOLD_APART:
                return level
        self.is_binned[feature] = 1
        return _FIRST_BIN + min(max(math.floor(scaled / 0.35) + 5, 0), 9)

    def level_of(self, feature: int, value: float, most: int) -> int:
        """All values after the first `most` share a level."""
        known = self.distinct[feature]
        for place in range(known):
            if self.values[feature, place] == value:
                return _FIRST_VALUE + place
        if known < most:
            self.values[feature, known], self.distinct[feature] = value, known + 1
        return int(_FIRST_VALUE + min(known, most))


def level_columns(features: int) -> int:
    """How many levels `Encoder.encode` writes."""
    return features + len(CALENDAR) * bool(features)


def new_encoder(features: int) -> Encoder:
    rows, centre, spread = zeros(features), zeros((features, 2)), zeros((features, 2))
    distinct, is_binned, is_signed, has_categories = (zeros(features, np.int64) for _ in range(4))
    opening, values = zeros((features, _OPENING)), zeros((features, _MOST_CATEGORIES))
    return Encoder(
        rows, centre, spread, opening, values, distinct, is_binned, is_signed, has_categories
    )


@kernel
def _write_calendar(seconds: float, levels: Floats) -> None:
    day = math.floor(seconds / SECONDS_A_DAY)
    _, month, of_month = civil_date(day)
    levels[0] = weekday_of(day)
    levels[1] = (seconds - SECONDS_A_DAY * day) // 3600
    levels[2] = month
    levels[3] = min(of_month // 5, 5)


MOST_FEATURES = 500
MOST_COVARIANCES = 200_000_000


class Family(IntEnum):
    """Inputs of one family share a prior. Each column's indicators are a family."""

    CONSTANT = 0
    NUMBERS = 1
    BENDS = 2
    FIRST_COLUMN = 3


_MOST_INDICATORS, _LEAST_INDICATORS = 64, 8
_COVARIANCES_WITH_INDICATORS = 10_000_000
_MOST_FEATURES_BENT = 12
_USUAL_SIZE = 0.7  # Of a scaled number.


class Inputs(NamedTuple):
    """A level gets its indicator when it is first met, while there is room."""

    encoder: Encoder
    levels: Floats
    slots: Ints
    """For each column and level, the place of its indicator, or 0."""
    families: Ints
    row: Floats
    size: Ints
    """How much of `row` is in use."""
    bent: int
    """How many numbers also enter by their size, so that their effect may bend at the centre."""
    capacity_for_counts: int
    """Small whole numbers get indicators too, but only up to this size."""

    @not_inlined
    def read(self, turn: Turn) -> int:
        """Fill `row`, copy it to the decision's notes, and return its size."""
        row, context, encoder = self.row, turn.context, self.encoder
        features = len(context)
        row[0] = 1.0
        if features:
            encoder.encode(context, row[1:], self.levels)
        for place in range(1 + features, self.size[0]):
            row[place] = 0.0
        for feature in range(self.bent):
            if encoder.is_binned[feature] and row[1 + feature]:
                row[1 + features + feature] = abs(row[1 + feature]) - _USUAL_SIZE
        for column in range(len(self.slots)):
            level, capacity = int(self.levels[column]), len(row)
            if column < features and level != GAP and not is_category(context[column]):
                is_count = encoder.distinct[column] > 2 and not encoder.is_binned[column]
                capacity = self.capacity_for_counts if is_count else 0
            if level >= 0 and capacity:
                if not self.slots[column, level] and self.size[0] < capacity:
                    self.slots[column, level] = self.size[0]
                    self.families[self.size[0]] = Family.FIRST_COLUMN + column
                    self.size[0] += 1
                row[self.slots[column, level]] = 1.0
        size = int(self.size[0])
        turn.notes[0] = size
        for place in range(size):
            turn.notes[1 + place] = row[place]
        turn.keep_only(1 + size)
        return size

    def recall(self, notes: Floats) -> int:
        """Fill `row` as it was for an earlier decision, and return its size now."""
        for place in range(self.size[0]):
            self.row[place] = notes[1 + place] if place < notes[0] else 0.0
        return int(self.size[0])

    def columns(self) -> Ints:
        """In Python: the feature, or the calendar's column, behind each input after the first."""
        features = len(self.encoder.rows)
        indicators = self.families[1 + features + self.bent : self.size[0]] - Family.FIRST_COLUMN
        return np.concatenate([np.arange(features), np.arange(self.bent), indicators])


def input_notes(setting: Setting, curved: bool = False) -> int:
    return 1 + _sizes(setting, curved)[1]


def new_inputs(setting: Setting, curved: bool = False) -> Inputs:
    """If `curved`, numbers also get bends, and small whole numbers get indicators."""
    features, (fixed, capacity) = setting.features, _sizes(setting, curved)
    columns = level_columns(features)
    families, size = zeros(capacity, np.int64), zeros(1, np.int64)
    families[1:], families[1 + features :], size[0] = Family.NUMBERS, Family.BENDS, fixed
    return Inputs(
        encoder=new_encoder(features),
        levels=zeros(columns),
        slots=zeros((columns, LEVELS), np.int64),
        families=families,
        row=zeros(capacity),
        size=size,
        bent=fixed - 1 - features,
        capacity_for_counts=(fixed + capacity) // 2 if curved else 0,
    )


def _sizes(setting: Setting, curved: bool) -> tuple[int, int]:
    """How many inputs there are at first, and at most."""
    features = whole_number("the number of features", setting.features, 0, MOST_FEATURES)
    fixed = 1 + features * (2 if curved and features <= _MOST_FEATURES_BENT else 1)
    spare = math.isqrt(2 * _COVARIANCES_WITH_INDICATORS // setting.arms) - fixed
    capacity = fixed + min(max(spare, _LEAST_INDICATORS), _MOST_INDICATORS) * bool(features)
    whole_number("arms × inputs² / 2", setting.arms * capacity**2 // 2, 0, MOST_COVARIANCES)
    return fixed, capacity

"""Raw features as scaled numbers and as levels, judged only by the contexts met so far."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.contexts import is_category, is_date, seconds_of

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


def new_encoder(features: int) -> Encoder:
    rows, centre, spread = zeros(features), zeros((features, 2)), zeros((features, 2))
    distinct, is_binned, is_signed, has_categories = (zeros(features, np.int64) for _ in range(4))
    opening, values = zeros((features, _OPENING)), zeros((features, _MOST_CATEGORIES))
    return Encoder(
        rows, centre, spread, opening, values, distinct, is_binned, is_signed, has_categories
    )


@kernel
def _write_calendar(seconds: float, levels: Floats) -> None:
    days = math.floor(seconds / 86_400)
    # Years that start in March end in their leap day, and their months follow one formula.
    of_era = (days + 719_468) % 146_097
    year = (of_era - of_era // 1460 + of_era // 36_524 - of_era // 146_096) // 365
    of_year = of_era - (365 * year + year // 4 - year // 100)
    month = (5 * of_year + 2) // 153
    levels[0] = (days + 3) % 7
    levels[1] = (seconds - 86_400 * days) // 3600
    levels[2] = (month + 2) % 12
    levels[3] = min((of_year - (153 * month + 2) // 5) // 5, 5)

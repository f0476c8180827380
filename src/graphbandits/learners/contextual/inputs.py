"""A context as the inputs of a linear model: a constant, the scaled numbers, and indicators."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.contexts import is_category
from graphbandits.core.protocol import Turn
from graphbandits.core.validate import whole_number
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import CALENDAR, GAP, LEVELS, Encoder, new_encoder

MOST_FEATURES = 500
MOST_COVARIANCES = 200_000_000
CONSTANT, NUMBERS, BENDS, FIRST_COLUMN = range(4)  # Families. Each column's indicators are one.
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
    room_for_counts: int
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
            level, room = int(self.levels[column]), len(row)
            if column < features and level != GAP and not is_category(context[column]):
                is_count = encoder.distinct[column] > 2 and not encoder.is_binned[column]
                room = self.room_for_counts if is_count else 0
            if level >= 0 and room:
                if not self.slots[column, level] and self.size[0] < room:
                    self.slots[column, level] = self.size[0]
                    self.families[self.size[0]] = FIRST_COLUMN + column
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
        indicators = self.families[1 + features + self.bent : self.size[0]] - FIRST_COLUMN
        return np.concatenate([np.arange(features), np.arange(self.bent), indicators])


def input_notes(setting: Setting, curved: bool = False) -> int:
    return 1 + _sizes(setting, curved)[1]


def new_inputs(setting: Setting, curved: bool = False) -> Inputs:
    """If `curved`, numbers also get bends, and small whole numbers get indicators."""
    features, (fixed, room) = setting.features, _sizes(setting, curved)
    columns = features + len(CALENDAR) if features else 0
    families, size = zeros(room, np.int64), zeros(1, np.int64)
    families[1:], families[1 + features :], size[0] = NUMBERS, BENDS, fixed
    return Inputs(
        encoder=new_encoder(features),
        levels=zeros(columns),
        slots=zeros((columns, LEVELS), np.int64),
        families=families,
        row=zeros(room),
        size=size,
        bent=fixed - 1 - features,
        room_for_counts=(fixed + room) // 2 if curved else 0,
    )


def _sizes(setting: Setting, curved: bool) -> tuple[int, int]:
    """How many inputs there are at first, and at most."""
    features = whole_number("the number of features", setting.features, 0, MOST_FEATURES)
    fixed = 1 + features * (2 if curved and features <= _MOST_FEATURES_BENT else 1)
    spare = math.isqrt(2 * _COVARIANCES_WITH_INDICATORS // setting.arms) - fixed
    room = fixed + min(max(spare, _LEAST_INDICATORS), _MOST_INDICATORS) * bool(features)
    whole_number("arms × inputs² / 2", setting.arms * room**2 // 2, 0, MOST_COVARIANCES)
    return fixed, room

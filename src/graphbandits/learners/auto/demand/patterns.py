"""Effects too many for the filters: the day of the year, and patterns that are searched for.

Each is a mean of errors, shrunk towards 0. The filters take their sum as known.
"""

import math
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cell, zeros
from graphbandits.core.hashing import KeyTable, new_key_table
from graphbandits.learners.auto.interactions import (
    InteractionSelector,
    SelectorParams,
    new_interaction_selector,
)
from graphbandits.learners.contextual.encoder import NO_LEVEL, level_columns

CYCLES = (5, 6, 12, 24, 168)
"""Looked for in the periods' numbers, if they have no dates. The filters have the cycle of 7."""


class PatternParams(NamedTuple):
    """The constants of the patterns. Variances are in units of the noise's."""

    day_of_year: float = 0.03
    # A pattern's prior is this many times what its search suggests, since that stops early.
    widening: float = 3.0
    # An effect remembers at most this many outcomes.
    memory: float = 30.0
    selector: SelectorParams = SelectorParams()


class Patterns(NamedTuple):
    """The first of the `active` is the day of the year's, or −1."""

    selector: InteractionSelector
    slots: KeyTable
    effects: Floats
    variances: Floats
    last_errors: Floats
    cycle_variance: Floats
    """The least for a cycle's effects. One missing row shifts them all, so this is learnt."""
    active: Ints
    params: PatternParams

    def write_cycles(self, t: int, is_dated: bool, levels: Floats) -> None:
        for cycle in range(len(CYCLES)):
            levels[len(levels) - len(CYCLES) + cycle] = NO_LEVEL if is_dated else t % CYCLES[cycle]

    @not_inlined
    def predict(self, day_key: int, levels: Floats) -> tuple[float, float]:
        """The effect of the day of the year, and that of all the others."""
        selector, params = self.selector, self.params
        of_day = self.activate(0, 2 * day_key, params.day_of_year)
        others = 0.0
        for place in range(selector.size[0]):
            group = selector.enlisted[place]
            key = selector.cell_key(group, levels)
            prior = params.widening * selector.priors[group]
            others += self.activate(1 + place, 2 * key + 1 if key else 0, prior)
        return of_day, others

    def activate(self, place: int, key: int, prior: float) -> float:
        slot = self.active[place] = self.slots.slot_of(key) if key else -1
        if slot < 0:
            return 0.0
        self.variances[slot] = self.variances[slot] or prior
        return float(self.effects[slot])

    @not_inlined
    def learn(
        self, levels: Floats, error: float, precision: float, share: float, noise: float
    ) -> None:
        """After `predict`. The error is in the log of the mean, and `share` of it was seen."""
        count, total = 1 + self.selector.size[0], 1.0
        for place in range(count):
            if self.active[place] >= 0:
                total += self.variances[self.active[place]] * noise * precision
        for place in range(count):
            slot = self.active[place]
            if slot >= 0:
                gain = self.variances[slot] * noise * precision / total
                self.effects[slot] += gain * error
                least = min(self.variances[slot], 1.0 / self.params.memory)
                if place and self.is_cycle(self.selector.enlisted[place - 1], levels):
                    least = self.adapt(slot, error)
                self.variances[slot] = max(self.variances[slot] * (1.0 - share * gain), least)
        self.selector.learn(levels, error * math.sqrt(precision), share)

    def is_cycle(self, group: int, levels: Floats) -> bool:
        return len(levels) - len(CYCLES) <= group < len(levels)

    def adapt(self, slot: int, error: float) -> float:
        """Errors that repeat in one place of a cycle call for a shorter memory."""
        step = 1.02 if error * self.last_errors[slot] > 0.0 else 1.0 / 1.02
        self.last_errors[slot] = error
        variance = max(self.cycle_variance[0] * step, 1.0 / self.params.memory)
        self.cycle_variance[0] = min(variance, 2.0)
        return float(self.cycle_variance[0])


def columns_for(features: int) -> int:
    return level_columns(features) + len(CYCLES)


def new_patterns(features: int, params: PatternParams) -> Patterns:
    paired = level_columns(features)
    selector = new_interaction_selector(paired, len(CYCLES), params.selector)
    most = 2000 if features else sum(CYCLES)
    effects, variances, last_errors = zeros((3, most))
    active = zeros(1 + len(selector.enlisted), np.int64)
    return Patterns(
        selector,
        new_key_table(most),
        effects,
        variances,
        last_errors,
        cell(1.0 / params.memory),
        active,
        params,
    )

"""Holidays, learnt from surprises that recur by date, by Easter, or by weekday of the month."""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.hashing import KeyTable, new_key_table

_MOST_DAYS = 400
_NOTICED = 0.2  # A day gets an entry once it is this likely to have been unusual.


class SpecialDayParams(NamedTuple):
    """The constants of the special days."""

    # The chance that a first surprise recurs in each of the three ways.
    by_date: float = 0.35
    by_easter: float = 0.5
    by_weekday: float = 0.2
    # A surprise with an effect of this size is half as likely to recur as a huge one.
    telling: float = 0.1
    # Each year moves that chance this far towards what happened.
    rate: float = 0.6
    # A special day's variance is this many times the usual, plus this share of its effect's square
    # over the times it was seen.
    noise: float = 3.8
    doubt: float = 0.1
    # This share of a weekday's effect is gone on a holiday.
    flattening: float = 0.4


class SpecialDays(NamedTuple):
    """An effect is the cube root of the ratio of demand to the usual, so a closed day's is 0."""

    slots: KeyTable
    chances: Floats
    effects: Floats
    counts: Floats
    params: SpecialDayParams

    def likeliest(self, keys: Ints) -> int:
        """The slot of the key that is most likely special, or −1."""
        best, most = -1, 0.01
        for way in range(len(keys)):
            slot = self.slots.find(keys[way])
            if slot >= 0 and self.chances[slot] > most:
                best, most = slot, self.chances[slot]
        return best

    def deviation(self, slot: int, variance: float) -> float:
        """Of the effect. `variance` is the usual one, relative to the mean's square."""
        effect, count, params = self.effects[slot], self.counts[slot], self.params
        noise = params.noise * variance / 9.0 * (1.0 + 1.0 / count) * max(effect, 0.3) ** 2
        return math.sqrt(noise + params.doubt * (effect - 1.0) ** 2 / count)

    @not_inlined
    def learn(
        self, keys: Ints, effect: float, foreseen: float, surprise: float, pace: float
    ) -> None:
        """The day was special as `foreseen`, or a `surprise`, with those probabilities.

        `pace` is the share of a day that the period stands for.
        """
        best, params, size = self.likeliest(keys), self.params, abs(effect - 1.0)
        for way in range(len(keys)):
            is_noticed = keys[way] > 0 and surprise > _NOTICED
            slot = self.slots.slot_of(keys[way]) if is_noticed else self.slots.find(keys[way])
            if slot < 0:
                continue
            chance = self.chances[slot]
            fresh = pace * surprise * size / (size + params.telling)
            fresh *= (params.by_date, params.by_easter, params.by_weekday)[way]
            recurred = surprise * ((effect - 1.0) * (self.effects[slot] - 1.0) > 0.0)
            recurred += foreseen * (slot == best)
            # A day that another key has explained says nothing of this one.
            weight = pace * params.rate * (1.0 - foreseen * (slot != best))
            chance += weight * (recurred - chance) * min(10.0 * chance, 1.0)
            if fresh > chance:
                self.chances[slot], self.effects[slot], self.counts[slot] = fresh, effect, 1.0
            else:
                self.chances[slot] = min(chance, 0.97)
                self.counts[slot] = min(self.counts[slot] + pace * recurred, 4.0)
                move = pace * recurred / max(self.counts[slot], 1.0)
                self.effects[slot] += move * (effect - self.effects[slot])


def new_special_days(has_dates: bool, params: SpecialDayParams) -> SpecialDays:
    most = 2 * _MOST_DAYS + 200 if has_dates else 1
    chances, effects, counts = zeros((3, most))
    return SpecialDays(new_key_table(most), chances, effects, counts, params)

"""What the other series of a pool lend to one series' forecast."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cells, zeros
from graphbandits.learners.auto.demand.forecaster import FILTERS, DemandForecaster
from graphbandits.learners.auto.demand.inputs import Effect

_YEAR = 365.0


class LoanCells(NamedTuple):
    """All are 0 without a pool."""

    shift: Floats
    """In the log of the mean: what the errors of all the series say of this date."""
    per_season: Floats
    """This many times its own season is added. Below 0, the series have been overrating theirs."""
    start: Floats
    start_variance: Floats
    """Of the log of a new series' mean."""


class Loan(NamedTuple):
    """It is written from outside, before a decision. The filters learn nothing from it."""

    now: LoanCells
    keys: Ints
    weights: Floats
    size: Ints
    """The first `size` of `keys` rise, and `weights` has the other series' mean for each."""

    @not_inlined
    def shift(self, forecaster: DemandForecaster) -> float:
        """With the change that those weights would make, had they been the priors' means.

        A Kalman filter's prediction is linear in them, with slopes P x / P₀.
        """
        inputs, total = forecaster.inputs, float(self.now.shift[0])
        if not forecaster.now.has_started[0]:
            for one in range(Effect.WEEKDAY.value, inputs.in_use[0]):
                total += inputs.values[one] * self.weight_of(inputs.slots.keys[inputs.active[one]])
            return total
        total += self.now.per_season[0] * forecaster.season()
        # After a year, `now.shift` has what this series has not learnt of the season.
        age = forecaster.filters[0].now.seen[0] * inputs.now.length[0]
        youth = min(max(2.0 - age / (0.75 * _YEAR), 0.0), 1.0)
        for slot in range(Effect.WEEKDAY.value, inputs.slots.size[0] * (self.size[0] > 0)):
            weight = self.weight_of(inputs.slots.keys[slot])
            if Effect.SEASON <= inputs.sources[slot] <= Effect.MONTH_DAYS:
                weight *= youth
            for n in range(FILTERS):
                each = forecaster.filters[n]
                slope = min(max(each.gain[slot] / each.priors[slot], -3.0), 3.0)
                total += forecaster.filter_share(n) * slope * weight
        return min(max(total, -4.0), 4.0)

    def weight_of(self, key: int) -> float:
        low, high = 0, int(self.size[0])
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.keys[middle] < key else (low, middle)
        return float(self.weights[low]) if low < self.size[0] and self.keys[low] == key else 0.0


def new_loan(capacity: int) -> Loan:
    most = 2 * capacity
    return Loan(cells(LoanCells), zeros(most, np.int64), zeros(most), zeros(1, np.int64))

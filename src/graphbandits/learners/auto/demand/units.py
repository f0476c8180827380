"""What demand comes in multiples of: the grid's step, as with packs, or 1, or nothing."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, cell

_FINE = 0.003  # Of the usual demand, where that is continuous.


class DemandUnit(NamedTuple):
    """Counts of a larger unit are noisier, and more often 0."""

    size: Floats
    is_exact: Floats
    """0 if demand is continuous, and `size` only a resolution."""
    in_steps: Floats
    whole: Floats
    """The shares of the recent values that were multiples of the step, and of 1."""
    step: float

    def least_demand(self, sold_out: float) -> float:
        """Selling out of 20.5 shows a demand of at least 21, if that comes in whole numbers."""
        part = sold_out % self.size[0]
        is_between = self.is_exact[0] > 0.0 and part > 1e-6 * self.size[0]
        return float(sold_out - part + self.size[0]) if is_between else sold_out

    def learn(self, value: float, usual: float, rate: float) -> None:
        """From a value above 0 that was seen exactly."""
        steps = value / self.step
        is_in_steps = abs(steps - round(min(steps, 1e15))) < 1e-6
        self.in_steps[0] += max(rate, 0.3) * (is_in_steps - self.in_steps[0])
        self.whole[0] += rate * ((value % 1.0 == 0.0) - self.whole[0])
        self.is_exact[0] = 1.0
        if self.in_steps[0] > 0.9 and (self.step > 1.0 or self.whole[0] < 0.9):
            self.size[0] = self.step
        elif self.whole[0] > 0.5:
            self.size[0] = 1.0
        else:
            self.size[0], self.is_exact[0] = _FINE * usual, 0.0


def new_demand_unit(step: float) -> DemandUnit:
    return DemandUnit(cell(step), cell(1.0), cell(1.0), cell(), step)

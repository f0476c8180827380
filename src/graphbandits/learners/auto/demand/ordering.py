"""From a distribution of demand to a stock level, and what exploring is worth."""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cells
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.auto.demand.distribution import DemandDistribution
from graphbandits.learners.auto.looking import is_look_due
from graphbandits.problems.stock import Stock, StockRules

_STEPS = 8  # Of the sum that stands for an integral between two levels.


class OrderingCells(NamedTuple):
    """What exploring could earn."""

    sold_out_share: Floats
    """Of the recent outcomes."""
    usual_stock: Floats
    """In the recent periods that sold something."""
    last_stocked: Floats
    last_sold: Floats
    """The numbers of those decisions."""


class Ordering(NamedTuple):
    """Profit is concave in the level, so the best lies beside the critical quantile."""

    levels: Floats
    rules: StockRules
    now: OrderingCells
    optimism: float

    def critical_ratio(self, context: Floats) -> float:
        price, salvage = self.rules.price.at(context), self.rules.salvage.at(context)
        margin = price - self.rules.cost.at(context)
        return margin / (price - salvage) if margin > 0.0 else 0.0

    @not_inlined
    def leftover_share(
        self, demand: DemandDistribution, low: float, high: float, unit: float
    ) -> float:
        """Of the stock between two levels, the share that is expected to be left."""
        steps, total = min(max(int((high - low) / unit + 0.5), 1), _STEPS), 0.0
        for step in range(steps):
            value = low + (step + 0.5) * (high - low) / steps
            total += demand.below((math.floor(value / unit) + 0.5) * unit)
        return total / steps

    @not_inlined
    def best(self, demand: DemandDistribution, ratio: float, unit: float, turn: Turn) -> int:
        levels, low, high = self.levels, 0, len(self.levels) - 1
        while high - low > 1:
            middle = (low + high) // 2
            if demand.below((math.ceil(levels[middle] / unit) - 0.5) * unit) < ratio:
                low = middle
            else:
                high = middle
        while low >= 0 and not turn.available.allows(low):
            low -= 1
        while high < len(levels) and not turn.available.allows(high):
            high += 1
        if low < 0 or high == len(levels) or low == high:
            return high if low < 0 else low
        return high if self.leftover_share(demand, levels[low], levels[high], unit) < ratio else low

    def exploring_ratio(self, ratio: float, doubt: float) -> float:
        """More stock sells out less often, and so teaches more.

        An exact outcome saves later orders a loss that grows with the `doubt` that it removes. At
        the margin that is a rise in the critical ratio, whatever the prices.
        """
        gain = self.optimism * doubt * self.now.sold_out_share[0]
        return float(ratio + gain * math.sqrt(ratio) * (1.0 - ratio))

    def look(self, demand: DemandDistribution, ratio: float, unit: float, turn: Turn) -> int:
        """In place of no stock, which shows nothing: the least stock, if a look is due."""
        arm, now = 1, self.now
        while arm < len(self.levels) and not turn.available.allows(arm):
            arm += 1
        if arm == len(self.levels):
            return 0
        level = self.levels[arm]
        cost = level * (self.leftover_share(demand, 0.0, level, unit) - ratio)
        gain = ratio * max(now.usual_stock[0], 0.5 * ratio * level)
        waited, quiet = turn.t - now.last_stocked[0], turn.t - now.last_sold[0]
        return arm if is_look_due(cost, gain, waited, quiet) else 0

    def note_outcome(self, feedback: Feedback, value: float, is_exact: bool) -> None:
        now, t = self.now, feedback.t
        if not self.levels[feedback.played]:  # It was shown the demand anyway, and needs no look.
            now.last_stocked[0] = max(now.last_stocked[0], t + 1.0)
        now.sold_out_share[0] += 0.1 * ((not is_exact) - now.sold_out_share[0])
        if value > 0.0:
            now.last_sold[0] = max(now.last_sold[0], t)
            now.usual_stock[0] += 0.1 * (value - now.usual_stock[0])


def new_ordering(problem: Stock, optimism: float) -> Ordering:
    return Ordering(problem.amounts, problem.rules, cells(OrderingCells), optimism)

"""From a distribution of demand to a stock level, and what exploring is worth."""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cell, zeros
from graphbandits.core.protocol import Turn
from graphbandits.learners.auto.demand.distribution import DemandDistribution
from graphbandits.learners.auto.demand.inputs import PHASES
from graphbandits.learners.auto.looking import is_look_due
from graphbandits.problems.stock import Stock, StockRules

_STEPS = 8  # Of the sum that stands for an integral between two levels.
_ALL = PHASES  # The place, after the phases' own, for all periods together.
_HIGHEST_RATIO = 0.95


class OrderingParams(NamedTuple):
    """The constants of exploring."""

    # The rise in the critical ratio for the doubt that an exact outcome would remove.
    optimism: float = 1.2
    # The odds that a weekday's demand is far above its stock: at first, and gained in a period.
    first_odds: float = 0.07
    hazard: float = 0.0007
    # Finding that out pays for about this many periods, until the filters would have.
    horizon: float = 5.0


class Ordering(NamedTuple):
    """Profit is concave in the level, so the best lies beside the critical quantile.

    The arrays are by phase: the weekday, hour or month.
    """

    levels: Floats
    rules: StockRules
    sold_out_share: Floats
    odds: Floats
    """That its run of sell-outs hides far more demand. Negative until its first outcome."""
    usual_sales: Floats
    waited: Floats
    quiet: Floats
    """The decisions since it last stocked anything, and since it last sold anything."""
    params: OrderingParams

    def critical_ratio(self, context: Floats) -> float:
        price, salvage = self.rules.price.at(context), self.rules.salvage.at(context)
        margin = price - self.rules.cost.at(context)
        return margin / (price - salvage) if margin > 0.0 else 0.0

    @not_inlined
    def leftover_share(
        self, demand: DemandDistribution, low: float, high: float, unit: float
    ) -> float:
        """Of the stock between two levels, the share that is expected to be left."""
        steps, total = int(min(max((high - low) / unit + 0.5, 1.0), _STEPS)), 0.0
        for step in range(steps):
            value = low + (step + 0.5) * (high - low) / steps
            total += demand.below(value - value % unit + 0.5 * unit)
        return total / steps

    @not_inlined
    def best(self, demand: DemandDistribution, ratio: float, unit: float, turn: Turn) -> int:
        levels, low, high = self.levels, 0, len(self.levels) - 1
        while high - low > 1:
            middle = (low + high) // 2
            last = levels[middle] - 1e-6 * unit  # Within the last unit of that stock.
            if demand.below(last - last % unit + 0.5 * unit) < ratio:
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

    def exploring_ratio(self, ratio: float, doubt: float, phase: int) -> float:
        """More stock sells out less often, and so teaches more.

        One more unit is worth stocking while its chance of being left is below the critical ratio
        plus what it would save later orders, as a share of the same price.
        """
        params, hidden = self.params, max(self.odds[phase], 0.0)
        hidden /= 1.0 + hidden
        gain = params.optimism * doubt * self.sold_out_share[0] * math.sqrt(ratio) * (1.0 - ratio)
        gain += hidden * (params.horizon * ratio + hidden**3) * (ratio > 0.0)
        return float(max(min(ratio + gain, _HIGHEST_RATIO), ratio))

    def look(
        self, demand: DemandDistribution, ratio: float, unit: float, phase: int, turn: Turn
    ) -> int:
        """In place of no stock, which shows nothing: the least stock, if a look is due."""
        arm = 1
        while arm < len(self.levels) and not turn.available.allows(arm):
            arm += 1
        if arm == len(self.levels):
            return 0
        level = self.levels[arm]
        cost = level * (self.leftover_share(demand, 0.0, level, unit) - ratio)
        for place in (phase, _ALL):
            gain = ratio * max(self.usual_sales[place], 0.5 * ratio * level)
            if not is_look_due(cost, gain, self.waited[place] + 1.0, self.quiet[place]):
                return 0
        return arm

    def note_order(self, arm: int, phase: int) -> None:
        for place in (phase, _ALL):
            self.waited[place] = 0.0 if self.levels[arm] else self.waited[place] + 1.0
            self.quiet[place] += 1.0

    def note_outcome(
        self, played: int, phase: int, value: float, is_exact: bool, chance: float
    ) -> None:
        """`chance` is what the forecast gave to selling that much."""
        self.sold_out_share[0] += 0.1 * ((not is_exact) - self.sold_out_share[0])
        odds = (abs(self.odds[phase]) + self.params.hazard) / max(chance, 0.5)
        self.odds[phase] = 0.0 if is_exact else min(odds, 100.0)
        for place in (phase, _ALL):
            if not self.levels[played]:  # It was shown the demand anyway, and needs no look.
                self.waited[place] = -1.0
            if value > 0.0:
                self.quiet[place] = 0.0
                self.usual_sales[place] += 0.2 * (value - self.usual_sales[place])


def new_ordering(problem: Stock, params: OrderingParams) -> Ordering:
    odds, usual_sales, waited, quiet = zeros((4, PHASES + 1))
    odds[:] = -params.first_odds
    return Ordering(
        problem.amounts, problem.rules, cell(), odds, usual_sales, waited, quiet, params
    )

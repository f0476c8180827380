import math
from dataclasses import dataclass
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.features import is_date, seconds_of
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import positive_number, true_or_false
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.censored.planner import ValueCells, new_cells
from graphbandits.problems.stock import Stock, StockRules

_HOURS_IN_A_WEEK = 168


@dataclass(frozen=True)
class GradientRule(Learner):
    """Stocks more after selling out, and less after leftovers (Huh and Rusmevichientong 2009).

    With b = price − cost and h = cost − salvage, its target rises by ε b or falls by ε h, where
    ε = `step` × `top` / (max(b, h) √t). The paper's step is 1; 0.3 earns more on real demand.
    `top` is the most demand to expect, by default the highest level. It starts at half of that,
    and stocks the level nearest its target. If `seasonal`, it is a separate rule for each hour of
    the week, which it reads from the first date among the features. It ignores all others.

    >>> import graphbandits as gb
    >>> env = gb.envs.Replay(gb.problems.Stock(range(9), price=5, cost=1), [3.5] * 3000)
    >>> gb.trace(gb.GradientRule(), env).rounds().arm.mode().item()  # Played most.
    4
    """

    step: float = 0.3
    top: float | None = None
    seasonal: bool = False

    needs = Needs(loss_range=False, problems=(Stock,))

    def __post_init__(self) -> None:
        positive_number("step", self.step)
        true_or_false("seasonal", self.seasonal)
        if self.top is not None:
            positive_number("top", self.top)

    def reads_losses(self, setting: Setting) -> bool:
        return False

    def start(self, setting: Setting) -> "GradientState":
        stock = setting.problem
        assert isinstance(stock, Stock)
        top = float(self.top or stock.amounts[-1])
        targets, rounds = (zeros(_HOURS_IN_A_WEEK if self.seasonal else 1) for _ in range(2))
        targets[:] = top / 2
        return GradientState(stock.rules, new_cells(stock), float(self.step) * top, targets, rounds)


class GradientState(NamedTuple):
    """A run of `GradientRule`."""

    rules: StockRules
    cells: ValueCells
    stride: float
    targets: Floats
    rounds: Floats

    def season(self, context: Floats) -> int:
        for value in context:
            if is_date(value):
                return math.floor(seconds_of(value) / 3600) % len(self.targets)
        return 0

    def choose(self, turn: Turn) -> int:
        levels, target = self.cells.cuts, self.targets[self.season(turn.context)]
        above = min(self.cells.holding(target), len(levels) - 1)
        under = max(above - 1, 0)
        turn.report(1.0)
        is_under = target - levels[under] < levels[above] - target
        return turn.available.nearest(under if is_under else above)

    def update(self, feedback: Feedback) -> None:
        rules, context, levels = self.rules, feedback.context, self.cells.cuts
        short = rules.price.at(context) - rules.cost.at(context)
        over = rules.cost.at(context) - rules.salvage.at(context)
        season = self.season(context)
        level = levels[feedback.played] if feedback.was_free else self.targets[season]
        sold_out = feedback.low >= level
        if not sold_out and feedback.low < feedback.high:
            return  # A cut-off log cannot say.
        self.rounds[season] += 1.0
        stride = self.stride / (max(abs(short), over, 1e-300) * math.sqrt(self.rounds[season]))
        target = self.targets[season] + stride * (short if sold_out else -over)
        self.targets[season] = min(max(target, levels[0]), levels[-1])

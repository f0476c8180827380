import math
from dataclasses import dataclass
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.censored.planner import (
    PiecewisePlanner,
    ValueCells,
    best_of,
    new_cells,
    new_planner,
)
from graphbandits.problems import Bid, Reserve, Stock, Timeout


@dataclass(frozen=True)
class KaplanMeier(Learner):
    """Plays the best action for the Kaplan–Meier estimate of the hidden value, or one step beyond.

    A cell's hazard is the share of the rounds at risk in it that ended in it, and the chance of
    passing cell k is the product of 1 − hazard up to k (Kaplan and Meier 1958). For bids and
    reserves, which hide the low values, it counts from the top. Huh, Levi, Rusmevichientong and
    Orlin (2011) stock the estimate's best level, with occasional larger orders. Here that means
    one step further while the first cell that the best action hides has had under
    `exploration` × √t rounds at risk. For reserves and timeouts, what is unseen counts against
    exploring, so it also plays the action that shows the most in the first ten rounds and whenever
    t is a square. It weighs all rounds alike, and ignores features.

    >>> import graphbandits as gb
    >>> env = gb.envs.Replay(gb.problems.Stock(range(9), price=5, cost=1), [4] * 3000)
    >>> gb.trace(gb.KaplanMeier(), env).rounds().arm.mode().item()  # Played most.
    4
    """

    exploration: float = 10.0

    needs = Needs(loss_range=False, problems=(Stock, Bid, Reserve, Timeout))

    def __post_init__(self) -> None:
        number("exploration", self.exploration, least=0)

    def reads_losses(self, setting: Setting) -> bool:
        return False

    def favourite(self, state: "KaplanMeierState") -> int:
        return int(state.expected_payoffs.argmax())

    def start(self, setting: Setting) -> "KaplanMeierState":
        problem = setting.problem
        assert isinstance(problem, Stock | Bid | Reserve | Timeout)
        if not problem.shows_values:
            raise ValueError("KaplanMeier needs the rival's bid to be shown. Use gb.Auto().")
        cells, planner = new_cells(problem), new_planner(problem)
        assert isinstance(planner, PiecewisePlanner)
        at_risk, ended = zeros(cells.typical.shape), zeros(cells.typical.shape)
        return KaplanMeierState(
            cells,
            planner,
            problem.shows_high_values,
            isinstance(problem, Reserve | Timeout),
            float(self.exploration),
            at_risk,
            ended,
            zeros(setting.arms + 2),
            zeros(setting.arms),
        )


class KaplanMeierState(NamedTuple):
    """A run of `KaplanMeier`."""

    cells: ValueCells
    planner: PiecewisePlanner
    from_top: bool
    probes: bool
    exploration: float
    at_risk: Floats
    ended: Floats
    below: Floats
    expected_payoffs: Floats

    def choose(self, turn: Turn) -> int:
        return turn.available.nearest(self.wanted(turn))

    def wanted(self, turn: Turn) -> int:
        below, last = self.below, len(self.expected_payoffs)
        turn.report(1.0)
        self.expected_payoffs[:] = 0.0
        below[last + 1] = 1.0
        for place in range(len(self.at_risk)):
            survival = 1.0
            for step in range(last):
                cell = last - step if self.from_top else step
                survival *= 1.0 - self.ended[place, cell] / max(self.at_risk[place, cell], 1.0)
                below[cell + 1 - self.from_top] = survival if self.from_top else 1.0 - survival
            self.planner.add_expected_payoffs(
                below, self.cells.typical[place], turn.context, place, self.expected_payoffs
            )
        if self.probes and (turn.t <= 10 or int(math.sqrt(turn.t)) ** 2 == turn.t):
            return 0 if self.from_top else last - 1
        arm = best_of(self.expected_payoffs, 0)
        if self.at_risk[0, arm + 1 - self.from_top] >= self.exploration * math.sqrt(turn.t):
            return arm
        return max(arm - 1, 0) if self.from_top else min(arm + 1, last - 1)

    def update(self, feedback: Feedback) -> None:
        self.note(0, feedback.low, feedback.high)
        if len(self.at_risk) > 1:
            self.note(1, feedback.second_low, feedback.second_high)

    def note(self, place: int, low: float, high: float) -> None:
        first, stop = self.cells.span(place, low, high)
        at_risk = self.at_risk[place]
        for cell in range(stop, len(at_risk)) if self.from_top else range(first):
            at_risk[cell] += 1.0
        if low == high:
            at_risk[first] += 1.0
            self.ended[place, first] += 1.0

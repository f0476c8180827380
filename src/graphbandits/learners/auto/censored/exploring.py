"""Looks at what the best action hides, taken when they could earn more than they cost."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Ints, cell, read_only, zeros
from graphbandits.core.protocol import Turn
from graphbandits.core.rng import Rng
from graphbandits.learners.auto.censored.rates import has_rates
from graphbandits.learners.auto.looking import is_look_due
from graphbandits.learners.censored.planner import PiecewisePlanner, TablePlanner, ValueCells
from graphbandits.problems.censored import CensoredProblem


class ExplorerParams(NamedTuple):
    """The constants of probes."""

    probe_rate: float = 0.45  # Over √t.
    # Where nearly every outcome is hidden, far more could be gained, and the rate grows this much.
    blind_probes: float = 6.0
    # A probe is expected to cost at most this share of the best expected payoff.
    probe_budget: float = 0.5
    # What a change for the better is taken to gain, as a multiple of its mean over all chances.
    hope: float = 0.5
    # While the forecast is in doubt a look teaches too. This weighs the doubt's share of the noise.
    curiosity: float = 12.0
    # The plain rates get this share of the rounds, times the chance of this many noes in a row.
    most_left_to_rates: float = 0.6
    rarity: float = 12.0


class Explorer(NamedTuple):
    """A probe is a step towards actions that show more. A look leaves one that shows nothing."""

    shifts: Floats
    """Of each hidden value's centre in this round, in standard errors."""
    follows_rates: Ints
    """Whether this round is left to the plain rates of yes and no."""
    has_rates: bool
    yes_is_high: bool
    yes_share: Floats
    """Among the recent outcomes, such as a sale or a win."""
    hidden_share: Floats
    """Of the recent outcomes, those that did not show the value."""
    probe_side: int
    """The direction of the actions that show more, or 0 if it does not probe them."""
    has_blind_arm: bool
    """Whether the first arm shows nothing, as declining does."""
    last_look: Ints
    last_seeing: Ints
    """The last decision that played any other arm."""
    luck: Floats
    """1 over the probability of the latest run of looks that went well."""
    plain_below: Floats
    """The forecast without hope or noise."""
    payoffs: Floats
    extremes: Floats
    """Each arm's payoffs at the lowest and the highest value, and forecasts sure of those."""
    params: ExplorerParams

    def is_time_for_rates(self, rng: Rng) -> bool:
        """Forecasters that agree on the actions played have to be tried where they differ.

        Where few outcomes are a yes, the regression is furthest from its own shape.
        """
        if not self.has_rates:
            return False
        rarity = (1.0 - self.yes_share[0]) ** self.params.rarity
        return bool(rng.uniform() < self.params.most_left_to_rates * rarity)

    def is_probe_due(self, turn: Turn) -> bool:
        if not self.probe_side:
            return False
        rate = self.params.probe_rate * (
            1.0 + self.params.blind_probes * self.hidden_share[0] ** 16
        )
        return bool(turn.rng.uniform() ** 2 * (turn.t + 400) < rate * rate)

    @not_inlined
    def probe(self, best: int, payoffs: Floats, turn: Turn) -> int:
        """Mostly a few steps, and never beyond the budget. A dearer first step is taken seldom."""
        arm, budget = best, self.params.probe_budget * abs(payoffs[best])
        for step in range(int(len(payoffs) ** turn.rng.uniform())):
            further = arm + self.probe_side
            if not 0 <= further < len(payoffs):
                break
            cost = payoffs[best] - payoffs[further]
            if cost > budget and (step > 0 or turn.rng.uniform() * cost > budget > 0.0):
                break
            arm = further
        self.last_look[0] = turn.t
        return turn.available.nearest(arm)

    @not_inlined
    def is_look_due(
        self,
        cost: float,
        doubt: float,
        planner: PiecewisePlanner | TablePlanner,
        cells: ValueCells,
        turn: Turn,
    ) -> bool:
        """A change would leave the chance of the highest value anywhere from 0 to 1."""
        for end in range(2):
            payoffs = self.payoffs[end]
            for arm in range(len(payoffs)):
                payoffs[arm] = 0.0
            below = self.extremes[end]
            planner.add_expected_payoffs(below, cells.typical[0], turn.context, 0, payoffs)
        gain = 0.0
        for arm in range(1, self.payoffs.shape[1]):
            at_lowest = self.payoffs[0, arm] - self.payoffs[0, 0]
            at_highest = self.payoffs[1, arm] - self.payoffs[1, 0]
            most, least = max(at_lowest, at_highest, 0.0), min(at_lowest, at_highest, 0.0)
            gain = max(gain, 0.5 * most * most / (most - least + 1e-300))
        # Looks that went well make a change that much likelier.
        gain *= (self.params.hope + self.params.curiosity * doubt) * self.luck[0]
        is_due = is_look_due(cost, gain, turn.t - self.last_seeing[0], turn.t)
        if is_due:
            self.last_look[0] = turn.t
        return is_due

    def note_choice(self, arm: int, t: int) -> None:
        if arm:
            self.last_seeing[0] = t

    def note_outcome(self, t: int, is_highest: bool, is_hidden: bool, chance: float) -> None:
        self.yes_share[0] += 0.02 * ((is_highest == self.yes_is_high) - self.yes_share[0])
        self.hidden_share[0] += 0.1 * (is_hidden - self.hidden_share[0])
        if t == self.last_look[0] or not is_highest:
            self.luck[0] = min(self.luck[0] / max(chance, 1e-3), 1e9) if is_highest else 1.0


def new_explorer(problem: CensoredProblem, cells: ValueCells, params: ExplorerParams) -> Explorer:
    edges, amounts = problem.graph.edges, problem.amounts
    side = int(np.sign(len(edges.reveals(-1)) - len(edges.reveals(0))))
    lowest = cells.typical[0, 0] if problem.cuts[0] else 0.0
    shown = {problem.rules.bounds(amounts[0], value) for value in (lowest, cells.typical[0, -1])}
    extremes = zeros((2, len(problem.cuts) + 2))
    extremes[0, 1:] = extremes[1, -1] = 1.0
    last_look, last_seeing = zeros((2, 1), np.int64)
    return Explorer(
        shifts=zeros(problem.depth),
        follows_rates=zeros(1, np.int64),
        has_rates=has_rates(problem),
        yes_is_high=not problem.shows_high_values,
        yes_share=cell(0.5),
        hidden_share=cell(),
        probe_side=side if problem.hints().probes else 0,
        has_blind_arm=len(shown) == 1 and len(amounts) > 1,
        last_look=last_look,
        last_seeing=last_seeing,
        luck=cell(1.0),
        plain_below=zeros(len(problem.cuts) + 2),
        payoffs=zeros((2, len(amounts))),
        extremes=read_only(extremes),
        params=params,
    )

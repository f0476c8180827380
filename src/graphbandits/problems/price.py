"""What price to post, when each customer only buys or leaves."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats
from graphbandits.graphs.families import bandit
from graphbandits.problems.base import Declared, Term, Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, just_below, rising_actions, yes_or_no
from graphbandits.problems.spec import (
    YES_OR_NO_HINTS,
    ActionGrid,
    AutoHints,
    ProblemSpec,
    amounts_grid,
)


class PriceRules(NamedTuple):
    """What an action of `Price` earns and shows, for compiled code."""

    cost: Term

    def payoff(self, price: float, worth: float, context: Floats, place: int) -> float:
        return price - self.cost.at(context) if worth >= price else 0.0

    def bounds(self, price: float, worth: float) -> tuple[float, float]:
        return (price, math.inf) if worth >= price else (-math.inf, np.nextafter(price, -math.inf))


class Price(CensoredProblem):
    """Post a price. A customer who would pay that much buys, which earns price − cost.

    The outcome is `bought=`. A sale settles the lower prices and a refusal the higher ones, but no
    other price is settled either way, so the graph is a bandit's.

    >>> Price([5, 10, 20], cost=2).graph.reveals(10)
    (10,)
    """

    action_name, value_name, payoff_name = "price", "willingness to pay", "profit"
    outcome_names = ("bought",)
    has_success = True
    spec = ProblemSpec(
        question="what price to post",
        row="the most that the customer would pay",
        actions="prices",
        terms={"cost": "for each sale"},
        zero_by_default=("cost",),
        outcome_cells={"bought": "yes or no"},
    )
    shows_values = False

    def __init__(self, prices: Iterable[float], cost: Declared = 0) -> None:
        self.prices, amounts = rising_actions("prices", prices)
        terms = Terms(cost=cost)
        self.cost, self.cuts = terms.declared["cost"], amounts
        if isinstance(self.cost, float) and amounts[-1] <= self.cost:
            raise ValueError(f"prices must include one above the cost of {self.cost:g}")
        graph = bandit(len(amounts)).with_arms(self.prices)
        self._define(PriceRules(terms["cost"]), amounts, graph, terms)

    def arguments(self) -> dict[str, Any]:
        return {"prices": list(self.prices), "cost": self.cost}

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        require_outcome("a posted price", outcome, ("bought",))
        return (action if yes_or_no("bought", outcome["bought"]) else -1.0,)

    def success_ranges(self) -> Floats:
        return self._ranges(self.amounts, math.inf)

    def silent_ranges(self) -> Floats:
        """A visitor who leaves."""
        return self._ranges(-math.inf, just_below(self.amounts))

    def hints(self) -> AutoHints:
        return YES_OR_NO_HINTS._replace(
            shape_optimism=-0.2, shape_noise_scale=1.4, optimism_growth=0.3
        )

    @classmethod
    def grid_for(
        cls, opening: Floats, censored: Bools, most: float, arguments: Mapping[str, Any]
    ) -> ActionGrid:
        cost = arguments["cost"]
        is_all_loss = isinstance(cost, float) and cost >= opening.max()
        return amounts_grid(np.full(1, cost) if is_all_loss else opening, most)

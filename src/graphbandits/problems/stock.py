"""How much perishable stock to hold, when only sales are seen."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.validation import number
from graphbandits.graphs.families import ordered
from graphbandits.problems.base import Declared, Term, Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, rising_actions
from graphbandits.problems.spec import ProblemSpec


class StockRules(NamedTuple):
    """What an action of `Stock` earns and shows, for compiled code."""

    price: Term
    cost: Term
    salvage: Term

    def payoff(self, level: float, demand: float, context: Floats, place: int) -> float:
        sold = min(level, demand)
        income = self.price.at(context) * sold + self.salvage.at(context) * (level - sold)
        return income - self.cost.at(context) * level

    def bounds(self, level: float, demand: float) -> tuple[float, float]:
        """Stock left over shows the demand. Selling out shows only that it was no smaller."""
        return (demand, demand) if demand < level else (level, math.inf)


class Stock(CensoredProblem):
    """Pick a stock level each round, and see only what was sold (the newsvendor problem).

    Profit is price × sold + salvage × left − cost × level, and what is left does not keep.
    A level's sales settle the profit of every lower level. The outcome is `sold=`.

    >>> Stock(levels=[0, 10, 20], price=5, cost=3).graph.reveals(10)
    (0, 10)
    """

    action_name, value_name, payoff_name = "level", "demand", "profit"
    outcome_names = ("sold",)
    spec = ProblemSpec(
        question="how much perishable stock to hold",
        row="the demand",
        actions="levels",
        terms={
            "price": "for each unit sold",
            "cost": "for each unit stocked",
            "salvage": "for each unit left over",
        },
        zero_by_default=("salvage",),
        may_be_negative=("salvage",),
        history_options=("stocked",),
        has_one_round_a_date=True,
    )
    rules: StockRules

    def __init__(
        self, levels: Iterable[float], price: Declared, cost: Declared, salvage: Declared = 0
    ) -> None:
        self.levels, amounts = rising_actions("levels", levels)
        if not amounts[-1]:
            raise ValueError("levels must include an amount above zero")
        terms = Terms(("salvage",), price=price, cost=cost, salvage=salvage)
        self.price, self.cost, self.salvage = terms.declared.values()
        if not {"price", "cost"} & set(terms.varying) and terms["price"] <= terms["cost"]:
            raise ValueError(f"price ({price}) must be above cost ({cost}), or no stock pays")
        if not {"salvage", "cost"} & set(terms.varying):
            self._require_sense(terms.declared)
        self.cuts = amounts
        rules = StockRules(terms["price"], terms["cost"], terms["salvage"])
        self._define(rules, amounts, ordered(len(amounts)).with_arms(self.levels), terms)

    def arguments(self) -> dict[str, Any]:
        return {"levels": list(self.levels), **self._terms.declared}

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        require_outcome("a stock decision", outcome, ("sold",))
        sold = number("sold", outcome["sold"], least=0)
        if sold > action:
            raise ValueError(f"sold is {sold:g}, but only {action:g} were stocked")
        return (sold,)

    def _require_sense(self, terms: Mapping[str, Any]) -> None:
        if np.any(terms["salvage"] > terms["cost"]):
            raise ValueError("salvage must not be above cost, or no amount of stock is too much")

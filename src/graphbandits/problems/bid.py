"""What to bid in a first-price auction."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats
from graphbandits.core.validation import number, one_of
from graphbandits.graphs.families import bandit, full, ordered
from graphbandits.graphs.graph import Graph
from graphbandits.problems.base import Declared, Term, Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, just_above, rising_actions, yes_or_no
from graphbandits.problems.spec import (
    YES_OR_NO_HINTS,
    ActionGrid,
    AutoHints,
    Choice,
    ProblemSpec,
    amounts_grid,
)

Shown = Literal["winning_bid", "always", "never"]
_GRAPHS: dict[str, Callable[[int], Graph]] = {
    "winning_bid": lambda k: ordered(k, upward=True),
    "always": full,
    "never": bandit,
}


class BidRules(NamedTuple):
    """What an action of `Bid` earns and shows, for compiled code."""

    value: Term
    shown_to_winner: bool
    shown_to_loser: bool

    def payoff(self, bid: float, rival: float, context: Floats, place: int) -> float:
        return self.value.at(context) - bid if bid >= rival else 0.0

    def bounds(self, bid: float, rival: float) -> tuple[float, float]:
        if bid >= rival:
            return (rival, rival) if self.shown_to_winner else (0.0, bid)
        return (rival, rival) if self.shown_to_loser else (np.nextafter(bid, math.inf), math.inf)


class Bid(CensoredProblem):
    """Bid against the highest rival bid. A win, which includes a tie, earns value − bid.

    Without a `value`, give one with each decision. `shown` says when the rival's bid is seen: when
    it is the "winning_bid", "always" or "never". The outcome is `won=`, with `rival=` if seen.

    >>> Bid(bids=[1, 2, 3], value=4).graph.reveals(2)
    (2, 3)
    """

    action_name, value_name, payoff_name = "bid", "rival bid", "surplus"
    outcome_names = ("won", "rival")
    shows_high_values = True
    has_success = True
    spec = ProblemSpec(
        question="what to bid in a first-price auction",
        row="the highest rival bid",
        actions="bids",
        terms={"value": "what a win is worth"},
        choices={"shown": Choice("when the rival's bid is seen", tuple(_GRAPHS))},
        outcome_cells={"won": "yes or no", "rival": "amounts"},
    )
    rules: BidRules

    def __init__(
        self, bids: Iterable[float], value: Declared = None, shown: Shown = "winning_bid"
    ) -> None:
        one_of("shown", shown, _GRAPHS)
        self.bids, amounts = rising_actions("bids", bids)
        terms = Terms(value=value)
        self.value, self.shown = terms.declared["value"], shown
        self.cuts, self.shows_values = just_above(amounts), shown != "never"
        rules = BidRules(terms["value"], shown == "always", shown != "never")
        self._define(rules, amounts, _GRAPHS[shown](len(amounts)).with_arms(self.bids), terms)

    def arguments(self) -> dict[str, Any]:
        return {"bids": list(self.bids), "value": self.value, "shown": self.shown}

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        require_outcome("a bid", outcome, ("won",), ("rival",))
        won, rival = yes_or_no("won", outcome["won"]), outcome.get("rival")
        is_shown = self.rules.shown_to_winner if won else self.rules.shown_to_loser
        result = f"a {'won' if won else 'lost'} bid with shown={self.shown!r}"
        if is_shown != (rival is not None):
            raise TypeError(f"the outcome of {result} {'needs' if is_shown else 'has no'} rival=…")
        if rival is None:
            return (action if won else math.inf,)
        rival = number("rival", rival, least=0)
        if won and rival > action:
            raise ValueError(f"a bid of {action:g} cannot have won against {rival:g}")
        if not won and rival < action:
            raise ValueError(f"a bid of {action:g} cannot have lost to {rival:g}")
        return (rival if won else max(rival, np.nextafter(action, math.inf)),)  # A tie was lost.

    def success_ranges(self) -> Floats:
        return self._ranges(0.0, self.amounts)

    def silent_ranges(self) -> Floats:
        """A bid that is lost."""
        return self._ranges(just_above(self.amounts), math.inf)

    def hints(self) -> AutoHints:
        if not self.shows_values:
            return YES_OR_NO_HINTS._replace(shape_optimism=0.2)
        return AutoHints(
            mean_noise_scale=0.1,
            shape_optimism=0.6,
            probes=True,
            alarm=8.0,
            hidden_side=-1,
            shape_prior=0.3,
        )

    @classmethod
    def grid_for(
        cls, opening: Floats, censored: Bools, most: float, arguments: Mapping[str, Any]
    ) -> ActionGrid:
        value = arguments["value"]
        return amounts_grid(opening, min(most, value) if isinstance(value, float) else most)

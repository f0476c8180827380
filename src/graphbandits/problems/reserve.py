"""What reserve price to set in a second-price auction."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, read_only
from graphbandits.core.validation import number, number_array
from graphbandits.graphs.families import ordered
from graphbandits.problems.base import Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, just_below, rising_actions
from graphbandits.problems.spec import AutoHints, ProblemSpec


class ReserveRules(NamedTuple):
    """What an action of `Reserve` earns and shows, for compiled code."""

    def payoff(self, reserve: float, bid: float, context: Floats, place: int) -> float:
        """The top bid earns the reserve, and the second bid whatever it has beyond that."""
        if bid < reserve:
            return 0.0
        return bid - reserve if place else reserve

    def bounds(self, reserve: float, bid: float) -> tuple[float, float]:
        return (bid, bid) if bid >= reserve else (0.0, np.nextafter(reserve, -math.inf))


class Reserve(CensoredProblem):
    """Set a reserve. If the top bid reaches it, earn the larger of it and the second bid.

    The outcome is `bids=`, those that reached the reserve; the two highest are enough. They settle
    the revenue of every higher reserve. A history has a row of bids for each auction, with 0 or
    NaN for a bidder who stayed away.

    >>> Reserve([0, 10, 20]).graph.reveals(10)
    (10, 20)
    """

    action_name, value_name, payoff_name = "reserve", "top bid", "revenue"
    outcome_names = ("bids",)
    shows_high_values = True
    has_success = True
    spec = ProblemSpec(
        question="what reserve to set in a second-price auction",
        row="the top bid",
        actions="reserves",
        history_options=("second",),
        outcome_cells={"bids": "amounts", "second_bid": "amounts"},
    )
    depth, can_be_cut_off = 2, False

    def __init__(self, reserves: Iterable[float]) -> None:
        self.reserves, amounts = rising_actions("reserves", reserves)
        self.cuts = amounts
        graph = ordered(len(amounts), upward=True).with_arms(self.reserves)
        self._define(ReserveRules(), amounts, graph, Terms(), ceiling=float(amounts[-1]))

    def arguments(self) -> dict[str, Any]:
        return {"reserves": list(self.reserves)}

    def checked_values(self, values: Any) -> Floats:
        if isinstance(values, list | tuple) and all(np.ndim(row) == 1 for row in values):
            width = max(map(len, values), default=0)
            values = [[*row, *[0] * (width + 1 - len(row))] for row in values]
        try:
            values = np.nan_to_num(np.array(values, np.float64), posinf=np.inf, neginf=-np.inf)
        except (TypeError, ValueError) as error:
            raise ValueError(f"bids must be rows of numbers: {error}") from None
        bids = np.pad(number_array("bids", values, 2, least=0), [(0, 0), (0, 1)])
        return read_only(np.sort(bids)[:, :-3:-1].copy())

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        require_outcome("an auction", outcome, ("bids",))
        if not isinstance(outcome["bids"], Iterable) or isinstance(outcome["bids"], str):
            raise TypeError(f"bids must list those that reached the reserve: {outcome['bids']!r}")
        bids = sorted((number("a bid", bid) for bid in outcome["bids"]), reverse=True)
        if bids and bids[-1] < action:
            raise ValueError(f"a bid of {bids[-1]:g} did not reach the reserve of {action:g}")
        return [*bids, 0.0, 0.0][:2]

    def success_ranges(self) -> Floats:
        return self._ranges(self.amounts, math.inf)

    def silent_ranges(self) -> Floats:
        """An auction with no sale."""
        return self._ranges(0.0, just_below(self.amounts))

    def hints(self) -> AutoHints:
        return AutoHints(shape_optimism=1.1, probes=True)

    def outcome_in(self, cells: dict[str, Any]) -> dict[str, Any]:
        """A row has the top bid and the second, where they reached the reserve."""
        return {"bids": [bid for bid in cells.values() if bid is not None]}

"""A problem of the user's own, from a payoff and what an action shows."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import compilable
from graphbandits.core.arrays import Floats, read_only
from graphbandits.core.validation import LARGEST_NUMBER, number, number_array
from graphbandits.graphs.graph import Graph
from graphbandits.problems.base import Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, PayoffRules, rising_actions

MOST_PAIRS = 4_000_000

Payoff = Callable[[float, float], float]
Sight = Callable[[float, float], tuple[float, float]]


class Custom(CensoredProblem):
    """Any decision that one hidden number settles.

    Args:
        actions: The numbers to choose from.
        payoff: `payoff(action, value)`.
        seen: `seen(action, value)` gives the lowest and highest that the value may be, for all that
            the action showed. If it showed the value itself, both are the value.
        values: The values to expect, from the lowest possible to the highest. `Auto` tells values
            apart no more finely than these, and the graph is worked out by trying each of them.

    The outcome is `seen=(lowest, highest)`, or `value=` if the value itself was shown. The two
    functions are compiled if Numba can, and otherwise run as they are.

    >>> servers = Custom(
    ...     actions=[1, 2, 3],
    ...     payoff=lambda n, load: min(load, 100 * n) - 30 * n,
    ...     seen=lambda n, load: (load, load) if load < 100 * n else (100 * n, 400),
    ...     values=range(401),
    ... )
    >>> servers.graph.reveals(2)
    (1, 2)
    """

    action_name, value_name, payoff_name = "action", "value", "payoff"
    outcome_names = ("seen", "value")
    can_be_cut_off = False

    def __init__(
        self, actions: Iterable[float], payoff: Payoff, seen: Sight, values: Iterable[float]
    ) -> None:
        if not callable(payoff) or not callable(seen):
            raise TypeError("payoff and seen must be functions of an action and a value")
        self.actions, amounts = rising_actions("actions", actions, -LARGEST_NUMBER)
        _, self.values = rising_actions("values", values, -LARGEST_NUMBER)
        pairs = len(amounts) * max(len(amounts), len(self.values))
        if len(self.values) < 2 or pairs > MOST_PAIRS:
            raise ValueError(
                f"there must be two values or more, and at most {MOST_PAIRS:,} pairs of an action "
                "with a value or another action"
            )
        self._payoff, self._seen, rules = payoff, seen, _rules_of(payoff, seen)
        values = self.values.tolist()
        rows = [[payoff(action, value) for value in values] for action in amounts.tolist()]
        self.payoffs = payoffs = number_array("payoff at [action, value]", rows, 2)
        spans = [self._spans(rules, action) for action in amounts.tolist()]
        self.shows_values = any(np.any(span[:, 0] == span[:, 1]) for span in spans)
        self.cuts = read_only(self.values[1:])
        graph = Graph(_settled(payoffs, spans), arms=self.actions, self_loops=False)
        self._define(rules, amounts, graph, Terms())

    def _spans(self, rules: PayoffRules, action: float) -> Any:
        """For each value, the places of the first and last that this action cannot tell from it."""
        values = self.values.tolist()
        _pairs([self._seen(action, values[0])])
        shown = _pairs([rules.bounds(action, value) for value in values])
        spans = np.column_stack(
            [
                np.searchsorted(values, shown[:, 0]),
                np.searchsorted(values, shown[:, 1], "right") - 1,
            ]
        )
        places = np.arange(len(values))
        outside = (spans[:, 0] > places) | (spans[:, 1] < places)
        inside = np.clip(spans, 0, len(values) - 1)
        unlike = (spans[inside[:, 0]] != spans).any(1) | (spans[inside[:, 1]] != spans).any(1)
        for fault, words in (
            (outside, "which leaves that value out"),
            (unlike, "but gives something else for other values in that range"),
        ):
            if fault.any():
                value = values[fault.argmax()]
                raise ValueError(
                    f"seen({action:g}, {value:g}) is {self._seen(action, value)}, {words}"
                )
        return np.unique(spans, axis=0)

    def _range_of_payoffs(self, ceiling: float) -> tuple[float, float]:
        assert self.payoffs is not None
        low, high = float(self.payoffs.min()), float(self.payoffs.max())
        return low, high if high > low else low + 1

    def arguments(self) -> dict[str, Any]:
        functions = {"payoff": self._payoff, "seen": self._seen}
        return {"actions": list(self.actions), **functions, "values": self.values.tolist()}

    def __reduce__(self) -> tuple[Any, ...]:
        return Custom, tuple(self.arguments().values())

    def checked_values(self, values: Any) -> Floats:
        return number_array("values", values, 1, self.values[0], self.values[-1])[:, np.newaxis]

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        if outcome.keys() == {"value"}:
            outcome = {"seen": (outcome["value"],) * 2}
        require_outcome("this problem", outcome, ("seen",))
        ((low, high),) = _pairs([outcome["seen"]]).tolist()
        first, last = self.values[0], self.values[-1]
        for value in (low, high, (max(low, first) + min(high, last)) / 2):
            value = number("the value", min(max(value, first), last))
            if tuple(self._seen(action, value)) == (low, high):
                return (value,)
        raise ValueError(
            f"action {action:g} shows no value from {first:g} to {last:g} as {(low, high)}"
        )


def _pairs(pairs: list[Any]) -> Floats:
    try:
        array = np.array(pairs, np.float64)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.shape != (len(pairs), 2) or np.isnan(array).any():
        raise TypeError("what is seen must be a pair of numbers, the lowest and the highest")
    return array


def _settled(payoffs: Floats, spans: list[Any]) -> Any:
    """Action i reveals j if j's payoff is constant on each span of values that i leaves open."""
    changes = np.cumsum(np.diff(payoffs, prepend=payoffs[:, :1]) != 0, axis=1).T
    wide = [span[span[:, 0] < span[:, 1]] for span in spans]
    return np.array([(changes[span[:, 0]] == changes[span[:, 1]]).all(axis=0) for span in wide])


@functools.lru_cache(maxsize=64)
def _rules_of(payoff: Payoff, seen: Sight) -> PayoffRules:
    earned: Payoff = compilable(payoff)
    shown: Sight = compilable(seen)

    class CustomRules(NamedTuple):
        """A user's two functions, for compiled code."""

        def payoff(self, action: float, value: float, context: Floats, place: int) -> float:
            return float(earned(action, value))

        def bounds(self, action: float, value: float) -> tuple[float, float]:
            ends = shown(action, value)
            low, high = float(ends[0]), float(ends[1])
            # An end that would itself be seen otherwise is not in the interval.
            if low < high and low > -math.inf and float(shown(action, low)[1]) != high:
                low = np.nextafter(low, math.inf)
            if low < high and high < math.inf and float(shown(action, high)[0]) != float(ends[0]):
                high = np.nextafter(high, -math.inf)
            return low, high

    # As the user's code, it is checked, never cached on disk, and may fall back on Python.
    for definition in (CustomRules, CustomRules.payoff, CustomRules.bounds):
        definition.__module__ = "custom"
    return CustomRules()

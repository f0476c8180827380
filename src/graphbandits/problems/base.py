"""What the simulator and the agent need from any decision that is stated in the user's terms."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphbandits.core.arrays import Indices
from graphbandits.core.sources import Remade
from graphbandits.core.validation import listed
from graphbandits.graphs.base import FeedbackGraph


class Observation(NamedTuple):
    """An outcome that has been checked."""

    arms: Sequence[int] = ()
    losses: Sequence[float] = ()
    """Of those arms, in the user's units."""
    values: Sequence[float] = ()
    """Or else, where hidden numbers settle every payoff: any that would give this outcome."""


class Problem(Remade, ABC):
    """The base of all problems. For one of your own, see `Custom`."""

    graph: FeedbackGraph
    """The edges that are there whatever the outcome. Counting any others would bias a learner."""
    action_name = "arm"
    """What one action is called, such as "level"."""
    payoff_name: str
    payoff_range: tuple[float, float] | None
    terms: tuple[str, ...] = ()
    """The names of the numbers that come with each decision. They end that decision's context."""
    outcome_names: tuple[str, ...] = ()
    """The keywords that an outcome may have, which are also its columns in a table."""
    parts = 0
    """Where an action is a set of arms, the most that it may hold."""

    @property
    def loss_range(self) -> tuple[float, float] | None:
        return self.payoff_range and (-self.payoff_range[1], -self.payoff_range[0])

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The keywords that make this problem again: numbers, text, lists, arrays or graphs."""

    @abstractmethod
    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Observation:
        """What a user's report of a decision shows, or an error that says why it cannot be one."""

    def action(self, played: int, parts: Indices) -> Any:
        """A choice as the user knows it."""
        return self.graph.labels[played]

    def among_own_arms(self, outcome: dict[str, Any]) -> dict[str, Any]:
        """An outcome from before the arms changed, without whatever names a retired arm."""
        return outcome

    def checked_terms(self, given: Mapping[str, Any]) -> Sequence[Any]:
        """A number, or a column of numbers, for each of `terms`."""
        if given:
            raise TypeError(f"{type(self).__name__} takes no {listed(given)} with a decision")
        return ()


def require_outcome(
    what: str, outcome: Mapping[str, Any], needed: Sequence[str], optional: Sequence[str] = ()
) -> None:
    if tuple(outcome) != needed and not set(needed) <= outcome.keys() <= {*needed, *optional}:
        expected = " and ".join(f"{name}=…" for name in needed) or "nothing"
        given = f", not {listed(outcome)}" if outcome else ""
        raise TypeError(f"the outcome of {what} is {expected}{given}")

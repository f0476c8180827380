"""The idea behind many decisions: a hidden value, a payoff, and what an action shows of it."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Indices, read_only
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.edges import Edges
from graphbandits.core.scale import Scale, scale_for
from graphbandits.core.validation import LARGEST_NUMBER, number, number_array
from graphbandits.graphs.base import Arm, Labels
from graphbandits.graphs.graph import Graph
from graphbandits.problems.base import Observation, Problem, Terms
from graphbandits.problems.spec import (
    YES_OR_NO_HINTS,
    ActionGrid,
    AutoHints,
    ProblemSpec,
    amounts_grid,
)

MOST_ACTIONS = 1_000_000


class PayoffRules(Protocol):
    """A record, so that it compiles."""

    def payoff(self, action: float, value: float, context: Floats, place: int) -> float:
        """What an action earns. With two hidden values, it is the sum over both places."""

    def bounds(self, action: float, value: float) -> tuple[float, float]:
        """The interval, ends included, that the action shows the hidden value to lie in."""


class CompiledProblem(NamedTuple):
    """A problem as compiled code reads it."""

    rules: PayoffRules
    amounts: Floats
    """The actions as numbers, rising."""
    edges: Edges
    scale: Scale
    ceiling: float
    """Above this, a value changes all payoffs alike. Learners' losses leave that part out."""

    def show_bounds(
        self, action: float, lowest: Floats, highest: Floats, buffers: RoundBuffers
    ) -> None:
        """The values lie between `lowest` and `highest`, which differ only in a cut-off log."""
        for place in range(len(lowest)):
            buffers.bounds[buffers.slot[0], 2 * place] = self.rules.bounds(action, lowest[place])[0]
            buffers.bounds[buffers.slot[0], 2 * place + 1] = self.rules.bounds(
                action, highest[place]
            )[1]

    def show_losses(self, values: Floats, side_observations: bool, buffers: RoundBuffers) -> None:
        slot, edges, count = buffers.slot[0], self.edges, 0
        played, context = buffers.played[slot], buffers.context[slot]
        if buffers.arms.shape[1] and side_observations:
            for arm in edges.targets[edges.out_start[played] : edges.out_stop[played]]:
                buffers.arms[slot, count] = arm
                buffers.losses[slot, count] = self.shown_loss(arm, values, context)
                count += 1
        elif buffers.arms.shape[1]:
            buffers.arms[slot, 0] = played
            buffers.losses[slot, 0], count = self.shown_loss(played, values, context), 1
        buffers.observed[slot] = count

    def shown_loss(self, arm: int, values: Floats, context: Floats) -> float:
        payoff = 0.0
        for place in range(len(values)):
            value = min(values[place], self.ceiling)
            payoff += self.rules.payoff(self.amounts[arm], value, context, place)
        return self.scale.apply(-payoff)


class CensoredProblem(Problem):
    """A problem in which a hidden value, such as the day's demand, settles every payoff."""

    graph: Graph
    spec: ClassVar[ProblemSpec | None] = None
    """With one, and an export from `gb.problems`, the commands offer it."""
    value_name: str
    depth = 1
    """How many hidden values a round has."""
    cuts: Floats
    """Rising thresholds. Which of them the value reaches tells which actions it favours."""
    can_be_cut_off = True
    has_success = False
    """Whether an outcome is yes or no, as a sale or a win is."""
    shows_values = True
    """False if an outcome only ever says on which side of the action the value lies."""
    shows_high_values = False
    """True if an action hides the values below it, and not those above."""
    payoffs: Floats | None = None
    """By action and each of `values`, unless payoffs are linear on either side of the action."""
    values: Floats = np.zeros(0)

    def _define(
        self,
        rules: PayoffRules,
        amounts: Floats,
        graph: Graph,
        terms: Terms,
        ceiling: float = math.inf,
    ) -> None:
        self.rules, self.amounts, self.graph, self._terms = rules, amounts, graph, terms
        self.terms = terms.varying
        self.payoff_range = self._range_of_payoffs(ceiling) if terms.are_bounded else None
        self.compiled = CompiledProblem(
            rules, amounts, graph.edges, scale_for(self.loss_range), ceiling
        )

    def _range_of_payoffs(self, ceiling: float) -> tuple[float, float]:
        """Payoffs are linear on either side of the action, so their extremes lie at the ends."""
        payoffs = [
            sum(self.rules.payoff(action, value, context, place) for place in range(self.depth))
            for action in (self.amounts[0], self.amounts[-1])
            for value in (0.0, action, min(ceiling, LARGEST_NUMBER))
            for context in self._terms.corners()
        ]
        low, high = float(min(0.0, *payoffs)), float(max(0.0, *payoffs))
        slack = 1e-12 * (high - low) or 1.0  # Rounding may put a payoff just outside.
        return low - slack, high + slack

    @abstractmethod
    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        """Any hidden values that would have given this outcome, which is checked."""

    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Observation:
        return Observation(values=self.values_behind(self.amounts[played], outcome))

    def checked_values(self, values: Any) -> Floats:
        """A history, with a row for each round and a column for each hidden value."""
        return number_array(self.value_name, values, 1, least=0)[:, np.newaxis]

    def censored_range(self, values: Floats, flags: Bools) -> tuple[Floats, Floats]:
        """The least and the most that each value may be, where the flagged ones were cut off."""
        if not flags.any():
            return values, values
        if not self.can_be_cut_off:
            raise ValueError(f"the history of {type(self).__name__} cannot be cut off")
        return values, np.where(flags[:, np.newaxis], LARGEST_NUMBER, values)

    def checked_terms(self, given: Mapping[str, Any]) -> Sequence[Any]:
        if not (given or self.terms):
            return ()
        terms = self._terms.of_decisions(given)
        self._require_sense(terms)
        return [terms[name] for name in self.terms]

    def hints(self) -> AutoHints:
        """For `Auto`. These suit any problem, and a problem may know better."""
        if not self.shows_values:
            return YES_OR_NO_HINTS._replace(probes=True)
        return AutoHints(
            mean_noise_scale=0.6,
            shape_noise_scale=0.5,
            probes=True,
            shape_prior=0.5,
            kind_prior=0.4,
        )

    def success_ranges(self) -> Floats:
        """For each action, the lowest and the highest value that give the outcome "yes"."""
        return self._ranges(0.0, 0.0)

    def silent_ranges(self) -> Floats:
        """The same for the outcome that some systems do not report. Crossed ends mean none."""
        return self._ranges(1.0, 0.0)

    def _ranges(self, lowest: Any, highest: Any) -> Floats:
        ends = np.zeros((len(self.amounts), 2))
        ends[:, 0], ends[:, 1] = lowest, highest
        return ends

    def forecast_in_words(self, forecast: Any) -> str:
        """It follows "It"."""
        low, high = forecast.band
        return (
            f"expected a {self.value_name} of {rounded(forecast.mean)}, and from {rounded(low)} "
            f"to {rounded(high)} eight times in ten"
        )

    @classmethod
    def grid_for(
        cls, opening: Floats, censored: Bools, most: float, arguments: Mapping[str, Any]
    ) -> ActionGrid:
        """For a replay that was given no actions: some that suit the values of its first rows."""
        return amounts_grid(opening, most)

    def amounts_of(self, actions: Any) -> Floats:
        """Actions that a user wrote, as the rules count them."""
        return np.asarray(actions, np.float64)

    def outcome_in(self, cells: dict[str, Any]) -> dict[str, Any]:
        """The keywords of `update` for a table's row. An empty cell is None."""
        return cells

    def _require_sense(self, terms: Mapping[str, Any]) -> None:
        """Refuse terms that contradict one another."""

    def __repr__(self) -> str:
        labels = self.graph.labels
        actions = f"{len(labels):,} {self.action_name}s from {labels[0]} to {labels[-1]}"
        return f"{type(self).__name__}({', '.join([actions, *self._terms.described()])})"


def rising_actions(name: str, actions: Any, least: float = 0.0) -> tuple[tuple[Arm, ...], Floats]:
    """As the user wrote them, and as numbers."""
    if not isinstance(actions, Iterable):
        raise TypeError(f"{name} must list the amounts, such as range(81), not {actions!r}")
    given = Labels(list(actions) if isinstance(actions, set) else actions, name)
    if len(given) > MOST_ACTIONS:
        raise ValueError(f"there are {len(given):,} {name}, above the limit of {MOST_ACTIONS:,}")
    amounts = [number(f"each of the {name}", action, least) for action in given.all]
    return tuple(sorted(given.all)), read_only(np.sort(amounts))


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def just_below(amounts: Floats) -> Floats:
    return read_only(np.nextafter(amounts, -np.inf))


def just_above(amounts: Floats) -> Floats:
    return read_only(np.nextafter(amounts, np.inf))


def yes_or_no(name: str, answer: Any) -> bool:
    if not isinstance(answer, int | float | np.number | np.bool_) or answer not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {answer!r}")
    return bool(answer)

"""Decisions whose action is a set of arms, and whose loss is the sum of theirs."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Indices, read_only
from graphbandits.core.validation import (
    LARGEST_NUMBER,
    listed,
    number,
    one_of,
    positive_number,
    whole_number,
)
from graphbandits.graphs.base import Arm, Labels
from graphbandits.graphs.families import bandit
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.routes import oracle as oracles
from graphbandits.graphs.routes.roads import Junctions
from graphbandits.problems.base import Observation, Problem, require_outcome

TOTAL = "total"
"""Where only the sum is seen, it is the loss of one more arm, with this label, which none plays."""


class SetProblem(Problem):
    """The first `len(usual)` arms of its graph are the ones that a set may hold."""

    payoff_name = "payoff"
    graph: Graph
    usual: Floats
    """What each arm's loss is thought to be beforehand, up to a common factor."""
    kind: int
    junctions: Junctions = oracles.NO_JUNCTIONS
    loss_name = "loss"
    _each = "losses"
    least_loss = -LARGEST_NUMBER

    def _set_up(self, graph: Graph, only_total: bool, most: float | None) -> None:
        self.only_total = only_total
        self.graph = _revealing_total(graph.labels) if only_total else graph
        self.outcome_names = (TOTAL if only_total else self._each,)
        self._reveals_itself_alone = not only_total and graph.edge_count == len(graph)
        self._limit(most)

    def _limit(self, most: float | None) -> None:
        """The range starts at 0, since a shift would favour sets by their size."""
        self.most, self.payoff_range = most, None if most is None else (-most, 0.0)

    def with_limit(self, most: float) -> Self:
        """The same problem, where no reported number is below 0 or above `most`."""
        twin = copy.copy(self)
        twin._limit(most)
        return twin

    def rules(self) -> oracles.Oracle:
        return oracles.new_oracle(self.kind, len(self.usual), self.junctions)

    def new_oracle(self) -> Any:
        """It has the method `cheapest`. Each run needs its own."""
        return self.rules()

    def cheapest(self, weights: Floats) -> Indices:
        """The positions of the allowed set whose weights have the least sum."""
        parts = np.full(self.parts + 1, -1, np.int32)
        Call(_find, self.new_oracle(), np.array(weights, np.float64), parts[:-1])()
        return parts[: (parts < 0).argmax()]

    def action(self, played: int, parts: Indices) -> Any:
        return self.graph.labels.at(np.sort(parts))

    def positions(self, action: Iterable[Arm]) -> list[int]:
        return [self.graph.labels.position(arm) for arm in action]

    def reveals(self, action: Iterable[Arm]) -> tuple[Arm, ...]:
        """The arms that the outcome of a decision's `arm` must report on."""
        return self.graph.labels.at(np.array(self._revealed(self.positions(action)), np.int64))

    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Observation:
        require_outcome(f"this {type(self).__name__}", outcome, self.outcome_names)
        least, most = (self.least_loss, LARGEST_NUMBER) if self.most is None else (0.0, self.most)
        if self.only_total:
            return Observation([len(self.usual)], [number(TOTAL, outcome[TOTAL], least, most)])
        given, name = outcome[self._each], self._each
        if not hasattr(given, "keys"):
            raise TypeError(f"{name} must be a dict with a number for each, not {given!r:.80}")
        arms, labels = self._revealed(parts.tolist()), self.graph.labels.all
        try:
            losses = [given[labels[arm]] for arm in arms]
        except KeyError:
            missing = (labels[arm] for arm in arms if labels[arm] not in given)
            raise ValueError(f"{name} lacks {listed(missing)}, which this revealed") from None
        for place, loss in enumerate(losses):
            if type(loss) is not float or not least <= loss <= most:
                losses[place] = number(f"{name}[{labels[arms[place]]!r}]", loss, least, most)
        return Observation(arms, losses)

    def _revealed(self, parts: list[int]) -> list[int]:
        """In the order in which the simulator meets them."""
        if self._reveals_itself_alone:
            return parts
        edges = self.graph.edges
        starts, stops, targets = edges.out_start.data, edges.out_stop.data, edges.targets.data
        return list(dict.fromkeys(arm for n in parts for arm in targets[starts[n] : stops[n]]))


class Subset(SetProblem):
    """Choose `size` of the arms, and pay the sum of their losses.

    Args:
        arms: Their labels or their number, or a feedback graph with every self-loop.
        feedback: With "arms", the outcome is `losses={arm: value}` for each arm chosen and each
            that the graph reveals. With "total", it is `total=`.
        max_loss: If no reported number is below 0 or above this. `FPLIX` needs it.

    >>> import graphbandits as gb
    >>> agent = gb.Agent(gb.problems.Subset(["a", "b", "c", "d"], size=2), seed=0)
    >>> decision = agent.choose()
    >>> agent.update(decision, losses={arm: 0.5 for arm in decision.arm})
    """

    kind = oracles.SetKind.SUBSET

    def __init__(
        self,
        arms: int | Iterable[Arm] | Graph,
        size: int,
        feedback: str = "arms",
        max_loss: float | None = None,
    ) -> None:
        one_of("feedback", feedback, ("arms", TOTAL))
        self._arms = arms if isinstance(arms, Graph) else unlinked(Labels(arms))
        if not self._arms.has_self_loops or self._arms.weights:
            raise ValueError("the graph must have every self-loop, and no weights")
        self.parts = whole_number("size", size, most=len(self._arms))
        self.usual = read_only(np.ones(len(self._arms)))
        most = None if max_loss is None else positive_number("max_loss", max_loss)
        self._set_up(self._arms, feedback == TOTAL, most)

    def arguments(self) -> dict[str, Any]:
        feedback = TOTAL if self.only_total else "arms"
        return {"arms": self._arms, "size": self.parts, "feedback": feedback, "max_loss": self.most}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.parts:,} of {len(self.usual):,} arms)"


class Combinatorial(Subset):
    """Any family of sets that you can minimise over, such as matchings or spanning trees.

    Learners then run as ordinary Python. The other arguments are those of `Subset`.

    Args:
        oracle: It takes an array with a weight for each arm, which may be negative, and returns
            the positions of the allowed set whose weights have the least sum.
        size: The most arms that a set may hold.
    """

    kind = oracles.SetKind.UNKNOWN

    def __init__(
        self,
        arms: int | Iterable[Arm] | Graph,
        oracle: Callable[[Floats], Iterable[int]],
        size: int,
        feedback: str = "arms",
        max_loss: float | None = None,
    ) -> None:
        if not callable(oracle):
            raise TypeError(f"oracle must be a function of the arms' weights, not {oracle!r:.80}")
        super().__init__(arms, size, feedback, max_loss)
        self.oracle = oracle

    def arguments(self) -> dict[str, Any]:
        return {**super().arguments(), "oracle": self.oracle}

    def new_oracle(self) -> Any:
        return _OwnOracle(self)


class _OwnOracle:
    """A user's function that finds the cheapest set, with checks on its answers."""

    def __init__(self, problem: Combinatorial) -> None:
        self.problem = problem

    def cheapest(self, weights: Floats, parts: Indices) -> int:
        answer = self.problem.oracle(weights.copy())
        chosen = np.array(list(answer) if isinstance(answer, Iterable) else [])
        if not (
            chosen.dtype.kind in "iu"
            and 0 < len(np.unique(chosen)) == chosen.size == len(chosen) <= len(parts)
            and 0 <= chosen.min() <= chosen.max() < len(weights)
        ):
            raise ValueError(
                f"the oracle must return 1 to {len(parts):,} different positions, each from 0 to "
                f"{len(weights) - 1:,}, but it returned {answer!r:.80}"
            )
        parts[:] = -1
        parts[: len(chosen)] = chosen
        return len(chosen)


def unlinked(labels: Labels) -> Graph:
    graph = bandit(len(labels))
    graph.labels = labels
    return graph


def _revealing_total(labels: Labels) -> Graph:
    if TOTAL in labels.all:
        raise ValueError(f"where only the total is seen, no arm may be called {TOTAL!r}")
    edges = [(arm, TOTAL) for arm in labels.all]
    return Graph.from_edges(edges, [*labels.all, TOTAL], directed=True, self_loops=False)


def _find(oracle: oracles.Oracle, weights: Floats, parts: Indices) -> int:
    oracle.cheapest(weights, parts)
    return DONE

"""One learner, one decision at a time."""

import copy
import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from graphbandits.advice.fit import require_fit
from graphbandits.core.arrays import Floats, Indices
from graphbandits.core.contexts import Features
from graphbandits.core.rng import keys_for, settled_seed
from graphbandits.core.scale import scale_for
from graphbandits.core.validate import (
    MOST_ROUNDS,
    listed,
    true_or_false,
    whole_number,
)
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.learners.auto.auto import Auto
from graphbandits.learners.base import Learner, Setting, checked_learner, started
from graphbandits.live.decision import Decision
from graphbandits.live.outcomes import (
    Revealed,
    Units,
    reported_arms,
    revealed_in,
    revealed_unseen,
)
from graphbandits.live.pending import Pending, Waiting
from graphbandits.live.seat import Seat
from graphbandits.problems.base import Problem

_MOST_EDGES_REMEMBERED = 1_000_000


class Agent:
    """Makes decisions and learns from their outcomes, which may come late or out of order.

    Creating it compiles the learner, so the first decision is as quick as any. Threads may share
    it. It pickles and copies, and the copy goes on exactly as the original would. A call that is
    refused changes nothing.

    Args:
        graph_or_problem: A feedback graph, or a problem such as `gb.problems.Stock`.
        learner: `Auto` by default.
        seed: None draws a fresh one.
        loss_range: The lowest and highest loss. Published learners assume (0, 1) unless told.
        reward_range: The same, for outcomes reported as rewards.
        horizon: The number of decisions to tune for. The agent goes on past it.
        features: The count or the names of the numbers in each decision's context.
        clip: Move values outside the range to its ends, and count them in `clipped`.
        max_pending: Beyond this many unanswered decisions, or a gigabyte of them, the oldest are
            dropped and counted in `expired`.
        check: False runs a learner whose needs are not met.

    >>> import graphbandits as gb
    >>> agent = gb.Agent(gb.problems.Stock(levels=range(81), price=5, cost=3), seed=0)
    >>> decision = agent.choose()
    >>> agent.update(decision, sold=min(17, decision.arm))
    """

    def __init__(
        self,
        graph_or_problem: FeedbackGraph | Problem,
        learner: Learner | None = None,
        *,
        seed: int | None = None,
        loss_range: tuple[float, float] | None = None,
        reward_range: tuple[float, float] | None = None,
        horizon: int | None = None,
        features: int | Sequence[str] | None = None,
        clip: bool = False,
        max_pending: int = 100_000,
        check: bool = True,
    ) -> None:
        self.problem = graph_or_problem if isinstance(graph_or_problem, Problem) else None
        graph = self.problem.graph if self.problem else graph_or_problem
        if not isinstance(graph, FeedbackGraph):
            raise TypeError(f"expected a gb.Graph or a problem, not a {type(graph).__name__}")
        if self.problem and (loss_range is not None or reward_range is not None or clip):
            raise ValueError("a problem knows its own range: leave out the range and clip")
        self.graph = graph
        self.learner = Auto() if learner is None else checked_learner(learner)
        self._check = true_or_false("check", check)
        self._features = Features(0 if features is None else features)
        self._units = Units(
            loss_range, reward_range, self.learner.needs.loss_range, true_or_false("clip", clip)
        )
        self._pending = Pending(whole_number("max_pending", max_pending))
        if horizon is not None:
            horizon = whole_number("horizon", horizon, most=MOST_ROUNDS)
        key = keys_for(settled_seed(seed)).learner
        scale = scale_for(self.problem.loss_range) if self.problem else self._units.scale
        terms, parts = (self.problem.terms, self.problem.parts) if self.problem else ((), 0)
        width = len(self._features) + len(terms)
        setting = Setting(
            graph, horizon, self.problem, width, parts, True, scale.factor, self._features.names
        )
        has_range = not self.problem or self.problem.loss_range is not None
        require_fit(self.learner, setting, has_range, check)
        self._scale = scale
        self._seat = Seat(self.learner, setting, started(self.learner, setting), key)
        self._fixed_graph = graph if isinstance(graph, Graph) else None
        self._revealed: dict[int, Revealed] = {}
        self._lock = threading.Lock()

    def choose(self, context: Any = None, *, graph: Graph | None = None, **terms: Any) -> Decision:
        """Pick an arm. `graph` is this round's, where it is known before acting."""
        shown = self._fixed_graph if graph is None else self._checked_graph(graph)
        if shown is None and self.graph.shown == "before":
            raise TypeError("this agent is shown each round's graph first: pass graph= to choose")
        values = self._checked_context(context, terms)
        with self._lock:
            self._pending.clear_desk(self._seat.desk)
            if values is not None:
                self._seat.desk.context[0] = values
            played, probability = self._seat.choose(self._pending.issued + 1, shown)
            parts = self._seat.desk.parts[0]
            if len(parts):
                parts = parts[: np.append(parts, -1).argmin()].copy()
            number = self._pending.add(Waiting(played, probability, shown, parts))
        arm = self._action(played, parts)
        reveals = None if shown is None or len(parts) else self._revealed_in(shown, played).certain
        if math.isnan(probability):
            return Decision(number, arm, reveals, None, "unknown")
        return Decision(number, arm, reveals, probability, "exact")

    def update(
        self, decision: Decision | int, *, graph: Graph | None = None, **outcome: Any
    ) -> None:
        """Report what came of a decision.

        On a graph, the outcome is `losses={arm: value}` or `rewards={arm: value}`, for exactly the
        arms revealed. A problem names its own, such as `sold=`. `graph` is that round's, where it
        is shown after acting.
        """
        with self._lock:
            number, waiting = self._find(decision)
            shown = self._graph_for(waiting, graph)
            if self.problem:
                seen = self.problem.seen(waiting.played, waiting.parts, outcome)
                self._pending.put_on_desk(number, self._seat.desk)
                self._seat.show(seen, self._scale)
            else:
                revealed, losses = self._checked_losses(outcome, waiting.played, shown)
                self._pending.put_on_desk(number, self._seat.desk)
                self._seat.show_losses(revealed.positions, losses, revealed.weights)
            self._seat.update(number, shown)
            self._pending.remove(number)

    def cancel(self, decision: Decision | int) -> None:
        """Drop a decision that will have no outcome, as when the shop stayed closed."""
        with self._lock:
            self._pending.remove(self._find(decision)[0])

    def explain(self) -> str:
        """In words: what the learner has settled on, and why it made its last choice."""
        with self._lock:
            return self.learner.explain(self._seat.setting, self._seat.state)

    @property
    def pending(self) -> tuple[int, ...]:
        """The ids of the decisions that await an outcome."""
        with self._lock:
            return tuple(self._pending.waiting)

    @property
    def expired(self) -> int:
        return self._pending.expired

    @property
    def clipped(self) -> int:
        return self._units.clipped

    def _action(self, played: int, parts: Indices) -> Any:
        return self.problem.action(played, parts) if self.problem else self.graph.labels[played]

    def _find(self, decision: Decision | int) -> tuple[int, Waiting]:
        number, waiting = self._pending.find(decision)
        chosen = self._action(waiting.played, waiting.parts)
        if isinstance(decision, Decision) and decision.arm != chosen:
            raise ValueError(f"this agent's decision {number} was {chosen!r}, not {decision.arm!r}")
        return number, waiting

    def _graph_for(self, waiting: Waiting, graph: Graph | None) -> Graph | None:
        if graph is None or graph is waiting.graph:
            if waiting.graph is None and self.graph.shown == "after":
                raise TypeError("this agent is shown each round's graph afterwards: pass graph=")
            return waiting.graph
        if waiting.graph is not None:
            raise ValueError(
                "this decision's graph was settled when it was made; for graphs shown afterwards, "
                'create the agent with gb.graphs.supplied(arms, shown="after")'
            )
        return self._checked_graph(graph)

    def _checked_graph(self, graph: Graph) -> Graph:
        declared = self.graph
        if self.problem:
            raise TypeError("a problem has its own graph: leave out graph=")
        if not isinstance(graph, Graph):
            raise TypeError(f"graph must be a gb.Graph, not a {type(graph).__name__}")
        if graph.labels != declared.labels or graph.weights not in (None, declared.weights):
            raise ValueError(
                "a round's graph must have the agent's arms, in order, and its weights"
            )
        if graph is not declared and self._check and self.learner.check:
            if isinstance(declared, Graph) and not declared.has_self_loops:
                raise ValueError("for changing graphs without self-loops, use gb.graphs.supplied")
            if declared.has_self_loops and not graph.has_self_loops:
                raise ValueError("the agent was told of every self-loop, and this graph lacks some")
            if declared.observability == "strong" and graph.observability == "weak":
                raise ValueError(
                    "the agent was told of strongly observable graphs; this one is weak"
                )
            require_fit(self.learner, replace(self._seat.setting, graph=graph), has_range=True)
        return graph

    def _checked_context(self, context: Any, terms: dict[str, Any]) -> Floats | None:
        if context is None and not terms and not self._seat.setting.features:
            return None
        if terms and not self.problem:
            raise TypeError(f"a decision on a graph takes no {listed(terms)}")
        numbers = self.problem.checked_terms(terms) if self.problem else ()
        if any(map(np.ndim, numbers)):
            raise TypeError("each term of one decision must be one number")
        return np.append(self._features.row(context), numbers)

    def _checked_losses(
        self, outcome: dict[str, Any], played: int, graph: Graph | None
    ) -> tuple[Revealed, list[float]]:
        kind, values = self._units.reported(outcome)
        if graph is None:
            possible = revealed_unseen(self.graph.labels, played, values, self.graph.has_self_loops)
        else:
            possible = self._revealed_in(graph, played)
        revealed = reported_arms(kind, values, possible)
        noisy = self.graph.weights in ("signal", "precision")
        losses = self._units.losses(kind, values, revealed.arms, noisy)
        if self.graph.weights == "signal" and revealed.weights:
            # The noise has mean zero in the user's units, and must in the learner's too.
            (zero,) = self._units.losses(kind, {None: 0.0}, (None,), noisy=True)
            losses = [loss - (1 - weight) * zero for loss, weight in zip(losses, revealed.weights)]
        return revealed, losses

    def _revealed_in(self, graph: Graph, played: int) -> Revealed:
        if graph is not self._fixed_graph or graph.edge_count > _MOST_EDGES_REMEMBERED:
            return revealed_in(graph, played)
        if played not in self._revealed:
            self._revealed[played] = revealed_in(graph, played)
        return self._revealed[played]

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            self._pending.clear_desk(self._seat.desk)
            state: dict[str, Any] = {**vars(self), "_lock": None, "_revealed": {}}
            # Other threads may go on while pickle reads this, so it gets its own copy.
            return copy.deepcopy(state, {id(self.graph): self.graph})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"Agent({self.problem or self.graph!r}, {self.learner.label})"

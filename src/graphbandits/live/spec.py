"""What an agent decides among, and what it is told when it is asked to decide."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Indices
from graphbandits.core.features import Features
from graphbandits.core.scale import checked_range, scale_for
from graphbandits.graphs.base import Arm, FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.learners.base import Learner, Setting
from graphbandits.problems.base import Problem
from graphbandits.problems.censored import CensoredProblem
from graphbandits.theory.fit import require_fit

NO_PARTS = np.zeros(0, np.int32)
_MOST_EDGES_CACHED = 500_000


class Units:
    """The range that was declared, and whether it is one of losses or of rewards."""

    def __init__(self, loss_range: Any, reward_range: Any, assume_unit: bool, clip: bool) -> None:
        if loss_range is not None and reward_range is not None:
            raise ValueError("pass loss_range or reward_range, not both")
        self.clip = clip
        self.declared = ""
        self.bounds = (0.0, 1.0) if assume_unit else None
        if loss_range is not None:
            self.declared = "losses"
            self.bounds = checked_range("loss_range", loss_range)
        elif reward_range is not None:
            self.declared = "rewards"
            self.bounds = checked_range("reward_range", reward_range)
        if clip and self.bounds is None:
            raise ValueError("clip=True needs a loss_range or a reward_range to clip to")
        self.refused = {"losses": "rewards", "rewards": "losses"}.get(self.declared)
        """The keyword of `update` that the declared range rules out."""


@dataclass(slots=True)
class Revealed:
    """The arms that an outcome may report on, in the order in which a learner is to get them."""

    arms: tuple[Arm, ...]
    positions: tuple[int, ...]
    weights: tuple[float, ...]
    certain: tuple[Arm, ...]
    """Those that it must report on, in the order of the graph's arms."""


class RevealedByArm(dict[int, Revealed]):
    """What each arm of one graph reveals, by its position. Entries are made on first use."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._edges = 0

    def __missing__(self, position: int) -> Revealed:
        revealed = _revealed_in(self._graph, position)
        self._edges += len(revealed.arms) + 4
        if self._edges > _MOST_EDGES_CACHED:
            self.clear()
            self._edges = 0
        self[position] = revealed
        return revealed

    def __reduce__(self) -> tuple[Any, ...]:
        return RevealedByArm, (self._graph,)


class AgentSpec:
    """An agent's arms, units, features and learner. Adding or retiring arms makes a new one."""

    def __init__(
        self,
        subject: FeedbackGraph | Problem,
        learner: Learner,
        units: Units,
        features: Features,
        horizon: int | None,
        check: bool,
    ) -> None:
        self.subject = subject
        self.problem = problem = subject if isinstance(subject, Problem) else None
        graph = problem.graph if problem else subject
        if not isinstance(graph, FeedbackGraph):
            raise TypeError(f"expected a gb.Graph or a problem, not a {type(graph).__name__}")
        self.graph = graph
        self.labels = graph.labels
        self.arms = graph.labels.sequence
        self.actions_are_arms = not problem or type(problem).action is Problem.action
        self.learner = learner
        self.units = units
        self.features = features
        self.check = check
        self.fixed_graph = graph if isinstance(graph, Graph) else None
        self._revealed = None if self.fixed_graph is None else RevealedByArm(self.fixed_graph)
        self.censored_problem = problem if isinstance(problem, CensoredProblem) else None
        self.amounts = self.censored_problem.amounts.tolist() if self.censored_problem else []
        bounds = problem.loss_range if problem else units.bounds
        self.scale = scale_for(bounds)
        self.lowest = self.scale.low
        self.highest = self.scale.high
        self.terms = problem.terms if problem else ()
        self.parts = problem.parts if problem else 0
        width = len(features) + len(self.terms)
        self.setting = Setting(
            graph,
            horizon,
            problem,
            width,
            self.parts,
            True,
            self.scale.factor,
            features.names,
            has_range=bounds is not None,
        )
        require_fit(learner, self.setting, not problem or problem.loss_range is not None, check)
        needs_graph = graph.shown == "before" and self.fixed_graph is None
        self.empty_request = None if width or needs_graph else self.request_on(self.fixed_graph)
        """Shared by all decisions that come with nothing. None if each must bring something."""

    def with_subject(self, subject: FeedbackGraph | Problem) -> "AgentSpec":
        horizon = self.setting.horizon
        return AgentSpec(subject, self.learner, self.units, self.features, horizon, self.check)

    def request_on(self, graph: Graph | None) -> "Request":
        """A request that brings nothing but that round's graph, if it is known."""
        if graph is self.fixed_graph:
            return Request(self, graph, self._revealed)
        return Request(self, graph, None if graph is None else RevealedByArm(graph))

    def action(self, position: int, parts: Indices | None) -> Arm:
        """A choice as the user knows it."""
        if self.problem is None:
            return self.arms[position]
        return self.problem.action(position, NO_PARTS if parts is None else parts)


@dataclass(slots=True, eq=False)
class Request:
    """All that was known at a decision, once it has been checked. Decisions may share one."""

    spec: AgentSpec
    graph: Graph | None
    """That round's, if it was known."""
    revealed: RevealedByArm | None
    """On that graph."""
    row: Floats | None = None
    """The context and the terms, as the learner gets them."""
    context: list[Any] | None = None
    """As the user gave it, in the order of the features."""
    allowed: Indices | None = None
    key: str | None = None
    is_history: bool = False


def _revealed_in(graph: Graph, played: int) -> Revealed:
    edges = graph.edges
    span = slice(edges.out_start.item(played), edges.out_stop.item(played))
    targets = edges.targets[span]
    arms = certain = graph.labels.at(targets)
    weights = tuple(edges.target_weights[span].tolist()) if graph.weights else ()
    if len(arms) > 1 or weights:
        sure = targets[np.equal(weights, 1)] if graph.weights == "probability" else targets
        certain = graph.labels.at(np.sort(sure))
    return Revealed(arms, tuple(targets.tolist()), weights, certain)


def revealed_by_any(graph: Graph, played: Indices) -> Bools:
    edges, capacity = graph.edges, len(graph.edges.targets) + 1
    revealed = np.zeros(len(graph), np.bool_)
    if len(played) == 1:
        revealed[edges.reveals(played[0])] = True
        return revealed
    # Slices overlap, so count those that cover each place.
    opened = np.bincount(edges.out_start[played], minlength=capacity)
    closed = np.bincount(edges.out_stop[played], minlength=capacity)
    revealed[edges.targets[(opened - closed).cumsum()[:-1] > 0]] = True
    return revealed

"""An agent's arms, units and features: all that it takes to check a request or an outcome."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from graphbandits.advice.fit import require_fit
from graphbandits.core.arrays import Indices
from graphbandits.core.contexts import Features
from graphbandits.core.scale import scale_for
from graphbandits.core.validate import MOST_ARMS, listed, number, require_few
from graphbandits.graphs.arms import Arm, plain
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.learners.base import Learner, Setting
from graphbandits.live.decision import Decision
from graphbandits.live.entries import NO_PARTS, Asked, Choice, Report, name_of
from graphbandits.live.outcomes import Revealed, Units, reported_arms, revealed_in, revealed_unseen
from graphbandits.problems.base import Problem
from graphbandits.problems.hidden import ValueProblem

_MOST_EDGES_REMEMBERED = 500_000

Known = tuple[Arm, tuple[Arm, ...], tuple[tuple[int, Arm, int], ...], Revealed]
"""An arm's label, what it is sure to reveal, each of those with its place and position, and all."""


class Domain:
    """It never changes. When arms are added or retired, the agent gets a new one."""

    def __init__(
        self,
        subject: FeedbackGraph | Problem,
        learner: Learner,
        units: Units,
        features: Features,
        horizon: int | None,
        check: bool,
    ) -> None:
        self.problem = problem = subject if isinstance(subject, Problem) else None
        graph = problem.graph if problem else subject
        if not isinstance(graph, FeedbackGraph):
            raise TypeError(f"expected a gb.Graph or a problem, not a {type(graph).__name__}")
        self.subject, self.graph, self.labels = subject, graph, graph.labels
        self.learner, self.units, self.features, self._check = learner, units, features, check
        self.scale = scale_for(problem.loss_range) if problem else units.scale
        self.low, self.high = self.scale[:2]
        self.terms, parts = (problem.terms, problem.parts) if problem else ((), 0)
        width = len(features) + len(self.terms)
        self.setting = Setting(
            graph, horizon, problem, width, parts, True, self.scale.factor, features.names
        )
        require_fit(learner, self.setting, not problem or problem.loss_range is not None, check)
        self.fixed_graph = graph if isinstance(graph, Graph) else None
        self.bare = Asked(self, self.fixed_graph)
        """What is asked by a decision that comes with nothing."""
        self.may_be_bare = not width and (graph.shown != "before" or self.fixed_graph is not None)
        self.is_simple = not problem and self.fixed_graph is not None and not graph.weights
        """An outcome is one value for each arm that the fixed graph reveals."""
        self.kinds = (units.declared,) if units.declared else ("losses", "rewards")
        self.hidden_problem = problem if isinstance(problem, ValueProblem) else None
        self.amounts = self.hidden_problem.amounts.tolist() if self.hidden_problem else []
        has_labels = not problem or type(problem).action is Problem.action
        self.plays_arms = not parts and self.fixed_graph is not None and has_labels
        """A decision is one arm of the fixed graph."""
        self.is_plain = self.plays_arms and not width
        """It comes with nothing, too."""
        self.known: dict[int, Known] = {}
        """The label of each arm that was played lately, and what it reveals."""
        self._edges_known = 0

    def with_subject(self, subject: FeedbackGraph | Problem) -> "Domain":
        horizon = self.setting.horizon
        return Domain(subject, self.learner, self.units, self.features, horizon, self._check)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "known": {}}

    def asked(
        self, context: Any, available: Any, graph: Graph | None, key: Any, terms: dict[str, Any]
    ) -> Asked:
        shown = self.fixed_graph if graph is None else self.checked_graph(graph)
        if shown is None and self.graph.shown == "before":
            raise TypeError("this agent is shown each round's graph first: pass graph= to choose")
        asked = Asked(self, shown)
        if not (terms or self.terms) and (values := self.features.plain_numbers(context)):
            asked.row, asked.context = np.array(values, np.float64), values
        elif context is not None or terms or self.setting.features:
            context = list(context) if isinstance(context, Iterator) else context
            asked.row = np.append(self.features.row(context), self._checked_terms(terms))
            asked.context = None if context is None else self._cells(context)
        if available is not None:
            asked.allowed = self._allowed(available)
        if key is not None:
            asked.key = name_of("a key", key)
            if not asked.key.strip():
                raise ValueError("the key is empty, so it cannot tell one decision from another")
        return asked

    def decision(self, choice: Choice) -> Decision:
        decision_id, played, probability, asked = choice
        arm, is_known = self.action(choice), asked.graph is not None and asked.parts is None
        reveals = self._revealed(asked.graph, played).certain if is_known else None
        if probability != probability:
            return Decision(decision_id, arm, reveals, None, "unknown")
        return Decision(decision_id, arm, reveals, probability, "exact")

    def action(self, choice: Choice) -> Arm:
        if self.problem is None:
            return self.labels[choice[1]]
        parts = choice[3].parts
        return self.problem.action(choice[1], NO_PARTS if parts is None else parts)

    def report(
        self, choice: Choice, outcome: dict[str, Any], graph: Graph | None, instead: Arm
    ) -> Report:
        """The outcome of a decision, or of what was done `instead`."""
        _, played, _, asked = choice
        if graph is not None or asked.graph is None:
            graph = self._graph_after(asked.graph, graph)
        else:
            graph = asked.graph
        if instead is not None:
            instead = None if plain(instead) == self.action(choice) else plain(instead)
        if instead is not None:
            played = self.position_for(instead)
        if self.problem:
            return self._problems_report(self.problem, played, asked, outcome, instead)
        kind, values = self.units.reported(outcome)
        if graph is None:
            possible = revealed_unseen(self.labels, played, values, self.graph.has_self_loops)
        else:
            possible = self._revealed(graph, played)
        if asked.is_history:  # Whoever kept the old records may have had no use for the others.
            own = self.labels[played]
            possible = possible.with_certain((own,) if own in possible.certain_set else ())
        revealed = reported_arms(kind, values, possible)
        noisy = self.graph.weights in ("signal", "precision")
        numbers, clipped = self.units.checked(kind, values, revealed.arms, noisy)
        report = Report(
            played, graph, revealed.positions, numbers, kind == "rewards", revealed.weights
        )
        report.instead, report.clipped = instead, clipped
        if clipped:
            report.raw = {kind: dict(values)}
        return report

    def outcome_in(self, report: Report) -> dict[str, Any]:
        """The keywords that give this report again."""
        if report.raw is not None:
            return report.raw
        values = {self.labels[arm]: value for arm, value in zip(report.arms, report.values)}
        return {"rewards" if report.are_rewards else "losses": values}

    def position_for(self, action: Arm) -> int:
        """For an amount between the arms, see `Report.played`."""
        problem = self.problem
        if self.setting.parts:
            raise ValueError("this problem learns only from the actions that it chose itself")
        if not isinstance(problem, ValueProblem) or self.has(action):
            return self.labels.position(action)
        amounts, edges, last = problem.amounts, problem.graph.edges, len(self.labels) - 1
        if isinstance(self.labels[0], bool) or list(self.labels.all) != amounts.tolist():
            return self.labels.position(action)
        above = int(np.searchsorted(amounts, number("played", action, min(0.0, amounts[0]))))
        places = np.arange(last + 1)
        if problem.graph.is_complete:
            return min(above, last)
        if np.array_equal(problem.graph.out_degrees, places + 1) and 0 in edges.reveals(last):
            return above - 1
        if np.array_equal(problem.graph.out_degrees, last + 1 - places) and above <= last:
            return above
        return -1

    def look_up(self, played: int) -> Known:
        assert self.fixed_graph
        revealed = revealed_in(self.fixed_graph, played)
        numbered = tuple(zip(count(), revealed.arms, revealed.positions)) if self.is_simple else ()
        found = self.labels[played], revealed.certain, numbered, revealed
        self._edges_known += len(revealed.arms) + 4
        if self._edges_known > _MOST_EDGES_REMEMBERED:
            self.known, self._edges_known = {}, 0
        self.known[played] = found
        return found

    def has(self, arm: Arm) -> bool:
        try:
            self.labels.position(arm)
        except ValueError:
            return False
        return True

    def amount_of(self, played: int, instead: Arm) -> float:
        return float(self.amounts[played] if instead is None or self.has(instead) else instead)

    def checked_graph(self, graph: Graph) -> Graph:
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
            require_fit(self.learner, replace(self.setting, graph=graph), has_range=True)
        return graph

    def _problems_report(
        self, problem: Problem, played: int, asked: Asked, outcome: dict[str, Any], instead: Arm
    ) -> Report:
        raw = {name: _kept(value) for name, value in outcome.items()}
        if instead is not None and isinstance(problem, ValueProblem):
            hidden = problem.values_behind(self.amount_of(played, instead), raw)
            return Report(played, asked.graph, (), (), False, (), raw, hidden, instead)
        seen = problem.seen(played, NO_PARTS if asked.parts is None else asked.parts, raw)
        arms, losses, hidden = seen
        return Report(played, asked.graph, arms, losses, False, (), raw, hidden, instead)

    def _graph_after(self, before: Graph | None, given: Graph | None) -> Graph | None:
        if given is None or given is before:
            if before is None and self.graph.shown == "after" and not self.problem:
                raise TypeError("this agent is shown each round's graph afterwards: pass graph=")
            return before
        if before is not None:
            raise ValueError(
                "this decision's graph was settled when it was made; for graphs shown afterwards, "
                'create the agent with gb.graphs.supplied(arms, shown="after")'
            )
        return self.checked_graph(given)

    def _revealed(self, graph: Graph | None, played: int) -> Revealed:
        assert graph is not None
        if graph is not self.fixed_graph:
            return revealed_in(graph, played)
        return (self.known.get(played) or self.look_up(played))[3]

    def _checked_terms(self, terms: dict[str, Any]) -> Any:
        if terms and not self.problem:
            raise TypeError(f"a decision on a graph takes no {listed(terms)}")
        numbers = self.problem.checked_terms(terms) if self.problem else ()
        if any(type(each) is not float and np.ndim(each) for each in numbers):
            raise TypeError("each term of one decision must be one number")
        return numbers

    def _cells(self, context: Any) -> list[Any]:
        """The raw values of a context that `Features.row` has accepted."""
        names = self.features.names
        if hasattr(context, "columns"):
            columns = names if self.features.are_named else context.columns
            return [next(iter(context[name])) for name in columns]
        if isinstance(context, Mapping) or (self.features.are_named and hasattr(context, "keys")):
            return [context[name] for name in names]
        if isinstance(context, str) or not isinstance(context, Iterable):
            return [context]
        is_numeric = isinstance(context, np.ndarray) and context.dtype.kind in "biuf"
        return list(context.tolist() if is_numeric else context)  # type: ignore[attr-defined]

    def _allowed(self, available: Any) -> Indices | None:
        if self.setting.parts:
            raise TypeError("this problem's actions are sets of arms, so it takes no available=")
        if isinstance(available, str | bytes | Mapping) or not isinstance(available, Iterable):
            raise TypeError(f"available must list the arms that may be chosen, not {available!r}")
        require_few("available", available, MOST_ARMS)
        arms = [plain(arm) for arm in available]
        if not arms:
            raise ValueError("available is empty, so there is no arm to choose")
        if isinstance(arms[0], bool) and not isinstance(self.labels[0], bool):
            raise TypeError("available must list the arms themselves, not True or False for each")
        positions = sorted(set(map(self.labels.position, arms)))
        return None if len(positions) == len(self.labels) else np.array(positions, np.int32)


def _kept(value: Any) -> Any:
    """Safe from whatever the user does with it afterwards."""
    if type(value) in (int, float, bool, str):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | tuple):
        is_container = isinstance(value, Mapping) or hasattr(value, "shape")
        return copy.copy(value) if is_container else list(value)
    return value

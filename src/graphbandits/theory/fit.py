"""Whether a learner's needs are met, and what to use if they are not."""

from collections.abc import Iterator

import numpy as np

from graphbandits.core.arrays import Bools
from graphbandits.core.validation import listed, true_or_false
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.routes.oracle import SetKind
from graphbandits.graphs.tuning import has_exact_loops
from graphbandits.learners import UCBN, Auto, Exp3G, Exp3IX, ThompsonN
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.problems import Influence, Recommend, Route
from graphbandits.problems.sets import SetProblem


class MismatchError(ValueError):
    """A learner's needs are not met."""


def require_fit(learner: Learner, setting: Setting, has_range: bool, check: bool = True) -> None:
    """Without `check`, only what the learner cannot run without is required."""
    lacking = list(_essentials_lacking(learner.needs, setting))
    can_be_forced = not lacking
    if true_or_false("check", check) & true_or_false("check", learner.check):
        lacking += _assumptions_unmet(learner.needs, setting, has_range)
    if not lacking:
        return
    others = (Auto(), Exp3IX(), Exp3G(), ThompsonN(), UCBN())
    fitting = [f"gb.{other.label}()" for other in others if fits(other, setting, has_range)]
    advice = f"Use {' or '.join(fitting[:2])}" if fitting else "No built-in learner fits this"
    escape = ", or pass check=False to run it anyway" if can_be_forced else ""
    raise MismatchError(f"{learner.label} {'; and it '.join(lacking)}. {advice}{escape}.")


def fits(learner: Learner, setting: Setting, has_range: bool = True) -> bool:
    return not any(_essentials_lacking(learner.needs, setting)) and not any(
        _assumptions_unmet(learner.needs, setting, has_range)
    )


def _essentials_lacking(needs: Needs, setting: Setting) -> Iterator[str]:
    shown = setting.graph.shown
    if needs.graph and shown == "never":
        yield "needs to see the graph, and this one is never shown"
    elif needs.graph == "before" and shown == "after":
        yield "needs the graph before it acts, and this one is shown afterwards"
    elif needs.fixed_graph and not isinstance(setting.graph, Graph):
        yield "needs one fixed graph, and this one changes"
    if needs.problems and not isinstance(setting.problem, needs.problems):
        kinds = " or ".join(kind.__name__ for kind in needs.problems)
        yield f"plays only the problem {kinds}"
    problem = None if needs.network_rules or needs.problems else setting.problem
    if isinstance(problem, Recommend) and not problem.repeat:
        yield "may recommend an item twice, which repeat=False forbids"
    if isinstance(problem, Influence) and needs.side_observations:
        yield "would take the nodes reached for arms whose losses it has seen"
    if isinstance(setting.problem, SetProblem):
        yield from _lacking_for_sets(needs, setting.problem)
    if needs.horizon and setting.horizon is None:
        yield "needs a horizon"


def _lacking_for_sets(needs: Needs, problem: SetProblem) -> Iterator[str]:
    if not (needs.sets or needs.problems):
        yield "chooses one arm, and here an action is a set of them"
    elif needs.self_loops and problem.only_total:
        yield "needs the loss of each arm that it chose, and here only the total is seen"
    if needs.acyclic and problem.kind == SetKind.CYCLIC:
        yield "needs roads that form no cycle, which paths='forward' gives"


def _assumptions_unmet(needs: Needs, setting: Setting, has_range: bool) -> Iterator[str]:
    graph = setting.graph
    if isinstance(setting.problem, SetProblem):  # Its graph is checked when it is made.
        if needs.loss_range and not has_range:
            limit = "max_time" if isinstance(setting.problem, Route) else "max_loss"
            yield f"needs a loss range: create the problem with {limit}="
        return
    if needs.observable and graph.observability == "unobservable":
        which = _named(graph, graph.in_degrees == 0) if isinstance(graph, Graph) else "some arms"
        yield f"cannot learn on an unobservable graph: nothing reveals {which}"
    elif needs.self_loops and not graph.has_self_loops:
        which = _named(graph, ~graph.edges.loops) if isinstance(graph, Graph) else "some arms"
        yield f"needs every arm to reveal itself, and there is no self-loop on {which}"
    elif needs.full_information and not graph.is_complete:
        yield "needs full information, where every arm reveals every arm"
    elif needs.strongly_observable and graph.observability != "strong":
        yield "needs a strongly observable graph, and this one is weakly observable"
    if graph.weights and graph.weights not in needs.weights and _meets_weights(needs, graph):
        yield f"has no estimator for edges with weights={graph.weights!r}"
    if needs.loss_range and not has_range and setting.problem and setting.problem.terms:
        term = setting.problem.terms[0]
        yield f"needs a range for each open term: create the problem with {term}=(lowest, highest)"
    elif needs.loss_range and not has_range:
        yield "needs a loss range, and these losses have none"


def _meets_weights(needs: Needs, graph: FeedbackGraph) -> bool:
    """A learner that looks only at its own arm meets no weights where self-loops are exact."""
    if needs.side_observations or graph.weights == "precision" or not isinstance(graph, Graph):
        return True
    return not has_exact_loops(graph)


def _named(graph: FeedbackGraph, arms: Bools) -> str:
    labels = (graph.labels[arm] for arm in np.flatnonzero(arms).tolist())
    return ("arm " if arms.sum() == 1 else "arms ") + listed(labels)

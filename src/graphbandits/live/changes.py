"""Arms that are added or retired: the new graph or problem, and what carries over to it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.validate import listed
from graphbandits.graphs.arms import Arm
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.families import bandit, full
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.varying import HiddenGraph, hidden
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Asked, Choice, Report
from graphbandits.live.networks import keep_offers, reach_among
from graphbandits.live.outcomes import revealed_in
from graphbandits.live.seat import Seat
from graphbandits.live.tally import COUNT, HIGHEST, LOWEST, MEAN, SQUARES, USUAL
from graphbandits.problems.base import Problem
from graphbandits.problems.hidden import ValueProblem
from graphbandits.problems.influence import Influence

MOST_RELEARNT = 25_000


def subject_with(
    domain: Domain, added: Sequence[Arm], retired: Sequence[Arm]
) -> FeedbackGraph | Problem:
    """Only where the arms settle the edges. Otherwise the user has to give the whole."""
    if there := [arm for arm in added if domain.has(arm)]:
        raise ValueError(f"the agent has {listed(there)} already")
    gone = set(map(domain.labels.position, retired))
    kept = [place for place in range(len(domain.labels)) if place not in gone]
    arms = [*(domain.labels[place] for place in kept), *added]
    graph, problem = domain.graph, domain.problem
    if not arms:
        raise ValueError("that would leave no arm")
    if isinstance(problem, ValueProblem):
        arguments = problem.arguments()
        name, listing = next(iter(arguments.items()))
        is_ordered = not any(isinstance(arm, str) for arm in added)
        if isinstance(listing, list) and tuple(listing) == graph.arms and is_ordered:
            return type(problem)(**{**arguments, name: arms})
    elif isinstance(graph, HiddenGraph) and not problem:
        return hidden(arms)
    elif isinstance(graph, Graph) and not problem:
        if not graph.weights and graph.has_self_loops and len(graph) > 1:
            for family, edges in ((bandit, len(graph)), (full, len(graph) ** 2)):
                if graph.edge_count == edges:
                    return family(len(arms)).with_arms(arms)
        if not added:
            return Graph(graph.to_matrix()[kept][:, kept], arms, False, graph.weights)
    if problem and problem.parts:
        return problem  # `checked_change` says why it cannot change.
    whole = "problem" if problem else "graph"
    raise ValueError(f"the arms alone do not settle the new {whole}; pass that to change_arms")


def checked_change(old: Domain, subject: FeedbackGraph | Problem) -> Domain:
    if old.setting.parts or not isinstance(old.graph, Graph | HiddenGraph):
        raise ValueError(
            "arms can change only where one arm is played on a fixed or hidden graph; "
            "create a new agent"
        )
    if type(subject) is not type(old.subject):
        raise TypeError(f"expected a {type(old.subject).__name__}, not a {type(subject).__name__}")
    new = old.with_subject(subject)
    if new.terms != old.terms or new.graph.weights != old.graph.weights:
        raise ValueError("the terms of each decision, and the kind of weights, must stay the same")
    if not any(map(new.has, old.labels.all)) and not isinstance(subject, ValueProblem):
        raise ValueError("none of the agent's arms is among the new ones; create a new agent")
    return new


def carry_over(old: Seat, new: Seat) -> bool:
    """Move the tally, and any weights. Returns False if the learner has to learn again.

    A total of importance-weighted losses cannot be had again without its probabilities, so it is
    kept. A new arm starts level with the best, since a total of zero would take every decision.
    """
    before, after = old.domain, new.domain
    is_kept = np.array([before.has(arm) for arm in after.labels.all])
    places = [before.labels.position(after.labels[arm]) for arm in np.flatnonzero(is_kept).tolist()]
    stretch = after.scale.factor / before.scale.factor
    shift = after.scale.apply(before.scale.shift)
    arms, overall = new.tally
    arms[is_kept], overall[:] = old.tally.arms[places], old.tally.overall
    if before.problem:  # A problem's range follows its arms.
        arms[:, MEAN] = (arms[:, MEAN] * stretch + shift) * (arms[:, COUNT] > 0)
        arms[:, SQUARES] *= stretch**2
        overall[[LOWEST, HIGHEST, USUAL]] = overall[[LOWEST, HIGHEST, USUAL]] * stretch + shift
    keep_offers(old.state, new.state, is_kept, places)
    totals, new_totals = _totals_in(old.state), _totals_in(new.state)
    if totals is None or new_totals is None or not places:
        return False
    new_totals[is_kept] = (totals[places] - totals[places].min()) * stretch
    if type(old.state) is type(new.state):
        for name in ("hardness", "gap", "moment"):  # What their rates fall with.
            if hasattr(old.state, name):
                getattr(new.state, name)[:] = getattr(old.state, name)
    return True


def _totals_in(state: Any) -> Floats | None:
    for holder in (getattr(state, "estimator", state), state):
        for name in ("weights", "leader"):
            totals = getattr(getattr(holder, name, None), "estimates", None)
            if isinstance(totals, np.ndarray) and totals.ndim == 1:
                return totals
    return None


def translated(choice: Choice, report: Report, new: Domain) -> tuple[Asked, Report] | None:
    """A decision made among other arms, in terms of the new. None if it says nothing of them."""
    old = choice[3].domain
    asked = replace(choice[3], domain=new, graph=new.fixed_graph, allowed=None)
    action = old.labels[choice[1]] if report.instead is None else report.instead
    if isinstance(new.problem, Influence):
        return reach_among(asked, action, old, report)
    if report.hidden:
        try:
            return asked, new.report(
                (choice[0], 0, math.nan, asked), report.raw or {}, None, action
            )
        except ValueError:  # A retired arm that is no amount.
            return None
    seen = {
        new.labels.position(old.labels[arm]): value
        for arm, value in zip(report.arms, report.values)
        if new.has(old.labels[arm])
    }
    graph, weights = new.fixed_graph, []
    if new.has(action):
        played, instead = new.labels.position(action), None
    elif seen:  # The arm that reveals the most stands in for the retired one.
        played = max(seen, key=lambda arm: len(graph.edges.reveals(arm)) if graph else 0)
        instead = action
    else:
        return None
    arms = sorted(seen)
    if graph:
        revealed = revealed_in(graph, played)
        arms = [arm for arm in revealed.positions if arm in seen]
        weights = [w for arm, w in zip(revealed.positions, revealed.weights) if arm in seen]
    values = [seen[arm] for arm in arms]
    return asked, Report(played, graph, arms, values, report.are_rewards, weights, instead=instead)

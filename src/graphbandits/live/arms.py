"""Arms that are added or retired: the new graph or problem, and what carries over to it."""

import math
from collections.abc import Sequence

import numpy as np

from graphbandits.core.validation import listed
from graphbandits.graphs.base import Arm, FeedbackGraph
from graphbandits.graphs.families import bandit, full
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.varying import HiddenGraph, hidden
from graphbandits.learners.base import ArmChange
from graphbandits.live.records import Outcome, PendingDecision
from graphbandits.live.spec import AgentSpec
from graphbandits.live.steps import ArmStats, new_arm_stats
from graphbandits.live.validation import checked_outcome
from graphbandits.problems.base import Problem
from graphbandits.problems.censored import CensoredProblem

MOST_RELEARNT = 25_000


def subject_with(
    spec: AgentSpec, added: Sequence[Arm], retired: Sequence[Arm]
) -> FeedbackGraph | Problem:
    """Only where the arms settle the edges. Otherwise the user has to give the whole."""
    if there := [arm for arm in added if spec.labels.has(arm)]:
        raise ValueError(f"the agent has {listed(there)} already")
    gone = set(map(spec.labels.position, retired))
    kept = [place for place in range(len(spec.labels)) if place not in gone]
    arms = [*(spec.labels[place] for place in kept), *added]
    graph, problem = spec.graph, spec.problem
    if not arms:
        raise ValueError("that would leave no arm")
    if isinstance(problem, CensoredProblem):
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


def checked_change(old: AgentSpec, subject: FeedbackGraph | Problem) -> AgentSpec:
    if old.parts or not isinstance(old.graph, Graph | HiddenGraph):
        raise ValueError(
            "arms can change only where one arm is played on a fixed or hidden graph; "
            "create a new agent"
        )
    if type(subject) is not type(old.subject):
        raise TypeError(f"expected a {type(old.subject).__name__}, not a {type(subject).__name__}")
    new = old.with_subject(subject)
    if new.terms != old.terms or new.graph.weights != old.graph.weights:
        raise ValueError("the terms of each decision, and the kind of weights, must stay the same")
    if not any(map(new.labels.has, old.labels.all)) and not isinstance(subject, CensoredProblem):
        raise ValueError("none of the agent's arms is among the new ones; create a new agent")
    return new


def change_between(old: AgentSpec, new: AgentSpec) -> ArmChange:
    kept = [place for place, arm in enumerate(new.labels.all) if old.labels.has(arm)]
    before = [old.labels.position(new.labels[place]) for place in kept]
    return ArmChange(old.setting, new.setting, np.array(before, np.int64), np.array(kept, np.int64))


def transferred_stats(
    stats: ArmStats, old: AgentSpec, new: AgentSpec, change: ArmChange
) -> ArmStats:
    moved = new_arm_stats(len(new.labels))
    change.copy(stats.plays, moved.plays)
    change.copy(stats.observations, moved.observations)
    for before, after in zip(stats.losses, moved.losses):
        change.copy(before, after)
    for before, after in zip(stats.paid, moved.paid):
        after[:] = before
    moved.lowest[:] = stats.lowest
    moved.highest[:] = stats.highest
    moved.are_rewards[:] = stats.are_rewards
    if old.problem:  # A problem's range follows its arms.
        shift = new.scale.apply(old.scale.shift)
        for losses in (moved.losses.means, moved.paid.means, moved.lowest, moved.highest):
            losses[:] = losses * change.loss_factor + shift
        moved.losses.means[moved.observations == 0] = 0.0
        moved.losses.squares[:] *= change.loss_factor**2
    return moved


def translated(outcome: Outcome, new: AgentSpec) -> Outcome | None:
    """An outcome among other arms, in terms of the new. None if it says nothing of them."""
    decision = outcome.decision
    old = decision.request.spec
    action = decision.arm if outcome.instead is None else outcome.instead
    request = new.request_on(new.fixed_graph)
    request.row = decision.request.row
    request.context = decision.request.context
    request.is_history = decision.request.is_history
    decision = PendingDecision(decision.id, request, new.labels[0], 0, math.nan)
    if new.problem:
        try:
            keywords = new.problem.among_own_arms(outcome.keywords())
            return checked_outcome(decision, keywords, None, action)
        except ValueError:  # A retired arm that is no amount.
            return None
    seen = {
        new.labels.position(old.labels[arm]): value
        for arm, value in zip(outcome.arms, outcome.values)
        if new.labels.has(old.labels[arm])
    }
    graph, instead = new.fixed_graph, None
    if new.labels.has(action):
        played = new.labels.position(action)
    elif seen:  # The arm that reveals the most stands in for the retired one.
        played = max(seen, key=lambda arm: len(graph.edges.reveals(arm)) if graph else 0)
        instead = action
    else:
        return None
    arms, weights = sorted(seen), []
    if request.revealed is not None:
        revealed = request.revealed[played]
        arms = [arm for arm in revealed.positions if arm in seen]
        weights = [w for arm, w in zip(revealed.positions, revealed.weights) if arm in seen]
    values = [seen[arm] for arm in arms]
    return Outcome(decision, played, graph, arms, values, outcome.are_rewards, weights, instead)

"""Small random graphs and problems, each with a source of outcomes as wild as its range allows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from problem_cases import CASES

import graphbandits as gb
from graphbandits import graphs, problems

SIZES = [1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 33, 65]  # Lanes and the sum tree go by eights.


class World(NamedTuple):
    subject: Any
    outcome: Callable
    """From a decision, the action played and what was asked, to the keywords of `update`."""
    asking: Callable = dict
    """The keywords of the next `choose`."""
    features: int = 0
    env: Callable | None = None
    """From a horizon to an environment."""


def pick(rng, items):
    return items[rng.integers(len(items))]


def unit_losses(rng):
    """A function that draws a number from 0 to 1, in one of several manners."""
    level = rng.random()
    return pick(
        rng,
        [
            rng.random,
            lambda: 0.0,
            lambda: 1.0,
            lambda: level,
            lambda: float(rng.random() < level),
            lambda: pick(rng, [0.0, 5e-324, 1e-300, 1e-17, 1 - 1e-16, 1.0]),
        ],
    )


def any_losses(rng):
    draw, sizes = unit_losses(rng), [1e-200, 1e-20, 1.0, 1e20, 1e99]
    size, shift = pick(rng, sizes), pick(rng, [0.0, 0.0, -1.0, 1e9])
    if rng.random() < 0.3:
        return lambda: draw() * pick(rng, sizes) * pick(rng, [-1, 1])
    return lambda: shift + size * draw()


def random_matrix(rng, arms, loops):
    matrix = rng.random((arms, arms)) < pick(rng, [0.0, 0.1, 0.5, 0.9, 1.0])
    matrix |= matrix.T & (rng.random() < 0.3)
    return matrix | np.eye(arms, dtype=bool)[np.arange(arms) if loops else rng.permutation(arms)]


def random_graph(rng, arms, loops=None, weights=None):
    loops = rng.random() < 0.6 if loops is None else loops
    matrix = random_matrix(rng, arms, loops).astype(float)
    if weights:
        matrix *= rng.choice([1e-9, 0.01, 0.5, 1.0], matrix.shape)
        matrix[np.diag_indices(arms)] = matrix.diagonal() > 0
    return gb.Graph(matrix, self_loops=False, weights=weights)


def _graph_world(rng, graph, draw, features=0):
    arms, is_fixed = len(graph), isinstance(graph, gb.Graph)

    def fresh():
        return random_graph(rng, arms, graph.has_self_loops)

    def asking():
        context = {"context": [feature() for _ in range(features)]} if features else {}
        return context | ({"graph": fresh()} if graph.shown == "before" and not is_fixed else {})

    def outcome(decision, played, asked):
        shown = graph if is_fixed else asked.get("graph") or fresh()
        sure = decision.reveals if played == decision.arm and decision.reveals else ()
        seen = shown.reveals(played)
        if graph.weights == "probability" and played == decision.arm:
            seen = [arm for arm in seen if arm in sure or rng.random() < 0.5]
        after = {"graph": shown} if graph.shown == "after" else {}
        return {kind: {arm: draw() for arm in seen}, **after}

    def env(horizon):
        dealt = graph if is_fixed else graphs.changing([fresh() for _ in range(3)], graph.shown)
        losses = [[draw() for _ in range(arms)] for _ in range(horizon)]
        contexts = rng.normal(size=(horizon, features)) if features else None
        return gb.envs.Table(losses, dealt, contexts=contexts)

    feature, kind = _feature(rng), pick(rng, ["losses", "rewards"])
    return World(graph, outcome, asking, features, env)


def _feature(rng):
    return pick(rng, [rng.normal, any_losses(rng), lambda: pick(rng, [np.nan, 0.0, 1.0])])


def fixed(rng, draw):
    arms = pick(rng, SIZES)
    families = [graphs.full, graphs.bandit, graphs.ordered, lambda k: graphs.ordered(k, True)]
    families += [graphs.loopless_clique, graphs.revealing_action, graphs.broken_clique]
    is_family = rng.random() < 0.4
    graph = pick(rng, families)(max(arms, 3)) if is_family else random_graph(rng, arms)
    return _graph_world(rng, graph, draw)


def weighted(rng, draw):
    weights = pick(rng, ["signal", "probability", "precision"])
    return _graph_world(rng, random_graph(rng, pick(rng, SIZES), weights=weights), draw)


def changing(rng, draw):
    arms, shown = pick(rng, SIZES[:-2]), pick(rng, ["before", "after", "never"])
    has_loops = bool(rng.random() < 0.7)
    graph = graphs.hidden(arms) if shown == "never" else graphs.supplied(arms, shown, has_loops)
    return _graph_world(rng, graph, draw)


def featured(rng, draw):
    return _graph_world(rng, random_graph(rng, pick(rng, SIZES[:-2])), draw, pick(rng, [1, 2, 9]))


def hidden_value(rng, draw):
    case = CASES[pick(rng, [name for name in CASES if name != "custom"])]
    values = [pick(rng, case.values) for _ in range(pick(rng, [1, 2, 20]))]
    if rng.random() < 0.4:
        step = pick(rng, [1e-9, 1, 1e9])
        levels = step * np.cumsum(rng.integers(2, 9, pick(rng, SIZES))) - step * rng.integers(2)
        case = CASES["stock"]._replace(
            problem=problems.Stock(levels, 5, pick(rng, [0.01, 3, 4.99]))
        )
        values = [step * pick(rng, [0, 1, 50, 1e6]) * rng.random() for _ in values]
    features, feature = pick(rng, [0, 0, 1, 9]), _feature(rng)
    return World(
        case.problem,
        lambda _, played, __: case.outcome(played, pick(rng, values)),
        lambda: {"context": [feature() for _ in range(features)]} if features else {},
        features,
        lambda horizon: gb.envs.Replay(case.problem, [pick(rng, values) for _ in range(horizon)]),
    )


def recommending(rng, draw):
    arms = pick(rng, SIZES)
    ties = random_matrix(rng, arms, True) * rng.choice([1e-6, 1.0, 1e6], (arms, arms))
    problem = problems.Recommend(ties + ties.T, repeat=bool(rng.random() < 0.7))
    return World(
        problem,
        lambda *_: {"rating": draw()},
        env=lambda _: gb.envs.Ratings(problem, [draw() for _ in range(arms)]),
    )


def influence(rng, draw):
    arms = pick(rng, SIZES)
    chances = random_matrix(rng, arms, False) * pick(rng, [0.01, 0.5, 1.0])
    return World(
        problems.Influence(arms),
        lambda _, node, __: {"reached": np.flatnonzero(rng.random(arms) < chances[node])},
        env=lambda _: gb.envs.Influence(chances),
    )


def sets(rng, draw):
    nodes, feedback = pick(rng, SIZES[1:-4]), pick(rng, ["roads", "side_streets", "total"])
    if rng.random() < 0.3:
        arms = random_graph(rng, nodes, True) if feedback == "side_streets" else nodes
        kind = "total" if feedback == "total" else "arms"
        problem = problems.Subset(arms, int(rng.integers(1, nodes + 1)), kind, max_loss=1)
    else:
        links = random_matrix(rng, nodes, True) | np.eye(nodes, k=1, dtype=bool)
        roads = [(a, b, rng.uniform(0.1, 2)) for a, b in np.argwhere(links).tolist() if a != b]
        paths = pick(rng, ["forward", "forward", "all"])
        problem = problems.Route(roads, 0, nodes - 1, feedback, paths=paths, max_time=1)
    unit, arms = unit_losses(rng), problem.graph.arms[: len(problem.usual)]

    def outcome(decision, *_):
        each = unit() if problem.only_total else {a: unit() for a in problem.reveals(decision.arm)}
        return {problem.outcome_names[0]: each}

    def env(_):
        return gb.envs.Sets(problem, {arm: unit() / len(arms) for arm in arms}, noise=0)

    return World(problem, outcome, env=env)


KINDS = [fixed, weighted, changing, featured, hidden_value, recommending, influence, sets]

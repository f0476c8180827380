"""Small problems on networks, without noise, so that an agent can be told what a run would see."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from graphbandits import envs, graphs
from graphbandits.learners.base import Needs
from graphbandits.problems import Route, Subset
from graphbandits.problems.sets import SetProblem


class Scene(NamedTuple):
    name: str
    env: Any
    actions: Sequence[Any]
    outcome: Callable[[Any], dict[str, Any]]

    def loss(self, action: Any) -> float:
        problem = self.env.problem
        arms = problem.positions(action) if problem.parts else action
        return float(self.env.mean_losses[arms].sum())


def scenes_for(needs: Needs) -> Iterator[Scene]:
    if needs.problems or needs.network_rules:
        yield from _recommending_and_influence()
    if needs.problems or needs.sets:
        yield from _sets()


def _recommending_and_influence() -> Iterator[Scene]:
    rng = np.random.default_rng(0)
    # Uneven weights, since rounding would settle ties between equal widths.
    chain = np.diag(rng.uniform(0.5, 1.5, 7), 1)
    taste = [1.1, 1.9, 3.2, 4.1, 4.9, 3.7, 2.3, 1.4]
    ratings = envs.Ratings(chain + chain.T, taste)
    yield Scene("recommending", ratings, range(8), lambda item: {"rating": taste[item]})
    star = np.zeros((8, 8))
    star[3], star[:, 3] = 1, 1
    yield Scene(
        "influence",
        envs.Influence(star),
        range(8),
        lambda node: {"reached": np.flatnonzero(star[node]).tolist()},
    )


def _sets() -> Iterator[Scene]:
    town = graphs.road_network([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)])
    times = dict(zip(town.times, [0.13, 0.91, 0.11, 0.97, 0.17]))
    routes = [(0, 1, 3), (0, 2, 3), (0, 1, 2, 3)]
    for feedback in ("roads", "side_streets", "total"):
        route = Route(town, 0, 3, feedback)
        yield _scene_on(f"a route with feedback={feedback!r}", route, times, routes)
    losses = dict(enumerate([0.93, 0.11, 0.87, 0.17, 0.79]))
    for feedback in ("arms", "total"):
        pairs = list(combinations(losses, 2))
        yield _scene_on(f"a pair with feedback={feedback!r}", Subset(5, 2, feedback), losses, pairs)


def _scene_on(name: str, problem: SetProblem, losses: dict[Any, float], sets: list[Any]) -> Scene:
    def outcome(action: Any) -> dict[str, Any]:
        return {problem.outcome_names[0]: scene.loss(action) if problem.only_total else losses}

    scene = Scene(name, envs.Sets(problem, losses, noise=0), sets, outcome)
    return scene

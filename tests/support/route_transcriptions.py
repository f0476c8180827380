"""FPL-IX and ComBand over a list of every action, drawing as the learners do."""

import math
from dataclasses import dataclass

import networkx
import numpy as np

import graphbandits as gb
from graphbandits.learners.paths.comband import exploration_for


def every_route(problem):
    """A row of 0s and 1s for each."""
    nodes = networkx.all_simple_paths(networkx.DiGraph(problem.roads), problem.source, problem.sink)
    return np.array([vector(problem, problem.positions(route)) for route in nodes])


def vector(problem, parts):
    return np.isin(np.arange(len(problem.usual)), parts).astype(float)


def play(turn, action):
    parts = np.flatnonzero(action)  # A route's roads are numbered in the order driven.
    turn.parts[:] = -1
    turn.parts[: len(parts)] = parts
    return int(parts[0])


class PlainFPLIX:
    def __init__(self, setting, actions, independence):
        self.actions, self.independence = actions, independence
        self.reveals = setting.graph.to_matrix().toarray()
        self.estimates, self.noted = np.zeros(setting.arms), {}

    def draw(self, leaders, rng):
        perturbations = [-math.log(1 - rng.uniform()) for _ in leaders]
        return self.actions[np.argmin(self.actions @ (leaders - perturbations))]

    def choose(self, turn):
        k, m = len(self.estimates), self.actions.sum(axis=1).max()
        rate = min(0.5, math.sqrt((math.log(k) + 1) / (m * (k + (turn.t - 1) * self.independence))))
        self.noted[turn.t] = rate, rate * self.estimates
        return play(turn, self.draw(rate * self.estimates, turn.rng))

    def update(self, feedback):
        (rate, leaders), rng = self.noted.pop(feedback.t), feedback.rng
        losses = dict(zip(feedback.arms.tolist(), feedback.losses))
        caps = {arm: 1 + int(math.log(1 - rng.uniform()) / math.log(1 - rate)) for arm in losses}
        redraws = 0
        while caps:
            redraws += 1
            is_needed = any(cap > redraws for cap in caps.values())
            seen = self.draw(leaders, rng) @ self.reveals if is_needed else None
            for arm in [arm for arm, cap in caps.items() if cap == redraws or seen[arm]]:
                self.estimates[arm] += redraws * losses[arm]
                del caps[arm]


class PlainComBand:
    def __init__(self, setting, exploration):
        self.problem, self.horizon = setting.problem, setting.horizon
        self.routes = every_route(self.problem)
        found = exploration_for(self.problem, exploration == "uniform")
        self.spanner = np.array([vector(self.problem, route) for route in found.routes])
        self.bound, self.estimates, self.noted = found.bound, np.zeros(self.routes.shape[1]), {}

    def walk(self, chances, rng):
        """Road by road, each in proportion to the chance of the routes that go on that way."""
        node, roads = self.problem.source, self.problem.roads
        while node != self.problem.sink:
            turns = [n for n, road in enumerate(roads) if road[0] == node]
            shares = np.cumsum(chances @ self.routes[:, turns]) / chances.sum()
            road = turns[np.searchsorted(shares, rng.uniform(), "right")]
            node, chances = roads[road][1], chances * self.routes[:, road]
        return self.routes[chances.argmax()]

    def choose(self, turn):
        routes, g, d = self.routes, self.bound, np.linalg.matrix_rank(self.routes)
        eta = min(math.sqrt(math.log(len(routes)) / ((g + 2 * d) * self.horizon)), 0.5 / g)
        q = np.exp(-eta * routes @ self.estimates)
        q, gamma = q / q.sum(), eta * g
        if turn.rng.uniform() >= gamma:
            route = self.walk(q, turn.rng)
        elif len(self.spanner):
            route = self.spanner[turn.rng.below(d)]
        else:
            route = self.walk(np.ones(len(routes)), turn.rng)
        explored = self.spanner if len(self.spanner) else routes
        moments = (1 - gamma) * (routes.T * q) @ routes + gamma * explored.T @ explored / len(
            explored
        )
        self.noted[turn.t] = np.linalg.pinv(moments, 1e-10) @ route
        return play(turn, route)

    def update(self, feedback):
        self.estimates += feedback.losses[0] * self.noted.pop(feedback.t)


@dataclass(frozen=True)
class Plain(gb.Learner):
    make: object

    needs = gb.Needs(sets=True)

    def start(self, setting):
        return self.make(setting)

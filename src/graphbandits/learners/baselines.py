"""Learners that do not learn, to measure the others against."""

from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from graphbandits.core.arrays import Indices, read_only
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.graphs.base import Arm, Weights
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.problems.route import Route

NOTHING = Needs(
    observable=False, loss_range=False, side_observations=False, weights=get_args(Weights)
)


@dataclass(frozen=True)
class Uniform(Learner):
    """Plays each arm with probability 1/K, whatever it sees.

    >>> import graphbandits as gb
    >>> gb.Agent(gb.graphs.bandit(4), gb.Uniform()).choose().probability
    0.25
    """

    needs = NOTHING

    def start(self, setting: Setting) -> "UniformState":
        return UniformState(setting.arms)


class UniformState(NamedTuple):
    """A run of `Uniform`."""

    arms: int

    def choose(self, turn: Turn) -> int:
        return turn.play_uniformly(self.arms)

    def update(self, feedback: Feedback) -> None:
        pass


@dataclass(frozen=True)
class Fixed(Learner):
    """Always plays the arm with this label, or any other at random if it is not available.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.Fixed(1), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    arm: Arm

    needs = NOTHING

    def reads_losses(self, setting: Setting) -> bool:
        return False

    def start(self, setting: Setting) -> "FixedState":
        return FixedState(setting.graph.labels.position(self.arm))


class FixedState(NamedTuple):
    """A run of `Fixed`."""

    arm: int

    def choose(self, turn: Turn) -> int:
        if not turn.available.allows(self.arm):
            return turn.play_uniformly(len(turn.available.allowed))
        turn.report(1.0)
        return self.arm

    def update(self, feedback: Feedback) -> None:
        pass


@dataclass(frozen=True)
class FollowMap(Learner):
    """A baseline that always takes the route that is quickest by the map's times.

    >>> import graphbandits as gb
    >>> env = gb.envs.Routing([("a", "b", 1), ("b", "c", 1), ("a", "c", 5)], "a", "c")
    >>> gb.trace(gb.FollowMap(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    ('a', 'b', 'c')
    """

    needs = Needs(loss_range=False, problems=(Route,))

    def start(self, setting: Setting) -> "FollowMapState":
        assert isinstance(setting.problem, Route)
        route = setting.problem.cheapest(setting.problem.usual)
        return FollowMapState(read_only(np.append(route, np.int32(-1))[: setting.parts]))


class FollowMapState(NamedTuple):
    """A run of `FollowMap`."""

    route: Indices

    def choose(self, turn: Turn) -> int:
        for place in range(len(self.route)):
            turn.parts[place] = self.route[place]
        turn.report(1.0)
        return int(self.route[0])

    def update(self, feedback: Feedback) -> None:
        pass

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.rng import Rng
from graphbandits.core.validation import listed, require_few
from graphbandits.envs import steps
from graphbandits.envs.base import Scoring, Steps
from graphbandits.envs.sets import SetEnvironment
from graphbandits.envs.steps import EnvironmentBuffers
from graphbandits.graphs.base import Arm
from graphbandits.problems.route import Route

CHASER = "chaser"


class CongestionLosses(NamedTuple):
    """Each road's loss, from the route that the rival takes in this round."""

    routes: Floats
    """A row of 0s and 1s for each route that it may take."""
    taken: Ints

    def advance(self, t: int, rng: Rng) -> None:
        self.taken[0] = rng.below(len(self.routes))

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return float(self.routes[self.taken[0], arm])


class Congestion(SetEnvironment):
    """The loss is the number of roads shared with a rival's route.

    To let learners play each other, see `gb.play_congestion`.

    Args:
        rival: Its routes, each a list of nodes, of which it draws one each round. A "chaser" takes
            the route that the learner took in the round before.
        options: `feedback`, `paths` and `avoid`, as for `gb.problems.Route`.
    """

    problem: Route

    def __init__(
        self,
        network: Any,
        source: Arm,
        sink: Arm,
        rival: str | Iterable[Sequence[Arm]] = CHASER,
        **options: Any,
    ) -> None:
        problem = Route(network, source, sink, **options)
        super().__init__(problem, np.ones(len(problem.roads)))
        self._chases = isinstance(rival, str) and rival == CHASER
        self._routes = np.zeros((1, len(problem.roads))) if self._chases else _uses(problem, rival)
        if not self._chases:
            self.mean_losses = read_only(self._routes.mean(axis=0))

    def start(self, rng: np.random.Generator) -> CongestionLosses:
        return CongestionLosses(self._routes.copy(), zeros(1, np.int64))

    def reacts(self, losses: Any) -> bool:
        return self._chases

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        shared = super().steps(losses, env_buffers, buffers, scoring)
        if self._chases:
            return shared._replace(react=Call(_chase, losses.routes[0], buffers))
        return shared._replace(advance=Call(steps.advance, losses, env_buffers, buffers.t))


def _chase(route: Floats, buffers: RoundBuffers) -> int:
    for road in range(len(route)):
        route[road] = 0.0
    for road in buffers.parts[buffers.slot[0]]:
        if road < 0:
            break
        route[road] = 1.0
    return DONE


def _uses(problem: Route, rival: Any) -> Floats:
    require_few("rival", rival)
    routes = list(rival) if isinstance(rival, Iterable) else []
    if not routes or not all(isinstance(route, list | tuple) and route[1:] for route in routes):
        raise TypeError(f"rival must be {CHASER!r} or a list of routes, each a list of nodes")
    driven = [set(pairwise(route)) for route in routes]
    if unknown := [road for each in driven for road in each if road not in problem.network.times]:
        raise ValueError(f"the rival drives on {listed(unknown, 3)}, which the network lacks")
    return np.array([[road in each for road in problem.roads] for each in driven], np.float64)

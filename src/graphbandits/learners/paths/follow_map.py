from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Indices, read_only
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.problems.route import Route


@dataclass(frozen=True)
class FollowMap(Learner):
    """A baseline that always takes the route that is quickest by the map's times."""

    needs = Needs(loss_range=False, problems=(Route,))

    def start(self, setting: Setting) -> "FollowMapState":
        assert isinstance(setting.problem, Route)
        route = setting.problem.cheapest(setting.problem.usual)
        return FollowMapState(read_only(np.append(route, np.int32(-1))[: setting.parts]))


class FollowMapState(NamedTuple):
    route: Indices

    def choose(self, turn: Turn) -> int:
        for place in range(len(self.route)):
            turn.parts[place] = self.route[place]
        turn.report(1.0)
        return int(self.route[0])

    def update(self, feedback: Feedback) -> None:
        pass

from dataclasses import dataclass
from typing import NamedTuple, get_args

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.graphs.base import Weights
from graphbandits.learners.base import Learner, Needs, Setting

NOTHING = Needs(
    observable=False, loss_range=False, side_observations=False, weights=get_args(Weights)
)


@dataclass(frozen=True)
class Uniform(Learner):
    """Plays each arm with probability 1/K, whatever it sees."""

    needs = NOTHING

    def start(self, setting: Setting) -> "UniformState":
        return UniformState(setting.arms)


class UniformState(NamedTuple):
    arms: int

    def choose(self, turn: Turn) -> int:
        return turn.play_uniformly(self.arms)

    def update(self, feedback: Feedback) -> None:
        pass

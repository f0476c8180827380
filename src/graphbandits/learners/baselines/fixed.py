from dataclasses import dataclass
from typing import NamedTuple

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.graphs.arms import Arm
from graphbandits.learners.base import Learner, Setting
from graphbandits.learners.baselines.uniform import NOTHING


@dataclass(frozen=True)
class Fixed(Learner):
    """Always plays the arm with this label, or any other at random if it is not available."""

    arm: Arm

    needs = NOTHING

    def reads_losses(self, setting: Setting) -> bool:
        return False

    def start(self, setting: Setting) -> "FixedState":
        return FixedState(setting.graph.labels.position(self.arm))


class FixedState(NamedTuple):
    arm: int

    def choose(self, turn: Turn) -> int:
        if not turn.available.allows(self.arm):
            return turn.play_uniformly(len(turn.available.allowed))
        turn.report(1.0)
        return self.arm

    def update(self, feedback: Feedback) -> None:
        pass

"""How many nodes each node has reached."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback


class Reach(NamedTuple):
    plays: Floats
    means: Floats
    squares: Floats
    """The sum of squared deviations from the mean."""

    def add(self, feedback: Feedback) -> None:
        node = feedback.played
        reached = round((1.0 - feedback.losses[0]) * len(self.plays))
        gap = reached - self.means[node]
        self.plays[node] += 1.0
        self.means[node] += gap / self.plays[node]
        self.squares[node] += gap * (reached - self.means[node])


def new_reach(nodes: int) -> Reach:
    return Reach(zeros(nodes), zeros(nodes), zeros(nodes))

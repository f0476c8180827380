import math
from dataclasses import dataclass
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import lowest
from graphbandits.core.validate import number
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.stochastic.ucb import UCBState, new_ucb


@dataclass(frozen=True)
class UCBMaxN(Learner):
    """UCB-MaxN (Caron, Kveton, Lelarge and Bhagat 2012): see `UCBN`'s choice at the lowest price.

    It finds the arm with the lowest m(i) − √(c ln t / n(i)), for c = `exploration`, and plays the
    lowest mean m among the arms that reveal it. Unseen arms come first, and ties are broken at
    random. A decision has no stated probability when several arms share the lowest index.

    The paper has symmetric graphs, where it proves `UCBN`'s ln T term for independent losses. On a
    directed graph it is the arms that reveal the choice that count, or it would go unseen.
    """

    exploration: float = 2.0

    needs = Needs(self_loops=True, graph="before")

    def __post_init__(self) -> None:
        number("exploration", self.exploration, least=0)

    def start(self, setting: Setting) -> "UCBMaxNState":
        return UCBMaxNState(new_ucb(setting.arms, self.exploration), zeros(setting.arms))


class UCBMaxNState(NamedTuple):
    ucb: UCBState
    scratch: Floats

    def choose(self, turn: Turn) -> int:
        wanted, graph = self.ucb.choose(turn), turn.graph
        revealers = graph.sources[graph.in_start[wanted] : graph.in_stop[wanted]]
        if len(revealers) == 0:
            return wanted
        for n in range(len(revealers)):
            is_allowed = turn.available.allows(revealers[n])
            self.scratch[n] = self.ucb.means[revealers[n]] if is_allowed else 1e300
        place, ties = lowest(self.scratch[: len(revealers)], turn.rng)
        turn.report(1.0 / ties if turn.probability[0] == 1.0 else math.nan)
        return int(revealers[place])

    def update(self, feedback: Feedback) -> None:
        self.ucb.update(feedback)

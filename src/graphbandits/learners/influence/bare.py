import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Indices, Ints, cells, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.influence.graph_moss import GraphMOSSState, new_graph_moss_state
from graphbandits.problems.networks import Influence


class BARECounts(NamedTuple):
    """The rounds of global exploration begun and answered, and the most hits on one node."""

    explored: Ints
    heard: Ints
    most_hits: Ints


@dataclass(frozen=True)
class BARE(Learner):
    """BARE (Carpentier and Valko 2016, Algorithm 2): GraphMOSS on the most often reached nodes.

    For d nodes and a horizon n, let Λ = ln(nd) and s = `scale`. It plays at random. After t rounds,
    r(k) is d times the share of them in which k reacted, σ = √(max r + 8s dΛ/t), and the D nodes
    kept are those with max r − r(k) ≤ s (8σ √(dΛ/t) + 40 dΛ/t). Once t (σ − 4s √(dΛ/t)) > √(Dn),
    GraphMOSS plays the kept nodes for the remaining rounds. The test is first made after one round.

    s = 1 gives the printed constants, for which regret is proved to be O(Dr + √(rnD)) if influence
    is the same both ways, for a best mean reach r. They keep nearly every node of a real network.
    The paper's experiments multiply confidence terms by 0.01, the default here, without saying
    which; scaling these three comes close to its figures.

    Where influence goes one way it keeps the most influenced nodes, and regret can be linear.

    >>> import graphbandits as gb
    >>> env = gb.envs.Influence([[0] * 9, [0.9] * 9] + [[0] * 9] * 7)
    >>> gb.trace(gb.BARE(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    scale: float = 0.01

    needs = Needs(horizon=True, problems=(Influence,))

    def __post_init__(self) -> None:
        number("scale", self.scale, 0, 100)

    def start(self, setting: Setting) -> "BAREState":
        assert setting.horizon
        nodes, horizon = setting.arms, setting.horizon
        log_size = math.log(horizon * nodes)
        # With more hits than this on one node, the test passes whatever is kept.
        most_hits = int((4 * float(self.scale) * math.sqrt(log_size) + horizon**0.25) ** 2) + 2
        return BAREState(
            horizon,
            float(self.scale),
            nodes * log_size,
            zeros(nodes, np.int32),
            zeros(most_hits + 1, np.int32),
            cells(BARECounts, np.int64),
            new_graph_moss_state(nodes),
        )

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        return {"kept": state.kept() or len(state.hits), "hits": state.hits}

    def explain(self, setting: Setting, state: Any) -> str:
        if not state.kept():
            return "It is playing at random, to see which nodes are reached most often."
        return (
            f"After {state.explored():,} random rounds it kept the {state.kept():,} nodes that "
            "were reached most often, and it runs GraphMOSS on those."
        )


class BAREState(NamedTuple):
    """A run of `BARE`."""

    horizon: int
    scale: float
    spread: float
    """dΛ."""
    hits: Indices
    at_least: Indices
    """For each count from 1, how many nodes have that many hits or more."""
    counts: BARECounts
    moss: GraphMOSSState

    def kept(self) -> int:
        """Zero while it explores."""
        return self.moss.nodes()

    def explored(self) -> int:
        return int(self.counts.explored[0])

    def choose(self, turn: Turn) -> int:
        if self.kept():
            return self.moss.choose(turn)
        # An earlier round comes again where the user played another node in it.
        self.counts.explored[0] = max(self.counts.explored[0], turn.t)
        return turn.play_uniformly(len(self.hits))

    def update(self, feedback: Feedback) -> None:
        if feedback.t > self.counts.explored[0]:
            self.moss.update(feedback)
        elif not self.kept():
            self.counts.heard[0] += 1
            for node in feedback.arms[1:]:
                self.hits[node] += 1
                self.at_least[self.hits[node]] += 1
                self.counts.most_hits[0] = max(self.counts.most_hits[0], self.hits[node])
            self.stop_if_sure()

    def stop_if_sure(self) -> None:
        nodes, t, most = len(self.hits), self.counts.heard[0], self.counts.most_hits[0]
        log_term = self.spread / t
        sigma = math.sqrt(nodes * most / t + 8.0 * self.scale * log_term)
        width = self.scale * (8.0 * sigma * math.sqrt(log_term) + 40.0 * log_term)
        least_hits = math.ceil(most - width * t / nodes)
        kept = self.at_least[least_hits] if least_hits > 0 else nodes
        sure = t * (sigma - 4.0 * self.scale * math.sqrt(log_term)) > math.sqrt(kept * self.horizon)
        if sure or t >= self.horizon:
            place = 0
            for node in range(nodes):
                if self.hits[node] >= least_hits:
                    self.moss.order.put(node, place)
                    place += 1
            self.moss.begin(place, max(self.horizon - self.counts.explored[0], 1))

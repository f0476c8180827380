import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Indices, Ints, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.rng import Rng
from graphbandits.core.validation import positive_number
from graphbandits.graphs.routes.oracle import Oracle
from graphbandits.graphs.tuning import greedy_independence
from graphbandits.learners.base import Learner, Needs, Setting, runnable
from graphbandits.problems import Combinatorial, Route, Subset
from graphbandits.problems.sets import SetProblem


@dataclass(frozen=True)
class FPLIX(Learner):
    """Follow the perturbed leader with implicit exploration (Kocák, Neu, Valko and Munos 2014).

    It plays the set with the least sum of η L(i) − Z(i), where L(i) adds up the estimates of arm
    i's losses and each Z(i) is a fresh Exp(1) draw. An observed loss is multiplied by N(i), the
    least of a Geometric(γ) draw and the number of redraws until a set reveals i again. So
    E N(i) = 1/(o + (1 − o)γ), where o is the probability that i was observed.

    With K arms, sets of at most m, and a greedy estimate α of the graph's independence number,
    η = γ = min(1/2, √((ln K + 1)/(m (K + (t − 1) α)))) in round t. Regret is proved to be of order
    m^(3/2) √(αT), up to logarithms. A round takes at most K redraws on average.

    Args:
        scale: Multiplies η, and not γ. The guarantee is for 1.

    >>> import graphbandits as gb
    >>> env = gb.envs.Routing([("a", "b", 1), ("b", "c", 1), ("a", "c", 5)], "a", "c")
    >>> gb.trace(gb.FPLIX(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    ('a', 'b', 'c')
    """

    scale: float = 1.0

    needs = Needs(self_loops=True, acyclic=True, problems=(Route, Subset, Combinatorial))

    def __post_init__(self) -> None:
        positive_number("scale", self.scale)

    def notes(self, setting: Setting) -> int:
        return setting.arms

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        state = getattr(state, "state", state)  # With a user's oracle, it is wrapped.
        return {"rate": state.scale * state.rate(t), "total_estimate": state.estimates}

    def start(self, setting: Setting) -> State:
        assert isinstance(setting.problem, SetProblem)
        arms = setting.arms
        state = FPLIXState(
            oracle=setting.problem.new_oracle(),
            estimates=zeros(arms),
            weights=zeros(arms),
            redrawn=zeros(setting.parts, np.int32),
            counts=zeros(arms, np.int64),
            independence=float(greedy_independence(setting.problem.graph)),
            scale=float(self.scale),
        )
        return runnable(state)


class FPLIXState(NamedTuple):
    """A run of `FPLIX`."""

    oracle: Oracle
    estimates: Floats
    weights: Floats
    redrawn: Indices
    counts: Ints
    """N(i) as far as it is known: the geometric draw, until a redraw reveals i sooner."""
    independence: float
    scale: float

    def rate(self, t: int) -> float:
        arms = len(self.estimates)
        q_sum = len(self.redrawn) * (arms + (t - 1) * self.independence)
        return min(0.5, math.sqrt((math.log(arms) + 1.0) / q_sum))

    @not_inlined
    def draw(self, leaders: Floats, rng: Rng, parts: Indices) -> int:
        for arm in range(len(leaders)):
            self.weights[arm] = leaders[arm] + math.log(1.0 - rng.uniform())
        return self.oracle.cheapest(self.weights, parts)

    def choose(self, turn: Turn) -> int:
        """Redraws must have the law of this draw however late they come, so it is noted."""
        rate = self.scale * self.rate(turn.t)
        for arm in range(len(self.estimates)):
            turn.notes[arm] = rate * self.estimates[arm]
        self.draw(turn.notes, turn.rng, turn.parts)
        return int(turn.parts[0])

    def update(self, feedback: Feedback) -> None:
        graph, counts, rng = feedback.graph, self.counts, feedback.rng
        staying, furthest = math.log1p(-self.rate(feedback.t)), 0
        for arm in feedback.arms:
            counts[arm] = 1 + int(math.log(1.0 - rng.uniform()) / staying)
            furthest = max(furthest, counts[arm])
        redraw = 1
        while redraw < furthest:
            for part in self.redrawn[: self.draw(feedback.notes, rng, self.redrawn)]:
                for place in range(graph.out_start[part], graph.out_stop[part]):
                    counts[graph.targets[place]] = min(counts[graph.targets[place]], redraw)
            redraw, furthest = redraw + 1, 0
            for arm in feedback.arms:
                furthest = max(furthest, counts[arm])
        for place, arm in enumerate(feedback.arms):
            self.estimates[arm] += counts[arm] * feedback.losses[place]

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number, positive_number
from graphbandits.learners.base import ArmChange, Learner, Needs, Setting
from graphbandits.learners.exponential.cover import Cover, new_cover
from graphbandits.learners.exponential.estimator import Estimator, new_estimator, notes_needed
from graphbandits.learners.exponential.weights import log_arms, workings_of


@dataclass(frozen=True)
class Exp3DOM(Learner):
    """Exp3-DOM (Alon, Cesa-Bianchi, Gentile and Mansour 2013), for directed graphs shown first.

    It keeps ⌊log₂ K⌋ + 1 copies of the weights. Each round it finds a dominating set S greedily,
    and uses copy b = ⌊log₂ |S|⌋ alone. With q(i) ∝ exp(−γ L̂(i)/2^b) it plays
    p = (1 − γ) q + γ Uniform(S), and adds l(i)/o(i) to L̂(i) for each observed arm.

    Each copy tunes γ by doubling, so no horizon is needed. At level r, γ = √(2^b ln K / 2^r). Once
    the sum of 1 + Q/2^(b+1) passes 2^r, with Q = Σ p(i)/o(i), the copy starts afresh at the next
    level. `mixing` fixes γ instead. On a fixed graph, expected regret is proved to be
    O(√((|S| + m) T ln K)), where m is the size of the largest acyclic subgraph.

    Departures: γ is at most 1/2, and late feedback counts towards the level at which it arrives.
    A round costs O(edges).

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.Exp3DOM(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    mixing: float | None = None

    needs = Needs(self_loops=True, graph="before")

    def __post_init__(self) -> None:
        if self.mixing is not None:
            positive_number("mixing", number("mixing", self.mixing, 0, 0.5))

    def notes(self, setting: Setting) -> int:
        return notes_needed(setting, held=False)

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        return workings_of(state)

    def start(self, setting: Setting) -> "Exp3DOMState":
        copies = setting.arms.bit_length()
        return Exp3DOMState(
            estimator=new_estimator(setting, held=False),
            cover=new_cover(setting, "greedy"),
            log_arms=log_arms(setting),
            mixing=math.nan if self.mixing is None else float(self.mixing),
            stored_estimates=zeros((copies, setting.arms)),
            in_use=zeros(1, np.int64),
            spent=zeros(copies),
            limits=np.ones(copies),
        )

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        """Every copy starts from the one in use, since the new graph may call for another."""
        if not change.copy_totals(old.estimator.weights.estimates, new.estimator.weights.estimates):
            return False
        new.stored_estimates[:] = new.estimator.weights.estimates
        new.spent[:] = old.spent[old.in_use[0]]
        new.limits[:] = old.limits[old.in_use[0]]
        return True


class Exp3DOMState(NamedTuple):
    """A run of `Exp3DOM`."""

    estimator: Estimator
    cover: Cover
    log_arms: float
    mixing: float
    """NaN if it is tuned by doubling."""
    stored_estimates: Floats
    """Each copy's estimates, apart from those of the copy `in_use`, which the estimator holds."""
    in_use: Ints
    spent: Floats
    limits: Floats
    """2^r for each copy."""

    def choose(self, turn: Turn) -> int:
        row = self.cover.find(turn.graph)
        copy = self._take_copy(self.cover.sizes[row])
        width, mixing = 1 << copy, self.mixing
        if math.isnan(mixing):
            mixing = mixing_at(width * self.log_arms, self.limits[copy])
        self.estimator.weights.set_rate(mixing / width)
        return self.estimator.play_exploring(turn, mixing, self.cover.masses[row])

    def update(self, feedback: Feedback) -> None:
        copy = self._take_copy(self.cover.sizes[self.cover.find(feedback.graph)])
        estimator = self.estimator
        estimator.begin_update(feedback, 0.0)
        for n, arm in enumerate(feedback.arms):
            o = estimator.observation_probability(feedback, n)
            estimator.weights.add(arm, estimator.ratio(feedback.losses[n], o))
        if math.isnan(self.mixing):
            self.spent[copy] += 1.0 + self.estimator.exact_q(feedback) / (2 << copy)
            if self.spent[copy] > self.limits[copy]:
                self.spent[copy], self.limits[copy] = 0.0, 2.0 * self.limits[copy]
                self.estimator.weights.estimates[:] = 0.0

    def _take_copy(self, size: float) -> int:
        copy, estimates = 0, self.estimator.weights.estimates
        while 2 << copy <= size:
            copy += 1
        if copy != self.in_use[0]:
            for arm in range(len(estimates)):
                self.stored_estimates[self.in_use[0], arm] = estimates[arm]
                estimates[arm] = self.stored_estimates[copy, arm]
            self.in_use[0] = copy
        return copy


@kernel
def mixing_at(scale: float, limit: float) -> float:
    """γ, for a `scale` of 2^b ln K and a `limit` of 2^r."""
    return min(math.sqrt(scale / limit), 0.5)

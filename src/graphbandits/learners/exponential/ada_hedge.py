import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.core.arrays import Floats, cell, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import ArmChange, Learner, Needs, Setting
from graphbandits.learners.exponential.estimator import Estimator, new_estimator, notes_needed
from graphbandits.learners.exponential.weights import log_arms, workings_of

_LEAST_GAP = 1e-150  # It stands for 0: the rate is then so large that only leaders have weight.


@dataclass(frozen=True)
class AdaHedge(Learner):
    """AdaHedge (de Rooij, van Erven, Grünwald and Koolen 2014). It has nothing to tune.

    It plays p(i) ∝ exp(−η L(i)) with η = ln K / Δ. Here Δ adds up, over past rounds, the gap
    between ⟨p, l⟩ and the mix loss −ln(Σ p(i) exp(−η l(i)))/η. While Δ = 0 it follows the leaders.
    With full information, regret is proved to be at most 2Δ ≤ √(T ln K) + (16/3) ln K + 2.

    Departure: on any other graph with every self-loop, l(i) is the estimate l(i)/o(i) of
    `Exp3SET`. Expected regret is then proved to be at most 2 √((1 + ln K) m T), where m is the size
    of the largest acyclic subgraph. Late feedback adds its gap under the weights of the time when
    it arrives. A round costs O(K), plus the in-degree of each revealed arm.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.full(3))
    >>> gb.trace(gb.AdaHedge(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = Needs(self_loops=True, graph="after", weights=("probability",))

    def notes(self, setting: Setting) -> int:
        return notes_needed(setting, held=False)

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        return workings_of(state)

    def start(self, setting: Setting) -> "AdaHedgeState":
        estimator = new_estimator(setting, held=False)
        return AdaHedgeState(estimator, log_arms(setting), cell(), zeros(setting.arms))

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        if not change.copy_totals(old.estimator.weights.estimates, new.estimator.weights.estimates):
            return False
        new.gap[:] = old.gap
        return True


class AdaHedgeState(NamedTuple):
    """A run of `AdaHedge`."""

    estimator: Estimator
    log_arms: float
    gap: Floats
    earlier: Floats
    """The totals of the arms observed, before this feedback."""

    def choose(self, turn: Turn) -> int:
        self._catch_up()
        return self.estimator.play(turn, 0.0, 0.0)

    def update(self, feedback: Feedback) -> None:
        self._catch_up()
        weights, arms = self.estimator.weights, feedback.arms
        for n in range(len(arms)):
            self.earlier[n] = weights.estimates[arms[n]]
        estimator = self.estimator
        estimator.begin_update(feedback, 0.0)
        for n, arm in enumerate(feedback.arms):
            o = estimator.observation_probability(feedback, n)
            estimator.weights.add(arm, estimator.ratio(feedback.losses[n], o))
        # Until they are rebuilt, the weights are those from before this feedback.
        paid = 0.0
        for arm in feedback.asleep:
            paid += weights.probability(arm) * feedback.usual_loss
        for n in range(len(arms)):
            paid += weights.probability(arms[n]) * (weights.estimates[arms[n]] - self.earlier[n])
        base, total, rate = weights.base[0], weights.tree.total(), weights.rate[0]
        weights.set_rate(rate)
        mix_loss = weights.base[0] - base - math.log(weights.tree.total() / total) / rate
        self.gap[0] += max(paid - mix_loss, 0.0)

    def _catch_up(self) -> None:
        rate = self.log_arms / max(self.gap[0], _LEAST_GAP)
        if rate != self.estimator.weights.rate[0]:
            self.estimator.weights.set_rate(rate)

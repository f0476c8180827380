"""The four learners for noisy side observations of Kocák, Neu and Valko (2016)."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.core.arrays import Floats, cell
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number
from graphbandits.learners.base import ArmChange, Needs, Setting
from graphbandits.learners.exponential.estimator import (
    Estimator,
    Weighing,
    new_estimator,
    notes_needed,
)
from graphbandits.learners.exponential.weights import RatedLearner, Schedule, falling


@dataclass(frozen=True)
class NoisyLearner(RatedLearner):
    """Exp3-IX for weights="signal" (Kocák, Neu and Valko 2016). Only the estimate differs.

    An edge of weight s shows a loss l as c = s l + (1 − s) ξ, where the noise ξ has mean 0 and size
    at most B = `noise`. It plays p(i) ∝ exp(−η L̂(i)), and each estimate divides by some o(i) + γ.
    The rate is η_t = √(ln K / (2 (1 + B + B²)(K + Σ_{s<t} Q_s))), with Q = Σ p(i)/(o(i) + γ), and
    γ = B η unless `gamma` fixes it. For `rate` and `share`, see `RatedLearner`.
    """

    gamma: float | None = None
    noise: float = 1.0

    needs = Needs(self_loops=True, graph="after", weights=("signal",))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gamma is not None:
            number("gamma", self.gamma, least=0)
        number("noise", self.noise, least=0)

    @abstractmethod
    def weighing(self) -> Weighing: ...

    def holds_rate(self, setting: Setting) -> bool:
        return self.rate not in (None, "anytime")

    def notes(self, setting: Setting) -> int:
        return notes_needed(setting, self.holds_rate(setting))

    def start(self, setting: Setting) -> "NoisyState":
        held, noise = self.holds_rate(setting), float(self.noise)
        papers = falling(math.sqrt(self.complexity(setting) / (2 * (1 + noise + noise**2))))
        estimator = new_estimator(setting, held, share=self.share, weighing=self.weighing())
        gamma = math.nan if self.gamma is None else float(self.gamma)
        return NoisyState(estimator, self.schedule(papers), gamma, noise, cell(setting.arms), held)

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        if not change.copy_totals(old.estimator.weights.estimates, new.estimator.weights.estimates):
            return False
        new.q_sum[:] = old.q_sum
        return True


class NoisyState(NamedTuple):
    """The run of any of the four. They differ in their `Weighing`: trust(s) and o(i)."""

    estimator: Estimator
    rate: Schedule
    gamma: float
    """NaN if it is the rate times the `noise`."""
    noise: float
    q_sum: Floats
    """K + Σ Q so far."""
    lazy_rate: bool

    def choose(self, turn: Turn) -> int:
        weights = self.estimator.weights
        weights.set_rate(self.rate.at(self.q_sum[0]))
        gamma = self.noise * weights.rate[0] if math.isnan(self.gamma) else self.gamma
        return self.estimator.play(turn, 0.0, gamma)

    def update(self, feedback: Feedback) -> None:
        """L̂(i) += trust(s) c / (o(i) + γ), for an observation c through an edge of weight s."""
        estimator = self.estimator
        estimator.begin_update(feedback, 0.0)
        gamma = estimator.offset(feedback)
        for n, arm in enumerate(feedback.arms):
            o = estimator.observation_probability(feedback, n)
            trust = estimator.trust(feedback, n)
            if trust > 0.0:
                estimator.weights.add(arm, estimator.ratio(trust * feedback.losses[n], o + gamma))
        self.q_sum[0] += estimator.round_q(feedback, self.lazy_rate)


@dataclass(frozen=True)
class ThresholdLearner(NoisyLearner):
    """One that drops the edges lighter than `threshold`."""

    threshold: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        number("threshold", self.threshold, 0, 1)


@dataclass(frozen=True)
class Exp3Basic(NoisyLearner):
    """The basic estimator for noisy side observations (Kocák, Neu and Valko 2016).

    Every observation c of arm i adds c / (Σ_j p(j) s(j, i) + γ) to L̂(i). At γ = 0 that is
    unbiased, but an edge of weight near 0 adds noise of full size, so no bound is proved. The rate
    is `Exp3WIX`'s, on this estimate's own denominators. For the options, see `NoisyLearner`.

    >>> import graphbandits as gb
    >>> graph = gb.Graph([[1, 0.8], [0.8, 1]], self_loops=False, weights="signal")
    >>> env = gb.envs.Bernoulli([0.8, 0.1], graph)
    >>> gb.trace(gb.Exp3Basic(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    def weighing(self) -> Weighing:
        return Weighing()


@dataclass(frozen=True)
class Exp3IXt(ThresholdLearner):
    """Exp3-IXt (Kocák, Neu and Valko 2016): it drops the edges lighter than ε = `threshold`.

    An observation c of arm i through an edge that is kept adds c / (Σ_j p(j) s(j, i) + γ) to L̂(i),
    where the sum is over the edges kept. At γ = 0 that is unbiased.

    Expected regret is proved to be O(√(m T ln K)/ε^(3/2)), where m is the size of the largest
    acyclic subgraph of the edges kept. Departure: the rate is `Exp3WIX`'s, on this estimate's own
    denominators. `graph.effective_independence_number().threshold` is the ε that theory favours.
    For the other options, see `NoisyLearner`.

    >>> import graphbandits as gb
    >>> graph = gb.Graph([[1, 0.8], [0.8, 1]], self_loops=False, weights="signal")
    >>> env = gb.envs.Bernoulli([0.8, 0.1], graph)
    >>> gb.trace(gb.Exp3IXt(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    def weighing(self) -> Weighing:
        return Weighing(float(self.threshold))


@dataclass(frozen=True)
class Exp3IXb(ThresholdLearner):
    """Exp3-IXb, the biased baseline of Kocák, Neu and Valko (2016).

    It drops the edges lighter than `threshold`, and takes the rest to be exact: an observation c of
    arm i adds c / (Σ_j p(j) + γ) to L̂(i), where the sum is over the edges into i that are kept.

    So a loss is shrunk by the mean weight through which it is seen, and a poor arm behind light
    edges can look best for ever. It has no bound, and its regret can be linear. The rate is
    `Exp3WIX`'s, on this estimate's own denominators. For the other options, see `NoisyLearner`.

    >>> import graphbandits as gb
    >>> graph = gb.Graph([[1, 0.8], [0.8, 1]], self_loops=False, weights="signal")
    >>> env = gb.envs.Bernoulli([0.8, 0.1], graph)
    >>> gb.trace(gb.Exp3IXb(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    def weighing(self) -> Weighing:
        return Weighing(float(self.threshold), as_exact=True)


@dataclass(frozen=True)
class Exp3WIX(NoisyLearner):
    """Exp3-WIX (Kocák, Neu and Valko 2016), for noisy side observations. It needs no threshold.

    An observation c of arm i through an edge of weight s adds s c / (Σ_j p(j) s(j, i)² + γ) to
    L̂(i). Estimates may be negative, and are not clipped.

    Expected regret is proved to be at most 2 E √(2 (1 + B + B²)(K + Σ Q_t) ln K) (its Theorem 2),
    which is (1 + B) √(α* T) up to logarithms. That rate is cautious: the paper's own experiment
    does better with `rate=0.1, gamma=0`. For B = `noise`, Q and the options, see `NoisyLearner`.

    >>> import graphbandits as gb
    >>> graph = gb.Graph([[1, 0.8], [0.8, 1]], self_loops=False, weights="signal")
    >>> env = gb.envs.Bernoulli([0.8, 0.1], graph)
    >>> gb.trace(gb.Exp3WIX(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    def weighing(self) -> Weighing:
        return Weighing(by_weight=True)

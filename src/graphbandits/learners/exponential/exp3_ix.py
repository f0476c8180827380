import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, cell
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number, one_of
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.tuning import typical_independence
from graphbandits.learners.base import ArmChange, Needs, Setting
from graphbandits.learners.exponential.estimator import Estimator, new_estimator, notes_needed
from graphbandits.learners.exponential.weights import RatedLearner, Schedule, falling


@dataclass(frozen=True)
class Exp3IX(RatedLearner):
    """Exp3-IX (Kocák, Neu, Valko and Munos 2014), for directed graphs with every self-loop.

    It plays p(i) ∝ exp(−η L̂(i)), and adds l(i)/(o(i) + γ) to L̂(i) for each observed arm, where
    o(i) is the probability of observing i. The bias that γ adds does the exploring. The graph may
    be shown after acting.

    The paper's rate needs no horizon: η_t = γ_t = √(ln K / (K + Σ_{s<t} Q_s)), with
    Q = Σ p(i)/(o(i) + γ). Expected regret is proved to be at most 4 E √((K + Σ Q_t) ln K), which
    is √(α T) up to logarithms. A round then costs O(edges).

    With `rate="epochs"`, 1/(o(played) + γ) stands for Q: it has the same expectation and needs no
    pass over the edges. `gamma` fixes γ, which otherwise equals η. Where edges have their own
    probabilities P, o(i) = Σ p(j) P(j, i). For `rate` and `share`, see `RatedLearner`.

    `tuning="high-probability"` is that of Neu (2015), which keeps single runs from being bad:
    γ = η/2 and η = √(ln K / (2 α T ln(K T))), with α = `alpha` or else the graph's. Without a
    horizon t stands for T, which is a departure. On the bandit graph η = √(2 ln K / (K T)), or
    √(ln K / (K t)). docs/bounds.md derives a bound on the tail of realised regret.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.Exp3IX(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    gamma: float | None = None
    tuning: Literal["adaptive", "high-probability"] = "adaptive"
    alpha: float | None = None

    needs = Needs(self_loops=True, graph="after", weights=("probability",))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gamma is not None:
            number("gamma", self.gamma, least=0)
        one_of("tuning", self.tuning, ("adaptive", "high-probability"))
        if self.alpha is not None:
            number("alpha", self.alpha, least=1)
        if self.tuning == "adaptive" and self.alpha is not None:
            raise ValueError('alpha is used only with tuning="high-probability"')
        if self.tuning != "adaptive" and self.gamma is not None:
            raise ValueError('tuning="high-probability" sets gamma to half the rate: leave it out')

    def holds_rate(self, setting: Setting) -> bool:
        if self.tuning == "adaptive":
            return self.rate not in (None, "anytime")
        return super().holds_rate(setting)

    def notes(self, setting: Setting) -> int:
        return notes_needed(setting, self.holds_rate(setting))

    def start(self, setting: Setting) -> "Exp3IXState | HighProbabilityState":
        lazy_rate = self.holds_rate(setting)
        estimator = new_estimator(setting, lazy_rate, share=self.share)
        if self.tuning != "adaptive":
            return self._for_high_probability(setting, estimator)
        rate = self.schedule(falling(math.sqrt(self.complexity(setting))))
        gamma = math.nan if self.gamma is None else float(self.gamma)
        return Exp3IXState(estimator, rate, gamma, cell(setting.arms), lazy_rate)

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        if not change.copy_totals(old.estimator.weights.estimates, new.estimator.weights.estimates):
            return False
        if self.tuning == "adaptive":
            new.q_sum[:] = old.q_sum
        return True

    def _for_high_probability(
        self, setting: Setting, estimator: Estimator
    ) -> "HighProbabilityState":
        graph, horizon, arms = setting.graph, self.tuned_horizon(setting), setting.arms
        bandit = self.alpha is None and isinstance(graph, Graph) and graph.edge_count == arms
        if bandit:
            scale, floor = (2 if horizon else 1) / arms, float(horizon or 1)
        else:
            scale = 1 / (2 * (self.alpha or typical_independence(graph)))
            floor = (horizon or 1) * math.log(max(arms, 2) * (horizon or 1))
        papers = falling(math.sqrt(scale * self.complexity(setting)), floor=floor)
        return HighProbabilityState(estimator, self.schedule(papers), not bandit)


class Exp3IXState(NamedTuple):
    """A run of `Exp3IX`."""

    estimator: Estimator
    rate: Schedule
    gamma: float
    """NaN if it is the rate."""
    q_sum: Floats
    """K + Σ Q so far."""
    lazy_rate: bool

    def choose(self, turn: Turn) -> int:
        weights = self.estimator.weights
        weights.set_rate(self.rate.at(self.q_sum[0]))
        gamma = weights.rate[0] if math.isnan(self.gamma) else self.gamma
        return self.estimator.play(turn, 0.0, gamma)

    def update(self, feedback: Feedback) -> None:
        estimator = self.estimator
        _add_estimates(estimator, feedback)
        self.q_sum[0] += estimator.round_q(feedback, self.lazy_rate)


class HighProbabilityState(NamedTuple):
    """A run of `Exp3IX` with the high-probability tuning."""

    estimator: Estimator
    rate: Schedule
    logarithm: bool
    """The rate's clock is t ln(K t), not t."""

    def choose(self, turn: Turn) -> int:
        weights = self.estimator.weights
        stretch = math.log(len(weights.estimates) * float(turn.t)) if self.logarithm else 1.0
        weights.set_rate(self.rate.at(turn.t * stretch))
        return self.estimator.play(turn, 0.0, weights.rate[0] / 2)

    def update(self, feedback: Feedback) -> None:
        _add_estimates(self.estimator, feedback)


@kernel
def _add_estimates(estimator: Estimator, feedback: Feedback) -> None:
    """L̂(i) += l(i) / (o(i) + γ)."""
    estimator.begin_update(feedback, 0.0)
    gamma = estimator.offset(feedback)
    for n, arm in enumerate(feedback.arms):
        o = estimator.observation_probability(feedback, n)
        estimator.weights.add(arm, estimator.ratio(feedback.losses[n], o + gamma))

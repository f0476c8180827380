"""ELP, and ELP.P, which adds a bonus to it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number, positive_number
from graphbandits.graphs.tuning import acyclic_bound
from graphbandits.learners.base import ArmChange, Needs, Setting
from graphbandits.learners.exponential.cover import Cover, new_cover
from graphbandits.learners.exponential.estimator import Estimator, new_estimator, notes_needed
from graphbandits.learners.exponential.weights import RatedLearner, Schedule, falling


@dataclass(frozen=True)
class ELP(RatedLearner):
    """ELP (Mannor and Shamir 2011), for graphs with every self-loop that are shown before acting.

    A linear program finds the distribution s that maximises v = min_i Σ_{j → i} s(j). With
    q(i) ∝ exp(η Ĝ(i)) and γ = η/v, it plays p = (1 − γ) q + γ s. For each observed arm it adds
    g(i)/o(i) to Ĝ(i), where g = 1 − l is the reward and o(i) the probability of observing i.

    With η = √(ln K / (3 m T)), expected regret is proved to be at most 2 √(3 m T ln K). Here
    m = `acyclic` is any bound on the size of the largest acyclic subgraph, as in `Exp3SET`.

    Departures: without a horizon, t stands for T. The default η is at most 1/(2m), and γ is at most
    1/2. A greedy dominating set stands for the program above 1,000 arms or 200,000 edges, or on a
    changing graph above 100 arms, which can cost a factor of ln K in the bound.
    For `rate` and `share`, see `RatedLearner`.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.ELP(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    acyclic: float | None = None

    needs = Needs(self_loops=True, graph="before")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.acyclic is not None:
            number("acyclic", self.acyclic, least=1)

    def notes(self, setting: Setting) -> int:
        return notes_needed(setting, self.holds_rate(setting))

    def start(self, setting: Setting) -> "ELPState":
        scale, most, bonus_per_rate = self._tuning(
            setting, self.acyclic or acyclic_bound(setting.graph)
        )
        papers = falling(scale, floor=max(self.tuned_horizon(setting) or 1, (scale / most) ** 2))
        estimator = new_estimator(setting, self.holds_rate(setting), share=self.share)
        cover = new_cover(setting, "fractional")
        return ELPState(estimator, self.schedule(papers), bonus_per_rate, cover)

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return change.copy_totals(old.estimator.weights.estimates, new.estimator.weights.estimates)

    def _tuning(self, setting: Setting, acyclic: float) -> tuple[float, float, float]:
        """η √T, the largest η, and the ratio to η of the bonus that ELP.P adds."""
        return math.sqrt(self.complexity(setting) / (3 * acyclic)), 1 / (2 * acyclic), 0.0


class ELPState(NamedTuple):
    """A run of `ELP`."""

    estimator: Estimator
    rate: Schedule
    bonus_per_rate: float
    cover: Cover

    def choose(self, turn: Turn) -> int:
        self.estimator.weights.set_rate(self.rate.at(turn.t))
        rate, row = self.estimator.weights.rate[0], self.cover.find(turn.graph)
        mixing = min((1.0 + self.bonus_per_rate * rate) * rate * self.cover.sizes[row], 0.5)
        return self.estimator.play_exploring(turn, mixing, self.cover.masses[row])

    def update(self, feedback: Feedback) -> None:
        """Ĝ(i) += (g(i) + β) / o(i), for g = 1 − l. The weights hold −Ĝ."""
        estimator = self.estimator
        estimator.begin_update(feedback, 1.0)
        for n, arm in enumerate(feedback.arms):
            o = estimator.observation_probability(feedback, n)
            estimator.weights.add(arm, -estimator.ratio(1.0 - feedback.losses[n], o))
        if self.bonus_per_rate > 0.0:
            bonus = self.bonus_per_rate * self.rate.at(feedback.t)
            estimator.find_chances(feedback, estimator.every_arm)
            for arm in range(len(estimator.every_arm)):
                if estimator.scratch[arm] > 0.0:
                    estimator.weights.add(arm, -bonus / estimator.scratch[arm])


@dataclass(frozen=True)
class ELPP(ELP):
    """ELP.P (Alon, Cesa-Bianchi, Gentile, Mannor, Mansour and Shamir 2017): `ELP` with a bonus.

    It aims at a regret that holds with probability 1 − ρ, for ρ = `risk`. With
    β = 2η √(ln(5K/ρ) / ln K), it mixes with γ = (1 + β) η/v, and adds (g(i) 1{i observed} + β)/o(i)
    to Ĝ(i) for every arm. The rate is given by η² = √(ln(5K/ρ) ln K) / (6 m T).

    Expected regret is proved to be O(√(m T ln(K/ρ))); the tail is only measured here. Departures:
    those of `ELP`, and the default η is held to β ≤ 1/4 and 1/(3m), where the paper asks for
    1/(3K). A round costs O(edges), so the rate is never held in epochs.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.ELPP(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    risk: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        positive_number("risk", number("risk", self.risk, 0, 1))
        if self.rate == "epochs":
            raise ValueError('ELPP changes every weight in every round: use rate="anytime"')

    def holds_rate(self, setting: Setting) -> bool:
        return False

    def _tuning(self, setting: Setting, acyclic: float) -> tuple[float, float, float]:
        confidence = math.log(5 * setting.arms) - math.log(self.risk)
        complexity = self.complexity(setting)
        ratio = 2 * math.sqrt(confidence / complexity)
        scale = math.sqrt(math.sqrt(confidence * complexity) / (6 * acyclic))
        return scale, min(1 / (3 * acyclic), 1 / (4 * ratio)), ratio

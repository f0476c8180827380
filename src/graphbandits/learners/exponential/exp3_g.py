import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Indices
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import listed, number, one_of
from graphbandits.graphs.base import Arm, Labels
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.tuning import dominating_set, typical_independence
from graphbandits.learners.base import ArmChange, Needs, Setting
from graphbandits.learners.exponential.cover import Cover, cover_sizes, new_cover
from graphbandits.learners.exponential.estimator import Estimator, new_estimator, notes_needed
from graphbandits.learners.exponential.weights import RatedLearner, Schedule, constant, falling


@dataclass(frozen=True)
class Exp3G(RatedLearner):
    """Exp3.G (Alon, Cesa-Bianchi, Dekel and Koren 2015, Algorithm 1), for any observable graph.

    With q(i) ∝ exp(−η L̂(i)), it plays p = (1 − γ) q + γ Uniform(U), and adds l(i)/o(i) to L̂(i)
    for each observed arm, where o(i) is the probability of observing i under p.

    The tunings are those of its Theorem 2, and by default follow the graph's observability:

    - "strong": U is every arm, γ = min(1/√(α T), 1/2) and η = 2γ. Expected regret is proved to be
      O(√(α T) ln(K T)).
    - "weak": U is a small set of δ arms that reveals the weakly observable ones,
      γ = min((δ ln K / T)^(1/3), 1/2) and η = γ²/δ. It is O((δ ln K)^(1/3) T^(2/3)) once
      T ≥ K³ ln K / δ². On changing graphs that are shown first, U is found greedily in each round,
      and δ is its mean size.
    - "clique", only on request: U is every arm, η = √(ln K / (2T)) and γ = min(2η, 1/2). On the
      loopless clique, expected regret is proved to be at most 5 √(T ln K) (its Theorem 3).

    Departures: without a horizon, t stands for T. If a self-loop is missing, the strong tuning
    has η = γ/2, which the theorem's proof needs. The default U also reveals the strongly
    observable arms that lack a self-loop, and on changing graphs shown afterwards it is every arm.
    Above 50 arms, α and U are found greedily. Where edges have their own probabilities P,
    o(i) = Σ p(j) P(j, i), and the tuning takes no account of P.

    Args:
        rate, share: See `RatedLearner`.
        mixing: Fixes γ.
        tuning: "strong", "weak" or "clique".
        explore: The labels of the arms in U.
        alpha: The independence number to tune with.
        delta: The δ to tune with. For `graphs.supplied` shown first, it is 1 unless given.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.loopless_clique(3))
    >>> gb.trace(gb.Exp3G(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    mixing: float | None = None
    tuning: Literal["strong", "weak", "clique"] | None = None
    explore: Iterable[Arm] | None = None
    alpha: float | None = None
    delta: float | None = None

    needs = Needs(graph="after", weights=("probability",))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mixing is not None:
            number("mixing", self.mixing, 0, 1)
        if self.tuning is not None:
            one_of("tuning", self.tuning, ("strong", "weak", "clique"))
        if self.alpha is not None:
            number("alpha", self.alpha, least=1)
        if self.delta is not None:
            number("delta", self.delta, least=1)
        if self.explore is not None:
            if isinstance(self.explore, str) or not isinstance(self.explore, Iterable):
                raise TypeError(f"explore must be a list of arms, not {self.explore!r}")
            arms = self.explore if isinstance(self.explore, range) else list(self.explore)
            object.__setattr__(self, "explore", Labels(arms).all)

    def notes(self, setting: Setting) -> int:
        return notes_needed(setting, self.holds_rate(setting))

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        return {**super().workings(state, t), "mixing": state.mixing.at(t)}

    def start(self, setting: Setting) -> "Exp3GState | FollowingState":
        graph, held = setting.graph, self.holds_rate(setting)
        weak = (self.tuning or graph.observability) not in ("strong", "clique")
        changing = graph.shown == "before" and not isinstance(graph, Graph)
        if weak and changing and self.explore is None and not graph.has_self_loops:
            sizes = cover_sizes(graph, "loopless")
            rates = self._rates(setting, float(np.mean(sizes)) if sizes else 1)
            estimator = new_estimator(setting, held, share=self.share)
            return FollowingState(estimator, *rates, new_cover(setting, "loopless"))
        explorers = self._explorers(setting, weak)
        estimator = new_estimator(setting, held, explorers, share=self.share)
        return Exp3GState(estimator, *self._rates(setting, len(explorers) if weak else None))

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return change.copy_totals(old.estimator.weights.estimates, new.estimator.weights.estimates)

    def _rates(self, setting: Setting, delta: float | None) -> tuple[Schedule, Schedule]:
        """η and γ. A `delta` asks for the weak tuning."""
        graph, horizon = setting.graph, self.tuned_horizon(setting) or 1
        complexity = self.complexity(setting)
        if delta:
            delta = self.delta or delta
            size = delta * complexity
            mixing = falling(size ** (1 / 3), 1 / 3, floor=max(horizon, 8 * size))
            rate = falling(size ** (2 / 3) / delta, 2 / 3, mixing.floor)
        elif self.tuning == "clique":
            mixing = falling(math.sqrt(2 * complexity), floor=max(horizon, 8 * complexity))
            rate = falling(mixing.scale / 2, floor=mixing.floor)
        else:
            alpha = self.alpha or typical_independence(graph)
            mixing = falling(1 / math.sqrt(alpha), floor=max(horizon, 4 / alpha))
            rate = falling(mixing.scale * (2 if graph.has_self_loops else 0.5), floor=mixing.floor)
        return self.schedule(rate), mixing if self.mixing is None else constant(self.mixing)

    def _explorers(self, setting: Setting, weak: bool) -> Indices:
        graph = setting.graph
        if self.explore is not None:
            explorers = np.array([graph.labels.position(arm) for arm in self.explore], np.int32)
            if self.check and isinstance(graph, Graph):
                _require_domination(graph, explorers)
            return explorers
        if weak and isinstance(graph, Graph) and len(dominating_set(graph)):
            return dominating_set(graph)
        return np.arange(setting.arms, dtype=np.int32)


def _require_domination(graph: Graph, explorers: Indices) -> None:
    unseen = graph.weakly_observable()
    for arm in explorers:
        unseen[graph.edges.reveals(arm)] = False
    if unseen.any():
        raise ValueError(
            "the arms in explore must reveal every weakly observable arm, and they miss "
            + listed(graph.labels[arm] for arm in np.flatnonzero(unseen).tolist())
            + "; Exp3G(…, check=False) runs anyway"
        )


class Exp3GState(NamedTuple):
    """A run of `Exp3G`."""

    estimator: Estimator
    rate: Schedule
    mixing: Schedule

    def choose(self, turn: Turn) -> int:
        self.estimator.weights.set_rate(self.rate.at(turn.t))
        return self.estimator.play(turn, self.mixing.at(turn.t), 0.0)

    def update(self, feedback: Feedback) -> None:
        _add_estimates(self.estimator, feedback)


class FollowingState(NamedTuple):
    """It explores on each round's own dominating set."""

    estimator: Estimator
    rate: Schedule
    mixing: Schedule
    cover: Cover

    def choose(self, turn: Turn) -> int:
        self.estimator.weights.set_rate(self.rate.at(turn.t))
        exploring = self.cover.masses[self.cover.find(turn.graph)]
        return self.estimator.play_exploring(turn, self.mixing.at(turn.t), exploring)

    def update(self, feedback: Feedback) -> None:
        _add_estimates(self.estimator, feedback)


@kernel
def _add_estimates(estimator: Estimator, feedback: Feedback) -> None:
    """L̂(i) += l(i) / o(i)."""
    estimator.begin_update(feedback, 0.0)
    for n, arm in enumerate(feedback.arms):
        o = estimator.observation_probability(feedback, n)
        estimator.weights.add(arm, estimator.ratio(feedback.losses[n], o))

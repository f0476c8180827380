"""The constructions behind the lower bounds, as adversaries.

Each run draws a hidden choice, and the bounds are on the mean over that choice. A construction is
hard for the one horizon that it was built for, so build one for each horizon.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Ints, read_only
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.rng import Rng
from graphbandits.core.validation import MOST_ROUNDS, number, whole_number
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import EnvironmentBuffers
from graphbandits.graphs.base import FeedbackGraph, Observability
from graphbandits.graphs.families import full
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.varying import hidden


class PlantedLosses(NamedTuple):
    """Coin tosses, with one secret arm that is slightly better."""

    means: Floats
    secret: int
    """The arm whose mean was moved."""
    tossed: bool
    """Losses are 0 or 1. Otherwise they equal their means."""

    def mean(self, t: int, arm: int) -> float:
        return float(self.means[arm])

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        if not self.tossed:
            return self.mean(t, arm)
        return 1.0 if rng.uniform() < self.means[arm] else 0.0


class UnobservableAdversary(Environment):
    """An arm that nothing reveals always loses 0, or always 1, by a fair coin. The rest lose 1/2.

    Every learner's mean regret is at least T/4 (Alon, Cesa-Bianchi, Dekel and Koren 2015,
    Theorem 6). Most learners refuse such a graph unless `check=False`.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(_checked_graph(graph, "unobservable"))
        self._unseen = int(graph.in_degrees.argmin())

    def start(self, rng: np.random.Generator) -> PlantedLosses:
        means = np.full(len(self.graph), 0.5)
        means[self._unseen] = rng.integers(2)
        return PlantedLosses(read_only(means), self._unseen, False)


class _OneGoodArm(Environment):
    """Bernoulli losses. Of some candidates with mean 1/2, one is better by `gap`. Others lose 1."""

    def __init__(
        self, graph: FeedbackGraph, horizon: int, candidates: Ints, gap: float | None, usual: float
    ) -> None:
        super().__init__(graph)
        self.length, self._candidates = horizon, candidates
        self.gap = min(usual, 0.25) if gap is None else number("gap", gap, 0, 0.5)
        self.candidates = graph.labels.at(candidates)
        """The arms that may be the best."""

    def start(self, rng: np.random.Generator) -> PlantedLosses:
        secret, shift = self._hide(rng)
        means = np.ones(len(self.graph))
        means[self._candidates] = 0.5
        means[secret] += shift
        return PlantedLosses(read_only(means), secret, True)

    def _hide(self, rng: np.random.Generator) -> tuple[int, float]:
        return int(rng.choice(self._candidates)), -self.gap


class StrongAdversary(_OneGoodArm):
    """It forces regret of order √(α T) on a strongly observable graph, once T ≥ α³.

    The arms of a largest independent set have Bernoulli losses of mean 1/2, but for a hidden one
    with 1/2 − `gap`. All other arms lose 1 (Alon, Cesa-Bianchi, Dekel and Koren 2015, section 4).
    Where α = 1, the first two arms stand for the set.

    For a set of m arms, `gap` defaults to √(m/T)/(8√(2 ln(4/3))), and at most 1/4. Above 50 arms
    the set is a greedy one, except in the regular families.
    """

    def __init__(self, graph: Graph, horizon: int, gap: float | None = None) -> None:
        graph, horizon = _checked_graph(graph, "strong"), _checked_horizon(horizon)
        apart = _independent_set(graph)
        candidates = apart if len(apart) > 1 else np.arange(2)
        usual = math.sqrt(len(candidates) / horizon / (128 * math.log(4 / 3)))
        super().__init__(graph, horizon, candidates, gap, usual)


class WeakAdversary(_OneGoodArm):
    """It forces regret of order T^(2/3) on a weakly observable graph, since a look costs 1/2.

    The candidates are m weakly observable arms, picked greedily, with no edge between them and
    at most ln K of them revealed by any arm. They have Bernoulli losses of mean 1/2, but for a
    hidden one with 1/2 − `gap`, and all other arms lose 1. `gap` defaults to (m/(32 T ln K))^(1/3).
    The order is then (m/ln K)^(1/3) T^(2/3), and some such set has m ≥ δ/(50 ln K) (Alon,
    Cesa-Bianchi, Dekel and Koren 2015, Theorem 7 and Lemma 8).

    Where there are not two such arms, one has mean 1/2 ± `gap` by a fair coin, and an arm that does
    not reveal it has 1/2. `gap` then defaults to T^(−1/3)/2. Neither default exceeds 1/4.
    """

    def __init__(self, graph: Graph, horizon: int, gap: float | None = None) -> None:
        graph, horizon = _checked_graph(graph, "weak"), _checked_horizon(horizon)
        candidates = _scattered_weak_arms(graph)
        self._alone = len(candidates) == 1
        usual = (len(candidates) / (32 * horizon * math.log(len(graph)))) ** (1 / 3)
        if self._alone:
            excluded = np.append(graph.edges.revealed_by(candidates[0]), candidates)
            blind = np.setdiff1d(np.arange(len(graph)), excluded)[0]
            candidates, usual = np.append(candidates, blind), horizon ** (-1 / 3) / 2
        super().__init__(graph, horizon, candidates, gap, usual)

    def _hide(self, rng: np.random.Generator) -> tuple[int, float]:
        if self._alone:
            return int(self._candidates[0]), self.gap * float(rng.choice([-1, 1]))
        return super()._hide(rng)


class HiddenGraphAdversary(_OneGoodArm):
    """Dense graphs that are never shown, whose edges depend on the losses so as to tell nothing.

    All k arms have Bernoulli losses of mean 1/2, but for a hidden one with 1/2 − ε. Every arm
    reveals itself, and any other with probability 1 − 2ε. But an edge into the hidden arm is sure
    if that arm loses 1, and has probability (1 − 2ε)/(1 + 2ε) if not. So from the side, all arms
    look alike.

    ε = `gap` defaults to √(k/T)/8, and at most 1/4. For T ≥ k², every learner's mean regret is then
    at least √(k T)/32, although α ≤ 9 in all rounds with probability 1 − ε/8 (Cohen, Hazan and
    Koren 2016, Theorem 4 and Lemma 5).
    """

    def __init__(self, k: int, horizon: int, gap: float | None = None) -> None:
        k, horizon = whole_number("the number of arms", k, least=2), _checked_horizon(horizon)
        super().__init__(hidden(full(k)), horizon, np.arange(k), gap, math.sqrt(k / horizon) / 8)

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        plain = super().steps(losses, env_buffers, buffers, scoring)
        return plain._replace(censor=Call(_cut_edges, losses, self.gap, env_buffers, buffers))

    def __repr__(self) -> str:
        return f"HiddenGraphAdversary on {len(self.graph):,} arms"


def _cut_edges(
    planted: PlantedLosses, gap: float, env_buffers: EnvironmentBuffers, buffers: RoundBuffers
) -> int:
    """Take back from the buffers what the complete graph showed and this round's graph does not."""
    slot, kept = buffers.slot[0], 0
    arms, losses = buffers.arms[slot], buffers.losses[slot]
    for n in range(buffers.observed[slot]):
        chance = 1.0 - 2.0 * gap
        if arms[n] == planted.secret:
            chance = 1.0 if losses[n] == 1.0 else chance / (1.0 + 2.0 * gap)
        env_buffers.rng.seek(env_buffers.noise_key[0], buffers.t[0], arms[n])
        if arms[n] == buffers.played[slot] or env_buffers.rng.uniform() < chance:
            arms[kept], losses[kept] = arms[n], losses[n]
            kept += 1
    buffers.observed[slot] = kept
    return DONE


def _checked_horizon(horizon: int) -> int:
    return whole_number("horizon", horizon, most=MOST_ROUNDS)


def _checked_graph(graph: Graph, observability: Observability) -> Graph:
    if not isinstance(graph, Graph):
        raise TypeError(f"graph must be a fixed gb.Graph, but it is a {type(graph).__name__}")
    whole_number("the number of arms", len(graph), least=2)
    if graph.observability != observability:
        fitting = f"{graph.observability.capitalize()}Adversary"
        raise ValueError(
            f"this graph's observability is {graph.observability!r}, not {observability!r}; "
            f"use gb.envs.{fitting}"
        )
    return graph


def _independent_set(graph: Graph) -> Ints:
    """No time limit is involved, so the set does not depend on the speed of the machine."""
    from graphbandits.graphs.measures.links import either_way
    from graphbandits.graphs.measures.searches import Swapper
    from graphbandits.graphs.tuning import MOST_ARMS_SOLVED

    if graph.known or len(graph) <= MOST_ARMS_SOLVED:
        witness = graph.independence_number(math.inf).witness
        return np.array([graph.labels.position(arm) for arm in witness])
    return np.flatnonzero(Swapper(either_way(graph.edges), np.zeros(len(graph), np.bool_)).greedy())


def _scattered_weak_arms(graph: Graph) -> Ints:
    edges, most = graph.edges, max(1, int(math.log(len(graph))))
    weak = np.flatnonzero(graph.weakly_observable())
    revealed, barred = np.zeros(len(graph), np.int64), np.zeros(len(graph), np.bool_)
    chosen = []
    for arm in weak[np.argsort(graph.in_degrees[weak], kind="stable")]:
        revealers = edges.revealed_by(arm)
        if not barred[arm] and revealed[revealers].max() < most:
            chosen.append(arm)
            revealed[revealers] += 1
            barred[revealers] = barred[edges.reveals(arm)] = True
    return np.array(chosen)

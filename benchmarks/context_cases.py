"""Generated cases with features, for benchmarks/contexts.py. Each seed draws a new instance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import graphbandits as gb
from graphbandits import graphs


class Known(NamedTuple):
    losses: np.ndarray
    means: np.ndarray

    def loss(self, t, arm, rng):
        return self.losses[t - 1, arm]

    def mean(self, t, arm):
        return self.means[t - 1, arm]


class Instance(gb.envs.Table):
    """A table whose means are known, so that regret is free of the losses' noise."""

    against = "best_each_round"

    def __init__(self, losses, means, graph, frame):
        super().__init__(losses, graph, contexts=frame)
        self.means, self.frame = means, frame

    def start(self, rng):
        return Known(self.losses, self.means)


def linear(rng, x, arms):
    return x @ rng.normal(size=(x.shape[1], arms)) / np.sqrt(x.shape[1])


def sparse(rng, x, arms):
    return linear(rng, x[:, :2], arms)


def mostly_shared(rng, x, arms):
    return 1.2 * linear(rng, x, 1) + 0.35 * linear(rng, x, arms)


def weak(rng, x, arms):
    return 0.3 * linear(rng, x, arms)


def useless(rng, x, arms):
    return np.zeros((len(x), arms))


def switching(rng, x, arms):
    return np.vstack([linear(rng, part, arms) for part in np.array_split(x, 3)])


def turning(rng, x, arms):
    angle = np.linspace(0, np.pi, len(x))[:, np.newaxis]
    return np.cos(angle) * linear(rng, x, arms) + np.sin(angle) * linear(rng, x, arms)


def curved(rng, x, arms):
    return 0.5 * linear(rng, x, arms) + 0.7 * linear(rng, np.minimum(x[:, :3] ** 2, 5) - 1, arms)


def products(rng, x, arms):
    return 0.7 * linear(rng, x, arms) + 0.7 * linear(rng, x[:, :2] * x[:, 2:4], arms)


def segments(rng, x, arms):
    return rng.normal(size=(6, arms))[segment_of(x)] + 0.4 * linear(rng, x[:, 1:], arms)


def segment_of(x):
    return (np.abs(x[:, 0]) * 1000).astype(int) % 6


def one_safe_arm(rng, x, arms):
    effects = linear(rng, x, arms) + 1.0
    effects[:, 0] = 0
    return effects


class Case(NamedTuple):
    name: str
    effects: Callable
    graph: Callable
    features: int
    rounds: int
    sd: float | None = None
    """Of normal noise. Without it, losses are 0 or 1."""
    base: float = 0.0
    raw: bool = False
    """Whether features are correlated, and shown unscaled, skewed and with gaps."""

    def instance(self, seed):
        rng, graph = np.random.default_rng(seed), self.graph(seed)
        x = rng.normal(size=(self.rounds, self.features))
        x = 0.8 * x + 0.6 * rng.normal(size=(self.rounds, 1)) if self.raw else x
        means = self.base + 0.5 * rng.normal(size=len(graph)) + self.effects(rng, x, len(graph))
        if self.sd is None:
            means = 1 / (1 + np.exp(-means))
            losses = rng.random(means.shape) < means
        else:
            losses = means + self.sd * rng.normal(size=means.shape)
        frame = pd.DataFrame(x).add_prefix("x")
        if self.raw:
            frame.iloc[:, ::2], frame.iloc[:, 1::2] = 100 * np.exp(x[:, ::2]), 50 + 9 * x[:, 1::2]
            frame = frame.mask(rng.random(frame.shape) < 0.03)
        if self.effects is segments:
            frame["x0"] = np.array(list("abcdef"))[segment_of(x)]
        return Instance(losses, means, graph, frame)


def random(arms, p):
    return lambda seed: graphs.erdos_renyi(arms, p, seed=seed)


def social(arms):
    return lambda seed: graphs.barabasi_albert(arms, 2, seed=seed)


def fixed(family, *arguments):
    return lambda seed: family(*arguments)


TUNING = [
    Case("linear", linear, random(10, 0.2), 5, 4000),
    Case("bandit", linear, fixed(graphs.bandit, 5), 10, 4000, sd=1.0),
    Case("sparse", sparse, random(20, 0.1), 20, 4000),
    Case("shared", mostly_shared, social(50), 8, 4000, sd=0.5),
    Case("weak", weak, random(10, 0.1), 5, 4000),
    Case("switching", switching, random(10, 0.2), 5, 6000),
    Case("turning", turning, random(10, 0.2), 5, 6000, sd=0.7),
    Case("curved", curved, fixed(graphs.ordered, 8), 4, 4000, sd=0.5),
    Case("segments", segments, random(10, 0.2), 4, 4000),
    Case("safe", one_safe_arm, fixed(graphs.bandit, 4), 5, 4000),
    Case("apples", linear, fixed(graphs.apple_tasting), 8, 4000),
    Case("revealing", linear, fixed(graphs.revealing_action, 5), 4, 4000),
    Case("useless", useless, random(10, 0.2), 10, 4000),
    Case("useless bandit", useless, fixed(graphs.bandit, 20), 5, 4000, sd=1.0),
]
"""`Auto`'s constants, and the other learners' defaults, were chosen on these."""

FRESH = [
    Case("Linear, 16 arms on a grid", linear, fixed(graphs.grid, 4, 4), 7, 3000, sd=0.6),
    Case("Raw features, 6 arms, bandit", linear, fixed(graphs.bandit, 6), 8, 3000, raw=True),
    Case("2 of 30 features, cliques", sparse, fixed(graphs.cliques, [3] * 4), 30, 3000, sd=1.0),
    Case("Mostly shared, 30 arms, social", mostly_shared, social(30), 12, 3000),
    Case("Rare wins, 12 arms, random", linear, random(12, 0.3), 6, 5000, base=3.0),
    Case("Little noise, 8 arms, bandit", linear, fixed(graphs.bandit, 8), 4, 2000, sd=0.05),
    Case("Switching, 6 arms, ordered", switching, fixed(graphs.ordered, 6), 8, 4500, sd=0.8),
    Case("Turning, 15 arms, social", turning, social(15), 3, 5000),
    Case("Products, 8 arms, random", products, random(8, 0.3), 6, 3000, sd=0.5),
    Case("Categories, 5 arms, bandit", segments, fixed(graphs.bandit, 5), 6, 3000, sd=0.7),
    Case("Loopless clique, 5 arms", linear, fixed(graphs.loopless_clique, 5), 6, 3000),
    Case("Broken clique, 6 arms", curved, fixed(graphs.broken_clique, 6), 5, 3000),
    Case("Useless, 25 arms, social", useless, social(25), 10, 3000),
    Case("Useless raw, 6 arms, bandit", useless, fixed(graphs.bandit, 6), 20, 5000, 0.7, raw=True),
]

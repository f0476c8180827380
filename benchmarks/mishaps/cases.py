"""The league of mishaps: cases drawn from a seed, by crossing graphs, rewards and what goes wrong.

Rewards are in units where a sale, or the range of usual rewards, is about 1.
"""

import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

import graphbandits as gb

SHAPES = ("conversion", "revenue", "normal", "heavy tails")
_CONVERSION, _REVENUE, _NORMAL = 0, 1, 2
TYPO = 100.0
TUNING, HELD_OUT = range(100), range(1000, 1100)


class Rewards(NamedTuple):
    """Losses are 1 less the reward that is reported. Regret is on the true means."""

    shape: int
    means: np.ndarray
    noise: np.ndarray
    """For each arm: the spread of its rewards or, for revenue, its mean sale."""
    reported: np.ndarray
    """For each round: 1, or 0 in an outage, or the factor of a typo."""
    highest: float

    def mean(self, t, arm):
        return 1.0 - self.means[t - 1, arm]

    def loss(self, t, arm, rng):
        mean, noise, factor = self.means[t - 1, arm], self.noise[arm], self.reported[t - 1]
        if self.shape == _CONVERSION:
            reward = 1.0 if rng.uniform() < mean else 0.0
        elif self.shape == _REVENUE:
            reward = noise * np.exp(rng.normal() - 0.5) if rng.uniform() < mean / noise else 0.0
        elif self.shape == _NORMAL:
            reward = mean + noise * rng.normal()
        else:  # Pareto with index 2.5, whose mean is 2/3.
            reward = mean + noise * ((1.0 - rng.uniform()) ** -0.4 - 5 / 3)
        if factor > 1.0:
            reward = factor * (reward if reward else 1.0) if rng.uniform() < 0.7 else reward
        else:
            reward *= factor
        return 1.0 - min(reward, self.highest)


class RewardEnvironment(gb.envs.Environment):
    against = "best_each_round"

    def __init__(self, case, has_range):
        super().__init__(case.graph, (0, 1) if has_range else None)
        self.length = case.horizon
        self._set_contexts(case.contexts)
        highest = 1.0 if has_range else np.inf
        means = np.ascontiguousarray(case.means)
        self.rewards = Rewards(SHAPES.index(case.shape), means, case.noise, case.reported, highest)

    def start(self, rng):
        return self.rewards


@dataclass
class Case:
    kind: str
    seed: int
    shape: str
    graph_name: str
    graph: object
    means: np.ndarray
    noise: np.ndarray
    reported: np.ndarray
    tells_range: bool
    """Whether `Auto` is told the range of conversions. The plain rule always is."""
    tells_horizon: bool
    contexts: dict | None = None
    delay: int = 0
    batch: int = 0
    details: list = field(default_factory=list)

    @property
    def horizon(self):
        return len(self.means)

    @property
    def name(self):
        size = f"{len(self.graph)} arms, {self.horizon:,} rounds"
        shape = f"{self.shape} of {self.means.mean():.2g}"
        return ", ".join([f"{self.kind} {self.seed}", shape, self.graph_name, size, *self.details])

    def env(self, has_range):
        return RewardEnvironment(self, has_range and self.shape == "conversion")

    def move(self, effect):
        """Move the means by `effect` in [−1, 1]: by a factor if rewards are mostly 0."""
        if self.shape in ("conversion", "revenue"):
            self.means = np.minimum(self.means * 2.5**effect, 0.95 * self.noise)
        else:
            self.means = self.means + 0.3 * effect


def _log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _graph(rng, name, arms):
    seed, graphs = int(rng.integers(2**32)), gb.graphs
    if name == "cliques":
        return graphs.cliques([len(each) for each in np.array_split(range(arms), round(arms**0.5))])
    if name in ("random", "hidden"):
        graph = graphs.erdos_renyi(arms, min(4 / arms, 0.4), seed)
        return graphs.hidden(graph) if name == "hidden" else graph
    return graphs.ordered(arms) if name == "ordered" else graphs.bandit(arms)


def _steady(kind, seed, rng):
    shape = ("conversion", "revenue", "conversion", "normal", "heavy tails")[seed % 5]
    arms = int(rng.choice([2, 3, 5, 10] if kind in WITH_FEATURES else [2, 3, 5, 10, 30, 100]))
    names = ["bandit"] * 4 + ["random", "cliques", "ordered"] + ["hidden"] * (kind != "batches")
    graph_name = "bandit" if arms < 5 else str(rng.choice(names))
    horizon, spread = _log_uniform(rng, 3000, 20_000), _log_uniform(rng, 0.15, 0.5)
    if shape in ("conversion", "revenue"):
        is_revenue = shape == "revenue"
        rate = _log_uniform(rng, 0.01, 0.3) if is_revenue else _log_uniform(rng, 0.001, 0.6)
        noise = np.exp(0.3 * rng.normal(size=arms)) if is_revenue else np.ones(arms)
        means = np.minimum(rate * np.exp(spread * rng.normal(size=arms)), 0.9 * noise)
        horizon = min(max(horizon, 300 / rate), 60_000)
    else:
        means = 0.5 + 0.3 * spread * rng.normal(size=arms)
        noise = _log_uniform(rng, 0.02, 0.3) * np.exp(0.2 * rng.normal(size=arms))
    horizon = 1000 * round(horizon / 1000)
    told = rng.random(2) < 0.5
    graph, table = _graph(rng, graph_name, arms), np.tile(means, (horizon, 1))
    return Case(
        kind, seed, shape, graph_name, graph, table, noise, np.ones(horizon), *told.tolist()
    )


def _nothing(case, rng):
    pass


def _outages(case, rng):
    """Every reward is reported as 0: the shop is down, or only its tracking is."""
    is_real, length = rng.random() < 0.5, round(_log_uniform(rng, 20, case.horizon / 10))
    starts = rng.integers(case.horizon * 0.7, size=rng.choice([1, 1, 2, 5]))
    if rng.random() < 0.2:
        starts[0] = 0
    for start in starts:
        case.reported[start : start + length] = 0
    if is_real:
        case.means[case.reported == 0] = 0
    case.details.append(f"{len(starts)} of {length} rounds")


def _shared_level(case, rng):
    rounds = np.arange(case.horizon)
    way, period = rng.choice(["cycle", "flips", "walk", "step"]), _log_uniform(rng, 100, 3000)
    if way == "cycle":
        level = np.sin(2 * np.pi * rounds / period + rng.uniform(0, 7))
    elif way == "flips":
        level = (-1.0) ** np.cumsum(rng.random(case.horizon) < 1 / period)
    elif way == "walk":
        level = np.cumsum(rng.normal(size=case.horizon))
        level = 2 * (level - level.min()) / np.ptp(level) - 1
    else:
        level = np.sign(rounds - rng.uniform(0.02, 0.6) * case.horizon)
    case.move(rng.choice([-1, 1]) * rng.uniform(0.3, 1) * level[:, None])
    case.details.append(f"{way} of {period:.0f}" if way in ("cycle", "flips") else str(way))


def _typos(case, rng):
    rounds = [int(_log_uniform(rng, 1, case.horizon)) - 1 for _ in range(rng.choice([1, 1, 2, 4]))]
    case.reported[rounds], case.tells_range = TYPO, False
    case.details.append("at " + " ".join(map(str, sorted(rounds))))


def _delays(case, rng):
    case.delay = round(_log_uniform(rng, 10, case.horizon / 8))
    case.details.append(f"of {case.delay}")


def _batches(case, rng):
    case.batch = 1000


def _useless_features(case, rng):
    numbers = rng.normal(size=(rng.integers(1, 6), case.horizon))
    case.contexts = {f"x{n}": column for n, column in enumerate(numbers)}
    if rng.random() < 0.5:
        case.contexts["region"] = rng.integers(4, size=case.horizon).astype(str)


def _deciding_features(case, rng):
    """The best arm depends on a category, or on numbers. Some features matter to no arm."""
    _useless_features(case, rng)
    arms, strength = len(case.graph), rng.uniform(0.25, 0.7)
    if rng.random() < 0.5:  # The arms differ in nothing else.
        case.means[:] = min(case.means.mean(), 0.9 * case.noise.min() if case.seed % 5 < 3 else 1)
    if rng.random() < 0.5 and case.kind != "units change":
        kinds = rng.integers(2, 6)
        visitors = rng.integers(kinds, size=case.horizon)
        case.contexts["visitor"] = visitors.astype(str)
        case.move(strength * rng.normal(size=(kinds, arms))[visitors].clip(-1.5, 1.5))
        case.details.append(f"{kinds} kinds of visitor")
    else:
        case.move(strength * np.outer(case.contexts["x0"], rng.normal(size=arms)).clip(-2, 2))


def _units_change(case, rng):
    _deciding_features(case, rng)
    start, factor = int(rng.uniform(0.1, 0.5) * case.horizon), rng.choice([1e-3, 0.1, 60, 1000])
    column = case.contexts["x0"] + rng.choice([0, 5])
    case.contexts["x0"] = np.where(np.arange(case.horizon) < start, column, factor * column)
    case.details.append(f"by {factor:g}")


def _many_levels(case, rng):
    """A customer's number, with thousands of values and no effect."""
    _deciding_features(case, rng)
    customers = rng.zipf(1.1, case.horizon) % 5000
    case.contexts = {"customer": customers.astype(str), **case.contexts}


def _features_and_faults(case, rng):
    _deciding_features(case, rng)
    fault = (_outages, _shared_level, _typos, _delays)[rng.integers(4)]
    case.details.append(fault.__name__.strip("_").replace("_", " "))
    fault(case, rng)


PLAIN = {
    "none": _nothing,
    "outages": _outages,
    "shared level": _shared_level,
    "typos": _typos,
    "delays": _delays,
    "batches": _batches,
}
WITH_FEATURES = {
    "useless features": _useless_features,
    "deciding features": _deciding_features,
    "units change": _units_change,
    "many levels": _many_levels,
    "features and faults": _features_and_faults,
}
KINDS = PLAIN | WITH_FEATURES


def case_of(kind, seed):
    rng = np.random.default_rng([zlib.crc32(kind.encode()), seed])
    case = _steady(kind, seed, rng)
    KINDS[kind](case, rng)
    return case

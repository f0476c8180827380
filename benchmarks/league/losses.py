"""The kinds of loss in the league. All lie in [0, 1]."""

from typing import NamedTuple

import numpy as np

import graphbandits as gb


class SharedShock(NamedTuple):
    """Each round, all arms move by one shock, in proportion to their loadings."""

    means: np.ndarray
    loadings: np.ndarray
    own_noise: float
    shock: np.ndarray

    def advance(self, t, rng):
        self.shock[0] = 2.0 * rng.uniform() - 1.0

    def loss(self, t, arm, rng):
        noise = self.loadings[arm] * self.shock[0] + self.own_noise * (2.0 * rng.uniform() - 1.0)
        return self.means[arm] + noise


class SharedCoin(NamedTuple):
    """Bernoulli losses, most of which are settled by one uniform number for all arms."""

    means: np.ndarray
    sharing: float
    coin: np.ndarray

    def advance(self, t, rng):
        self.coin[0] = rng.uniform()

    def loss(self, t, arm, rng):
        coin = self.coin[0] if rng.uniform() < self.sharing else rng.uniform()
        return 1.0 if coin < self.means[arm] else 0.0


class Pareto(NamedTuple):
    """A base, plus or minus a Pareto draw of index 2.2 that is capped at `cap` times its scale."""

    bases: np.ndarray
    scales: np.ndarray
    cap: float
    upward: float

    def loss(self, t, arm, rng):
        size = min((1.0 - rng.uniform()) ** (-1 / 2.2) - 1.0, self.cap) * self.scales[arm]
        return self.bases[arm] + (size if rng.uniform() < self.upward else -size)


class Drift(NamedTuple):
    """Means that walk, or follow waves, from 0.15 to 0.85. Without `noise`, coins are tossed."""

    means: np.ndarray
    step: float
    speeds: np.ndarray
    phases: np.ndarray
    noise: float

    def advance(self, t, rng):
        for arm in range(len(self.means)):
            if self.step > 0.0:
                self.means[arm] = min(max(self.means[arm] + self.step * rng.normal(), 0.15), 0.85)
            else:
                self.means[arm] = 0.5 + 0.35 * np.sin(self.speeds[arm] * t + self.phases[arm])

    def mean(self, t, arm):
        return self.means[arm]

    def loss(self, t, arm, rng):
        if self.noise > 0.0:
            return self.means[arm] + self.noise * (2.0 * rng.uniform() - 1.0)
        return 1.0 if rng.uniform() < self.means[arm] else 0.0


class Punisher(NamedTuple):
    """An adversary that adds to an arm's chance of loss as that arm was played of late."""

    means: np.ndarray
    habits: np.ndarray
    memory: float

    def loss(self, t, arm, rng):
        return 1.0 if rng.uniform() < self.means[arm] + self.habits[arm] else 0.0

    def react(self, t, played):
        for arm in range(len(self.habits)):
            self.habits[arm] += (0.6 * (arm == played) - self.habits[arm]) / self.memory


class Made(gb.envs.Environment):
    def __init__(self, graph, make, means=None, coins=False):
        super().__init__(graph)
        self.make, self.mean_losses, self.coins = make, means, coins

    def start(self, rng):
        return self.make(rng)


def spread(graph, horizon, rng):
    return gb.envs.Bernoulli(rng.uniform(0.1, 0.9, len(graph)), graph)


def needle(graph, horizon, rng):
    means = np.full(len(graph), 0.5)
    means[rng.integers(1, len(graph))] = 0.35
    return gb.envs.Bernoulli(means, graph)


def rare_wins(graph, horizon, rng):
    return gb.envs.Bernoulli(1 - rng.beta(2, 40, len(graph)), graph)


def rare_losses(graph, horizon, rng):
    return gb.envs.Bernoulli(rng.beta(2, 80, len(graph)), graph)


def noisy_normal(graph, horizon, rng):
    return gb.envs.Gaussian(rng.normal(0.5, 0.04, len(graph)), graph, sd=0.1, cutoff=3)


def shared_shock(graph, horizon, rng):
    means, loadings = rng.uniform(0.42, 0.58, len(graph)), rng.uniform(0.3, 0.35, len(graph))
    return Made(graph, lambda _: SharedShock(means, loadings, 0.05, np.zeros(1)), means)


def shared_coin(graph, horizon, rng):
    means = rng.uniform(0.25, 0.75, len(graph))
    return Made(graph, lambda _: SharedCoin(means, 0.9, np.zeros(1)), means, coins=True)


def smooth(graph, horizon, rng):
    """Arms with close numbers have close means."""
    curve = np.cumsum(rng.normal(size=len(graph)))
    return gb.envs.Bernoulli(0.2 + 0.6 * (curve - curve.min()) / np.ptp(curve), graph)


def quiet(graph, horizon, rng):
    return gb.envs.Gaussian(rng.uniform(0.1, 0.9, len(graph)), graph, sd=0.02)


def quiet_and_close(graph, horizon, rng):
    sd = rng.uniform(0.005, 0.05, len(graph))
    return gb.envs.Gaussian(rng.uniform(0.4, 0.6, len(graph)), graph, sd=sd)


def wild_both_ways(graph, horizon, rng):
    means, scales = rng.uniform(0.4, 0.6, len(graph)), np.full(len(graph), 0.04)
    return Made(graph, lambda _: Pareto(means, scales, 10.0, 0.5), means)


def wild_upward(graph, horizon, rng):
    """The arm that is usually best need not be best on average."""
    bases, scales = rng.uniform(0, 0.1, len(graph)), rng.uniform(0.005, 0.06, len(graph))
    means = bases + scales * (1 - 16**-1.2) / 1.2
    return Made(graph, lambda _: Pareto(bases, scales, 15.0, 1.0), means)


def _drift(graph, step, horizon, noise):
    def make(rng):
        k = len(graph)
        speeds, phases = rng.uniform(2, 8, k) / horizon, rng.uniform(0, 7, k)
        return Drift(rng.uniform(0.15, 0.85, k), step, speeds, phases, noise)

    return Made(graph, make, coins=not noise)


def walking_coins(graph, horizon, rng):
    return _drift(graph, 0.5 / np.sqrt(horizon), horizon, 0.0)


def waves(graph, horizon, rng):
    return _drift(graph, 0.0, horizon, 0.1)


def walks(graph, horizon, rng):
    return gb.envs.RandomWalk(graph, step=0.01)


def all_switch(graph, horizon, rng):
    return gb.envs.Switching(rng.uniform(0.1, 0.9, (4, len(graph))), graph, every=horizon // 4)


def best_moves(graph, horizon, rng):
    means = np.full((3, len(graph)), 0.6)
    means[range(3), rng.choice(len(graph), 3, replace=False)] = 0.3
    return gb.envs.Switching(means, graph, every=horizon // 3 + 1)


def newcomer(graph, horizon, rng):
    """The best arm stays as it is, but a poor one overtakes it."""
    means = np.tile(rng.uniform(0.4, 0.8, len(graph)), (2, 1))
    means[1, means[0].argmax()] = 0.15
    return gb.envs.Switching(means, graph, every=horizon // 2)


def trap(graph, horizon, rng):
    """The best arm overall is the worst for the first fifth."""
    means = np.full((5, len(graph)), 0.5)
    means[:, rng.integers(1, len(graph))] = [0.9, 0.1, 0.1, 0.1, 0.1]
    return gb.envs.Switching(means, graph, every=horizon // 5)


def barely_best(graph, horizon, rng):
    """The lower bound's construction: one arm is better by as much as cannot be told in time."""
    means = np.full(len(graph), 0.5)
    weak = graph.observability == "weak"
    gap = 0.5 * horizon ** (-1 / 3) if weak else 0.5 * np.sqrt(len(graph) / horizon)
    means[rng.integers(1, len(graph))] -= min(gap, 0.25)
    means[0] = 1 if weak else means[0]
    return gb.envs.Bernoulli(means, graph)


def leader_bait(graph, horizon, rng):
    """Two arms take turns to lose, so that whichever leads loses next. The rest lose more."""
    means = np.full((2, len(graph)), 0.75)
    means[:, rng.choice(len(graph), 2, replace=False)] = np.eye(2)
    return gb.envs.Switching(means, graph, every=1)


def _punisher(graph, memory, rng):
    means = rng.uniform(0.1, 0.3, len(graph))
    return Made(graph, lambda _: Punisher(means, np.zeros(len(graph)), memory), coins=True)


def punish_last(graph, horizon, rng):
    return _punisher(graph, 1.0, rng)


def punish_habit(graph, horizon, rng):
    return _punisher(graph, 30.0, rng)

"""The learners' formulas in plain NumPy, with nothing shared with the product.

A graph is a 0/1 matrix whose entry (i, j) says that playing i reveals j.
"""

from math import comb, inf, log, sqrt

import numpy as np
from scipy.optimize import linprog


def exponential_weights(rate, totals):
    weights = np.exp(-rate * (totals - totals.min()))
    return weights / weights.sum()


class ExponentialWeights:
    """Subclasses give the rate, and may give a mixing weight or an offset."""

    def __init__(self, arms, horizon=None, rate=None):
        self.k, self.horizon, self.option = arms, horizon if rate is None else None, rate
        self.totals = np.zeros(arms)
        self.q_sum = 0.0
        self.eta = np.inf
        self.explore = np.full(arms, 1 / arms)

    def mixing(self, t):
        return 0.0

    def offset(self):
        return 0.0

    def distribution(self, t):
        wanted = self.option if isinstance(self.option, float) else self.rate(t)
        if not self.in_epochs or self.eta > wanted * 2**0.25:
            self.eta = wanted
        gamma = self.mixing(t)
        return (1 - gamma) * exponential_weights(self.eta, self.totals) + gamma * self.explore

    @property
    def in_epochs(self):
        return self.option == "epochs" or self.horizon is not None

    def clock(self, t):
        return max(t, self.horizon or 1)

    def update(self, p, offset, played, graph, losses):
        seen_with = p @ graph + offset
        self.totals += graph[played] * losses / np.where(graph[played], seen_with, 1)
        if graph.diagonal().all():
            self.q_sum += 1 / seen_with[played] if self.in_epochs else (p / seen_with).sum()


class Hedge(ExponentialWeights):
    def rate(self, t):
        return sqrt(8 * log(self.k) / self.clock(t)) if self.horizon else 2 * sqrt(log(self.k) / t)

    def update(self, p, offset, played, graph, losses):
        self.totals += losses


class Exp3(ExponentialWeights):
    def __init__(self, arms, horizon=None, rate=None, mixing=0.0):
        super().__init__(arms, horizon, rate)
        self.mixing = lambda t: mixing

    def rate(self, t):
        return sqrt((2 if self.horizon else 1) * log(self.k) / (self.k * self.clock(t)))

    def update(self, p, offset, played, graph, losses):
        self.totals[played] += losses[played] / p[played]


class Exp3SET(ExponentialWeights):
    def __init__(self, arms, horizon=None, rate=None, acyclic=None):
        super().__init__(arms, horizon, rate)
        self.acyclic = acyclic

    def rate(self, t):
        if self.horizon:
            return sqrt(2 * log(self.k) / (self.acyclic * self.clock(t)))
        return sqrt(log(self.k) / (self.k + self.q_sum))


class Exp3IX(ExponentialWeights):
    def __init__(self, arms, rate=None, gamma=None):
        super().__init__(arms, None, rate)
        self.gamma = gamma

    def rate(self, t):
        return sqrt(log(self.k) / (self.k + self.q_sum))

    def offset(self):
        return self.eta if self.gamma is None else self.gamma


class StrongExp3G(ExponentialWeights):
    def __init__(self, arms, horizon, rate, alpha, self_loops):
        super().__init__(arms, horizon, rate)
        self.alpha, self.self_loops = alpha, self_loops

    def mixing(self, t):
        return min(1 / sqrt(self.alpha * self.clock(t)), 1 / 2)

    def rate(self, t):
        return 2 * self.mixing(t) if self.self_loops else self.mixing(t) / 2


class WeakExp3G(ExponentialWeights):
    def __init__(self, arms, horizon, rate, explorers):
        super().__init__(arms, horizon, rate)
        self.delta = len(explorers)
        self.explore = np.isin(np.arange(arms), explorers) / self.delta

    def mixing(self, t):
        return min((self.delta * log(self.k) / self.clock(t)) ** (1 / 3), 1 / 2)

    def rate(self, t):
        return self.mixing(t) ** 2 / self.delta


class CliqueExp3G(ExponentialWeights):
    def rate(self, t):
        return min(sqrt(log(self.k) / (2 * self.clock(t))), 1 / 4)

    def mixing(self, t):
        return 2 * self.rate(t)


class HighProbabilityExp3IX(ExponentialWeights):
    def __init__(self, arms, horizon, rate, alpha=None):
        super().__init__(arms, horizon, rate)
        self.alpha = alpha

    def rate(self, t):
        k, t = self.k, self.clock(t)
        if self.alpha is None:
            return sqrt((2 if self.horizon else 1) * log(k) / (k * t))
        return sqrt(log(k) / (2 * self.alpha * t * log(k * t)))

    def offset(self):
        return self.eta / 2


class FixedShare(ExponentialWeights):
    """Exp3-SET at a constant rate, which keeps the distribution itself."""

    def __init__(self, arms, eta, share, own_arm_only=False):
        super().__init__(arms)
        self.eta, self.share, self.p = eta, share, np.full(arms, 1 / arms)
        self.own_arm_only = own_arm_only

    def distribution(self, t):
        return self.p

    def update(self, p, offset, played, graph, losses):
        graph = np.eye(self.k) if self.own_arm_only else graph
        u = p * np.exp(-self.eta * graph[played] * losses / (p @ graph))
        self.p = (1 - self.share) * u / u.sum() + self.share / self.k


# The learners below are told each round by `plan(t, graph)`, which returns the distribution, and
# `learn(played, graph, seen, values)`. A graph may hold weights; `seen` marks what was revealed.


class AdaHedge:
    def __init__(self, arms):
        self.totals, self.gap = np.zeros(arms), 0.0

    def mix(self, eta):
        """The distribution, and the cumulative mix loss."""
        least = self.totals.min()
        weights = self.totals == least if eta == inf else np.exp(-eta * (self.totals - least))
        return weights / weights.sum(), least - log(weights.mean()) / eta

    def plan(self, t, graph):
        self.eta = log(len(self.totals)) / self.gap if self.gap else inf
        self.p, self.mixed = self.mix(self.eta)
        return self.p

    def learn(self, played, graph, seen, values):
        estimates = seen * values / np.where(seen, self.p @ graph, 1)
        self.totals += estimates
        self.gap += max(0, self.p @ estimates - (self.mix(self.eta)[1] - self.mixed))


class Adaptive:
    """η = √(ln K / (c (K + Σ Q))) and γ = b η. `parts` gives the numerators and denominators."""

    def __init__(self, arms, parts, c=1, b=0):
        self.totals, self.q_sum, self.parts, self.c, self.b = np.zeros(arms), arms, parts, c, b

    def plan(self, t, graph):
        self.eta = sqrt(log(len(self.totals)) / (self.c * self.q_sum))
        self.p = exponential_weights(self.eta, self.totals)
        return self.p

    def learn(self, played, graph, seen, values):
        above, below = self.parts(self.p, played, graph)
        self.totals += seen * above * values / (below + self.b * self.eta)
        self.q_sum += (self.p / (below + self.b * self.eta)).sum()


def basic(p, played, s):
    return 1, p @ s


def wix(p, played, s):
    return s[played], p @ s**2


def ixt(threshold):
    return lambda p, played, s: (s[played] >= threshold, p @ (s * (s >= threshold)))


def ixb(threshold):
    return lambda p, played, s: (s[played] >= threshold, p @ (s >= threshold))


def known_r(r):
    return lambda p, played, graph: (1, p + (1 - p) * r)


def resampling_survival(p, others):
    """P(G > k) for k = 1, 2, …, given which of the other arms were observed."""
    m, n = len(others), int(others.sum())
    return np.array([(1 - p) ** k * comb(m - k, n) / comb(m, n) for k in range(1, m + 1)])


class Exp3Res:
    """It is given the random stream, so that it makes the very draws that the learner does."""

    def __init__(self, arms, rng):
        self.k, self.totals, self.moment, self.rng = arms, np.zeros(arms), arms**2, rng

    def plan(self, t, graph):
        self.rng.uniform()  # The draw of the arm.
        self.p = exponential_weights(sqrt(log(self.k) / self.moment), self.totals)
        return self.p

    def learn(self, played, graph, seen, values):
        for arm in np.flatnonzero(seen):
            survival = resampling_survival(self.p[arm], np.delete(seen, [arm, played]))
            steps = min(1 + (survival > self.rng.uniform()).sum(), self.k - 1)
            self.totals[arm] += steps * values[arm]
            self.moment += self.p[arm] * (steps * values[arm]) ** 2


def greedy_set(graph, needy):
    chosen, needy = np.zeros(len(graph), bool), needy.copy()
    while needy.any():
        arm = (graph @ needy).argmax()
        chosen[arm] = True
        needy &= graph[arm] == 0
    return chosen


def widest_distribution(graph, tilt=0.0):
    """s and v. `tilt` adds to the objective, to tell whether s is the only solution."""
    k = len(graph)
    objective = np.append(np.zeros(k) + tilt, -1)
    short = np.hstack([-graph.T, np.ones((k, 1))])
    x = linprog(objective, short, np.zeros(k), [[1] * k + [0]], [1]).x
    return x[:k], x[k]


class ELP:
    """With a `risk` it is ELP.P."""

    def __init__(self, arms, horizon, m, risk=None):
        self.k, self.horizon, self.m, self.risk = arms, horizon, m, risk
        self.gains, self.solved = np.zeros(arms), {}

    def plan(self, t, graph):
        k, m, t = self.k, self.m, max(t, self.horizon or 1)
        eta, self.beta = min(sqrt(log(k) / (3 * m * t)), 1 / (2 * m)), 0
        if self.risk:
            ratio = 2 * sqrt(log(5 * k / self.risk) / log(k))
            eta = sqrt(sqrt(log(5 * k / self.risk) * log(k)) / (6 * m * t))
            eta = min(eta, 1 / (3 * m), 1 / (4 * ratio))
            self.beta = eta * ratio
        if graph.tobytes() not in self.solved:
            self.solved[graph.tobytes()] = widest_distribution(graph)
        s, v = self.solved[graph.tobytes()]
        gamma = (1 + self.beta) * eta / v
        self.p = (1 - gamma) * exponential_weights(eta, -self.gains) + gamma * s
        return self.p

    def learn(self, played, graph, seen, values):
        self.gains += (seen * (1 - values) + self.beta) / (self.p @ graph)


class Exp3DOM:
    def __init__(self, arms, mixing=None):
        self.k, self.mixing = arms, mixing
        copies = int(np.log2(arms)) + 1
        self.weights, (self.levels, self.sums) = np.ones((copies, arms)), np.zeros((2, copies))

    def plan(self, t, graph):
        chosen = greedy_set(graph, np.ones(self.k, bool))
        b = self.b = int(np.log2(chosen.sum()))
        gamma = self.gamma = self.mixing or min(sqrt(2**b * log(self.k) / 2 ** self.levels[b]), 0.5)
        self.p = (1 - gamma) * self.weights[b] / self.weights[
            b
        ].sum() + gamma * chosen / chosen.sum()
        return self.p

    def learn(self, played, graph, seen, values):
        b, seen_with = self.b, self.p @ graph
        self.weights[b] *= np.exp(-self.gamma * seen * values / seen_with / 2**b)
        self.sums[b] += 1 + (self.p / seen_with).sum() / 2 ** (b + 1)
        if not self.mixing and self.sums[b] > 2 ** self.levels[b]:
            self.weights[b], self.sums[b], self.levels[b] = 1, 0, self.levels[b] + 1


class FollowingExp3G:
    def __init__(self, arms, horizon, delta):
        self.totals, self.horizon, self.delta = np.zeros(arms), horizon, delta

    def plan(self, t, graph):
        chosen = greedy_set(graph, graph.diagonal() == 0)
        explore = chosen / chosen.sum() if chosen.any() else 1 / len(graph)
        gamma = min((self.delta * log(len(graph)) / (self.horizon or t)) ** (1 / 3), 1 / 2)
        q = exponential_weights(gamma**2 / self.delta, self.totals)
        self.p = (1 - gamma) * q + gamma * explore
        return self.p

    def learn(self, played, graph, seen, values):
        self.totals += seen * values / (self.p @ graph)


def ucb_candidates(t, counts, totals, exploration):
    if not counts.all():
        return np.flatnonzero(counts == 0)
    index = totals / counts - np.sqrt(exploration * log(t) / counts)
    return np.flatnonzero(index <= index.min() + 1e-13)


class BetaThompson:
    """It is given the random stream, so that it makes the very draws that the learner does."""

    def __init__(self, arms, rng):
        self.n, self.s, self.rng = np.zeros(arms), np.zeros(arms), rng

    def choose(self):
        return np.argmin([self.rng.beta(1 + s, 1 + n - s) for n, s in zip(self.n, self.s)])

    def observe(self, arm, loss):
        self.n[arm] += 1
        self.s[arm] += self.rng.uniform() < loss


class GaussianThompson:
    def __init__(self, arms, rng):
        self.seen, self.rng = [[] for _ in range(arms)], rng

    def choose(self):
        draws = np.full(len(self.seen), -np.inf)
        for arm, losses in enumerate(self.seen):
            if (n := len(losses)) >= 2:
                chi_square = 2 * self.rng.gamma((n - 1) / 2)
                student = self.rng.normal() / sqrt(chi_square / (n - 1))
                draws[arm] = np.mean(losses) + np.std(losses, ddof=1) / sqrt(n) * student
        tied = np.flatnonzero(draws == draws.min())
        return tied[self.rng.below(len(tied))] if len(tied) > 1 else tied[0]

    def observe(self, arm, loss):
        self.seen[arm].append(loss)

"""`Auto` and the plain rules on a case, each told only what its own action showed."""

import datetime
import math

import numpy as np

import graphbandits as gb
from graphbandits.problems import Approve, Bid, Price, Reserve, Stock, Timeout

from .cases import Case

_NO_TERMS = np.zeros(0)
_DATES = [[datetime.date(2025, 1, 6) + datetime.timedelta(day)] for day in range(1000)]


def outcome_of(problem, action, value):
    match problem:
        case Stock():
            return {"sold": min(action, value)}
        case Price():
            return {"bought": value >= action}
        case Bid():
            return {"won": True} if action >= value else {"won": False, "rival": value}
        case Timeout():
            return {"elapsed": min(action, value), "finished": value <= action}
        case Reserve():
            return {"bids": [each for each in value if each >= action]}
    return {"good": bool(value)} if action else {}


class AgentPlayer:
    def __init__(self, problem, learner, seed):
        self.is_dated = isinstance(problem, Stock)
        self.agent = gb.Agent(problem, learner, seed=seed, features=int(self.is_dated))
        self.problem, self.made = problem, {}

    def learn(self, values):
        played = [2 * value + 1 for value in values]
        self.agent.learn(played, sold=values, contexts=_DATES[: len(values)])

    def choose(self, t):
        self.made[t] = decision = self.agent.choose(_DATES[t] if self.is_dated else None)
        return decision.arm

    def update(self, t, action, value):
        self.agent.update(self.made.pop(t), **outcome_of(self.problem, action, value))


class SameWeekday:
    """The critical quantile of that weekday's last eight days, by Kaplan and Meier's estimate.

    If too many sold out to tell, it stocks a quarter more than the most, and one more. It never
    stocks nothing on a weekday twice running, since it would then never learn again.
    """

    def __init__(self, problem):
        self.levels, self.ratio = problem.amounts, 1 - problem.cost / problem.price
        self.seen, self.last = [[] for _ in range(7)], [1] * 7

    def learn(self, values):
        for t, value in enumerate(values):
            self.update(t, math.inf, value)

    def choose(self, t):
        seen = sorted(self.seen[t % 7][-8:] or [day[-1] for day in self.seen if day])
        wanted, left = (1.25 * seen[-1][0] + 1 if seen else self.levels[-1] / 4), 1.0
        for place, (sold, sold_out) in enumerate(seen):
            left *= 1 - (not sold_out) / (len(seen) - place)
            if 1 - left >= self.ratio - 1e-9:
                wanted = sold
                break
        arm = min(int(self.levels.searchsorted(wanted)), len(self.levels) - 1)
        self.last[t % 7] = arm = arm or int(not self.last[t % 7])
        return self.levels[arm]

    def update(self, t, action, value):
        if action:
            self.seen[t % 7].append((min(action, value), value >= action))


class BetaThompson:
    """Each price, or approving, has a chance of success of its own."""

    def __init__(self, problem, seed):
        self.amounts, self.rng = problem.amounts.tolist(), np.random.default_rng(seed)
        self.counts = np.ones((2, len(self.amounts)))
        self.lost, self.won = (
            np.array([problem.rules.payoff(a, value, _NO_TERMS, 0) for a in self.amounts])
            for value in (-1.0, math.inf)
        )

    def choose(self, t):
        chances = self.rng.beta(self.counts[1], self.counts[0])
        return self.amounts[(self.lost + chances * (self.won - self.lost)).argmax()]

    def update(self, t, action, value):
        self.counts[int(value >= action), self.amounts.index(action)] += 1


def plain_player(problem, seed):
    if isinstance(problem, Stock):
        return SameWeekday(problem)
    if isinstance(problem, Price | Approve):
        return BetaThompson(problem, seed)
    return AgentPlayer(problem, gb.KaplanMeier(), seed)


def payoff(problem, action, value):
    values = value if isinstance(value, list) else [value]
    return sum(problem.rules.payoff(action, v, _NO_TERMS, place) for place, v in enumerate(values))


def values_of(case: Case, run: int):
    """The true values and those reported. A typo moves the decimal point, or loses the sales."""
    rng = np.random.default_rng(run)
    values = case.draw(rng).astype(float)
    slips = rng.choice(
        [0.0, 100.0] if isinstance(case.problem, Stock) else [0.01, 100.0], len(values)
    )
    factors = np.where(rng.random(len(values)) < case.typos, slips, 1.0)
    return values.tolist(), (values.T * factors).T.tolist()


def earned(case: Case, player, run: int) -> float:
    (values, reported), actions, told = values_of(case, run), {}, case.history
    if case.history:
        player.learn(reported[: case.history])
    for t in range(case.history, len(values)):
        actions[t] = player.choose(t)
        while told <= t - case.delay and (t + 1) % case.batch == 0:
            player.update(told, actions[told], reported[told])
            told += 1
    return sum(payoff(case.problem, float(action), values[t]) for t, action in actions.items())


def knowing(case: Case) -> float:
    """The size of what knowing each value beforehand would earn."""
    totals = []
    for run in range(3):
        env = gb.envs.Replay(case.problem, values_of(case, run)[0][case.history :])
        found = gb.compare(gb.Fixed(env.graph.arms[0]), env, runs=1, against="best_each_round")
        totals.append(found.regret[0, 0, -1] - found.loss[0, 0, -1])
    return abs(float(np.mean(totals)))


def auto_totals(case: Case, runs: int, learner=None) -> np.ndarray:
    return np.array([earned(case, AgentPlayer(case.problem, learner, n), n) for n in range(runs)])


def plain_totals(case: Case, runs: int) -> np.ndarray:
    return np.array([earned(case, plain_player(case.problem, n), n) for n in range(runs)])

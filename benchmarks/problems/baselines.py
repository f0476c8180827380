"""What practitioners use for prices, reserves and timeouts, beside the library's own baselines."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import graphbandits as gb
from graphbandits.problems import Bid, Price, Reserve, Stock

OWN_RATE, KL_BOUND, ISOTONIC, LOGISTIC = range(4)


@dataclass(frozen=True)
class SaleRates(gb.Learner):
    """Maximises margin × a sale rate, which comes from one of four rules.

    Thompson sampling or KL-UCB on each price's own rate; an isotonic curve, with a random price in
    a share t^(−1/3)/2 of the rounds; Thompson sampling on a logistic curve in the log price.
    """

    rule: int

    def start(self, setting):
        prices = setting.problem.amounts
        logs = np.log(prices)
        margins, scaled = prices - setting.problem.cost, (logs - logs.mean()) / logs.std()
        counts = [np.zeros(len(prices)) for _ in range(3)]
        return RateState(self.rule, margins, scaled, *counts, np.array([0.0, -1.0]))


class RateState(NamedTuple):
    rule: int
    margins: np.ndarray
    scaled: np.ndarray
    sales: np.ndarray
    offers: np.ndarray
    rates: np.ndarray
    curve: np.ndarray

    def choose(self, turn):
        arms = len(self.rates)
        if self.rule == ISOTONIC and turn.rng.uniform() < 0.5 * turn.t ** (-1 / 3):
            return turn.rng.below(arms)
        if self.rule == ISOTONIC:
            self.pool_violators()
        elif self.rule == LOGISTIC:
            self.draw_curve(turn.rng)
        for arm in range(arms * (self.rule <= KL_BOUND)):
            sales, offers = self.sales[arm], self.offers[arm]
            if self.rule == OWN_RATE:
                self.rates[arm] = turn.rng.beta(1 + sales, 1 + offers - sales)
            else:
                self.rates[arm] = self.kl_bound(sales, offers, math.log(turn.t))
        return int(np.argmax(self.margins * self.rates))

    def kl_bound(self, sales, offers, budget):
        rate = min(max(sales / max(offers, 1.0), 1e-9), 1 - 1e-9)
        low, high = rate, 1.0
        for _ in range(12):
            middle = (low + high) / 2
            divergence = rate * math.log(rate / middle)
            divergence += (1 - rate) * math.log((1 - rate) / (1 - middle))
            low, high = (middle, high) if offers * divergence <= budget else (low, middle)
        return low

    def pool_violators(self):
        """Each price starts with a tenth of an offer on a straight demand curve."""
        arms, blocks = len(self.rates), 0
        sales, offers, stops = np.empty(arms), np.empty(arms), np.empty(arms, np.int64)
        for arm in range(arms):
            sold, offered = self.sales[arm] + 0.1 * (1 - arm / arms), self.offers[arm] + 0.1
            while blocks and sales[blocks - 1] * offered < sold * offers[blocks - 1]:
                blocks -= 1
                sold, offered = sold + sales[blocks], offered + offers[blocks]
            sales[blocks], offers[blocks], stops[blocks] = sold, offered, arm + 1
            blocks += 1
        for block in range(blocks - 1, -1, -1):
            self.rates[: stops[block]] = sales[block] / offers[block]

    def draw_curve(self, rng):
        """One Newton step on all the data, then a draw from Laplace's approximation."""
        x, curve = self.scaled, self.curve
        rates = 1 / (1 + np.exp(-curve[0] - curve[1] * x))
        errors, weights = self.sales - self.offers * rates, self.offers * rates * (1 - rates)
        g0, g1 = errors.sum() - 0.05 * curve[0], (errors * x).sum() - 0.05 * (curve[1] + 1)
        a, b, c = weights.sum() + 0.05, (weights * x).sum(), (weights * x * x).sum() + 0.05
        curve[0] += min(max((c * g0 - b * g1) / (a * c - b * b), -1.0), 1.0)
        curve[1] += min(max((a * g1 - b * g0) / (a * c - b * b), -1.0), 1.0)
        slope = rng.normal() / math.sqrt(c - b * b / a)
        level = rng.normal() / math.sqrt(a) - b / a * slope
        self.rates[:] = 1 / (1 + np.exp(-curve[0] - level - (curve[1] + slope) * x))

    def update(self, feedback):
        self.offers[feedback.played] += 1
        self.sales[feedback.played] += feedback.high == math.inf


@dataclass(frozen=True)
class LoggedBids(gb.Learner):
    """The best reserve on the bids of a slice of traffic with no reserve, a share t^(−1/3)."""

    def start(self, setting):
        return LoggedState(np.zeros(setting.arms))


class LoggedState(NamedTuple):
    losses: np.ndarray

    def choose(self, turn):
        return 0 if turn.rng.uniform() < turn.t ** (-1 / 3) else int(np.argmin(self.losses))

    def update(self, feedback):
        if feedback.played == 0:
            self.losses[:] += feedback.losses


@dataclass(frozen=True)
class Percentile(gb.Learner):
    """One step above the 99th percentile of the runs that finished, after 20 at the top limit."""

    def start(self, setting):
        return PercentileState(setting.problem.amounts, np.zeros(setting.arms))


class PercentileState(NamedTuple):
    limits: np.ndarray
    finished: np.ndarray

    def choose(self, turn):
        totals, top = np.cumsum(self.finished), len(self.limits) - 1
        return top if turn.t <= 20 else min(np.searchsorted(totals, 0.99 * totals[-1]) + 1, top)

    def update(self, feedback):
        if feedback.low == feedback.high:
            self.finished[np.searchsorted(self.limits, feedback.low)] += 1


def baselines_for(problem: gb.problems.Problem) -> list[gb.Learner]:
    if isinstance(problem, Price):
        names = ("own rates", "KL-UCB", "isotonic", "logistic")
        return [SaleRates(rule, name=name) for rule, name in enumerate(names)]
    if isinstance(problem, Stock):
        return [gb.KaplanMeier(), gb.GradientRule()]
    if isinstance(problem, Bid):
        return [gb.KaplanMeier()]
    return [gb.KaplanMeier(), LoggedBids() if isinstance(problem, Reserve) else Percentile()]

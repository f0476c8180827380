"""The plain rule that fits each case, and the regret of a learner on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import graphbandits as gb
from graphbandits._jit.calls import DONE, Call
from graphbandits.core.rng import new_rng


class RevenueState(NamedTuple):
    visits: np.ndarray
    sales: np.ndarray
    revenue: np.ndarray
    draws: np.ndarray

    def choose(self, turn):
        for arm in range(len(self.draws)):
            sales = self.sales[arm]
            rate = turn.rng.beta(1.0 + sales, 1.0 + self.visits[arm] - sales)
            self.draws[arm] = -rate * (1.0 + self.revenue[arm]) / turn.rng.gamma(2.0 + sales)
        return turn.available.lowest(self.draws, turn.rng)[0]

    def update(self, feedback):
        for n in range(len(feedback.arms)):
            arm, reward = feedback.arms[n], 1.0 - feedback.losses[n]
            self.visits[arm] += 1.0
            self.sales[arm] += reward > 0.0
            self.revenue[arm] += reward


@dataclass(frozen=True)
class RevenueThompson(gb.Learner):
    """A Beta rate of sales times an exponential sale's mean, whose prior has the true scale.

    Gaussian Thompson sampling would drop any arm whose first two visitors bought nothing.
    """

    needs = gb.Needs(loss_range=False)

    def start(self, setting):
        return RevenueState(*np.zeros((4, setting.arms)))


def plain_rule(case):
    if case.contexts:
        return gb.LinTS(check=False)
    if case.shape == "revenue":
        return RevenueThompson()
    return gb.ThompsonN("beta" if case.shape == "conversion" else "gaussian")


def plain_regrets(case, runs):
    return regrets(case, plain_rule(case), runs, has_range=True)


def regrets(case, learner, runs, has_range=None):
    """For each run."""
    env = case.env(case.tells_range if has_range is None else has_range)
    if case.batch:
        return np.array([_regret_in_batches(case, env, learner, run) for run in range(runs)])
    options = {"delay": case.delay, "tell_horizon": case.tells_horizon, "progress": False}
    return gb.compare(learner, env, runs=runs, checkpoints=1, **options).regret[0, :, -1]


def _fill(rewards, rng, table):
    for row in range(len(table)):
        for arm in range(table.shape[1]):
            table[row, arm] = rewards.loss(row + 1, arm, rng)
    return DONE


def _regret_in_batches(case, env, learner, run):
    """Through an agent, since a simulation has no batches."""
    table, played = np.zeros(case.means.shape), []
    Call(_fill, env.rewards, new_rng(1 + run * 2**40), table)()
    horizon = case.horizon if case.tells_horizon else None
    agent = gb.Agent(case.graph, learner, seed=run, loss_range=env.loss_range, horizon=horizon)
    for losses in np.split(table, case.horizon // case.batch):
        decisions = agent.choose_many(case.batch)
        agent.update_many(decisions, losses=losses)
        played += decisions.arms
    return float((case.means.max(axis=1) - case.means[np.arange(case.horizon), played]).sum())

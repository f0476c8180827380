import numpy as np
import pytest

import graphbandits as gb
from graphbandits.simulate.replay import default_levels

STOCK = gb.problems.Stock(levels=[0, 2, 5, 9], price=5, cost=3, salvage=1)
DEMAND = np.random.default_rng(0).negative_binomial(5, 0.25, 1500)


def profit(level, demand):
    return 5 * min(level, demand) + 1 * max(level - demand, 0) - 3 * level


def stocked(agent, demands):
    levels = []
    for demand in demands:
        decision = agent.choose()
        agent.update(decision, sold=min(demand, decision.arm))
        levels.append(decision.arm)
    return levels


@pytest.mark.parametrize("learner", [gb.Auto(), gb.Exp3IX(), gb.UCB(), gb.ThompsonN("gaussian")])
def test_demand_above_the_stock_changes_nothing(learner):
    levels = np.array(stocked(gb.Agent(STOCK, learner, seed=0), DEMAND[:300] % 12))
    demand = np.where(DEMAND[:300] % 12 >= levels, 999, DEMAND[:300] % 12)
    summary = gb.compare(learner, gb.envs.Replay(STOCK, demand), runs=1, seed=0).summary()
    assert summary["profit"][0] == sum(map(profit, levels, demand))


@pytest.mark.parametrize("cost", [1, 3, 4.5])
@pytest.mark.parametrize("levels", [range(81), [5, 8, 14, 22, 60], np.linspace(0, 300, 1001)])
def test_auto_comes_close_to_the_best_level(cost, levels):
    env = gb.envs.Replay(gb.problems.Stock(levels, 5, cost), DEMAND)
    summary = gb.compare(gb.Auto(), env, runs=5).summary().iloc[0]
    assert summary["regret"] < 0.05 * (5 - cost) * DEMAND.sum()


def test_auto_recovers_after_a_closure_and_follows_growth():
    agent = gb.Agent(gb.problems.Stock(range(101), 5, 3), seed=0)
    levels = stocked(agent, [20] * 200 + [0] * 200 + [70] * 400)
    assert [np.median(levels[end - 20 : end]) for end in (200, 400, 800)] == [20, 0, 70]


def test_levels_are_sorted_and_keep_their_type():
    stock = gb.problems.Stock([20, 0, 7.5], price=2, cost=1)
    assert stock.graph.reveals(20) == stock.levels == (0, 7.5, 20)


@pytest.mark.parametrize(
    ("demand", "levels"),
    [
        ([3, 1], [0, 1, 2, 3]),
        ([8714], list(range(0, 8801, 100))),
        ([0.3], [n / 200 for n in range(61)]),
    ],
)
def test_default_levels(demand, levels):
    assert default_levels(demand) == levels


def test_an_outlier_does_not_make_the_default_levels_coarse():
    assert default_levels([20] * 99 + [5000]) == list(range(81))
    assert default_levels([20] * 97 + [5000] * 3, served=0.99)[-1] == 5000


@pytest.mark.parametrize("cost", [4, 4.9])
def test_auto_climbs_coarse_levels_on_a_thin_margin(cost):
    env = gb.envs.Replay(gb.problems.Stock([0, 10, 20, 40], 5, cost), [100] * 1000)
    assert gb.compare([gb.Auto()], env).summary()["profit"][0] > 0.9 * 40_000 * (5 - cost)

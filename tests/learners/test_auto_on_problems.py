"""`Auto` and the practitioner's rules, on problems with a hidden value."""

import math

import numpy as np
import pandas as pd
import pytest
from problem_cases import CASES, play

import graphbandits as gb
from graphbandits.learners.auto.censored.regression import RegressionParams, new_regression
from graphbandits.learners.base import Setting
from graphbandits.problems import Approve, Bid, Dose, Price, Reserve, Stock, Timeout
from graphbandits.theory.fit import fits

each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
DEMAND = np.random.default_rng(0).negative_binomial(5, 0.25, 1500)


def earned(learner, env, runs=3):
    return -gb.compare(learner, env, runs=runs).loss[0, :, -1].mean()


def best_fixed(env):
    results = gb.compare(gb.Fixed(env.graph.arms[0]), env, runs=1)
    return results.regret[0, 0, -1] - results.loss[0, 0, -1]


def stocked(agent, demands):
    return play(agent, CASES["stock"], demands)


@each_case
def test_no_choice_depends_on_what_is_hidden_or_still_to_come(case):
    values, rng = case.history(150), np.random.default_rng(1)
    setting = Setting(case.problem.graph, None, case.problem)
    rules = [gb.KaplanMeier(), gb.GradientRule()] * case.problem.shows_values
    for learner in [gb.Auto(), gb.Exp3IX(), gb.UCB(), *(r for r in rules if fits(r, setting))]:
        actions = play(gb.Agent(case.problem, learner, seed=3), case, values)
        alike = [
            [other for other in case.values if case.outcome(a, other) == case.outcome(a, value)]
            for a, value in zip(actions, values)
        ]
        others = [[v for v in each if v != value] or each for each, value in zip(alike, values)]
        other_values = [each[rng.integers(len(each))] for each in others]
        assert other_values != values or getattr(case.problem, "shown", "") == "always"
        env = gb.envs.Replay(case.problem, other_values + case.history(50, seed=9))
        paid = gb.compare(learner, env, runs=1, seed=3, tell_horizon=False).loss[0, 0, :150]
        assert -paid == pytest.approx(np.cumsum(list(map(case.payoff, actions, values))))


@each_case
def test_auto_comes_close_to_the_best_action(case):
    env = gb.envs.Replay(case.problem, case.history(3000))
    worst = min(earned(gb.Fixed(arm), env, 1) for arm in env.graph.arms)
    assert best_fixed(env) - earned(gb.Auto(), env) < 0.07 * (best_fixed(env) - worst) + 3000**0.5


@pytest.mark.parametrize("cost", [1, 3, 4.5])
@pytest.mark.parametrize("levels", [range(81), [5, 8, 14, 22, 60], range(3000)])
def test_auto_stocks_well_on_any_grid(cost, levels):
    env = gb.envs.Replay(Stock(levels, 5, cost), DEMAND)
    results = gb.compare(gb.Auto(), env, runs=2 if len(levels) > 99 else 10, checkpoints=15)
    late = results.regret[0, :, -1] - results.regret[0, :, 0]
    # On a thin margin nine days in ten sell out, and looking for what they hide costs more.
    assert late.mean() < (0.04 if cost > 4 else 0.03) * (5 - cost) * DEMAND.sum()


def test_auto_recovers_after_a_closure_and_follows_growth():
    agent = gb.Agent(Stock(range(101), 5, 3, 1), seed=0)
    levels = stocked(agent, [20] * 200 + [0] * 200 + [70] * 400)
    medians = [np.median(levels[end - 20 : end]) for end in (200, 400, 800)]
    assert medians == pytest.approx([20, 0, 70], abs=1)


@pytest.mark.parametrize(("cost", "share"), [(4, 0.9), (4.9, 0.6)])
def test_auto_climbs_coarse_levels_on_a_thin_margin(cost, share):
    env = gb.envs.Replay(Stock([0, 10, 20, 40], 5, cost), [100] * 1000)
    assert earned(gb.Auto(), env) > share * 40_000 * (5 - cost)


def test_auto_notices_a_rise_that_selling_out_hides():
    levels = stocked(gb.Agent(Stock(range(101), 5, 3, 1), seed=0), [2] * 400 + [30] * 200)
    assert max(levels[1:400]) <= 5
    assert np.median(levels[470:500]) == pytest.approx(30, abs=1)


def test_one_wild_value_does_not_spoil_a_feature():
    x = np.random.default_rng(0).random(1000)
    demand, stock = np.random.default_rng(1).poisson(10 + 50 * x), Stock(range(101), 5, 3)
    clean, wild = (gb.envs.Replay(stock, demand, each) for each in (x, np.append(-9999, x[1:])))
    assert earned(gb.Auto(), wild) > 0.96 * earned(gb.Auto(), clean)


def test_auto_finds_a_weekly_cycle_and_says_so():
    agent = gb.Agent(Stock(range(101), 5, 3), seed=0)
    assert agent.explain().endswith("best expected profit.")
    week = np.array([20, 20, 20, 20, 40, 70, 5])
    levels = stocked(agent, np.random.default_rng(0).poisson(np.tile(week, 60)))
    assert np.abs(np.reshape(levels, (60, 7))[-20:].mean(axis=0) - week).max() < 5
    assert "a cycle of 7 rounds" in agent.explain()


def test_auto_finds_a_pile_of_bids():
    rng = np.random.default_rng(0)
    rivals = np.where(rng.random(6000) < 0.5, 37, rng.lognormal(4, 0.5, 6000))
    bids = play(gb.Agent(Bid(range(81), 80), seed=0), CASES["bid, shown winning_bid"], rivals)
    assert np.mean(np.array(bids[-1000:]) == 37) > 0.8


def test_auto_finds_an_interaction_among_useless_features():
    rng, rounds = np.random.default_rng(0), 4000
    useless = {f"u{n}": rng.normal(1e6, 10**n, rounds) for n in range(5)}
    useless |= {f"v{n}": rng.choice(list("abcdef"), rounds) for n in range(5)}
    hour, is_open = rng.integers(6, size=rounds), rng.integers(2, size=rounds)
    means = 20 + 50 * (hour % 2 == is_open)
    demand = rng.poisson(means)
    contexts = pd.DataFrame({"hour": hour, "open": is_open, **useless})
    env = gb.envs.Replay(Stock(range(101), 5, 3), demand, contexts)
    knowing_the_mean = (5 * np.minimum(demand, means - 2) - 3 * (means - 2)).sum()
    assert earned(gb.Auto(), env, 1) > 0.94 * knowing_the_mean > 1.5 * best_fixed(env)


@pytest.mark.parametrize(
    ("problem", "hidden"),
    [
        (Approve(1, 1), lambda score: score > 0),
        (Dose([1, 2, 3]), lambda score: np.clip(2 + score, 1, 3)),
        (Price(range(1, 41)), lambda score: 10 * np.exp(score / 2)),
        (Bid(range(41), 20), lambda score: 10 * np.exp(score / 2)),
        (Timeout(np.geomspace(1, 1000, 30), 30), lambda score: 30 * np.exp(2 * score)),
        (Reserve(range(41)), lambda score: np.outer(10 * np.exp(score / 2), [1, 0.2])),
    ],
)
def test_auto_uses_features_with_gaps_and_late_categories(problem, hidden):
    rng, rounds = np.random.default_rng(0), 2000
    size, town = rng.normal(size=rounds), rng.integers(2, size=rounds) + np.arange(rounds) // 700
    score = size + np.array([1, -1, 0.5, -0.5])[town] + 0.1 * rng.normal(size=rounds)
    contexts = [
        {"size": None if n % 20 == 0 else 5000 + 300 * size[n], "town": f"town {town[n]}"}
        for n in range(rounds)
    ]
    env = gb.envs.Replay(problem, hidden(score), contexts)
    assert earned(gb.Auto(), env, 1) > best_fixed(env) + 0.15 * abs(best_fixed(env))


def test_a_bids_value_is_a_feature_by_itself():
    value = np.random.default_rng(0).uniform(10, 100, 3000)
    env = gb.envs.Replay(Bid(range(101)), np.ceil(value / 2), value=value)
    assert earned(gb.Auto(), env, 1) > 0.85 * (value / 2).sum()


def test_kaplan_meier_and_the_gradient_rule_match_their_formulas():
    stock, demands = Stock(range(31), 4, 1), DEMAND[:400]
    at_risk, ended, target, expected = np.zeros(31), np.zeros(31), 15.0, []
    for t, demand in enumerate(demands, 1):
        survival = np.cumprod(1 - ended / np.maximum(at_risk, 1))
        level = min(int(np.sum(survival > 1 / 4 + 1e-9)), 30)
        level = min(level + (at_risk[level] < 10 * math.sqrt(t)), 30)
        at_risk[: min(level, demand + 1)] += 1
        ended[min(demand, 30)] += demand < level
        nearest = math.floor(target + 0.5)
        target += 0.3 * 30 / (3 * math.sqrt(t)) * (3 if demand >= nearest else -1)
        target = min(max(target, 0), 30)
        expected.append((level, nearest))
    played = [
        stocked(gb.Agent(stock, rule), demands) for rule in (gb.KaplanMeier(), gb.GradientRule())
    ]
    assert list(zip(*played)) == expected


def test_the_seasonal_rule_is_one_rule_for_each_weekday():
    stock, dates = Stock(range(61), 5, 3), pd.date_range("2025-01-01", periods=700)
    apart = [gb.envs.Replay(stock, DEMAND[day:700:7]) for day in range(7)]
    whole = gb.envs.Replay(stock, DEMAND[:700], {"date": dates})
    expected = sum(earned(gb.GradientRule(), env, 1) for env in apart)
    assert earned(gb.GradientRule(seasonal=True), whole, 1) == expected


def test_the_regression_stays_the_exact_posterior_as_priors_are_refitted():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 4))
    targets = rows @ [1, 0, 2, 0] + rng.normal(size=60)
    regression = new_regression([4.0, 1.0, 1.0, 1.0], [0, 1, 1, 1], 0, 0, RegressionParams())
    for row, target in zip(rows, targets):
        regression.clear()
        for slot, value in enumerate(row):
            regression.put(slot, value)
        mean, variance = regression.predict()
        regression.learn((target - mean) / (1 + variance), 1 / (1 + variance))
        regression.refit_a_prior(1.0)
    covariance = np.linalg.inv(rows.T @ rows + np.diag(1 / regression.prior))
    assert regression.covariance == pytest.approx(covariance)
    assert regression.mean == pytest.approx(covariance @ rows.T @ targets)
    assert regression.prior[2] > 1.3 * regression.prior[1]


@pytest.mark.parametrize("seed", range(12))
def test_auto_stays_finite_on_wild_input(seed):
    rng = np.random.default_rng(seed)
    unit = 10.0 ** rng.integers(-9, 12)
    levels = np.unique(rng.choice([0, 1e-6, 1, 2, 3, 50, 1e4], rng.integers(1, 7))) * unit
    agent = gb.Agent(Stock([*levels, 2e4 * unit], 5, 3), seed=seed, features=2)
    cells = [None, 0, 1e99, -1e99, 1e-300, "a", "2024-02-29", 7]
    waiting = []
    for demand in np.repeat(rng.choice([0, unit, 1e30], 15), 40):
        waiting.append(agent.choose([cells[rng.integers(8)], rng.normal()]))
        while waiting and rng.random() < 0.6:
            decision = waiting.pop(rng.integers(len(waiting)))
            agent.update(decision, sold=min(demand, decision.arm))
    assert "nan" not in agent.explain()
    state = agent._log.runner.stepper.state
    assert not np.isnan(state.report.numbers).any()
    assert all(np.isfinite(each.covariance).all() for each in state.forecaster.filters)


@pytest.mark.parametrize(
    ("problem_on", "long_grid"),
    [
        (lambda grid: Stock(grid, 5, 3), np.arange(9997) / 204),
        (lambda grid: Stock(grid, 5, 3), np.arange(9997) / 203.7),
        (lambda grid: Stock(grid, 5, 3), np.arange(10_000)),
        (lambda grid: Bid(grid, 50), np.arange(9997) / 204),
    ],
    ids=["finer stock", "no whole levels", "longer stock", "finer bids"],
)
def test_a_long_grid_earns_as_much_as_a_short_one_when_values_are_whole(problem_on, long_grid):
    short, long = (
        earned(gb.Auto(), gb.envs.Replay(problem_on(grid), DEMAND), runs=2)
        for grid in (np.arange(50), long_grid)
    )
    assert long > 0.98 * short

"""What a decision says, `predict`, `explain`, and outcomes that come late or never."""

import collections
import copy

import numpy as np
import pandas as pd
import pytest

import graphbandits as gb
from benchmarks.problem_mishaps.playing import outcome_of
from graphbandits.problems import Approve, Bid, Dose, Price, Reserve, Stock, Timeout

PROBLEMS = [
    Stock(range(61), 5, 2),
    Price(range(2, 61, 2)),
    Bid(range(61), 60),
    Timeout(range(1, 61), 300),
]


def play(agent, values):
    decisions = []
    for value in values:
        decisions.append(decision := agent.choose())
        agent.update(decision, **outcome_of(agent.problem, decision.arm, value))
    return decisions


def normal(count):
    return np.random.default_rng(0).normal(30, 5, count).clip(1).tolist()


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_the_forecast_is_of_the_value_and_not_of_what_was_seen(problem):
    decisions = play(gb.Agent(problem, seed=0), normal(2500))[-500:]
    assert np.mean([each.forecast.quantile(0.5) for each in decisions]) == pytest.approx(30, abs=2)
    assert np.mean([each.forecast.mean for each in decisions]) == pytest.approx(30, abs=4)


@pytest.mark.parametrize("problem", PROBLEMS[1:], ids=repr)
def test_the_probability_is_that_of_a_yes_at_this_action(problem):
    values = normal(2500)
    decisions = play(gb.Agent(problem, seed=0), values)
    below = np.array([each.arm for each in decisions]) >= values
    said = np.mean([each.forecast.probability for each in decisions][500:])
    assert said == pytest.approx(np.mean((below ^ isinstance(problem, Price))[500:]), abs=0.03)


def test_approvals_doses_and_reserves_have_forecasts_and_graphs_do_not():
    agent = gb.Agent(Approve(1, 2), seed=0)
    agent.learn([True] * 1000, good=np.random.default_rng(1).permutation(1000) < 800)
    assert agent.choose().forecast.probability == pytest.approx(0.8, abs=0.05)
    agent = gb.Agent(Dose(["low", "medium", "high"]), seed=0)
    agent.learn(
        ["medium"] * 3000,
        response=np.random.default_rng(1).permutation(["right", "right", "low"] * 1000),
    )
    assert agent.predict().forecast.probability == pytest.approx(2 / 3, abs=0.06)
    assert gb.Agent(Reserve(range(10))).choose().forecast.probability > 0
    assert gb.Agent(gb.graphs.bandit(3)).choose().forecast is None
    plain = gb.Agent(PROBLEMS[0], gb.KaplanMeier()).choose()
    assert (plain.forecast, plain.explored) == (None, None)


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_predicting_changes_nothing_and_marks_what_explored(problem):
    agent, twin, marks = gb.Agent(problem, seed=0), gb.Agent(problem, seed=0), set()
    for value in normal(80):
        predicted = agent.predict()
        (decision,), (other,) = play(agent, [value]), play(twin, [value])
        assert (decision, decision.forecast) == (other, other.forecast)
        assert decision.explored == (decision.arm != predicted.arm)
        assert predicted.forecast.band == decision.forecast.band
        marks.add(decision.explored)
    assert marks == {False, True} or isinstance(problem, Timeout)  # Its best is near the top.
    assert agent.counts == twin.counts


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_it_can_be_told_not_to_explore(problem):
    decisions = play(gb.Agent(problem, gb.Auto(explore=False), seed=0), normal(300))
    assert not any(each.explored for each in decisions)


def test_on_a_graph_it_marks_looks_and_can_do_without():
    graph = gb.graphs.bandit(3)
    for explore in (True, False):
        agent = gb.Agent(graph, gb.Auto(explore=explore), seed=0)
        noise = np.random.default_rng(0).normal(0, 0.5, 30)
        agent.learn([0, 1, 2] * 10, losses=np.tile([0.5, 0, 0.5], 10) + noise)
        decisions = agent.choose_many(300)
        assert agent.predict().arm == 1
        assert [each.explored for each in decisions] == [arm != 1 for arm in decisions.arms]
        assert any(each.explored for each in decisions) == explore
    with pytest.raises(ValueError, match="no bound"):
        gb.regret_bound(gb.Auto(explore=False), graph, 100)


def test_a_store_keeps_each_forecast_and_its_explanation(tmp_path):
    with gb.Agent(PROBLEMS[0], seed=0, features=["date"], store=tmp_path / "a.db") as agent:
        dates = pd.date_range("2024-01-06", periods=57)
        agent.learn([60] * 56, sold=[40, *[10] * 6] * 8, contexts={"date": dates[:-1]})
        decision = agent.choose([dates[-1]], key="next")
        explanation = agent.explain(decision)
        agent.update(decision, sold=3)
    with gb.Agent.open(tmp_path / "a.db", gb.Auto()) as agent:
        assert agent.find("next").forecast == decision.forecast
        assert agent.explain(decision.id) == explanation
        assert "the weekday: +" in explanation
        assert "row of history" in agent.explain(1)
        row = agent.log().iloc[-1]
    assert (row.forecast_low, row.forecast_high) == decision.forecast.band
    assert row.forecast == pytest.approx(40, rel=0.1)


def test_a_dear_look_is_not_taken():
    agent = gb.Agent(Approve(1_000, 50_000), seed=0)
    agent.learn([True] * 2000, good=np.random.default_rng(0).random(2000) < 0.3)
    assert sum(each.arm for each in play(agent, [0] * 2000)) <= 1


@pytest.mark.parametrize("good_delay", [600, 10**9], ids=["late", "never"])
def test_bad_news_that_comes_first_is_no_fair_sample(good_delay):
    agent, due, chances = gb.Agent(Approve(1, 1), seed=0), collections.defaultdict(list), []
    goods = np.random.default_rng(0).random(2000) < 0.8
    agent.learn([True] * 300, good=goods[:300])
    for t, good in enumerate(goods):
        for decision, outcome in due.pop(t, []):
            agent.update(decision, good=outcome)
        decision = agent.choose()
        chances.append(decision.forecast.probability)
        if decision.arm:
            due[t + (good_delay if good else 50)].append((decision, bool(good)))
    assert 0.6 < min(chances) <= max(chances) < 0.93


def test_only_wins_need_be_reported():
    agent, bids = gb.Agent(Bid(range(61), 45, shown="never"), seed=0), []
    for rival in normal(4000):
        bids.append((decision := agent.choose()).arm)
        if decision.arm >= rival:
            agent.update(decision, won=True)
    assert np.median(bids[2000:]) == pytest.approx(33, abs=2)


def revenue(agent, worths, report):
    """`report(t, bought)` gives an outcome's delay, or None if it never comes."""
    due, earned = collections.defaultdict(list), []
    for t, worth in enumerate(worths):
        decision = agent.choose()
        earned.append(decision.arm * (bought := bool(worth >= decision.arm)))
        if (delay := report(t, bought)) is not None:
            due[t + delay].append((decision, bought))
        for earlier, answer in due.pop(t, []):
            agent.update(earlier, bought=answer)
    return np.array(earned)


def test_only_sales_need_be_reported_despite_a_stray_refusal_or_a_new_price():
    agent, strays = gb.Agent(Price(range(10, 101, 10)), seed=0), [0]
    worths = np.random.default_rng(0).normal(45, 8, 2000)
    revenue(
        agent, worths, lambda t, yes: 0 if yes else strays.pop() if t > 500 and strays else None
    )
    agent.add_arms([55])
    assert revenue(agent, worths[:500], lambda t, yes: 0 if yes else None).mean() > 26


def test_outcomes_that_are_lost_or_late_by_chance_hold_up_no_others():
    rng = np.random.default_rng(0)
    worths = rng.normal(np.repeat([75, 35], [3000, 1500]), 8)
    delays = rng.choice([0, 1000, None], len(worths), p=[0.98, 0.01, 0.01])
    agent = gb.Agent(Price(range(10, 101, 10)), seed=0)
    assert revenue(agent, worths, lambda t, yes: delays[t])[3000:].mean() > 19


def test_a_cancelled_decision_is_not_taken_for_a_lost_one():
    agent = gb.Agent(Bid([50, 60], 70, shown="never"), seed=0)
    for t in range(600):
        decision = agent.choose()
        agent.cancel(decision) if t % 2 else agent.update(decision, won=True)
    assert copy.copy(agent).predict().forecast.probability > 0.97


def test_estimates_compare_levels_on_the_same_days():
    agent, demand = gb.Agent(Stock([20, 55], 5, 3)), np.tile([20] * 6 + [55], 20)
    agent.learn(demand, sold=demand)
    table = agent.estimates().set_index("arm")
    assert table.estimate.tolist() == pytest.approx([40, 125 - 165])
    assert table.best.tolist() == [True, False]
    assert table.high[55] > 110

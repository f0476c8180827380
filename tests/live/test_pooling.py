"""Series of one store learn from one another, but never from one another's future."""

import itertools
import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.problems import Stock
from graphbandits.replay.panel import pooled_actions

PROBLEM = Stock(range(501), 5, 2)
DATES = pd.date_range("2024-01-01", periods=70)
MEANS = np.where(DATES.day_of_week == 5, 90, 30)
DEMAND = np.random.default_rng(0).poisson(MEANS * np.exp(0.3 * np.sin(np.arange(70) / 3)), (6, 70))


@pytest.fixture
def new_store(tmp_path):
    agents, numbers = [], itertools.count()

    def make(learner=None, features=("date",)):
        path = tmp_path / f"{next(numbers)}.db"
        agents.append(gb.Agent(PROBLEM, learner, features=features, store=path, seed=0))
        return agents[-1]

    yield make
    for agent in agents:
        agent.close()


def load(agent, name, demand, dates=DATES, **features):
    contexts = {"date": dates[: len(demand)], **features}
    agent.series(name).learn([500] * len(demand), sold=demand, contexts=contexts)


def test_neither_the_order_of_loading_nor_the_others_future_matters(new_store):
    predictions = []
    for order, days in [(range(6), 40), (range(6)[::-1], 40), ([3, 0, 5, 1, 4, 2], 70)]:
        agent = new_store()
        for n in order:
            load(agent, n, DEMAND[n, : days if n else 40])
            agent.series(0).predict([DATES[40]])
        predictions.append([agent.series(name).predict([DATES[40]]) for name in (0, "new")])
    assert predictions[0] == predictions[1] == predictions[2]
    alone = new_store()
    load(alone, 0, DEMAND[0, :40])
    assert alone.series(0).predict([DATES[40]]) != predictions[0][0]


def test_they_can_be_kept_apart(new_store):
    apart, alone = new_store(gb.Auto(pool=False)), new_store()
    for n in range(6):
        load(apart, n, DEMAND[n, :40])
    load(alone, 0, DEMAND[0, :40])
    assert apart.series(0).predict([DATES[40]]) == alone.series(0).predict([DATES[40]])


def test_a_new_product_starts_like_its_group_with_their_week(new_store):
    agent, rng = new_store(features=["date", "group"]), np.random.default_rng(0)
    for n, (group, size) in enumerate([("buns", 2), ("cakes", 0.2)] * 5):
        load(agent, n, rng.poisson(size * MEANS[:61]), group=[group] * 61)
    new = agent.series("new")
    saturday, sunday, cake = (
        new.predict([DATES[day], group]).forecast.mean
        for day, group in [(61, "buns"), (62, "buns"), (61, "cakes")]
    )
    assert 120 < saturday < 260
    assert 40 < sunday < 90
    assert 10 < cake < 30


def test_a_peak_that_others_had_last_year_raises_the_forecast(new_store):
    agent, rng = new_store(), np.random.default_rng(0)
    weeks = pd.date_range("2023-01-02", periods=100, freq="7D")
    means = np.where(np.arange(100) == 47, 15, 5)
    for n in range(20):
        load(agent, n, rng.poisson(means[:99]), weeks)
    load(agent, "young", rng.poisson(5, 30), weeks[69:])
    assert agent.series("young").predict([weeks[99]]).forecast.mean > 6.5


def test_a_store_reopens_to_the_same_decisions_without_its_snapshots(new_store):
    agent = new_store()
    for day, n in itertools.product(range(30), range(3)):
        series = agent.series(n)
        decision = series.choose([DATES[day]])
        series.update(decision, sold=min(decision.arm, DEMAND[n, day]))
    expected, path = agent.series(1).predict([DATES[30]]), agent._log.store.path
    agent.close()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE snapshots SET version = 'earlier'")
        connection.execute("DROP TABLE pool")
    with pytest.warns(gb.AgentWarning, match="rebuilt"):
        series = [agent.series(n) for n in range(3)]
    assert series[1].predict([DATES[30]]) == expected


def test_a_batch_that_failed_leaves_nothing_in_the_pool(new_store):
    agent = new_store()
    for n in range(2):
        load(agent, n, DEMAND[n, :40])
    before = agent.series(0).predict([DATES[40]])

    def work():
        load(agent, "wild", np.arange(1, 400, 10))
        assert agent.series(0).predict([DATES[40]]) != before
        raise KeyError

    with pytest.raises(KeyError):
        agent._log.store.batch(work)
    assert agent.series(0).predict([DATES[40]]) == before


def test_a_replay_decides_as_a_store_does(new_store):
    agent, orders = new_store(), np.zeros((3, 40))
    series = [agent.series(name) for name in "abc"]
    for day, n in itertools.product(range(40), range(3)):
        decision = series[n].choose([DATES[day]])
        series[n].update(decision, sold=min(decision.arm, DEMAND[n, day]))
        orders[n, day] = decision.arm
    envs = {
        (name,): gb.envs.Replay(PROBLEM, DEMAND[n, :40], {"date": DATES[:40]})
        for n, name in enumerate("abc")
    }
    assert np.array_equal(list(pooled_actions(envs, gb.Auto()).values()), orders)


def test_the_commands_pool_delay_and_show_forecasts(tmp_path, monkeypatch, capsys):
    def run(command):
        assert main(command.split()) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    rows = {"sku": np.repeat(list("abcdef"), 70), "date": np.tile(DATES, 6), "sold": DEMAND.ravel()}
    pd.DataFrame(rows).assign(played=500).to_csv("sales.csv", index=False)
    replay = (
        "replay stock sales.csv --column sold --by sku --price 5 --cost 2 --learners Auto --json"
    )
    pooled, apart, late = (
        json.loads(run(f"{replay} {options}"))["learners"][0]["payoff"]
        for options in ("", "--no-pool", "--delay 10")
    )
    assert pooled > apart > late
    run("agent new shop.db stock --levels 0:500 --price 5 --cost 2 --by sku --date date")
    run("agent update shop.db sales.csv --history")
    (order,) = json.loads(run("agent choose shop.db sku=new date=2024-03-11 --json"))
    assert 15 < order["forecast_low"] < order["forecast"] < order["forecast_high"] < 70
    assert order["explored"] in (False, True)

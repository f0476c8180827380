"""`Auto` on stock: its forecast's parts, and what goes wrong in real shops."""

import datetime

import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from scipy import stats

import graphbandits as gb
from benchmarks.problem_mishaps import cases, playing
from graphbandits.core.dates import civil_date, easter_of, first_of_month, weekday_of
from graphbandits.core.hashing import new_key_table
from graphbandits.learners.auto.demand.recent import new_recent_values
from graphbandits.learners.auto.fixed_share import new_fixed_share
from graphbandits.problems import Stock

EPOCH = datetime.date(1970, 1, 1)


def taught(demand, dates, levels=range(2001), cost=2, **features):
    agent = gb.Agent(Stock(levels, 5, cost), features=["date", *features], seed=0)
    demand = np.asarray(demand, float)
    agent.learn(2 * demand + 1, sold=demand, contexts={"date": dates[: len(demand)], **features})
    return agent


def test_the_calendar_agrees_with_pythons():
    for day in range(-30_000, 60_000, 37):
        date = EPOCH + datetime.timedelta(day)
        assert (*civil_date(day), weekday_of(day)) == (
            date.year,
            date.month - 1,
            date.day - 1,
            date.weekday(),
        )
        assert first_of_month(date.year, date.month - 1) == day - date.day + 1
    assert first_of_month(2023, 12) == first_of_month(2024, 0)
    assert all(easter_of(year) == (easter(year) - EPOCH).days for year in range(1800, 2400))


def test_a_table_of_keys_gives_slots_until_it_is_full():
    table = new_key_table(3)
    assert [table.slot_of(key) for key in (70, 8, 70, 9, 5)] == [0, 1, 0, 2, -1]
    assert [table.find(key) for key in (9, 5)] == [2, -1]


@pytest.mark.parametrize("rate", [0.4, 1.0])
def test_fixed_share_keeps_its_bound_against_a_member_that_switches(rate):
    rule, loss = new_fixed_share([2, 1, 1], rate, 0.01), 0.0
    chances = np.random.default_rng(0).uniform(0.01, 0.3, (600, 3))
    best = np.repeat([2, 0, 1], 200)
    chances[np.arange(600), best] += 0.6
    for row in chances:
        loss -= np.log(rule.weights @ row)
        rule.likelihoods[:] = row
        rule.learn()
    excess = loss + np.log(chances[np.arange(600), best]).sum()
    assert 0 < excess < (np.log(4) + 2 * np.log(400) - 600 * np.log(0.99)) / rate


def test_recent_values_pass_a_sell_outs_weight_to_the_values_above():
    recent = new_recent_values()
    for value, is_exact in [(9.0, True), (5.0, False), (5.0, True), (1.0, True)]:
        recent.add(value, is_exact, 0.0)
    recent.estimate(0.0, 1.0)
    assert recent.values[:4].tolist() == [1, 5, 5, 9]
    assert recent.masses[1, :4] == pytest.approx([0.25, 0.25, 0, 0.5], abs=0.01)


@pytest.mark.parametrize("mean", [0.4, 3, 40, 900])
def test_the_forecast_of_steady_counts_is_poissons(mean):
    dates = pd.date_range("2024-01-01", periods=331)
    forecast = (
        taught(np.random.default_rng(0).poisson(mean, 330), dates).predict([dates[-1]]).forecast
    )
    assert forecast.mean == pytest.approx(mean, abs=0.4 * mean**0.5)
    assert forecast.band == pytest.approx(
        stats.poisson(mean).ppf([0.1, 0.9]), abs=1 + 0.7 * mean**0.5
    )


def test_the_grid_does_not_change_what_it_believes():
    dates, demand = pd.date_range("2024-01-01", periods=41), np.random.default_rng(0).poisson(9, 40)
    for days in (0, 3, 40):
        agents = [taught(demand[:days], dates, range(top)) for top in (21, 81, 5000)]
        assert len({agent.predict([dates[days]]) for agent in agents}) == 1


@pytest.mark.parametrize("weeks", [3, 8, 12])
def test_a_saturday_peak_is_learnt_at_once(weeks):
    dates = pd.date_range("2024-05-04", periods=7 * weeks + 2)
    demand = np.random.default_rng(weeks).poisson(np.where(dates.day_of_week == 5, 95, 20))
    agent = taught(demand[:-2], dates)
    assert [agent.predict([date]).arm for date in dates[-2:]] == pytest.approx([97, 21], abs=8)


def test_a_december_peak_and_a_trend_are_learnt_from_months():
    dates = pd.date_range("2015-01-01", periods=60, freq="MS")
    means = np.where(dates.month == 12, 900, 300) * 1.005 ** np.arange(60)
    agent = taught(np.random.default_rng(0).poisson(means[:-1]), dates)
    assert agent.predict([dates[-1]]).forecast.mean == pytest.approx(means[-1], rel=0.06)


@pytest.mark.parametrize(
    "holidays",
    [
        ["2021-12-25", "2022-12-25", "2023-12-25"],
        ["2021-04-02", "2022-04-15", "2023-04-07"],
        ["2021-11-25", "2022-11-24", "2023-11-23"],
    ],
    ids=["by date", "by Easter", "by weekday"],
)
def test_a_holiday_is_foreseen_in_its_third_year(holidays):
    dates = pd.date_range("2021-01-01", holidays[-1])
    means = np.where(dates.isin(pd.to_datetime(holidays)), 20, 200)
    agent = taught(np.random.default_rng(0).poisson(means[:-1]), dates)
    assert agent.predict([dates[-1]]).forecast.quantile(0.4) < 40
    assert agent.predict([dates[-1] + pd.Timedelta(days=3)]).forecast.quantile(0.4) > 180


def test_a_promotion_is_learnt_and_explained():
    dates, rng = pd.date_range("2024-01-01", periods=201), np.random.default_rng(0)
    promoted = rng.random(200) < 0.15
    agent = taught(rng.poisson(np.where(promoted, 100, 50)), dates, promotion=promoted)
    decision = agent.choose([dates[-1], True])
    assert decision.forecast.mean == pytest.approx(100, rel=0.1)
    assert agent.predict([dates[-1], False]).forecast.mean == pytest.approx(50, rel=0.1)
    assert agent.explain(decision).splitlines()[4].startswith("  feature 'promotion': +")


@pytest.mark.parametrize("unit", [1e-4, 0.37, 1e6 + 0.1])
def test_amounts_need_not_be_counts(unit):
    demand = unit * np.random.default_rng(0).normal(50, 5, 300)
    env = gb.envs.Replay(Stock(unit * np.arange(101), 5, 2), demand)
    assert gb.trace(gb.Auto(), env).rounds().arm[100:].median() / unit == pytest.approx(51, abs=2)


def test_an_outcome_that_shows_nothing_teaches_nothing():
    dates = pd.date_range("2024-01-01", periods=80)
    demand = np.random.default_rng(0).poisson(30, 40)
    plain, closed = taught(demand, dates), taught(demand, dates)
    closed.learn([0] * 39, sold=[0] * 39, contexts=[[date] for date in dates[40:-1]])
    assert closed.predict([dates[-1]]) == plain.predict([dates[-1]])


@pytest.mark.parametrize("days", [3, 14, 60])
def test_orders_stop_in_a_closure_and_come_back_after_it(days):
    demand = np.random.default_rng(days).poisson(40, 300)
    demand[100 : 100 + days] = 0
    dates = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=300)})
    orders = (
        gb.trace(gb.Auto(), gb.envs.Replay(Stock(range(201), 5, 3), demand, dates)).rounds().arm
    )
    assert orders[102 : 100 + days].max() <= 1
    assert orders[106 + days :].between(28, 50).all()


@pytest.mark.parametrize("kind", list(cases.KINDS))
def test_it_keeps_up_with_the_plain_rule_in_every_kind_of_mishap(kind):
    case = cases.case_of(kind, 0)
    lead = playing.auto_totals(case, 2).mean() - playing.plain_totals(case, 2).mean()
    assert lead > -0.03 * playing.knowing(case)


def orders_for(problem, demand, start="2024-01-01"):
    dates = pd.DataFrame({"date": pd.date_range(start, periods=len(demand))})
    return gb.trace(gb.Auto(), gb.envs.Replay(problem, demand, dates)).rounds().arm.to_numpy()


@pytest.mark.parametrize(("step", "cost"), [(1, 4), (25, 4), (50, 2)])
def test_a_peak_that_always_sells_out_is_found(step, cost):
    demand = np.random.default_rng(0).poisson(np.tile([30, 30, 30, 30, 30, 180, 30], 40))
    saturdays = orders_for(Stock(range(0, 601, step), 5, cost), demand)[5::7]
    assert 150 <= np.median(saturdays[25:]) <= 200


@pytest.mark.parametrize("days", [7, 364])
def test_a_history_that_always_sold_out_does_not_run_away(days):
    agent, dates = gb.Agent(Stock(range(999), 5, 2), features=1), pd.date_range("2024", "2025")
    agent.learn([30] * days, sold=[30] * days, contexts=[[date] for date in dates[:days]])
    assert 45 <= agent.choose([dates[days]]).arm <= 90


@pytest.mark.parametrize(("period", "length"), [("MS", 12), ("7D", 52)])
def test_an_off_season_without_demand_is_foreseen(period, length):
    dates = pd.date_range("2021-01-01", periods=4 * length, freq=period)
    is_on = dates.month.isin(range(4, 10))
    demand = np.random.default_rng(0).poisson(100 * is_on)
    agent, orders = taught(demand[:-length], dates), []
    for date, wanted in zip(dates[-length:], demand[-length:]):
        orders.append((decision := agent.choose([date])).arm)
        agent.update(decision, sold=min(wanted, decision.arm))
    assert np.sum(np.abs(orders - 100 * is_on[-length:]) > 30) <= 1 + length // 52


@pytest.mark.parametrize("pack", [0.5, 6, 100])
def test_a_slow_mover_is_ordered_alike_in_any_packs(pack):
    packs = np.random.default_rng(0).poisson(0.8, 400)
    single, packed = (orders_for(Stock(n * np.arange(9), 5, 2), n * packs) / n for n in (1, pack))
    assert np.mean(single == packed) > 0.9


def test_the_first_weekend_is_no_holiday():
    dates = pd.date_range("2022-01-03", periods=372)
    demand = np.random.default_rng(0).poisson(np.where(dates.day_of_week == 5, 90, 30))
    agent = taught(demand[:368], dates, cost=0.25)
    assert [agent.predict([dates[n]]).arm for n in (369, 370)] == pytest.approx([108, 40], rel=0.12)


def test_a_history_may_come_newest_first():
    dates = pd.date_range("2024-01-06", periods=57)
    demand = np.random.default_rng(0).poisson(np.where(dates.day_of_week == 5, 90, 30))[:-1]
    backward = taught(demand[::-1], dates[-2::-1])
    assert backward.predict([dates[-1]]) == taught(demand, dates).predict([dates[-1]])


def test_a_day_that_is_always_closed_is_seldom_stocked():
    demand = np.random.default_rng(0).poisson(np.tile([100] * 6 + [0], 70))
    assert np.mean(orders_for(Stock(range(0, 300, 10), 5, 2), demand)[6::7][20:] > 0) < 0.2


def test_a_rare_promotion_is_believed_after_three():
    dates, promoted = pd.date_range("2024-01-01", periods=301), np.arange(300) % 97 == 60
    agent = taught(np.random.default_rng(0).poisson(30 + 90 * promoted), dates, promotion=promoted)
    assert agent.predict([dates[-1], 1]).arm > 95


def test_a_cycle_without_dates_is_followed_when_rows_are_missing():
    rng = np.random.default_rng(0)
    means = np.tile(rng.uniform(10, 200, 24), 250)[rng.random(6000) > 0.002]
    env = gb.envs.Replay(Stock(range(301), 5, 2), rng.poisson(means))
    assert -gb.compare(gb.Auto(), env, runs=1).loss[0, 0, -1] > 0.75 * 3 * means.sum()

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from graphbandits import datasets
from graphbandits.cli.main import main
from graphbandits.problems.spec import amounts_grid
from graphbandits.replay.findings import FIXED, PAST
from graphbandits.replay.log import mass_at_maximum
from graphbandits.report.replay import BEST_FIXED


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.csv").write_text(
        "day;Loaves\n" + "".join(f"{n};{10 + n % 7}\n" for n in range(90))
    )
    (tmp_path / "returns.csv").write_text("x\n4\n-1\n")


DAYS = pd.date_range("2025-01-01", periods=300)
DEMAND = np.random.default_rng(0).poisson(np.resize([20, 20, 20, 25, 40, 60, 10], 300))
STOCK = "stock log.csv --column demand --price 5 --cost 3"


@pytest.fixture
def replay(capsys):
    def run(command, learners="Auto", **columns):
        """The findings, or else the error. The text must print too."""
        if columns:
            pd.DataFrame(columns).to_csv("log.csv", index=False)
        arguments = [
            "replay",
            *command.split(),
            "--runs=2",
            *["--learners", learners] * bool(learners),
        ]
        if main([*arguments, "--json"]):
            return capsys.readouterr().err
        found = json.loads(capsys.readouterr().out)
        rows = {row["learner"]: row for row in found["learners"]}
        assert main(arguments) == 0
        return {**found, **rows, "text": " ".join(capsys.readouterr().out.split())}

    return run


def profit(level, demand, cost=3):
    return (5 * np.minimum(demand, level) - cost * level).sum()


def test_the_demo(capsys):
    assert main(["demo", "--runs", "3"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    profits = [profit(level, pd.read_csv(datasets.DEMAND)["steak"]) for level in range(101)]
    assert f"Best fixed level ({np.argmax(profits)}), in hindsight {max(profits):,}" in printed
    assert "Use gb.Auto(): its gain over the best fixed level is" in printed
    assert all(name in printed for name in ("ddop", "ThompsonN", "KaplanMeier", "Seasonal"))
    assert imread("graphbandits-demo.png").std() > 0.05
    page = Path("graphbandits-demo.html").read_text("utf-8")
    assert re.search(r"Use gb.Auto.*?\)\.", printed)[0] in page
    assert all(each in page for each in ("ddop", "What was played", "graphbandits demo --runs 3"))


def test_the_curves_end_at_the_tables_gains_and_intervals(replay):
    shops, command = np.resize(["<b>", "a"], 300), f"{STOCK} --by shop --past past --levels 0:45"
    found = replay(f"{command} --report out.html", demand=DEMAND, shop=shops, past=30)
    page = Path("out.html").read_text("utf-8")
    ends = [json.loads(each)["points"][-1][2:] for each in re.findall("data-line='(.*?)'", page)]
    for end, name in zip(ends, (BEST_FIXED, "Auto"), strict=True):
        assert end == pytest.approx([300, *(found[name][each] for each in ("gain", "low", "high"))])
    assert "<b>" not in page
    assert "of the first series, &lt;b&gt;." in page
    own = json.loads(re.findall("data-cells='(.*?)'", page)[1])
    rows = json.loads(re.findall("data-names='(.*?)'", page)[0])["rows"]
    assert set(own[rows.index("30")]) == {"100.0%"}


def test_her_own_choices_are_the_reference_and_terms_may_be_columns(replay, tmp_path):
    past, cost = np.resize([30, 33], 300), np.resize([3, 2, 1], 300)
    command = "stock log.csv --column demand --price 5 --cost Cost --levels 0:80 --past past"
    found = replay(f"{command} --fixed 22.5", demand=DEMAND, past=past, cost=cost)
    assert found[PAST]["payoff"] == profit(past, DEMAND, cost)
    assert found[FIXED]["payoff"] == profit(22.5, DEMAND, cost)
    assert found[BEST_FIXED]["payoff"] == max(profit(n, DEMAND, cost) for n in range(81))
    auto = found["Auto"]
    assert 0 < auto["low"] < auto["gain"] < auto["high"]
    assert auto["gain"] == pytest.approx(auto["payoff"] - found[PAST]["payoff"])
    assert "its gain over your own choices is" in found["text"]
    assert "Keep your own" in replay(command, demand=DEMAND, past=DEMAND, cost=cost)["text"]


def test_the_automatic_grid_sees_no_scored_row_and_copes_with_growth(replay):
    growing = DEMAND * np.repeat([1, 4, 15], 100)
    steady, grown = replay(STOCK, demand=DEMAND), replay(STOCK, demand=growing)
    assert steady["series"][0]["actions"] == grown["series"][0]["actions"]
    levels = grown["series"][0]["actions"]
    assert grown[BEST_FIXED]["payoff"] == max(profit(level, growing[28:]) for level in levels)
    assert grown["Auto"]["payoff"] > 0.6 * 2 * growing[28:].sum()
    assert grown["rounds"] == 272


def test_stacked_series_in_any_order(replay):
    table = pd.concat(
        pd.DataFrame({"Date": DAYS, "shop": shop, "item": item, "demand": DEMAND * size})
        for shop, item, size in (("a", "x", 1), ("a", "y", 3), ("b", "x", 10), ("b", "y", 0))
    )
    assert "--by shop,item" in replay(STOCK, **table.to_dict("list"))
    assert "in one series" in replay(f"{STOCK} --by shop")
    found = replay(f"{STOCK} --by shop,item", "Seasonal")
    shuffled = table.sample(frac=1, random_state=0).to_dict("list")
    assert (
        replay(f"{STOCK} --by shop,item", "Seasonal", **shuffled)["Seasonal"] == found["Seasonal"]
    )
    alone = replay(f"{STOCK} --where shop=b --where item=x", "Seasonal")
    assert alone["series"][0] == {**found["series"][2], "key": []}
    assert "dropped 900 of 1,200 rows" in alone["text"]
    assert "1 series, such as b, y, had too few" in found["text"]


def test_the_next_level_is_for_the_next_open_day(replay):
    is_open = DAYS[:-2].day_of_week != 6
    found = replay(STOCK, date=DAYS[:-2][is_open], demand=DEMAND[:-2][is_open])["series"][0]
    assert (DAYS[-3].day_name(), found["next_date"]) == ("Saturday", "2025-10-27")
    assert 52 <= found["next"] <= 64


def test_dates_as_numbers(replay):
    expected = replay(STOCK, "Seasonal", date=DAYS, demand=DEMAND)["series"]
    days = (DAYS - pd.Timestamp("1970-01-01")).days
    for numbers in (days + 25_569, days * 86_400, days * 86_400_000, DAYS.strftime("%Y%m%d")):
        assert replay(STOCK, "Seasonal", date=numbers, demand=DEMAND)["series"] == expected


def test_sales_are_never_taken_for_demand(replay):
    columns = {"date": DAYS, "demand": np.minimum(DEMAND, 30), "stocked": 30}
    assert "--stocked COLUMN or --cut-at N" in replay(STOCK, **columns)
    found = replay(f"{STOCK} --stocked stocked --fixed 36 --levels 0:80", "")
    sold_out = (DEMAND >= 30).sum()
    assert found[FIXED]["payoff"] == profit(36, columns["demand"])
    assert found[FIXED]["payoff_most"] == found[FIXED]["payoff"] + 5 * 6 * sold_out
    assert found[FIXED]["answered"] == pytest.approx(1 - sold_out / 300)
    assert found[PAST]["payoff"] == found[PAST]["payoff_most"] == profit(30, DEMAND)
    assert found["Auto"]["payoff_most"] > found["Auto"]["payoff"] > found[PAST]["payoff"] - 3000
    assert found["series"][0]["next"] <= 38
    assert "ThompsonN" not in found
    assert max(replay(f"{STOCK} --cut-at 30")["series"][0]["actions"]) == 30
    assert "line 2, 22 were sold but only 9" in replay(f"{STOCK} --stocked s", demand=[22], s=[9])


def test_learners_get_none_of_her_knowledge_of_the_day(replay):
    is_busy = np.random.default_rng(0).random(300) < 0.7
    columns = {"demand": np.where(is_busy, 90 + DEMAND % 9, 5), "own": np.where(is_busy, 135, 14)}
    found = replay(f"{STOCK} --stocked own", "KaplanMeier", **columns)
    assert found["KaplanMeier"]["gain"] < -3000


def test_an_old_limit_that_is_met_late_still_holds_the_learners(replay):
    times = np.random.default_rng(0).lognormal(1, 0.7, 1000).round(2)
    times[:30] = np.minimum(times[:30], 8)
    command = "timeout log.csv --column s --finished ok --penalty 100"
    found = replay(command, s=np.minimum(times, 10), ok=times < 10)
    assert found["series"][0]["next"] == 10
    assert found["Auto"]["answered"] > 0.995


def test_the_next_choice_is_never_an_exploring_one(replay):
    good = np.random.default_rng(3).random(346) < 0.3
    for rows in (304, 305, 324, 346):
        found = replay("approve log.csv --gain 1 --loss 5", good=good[:rows])
        assert found["series"][0]["next"] is False


def test_a_fixed_dose_is_the_dose_and_not_an_amount_in_its_band(replay):
    found = replay("dose log.csv --doses 3,5,7 --bands 21,49 --fixed 5", mg=[10, 30, 40, 60])
    assert found[FIXED]["payoff"] == 2


def test_jobs_that_were_cut_off_did_not_finish(replay):
    times = np.resize([3, 8, 900.2, 15, 900.4], 200)
    command = "timeout log.csv --column time --penalty 900"
    error = replay(command, time=times, status=np.where(times < 900, "ok", "timeout"))
    assert "80 of the 200 values" in error
    assert replay(f"{command} --uncut")["series"][0]["best_fixed"] > 900
    for option in ("--finished status", "--cut-at 900"):
        found = replay(f"{command} {option}")
        assert found["series"][0]["best_fixed"] == 15
        row = next(row for row in found["limits"] if row["limit"] == 10)
        assert (row["cut_off"], row["mean_wait"]) == ([0.6, 0.6], pytest.approx([8.2, 8.2]))
        assert "Limit Cut off Mean wait" in found["text"]


@pytest.mark.parametrize(
    ("values", "piled"),
    [
        (np.minimum(DEMAND, 58), True),
        (np.full(50, 7), True),
        (np.append(np.minimum(DEMAND, 28), [29, 31]), True),
        (np.random.default_rng(0).normal(10_000, 30, 400), False),
        (DEMAND, False),
        (10 * (DEMAND // 10), False),
        (np.random.default_rng(0).integers(2, size=500), False),
        (np.random.default_rng(0).random(100_000), False),
        (np.random.default_rng(0).poisson(0.3, 1000), False),
    ],
)
def test_a_pile_at_the_maximum(values, piled):
    assert bool(mass_at_maximum(values)[0]) == piled


@pytest.mark.parametrize(
    ("command", "best", "total"),
    [
        ("bid log.csv --column x --value 10 --bids 0:9", 4, 6 * 60),
        ("bid log.csv --column x --value worth --bids 0:9 --shown never", 4, 6 * 60),
        ("reserve log.csv --column x --second y --reserves 0:9", 9, 9 * 30),
        ("price log.csv --column x --cost 1 --prices 1:9", 9, 8 * 30),
        ("approve log.csv --column label --good ham --gain 3 --loss 1 --fixed no", True, 150),
        ("dose log.csv --column x --doses 1,3,9 --bands 1.5,5 --features label", 3, 60),
        ("dose log.csv --column label --doses spam,ham --fixed spam", "ham", 60),
    ],
)
def test_the_other_problems(replay, command, best, total):
    x, label = np.resize([2, 4, 9], 90), np.resize(["Ham", "ham", "spam"], 90)
    uncut = " --uncut" * command.startswith(("bid", "price"))
    found = replay(
        f"{command}{uncut} --report out.html",
        x=x,
        y=np.resize([None, 1, 3], 90),
        worth=10,
        label=label,
    )
    assert (found["series"][0]["best_fixed"], found[BEST_FIXED]["payoff"]) == (best, total)
    assert found["Auto"]["payoff"] > 0.4 * total


def test_features_from_the_file(replay):
    rain = np.random.default_rng(1).choice(["wet", "dry", ""], 300)
    columns = {"demand": np.where(rain == "wet", 10, 60) + DEMAND % 7, "rain": rain}
    gain = replay(f"{STOCK} --features rain", **columns)["Auto"]["gain"]
    assert gain > 8000 > 1000 > replay(STOCK)["Auto"]["gain"]
    words = ["unknown", *np.arange(299) / 7]
    assert "line 2 has 'unknown'" in replay(f"{STOCK} --features rain", demand=DEMAND, rain=words)
    assert "is the outcome" in replay(f"{STOCK} --features rain,Demand")


@pytest.mark.parametrize(
    ("opening", "start", "near_end"),
    [([3, 1], [0, 1, 2], 6), ([8714, 5000], [0, 100, 200], 17_500), ([0.3], [0, 0.005, 0.01], 0.6)],
)
def test_grids_are_round(opening, start, near_end):
    grid = amounts_grid(np.array(opening, float))
    assert (grid.wide[:3], grid.near[-1]) == (start, near_end)
    assert len(grid.wide) < 300


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.csv", "gone.csv: No such file"),
        (".", "Is a directory"),
        ("shop.csv", "--column; they are 'day', 'Loaves'"),
        ("shop.csv --column bread", "the columns are 'day', 'Loaves'"),
        ("returns.csv", "line 3 has -1, but 'x' cannot be negative"),
        ("shop.csv --column loaves --cost 9", "must be above cost"),
        ("shop.csv --column loaves --price nan", "price is NaN"),
        ("shop.csv --column loaves --learners Exp9", "no learner is named"),
        ("shop.csv --column loaves --learners Fixed", "cannot be played"),
        ("shop.csv --column loaves --fixed few", "must be a number"),
        ("shop.csv --column loaves --runs 0", "runs must be at least 1"),
        ("shop.csv --column loaves --levels 9:1", "rising amounts"),
        ("shop.csv --column loaves --levels 0:1e12", "100,000"),
        ("shop.csv --column loaves --levels few", "is not like 10,20,50"),
        ("shop.csv --column loaves --plot shop.csv", "must end in .png"),
        ("shop.csv --column loaves --report shop.csv", "must end in .html"),
        ("shop.csv --column loaves --plot no/such.png", "no folder"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(capsys, arguments, cause):
    try:
        status = main(["replay", "stock", "--price", "5", "--cost", "3", *arguments.split()])
    except SystemExit as stop:
        status = stop.code
    printed = capsys.readouterr()
    assert (status, printed.out) == (2, "")
    assert cause in printed.err

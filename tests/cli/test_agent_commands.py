import gzip
import json

import numpy as np
import pandas as pd
import pytest

import graphbandits as gb
from graphbandits.cli.main import main

NEW = "new shop.db stock --levels 0:60 --price 5 --cost 3 --by store,product --date date --seed 0"
TOMORROW = "date,store,product\n2024-03-14,north,=bun\n2024-03-14,north,loaf\n2024-03-14,7,loaf\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, fails=False, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        status, printed = main(["agent", *command.split()]), capsys.readouterr()
        assert status == 2 * fails, printed.err
        run.remarks = printed.err
        return (
            printed.err
            if fails
            else json.loads(printed.out)
            if "--json" in command
            else printed.out
        )

    return run


def test_a_shop_run_from_files(run):
    run(NEW)
    rng, means = np.random.default_rng(0), {"bun": 40, "loaf": 12}
    days = pd.date_range("2024-01-13", periods=60)
    past = pd.DataFrame(
        [(d, "north", p) for d in days for p in means], columns=["date", "store", "product"]
    )
    past["stocked"] = rng.integers(5, 70, len(past))
    past["sold"] = np.minimum(past.stocked, rng.poisson(past["product"].map(means)))
    past.sample(frac=1, random_state=0).to_csv("past.csv", index=False)
    for new in (120, 0):
        assert run("update shop.db past.csv --history --column played=stocked --json")["new"] == new
    rows = "date,store,product\n2024-03-14,north,loaf\n2024-03-14,north,bun\n"
    run("choose shop.db rows.csv --out orders.csv", rows=rows)
    orders = pd.read_csv("orders.csv")
    assert orders.level.tolist() == pytest.approx([11, 38], abs=5)
    assert run("choose shop.db rows.csv --json") == orders.to_dict("records")
    till = "Till export\nDatum;Store;Product;Menge\n"
    till += "14.03.2024;north;bun;30,0\n14.03.2024;north;loaf;5\n"
    command = "update shop.db till.csv --column date=Datum --column sold=Menge"
    assert run(command, till=till) == "Rows: 2 new.\n"
    assert run(command) == "Rows: 0 new, 2 known already.\n"
    assert [each["outcomes"] for each in run("show shop.db --json")["series"]] == [61, 61]
    assert "observations" in run("show shop.db --series north,bun --export log.parquet")
    assert pd.read_parquet("log.parquet").sold.tolist()[-1] == 30
    (found,) = run("evaluate shop.db --series north,loaf --arms 5 --json")["policies"]
    assert found["low"] < found["estimate"] == pytest.approx(10, abs=0.5)
    assert gb.Agent.open("shop.db", series=("north", "loaf")).find("2024-03-14").id == 61


@pytest.mark.parametrize(
    ("last_row", "cause"),
    [
        ("2024-03-14,7,loaf,999", "till.csv: line 3: sold is 999"),
        ("2024-03-14,7,loaf,", "is sold=…, and that cell is empty"),
        ("2024-03-14,7,loaf,many", "line 3"),
        ("2024-03-15,7,loaf,0", "line 3: no decision was made for store 7, product loaf"),
        ("2024-03-14,north,loaf,0", "line 3: line 2 is for the same decision"),
    ],
)
def test_a_file_is_taken_whole_or_not_at_all(run, last_row, cause):
    run(NEW)
    run("choose shop.db rows.csv", rows=TOMORROW)
    till = f"date,store,product,sold\n2024-03-14,north,loaf,0\n{last_row}\n"
    assert cause in run("update shop.db till.csv", fails=True, till=till)
    assert [each["pending"] for each in run("show shop.db --json")["series"]] == [1, 1, 1]


def test_closed_shops_short_deliveries_limits_and_missing_rows(run):
    run(NEW)
    rows = "date,store,product,at_least,at_most\n"
    rows += "".join(f"2024-03-14,north,{name},40,41\n" for name in ("=bun", "loaf", "cake"))
    printed = run("choose shop.db rows.csv", rows=rows)
    assert printed.splitlines()[0].endswith("level,forecast,forecast_low,forecast_high,explored")
    assert printed.splitlines()[1].startswith("north,'=bun,2024-03-14,1,40,")
    till = "date,store,product,sold,played,cancelled\n2024-03-14,north,=bun,33.5,33.5,\n"
    till += "2024-03-14,north,loaf,,,yes\n2024-03-14,south,loaf,3,,no\n"
    counts = run("update shop.db till.csv --skip-unknown --json", till=till)
    assert counts == {"new": 1, "repeated": 0, "cancelled": 1, "unknown": 1, "changed": 0}
    assert "with the same date as these rows that still have no outcome: 1." in run.remarks
    run("show shop.db --export log.csv.gz")
    with gzip.open("log.csv.gz", "rt") as file:
        assert pd.read_csv(file).status.tolist() == ["reported", "cancelled", "pending"]


def test_letter_case_and_leading_zeros_make_no_new_series(run):
    run(NEW)
    past = "date,store,product,played,sold\n2024-03-12,007,Bun,30,20\n2024-03-13,007,bun,30,21\n"
    run("update shop.db past.csv --history", past=past)
    rows = "date,store,product\n2024-03-14,7,BUN\n2024-03-14,7,bnu\n"
    assert [each["id"] for each in run("choose shop.db rows.csv --json", rows=rows)] == [3, 1]
    assert "'7,BUN as 007,Bun'" in run.remarks
    assert "New series: '7,bnu'." in run.remarks
    assert run("choose shop.db date=2024-03-14 store=07 product=bun --json")[0]["id"] == 3
    run("update shop.db date=2024-03-14 store=7 product=bun sold=0")
    assert run("show shop.db --series 7,bun --json")["series"][0]["outcomes"] == 3
    gb.Agent.open("shop.db").series("7", "Bun").choose(["2024-03-14"])
    assert "could be any of" in run("show shop.db --series 7,bun", fails=True)


def test_a_corrected_export_does_not_block_the_later_rows(run):
    run(NEW)
    run("choose shop.db rows.csv", rows=TOMORROW)
    closed = "date,store,product,cancelled\n2024-03-14,7,loaf,yes\n"
    assert run("update shop.db closed.csv", closed=closed) == "Rows: 0 new, 1 cancelled.\n"
    assert run("update shop.db closed.csv") == "Rows: 0 new, 1 known already.\n"
    run("update shop.db date=2024-03-14 store=north product=loaf played=9 sold=3")
    till = "date,store,product,played,sold\n"
    till += "".join(f"2024-03-14,{name},9,4\n" for name in ("north,=bun", "north,loaf", "7,loaf"))
    assert "sold=3; --skip-changed" in run("update shop.db till.csv", fails=True, till=till)
    counts = run("update shop.db till.csv --skip-changed --json")
    assert (counts["new"], counts["changed"]) == (1, 2)
    assert gb.Agent.open("shop.db", series=("north", "loaf")).log().sold.tolist() == [3]
    assert run("update shop.db store=7 product=loaf id=9 sold=0 --skip-unknown --json")["unknown"]
    assert "99.9% intervals" in run("evaluate shop.db --arms 5 --confidence 0.999")
    assert "no outcome, and are left out: 1." in run.remarks


def test_a_till_that_writes_no_row_for_nothing_sold(run):
    run(NEW)
    run("choose shop.db rows.csv", rows=TOMORROW + "2024-03-15,north,=bun\n")
    till = "date,store,product,sold\n2024-03-14,north,loaf,0\n"
    for wrong in ("sold=-1", "colour=0", "sold=0 --where product=loaf"):
        run(f"update shop.db till.csv --missing {wrong}", fails=True, till=till)
    command = "update shop.db till.csv --missing sold=0"
    assert run(command) == "Rows: 1 new, 1 missing, filled in.\n"
    assert run(command) == "Rows: 0 new, 1 known already.\n"
    assert [each["pending"] for each in run("show shop.db --json")["series"]] == [1, 0, 1]
    assert gb.Agent.open("shop.db", series=("north", "=bun")).log().sold[0] == 0


def test_history_without_keys_counts_once(run):
    run("new a.db stock --levels 0:60 --price 5 --cost 3")
    for last, new in ((7, 3), (7, 0), (8, 3)):
        past = f"played,sold\n30,20\n30,20\n30,{last}\n"
        assert run("update a.db past.csv --history --json", past=past)["new"] == new


def test_the_best_level_is_not_the_one_that_only_busy_days_saw(run):
    run("new a.db stock --levels 0:60 --price 5 --cost 3 --date date")
    days = pd.date_range("2024-01-01", periods=140)
    demand = np.where(days.day_of_week > 4, 55, 20)
    pd.DataFrame({"date": days, "played": demand + 2, "sold": demand}).to_csv("p.csv", index=False)
    run("update a.db p.csv --history")
    shown = run("show a.db --json")
    assert [shown["series"][0][name] for name in ("best", "estimate")] == [20, 40]
    assert [each["arm"] for each in shown["estimates"] if each["best"]] == [20]
    assert "over the same last 140" in shown["note"]


@pytest.mark.parametrize(
    ("problem", "terms", "outcome"),
    [
        ("bid --bids 1:5 --value worth --shown never", "worth=4.5", "won=yes"),
        ("reserve --reserves 0,5", "", "bids=9 second_bid=7"),
        ("price --prices 1.5,2.5", "", "bought=0"),
        ("timeout --limits 1,5 --penalty 9", "", "elapsed=0.5 finished=ok"),
        ("approve --gain 1 --loss 2", "", "played=yes good=no"),
        ("dose --doses small,large", "", "response=Right"),
    ],
)
def test_one_call_for_each_decision(run, problem, terms, outcome):
    run(f"new a.db {problem}")
    assert [run(f"choose a.db {terms} --json")[0]["id"] for _ in range(2)] == [1, 2]
    assert run(f"update a.db id=2 {outcome}") == "Rows: 1 new.\n"
    assert run("show a.db --json")["series"][0]["pending"] == 1
    assert "method" in run("evaluate a.db")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (NEW, "shop.db exists already"),
        ("show rows.csv", "rows.csv is not a graphbandits store"),
        ("show other.db", "other.db: there is no such file"),
        ("show shop.db --series north,cake", "there is no series north,cake"),
        ("choose shop.db rows.csv --out rows.csv", "would overwrite rows.csv"),
        ("choose shop.db date=2024-03-14", "give a file, or store=… product=…"),
        ("choose shop.db date=01/02/2024 store=a product=b", "day or the month"),
        ("choose shop.db rows.csv --column colour=x", "'colour' is not among the columns"),
        ("update shop.db rows.csv", "no column is named 'sold'"),
        ("evaluate shop.db --arms 99", "unknown arm '99'"),
        ("new b.db stock --levels 0:9 --price 5 --cost 3 --features sold", "meaning of its own"),
    ],
)
def test_mistakes(run, command, cause):
    run(NEW, rows=TOMORROW)
    assert cause in run(command, fails=True)

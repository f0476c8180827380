"""`Auto` with features, on real demand and real bids. Stock is at price 5 and cost 3."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from series import steps_to

import graphbandits as gb
from graphbandits.problems import Bid, Stock
from graphbandits.simulate.measurements import mean_interval

RUNS = 5


def stock_env(demand: pd.Series, contexts=None) -> gb.envs.Replay:
    return gb.envs.Replay(Stock(steps_to(demand.max()), 5, 3), demand, contexts)


def earned(learner: gb.Learner, envs: list[gb.envs.Replay], runs: int = RUNS) -> np.ndarray:
    return -sum(gb.compare(learner, env, runs=runs, checkpoints=1).loss[0, :, 0] for env in envs)


def hindsight(envs: list[gb.envs.Replay], against: str = "best_fixed") -> float:
    results = [gb.compare(gb.Fixed(0), env, runs=1, against=against) for env in envs]
    return sum(each.regret[0, 0, -1] - each.loss[0, 0, -1] for each in results)


def share(totals: np.ndarray, whole: float) -> str:
    (mean,), _, (high,) = mean_interval(100 * totals[np.newaxis] / whole)
    return f"{mean:.1f}% ± {high - mean:.1f}"


def print_row(name: str, envs: list[gb.envs.Replay], rival: str, rivals_total: float) -> None:
    best = hindsight(envs)
    auto, knowing = share(earned(gb.Auto(), envs), best), hindsight(envs, "best_each_round")
    print(f"| {name} | {auto} | {rival} | {rivals_total / best:.1%} | {knowing / best:.0%} |")


def bikes(folder: Path) -> None:
    table = pd.read_csv(folder / "demand/bikeshare_hour.csv.gz")
    env = stock_env(table["cnt"], table.drop(columns=["casual", "registered", "instant", "cnt"]))
    cells = [
        gb.envs.Replay(env.problem, each) for _, each in table.groupby(["hr", "workingday"])["cnt"]
    ]
    rival = earned(gb.GradientRule(), cells, 1)[0]
    print_row("Bikes by hour", [env], "A gradient rule for each hour and kind of day", rival)


def bakery(folder: Path) -> None:
    series = pd.read_csv(folder / "demand/bakery.csv.gz").groupby(["store", "product"])
    calendar = ["date", "is_holiday", "is_holiday_next2days", "is_schoolholiday"]
    for name, features in (("the date", calendar[:1]), ("the date and holidays", calendar)):
        envs = [stock_env(rows["demand"], rows[features]) for _, rows in series]
        rival = earned(gb.GradientRule(seasonal=True), envs, 1)[0]
        print_row(f"Bakery, with {name}", envs, "A gradient rule for each weekday", rival)


def impressions(folder: Path) -> None:
    table = pd.read_csv(folder / "auctions/ipinyou_2997_impressions.csv.gz")
    table["value"] = 14_205 * table["predicted_ctr"]

    def env_of(rows: pd.DataFrame) -> gb.envs.Replay:
        return gb.envs.Replay(Bid(range(301)), rows["market_price"], value=rows["value"])

    deciles = [
        env_of(rows) for _, rows in table.groupby(pd.qcut(table["value"], 10), observed=True)
    ]
    online = earned(gb.KaplanMeier(), deciles, 1)[0]
    print_row("iPinYou 2997", [env_of(table)], "Kaplan–Meier for each value decile", online)
    print_row("", [env_of(table)], "Each decile's best bid, in hindsight", hindsight(deciles))


def useless_features(folder: Path) -> None:
    """Five numbers and five categories of eight values."""
    yaz = pd.read_csv(folder / "demand/yaz.csv")
    hours = pd.read_csv(folder / "demand/bikeshare_hour.csv.gz")
    bakery = pd.read_csv(folder / "demand/bakery.csv.gz").groupby(["store", "product"])
    sets = {
        "Restaurant, no other features": [(yaz[dish], yaz[[]]) for dish in yaz.columns[-7:]],
        "Restaurant, all features": [(yaz[dish], yaz.iloc[:, :12]) for dish in yaz.columns[-7:]],
        "Bakery, the date": [(rows["demand"], rows[["date"]]) for _, rows in bakery],
        "Bikes by hour, all features": [(hours["cnt"], hours.iloc[:, 1:-3])],
    }
    print("\n| Demand | Cost of ten useless features |\n| --- | --- |")
    rng = np.random.default_rng(7)
    for name, series in sets.items():
        plain = [stock_env(demand, table if table.size else None) for demand, table in series]
        noisy = [
            stock_env(
                demand,
                table.assign(
                    **{f"number {n}": rng.normal(size=len(table)) for n in range(5)},
                    **{f"letter {n}": rng.choice(list("abcdefgh"), len(table)) for n in range(5)},
                ),
            )
            for demand, table in series
        ]
        lost = earned(gb.Auto(), plain, 3) - earned(gb.Auto(), noisy, 3)
        print(f"| {name} | {share(lost, hindsight(plain, 'best_each_round'))} |")


if __name__ == "__main__":
    print("| Data | `Auto` | Baseline | It earns | Knowing the value |\n" + "| --- " * 5 + "|")
    for part in (bikes, bakery, impressions, useless_features):
        part(Path(sys.argv[1]))

"""Real series for each problem. `tuned` marks those that `Auto` was designed on."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import graphbandits as gb
from graphbandits.problems import Bid, Price, Reserve, Stock, Timeout

DRAWS = 5000
CUT_OFFS = {"MIP-2016": 7200, "SAT11-HAND": 5000, "QBF-2011": 3600}


class Series(NamedTuple):
    name: str
    problem: gb.problems.Problem
    values: np.ndarray
    tuned: bool

    @property
    def env(self) -> gb.envs.Replay:
        return gb.envs.Replay(self.problem, self.values)

    @property
    def knowing(self) -> float:
        """What knowing each value beforehand would earn."""
        summary = gb.compare(
            gb.Fixed(self.problem.graph.arms[0]), self.env, runs=1, against="best_each_round"
        ).summary()
        return float(summary["regret"][0] + summary[self.problem.payoff_name][0])


def steps_to(top: float, most: int = 100) -> np.ndarray:
    return np.arange(np.ceil(top) + 1) if top <= most else np.linspace(0, top, most + 1)


def demands(folder: Path) -> Iterator[tuple[str, np.ndarray, bool]]:
    yaz = pd.read_csv(folder / "demand/yaz.csv")
    for dish in yaz.columns[-7:]:
        yield f"yaz {dish}", yaz[dish].to_numpy(), dish in ("fish", "chicken", "lamb")
    for name, tuned in (("bikeshare_day.csv", True), ("bikeshare_hour.csv.gz", False)):
        yield name.split(".")[0], pd.read_csv(folder / "demand" / name)["cnt"].to_numpy(), tuned
    bakery = pd.read_csv(folder / "demand/bakery.csv.gz").groupby(["store", "product"])
    for place, ((store, product), rows) in enumerate(bakery):
        yield f"bakery {store} {product}", rows["demand"].to_numpy(), place % 5 == 0


def stock(folder: Path) -> Iterator[Series]:
    for name, demand, tuned in demands(folder):
        for cost in (1, 3, 4.5):
            yield Series(
                f"{name}, cost {cost}", Stock(steps_to(demand.max()), 5, cost), demand, tuned
            )


def market_prices(folder: Path, bidders: int = 1) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Independent draws from each advertising campaign's histogram of prices."""
    counts = pd.read_csv(folder / "auctions/ipinyou_price_histograms.csv", index_col="price")
    for place, name in enumerate(counts):
        shares = counts[name] / counts[name].sum()
        draws = np.random.default_rng(place).choice(counts.index, (DRAWS, bidders), p=shares)
        yield name, draws, place % 3 == 0


def sale_prices(folder: Path) -> Iterator[tuple[str, np.ndarray, bool]]:
    yield from ((name, draws[:, 0], tuned) for name, draws, tuned in market_prices(folder))
    impressions = pd.read_csv(folder / "auctions/ipinyou_2997_impressions.csv.gz")
    yield "impressions of 2997", impressions["market_price"].to_numpy(), False
    for item, rows in pd.read_csv(folder / "auctions/ebay_auctions.csv").groupby("item"):
        yield f"ebay {item}", rows["price"].to_numpy(), item == "xbox"


def bids(folder: Path) -> Iterator[Series]:
    for name, rival, tuned in sale_prices(folder):
        for times in (1.5, 3):
            value = round(times * np.median(rival))
            yield Series(f"{name}, value {value}", Bid(steps_to(value), value), rival, tuned)


def prices(folder: Path) -> Iterator[Series]:
    for name, worth, tuned in sale_prices(folder):
        for cost in (0, round(np.median(worth) / 2)):
            problem = Price(steps_to(worth.max(), 50)[1:], cost)
            yield Series(f"{name}, cost {cost}", problem, worth, tuned)


def reserves(folder: Path) -> Iterator[Series]:
    for bidders in (2, 4):
        for name, draws, tuned in market_prices(folder, bidders):
            yield Series(f"{name}, {bidders} bidders", Reserve(steps_to(300)), draws, tuned)
    for item, rows in pd.read_csv(folder / "auctions/ebay_auctions.csv").groupby("item"):
        top_two = rows[["highest_bid", "second_bid"]].fillna(0).to_numpy()
        yield Series(f"ebay {item}", Reserve(steps_to(top_two.max())), top_two, item == "xbox")


def timeouts(folder: Path) -> Iterator[Series]:
    for name, cut_off in CUT_OFFS.items():
        path = folder / f"runtimes/{name}_algorithm_runs.arff"
        rows = [line.split(",") for line in path.read_text().splitlines() if line.count(",") == 4]
        runs = pd.DataFrame([row for row in rows if not row[0].startswith("@")])
        for place, (solver, rows) in enumerate(runs.groupby(2)):
            times = np.where(rows[4] == "ok", rows[3].astype(float), np.inf)
            for penalty in (cut_off, 3 * cut_off):
                problem = Timeout(np.geomspace(1, cut_off, 50), penalty)
                yield Series(f"{name} {solver}, penalty {penalty}", problem, times, place % 3 == 0)


PROBLEMS = {"stock": stock, "bid": bids, "reserve": reserves, "price": prices, "timeout": timeouts}

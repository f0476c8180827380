"""The time of `Auto`'s calls on stock: alone with ten features, and in a store that pools.

python -m benchmarks.forecasts.latency FOLDER
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import graphbandits as gb
from benchmarks.forecasts.panels import bakery

ROUNDS, DAYS = 10_000, 10
PROBLEM = gb.problems.Stock(range(2001), 5, 2)


def alone() -> None:
    rng, agent = np.random.default_rng(0), gb.Agent(PROBLEM, features=10, seed=0)
    rows, demand = rng.normal(size=(ROUNDS, 10)).tolist(), rng.poisson(40, ROUNDS).tolist()
    start = time.process_time()
    for row, wanted in zip(rows, demand):
        decision = agent.choose(row)
        agent.update(decision, sold=min(wanted, decision.arm))
    print(f"A round with ten features: {1e6 * (time.process_time() - start) / ROUNDS:.0f} µs")


def pooled(folder: Path, store: Path) -> None:
    panel, times = bakery(folder), []
    with gb.Agent(PROBLEM, features=["date"], store=store, seed=0) as agent:
        series = [agent.series(*name) for name in zip(*panel.descriptions.values())]
        start = time.process_time()
        for each, past in zip(series, panel.values[:, :-DAYS]):
            each.learn(past + 1, sold=past, contexts={"date": panel.dates[:-DAYS]})
        print(f"Loading {panel.values[:, :-DAYS].size:,} rows: {time.process_time() - start:.1f} s")
        for date, values in zip(panel.dates[-DAYS:], panel.values.T[-DAYS:]):
            for each, wanted in zip(series, values):
                start = time.process_time()
                decision = each.choose([date])
                times.append(1e3 * (time.process_time() - start))
                each.update(decision, sold=min(wanted, decision.arm))
    first, median, most = times[0], np.median(times), max(times[1:])
    print(f"A decision, in ms: first {first:.0f}, median {median:.2f}, then at most {most:.0f}")


if __name__ == "__main__":
    alone()
    with tempfile.TemporaryDirectory() as scratch:
        pooled(Path(sys.argv[1]), Path(scratch) / "bakery.db")

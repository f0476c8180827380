"""What a store costs: a pair of calls beside two bare commits, as the log grows to a million."""

import argparse
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from timing import print_header, print_row

import graphbandits as gb

OPEN = """
import sys, time
import graphbandits as gb
gb.Agent(gb.problems.Stock(range(81), price=5, cost=3))
start = time.perf_counter()
gb.Agent.open(sys.argv[1])
print(time.perf_counter() - start)
"""


def pair_costs(agent, bare, pairs=500):
    """Medians over blocks that take turns, so that a slow moment of the disk hits both."""
    ours, theirs = [], []
    for _ in range(10):
        start = time.perf_counter()
        for n in range(pairs // 10):
            decision = agent.choose()
            agent.update(decision, sold=min(decision.arm, 20 + n % 13))
        middle = time.perf_counter()
        for n in range(pairs // 5):
            bare.execute("INSERT INTO log VALUES (?, ?)", (n, '{"sold":17}'))
        ours.append(middle - start), theirs.append(time.perf_counter() - middle)
    return [1e6 * statistics.median(times) / (pairs // 10) for times in (ours, theirs)]


def megabytes_in_use():
    """On Linux."""
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(folder, sizes):
    path = folder / "shop.db"
    agent = gb.Agent(gb.problems.Stock(range(81), price=5, cost=3), seed=0, store=path)
    print_header(
        "Decisions", "Pair, µs", "Two commits, µs", "Ratio", "In a batch, µs", "Open, ms",
        "Memory, MB", "File, MB",
    )  # fmt: skip
    with closing(sqlite3.connect(folder / "bare.db", isolation_level=None)) as bare:
        bare.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;"
            "CREATE TABLE log (id INTEGER, json TEXT)"
        )
        pair_costs(agent, bare, 1000)  # Both write-ahead logs reach their full size.
        for size in sizes:
            start, before = time.perf_counter(), agent.counts["decisions"]
            while agent.counts["decisions"] < size:
                batch = agent.choose_many(1000)
                agent.update_many(batch, sold=[min(d.arm, 20 + d.id % 13) for d in batch])
            in_batch = 1e6 * (time.perf_counter() - start) / (agent.counts["decisions"] - before)
            ours, theirs = pair_costs(agent, bare)
            opened = subprocess.run(
                [sys.executable, "-c", OPEN, path], capture_output=True, check=True
            )
            print_row(
                f"{size:,}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}×",
                f"{in_batch:.0f}", f"{1e3 * float(opened.stdout):.0f}", f"{megabytes_in_use():.0f}",
                f"{path.stat().st_size / 1e6:.0f}",
            )  # fmt: skip
    agent.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="on the disk to be tried (default: the temporary one)")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        measure(Path(name), options.sizes)

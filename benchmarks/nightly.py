"""The `agent` commands on a chain of many series, each command in a fresh process."""

import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from timing import print_header, print_row

DAYS = 365
NEW = "new shop.db stock --levels 0:200 --price 5 --cost 3 --by store,product --date date"


def seconds(folder, command):
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "graphbandits", "agent", *command.split()]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return f"{time.perf_counter() - start:.1f}"


def measure(folder, series):
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=DAYS + 1)
    rows = pd.DataFrame(
        [(day, n // 10, n % 10) for day in days for n in range(series)],
        columns=["date", "store", "product"],
    )
    rows["played"] = rng.integers(40, 80, len(rows))
    rows["sold"] = np.minimum(rows.played, rng.poisson(50, len(rows)))
    rows[:-series].to_csv(f"{folder}/past.csv", index=False)
    rows[-series:].to_csv(f"{folder}/today.csv", index=False)
    seconds(folder, NEW)
    commands = (
        "update {} past.csv --history",
        "choose {} today.csv",
        "update {} today.csv",
        "show {}",
    )
    print_row(f"{series:,}", *(seconds(folder, each.format("shop.db")) for each in commands))


if __name__ == "__main__":
    print_header("Series", "A year's history, s", "`choose`, s", "`update`, s", "`show`, s")
    for series in (1, 100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            measure(folder, series)

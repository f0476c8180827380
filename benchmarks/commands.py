"""Wall time of the command line, and of stopping a comparison with Ctrl-C.

The optional argument is a folder with `demand/bakery.csv.gz`.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_header, print_row

COMMAND = [sys.executable, "-m", "graphbandits"]
ENDLESS = """
import signal, graphbandits as gb
signal.signal(signal.SIGINT, signal.default_int_handler)
env = gb.envs.Bernoulli([0.5] * 1000, gb.graphs.ordered(1000))
print(flush=True)
gb.compare([gb.Exp3IX(), gb.ThompsonN()], env, horizon=10**12)
"""


def seconds(arguments, folder):
    """`folder` is both the working folder and the cache of compiled code."""
    start = time.perf_counter()
    environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
    subprocess.run(arguments, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_to_stop(after, folder):
    environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], env=environment, **pipes) as child:
        child.stdout.readline()
        time.sleep(after)
        start = time.perf_counter()
        child.send_signal(signal.SIGINT)
        try:
            child.wait(timeout=20)
        finally:
            child.kill()
        return time.perf_counter() - start


def time_replays(folder):
    """Demand that drifts is the slower kind, since fewer of its forecasts recur."""
    rng = np.random.default_rng(0)
    drift = np.convolve(rng.normal(size=10**6), 0.9 ** np.arange(50), "same")
    demand = np.maximum(40 + 6 * drift + rng.normal(0, 3, 10**6), 0).round().astype(int)
    pd.DataFrame({"demand": demand}).to_csv(Path(folder, "long.csv"), index_label="row")
    files = {"`Auto` alone, a million rows, 100 levels": "long.csv --levels 0:99 --learners Auto"}
    for data in sys.argv[1:]:
        bakery = Path(data, "demand/bakery.csv.gz").resolve()
        files["every learner, the bakery's 105 series"] = f"{bakery} --by store,product"
    for name, options in files.items():
        command = f"replay stock {options} --column demand --price 5 --cost 3".split()
        times = [seconds([*COMMAND, *command], folder) for _ in range(4)]
        print_row(f"`replay stock`: {name}", f"{np.median(times[1:]):.1f}")


def main():
    print_header("What", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        print_row("`--help`", f"{seconds([*COMMAND, '--help'], folder):.2f}")
        print_row("`demo`, first time", f"{seconds([*COMMAND, 'demo'], folder):.1f}")
        later = max(seconds([*COMMAND, "demo"], folder) for _ in range(3))
        print_row("`demo`, the slowest of three later times", f"{later:.1f}")
        time_replays(folder)
        playing = max(seconds_to_stop(3, folder) for _ in range(3))
    compiling = []
    for after in (0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4):
        with tempfile.TemporaryDirectory() as folder:
            compiling.append(seconds_to_stop(after, folder))
    print_row("Ctrl-C to exit while playing, the slowest of three", f"{playing:.2f}")
    print_row("Ctrl-C to exit while compiling, the slowest of eight", f"{max(compiling):.2f}")


if __name__ == "__main__":
    main()

"""What an experiment costs beyond its rounds. docs/experiments.md says how each is counted.

python benchmarks/sweeps.py [overhead] [memory] [cluster] [report]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import graphbandits as gb
from graphbandits.simulate.simulation import Simulation

LEARNERS = [gb.Exp3(), gb.Exp3IX()]


def experiment(cells, runs, horizon, **options):
    """Each pair of cells has an environment of its own, on 20 arms."""
    graph = gb.graphs.erdos_renyi(20, 0.2, seed=0)

    def env(gap):
        return gb.envs.Bernoulli(gb.one_good_arm(20, gap), graph)

    gaps = np.linspace(0.05, 0.4, cells // len(LEARNERS))
    return gb.Experiment(LEARNERS, env, horizon, runs, sweep={"gap": gaps}, **options)


def timed(cells, runs, horizon, **options):
    """Wall and CPU seconds: in all, and within the calls of the compiled loop."""
    inside, play = np.zeros(2), Simulation.play

    def timed_play(simulation):
        wall, cpu = time.perf_counter(), time.thread_time()
        totals = play(simulation)
        inside[:] += time.perf_counter() - wall, time.thread_time() - cpu
        return totals

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Simulation, "play", timed_play):
        wall, cpu = time.perf_counter(), time.process_time()
        experiment(cells, runs, horizon, **options).run(folder, workers=1, progress=False)
        return np.array([time.perf_counter() - wall, time.process_time() - cpu]), inside


def overhead():
    timed(2, 2, 10)
    print("cells × runs, rounds, checkpoints: seconds, share outside the kernels (wall, CPU)")
    for horizon, checkpoints in ((10_000, 50), (1000, 50), (1000, 200)):
        for cells in (10, 500, 2000):
            runs = 10_000 // cells
            repeats = range(3 if horizon < 10_000 else 1)
            trials = [timed(cells, runs, horizon, checkpoints=checkpoints) for _ in repeats]
            wall, cpu = np.median([1 - inside / total for total, inside in trials], axis=0)
            seconds = statistics.median(total[0] for total, _ in trials)
            print(
                f"{cells:>5,} × {runs:<5,} {horizon:>7,} {checkpoints:>4}: "
                f"{seconds:6.2f} s {wall:6.1%} {cpu:6.1%}",
                flush=True,
            )


def memory():
    """The peak of a fresh process that plays, writes and summarises. It needs Linux, where
    `ru_maxrss` would count the parent's peak too."""
    program = (
        "import sys, sweeps;"
        "sweeps.experiment(10, int(sys.argv[1]), 200).run(sys.argv[2], workers=1).summary();"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    for place, runs in enumerate((1, 100, 1000, 10_000, 30_000)):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-c", program, str(runs), folder]
            peak = int(subprocess.check_output(command, cwd=Path(__file__).parent))
            size = (Path(folder) / "results.parquet").stat().st_size
        if place:  # The first may have compiled.
            print(
                f"{10 * runs:>8,} runs: peak {peak / 1024:.0f} MiB, results {size / 2**20:.0f} MiB"
            )


def cluster():
    from distributed import Client, LocalCluster

    seconds = {}
    for workers in (1, 2):
        local = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        )
        with local, Client(local) as client:
            experiment(4, 16, 100_000).run(cluster=client)  # Each worker loads the kernels.
            seconds[workers] = np.median([timed_on(client) for _ in range(3)], axis=0)
        wall, cpu = seconds[workers]
        print(f"Dask workers: {workers}. {wall:.2f} s, and {cpu:.2f} s of CPU on the busiest")
    wall, cpu = seconds[1] / seconds[2]
    print(f"Two are {wall:.2f} times as fast as one. Their CPU times allow {cpu:.2f}.")


def timed_on(client):
    """Wall seconds for 32 long runs, and the CPU seconds of the busiest worker."""
    before, start = client.run(time.process_time), time.perf_counter()
    experiment(4, 8, 2_000_000).run(cluster=client, progress=False)
    wall, after = time.perf_counter() - start, client.run(time.process_time)
    return wall, max(after[worker] - before[worker] for worker in after)


def report():
    for cells in (2, 50, 1000):
        sweep = experiment(cells, 1000 // cells, 1000).run(workers=1)
        with tempfile.TemporaryDirectory() as folder:
            for x in ("gap", "round"):
                sweep.report(path := Path(folder) / "report.html", x)
                size = path.stat().st_size / 1e6
                print(f"A report of {cells:,} cells × {1000 // cells} runs by {x}: {size:.2f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (overhead, memory, cluster, report)}
    for name in sys.argv[1:] or parts:
        parts[name]()

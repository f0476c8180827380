"""A real cluster of worker processes on this machine, which cannot import the user's files."""

import os
import signal

import pytest
from distributed import Client, LocalCluster
from experiment_cases import BASIC, assert_same, edit, env_on, run, write, write_own

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.experiments.folder import RunJournal
from graphbandits.experiments.recipes import forget_loaded_code

COMPILED = """
from typing import NamedTuple

import graphbandits as gb
from coins import toss


class Tosser(gb.Learner):
    def start(self, setting):
        return Tosses(1)


class Tosses(NamedTuple):
    heads: int

    def choose(self, turn):
        return self.heads * toss(turn.rng)

    def update(self, feedback):
        pass
"""
COINS = """
import graphbandits as gb
import bias

@gb.kit.compiled
def toss(rng):
    return rng.uniform() < bias.HEADS
"""


def test_a_cluster_gives_the_same_numbers_and_outlives_a_worker(tmp_path, monkeypatch, capsys):
    forget_loaded_code()
    local = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its status page needs a port.
        local_directory=tmp_path / "dask",
        silence_logs=50,
    )
    for name, code in (("tosser", COMPILED), ("coins", COINS), ("bias", "HEADS = 0.3")):
        (tmp_path / f"{name}.py").write_text(code)
    path = write_own(tmp_path, BASIC.replace('"$gamma" }', '"$gamma" }, "tosser.py:Tosser"'))
    experiment = gb.Experiment.load(path)
    expected = experiment.run(tmp_path / "threads")
    with local, Client(local, set_as_default=False) as client:
        processes = client.run(os.getpid)
        added, add = [], RunJournal.add

        def add_and_kill(journal, cell, first, totals):
            add(journal, cell, first, totals)
            added.append(totals.shape[1])
            if len(added) == 12:
                os.kill(next(iter(processes.values())), signal.SIGKILL)

        with monkeypatch.context() as patch:
            patch.setattr(RunJournal, "add", add_and_kill)
            assert_same(experiment.run(cluster=client), expected)
        assert sum(added[:12]) < sum(added) == 120
        client.wait_for_workers(2)
        assert set(client.run(os.getpid).values()) != set(processes.values())
        assert not any(client.run(_experiments_held).values())

        path = write_own(tmp_path)
        edit(tmp_path / "later.py", "= 0", "= 1")
        assert main(["run", str(path), "--cluster", local.scheduler_address]) == 0
        assert "Played 24 runs and reused 72" in capsys.readouterr().err
        assert_same(gb.Sweep.load(tmp_path / "trial-results"), run(path, output=tmp_path / "again"))

        edit(tmp_path / "helping.py", "rng.below(WIDTH)", "1 // 0")
        with pytest.raises(ZeroDivisionError):
            run(path, cluster=client)
        monkeypatch.setattr("graphbandits.experiments.fingerprint.__version__", "99")
        with pytest.raises(ValueError, match="install the same on both"):
            run(write(tmp_path), cluster=client)


def _experiments_held(dask_worker):
    return [name for name in dask_worker.plugins if name.startswith("graphbandits")]


_experiments_held.__module__ = "__main__"  # So that it is sent whole.


def test_what_a_cluster_must_be():
    experiment = gb.Experiment(gb.Exp3(), env_on(3), 10)
    with pytest.raises(TypeError, match="a scheduler's address"):
        experiment.run(cluster=2)
    with pytest.raises(ValueError, match="has its own workers"):
        experiment.run(cluster=object(), workers=2)

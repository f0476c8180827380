"""What an output folder keeps, what it reuses, and what it never mixes in."""

import dataclasses
import gzip
import importlib.util
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from experiment_cases import BASIC, assert_same, edit, env_on, run, write, write_own

import graphbandits as gb
from graphbandits.experiments.fingerprint import Fingerprinter
from graphbandits.experiments.folder import open_journal

FORMAT_1 = Path(__file__).parents[1] / "data" / "sweep-format-1"


@pytest.mark.parametrize(
    ("old", "new", "played", "is_replaced"),
    [
        ("runs = 6", "runs = 6  # Enough.", 0, False),
        ('"Exp3",', '{ use = "Exp3", name = "Bandit" },', 0, False),
        ('"Exp3",', '"Exp3", { use = "Exp3", name = "Twin" },', 0, False),
        ("runs = 6", "runs = 8", 24, False),
        ('"Exp3",', '"Uniform", "Exp3",', 24, False),
        ("[3, 5]", "[5, 4, 3]", 36, False),
        ("runs = 6", "runs = 5", 0, True),
        ("0.01, 0.5]", "0.01, 0.4]", 24, True),
        ("gap = 0.25", "gap = 0.26", 72, True),
        ("p = 0.4", "p = 1", 72, True),
        ("seed = 3", "seed = 4", 72, True),
        ("seed = 3", "seed = 3\ndelay = 1", 72, True),
        ("seed = 3", "seed = 3\ncheckpoints = 4", 72, True),
        ("seed = 3", "seed = 3\ntell_horizon = false", 72, True),
        ("seed = 3", 'seed = 3\nagainst = "best_fixed"', 72, True),
    ],
)
def test_an_edit_plays_only_what_is_new(old, new, played, is_replaced, tmp_path):
    before = run(path := write(tmp_path))
    edit(path, old, new)
    after = run(path)
    assert (before.played, after.played) == (72, played)
    assert_same(after, run(path, output=tmp_path / "fresh"))
    assert bool(after.earlier) == is_replaced
    if is_replaced:
        assert_same(gb.Sweep.load(after.earlier), before)
    undone = run(write(tmp_path))
    assert undone.played == 0
    assert_same(undone, before)


@pytest.mark.parametrize(
    ("file", "old", "new", "played"),
    [
        ("mine.py", "* self.stride", "+ self.stride", 24),
        ("mine.py", "int = 1", "int = 2", 24),
        ("helping.py", "= 2", "= 3", 24),
        ("later.py", "= 0", "= 1", 24),
        ("mine.py", "class State:", "class Other(Mine):\n    pass\n\n# A remark.\nclass State:", 0),
    ],
)
def test_edited_code_is_never_mixed_in(file, old, new, played, tmp_path):
    before = run(path := write_own(tmp_path))
    edit(tmp_path / file, old, new)
    after = run(path)
    assert after.played == played
    assert after.runs().equals(before.runs()) == (played == 0)


def test_a_changed_data_file_or_version_is_played_again(tmp_path, monkeypatch):
    (tmp_path / "edges.txt").write_text("0 1\n1 2\n")
    graph = 'use = "read_graph", path = "edges.txt", directed = true, self_loops = true'
    path = write(tmp_path, BASIC.replace('use = "erdos_renyi", k = "$k", p = 0.4', graph))
    edit(path, "[3, 5]", "3")
    assert [run(path).played, run(path).played] == [36, 0]
    edit(tmp_path / "edges.txt", "1 2", "2 1")
    assert run(path).played == 36
    monkeypatch.setattr("graphbandits.experiments.fingerprint.__version__", "99")
    assert run(path).played == 36


NOTEBOOK = """
import functools, numpy as np, graphbandits as gb
TABLE = np.array([1, 2])
def ping(n): return pong(n - 1) if n else 1
def pong(n): return ping(n)
@gb.kit.compiled
def fast(): return 3
@functools.cache
def remembered(): return 4
class Base(gb.Learner):
    @property
    def size(self): return 5
    @staticmethod
    def still(n=6): return n
class First(Base):
    def start(self, setting): return ping(1)
class Second(Base):
    def start(self, setting): return pong(1), fast(), remembered(), TABLE, made
made = (lambda n: lambda: n)(7)
"""


@pytest.mark.parametrize(
    "old", ["[1, 2", "else 1", "return 3", "return 4", "return 5", "n=6", "(7"]
)
def test_a_fingerprint_follows_code_that_has_no_file(old):
    def fingerprint(code, *others):
        exec(code, names := {"__name__": "__main__"})
        of = Fingerprinter()
        return [of(names[name]()) for name in (*others, "Second")][-1]

    assert fingerprint(NOTEBOOK) == fingerprint("\n" + NOTEBOOK, "First")
    assert fingerprint(NOTEBOOK) != fingerprint(NOTEBOOK.replace(old, old + "0"), "First")


def test_data_that_a_start_reads_is_never_mixed_in(tmp_path):
    favourite, losses = tmp_path / "favourite.txt", tmp_path / "losses.txt"

    class Steady:
        def __init__(self, path):
            self.number = float(path.read_text())

        def choose(self, turn):
            return int(self.number)

        def update(self, feedback):
            pass

        def loss(self, t, arm, rng):
            return self.number * arm

    class Told(gb.Learner):
        def start(self, setting):
            return Steady(favourite)

    class Restless(gb.Learner):
        def start(self, setting):
            state = Steady(favourite)
            state.rng, state.number = np.random.default_rng(), 0
            return state

    class Priced(gb.envs.Environment):
        def start(self, rng):
            return Steady(losses)

    def outcome(arm, loss):
        favourite.write_text(str(arm))
        losses.write_text(str(loss))
        env = Priced(gb.graphs.bandit(3), (0, 1))
        sweep = gb.Experiment([Told(), Restless()], env, 8, 2).run(tmp_path / "out")
        return sweep.played, sweep.summary()["regret"][0]

    assert [outcome(1, 0.5), outcome(1, 0.5)] == [(4, 4), (0, 4)]
    assert [outcome(2, 0.5), outcome(2, 0.25)] == [(2, 8), (4, 4)]


AWKWARD = """
import enum, random, numpy as np, scipy.stats
from graphbandits.experiments.fingerprint import Fingerprinter
Mode = enum.Enum("Mode", "A B C D E F")
class Names(set): pass
values = {*Mode}, Names("abcdef"), scipy.stats.beta(2, 5), np.random.normal, random.gauss
print(*map(Fingerprinter(), values))
"""


def test_a_fingerprint_is_the_same_in_another_process():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", AWKWARD], env={**os.environ, "PYTHONHASHSEED": seed}
        ).split()
        for seed in "15"
    )
    assert first == second
    assert len(set(first)) == 5


@pytest.mark.parametrize(
    "make",
    [
        lambda n: re.compile(f"a{n}"),
        lambda n: {n: 0}.keys(),
        lambda n: memoryview(bytes([n])),
        lambda n: type("Meta", (type,), {"rate": n})("Mine", (), {}),
    ],
)
def test_a_fingerprint_sees_into_what_does_not_pickle_itself(make):
    assert Fingerprinter()(make(1)) == Fingerprinter()(make(1)) != Fingerprinter()(make(2))


def test_a_helper_may_have_the_name_of_a_standard_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "sched.py").write_text("RATE = 1")
    spec = importlib.machinery.PathFinder.find_spec("sched")
    monkeypatch.setitem(sys.modules, "sched", helper := importlib.util.module_from_spec(spec))
    before, helper.RATE = Fingerprinter()(helper), 2
    assert Fingerprinter()(helper) != before


def test_a_fingerprint_tells_which_object_is_repeated():
    @dataclasses.dataclass(frozen=True)
    class Part:
        size: int

    small, large = Part(1), Part(2)
    assert Fingerprinter()([small, large, small]) != Fingerprinter()([small, large, large])


def test_a_fingerprint_ignores_caches_and_tells_learners_apart():
    env = env_on(4)
    before = Fingerprinter()(env)
    gb.compare(gb.Exp3IX(), env, 5).bounds()
    assert Fingerprinter()(env) == before
    learners = [
        gb.Exp3(),
        gb.Exp3IX(),
        gb.Exp3(0.1),
        gb.Exp3(mixing=0.1),
        gb.Fixed(1),
        gb.Fixed("1"),
    ]
    assert len(set(map(Fingerprinter(), learners))) == len(learners)
    assert Fingerprinter()(dataclasses.replace(learners[0], name="x")) == Fingerprinter()(gb.Exp3())


def test_results_without_their_journal_are_reused_and_gaps_are_filled(tmp_path):
    first = run(path := write(tmp_path), workers=4)
    folder = tmp_path / "trial-results"
    (folder / "journal.db").unlink()
    assert gb.Experiment.load(path, runs=7).run().played == 12
    (folder / "results.parquet").unlink()
    with pytest.raises(ValueError, match="has not finished"):
        gb.Sweep.load(folder)
    with closing(sqlite3.connect(folder / "journal.db")) as journal, journal:
        journal.execute("DELETE FROM runs WHERE first = 0")
    again = run(path)
    assert again.played == 72
    assert_same(again, first)


@pytest.mark.parametrize("name", ["results.parquet", "configuration.json", "journal.db"])
def test_a_foreign_file_is_left_alone(name, tmp_path):
    (tmp_path / name).write_text("Mine. " * 200)
    with pytest.raises(ValueError, match=name):
        run(write(tmp_path), output=tmp_path)
    assert (tmp_path / name).read_text() == "Mine. " * 200


def test_only_half_written_results_are_cleared_away(tmp_path):
    ours, other = (tmp_path / f".{digit * 32}.tmp" for digit in "ab")
    ours.write_bytes(b"PAR1")
    other.write_bytes(b"<html>")
    run(write(tmp_path), output=tmp_path)
    assert (ours.exists(), other.exists()) == (False, True)


def test_damage_and_newer_formats_are_refused(tmp_path):
    run(path := write(tmp_path))
    folder = tmp_path / "trial-results"
    results = (folder / "results.parquet").read_bytes()
    with closing(sqlite3.connect(folder / "journal.db")) as journal, journal:
        journal.execute("UPDATE runs SET totals = zeroblob(length(totals)) WHERE rowid = 3")
    with pytest.raises(ValueError, match="is damaged"):
        gb.Experiment.load(path, runs=7).run()
    assert (folder / "results.parquet").read_bytes() == results
    with closing(sqlite3.connect(folder / "journal.db")) as journal:
        journal.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="has format 2"):
        run(path)
    (tmp_path / "newer").write_bytes(results.replace(b'"format": 1', b'"format": 2'))
    with pytest.raises(ValueError, match="has format 2"):
        gb.Sweep.load(tmp_path / "newer")
    (tmp_path / "flipped").write_bytes(results[:9000] + bytes([results[9000] ^ 1]) + results[9001:])
    with pytest.raises(ValueError, match="is damaged"):
        gb.Sweep.load(tmp_path / "flipped").curves()


def test_format_1_is_still_read_and_written(tmp_path):
    sweep = gb.Sweep.load(FORMAT_1)
    assert sweep.summary()[["gap", "learner", "regret"]].to_numpy().tolist() == [
        [0.25, "Fixed(arm=1)", 2],
        [0.5, "Fixed(arm=1)", 4],
    ]
    assert sweep.results(gap=0.5).regret.tolist() == [[[2, 4], [2, 4]]]
    assert sweep.results(gap=0.5).rounds.tolist() == [4, 8]
    (tmp_path / "old.db").write_bytes(gzip.decompress((FORMAT_1 / "journal.db.gz").read_bytes()))
    with open_journal(tmp_path / "old.db") as journal:
        totals = np.hstack(list(journal.totals(sweep.config["cells"][0]["fingerprint"], 2)))
    assert totals[0].tolist() == [[1, 2], [1, 2]]
    now = run(write(tmp_path, sweep.config["file"]["text"]), output=tmp_path)
    assert now.config["cells"][0].keys() == sweep.config["cells"][0].keys()
    assert pq.read_table(tmp_path / "results.parquet") == pq.read_table(
        FORMAT_1 / "results.parquet"
    )


def test_cells_that_span_row_groups(tmp_path, monkeypatch):
    whole = run(path := write(tmp_path))
    monkeypatch.setattr("graphbandits.experiments.results_file._NUMBERS_IN_A_GROUP", 350)
    assert_same(run(path, output=tmp_path / "small", workers=4), whole)
    assert pq.ParquetFile(tmp_path / "small" / "results.parquet").num_row_groups > 12


def test_two_at_once_take_turns(tmp_path):
    experiment = gb.Experiment.load(write(tmp_path))
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: experiment.run(), range(2))
    assert sorted([first.played, second.played]) == [0, 72]
    assert_same(first, second)


STALLING = """
import os, pathlib, time

WIDTH = 2

def draw(rng):
    if folder := os.environ.get("STALL_IN"):
        os.environ["DRAWS"] = str(draws := int(os.environ.get("DRAWS", 0)) + 1)
        if draws > int(os.environ["STALL_AFTER"]):
            pathlib.Path(folder, "stalled").touch()
            time.sleep(0.05)
    return rng.below(WIDTH)
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_command_resumes_after_a_signal(stop, tmp_path, monkeypatch):
    path = write_own(tmp_path)
    (tmp_path / "helping.py").write_text(STALLING)
    expected = run(path, output=tmp_path / "whole")
    with monkeypatch.context() as patch:
        patch.setenv("STALL_IN", str(tmp_path))
        patch.setenv("STALL_AFTER", str(6 * 40))  # The first setting's runs, and no more.
        command = [sys.executable, "-m", "graphbandits", "run", path, "--workers", "1"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    with process:
        while not (tmp_path / "stalled").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        process.send_signal(stop)
        errors = process.communicate()[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert ("same command to resume" in errors) == (stop == signal.SIGINT)
    shutil.copytree(tmp_path / "trial-results", tmp_path / "copy")
    with closing(sqlite3.connect(tmp_path / "copy" / "journal.db")) as journal:
        (kept,) = journal.execute("SELECT sum(count) FROM runs").fetchone()
    resumed = run(path)
    assert 24 <= kept == 96 - resumed.played < 48
    assert_same(resumed, expected)

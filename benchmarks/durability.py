"""A store under kills, a full disk, and many writers. Any fault is an AssertionError.

Children are forked, so each starts with the learner compiled. It needs Linux or macOS.
"""

import argparse
import multiprocessing
import random
import resource
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import graphbandits as gb

GRAPH = gb.graphs.erdos_renyi(6, 0.3, seed=0)
FORKING = multiprocessing.get_context("fork")


def losses_of(decision):
    return {arm: (decision.id * (arm + 3) % 17) / 20 + arm / 50 for arm in decision.reveals}


def call(agent, n):
    """The nth call of a fixed script. Making it again must change nothing."""
    day, step = divmod(n, 5)
    if step == 0:
        agent.choose(key=(day, "single"))
    elif step == 1:
        agent.choose_many(keys=[(day, part) for part in "abc"])
    elif step == 2:
        decision = agent.find((day, "single"))
        agent.update(decision, losses=losses_of(decision))
    elif step == 3:
        agent.cancel(agent.find((day, "a")))
    elif day:
        late = [agent.find((day - 1, part)) for part in "cb"]
        agent.update_many(late, losses=[losses_of(decision) for decision in late])


class Check:
    """An agent in memory that is never interrupted, to compare the store with."""

    def __init__(self, path):
        self.path, self.calls = path, 0
        self.twin = gb.Agent(GRAPH, gb.Exp3IX(), seed=0)
        gb.Agent(GRAPH, gb.Exp3IX(), seed=0, store=path).close()

    def after(self, acknowledged):
        """The call that was under way may or may not have happened, but not in part."""
        with gb.Agent.open(self.path) as agent:
            self._advance(acknowledged)
            if agent.counts != self.twin.counts:
                self._advance(acknowledged + 1)
            assert agent.counts == self.twin.counts
            assert agent.pending == self.twin.pending
            assert agent.estimates().equals(self.twin.estimates())
            columns = ["id", "key", "arm", "probability", "status"]
            assert agent.log(50)[columns].equals(self.twin.log(50)[columns])

    def _advance(self, calls):
        while self.calls < calls:
            call(self.twin, self.calls)
            self.calls += 1


def require_sound(path):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def work(path, acknowledged):
    while True:  # Closing folds the write-ahead log in, so some kills land there, and in opening.
        with gb.Agent.open(path) as agent:
            for _ in range(40):
                call(agent, acknowledged.value)
                acknowledged.value += 1


def kills(folder, count, seed=0):
    check, rng = Check(folder / "killed.db"), random.Random(seed)
    acknowledged = FORKING.RawValue("q", 0)
    for _ in range(count):
        child = FORKING.Process(target=work, args=(check.path, acknowledged))
        child.start()
        time.sleep(rng.uniform(0, 0.12))
        child.kill()
        child.join()
        assert child.exitcode == -9
        check.after(acknowledged.value)
    require_sound(check.path)
    return acknowledged.value


def fill(path, acknowledged, room, goes_on):
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    agent = gb.Agent.open(path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, most))
    try:
        while True:
            call(agent, acknowledged.value)
            acknowledged.value += 1
    except gb.StoreError:
        pass
    if goes_on:  # Room is made, and the same agent carries on.
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        for _ in range(10):
            call(agent, acknowledged.value)
            acknowledged.value += 1


def full_disks(folder, count, seed=0):
    """A limit on the size of the child's files stands for the disk."""
    check, rng = Check(folder / "full.db"), random.Random(seed)
    acknowledged = FORKING.RawValue("q", 0)
    for trial in range(count):
        arguments = (check.path, acknowledged, rng.randrange(40_000, 600_000), trial % 2)
        child = FORKING.Process(target=fill, args=arguments)
        child.start()
        child.join()
        assert child.exitcode == 0
        check.after(acknowledged.value)
    require_sound(check.path)
    return acknowledged.value


def share(agent, process, threads, pairs):
    def run(thread):
        for n in range(pairs):
            # Every thread of every process asks for each tenth key, and answers it.
            decision = agent.choose(key=(process, thread, n) if n % 10 else n)
            agent.update(decision, losses=losses_of(decision))

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, range(threads)))


def many_writers(folder, pairs, processes=4, threads=4):
    path = folder / "shared.db"
    agent = gb.Agent(GRAPH, gb.Exp3IX(), seed=0, store=path)
    agent.update(first := agent.choose(), losses=losses_of(first))
    children = [
        FORKING.Process(target=share, args=(agent, n, threads, pairs)) for n in range(processes)
    ]
    for child in children:
        child.start()
    for child in children:
        child.join()
        assert child.exitcode == 0
    shared = len(range(0, pairs, 10))
    expected = 1 + shared + processes * threads * (pairs - shared)
    assert agent.counts["decisions"] == agent.counts["outcomes"] == expected
    assert agent.estimates().plays.sum() == expected
    agent.close()
    # One agent that is given the calls in the order of the log makes the very same decisions.
    twin, made = gb.Agent(GRAPH, gb.Exp3IX(), seed=0), {}
    with closing(sqlite3.connect(path)) as connection:
        sql = "SELECT kind, decision, probability FROM events ORDER BY step"
        for kind, number, probability in connection.execute(sql):
            if kind == "decision":
                made[number] = twin.choose()
                assert (made[number].id, made[number].probability) == (number, probability)
            else:
                twin.update(number, losses=losses_of(made.pop(number)))
    require_sound(path)
    return expected


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="on the disk to be tried (default: the temporary one)")
    with tempfile.TemporaryDirectory(dir=parser.parse_args().folder) as name:
        folder = Path(name)
        print(f"500 kills: {kills(folder, 500):,} calls, none lost or doubled.", flush=True)
        print(f"50 full disks: {full_disks(folder, 50):,} calls, none lost or doubled.", flush=True)
        print(f"4 processes of 4 threads: {many_writers(folder, 500):,} decisions, each once.")

"""Every call happens whole or not at all, whatever exception arrives and when."""

import copy
import itertools
import os
import random
import signal
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import answer, benchmark, loss_table, play, run_python

import graphbandits as gb

TRIALS = benchmark("interrupts")
GRAPH = gb.graphs.erdos_renyi(6, 0.3, seed=0)
needs_signals = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs POSIX")


@pytest.fixture(params=["memory", "store"])
def store(request, tmp_path):
    return tmp_path / "agent.db" if request.param == "store" else None


@pytest.fixture(autouse=True)
def short_lots(monkeypatch):
    """So that checkpoints and new lots come in the middle of these short runs."""
    monkeypatch.setattr("graphbandits.live.log._LOT_SIZE", 60)
    monkeypatch.setattr("graphbandits.live.log._WORK_PER_CHECKPOINT", 5)


@needs_signals
# Python drops an interrupt that lands in a callback of the garbage collector, as Hypothesis sets.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("case", TRIALS["CASES"])
def test_interrupts_at_random_times(case, store):
    handler = signal.getsignal(signal.SIGALRM)
    try:
        assert TRIALS["trial"](case, store, 120, seed=0) > 20
    finally:
        signal.signal(signal.SIGALRM, handler)


def fails_at_line(line, call, agent):
    """Whether the call reached that many lines of the package. It then gets a `MemoryError`."""
    lines = itertools.count()

    def trace(frame, event, _):
        if "graphbandits" not in frame.f_globals["__name__"] or frame.f_code.co_name == "_serve":
            return None
        if event == "line" and next(lines) == line:
            raise MemoryError
        return trace

    sys.settrace(trace)
    try:
        call(agent)
    except MemoryError:
        return True
    finally:
        sys.settrace(None)
    return False


@pytest.mark.parametrize("case", ["Exp3IX", "A learner in Python"])
def test_an_exception_at_each_line(case, store):
    subject, learner, outcome_of = TRIALS["CASES"][case]
    seen_from, draw, failures = TRIALS["seen_from"], random.Random(1), 0
    twin = gb.Agent(subject, learner, seed=0, max_pending=12)
    agent = gb.Agent(subject, learner, seed=0, max_pending=12, store=store)
    for _ in range(50):
        call, before = TRIALS["next_call"](twin, outcome_of, draw), seen_from(twin)
        call(twin)
        line = 0
        while fails_at_line(line, call, agent) and seen_from(agent) == before:
            line += 1 + draw.randrange(3 + line // 10)
            failures += 1
        assert seen_from(agent) == seen_from(twin)
    assert failures > 500
    TRIALS["require_alike"](agent, twin)


@dataclass(frozen=True)
class Fragile(gb.Learner):
    def start(self, setting):
        return FragileState(setting.arms)


class FragileState:
    def __init__(self, arms):
        self.table = np.zeros((2, arms))
        self.totals = self.table[0]  # A view, which a copy would part from its table.
        self.lock, self.seen = threading.Lock(), []

    def choose(self, turn):
        return int(np.argmin(self.table[0] + [turn.rng.uniform() for _ in self.totals]))

    def update(self, feedback):
        self.totals[feedback.arms] += feedback.losses + len(self.seen) % 2
        self.seen.append(feedback.t)
        if feedback.losses[0] == 0.125:
            raise RuntimeError("a fault in the learner")


def test_a_learner_that_fails_in_the_middle_of_a_batch_is_put_back(store):
    agent, twin = (
        gb.Agent(GRAPH, Fragile(), seed=0, store=store),
        gb.Agent(GRAPH, Fragile(), seed=0),
    )
    table = loss_table(60, 6)
    assert play(agent, table) == play(twin, table)
    batch = agent.choose_many(3)
    with pytest.raises(RuntimeError, match="a fault"):
        agent.update_many(batch, losses=np.array([[0.9] * 6, [0.125] * 6, [0.5] * 6]))
    assert (agent.pending, twin.choose_many(3)) == ((61, 62, 63), batch)
    assert play(agent, table) == play(twin, table)


def test_a_learner_that_draws_its_own_luck_keeps_its_decisions_after_a_failure():
    class Lucky(FragileState):
        def choose(self, turn):
            return draw.randrange(6)

    class Own(gb.Learner):
        def start(self, setting):
            return Lucky(setting.arms)

    draw, agent = random.Random(0), gb.Agent(GRAPH, Own(), seed=0)
    made = [agent.choose(), *agent.choose_many(20)]
    with pytest.raises(RuntimeError, match="a fault"):
        answer(agent, made[0], [0.125] * 6)
    agent.update_many(made, losses=np.full((21, 6), 0.5))
    assert agent.log().arm.tolist() == [each.arm for each in made]
    assert agent.estimates().plays.tolist() == np.bincount(agent.log().arm, minlength=6).tolist()


def test_a_call_from_inside_a_call_is_refused(store):
    class Nosy(FragileState):
        def update(self, feedback):
            if feedback.losses[0] == 0.125:
                agent.choose()

    class Own(gb.Learner):
        def start(self, setting):
            return Nosy(setting.arms)

    agent = gb.Agent(GRAPH, Own(), seed=0, store=store)
    with pytest.raises(RuntimeError, match="inside one of its own calls"):
        answer(agent, agent.choose(), [0.125] * 6)
    assert (agent.pending, agent.counts["decisions"]) == ((1,), 1)


@needs_signals
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_in_the_middle_of_another_threads_call():
    is_inside, may_leave = threading.Event(), threading.Event()

    class Slow(FragileState):
        def update(self, feedback):
            super().update(feedback)
            if threading.current_thread() is thread:
                is_inside.set()
                may_leave.wait()

    class Own(gb.Learner):
        def start(self, setting):
            return Slow(setting.arms)

    agent = gb.Agent(GRAPH, Own(), seed=0)
    thread = threading.Thread(target=answer, args=(agent, agent.choose(), [0.5] * 6))
    thread.start()
    is_inside.wait()
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        os._exit(agent.pending != (1,) or agent._log.runner.stepper.state.seen != [])
    may_leave.set()
    thread.join()
    assert (os.waitpid(child, 0)[1], agent.pending) == (0, ())


def test_a_copy_recovers_like_the_original():
    agent = gb.Agent(GRAPH, gb.Exp3IX(), seed=0)
    play(agent, loss_table(30, 6))
    waiting, twin = agent.choose(key="late"), copy.copy(agent)
    twin._log.runner.has_changed = True
    assert twin.choose(key="late") == waiting
    assert play(agent, loss_table(30, 6)) == play(twin, loss_table(30, 6))


STOPPED_WHILE = """
import os, signal, sqlite3, subprocess, tempfile, time, numpy as np, graphbandits as gb
signal.signal(signal.SIGINT, signal.default_int_handler)
{setup}
subprocess.Popen(["sh", "-c", f"sleep 2; kill -INT {{os.getpid()}}"])
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
"""


@needs_signals
@pytest.mark.parametrize(
    ("setup", "call"),
    [
        (
            "path = tempfile.mkdtemp() + '/s.db'; agent = gb.Agent(gb.graphs.full(2), store=path)\n"
            "other = sqlite3.connect(path, isolation_level=None); other.execute('BEGIN IMMEDIATE')",
            "agent.choose()",
        ),
        (
            "edges = np.random.default_rng(1).random((600, 600)) < 0.03\n"
            "graph = gb.Graph(edges & ~np.eye(600, dtype=bool), self_loops=False)\n"
            "from graphbandits.graphs.measures import clock, programs",
            "programs.fewest_columns(graph.to_matrix(), 1, clock.Clock())",
        ),
        ("agent = gb.Agent(gb.graphs.bandit(10**6), gb.Thompson())", "agent.choose_many(10**6)"),
    ],
    ids=["a lock", "a solver", "a batch"],
)
def test_ctrl_c_ends_a_wait_that_would_take_many_minutes(setup, call):
    assert run_python(STOPPED_WHILE.format(setup=setup, call=call), timeout=120) == "stopped\n"

"""Interrupts at random times in an agent's calls, against a twin that is never interrupted.

Usage: python benchmarks/interrupts.py [INTERRUPTS]. It needs `setitimer`, which Windows lacks.
"""

import itertools
import random
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import graphbandits as gb

GRAPH = gb.graphs.bandit(5)


class InPython(gb.Learner):
    """Its state is several objects, so an interrupt can leave it half-changed."""

    def start(self, setting):
        return PythonState(setting.arms)


class PythonState:
    def __init__(self, arms):
        self.totals, self.plays, self.turns = np.zeros(arms), {}, 0

    def choose(self, turn):
        self.turns += 1
        scores = [
            total / (1 + self.plays.get(arm, 0)) + turn.rng.uniform() + self.turns % (arm + 2)
            for arm, total in enumerate(self.totals)
        ]
        return turn.available.lowest(np.array(scores), turn.rng)[0]

    def update(self, feedback):
        self.totals[feedback.arms] += feedback.losses
        self.plays[feedback.played] = self.plays.get(feedback.played, 0) + 1


def on_graph(arm, draw):
    return {"losses": {arm: draw}}


def in_shop(level, draw):
    return {"sold": min(level, int(8 * draw))}


CASES = {
    "Auto on a graph": (GRAPH, gb.Auto(), on_graph),
    "Exp3IX": (GRAPH, gb.Exp3IX(), on_graph),
    "Auto on Stock": (gb.problems.Stock(range(5), price=5, cost=3), gb.Auto(), in_shop),
    "A learner in Python": (GRAPH, InPython(), on_graph),
}


def next_call(twin, outcome_of, draw):
    """Any call that changes an agent, as a function of the agent."""
    pending, kind, value = list(twin.pending), draw.random(), draw.random()
    arms = {number: twin._log.recall(number).arm for number in pending}
    if kind < 0.02:
        extra = 5 in twin.graph.arms
        return lambda agent: agent.retire_arms([5]) if extra else agent.add_arms([5])
    if kind < 0.07:
        column = {name: [each] * 3 for name, each in outcome_of(1, value).items()}
        return lambda agent: agent.learn([1, 1, 1], **column)
    if kind < 0.17:
        return lambda agent: agent.choose_many(int(1 + 9 * value))
    if kind < 0.22:
        return lambda agent: agent.choose_many(keys=[f"{value} {n}" for n in range(3)])
    if kind < 0.3:
        return lambda agent: agent.choose(available=[0, 2], key=value)
    if kind < 0.5 or not pending:
        return lambda agent: agent.choose()
    if kind < 0.55:
        return lambda agent: agent.cancel(pending[0])
    if kind < 0.7:
        rows = [outcome_of(arms[number], value) for number in pending]
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        return lambda agent: agent.update_many(pending, **columns)
    number = draw.choice(pending)
    return lambda agent: agent.update(number, **outcome_of(arms[number], value))


def seen_from(agent):
    return agent.counts, agent.pending, agent.graph.arms


def from_another_thread(look, agent):
    """A lock that this thread had kept would hang any other."""
    found = []
    thread = threading.Thread(target=lambda: found.append(look(agent)), daemon=True)
    thread.start()
    thread.join(30)
    assert found, "the agent hangs, or fails"
    return found[0]


def require_alike(agent, twin):
    assert seen_from(agent) == seen_from(twin)
    assert agent.estimates().equals(twin.estimates())
    shown = ["id", "key", "arm", "probability", "status"]
    assert agent.log()[shown].equals(twin.log()[shown])


def timed_interrupt(call, agent, seconds):
    """Whether the timer ended the call."""
    is_armed = False

    def interrupt(*_):
        if is_armed:
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    try:
        is_armed = True
        signal.setitimer(signal.ITIMER_REAL, seconds)
        call(agent)
        is_armed = False
    except KeyboardInterrupt:
        is_armed = False
        return True
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return False


def trial(case, store, interrupts, seed):
    """Returns how many of the interrupted calls had not happened. The others had, wholly."""
    subject, learner, outcome_of = CASES[case]
    twin = gb.Agent(subject, learner, seed=seed, max_pending=12)
    agent = gb.Agent(subject, learner, seed=seed, max_pending=12, store=store)
    draw, undone, usual = random.Random(seed), 0, 1e-4
    while interrupts:
        call, before = next_call(twin, outcome_of, draw), seen_from(twin)
        start = time.perf_counter()
        call(twin)
        span = time.perf_counter() - start + (usual if store else 0)
        while timed_interrupt(call, agent, 1e-6 + 1.5 * span * draw.random()):
            interrupts = max(interrupts - 1, 0)
            if draw.random() < 0.3:  # The recovery is interrupted too.
                timed_interrupt(seen_from, agent, 1e-6 + 2e-3 * draw.random())
            now = from_another_thread(seen_from, agent)
            if now != before:
                break
            undone += 1
            span *= 1.5
        assert seen_from(agent) == seen_from(twin), "a call was lost, doubled or half made"
    require_alike(agent, twin)
    if store:
        with agent, gb.Agent.open(store, learner) as reopened:
            require_alike(reopened, twin)
    return undone


if __name__ == "__main__":
    total = int(sys.argv[1]) if sys.argv[1:] else 10_000
    trials = max(total // (250 * len(CASES)), 1)
    print("| Where | Case | Interrupts, at least | Calls undone |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for has_store, case in itertools.product((False, True), CASES):
            stores = [Path(folder, f"{case} {n}.db") if has_store else None for n in range(trials)]
            undone = sum(trial(case, store, 250, seed) for seed, store in enumerate(stores))
            where = "Store" if has_store else "Memory"
            print(f"| {where} | {case} | {250 * trials:,} | {undone:,} |", flush=True)

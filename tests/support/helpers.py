import importlib
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import graphbandits as gb
from graphbandits.core.protocol import Feedback

EFFORT = int(os.environ.get("GRAPHBANDITS_TEST_EFFORT", 1))
"""Multiplies the number of random trials and fuzzed files."""
LEARNER_CLASSES = [
    each
    for each in (getattr(gb, name) for name in dir(gb))
    if isinstance(each, type) and issubclass(each, gb.Learner) and each is not gb.Learner
]

digraphs = st.integers(1, 7).flatmap(lambda k: arrays(bool, (k, k), fill=st.nothing()))


def dense(graph):
    return graph.to_matrix().toarray()


def loss_table(rounds, arms, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((rounds, arms)) * rng.uniform(0.3, 1, arms)


def answer(agent, decision, losses):
    agent.update(decision, losses={arm: losses[arm] for arm in decision.reveals})


def play(agent, table):
    """Answer each decision at once from its row of the table."""
    decisions = []
    for losses in table:
        decisions.append(agent.choose())
        answer(agent, decisions[-1], losses)
    return decisions


def benchmark(name):
    """The names in one of the benchmark scripts."""
    with mock.patch.object(sys, "path", [str(Path(__file__).parents[2] / "benchmarks"), *sys.path]):
        return vars(importlib.import_module(name))


def run_python(code, timeout=None, **environment):
    return subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=True,
        timeout=timeout,
    ).stdout


@dataclass(frozen=True, eq=False)
class Spy(gb.Learner):
    """Plays the arms in turn, and writes down all that it is told."""

    turns: list
    feedback: list

    needs = gb.Needs(
        observable=False, loss_range=False, weights=("signal", "probability", "precision")
    )

    def describe(self):
        return "Spy"

    def notes(self, setting):
        return 1

    def start(self, setting):
        return SpyState(self, setting.arms)


class SpyState:
    def __init__(self, spy, arms):
        self.spy, self.arms = spy, arms

    def choose(self, turn):
        turn.notes[0] = 10 * turn.t
        self.spy.turns.append(_copied(turn))
        return (turn.t - 1) % self.arms

    def update(self, feedback):
        self.spy.feedback.append(_copied(feedback))


def _copied(record):
    graph = record.graph
    fields = {name: np.copy(v) for name, v in record._asdict().items() if isinstance(v, np.ndarray)}
    edges = [sorted(graph.reveals(arm).tolist()) for arm in range(len(graph.loops))]
    return record._replace(**fields, graph=edges if graph.shown() else None)


def spy_on(env, horizon=None, **options):
    spy = Spy([], [])
    gb.compare([spy], env, horizon, runs=1, **options)
    return spy


def spied(graph, **options):
    spy = Spy([], [])
    return gb.Agent(graph, spy, **options), spy.feedback


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def feedback_with(**fields):
    """For a part of a learner that reads only these fields."""
    return Feedback(**dict.fromkeys(Feedback._fields) | fields)

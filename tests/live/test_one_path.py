"""Single calls and batches, in memory and with a store, give the same run and the same refusals."""

import math
import pickle
import random
import zlib

import numpy as np
import pandas as pd
import pytest

import graphbandits as gb
from graphbandits.core.features import Features
from graphbandits.live.columns import OutcomeColumns

GRAPH = gb.graphs.erdos_renyi(6, 0.4, seed=0)
LEVELS = [0, 10, 20, 30]
CONTEXTS = [
    *([1, 2.5], (True, -3), {"b": 1.0, "a": 2}, [1.0, math.nan], [math.nan, 1.0], [2**60 + 1, 0]),
    *(np.array([1, 2]), np.array([0.1, 2], np.float32), np.array([True, False]), ["red", None]),
    *([1.0, math.inf], [math.nan, math.inf], [10**400, 1], [1], [], {"a": 1, "c": 2}, None, "a"),
]
NUMBERS = [0, 1, 0.25, 0.5, 0.75, True, np.float64(0.5), np.float32(0.5), math.nan, 99, "1", None]


class Sensitive(gb.Learner):
    """Each choice depends on all that it has been told."""

    def start(self, setting):
        return Digest(setting.arms)


class Digest:
    def __init__(self, arms):
        self.arms, self.digest = arms, 0

    def take(self, *parts):
        self.digest = zlib.crc32(np.hstack(parts).tobytes(), self.digest)

    def choose(self, turn):
        self.take(turn.t, turn.context, turn.rng.uniform())
        turn.report(1 / self.arms)
        return self.digest % self.arms

    def update(self, feedback):
        told = feedback.t, feedback.played, feedback.probability, feedback.low, feedback.high
        self.take(*told, feedback.context, feedback.arms, feedback.losses)


def on_graph(decision, draw):
    values = {arm: draw.choice(NUMBERS[: draw.choice([7, 7, 12])]) for arm in decision.reveals}
    return {draw.choice(["losses"] * 9 + ["rewards", "sold"]): values}


def in_shop(decision, draw):
    return {"sold": draw.choice([decision.arm, decision.arm / 2, 0, -1, 99, math.nan, "1", True])}


def stock(levels, price):
    return gb.problems.Stock(levels, price=price, cost=3)


CASES = {
    "plain": (GRAPH, 0, [{}] * 5 + [{"price": 5}], on_graph),
    "features": (GRAPH, ["a", "b"], [{}] * 5 + [{"price": 5}], on_graph),
    "problem": (stock(LEVELS, 5), ["a", "b"], [{}] * 5 + [{"price": 6}], in_shop),
    "terms": (stock(LEVELS, (4, 9)), 0, [{"price": p} for p in (4, 5.5, 9, 1, None)], in_shop),
    "both": (stock(LEVELS, (4, 9)), ["a", "b"], [{"price": 4}, {"price": 7.5}, {}], in_shop),
}


def story(subject, features, terms, outcome_of, store=None):
    """All that a user can see, in a run with late, repeated and refused reports."""
    options = {"features": features or None, "max_pending": 6, "store": store}
    agent = gb.Agent(subject, Sensitive(), seed=0, **options)
    draw, made, outcomes, seen = random.Random(0), [], {}, []

    def attempt(call, *arguments, **keywords):
        try:
            result = call(*arguments, **keywords)
        except (TypeError, ValueError) as error:
            seen.append(repr(error))
            return None
        seen.append(repr(result))
        return result

    for step in range(600):
        context = draw.choice(CONTEXTS if features else [None] * 8 + [[], [1.0]])
        key = f"key {step}" if step % 7 == 0 else None
        if decision := attempt(agent.choose, context, key=key, **draw.choice(terms)):
            made.append(decision)
        for decision in draw.choices(made[-8:], k=2) if made else ():
            if decision.id not in outcomes or draw.random() < 0.7:
                outcomes[decision.id] = outcome_of(decision, draw)
            attempt(agent.update, draw.choice([decision, decision.id]), **outcomes[decision.id])
        if step == 200:
            agent = (
                gb.Agent.open(store, Sensitive()) if store else pickle.loads(pickle.dumps(agent))
            )
        if step == 400:
            agent.retire_arms([agent.graph.arms[1]])
    return seen, agent.counts, agent.log().drop(columns="time"), agent.estimates()


@pytest.mark.filterwarnings("ignore:Sensitive could not be told")
@pytest.mark.parametrize("case", CASES)
def test_a_store_and_the_way_that_a_context_is_read_change_nothing(case, monkeypatch, tmp_path):
    usual = story(*CASES[case])
    assert usual[1]["outcomes"] > 50
    assert story(*CASES[case], store=tmp_path / "story.db")[:2] == usual[:2]
    monkeypatch.setattr(Features, "plain_numbers", lambda *_: None)
    slow = story(*CASES[case])
    assert usual[:2] == slow[:2]
    for ours, theirs in zip(usual[2:], slow[2:]):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


@pytest.mark.parametrize("subject", [GRAPH, stock(LEVELS, 5)], ids=["graph", "problem"])
def test_a_batch_in_columns_equals_its_rows(subject):
    by_columns, by_rows = (gb.Agent(subject, Sensitive(), seed=0) for _ in range(2))
    rng = np.random.default_rng(0)
    for size in (1, 7, 1500):
        batch = by_columns.choose_many(size)
        assert batch == [by_rows.choose() for _ in range(size)]
        table = rng.random((size, 6))
        column = {"losses": table} if subject is GRAPH else {"sold": table[:, 0] * batch.arms}
        by_columns.update_many(batch, **column)
        assert isinstance(by_columns._log.runner.events[-1], OutcomeColumns)
        for decision, row in zip(batch, table):
            if subject is GRAPH:
                by_rows.update(decision, losses={arm: row[arm] for arm in decision.reveals})
            else:
                by_rows.update(decision, sold=row[0] * decision.arm)
    pd.testing.assert_frame_equal(by_columns.log(), by_rows.log(), check_exact=True)
    pd.testing.assert_frame_equal(by_columns.estimates(), by_rows.estimates(), check_exact=True)

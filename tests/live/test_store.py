import collections
import contextlib
import copy
import datetime
import gzip
import pickle
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import answer, benchmark, loss_table, play, sql
from problem_cases import CASES

import graphbandits as gb
from graphbandits.files.tables import read_table
from graphbandits.live.store import plain

GRAPH = gb.graphs.erdos_renyi(6, 0.3, seed=0)
FIRST_VERSION = Path(__file__).parents[1] / "data" / "format-1.db.gz"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.db"


@pytest.fixture(params=["snapshot", "log"])
def resumed_from(request, monkeypatch):
    """Either a snapshot is written at every call, or none ever is."""
    work = -1 if request.param == "snapshot" else np.inf
    monkeypatch.setattr("graphbandits.live.store.log._WORK_PER_SNAPSHOT", 0)
    monkeypatch.setattr("graphbandits.live.store.log._LEAST_WORK", work)
    return request.param


def late_play(agent_for, table):
    """Each outcome comes two decisions late, and one in seven never."""
    decisions = []
    for n, losses in enumerate(table):
        decisions.append(agent_for().choose(available=[0, 2, 5] if n % 5 == 0 else None))
        if n > 1 and n % 7:
            answer(agent_for(), decisions[-3], losses)
    return decisions


@pytest.mark.parametrize("learner", [gb.Auto(), gb.Exp3IX(), gb.ThompsonN()], ids=str)
def test_a_store_goes_on_as_if_it_had_not_stopped(learner, path, resumed_from):
    table, twin = loss_table(25, 6), gb.Agent(GRAPH, learner, seed=0)
    gb.Agent(GRAPH, learner, seed=0, store=path)
    assert late_play(lambda: gb.Agent.open(path), table) == late_play(lambda: twin, table)
    assert gb.Agent.open(path).estimates().equals(twin.estimates())
    assert sql(path, "SELECT step > 0 FROM snapshots") == [(resumed_from == "snapshot",)]


@pytest.mark.parametrize("name", CASES)
def test_each_problem_is_made_again(name, path):
    case = CASES[name]
    agent = gb.Agent(case.problem, gb.Uniform(), seed=0, store=path)
    for value in case.history(20):
        decision = agent.choose()
        agent.update(decision, **case.outcome(decision.arm, value))
    if name == "custom":
        with pytest.raises(gb.StoreError, match=r"'payoff', 'seen' of its Custom.*problem=…"):
            gb.Agent.open(path)
    again = gb.Agent.open(path, problem=case.problem)
    assert again.estimates().equals(agent.estimates())
    again.export(path.with_suffix(".parquet"))
    assert len(pd.read_parquet(path.with_suffix(".parquet"))) == 20


def test_graphs_of_each_round_and_odd_labels(path, resumed_from):
    arms = [("a", 1), datetime.date(2024, 1, 1), 2.5]
    rounds = [gb.graphs.full(3).with_arms(arms), gb.graphs.ordered(3).with_arms(arms)]
    twin = gb.Agent(gb.graphs.supplied(arms, "after"), gb.Exp3IX(), seed=0)
    gb.Agent(twin.graph, gb.Exp3IX(), seed=0, store=path)
    for graph in rounds * 3:
        (made,) = {agent.choose() for agent in (gb.Agent.open(path), twin)}
        for agent in (gb.Agent.open(path), twin):
            agent.update(made, graph=graph, losses=dict.fromkeys(graph.reveals(made.arm), 0.7))
    with pytest.raises(TypeError, match="holds only plain data"):
        gb.Agent(gb.graphs.bandit(1).with_arms([object()]), store=path.with_name("other.db"))
    assert not path.with_name("other.db").exists()


def test_plain_data_comes_back():
    value = {
        "$odd": (1, [2.5, float("inf")], {3: None}),
        "when": datetime.datetime(2024, 1, 2, 3, 4),
        "range": range(3),
    }
    assert plain.loads(plain.dumps(value)) == value
    matrix = scipy.sparse.random_array((4, 5), density=0.5, rng=0)
    assert np.array_equal(plain.loads(plain.dumps(matrix)).toarray(), matrix.toarray())


@dataclass(frozen=True)
class Own(gb.Learner):
    keeps: type = list

    def start(self, setting):
        return OwnState(setting.arms, self.keeps)


class OwnState:
    def __init__(self, arms, keeps):
        self.totals, self.recent, self.by_arm = np.zeros(arms), keeps(), {}
        self.same_totals = self.totals

    def choose(self, turn):
        noise = [turn.rng.uniform() for _ in self.totals]
        return (
            int(np.argmin(self.same_totals + noise))
            if len(self.recent) % 2
            else len(self.by_arm) % 6
        )

    def update(self, feedback):
        if feedback.losses[0] == 0.125:
            self.totals[:] = np.nan
            raise RuntimeError("a fault in the learner")
        self.totals[feedback.arms] += feedback.losses
        self.recent.append((feedback.t, feedback.losses.copy()))
        self.by_arm[feedback.played] = np.float32(feedback.losses[0])


@pytest.mark.parametrize("keeps", [list, collections.deque])
def test_your_own_learner_is_passed_again(keeps, path, resumed_from):
    table, twin = loss_table(15, 6), gb.Agent(GRAPH, Own(keeps), seed=0)
    gb.Agent(GRAPH, Own(keeps), seed=0, store=path)
    assert late_play(lambda: gb.Agent.open(path, Own(keeps)), table) == late_play(
        lambda: twin, table
    )
    is_saved = keeps is list and resumed_from == "snapshot"
    assert sql(path, "SELECT content IS NOT NULL FROM snapshots") == [(is_saved,)]
    with pytest.raises(gb.StoreError, match=r"shop.db: its learner, a Own, is your own code"):
        gb.Agent.open(path)
    with pytest.raises(gb.StoreError, match="is a Own, not a UCB"):
        gb.Agent.open(path, gb.UCB())


def test_a_learner_that_fails_leaves_the_state_as_it_was(path):
    agent, twin = gb.Agent(GRAPH, Own(), seed=0, store=path), gb.Agent(GRAPH, Own(), seed=0)
    batch, table = agent.choose_many(2), loss_table(20, 6)
    with pytest.raises(RuntimeError, match="a fault"):
        agent.update_many(batch, losses=[[0.5] * 6, [0.125] * 6])
    assert (agent.pending, twin.choose_many(2)) == ((1, 2), batch)
    assert play(agent, table) == play(twin, table)


def test_another_version_rebuilds_from_the_log_and_says_so(path, monkeypatch, resumed_from):
    losses = [0.9, 0.9, 0.9, 0.1, 0.9, 0.9]
    agent = gb.Agent(GRAPH, gb.UCBN(), seed=0, store=path)
    made, late = play(agent, [losses] * 150), agent.choose()
    monkeypatch.setattr(gb.UCBN, "version", 2)
    monkeypatch.setattr(gb.UCBN, "start", lambda _, setting: gb.ThompsonN().start(setting))
    with pytest.warns(gb.AgentWarning, match="saved by UCBN 1 .* rebuilt from the log"):
        again = gb.Agent.open(path)
    assert again.log().arm.tolist() == [each.arm for each in [*made, late]]
    assert again.estimates().equals(agent.estimates())
    answer(gb.Agent.open(path), late, losses)  # It says so once.
    assert set(again.choose_many(20).arms) == {3}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE events SET kind = 'corrected' WHERE step = 2", "unknown kind 'corrected'"),
        ("""UPDATE definition SET json = replace(json, '"name"', '"pace"')""", "does not fit"),
    ],
)
def test_what_this_version_does_not_know_is_refused(change, cause, path):
    play(gb.Agent(GRAPH, gb.Exp3IX(), seed=0, store=path), loss_table(1, 6))
    sql(path, "DELETE FROM snapshots")
    sql(path, change)
    with pytest.raises(gb.StoreError, match=cause):
        gb.Agent.open(path)


def test_a_damaged_snapshot_is_rebuilt(path, resumed_from):
    twin = gb.Agent(GRAPH, gb.Exp3IX(), seed=0)
    for agent in (twin, gb.Agent(GRAPH, gb.Exp3IX(), seed=0, store=path)):
        play(agent, loss_table(10, 6))
    sql(path, "UPDATE snapshots SET content = x'0102'")
    with pytest.warns(gb.AgentWarning, match="cannot be used"):
        assert gb.Agent.open(path).choose() == twin.choose()


@pytest.mark.filterwarnings("ignore::graphbandits.AgentWarning")
def test_a_store_of_the_first_format(path):
    path.write_bytes(gzip.decompress(FIRST_VERSION.read_bytes()))
    agent = gb.Agent.open(path, series=("north", "bun"))
    assert agent.series_names == (("north", "bun"), ("north", "loaf"))
    log = agent.log()
    assert log.status.value_counts().to_dict() == {
        "reported": 8, "history": 3, "expired": 1, "cancelled": 1, "pending": 2,
    }  # fmt: skip
    assert agent.graph.arms == (0, 10, 15, 20, 30)
    assert agent.estimates().set_index("arm").estimate[10] == pytest.approx(20)
    agent.update(agent.find("late"), sold=0)
    assert agent.choose({"rain": 0}).id == 16


@pytest.mark.filterwarnings("ignore::graphbandits.AgentWarning")
def test_a_store_of_the_first_format_on_a_graph(path):
    stored = FIRST_VERSION.with_name("format-1-graph.db.gz")
    path.write_bytes(gzip.decompress(stored.read_bytes()))
    agent = gb.Agent.open(path)
    assert [agent.graph.reveals(arm) for arm in "abc"] == [("a",), ("a", "b"), ("a", "b", "c")]
    assert agent.estimates().set_index("arm").estimate["a"] == pytest.approx(0.25)
    context = {"day": "2025-03-01", "town": "Köln"}
    agent.choose(context)
    with contextlib.closing(sqlite3.connect(path)) as store:
        rows = store.execute("SELECT features FROM events WHERE kind = 'decision'").fetchall()
    assert len(rows) == 7
    assert len(set(rows)) == 1


def test_a_missing_store_is_not_created_and_a_stored_agent_is_not_copied(path):
    with pytest.raises(FileNotFoundError, match=r"shop\.db: there is no such file"):
        gb.Agent.open(path)
    agent = gb.Agent(GRAPH, gb.Exp3IX(), store=path)
    for duplicate in (copy.copy, copy.deepcopy, pickle.dumps):
        with pytest.raises(TypeError, match=r"Agent\.open"):
            duplicate(agent)


def test_series_learn_apart(path):
    shop = gb.Agent(GRAPH, gb.Uniform(), seed=0, store=path, max_pending=20)
    buns, loaves = shop.series("north", "bun"), gb.Agent.open(path).series("loaf")
    assert buns.choose_many(20).arms != loaves.choose_many(20).arms
    assert buns.choose(key=1).id == loaves.choose(key=1).id == 21
    assert (shop.series_names, shop.pending) == ((("north", "bun"), "loaf"), ())
    assert gb.Agent.open(path, series=["north", "bun"]).log().status[0] == "expired"
    with pytest.raises(gb.StoreError, match=r"no series 'laof' \(it has .*'loaf'\)"):
        gb.Agent.open(path, series="laof")


def test_a_database_that_is_full(path):
    agent, twin = (
        gb.Agent(GRAPH, gb.Exp3IX(), seed=0, store=path),
        gb.Agent(GRAPH, gb.Exp3IX(), seed=0),
    )
    agent._log.read(lambda log, _: log.store.rows("PRAGMA max_page_count=60"))
    with pytest.raises(gb.StoreError, match="full"):
        agent.choose_many(5000)
    assert agent.choose() == twin.choose()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("trial", "size"), [("kills", 12), ("full_disks", 4), ("many_writers", 20)]
)
def test_no_call_is_lost_or_counted_twice(trial, size, tmp_path):
    pytest.importorskip("resource")
    assert benchmark("durability")[trial](tmp_path, size) > size


def test_an_export_keeps_labels_as_text(path):
    graph = gb.graphs.full(2).with_arms(["=cmd()", "007"])
    agent = gb.Agent(graph, gb.Uniform(), seed=0, features=["arm"], store=path)
    for arm in graph.arms:
        decision = (
            agent.choose(["+1"], [arm], key="-2") if arm == "007" else agent.choose([3], [arm])
        )
        agent.update(decision, rewards={"=cmd()": 1, "007": 0})
    agent.export(exported := path.with_suffix(".csv"))
    cells = pd.read_csv(exported, dtype=str).to_numpy().ravel()
    assert not [cell for cell in cells if str(cell)[0] in "=+-@"]
    table = read_table(exported, ["arm"])
    assert (table.labels("arm")[1], table.labels("feature arm")[1]) == (graph.arms, ("3", "+1"))

"""Faults that users of other bandit libraries have reported. Each comment gives a trigger."""

import dataclasses
import json
import pickle
import shutil
import signal
import subprocess
import sys
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import answer, loss_table, play, run_python, spied, sql

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.core.sum_tree import new_sum_tree
from graphbandits.simulate import simulation

GRAPH = gb.graphs.erdos_renyi(6, 0.3, seed=0)
ENV = gb.envs.Bernoulli(np.linspace(0.2, 0.8, 6), GRAPH)
ENVS = [
    ENV,
    gb.envs.RandomWalk(gb.graphs.changing_erdos_renyi(6, 0.2)),
    gb.envs.Table(loss_table(300, 6), GRAPH),
]
LEARNERS = [gb.Auto(), gb.Exp3IX(), gb.Exp3G("epochs"), gb.UCBN(), gb.ThompsonN()]
every_learner = pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.label)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.db"


# One arm always wins, for long enough to overflow plain weights, and then another does.


@pytest.mark.parametrize("arms", [2, 40])
def test_an_arm_whose_weight_underflowed_comes_back(arms):
    means = np.ones((2, arms))
    means[0, 0] = means[1, 1] = 0
    env = gb.envs.Switching(means[[0, 1, 1]], gb.graphs.bandit(arms), every=500_000)
    learner = gb.Exp3(rate=0.05, mixing=0.1)
    regret = gb.compare(learner, env, 1_500_000, runs=4, against="best_each_round").regret[0]
    lost_a_round, exploring = np.diff(regret).mean(axis=0) / 7500, 0.1 * (1 - 1 / arms)
    assert lost_a_round[[60, 70, -1]] == pytest.approx(
        [exploring, 1 - 0.1 / arms, exploring], abs=0.01
    )


# Probabilities at the edges. test_properties.py checks every learner's in every round.


@pytest.mark.parametrize("learner", [gb.Exp3G(), gb.Exp3G(tuning="weak"), gb.Exp3SET()])
def test_a_horizon_shorter_than_the_arms_gives_valid_probabilities(learner):
    agent = gb.Agent(gb.graphs.bandit(100), learner, seed=0, horizon=5)
    assert all(0 < decision.probability <= 1 for decision in play(agent, loss_table(50, 100)))


def test_ten_tenths_and_the_largest_draw():
    tree = new_sum_tree(12)
    for leaf in range(10):
        tree.set(leaf, 0.1)
    assert tree.find(1 - 2**-53) == 9


# A profit is reported at the end of its declared range, and just beyond.


def test_the_range_is_enforced_and_clipping_is_counted():
    agent, feedback = spied(gb.graphs.bandit(1), reward_range=(-20, 80))
    for profit in (-5, 80):
        agent.update(agent.choose(), rewards={0: profit})
    assert [each.losses[0] for each in feedback] == pytest.approx([0.85, 0])
    with pytest.raises(ValueError, match=r"80\.01, outside the range \[-20, 80\]"):
        agent.update(agent.choose(), rewards={0: 80.01})
    with pytest.raises(ValueError, match="declared for rewards"):
        agent.update(3, losses={0: 5})
    agent, feedback = spied(gb.graphs.bandit(1), reward_range=(-20, 80), clip=True)
    agent.update(agent.choose(), rewards={0: 500})
    assert (feedback[0].losses[0], agent.clipped) == (0, 1)


# Thompson sampling gets payoffs that never change, and are not 0 or 1.


@pytest.mark.parametrize("learner", [gb.Thompson(), gb.Auto()])
def test_constant_fractional_rewards_are_told_apart(learner):
    agent = gb.Agent(gb.graphs.bandit(2), learner, seed=0)
    decisions = play(agent, np.tile([0.7, 0.6], (3000, 1)))
    assert np.mean([decision.arm for decision in decisions[2000:]]) > 0.9


# The same problem is put in other units, or as rewards.


@every_learner
def test_units_and_rewards_change_no_decision(learner):
    def arms(kind, factor, shift, **declared):
        agent, chosen = gb.Agent(GRAPH, learner, seed=0, **declared), []
        for losses in loss_table(300, 6):
            decision = agent.choose()
            agent.update(
                decision, **{kind: {arm: factor * losses[arm] + shift for arm in decision.reveals}}
            )
            chosen.append(decision.arm)
        return chosen

    plain = arms("losses", 1, 0)
    # `Auto` needs no range, but uses one that it is given.
    in_range = arms("losses", 1, 0, loss_range=(0, 1)) if isinstance(learner, gb.Auto) else plain
    assert in_range == arms("losses", 100, -20, loss_range=(-20, 80))
    assert in_range == arms("rewards", -10_000, 8000, reward_range=(-2000, 8000))
    assert plain == arms("rewards", -1, 1)
    if isinstance(learner, gb.Auto):
        assert plain == arms("losses", 1000, 5e5)
        assert plain == arms("rewards", -1e-20, 0)


def test_a_range_far_wider_than_the_table_is_flagged():
    with pytest.warns(UserWarning, match="narrower loss_range"):
        gb.envs.Table(loss_table(9, 2), gb.graphs.full(2), loss_range=(0, 1000))


# After a save, outcomes come out of order, twice, or never.


def test_late_duplicate_and_missing_outcomes():
    agent = gb.Agent(GRAPH, gb.Exp3IX(), seed=0)
    first, second, third = agent.choose(), agent.choose(), agent.choose()
    agent, losses = pickle.loads(pickle.dumps(agent)), [0.5] * 6
    answer(agent, third, losses)
    agent.update(np.int64(first.id), losses=dict.fromkeys(first.reveals, 0.5))
    before = agent.estimates()
    answer(agent, first, losses)
    with pytest.raises(ValueError, match="decision 1 was already reported, and differently"):
        answer(agent, first, [0.25] * 6)
    with pytest.raises(ValueError, match="cannot be cancelled"):
        agent.cancel(first)
    assert agent.estimates().equals(before)
    assert agent.pending == (second.id,)
    with pytest.raises(ValueError, match="no decision 9"):
        agent.cancel(9)
    with pytest.raises(ValueError, match=f"was {second.arm}, not 'other'"):
        agent.cancel(dataclasses.replace(second, arm="other"))
    agent.cancel(second)
    agent.cancel(second)
    with pytest.raises(ValueError, match="decision 2 was cancelled"):
        answer(agent, second, losses)
    assert (agent.counts["outcomes"], agent.counts["cancelled"]) == (2, 1)
    assert agent.pending == ()


def test_pending_decisions_are_bounded(monkeypatch):
    agent = gb.Agent(GRAPH, max_pending=3)
    first, *_ = (agent.choose() for _ in range(5))
    assert (agent.pending, agent.expired) == ((3, 4, 5), 2)
    with pytest.raises(ValueError, match="expired"):
        answer(agent, first, [0.5] * 6)
    monkeypatch.setattr("graphbandits.live.stepper.MOST_NUMBERS_KEPT", 700)
    agent = gb.Agent(GRAPH, gb.Exp3IX())
    assert [agent.choose() for _ in range(3000)][-1].id == 3000
    assert len(agent.pending) == 70  # Each keeps ten numbers.


# A day's outcomes come in one file, which has nothing on one arm, or nothing at all.


@every_learner
def test_a_nightly_batch_is_its_records_one_by_one(learner):
    agents = batched, single = [gb.Agent(gb.graphs.bandit(4), learner, seed=0) for _ in range(2)]
    batch, same, table = *(agent.choose_many(1000) for agent in agents), loss_table(1000, 4)
    rows = [row for row, arm in enumerate(batch.arms) if arm != 2]
    assert batched.update_many([], losses=[]) == 0
    assert batched.update_many([batch[row] for row in rows], losses=table[rows]) == len(rows)
    for row in rows:
        answer(single, same[row], table[row])
    assert batched.estimates().observations[2] == 0
    assert play(batched, table[:50]) == play(single, table[:50])


# This round has a floor under the bids, or allows one bid, or none.


def test_a_floor_under_the_bids():
    agent = gb.Agent(gb.problems.Bid(range(1, 11), value=12), gb.Exp3SET(), seed=0)
    floored = agent.choose(available=range(4, 11))
    assert (floored.arm >= 4, floored.probability) == (True, pytest.approx(1 / 7))
    only = agent.choose(available=[1])
    assert (only.arm, only.probability) == (1, pytest.approx(1))
    with pytest.raises(ValueError, match="available is empty"):
        agent.choose(available=[])
    agent = gb.Agent(gb.graphs.ordered(10).with_arms(range(1, 11)), gb.Exp3SET(), seed=0)
    answer(agent, agent.choose(available=range(4, 11)), np.full(11, 0.5))
    # Every allowed arm reveals the masked ones, so each is seen for certain and counts once.
    assert agent._log.runner.stepper.state.estimator.weights.estimates[:4] == pytest.approx(
        [0.5] * 4
    )


# Late in a run, with a decision pending, one price is added and another dropped.


def sell(agent, customers, rng):
    prices = []
    for _ in range(customers // 100):
        batch = agent.choose_many(100)
        agent.update_many(batch, bought=rng.random(100) < 0.9 - np.array(batch.arms) / 20)
        prices += batch.arms
    return prices


@pytest.mark.filterwarnings("ignore:.*could not be told")  # A retired price tells a bandit nothing.
@pytest.mark.parametrize("learner", [gb.Auto(), gb.Exp3(), gb.TsallisINF(), gb.Thompson()], ids=str)
def test_a_new_price_neither_starves_nor_floods(learner):
    rng, problem = np.random.default_rng(0), gb.problems.Price([2.99, 8.99, 9.99, 15.99])
    agent = gb.Agent(problem, learner, seed=0)
    sell(agent, 100_000 if learner == gb.Exp3() else 10_000, rng)
    pending, before = agent.choose(available=[15.99]), agent.estimates().set_index("arm")
    agent.add_arms([9.49])
    agent.retire_arms([15.99])
    after = agent.estimates().set_index("arm")
    assert after.index.tolist() == [2.99, 8.99, 9.49, 9.99]
    assert after.estimate[8.99] == pytest.approx(before.estimate[8.99])
    agent.update(pending, bought=False)
    shares = Counter(sell(agent, 3000, rng))
    assert 0.03 < shares[9.49] / 3000 < 0.85
    assert shares[2.99] < 300  # What was learnt is kept.


# An outcome leaves out an arm that was revealed, or has one that was not.


@pytest.mark.parametrize(("arms", "cause"), [([0, 1], "lack 2"), ([0, 1, 2, 5], "include 5")])
def test_missing_and_extra_arms_are_named(arms, cause):
    agent = gb.Agent(gb.graphs.cliques([3, 3]), gb.Fixed(0))
    with pytest.raises(ValueError, match=cause):
        agent.update(agent.choose(), losses=dict.fromkeys(arms, 0.5))
    assert (agent.pending, agent.estimates().observations.sum()) == ((1,), 0)


# A matrix is transposed, lacks self-loops, hides an arm, is not square, or has a fraction.


def test_nothing_is_guessed_about_a_matrix(tmp_path, capsys):
    lower = np.tri(3, dtype=int)
    assert (gb.Graph(lower).reveals(0), gb.Graph(lower.T).reveals(0)) == ((0,), (0, 1, 2))
    np.savetxt(tmp_path / "matrix.txt", lower.T, "%d")
    assert main(["graph", str(tmp_path / "matrix.txt"), "--format", "table"]) == 0
    assert "row i and column j means that playing i reveals j" in capsys.readouterr().out
    for matrix, cause in [
        (1 - np.eye(3), "self_loops"),
        (np.eye(3, 4), "3×4"),
        (lower / 2, "weig"),
    ]:
        with pytest.raises(ValueError, match=cause):
            gb.Graph(matrix)
    with pytest.raises(gb.MismatchError, match="nothing reveals arm 1"):
        gb.Agent(gb.Graph([[1, 0], [1, 0]]))
    with pytest.raises(gb.MismatchError, match=r"no self-loop.*gb\.Exp3G"):
        gb.Agent(gb.Graph(1 - np.eye(3), self_loops=False), gb.Exp3IX())


# The best arm changes halfway, and a run goes on a hundred times past its horizon.


@pytest.mark.parametrize("learner", [gb.Auto(), gb.Exp3(share=1e-3)], ids=lambda each: each.label)
def test_a_change_is_followed_far_past_the_horizon(learner):
    agent, shares = gb.Agent(gb.graphs.bandit(3), learner, seed=0, horizon=1000), []
    rng = np.random.default_rng(0)
    for day in range(2000):
        batch, means = agent.choose_many(50), [0.2, 0.8, 0.8] if day < 1000 else [0.8, 0.8, 0.2]
        agent.update_many(batch, losses=(rng.random((50, 3)) < means).astype(float))
        shares.append(np.bincount(batch.arms, minlength=3) / 50)
    assert np.mean(shares[900:1000], axis=0)[0] > 0.6
    assert np.mean(shares[1100:1200], axis=0)[2] > 0.6


# A run is saved halfway and goes on elsewhere. test_properties.py reopens every learner.


def test_agents_go_on_unchanged_in_another_process(tmp_path):
    table, agents = loss_table(200, 6), [gb.Agent(GRAPH, learner, seed=0) for learner in LEARNERS]
    for agent in agents:
        play(agent, table[:100])
    (tmp_path / "agents").write_bytes(pickle.dumps((agents, table[100:])))
    printed = run_python(
        "import pickle, pathlib\n"
        f"agents, table = pickle.loads(pathlib.Path({str(tmp_path / 'agents')!r}).read_bytes())\n"
        "for agent in agents:\n"
        "    for row in table:\n"
        "        print(decision := agent.choose())\n"
        "        agent.update(decision, losses={arm: row[arm] for arm in decision.reveals})"
    )
    straight = [play(gb.Agent(GRAPH, learner, seed=0), table)[100:] for learner in LEARNERS]
    assert printed.splitlines() == [repr(decision) for run in straight for decision in run]


# A store is cut short, empty, foreign or too new. test_store.py kills writers too.


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def foreign(path):
    path.unlink()
    sql(path, "PRAGMA journal_mode=WAL")
    sql(path, "CREATE TABLE customers (name)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: cut(path, 0), "is empty"),
        (lambda path: cut(path, 50), "cut short|not a graphbandits store"),
        (lambda path: cut(path, path.stat().st_size // 2), "cut short"),
        (lambda path: cut(path, -4096), "cut short"),
        (lambda path: cut(path, -1), "cut short"),
        (lambda path: path.write_text("day,sold\n1,2\n" * 99), "not a graphbandits store"),
        (lambda path: path.write_bytes(pickle.dumps(list(range(999)))), "not a graphbandits store"),
        (foreign, "not a graphbandits store"),
        (lambda path: sql(path, "PRAGMA user_version=2"), "format 2, which is newer"),
        (lambda path: sql(path, "UPDATE definition SET json = '{}'"), "definition is damaged"),
        (lambda path: sql(path, "DELETE FROM events WHERE step = 3"), "lacks step 3"),
        (lambda path: sql(path, "UPDATE events SET json = '{'"), "step 1 of its log"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_left_untouched(spoil, cause, path, monkeypatch):
    monkeypatch.setattr("graphbandits.live.store.log._LEAST_WORK", np.inf)
    with gb.Agent(GRAPH, gb.Exp3IX(), store=path) as agent:
        play(agent, loss_table(30, 6))
    spoil(path)
    content = path.read_bytes()
    with pytest.raises(gb.StoreError, match=f"shop.db.*({cause})"):
        gb.Agent.open(path)
    with pytest.raises(FileExistsError, match=r"shop\.db exists already"):
        gb.Agent(GRAPH, gb.Exp3IX(), store=path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], content)


# One seed is used with more workers, more runs, or the learners in another order.


@pytest.mark.parametrize("env", ENVS)
def test_results_depend_on_the_seed_alone(env, monkeypatch):
    def regret(learners=LEARNERS, runs=5, seed=0, **options):
        return gb.compare(learners, env, 300, runs, seed, **options).regret

    first = regret(workers=1)
    assert (first == regret(workers=4)).all()
    assert (first == regret(LEARNERS[::-1])[::-1]).all()
    assert (first[2] == regret(LEARNERS[2:3])[0]).all()
    assert (first[:, :2] == regret(runs=2)).all()
    assert (first != regret(seed=1)).any()
    assert len(set(first[1, :, -1])) == 5
    many = regret(runs=100, workers=1)  # Enough to be played several at a time.
    assert (first == many[:, :5]).all()
    monkeypatch.setattr(simulation, "_MOST_BYTES_RESTORED", 0)
    assert (many == regret(runs=100)).all()


# Eight threads share an agent, and two commands share a store.


def test_threads_share_an_agent():
    agent = gb.Agent(GRAPH, gb.UCB(), seed=0)
    with ThreadPoolExecutor(8) as threads:
        runs = list(threads.map(lambda seed: play(agent, loss_table(1000, 6, seed)), range(8)))
    assert sorted(decision.id for run in runs for decision in run) == list(range(1, 8001))
    assert (agent._log.runner.stepper.state.counts.sum(), agent.pending) == (8000, ())


def test_two_commands_share_a_store(path):
    gb.Agent(gb.problems.Stock(range(9), price=5, cost=3), gb.Uniform(), store=path).close()
    script = (
        "from graphbandits.cli.main import main\n"
        f"for _ in range(30): assert not main(['agent', 'choose', {str(path)!r}, '--json'])"
    )
    with ThreadPoolExecutor(2) as threads:
        printed = "".join(threads.map(run_python, [script] * 2))
    assert sorted(json.loads(line)[0]["id"] for line in printed.splitlines()) == [*range(1, 61)]


# The first call after an install, a second process, and a disk that cannot be written.


COUNT_COMPILES = """
from numba.core import event
import graphbandits as gb
with event.install_recorder("numba:compile") as compiles:
    env = gb.envs.Bernoulli([0, 1], gb.graphs.bandit(2))
    regret = gb.compare(gb.Fixed(0), env, 10, runs=1).regret[0, 0, -1]
print(regret, bool(compiles.buffer))
"""


def test_help_imports_nothing_heavy():
    printed = run_python(
        "import sys, contextlib\n"
        "from graphbandits.cli.main import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "print({'numba', 'numpy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert printed.startswith("usage: graphbandits")
    assert printed.endswith("set()\n")


def test_every_public_name_loads_without_compiling_or_a_table_library():
    printed = run_python(
        "import sys\n"
        "from numba.core import event\n"
        "with event.install_recorder('numba:compile') as compiles:\n"
        "    from graphbandits import *\n"
        "heavy = {'pandas', 'matplotlib', 'pyarrow'} & set(sys.modules)\n"
        "print(compiles.buffer, heavy, Exp3IX().label)"
    )
    assert printed == "[] set() Exp3IX\n"


def test_compiled_code_is_reused_until_any_source_changes(tmp_path):
    package = tmp_path / "graphbandits"
    shutil.copytree(Path(gb.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    where = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert run_python(COUNT_COMPILES, **where) == "0.0 True\n"
    assert run_python(COUNT_COMPILES, **where) == "0.0 False\n"
    fixed = package / "learners" / "baselines.py"
    fixed.write_text(fixed.read_text().replace("return self.arm", "return 1 - self.arm"))
    assert run_python(COUNT_COMPILES, **where) == "10.0 True\n"


def test_it_runs_where_no_cache_can_be_written():
    refuse_every_folder = (
        "from numba.core import caching\n"
        "def refuse(self): raise PermissionError\n"
        "caching._CacheLocator.ensure_cache_path = refuse\n"
    )
    assert run_python(refuse_every_folder + COUNT_COMPILES) == "0.0 True\n"


# A log has no probabilities or impossible ones, or could never have seen the target arm.


def test_no_probability_is_invented():
    agent = gb.Agent(gb.graphs.bandit(3), gb.Thompson(), seed=0)
    play(agent, loss_table(50, 3))
    assert set(agent.log().probability_kind) == {"unknown"}
    assert agent.evaluate(0, method="ips").estimate.isna().all()
    log, graph = {"arm": [0, 1], "reward": [0.5, 1]}, gb.graphs.bandit(3)
    assert "no probabilities" in gb.evaluate(log, graph, 0, method="ips").note.item()
    for impossible in (0, 1.2):
        with pytest.raises(ValueError, match=f"probability {impossible}"):
            gb.evaluate({**log, "probability": [0.5, impossible]}, graph)
    unseen = gb.evaluate(log, graph, 2, logging={0: 0.5, 1: 0.5}, reward_range=(0, 1)).iloc[0]
    assert (np.isnan(unseen.estimate), unseen.low, unseen.high) == (True, 0, 1)


# Sales were logged at a stock of 5, and a policy wants 8.


def test_sales_at_a_low_stock_say_little_of_a_higher_one():
    stock = gb.problems.Stock(range(9), price=5, cost=3)
    sold = np.minimum(np.random.default_rng(0).poisson(6, 1000), 5)
    found = gb.evaluate({"arm": np.full(1000, 5), "sold": sold}, stock, [4, 8])
    assert found.rounds.tolist() == [1000, 1000]
    assert found.estimate[0] == pytest.approx(5 * np.minimum(sold, 4).mean() - 12)
    assert np.isnan(found.estimate[1])
    assert found.low[1] <= 5 * sold.mean() - 24 < 5 * np.where(sold == 5, 8, sold).mean() - 24
    assert 5 * np.where(sold == 5, 8, sold).mean() - 24 <= found.high[1]
    with pytest.raises(ValueError, match="this log is cut off"):
        gb.compare(gb.Exp3(), gb.envs.Replay(stock, sold, cut_off=sold == 5))


# Two terms are swapped, and regret still looks right. See also test_transcriptions.py.


@pytest.mark.parametrize("arms", [5, 200])
@pytest.mark.parametrize(
    ("limit", "family"), [(gb.Hedge, gb.graphs.full), (gb.Exp3, gb.graphs.bandit)]
)
def test_exp3_set_at_its_limits(limit, family, arms):
    table = loss_table(500, arms)
    ours, theirs = (
        play(gb.Agent(family(arms), each(0.1), seed=0), table) for each in (gb.Exp3SET, limit)
    )
    assert [each.arm for each in ours] == [each.arm for each in theirs]
    assert [each.probability for each in ours] == pytest.approx(
        [each.probability for each in theirs]
    )


# The best arm switches, and the learner beats every fixed arm.


def test_switching_against_either_rival():
    env = gb.envs.Switching([[0.1, 0.9], [0.9, 0.1]], gb.graphs.full(2), every=1000)
    fixed = gb.compare(gb.Auto(), env, 2000).summary().iloc[0]
    assert (fixed["against"], fixed["kind"]) == ("best_fixed", "realised")
    assert fixed["high"] < -500
    moving = gb.compare([gb.Auto(), gb.Fixed(0)], env, 2000, against="best_each_round").summary()
    assert moving["regret"][1] == pytest.approx(800)
    assert 0 < moving["regret"][0] < 30


# A comparison is too long to hold in memory, and is stopped near its end.


def test_memory_does_not_grow_with_the_horizon():
    def peak(horizon):
        tracemalloc.start()
        gb.compare(gb.Exp3IX(), ENV, horizon, runs=1, against="best_fixed")
        bytes_used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return bytes_used

    peak(1000)
    assert peak(2_000_000) < peak(1000) + 50_000


def test_ctrl_c_stops_a_run_that_would_take_days_and_keeps_finished_ones():
    script = """
import signal, threading, typing, numpy as np, graphbandits as gb
signal.signal(signal.SIGINT, signal.default_int_handler)
starts = []
class Slow(typing.NamedTuple):
    work: np.ndarray
    def loss(self, t, arm, rng):
        return np.sin(self.work).sum()
class Env(gb.envs.Environment):
    def start(self, rng):
        starts.append(rng.random())
        if len(starts) == 4:
            threading.Timer(0.2, print, ["playing"], {"flush": True}).start()
        return Slow(np.zeros(1 if len(starts) < 4 else 10**6))
try:
    gb.compare(gb.Uniform(), Env(gb.graphs.bandit(1)), 10**6, runs=5, workers=1)
except KeyboardInterrupt as stop:
    print(stop.results.runs()["run"].tolist())
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "playing\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "[0, 1]\n"
        finally:
            child.kill()

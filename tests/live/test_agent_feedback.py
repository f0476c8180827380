"""Keys, batches, what was really played, history and estimates, in memory and in a store alike."""

import copy
import datetime
import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import Spy, answer, loss_table, play
from problem_cases import CASES

import graphbandits as gb

GRAPH = gb.graphs.erdos_renyi(6, 0.3, seed=0)
STOCK = gb.problems.Stock([0, 10, 20, 30, 40], price=5, cost=3)


@pytest.fixture(params=["memory", "store"])
def make(request, tmp_path):
    paths = (tmp_path / f"{n}.db" for n in itertools.count())

    def agent(*arguments, seed=0, **options):
        store = next(paths) if request.param == "store" else None
        return gb.Agent(*arguments, seed=seed, store=store, **options)

    return agent


def test_a_key_gives_the_same_decision_again(make):
    agent, day = make(GRAPH, gb.Exp3IX()), datetime.date(2024, 3, 1)
    first = agent.choose(key=(day, 7, "bun"))
    assert agent.choose(key=["2024-03-01", "7", "bun"]) == first
    answer(agent, first, [0.5] * 6)
    assert agent.choose(key=(pd.Timestamp(day), np.int64(7), "bun")) == first
    assert agent.find((day, 7.0, "bun")) == first
    assert [each.id for each in agent.choose_many(keys=["a", (day, 7, "bun"), "a"])] == [2, 1, 2]
    refused = [((), "one part"), ((1, None), "missing"), (object(), "must be text"), ("", "empty")]
    for key, cause in refused:
        with pytest.raises((ValueError, TypeError), match=cause):
            agent.choose(key=key)
    with pytest.raises(ValueError, match="no decision with the key b"):
        agent.find("b")
    with pytest.raises(ValueError, match="not available now"):
        agent.choose(key=(day, 7, "bun"), available=[(first.arm + 1) % 6])
    assert agent.counts["decisions"] == 2


@pytest.mark.parametrize("form", ["dicts", "matrix", "outcomes", "ids"])
def test_a_batch_equals_its_records_one_by_one(make, form):
    table = loss_table(1500, 6)
    batched, single = make(GRAPH, gb.Exp3IX()), gb.Agent(GRAPH, gb.Exp3IX(), seed=0)
    batch, decisions = batched.choose_many(1500), [single.choose() for _ in table]
    assert batch == decisions
    assert list(batch.arms) == [each.arm for each in batch[:]]
    dicts = [{arm: row[arm] for arm in each.reveals} for each, row in zip(decisions, table)]
    for _ in range(2):  # The second time changes nothing.
        if form == "outcomes":
            new = batched.update_many(batch, [{"losses": each} for each in dicts])
        else:
            given = list(batch.ids) if form == "ids" else batch
            new = batched.update_many(given, losses=table if form == "matrix" else dicts)
    for decision, losses in zip(decisions, dicts):
        single.update(decision, losses=losses)
    assert (new, batched.update_many([], losses=[]), len(batched.choose_many(0))) == (0, 0, 0)
    assert batched.estimates().equals(single.estimates())
    assert play(batched, table[:20]) == play(single, table[:20])


@pytest.mark.parametrize("name", CASES)
def test_a_batch_on_each_problem(make, name):
    case = CASES[name]
    if name == "custom":
        make = lambda *given: gb.Agent(*given, seed=0)  # noqa: E731
    batched, single = make(case.problem, gb.Uniform()), gb.Agent(case.problem, gb.Uniform(), seed=0)
    batch = batched.choose_many(60)
    outcomes = [case.outcome(each.arm, value) for each, value in zip(batch, case.history(60))]
    columns = pd.DataFrame(outcomes, dtype=object).infer_objects()
    assert batched.update_many(batch, **{name: columns[name] for name in columns}) == 60
    for outcome in outcomes:
        single.update(single.choose(), **outcome)
    assert batched.estimates().equals(single.estimates())
    assert batched.update_many(batch, outcomes) == 0
    # Each estimate is the true mean payoff over the rounds whose action reveals that arm.
    for row in single.estimates().itertuples():
        rounds = zip(batch, case.history(60))
        seen = [case.payoff(row.arm, value) for each, value in rounds if row.arm in each.reveals]
        assert (row.observations, row.estimate) == (len(seen), pytest.approx(np.mean(seen)))


def test_a_batch_is_all_or_nothing(make):
    agent = make(STOCK, gb.Fixed(20))
    batch = agent.choose_many(3)
    for decisions, sold, cause in [
        (batch, [5, 5, 21], "row 2: sold is 21"),
        (batch, [5, 5], "2 values for 3"),
        (batch, 5, "must list a value"),
        ([1, 2, 1], [5, 5, 6], "row 2: decision 1 was already reported, and differently"),
        ([1, 9], [5, 5], "row 1: this agent has made no decision 9"),
    ]:
        with pytest.raises((ValueError, TypeError), match=cause):
            agent.update_many(decisions, sold=sold)
    with pytest.raises(ValueError, match="row 1: its key is missing"):
        agent.choose_many(keys=["a", None])
    assert (agent.pending, agent.update_many([1, 2, 1], sold=[5, 5, 5])) == ((1, 2, 3), 2)


def test_a_batch_with_contexts_and_terms(make):
    spy = Spy([], [])
    agent = make(gb.problems.Bid([1, 2], value=(0, 9)), spy, features=["hour", "site"])
    frame = pd.DataFrame({"site": ["a", "b"], "hour": [3, None]})
    agent.choose_many(frame, value=[4, 5])
    agent.choose_many(contexts={"hour": [1], "site": ["a"]}, value=6)
    contexts = np.array([turn.context for turn in spy.turns])
    assert np.array_equal(contexts[:, [0, 2]], [[3, 4], [np.nan, 5], [1, 6]], equal_nan=True)
    assert agent.log()[["site", "value"]].to_dict("list") == {
        "site": ["a", "b", "a"],
        "value": [4, 5, 6],
    }


def test_what_was_really_played_is_what_is_learnt(make):
    spy = Spy([], [])
    agent = make(STOCK, spy)
    *_, ordered_30, ordered_40 = agent.choose_many(5)
    with pytest.raises(ValueError, match="only 33 were stocked"):
        agent.update(ordered_40, played=33, sold=35)
    agent.update(ordered_40, played=33, sold=33)
    agent.update(ordered_40, played=33.0, sold=33)
    agent.update(ordered_30, played=10, sold=4)
    with pytest.raises(ValueError, match="differently: played=10, sold=4"):
        agent.update(ordered_30, sold=4)
    told = [(each.played, each.arms.tolist(), each.low, each.high) for each in spy.feedback]
    assert told == [(3, [0, 1, 2, 3], 33, np.inf), (1, [0, 1], 4, 4)]
    assert agent.estimates().plays.tolist() == [0, 1, 0, 0, 0]
    assert agent.log().played.tolist()[3:] == [10, 33]


@pytest.mark.parametrize("learner", [gb.Auto(), gb.ThompsonN("gaussian"), gb.Exp3SET(0.5)], ids=str)
def test_history_does_not_take_sales_for_demand(make, learner):
    rng = np.random.default_rng(0)
    stocked, demand = rng.choice([12, 12, 12, 12, 21, 33, 45], 700), rng.integers(31, 36, 700)
    agent, keys = make(STOCK, learner), list(range(700))
    assert agent.learn(stocked, sold=np.minimum(stocked, demand), keys=keys) == 700
    assert agent.learn(stocked, sold=np.minimum(stocked, demand), keys=keys) == 0
    estimates = agent.estimates()
    assert estimates.estimate.tolist()[:4] == pytest.approx([0, 20, 40, 60])
    assert estimates[estimates.best].arm.item() == 30
    assert pd.Series(agent.choose_many(50).arms).mode().item() == 30  # Most sales were 12.
    with pytest.raises(ValueError, match="row 0: decision 1 was already reported"):
        agent.learn([12], sold=[3], keys=[0])


def test_history_on_a_graph_may_have_only_the_played_arm(make):
    agent, arms = make(gb.graphs.ordered(3), gb.Exp3IX(0.05)), [0, 1, 2] * 100
    agent.learn(arms, rewards=[0.2, 0.9, 0.4] * 100)
    assert agent.estimates().estimate.tolist() == pytest.approx([0.2, 0.9, 0.4])
    assert agent.log().probability.isna().all()
    assert np.mean(np.equal(agent.choose_many(100).arms, 1)) > 0.8


def test_an_amount_that_settles_no_arm_is_withheld_aloud():
    agent = gb.Agent(gb.problems.Price([5, 10]), gb.UCB())
    with pytest.warns(gb.AgentWarning, match="could not be told"):
        agent.learn([7], bought=[True])
    assert (agent.counts["withheld"], agent.estimates().observations.sum()) == (1, 0)
    with pytest.raises(ValueError, match="unknown arm"):
        gb.Agent(gb.problems.Dose([1, 2]), gb.UCB()).learn([1.5], response=["low"])


def test_estimates_are_in_the_users_units_and_change_nothing(make):
    agent = make(gb.graphs.bandit(3).with_arms(list("abc")), gb.UCB(), reward_range=(-20, 80))
    assert agent.estimates().estimate.isna().all()
    for _ in range(200):
        decision = agent.choose(available=["a", "b"])
        agent.update(decision, rewards={decision.arm: {"a": 10, "b": 50}[decision.arm]})
    table = agent.estimates().set_index("arm")
    assert table.estimate.tolist() == pytest.approx([10, 50, np.nan], nan_ok=True)
    assert (table.low < table.estimate)[:2].all()
    assert (table.best.idxmax(), table.plays.sum(), table.attrs["unit"]) == ("b", 200, "reward")
    assert agent.estimates().set_index("arm").equals(table)


def test_estimates_leave_out_arms_that_come_without_a_loss(make):
    agent = make(gb.problems.Influence(3), gb.Fixed(1))
    decision = agent.choose()
    for _ in range(2):
        agent.update(decision, reached=[1, 2])
    estimates = agent.estimates()
    assert (estimates.observations.tolist(), estimates.estimate[1]) == ([0, 1, 0], 2)


def test_an_outcome_is_safe_from_later_changes_by_the_user():
    agent, bids = gb.Agent(gb.problems.Reserve([0, 5]), gb.Fixed(0)), [7, 6]
    agent.update(agent.choose(), bids=bids)
    agent.update(agent.choose(), bids=iter(bids))
    bids.clear()
    assert copy.copy(agent).log().bids.tolist() == [[7, 6], [7, 6]]

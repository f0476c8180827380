import copy
import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from helpers import answer, loss_table, play, spied

import graphbandits as gb

PATH = gb.Graph.from_edges([("a", "b"), ("b", "c")], directed=False, self_loops=True)
GRAPH = gb.graphs.erdos_renyi(6, 0.3, seed=0)


def test_a_decision_is_a_plain_record_in_the_users_labels():
    decision = gb.Agent(PATH, gb.Fixed("c")).choose()
    assert json.loads(json.dumps(dataclasses.asdict(decision))) == {
        "id": 1,
        "arm": "c",
        "reveals": ["b", "c"],
        "probability": 1.0,
        "probability_kind": "exact",
    }
    unknown = gb.Agent(PATH, gb.Thompson()).choose()
    assert (unknown.probability, unknown.probability_kind) == (None, "unknown")


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        ({"losses": {"a": 0.1}}, "lack 'b'"),
        ({"losses": {"a": 0.1, "b": 0.2, "c": 0.3}}, "include 'c'"),
        ({"losses": {"a": 0.1, "z": 0.2}}, "lack 'b' and include 'z'"),
        ({"losses": {"a": 0.1, "b": np.nan}}, r"losses\['b'\] is NaN"),
        ({"losses": {"a": 0.1, "b": np.inf}}, "finite"),
        ({"losses": {"a": 0.1, "b": "0.2"}}, "must be a number"),
        ({"losses": {"a": 0.1, "b": None}}, "must be a number"),
        ({"losses": {"a": 0.1, "b": 1.5}}, r"outside the range \[0, 1\]"),
        ({"losses": pd.Series([0, 0, 1], ["a", "b", "b"])}, "more than one value"),
        ({"losses": [0.1, 0.2]}, "must map each revealed arm"),
        ({"losses": {}, "rewards": {}}, "either losses="),
        ({"sold": 3}, "it was given 'sold'"),
        ({}, "either losses="),
        ({"losses": {"a": 0, "b": 0}, "graph": PATH.with_arms(PATH.arms)}, "was settled"),
    ],
)
def test_a_refused_update_changes_nothing(outcome, cause):
    agent = gb.Agent(PATH, gb.Exp3IX(), seed=0)
    while (decision := agent.choose()).arm != "a":
        pass
    twin = copy.copy(agent)
    with pytest.raises((ValueError, TypeError), match=cause):
        agent.update(decision, **outcome)
    rest = [dict(zip("abc", row)) for row in loss_table(20, 3)]
    for each in (agent, twin):
        answer(each, decision, rest[0])
    assert play(agent, rest) == play(twin, rest)


def test_the_order_of_a_batch_does_not_matter():
    def next_probability(order):
        agent = gb.Agent(GRAPH, gb.Exp3IX(), seed=0)
        batch = [(agent.choose(), losses) for losses in loss_table(50, 6)]
        for decision, losses in batch[::order]:
            answer(agent, decision, losses)
        return agent.choose().probability

    assert next_probability(1) == pytest.approx(next_probability(-1), rel=1e-12)


def test_an_agent_in_memory_forgets_old_outcomes_but_never_counts_them_again(monkeypatch):
    monkeypatch.setattr("graphbandits.live.log._HISTORY_SIZE", 1000)
    monkeypatch.setattr("graphbandits.live.log._LOT_SIZE", 100)
    agent = gb.Agent(GRAPH, gb.Exp3IX(), seed=0)
    waiting, first = agent.choose(key="waiting"), agent.choose(key="first")
    answer(agent, first, [0.5] * 6)
    play(agent, loss_table(1000, 6))
    assert len(agent.log()) < 150
    assert agent.choose(key="waiting") == waiting
    with pytest.raises(ValueError, match="too long ago"):
        answer(agent, first, [0.5] * 6)


def test_a_hidden_graph_takes_whatever_was_seen():
    agent, feedback = spied(gb.graphs.hidden(["a", "b", "c"]))
    decision = agent.choose()
    assert decision.reveals is None
    with pytest.raises(ValueError, match="lack 'a'"):
        agent.update(decision, losses={"b": 1})
    with pytest.raises(ValueError, match="unknown arm 'z'"):
        agent.update(decision, losses={"a": 1, "z": 1})
    agent.update(decision, losses={"c": 3, "a": 1})
    assert (feedback[0].arms.tolist(), feedback[0].losses.tolist()) == ([0, 2], [1, 3])


def test_each_rounds_graph_is_asked_for_and_checked():
    first = gb.Agent(gb.graphs.supplied(3, "before"), gb.Exp3IX())
    with pytest.raises(TypeError, match="pass graph= to choose"):
        first.choose()
    with pytest.raises(ValueError, match="lacks some"):
        first.choose(graph=gb.graphs.loopless_clique(3))
    with pytest.raises(ValueError, match="the agent's arms"):
        first.choose(graph=PATH)
    assert first.choose(graph=gb.graphs.full(3)).reveals == (0, 1, 2)
    later = gb.Agent(gb.graphs.changing_erdos_renyi(3, 0.5), gb.Exp3IX())
    with pytest.raises(TypeError, match="afterwards: pass graph="):
        later.update(later.choose(), losses={})


def test_a_fixed_graph_may_be_replaced_for_one_round():
    agent = gb.Agent(gb.graphs.bandit(50), gb.Exp3SET(0.1), seed=0)
    answer(agent, agent.choose(graph=gb.graphs.full(50)), np.linspace(0, 1, 50))
    assert agent._log.runner.stepper.state.estimator.weights.estimates == pytest.approx(
        np.linspace(0, 1, 50)
    )
    assert len(agent.choose().reveals) == 1


def test_an_edge_with_a_probability_need_not_be_reported():
    agent, feedback = spied(gb.Graph([[1, 0.5, 0.25], [0, 1, 0], [0, 0, 1]], weights="probability"))
    decision = agent.choose()
    assert decision.reveals == (0,)
    agent.update(decision, losses={0: 0.1, 2: 0.3})
    assert (feedback[0].arms.tolist(), feedback[0].weights.tolist()) == ([0, 2], [1, 0.25])


def test_a_context_comes_back_with_its_decision():
    agent, feedback = spied(gb.graphs.bandit(2), features=["rain", "heat"])
    first, _ = agent.choose({"heat": 2, "rain": 1}), agent.choose([3, 4])
    for context, cause in [(None, "needs a context"), ([1], "1 values"), ({"snow": 1}, "'snow'")]:
        with pytest.raises((ValueError, TypeError), match=cause):
            agent.choose(context)
    agent.update(first, losses={0: 1})
    assert (feedback[0].context.tolist(), agent.pending) == ([1, 2], (2,))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gb.Agent(np.eye(2)), "expected a gb.Graph or a problem"),
        (lambda: gb.Agent(GRAPH, gb.Hedge()), "full information"),
        (lambda: gb.Agent(GRAPH, loss_range=(0, 1), reward_range=(0, 1)), "not both"),
        (lambda: gb.Agent(GRAPH, loss_range=(1, 0)), "lower to higher"),
        (lambda: gb.Agent(GRAPH, loss_range=5), "must be a pair"),
        (lambda: gb.Agent(GRAPH, clip=True), "needs a loss_range"),
        (lambda: gb.Agent(GRAPH, horizon=0), "horizon must be at least 1"),
        (lambda: gb.Agent(GRAPH).choose([1.0]), "needs features="),
    ],
)
def test_bad_agents(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()

"""Agents that recommend, seek influence or drive, when the user strays from the usual loop."""

import json

import numpy as np
import pytest
from network_checks import drive

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.problems import Influence, Recommend, Route, Subset

TIMES = {("home", "bridge"): 4.0, ("bridge", "work"): 7.0, ("home", "work"): 12.0}
DEAD_SLOW = {("home", "park"): 1.0, ("park", "work"): 30.0}


def test_estimates_are_times_and_the_best_is_a_route(tmp_path, capsys):
    times, store = TIMES | DEAD_SLOW, str(tmp_path / "roads.db")
    with gb.Agent(Route(times, "home", "work", "side_streets"), seed=0, store=store) as agent:
        assert not agent.estimates()["best"].any()
        drive(agent, lambda _: {"times": times}, 10)
        table = agent.estimates()
    assert dict(zip(table["arm"], table["estimate"])) == pytest.approx(times)
    assert table.eval("0 <= low < estimate < high").all()
    assert set(table.query("best")["arm"]) == {("home", "bridge"), ("bridge", "work")}
    assert main(["agent", "show", store, "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)["series"][0]
    assert (shown["best"], shown["estimate"]) == (["home", "bridge", "work"], pytest.approx(11))
    assert main(["agent", "choose", store]) == 0
    assert '[""home"", ' in capsys.readouterr().out


def test_the_best_set_holds_only_arms_that_were_seen():
    agent = gb.Agent(Subset(6, 2), seed=0)
    (decision,) = drive(agent, lambda arms: {"losses": dict.fromkeys(arms, 5.0)}, 1)
    assert tuple(agent.estimates().query("best")["arm"]) == decision.arm
    agent = gb.Agent(Subset(6, 2, "total"), seed=0)
    drive(agent, lambda _: {"total": 3}, 1)
    assert agent.estimates().dropna()[["estimate", "best"]].values.tolist() == [[3, False]]


def test_roads_cannot_be_retired():
    with pytest.raises(ValueError, match="create a new agent"):
        gb.Agent(Route(TIMES, "home", "work")).retire_arms([("home", "work")])


@pytest.mark.parametrize("stored", [False, True])
def test_no_item_is_repeated_after_the_items_change(stored, tmp_path):
    store = tmp_path / "items.db" if stored else None
    with gb.Agent(Recommend(gb.graphs.grid(1, 6), False), seed=0, store=store) as agent:
        rated, cancelled, pending = agent.choose_many(3)
        agent.update(rated, rating=3)
        agent.cancel(cancelled)
        agent.change_arms(Recommend(gb.graphs.grid(1, 7), False))
    with gb.Agent.open(store) if stored else agent as agent:
        later = list(agent.choose_many(4).arms)
    assert sorted([rated.arm, cancelled.arm, pending.arm, *later]) == list(range(7))


@pytest.mark.parametrize("available", [None, [0, 1, 2]])
def test_asking_for_too_many_items_uses_none_up(available):
    agent = gb.Agent(Recommend(gb.graphs.grid(1, 4), False), seed=0)
    with pytest.raises(ValueError, match="5 items were asked for"):
        agent.choose_many(5, available)
    assert sorted(agent.choose_many(4).arms) == [0, 1, 2, 3]


def test_playing_another_item_does_not_end_the_eliminators_phase_again():
    agent = gb.Agent(Recommend(gb.graphs.grid(1, 9)), gb.SpectralEliminator(), seed=0, horizon=9)
    *_, opening, following = agent.choose_many(5)
    agent.update(following, rating=1)
    agent.update(opening, played=(opening.arm + 1) % 9, rating=2)
    assert agent._log.runner.stepper.state.posterior.ratings_seen.counts.sum() == 2


@pytest.mark.parametrize("learner", [gb.Auto(), gb.GraphMOSS()], ids=lambda each: each.label)
def test_a_retired_nodes_reach_is_not_given_to_its_followers(learner):
    follows = {"a": ["b", "c", "d"], "b": ["a", "c", "d"], "c": ["a"], "d": ["a", "b"]}
    agent = gb.Agent(Influence(["a", "b", "c", "d"]), learner, seed=0, horizon=200)
    drive(agent, lambda node: {"reached": follows[node]}, 40)
    agent.change_arms(Influence(["b", "c", "d"]))
    assert agent._log.runner.stepper.state.reach.means.tolist() == [2, 0, 1]


def test_auto_returns_to_a_node_whose_outcome_was_lost():
    agent = gb.Agent(Influence(30), seed=0, horizon=600)
    star = agent.choose()
    agent.cancel(star)
    later = drive(agent, lambda node: {"reached": range(20 if node == star.arm else 1)}, 300)
    assert later[-1].arm == star.arm


def test_bare_goes_on_exploring_when_another_node_was_played():
    agent = gb.Agent(Influence(50), gb.BARE(), seed=0, horizon=2000)
    first, second = agent.choose(), agent.choose()
    agent.update(first, played=(first.arm + 1) % 50, reached=[])
    agent.update(second, reached=[1])
    assert np.flatnonzero(agent._log.runner.stepper.state.hits).tolist() == [1]

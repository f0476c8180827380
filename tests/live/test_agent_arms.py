"""Only some arms available, and arms that are added or retired."""

import copy
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import Spy, answer, loss_table, play

import graphbandits as gb
from graphbandits.live.stepper import NOT_DRAWN

GRAPH = gb.graphs.erdos_renyi(6, 0.3, seed=0)
FULL = gb.graphs.full(6)
ALLOWED = [1, 3, 4]
LEARNERS = [
    *(gb.Auto(), gb.Uniform(), gb.Fixed(0), gb.Exp3(mixing=0.1), gb.Exp3IX(), gb.Exp3G("epochs")),
    *(gb.ELP(), gb.AdaHedge(), gb.Exp3Res(), gb.TsallisINF(), gb.TsallisFTRL(), gb.UCBN()),
    *(gb.UCBN(index="kl"), gb.UCBMaxN(), gb.UCBLP(), gb.AlphaSample(), gb.ThompsonN(), gb.Hedge()),
]


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.label)
def test_a_learner_keeps_to_the_mask_and_reports_the_masked_probability(learner):
    agent = gb.Agent(FULL if learner == gb.Hedge() else GRAPH, learner, seed=0, check=False)
    rng = np.random.default_rng(0)
    for losses in loss_table(150, 6):
        allowed = rng.permutation(6)[: rng.integers(1, 7)].tolist()
        decision = agent.choose(available=allowed)
        assert decision.arm in allowed
        assert NOT_DRAWN not in agent._log.runner.places.values()  # The learner itself kept to it.
        assert len(allowed) > 1 or decision.probability in (None, pytest.approx(1))
        answer(agent, decision, losses)
    draws = Counter()
    for key in range(150):
        twin = copy.copy(agent)
        twin._log.runner.stepper.buffers.rng.state[0] = key
        decision = twin.choose(available=ALLOWED)
        draws[decision.arm, decision.probability] += 1
    for (_, stated), count in draws.items():
        assert stated is None or abs(count / 150 - stated) < 0.17


@pytest.mark.parametrize("learner", [gb.Exp3SET(0.1), gb.Exp3SET()], ids=str)
def test_masked_estimates_are_unbiased_and_unseen_arms_keep_pace(learner):
    graph = gb.Graph.from_edges([(0, 1), (2, 1), (2, 3)], range(5), directed=True, self_loops=True)
    agent, losses = gb.Agent(graph, learner, seed=0), [0.1, 0.9, 0.3, 0.7, 0.2]
    paid = np.mean([losses[each.arm] for each in play(agent, [losses] * 10)])
    before, added = agent._log.runner.stepper.state.estimator.weights.estimates, {}
    for key in range(30):
        twin = copy.copy(agent)
        twin._log.runner.stepper.buffers.rng.state[0] = key
        answer(twin, decision := twin.choose(available=[0, 2]), losses)
        after = twin._log.runner.stepper.state.estimator.weights.estimates
        added[decision.arm] = decision.probability * (after - before)
    assert sum(added.values()) == pytest.approx([*losses[:4], paid])


@pytest.mark.parametrize("learner", [gb.Exp3(), gb.TsallisINF()], ids=str)
def test_a_bad_arm_that_comes_back_does_not_take_over(learner):
    agent, losses = gb.Agent(gb.graphs.bandit(3), learner, seed=0), [0.3, 0.6, 0.9]
    for _ in range(3000):
        answer(agent, agent.choose(available=[0, 1]), losses)
    assert np.mean([each.arm == 2 for each in play(agent, [losses] * 300)]) < 0.2


def test_auto_learns_the_best_allowed_arm_and_sees_no_adversary_in_a_mask():
    agent, rng = gb.Agent(FULL, seed=0), np.random.default_rng(0)
    table = rng.random((1000, 6)) < [0.1, 0.7, 0.2, 0.4, 0.8, 0.9]
    agent.learn([5] * 1000, losses=table)
    for losses in table:
        answer(agent, decision := agent.choose(available=ALLOWED), losses)
    assert (decision.arm, agent.choose().arm) == (3, 0)
    assert "adversary" not in agent.explain()


@pytest.mark.parametrize("learner", [gb.Auto(), gb.KaplanMeier(), gb.GradientRule()], ids=str)
def test_a_limit_on_stock(learner):
    agent = gb.Agent(gb.problems.Stock(range(41), price=5, cost=3), learner, seed=0)
    agent.learn([40] * 200, sold=np.random.default_rng(0).integers(28, 33, 200))
    assert set(agent.choose_many(20, available=range(5, 21)).arms) == {20}
    assert abs(np.median(agent.choose_many(20).arms) - 30) <= 3


def test_a_learner_that_ignores_the_mask_gets_nothing_forbidden_through():
    spy = Spy([], [])
    agent = gb.Agent(GRAPH, spy, seed=0)
    decisions = [agent.choose(available=ALLOWED) for _ in range(30)]
    for decision in decisions:
        answer(agent, decision, [0.5] * 6)
    assert {(each.arm, each.probability) for each in decisions} == {(a, None) for a in ALLOWED}
    assert [each.played for each in spy.feedback] == [each.arm for each in decisions]


@dataclass(frozen=True)
class Heedless(gb.Learner):
    def start(self, setting):
        return self

    def choose(self, turn):
        turn.report(1 / 6)
        return turn.rng.below(6)

    def update(self, feedback):
        raise AssertionError(f"it was told the probability {feedback.probability}")


def test_it_is_never_given_a_wrong_probability():
    agent = gb.Agent(GRAPH, Heedless(), seed=0)
    decision = agent.choose(available=ALLOWED)
    assert (decision.arm in ALLOWED, decision.probability_kind) == (True, "unknown")
    with pytest.warns(gb.AgentWarning, match="Heedless could not be told"):
        answer(agent, decision, [0.5] * 6)
    assert agent.estimates().plays[decision.arm] == agent.counts["withheld"] == 1


@pytest.mark.parametrize(
    ("available", "cause"),
    [([], "is empty"), ([9], "unknown arm 9"), (3, "must list"), ([True] * 6, "not True or False")],
)
def test_bad_masks(available, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gb.Agent(GRAPH, gb.Uniform()).choose(available=available)


@pytest.mark.parametrize("learner", [gb.Exp3IX(), gb.UCBN()], ids=str)
def test_a_changed_graph_in_a_store(learner, tmp_path):
    path, losses = tmp_path / "a.db", {"a": 0.8, "b": 0.2, "c": 0.5, "new": 0.1}
    old = gb.graphs.ordered(3).with_arms(["a", "b", "c"])
    new = gb.graphs.ordered(3).with_arms(["new", "a", "b"])
    stored, twin = gb.Agent(old, learner, seed=0, store=path), gb.Agent(old, learner, seed=0)
    other = gb.Agent.open(path)
    for agent in (stored, twin):
        play(agent, [losses] * 200)
        late = agent.choose(available=["c"])
        with pytest.raises(ValueError, match="pass that to change_arms"):
            agent.add_arms(["new"])
        agent.change_arms(new)
    reopened = gb.Agent.open(path)
    for agent in (reopened, twin):
        answer(agent, late, losses)
    assert play(other, [losses] * 50) + play(reopened, [losses] * 50) == play(twin, [losses] * 100)
    assert stored.estimates().equals(twin.estimates())
    assert stored.graph.arms == ("new", "a", "b")
    assert stored.log().arm.tolist() == twin.log().arm.tolist()


def test_bad_changes_change_nothing():
    agent = gb.Agent(gb.graphs.bandit(2), gb.Fixed(1))
    for change, given, cause in [
        (agent.add_arms, [1], "already"),
        (agent.add_arms, "c", "must list"),
        (agent.retire_arms, [0, 1], "leave no arm"),
        (agent.retire_arms, [1], "unknown arm 1"),
        (agent.change_arms, gb.problems.Price([1]), "expected a Graph"),
    ]:
        with pytest.raises((ValueError, TypeError), match=cause):
            change(given)
    assert (agent.graph.arms, agent.choose().arm) == ((0, 1), 1)

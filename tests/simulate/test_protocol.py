"""What a learner is told and when, for every kind of feedback, through the one game loop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from helpers import dense, loss_table, spy_on

import graphbandits as gb
from graphbandits._jit.calls import DONE, Call
from graphbandits.envs.steps import Total

GRAPHS = [gb.graphs.ordered(4), gb.graphs.bandit(4), gb.graphs.erdos_renyi(4, 0.5, seed=0)]
TABLE = loss_table(12, 4)


def rows(graph):
    return [list(graph.reveals(arm)) for arm in graph.arms]


@pytest.mark.parametrize("delay", [0, 1, 5, 99])
@pytest.mark.parametrize("shown", ["before", "after", "never"])
def test_feedback_carries_its_own_round(shown, delay):
    contexts = np.arange(24.0).reshape(12, 2)
    env = gb.envs.Table(TABLE, gb.graphs.changing(GRAPHS, shown), contexts=contexts)
    spy = spy_on(env, delay=delay)
    assert [each.t for each in spy.feedback] == list(range(1, 13 - delay))
    for row, turn in enumerate(spy.turns):
        assert turn.graph == (rows(GRAPHS[row % 3]) if shown == "before" else None)
        assert (turn.context == contexts[row]).all()
    for row, feedback in enumerate(spy.feedback):
        graph = rows(GRAPHS[row % 3])
        assert feedback.graph == (None if shown == "never" else graph)
        assert feedback.arms.tolist() == graph[feedback.played] == graph[row % 4]
        assert (feedback.losses == TABLE[row, feedback.arms]).all()
        assert (feedback.context == contexts[row]).all()
        assert feedback.notes[0] == 10 * (row + 1)


def test_a_random_graph_is_fresh_each_round_and_the_same_when_late():
    env = gb.envs.Bernoulli([0.5] * 6, gb.graphs.changing_erdos_renyi(6, 0.3, "before"))
    spy = spy_on(env, 500, delay=3)
    assert [each.graph for each in spy.feedback] == [each.graph for each in spy.turns[:-3]]
    assert all(each.arms.tolist() == each.graph[each.played] for each in spy.feedback)
    assert np.mean([len(each.arms) for each in spy.feedback]) == pytest.approx(2.5, abs=0.15)
    assert len({str(each.graph) for each in spy.turns}) > 490


def test_a_hidden_graph_still_reveals():
    spy = spy_on(gb.envs.Table(TABLE, gb.graphs.hidden(GRAPHS[0])))
    assert [len(each.arms) for each in spy.feedback[:4]] == [1, 2, 3, 4]
    assert all(each.graph is None for each in spy.turns + spy.feedback)


@pytest.mark.parametrize(
    ("kind", "share_seen", "mean", "sd"),
    [("probability", 0.25, 0.8, 0), ("signal", 1, 0.2, 0.75 / 3**0.5), ("precision", 1, 0.8, 2)],
)
def test_weighted_edges(kind, share_seen, mean, sd):
    graph = gb.Graph([[1, 0.25], [0, 1]], weights=kind)
    spy = spy_on(gb.envs.Table(np.tile([0.1, 0.8], (8000, 1)), graph))
    across = [each for each in spy.feedback if len(each.arms) == 2]
    assert len(across) / 4000 == pytest.approx(share_seen, abs=0.02)
    assert all(each.weights.tolist() == [1, 0.25] for each in across)
    seen = np.array([each.losses[1] for each in across])
    assert (seen.mean(), seen.std()) == pytest.approx((mean, sd), abs=0.07)


@pytest.mark.parametrize("learner", [gb.Auto(), gb.Exp3G(), gb.ThompsonN(check=False)])
def test_losses_that_were_not_revealed_change_nothing(learner):
    graph, table = gb.graphs.revealing_action(4), loss_table(300, 4)
    agent = gb.Agent(graph, learner, seed=0, horizon=300, loss_range=(0, 1))
    altered, paid = 1 - table, 0
    for row, losses in enumerate(table):
        decision = agent.choose()
        agent.update(decision, losses={arm: losses[arm] for arm in decision.reveals})
        altered[row] = np.where(dense(graph)[decision.arm], losses, altered[row])
        paid += altered[row, decision.arm]
    results = gb.compare(learner, gb.envs.Table(altered, graph), runs=1, seed=0)
    assert results.loss[0, 0, -1] == pytest.approx(paid)


class PairState(NamedTuple):
    totals: np.ndarray

    def choose(self, turn):
        turn.parts[:] = np.argsort(self.totals)[:2]
        return turn.parts[0]

    def update(self, feedback):
        self.totals[feedback.parts] += feedback.losses


@dataclass(frozen=True)
class LowestPair(gb.Learner):
    def start(self, setting):
        return PairState(np.zeros(setting.arms))


def respond_to_pair(costs, world, buffers):
    slot = buffers.slot[0]
    for n, arm in enumerate(buffers.parts[slot]):
        buffers.arms[slot, n], buffers.losses[slot, n] = arm, costs[arm]
        world.run_totals[Total.PAID] += costs[arm]
    buffers.observed[slot] = 2
    world.run_totals[Total.BEST] += np.sort(costs)[:2].sum()
    return DONE


class Pairs(gb.envs.Table):
    """An action is two arms, and costs their sum."""

    parts = 2

    def steps(self, losses, world, buffers, scoring):
        respond = Call(respond_to_pair, self.losses[0], world, buffers)
        return super().steps(losses, world, buffers, scoring)._replace(respond=respond, score=None)


@pytest.mark.parametrize(("delay", "regret"), [(0, 1.25), (2, 3.75)])
def test_actions_that_are_sets_of_arms(delay, regret):
    env = Pairs(np.tile([0.75, 0.5, 0, 0], (50, 1)), gb.graphs.bandit(4))
    assert gb.compare(LowestPair(), env, runs=2, delay=delay).summary()["regret"][0] == regret

"""What a learner keeps when an agent's arms change."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from helpers import loss_table, play

import graphbandits as gb


class State(NamedTuple):
    weights: gb.kit.ExpWeights
    plays: np.ndarray

    def choose(self, turn):
        return turn.available.lowest(self.plays, turn.rng)[0]

    def update(self, feedback):
        self.plays[feedback.played] += 1
        self.weights.add(feedback.played, feedback.losses[0])


@dataclass(frozen=True)
class Own(gb.Learner):
    def start(self, setting):
        return State(gb.kit.new_exp_weights(setting.arms), np.zeros(setting.arms))


@dataclass(frozen=True)
class Subclass(gb.Exp3):
    start = Own.start


@dataclass(frozen=True)
class Transferring(Own):
    def transfer(self, old, new, change):
        change.copy(10 * old.plays, new.plays)
        return True


def changed(learner):
    agent = gb.Agent(gb.graphs.bandit(3), learner, seed=0)
    play(agent, loss_table(30, 3))
    agent.change_arms(gb.graphs.bandit(3).with_arms([2, 7, 0]))
    return agent._log.runner.stepper.state


@pytest.mark.parametrize("learner", [Own(), Subclass()], ids=str)
def test_a_learner_without_the_hook_learns_again_whatever_its_fields_are_called(learner):
    assert changed(learner).plays.tolist() == [10, 0, 10]


def test_a_learner_with_the_hook_is_not_taught_again():
    assert changed(Transferring()).plays.tolist() == [100, 0, 100]


def test_a_hook_that_fails_leaves_the_arms_as_they_were():
    class Failing(Own):
        def transfer(self, old, new, change):
            old.plays[:] = 0
            raise RuntimeError("a fault in the hook")

    agent = gb.Agent(gb.graphs.bandit(3), Failing(), seed=0)
    play(agent, loss_table(30, 3))
    with pytest.raises(RuntimeError, match="a fault"):
        agent.add_arms([3])
    assert agent.graph.arms == (0, 1, 2)
    assert agent._log.runner.stepper.state.plays.tolist() == [10, 10, 10]


def test_exp3_dom_keeps_what_it_learnt_when_the_new_graph_calls_for_another_copy():
    agent = gb.Agent(gb.graphs.bandit(3), gb.Exp3DOM(mixing=0.1), seed=0)
    play(agent, [[0.0, 1.0, 1.0]] * 500)
    agent.add_arms([3])
    assert sum(arm in (1, 2) for arm in agent.choose_many(200).arms) < 30


class Tally(NamedTuple):
    plays: np.ndarray

    def choose(self, turn):
        return turn.available.lowest(self.plays, turn.rng)[0]

    def update(self, feedback):
        self.plays[feedback.played] += 1


class ForgetsToReturn(gb.Learner):
    def start(self, setting):
        return Tally(np.zeros(setting.arms))

    def transfer(self, old, new, change):
        change.copy(old.plays, new.plays)


def test_a_transfer_that_returns_nothing_is_refused():
    agent = gb.Agent(gb.graphs.bandit(2), ForgetsToReturn(), seed=0)
    play(agent, loss_table(6, 2))
    with pytest.raises(TypeError, match="what transfer returns must be True or False"):
        agent.add_arms([2])
    assert agent.graph.arms == (0, 1)


def test_a_start_from_a_mixin_does_not_meet_a_parents_transfer():
    class Mixin:
        def start(self, setting):
            return Tally(np.zeros(setting.arms))

    class Mixed(Mixin, gb.Exp3):
        pass

    assert Mixed.transfer is gb.Learner.transfer

"""How compiled code indexes, where it checks its bounds, and that a failed check is heard."""

import numba
import numpy as np
import pytest
from helpers import run_python

import graphbandits as gb
from graphbandits._jit.calls import DONE, RAISED, Call
from graphbandits._jit.compile import kernel
from graphbandits.graphs.measures.clock import Clock, Search

ROWS = np.arange(6.0).reshape(2, 3)

USER_WHO_FORGETS_NOTES = """
import typing, numba, numpy as np, graphbandits as gb
class State(typing.NamedTuple):
    estimator: gb.kit.Estimator
    def choose(self, turn):
        self.estimator.weights.set_rate(0.1)
        return self.estimator.play(turn, 0.0, 0.1)
    def update(self, feedback): pass
class Mine(gb.Learner):
    def start(self, setting): return State(gb.kit.new_estimator(setting, True))
env = gb.envs.Bernoulli([0.25, 0.5], gb.graphs.bandit(2))
print(numba.config.BOUNDSCHECK, gb.compare(gb.Fixed(1), env, 8, runs=1).regret[0, 0, -1])
for call in (lambda: gb.compare(Mine(), env, 8, 1), gb.kit.Rng(np.zeros(0, np.uint64)).uniform):
    try: call()
    except IndexError: print("IndexError")
"""


def test_the_tests_run_with_bounds_checks():
    assert numba.config.BOUNDSCHECK


def test_without_them_whatever_a_users_code_leads_to_is_still_checked(monkeypatch):
    monkeypatch.delenv("NUMBA_BOUNDSCHECK")
    assert run_python(USER_WHO_FORGETS_NOTES) == "None 2.0\nIndexError\nIndexError\n"


def _read(rows, way, place):
    if way == 0:
        return rows[1][-1] + rows[0][place:].sum()
    if way == 1:
        return rows[1][place]
    if way == 2:
        return rows[way - 1, -1]
    rows[0][place] = 9.0
    return 0.0


_read = kernel(_read)


@numba.njit
def read_as_we_do(rows, way, place):
    return _read(rows, way, place)


def test_a_lone_constant_and_a_slice_count_from_the_end():
    assert read_as_we_do(ROWS, 0, -2) == 5 + (1 + 2)
    assert read_as_we_do(ROWS, 1, 1) == 4


@pytest.mark.parametrize("way", [1, 2, 3])
def test_any_other_negative_index_is_out_of_bounds(way):
    with pytest.raises(IndexError):
        read_as_we_do(ROWS, way, -1)


def _step_past_the_end(values):
    values[len(values)] = 0.0
    return DONE


def test_a_step_and_a_search_that_compiles_on_its_own_thread_raise_it():
    assert Call(_step_past_the_end, np.zeros(3)).pointer.run() == RAISED
    with pytest.raises(IndexError):
        Clock().run(Search(_step_past_the_end, np.zeros(3), arms=1000))


class Cramped(gb.Exp3IX):
    """Our own compiled learner, with no room for its notes."""

    def notes(self, setting):
        return 0


@pytest.mark.parametrize(
    "call",
    [
        lambda graph: gb.compare(Cramped(), gb.envs.Bernoulli([0, 1], graph), 9, workers=2),
        lambda graph: gb.Agent(graph, Cramped()).choose(),
        lambda graph: gb.Agent(graph, Cramped()).choose(key=1),
        lambda graph: gb.Agent(graph, Cramped()).choose_many(3),
    ],
)
def test_a_learners_step_raises_it_through_each_interface(call):
    with pytest.raises(IndexError):
        call(gb.graphs.bandit(2))


def test_the_agents_own_step_raises_it():
    agent = gb.Agent(gb.graphs.bandit(2), gb.Exp3IX())
    decision, stepper = agent.choose(), agent._log.runner.stepper
    stepper.stats = stepper.stats._replace(plays=stepper.stats.plays[:0])
    stepper._refill(agent._log.runner.state().records)
    with pytest.raises(IndexError):
        agent.update(decision, losses={decision.arm: 0.5})

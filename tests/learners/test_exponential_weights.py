"""Facts about exponential weights that hold exactly, or on every run."""

import copy
import itertools
from math import log, sqrt

import numpy as np
import pytest
from helpers import answer, dense, digraphs, loss_table, play
from hypothesis import assume, given
from hypothesis import strategies as st

import graphbandits as gb


def weights_of(agent):
    state = agent._log.runner.stepper.state
    return state.weights if hasattr(state, "weights") else state.estimator.weights


def enumerate_next_round(agent, losses):
    """The probability of each arm, and the estimates that playing it would add."""
    p, added = np.zeros(len(losses)), np.zeros((len(losses), len(losses)))
    for key in itertools.count():
        twin = copy.deepcopy(agent)
        twin._log.runner.stepper.buffers.rng.state[0] = key
        decision = twin.choose()
        answer(twin, decision, losses)
        p[decision.arm] = decision.probability
        added[decision.arm] = weights_of(twin).estimates - weights_of(agent).estimates
        if p.all():
            return p, added


@pytest.mark.parametrize("rate", [None, 0.05])
@pytest.mark.parametrize("learner", [gb.Exp3, gb.Exp3SET, gb.Exp3IX, gb.Exp3G])
@given(matrix=digraphs)
def test_the_estimates_expectation(learner, rate, matrix):
    graph = gb.Graph(matrix, self_loops=learner is not gb.Exp3G)
    assume(graph.observability != "unobservable")
    agent = gb.Agent(graph, learner(rate), seed=0)
    *history, losses = loss_table(4, len(graph))
    play(agent, history)
    p, added = enumerate_next_round(agent, losses)
    expected = losses
    if learner is gb.Exp3IX:
        agent.choose()
        seen_with, gamma = p @ dense(graph), weights_of(agent).rate[0]
        expected = losses * seen_with / (seen_with + gamma)
    assert p.sum() == pytest.approx(1, abs=1e-12)
    assert p @ added == pytest.approx(expected, rel=1e-10)


def test_exp3_with_mixing_is_unbiased():
    agent = gb.Agent(gb.graphs.bandit(9), gb.Exp3(0.2, mixing=0.3), seed=0)
    *history, losses = loss_table(20, 9)
    play(agent, history)
    p, added = enumerate_next_round(agent, losses)
    assert p @ added == pytest.approx(losses, rel=1e-10)


@given(
    seed=st.integers(0, 1000),
    arms=st.integers(2, 12),
    rate=st.sampled_from([None, "anytime", "epochs", 0.01, 3.0]),
    spiteful=st.booleans(),
)
def test_hedges_second_order_bound_holds_on_every_run(seed, arms, rate, spiteful):
    table = loss_table(200, arms, seed)
    agent = gb.Agent(gb.graphs.full(arms), gb.Hedge(rate), seed=seed, horizon=len(table))
    paid = variance = 0.0
    for losses in table:
        decision, weights = agent.choose(), weights_of(agent)
        p = np.array([weights.probability(arm) for arm in range(arms)])
        if spiteful:
            losses[:] = np.arange(arms) == p.argmax()
        paid, variance = paid + p @ losses, variance + weights.rate[0] / 2 * p @ losses**2
        answer(agent, decision, losses)
    regret = paid - table.sum(axis=0).min()
    assert regret <= log(arms) / weights.rate[0] + variance
    if rate in (None, "anytime"):
        assert regret <= sqrt(len(table) * log(arms) / (2 if rate is None else 1))


def test_the_chance_of_seeing_a_near_certain_loopless_arm_does_not_cancel():
    p, out = np.array([1.0, 1e-20, 2e-20]), np.zeros(3)
    gb.graphs.loopless_clique(3).edges.mass_revealing(p, 1.0, np.arange(3), out)
    assert out == pytest.approx([3e-20, 1, 1], rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "learner",
    [gb.Hedge(), gb.Exp3(rate=0.05, mixing=1e-5), gb.Exp3IX(), gb.UCB(), gb.Auto()],
    ids=lambda learner: learner.label,
)
def test_ten_million_rounds_overflow_nothing(learner):
    arms = 6 if isinstance(learner, gb.Exp3) else 2  # Enough for the sum tree.
    env = gb.envs.Bernoulli([0.9] * (arms - 1) + [0.5], gb.graphs.full(arms))
    results = gb.compare(learner, env, 10**7, runs=1)
    assert results.loss[0, 0, -1] == pytest.approx(0.5e7, rel=0.2)
    assert np.isfinite(results.regret).all()
    # A NaN in the state would leave it on arm 0.
    assert np.diff(results.regret[0, 0])[-1] < 0.1 * 0.4 * 50_000


def test_the_exploring_set_must_reveal_the_weak_arms():
    with pytest.raises(ValueError, match="they miss 'b', 'c'"):
        gb.Agent(gb.graphs.revealing_action(3).with_arms(["a", "b", "c"]), gb.Exp3G(explore=["b"]))

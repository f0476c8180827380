"""The adversaries: what they build, the regret that they force, and how it grows."""

from math import log, sqrt

import numpy as np
import pytest
from helpers import dense, spy_on

import graphbandits as gb
from graphbandits.envs import (
    HiddenGraphAdversary,
    StrongAdversary,
    UnobservableAdversary,
    WeakAdversary,
)

HORIZONS = [1000, 8000, 64_000]


def pseudo_regret(learners, env, horizon=None, runs=30):
    results = gb.compare(
        learners, env, horizon, runs, workers=1, against="best_each_round", check=False
    )
    return results.regret[:, :, -1].mean(axis=1)


def exponents(regrets):
    return np.polyfit(np.log(HORIZONS), np.log(regrets), 1)[0]


def drawn_means(env):
    return {tuple(env.start(np.random.default_rng(seed)).means.round(9)) for seed in range(100)}


def hubs(count):
    """Each hub reveals itself and two arms that reveal nothing."""
    edges = [(arm % count, arm) for arm in range(3 * count)]
    return gb.Graph.from_edges(edges, directed=True, self_loops=False)


def test_an_unseen_arm_costs_a_quarter_of_the_rounds():
    env = UnobservableAdversary(gb.Graph([[1, 0, 1], [1, 0, 1], [1, 0, 1]]))
    assert drawn_means(env) == {(0.5, 0, 0.5), (0.5, 1, 0.5)}
    learners = [gb.Fixed(0), gb.Fixed(1), gb.Uniform(), gb.UCBN(), gb.Exp3()]
    assert pseudo_regret(learners, env, 100, runs=400) == pytest.approx(25, rel=0.15)


def test_the_strong_adversary_hides_its_arm_in_an_independent_set():
    path = gb.graphs.grid(1, 5).with_arms(list("abcde"))
    env = StrongAdversary(path, 100, gap=0.1)
    assert (sorted(env.candidates), env.length) == (["a", "c", "e"], 100)
    assert drawn_means(env) == {(0.4, 1, 0.5, 1, 0.5), (0.5, 1, 0.4, 1, 0.5), (0.5, 1, 0.5, 1, 0.4)}
    assert StrongAdversary(gb.graphs.loopless_clique(4), 100).candidates == (0, 1)
    large = gb.graphs.erdos_renyi(200, 0.05, seed=0)
    apart = list(StrongAdversary(large, 100).candidates)
    assert dense(large)[np.ix_(apart, apart)].sum() == len(apart) > 20


def test_the_strong_adversary_forces_the_root_of_alpha_t():
    learners = [gb.Exp3SET(), gb.Exp3G(), gb.UCBN()]

    def regret(alpha, horizon):
        return pseudo_regret(learners, StrongAdversary(gb.graphs.cliques([2] * alpha), horizon))

    regrets = np.array([regret(4, horizon) for horizon in HORIZONS])
    assert np.all(np.transpose(regrets) > 0.06 * np.sqrt(4 * np.array(HORIZONS)))
    assert exponents(regrets)[:2] == pytest.approx(0.5, abs=0.04)
    assert regret(16, 8000)[0] > 1.8 * regrets[1, 0]


def test_the_weak_adversary_makes_every_look_cost():
    env = WeakAdversary(gb.graphs.broken_clique(4), 1000)
    assert drawn_means(env) == {(0.45, 0.5, 1, 1), (0.55, 0.5, 1, 1)}
    assert len(WeakAdversary(hubs(5), 1000).candidates) == 10
    graph = gb.Graph(np.random.default_rng(0).random((60, 60)) < 0.1, self_loops=False)
    chosen = list(WeakAdversary(graph, 1000).candidates)
    assert len(chosen) > 5
    assert not dense(graph)[np.ix_(chosen, chosen)].any()
    assert dense(graph)[:, chosen].sum(axis=1).max() <= log(60)


@pytest.mark.parametrize(
    ("graph", "least"), [(gb.graphs.broken_clique(3), 1 / 8), (hubs(3), 1 / 4)]
)
def test_the_weak_adversary_forces_t_to_the_two_thirds(graph, least):
    learners = [gb.Exp3G(), gb.ThompsonN()]
    regrets = np.array([pseudo_regret(learners, WeakAdversary(graph, t)) for t in HORIZONS])
    assert np.all(np.transpose(regrets) > least * np.array(HORIZONS) ** (2 / 3))
    assert exponents(regrets)[0] == pytest.approx(2 / 3, abs=0.05)


def test_from_the_side_the_hidden_arm_looks_like_any_other():
    spy = spy_on(HiddenGraphAdversary(3, 12_000, gap=0.2))
    own, side = np.zeros((2, 3, 2))
    for feedback in spy.feedback:
        assert feedback.graph is None
        for arm, loss in zip(feedback.arms, feedback.losses):
            (own if arm == feedback.played else side)[arm, int(loss)] += 1
    assert (own.sum(axis=1) == 4000).all()
    assert np.sort(own[:, 1]) / 4000 == pytest.approx([0.3, 0.5, 0.5], abs=0.025)
    assert side / 8000 == pytest.approx(0.3, abs=0.02)


def test_hidden_graphs_force_the_root_of_k_t():
    learners = [gb.TsallisINF(), gb.UCBN(), gb.AlphaSample()]
    regrets = np.array([pseudo_regret(learners, HiddenGraphAdversary(8, t)) for t in HORIZONS])
    assert np.all(np.transpose(regrets) > np.sqrt(8 * np.array(HORIZONS)) / 32)
    assert exponents(regrets) == pytest.approx(0.5, abs=0.05)


def test_it_is_the_edges_that_deceive():
    """With as many edges, drawn apart from the losses, the same learner does far better."""
    k, t = 30, 8000
    env = HiddenGraphAdversary(k, t, gap=0.1)
    fair = gb.graphs.changing_erdos_renyi(k, 0.8, "never")
    honest = gb.envs.Bernoulli([0.4] + [0.5] * (k - 1), fair)
    deceived = pseudo_regret(gb.UCBN(0.5), env, runs=10)[0]
    assert deceived > 5 * pseudo_regret(gb.UCBN(0.5), honest, t, runs=10)[0]
    assert HiddenGraphAdversary(k, t).gap == sqrt(k / t) / 8


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: StrongAdversary(hubs(2), 10), "use gb.envs.WeakAdversary"),
        (lambda: WeakAdversary(gb.graphs.full(3), 10), "use gb.envs.StrongAdversary"),
        (lambda: UnobservableAdversary(gb.graphs.full(3)), "not 'unobservable'"),
        (lambda: StrongAdversary(gb.graphs.full(1), 10), "at least 2"),
        (lambda: StrongAdversary(gb.graphs.hidden(3), 10), "fixed gb.Graph"),
        (lambda: HiddenGraphAdversary(3, 10, gap=0.6), "gap must be"),
        (lambda: HiddenGraphAdversary(3, 0), "horizon"),
    ],
)
def test_what_is_refused(attempt, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        attempt()

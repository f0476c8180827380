"""What each exponential-weights learner is for, and the pieces that they share."""

from math import log, sqrt

import numpy as np
import pytest
import transcriptions as paper
from helpers import answer, dense, digraphs, loss_table, play, spy_on
from hypothesis import given
from hypothesis import strategies as st

import graphbandits as gb
from graphbandits.graphs.tuning import acyclic_bound
from graphbandits.learners.exponential.cover import cover_sizes, new_cover


def regrets(learners, env, horizon, runs=10, **options):
    return gb.compare(learners, env, horizon, runs=runs, workers=1, **options).regret[:, :, -1]


@given(seed=st.integers(0, 1000), arms=st.integers(2, 9), spiteful=st.booleans())
def test_ada_hedges_regret_is_at_most_twice_its_gap_on_every_run(seed, arms, spiteful):
    table, paid = loss_table(100, arms, seed), 0.0
    agent = gb.Agent(gb.graphs.full(arms), gb.AdaHedge(), seed=seed)
    state = agent._log.runner.stepper.state
    for losses in table:
        decision = agent.choose()
        p = np.array([state.estimator.weights.probability(arm) for arm in range(arms)])
        if spiteful:
            losses[:] = np.arange(arms) == p.argmax()
        paid += p @ losses
        answer(agent, decision, losses)
    most = sqrt(len(table) * log(arms)) + 16 / 3 * log(arms) + 2
    assert paid - table.sum(axis=0).min() <= 2 * state.gap[0] + 1e-9 <= most


def test_ada_hedge_ignores_the_scale_and_each_rounds_shift():
    table = loss_table(200, 5)
    plain, moved = (
        [each.probability for each in play(gb.Agent(gb.graphs.full(5), gb.AdaHedge(), seed=0), x)]
        for x in (table, table / 100 + loss_table(200, 1, seed=1) / 2)
    )
    assert moved == pytest.approx(plain, rel=1e-6)


def test_ada_hedge_stops_paying_on_easy_losses():
    env = gb.envs.Bernoulli([0.3] + [0.6] * 9, gb.graphs.full(10))
    regret = gb.compare(gb.AdaHedge(), env, 20_000, runs=10).regret[0].mean(axis=0)
    assert regret[-1] == regret[len(regret) // 10] < 20


def test_fixed_share_tracks_a_best_arm_that_changes():
    arms, every, switches = 12, 4000, 4
    rounds, graph = every * (switches + 1), gb.graphs.cliques([4, 4, 4])
    env = gb.envs.Switching(0.7 - 0.4 * np.eye(arms)[[0, 5, 9, 2, 7]], graph, every)
    learners = [gb.Exp3SET(share=switches / (rounds - 1)), gb.Exp3SET()]
    shared, plain = regrets(learners, env, rounds, against="best_each_round").mean(axis=1)
    cost = (switches + 1) * log(arms) + switches * log(np.e * (rounds - 1) / switches)
    assert shared < sqrt(2 * 3 * rounds * cost) < plain


def test_exp3_ixb_locks_on_to_a_poor_arm_behind_light_edges():
    """The others show the poor arm 0 at a third of its loss, which is below their own."""
    matrix = np.ones((4, 4))
    matrix[1:, 0] = 0.3
    env = gb.envs.Bernoulli([0.8, 0.5, 0.5, 0.5], gb.Graph(matrix, weights="signal"))
    learners = [gb.Exp3IXb(threshold=0.2), gb.Exp3IXt(threshold=0.2), gb.Exp3WIX(), gb.Exp3Basic()]
    regret = gb.compare(learners, env, 40_000, runs=5).regret.mean(axis=1)
    biased, *unbiased = (regret[:, -1] - regret[:, 99]) / 20_000
    # It settles where arm 0 looks like the rest: 0.8 (p + 0.3 (1 − p)) = 0.5.
    assert biased == pytest.approx(0.3 * (0.5 / 0.8 - 0.3) / 0.7, abs=0.01)
    assert max(unbiased) < 0.002


@pytest.mark.parametrize(
    ("learner", "weights"),
    [
        (gb.Exp3Basic(1e-12, gamma=0), "signal"),
        (gb.Exp3IXt(1e-12, gamma=0), "signal"),
        (gb.Exp3WIX(1e-12, gamma=0), "signal"),
        (gb.Exp3SET(1e-12), "probability"),
        (gb.Exp3G(1e-12, mixing=0.3), "probability"),
    ],
)
def test_weighted_edges_give_unbiased_estimates(learner, weights):
    matrix = [[1, 0.2, 0.7], [0.9, 1, 0], [0.4, 0.6, 0.8]]
    losses = [0.2, 0.9, 0.6]
    assert mean_estimates(learner, gb.Graph(matrix, weights=weights), losses) == pytest.approx(
        losses, abs=0.01
    )


@pytest.mark.parametrize("r", [0.05, 0.3])
def test_the_estimates_where_erdos_renyi_graphs_are_never_shown(r):
    graph, losses = gb.graphs.changing_erdos_renyi(5, r, "never"), np.linspace(0.2, 1, 5)
    assert mean_estimates(gb.Exp3SET(1e-12, r=r), graph, losses) == pytest.approx(losses, rel=0.02)
    never_found = (1 - (0.2 + 0.8 * r)) ** 4
    expected = losses * (1 - never_found)
    assert mean_estimates(gb.Exp3Res(1e-12), graph, losses) == pytest.approx(expected, rel=0.02)


def mean_estimates(learner, graph, losses, rounds=200_000):
    """At a rate so low that play stays uniform."""
    states = []

    class Kept(type(learner)):
        def start(self, setting):
            states.append(super().start(setting))
            return states[-1]

    options = {name: value for name, value in vars(learner).items() if name != "needs"}
    gb.compare(Kept(**options), gb.envs.Table(np.tile(losses, (rounds, 1)), graph), runs=1)
    return getattr(states[-1], "estimator", states[-1]).weights.estimates / rounds


@given(seed=st.integers(0, 1000), weights=st.sampled_from(["signal", "probability"]))
def test_the_bound_on_hardness_holds_with_weights(seed, weights):
    rng = np.random.default_rng(seed)
    matrix = rng.uniform(0.3, 1, (6, 6)) * ((rng.random((6, 6)) < 0.8) | np.eye(6, dtype=bool))
    p = rng.dirichlet(np.full(6, 0.3), 500) + 1e-9
    hardness = (p / (p @ matrix ** (2 if weights == "signal" else 1))).sum(axis=1)
    assert hardness.max() <= acyclic_bound(gb.Graph(matrix, weights=weights)) + 1e-9


def test_r_changes_over_rounds():
    graph = gb.graphs.changing_erdos_renyi(21, [0, 0.25, 1], "never")
    spy = spy_on(gb.envs.Bernoulli([0.5] * 21, graph), 900, delay=2)
    revealed = [np.mean([len(each.arms) for each in spy.feedback[n::3]]) for n in range(3)]
    assert revealed == pytest.approx([1, 6, 21], abs=0.3)


def test_exp3_res_keeps_up_with_a_learner_that_is_told_r():
    env = gb.envs.Bernoulli([0.3] + [0.5] * 29, gb.graphs.changing_erdos_renyi(30, 0.4, "never"))
    learners = [gb.Exp3Res(), gb.Exp3SET("anytime", r=0.4), gb.Exp3("anytime")]
    untold, told, bandit = regrets(learners, env, 5000).mean(axis=1)
    assert untold < 2 * told < bandit / 2


def found(graph, kind):
    cover = new_cover(gb.kit.Setting(gb.graphs.supplied(len(graph), "before")), kind)
    row = cover.find(graph.edges)
    return cover.masses[row], cover.sizes[row]


@pytest.mark.parametrize(
    ("arms", "r"), [(1, 0), (5, 0), (8, 0.3), (30, 0.1), (30, 0.5), (60, 0.05), (60, 0.9)]
)
@pytest.mark.parametrize("symmetric", [False, True])
def test_the_simplex_method_finds_the_optimum(arms, r, symmetric):
    for seed in range(3):
        matrix = dense(gb.graphs.erdos_renyi(arms, r, seed=seed))
        matrix = np.triu(matrix) + np.triu(matrix, 1).T if symmetric else matrix
        masses, size = found(gb.Graph(matrix), "fractional")
        assert 1 / size == pytest.approx(paper.widest_distribution(matrix)[1], rel=1e-6)
        assert (masses.sum(), (masses @ matrix).min()) == pytest.approx((1, 1 / size))


@given(digraphs)
def test_the_greedy_set(matrix):
    needy = ~matrix.diagonal() & matrix.any(axis=0)
    chosen = paper.greedy_set(matrix.astype(int), needy)
    masses, size = found(gb.Graph(matrix, self_loops=False), "loopless")
    assert size == max(chosen.sum(), 1)
    assert masses == pytest.approx(chosen / size if chosen.any() else 1 / len(matrix))


def test_a_graph_too_large_for_the_program_is_covered_greedily():
    assert cover_sizes(gb.graphs.cliques([3] * 2000), "fractional") == [2000]


def test_exp3_g_gains_from_seeing_weak_graphs_first():
    stars = np.zeros((30, 30, 30))
    stars[np.arange(30), np.arange(30)] = 1
    graphs, means = [gb.Graph(star) for star in stars], [0.2] + [0.7] * 29
    before, after = (
        regrets(gb.Exp3G(), gb.envs.Bernoulli(means, gb.graphs.changing(graphs, shown)), 20_000)
        for shown in ("before", "after")
    )
    assert before.mean() < after.mean() / 2


def trap(graph, rounds):
    """The best arm starts badly, so an unbiased estimate may bury it."""
    table = np.full((rounds, len(graph)), 0.5)
    table[:, 0] = np.where(np.arange(rounds) < rounds // 5, 0.9, 0.1)
    return gb.envs.Table(table, graph)


def test_the_tail_of_realised_regret_is_within_its_bound():
    arms, rounds, risk, m = 4, 200_000, 0.05, 2
    learners = [gb.Exp3IX(tuning="high-probability"), gb.Uniform()]
    implicit, uniform = regrets(learners, trap(gb.graphs.cliques([2] * m), rounds), rounds, runs=40)
    rate, confidence = sqrt(log(arms) / (2 * m * rounds * log(arms * rounds))), log(4 / risk)
    bound = (2 * log(arms) + confidence) / rate + 1.5 * rate * m * rounds + m * confidence
    bound += (sqrt(2 * m) + sqrt(1 / 2)) * sqrt(rounds * confidence)
    assert np.quantile(implicit, 1 - risk) < bound < uniform.min()


def test_the_tunings_for_high_probability_have_lighter_tails():
    """On the bandit graph Exp3 has the very rate of Exp3-IX, and only lacks its γ."""
    learners = [gb.Exp3IX(tuning="high-probability"), gb.ELPP(), gb.Exp3(), gb.ELP()]
    regret = regrets(learners, trap(gb.graphs.bandit(10), 20_000), 20_000, runs=100)
    implicit, bonus, unbiased, no_bonus = regret
    assert np.quantile(implicit, 0.95) < np.quantile(unbiased, 0.95) / 1.5
    assert implicit.std() < unbiased.std() / 2
    assert bonus.std() < no_bonus.std() / 2


@pytest.mark.parametrize(
    "learner",
    [gb.Exp3SET(r=0.4), gb.Exp3IX(tuning="high-probability"), gb.Exp3G(share=0.001)],
    ids=lambda learner: learner.label,
)
def test_the_options_conform(learner):
    # With a wrong r its estimates are biased, so it need not learn.
    assert gb.check_learner(learner, learns=not isinstance(learner, gb.Exp3SET))


@pytest.mark.parametrize("delay", [0, 3])
def test_exp3_g_follows_weak_graphs_alike_live_and_simulated(delay):
    graphs = [gb.graphs.revealing_action(5), gb.graphs.broken_clique(5), gb.graphs.bandit(5)]
    declared, table = gb.graphs.changing(graphs, "before"), loss_table(200, 5)
    agent, decisions = gb.Agent(declared, gb.Exp3G(), seed=0, horizon=200), []
    for row in range(200):
        decisions.append(agent.choose(graph=graphs[row % 3]))
        if row >= delay:
            answer(agent, decisions[row - delay], table[row - delay])
    results = gb.compare(gb.Exp3G(), gb.envs.Table(table, declared), runs=1, delay=delay)
    paid = table[np.arange(200), [each.arm for each in decisions]].sum()
    assert results.loss[0, 0, -1] == pytest.approx(paid)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gb.Hedge(share=1), "share must be below 1"),
        (lambda: gb.Exp3WIX(share=-0.1), "share must be between"),
        (lambda: gb.Exp3WIX(noise=-1), "noise must be 0 or more"),
        (lambda: gb.Exp3IXt(threshold=2), "threshold must be between"),
        (lambda: gb.Exp3SET(r=1.5), "r must be between"),
        (lambda: gb.Exp3IX(alpha=3), "only with tuning"),
        (lambda: gb.Exp3IX(gamma=0.1, tuning="high-probability"), "half the rate"),
        (lambda: gb.Exp3G(delta=0), "delta must be 1 or more"),
        (lambda: gb.ELPP(risk=0), "risk must be greater than zero"),
        (lambda: gb.ELPP("epochs"), "anytime"),
        (lambda: gb.Exp3DOM(0.6), "mixing must be between"),
        (lambda: gb.graphs.changing_erdos_renyi(3, [0.5, 2]), r"r\[1\] must be between"),
        (lambda: gb.graphs.changing_erdos_renyi(3, []), "r is empty"),
        (lambda: gb.graphs.supplied(3, weights="ignore"), "weights must be one of"),
        (lambda: gb.Agent(gb.graphs.supplied(3), gb.ELP()), "before it acts"),
        (lambda: gb.Agent(gb.graphs.hidden(3), gb.Exp3SET()), "never shown"),
    ],
)
def test_bad_options_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()

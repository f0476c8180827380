"""The Tsallis learners against their formulas, step by step, and against their bounds."""

from math import e, log, sqrt

import numpy as np
import pytest
from helpers import dense, loss_table
from scipy.optimize import brentq

import graphbandits as gb
from graphbandits.learners.tsallis import new_leader

ROUNDS = 300


def minimiser(totals, rate, q):
    """Of rate ⟨p, totals⟩ − Σ p^q/(1 − q), from its stationarity condition."""

    def p(multiplier):
        return ((1 - q) / q * (rate * (totals - totals.min()) + multiplier)) ** (1 / (q - 1))

    least = q / (1 - q)
    return p(brentq(lambda x: p(x).sum() - 1, 0.99 * least, 2 * least * len(totals), xtol=1e-14))


class PaperINF:
    def __init__(self, arms, reduced):
        self.totals, self.reduced = np.zeros(arms), reduced

    def eta(self, t):
        return (4 if self.reduced else 2) / sqrt(t)

    def distribution(self, t):
        def p(x):
            return 4 / (self.eta(t) * (self.totals - self.totals.min() + x)) ** 2

        return p(brentq(lambda x: p(x).sum() - 1, 1e-3, 1e6, xtol=1e-14))

    def update(self, t, p, played, graph, losses):
        baseline = self.reduced * (p >= self.eta(t) ** 2) / 2
        self.totals += baseline + (np.arange(len(p)) == played) * (losses - baseline) / p


class PaperFTRL:
    def __init__(self, arms, alpha, horizon, self_loops=True, q=None, rate=None):
        x = log(arms / alpha)
        self.q = q = q or (1 + x / (sqrt(x * x + 4) + 2)) / 2
        scale = sqrt(2 * q * arms ** (1 - q) / ((1 - q) * alpha**q)) / (1 if self_loops else 3)
        self.eta = lambda t: rate or scale / sqrt(max(t, horizon or 1))
        self.totals, self.shifts = np.zeros(arms), 0

    def distribution(self, t):
        return minimiser(self.totals, self.eta(t), self.q)

    def update(self, t, p, played, graph, losses):
        shifted = (p > 0.5) & (graph.diagonal() == 0)
        self.totals += shifted + graph[played] * (losses - shifted) / (p @ graph)
        self.shifts += shifted.any()


def agree(learner, oracle, graphs, horizon=None, delay=0):
    declared = graphs[0] if len(graphs) == 1 else gb.graphs.changing(graphs)
    agent, waiting = gb.Agent(declared, learner, seed=3, horizon=horizon), []
    matrices, table = [dense(graph) for graph in graphs], loss_table(ROUNDS, len(declared))
    table[:, -1] /= 5
    for t in range(1, ROUNDS + 1):
        decision, p = agent.choose(), oracle.distribution(t)
        assert decision.probability == pytest.approx(p[decision.arm], rel=1e-8), f"round {t}"
        waiting.append((t, decision, p))
        if t > delay:
            s, decision, p = waiting.pop(0)
            place, losses = (s - 1) % len(graphs), table[s - 1]
            revealed = {arm: losses[arm] for arm in graphs[place].reveals(decision.arm)}
            agent.update(decision, graph=graphs[place], losses=revealed)
            oracle.update(s, p, decision.arm, matrices[place], losses)


@pytest.mark.parametrize("estimator", ["reduced_variance", "plain"])
@pytest.mark.parametrize(("arms", "delay"), [(3, 0), (7, 5), (41, 0)])
def test_tsallis_inf(estimator, arms, delay):
    oracle = PaperINF(arms, estimator != "plain")
    agree(gb.TsallisINF(estimator), oracle, [gb.graphs.ordered(arms)], delay=delay)


@pytest.mark.parametrize("horizon", [None, ROUNDS, 40])
@pytest.mark.parametrize(
    ("graph", "alpha"),
    [
        (gb.graphs.bandit(5), 5),
        (gb.graphs.grid(3, 3), 5),
        (gb.graphs.ordered(40), 1),
        (gb.graphs.loopless_clique(3), 1),
        (gb.graphs.apple_tasting(), 1),
    ],
)
def test_tsallis_ftrl(graph, alpha, horizon):
    oracle = PaperFTRL(len(graph), alpha, horizon, graph.has_self_loops)
    agree(gb.TsallisFTRL(), oracle, [graph], horizon)
    assert bool(oracle.shifts) != graph.has_self_loops


def test_tsallis_ftrl_with_options_on_changing_graphs_and_late_feedback():
    graphs = [gb.graphs.erdos_renyi(20, 0.2, seed=seed) for seed in range(3)]
    agree(gb.TsallisFTRL(alpha=4), PaperFTRL(20, 4, None), graphs, delay=7)
    agree(gb.TsallisFTRL(0.9, 0.2), PaperFTRL(20, 1, None, q=0.9, rate=0.2), graphs)


@pytest.mark.parametrize("q", [0.01, 0.3, 0.5, 0.99])
def test_the_solver_follows_jumps_of_any_size(q):
    leader, out, rng = new_leader(1000, q), np.zeros(1000), np.random.default_rng(0)
    for spread in (0, 1e9, 1e-3, 50, 0, 1):
        leader.estimates[:] = spread * rng.normal(size=1000)
        leader.solve(0.5, out)
        assert out == pytest.approx(minimiser(leader.estimates, 0.5, q), rel=1e-8, abs=1e-200)


def test_the_bounds_constants():
    t, graph = 5000, gb.graphs.cliques([4] * 3)
    assert gb.regret_bound(gb.TsallisINF("plain"), graph, t) == pytest.approx(4 * sqrt(12 * t) + 1)
    reduced = 2 * sqrt(12 * t) + 14 * 12 * log(t) + 16
    assert gb.regret_bound(gb.TsallisINF(), graph, t) == pytest.approx(reduced)
    by_hand = (12**0.25 - 1) / (0.25 * 0.01) + 0.01 * t * 3**0.75 / 1.5
    assert gb.regret_bound(gb.TsallisFTRL(0.75, 0.01), graph, t) == pytest.approx(by_hand)


@pytest.mark.parametrize(("alpha", "size"), [(1, 2), (30, 1), (3, 4), (1, 10_000), (20, 500)])
def test_the_default_tuning_meets_the_papers_bound(alpha, size):
    bound = gb.regret_bound(gb.TsallisFTRL(), gb.graphs.cliques([size] * alpha), 10**6)
    assert 1 / 3 < bound / (2 * sqrt(e * alpha * 10**6 * (2 + log(size)))) <= 1


@pytest.mark.parametrize("graph", [gb.graphs.cliques([4] * 3), gb.graphs.ordered(12)])
@pytest.mark.parametrize("tell_horizon", [True, False])
def test_mean_regret_stays_below_the_bounds(graph, tell_horizon):
    learners, t = [gb.TsallisINF(), gb.TsallisINF("plain"), gb.TsallisFTRL()], 20_000
    trap = np.random.default_rng(0).random((t, 12)) < 0.5
    trap[:, 1], trap[:, 0] = np.arange(t) < t // 5, 1
    for env in (gb.envs.Table(trap, graph), gb.envs.Bernoulli([1, 0.35] + [0.5] * 10, graph)):
        results = gb.compare(learners, env, t, runs=4, tell_horizon=tell_horizon, workers=1)
        assert list(results.bounds()) == list(results.config.learners)
        assert (results.regret.mean(axis=1) <= results.bounds().to_numpy().T).all()


def test_tsallis_inf_has_logarithmic_regret_on_independent_losses():
    t, env = 200_000, gb.envs.Bernoulli([0.3] + [0.5] * 4, gb.graphs.bandit(5))
    regret = gb.compare(gb.TsallisINF(), env, t, runs=10, workers=1).regret[0].mean(axis=0)
    assert regret[-1] < 4 * (log(t) + 3) / 0.2 + 2 / 0.2 + 28 * 5 * log(t) + 1.5 * sqrt(5) + 32
    assert regret[-1] < 2.5 * regret[len(regret) // 20 - 1]  # √T would give 4.5.


def test_what_is_refused():
    with pytest.raises(gb.MismatchError, match="strongly observable"):
        gb.Agent(gb.graphs.revealing_action(4), gb.TsallisFTRL())
    with pytest.raises(ValueError, match="every self-loop"):
        gb.regret_bound(gb.TsallisFTRL(), gb.graphs.loopless_clique(4), 100)
    for options in ({"q": 1}, {"rate": 0}, {"alpha": 0.5}):
        with pytest.raises(ValueError, match=next(iter(options))):
            gb.TsallisFTRL(**options)
    with pytest.raises(ValueError, match="estimator"):
        gb.TsallisINF("importance")

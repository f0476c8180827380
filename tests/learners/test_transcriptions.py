"""Each learner against its formulas, step by step."""

import numpy as np
import pytest
import transcriptions as paper
from helpers import answer, dense, loss_table

import graphbandits as gb
from graphbandits.core.rng import keys_for, new_rng

ROUNDS = 300
RATES = [None, "anytime", "epochs", 0.05]
HORIZONS = [None, ROUNDS, 40]
LOOPED = {
    "random": gb.graphs.erdos_renyi(12, 0.3, seed=1),
    "sparse, on the sum tree": gb.graphs.erdos_renyi(150, 0.02, seed=2),
    "ordered": gb.graphs.ordered(9),
    "cliques": gb.graphs.cliques([3, 1, 4] * 12),
}


def agree(learner, oracle, graphs, horizon=None, delay=0):
    """With several graphs, they take turns and are shown after acting."""
    changing = isinstance(graphs, list)
    declared = gb.graphs.changing(graphs) if changing else graphs
    graphs = graphs if changing else [graphs]
    matrices = [dense(graph) for graph in graphs]
    agent = gb.Agent(declared, learner, seed=3, horizon=horizon)
    waiting = []
    for t, losses in enumerate(loss_table(ROUNDS, len(declared)), start=1):
        decision, p = agent.choose(), oracle.distribution(t)
        assert decision.probability == pytest.approx(p[decision.arm], rel=1e-9), f"round {t}"
        waiting.append((decision, p, oracle.offset(), losses, (t - 1) % len(graphs)))
        if t > delay:
            decision, p, offset, losses, place = waiting.pop(0)
            revealed = {arm: losses[arm] for arm in graphs[place].reveals(decision.arm)}
            agent.update(decision, graph=graphs[place], losses=revealed)
            oracle.update(p, offset, decision.arm, matrices[place], losses)


@pytest.mark.parametrize("horizon", HORIZONS)
@pytest.mark.parametrize("rate", RATES)
class TestEveryRate:
    def test_hedge(self, rate, horizon):
        agree(gb.Hedge(rate), paper.Hedge(7, horizon, rate), gb.graphs.full(7), horizon)

    @pytest.mark.parametrize("mixing", [0.0, 0.2])
    @pytest.mark.parametrize("arms", [3, 70])
    def test_exp3(self, rate, horizon, mixing, arms):
        oracle = paper.Exp3(arms, horizon, rate, mixing)
        agree(gb.Exp3(rate, mixing), oracle, gb.graphs.ordered(arms), horizon)

    @pytest.mark.parametrize("graph", LOOPED.values(), ids=LOOPED)
    def test_exp3_set(self, rate, horizon, graph):
        oracle = paper.Exp3SET(len(graph), horizon, rate, acyclic=5)
        agree(gb.Exp3SET(rate, acyclic=5), oracle, graph, horizon)

    @pytest.mark.parametrize("graph", LOOPED.values(), ids=LOOPED)
    def test_exp3_ix(self, rate, horizon, graph):
        agree(gb.Exp3IX(rate), paper.Exp3IX(len(graph), rate), graph, horizon)

    @pytest.mark.parametrize(
        ("graph", "alpha"),
        [
            (LOOPED["cliques"], 36),
            (gb.graphs.grid(3, 3), 5),
            (gb.graphs.loopless_clique(6), 1),
            (gb.graphs.apple_tasting(), 1),
        ],
    )
    def test_strong_exp3_g(self, rate, horizon, graph, alpha):
        oracle = paper.StrongExp3G(len(graph), horizon, rate, alpha, graph.has_self_loops)
        agree(gb.Exp3G(rate), oracle, graph, horizon)

    @pytest.mark.parametrize(
        ("graph", "named", "explorers"),
        [
            (gb.graphs.revealing_action(60), None, [0]),
            (gb.graphs.broken_clique(3), None, [2]),
            (gb.graphs.broken_clique(6), [1, 4, 5], [1, 4, 5]),
        ],
    )
    def test_weak_exp3_g(self, rate, horizon, graph, named, explorers):
        oracle = paper.WeakExp3G(len(graph), horizon, rate, explorers)
        agree(gb.Exp3G(rate, explore=named), oracle, graph, horizon)


def test_exp3_ix_with_its_own_gamma():
    agree(gb.Exp3IX(0.1, gamma=0.05), paper.Exp3IX(12, 0.1, 0.05), LOOPED["random"])


def test_exp3_set_is_tuned_with_alpha_on_a_symmetric_graph():
    five_cycle = gb.Graph.from_edges([(i, (i + 1) % 5) for i in range(5)], None, False, True)
    agree(gb.Exp3SET(), paper.Exp3SET(5, ROUNDS, acyclic=2), five_cycle, ROUNDS)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("delay", [0, 7])
@pytest.mark.parametrize("changing", [False, True])
def test_late_feedback_is_weighted_as_of_its_decision(rate, delay, changing):
    graphs = [gb.graphs.erdos_renyi(90, 0.03, seed=seed) for seed in range(3)]
    graphs = graphs if changing else graphs[0]
    agree(gb.Exp3IX(rate), paper.Exp3IX(90, rate), graphs, delay=delay)
    agree(gb.Exp3(rate), paper.Exp3(90, None, rate), graphs, delay=delay)
    agree(gb.Exp3G(rate, alpha=9), paper.StrongExp3G(90, None, rate, 9, True), graphs, delay=delay)


@pytest.mark.parametrize("horizon", [None, ROUNDS])
def test_exp3_g_with_the_clique_tuning(horizon):
    oracle = paper.CliqueExp3G(6, horizon)
    agree(gb.Exp3G(tuning="clique"), oracle, gb.graphs.loopless_clique(6), horizon)


@pytest.mark.parametrize("horizon", HORIZONS)
@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(
    ("graph", "alpha"), [(gb.graphs.bandit(40), None), (LOOPED["cliques"], 36)]
)
def test_exp3_ix_for_high_probability(rate, horizon, graph, alpha):
    oracle = paper.HighProbabilityExp3IX(len(graph), horizon, rate, alpha)
    agree(gb.Exp3IX(rate, tuning="high-probability"), oracle, graph, horizon)


def test_fixed_share():
    sparse = LOOPED["sparse, on the sum tree"]
    agree(gb.Hedge(0.5, share=0.02), paper.FixedShare(7, 0.5, 0.02), gb.graphs.full(7))
    agree(gb.Exp3(0.02, share=0.02), paper.FixedShare(150, 0.02, 0.02, True), sparse)
    agree(gb.Exp3SET(0.05, share=0.02), paper.FixedShare(150, 0.05, 0.02), sparse)
    switches, share = 3, 3 / (ROUNDS - 1)
    cost = (switches + 1) * np.log(9) + switches * np.log(np.e / share)
    tuned = paper.FixedShare(9, np.sqrt(2 * cost / (5 * ROUNDS)), share)
    agree(gb.Exp3SET(share=share), tuned, gb.graphs.grid(3, 3), ROUNDS)


def follow(learner, oracle, graphs, declared=None, horizon=None):
    """The graphs take turns. Their weights add noise, or hide losses, as in a simulation."""
    declared, rng = declared or graphs[0], np.random.default_rng(0)
    agent, matrices = gb.Agent(declared, learner, seed=3, horizon=horizon), list(map(dense, graphs))
    for t, losses in enumerate(loss_table(ROUNDS, len(declared)), start=1):
        graph, matrix = graphs[(t - 1) % len(graphs)], matrices[(t - 1) % len(graphs)]
        decision = agent.choose(graph=graph if declared.shown == "before" else None)
        p, weights = oracle.plan(t, matrix), matrix[decision.arm]
        assert decision.probability == pytest.approx(p[decision.arm], rel=1e-8), f"round {t}"
        seen = weights > (rng.random(len(p)) if graph.weights == "probability" else 0)
        if graph.weights == "signal":
            losses = weights * losses + (1 - weights) * rng.uniform(-1, 1, len(p))
        told = {arm: losses[arm] for arm in np.flatnonzero(seen).tolist()}
        agent.update(decision, graph=graph if declared.shown == "after" else None, losses=told)
        oracle.learn(decision.arm, matrix, seen, losses)


def weighted(kind, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.random((8, 8)) * (rng.random((8, 8)) < 0.7)
    np.fill_diagonal(matrix, 1)
    return gb.Graph(matrix, weights=kind)


@pytest.mark.parametrize("graph", [gb.graphs.full(7), LOOPED["random"], weighted("probability", 0)])
def test_ada_hedge(graph):
    follow(gb.AdaHedge(), paper.AdaHedge(len(graph)), [graph])


@pytest.mark.parametrize("noise", [1, 2.5])
@pytest.mark.parametrize(
    ("learner", "options", "parts"),
    [
        (gb.Exp3Basic, {}, paper.basic),
        (gb.Exp3WIX, {}, paper.wix),
        (gb.Exp3IXt, {}, paper.ixt(0.5)),
        (gb.Exp3IXt, {"threshold": 1}, paper.ixt(1)),
        (gb.Exp3IXb, {"threshold": 0.3}, paper.ixb(0.3)),
    ],
)
def test_noisy_observations(learner, options, parts, noise):
    changing = [weighted("signal", 0), weighted("signal", 1), gb.graphs.ordered(8)]
    for graphs, declared in [
        (changing[:1], None),
        (changing, gb.graphs.supplied(8, weights="signal")),
    ]:
        oracle = paper.Adaptive(8, parts, 2 * (1 + noise + noise**2), noise)
        follow(learner(noise=noise, **options), oracle, graphs, declared)


@pytest.mark.parametrize(("learner", "offset"), [(gb.Exp3SET(), 0), (gb.Exp3IX(), 1)])
def test_edges_with_their_own_probabilities(learner, offset):
    follow(learner, paper.Adaptive(8, paper.basic, b=offset), [weighted("probability", 2)])


@pytest.mark.parametrize("arms", [2, 3, 12])
def test_erdos_renyi_graphs_that_are_never_shown(arms):
    graphs = [gb.graphs.erdos_renyi(arms, 0.3, seed=seed) for seed in range(20)]
    hidden = gb.graphs.hidden(arms)
    follow(gb.Exp3SET(r=0.3), paper.Adaptive(arms, paper.known_r(0.3)), graphs, hidden)
    follow(gb.Exp3Res(), paper.Exp3Res(arms, new_rng(keys_for(3).learner)), graphs, hidden)


@pytest.fixture(scope="module")
def with_one_solution():
    """Graphs on which any solver of ELP's program must agree, and which greedy does not solve."""
    found, tilt = [], np.random.default_rng(0).normal(size=9) * 1e-4
    for graph in (gb.graphs.erdos_renyi(9, 0.3, seed=seed) for seed in range(40)):
        (s, v), (other, _) = (paper.widest_distribution(dense(graph), x) for x in (tilt, -tilt))
        if (
            np.allclose(s, other)
            and 1 / v < paper.greedy_set(dense(graph), np.ones(9, bool)).sum() - 0.1
        ):
            found.append(graph)
    assert len(found) >= 4
    return found[:4]


@pytest.mark.parametrize("horizon", [None, ROUNDS])
@pytest.mark.parametrize(
    ("learner", "risk"), [(gb.ELP(acyclic=6), None), (gb.ELPP(acyclic=6, risk=0.1), 0.1)]
)
def test_elp(learner, risk, horizon, with_one_solution):
    graphs = with_one_solution
    for turns, declared in [
        (graphs[:1], None),
        (graphs, graphs[0]),
        (graphs, gb.graphs.supplied(9, "before")),
        (graphs, gb.graphs.changing(graphs, "before")),
    ]:
        follow(learner, paper.ELP(9, horizon, 6, risk), turns, declared, horizon)


@pytest.mark.parametrize("mixing", [None, 0.1])
def test_exp3_dom(mixing):
    graphs = [gb.graphs.erdos_renyi(12, r, seed=0) for r in (0.02, 0.2, 0.5, 1, 0.25)]
    follow(gb.Exp3DOM(mixing), paper.Exp3DOM(12, mixing), graphs[1:2])
    follow(gb.Exp3DOM(mixing), paper.Exp3DOM(12, mixing), graphs, gb.graphs.supplied(12, "before"))


@pytest.mark.parametrize("horizon", [None, ROUNDS])
def test_exp3_g_on_changing_weak_graphs_shown_first(horizon):
    cycle = gb.Graph(np.roll(np.eye(6), 1, axis=1), self_loops=False)
    graphs = [
        gb.graphs.revealing_action(6),
        cycle,
        gb.graphs.bandit(6),
        gb.graphs.loopless_clique(6),
    ]
    known, supplied = gb.graphs.changing(graphs, "before"), gb.graphs.supplied(6, "before", False)
    follow(
        gb.Exp3G(), paper.FollowingExp3G(6, horizon, (1 + 6 + 1 + 2) / 4), graphs, known, horizon
    )
    follow(gb.Exp3G(delta=3), paper.FollowingExp3G(6, horizon, 3), graphs, supplied, horizon)


@pytest.mark.parametrize("learner", [gb.UCB, gb.UCBN])
@pytest.mark.parametrize("exploration", [2.0, 0.3, 0.0])
@pytest.mark.parametrize("arms", [3, 8, 45])
@pytest.mark.parametrize("coins", [False, True])
def test_ucb(learner, exploration, arms, coins):
    graph = gb.graphs.erdos_renyi(arms, 0.1, seed=0)
    seen = dense(graph) if learner is gb.UCBN else np.eye(arms)
    agent = gb.Agent(graph, learner(exploration), seed=0)
    counts, totals = np.zeros(arms), np.zeros(arms)
    table = loss_table(3000, arms)
    for t, losses in enumerate(table.round() if coins else table, start=1):
        decision, candidates = agent.choose(), paper.ucb_candidates(t, counts, totals, exploration)
        assert decision.arm in candidates
        assert decision.probability == 1 / len(candidates)
        answer(agent, decision, losses)
        counts += seen[decision.arm]
        totals += seen[decision.arm] * losses


@pytest.mark.parametrize("learner", [gb.Thompson, gb.ThompsonN])
@pytest.mark.parametrize(
    ("posterior", "formulas"), [("beta", paper.BetaThompson), ("gaussian", paper.GaussianThompson)]
)
def test_thompson(learner, posterior, formulas):
    agent = gb.Agent(LOOPED["random"], learner(posterior), seed=5)
    oracle = formulas(12, new_rng(keys_for(5).learner))
    for losses in loss_table(ROUNDS, 12):
        decision = agent.choose()
        assert decision.arm == oracle.choose()
        answer(agent, decision, losses)
        for arm in decision.reveals if learner is gb.ThompsonN else [decision.arm]:
            oracle.observe(arm, losses[arm])


def test_uniform():
    agent = gb.Agent(gb.graphs.bandit(4), gb.Uniform(), seed=0)
    rng = new_rng(keys_for(0).learner)
    for _ in range(50):
        decision = agent.choose()
        assert (decision.arm, decision.probability) == (int(4 * rng.uniform()), 0.25)

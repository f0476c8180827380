import itertools
import math

import brute_force as brute
import networkx as nx
import numpy as np
import pytest
from helpers import dense, digraphs
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import graphbandits as gb
from graphbandits.graphs import tuning
from graphbandits.graphs.measures import acyclic, clock, independence, programs
from graphbandits.graphs.measures.clock import Clock

MEASURES = [
    "independence_number",
    "weak_domination_number",
    "largest_acyclic_subgraph",
    "clique_cover",
    "effective_independence_number",
]


@st.composite
def random_digraphs(draw):
    """Hypothesis's own arrays are mostly very sparse or very dense, and peeling solves those."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    k = draw(st.integers(4, 9))
    matrix = rng.random((k, k)) < draw(st.sampled_from([0.2, 0.35, 0.5, 0.7]))
    return np.triu(matrix) | np.triu(matrix).T if draw(st.booleans()) else matrix


def assert_witnesses_hold(graph, matrix, seconds):
    """The lower and upper bounds of α, mas, the clique cover, δ and δ*."""
    alpha, mas = graph.independence_number(seconds), graph.largest_acyclic_subgraph(seconds)
    assert brute.is_independent(matrix, alpha.witness)
    assert brute.is_acyclic(matrix, mas.witness)
    assert (len(set(alpha.witness)), len(set(mas.witness))) == (alpha.lower, mas.lower)
    cover, delta = graph.clique_cover(seconds), graph.weak_domination_number(seconds)
    assert sorted(itertools.chain(*cover.witness)) == list(range(len(matrix)))
    assert all(brute.is_clique(matrix, clique) for clique in cover.witness)
    assert brute.dominates(matrix, delta.witness)
    assert (len(cover.witness), len(delta.witness)) == (cover.upper, delta.upper)
    fraction = graph.weak_domination_number(seconds, fractional=True)
    mass = np.array([fraction.witness.get(arm, 0) for arm in graph.arms])
    assert ((mass @ matrix)[brute.weak_arms(matrix)] > 1 - 1e-9).all()
    assert mass.sum() == pytest.approx(fraction.upper)
    found = [alpha, mas, cover, delta, fraction]
    return np.array([each.lower for each in found]), np.array([each.upper for each in found])


def true_values(matrix):
    measures = (brute.alpha, brute.acyclic, brute.clique_cover, brute.delta, brute.fractional_delta)
    return np.array([measure(matrix) for measure in measures])


@given(digraphs | random_digraphs())
@pytest.mark.parametrize("uncompiled", [32, 0])
def test_every_measure_equals_brute_force(uncompiled, matrix):
    with pytest.MonkeyPatch.context() as patch:
        for module in (clock, acyclic):
            patch.setattr(module, "MOST_ARMS_UNCOMPILED", uncompiled)
        lower, upper = assert_witnesses_hold(gb.Graph(matrix, self_loops=False), matrix, math.inf)
    assert (lower == upper).all()
    assert lower == pytest.approx(true_values(matrix))


@given(random_digraphs(), st.integers(0, 120))
def test_bounds_hold_wherever_time_runs_out(matrix, ticks):
    with pytest.MonkeyPatch.context() as patch:
        for module in (clock, independence, acyclic):
            patch.setattr(module, "MOST_ARMS_UNCOMPILED", 0)
        time = itertools.count(0, 2**-12).__next__
        patch.setattr(
            "graphbandits.graphs.graph.clock_for", lambda _: Clock(ticks / 4096, now=time)
        )
        lower, upper = assert_witnesses_hold(gb.Graph(matrix, self_loops=False), matrix, 1)
    assert (lower - 1e-6 <= true_values(matrix)).all()
    assert (true_values(matrix) <= upper + 1e-6).all()


@pytest.mark.parametrize(
    ("graph", "observability", "alpha", "delta"),
    [
        (gb.graphs.full(5), "strong", 1, 0),
        (gb.graphs.bandit(5), "strong", 5, 0),
        (gb.graphs.loopless_clique(5), "strong", 1, 0),
        (gb.graphs.apple_tasting(), "strong", 1, 0),
        (gb.graphs.revealing_action(5), "weak", 4, 1),
        (gb.graphs.broken_clique(5), "weak", 1, 1),
        (gb.graphs.ordered(5), "strong", 1, 0),
        (gb.graphs.cliques([3, 1, 2]), "strong", 3, 0),
        (gb.graphs.grid(3, 3), "strong", 5, 0),
        (gb.graphs.grid(3, 2), "strong", 3, 0),
    ],
)
def test_standard_graphs_as_families_and_as_matrices(graph, observability, alpha, delta):
    matrix = dense(graph)
    for each in (graph, gb.Graph(matrix, self_loops=False)):
        lower, upper = assert_witnesses_hold(each, matrix, math.inf)
        assert (each.observability, lower[0], lower[3]) == (observability, alpha, delta)
        assert lower.tolist() == upper.tolist() == true_values(matrix).tolist()
        assert each.survey().is_symmetric == (matrix == matrix.T).all()


@pytest.mark.parametrize("family", [gb.graphs.ordered, gb.graphs.full, gb.graphs.broken_clique])
def test_families_with_ten_billion_edges_are_measured(family):
    assert all(getattr(family(100_000), name)(math.inf).exact for name in MEASURES)


@pytest.mark.parametrize(("nodes", "p"), [(70, 0.5), (140, 0.7), (60, 0.15)])
def test_independence_beyond_one_word_of_arms(nodes, p):
    network = nx.gnp_random_graph(nodes, p, seed=1)
    expected = nx.max_weight_clique(nx.complement(network), weight=None)[1]
    twice = nx.disjoint_union(network, nx.disjoint_union(nx.petersen_graph(), network))
    found = gb.Graph.from_networkx(twice, self_loops=True).independence_number(math.inf)
    assert (found.lower, found.upper) == (2 * expected + 4, 2 * expected + 4)
    assert not twice.subgraph(found.witness).edges


def test_programs_solve_a_component_too_large_to_branch_on():
    ring = gb.Graph.from_networkx(nx.cycle_graph(2501), self_loops=True)
    assert str(ring.independence_number(math.inf)) == "1,250"
    assert str(ring.clique_cover(math.inf)) == "1,251"


def test_an_unfinished_search_is_not_called_exact():
    graph = gb.graphs.erdos_renyi(3000, 0.01, seed=0)
    for found in (graph.independence_number(0.3), graph.largest_acyclic_subgraph(0.3)):
        assert not found.exact
        assert str(found) == f"{found.lower:,} to {found.upper:,}"


def test_fractional_domination_without_a_solver(monkeypatch):
    matrix = dense(gb.graphs.erdos_renyi(60, 0.1, seed=0)) * (1 - np.eye(60))
    monkeypatch.setattr(programs, "MOST_ENTRIES", 0)
    domination = gb.Graph(matrix, self_loops=False).survey()
    found = domination.fractional_domination(Clock(3000, now=itertools.count().__next__))
    assert found.lower <= brute.fractional_delta(matrix) <= found.upper < 1.05 * found.lower


@given(random_digraphs(), st.sampled_from([0.05, 0.3, 0.5, 0.8, 1.0]))
def test_one_weight_gives_the_known_effective_independence(matrix, weight):
    graph = gb.Graph(weight * brute.links(matrix), self_loops=True, weights="signal")
    found = graph.effective_independence_number(math.inf)
    assert found.exact
    assert found.upper == pytest.approx(min(len(matrix), brute.alpha(matrix) / weight**2))


@given(random_digraphs(), st.sampled_from([("signal", 2), ("probability", 1)]))
def test_effective_independence_equals_brute_force(matrix, kind):
    weights = matrix * np.random.default_rng(matrix.sum()).uniform(0.4, 1, matrix.shape).round(2)
    found = gb.Graph(weights, None, True, kind[0]).effective_independence_number(math.inf)
    assert found.exact
    assert found.upper == pytest.approx(brute.effective_alpha(weights, kind[1]))
    assert brute.is_independent(weights >= found.threshold, found.witness)
    assert len(found.witness) / found.threshold ** kind[1] == pytest.approx(found.upper)


def test_the_grid_of_the_noisy_observations_paper():
    points = np.array(list(itertools.product(range(5), repeat=2)))
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    graph = gb.Graph(3 / np.maximum(squares, 3), weights="signal")
    found = graph.effective_independence_number(math.inf)
    assert (str(found), found.threshold) == ("9", 1)


@given(digraphs | random_digraphs(), st.integers(0, 2**32), st.floats(0.001, 1))
def test_the_lemmas_that_bound_hardness(matrix, seed, offset):
    k, graph = len(matrix), gb.Graph(matrix, self_loops=True)
    alpha = graph.independence_number(math.inf).upper
    p = np.random.default_rng(seed).dirichlet(np.full(k, 0.3)) * (1 - 1e-6) + 1e-6 / k
    observed, least = p @ dense(graph), min(p.min(), 0.49)
    assert (p / observed).sum() <= graph.largest_acyclic_subgraph(math.inf).upper + 1e-9  # G1
    assert (p / observed).sum() <= 4 * alpha * math.log(4 * k / (alpha * least))  # G3
    bound = 2 * alpha * math.log(1 + (math.ceil(k * k / offset) + k) / alpha) + 2
    assert (p / (observed + offset)).sum() <= bound  # G4


@given(st.integers(2, 40))
def test_alpha_does_not_bound_hardness_on_a_directed_graph(k):
    graph, p = gb.graphs.ordered(k), 0.5 ** np.minimum(np.arange(1, k + 1), k - 1)
    assert graph.independence_number().upper == 1
    assert (p / (p @ dense(graph))).sum() == pytest.approx((k + 1) / 2)  # G2


@given(digraphs | random_digraphs())
@pytest.mark.parametrize("solved", [True, False])
def test_what_learners_are_tuned_with(solved, matrix):
    graph, needy = gb.Graph(matrix, self_loops=False), matrix.any(axis=0) & ~matrix.diagonal()
    covers = [s for s in brute.subsets(len(matrix)) if matrix[s].any(axis=0)[needy].all()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "MOST_ARMS_SOLVED", 50 if solved else 0)
        found, chosen = tuning.typical_independence(graph), tuning.dominating_set(graph)
        assert tuning.acyclic_bound(graph) >= brute.acyclic(matrix)
    alpha = brute.alpha(matrix)
    assert chosen.tolist() in covers
    assert (found, len(chosen)) == (alpha, len(covers[0])) if solved else 1 <= found <= alpha


def test_witnesses_carry_the_labels():
    graph = gb.Graph.from_edges([("a", "b"), ("a", "c"), ("a", "a")], None, True, False)
    assert graph.independence_number().witness == ("b", "c")
    assert graph.weak_domination_number(fractional=True).witness == {"a": 1}
    assert [graph.observability_of(arm) for arm in "ab"] == ["strong", "weak"]
    assert (
        gb.Graph(sparse.eye_array(3, k=1), self_loops=False).observability_of(0) == "unobservable"
    )


@pytest.mark.parametrize("seconds", [0, -1, math.nan, "1", None])
def test_a_bad_time_limit_is_refused(seconds):
    with pytest.raises((TypeError, ValueError), match="seconds"):
        gb.graphs.bandit(2).independence_number(seconds)

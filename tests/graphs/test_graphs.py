import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import dense, digraphs
from hypothesis import given
from scipy import sparse

import graphbandits as gb

K = 5
EYE, ONES = np.eye(K), np.ones((K, K))
BROKEN = ONES.copy()
BROKEN[:2, 0] = 0
FAMILIES = [
    (gb.graphs.bandit(K), EYE, "strong"),
    (gb.graphs.full(K), ONES, "strong"),
    (gb.graphs.loopless_clique(K), ONES - EYE, "strong"),
    (gb.graphs.apple_tasting(), [[1, 1], [0, 0]], "strong"),
    (gb.graphs.revealing_action(K), ONES * EYE[:, :1], "weak"),
    (gb.graphs.broken_clique(K), BROKEN, "weak"),
    (gb.graphs.ordered(K), np.tril(ONES), "strong"),
    (gb.graphs.cliques([2, 1]), [[1, 1, 0], [1, 1, 0], [0, 0, 1]], "strong"),
    *[
        (
            gb.graphs.grid(*size),
            nx.to_numpy_array(nx.grid_2d_graph(*size)) + np.eye(np.prod(size)),
            "strong",
        )
        for size in [(2, 3), (3, 3), (1, 4), (4, 1), (1, 1)]
    ],
]


def assert_both_directions_agree(graph, matrix):
    matrix, k = np.asarray(matrix), len(graph)
    assert (dense(graph) == matrix).all()
    for arm in range(k):
        assert graph.reveals(arm) == tuple(np.flatnonzero(matrix[arm]))
        assert graph.revealed_by(arm) == tuple(np.flatnonzero(matrix[:, arm]))
    assert (graph.edges.loops == matrix.diagonal()).all()
    p, out = np.random.default_rng(0).dirichlet(np.full(k, 0.3)), np.zeros(k)
    graph.edges.mass_revealing(p, 1.0, np.arange(k), out)
    assert out == pytest.approx(p @ matrix)


@pytest.mark.parametrize(("graph", "matrix", "observability"), FAMILIES)
def test_families(graph, matrix, observability):
    assert_both_directions_agree(graph, matrix)
    assert graph.observability == observability


@given(digraphs)
def test_any_matrix(matrix):
    graph, k = gb.Graph(matrix, self_loops=False), len(matrix)
    assert_both_directions_agree(graph, matrix)
    strong = all(matrix[j, j] or all(matrix[i, j] for i in range(k) if i != j) for j in range(k))
    seen = matrix.any(axis=0).all()
    assert graph.observability == ("unobservable" if not seen else "strong" if strong else "weak")
    assert (dense(gb.Graph.from_networkx(graph.to_networkx(), self_loops=False)) == matrix).all()


@pytest.mark.parametrize(
    "family",
    [
        gb.graphs.ordered,
        gb.graphs.full,
        gb.graphs.loopless_clique,
        lambda k: gb.graphs.cliques([k // 2] * 2),
    ],
)
def test_dense_families_take_linear_memory(family):
    tracemalloc.start()
    graph = family(200_000)
    assert graph.observability == "strong"
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert graph.edge_count >= 2e10
    assert peak < 100 * len(graph)


def test_erdos_renyi():
    total = sum(dense(gb.graphs.erdos_renyi(6, 0.3, seed=seed)) for seed in range(1500))
    assert (total.diagonal() == 1500).all()
    assert np.abs(total[~np.eye(6, dtype=bool)] / 1500 - 0.3).max() < 0.05
    graph = gb.graphs.erdos_renyi(30, 0.2, seed=0)
    assert_both_directions_agree(graph, dense(gb.graphs.erdos_renyi(30, 0.2, seed=0)))
    assert (dense(graph) != dense(graph).T).any()
    assert (dense(gb.graphs.erdos_renyi(K, 0, seed=0)) == EYE).all()
    assert (dense(gb.graphs.erdos_renyi(K, 1, seed=0)) == ONES).all()


def test_barabasi_albert():
    matrix = dense(gb.graphs.barabasi_albert(2000, 3, seed=0))
    assert (matrix == matrix.T).all()
    assert (np.tril(matrix).sum(axis=1)[4:] == 4).all()
    # In the limit a share 2/(m + 2) of the nodes keeps degree m; with uniform choice, 1/(m + 1).
    assert (matrix.sum(axis=1) == 4).mean() == pytest.approx(0.4, abs=0.03)


def test_labels():
    graph = gb.Graph.from_edges([("a", "b"), ("b", "c")], directed=False, self_loops=True)
    assert (graph.arms, graph.reveals("a")) == (("a", "b", "c"), ("a", "b"))
    assert gb.Graph.from_edges([(9, 2)], directed=True, self_loops=True).arms == (2, 9)
    lone = gb.Graph.from_edges([], arms=np.array(["x", "y"]), self_loops=True)
    assert [type(arm) for arm in lone.reveals("y")] == [str]
    assert pickle.loads(pickle.dumps(graph)).reveals("c") == ("b", "c")
    assert "from played to revealed" in repr(graph)


def test_a_frame_is_matched_by_label():
    frame = pd.DataFrame([[1, 1], [1, 0]], index=["a", "b"], columns=["b", "a"])
    assert [gb.Graph(frame).reveals(arm) for arm in "ab"] == [("a", "b"), ("b",)]
    assert gb.Graph(frame, arms=["b", "a"]).reveals("b") == ("b",)


def test_the_input_is_neither_changed_nor_kept():
    matrix = sparse.csr_array(np.array([[0.0, 1], [0, 0]]))
    graph = gb.Graph(matrix, self_loops=True)
    assert matrix.nnz == 1
    matrix.indices[0] = 0
    assert graph.reveals(0) == (0, 1)


def test_one_error_names_every_missing_option():
    with pytest.raises(ValueError, match=r"directed=.*self_loops=.*weights="):
        gb.Graph.from_edges([("a", "b", 0.5)])
    with pytest.raises(ValueError, match=r"self_loops=.*weights="):
        gb.Graph([[0, 0.5], [1, 0]])
    assert gb.Graph([[1, 1], [0, 0]]).reveals(1) == ()
    assert len(gb.Graph.from_edges([(0, 1), (1, 0), (0, 0), (1, 1)])) == 2


def test_weights():
    matrix = [[1, 0.5], [0, 1]]
    assert (dense(gb.Graph(matrix, weights="signal")) == matrix).all()
    assert gb.Graph(matrix, weights="ignore").weights is None
    assert gb.Graph(EYE, weights="probability").weights is None
    friends = nx.Graph([("a", "b", {"weight": 0.5})])
    graph = gb.Graph.from_networkx(friends, self_loops=True, weights="probability")
    assert graph.to_networkx()["b"]["a"] == {"weight": 0.5}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gb.Graph([]), "no arms"),
        (lambda: gb.Graph(np.zeros((0, 0))), "no arms"),
        (lambda: gb.Graph.from_edges([], self_loops=True), "no arms"),
        (lambda: gb.graphs.bandit(0), "number of arms must be at least 1"),
        (lambda: gb.graphs.cliques([]), "number of arms"),
        (lambda: gb.Graph(np.ones((3, 4))), "square.*3×4"),
        (lambda: gb.Graph([[1, 0], [1]]), "array of numbers"),
        (lambda: gb.Graph([[1, np.nan], [0, 1]]), r"matrix\[0, 1\] is NaN"),
        (lambda: gb.Graph(sparse.csr_array([[1, np.nan], [0, 1]])), "from 0 to 1 is NaN"),
        (lambda: gb.Graph([[1, -1], [0, 1]]), "0 or more"),
        (lambda: gb.Graph([[1, 2], [0, 1]], weights="signal"), "between 0 and 1"),
        (lambda: gb.Graph(EYE, weights="strength"), "weights must be one of"),
        (lambda: gb.Graph(EYE, self_loops="no"), "True or False"),
        (lambda: gb.Graph(EYE, arms=["a"]), "1 labels.*5 arms"),
        (lambda: gb.Graph(np.eye(2), arms=["a", "a"]), "more than once"),
        (lambda: gb.Graph(nx.path_graph(2)), "from_networkx"),
        (lambda: gb.Graph.from_edges([("a", "z")], ["a"], True, True), "unknown arm 'z'"),
        (lambda: gb.Graph.from_edges(["ab"], None, True, True), "an edge is"),
        (lambda: gb.Graph.from_edges([(0, 1, 0.2), (1, 0, 0.3)], None, False, True), "two weights"),
        (lambda: gb.graphs.bandit(3).reveals(3), "unknown arm 3"),
        (lambda: gb.graphs.bandit(3).reveals(-1), "unknown arm -1"),
        (lambda: gb.graphs.bandit(2.5), "whole number"),
        (lambda: gb.graphs.bandit(10**12), "above the limit"),
        (lambda: gb.graphs.erdos_renyi(10**6, 0.5), "above the limit"),
        (lambda: gb.graphs.erdos_renyi(5, 1.5), "between 0 and 1"),
        (lambda: gb.graphs.full(10**5).to_matrix(), "above the limit"),
        (lambda: gb.graphs.changing([gb.graphs.full(2), gb.graphs.full(3)]), "first graph's arms"),
        (lambda: gb.graphs.changing_erdos_renyi(3, 0.1, shown="later"), "shown must be one of"),
    ],
)
def test_bad_graphs(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()


def test_a_frame_of_edges_goes_by_the_names_of_its_columns():
    frame = pd.DataFrame({"weight": [0.5], "Target": ["b"], "note": ["x"], "Source": ["a"]})
    options = {"arms": ["a", "b"], "directed": True, "self_loops": False, "weights": "signal"}
    assert dense(gb.Graph.from_edges(frame, **options)).tolist() == [[0, 0.5], [0, 0]]
    unnamed = frame[["Target", "Source"]].set_axis(["x", "y"], axis=1)
    assert gb.Graph.from_edges(unnamed, **options).reveals("b") == ("a",)

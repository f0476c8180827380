import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.sparse.csgraph import connected_components

import graphbandits as gb
from graphbandits.graphs import detectable_dimension, effective_dimension
from graphbandits.graphs.measures import dimensions

seeds, horizons = st.integers(0, 2**32), st.sampled_from([1, 10, 300, 10**4, 10**7])


def by_definition(weights, horizon, ridge):
    floors = np.linalg.eigvalsh(np.diag(weights.sum(axis=1)) - weights).clip(0) + ridge
    allowed = horizon / math.log(1 + horizon / ridge)
    old = max(d for d in range(1, len(floors) + 1) if (d - 1) * floors[d - 1] <= allowed)
    level = brentq(lambda h: (h - floors).clip(0).sum() - horizon, 0, 2 * horizon + ridge + 1)
    gain = np.log(1 + (level - floors).clip(0) / floors).sum()
    parts = connected_components(weights)[0]
    return {2014: old, 2020: math.ceil(gain / math.log(1 + horizon / (parts * ridge)) - 1e-7)}


@given(seeds, horizons, st.sampled_from([0.01, 1.0]), st.sampled_from([4, 8192]))
def test_effective_dimension_whole_and_in_blocks(seed, horizon, ridge, largest):
    rng = np.random.default_rng(seed)
    upper = np.triu(3 * rng.random((20, 20)) * (rng.random((20, 20)) < rng.random() ** 2), 1)
    weights = upper + upper.T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dimensions, "_FIRST_BLOCK", 2)
        patch.setattr(dimensions, "LARGEST_BLOCK", largest)
        for year, expected in by_definition(weights, horizon, ridge).items():
            found = effective_dimension(weights + np.eye(20), horizon, ridge, year, math.inf)
            assert found.lower <= expected <= found.upper
            assert found.exact or largest < 20


def test_known_effective_dimensions(tmp_path):
    path = nx.path_graph(100)
    nx.write_edgelist(path, tmp_path / "path.txt", data=False)
    for source in (path, nx.to_scipy_sparse_array(path), tmp_path / "path.txt"):
        found = [str(effective_dimension(source, 100, 0.1, year)) for year in (2014, 2020)]
        assert found == ["24", "12"]
    assert str(gb.graphs.cliques([50] * 4).effective_dimension(200)) == "4"


@given(seeds, st.sampled_from([1, 50, 3000]), st.sampled_from([1, 0.01, 0.0003]))
def test_detectable_dimension(seed, n, scale):
    rng, d = np.random.default_rng(seed), 8
    influence = rng.random((d, d)) * rng.random(d)
    dual, spread = influence.sum(axis=0), d * math.log(n * d)
    expected = np.arange(d)
    for t in range(1, n + 1):
        gap = scale * (16 * math.sqrt(dual.max() * spread / t) + 144 * spread / t)
        close = np.flatnonzero(dual.max() - dual <= gap)
        if t * dual.max() >= math.sqrt(len(close) * n * dual.max()):
            expected = close
            break
    found = detectable_dimension(influence, n, scale=scale)
    assert (found.lower, found.upper, found.witness) == (
        len(expected),
        len(expected),
        tuple(expected),
    )


def test_a_star_has_one_detectable_node_given_time():
    star = gb.Graph.from_networkx(nx.star_graph(200), self_loops=False)
    assert star.detectable_dimension(10**12, p=0.8).witness == (0,)
    assert star.detectable_dimension(100, p=0.8).upper == 201


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda: effective_dimension([[0, 1], [0, 0]], 10),
            "same both ways, but not between 0 and 1",
        ),
        (lambda: effective_dimension([[0, -1], [-1, 0]], 10), "0 or more"),
        (lambda: effective_dimension([[0]], 10, definition=2016), "2014 or 2020"),
        (lambda: effective_dimension([[0]], 10, regularisation=0), "greater than zero"),
        (lambda: detectable_dimension([[0, 2], [0, 0]], 10), "between 0 and 1"),
    ],
)
def test_bad_networks_are_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()

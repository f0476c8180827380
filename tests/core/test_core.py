"""Random draws, the sum tree and the vectorised pieces."""

import gc
import math
from collections import Counter

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from graphbandits._jit.memory import without_collecting
from graphbandits.core.exp import exp
from graphbandits.core.rng import keys_for, new_rng
from graphbandits.core.search import lowest, smallest, smallest_above
from graphbandits.core.sum_tree import new_sum_tree

LARGEST_DRAW = 1 - 2**-53


@numba.njit
def draws(rng, kind, a, b, count):
    out = np.empty(count)
    for n in range(count):
        if kind == "by arm":
            rng.seek(7, n // 1000, n % 1000)
        out[n] = (
            rng.normal()
            if kind == "normal"
            else rng.beta(a, b)
            if kind == "beta"
            else rng.uniform()
        )
    return out


@pytest.mark.parametrize(
    ("kind", "a", "b", "law"),
    [
        ("uniform", 0, 0, stats.uniform()),
        ("by arm", 0, 0, stats.uniform()),
        ("normal", 0, 0, stats.norm()),
        *[("beta", a, b, stats.beta(a, b)) for a, b in [(1, 1), (0.3, 2), (2, 9), (5000, 300)]],
    ],
)
def test_draws_follow_their_law_and_are_uncorrelated(kind, a, b, law):
    sample = draws(new_rng(1), kind, float(a), float(b), 500_000)
    assert stats.kstest(sample, law.cdf).pvalue > 0.001
    for lag in (1, 1000):
        assert abs(np.corrcoef(sample[lag:], sample[:-lag])[0, 1]) < 0.006


def test_the_normal_tail():
    sample = draws(new_rng(2), "normal", 0.0, 0.0, 10_000_000)
    edges = np.array([-np.inf, -4.2, -3.7, -3.3, -2, 0, 2, 3.3, 3.7, 4.2, np.inf])
    expected = np.diff(stats.norm.cdf(edges)) * len(sample)
    assert stats.chisquare(np.histogram(sample, edges)[0], expected).pvalue > 0.001


def test_every_stream_has_its_own_key():
    keys = [key for seed in range(12) for run in range(12) for key in keys_for(seed, run)]
    assert len(set(keys)) == len(keys)


def test_exp_agrees_with_the_c_library():
    for x in np.random.default_rng(0).uniform(-1, 1, 5000) * np.geomspace(1e-8, 700, 5000):
        assert exp(x) == pytest.approx(math.exp(x), rel=5e-16, abs=0)
    assert (exp(0.0), exp(-701.0), exp(-math.inf)) == (1, 0, 0)


@given(
    st.lists(
        st.sampled_from([-2.5, 0.0, 1.0, 1e-300, 7.0]) | st.floats(-9, 9), min_size=1, max_size=70
    )
)
def test_searches_agree_with_numpy(values):
    values = np.array(values)
    position, ties = lowest(values, new_rng(len(values)))
    assert smallest(values) == values[position] == values.min()
    assert ties == (values == values.min()).sum()
    assert smallest_above(values, values.min()) == values[values > values.min()].min(initial=np.inf)


@pytest.mark.parametrize("size", [5, 8, 21])
def test_ties_are_broken_evenly(size):
    scores, rng = np.arange(size) % 2.0, new_rng(0)
    counts = Counter(lowest(scores, rng)[0] for _ in range(3000))
    assert sorted(counts) == list(range(0, size, 2))
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_scores_that_are_all_nan_still_give_an_arm():
    assert 0 <= lowest(np.full(11, np.nan), new_rng(0))[0] < 11


@given(
    st.lists(st.sampled_from([0.0, 0.1, 1e-200, 3.0]), min_size=1, max_size=80).filter(any),
    st.sampled_from([0.0, LARGEST_DRAW]) | st.floats(0, LARGEST_DRAW),
)
def test_the_sum_tree_inverts_the_running_sum(weights, share):
    one_by_one, at_once = new_sum_tree(len(weights)), new_sum_tree(len(weights))
    for leaf, weight in enumerate(weights):
        one_by_one.set(leaf, weight)
    at_once.nodes[: len(weights)] = weights
    at_once.rebuild()
    assert (one_by_one.nodes == at_once.nodes).all()
    leaf, total = at_once.find(share), sum(weights)
    assert weights[leaf] > 0
    assert sum(weights[:leaf]) / total - 1e-12 <= share <= sum(weights[: leaf + 1]) / total + 1e-12


def test_collecting_resumes_when_one_pause_ends_just_as_another_starts(monkeypatch):
    first = without_collecting()
    first.__enter__()

    def is_enabled_before_the_first_ends():
        first.__exit__(None, None, None)
        return False

    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", is_enabled_before_the_first_ends)
        with without_collecting():
            pass
    assert gc.isenabled()

"""Minus infinity is the usual index of an arm that has not been tried."""

import numpy as np
import pytest

import graphbandits as gb


@pytest.mark.parametrize("arms", [3, 8, 21])
def test_minus_infinity_is_the_lowest_score(arms):
    for arm in range(arms):
        scores = np.where(np.arange(arms) == arm, -np.inf, -1e300)
        assert gb.kit.lowest(scores, gb.kit.Rng(np.zeros(1, np.uint64))) == (arm, 1)

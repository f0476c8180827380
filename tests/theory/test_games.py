import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import graphbandits as gb

PRICES = np.arange(4)
SOLD = PRICES[:, None] <= PRICES
GAMES = {
    "one action is always best": ([[0, 0], [1, 1]], ["ab", "cc"], "trivial"),
    "it only ever ties": ([[0, 0], [0, 1]], ["aa", "aa"], "trivial"),
    "twins": ([[0, 1], [0, 1]], ["aa", "aa"], "trivial"),
    "apple tasting": ([[1, 0], [0, 1]], ["ab", "cc"], "easy"),
    "blind": ([[1, 0], [0, 1]], ["aa", "aa"], "hopeless"),
    "a twin that sees": ([[1, 0], [0, 1], [0, 1]], ["aa", "aa", "ab"], "easy"),
    "a free look": ([[1, 0], [0, 1], [0.5, 0.5]], ["aa", "aa", "ab"], "easy"),
    "a costly look": ([[1, 0], [0, 1], [0.51, 0.51]], ["aa", "aa", "ab"], "hard"),
    "a cheap look": ([[1, 0], [0, 1], [0.3, 0.3]], ["aa", "aa", "ab"], "easy"),
    "dynamic pricing": (np.where(SOLD, PRICES - PRICES[:, None], 2), SOLD, "hard"),
}


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("scale", [1, 1e-12, 1e9])
def test_known_games(name, scale):
    losses, signals, kind = GAMES[name]
    assert gb.classify_game(scale * np.array(losses), signals).kind == kind


def test_it_names_the_pair_at_fault():
    found = gb.classify_game(*GAMES["a costly look"][:2])
    assert (found.useful, found.neighbours, found.at_fault) == ((0, 1), ((0, 1),), (0, 1))
    assert found.rate == "T^(2/3)"
    assert gb.classify_game(*GAMES["a cheap look"][:2]).neighbours == ((0, 2), (1, 2))


@given(st.integers(2, 5).flatmap(lambda k: arrays(bool, (k, k), fill=st.nothing())))
def test_a_feedback_graph_keeps_its_class_as_a_game(matrix):
    outcomes = np.array(list(itertools.product([0, 1], repeat=len(matrix))))
    signals = [[tuple(outcome[revealed]) for outcome in outcomes] for revealed in matrix]
    kinds = {"strong": "easy", "weak": "hard", "unobservable": "hopeless"}
    found = gb.classify_game(outcomes.T, signals)
    assert found.kind == kinds[gb.Graph(matrix, self_loops=False).observability]
    assert found.neighbours == tuple(itertools.combinations(range(len(matrix)), 2))


@pytest.mark.parametrize(
    ("losses", "signals", "cause"),
    [
        ([[0, 1]], [[0]], "signals must be 1×2"),
        ([[0, 1]], 3, "signals must be 1×2"),
        ([[0, 1]], [[0, np.nan]], "not NaN"),
        ([[0, np.nan]], [[0, 1]], "NaN"),
        (np.zeros((65, 2)), np.zeros((65, 2)), "above the limit"),
    ],
)
def test_a_bad_game_is_refused(losses, signals, cause):
    with pytest.raises(ValueError, match=cause):
        gb.classify_game(losses, signals)

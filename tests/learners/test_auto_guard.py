"""The steps of docs/auto-proof.md, and its theorem against hostile advice and hostile tables."""

import copy
import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from helpers import feedback_with

import graphbandits as gb
from benchmarks.league import adversaries
from graphbandits.core.protocol import new_mask
from graphbandits.core.rng import new_rng
from graphbandits.learners.auto.guard import Guard, GuardParams, guard_notes, new_guard
from graphbandits.learners.base import Setting
from graphbandits.theory.bounds.adversarial import BOUNDS
from graphbandits.theory.bounds.terms import BoundTerms, Sizes

K = 6
SOME_LOOPS = np.ones((K, K)) - np.diag([1, 1, 0, 0, 0, 0])
SOME_LOOPS[2:4, 4:] = SOME_LOOPS[4:, 2:4] = 0
GRAPHS = {
    "bandit": gb.graphs.bandit(K),
    "directed": gb.graphs.erdos_renyi(K, 0.4, seed=1),
    "ordered": gb.graphs.ordered(K),
    "loopless": gb.graphs.loopless_clique(K),
    "some loops": gb.Graph(SOME_LOOPS),
    "weak": gb.graphs.revealing_action(K),
}
HIDDEN = gb.graphs.hidden(GRAPHS["directed"])
BOLD = GuardParams(allowance=3.0)  # With 25, the bound would say nothing in a test's few rounds.


def guard_with_lead(graph, lead, rng):
    """The arms' weights are uneven, and together about e^lead times the adviser's."""
    guard = new_guard(Setting(graph), BOLD)
    guard.weights.estimates[:] = rng.exponential(2, K) / guard.rate.first
    guard.advice_total[0] = (guard.head_start + lead) / guard.rate.first
    return guard


def weights_by_the_formula(guard):
    totals = np.append(guard.weights.estimates, guard.advice_total)
    weights = np.exp(-guard.rate.first * totals - guard.head_start * (np.arange(K + 1) < K))
    return weights[:K] / weights.sum(), weights[K] / weights.sum()


def turn_with(rng):
    return SimpleNamespace(t=1, rng=rng, available=new_mask(0))


def outcomes(guard, advice):
    """Each way that the round can go: its probability, the arm played and the notes."""
    of_arms, of_adviser = weights_by_the_formula(guard)
    mixing = guard.mixing.first
    ways = [((1 - mixing) * of_adviser, advice, True)]
    ways += [((1 - mixing) * of_arms[arm] + mixing / K, arm, False) for arm in range(K)]
    for chance, played, followed in ways:
        notes = np.zeros(guard_notes(Setting(GRAPHS["bandit"])))
        guard.choose(advice, turn_with(new_rng(0)), notes)
        guard.note_distribution(notes, (1 - mixing) * of_arms.sum(), mixing)
        notes[2] = followed
        yield chance, played, notes


@pytest.mark.parametrize("name", [*GRAPHS, "hidden"])
@pytest.mark.parametrize("lead", [-6, -1, 2, 6])
def test_the_estimates_are_unbiased_and_their_squares_are_within_v(name, lead):
    graph, rng = GRAPHS.get(name, HIDDEN), np.random.default_rng(0)
    edges = GRAPHS.get(name, GRAPHS["directed"]).edges
    for advice in range(K):
        guard, losses = guard_with_lead(graph, lead, rng), rng.random(K)
        q, of_adviser = weights_by_the_formula(guard)
        q[advice] += of_adviser
        means, square = np.zeros(K), 0.0
        for chance, played, notes in outcomes(guard, advice):
            after, arms = copy.deepcopy(guard), edges.reveals(played)
            feedback = feedback_with(
                graph=edges, played=played, arms=arms, losses=losses[arms], was_free=True
            )
            after.update(feedback, notes, 0.0, 1.0)
            y = after.weights.estimates - guard.weights.estimates
            assert after.advice_total[0] - guard.advice_total[0] == pytest.approx(y[advice])
            means += chance * y
            square += chance * q @ (y - min(y.min(), 0)) ** 2
        assert means == pytest.approx(losses)
        most = 2 * guard.cliques + 11 if guard.has_loopless_arms else guard.cliques + 2
        assert square <= (K / guard.mixing.first if name == "weak" else most)


@pytest.mark.parametrize("name", ["bandit", "weak"])
def test_it_plays_from_the_stated_distribution(name):
    guard = guard_with_lead(GRAPHS[name], 0.5, np.random.default_rng(0))
    expected, of_adviser = weights_by_the_formula(guard)
    expected[2] += of_adviser
    expected = (1 - guard.mixing.first) * expected + guard.mixing.first / K
    turn, notes = turn_with(new_rng(0)), np.zeros(3 + K)
    played = np.bincount([guard.choose(2, turn, notes) for _ in range(4000)], minlength=K)
    assert played / 4000 == pytest.approx(expected, abs=0.025)


class MisledState(NamedTuple):
    guard: Guard

    def choose(self, turn):
        return self.guard.choose(1, turn, turn.notes)

    def update(self, feedback):
        self.guard.update(feedback, feedback.notes, 0.0, 1.0)


@dataclass(frozen=True)
class Misled(gb.Learner):
    """The guard, around an adviser that always names arm 1."""

    def start(self, setting):
        return MisledState(new_guard(setting, BOLD))

    def notes(self, setting):
        return guard_notes(setting)


@pytest.mark.parametrize("graph", [*GRAPHS.values(), HIDDEN], ids=[*GRAPHS, "hidden"])
@pytest.mark.parametrize("tell_horizon", [False, True])
def test_the_bound_holds_under_the_worst_advice(graph, tell_horizon):
    horizon = 100_000
    table = np.ones((horizon, K))
    table[horizon // 50 :, 4] = 0
    env = gb.envs.Table(table, graph, (0, 1))
    regret = gb.compare(Misled(), env, runs=6, tell_horizon=tell_horizon).regret[0, :, -1].mean()
    setting = Setting(graph, horizon if tell_horizon else None)
    bound = BOUNDS[gb.Auto](BoundTerms(Misled(), setting, Sizes(graph), np.array([1.0 * horizon])))
    assert regret < bound[0] < horizon / 2


def test_the_stated_bounds_are_the_formulas():
    horizon, b = 10**8, math.log(K) + 8
    penalty, slack = math.log(math.exp(b) + K), 2**0.25 / 2
    for graph, m, v in (
        (gb.graphs.cliques([3, 3]), 2, 4),
        (GRAPHS["loopless"], 1, 13),
        (HIDDEN, K, K + 2),
    ):
        rate = b / (25 * math.sqrt(m * horizon))
        expected = penalty / rate + slack * rate * v * horizon
        assert gb.regret_bound(gb.Auto(), graph, horizon) == pytest.approx(expected)
    rate, mixing = b / (25 * K ** (1 / 3) * horizon ** (2 / 3)), (K / horizon) ** (1 / 3) / 25
    expected = penalty / rate + horizon * (slack * rate * K / mixing + mixing)
    assert gb.regret_bound(gb.Auto(), GRAPHS["weak"], horizon) == pytest.approx(expected)


def test_no_bound_is_claimed_on_a_problem():
    env = gb.envs.Replay(gb.problems.Stock(range(5), 5, 3), [1, 2, 3] * 10)
    assert list(gb.compare([gb.Auto(), gb.Exp3()], env, runs=1).bounds()) == ["Exp3"]


@pytest.mark.parametrize("graph", [gb.graphs.bandit(2), gb.graphs.cliques([2, 2])])
def test_tables_built_against_it_cost_less_than_the_bound(graph):
    horizon = 30_000
    for table in (
        adversaries.fitted_table(graph, horizon),
        adversaries.searched_table(graph, horizon, steps=25),
    ):
        assert adversaries.regret_on(table, graph) < gb.regret_bound(gb.Auto(), graph, horizon)


@pytest.mark.parametrize("has_features", [False, True])
def test_an_arm_that_is_poor_only_when_revisits_fall_due_is_found(has_features):
    t, rng = np.arange(60_000), np.random.default_rng(0)
    table = np.array([0.5, 0.9]) + 0.01 * rng.uniform(-1, 1, (len(t), 2))
    table[(t >= 50) & (t % 10_401 != 9), 1] = 0
    contexts = rng.normal(size=(len(t), 1)) if has_features else None
    env = gb.envs.Table(table, gb.graphs.bandit(2), (0, 1), contexts=contexts)
    assert gb.compare(gb.Auto(), env, runs=8).regret[0, :, -1].mean() < 10 * math.sqrt(2 * len(t))

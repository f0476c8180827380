"""A slice of the league of mishaps, and single cases on which a learner can lock on."""

import numpy as np
import pytest

import graphbandits as gb
from benchmarks.mishaps import forms
from benchmarks.mishaps.cases import KINDS, Case, case_of
from benchmarks.mishaps.playing import plain_regrets, regrets

MEANS = np.array([0.5, 0.45, 0.4, 0.35, 0.3])


@pytest.mark.parametrize("kind", KINDS)
def test_it_keeps_up_with_the_plain_rule(kind):
    runs, logs = 2 if kind in ("batches", "many levels") else 8, []
    for seed in range(5):
        case = case_of(kind, seed)
        ours, theirs = regrets(case, gb.Auto(), runs), plain_regrets(case, runs)
        logs.append([np.log((1 + pick(ours)) / (1 + pick(theirs))) for pick in (np.mean, np.max)])
    mean, worst = np.exp(np.mean(logs, axis=0))
    assert mean < 1.4
    assert worst < 2


def five_arms(shape, reported):
    means, noise = np.tile(MEANS, (len(reported), 1)), np.full(5, 0.1 if shape == "normal" else 1)
    return Case("", 0, shape, "", gb.graphs.bandit(5), means, noise, reported, False, False)


@pytest.mark.parametrize("shape", ["normal", "conversion"])
@pytest.mark.parametrize(("start", "length"), [(0, 50), (1000, 50), (1000, 500)])
def test_an_outage_costs_little_more_than_playing_through_it(shape, start, length):
    reported = np.ones(6000)
    usual = regrets(five_arms(shape, reported.copy()), gb.Auto(), 40).mean()
    reported[start : start + length] = 0
    assert (
        regrets(five_arms(shape, reported), gb.Auto(), 40).mean() < 1.5 * usual + 0.1 * length + 5
    )


@pytest.mark.parametrize("at", [0, 1, 3, 10, 20, 40, 3000])
def test_a_typo_in_any_round_costs_little(at):
    reported = np.ones(6000)
    reported[at] = 100
    runs = regrets(five_arms("normal", reported), gb.Auto(), 40)
    assert runs.mean() < 20  # Uniform play has 600.


def test_a_level_that_flips_for_all_arms_costs_about_what_it_costs_ada_hedge():
    phase = (np.log(np.arange(1, 16_001, 16)) / np.log(1.6)).astype(int) % 2
    means = np.repeat(np.where(phase, 1.0, 0.125)[:, None], 20, 1)
    means[:, 0] -= 0.125
    env = gb.envs.Switching(means, gb.graphs.cliques([5] * 4), 16)
    ours, theirs = gb.compare([gb.Auto(), gb.AdaHedge()], env, 16_000).summary()["regret"]
    assert ours < 1.5 * theirs


@pytest.mark.parametrize(("high", "low"), [(0.04, 0.01), (0.1, 0.05)])
def test_two_kinds_of_visitor_get_their_own_offers(high, low):
    kinds = np.random.default_rng(0).integers(2, size=30_000)
    means = np.where(kinds[:, None] == np.arange(2), high, low)
    case = Case("", 0, "conversion", "", gb.graphs.bandit(2), means, *ones(means), True, True)
    case.contexts = {"kind": kinds.astype(str)}
    assert regrets(case, gb.Auto(), 20).max() < 0.3 * (high - low) / 2 * len(kinds)


def ones(means):
    return np.ones(means.shape[1]), np.ones(len(means))


def test_no_run_drops_the_arms_that_a_feature_favours():
    x = np.random.default_rng(0).normal(size=6000)
    case = five_arms("normal", np.ones(len(x)))
    case.means, case.contexts = (
        MEANS[[2, 0, 3, 1, 4]] + np.outer(x, np.arange(-2, 3) / 10),
        {"x": x},
    )
    assert regrets(case, gb.Auto(), 100).max() < 100  # The best fixed arm has 750.


def test_features_are_used_though_the_first_rounds_reveal_almost_nothing():
    x = np.random.default_rng(0).normal(size=4000)
    means = np.clip(0.5 + np.outer(x, [0, 0.2, -0.2]), 0.05, 0.95) - [0.05, 0, 0]
    graph = gb.graphs.revealing_action(3)
    case = Case("", 0, "conversion", "", graph, means, *ones(means), True, True, {"x": x})
    assert regrets(case, gb.Auto(), 60).max() < 200  # Any fixed arm has over 600.


@pytest.mark.parametrize("at", [0, 3, 10])
def test_an_early_typo_does_not_switch_the_features_off(at):
    x, reported = np.random.default_rng(0).normal(size=2500), np.ones(2500)
    reported[at] = 1e4
    case = five_arms("normal", reported)
    case.means, case.contexts = 0.5 + np.outer(np.sign(x), np.arange(-2, 3) / 10), {"x": np.sign(x)}
    assert regrets(case, gb.Auto(), 20).mean() < 50  # Any fixed arm has 500.


@pytest.mark.parametrize("graph", [gb.graphs.revealing_action(2), gb.graphs.loopless_clique(2)])
def test_it_leaves_a_best_arm_that_fails_unseen(graph):
    env = gb.envs.Switching([[0.7, 0.3], [0.7, 1.0]], graph, every=5000)
    regret = gb.compare(gb.Auto(), env, 10_000, runs=40, against="best_each_round").regret
    assert regret[0, :, -1].mean() < 500  # Staying costs 1,500.


def test_a_batch_is_not_spent_on_one_lucky_arm_of_many():
    rng = np.random.default_rng(0)
    means = rng.random(1000)
    agent = gb.Agent(gb.graphs.bandit(1000), seed=0)
    for _ in range(2):
        decisions = agent.choose_many(1000)
        agent.update_many(decisions, losses=means + rng.normal(size=(1000, 1000)))
    assert np.bincount(decisions.arms).max() < 500


@pytest.mark.parametrize(
    ("form", "mishap"), [(forms.Ratings, "outage"), (forms.Roads, "typo"), (forms.Totals, "typo")]
)
def test_the_other_forms_recover(form, mishap):
    usual, upset = (
        [forms.regret_of(form, each, gb.Auto(), seed) for seed in range(6)]
        for each in ("none", mishap)
    )
    assert max(upset) < 3 * max(usual)

"""Each part of `Auto` on a graph, by itself."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import feedback_with

import graphbandits as gb
from graphbandits.core.protocol import new_mask
from graphbandits.core.rng import new_rng
from graphbandits.learners.auto.drift import SPEEDS, DriftParams, new_kalman_bank, new_shared_level
from graphbandits.learners.auto.fatigue import new_fatigue
from graphbandits.learners.auto.interruptions import new_silence
from graphbandits.learners.auto.jumps import CusumParams, new_cusum
from graphbandits.learners.auto.looks import LookParams, new_looks, new_outlook
from graphbandits.learners.auto.noisy_edges import new_edge_noise
from graphbandits.learners.auto.outliers import OutlierParams, new_usual_range
from graphbandits.learners.auto.pooling import PoolingParams, new_pooled_regressions
from graphbandits.learners.auto.posterior import PosteriorParams, new_arm_posterior
from graphbandits.learners.auto.regression import DriftTest
from graphbandits.learners.auto.revisits import RevisitParams, new_revisits
from graphbandits.learners.auto.tracker import TrackerParams, new_tracker
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import new_inputs


def feedback_of(t, arms, losses):
    arms, losses = np.array(arms, np.int32), np.array(losses, float)
    return feedback_with(t=t, played=int(arms[0]), arms=arms, losses=losses, weights=np.zeros(0))


def feed(tracker, rows):
    """Each row shows every arm."""
    for losses in rows:
        feedback = feedback_of(int(tracker.shared.now[0]) + 1, range(len(losses)), losses)
        tracker.clean(feedback)
        tracker.learn(feedback)
        tracker.review()
    return tracker


def noisy(means, rounds, seed=0):
    return np.add(means, np.random.default_rng(seed).normal(0, 0.1, (rounds, len(means))))


def tracker_after(rows):
    return feed(new_tracker(Setting(gb.graphs.full(len(rows[0]))), TrackerParams()), rows)


def usual_range_of(losses):
    usual = new_usual_range(OutlierParams())
    return usual, [usual.add(loss, loss) for loss in losses]


def test_a_lone_typo_is_clipped_and_a_size_that_keeps_coming_is_not():
    losses = np.random.default_rng(0).random(50).tolist()
    assert usual_range_of([*losses, 100.0])[0].clipped(100.0) == max(losses)
    assert usual_range_of([*losses, -100.0])[0].clipped(-100.0) == min(losses)
    assert usual_range_of([*losses, *[100.0] * 5])[0].clipped(100.0) == 100.0
    assert usual_range_of([*losses, 3.0])[0].clipped(3.0) == 3.0


def test_a_first_loss_that_turns_out_wild_is_owned_up_to_once():
    usual, misled = usual_range_of([100.0, *np.random.default_rng(0).random(50)])
    assert sum(misled) == 1
    assert usual.now.high[0] < 1


def test_each_filter_is_the_kalman_filter_of_its_speed():
    bank, times = new_kalman_bank(1, SPEEDS, False, DriftParams()), [1, 2, 7, 8, 30]
    losses = np.random.default_rng(0).normal(size=5)
    for now, loss in zip(times, losses):
        bank.add(0, loss, 1.0, now, 0.0)
    for n, speed in enumerate(SPEEDS):
        mean, variance = losses[0], 1.0
        for gap, loss in zip(np.diff(times), losses[1:]):
            variance += speed * gap
            gain = variance / (variance + 1)
            mean, variance = mean + gain * (loss - mean), variance * (1 - gain)
        assert (bank.means[0, n], 1 / bank.counts[0, n]) == pytest.approx((mean, variance))


@pytest.mark.parametrize("size", [0, 3])
def test_the_shared_level_is_0_until_it_clearly_moves(size):
    level, truth = new_shared_level(DriftParams()), size * np.sin(np.arange(1, 700) / 50)
    for now, error in enumerate(truth + np.random.default_rng(0).normal(size=len(truth)), 1):
        level.add(error, 1.0, now)
    level.bank.pick()
    assert level.value() == pytest.approx(truth[-1], abs=0.25 * size)


def test_a_level_that_all_arms_share_leaves_their_gap_known():
    waves = 0.3 * np.sin(np.arange(1500) / 15)[:, None]
    bank = tracker_after(noisy([0.4, 0.5, 0.6], 1500) + waves).arms
    assert bank.is_levelled()
    assert bank.mean(1) - bank.mean(0) == pytest.approx(0.1, abs=0.03)


def test_the_test_for_jumps_dates_a_jump_and_ignores_one_outlier():
    cusum = new_cusum(1, CusumParams())
    assert cusum.evidence(0, 1000.0, 0.0) < 2
    for _ in range(20):
        cusum.evidence(0, 0.0, 0.0)
    for _ in range(10):
        evidence = cusum.evidence(0, -2.0, 7.0)
    assert evidence == pytest.approx(10 * 0.5 * (2 - 0.25))
    assert cusum.since_jump(0) == (7.0, 10.0)


def test_the_means_come_back_after_an_outage_but_not_after_a_change():
    before, outage = noisy([0.2, 0.5, 0.6], 300), np.ones((100, 3))
    back = tracker_after(np.vstack([before, outage, noisy([0.2, 0.5, 0.6], 60, seed=1)]))
    assert back.arms.counts[:, 0].min() > 290
    assert back.arms.means[:, 0] == pytest.approx([0.2, 0.5, 0.6], abs=0.02)
    changed = tracker_after(np.vstack([before, outage, noisy([0.2, 0.5, 0.1], 60, seed=1)]))
    assert changed.arms.counts[:, 0].max() == 60


def test_a_silence_still_gets_some_looks():
    silence, rng, looks = new_silence(), new_rng(0), 0
    silence.begin(1.0)
    for _ in range(2500):
        assert silence.goes_on(np.ones(2))
        looks += not silence.is_time_to_wait(4.0, rng)
    assert looks == pytest.approx(math.sqrt(4 * 2500), rel=0.25)
    assert not silence.goes_on(np.array([1.0, 0.0]))
    assert not silence.goes_on(np.ones(2))


def test_a_signal_is_unbiased_and_a_fainter_edge_is_worth_less():
    edges = new_edge_noise("signal")
    edges.meet(np.array([1.0, 0.5, 0.1]))
    assert edges.unbiased(0.2, 0.5) == 0.4
    assert [edges.precision(w, 1.0, 1.0) for w in (1, 0.5, 0.1)] == pytest.approx(
        [1, 1 / 2, 1 / 82]
    )


@pytest.mark.parametrize("slope", [0, 1])
def test_fatigue_is_found_only_where_it_is(slope):
    fatigue, rng = new_fatigue(3, 3.5), np.random.default_rng(0)
    for now, arm in enumerate(rng.integers(3, size=3000), 1):
        error = slope / (now - fatigue.played_at[arm]) + 0.3 * rng.normal()
        fatigue.observe(arm, error, now // 3, now)
        fatigue.played_at[arm] = now
    fatigue.judge(0.09)
    assert fatigue.slope() == pytest.approx(slope, abs=0.15 * slope)


def test_revisits_fall_due_at_random_within_the_stated_wait():
    waits = []
    for seed in range(10):
        tracker = tracker_after(noisy([0.2, 0.8], 20))
        revisits, rng = new_revisits(2, RevisitParams()), new_rng(seed)
        while not revisits.is_owed(1):
            tracker.shared.now[0] += 20
            revisits.plan(tracker, 0.2, 0.0, 10_000, rng)
        waits.append((tracker.shared.now[0] - 20) / (30 * math.sqrt(tracker.cycle() * 10_000)))
    assert 0.5 <= min(waits) < max(waits) - 0.3 <= 1.21


@pytest.mark.parametrize(("gain", "owed"), [(0.0, False), (0.6, True)])
def test_a_revisit_that_goes_well_is_followed_up(gain, owed):
    tracker, revisits = tracker_after(noisy([0.2, 0.8], 20)), new_revisits(2, RevisitParams())
    tracker.shared.now[0] += 0.2 * revisits.wait[0]
    revisits.weigh(1, tracker, 0.6, gain, 100.0)
    assert revisits.is_owed(1) == owed


def test_an_awaited_look_is_not_asked_for_twice_unless_it_seems_lost():
    tracker, revisits = tracker_after(noisy([0.2, 0.8], 20)), new_revisits(2, RevisitParams())
    revisits.owed[1] = 1
    revisits.ask(1, 21)
    assert not revisits.is_owed(1)
    revisits.answer(feedback_of(22, [0], tracker.losses[:1]), tracker)
    assert revisits.is_owed(1)


@pytest.mark.parametrize("spread", [0.0, 0.3])
def test_the_prior_is_as_wide_as_the_arms_are_apart(spread):
    rng = np.random.default_rng(0)
    means = 0.5 + spread * rng.normal(size=300)
    params = PosteriorParams(reach=math.inf)
    posterior = new_arm_posterior(Setting(gb.graphs.full(300), has_range=False), params)
    feed(posterior.tracker, noisy(means, 3, seed=1))
    for _ in range(5):
        posterior.survey_arms(new_rng(0))
    between = posterior.survey.prior_share[0] * posterior.tracker.shared.overall[0]
    assert math.sqrt(between) == pytest.approx(spread, abs=0.035)
    assert np.std(posterior.outlook.means - means) < (0.06 if spread else 0.02)


def test_a_look_goes_through_the_cheapest_arm_that_shows_the_target():
    graph = gb.Graph([[1, 0, 0], [0, 1, 1], [0, 0, 1]])
    outlook = new_outlook(3)
    outlook.means[:], outlook.scores[:] = [0.2, 0.3, 0.6], [0.2, 0.3, 0.1]
    turn = SimpleNamespace(graph=graph.edges, available=new_mask(0), rng=new_rng(0))
    tracker = new_tracker(Setting(graph), TrackerParams())
    assert new_looks(Setting(graph), LookParams()).choose(outlook, tracker, turn) == 1


@pytest.mark.parametrize("shift", [0.0, 0.1])
def test_the_bet_on_drift_wins_on_a_shift_and_not_on_rare_sales(shift):
    test, most = DriftTest(np.zeros((1, 1)), *np.zeros((3, 1))), 0.0
    for error in 0.003 + shift - (np.random.default_rng(0).random(5000) < 0.003):
        forecast = test.forecast(0, np.ones(1), 1, error)
        test.bet(forecast * error, 0.003 * forecast**2, 0.15)
        most = max(most, test.wealth[0])
    assert (most > 7) == (shift > 0)


@pytest.mark.parametrize(("slopes", "expected"), [([1, 1, 1, 1], 1.0), ([1, -1, 1, -1], 0.0)])
def test_an_unseen_arm_starts_from_what_the_others_have_in_common(slopes, expected):
    inputs, rng = new_inputs(Setting(gb.graphs.bandit(5), features=1)), np.random.default_rng(0)
    pool = new_pooled_regressions(5, inputs, 1, PoolingParams())
    for arm, slope in enumerate(slopes):
        for x in rng.normal(size=100):
            pool.learn(arm, np.array([1.0, x]), 2, slope * x + rng.normal(0, 0.1), 1.0)
    for _ in range(10):
        pool.refit(2, 1.0)
    assert pool.ridges.weights[:5, 1] == pytest.approx([*slopes, expected], abs=0.1)
    assert pool.noise[0] == pytest.approx(0.01, rel=0.5)


@pytest.mark.parametrize("effect", [0.0, 0.3])
def test_features_take_over_only_where_they_predict(effect):
    rng, agent = np.random.default_rng(0), gb.Agent(gb.graphs.full(2), features=3, seed=0)
    for x in rng.normal(size=(1500, 3)):
        losses = rng.normal([0.5 + effect * x[0], 0.4 - effect * x[0]], 0.1)
        agent.update(agent.choose(x), losses=dict(enumerate(losses)))
    assert ("have not been seen to predict" in agent.explain()) == (effect == 0)

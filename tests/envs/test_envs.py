from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from helpers import loss_table, spy_on

import graphbandits as gb

FULL = gb.graphs.full(2)


def drawn(env, rounds, **options):
    """Every loss of one run on a full graph, in the environment's units."""
    low, high = env.loss_range or (0, 1)
    return low + (high - low) * np.array(
        [each.losses for each in spy_on(env, rounds, **options).feedback]
    )


@pytest.mark.parametrize(
    ("env", "means", "sds"),
    [
        (gb.envs.Bernoulli([0.1, 0.5], FULL), [0.1, 0.5], [0.3, 0.5]),
        (gb.envs.SlotMachines([0.9, 0.5], FULL), [-0.8, 0], [0.6, 1]),
        (gb.envs.Gaussian([3, -2], FULL, sd=[0.5, 1]), [3, -2], [0.5, 1]),
        (gb.envs.Gaussian([3, -2], FULL, sd=0.5, cutoff=None), [3, -2], [0.5, 0.5]),
    ],
)
def test_independent_losses(env, means, sds):
    losses = drawn(env, 6000)
    assert env.mean_losses == pytest.approx(means)
    assert losses.mean(axis=0) == pytest.approx(means, abs=0.04)
    assert losses.std(axis=0) == pytest.approx(sds, abs=0.03)
    assert abs(np.corrcoef(losses.T)[0, 1]) < 0.04


def test_slot_machines_lose_plus_or_minus_one():
    assert set(drawn(gb.envs.SlotMachines([0.5, 0.5], FULL), 30).ravel()) == {-1, 1}


def test_a_table_is_played_as_written_and_is_not_kept():
    table = loss_table(9, 2) * 100 - 20
    env, original = gb.envs.Table(table, FULL), table.copy()
    table[:] = 0
    assert drawn(env, None) == pytest.approx(original)


def test_labelled_values_go_by_label():
    graph = FULL.with_arms(["a", "b"])
    for means in ({"b": 0.2, "a": 0.7}, pd.Series([0.2, 0.7], ["b", "a"]), pd.Series([0.7, 0.2])):
        assert gb.envs.Bernoulli(means, graph).mean_losses.tolist() == [0.7, 0.2]
    assert gb.envs.Table(pd.DataFrame({"b": [0], "a": [1]}), graph).losses.tolist() == [[1, 0]]


def test_switching():
    losses = drawn(gb.envs.Switching([[0, 1], [1, 0]], FULL, every=2), 6)
    assert losses[:, 0].tolist() == [0, 0, 1, 1, 0, 0]


def test_random_walk():
    losses = drawn(gb.envs.RandomWalk(FULL, step=0.002, start=[0.5, 0.0]), 3000)
    assert losses[0].tolist() == [0.5, 0]
    assert np.diff(losses[:, 0]).std() == pytest.approx(0.002, rel=0.05)
    assert losses.min() == 0
    starts = [drawn(gb.envs.RandomWalk(FULL), 1, seed=seed)[0, 0] for seed in range(3)]
    assert len(set(starts)) == 3


class Grudge(NamedTuple):
    last: np.ndarray

    def loss(self, t, arm, rng):
        return 1.0 if arm == self.last[0] else 0.0

    def react(self, t, played):
        self.last[0] = played


class PunishRepeats(gb.envs.Environment):
    def start(self, rng):
        return Grudge(np.array([-1]))


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize(
    "env",
    [
        PunishRepeats(FULL.with_arms(["a", "b"])),
        gb.envs.Custom(
            lambda t, past, rng: {arm: past[-1:] == [arm] for arm in "ba"},
            FULL.with_arms(["a", "b"]),
        ),
    ],
)
def test_an_adversary_reacts_to_each_learner_apart(env, delay):
    results = gb.compare([gb.Fixed("a"), gb.Uniform()], env, horizon=400, runs=4, delay=delay)
    assert results.regret[0, :, -1].tolist() == [399] * 4
    assert results.loss[1, :, -1].mean() == pytest.approx(200, abs=20)
    assert np.abs(results.regret[1, :, -1]).max() < 50


def test_a_function_gets_the_same_generator_for_every_learner():
    env = gb.envs.Custom(lambda t, past, rng: rng.random(2), FULL)
    loss = gb.compare([gb.Fixed(0), gb.Fixed(0)], env, horizon=20, runs=3).loss[:, :, -1]
    assert (loss[0] == loss[1]).all()
    assert len(set(loss[0])) == 3


class Constant(NamedTuple):
    value: float

    def loss(self, t, arm, rng):
        return self.value


class DrawnOnce(gb.envs.Environment):
    def start(self, rng):
        return Constant(rng.random())


def test_an_environment_may_draw_something_once_for_each_run():
    loss = gb.compare([gb.Fixed(0), gb.Fixed(1)], DrawnOnce(FULL), 1, runs=6, workers=1).loss[
        :, :, 0
    ]
    assert (loss[0] == loss[1]).all()
    assert len(set(loss[0])) == 6


def test_a_loss_outside_the_declared_range_stops_the_run():
    with pytest.raises(ValueError, match=r"round 1, DrawnOnce gave arm 0 .* is \(2.0, 3.0\)"):
        gb.compare([gb.Fixed(0)], DrawnOnce(FULL, loss_range=(2, 3)), 5)
    with pytest.raises(ValueError, match=r"round 3's losses\[1\] is NaN"):
        gb.compare(
            [gb.Uniform()], gb.envs.Custom(lambda t, *_: [0, np.nan if t == 3 else 0], FULL), 5
        )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gb.envs.Bernoulli([0.5, np.nan], FULL), r"mean_losses\[1\] is NaN"),
        (lambda: gb.envs.Bernoulli([0.5, 1.2], FULL), "between 0 and 1"),
        (lambda: gb.envs.Bernoulli([0.5], FULL), "1 values.*2 arms"),
        (lambda: gb.envs.Bernoulli([], FULL), "empty"),
        (lambda: gb.envs.Bernoulli({0: 0.1, 7: 0.2}, FULL), "unknown arm 7"),
        (lambda: gb.envs.Bernoulli([0.5, 0.5], np.eye(2)), "must be a gb.Graph"),
        (lambda: gb.envs.Gaussian([0, 1], FULL, sd=-1), "sd must be 0 or more"),
        (lambda: gb.envs.Table([[0, np.inf]], FULL), "finite"),
        (lambda: gb.envs.Table([[0, 2]], FULL, loss_range=(0, 1)), "between 0 and 1"),
        (lambda: gb.envs.Table([[0, 1]], FULL, loss_range=(1, 1)), "lower to higher"),
        (lambda: gb.envs.Table([0, 1], FULL), "rows and columns"),
        (lambda: gb.envs.Table([[0, 1]], FULL, contexts=[[1], [2]]), "2 rows for 1 rounds"),
        (lambda: gb.envs.Switching([[0, 1]], FULL, every=0), "every must be at least 1"),
    ],
)
def test_bad_environments(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()

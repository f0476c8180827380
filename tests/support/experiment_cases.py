"""Experiment files that several test modules use."""

import numpy as np

import graphbandits as gb

BASIC = """\
runs = 6
seed = 3
learners = ["Exp3", { use = "Exp3IX", gamma = "$gamma" }]

[sweep]
k = [3, 5]
horizon = [40, 160]
gamma = [0.01, 0.5]

[env]
use = "Bernoulli"
mean_losses = { use = "one_good_arm", k = "$k", gap = 0.25 }
graph = { use = "erdos_renyi", k = "$k", p = 0.4 }
"""

# It runs as Python, so nothing is compiled for it.
OWN_LEARNER = """\
from dataclasses import dataclass

import helping

import graphbandits as gb


@dataclass(frozen=True)
class Mine(gb.Learner):
    stride: int = 1

    def start(self, setting):
        return State(self.stride, setting.arms)


class State:
    def __init__(self, stride, arms):
        self.stride, self.arms = stride, arms

    def choose(self, turn):
        from later import SHIFT

        return (helping.draw(turn.rng) * self.stride + SHIFT) % self.arms

    def update(self, feedback):
        pass
"""
HELPING = "WIDTH = 2\n\ndef draw(rng):\n    return rng.below(WIDTH)\n"


def write(folder, text=BASIC):
    (folder / "trial.toml").write_text(text, "utf-8")
    return folder / "trial.toml"


def write_own(folder, text=BASIC):
    for name, code in (("mine", OWN_LEARNER), ("helping", HELPING), ("later", "SHIFT = 0\n")):
        (folder / f"{name}.py").write_text(code)
    return write(folder, text.replace('["Exp3", ', '["Exp3", "mine.py:Mine", '))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def run(path, **options):
    return gb.Experiment.load(path).run(**options)


def env_on(k):
    return gb.envs.Bernoulli(gb.one_good_arm(k, 0.25), gb.graphs.erdos_renyi(k, 0.4, seed=3))


def assert_same(sweep, other):
    assert sweep.runs().equals(other.runs())
    assert sweep.curves().equals(other.curves())


def assert_as_compared(results, learners, env, horizon, **options):
    expected = gb.compare(learners, env, horizon, **{"checkpoints": 50, **options})
    assert np.array_equal(results.regret, expected.regret)
    assert np.array_equal(results.loss, expected.loss)
    assert np.array_equal(results.rounds, expected.rounds)

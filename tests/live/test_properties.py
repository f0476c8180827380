"""Every learner through random worlds, masks, delays, losses of feedback and reopenings."""

import pickle
import warnings

import numpy as np
import pytest
import random_worlds
from helpers import EFFORT, LEARNER_CLASSES
from random_worlds import any_losses, pick, unit_losses

import graphbandits as gb
from graphbandits._jit.memory import changeable_arrays
from graphbandits.live.runner import Runner

STEPS = 60
LEARNERS = [each(0) if each is gb.Fixed else each() for each in LEARNER_CLASSES]
LEARNERS += [gb.Exp3(0.01, 0.1), gb.Exp3IX("epochs"), gb.Exp3IX(50.0), gb.Exp3G(0.5, share=0.1)]
LEARNERS += [gb.ThompsonN("gaussian"), gb.UCBN(index="kl"), gb.SquareCBG(closed_forms=False)]
MISFITS = ["needs a similarity", "unknown arm 0;"]


class Trial:
    """Two agents that get the same calls. One of them keeps being put away and brought back."""

    def __init__(self, learner, world, rng, store):
        self.world, self.rng, self.store, self.waiting = world, rng, store, []
        options = {"seed": int(rng.integers(99)), "features": world.features}
        options["horizon"] = pick(rng, [None, 1, 5, STEPS, 10**12])
        self.steady = gb.Agent(world.subject, learner, **options)
        log = self.steady._log
        log.runner = Runner(log.runner.state(), logs_probabilities=True)
        self.reopened = gb.Agent(world.subject, learner, store=store, **options)
        self.has_sets = bool(getattr(world.subject, "parts", 0))
        self.unused = None if getattr(world.subject, "repeat", True) else set(self.arms)

    @property
    def arms(self):
        return self.steady.graph.arms

    def choose(self, is_masked):
        asked, mask = self.world.asking(), None
        arms = self.arms if self.unused is None else sorted(self.unused)
        if not arms:
            return
        if is_masked and not self.has_sets:
            mask = [arm for arm in arms if self.rng.random() < 0.4] or [pick(self.rng, arms)]
        decision = self.steady.choose(available=mask, **asked)
        assert decision == self.reopened.choose(available=mask, **asked)
        assert self.has_sets or decision.arm in (mask or arms)
        assert decision.probability is None or 0 < decision.probability <= 1 + 1e-12
        chances = self.steady._log.runner.pending[decision.id].probabilities
        if chances is not None:
            assert chances.min() >= 0
            assert chances.sum() == pytest.approx(1, abs=1e-12)
        if self.unused is not None:
            self.unused.remove(decision.arm)
        self.waiting.append((decision, asked))

    def answer(self, is_overruled):
        decision, asked = self.waiting.pop(self.rng.integers(len(self.waiting)))
        may_differ = is_overruled and not self.has_sets and self.unused is None
        played = pick(self.rng, self.arms) if may_differ else decision.arm
        outcome = self.world.outcome(decision, played, asked)
        for agent in (self.steady, self.reopened):
            agent.update(decision, played=played if may_differ else None, **outcome)

    def reopen(self):
        self.reopened.close()
        saved = self.store or pickle.dumps(self.reopened)
        self.reopened = gb.Agent.open(saved) if self.store else pickle.loads(saved)

    def play(self):
        rng = self.rng
        delay, masking, overruling = (pick(rng, [0, 0, often]) for often in (8, 0.5, 0.3))
        for _ in range(pick(rng, [STEPS // 2, STEPS, STEPS * EFFORT])):
            self.choose(rng.random() < masking)
            while len(self.waiting) > rng.integers(delay + 1):
                self.answer(rng.random() < overruling)
            if self.waiting and rng.random() < 0.05:
                dropped, _ = self.waiting.pop(0)
                self.steady.cancel(dropped)
                self.reopened.cancel(dropped)
            if rng.random() < 0.03:
                self.reopen()
        assert not any(
            np.isnan(each).any()
            for each in changeable_arrays(self.steady._log.runner.stepper.state)
        )
        table = self.steady.estimates()
        assert np.isfinite(table.estimate[table.observations > 0].astype(float)).all()
        assert "nan" not in self.steady.explain().split()
        self.reopened.close()


def simulate(learner, world, rng):
    horizon = min(pick(rng, [1, 2, STEPS]), 99 if getattr(world.subject, "repeat", True) else 1)
    options = {"delay": pick(rng, [0, 1, 7, 100]), "tell_horizon": bool(rng.random() < 0.5)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the losses run from")
        env = world.env(horizon)
    results = gb.compare(learner, env, horizon, 2, workers=1, **options)
    assert np.isfinite(results.regret).all()


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.label)
def test_a_learner_stays_sound(learner, tmp_path):
    warnings.simplefilter("ignore", gb.AgentWarning)
    played, trials = 0, EFFORT * (8 if isinstance(learner, gb.Auto) else 2)
    for number, kind in enumerate(random_worlds.KINDS):
        fitted = 0
        for seed in range(6 * trials):
            rng = np.random.default_rng([seed, number, *learner.label.encode()])
            losses = unit_losses if learner.needs.loss_range or seed % 2 else any_losses
            world = kind(rng, losses(rng))
            store = tmp_path / f"{number}-{seed}.db" if rng.random() < 0.3 else None
            if fitted == trials:
                break
            try:
                Trial(learner, world, rng, store).play()
                fitted += 1
                simulate(learner, world, rng)
            except BaseException as error:
                if any(words in str(error) for words in MISFITS) or type(error) is gb.MismatchError:
                    continue
                error.add_note(f"On {kind.__name__} with seed {seed}: {world.subject!r}")
                raise
        played += fitted
    assert played >= trials

"""Bounds for losses that are independent from round to round, with fixed means."""

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.learners import UCB, UCBN, AlphaSample, UCBMaxN
from graphbandits.learners.stochastic.alpha_sample import sweeps_in
from graphbandits.theory.bounds.terms import Bound, BoundTerms


def _ucb(run: BoundTerms) -> Floats:
    learner = run.learner
    if learner.loss_sd is not None or learner.log_log:
        raise run.refuse("without loss_sd and log_log")
    # By Pinsker's inequality, the level c ln t is no wider than Hoeffding's bonus for c/2.
    factor = 2 if learner.index == "kl" else 1
    layer = run.sizes.acyclic if learner.needs.side_observations else run.arms
    return _by_layers(run, learner.settled_exploration, factor, layer)


def _ucb_max_n(run: BoundTerms) -> Floats:
    return _by_layers(run, run.learner.exploration, 1, run.arms)


def _by_layers(run: BoundTerms, exploration: float, factor: int, m: float) -> Floats:
    """For a bonus of at most √(c ln t / n), with c = exploration/factor, and layers of m rounds."""
    from scipy.special import zeta

    if exploration <= factor:
        raise run.refuse(f"with exploration above {factor}")
    _require_exact_edges(run)
    c = exploration / factor
    failures = run.arms * float(zeta(2 * c - 1) - zeta(2 * c))
    return np.asarray(m + 4 * np.sqrt(c * m * run.t * np.log(run.t)) + failures)


def _alpha_sample(run: BoundTerms) -> Floats:
    """Survivors in phase r have gaps of at most 2^(2−r), so the longest phases are the worst."""
    _require_exact_edges(run)
    horizon = float(run.state.restarts.horizon[0])
    if run.t.max() > horizon:
        raise run.refuse("up to a horizon that it is told")
    bound, left, phase = np.ones_like(run.t), run.t, 1
    while left.any():
        rounds = np.minimum(left, run.sizes.acyclic * sweeps_in(phase, run.arms, horizon))
        bound, left, phase = bound + min(1, 2.0 ** (2 - phase)) * rounds, left - rounds, phase + 1
    return bound


def _require_exact_edges(run: BoundTerms) -> None:
    if run.graph.weights:
        raise run.refuse("on a graph without weights")


BOUNDS: dict[type, Bound] = {UCB: _ucb, UCBN: _ucb, UCBMaxN: _ucb_max_n, AlphaSample: _alpha_sample}

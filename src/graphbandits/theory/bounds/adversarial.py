"""Bounds for `Auto`, exponential weights and Tsallis entropy, on any losses that do not react."""

import math
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.tuning import (
    acyclic_bound,
    fractional_dominating_set,
    has_exact_loops,
    heavy_edges,
)
from graphbandits.graphs.varying import GraphSequence, edge_chances
from graphbandits.learners import (
    ELP,
    ELPP,
    AdaHedge,
    Auto,
    Exp3,
    Exp3DOM,
    Exp3G,
    Exp3IX,
    Exp3IXt,
    Exp3Res,
    Exp3SET,
    Exp3WIX,
    Hedge,
    TsallisFTRL,
    TsallisINF,
)
from graphbandits.learners.exponential.cover import cover_sizes
from graphbandits.learners.exponential.exp3_dom import mixing_at
from graphbandits.learners.exponential.exp3_g import FollowingState
from graphbandits.learners.exponential.weights import EPOCH_SLACK
from graphbandits.theory.bounds.terms import Bound, BoundTerms, at


def _tsallis_inf(run: BoundTerms) -> Floats:
    root = np.sqrt(run.arms * run.t)
    if run.learner.estimator == "plain":
        return np.asarray(4 * root + 1)
    return np.asarray(2 * root + 14 * run.arms * np.log(run.t) + 16)


def _tsallis_ftrl(run: BoundTerms) -> Floats:
    if not run.graph.has_self_loops:
        raise run.refuse("with every self-loop")
    q, rate = run.state.leader.q, run.state.rate
    penalty = (run.arms ** (1 - q) - 1) / ((1 - q) * at(rate, run.t))
    stability = run.total(lambda s: at(rate, s)) * run.sizes.q_sum**q / (2 * q)
    return np.asarray(penalty + stability)


def _hardness(run: BoundTerms) -> float:
    """A bound on the expectation of Q in each round."""
    if run.graph.weights and not has_exact_loops(run.graph):
        raise run.refuse("where every self-loop is known to have weight 1")
    return run.sizes.q_sum


def _adaptive(run: BoundTerms, total_hardness: Any, start: float | None = None) -> Floats:
    """√((K + Σ Q) ln K), of which the bounds at an adaptive rate are multiples."""
    if run.learner.share:
        raise run.refuse("with share at a rate that is fixed in advance")
    return np.asarray(np.sqrt(run.log_arms * ((start or run.arms) + total_hardness)))


def _ada_hedge(run: BoundTerms) -> Floats:
    estimated = 2 * np.sqrt((1 + run.log_arms) * _hardness(run) * run.t)
    if run.graph.weights or not run.graph.is_complete:
        return np.asarray(estimated)
    return np.asarray(
        np.minimum(estimated, np.sqrt(run.t * run.log_arms) + 16 / 3 * run.log_arms + 2)
    )


def _hedge(run: BoundTerms) -> Floats:
    return run.second_order(1 / 4)


def _exp3(run: BoundTerms) -> Floats:
    mixing: float = run.state.mixing
    if mixing == 1:
        return run.t
    return mixing * run.t + run.second_order(run.arms / (1 - mixing))


def _exp3_set(run: BoundTerms) -> Floats:
    if run.graph.shown == "never":
        chances = edge_chances(run.graph)
        if chances is None or (chances != run.learner.r).any():
            raise run.refuse("where the graph is shown, or is Erdős–Rényi with that r")
        q_sum = run.learner.usual_hardness(run.setting)
    else:
        q_sum = _hardness(run)
    if not run.state.adaptive or math.isinf(run.state.rate.floor):
        return run.second_order(q_sum)
    if run.state.lazy_rate:
        raise run.refuse('without rate="epochs"')
    return 2 * _adaptive(run, q_sum * run.t)


def _exp3_ix(run: BoundTerms) -> Floats:
    def q_sum(offset: Any) -> Any:
        if run.graph.weights:
            return _hardness(run)
        alpha, k = run.sizes.alpha, run.arms
        lemma = 2 * alpha * np.log1p((np.ceil(k * k / offset) + k) / alpha) + 2
        return np.minimum(run.sizes.q_sum, lemma)

    rate, gamma = run.state.rate, run.learner.gamma
    if run.learner.tuning == "high-probability":
        if (
            run.state.logarithm
            and run.learner.tuned_horizon(run.setting) is None
            and not math.isinf(rate.floor)
        ):
            raise run.refuse("with a horizon, at a constant rate, or on the bandit graph")
        return run.second_order(2 * q_sum(np.maximum(at(rate, run.t) / 2, 1e-100)))
    if math.isinf(rate.floor):
        gamma = rate.first if gamma is None else gamma
        most = q_sum(gamma) if gamma > 1e-100 else _hardness(run)
        return np.asarray(run.second_order(most) + gamma * most * run.t)
    if run.state.lazy_rate or gamma is not None:
        raise run.refuse("at the paper's rate and γ, or at a constant rate")
    least_gamma = np.sqrt(run.log_arms / (run.arms * run.t))
    return 4 * _adaptive(run, q_sum(least_gamma) * run.t)


def _exp3_wix(run: BoundTerms) -> Floats:
    return _noisy(run, _hardness(run), 1)


def _exp3_ixt(run: BoundTerms) -> Floats:
    threshold, q_sum = float(run.learner.threshold), _hardness(run)
    if not run.graph.weights:
        return _noisy(run, q_sum, 1)
    if threshold == 0:
        raise run.refuse("with a threshold above 0")
    if isinstance(run.graph, Graph):
        q_sum = min(run.arms, acyclic_bound(heavy_edges(run.graph, threshold)) / threshold)
    return _noisy(run, q_sum, 1 / threshold)


def _noisy(run: BoundTerms, q_sum: float, spread: float) -> Floats:
    """The estimates' second moment is at most `spread` (1 + B²) Q."""
    noise = float(run.learner.noise)
    if run.graph.weights and noise < 1:
        raise run.refuse("with noise of at least 1, as in a simulation")
    if run.learner.gamma is not None or run.learner.rate == "epochs":
        raise run.refuse("with the paper's γ, at its rate or a constant one")
    cost, tuned_for = spread * (1 + noise**2) + noise, 1 + noise + noise**2
    if math.isinf(run.state.rate.floor):
        return run.second_order(2 * cost * q_sum)
    return (1 + cost / tuned_for) * math.sqrt(2 * tuned_for) * _adaptive(run, q_sum * run.t)


def _exp3_res(run: BoundTerms) -> Floats:
    chances = edge_chances(run.graph)
    if chances is None or chances.min() < 1e-100:
        raise run.refuse("on changing Erdős–Rényi graphs with r above 0")
    bias = _repeating_total((1 - chances) ** (run.arms - 1), run.t)
    moment = _repeating_total(2 / chances, run.t)
    if math.isinf(run.state.rate.floor):
        return np.asarray(run.second_order(moment / run.t) + bias)
    if run.learner.rate == "epochs":
        raise run.refuse('without rate="epochs"')
    return 2 * _adaptive(run, moment, run.arms**2) + bias


def _repeating_total(terms: Floats, rounds: Floats) -> Floats:
    sums = np.append(0, np.cumsum(terms))
    laps, rest = np.divmod(rounds.astype(np.int64), len(terms))
    return np.asarray(laps * sums[-1] + sums[rest])


def _elp(run: BoundTerms) -> Floats:
    """ELP is ELP.P with no bonus."""
    size = min(run.arms, (1 + run.log_arms) * run.sizes.acyclic)  # Greedy is no worse than this.
    if isinstance(run.graph, Graph) and (best := fractional_dominating_set(run.graph)) is not None:
        size = float(best.sum())
    ratio, rate = run.state.bonus_per_rate, run.state.rate.first
    bonus = ratio * rate
    mixing = (1 + bonus) * rate * size
    if mixing > 0.5 + 1e-9:
        raise run.refuse("at a rate low enough to keep its mixing at most 1/2 in every round")
    moment = run.sizes.q_sum / (1 - mixing) * (1 + 2 * bonus + ratio * (1 + bonus))
    return run.second_order(2 * ((1 + bonus) * size + moment))


def _exp3_dom(run: BoundTerms) -> Floats:
    if not isinstance(run.graph, Graph):
        raise run.refuse("on a fixed graph")
    (size,) = cover_sizes(run.graph, "greedy")
    width = 2 ** (int(size).bit_length() - 1)
    step, scale = 1 + run.sizes.q_sum / (2 * width), width * run.log_arms
    if (mixing := run.learner.mixing) is not None:
        return np.asarray(scale / mixing + mixing * step * run.t / (1 - mixing))
    last = np.log2(step * run.t + 1).astype(np.int64)
    limits = 2.0 ** np.arange(last.max() + 1)
    mixings = np.array([mixing_at(scale, limit) for limit in limits.tolist()])
    return np.asarray(np.cumsum(scale / mixings + mixings * (limits + step) / (1 - mixings))[last])


def _exp3_g(run: BoundTerms) -> Floats:
    """The least of the bounds whose conditions hold."""
    mixing, rate, explorers = run.state.mixing, run.state.rate, run.state.estimator.explorers
    if mixing.first > 0.5 + 1e-12:
        raise run.refuse("with mixing of at most 1/2")
    if run.graph.weights and not has_exact_loops(run.graph):
        raise run.refuse("where every self-loop is known to have weight 1")
    k, everywhere, bounds = run.arms, len(explorers) == run.arms, []
    follows = isinstance(run.state, FollowingState)
    lemma: Any = np.inf
    if (
        everywhere
        and not run.graph.weights
        and mixing.first > 0
        and run.graph.observability == "strong"
    ):
        lemma = 4 * run.sizes.alpha * np.log(4 * k * k / (run.sizes.alpha * at(mixing, run.t)))
    if run.graph.has_self_loops:
        bounds.append(run.second_order(np.minimum(run.sizes.q_sum, lemma) / (1 - mixing.first)))
    elif mixing.first > 0 and (everywhere or follows or _reveal_the_loopless(explorers, run.graph)):
        size = max(cover_sizes(run.graph, "loopless"), default=k) if follows else len(explorers)
        unlooped = run.second_order(size, lambda s: 1 / at(mixing, s))
        bounds.append(unlooped + run.second_order(2 * k) - run.second_order(0))
        constant = run.t.max() <= min(rate.floor, mixing.floor)
        if constant and rate.first <= mixing.first * (1 - 1 / k):
            clique = everywhere and _is_loopless_clique(run.graph)
            bounds.append(run.second_order(4 if clique else 4 + 4 * lemma))
    if not bounds:
        raise run.refuse("if it explores arms that reveal every arm without a self-loop")
    return np.asarray(run.total(lambda s: at(mixing, s)) + np.min(bounds, axis=0))


def _is_loopless_clique(graph: FeedbackGraph) -> bool:
    return (
        isinstance(graph, Graph) and not graph.edges.loops.any() and graph.observability == "strong"
    )


def _reveal_the_loopless(explorers: Any, graph: FeedbackGraph) -> bool:
    if not isinstance(graph, Graph):
        return False
    seen = graph.edges.loops.copy()
    for arm in explorers:
        seen[graph.edges.reveals(arm)] = True
    return bool(seen.all())


def _auto(run: BoundTerms) -> Floats:
    """The theorem of docs/auto-proof.md."""
    guard = run.state.guard
    if not guard.is_on:
        raise run.refuse(
            "on a shown graph without weights, or if all self-loops are exact and known"
        )
    # Where a graph is drawn, the advice may depend on the draw, so no mean over draws applies.
    m = guard.cliques if isinstance(run.graph, Graph | GraphSequence) else run.arms
    if run.graph.observability == "weak":
        spent = run.total(lambda s: at(guard.rate, s) * run.arms / at(guard.mixing, s))
    else:
        moment = 2 * m + 11 if guard.has_loopless_arms else m + 2
        spent = run.total(lambda s: at(guard.rate, s) * moment)
    penalty = np.logaddexp(guard.head_start, math.log(run.arms)) / at(guard.rate, run.t)
    return np.asarray(penalty + EPOCH_SLACK * spent / 2 + run.total(lambda s: at(guard.mixing, s)))


BOUNDS: dict[type, Bound] = {
    Auto: _auto,
    Hedge: _hedge,
    Exp3: _exp3,
    Exp3SET: _exp3_set,
    Exp3IX: _exp3_ix,
    Exp3G: _exp3_g,
    AdaHedge: _ada_hedge,
    Exp3WIX: _exp3_wix,
    Exp3IXt: _exp3_ixt,
    Exp3Res: _exp3_res,
    ELP: _elp,
    ELPP: _elp,
    Exp3DOM: _exp3_dom,
    TsallisINF: _tsallis_inf,
    TsallisFTRL: _tsallis_ftrl,
}

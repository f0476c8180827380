"""The distribution p(i) ∝ exp(−η L(i)) for total loss estimates L, and the learning rate η."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Bools, Floats, Indices, cell, zeros
from graphbandits.core.exp import exp
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.rng import Rng
from graphbandits.core.search import smallest
from graphbandits.core.sum_tree import SumTree, new_sum_tree
from graphbandits.core.validation import (
    LARGEST_NUMBER,
    MOST_ARMS,
    number,
    one_of,
    positive_number,
    true_or_false,
    whole_number,
)
from graphbandits.learners.base import Learner, Setting

EPOCH_SLACK = 2**0.25
"""A held rate is lowered once it is this many times the rate wanted."""


class Schedule(NamedTuple):
    """The rate scale / max(clock, floor)^power. The clock is the round, or a sum like it."""

    scale: float
    power: float
    floor: float
    first: float

    def at(self, clock: float) -> float:
        """The rate when the clock reads this."""
        if clock <= self.floor:
            return self.first
        return self.scale / (math.sqrt(clock) if self.power == 0.5 else math.pow(clock, self.power))


def falling(scale: float, power: float = 0.5, floor: float = 1.0) -> Schedule:
    """The rate scale / max(t, floor)^power."""
    scale, power = number("scale", scale, 0), number("power", power, -1, 1)
    floor = number("floor", floor, 1 / LARGEST_NUMBER)
    return Schedule(scale, power, floor, scale / math.pow(floor, power))


def constant(rate: float) -> Schedule:
    """The same rate in every round."""
    rate = number("rate", rate, 0)
    return Schedule(rate, 0.0, math.inf, rate)


@dataclass(frozen=True)
class RatedLearner(Learner):
    """An exponential-weights learner. Its `rate` is one of:

    - None: the paper's, tuned to the horizon if that is known. Past the horizon the formula goes
      on with t in place of T, in epochs.
    - "anytime": the paper's rate for an unknown horizon.
    - "epochs": the anytime rate, held until it is 2^(1/4) times too large. The weights are then
      rebuilt, with no restart, so the second-order bound still holds.
    - A number: that rate throughout, for losses scaled to [0, 1].

    While the rate is held, a round costs O(log K) plus the in-degree for each revealed arm.
    Otherwise it costs O(K) or more.

    `share` = σ is fixed share (Herbster and Warmuth 1998), for a best arm that changes: before each
    decision the weights' distribution q becomes (1 − σ) q + σ/K. For S switches in T rounds take
    σ = S/(T − 1). With the default rate and a horizon, ln K + (T − 1) σ ln(eK/σ) then stands for
    ln K in the tuning. An anytime rate falls towards 0 and so tracks ever more slowly: without a
    horizon, give a number as the rate. A round costs O(K) or more.
    """

    rate: float | Literal["anytime", "epochs"] | None = None
    share: float = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        if number("share", self.share, 0, 1) == 1:
            raise ValueError("share must be below 1, or nothing is ever learnt")
        if isinstance(self.rate, str):
            one_of("a rate that is not a number", self.rate, ("anytime", "epochs"))
        elif self.rate is not None:
            positive_number("rate", self.rate)

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        return workings_of(state)

    def tuned_horizon(self, setting: Setting) -> int | None:
        return setting.horizon if self.rate is None else None

    def complexity(self, setting: Setting) -> float:
        """ln K, or with fixed share the like for the sequences of arms that it is to track."""
        horizon, share = self.tuned_horizon(setting), float(self.share)
        if not (horizon and share):
            return log_arms(setting)
        a_switch = log_arms(setting) + 1 - math.log(share)
        return log_arms(setting) + (horizon - 1) * share * a_switch

    def holds_rate(self, setting: Setting) -> bool:
        return self.rate != "anytime" and (self.rate is not None or setting.horizon is not None)

    def schedule(self, papers: Schedule) -> Schedule:
        return papers if self.rate is None or isinstance(self.rate, str) else constant(self.rate)


def workings_of(state: Any) -> dict[str, Any]:
    """For `Learner.workings`, where a state has `weights`, or an `estimator` that has them."""
    weights = getattr(state, "estimator", state).weights
    return {"rate": weights.rate[0], "total_estimate": weights.estimates}


def log_arms(setting: Setting) -> float:
    """ln K, kept positive for a single arm."""
    return math.log(max(setting.arms, 2))


# Mending one weight in the tree costs about as much as rebuilding this many.
_REBUILDS_PER_CHANGE = 12


class ExpWeights(NamedTuple):
    """The estimates are the state. Weights are derived from them, so they cannot overflow."""

    estimates: Floats
    tree: SumTree
    rate: Floats
    """The rate that the weights were built with."""
    base: Floats
    """The lowest estimate at that time. It is subtracted before taking exponentials."""
    slack: float
    incremental: bool
    share: float
    """Fixed share: the part of the mass that is spread evenly before each decision."""

    def set_rate(self, wanted: float) -> None:
        """Bring the weights up to date. Call this first in each round; with `share`, just once."""
        rate = self.rate[0]
        if not wanted <= rate <= wanted * self.slack:
            rate = wanted
        if not self.incremental or rate != self.rate[0] or not 1e-100 < self.tree.total() < 1e100:
            self.rate[0] = rate
            self.base[0] = _exponentials(self.estimates, rate, self.tree.nodes)
            if self.share > 0.0:
                _spread(self.estimates, rate, self.share, self.tree.nodes)
            self.tree.rebuild()

    def draw(self, rng: Rng) -> int:
        """An arm, in proportion to its weight."""
        return self.tree.find(rng.uniform())

    def restrict(self, turn: Turn, mixing: float, exploring: Floats) -> float:
        """Keep to the arms available, until `conclude`. Returns the mixing that is left to do.

        `exploring` is the distribution that is mixed in. If it is empty, that is uniform.
        """
        if not turn.available.is_on():
            return mixing
        allowed, leaves = turn.available.allowed, self.tree.nodes
        _restricted(self.estimates, self.rate[0], mixing, exploring, allowed, leaves)
        self.tree.rebuild()
        return 0.0

    def conclude(self, turn: Turn, mixing: float, exploring: Floats) -> None:
        """After the draw: report every arm's probability if that is wanted, and end `restrict`."""
        if len(turn.chances):
            _mixture(self.tree.nodes, self.tree.total(), mixing, exploring, turn.chances)
        if turn.available.is_on():
            self.refresh()

    def play(self, turn: Turn, mixing: float) -> int:
        """Draw from the weights mixed with uniform play, and report the arm's probability."""
        arms, is_live = len(self.estimates), len(turn.available.allowed) > 0
        if is_live:
            mixing = self.restrict(turn, mixing, self.estimates[:0])
        explores = mixing > 0.0 and turn.rng.uniform() < mixing
        arm = turn.rng.below(arms) if explores else self.draw(turn.rng)
        turn.report((1.0 - mixing) * self.probability(arm) + mixing / arms)
        if is_live:
            self.conclude(turn, mixing, self.estimates[:0])
        return arm

    def keep_pace(self, feedback: Feedback, origin: float) -> None:
        """Charge the arms that could not be observed."""
        if not feedback.was_free:
            _charge(self.estimates, feedback.asleep, feedback.usual_loss - origin)
            if self.incremental:
                self.refresh()

    def refresh(self) -> None:
        self.base[0] = _exponentials(self.estimates, self.rate[0], self.tree.nodes)
        self.tree.rebuild()

    def probability(self, arm: int) -> float:
        """The arm's share of the weight."""
        return float(self.tree.nodes[arm]) / self.tree.total()

    def add(self, arm: int, estimate: float) -> None:
        """Add to the arm's estimated total loss."""
        self.estimates[arm] += estimate
        if self.incremental and estimate != 0.0:
            self.tree.set(arm, exp(self.rate[0] * (self.base[0] - self.estimates[arm])))


def new_exp_weights(
    arms: int, held: bool = False, changes_a_round: float = 1, share: float = 0.0
) -> ExpWeights:
    """Weights that follow the rate exactly, or if `held`, only when it has fallen by a step."""
    arms, share = whole_number("arms", arms, most=MOST_ARMS), number("share", share, 0, 1)
    is_sparse = number("changes_a_round", changes_a_round, 0) * _REBUILDS_PER_CHANGE < arms + 8
    return ExpWeights(
        estimates=zeros(arms),
        tree=new_sum_tree(arms),
        rate=cell(math.inf),
        base=cell(),
        slack=EPOCH_SLACK if true_or_false("held", held) else 1.0,
        incremental=held and not share and is_sparse,
        share=share,
    )


@large_kernel
def _exponentials(estimates: Floats, rate: float, out: Floats) -> float:
    base = smallest(estimates)
    for arm in range(len(estimates)):
        out[arm] = exp(rate * (base - estimates[arm]))
    return base


@large_kernel
def _charge(estimates: Floats, arms: Indices, loss: float) -> None:
    for arm in arms:
        estimates[arm] += loss


@large_kernel
def _restricted(
    estimates: Floats, rate: float, mixing: float, exploring: Floats, allowed: Bools, out: Floats
) -> None:
    """Each part of the mixture is renormalised. If no explorer is allowed, all arms explore."""
    base, count, explored, total = math.inf, 0, 0.0, 0.0
    for arm in range(len(estimates)):
        if allowed[arm]:
            base, count = min(base, estimates[arm]), count + 1
            explored += exploring[arm] if len(exploring) else 0.0
    for arm in range(len(estimates)):
        out[arm] = exp(rate * (base - estimates[arm])) if allowed[arm] else 0.0
        total += out[arm]
    for arm in range(len(estimates)):
        if allowed[arm]:
            mixed_in = exploring[arm] / explored if explored > 0.0 else 1.0 / count
            out[arm] = (1.0 - mixing) * out[arm] / total + mixing * mixed_in


@large_kernel
def _mixture(weights: Floats, total: float, mixing: float, exploring: Floats, out: Floats) -> None:
    for arm in range(len(out)):
        mixed_in = exploring[arm] if len(exploring) else 1.0 / len(out)
        out[arm] = (1.0 - mixing) * weights[arm] / total + mixing * mixed_in


@large_kernel
def _spread(estimates: Floats, rate: float, share: float, weights: Floats) -> None:
    """Mix in the uniform distribution, and rewrite the estimates so that they give the mixture."""
    arms = len(estimates)
    kept = (1.0 - share) / weights[:arms].sum()
    for arm in range(arms):
        weights[arm] = kept * weights[arm] + share / arms
        estimates[arm] = -math.log(max(weights[arm], 1e-300)) / rate

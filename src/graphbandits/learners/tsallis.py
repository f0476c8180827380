"""Follow the regularised leader with Tsallis entropy: Tsallis-INF, and q-FTRL for graphs.

It is p(i) = (z(i) + u)^−k, with k = 1/(1 − q), z = η (L − min L)(1 − q)/q, and the u ≥ 1 that
makes the sum s equal 1. As s^(−1/k) is concave in u and nearly straight, Newton's method finds it.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from graphbandits._jit.compile import large_kernel, reduction
from graphbandits.core.arrays import Bools, Floats, cell, zeros
from graphbandits.core.exp import exp
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import smallest
from graphbandits.core.validation import number, one_of, positive_number
from graphbandits.graphs.tuning import typical_independence
from graphbandits.learners.base import ArmChange, Learner, Needs, Setting
from graphbandits.learners.exponential.weights import Schedule, constant, falling

_MOST_STEPS = 50
_SMALL_STEP = 1e-6  # Taken along the tangents, it leaves an error of about its square.


class Leader(NamedTuple):
    """The loss estimates, and the distribution that minimises them with the regulariser."""

    q: float
    estimates: Floats
    shift: Floats
    """The last round's u, from which the next search starts."""
    slopes: Floats

    def play(self, turn: Turn, rate: float) -> int:
        """Draw an arm and report its probability. All of p goes into the decision's notes."""
        chances = turn.notes
        self.solve(rate, chances)
        if turn.available.is_on():
            _renormalise(chances, turn.available.allowed)
        for i in range(len(turn.chances)):
            turn.chances[i] = chances[i]
        arm, rest = 0, turn.rng.uniform()
        for i in range(len(chances)):
            if chances[i] > 0.0:
                arm, rest = i, rest - chances[i]
                if rest < 0.0:
                    break
        turn.report(chances[arm])
        return arm

    def keep_pace(self, feedback: Feedback) -> None:
        for arm in feedback.asleep:
            self.estimates[arm] += feedback.usual_loss

    def solve(self, rate: float, out: Floats) -> None:
        k, base = 1.0 / (1.0 - self.q), smallest(self.estimates)
        scale, shift, total, slope = rate / (k * self.q), self.shift[0], 1.0, 1.0
        for _ in range(_MOST_STEPS):
            total, slope = _powers(self.estimates, base, scale, shift, k, out, self.slopes)
            if abs(total - 1.0) < _SMALL_STEP:
                break
            root = math.sqrt(total) if k == 2.0 else math.pow(total, 1.0 / k)
            shift = max(shift + total * (root - 1.0) / slope, 1.0)
        step = (total - 1.0) / slope
        for i in range(len(out)):
            out[i] = min(out[i] - step * self.slopes[i], 1.0)
        self.shift[0] = shift


def new_leader(arms: int, q: float) -> Leader:
    return Leader(float(q), zeros(arms), cell(arms ** (1 - q)), zeros(arms))


@large_kernel
def _renormalise(chances: Floats, allowed: Bools) -> None:
    total = 0.0
    for i in range(len(chances)):
        chances[i] = max(chances[i], 1e-300) if allowed[i] else 0.0
        total += chances[i]
    for i in range(len(chances)):
        chances[i] /= total


@reduction
def _powers(
    estimates: Floats,
    base: float,
    scale: float,
    shift: float,
    k: float,
    out: Floats,
    slopes: Floats,
) -> tuple[float, float]:
    """Fill in (z + u)^−k and (z + u)^−(k + 1), and return their sums."""
    for i in range(len(out)):
        slopes[i] = 1.0 / (scale * (estimates[i] - base) + shift)
    if k == 2.0:
        for i in range(len(out)):
            out[i] = slopes[i] * slopes[i]
    else:
        for i in range(len(out)):
            out[i] = math.log(slopes[i])
        for i in range(len(out)):  # Apart from the logarithms, so that it vectorises.
            out[i] = exp(k * out[i])
    total = slope = 0.0
    for i in range(len(out)):
        slopes[i] *= out[i]
        total += out[i]
        slope += slopes[i]
    return total, slope


@dataclass(frozen=True)
class TsallisINF(Learner):
    """Tsallis-INF (Zimmert and Seldin 2021), a bandit learner that never uses the horizon.

    It plays the p that minimises ⟨p, L̂⟩ − (4/η_t) Σ √p(i). Each round adds
    b(i) + 1{i played} (l(i) − b(i))/p(i) to every L̂(i). The `estimator` is one of:

    - "reduced_variance": η_t = 4/√t, and b(i) is 1/2 where p(i) ≥ η_t², else 0. Expected regret is
      proved to be at most 2√(K T) + 14 K ln T + 16. The paper's Theorem 1 prints 10 K ln T, but
      its proof gives 14.
    - "plain": η_t = 2/√t and b = 0, with regret at most 4√(K T) + 1.

    On independent losses with one best arm, regret is also proved to be O(Σ ln T / Δ(i)), for gaps
    Δ(i) to that arm.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.bandit(3))
    >>> gb.trace(gb.TsallisINF(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    estimator: Literal["reduced_variance", "plain"] = "reduced_variance"

    needs = Needs(self_loops=True, side_observations=False)

    def __post_init__(self) -> None:
        one_of("estimator", self.estimator, ("reduced_variance", "plain"))

    def notes(self, setting: Setting) -> int:
        return setting.arms

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        return {"rate": 2 * state.rate(t), "total_estimate": state.leader.estimates}

    def start(self, setting: Setting) -> "TsallisINFState":
        return TsallisINFState(new_leader(setting.arms, 0.5), self.estimator != "plain")

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return change.copy_totals(old.leader.estimates, new.leader.estimates)


class TsallisINFState(NamedTuple):
    """A run of `TsallisINF`."""

    leader: Leader
    reduced: bool

    def rate(self, t: int) -> float:
        """At q = 1/2 the leader's regulariser is half the paper's, and so is its rate."""
        return (2.0 if self.reduced else 1.0) / math.sqrt(t)

    def choose(self, turn: Turn) -> int:
        return self.leader.play(turn, self.rate(turn.t))

    def update(self, feedback: Feedback) -> None:
        self.leader.keep_pace(feedback)
        estimates, chances = self.leader.estimates, feedback.notes
        least = 16.0 / feedback.t if self.reduced else math.inf
        for n in range(len(feedback.arms)):  # The played arm, unless it lacks a self-loop.
            arm = feedback.arms[n]
            baseline = 0.5 if chances[arm] >= least else 0.0
            estimates[arm] += (feedback.losses[n] - baseline) / chances[arm]
            for i in range(len(estimates)):
                estimates[i] += 0.5 if chances[i] >= least else 0.0


@dataclass(frozen=True)
class TsallisFTRL(Learner):
    """q-FTRL (Eldowa, Esposito, Cesari and Cesa-Bianchi 2023), for strongly observable graphs.

    It plays the p that minimises η ⟨p, L̂⟩ − Σ p(i)^q / (1 − q), and adds l(i)/o(i) to L̂(i) for
    each observed arm, where o(i) is the probability of observing i. An arm with no self-loop and
    p(i) > 1/2 gets 1 + 1{i observed} (l(i) − 1)/o(i) instead. The graph may be shown after acting.

    With x = ln(K/α), the defaults are `q` = (1 + x/(√(x² + 4) + 2))/2 and
    `rate` η = √(2 q K^(1−q) / (T (1 − q) α^q)), or a third of that if a self-loop is missing.
    `alpha` defaults to `graphs.tuning.typical_independence`.

    With every self-loop, expected regret is proved to be at most
    (K^(1−q) − 1)/((1 − q) η_T) + Σ η_t m^q/(2q), where m is the size of the largest acyclic
    subgraph. On a symmetric graph m = α, and the defaults give 2√(e α T (2 + x)). Without
    self-loops the paper proves the same order on symmetric graphs, and no constant is stated here.

    Departures: the paper has symmetric graphs only. With no horizon, or past it, t stands for T.
    On changing graphs α is a mean taken beforehand, where the paper doubles a guess.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.TsallisFTRL(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    q: float | None = None
    rate: float | None = None
    alpha: float | None = None

    needs = Needs(strongly_observable=True, graph="after")

    def __post_init__(self) -> None:
        if self.q is not None:
            number("q", self.q, 0.01, 0.99)
        if self.rate is not None:
            positive_number("rate", self.rate)
        if self.alpha is not None:
            number("alpha", self.alpha, least=1)

    def notes(self, setting: Setting) -> int:
        return setting.arms

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        return {"rate": state.rate.at(t), "total_estimate": state.leader.estimates}

    def start(self, setting: Setting) -> "TsallisFTRLState":
        arms = setting.arms
        alpha = min(self.alpha or typical_independence(setting.graph), arms)
        x = math.log(arms / alpha)
        q = self.q or (1 + x / (math.hypot(x, 2) + 2)) / 2
        scale = math.sqrt(2 * q * arms ** (1 - q) / ((1 - q) * alpha**q))
        scale /= 1 if setting.graph.has_self_loops else 3
        rate = constant(self.rate) if self.rate else falling(scale, floor=setting.horizon or 1)
        return TsallisFTRLState(new_leader(arms, q), rate, zeros(arms))

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return change.copy_totals(old.leader.estimates, new.leader.estimates)


class TsallisFTRLState(NamedTuple):
    """A run of `TsallisFTRL`."""

    leader: Leader
    rate: Schedule
    seen_with: Floats

    def choose(self, turn: Turn) -> int:
        return self.leader.play(turn, self.rate.at(turn.t))

    def update(self, feedback: Feedback) -> None:
        self.leader.keep_pace(feedback)
        estimates, chances, shifted = self.leader.estimates, feedback.notes, -1
        for i in range(len(chances)):
            if chances[i] > 0.5 and not feedback.graph.loops[i]:
                shifted = i
        for arm in feedback.asleep:
            shifted = -1 if arm == shifted else shifted
        if shifted >= 0:
            estimates[shifted] += 1.0
        feedback.graph.mass_revealing(chances, 1.0, feedback.arms, self.seen_with)
        for n in range(len(feedback.arms)):
            arm = feedback.arms[n]
            baseline = 1.0 if arm == shifted else 0.0
            estimates[arm] += (feedback.losses[n] - baseline) / self.seen_with[n]

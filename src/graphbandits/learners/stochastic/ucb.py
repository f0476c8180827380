"""UCB1, and its two forms for side observations.

An arm's index is the lowest u with n kl(m, u) ≤ b, and is convex in the level b. So each tangent
to it is a floor at every level, and a round solves only for arms whose floor could be the lowest.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, large_kernel
from graphbandits.core.arrays import Floats, Ints, cells, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import UNSEEN, lowest, smallest_above
from graphbandits.core.validation import number, one_of
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.stochastic.noise import Noise, known_noise, with_known_noise

_MOST_STEPS = 50
_ROUNDING = 1e-8  # The share of itself by which a floor may be too high.
_LEAST_REACH = 1e-6  # Closer to the mean, a tangent is lost to rounding.
_LEAST_POINT = 1e-290  # Closer to 0, the divergence overflows.


class KLUCBState(NamedTuple):
    """A run of `UCBN(index="kl")`."""

    exploration: float
    log_log: float
    counts: Floats
    totals: Floats
    points: Floats
    """Each arm's index when it was last solved for, which is where its tangent touches."""
    intercepts: Floats
    slopes: Floats
    scores: Floats
    leader: Ints

    def choose(self, turn: Turn) -> int:
        log_t, scores, leader = math.log(turn.t), self.scores, self.leader[0]
        level = self.exploration * log_t
        if self.log_log > 0.0 and log_t > 1.0:
            level += self.log_log * math.log(log_t)
        for i in range(len(scores)):
            scores[i] = self.intercepts[i] - self.slopes[i] * level
        scores[leader] = best = self.solve(leader, level)
        for i in range(len(scores)):
            if scores[i] <= best * (1.0 + _ROUNDING) and i != leader:
                scores[i] = self.solve(i, level)
                best = min(best, scores[i])
        if turn.available.is_on():  # The best of all arms says nothing of those allowed.
            for i in range(len(scores)):
                scores[i] = self.solve(i, level)
        arm, ties = turn.available.lowest(scores, turn.rng)
        self.leader[0] = arm
        turn.report(1.0 / ties)
        return int(arm)

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            arm = feedback.arms[n]
            self.counts[arm] += 1.0
            self.totals[arm] += feedback.losses[n]
            self.touch(arm, self.counts[arm] * _divergence(self.mean(arm), self.points[arm]))

    def mean(self, arm: int) -> float:
        return float(min(max(self.totals[arm] / self.counts[arm], 0.0), 1.0))

    def solve(self, arm: int, level: float) -> float:
        if self.counts[arm] == 0.0:
            return UNSEEN
        self.points[arm] = lowest_plausible_mean(self.mean(arm), level / self.counts[arm])
        self.touch(arm, level)
        return float(self.points[arm])

    def touch(self, arm: int, level: float) -> None:
        """Draw the tangent at the arm's point, which is its index at this level."""
        point, reach = self.points[arm], self.mean(arm) - self.points[arm]
        if point > _LEAST_POINT and reach > _LEAST_REACH:
            self.slopes[arm] = point * (1.0 - point) / (self.counts[arm] * reach)
            self.intercepts[arm] = point + level * self.slopes[arm]
        else:
            self.slopes[arm] = self.intercepts[arm] = 0.0


def new_kl_ucb(arms: int, exploration: float, log_log: float) -> KLUCBState:
    counts, totals, points, intercepts, slopes, scores = (zeros(arms) for _ in range(6))
    intercepts.fill(UNSEEN)
    leader = zeros(1, np.int64)
    return KLUCBState(
        exploration, log_log, counts, totals, points, intercepts, slopes, scores, leader
    )


@kernel
def _divergence(mean: float, point: float) -> float:
    """kl(mean, point) between two coins, for 0 < point < mean."""
    tails = (1.0 - mean) * math.log((1.0 - mean) / (1.0 - point)) if mean < 1.0 else 0.0
    return mean * math.log(mean / point) + tails


@large_kernel
def lowest_plausible_mean(mean: float, level: float) -> float:
    """The lowest u with kl(mean, u) ≤ level.

    The divergence is convex in ln u, so Newton's method rises to the root from below. It starts
    from the best of three floors, one of them Pinsker's.
    """
    if mean >= 1.0:
        return math.exp(-level)
    point = mean - math.sqrt(min(0.5, 2.0 * mean) * level)
    if mean <= 0.0 or level < 1e-14:
        return max(point, 0.0)
    rest = 1.0 - mean
    offset = mean * math.log(mean) + rest * math.log(rest) - level
    log_point = max(offset / mean, math.log(point)) if point > 0.0 else offset / mean
    for _ in range(_MOST_STEPS):
        point = math.exp(log_point)
        excess = offset - mean * log_point - rest * math.log1p(-point)
        step = excess * (1.0 - point) / (mean - point)
        if not step > 1e-8:
            return point * (1.0 + step) if step > 0.0 else point
        log_point += step
    return point


class LastPass(NamedTuple):
    """What the last pass over all arms found. While it proves the leader best, none is needed."""

    round: Floats
    radius: Floats
    growth: Floats
    runner_up: Floats
    top_loss: Floats


@dataclass(frozen=True)
class UCBN(Learner):
    """UCB-N (Caron, Kveton, Lelarge and Bhagat 2012): UCB1 that learns from every revealed arm.

    On losses, it plays the arm with the lowest m(i) − √(c ln t / n(i)). Here n(i) counts
    observations of i, m(i) is their mean, t is the round and c = `exploration`. Unseen arms come
    first, and ties are broken at random. It needs neither the graph nor the horizon.

    c defaults to 2. For that and independent losses, regret is proved to be O(ln T) for each clique
    of a cover.

    `index="kl"` gives KL-UCB (Garivier and Cappé 2011) on the same observations. The index is the
    lowest u with n(i) kl(m(i), u) ≤ c ln t + d ln ln t, for the divergence kl between two coins.
    Here c defaults to 1. d = `log_log` is 3 in that paper's theorem and 0 in its experiments; its
    term counts from t = 3.

    With `weights="precision"` (the model of Wu, György and Szepesvári 2015), an observation has
    the variance v = s² + 1/w, for the precision w of its edge. m(i) is the mean weighted by 1/v,
    and the index is m(i) − √(4c ln t / Σ 1/v). s = `loss_sd` is the deviation of the losses
    themselves, in the user's units. It defaults to half their range, so that exact edges give
    UCB-N again, and is 0 in that paper's model. Once it is given, on any graph, no range is needed.
    This is not that paper's algorithm, and its regret is only measured.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.UCBN(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    exploration: float | None = None
    index: Literal["hoeffding", "kl"] = "hoeffding"
    log_log: float = 0
    loss_sd: float | None = None

    needs = Needs(self_loops=True, weights=("probability",))

    def __post_init__(self) -> None:
        one_of("index", self.index, ("hoeffding", "kl"))
        number("exploration", self.settled_exploration, least=0)
        if number("log_log", self.log_log, least=0) and self.index != "kl":
            raise ValueError('log_log is for index="kl"')
        if self.index == "hoeffding":
            object.__setattr__(self, "needs", with_known_noise(self.needs, self.loss_sd))
        elif self.loss_sd is not None:
            raise ValueError('loss_sd is for index="hoeffding"')

    @property
    def settled_exploration(self) -> float:
        """`exploration`, or the index's default."""
        usual = 1.0 if self.index == "kl" else 2.0
        return usual if self.exploration is None else self.exploration

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        tally = getattr(state, "ucb", state)
        means = tally.totals / np.where(tally.counts > 0, tally.counts, math.nan)
        return {"mean": means, "observations": tally.counts}

    def start(self, setting: Setting) -> "UCBState | WeightedUCBState | KLUCBState":
        if self.index == "kl":
            return new_kl_ucb(setting.arms, float(self.settled_exploration), float(self.log_log))
        ucb = new_ucb(setting.arms, self.settled_exploration)
        noise = known_noise(setting, self.loss_sd)
        return ucb if noise is None else WeightedUCBState(ucb, noise)


@dataclass(frozen=True)
class UCB(UCBN):
    """UCB1 (Auer, Cesa-Bianchi and Fischer 2002): `UCBN` on the played arm's loss alone.

    For c = 2, regret is proved to be O(Σ ln T / Δ(i)), for gaps Δ(i) to the best arm.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.bandit(3))
    >>> gb.trace(gb.UCB(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = replace(UCBN.needs, side_observations=False)


class UCBState(NamedTuple):
    """A run of `UCB` or `UCBN`."""

    exploration: float
    counts: Floats
    totals: Floats
    means: Floats
    widths: Floats
    """1/√n(i)."""
    scores: Floats
    leader: Ints
    lead: LastPass

    def choose(self, turn: Turn) -> int:
        lead, arm, ties = self.lead, self.leader[0], 1
        is_masked = turn.available.is_on()
        # An arm's bonus is its mean minus its score, and grows by at most this share of itself.
        growth = (turn.t - lead.round[0]) * lead.growth[0]
        proved = self.score(arm) < lead.runner_up[0] - growth * (
            lead.top_loss[0] - lead.runner_up[0]
        )
        if is_masked or not proved:
            log_t = math.log(turn.t)
            lead.radius[0] = radius = math.sqrt(self.exploration * log_t)
            for i in range(len(self.scores)):
                self.scores[i] = self.means[i] - radius * self.widths[i]
            arm, ties = turn.available.lowest(self.scores, turn.rng)
            best = self.scores[arm]
            lead.runner_up[0] = best if ties > 1 else smallest_above(self.scores, best)
            if is_masked:
                lead.runner_up[0] = UNSEEN
            lead.round[0], lead.growth[0] = turn.t, 0.51 / max(turn.t * log_t, 1e-9)
            self.leader[0] = arm
        turn.report(1.0 / ties)
        return int(arm)

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            self.add(feedback.arms[n], feedback.losses[n], 1.0)

    def add(self, arm: int, loss: float, weight: float) -> None:
        lead = self.lead
        count, total = self.counts[arm] + weight, self.totals[arm] + weight * loss
        self.counts[arm], self.totals[arm] = count, total
        self.means[arm], self.widths[arm] = total / count, 1.0 / math.sqrt(count)
        lead.top_loss[0] = max(lead.top_loss[0], loss)
        if arm != self.leader[0]:
            lead.runner_up[0] = min(lead.runner_up[0], self.score(arm))

    def score(self, arm: int) -> float:
        return float(self.means[arm] - self.lead.radius[0] * self.widths[arm])


def new_ucb(arms: int, exploration: float) -> UCBState:
    counts, totals, means, widths, scores = (zeros(arms) for _ in range(5))
    means.fill(UNSEEN)
    leader, lead = zeros(1, np.int64), cells(LastPass)
    lead.runner_up[0] = UNSEEN
    return UCBState(float(exploration), counts, totals, means, widths, scores, leader, lead)


class WeightedUCBState(NamedTuple):
    """A run of `UCBN` that weighs observations by their precision."""

    ucb: UCBState
    noise: Noise

    def choose(self, turn: Turn) -> int:
        return self.ucb.choose(turn)

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            # UCB1 counts observations of variance 1/4, the most that a loss in [0, 1] can have.
            weight = 0.25 * self.noise.precision(feedback, n)
            self.ucb.add(feedback.arms[n], feedback.losses[n], weight)


@dataclass(frozen=True)
class UCBMaxN(Learner):
    """UCB-MaxN (Caron, Kveton, Lelarge and Bhagat 2012): see `UCBN`'s choice at the lowest price.

    It finds the arm with the lowest m(i) − √(c ln t / n(i)), for c = `exploration`, and plays the
    lowest mean m among the arms that reveal it. Unseen arms come first, and ties are broken at
    random. A decision has no stated probability when several arms share the lowest index.

    The paper has symmetric graphs, where it proves `UCBN`'s ln T term for independent losses. On a
    directed graph it is the arms that reveal the choice that count, or it would go unseen.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.UCBMaxN(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    exploration: float = 2.0

    needs = Needs(self_loops=True, graph="before")

    def __post_init__(self) -> None:
        number("exploration", self.exploration, least=0)

    def start(self, setting: Setting) -> "UCBMaxNState":
        return UCBMaxNState(new_ucb(setting.arms, self.exploration), zeros(setting.arms))


class UCBMaxNState(NamedTuple):
    """A run of `UCBMaxN`."""

    ucb: UCBState
    scratch: Floats

    def choose(self, turn: Turn) -> int:
        wanted, graph = self.ucb.choose(turn), turn.graph
        revealers = graph.sources[graph.in_start[wanted] : graph.in_stop[wanted]]
        if len(revealers) == 0:
            return wanted
        for n in range(len(revealers)):
            is_allowed = turn.available.allows(revealers[n])
            self.scratch[n] = self.ucb.means[revealers[n]] if is_allowed else 1e300
        place, ties = lowest(self.scratch[: len(revealers)], turn.rng)
        turn.report(1.0 / ties if turn.probability[0] == 1.0 else math.nan)
        return int(revealers[place])

    def update(self, feedback: Feedback) -> None:
        self.ucb.update(feedback)

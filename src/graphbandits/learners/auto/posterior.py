"""The posterior of each arm's mean loss, and an optimistic score drawn from it.

Losses that take only two values are treated as coins: a coin's variance depends on its mean, and
no mean is below the lowest loss.

The prior of the means, and of the noise, is learnt from all the arms together. A score is
refreshed when its arm is seen or picked, and all of them in a survey every K/4 rounds or so. So
a round costs what it reveals, apart from two searches for a minimum, unless arms tire.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cells, zeros
from graphbandits.core.rng import Rng
from graphbandits.core.search import smallest
from graphbandits.learners.auto.drift import (
    Cusum,
    DriftParams,
    Fatigue,
    KalmanBank,
    new_cusum,
    new_fatigue,
    new_kalman_bank,
)


class DecisionClock(NamedTuple):
    """The latest decision made, the latest answered, and how late answers have been."""

    latest: Floats
    answered: Floats
    lag: Floats


class PosteriorParams(NamedTuple):
    """The constants of the arms' posterior."""

    # An arm's variance allows for this many tosses that fell the other way.
    least_wins: float = 0.6
    bend: float = 0.4  # At 1/2, a mean's height above the lowest loss would be about log-normal.
    # The bend sets in over this many, so that an unlucky start is not final.
    first_tosses: float = 10.0
    most_patience: float = 3.0
    # z² = a + b ln(1 + c × fair share / count).
    least_boldness: float = 0.3
    boldness: float = 0.7
    neglect: float = 0.04
    jitter: float = 0.53  # The standard deviation of the random part of z.
    first_arms: float = 4.0  # By round t it has seen at least this many arms, and √t more.
    most_prior_weight: float = 20.0  # In observations.
    variance_prior_weight: float = 12.0
    # Of all arms': one that has had no rare success is not free of noise.
    least_variance: float = 0.8
    rare: float = 0.7  # In observations: an arm's variance allows for the best surprise on any arm.
    fastest_with_own_variance: float = 1e-3
    hazard: float = 0.0015  # An unseen arm changes with this chance in √(α t) rounds.
    # After this many such spans, an arm is looked at whatever was seen of it.
    longest_neglect: float = 30.0
    # In observations: the pull of all losses on the mean behind a coin's variance.
    pooled: float = 2.0
    # In observations.
    kept: float = 2.0
    kept_after_alarm: float = 3.0
    drift: DriftParams = DriftParams()


class PendingLooks(NamedTuple):
    """The observations of each arm that have been asked for and have not come."""

    looks: Floats
    looked_at: Floats
    clock: DecisionClock

    def start_turn(self, t: int) -> bool:
        """Returns whether earlier decisions are still out."""
        self.clock.latest[0] = t
        return bool(t > self.clock.answered[0] + 1)

    def at(self, arm: int) -> float:
        """Once a later decision has been answered, a look is no longer waited for."""
        return float(self.looks[arm]) if self.looked_at[arm] > self.clock.answered[0] else 0.0

    def add(self, arm: int) -> None:
        self.looks[arm], self.looked_at[arm] = self.at(arm) + 1.0, self.clock.latest[0]

    def arrive(self, arm: int) -> None:
        self.looks[arm] = max(self.looks[arm] - 1.0, 0.0)

    def answer(self, t: int, outcomes: float) -> None:
        clock = self.clock
        clock.answered[0] = max(clock.answered[0], t)
        clock.lag[0] += (clock.latest[0] - t - clock.lag[0]) / min(outcomes, 1000.0)

    def lag(self) -> float:
        return float(self.clock.lag[0])


def new_pending_looks(arms: int) -> PendingLooks:
    return PendingLooks(zeros(arms), zeros(arms), cells(DecisionClock))


class ExtremeTotals(NamedTuple):
    """The range of the losses, and how many fell inside it."""

    lowest: Floats
    highest: Floats
    others: Floats
    share_left: Floats


class LossExtremes(NamedTuple):
    """The lowest and highest loss seen, and whether there have been no others."""

    totals: ExtremeTotals
    """`share_left` is the share of a coin's variance that cleaning leaves, or else 0."""
    params: PosteriorParams

    def lowest(self) -> float:
        return float(self.totals.lowest[0])

    def highest(self) -> float:
        return float(self.totals.highest[0])

    def are_binary(self) -> bool:
        return bool(self.totals.share_left[0] > 0.0)

    def add(self, loss: float) -> None:
        low, high = self.lowest(), self.highest()
        if (loss != low) & (loss != high):
            self.totals.others[0] += low < high
            self.totals.lowest[0], self.totals.highest[0] = min(low, loss), max(high, loss)

    def judge(self, kalman: KalmanBank, tests: Floats, noise: float) -> None:
        """Two values are not enough: some arm must have shown both."""
        low, high, count, variances = self.lowest(), self.highest(), 0.0, 0.0
        for arm in range(0 if self.totals.others[0] or high <= low else len(tests)):
            count += tests[arm]
            variances += tests[arm] * (kalman.mean(arm) - low) * (high - kalman.mean(arm))
        tossed = count > 0.0 and variances > 1e-9 * count * (high - low) ** 2
        self.totals.share_left[0] = min(noise * count / variances, 1.0) if tossed else 0.0

    def variance(self, mean: float, count: float) -> float:
        low, high = self.lowest(), self.highest()
        least = self.params.least_wins * (high - low) ** 2 / count
        return float(self.totals.share_left[0] * max((mean - low) * (high - mean), least))

    def bent(self, dip: float, estimate: float, count: float) -> float:
        """A dip below the centre, shortened as it nears the lowest loss."""
        height, bend = (
            estimate - self.lowest(),
            self.params.bend * count / (count + self.params.first_tosses),
        )
        return dip * height / (height + bend * dip) if height > 0.0 and dip > 0.0 else dip

    def patience(self, estimate: float, best: float) -> float:
        """By how much to put off a look that costs more than the arm could ever gain."""
        odds = (estimate - best) / max(best - self.lowest(), 1e-200)
        return (
            min(math.sqrt(max(odds, 1.0)), self.params.most_patience) if self.are_binary() else 1.0
        )


def new_loss_extremes(params: PosteriorParams) -> LossExtremes:
    totals = cells(ExtremeTotals)
    totals.lowest[0], totals.highest[0] = math.inf, -math.inf
    return LossExtremes(totals, params=params)


class SharedEstimates(NamedTuple):
    """What is known of all the arms together. Time is counted in updates.

    `cycle` is the rounds that K observations take, and stands for α. `optimism` is how far a score
    lies below the best mean, on average. Until the losses have `varied` there is no scale, and 1
    stands in for their `overall` variance.
    """

    now: Floats
    seen: Floats
    mean: Floats
    squares: Floats
    overall: Floats
    noise: Floats
    cycle: Floats
    optimism: Floats
    alarms: Floats
    varied: Floats
    horizon: Floats
    prior_mean: Floats
    prior_share: Floats
    best_surprise: Floats
    risk: Floats
    urgent: Floats
    noise_scale: Floats
    best: Floats
    patience: Floats
    overdue: Floats


class ArmPosterior(NamedTuple):
    """A normal posterior of each arm's mean loss, with its score."""

    kalman: KalmanBank
    cusum: Cusum
    pending: PendingLooks
    extremes: LossExtremes
    fatigue: Fatigue
    squares: Floats
    """Each arm's squared errors of prediction, and in `tests` their number."""
    tests: Floats
    owed: Floats
    """The looks that an arm must still have before it is judged."""
    means: Floats
    widths: Floats
    scores: Floats
    shared: SharedEstimates
    params: PosteriorParams

    def variance(self, arm: int) -> float:
        shared = self.shared
        if self.kalman.speed() > self.params.fastest_with_own_variance:
            return float(shared.noise[0])
        prior = max(
            self.params.variance_prior_weight * shared.noise[0],
            self.params.rare * shared.best_surprise[0],
        )
        own = (self.squares[arm] + prior) / (self.tests[arm] + self.params.variance_prior_weight)
        return float(max(own, self.params.least_variance * shared.noise[0]))

    def binary_variance(self, arm: int, count: float) -> float:
        """Halfway to the best arm, where a normal law's divergence is close to the coins' own."""
        mean = 0.5 * (self.kalman.mean(arm) + self.shared.best[0])
        mean += (self.shared.mean[0] - mean) * self.params.pooled / (count + self.params.pooled)
        variance = self.extremes.variance(mean, count + self.params.variance_prior_weight)
        return float(max(variance, self.params.least_variance * self.shared.noise[0]))

    def unseen_risk(self, arm: int) -> float:
        return float(
            self.shared.risk[0] * max(self.shared.now[0] - self.kalman.seen_at[arm] - 1, 0)
        )

    def refresh(self, arm: int, rng: Rng) -> None:
        shared, kalman = self.shared, self.kalman
        count, between = (
            kalman.confidence(arm, shared.now[0]),
            shared.prior_share[0] * shared.overall[0],
        )
        is_binary, risk = self.extremes.are_binary(), self.unseen_risk(arm)
        variance = self.binary_variance(arm, count) if is_binary else self.variance(arm)
        precision = count / variance
        mean_variance = between / (1.0 + precision * between)
        estimate = shared.prior_mean[0] + mean_variance * precision * (
            kalman.mean(arm) - shared.prior_mean[0]
        )
        if count > 0.0:
            mean_variance += shared.noise[0] * min(self.cusum.odds[arm] + risk, 1.0)
        # Under drift, what is learnt is of use only for about 1/√speed rounds.
        future = min(shared.now[0] / (count + 1.0), 1.0 / math.sqrt(kalman.speed() + 1e-30))
        boldness = self.params.least_boldness + self.params.boldness * math.log(
            1.0 + self.params.neglect * future / shared.cycle[0]
        )
        waiting = self.pending.at(arm)
        mean_variance /= 1.0 + mean_variance * waiting / variance
        noise_draw = math.sqrt(mean_variance) * rng.normal()
        estimate += self.fatigue.charged[arm]
        self.means[arm] = estimate + 1e-5 * noise_draw  # So rounding errors break no ties.
        self.widths[arm] = math.sqrt(mean_variance * boldness)
        dip = self.widths[arm] - shared.noise_scale[0] * noise_draw
        self.scores[arm] = estimate - (
            self.extremes.bent(dip, estimate, count) if is_binary else dip
        )
        neglected = not waiting and risk > shared.overdue[0]
        if neglected:
            neglected = risk > shared.overdue[0] * self.extremes.patience(estimate, shared.best[0])
        if waiting < self.owed[arm] or (
            count > 0.0 and (neglected or self.is_barren(arm, waiting))
        ):
            self.scores[arm] = min(self.scores[arm], shared.urgent[0])

    def charge_fatigue(self) -> None:
        for arm in range(len(self.scores)):
            rise = self.fatigue.charge(arm, self.shared.now[0])
            self.means[arm] += rise
            self.scores[arm] += rise

    def is_barren(self, arm: int, waiting: float) -> bool:
        """An arm that has shown only the worst loss may pay rarely but well. Where other arms
        show no such noise, only more looks can tell."""
        shared, seen = self.shared, self.kalman.counts[arm, 0] + waiting
        gap = self.extremes.highest() - shared.best[0]
        barren = self.extremes.highest() - self.kalman.means[arm, 0] < 1e-9 * gap
        return bool(seen < shared.patience[0] and barren and gap * gap > 10.0 * shared.noise[0])

    def observe(self, arm: int, loss: float, precision_share: float) -> bool:
        """Returns whether the arm has changed so surely that the others may have too."""
        shared, kalman, alarm = self.shared, self.kalman, False
        count, error = kalman.confidence(arm, shared.now[0]), loss - kalman.mean(arm)
        if shared.varied[0]:
            miss = loss - self.means[arm] + self.fatigue.charged[arm]
            self.fatigue.observe(arm, precision_share * miss, kalman.counts[arm, 0], shared.now[0])
        if count > 0.0:
            squared = error * error * precision_share * count / (precision_share + count)
            if shared.varied[0]:
                surprise = math.copysign(math.sqrt(squared / self.variance(arm)), error)
                risk, is_binary = self.unseen_risk(arm), self.extremes.are_binary()
                evidence = self.cusum.evidence(arm, surprise, risk, is_binary)
                alarm = evidence > 7.0 and evidence > math.log(20.0 * (shared.seen[0] + 100.0))
            if alarm or self.cusum.odds[arm] > 1.0:
                self.forget(arm, 1e-3 if alarm else self.params.kept / self.cusum.odds[arm])
            else:
                self.squares[arm] += squared
                self.tests[arm] += 1.0
                shared.best_surprise[0] = max(shared.best_surprise[0], squared * (error < 0.0))
        kalman.add(arm, loss, precision_share, shared.now[0])
        self.pending.arrive(arm)
        self.owed[arm] = max(self.owed[arm] - 1.0, 0.0)
        shared.seen[0] += precision_share
        deviation = loss - shared.mean[0]
        shared.mean[0] += deviation * (precision_share / shared.seen[0])
        shared.squares[0] += precision_share * deviation * (loss - shared.mean[0])
        return alarm

    def forget(self, arm: int, kept: float) -> None:
        self.kalman.shorten(arm, kept)
        self.cusum.rises[arm] = self.cusum.falls[arm] = self.cusum.odds[arm] = 0.0
        if self.tests[arm] > kept:
            self.squares[arm] *= kept / self.tests[arm]
            self.tests[arm] = kept

    def restart(self) -> None:
        self.shared.alarms[0] += 1.0
        for arm in range(len(self.scores)):
            self.forget(arm, self.params.kept_after_alarm)

    def refresh_all(self, rng: Rng) -> None:
        shared, arms = self.shared, len(self.scores)
        shared.best[0] = smallest(self.means) if shared.varied[0] else shared.mean[0]
        shared.varied[0] = shared.squares[0] > 1e-250
        shared.overall[0] = shared.squares[0] / shared.seen[0] if shared.varied[0] else 1.0
        shared.noise[0] = self.kalman.pick_speed(shared.overall[0])
        shared.cycle[0] = arms * (shared.now[0] + 1.0) / (shared.seen[0] + 1.0)
        shared.risk[0] = self.params.hazard / math.sqrt(shared.cycle[0] * (shared.now[0] + 1.0))
        shared.urgent[0] = shared.best[0] - math.sqrt(shared.overall[0])
        # A wait that is safe at the horizon is safe before it.
        ahead = max(shared.horizon[0] / (shared.now[0] + 1.0), 1.0)
        shared.overdue[0] = self.params.hazard * self.params.longest_neglect * math.sqrt(ahead)
        self.extremes.judge(self.kalman, self.tests, shared.noise[0])
        shared.patience[0] = 0.0
        if shared.varied[0] and not self.extremes.are_binary():
            shared.patience[0] = 2.0 * (shared.now[0] / shared.cycle[0]) ** (1 / 3)
        was_tiring = self.fatigue.slope() > 0.0
        self.fatigue.judge(shared.noise[0])
        if was_tiring:
            self.charge_fatigue()
        # The luckiest of many unseen arms would otherwise always look better than a good one.
        shared.noise_scale[0] = self.params.jitter * math.sqrt(
            (shared.seen[0] + 1.0) / (shared.seen[0] + 3.0 * arms)
        )
        self.learn_prior()
        self.invite_newcomers(rng)
        for arm in range(arms):
            self.refresh(arm, rng)
        best, hope = smallest(self.means), 0.0
        for arm in range(arms):
            hope += max(best - self.scores[arm], 0.0)
        shared.optimism[0] = hope / arms

    def invite_newcomers(self, rng: Rng) -> None:
        """A prior from a few arms may be far too narrow, so ever more are seen whatever it says."""
        counts, arms = self.kalman.counts, len(self.scores)
        wanted = self.params.first_arms + math.sqrt(self.shared.now[0])
        for arm in range(arms):
            wanted -= counts[arm, 0] + self.owed[arm] > 0.0
        first = rng.below(arms)
        for turn in range(arms if wanted > 0.0 else 0):
            arm = (first + turn) % arms
            if wanted > 0.0 and counts[arm, 0] + self.owed[arm] == 0.0:
                self.owed[arm], wanted = 1.0, wanted - 1.0

    def learn_prior(self) -> None:
        """One step of the method of moments, with each arm weighted by how well it is known."""
        shared, kalman = self.shared, self.kalman
        noise, least = shared.noise[0], shared.noise[0] / self.params.most_prior_weight
        between = min(max(shared.prior_share[0] * shared.overall[0], least), shared.overall[0])
        weights = offsets = squared_weights = squared_offsets = squares = 0.0
        for arm in range(len(self.scores)):
            count, offset = kalman.confidence(arm, shared.now[0]), kalman.mean(arm) - shared.mean[0]
            if count > 0.0:
                weight = between * count / (between * count + noise)
                weights, offsets = weights + weight, offsets + weight * offset
                squared_weights += weight * weight
                squared_offsets += weight * weight * offset
                squares += weight * weight * (offset * offset - noise / count)
        offset = offsets / max(weights, 1e-300)
        squares += offset * (offset * squared_weights - 2.0 * squared_offsets)
        shared.prior_mean[0] = shared.mean[0] + offset
        between = max((squares + 0.5 * shared.overall[0]) / (squared_weights + 1.0), least)
        shared.prior_share[0] = between / shared.overall[0]


def new_arm_posterior(arms: int, horizon: int | None, params: PosteriorParams) -> ArmPosterior:
    squares, tests, owed, means, widths, scores = (zeros(arms) for _ in range(6))
    shared = cells(SharedEstimates)
    shared.horizon[0] = horizon or 0
    parts = (
        new_kalman_bank(arms, params.drift),
        new_cusum(arms, params.drift),
        new_pending_looks(arms),
        new_loss_extremes(params),
        new_fatigue(arms, params.drift),
    )
    return ArmPosterior(*parts, squares, tests, owed, means, widths, scores, shared, params=params)

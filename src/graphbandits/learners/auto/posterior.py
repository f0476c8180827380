"""What is believed of each arm's mean loss, and how low it may well be.

Such losses are coins. A coin's variance depends on its mean, and no mean is below the lowest loss.

The prior of the means, and of the noise, is learnt from all the arms together. A score is
refreshed when its arm is seen or picked, and all of them in a survey every K/4 rounds or so. So
a round costs what it reveals, apart from two searches for a minimum, unless arms tire.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.rng import Rng
from graphbandits.core.search import smallest
from graphbandits.learners.auto.drift import (
    Cusum,
    Fatigue,
    KalmanBank,
    new_cusum,
    new_fatigue,
    new_kalman_bank,
)

_LATEST, _ANSWERED, _LAG = range(3)  # Places in `PendingLooks.clock`.


class PendingLooks(NamedTuple):
    looks: Floats
    looked_at: Floats
    clock: Floats
    """The latest decision made, the latest answered, and how late answers have been."""

    def start_turn(self, t: int) -> bool:
        """Returns whether earlier decisions are still out."""
        self.clock[_LATEST] = t
        return bool(t > self.clock[_ANSWERED] + 1)

    def at(self, arm: int) -> float:
        """Once a later decision has been answered, a look is no longer waited for."""
        return float(self.looks[arm]) if self.looked_at[arm] > self.clock[_ANSWERED] else 0.0

    def add(self, arm: int) -> None:
        self.looks[arm], self.looked_at[arm] = self.at(arm) + 1.0, self.clock[_LATEST]

    def arrive(self, arm: int) -> None:
        self.looks[arm] = max(self.looks[arm] - 1.0, 0.0)

    def answer(self, t: int, outcomes: float) -> None:
        clock = self.clock
        clock[_ANSWERED] = max(clock[_ANSWERED], t)
        clock[_LAG] += (clock[_LATEST] - t - clock[_LAG]) / min(outcomes, 1000.0)

    def lag(self) -> float:
        return float(self.clock[_LAG])


def new_pending(arms: int) -> PendingLooks:
    return PendingLooks(zeros(arms), zeros(arms), zeros(3))


_LEAST_WINS = 0.6  # An arm's variance allows for this many tosses that fell the other way.
_BEND = 0.4  # At 1/2, a mean's height above the lowest loss would be about log-normal.
_FIRST_TOSSES = 10.0  # The bend sets in over this many, so that an unlucky start is not final.
_MOST_PATIENCE = 3.0

_LOWEST, _HIGHEST, _OTHERS, _SHARE_LEFT = range(4)  # Places in `LossExtremes.totals`.


class LossExtremes(NamedTuple):
    totals: Floats
    """`_SHARE_LEFT` is the share of a coin's variance that cleaning leaves, or else 0."""

    def lowest(self) -> float:
        return float(self.totals[_LOWEST])

    def highest(self) -> float:
        return float(self.totals[_HIGHEST])

    def are_coins(self) -> bool:
        return bool(self.totals[_SHARE_LEFT] > 0.0)

    def add(self, loss: float) -> None:
        low, high = self.lowest(), self.highest()
        if (loss != low) & (loss != high):
            self.totals[_OTHERS] += low < high
            self.totals[_LOWEST], self.totals[_HIGHEST] = min(low, loss), max(high, loss)

    def judge(self, filters: KalmanBank, tests: Floats, noise: float) -> None:
        """Two values are not enough: some arm must have shown both."""
        low, high, count, variances = self.lowest(), self.highest(), 0.0, 0.0
        for arm in range(0 if self.totals[_OTHERS] or high <= low else len(tests)):
            count += tests[arm]
            variances += tests[arm] * (filters.mean(arm) - low) * (high - filters.mean(arm))
        tossed = count > 0.0 and variances > 1e-9 * count * (high - low) ** 2
        self.totals[_SHARE_LEFT] = min(noise * count / variances, 1.0) if tossed else 0.0

    def variance(self, mean: float, count: float) -> float:
        low, high = self.lowest(), self.highest()
        least = _LEAST_WINS * (high - low) ** 2 / count
        return float(self.totals[_SHARE_LEFT] * max((mean - low) * (high - mean), least))

    def bent(self, dip: float, centre: float, count: float) -> float:
        """A dip below the centre, shortened as it nears the lowest loss."""
        height, bend = centre - self.lowest(), _BEND * count / (count + _FIRST_TOSSES)
        return dip * height / (height + bend * dip) if height > 0.0 and dip > 0.0 else dip

    def patience(self, centre: float, best: float) -> float:
        """By how much to put off a look that costs more than the arm could ever gain."""
        odds = (centre - best) / max(best - self.lowest(), 1e-200)
        return min(math.sqrt(max(odds, 1.0)), _MOST_PATIENCE) if self.are_coins() else 1.0


def new_extremes() -> LossExtremes:
    totals = zeros(4)
    totals[_LOWEST], totals[_HIGHEST] = math.inf, -math.inf
    return LossExtremes(totals)


_LEAST_BOLDNESS, _BOLDNESS, _NEGLECT = 0.3, 0.7, 0.04  # z² = a + b ln(1 + c × fair share / count).
_JITTER = 0.53  # The standard deviation of the random part of z.
_FIRST_ARMS = 4.0  # By round t it has seen at least this many arms, and √t more.
_MOST_PRIOR_WEIGHT = 20.0  # In observations.
_VARIANCE_PRIOR_WEIGHT = 12.0
_LEAST_VARIANCE = 0.8  # Of all arms': one that has had no rare success is not free of noise.
_RARE = 0.7  # In observations: an arm's variance allows for the best surprise on any arm.
_FASTEST_WITH_OWN_VARIANCE = 1e-3
_HAZARD = 0.0015  # An unseen arm changes with this chance in √(α t) rounds.
_LONGEST_NEGLECT = 30.0  # After this many such spans, an arm is looked at whatever was seen of it.
_POOLED = 2.0  # In observations: the pull of all losses on the mean behind a coin's variance.
_KEPT, _KEPT_AFTER_ALARM = 2.0, 3.0  # In observations.

# Places in `ArmPosterior.shared`.
NOW, SEEN, MEAN, _SQUARES, OVERALL, NOISE, CYCLE, HOPE, ALARMS, VARIED, _HORIZON = range(11)
_PRIOR_MEAN, _PRIOR_SHARE, _BEST_SURPRISE, _RISK, _URGENT, _SHAKE, _BEST, _PATIENCE = range(11, 19)
_OVERDUE = 19


class ArmPosterior(NamedTuple):
    filters: KalmanBank
    changes: Cusum
    pending: PendingLooks
    extremes: LossExtremes
    fatigue: Fatigue
    squares: Floats
    """Each arm's squared errors of prediction, and in `tests` their number."""
    tests: Floats
    owed: Floats
    """The looks that an arm must still have before it is judged."""
    centres: Floats
    reaches: Floats
    scores: Floats
    shared: Floats
    """Time is counted in updates. `CYCLE` is the rounds that K observations take, and stands
    for α. `HOPE` is how far a score lies below the best centre, on average. Until the losses have
    `VARIED` there is no scale, and 1 stands in for their `OVERALL` variance."""

    def variance(self, arm: int) -> float:
        shared = self.shared
        if self.filters.speed() > _FASTEST_WITH_OWN_VARIANCE:
            return float(shared[NOISE])
        prior = max(_VARIANCE_PRIOR_WEIGHT * shared[NOISE], _RARE * shared[_BEST_SURPRISE])
        own = (self.squares[arm] + prior) / (self.tests[arm] + _VARIANCE_PRIOR_WEIGHT)
        return float(max(own, _LEAST_VARIANCE * shared[NOISE]))

    def coin_variance(self, arm: int, count: float) -> float:
        """Halfway to the best arm, where a normal law's divergence is close to the coins' own."""
        mean = 0.5 * (self.filters.mean(arm) + self.shared[_BEST])
        mean += (self.shared[MEAN] - mean) * _POOLED / (count + _POOLED)
        variance = self.extremes.variance(mean, count + _VARIANCE_PRIOR_WEIGHT)
        return float(max(variance, _LEAST_VARIANCE * self.shared[NOISE]))

    def unseen_risk(self, arm: int) -> float:
        return float(self.shared[_RISK] * max(self.shared[NOW] - self.filters.seen_at[arm] - 1, 0))

    def refresh(self, arm: int, rng: Rng) -> None:
        shared, filters = self.shared, self.filters
        count, between = (
            filters.confidence(arm, shared[NOW]),
            shared[_PRIOR_SHARE] * shared[OVERALL],
        )
        coins, risk = self.extremes.are_coins(), self.unseen_risk(arm)
        variance = self.coin_variance(arm, count) if coins else self.variance(arm)
        precision = count / variance
        doubt = between / (1.0 + precision * between)
        centre = shared[_PRIOR_MEAN] + doubt * precision * (filters.mean(arm) - shared[_PRIOR_MEAN])
        if count > 0.0:
            doubt += shared[NOISE] * min(self.changes.odds[arm] + risk, 1.0)
        # Under drift, what is learnt is of use only for about 1/√speed rounds.
        future = min(shared[NOW] / (count + 1.0), 1.0 / math.sqrt(filters.speed() + 1e-30))
        boldness = _LEAST_BOLDNESS + _BOLDNESS * math.log(1.0 + _NEGLECT * future / shared[CYCLE])
        waiting = self.pending.at(arm)
        doubt /= 1.0 + doubt * waiting / variance
        luck = math.sqrt(doubt) * rng.normal()
        centre += self.fatigue.charged[arm]
        self.centres[arm] = centre + 1e-5 * luck  # So rounding errors break no ties.
        self.reaches[arm] = math.sqrt(doubt * boldness)
        dip = self.reaches[arm] - shared[_SHAKE] * luck
        self.scores[arm] = centre - (self.extremes.bent(dip, centre, count) if coins else dip)
        neglected = not waiting and risk > shared[_OVERDUE]
        if neglected:
            neglected = risk > shared[_OVERDUE] * self.extremes.patience(centre, shared[_BEST])
        if waiting < self.owed[arm] or (
            count > 0.0 and (neglected or self.is_barren(arm, waiting))
        ):
            self.scores[arm] = min(self.scores[arm], shared[_URGENT])

    def charge_fatigue(self) -> None:
        for arm in range(len(self.scores)):
            rise = self.fatigue.charge(arm, self.shared[NOW])
            self.centres[arm] += rise
            self.scores[arm] += rise

    def is_barren(self, arm: int, waiting: float) -> bool:
        """An arm that has shown only the worst loss may pay rarely but well. Where other arms
        show no such noise, only more looks can tell."""
        shared, seen = self.shared, self.filters.counts[arm, 0] + waiting
        gap = self.extremes.highest() - shared[_BEST]
        barren = self.extremes.highest() - self.filters.means[arm, 0] < 1e-9 * gap
        return bool(seen < shared[_PATIENCE] and barren and gap * gap > 10.0 * shared[NOISE])

    def observe(self, arm: int, loss: float, worth: float) -> bool:
        """Returns whether the arm has changed so surely that the others may have too."""
        shared, filters, alarm = self.shared, self.filters, False
        count, error = filters.confidence(arm, shared[NOW]), loss - filters.mean(arm)
        if shared[VARIED]:
            miss = loss - self.centres[arm] + self.fatigue.charged[arm]
            self.fatigue.observe(arm, worth * miss, filters.counts[arm, 0], shared[NOW])
        if count > 0.0:
            squared = error * error * worth * count / (worth + count)
            if shared[VARIED]:
                surprise = math.copysign(math.sqrt(squared / self.variance(arm)), error)
                risk, coins = self.unseen_risk(arm), self.extremes.are_coins()
                evidence = self.changes.evidence(arm, surprise, risk, coins)
                alarm = evidence > 7.0 and evidence > math.log(20.0 * (shared[SEEN] + 100.0))
            if alarm or self.changes.odds[arm] > 1.0:
                self.forget(arm, 1e-3 if alarm else _KEPT / self.changes.odds[arm])
            else:
                self.squares[arm] += squared
                self.tests[arm] += 1.0
                shared[_BEST_SURPRISE] = max(shared[_BEST_SURPRISE], squared * (error < 0.0))
        filters.add(arm, loss, worth, shared[NOW])
        self.pending.arrive(arm)
        self.owed[arm] = max(self.owed[arm] - 1.0, 0.0)
        shared[SEEN] += worth
        deviation = loss - shared[MEAN]
        shared[MEAN] += deviation * (worth / shared[SEEN])
        shared[_SQUARES] += worth * deviation * (loss - shared[MEAN])
        return alarm

    def forget(self, arm: int, kept: float) -> None:
        self.filters.shorten(arm, kept)
        self.changes.rises[arm] = self.changes.falls[arm] = self.changes.odds[arm] = 0.0
        if self.tests[arm] > kept:
            self.squares[arm] *= kept / self.tests[arm]
            self.tests[arm] = kept

    def restart(self) -> None:
        self.shared[ALARMS] += 1.0
        for arm in range(len(self.scores)):
            self.forget(arm, _KEPT_AFTER_ALARM)

    def survey(self, rng: Rng) -> None:
        shared, arms = self.shared, len(self.scores)
        shared[_BEST] = smallest(self.centres) if shared[VARIED] else shared[MEAN]
        shared[VARIED] = shared[_SQUARES] > 1e-250
        shared[OVERALL] = shared[_SQUARES] / shared[SEEN] if shared[VARIED] else 1.0
        shared[NOISE] = self.filters.pick_speed(shared[OVERALL])
        shared[CYCLE] = arms * (shared[NOW] + 1.0) / (shared[SEEN] + 1.0)
        shared[_RISK] = _HAZARD / math.sqrt(shared[CYCLE] * (shared[NOW] + 1.0))
        shared[_URGENT] = shared[_BEST] - math.sqrt(shared[OVERALL])
        # A wait that is safe at the horizon is safe before it.
        ahead = max(shared[_HORIZON] / (shared[NOW] + 1.0), 1.0)
        shared[_OVERDUE] = _HAZARD * _LONGEST_NEGLECT * math.sqrt(ahead)
        self.extremes.judge(self.filters, self.tests, shared[NOISE])
        shared[_PATIENCE] = 0.0
        if shared[VARIED] and not self.extremes.are_coins():
            shared[_PATIENCE] = 2.0 * (shared[NOW] / shared[CYCLE]) ** (1 / 3)
        was_tiring = self.fatigue.slope() > 0.0
        self.fatigue.judge(shared[NOISE])
        if was_tiring:
            self.charge_fatigue()
        # The luckiest of many unseen arms would otherwise always look better than a good one.
        shared[_SHAKE] = _JITTER * math.sqrt((shared[SEEN] + 1.0) / (shared[SEEN] + 3.0 * arms))
        self.learn_prior()
        self.invite_newcomers(rng)
        for arm in range(arms):
            self.refresh(arm, rng)
        best, hope = smallest(self.centres), 0.0
        for arm in range(arms):
            hope += max(best - self.scores[arm], 0.0)
        shared[HOPE] = hope / arms

    def invite_newcomers(self, rng: Rng) -> None:
        """A prior from a few arms may be far too narrow, so ever more are seen whatever it says."""
        counts, arms = self.filters.counts, len(self.scores)
        wanted = _FIRST_ARMS + math.sqrt(self.shared[NOW])
        for arm in range(arms):
            wanted -= counts[arm, 0] + self.owed[arm] > 0.0
        first = rng.below(arms)
        for turn in range(arms if wanted > 0.0 else 0):
            arm = (first + turn) % arms
            if wanted > 0.0 and counts[arm, 0] + self.owed[arm] == 0.0:
                self.owed[arm], wanted = 1.0, wanted - 1.0

    def learn_prior(self) -> None:
        """One step of the method of moments, with each arm weighted by how well it is known."""
        shared, filters = self.shared, self.filters
        noise, least = shared[NOISE], shared[NOISE] / _MOST_PRIOR_WEIGHT
        between = min(max(shared[_PRIOR_SHARE] * shared[OVERALL], least), shared[OVERALL])
        weights = offsets = squared_weights = squared_offsets = squares = 0.0
        for arm in range(len(self.scores)):
            count, offset = filters.confidence(arm, shared[NOW]), filters.mean(arm) - shared[MEAN]
            if count > 0.0:
                weight = between * count / (between * count + noise)
                weights, offsets = weights + weight, offsets + weight * offset
                squared_weights += weight * weight
                squared_offsets += weight * weight * offset
                squares += weight * weight * (offset * offset - noise / count)
        offset = offsets / max(weights, 1e-300)
        squares += offset * (offset * squared_weights - 2.0 * squared_offsets)
        shared[_PRIOR_MEAN] = shared[MEAN] + offset
        between = max((squares + 0.5 * shared[OVERALL]) / (squared_weights + 1.0), least)
        shared[_PRIOR_SHARE] = between / shared[OVERALL]


def new_arm_posterior(arms: int, horizon: int | None) -> ArmPosterior:
    squares, tests, owed, centres, reaches, scores = (zeros(arms) for _ in range(6))
    shared = zeros(20)
    shared[_HORIZON] = horizon or 0
    parts = (
        new_kalman_bank(arms),
        new_cusum(arms),
        new_pending(arms),
        new_extremes(),
        new_fatigue(arms),
    )
    return ArmPosterior(*parts, squares, tests, owed, centres, reaches, scores, shared)

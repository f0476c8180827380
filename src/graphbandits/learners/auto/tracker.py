"""Each arm's mean and noise, through drift, jumps, typos and a level that all arms share."""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cells, zeros
from graphbandits.core.moments import Moments, new_moments
from graphbandits.core.protocol import Feedback
from graphbandits.learners.auto.drift import (
    SPEEDS,
    DriftParams,
    KalmanBank,
    SharedLevel,
    new_kalman_bank,
    new_shared_level,
)
from graphbandits.learners.auto.interruptions import (
    EarlierMeans,
    Silence,
    new_earlier_means,
    new_silence,
)
from graphbandits.learners.auto.jumps import Cusum, CusumParams, new_cusum
from graphbandits.learners.auto.noisy_edges import EdgeNoise, new_edge_noise
from graphbandits.learners.auto.outliers import OutlierParams, UsualRange, new_usual_range
from graphbandits.learners.base import Setting

_NO_SPREAD = 1e-250


class TrackerParams(NamedTuple):
    """The constants of the tracking of means."""

    # A jump needs a log-likelihood ratio of this + ln(observations), so false alarms stay few.
    alarm: float = 4.0
    # The noise of all arms counts as this many observations of one arm's, or of a new regime's.
    pooled: float = 12.0
    # No arm's variance is below this share of that noise: it may not have had its rare sale yet.
    least_variance: float = 0.7
    drift: DriftParams = DriftParams()
    outliers: OutlierParams = OutlierParams()
    cusum: CusumParams = CusumParams()


class TrackerCells(NamedTuple):
    """What is known of all the arms together."""

    now: Floats
    """The outcomes so far."""
    age: Floats
    """Those of them that it remembers."""
    seen: Floats
    """The observations so far, each counted by its precision."""
    cycle: Floats
    overall: Floats
    """The variance of all losses. Until they have `varied` there is no scale, and this is 1."""
    varied: Floats
    noise: Floats
    threshold: Floats
    alarms: Floats
    returns: Floats
    silent_starts: Floats


class Tracker(NamedTuple):
    """Learns from each round's observations."""

    usual: UsualRange
    edges: EdgeNoise
    arms: KalmanBank
    level: SharedLevel
    cusum: Cusum
    """A test for each arm, and a last one for the mean surprise of each round."""
    earlier: EarlierMeans
    silence: Silence
    everything: Moments
    squares: Floats
    """Each arm's squared errors of prediction."""
    tests: Floats
    """The number of those."""
    variances: Floats
    """Of each arm's noise, as of the last review."""
    losses: Floats
    """The latest round's, unbiased and clipped."""
    precisions: Floats
    shared: TrackerCells
    params: TrackerParams

    def cycle(self) -> float:
        """The rounds that K observations take, which stands for the independence number."""
        return float(self.shared.cycle[0])

    def level_taken_out(self) -> float:
        """What the filter that is followed subtracts from each loss."""
        return self.level.value() if self.arms.is_levelled() else 0.0

    def clean(self, feedback: Feedback) -> bool:
        """Fill `losses` and `precisions`. Returns whether what it had learnt was misleading."""
        least, most = math.inf, -math.inf
        if self.edges.is_noisy():
            self.weigh_by_edges(feedback)
        for n in range(len(feedback.arms)):
            if not self.edges.is_noisy():
                self.losses[n], self.precisions[n] = feedback.losses[n], 1.0
            if self.precisions[n] == 1.0:
                least, most = min(least, self.losses[n]), max(most, self.losses[n])
        was_misled = least <= most and self.usual.add(least, most)
        if self.ends_silent_start(least, most):
            # This loss goes too. Kept without those before it, it would make its arm stand out.
            self.silence.begin(feedback.losses[0])
            self.shared.silent_starts[0] = 1.0
            was_misled = True
        for n in range(len(feedback.arms)):
            if self.precisions[n] == 1.0:
                self.losses[n] = self.usual.clipped(self.losses[n])
        if was_misled:
            self.start_again(1e-30)
            self.earlier.stretch.age[0] = 0.0
            self.arms.forget_leads()
            self.level.bank.forget_leads()
            self.shared.varied[0] = 0.0  # There is no scale until the next review.
        return was_misled

    def ends_silent_start(self, least: float, most: float) -> bool:
        """Whether a loss differs at last, after each arm has shown the same one twice or more.

        The run may have begun in an outage. If it happens again, such losses are just rare.
        """
        if self.everything.squares[0] > _NO_SPREAD or self.shared.silent_starts[0]:
            return False
        if self.shared.age[0] < 2.0 * self.cycle():
            return False
        return bool(least < self.everything.means[0] or most > self.everything.means[0])

    @not_inlined
    def weigh_by_edges(self, feedback: Feedback) -> None:
        shared, edges = self.shared, self.edges
        edges.meet(feedback.weights)
        for n in range(len(feedback.arms)):
            arm, weight = feedback.arm(n), feedback.weights[n]
            self.losses[n] = edges.unbiased(feedback.losses[n], weight)
            self.precisions[n] = edges.precision(weight, shared.noise[0], shared.overall[0])
            count = self.arms.confidence(arm, shared.now[0])
            if self.precisions[n] < 1.0 and count > 0.0 and shared.varied[0]:
                error = self.losses[n] - self.level_taken_out() - self.arms.mean(arm)
                excess = error * error - shared.noise[0] * (1.0 + 1.0 / count)
                edges.learn(weight, self.precisions[n], excess, count)

    def learn(self, feedback: Feedback) -> bool:
        """From the cleaned losses. Returns whether a jump has made it start again."""
        shared, bank = self.shared, self.arms
        shared.now[0] += 1.0
        if self.silence.goes_on(feedback.losses):
            return False
        shared.age[0] += 1.0
        now, level, taken_out = shared.now[0], self.level.value(), self.level_taken_out()
        self.follow_level(feedback)
        jumped, surprises = -1, 0.0
        for n in range(len(feedback.arms)):
            arm, loss, precision = feedback.arm(n), self.losses[n], self.precisions[n]
            surprise = self.surprise(arm, loss - taken_out, precision)
            surprises += surprise
            if self.cusum.evidence(arm, surprise, loss) > shared.threshold[0]:
                jumped = n
            bank.add(arm, loss, precision, now, level)
            self.everything.add(0, loss, precision)
            shared.seen[0] += precision
        if len(feedback.arms):
            together = surprises / len(feedback.arms)
            if self.cusum.evidence(len(self.tests), together, 0.0) > shared.threshold[0]:
                jumped = max(jumped, 0)
        if jumped >= 0:
            self.begin_regime(feedback.arm(jumped), feedback.losses[jumped])
        return jumped >= 0

    def follow_level(self, feedback: Feedback) -> None:
        bank, levelled = self.arms, len(self.arms.speeds) - 1
        weights = errors = 0.0
        for n in range(len(feedback.arms)):
            arm, precision = feedback.arm(n), self.precisions[n]
            count = bank.counts[arm, levelled]
            weight = precision * count / (count + precision)
            weights += weight
            errors += weight * (self.losses[n] - bank.means[arm, levelled])
        self.level.add(errors, weights, self.shared.now[0])

    def surprise(self, arm: int, loss: float, precision: float) -> float:
        """The error of the prediction, in standard deviations. It also learns the arm's noise."""
        count, error = self.arms.confidence(arm, self.shared.now[0]), loss - self.arms.mean(arm)
        if count <= 0.0:
            return 0.0
        square = error * error * precision * count / (precision + count)
        self.squares[arm] += square
        self.tests[arm] += 1.0
        size = self.shared.varied[0] * math.sqrt(square / self.variances[arm])
        return math.copysign(min(size, self.cusum.params.clip), error)

    @not_inlined
    def begin_regime(self, jumped: int, loss: float) -> None:
        self.earlier.keep(self.arms, self.cusum, jumped, self.variances[jumped], self.shared.age[0])
        self.start_again(self.params.pooled)
        self.silence.begin(loss)
        self.shared.alarms[0] += 1.0

    @not_inlined
    def start_again(self, kept: float) -> None:
        """What it knew of the noise still counts for `kept` observations."""
        for arm in range(len(self.tests)):
            self.arms.set(arm, self.arms.mean(arm), 0.0)
            self.cusum.clear(arm)
            self.squares[arm] = self.tests[arm] = 0.0
        self.cusum.clear(len(self.tests))
        self.level.bank.set(0, 0.0, 0.0)
        self.arms.shorten_errors(kept)
        share = kept / max(self.everything.counts[0], kept)
        self.everything.counts[0] *= share
        self.everything.squares[0] *= share
        self.shared.age[0] = 0.0

    @not_inlined
    def review(self) -> None:
        """Pick the filters to follow, measure the noise, and recall earlier means that are back."""
        shared, bank, params = self.shared, self.arms, self.params
        shared.varied[0] = self.everything.squares[0] > _NO_SPREAD
        shared.overall[0] = 1.0
        if shared.varied[0]:
            shared.overall[0] = self.everything.squares[0] / self.everything.counts[0]
        if self.earlier.are_back(bank):
            shared.age[0] += self.earlier.restore(bank)
            shared.returns[0] += 1.0
            bank.forget_leads()  # They came from the interruption, not from drift.
        bank.pick()
        self.level.bank.pick()
        shared.noise[0] = noise = bank.noise(shared.overall[0])
        shared.threshold[0] = params.alarm + math.log(shared.seen[0] + 100.0)
        shared.cycle[0] = len(self.tests) * (shared.now[0] + 1.0) / (shared.seen[0] + 1.0)
        for arm in range(len(self.tests)):
            own = (self.squares[arm] + params.pooled * noise) / (self.tests[arm] + params.pooled)
            self.variances[arm] = max(own, params.least_variance * noise)
            if bank.speed() > 1e-3:  # An arm's errors are then mostly its drift while unseen.
                self.variances[arm] = noise


def new_tracker(setting: Setting, params: TrackerParams) -> Tracker:
    arms, shared, variances = setting.arms, cells(TrackerCells), zeros(setting.arms)
    shared.overall[0] = shared.noise[0] = shared.cycle[0] = 1.0
    variances.fill(1.0)
    return Tracker(
        usual=new_usual_range(params.outliers),
        edges=new_edge_noise(setting.graph.weights),
        arms=new_kalman_bank(arms, [*SPEEDS, 0], True, params.drift),
        level=new_shared_level(params.drift),
        cusum=new_cusum(arms + 1, params.cusum),
        earlier=new_earlier_means(arms),
        silence=new_silence(),
        everything=new_moments(1),
        squares=zeros(arms),
        tests=zeros(arms),
        variances=variances,
        losses=zeros(setting.most_revealed),
        precisions=zeros(setting.most_revealed),
        shared=shared,
        params=params,
    )

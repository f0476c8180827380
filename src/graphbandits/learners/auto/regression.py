"""What the arms' regressions expect of a context, through drift and a shared level."""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cell, cells, zeros
from graphbandits.core.protocol import Feedback
from graphbandits.core.rng import Rng
from graphbandits.core.search import smallest
from graphbandits.learners.auto.drift import DriftParams, SharedLevel, new_shared_level
from graphbandits.learners.auto.looks import Outlook, new_outlook
from graphbandits.learners.auto.pooling import (
    PooledRegressions,
    PoolingParams,
    new_pooled_regressions,
)
from graphbandits.learners.auto.posterior import ArmPosterior
from graphbandits.learners.auto.tracker import Tracker
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import Inputs, new_inputs
from graphbandits.learners.contextual.packed import add_scaled, dot

_MEMORY = 200.0  # Rounds over which the usual size of a hit is judged.


class ContextModelParams(NamedTuple):
    """The constants of the regressions' outlook."""

    # z's random part, as a share of that without features. The contexts add chance of their own.
    jitter: float = 0.35
    # The bet on drift. It grows fastest on a correlation of this size between errors and forecasts.
    stake: float = 0.15
    # Its log must reach this + ½ ln t. A false alarm costs little, since only part is forgotten.
    alarm: float = 3.0
    # The weight that earlier observations keep at an alarm. A large change raises several.
    kept: float = 0.35
    pooling: PoolingParams = PoolingParams()


class DriftTest(NamedTuple):
    """A bet that recent errors predict the next ones. As in a CUSUM test, its log stays above 0."""

    traces: Floats
    """Each arm's fading sum of error × inputs."""
    wealth: Floats
    square: Floats
    rounds: Floats

    def forecast(self, arm: int, row: Floats, size: int, error: float) -> float:
        """What the earlier errors said of this one."""
        trace = self.traces[arm]
        forecast = dot(trace, row, size)
        # With more inputs, more errors are needed to point anywhere, so the trace lasts longer.
        add_scaled(trace, trace, size, -1.0 / (10.0 + 8.0 * size))
        add_scaled(trace, row, size, error)
        return float(forecast)

    def bet(self, hits: float, variance: float, stake: float) -> None:
        """One bet a round allows for luck that the round's arms share.

        Between rare sales the errors are small and of one sign. So the hits' usual size is judged
        half by the `variance` that the noise should give them.
        """
        if not hits:
            return
        self.rounds[0] = min(self.rounds[0] + 1.0, _MEMORY)
        self.square[0] += (0.5 * (hits * hits + variance) - self.square[0]) / self.rounds[0]
        gain = stake * min(hits / math.sqrt(self.square[0] + 1e-300), 3.0)
        self.wealth[0] = max(self.wealth[0] + gain - 0.5 * gain * gain, 0.0)


class ContextModelCells(NamedTuple):
    """Losses are measured from the `origin`. `age` is the outcomes remembered."""

    origin: Floats
    has_origin: Floats
    age: Floats
    next_refit: Floats
    alarms: Floats


class ContextModel(NamedTuple):
    """The pooled regressions, and their hopeful view of the latest context."""

    inputs: Inputs
    pool: PooledRegressions
    level: SharedLevel
    drift: DriftTest
    outlook: Outlook
    now: ContextModelCells
    params: ContextModelParams

    @not_inlined
    def foresee(self, plain: ArmPosterior, rng: Rng) -> None:
        """Fill the outlook. Its boldness, and the looks that are owed, are as without features."""
        pool, outlook, size = self.pool, self.outlook, int(self.inputs.size[0])
        pool.ridges.predict(self.inputs.row, size)
        pool.ridges.find_variances(self.inputs.row, size)
        jitter = self.params.jitter * plain.survey.jitter[0]
        future = max(plain.survey.future[0], self.now.age[0])
        # With more weights to learn, more looks that teach nothing of the arm played are worth it.
        looks_for_one = size ** (1 / 3)
        for arm in range(len(pool.counts)):
            variance = max(pool.ridges.variances[arm], 1e-300)
            std = math.sqrt(pool.noise[0] * variance)
            # An arm that is often played may still be little known in this context.
            looks = min(pool.counts[arm], size / variance)
            mean, draw = pool.ridges.predictions[arm], rng.normal()
            outlook.counts[arm] = pool.counts[arm] / looks_for_one
            outlook.means[arm] = mean + 1e-5 * std * draw  # So rounding errors break no ties.
            outlook.widths[arm] = std * plain.boldness(future / (looks + 1.0))
            outlook.scores[arm] = mean - outlook.widths[arm] + jitter * std * draw
        urgent = smallest(outlook.means) - math.sqrt(plain.tracker.shared.overall[0])
        for arm in range(len(pool.counts)):
            if plain.revisits.is_owed(arm):
                outlook.scores[arm] = min(outlook.scores[arm], urgent)
        outlook.measure_optimism()

    @not_inlined
    def follow_up(self, feedback: Feedback, plain: ArmPosterior) -> None:
        """An arm that did better than expected in this context may be owed another look."""
        ridges, tracker = self.pool.ridges, plain.tracker
        ridges.predict(self.inputs.row, int(self.inputs.size[0]))
        best = smallest(ridges.predictions)
        for n in range(len(feedback.arms)):
            arm = feedback.arm(n)
            gap, gain = ridges.predictions[arm] - best, -self.error(arm, tracker.losses[n])
            precision = tracker.precisions[n] / self.pool.noise[0]
            plain.revisits.weigh(arm, tracker, gap, gain, precision)

    def error(self, arm: int, loss: float) -> float:
        fitted = dot(self.pool.ridges.weights[arm], self.inputs.row, int(self.inputs.size[0]))
        return float(loss - self.now.origin[0] - self.level.value() - fitted)

    @not_inlined
    def learn(self, feedback: Feedback, tracker: Tracker) -> None:
        """From the tracker's cleaned losses."""
        pool, row, size, now = self.pool, self.inputs.row, int(self.inputs.size[0]), self.now
        shared, level = tracker.shared, self.level.value()
        if len(feedback.arms) and not now.has_origin[0]:
            now.origin[0], now.has_origin[0] = tracker.losses[0], 1.0
        # Errors are in standard deviations, so that their products neither overflow nor vanish.
        unit = math.sqrt(shared.overall[0])
        errors = weights = hits = forecasts = 0.0
        for n in range(len(feedback.arms)):
            arm, loss, precision = (
                feedback.arm(n),
                tracker.losses[n],
                tracker.precisions[n],
            )
            weight = precision * pool.counts[arm] / (pool.counts[arm] + size)
            errors += weight * (self.error(arm, loss) + level)
            weights += weight
            error = pool.learn(arm, row, size, loss - now.origin[0] - level, precision) / unit
            forecast = self.drift.forecast(arm, row, size, error * shared.varied[0])
            hits += forecast * error
            forecasts += forecast * forecast
        self.level.add(errors, weights, shared.now[0])
        self.drift.bet(hits, forecasts * pool.noise[0] / shared.overall[0], self.params.stake)
        now.age[0] += 1.0
        if self.drift.wealth[0] > self.params.alarm + 0.5 * math.log(shared.now[0]):
            self.forget(self.params.kept)
            # The change may have been in a feature's unit, which only a new scale can undo.
            self.inputs.encoder.forget(self.params.kept**2)
            now.alarms[0] += 1.0
        if now.age[0] >= now.next_refit[0] and shared.varied[0]:
            pool.refit(size, shared.overall[0])
            self.level.bank.pick()
            now.next_refit[0] = now.age[0] + min(0.1 * now.age[0], 100 + 8 * len(pool.counts))

    def is_fitted(self) -> bool:
        return bool(self.pool.noise[0] > 0.0)

    def start_again(self) -> None:
        self.forget(0.0)
        self.level.bank.set(0, 0.0, 0.0)
        self.level.bank.forget_leads()
        self.now.has_origin[0] = self.pool.noise[0] = 0.0
        self.pool.common[0] = 0.0

    @not_inlined
    def forget(self, kept: float) -> None:
        self.pool.forget(int(self.inputs.size[0]), kept)
        self.drift.wealth[0] = self.now.next_refit[0] = 0.0
        self.now.age[0] *= kept


def new_context_model(setting: Setting, params: ContextModelParams) -> ContextModel:
    arms, inputs = setting.arms, new_inputs(setting, curved=True)
    return ContextModel(
        inputs=inputs,
        pool=new_pooled_regressions(arms, inputs, setting.features, params.pooling),
        level=new_shared_level(DriftParams()),
        drift=DriftTest(zeros((arms, len(inputs.row))), cell(), cell(), cell()),
        outlook=new_outlook(arms),
        now=cells(ContextModelCells),
        params=params,
    )

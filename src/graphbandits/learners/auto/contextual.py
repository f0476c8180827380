"""`Auto` on a graph with features: pooled regressions, which decide while they predict well.

The featureless `Auto` learns alongside, and decides the rest of the time.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cell, cells, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.search import smallest
from graphbandits.core.validation import listed
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.cleaning import KINDS
from graphbandits.learners.auto.graph import (
    GraphAutoParams,
    GraphAutoState,
    graph_explanation,
    new_graph_state,
)
from graphbandits.learners.auto.pooling import (
    PooledRegressions,
    PoolingParams,
    new_pooled_regressions,
)
from graphbandits.learners.auto.posterior import SharedEstimates
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import CALENDAR, Inputs, input_notes, new_inputs
from graphbandits.learners.contextual.packed import add_scaled, dot


class ContextualAutoParams(NamedTuple):
    """The constants of `ContextualAuto`."""

    memory: float = 200.0  # Rounds over which the usual size of a hit is judged.
    # z² = a + b ln(1 + c × fair share / count).
    least_boldness: float = 0.25
    boldness: float = 0.7
    neglect: float = 0.04
    jitter: float = 0.25  # The standard deviation of the random part of z.
    # Looks that teach nothing of the arm played stop at (this × t × noise/cost)^(2/3).
    looks: float = 0.4
    least_looks: float = 0.5  # A leader that does not reveal itself is seen this × √t times.
    trials: float = 3.0  # Features that seem useless still decide with a probability of this/√t.
    use_stake: float = 0.25
    grace: float = 150.0
    use_growth: float = 0.8
    most_credit: float = 8.0
    drift_stake: float = 0.15
    drift_bar: float = 3.0
    kept: float = 0.35
    pooling: PoolingParams = PoolingParams()
    graph: GraphAutoParams = GraphAutoParams()


class Evidence(NamedTuple):
    """A bet on each round's hit, a sum of forecast × error. Its log wealth is kept from falling
    below 0, as in a CUSUM test. One bet a round allows for luck that the round's arms share."""

    wealth: Floats
    square: Floats
    rounds: Floats
    stake: float
    params: ContextualAutoParams

    def add(self, hit: float) -> None:
        if not hit:
            return
        self.rounds[0] = min(self.rounds[0] + 1.0, self.params.memory)
        self.square[0] += (hit * hit - self.square[0]) / self.rounds[0]
        gain = self.stake * min(max(hit / math.sqrt(self.square[0] + 1e-300), -3.0), 3.0)
        self.wealth[0] = max(self.wealth[0] + gain - 0.5 * gain * gain, 0.0)


def new_evidence(stake: float, params: ContextualAutoParams) -> Evidence:
    return Evidence(cell(), cell(), cell(), stake, params=params)


_SIGNAL = KINDS["signal"]
_NO_SPREAD = 1e-250


class LossTotals(NamedTuple):
    """Losses are measured from the first, the `origin`. `age` is the outcomes remembered."""

    origin: Floats
    seen: Floats
    mean: Floats
    squares: Floats
    age: Floats
    next_refit: Floats
    alarms: Floats


class ContextualAutoState(NamedTuple):
    """A run of `ContextualAuto`."""

    plain: GraphAutoState
    guide: GraphAutoState
    """The same, but with the regressions' view of this round. It finds the cheapest look."""
    inputs: Inputs
    pool: PooledRegressions
    use: Evidence
    """That features predict what the arms' means miss."""
    drift: Evidence
    """That the regressions' recent errors predict their next ones."""
    traces: Floats
    """Each arm's fading sum of error × inputs."""
    totals: LossTotals
    params: ContextualAutoParams

    def choose(self, turn: Turn) -> int:
        size, arm = self.inputs.read(turn), self.plain.choose(turn)
        is_trial = turn.rng.uniform() * math.sqrt(turn.t) < self.params.trials and self.has_varied()
        if self.is_useful() or (is_trial and not self.plain.monitor.has_given_up()):
            turn.report(math.nan)  # Whatever the featureless fallback reported no longer holds.
            self.score(turn, size)
            return self.best_look(turn, size)
        return arm

    def has_varied(self) -> bool:
        return bool(self.totals.squares[0] > _NO_SPREAD)

    def is_useful(self) -> bool:
        return self.has_varied() and bool(self.use.wealth[0] > self.bar())

    def bar(self) -> float:
        """The evidence that features need. In the first rounds they need none."""
        return self.params.use_growth * math.log(
            (1.0 + self.plain.posterior.shared.now[0]) / self.params.grace
        )

    @not_inlined
    def score(self, turn: Turn, size: int) -> None:
        pool, view, seen = self.pool, self.guide.posterior, self.totals.seen[0]
        shared, arms = self.plain.posterior.shared, len(view.scores)
        pool.ridges.predict(self.inputs.row, size)
        pool.ridges.find_variances(self.inputs.row, size)
        neglect = self.params.neglect * self.totals.age[0] / min(shared.cycle[0], arms)
        shake = self.params.jitter * math.sqrt((seen + 1.0) / (seen + 3.0 * arms))
        for arm in range(arms):
            std = math.sqrt(pool.noise[0] * max(pool.ridges.variances[arm], 0.0))
            growth = math.log(1.0 + neglect / (pool.counts[arm] + 1.0))
            noise_draw = std * turn.rng.normal()
            view.means[arm] += 1e-5 * noise_draw  # So rounding errors break no ties.
            view.widths[arm] = std * math.sqrt(
                self.params.least_boldness + self.params.boldness * growth
            )
            view.scores[arm] = view.means[arm] - view.widths[arm] + shake * noise_draw
        best, hope = smallest(view.means), 0.0
        for arm in range(arms):
            hope += max(best - view.scores[arm], 0.0)
        view.shared.optimism[0] = hope / arms
        view.shared.noise[0], view.shared.overall[0] = shared.noise[0], shared.overall[0]

    @not_inlined
    def best_look(self, turn: Turn, size: int) -> int:
        guide, view, age = self.guide, self.guide.posterior, self.totals.age[0]
        leader = turn.available.lowest(view.means, turn.rng)[0]
        best, is_blind = view.means[leader], not guide.sees_itself(leader, turn)
        view.scores[leader] = best + view.widths[leader] if is_blind else view.scores[leader]
        target = turn.available.lowest(view.scores, turn.rng)[0]
        is_due = is_blind and self.pool.counts[leader] < self.params.least_looks * math.sqrt(age)
        if target == leader and not is_due:
            return leader
        hope = max(best - view.scores[target], 0.0) + 1e-3 * view.widths[target]
        if is_due or (is_blind and view.widths[leader] > view.widths[target]):
            target = leader
        arm = guide.revealer_of(target, best, hope, turn)
        cost = self.pool.counts[target] ** 1.5 * (view.means[arm] - best)
        is_cheap = is_due or cost <= self.params.looks * age * math.sqrt(size * self.pool.noise[0])
        return arm if is_cheap or guide.sees_itself(target, turn) else leader

    def update(self, feedback: Feedback) -> None:
        size, totals = self.inputs.recall(feedback.notes), self.totals
        self.learn(feedback, size)
        self.plain.update(feedback)
        totals.age[0] += 1.0
        if self.drift.wealth[0] > self.params.drift_bar + 0.5 * math.log(
            self.plain.posterior.shared.now[0]
        ):
            self.pool.forget(size, self.params.kept)
            self.drift.wealth[0] = totals.next_refit[0] = 0.0
            totals.age[0] *= self.params.kept
            totals.alarms[0] += 1.0
        if totals.age[0] >= totals.next_refit[0] and self.has_varied():
            self.pool.refit(size, totals.squares[0] / totals.seen[0])
            totals.next_refit[0] = totals.age[0] + min(
                0.1 * totals.age[0], 100 + 8 * len(self.traces)
            )

    @not_inlined
    def learn(self, feedback: Feedback, size: int) -> None:
        totals, row, pool, useful, drifting = self.totals, self.inputs.row, self.pool, 0.0, 0.0
        for n in range(len(feedback.arms)):
            arm, (loss, precision_share) = int(feedback.arms[n]), self.cleaned(feedback, n)
            self.tally(loss, precision_share)
            # Errors are in standard deviations, so that their products neither overflow nor vanish.
            unit = math.sqrt(totals.squares[0] / totals.seen[0]) if self.has_varied() else 1.0
            if pool.counts[arm] > 0.0:
                effect = dot(pool.ridges.weights[arm, 1:], row[1:], size - 1) / unit
                useful += (
                    precision_share * effect * (loss - self.plain.posterior.kalman.mean(arm)) / unit
                )
            error = pool.learn(arm, row, size, loss - totals.origin[0], precision_share) / unit
            trace = self.traces[arm]
            drifting += error * dot(trace, row, size)
            add_scaled(trace, trace, size, -1.0 / (10.0 + 8.0 * size))
            add_scaled(trace, row, size, error)
        self.use.add(useful)
        self.use.wealth[0] = min(self.use.wealth[0], self.bar() + self.params.most_credit)
        self.drift.add(drifting)

    def cleaned(self, feedback: Feedback, n: int) -> tuple[float, float]:
        """A loss and its worth. The featureless cleaning would take features' effects for luck."""
        cleaner, posterior, loss = self.plain.cleaner, self.plain.posterior, feedback.losses[n]
        if cleaner.kind >= _SIGNAL:
            weight = feedback.weights[n]
            loss /= max(weight, 1e-15) if cleaner.kind == _SIGNAL else 1.0
            precision_share = cleaner.precision_share(weight, posterior.shared)
            if precision_share < 1.0:
                return loss, max(precision_share, 1e-30)
        return cleaner.within_reach(loss, posterior), 1.0

    def tally(self, loss: float, precision_share: float) -> None:
        totals = self.totals
        if not totals.seen[0]:
            totals.origin[0] = totals.mean[0] = loss
        totals.seen[0] += precision_share
        distance = loss - totals.mean[0]
        totals.mean[0] += precision_share * distance / totals.seen[0]
        totals.squares[0] += precision_share * distance * (loss - totals.mean[0])


def new_contextual_state(setting: Setting, params: ContextualAutoParams) -> ContextualAutoState:
    arms, inputs, plain = (
        setting.arms,
        new_inputs(setting, curved=True),
        new_graph_state(setting, params.graph),
    )
    pool = new_pooled_regressions(arms, inputs, setting.features, params.pooling)
    view = plain.posterior._replace(
        means=pool.ridges.predictions,
        widths=zeros(arms),
        scores=zeros(arms),
        shared=cells(SharedEstimates),
    )
    return ContextualAutoState(
        plain=plain,
        guide=plain._replace(posterior=view),
        inputs=inputs,
        pool=pool,
        use=new_evidence(params.use_stake, params),
        drift=new_evidence(params.drift_stake, params),
        traces=zeros((arms, len(inputs.row))),
        totals=cells(LossTotals),
        params=params,
    )


def contextual_explanation(state: ContextualAutoState, setting: Setting) -> str:
    if not state.is_useful():
        plain = graph_explanation(state.plain, setting)
        return f"The features have not been seen to predict the losses. {plain}"
    pool, features = state.pool, setting.features
    seen = pool.counts > 0
    weights = pool.ridges.weights[seen, : state.inputs.size[0]]
    variances = np.var(weights, axis=0)
    effects = np.bincount(state.inputs.columns(), variances[1:], features + len(CALENDAR))
    names = [*setting.feature_names, *range(len(setting.feature_names), features), *CALENDAR]
    ranked = [names[n] for n in np.argsort(-effects)[:3] if effects[n] > 0.1 * effects.max()]
    said = ["Auto predicts each arm's loss from the features, and tries any that may well be best."]
    if ranked:
        said.append(f"The arms differ most in how they depend on {listed(ranked)}.")
    if alarms := state.totals.alarms[0]:
        said.append(f"Drift made it forget part of what it knew: {alarms:,.0f} times.")
    return " ".join(said)


@dataclass(frozen=True)
class ContextualAuto(AutoLearner):
    """`Auto` on a graph with features."""

    params: ContextualAutoParams = field(default_factory=ContextualAutoParams)

    def start(self, setting: Setting) -> State:
        return new_contextual_state(setting, self.params)

    def notes(self, setting: Setting) -> int:
        return input_notes(setting, curved=True)

    def explain(self, setting: Setting, state: Any) -> str:
        return contextual_explanation(state, setting)

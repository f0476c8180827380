"""`Auto` on a graph with features: pooled regressions, which decide while they predict well.

The featureless `Auto` learns alongside, and decides the rest of the time.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.compile import apart
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import lowest, smallest
from graphbandits.learners.auto.beliefs import CYCLE, HOPE, NOISE, NOW, OVERALL, VARIED
from graphbandits.learners.auto.explanation import sentences
from graphbandits.learners.auto.sampler import SamplerState, new_sampler_state
from graphbandits.learners.base import Setting
from graphbandits.core.validate import listed
from graphbandits.learners.contextual.encoder import CALENDAR
from graphbandits.learners.contextual.evidence import Evidence, new_evidence
from graphbandits.learners.contextual.inputs import Inputs, input_notes, new_inputs
from graphbandits.learners.contextual.packed import add_scaled, dot
from graphbandits.learners.contextual.pool import Pool, new_pool

import numpy as np
KNOBS = np.array([1.0, 1.5, 1.0, 0.4, 0.7, 0.04, 0.3, 0.4, 2.0, 0.5, 0.4, 0.25, 0.15, 2.0, 8.0, -2.0, 0.55, 0.0, 0.5])

_ORIGIN, _SEEN, _MEAN, _SQUARES, _AGE, _NEXT_REFIT, ALARMS, IS_USED = range(8)  # In `totals`.


class FeaturedState(NamedTuple):
    plain: SamplerState
    guide: SamplerState
    """The same, but with the regressions' view of this round. It finds the cheapest look."""
    inputs: Inputs
    pool: Pool
    use: Evidence
    """That features predict what the arms' means miss."""
    drift: Evidence
    """That the regressions' recent errors predict their next ones."""
    traces: Floats
    """Each arm's fading sum of error × inputs."""
    totals: Floats
    """Losses are measured from the first, `_ORIGIN`. `_AGE` counts outcomes since an alarm."""

    def choose(self, turn: Turn) -> int:
        size, arm = self.inputs.read(turn), self.plain.choose(turn)
        knobs = self.pool.knobs
        is_trial = turn.rng.uniform() * math.sqrt(turn.t) < knobs[13] and not self.plain.watch.has_given_up()
        self.totals[IS_USED] = self.is_useful() or is_trial
        if self.totals[IS_USED] and self.totals[_SQUARES] > 1e-250:
            self.score(turn, size)
            return self.best_look(turn, size)
        return arm

    def is_useful(self) -> bool:
        return bool(self.use.wealth[0] > self.bar())

    def bar(self) -> float:
        return self.pool.knobs[15] + self.pool.knobs[16] * math.log(1.0 + self.plain.beliefs.shared[NOW])

    @apart
    def score(self, turn: Turn, size: int) -> None:
        pool, ridges, view, knobs = self.pool, self.pool.ridges, self.guide.beliefs, self.pool.knobs
        shared, arms = self.plain.beliefs.shared, len(view.scores)
        ridges.predict(self.inputs.row, size)
        ridges.doubt(self.inputs.row, size)
        neglect, hope = knobs[5] * self.totals[_AGE] / min(shared[CYCLE], arms), 0.0
        shake = knobs[6] * math.sqrt((self.totals[_SEEN] + 1.0) / (self.totals[_SEEN] + 3.0 * arms))
        for arm in range(arms):
            variance = max(ridges.variances[arm], 0.0)
            doubt = math.sqrt(pool.noise[0] * variance)
            boldness = knobs[3] + knobs[4] * math.log(1.0 + neglect / (pool.counts[arm] + 1.0))
            luck = doubt * turn.rng.normal()
            view.centres[arm] += 1e-5 * luck  # So rounding errors break no ties.
            view.reaches[arm] = doubt * math.sqrt(boldness)
            view.scores[arm] = view.centres[arm] - view.reaches[arm] + shake * luck
        best = smallest(view.centres)
        for arm in range(arms):
            hope += max(best - view.scores[arm], 0.0)
        view.shared[HOPE] = hope / arms
        view.shared[NOISE], view.shared[OVERALL] = shared[NOISE], shared[OVERALL]

    @apart
    def best_look(self, turn: Turn, size: int) -> int:
        guide, view = self.guide, self.guide.beliefs
        leader = lowest(view.centres, turn.rng)[0]
        best, is_blind = view.centres[leader], not guide.sees_itself(leader, turn)
        view.scores[leader] = best + view.reaches[leader] if is_blind else view.scores[leader]
        target = lowest(view.scores, turn.rng)[0]
        if is_blind and self.pool.counts[leader] < self.pool.knobs[18] * math.sqrt(self.totals[_AGE]):
            return guide.revealer_of(leader, best, view.reaches[leader], turn)
        if target == leader:
            return leader
        hope = max(best - view.scores[target], 0.0) + 1e-3 * view.reaches[target]
        target = leader if is_blind and view.reaches[leader] > view.reaches[target] else target
        arm = guide.revealer_of(target, best, hope, turn)
        cost = self.pool.counts[target] ** 1.5 * (view.centres[arm] - best)
        budget = self.pool.knobs[7] * self.totals[_AGE] * math.sqrt(size * self.pool.noise[0])
        return arm if guide.sees_itself(target, turn) or cost <= budget else leader

    def update(self, feedback: Feedback) -> None:
        totals, plain, knobs = self.totals, self.plain, self.pool.knobs
        size, row = self.inputs.recall(feedback.notes), self.inputs.row
        extremes, useful, drifting = plain.beliefs.extremes, 0.0, 0.0
        reach = 3.0 * (extremes.highest() - extremes.lowest())
        reach = reach if reach > 0.0 and totals[_SEEN] > 30.0 else math.inf
        for n in range(len(feedback.arms)):
            arm, loss, worth = int(feedback.arms[n]), feedback.losses[n], 1.0
            if plain.cleaner.kind > 1 and len(feedback.weights):
                weight = feedback.weights[n]
                loss /= max(weight, 1e-15) if plain.cleaner.kind == 2 else 1.0
                worth = plain.cleaner.worth(weight, plain.beliefs.shared) if totals[_SEEN] else 1.0
            if worth == 1.0 and reach < math.inf:
                loss = min(max(loss, extremes.lowest() - reach), extremes.highest() + reach)
            self.count(loss, worth)
            unit = math.sqrt(totals[_SQUARES] / totals[_SEEN] + 1e-300)
            if self.pool.counts[arm] > 0.0:
                effect = dot(self.pool.ridges.weights[arm, 1:], row[1:], size - 1) / unit
                useful += worth * effect * (loss - plain.beliefs.filters.mean(arm)) / unit
            error = self.pool.learn(arm, row, size, loss - totals[_ORIGIN], worth) / unit
            trace = self.traces[arm]
            drifting += error * dot(trace, row, size)
            add_scaled(trace, trace, size, -1.0 / (10.0 + knobs[14] * size))
            add_scaled(trace, row, size, error)
        plain.update(feedback)
        self.use.add(useful)
        self.use.wealth[0] = min(self.use.wealth[0], self.bar() + 8.0)
        self.drift.add(drifting)
        totals[_AGE] += 1.0
        if self.drift.wealth[0] > knobs[8] + knobs[9] * math.log(plain.beliefs.shared[NOW]):
            self.pool.forget(size, knobs[10])
            self.drift.wealth[0] *= knobs[17]
            totals[_NEXT_REFIT] = 0.0
            totals[_AGE] *= knobs[10]
            totals[ALARMS] += 1.0
        if totals[_AGE] >= totals[_NEXT_REFIT] and totals[_SQUARES] > 1e-250:
            self.pool.refit(size, totals[_SQUARES] / totals[_SEEN])
            totals[_NEXT_REFIT] = totals[_AGE] + min(0.1 * totals[_AGE], 100 + 8 * len(self.traces))

    def count(self, loss: float, worth: float) -> None:
        totals = self.totals
        if not totals[_SEEN]:
            totals[_ORIGIN] = totals[_MEAN] = loss
        totals[_SEEN] += worth
        distance = loss - totals[_MEAN]
        totals[_MEAN] += worth * distance / totals[_SEEN]
        totals[_SQUARES] += worth * distance * (loss - totals[_MEAN])


def featured_notes(setting: Setting) -> int:
    return input_notes(setting, curved=True)


def new_featured_state(setting: Setting) -> FeaturedState:
    arms, inputs, plain = setting.arms, new_inputs(setting, curved=True), new_sampler_state(setting)
    knobs = KNOBS.copy()
    pool = new_pool(arms, inputs, setting.features, knobs)
    view = plain.beliefs._replace(
        centres=pool.ridges.centres,
        reaches=zeros(arms),
        scores=zeros(arms),
        shared=zeros(len(plain.beliefs.shared)),
    )
    return FeaturedState(
        plain=plain,
        guide=plain._replace(beliefs=view),
        inputs=inputs,
        pool=pool,
        use=new_evidence(float(knobs[11])),
        drift=new_evidence(float(knobs[12])),
        traces=zeros((arms, len(inputs.row))),
        totals=zeros(8),
    )


def featured_explanation(state: FeaturedState, setting: Setting) -> str:
    if not state.is_useful() or not state.plain.beliefs.shared[VARIED]:
        plain = " ".join(sentences(state.plain, setting.graph))
        return f"The features have not been seen to predict the losses. {plain}"
    pool, features = state.pool, setting.features
    seen = pool.counts > 0
    weights = pool.ridges.weights[seen, : state.inputs.size[0]]
    variances = np.var(weights, axis=0) if seen.any() else np.zeros(weights.shape[1])
    effects = np.bincount(state.inputs.columns(), variances[1:], features + len(CALENDAR))
    names = [*setting.feature_names, *(setting.problem.terms if setting.problem else ())]
    names = [*(names if len(names) == features else range(features)), *CALENDAR]
    ranked = [names[n] for n in np.argsort(-effects)[:3] if effects[n] > 0.1 * effects.max()]
    said = ["Auto predicts each arm's loss from the features, and tries any that may well be best."]
    if ranked:
        said.append(f"The arms differ most in how they depend on {listed(ranked)}.")
    if alarms := state.totals[ALARMS]:
        said.append(f"Drift made it forget part of what it knew: {alarms:,.0f} times.")
    return " ".join(said)

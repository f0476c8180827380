"""The posterior of each arm's mean loss, and a hopeful score drawn from it.

The prior of the means is learnt from all the arms together. A score is refreshed when its arm is
seen or picked, and all of them in a survey every K/4 rounds or so. So a round costs what it
reveals, apart from two searches for a minimum.
"""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cells
from graphbandits.core.protocol import Feedback
from graphbandits.core.rng import Rng
from graphbandits.core.search import smallest
from graphbandits.learners.auto.fatigue import Fatigue, new_fatigue
from graphbandits.learners.auto.looks import Outlook, new_outlook
from graphbandits.learners.auto.revisits import RevisitParams, Revisits, new_revisits
from graphbandits.learners.auto.tracker import Tracker, TrackerParams, new_tracker
from graphbandits.learners.base import Setting


class PosteriorParams(NamedTuple):
    """The constants of the arms' posterior."""

    # In z² = ln(1 + this × looks to come / looks so far). More suits few arms, and less many.
    optimism: float = 0.1
    # z's random part has a deviation of this/K^(1/4). That is near Thompson sampling's for few
    # arms, where one wrong choice costs most. Among many, some arm would always be lucky.
    jitter: float = 1.25
    # The prior counts for at most this many observations at first, in case one arm is unlike all.
    prior_weight: float = 20.0
    # And for this many more with each observation of every arm, as smaller gaps come to matter.
    prior_growth: float = 0.15
    # The best arm lies at most this many of the prior's deviations from its mean. Real means have
    # a longer tail than a normal law, under which no little-known arm could be as good.
    reach: float = 2.0
    # Standard errors. It is tested at every survey, so the bar is above the usual 3.
    fatigue_evidence: float = 3.5
    revisits: RevisitParams = RevisitParams()
    tracker: TrackerParams = TrackerParams()


class SurveyCells(NamedTuple):
    """What the last survey of all the arms found."""

    prior_mean: Floats
    prior_share: Floats
    """The prior's variance, as a share of that of all losses."""
    best: Floats
    urgent: Floats
    """The score of an arm that is owed a look."""
    jitter: Floats
    future: Floats
    """The rounds to come. Without a horizon, as many are expected as it remembers."""


class ArmPosterior(NamedTuple):
    """A normal posterior of each arm's mean loss, with its score."""

    tracker: Tracker
    revisits: Revisits
    fatigue: Fatigue
    outlook: Outlook
    survey: SurveyCells
    horizon: int
    floor: float
    """The lowest loss that there can be."""
    params: PosteriorParams

    def refresh(self, arm: int, rng: Rng) -> None:
        tracker, survey, outlook = self.tracker, self.survey, self.outlook
        bank, shared = tracker.arms, tracker.shared
        count, variance = bank.confidence(arm, shared.now[0]), tracker.variances[arm]
        between = survey.prior_share[0] * shared.overall[0]
        weight = between * count / (between * count + variance)
        mean = survey.prior_mean[0] + weight * (bank.mean(arm) - survey.prior_mean[0])
        mean += self.fatigue.charged[arm]
        # Looks that await their outcome count as made, with outcomes drawn at random. Otherwise a
        # batch would all go to one arm.
        looks = count + self.revisits.awaited(arm)
        left = between / (1.0 + looks * (between / variance))
        settled = max((1.0 - weight) * between - left, 0.0)
        std, draw = math.sqrt(left), rng.normal()
        outlook.counts[arm] = count
        outlook.means[arm] = mean + 1e-5 * std * draw  # So rounding errors break no ties.
        outlook.widths[arm] = std * self.boldness(survey.future[0] / (count + 1.0))
        hope = outlook.widths[arm] - math.sqrt(survey.jitter[0] ** 2 * left + settled) * draw
        room = mean + tracker.level_taken_out() - self.floor
        if hope > 0.0 and room > 0.0:  # Hope fades toward the floor, as a coin's KL bound does.
            hope /= math.sqrt(1.0 + (hope / room) ** 2)
        outlook.scores[arm] = mean - hope
        if self.revisits.is_owed(arm):
            outlook.scores[arm] = min(outlook.scores[arm], survey.urgent[0])

    def boldness(self, future: float) -> float:
        """A width in standard deviations. `future` is the rounds to come for each look so far."""
        return math.sqrt(math.log(1.0 + self.params.optimism * future / self.tracker.cycle()))

    def charge_fatigue(self) -> None:
        for arm in range(len(self.outlook.means)):
            rise = self.fatigue.charge(arm, self.tracker.shared.now[0])
            self.outlook.means[arm] += rise
            self.outlook.scores[arm] += rise

    def error(self, arm: int, loss: float) -> float:
        return float(loss - self.tracker.level_taken_out() - self.outlook.means[arm])

    def observe(self, feedback: Feedback, follows_up: bool) -> bool:
        """The tracker has cleaned the losses. Returns whether they showed a jump.

        If it `follows_up`, an arm that did better than expected may be owed another look.
        """
        tracker, now = self.tracker, self.tracker.shared.now[0] + 1.0
        for n in range(len(feedback.arms) if tracker.shared.varied[0] else 0):
            arm = feedback.arm(n)
            error, precision = self.error(arm, tracker.losses[n]), tracker.precisions[n]
            count = tracker.arms.counts[arm, 0]
            self.fatigue.observe(arm, precision * (error + self.fatigue.charged[arm]), count, now)
            if follows_up:
                gap = self.outlook.means[arm] - self.survey.best[0]
                self.revisits.weigh(arm, tracker, gap, -error, precision / tracker.variances[arm])
        self.fatigue.played_at[feedback.played] = now
        return tracker.learn(feedback)

    @not_inlined
    def survey_arms(self, rng: Rng) -> None:
        tracker, survey, arms = self.tracker, self.survey, len(self.outlook.means)
        shared = tracker.shared
        tracker.review()
        left = self.horizon - shared.now[0]
        survey.future[0] = left if left > 0.0 else shared.age[0] + 1.0
        # While most arms are unseen, the luckiest of them would always look better than a good one.
        looks_each = (shared.age[0] + 1.0) / tracker.cycle()
        survey.jitter[0] = self.params.jitter * math.sqrt(
            looks_each / (looks_each + 3.0) / math.sqrt(arms)
        )
        was_tiring = self.fatigue.slope() > 0.0
        self.fatigue.judge(shared.noise[0])
        if was_tiring:
            self.charge_fatigue()
        self.learn_prior(self.params.prior_growth * looks_each)
        survey.urgent[0] = survey.best[0] - math.sqrt(shared.overall[0])
        self.revisits.plan(tracker, survey.best[0], self.floor, self.horizon, rng)
        for arm in range(arms):
            self.refresh(arm, rng)
        survey.best[0] = smallest(self.outlook.means)
        self.outlook.measure_optimism()

    def learn_prior(self, growth: float) -> None:
        """One step of the method of moments, with each arm weighted by how well it is known.

        It also makes a first guess at the best mean.
        """
        tracker, survey = self.tracker, self.survey
        bank, shared, origin = tracker.arms, tracker.shared, tracker.everything.means[0]
        noise, overall = shared.noise[0], shared.overall[0]
        least = noise / (self.params.prior_weight + growth)
        between = min(max(survey.prior_share[0] * overall, least), overall)
        weights = offsets = squared_weights = squared_offsets = squares = 0.0
        survey.best[0] = origin
        for arm in range(len(self.outlook.means)):
            count, offset = bank.confidence(arm, shared.now[0]), bank.mean(arm) - origin
            if count > 0.0:
                weight = between * count / (between * count + noise)
                survey.best[0] = min(survey.best[0], origin + weight * offset)
                weights += weight
                offsets += weight * offset
                squared_weights += weight * weight
                squared_offsets += weight * weight * offset
                squares += weight * weight * (offset * offset - noise / count)
        offset = offsets / max(weights, 1e-300)
        squares += offset * (offset * squared_weights - 2.0 * squared_offsets)
        survey.prior_mean[0] = origin + offset
        # One more arm is imagined, whose distance is guessed from the spread of all losses.
        guess = 0.5 * (max(overall - noise, 0.0) + noise / (1.0 + growth))
        least = max(least, ((survey.prior_mean[0] - survey.best[0]) / self.params.reach) ** 2)
        survey.prior_share[0] = max((squares + guess) / (squared_weights + 1.0), least) / overall


def new_arm_posterior(setting: Setting, params: PosteriorParams) -> ArmPosterior:
    return ArmPosterior(
        tracker=new_tracker(setting, params.tracker),
        revisits=new_revisits(setting.arms, params.revisits),
        fatigue=new_fatigue(setting.arms, params.fatigue_evidence),
        outlook=new_outlook(setting.arms),
        survey=cells(SurveyCells),
        horizon=setting.horizon or 0,
        floor=0.0 if setting.has_range else -math.inf,
        params=params,
    )

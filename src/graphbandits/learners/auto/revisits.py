"""The looks that arms are owed whatever the model says of them, and those that are awaited."""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, cell, zeros
from graphbandits.core.exp import exp
from graphbandits.core.protocol import Feedback
from graphbandits.core.rng import Rng
from graphbandits.learners.auto.tracker import Tracker

_MOST_ODDS = 20.0  # So a few ordinary losses end the looks that one lucky loss began.


class RevisitParams(NamedTuple):
    """The constants of the looks that are owed."""

    # An arm is revisited after about this × √(αt) rounds, in case it has improved. The cost is of
    # the order of √(αT), like that of missing the improvement for one wait.
    wait: float = 30.0
    # By round t, this + √t arms have been seen, since a prior learnt from fewer may mislead.
    first_arms: float = 4.0
    # An arm that has shown only the worst loss gets this × (t/α)^(1/3) looks, in case it pays
    # rarely but well. Its losses show no noise, so nothing else would give it a second chance.
    second_chances: float = 3.0
    # The looks owed after a gain so large that it was clipped. If it was no typo and comes one time
    # in ten, these nearly always show another.
    after_windfall: float = 40.0


class Revisits(NamedTuple):
    """Keeps a wrong model from shutting an arm out for good."""

    owed: Floats
    patience: Floats
    """The odds at which each arm is next revisited, or 0 until they are drawn."""
    odds: Floats
    """That an arm had overtaken the best one when it was last seen."""
    wait: Floats
    """The rounds unseen in which the odds rise by 1."""
    asked: Floats
    """The looks at each arm whose outcomes have not come."""
    asked_at: Floats
    answered: Floats
    """The latest decision that has had its outcome."""
    params: RevisitParams

    def awaited(self, arm: int) -> float:
        """Once a later decision has been answered, a look is no longer waited for."""
        return float(self.asked[arm]) if self.asked_at[arm] > self.answered[0] else 0.0

    def is_owed(self, arm: int) -> bool:
        return bool(self.awaited(arm) < self.owed[arm])

    def ask(self, arm: int, t: int) -> None:
        self.asked[arm] = self.awaited(arm) + 1.0
        self.asked_at[arm] = t

    def answer(self, feedback: Feedback, tracker: Tracker) -> None:
        """The tracker has cleaned the losses."""
        self.answered[0] = max(self.answered[0], feedback.t)
        for n in range(len(feedback.arms)):
            arm = feedback.arm(n)
            self.asked[arm] = max(self.asked[arm] - 1.0, 0.0)
            self.owed[arm] = max(self.owed[arm] - 1.0, 0.0)
            if feedback.losses[n] < tracker.losses[n] and not tracker.edges.is_noisy():
                self.owed[arm] += self.params.after_windfall

    def odds_now(self, arm: int, tracker: Tracker) -> float:
        unseen = tracker.shared.now[0] - tracker.arms.seen_at[arm]
        return float(self.odds[arm] + unseen / self.wait[0])

    def weigh(self, arm: int, tracker: Tracker, gap: float, gain: float, precision: float) -> None:
        """Shiryaev's (1963) test that the arm has made up its `gap` to the best one.

        `gain` is how much better than expected its loss was, and `precision` is 1 over that loss's
        variance. Gains of less than one standard deviation are left to the filters.
        """
        odds = self.odds_now(arm, tracker)
        if gap <= 0.0 or odds < 1e-4 or not tracker.arms.counts[arm, 0]:
            self.odds[arm] = 0.0
            return
        per_std = math.sqrt(precision)
        shift = max(gap * per_std, 1.0)
        evidence = shift * (gain * per_std - 0.5 * shift)
        self.odds[arm] = min(odds * exp(min(evidence, math.log(_MOST_ODDS))), _MOST_ODDS)
        if self.odds[arm] > 1.0:
            self.owed[arm] = max(self.owed[arm], 1.0)

    def plan(self, tracker: Tracker, best: float, floor: float, horizon: int, rng: Rng) -> None:
        """`best` is the lowest mean, and `floor` the lowest loss that there can be."""
        bank, shared, params, arms = tracker.arms, tracker.shared, self.params, len(self.owed)
        # A wait that is safe at the horizon is safe before it.
        self.wait[0] = params.wait * math.sqrt(tracker.cycle() * max(shared.now[0], horizon))
        worst, least_looks = tracker.usual.now.high[0], 0.0
        # Where the worst loss is within the noise, the arms' widths already allow for it.
        if shared.varied[0] and worst - best > 3.0 * math.sqrt(shared.noise[0]):
            least_looks = params.second_chances * (shared.age[0] / tracker.cycle()) ** (1 / 3)
            least_looks *= 1.0 - (worst - best) / (worst - floor + 1e-300)  # Room for a rare gain.
        wanted = params.first_arms + math.sqrt(shared.age[0])
        for arm in range(arms):
            count = bank.counts[arm, 0]
            wanted -= count + self.owed[arm] > 0.0
            if count > 0.0 and not self.owed[arm]:
                if not self.patience[arm]:
                    self.patience[arm] = 0.5 + rng.uniform()
                if self.odds_now(arm, tracker) > self.patience[arm]:
                    self.owed[arm] = 1.0
                    self.patience[arm] = 0.0
                elif count < least_looks:
                    self.owed[arm] = worst - bank.means[arm, 0] < 1e-9 * (worst - best)
        first = rng.below(arms)
        for step in range(arms if wanted > 0.0 else 0):
            arm = (first + step) % arms
            if wanted > 0.0 and bank.counts[arm, 0] + self.owed[arm] <= 0.0:
                self.owed[arm] = 1.0
                wanted -= 1.0


def new_revisits(arms: int, params: RevisitParams) -> Revisits:
    return Revisits(
        owed=zeros(arms),
        patience=zeros(arms),
        odds=zeros(arms),
        wait=cell(params.wait),
        asked=zeros(arms),
        asked_at=zeros(arms),
        answered=cell(),
        params=params,
    )

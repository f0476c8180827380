import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import ArmChange, Needs, Setting
from graphbandits.learners.exponential.weights import (
    ExpWeights,
    RatedLearner,
    Schedule,
    falling,
    new_exp_weights,
)


@dataclass(frozen=True)
class Hedge(RatedLearner):
    """Exponential weights with full information (Freund and Schapire 1997).

    It plays p(i) ∝ exp(−η L(i)), where L(i) is arm i's total loss so far.

    With a horizon, η = √(8 ln K / T), and regret is proved to be at most √(T ln K / 2).
    Without one, η_t = 2 √(ln K / t), and it is at most √(T ln K).
    For `rate` and `share`, see `RatedLearner`.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.full(3))
    >>> gb.trace(gb.Hedge(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = Needs(full_information=True)

    def start(self, setting: Setting) -> "HedgeState":
        horizon = self.tuned_horizon(setting)
        papers = falling(
            math.sqrt((8 if horizon else 4) * self.complexity(setting)), floor=horizon or 1
        )
        weights = new_exp_weights(setting.arms, self.holds_rate(setting), setting.arms, self.share)
        return HedgeState(weights, self.schedule(papers))

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return change.copy_totals(old.weights.estimates, new.weights.estimates)


class HedgeState(NamedTuple):
    """A run of `Hedge`."""

    weights: ExpWeights
    rate: Schedule

    def choose(self, turn: Turn) -> int:
        self.weights.set_rate(self.rate.at(turn.t))
        return self.weights.play(turn, 0.0)

    def update(self, feedback: Feedback) -> None:
        self.weights.keep_pace(feedback, 0.0)
        for n in range(len(feedback.arms)):
            self.weights.add(feedback.arms[n], feedback.losses[n])

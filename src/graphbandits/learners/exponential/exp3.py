import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number
from graphbandits.learners.base import ArmChange, Needs, Setting
from graphbandits.learners.exponential.weights import (
    ExpWeights,
    RatedLearner,
    Schedule,
    falling,
    new_exp_weights,
)


@dataclass(frozen=True)
class Exp3(RatedLearner):
    """The adversarial bandit (Auer, Cesa-Bianchi, Freund and Schapire 2002). It ignores the graph.

    With q(i) ∝ exp(−η L̂(i)) and γ = `mixing`, it plays p = (1 − γ) q + γ/K, and adds
    l(i)/p(i) to L̂(i) for the played arm.

    Departure: the paper works on rewards, which makes mixing necessary. This is the form on
    losses (Bubeck and Cesa-Bianchi 2012), where γ = 0 by default.

    With a horizon, η = √(2 ln K / (K T)), and expected regret is proved to be at most
    √(2 K T ln K). Without one, η_t = √(ln K / (K t)), and it is at most 2 √(K T ln K).
    For `rate` and `share`, see `RatedLearner`.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.bandit(3))
    >>> gb.trace(gb.Exp3(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    mixing: float = 0.0

    needs = Needs(self_loops=True, side_observations=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        number("mixing", self.mixing, 0, 1)

    def start(self, setting: Setting) -> "Exp3State":
        horizon = self.tuned_horizon(setting)
        scale = math.sqrt((2 if horizon else 1) * self.complexity(setting) / setting.arms)
        weights = new_exp_weights(setting.arms, self.holds_rate(setting), share=self.share)
        rate = self.schedule(falling(scale, floor=horizon or 1))
        return Exp3State(weights, rate, float(self.mixing))

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return change.copy_totals(old.weights.estimates, new.weights.estimates)


class Exp3State(NamedTuple):
    """A run of `Exp3`."""

    weights: ExpWeights
    rate: Schedule
    mixing: float

    def choose(self, turn: Turn) -> int:
        self.weights.set_rate(self.rate.at(turn.t))
        return self.weights.play(turn, self.mixing)

    def update(self, feedback: Feedback) -> None:
        self.weights.keep_pace(feedback, 0.0)
        if len(feedback.arms):
            self.weights.add(feedback.played, feedback.losses[0] / feedback.probability)

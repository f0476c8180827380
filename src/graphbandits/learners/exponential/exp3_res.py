import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, cell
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
class Exp3Res(RatedLearner):
    """Exp3-Res (Kocák, Neu and Valko 2016), for Erdős–Rényi side observations that it is not told.

    Each arm other than the one played is revealed with a probability r_t, unknown and changing. It
    plays p(i) ∝ exp(−η L̂(i)), and adds G l(i) to L̂(i) for each observed arm. G stands for 1/o(i):
    going through K − 2 other arms in random order, it is the first step at which that arm was
    observed or a coin of bias p(i) comes up, and K − 1 if there is none. One draw from that law
    does the work of the shuffle and the coins.

    The rate is η_t = √(ln K / (K² + Σ_{s<t} Σ_i p_s(i) l̂_s(i)²)). Expected regret is proved to be
    at most 2 √((K² + Σ 2/r_t) ln K) + Σ (1 − r_t)^(K−1), and the last term is at most √T if each
    r_t ≥ ln T / (2K − 2). On any other graph its estimates are biased and nothing is proved. A
    round costs O(K). For `rate` and `share`, see `RatedLearner`.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.changing_erdos_renyi(3, 0.5))
    >>> gb.trace(gb.Exp3Res(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = Needs(self_loops=True, weights=("probability",))

    def notes(self, setting: Setting) -> int:
        return setting.arms

    def start(self, setting: Setting) -> "Exp3ResState":
        arms = setting.arms
        weights = new_exp_weights(arms, self.rate not in (None, "anytime"), arms, self.share)
        rate = self.schedule(falling(math.sqrt(self.complexity(setting))))
        return Exp3ResState(weights, rate, cell(arms**2))

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        if not change.copy_totals(old.weights.estimates, new.weights.estimates):
            return False
        new.moment[:] = old.moment
        return True


class Exp3ResState(NamedTuple):
    """A run of `Exp3Res`."""

    weights: ExpWeights
    rate: Schedule
    moment: Floats
    """K² + Σ p(i) l̂(i)² so far."""

    def choose(self, turn: Turn) -> int:
        self.weights.set_rate(self.rate.at(self.moment[0]))
        self.weights.restrict(turn, 0.0, turn.notes[:0])
        for arm in range(len(turn.notes)):
            turn.notes[arm] = self.weights.probability(arm)
        played = self.weights.draw(turn.rng)
        turn.report(turn.notes[played])
        self.weights.conclude(turn, 0.0, turn.notes[:0])
        return played

    def update(self, feedback: Feedback) -> None:
        arms, sides = len(self.weights.estimates), 0
        for arm in feedback.arms:
            sides += arm != feedback.played
        for n in range(len(feedback.arms)):
            arm = feedback.arms[n]
            # Counting the arm itself, or the one played, would make G too small.
            own, chance = 1 if arm != feedback.played else 0, feedback.notes[arm]
            steps = _resampled(
                chance, sides - own, arms - 1 - own, arms - 1, feedback.rng.uniform()
            )
            estimate = steps * feedback.losses[n]
            self.weights.add(arm, estimate)
            self.moment[0] += chance * estimate * estimate


@kernel
def _resampled(chance: float, observed: int, others: int, most: int, uniform: float) -> int:
    """G, by inverting its distribution, given that `observed` of the `others` were."""
    steps, still_going = 1, 1.0
    while steps < most:
        still_going *= (1.0 - chance) * (1.0 - observed / (others - steps + 1))
        if still_going <= uniform:
            break
        steps += 1
    return steps

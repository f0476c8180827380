"""What `Auto` plays against an adversary: Exp3-IX, scaled to the losses seen.

Without self-loops it also mixes in uniform play, as Exp3.G does. Late feedback is weighted by the
latest probabilities, which move slowly, so that no decision has to carry them all.
"""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.auto.beliefs import CYCLE, MEAN, OVERALL
from graphbandits.learners.auto.cleaning import Cleaner
from graphbandits.learners.exponential.weights import ExpWeights, new_exp_weights

_RATE = 0.4

_ROUNDS, _LOWEST, _OFFSET = range(3)  # Places in `Fallback.totals`.


class Fallback(NamedTuple):
    weights: ExpWeights
    chances: Floats
    observed_with: Floats
    totals: Floats
    self_loops: bool
    power: float
    """Of the round, in the rate: 1/2 on a strongly observable graph, and 2/3 on a weak one."""

    def start_afresh(self, lowest: float) -> None:
        self.totals[_ROUNDS], self.totals[_LOWEST] = 0.0, lowest
        for arm in range(len(self.chances)):
            self.weights.estimates[arm], self.chances[arm] = 0.0, 1.0 / len(self.chances)

    def choose(self, shared: Floats, turn: Turn) -> int:
        totals, arms, rng = self.totals, len(self.chances), turn.rng
        rounds = totals[_ROUNDS] + 4.0 * shared[CYCLE]
        rate = _RATE * math.sqrt(math.log(arms + 1.0) / shared[CYCLE]) / rounds**self.power
        mixing = 0.0 if self.self_loops else min(rounds ** (self.power - 1.0), 0.5)
        totals[_OFFSET] = 0.5 * rate
        self.weights.set_rate(
            rate / math.sqrt(shared[OVERALL] + (shared[MEAN] - totals[_LOWEST]) ** 2)
        )
        mixing = self.weights.restrict(turn, mixing, totals[:0])
        for arm in range(arms):
            self.chances[arm] = (1.0 - mixing) * self.weights.probability(arm) + mixing / arms
        arm = rng.below(arms) if rng.uniform() < mixing else self.weights.draw(rng)
        self.weights.conclude(turn, mixing, totals[:0])
        return arm

    def update(self, feedback: Feedback, cleaner: Cleaner, shared: Floats) -> None:
        totals, uses_graph = self.totals, feedback.graph.shown() and not len(feedback.weights)
        totals[_ROUNDS] += 1.0
        self.weights.keep_pace(feedback, totals[_LOWEST] if self.self_loops else shared[MEAN])
        if uses_graph:
            feedback.graph.mass_revealing(self.chances, 1.0, feedback.arms, self.observed_with)
        for n in range(len(feedback.arms)):
            arm, chance = feedback.arms[n], self.observed_with[n]
            if not uses_graph:  # Only the chance of seeing the played arm is then known.
                if self.self_loops and arm != feedback.played:
                    continue
                chance = self.chances[arm] if self.self_loops else 1.0 / shared[CYCLE]
            loss = cleaner.losses[n]
            # An unseen arm counts as best, so that it is tried. Without self-loops that is no use.
            usual = totals[_LOWEST] if self.self_loops else shared[MEAN]
            self.weights.add(arm, (loss - usual) / (chance + totals[_OFFSET]))


def new_fallback(arms: int, self_loops: bool, strong: bool) -> Fallback:
    power = 1 / 2 if strong else 2 / 3
    return Fallback(new_exp_weights(arms), zeros(arms), zeros(arms), zeros(3), self_loops, power)

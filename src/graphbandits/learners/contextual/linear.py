import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validate import number
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.contextual.inputs import Inputs, input_notes, new_inputs
from graphbandits.learners.contextual.ridges import Ridges, new_ridges


class LinearState(NamedTuple):
    inputs: Inputs
    ridges: Ridges
    width: float
    spread: float

    def choose(self, turn: Turn) -> int:
        size, ridges, scores = self.inputs.read(turn), self.ridges, self.ridges.centres
        ridges.predict(self.inputs.row, size)
        ridges.doubt(self.inputs.row, size)
        for arm in range(len(scores)):
            deviations = self.spread * turn.rng.normal() if self.spread else -self.width
            scores[arm] += deviations * math.sqrt(max(ridges.variances[arm], 0.0))
        arm, ties = turn.available.lowest(scores, turn.rng)
        if not self.spread:
            turn.report(1.0 / ties)
        return arm

    def update(self, feedback: Feedback) -> None:
        self.ridges.learn_all(feedback, self.inputs.row, self.inputs.recall(feedback.notes))


@dataclass(frozen=True)
class _Linear(Learner):
    ridge: float = field(default=1.0, kw_only=True)

    needs = Needs(self_loops=True, weights=("probability",))

    def __post_init__(self) -> None:
        number("ridge", self.ridge, 1e-6, 1e12)

    def notes(self, setting: Setting) -> int:
        return input_notes(setting)

    def _state(self, setting: Setting, width: float, spread: float) -> LinearState:
        inputs = new_inputs(setting)
        ridges = new_ridges(setting.arms, np.full(len(inputs.row), 1 / self.ridge))
        return LinearState(inputs, ridges, float(width), float(spread))


@dataclass(frozen=True)
class LinUCB(_Linear):
    """LinUCB with a model for each arm (Li, Chu, Langford and Schapire 2010), on any graph with
    every self-loop. It never reads the graph.

    An arm has A = λI + Σ x xᵀ and b = Σ x l, summed over every round that revealed it, whichever
    arm was played. It plays the lowest x·A⁻¹b − β √(xᵀA⁻¹x), with β = `width` and λ = `ridge`.
    Here x holds a constant, the scaled numbers and an indicator for each category.

    The default width is a usual one in practice, below what the proofs of regret ask for.
    """

    width: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        number("width", self.width, least=0)

    def start(self, setting: Setting) -> LinearState:
        return self._state(setting, self.width, 0.0)


@dataclass(frozen=True)
class LinTS(_Linear):
    """Linear Thompson sampling (Agrawal and Goyal 2013), with `LinUCB`'s models and needs.

    It draws each arm's weights from N(A⁻¹b, v² A⁻¹), with v = `spread`, and plays the arm whose
    draw predicts the lowest loss. Only that prediction is drawn, which has the same law.

    The default spread is a usual one in practice, below what the proof asks for.
    """

    spread: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        number("spread", self.spread, least=0)

    def start(self, setting: Setting) -> LinearState:
        return self._state(setting, 0.0, self.spread)

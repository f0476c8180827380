from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats
from graphbandits.core.desk import Desk
from graphbandits.core.rng import Rng
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import World
from graphbandits.graphs.arms import Arm
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.per_arm import per_arm

LossFunction = Callable[[int, list[Arm], np.random.Generator], Any]


class Row(NamedTuple):
    losses: Floats

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return float(self.losses[arm])


class Custom(Environment):
    """Losses from your own function, which may be an adversary that reacts to the learner.

    At the start of each round, `function(t, past, rng)` returns every arm's loss, as a list or a
    dict by label. `t` counts from 1, `past` lists the arms played so far, and `rng` is a NumPy
    generator that starts alike for every learner. Keep no other state in the function, since all
    runs share it. `loss_range=None` says that the losses have no range.

    >>> from graphbandits.graphs import full
    >>> punish_repeats = Custom(lambda t, past, rng: [past[-1:] == [0], past[-1:] == [1]], full(2))
    """

    def __init__(
        self,
        function: LossFunction,
        graph: FeedbackGraph,
        loss_range: tuple[float, float] | None = (0.0, 1.0),
    ) -> None:
        super().__init__(graph, loss_range)
        if not callable(function):
            raise TypeError(
                f"function must be callable as function(t, past, rng), not {function!r}"
            )
        self.function = function

    def start(self, rng: np.random.Generator) -> np.random.Generator:
        return rng

    def reacts(self, losses: Any) -> bool:
        return True

    def steps(self, losses: Any, world: World, desk: Desk, scoring: Scoring) -> Steps:
        row = Row(np.zeros(len(self.graph)))
        past: list[Arm] = []

        def ask_for_losses() -> int:
            t = int(desk.t[0])
            if t > 1:
                past.append(self.graph.labels[desk.played[desk.slot[0] - 1]])
            name = f"round {t}'s losses"
            given = self.function(t, past, losses)
            row.losses[:] = per_arm(self.graph, name, given, 1, *(self.loss_range or ()))
            return DONE

        # Only the user's function runs as Python.
        compiled = super().steps(row, world, desk, scoring)
        return compiled._replace(advance=Call(ask_for_losses, compile=False))

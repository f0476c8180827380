"""Losses that the user gives, as a table or as a function."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.rng import Rng
from graphbandits.core.scale import range_of
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import EnvironmentBuffers
from graphbandits.graphs.base import Arm, FeedbackGraph, per_arm


class TableLosses(NamedTuple):
    """Losses read from a table with a row for each round."""

    losses: Floats

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return float(self.losses[t - 1, arm])


class Table(Environment):
    """Losses fixed in advance, with a row for each round and a column for each arm.

    Without a `loss_range`, learners are told (0, 1) if that holds every loss, and otherwise the
    table's own lowest and highest. `contexts` has each round's features.
    """

    is_random = False

    def __init__(
        self,
        losses: Any,
        graph: FeedbackGraph,
        loss_range: tuple[float, float] | None = None,
        contexts: Any = None,
    ) -> None:
        super().__init__(graph, loss_range)
        self.losses = per_arm(graph, "losses", losses, 2, *(self.loss_range or ()))
        self.length = len(self.losses)
        self._set_contexts(contexts)
        low, high = self.losses.min(), self.losses.max()
        if self.loss_range is None:
            self.loss_range = (0.0, 1.0) if low >= 0 and high <= 1 else range_of(low, high)
        if 0 < 100 * (high - low) < self.loss_range[1] - self.loss_range[0]:
            warnings.warn(
                f"the losses run from {low:g} to {high:g}, under 1% of {self.loss_range}; "
                "published learners will learn slowly unless you pass a narrower loss_range",
                stacklevel=2,
            )

    def start(self, rng: np.random.Generator) -> TableLosses:
        return TableLosses(self.losses)


LossFunction = Callable[[int, list[Arm], np.random.Generator], Any]


class CustomLosses(NamedTuple):
    """Losses that a user's function wrote for this round."""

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

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        row = CustomLosses(np.zeros(len(self.graph)))
        past: list[Arm] = []

        def ask_for_losses() -> int:
            t = int(buffers.t[0])
            if t > 1:
                past.append(self.graph.labels[buffers.played[buffers.slot[0] - 1]])
            name = f"round {t}'s losses"
            given = self.function(t, past, losses)
            row.losses[:] = per_arm(self.graph, name, given, 1, *(self.loss_range or ()))
            return DONE

        # Only the user's function runs as Python.
        compiled = super().steps(row, env_buffers, buffers, scoring)
        return compiled._replace(advance=Call(ask_for_losses, compile=False))

"""What an environment is: a description that starts fresh losses for each run."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np

from graphbandits._jit.calls import Call
from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.features import context_table
from graphbandits.core.scale import checked_range
from graphbandits.core.sources import Remade
from graphbandits.envs import steps
from graphbandits.envs.steps import EnvironmentBuffers
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.problems.base import Problem

Against = Literal["best_mean", "best_fixed", "best_each_round"]


class Scoring(NamedTuple):
    """How one run is scored."""

    against: Against
    on_means: bool
    """Pseudo-regret, as opposed to regret on the losses drawn."""
    with_best: bool
    """Whether this run works out the comparator's loss. Runs that face the same losses share it."""


class Steps(NamedTuple):
    """In the order of a round. The learner chooses between `show` and `respond`."""

    advance: Call | None
    show: Call | None
    respond: Call
    censor: Call | None
    score: Call | None
    react: Call | None


class Environment(Remade, ABC):
    """Subclass this for compiled losses of your own; `Custom` takes a plain function.

    `start` returns the losses of one run: a `NamedTuple` of arrays and numbers, which is
    compiled, or any other object, which is not. Rounds count from 1. Its methods are:

    - `loss(t, arm, rng)`. `rng` gives the same draws whenever the round and the arm are the same.
    - Optionally `mean(t, arm)`, the expectation of that loss.
    - Optionally `advance(t, rng)`, called at the start of each round.
    - Optionally `react(t, played)`, called at the end of each round, for an adversary.
    """

    mean_losses: Floats | None = None
    """Set where the means are known and never change."""
    length: int | None = None
    """Set where there is a last round."""
    contexts: Floats | None = None
    feature_names: tuple[Any, ...] = ()
    against: Against = "best_fixed"
    """What regret is measured against by default, unless there are `mean_losses`."""
    problem: Problem | None = None
    parts = 0
    """Where an action is a set of arms, the most that it may hold."""
    is_random = True
    """False where every run has the same losses."""

    def __init__(
        self, graph: FeedbackGraph, loss_range: tuple[float, float] | None = (0.0, 1.0)
    ) -> None:
        if not isinstance(graph, FeedbackGraph):
            raise TypeError(
                "graph must be a gb.Graph, or come from gb.graphs, "
                f"but it is a {type(graph).__name__}"
            )
        self.graph = graph
        self.loss_range = None if loss_range is None else checked_range("loss_range", loss_range)

    @property
    def features(self) -> int:
        """The length of each round's context, with a problem's open terms."""
        return 0 if self.contexts is None else int(self.contexts.shape[1])

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Any:
        """The losses of one run. Every learner's run of the same number gets the same `rng`."""

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        """Override this where actions or feedback are of another kind, such as paths."""
        advances, reacts = hasattr(losses, "advance"), hasattr(losses, "react")
        return Steps(
            advance=Call(steps.advance, losses, env_buffers, buffers.t) if advances else None,
            show=self._show(buffers),
            respond=Call(steps.respond, losses, env_buffers, buffers),
            censor=None,
            score=self._score(losses, env_buffers, buffers, scoring),
            react=Call(steps.react, losses, buffers) if reacts else None,
        )

    def reacts(self, losses: Any) -> bool:
        """Whether losses depend on the learner's actions."""
        return hasattr(losses, "react")

    def _show(self, buffers: RoundBuffers) -> Call | None:
        return None if self.contexts is None else Call(steps.show_context, self.contexts, buffers)

    def _score(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Call | None:
        if scoring.on_means:
            fixed = len(env_buffers.gaps) > 0
            return (
                None
                if fixed
                else Call(steps.score_means, losses, env_buffers, buffers, scoring.with_best)
            )
        if not scoring.with_best:
            return None
        if scoring.against == "best_fixed":
            return Call(
                steps.score_best_fixed, losses, env_buffers, buffers.t, zeros(buffers.arm_count)
            )
        return Call(steps.score_best_loss, losses, env_buffers, buffers.t, buffers.arm_count)

    def _set_contexts(self, contexts: Any) -> None:
        if contexts is not None:
            self.contexts, self.feature_names = context_table(contexts)
            if len(self.contexts) != self.length:
                raise ValueError(f"contexts has {len(self.contexts)} rows for {self.length} rounds")

    def __repr__(self) -> str:
        return f"{type(self).__name__} on {self.problem or self.graph!r}"

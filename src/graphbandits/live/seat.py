"""A learner's state at a desk of one slot, driven from Python."""

import math
from collections.abc import Sequence
from typing import Any

from graphbandits.core import desk as learner_steps
from graphbandits.core.arrays import zeros
from graphbandits.core.calls import DONE, Call
from graphbandits.core.desk import bad_arm_error, new_desk
from graphbandits.core.edges import NOT_SHOWN
from graphbandits.core.protocol import State
from graphbandits.core.rng import new_rng
from graphbandits.core.scale import Scale
from graphbandits.graphs.graph import Graph
from graphbandits.learners.base import Learner, Setting
from graphbandits.problems.base import Seen
from graphbandits.problems.hidden import ValueProblem, settle


class Seat:
    """It runs the same compiled `choose` and `update` as the simulator does."""

    def __init__(self, learner: Learner, setting: Setting, state: State, key: int) -> None:
        self.learner, self.setting, self.state = learner, setting, state
        self.desk = desk = new_desk(setting.arms, learner.room(setting), new_rng(key))
        self._side_observations = learner.needs.side_observations
        self._bind(setting.graph if isinstance(setting.graph, Graph) else None)
        # These read and write single numbers several times faster than arrays do.
        self._t, self._played, self._observed = desk.t.data, desk.played.data, desk.observed.data
        self._probability, self._arms = desk.probability[0].data, desk.arms[0].data
        self._losses: Any = desk.losses[0].data
        if isinstance(problem := setting.problem, ValueProblem):
            self._values = zeros(problem.depth)
            self._settle = Call(settle, problem.book, self._values, self._side_observations, desk)

    def __reduce__(self) -> tuple[Any, ...]:
        return Seat, (self.learner, self.setting, self.state, int(self.desk.rng.state[0]))

    def choose(self, t: int, graph: Graph | None) -> tuple[int, float]:
        """The arm's position, and its probability or NaN."""
        if graph is not self._graph:
            self._bind(graph)
        self._t[0] = t
        if self._choose() != DONE:
            raise bad_arm_error(self.learner.label, self.desk)
        return self._played[0], self._probability[0]

    def show_losses(
        self, positions: Sequence[int], losses: Sequence[float], weights: Sequence[float] = ()
    ) -> None:
        if not self._side_observations:
            n = positions.index(self._played[0]) if self._played[0] in positions else len(losses)
            positions, losses, weights = positions[n : n + 1], losses[n : n + 1], weights[n : n + 1]
        for n, position in enumerate(positions):
            self._arms[n], self._losses[n] = position, losses[n]
        if self.desk.weights.size:
            self.desk.weights[0, : len(positions)] = weights or math.nan
        self._observed[0] = len(positions)

    def show(self, seen: Seen, scale: Scale) -> None:
        """The outcome of a problem."""
        if seen.values:
            self._values[:] = seen.values
            self._settle()
        else:
            self.show_losses(seen.arms, [scale.apply(loss) for loss in seen.losses])

    def update(self, t: int, graph: Graph | None) -> None:
        if graph is not self._graph:
            self._bind(graph)
        self._t[0] = t
        self._update()

    def _bind(self, graph: Graph | None) -> None:
        edges = NOT_SHOWN if graph is None else graph.edges
        desk = self.desk._replace(graph_before=edges, graph_after=edges)
        self._choose = Call(learner_steps.choose, self.state, desk)
        self._update = Call(learner_steps.update, self.state, desk)
        self._graph = graph

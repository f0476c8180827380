from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number, true_or_false
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.contextual.encoder import Inputs, input_notes, new_inputs
from graphbandits.learners.contextual.experts import Regressors, require_regressor
from graphbandits.learners.contextual.linear import Ridges, new_ridges
from graphbandits.learners.contextual.spreading import ActionSolver, new_action_solver
from graphbandits.learners.exponential.weights import Schedule, falling


@dataclass(frozen=True)
class SquareCBG(Learner):
    """SquareCB.G (Zhang, Zhang, Vrousgou, Luo and Mineiro 2023), for any graph shown first.

    A regressor predicts each arm's loss f, clipped to [0, 1], and learns from every revealed arm.
    With q(j) the probability of observing j, it plays the p that minimises

        dec(p) = p·f + max_a [Σ_j (p(j) − 1{j = a})²/(γ q(j)) − f(a)].

    For a fixed γ, and true means that the regressor can fit, expected regret is proved to be at
    most Σ dec + γ/4 times the regressor's square-loss regret. The paper tunes γ to that regret and
    the horizon. Here γ = `scale` × t^`power`, by default 100 √t, or 10 t^(2/3) on a weakly
    observable graph.

    Args:
        regressor: A river or scikit-learn regressor, which is copied for each arm of each run. By
            default it is `LinUCB`'s ridge regression.
        closed_forms: On complete, ordered and undirected graphs, loopless cliques and apple
            tasting, use the paper's formulas, which are near the minimum. False solves the
            program there too. Above 300 arms a greedy cover stands in for the solver.

    >>> import graphbandits as gb
    >>> losses, contexts = [[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]] * 300, [[0], [1], [0]] * 300
    >>> env = gb.envs.Table(losses, gb.graphs.bandit(2), contexts=contexts)
    >>> gb.trace(gb.SquareCBG(), env).rounds().arm[1::3].mode().item()  # Where the feature is 1.
    0
    """

    regressor: Any = None
    scale: float | None = None
    power: float | None = None
    closed_forms: bool = True

    needs = Needs(graph="before", weights=("probability",))

    def __post_init__(self) -> None:
        if self.scale is not None:
            number("scale", self.scale, 1e-6, 1e6)
        if self.power is not None:
            number("power", self.power, 0, 1)
        true_or_false("closed_forms", self.closed_forms)
        if self.regressor is not None:
            require_regressor(self.regressor)

    def describe(self) -> str:
        return super().describe().replace(repr(self.regressor), type(self.regressor).__name__, 1)

    def notes(self, setting: Setting) -> int:
        return input_notes(setting) if self.regressor is None else 0

    def start(self, setting: Setting) -> "SquareState | OwnRegressorState":
        scale, power = (10, 2 / 3) if setting.graph.observability == "weak" else (100, 1 / 2)
        gamma = falling(self.scale or scale, -(power if self.power is None else self.power))
        solver = new_action_solver(setting, bool(self.closed_forms))
        if self.regressor is not None:
            return OwnRegressorState(Regressors(self.regressor, setting), solver, gamma)
        inputs = new_inputs(setting)
        ridges = new_ridges(setting.arms, np.ones(len(inputs.row)))
        return SquareState(inputs, ridges, solver, gamma)


class SquareState(NamedTuple):
    """A run of `SquareCBG` on ridge regressions."""

    inputs: Inputs
    ridges: Ridges
    solver: ActionSolver
    gamma: Schedule

    def choose(self, turn: Turn) -> int:
        losses = self.ridges.predictions
        self.ridges.predict(self.inputs.row, self.inputs.read(turn))
        for arm in range(len(losses)):
            losses[arm] = min(max(losses[arm], 0.0), 1.0)
        return self.solver.play(turn, losses, self.gamma.at(float(turn.t)))

    def update(self, feedback: Feedback) -> None:
        self.ridges.learn_all(feedback, self.inputs.row, self.inputs.recall(feedback.notes))


class OwnRegressorState:
    """A run of `SquareCBG` on a user's regressors."""

    def __init__(self, regressors: Regressors, solver: ActionSolver, gamma: Schedule) -> None:
        self.regressors, self.solver, self.gamma = regressors, solver, gamma

    def choose(self, turn: Turn) -> int:
        losses = self.regressors.predict(turn.context).clip(0.0, 1.0)
        return self.solver.play(turn, losses, self.gamma.at(float(turn.t)))

    def update(self, feedback: Feedback) -> None:
        self.regressors.learn(feedback.context, feedback.arms.tolist(), feedback.losses.tolist())

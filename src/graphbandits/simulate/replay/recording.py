"""A replay that keeps what was played, and what a learner would advise at its end."""

from typing import Any

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats
from graphbandits.core.desk import Desk
from graphbandits.envs.base import Scoring, Steps
from graphbandits.envs.replay import Replay
from graphbandits.envs.steps import World
from graphbandits.learners.base import Learner
from graphbandits.simulate.game import Game
from graphbandits.simulate.plan import make_plan


class Recording(Replay):
    """It keeps the actions of the last run."""

    def steps(self, losses: Any, world: World, desk: Desk, scoring: Scoring) -> Steps:
        self.actions = np.zeros(len(self.history.lowest))
        record = Call(_record, self.problem.amounts, self.actions, desk)
        return super().steps(losses, world, desk, scoring)._replace(react=record)

    def play(self, learner: Learner, seed: int, run: int) -> Floats:
        self._played(learner, seed, run)
        return self.actions

    def advice(self, learner: Learner, seed: int) -> float:
        """What it thought best in the last round, which it may have passed over to explore."""
        learner = learner.for_advice()
        arm = learner.favourite(self._played(learner, seed, 0).state)
        return float(self.actions[-1] if arm is None else self.problem.amounts[arm])

    def _played(self, learner: Learner, seed: int, run: int) -> Game:
        game = Game(make_plan(self, None, seed, None, 0, True, 1), learner, run, with_best=False)
        game.assign(range(run, run + 1))
        game.play()
        return game


def _record(amounts: Floats, actions: Floats, desk: Desk) -> int:
    actions[desk.t[0] - 1] = amounts[desk.played[desk.slot[0]]]
    return DONE

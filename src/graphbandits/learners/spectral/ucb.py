import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import ArmChange, Setting
from graphbandits.learners.spectral.model import (
    AvailableItems,
    Spectral,
    SpectralPosterior,
    new_available_items,
)


@dataclass(frozen=True, repr=False)
class SpectralUCB(Spectral):
    """SpectralUCB (Valko, Munos, Kveton and Kocák 2014): play the highest x(v)ᵀθ + c w(v).

    `learners.spectral.model.Spectral` has the symbols and the options. Ties are broken at random.
    c = `exploration` defaults to 1, the top of the range tuned by Kocák et al. (2020). None takes
    their c = R √(2d ln(1 + T/(kλ)) + 8 ln(1/δ)) + C, for the effective dimension d and k
    components. For that, `centre=False` and the whole basis, regret is proved to be Õ(d √T).

    >>> import graphbandits as gb
    >>> env = gb.envs.Gaussian([0.1, 0.2, 0.8, 0.9], gb.graphs.bandit(4))
    >>> learner = gb.SpectralUCB(gb.graphs.grid(1, 4))
    >>> bool(gb.compare(learner, env, horizon=1000).summary()["regret"][0] < 50)
    True
    """

    exploration: float | None = 1.0

    def start(self, setting: Setting) -> "SpectralUCBState":
        radius = self.exploration
        if radius is None:
            dimension, growth = self.dimension(setting)
            spread = math.sqrt(2 * dimension * growth - 8 * math.log(self.delta))
            radius = self.noise * spread + self.norm
        return SpectralUCBState(
            self.posterior(setting), new_available_items(setting), float(radius)
        )

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return bool(new.items.transfer_from(old.items, change))


class SpectralUCBState(NamedTuple):
    """A run of `SpectralUCB`."""

    posterior: SpectralPosterior
    items: AvailableItems
    radius: float

    def choose(self, turn: Turn) -> int:
        self.items.require_item(turn)
        posterior, scores, centre = (
            self.posterior,
            self.items.scores,
            self.posterior.ratings_seen.centre(),
        )
        for node in range(len(scores)):
            scores[node] = -posterior.lift(node, centre) - self.radius * posterior.width(node)
        node, ties = self.items.take_lowest(turn)
        turn.report(1.0 / ties)
        return node

    def update(self, feedback: Feedback) -> None:
        self.posterior.learn(feedback)

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Ints, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import ArmChange, Setting
from graphbandits.learners.spectral.model import (
    AvailableItems,
    Spectral,
    SpectralPosterior,
    new_available_items,
)


@dataclass(frozen=True, repr=False)
class SpectralEliminator(Spectral):
    """SpectralEliminator (Valko, Munos, Kveton and Kocák 2014): drop nodes in doubling phases.

    `learners.spectral.model.Spectral` has the symbols and the options. Phase j has the rounds from
    2^(j−1) to 2^j − 1. It starts from no data and always plays the widest node left. At its end
    the nodes kept are those with x(v)ᵀθ + β w(v) ≥ max (xᵀθ − β w).

    β = `exploration` defaults to R √(2 ln(2N (1 + log₂T)/δ)) + C (Kocák et al. 2020), which needs
    the horizon. For that, `centre=False` and the whole basis, regret is proved to be Õ(√(dT)), but
    in practice it is well above SpectralUCB's. Late feedback counts in the phase when it arrives.
    If items may not repeat and the kept ones run out, it takes the widest of the others.

    >>> import graphbandits as gb
    >>> env = gb.envs.Ratings(gb.graphs.grid(1, 3), [0.1, 0.9, 0.1])
    >>> gb.trace(gb.SpectralEliminator(), env, horizon=3000).rounds().arm.mode().item()
    1
    """

    def start(self, setting: Setting) -> "SpectralEliminatorState":
        radius = self.exploration
        if radius is None:
            assert setting.horizon
            tests = 2 * setting.arms * (1 + math.log2(setting.horizon))
            noise, delta, norm = float(self.noise), float(self.delta), float(self.norm)
            radius = noise * math.sqrt(2 * math.log(tests / delta)) + norm
        posterior, is_dropped = self.posterior(setting), zeros(setting.arms, np.bool_)
        items, next_phase = new_available_items(setting), np.full(1, 2, np.int64)
        return SpectralEliminatorState(posterior, items, float(radius), is_dropped, next_phase)

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return bool(new.items.transfer_from(old.items, change))


class SpectralEliminatorState(NamedTuple):
    """A run of `SpectralEliminator`."""

    posterior: SpectralPosterior
    items: AvailableItems
    radius: float
    is_dropped: Bools
    next_phase: Ints
    """Its first round. A round comes again where the user played another node in it."""

    def choose(self, turn: Turn) -> int:
        self.items.require_item(turn)
        while turn.t >= self.next_phase[0]:
            self.next_phase[0] *= 2
            self.eliminate()
            self.posterior.reset()
        for node in range(len(self.is_dropped)):
            width = self.posterior.width(node)
            # Dropped nodes score above zero, and so after every kept one.
            self.items.scores[node] = 1.0 / (1.0 + width) if self.is_dropped[node] else -width
        node, ties = self.items.take_lowest(turn)
        turn.report(1.0 / ties)
        return node

    def eliminate(self) -> None:
        posterior, centre, floor = self.posterior, self.posterior.ratings_seen.centre(), -math.inf
        for node in range(len(self.is_dropped)):
            if not self.is_dropped[node]:
                low = posterior.lift(node, centre) - self.radius * posterior.width(node)
                floor = max(floor, low)
        for node in range(len(self.is_dropped)):
            if posterior.lift(node, centre) + self.radius * posterior.width(node) < floor:
                self.is_dropped[node] = True

    def update(self, feedback: Feedback) -> None:
        self.posterior.learn(feedback)

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.rng import Rng
from graphbandits.learners.base import ArmChange, Setting
from graphbandits.learners.spectral.model import (
    AvailableItems,
    RatingStats,
    Spectral,
    new_available_items,
    new_rating_stats,
)


@dataclass(frozen=True, repr=False)
class SpectralTS(Spectral):
    """SpectralTS (Kocák, Valko, Munos and Agrawal 2014): play the best node of θ̃ ~ N(θ, v² V⁻¹).

    `learners.spectral.model.Spectral` has the symbols and the options. The draw is exact, and
    takes one sparse solve: P⁻¹(sums + v ξ), where ξ ~ N(0, P) is built edge by edge. So it needs
    no factorisation, and its memory is that of the network.

    v = `exploration` defaults to 0.1, as tuned by Kocák et al. (2020). None takes their
    v = R √(3d ln((1 + T/(kλ))/δ)) + C, for the effective dimension d and k components. For that,
    `centre=False` and the whole basis, regret is proved to be Õ(d √(T ln N)).

    >>> import graphbandits as gb
    >>> env = gb.envs.Ratings(gb.graphs.grid(1, 3), [0.1, 0.9, 0.1])
    >>> gb.trace(gb.SpectralTS(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    exploration: float | None = 0.1

    def start(self, setting: Setting) -> "SpectralTSState":
        size = self.exploration
        if size is None:
            dimension, growth = self.dimension(setting)
            spread = math.sqrt(3 * dimension * (growth - math.log(self.delta)))
            size = self.noise * spread + self.norm
        precision, ratings_seen = (
            self.precision(self.network(setting)),
            new_rating_stats(setting, self.centre),
        )
        return SpectralTSState(precision, ratings_seen, new_available_items(setting), float(size))

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        return bool(new.items.transfer_from(old.items, change))


class SpectralTSState(NamedTuple):
    """A run of `SpectralTS`."""

    precision: Any
    ratings_seen: RatingStats
    items: AvailableItems
    size: float

    def choose(self, turn: Turn) -> int:
        self.items.require_item(turn)
        self.draw(turn.rng)
        return self.items.take_lowest(turn)[0]

    def draw(self, rng: Rng) -> None:
        """Each node's score becomes the centre minus its drawn reward."""
        ratings_seen, load, centre = (
            self.ratings_seen,
            self.precision.load,
            self.ratings_seen.centre(),
        )
        for node in range(len(load)):
            load[node] = centre * ratings_seen.counts[node] - ratings_seen.sums[node]
            if ratings_seen.counts[node]:
                load[node] += self.size * math.sqrt(ratings_seen.counts[node]) * rng.normal()
        self.precision.add_prior_noise(self.size, rng)
        self.precision.solve(self.items.scores)

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            self.ratings_seen.add(feedback.arms[n], feedback.losses[n])
            self.precision.add(feedback.arms[n])

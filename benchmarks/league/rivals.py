"""The learners that `Auto` is set against."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import graphbandits as gb
from graphbandits import learners
from graphbandits.theory.fit import fits

# These need a similarity or features, which the league's cases lack.
NEED_MORE = {
    "SpectralEliminator",
    "SpectralTS",
    "SpectralUCB",
    "Exp4G",
    "LinTS",
    "LinUCB",
    "SquareCBG",
}
OPTIONS = [
    gb.Thompson("gaussian"),
    gb.ThompsonN("gaussian"),
    gb.UCBN(index="kl"),
    gb.TsallisINF("plain"),
]


def published(graph, horizon):
    """Every published learner that fits: as it comes, with the options above, with fixed share."""
    names = sorted(set(learners.__all__) - {"Auto", "Fixed", "Learner", "Needs"} - NEED_MORE)
    everyone = [getattr(gb, name)() for name in names] + OPTIONS
    # Fixed share for three switches, at the default rate and at the larger one that it calls for.
    for kind in (gb.Hedge, gb.Exp3, gb.Exp3SET, gb.Exp3G):
        everyone += [kind(rate, share=3 / horizon) for rate in (None, round(4 / horizon**0.5, 3))]
    return [each for each in everyone if fits(each, gb.kit.Setting(graph, horizon))]


class RiverState(NamedTuple):
    """river draws from the normal law of an arm's rewards, not from a posterior of their mean."""

    counts: np.ndarray
    means: np.ndarray
    squares: np.ndarray
    burn_in: int

    def choose(self, turn):
        best, lowest = 0, np.inf
        for arm in range(len(self.counts)):
            if self.counts[arm] < self.burn_in:
                return arm
            sigma = np.sqrt(self.squares[arm] / max(self.counts[arm] - 1, 1))
            draw = self.means[arm] + sigma * turn.rng.normal()
            if draw < lowest:
                best, lowest = arm, draw
        return best

    def update(self, feedback):
        for n in range(len(feedback.arms)):
            arm, loss = feedback.arms[n], feedback.losses[n]
            self.counts[arm] += 1
            surprise = loss - self.means[arm]
            self.means[arm] += surprise / self.counts[arm]
            self.squares[arm] += surprise * (loss - self.means[arm])


@dataclass(frozen=True)
class GaussianRiver(gb.Learner):
    """The law of river's `ThompsonSampling(proba.Gaussian(), burn_in)`, compiled."""

    burn_in: int
    fed: bool

    def __post_init__(self):
        needs = gb.Needs(loss_range=False, weights=("signal", "probability", "precision"))
        object.__setattr__(self, "needs", replace(needs, side_observations=self.fed))

    def start(self, setting):
        return RiverState(*np.zeros((3, setting.arms)), self.burn_in)


def river(coins, fed):
    """It gets the best of these. With `proba.Beta` its law is `Thompson`'s and `ThompsonN`'s."""
    if coins:
        return [gb.ThompsonN(check=False) if fed else gb.Thompson(check=False)]
    return [GaussianRiver(burn_in, fed) for burn_in in (1, 2, 5)]

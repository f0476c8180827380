"""An environment's part in a round. Each function here becomes one `Call` of the simulator."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.buffers import BAD_ARM, RoundBuffers
from graphbandits.core.edges import Edges
from graphbandits.core.rng import Rng
from graphbandits.core.scale import Scale

BAD_LOSS = BAD_ARM + 1

WEIGHT_CODES = {None: 0, "probability": 1, "signal": 2, "precision": 3}
_EXACT, _PROBABILITY, _SIGNAL = 0, 1, 2


class Total(IntEnum):
    """The columns of a run's totals: its losses, its arms' means, and the comparator's losses."""

    PAID = 0
    EXPECTED = 1
    BEST = 2


class EnvironmentBuffers(NamedTuple):
    """What the environment's side of one run needs, apart from the losses themselves."""

    edges: Edges
    weight_code: int
    side_observations: bool
    scale: Scale
    rng: Rng
    loss_key: Ints
    noise_key: Ints
    run_totals: Floats
    gaps: Floats
    """Each arm's mean loss above the lowest where regret is measured on those, or else empty."""
    refused: Floats
    """The arm and the loss behind a status of `BAD_LOSS`."""

    def loss(self, losses: Any, t: int, arm: int) -> float:
        self.rng.seek(self.loss_key[0], t, arm)
        return float(losses.loss(t, arm, self.rng))

    def refuses(self, arm: int, loss: float) -> bool:
        if self.scale.allows(loss):
            return False
        self.refused[0], self.refused[1] = arm, loss
        return True

    def through_edge(self, loss: float, weight: float, t: int, arm: int) -> float:
        """A scaled loss as an edge of this weight shows it, or NaN if it does not."""
        self.rng.seek(self.noise_key[0], t, arm)
        if self.weight_code == _PROBABILITY:
            return loss if self.rng.uniform() < weight else math.nan
        if self.weight_code == _SIGNAL:
            return weight * loss + (1.0 - weight) * (2.0 * self.rng.uniform() - 1.0)
        return loss + self.scale.factor * self.rng.normal() / math.sqrt(weight)


def advance(losses: Any, env_buffers: EnvironmentBuffers, t: Ints) -> int:
    env_buffers.rng.seek(env_buffers.loss_key[0], t[0], -1)
    losses.advance(t[0], env_buffers.rng)
    return DONE


def show_context(contexts: Floats, buffers: RoundBuffers) -> int:
    for feature in range(contexts.shape[1]):
        buffers.context[buffers.slot[0], feature] = contexts[buffers.t[0] - 1, feature]
    return DONE


def respond(losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers) -> int:
    """Charge the played arm's loss, and write what it reveals to the buffers."""
    t, slot, edges = buffers.t[0], buffers.slot[0], env_buffers.edges
    played = buffers.played[slot]
    own_loss = env_buffers.loss(losses, t, played)
    if env_buffers.refuses(played, own_loss):
        return BAD_LOSS
    env_buffers.run_totals[Total.PAID] += own_loss
    if len(env_buffers.gaps):
        env_buffers.run_totals[Total.EXPECTED] += env_buffers.gaps[played]
    arms, observed = buffers.arms[slot], buffers.losses[slot]
    if env_buffers.weight_code == _EXACT and not env_buffers.side_observations:
        arms[0], observed[0] = played, env_buffers.scale.apply(own_loss)
        buffers.observed[slot] = edges.loops[played]
        return DONE
    count = 0
    for place in range(edges.out_start[played], edges.out_stop[played]):
        arm = edges.targets[place]
        loss = env_buffers.loss(losses, t, arm)
        if env_buffers.refuses(arm, loss):
            return BAD_LOSS
        loss = env_buffers.scale.apply(loss)
        if env_buffers.weight_code != _EXACT:
            loss = env_buffers.through_edge(loss, edges.target_weights[place], t, arm)
            if math.isnan(loss) or not (env_buffers.side_observations or arm == played):
                continue
            buffers.weights[slot, count] = edges.target_weights[place]
        arms[count], observed[count] = arm, loss
        count += 1
    buffers.observed[slot] = count
    return DONE


def score_best_fixed(losses: Any, env_buffers: EnvironmentBuffers, t: Ints, totals: Floats) -> int:
    best = math.inf
    for arm in range(len(totals)):
        loss = env_buffers.loss(losses, t[0], arm)
        if env_buffers.refuses(arm, loss):
            return BAD_LOSS
        totals[arm] += loss
        best = min(best, totals[arm])
    env_buffers.run_totals[Total.BEST] = best
    return DONE


def score_best_loss(losses: Any, env_buffers: EnvironmentBuffers, t: Ints, arms: int) -> int:
    best = math.inf
    for arm in range(arms):
        loss = env_buffers.loss(losses, t[0], arm)
        if env_buffers.refuses(arm, loss):
            return BAD_LOSS
        best = min(best, loss)
    env_buffers.run_totals[Total.BEST] += best
    return DONE


def score_means(
    losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, with_best: bool
) -> int:
    t = buffers.t[0]
    env_buffers.run_totals[Total.EXPECTED] += losses.mean(t, buffers.played[buffers.slot[0]])
    if with_best:
        best = math.inf
        for arm in range(buffers.arm_count):
            best = min(best, losses.mean(t, arm))
        env_buffers.run_totals[Total.BEST] += best
    return DONE


def react(losses: Any, buffers: RoundBuffers) -> int:
    losses.react(buffers.t[0], buffers.played[buffers.slot[0]])
    return DONE

"""The buffers through which a learner is spoken to, by the simulator and the live agent alike."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Floats, Indices, Ints, zeros
from graphbandits.core.edges import NOT_SHOWN, Edges
from graphbandits.core.protocol import Feedback, Mask, MaskStatus, State, Turn, new_mask
from graphbandits.core.rng import Rng

BAD_ARM = DONE + 1


class RoundBuffers(NamedTuple):
    """Each decision that awaits feedback has a slot: one row of every array from `played` on."""

    t: Ints
    slot: Ints
    """The decision in hand is number `t[0]`, in row `slot[0]`."""
    arm_count: int
    rng: Rng
    graph_before: Edges
    graph_after: Edges
    mask: Mask
    chances: Floats
    asleep: Indices
    asleep_count: NDArray[np.uint32]
    usual_loss: Floats
    played: Ints
    parts: Indices
    probability: Floats
    context: Floats
    notes: Floats
    notes_kept: Ints
    observed: NDArray[np.uint32]
    """How many entries of `arms`, `losses` and `weights` are filled."""
    arms: Indices
    losses: Floats
    weights: Floats
    bounds: Floats


class BufferSizes(NamedTuple):
    """How much one slot holds."""

    observations: int
    notes: int
    features: int
    parts: int
    weighted: bool


def new_buffers(arms: int, sizes: BufferSizes, rng: Rng, slots: int = 1) -> RoundBuffers:
    """Buffers that show no graph."""
    bounds = zeros((slots, 4))
    bounds.fill(math.nan)
    return RoundBuffers(
        t=zeros(1, np.int64),
        slot=zeros(1, np.int64),
        arm_count=arms,
        rng=rng,
        graph_before=NOT_SHOWN,
        graph_after=NOT_SHOWN,
        mask=new_mask(),
        chances=zeros(0),
        asleep=zeros(0, np.int32),
        asleep_count=zeros(1, np.uint32),
        usual_loss=zeros(1),
        played=zeros(slots, np.int64),
        parts=zeros((slots, sizes.parts), np.int32),
        probability=zeros((slots, 1)),
        context=zeros((slots, sizes.features)),
        notes=zeros((slots, sizes.notes)),
        notes_kept=zeros((slots, 1), np.int64),
        observed=zeros(slots, np.uint32),
        arms=zeros((slots, sizes.observations), np.int32),
        losses=zeros((slots, sizes.observations)),
        weights=zeros((slots, sizes.observations * sizes.weighted)),
        bounds=bounds,
    )


def choose(state: State, buffers: RoundBuffers) -> int:
    slot = buffers.slot[0]
    buffers.probability[slot, 0] = math.nan
    buffers.notes_kept[slot, 0] = buffers.notes.shape[1]
    turn = Turn(
        buffers.t[0],
        buffers.rng,
        buffers.graph_before,
        buffers.context[slot],
        buffers.notes[slot],
        buffers.parts[slot],
        buffers.probability[slot],
        buffers.notes_kept[slot],
        buffers.mask,
        buffers.chances,
    )
    arm = state.choose(turn)
    buffers.played[slot] = arm
    return DONE if 0 <= arm < buffers.arm_count and buffers.played[slot] == arm else BAD_ARM


def update(state: State, buffers: RoundBuffers) -> int:
    slot = buffers.slot[0]
    observed = buffers.observed[slot]
    feedback = Feedback(
        buffers.t[0],
        buffers.rng,
        buffers.graph_after,
        buffers.context[slot],
        buffers.notes[slot],
        buffers.parts[slot],
        buffers.probability[slot, 0],
        buffers.played[slot],
        buffers.arms[slot][:observed],
        buffers.losses[slot][:observed],
        buffers.weights[slot][:observed],
        buffers.bounds[slot, 0],
        buffers.bounds[slot, 1],
        buffers.bounds[slot, 2],
        buffers.bounds[slot, 3],
        buffers.mask.status[0] == MaskStatus.OFF,
        buffers.asleep[: buffers.asleep_count[0]],
        buffers.usual_loss[0],
    )
    state.update(feedback)
    return DONE


def bad_arm_error(learner: str, buffers: RoundBuffers) -> ValueError:
    played = buffers.played[buffers.slot[0]]
    choice = "a fraction" if 0 <= played < buffers.arm_count else played
    return ValueError(
        f"in round {buffers.t[0]}, {learner} chose {choice}: choose must return "
        f"a whole number from 0 to {buffers.arm_count - 1}"
    )

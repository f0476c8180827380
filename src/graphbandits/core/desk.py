"""The buffers through which a learner is spoken to, by the simulator and the live agent alike."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Floats, Indices, Ints, zeros
from graphbandits.core.edges import NOT_SHOWN, Edges
from graphbandits.core.mask import OFF, Mask, new_mask
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.rng import Rng

BAD_ARM = DONE + 1


class Desk(NamedTuple):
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


class Room(NamedTuple):
    """How much one slot holds."""

    observations: int
    notes: int
    features: int
    parts: int
    weighted: bool


def new_desk(arms: int, room: Room, rng: Rng, slots: int = 1) -> Desk:
    """A desk that shows no graph."""
    bounds = zeros((slots, 4))
    bounds.fill(math.nan)
    return Desk(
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
        parts=zeros((slots, room.parts), np.int32),
        probability=zeros((slots, 1)),
        context=zeros((slots, room.features)),
        notes=zeros((slots, room.notes)),
        notes_kept=zeros((slots, 1), np.int64),
        observed=zeros(slots, np.uint32),
        arms=zeros((slots, room.observations), np.int32),
        losses=zeros((slots, room.observations)),
        weights=zeros((slots, room.observations * room.weighted)),
        bounds=bounds,
    )


def choose(state: State, desk: Desk) -> int:
    slot = desk.slot[0]
    desk.probability[slot, 0] = math.nan
    desk.notes_kept[slot, 0] = desk.notes.shape[1]
    turn = Turn(
        desk.t[0],
        desk.rng,
        desk.graph_before,
        desk.context[slot],
        desk.notes[slot],
        desk.parts[slot],
        desk.probability[slot],
        desk.notes_kept[slot],
        desk.mask,
        desk.chances,
    )
    arm = state.choose(turn)
    desk.played[slot] = arm
    return DONE if 0 <= arm < desk.arm_count and desk.played[slot] == arm else BAD_ARM


def update(state: State, desk: Desk) -> int:
    slot = desk.slot[0]
    observed = desk.observed[slot]
    feedback = Feedback(
        desk.t[0],
        desk.rng,
        desk.graph_after,
        desk.context[slot],
        desk.notes[slot],
        desk.parts[slot],
        desk.probability[slot, 0],
        desk.played[slot],
        desk.arms[slot][:observed],
        desk.losses[slot][:observed],
        desk.weights[slot][:observed],
        desk.bounds[slot, 0],
        desk.bounds[slot, 1],
        desk.bounds[slot, 2],
        desk.bounds[slot, 3],
        desk.mask.status[0] == OFF,
        desk.asleep[: desk.asleep_count[0]],
        desk.usual_loss[0],
    )
    state.update(feedback)
    return DONE


def bad_arm_error(learner: str, desk: Desk) -> ValueError:
    played = desk.played[desk.slot[0]]
    choice = "a fraction" if 0 <= played < desk.arm_count else played
    return ValueError(
        f"in round {desk.t[0]}, {learner} chose {choice}: choose must return "
        f"a whole number from 0 to {desk.arm_count - 1}"
    )

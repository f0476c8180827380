"""Playing a distribution that is written out in full."""

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats
from graphbandits.core.protocol import Turn


@kernel
def draw_from(chances: Floats, turn: Turn) -> int:
    """Draw an arm and report the probabilities."""
    arm, rest = 0, turn.rng.uniform()
    for other in range(len(chances)):
        if rest >= 0.0 and chances[other] > 0.0:
            arm, rest = other, rest - chances[other]
    turn.report(chances[arm])
    for other in range(len(turn.chances)):
        turn.chances[other] = chances[other]
    return arm

"""The game loop. Every learner meets every environment here, compiled or not."""

from typing import NamedTuple

from graphbandits._jit.calls import DONE, Pointer
from graphbandits._jit.memory import Snapshot
from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.rng import Rng

SIGNALS = 6
FIRST, RUNS, PLAYED, STOP, STATUS, FAILED = range(SIGNALS)
"""Places in `Loop.signals`, which other threads may read and, for `STOP`, write."""

STEPS = ("deal", "advance", "show", "choose", "respond", "censor", "score", "react", "update")


class Loop(NamedTuple):
    deal: Pointer
    advance: Pointer
    show: Pointer
    choose: Pointer
    respond: Pointer
    censor: Pointer
    score: Pointer
    react: Pointer
    update: Pointer
    t: Ints
    slot: Ints
    delay: int
    checkpoints: Ints
    ledger: Floats
    history: Floats
    """The ledger at each checkpoint of each run."""
    opening: Snapshot
    """Everything that a run changes, as it was at the start."""
    run_keys: Ints
    """A row of `Keys` for each run."""
    keys: Ints
    learner_rng: Rng
    signals: Ints

    def ran(self, step: Pointer) -> bool:
        status = step.run()
        if status != DONE:
            self.signals[STATUS], self.signals[FAILED] = status, step.data
        return status == DONE

    def play_round(self, t: int, slot: int) -> bool:
        self.t[0], self.slot[0] = t, slot
        return (
            self.ran(self.deal)
            and self.ran(self.advance)
            and self.ran(self.show)
            and self.ran(self.choose)
            and self.ran(self.respond)
            and self.ran(self.censor)
            and self.ran(self.score)
            and self.ran(self.react)
        )

    def deliver(self, t: int, slot: int) -> bool:
        """Hand over round t's feedback, with that round's graph."""
        self.t[0], self.slot[0] = t, slot
        return (self.delay == 0 or self.ran(self.deal)) and self.ran(self.update)

    def play_run(self, run: int) -> bool:
        t, slot = 0, 0
        for checkpoint in range(len(self.checkpoints)):
            while t < self.checkpoints[checkpoint]:
                t += 1
                if self.signals[STOP] or not self.play_round(t, slot):
                    return False
                # The slots form a ring, so the next one holds the oldest decision.
                slot = slot + 1 if slot < self.delay else 0
                if t > self.delay and not self.deliver(t - self.delay, slot):
                    return False
                self.signals[PLAYED] += 1
            for entry in range(len(self.ledger)):
                self.history[run, checkpoint, entry] = self.ledger[entry]
        return True


def play(loop: Loop) -> int:
    """Several runs in one call, since a return to Python costs as much as hundreds of rounds."""
    for run in range(loop.signals[FIRST], loop.signals[RUNS]):
        loop.opening.restore()
        for stream in range(len(loop.keys)):
            loop.keys[stream] = loop.run_keys[run, stream]
        loop.learner_rng.state[0] = loop.keys[0]
        if not loop.play_run(run):
            break
    return DONE

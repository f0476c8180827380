"""The loop of rounds. Every learner meets every environment here, compiled or not."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import DONE, Call, Pointer
from graphbandits._jit.memory import Snapshot, take_snapshot
from graphbandits.core.arrays import Floats, Ints, cells
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.rng import Rng


class Signals(NamedTuple):
    """The loop's progress, which other threads may read. They may also write `stop`."""

    first_run: Ints
    end_run: Ints
    rounds_played: Ints
    stop: Ints
    status: Ints
    failed_step: Ints


STEPS = (
    "sample_graph",
    "advance",
    "show",
    "choose",
    "respond",
    "censor",
    "score",
    "observe",
    "react",
    "update",
)


class Loop(NamedTuple):
    """The steps of a round, and the arrays that a run fills."""

    sample_graph: Pointer
    advance: Pointer
    show: Pointer
    choose: Pointer
    respond: Pointer
    censor: Pointer
    score: Pointer
    observe: Pointer
    react: Pointer
    update: Pointer
    t: Ints
    slot: Ints
    delay: int
    checkpoints: Ints
    run_totals: Floats
    history: Floats
    """The totals at each checkpoint of each run."""
    opening: Snapshot
    """Everything that a run changes, as it was at the start."""
    run_keys: Ints
    """A row of `Keys` for each run."""
    keys: Ints
    learner_rng: Rng
    signals: Signals

    def ran(self, step: Pointer) -> bool:
        status = step.run()
        if status != DONE:
            self.signals.status[0], self.signals.failed_step[0] = status, step.data
        return status == DONE

    def play_round(self, t: int, slot: int) -> bool:
        self.t[0], self.slot[0] = t, slot
        return (
            self.ran(self.sample_graph)
            and self.ran(self.advance)
            and self.ran(self.show)
            and self.ran(self.choose)
            and self.ran(self.respond)
            and self.ran(self.censor)
            and self.ran(self.score)
            and self.ran(self.observe)
            and self.ran(self.react)
        )

    def deliver(self, t: int, slot: int) -> bool:
        """Hand over round t's feedback, with that round's graph."""
        self.t[0], self.slot[0] = t, slot
        return (self.delay == 0 or self.ran(self.sample_graph)) and self.ran(self.update)

    def play_run(self, run: int) -> bool:
        t, slot = 0, 0
        for checkpoint in range(len(self.checkpoints)):
            while t < self.checkpoints[checkpoint]:
                t += 1
                if self.signals.stop[0] or not self.play_round(t, slot):
                    return False
                # The slots form a ring, so the next one holds the oldest decision.
                slot = slot + 1 if slot < self.delay else 0
                if t > self.delay and not self.deliver(t - self.delay, slot):
                    return False
                self.signals.rounds_played[0] += 1
            for entry in range(len(self.run_totals)):
                self.history[run, checkpoint, entry] = self.run_totals[entry]
        return True


def play(loop: Loop) -> int:
    """Several runs in one call, since a return to Python costs as much as hundreds of rounds."""
    for run in range(loop.signals.first_run[0], loop.signals.end_run[0]):
        loop.opening.restore()
        for stream in range(len(loop.keys)):
            loop.keys[stream] = loop.run_keys[run, stream]
        loop.learner_rng.state[0] = loop.keys[0]
        if not loop.play_run(run):
            break
    return DONE


class RunReset(NamedTuple):
    """What it takes to play several runs in one call."""

    keys: Ints
    """Where the steps read the keys of their random streams. The first is the learner's."""
    changing: Sequence[NDArray[Any]]
    """These are put back before each run."""
    capacity: int


class LoopDriver(ABC):
    """Python's handle on a `Loop`: it starts it, stops it and reports its errors."""

    is_compiled: bool

    def __init__(
        self,
        calls: Mapping[str, Call | None],
        buffers: RoundBuffers,
        checkpoints: Ints,
        run_totals: Floats,
        restarts: RunReset,
    ) -> None:
        self._steps, self._horizon = calls, int(checkpoints[-1])
        self._history = np.zeros((restarts.capacity, len(checkpoints), len(run_totals)))
        self._run_keys = np.zeros((restarts.capacity, len(restarts.keys)), np.int64)
        self._signals = cells(Signals, np.int64)
        self._loop = Loop(
            **self._pointers(),
            t=buffers.t,
            slot=buffers.slot,
            delay=len(buffers.played) - 1,
            checkpoints=checkpoints,
            run_totals=run_totals,
            history=self._history,
            opening=take_snapshot(restarts.changing),
            run_keys=self._run_keys,
            keys=restarts.keys,
            learner_rng=buffers.rng,
            signals=self._signals,
        )
        self._play = Call(play, self._loop)

    def _pointers(self) -> dict[str, Any]:
        return {
            name: call.pointer if (call := self._steps.get(name)) else Pointer() for name in STEPS
        }

    def _relink(self) -> None:
        """After a step has been replaced."""
        self._play = Call(play, self._loop._replace(**self._pointers()))

    def _line_up(self, run_keys: Ints) -> None:
        self._run_keys[: len(run_keys)] = run_keys
        self._signals.rounds_played[0] = 0
        self._select(range(len(run_keys)))

    def _select(self, places: range) -> None:
        """Which of the runs that are lined up `play` is to play."""
        self._signals.first_run[0], self._signals.end_run[0] = places.start, places.stop

    @property
    def rounds_played(self) -> int:
        return int(self._signals.rounds_played[0])

    def stop(self) -> None:
        """From any thread: end the run after the round in hand."""
        self._signals.stop[0] = 1

    def play(self) -> Floats:
        """The totals at each checkpoint of each run that was finished before any `stop`."""
        self._play()
        if data := self._signals.failed_step[0]:
            failed = next(c for c in self._steps.values() if c and c.pointer.data == data)
            raise self._error(int(self._signals.status[0]), failed)
        return self._history[: self.rounds_played // self._horizon]

    @abstractmethod
    def _error(self, status: int, failed: Call) -> BaseException: ...

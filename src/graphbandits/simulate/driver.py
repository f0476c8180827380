"""The game loop bound to some steps, as Python starts, watches and stops it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit.calls import Call, Pointer
from graphbandits._jit.memory import take_snapshot
from graphbandits.core.arrays import Floats, Ints, zeros
from graphbandits.core.desk import Desk
from graphbandits.simulate.loop import (
    FAILED,
    FIRST,
    PLAYED,
    RUNS,
    SIGNALS,
    STATUS,
    STEPS,
    STOP,
    Loop,
    play,
)


class Restarts(NamedTuple):
    """What it takes to play several runs in one call."""

    keys: Ints
    """Where the steps read the keys of their random streams. The first is the learner's."""
    changing: Sequence[NDArray[Any]]
    """These are put back before each run."""
    capacity: int


class Driver(ABC):
    is_compiled: bool

    def __init__(
        self,
        calls: Mapping[str, Call | None],
        desk: Desk,
        checkpoints: Ints,
        ledger: Floats,
        restarts: Restarts,
    ) -> None:
        self._steps, self._horizon = calls, int(checkpoints[-1])
        self._history = np.zeros((restarts.capacity, len(checkpoints), len(ledger)))
        self._run_keys = np.zeros((restarts.capacity, len(restarts.keys)), np.int64)
        self._signals = zeros(SIGNALS, np.int64)
        self._loop = Loop(
            **self._pointers(),
            t=desk.t,
            slot=desk.slot,
            delay=len(desk.played) - 1,
            checkpoints=checkpoints,
            ledger=ledger,
            history=self._history,
            opening=take_snapshot(restarts.changing),
            run_keys=self._run_keys,
            keys=restarts.keys,
            learner_rng=desk.rng,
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
        self._signals[PLAYED] = 0
        self._select(range(len(run_keys)))

    def _select(self, places: range) -> None:
        """Which of the runs that are lined up `play` is to play."""
        self._signals[FIRST], self._signals[RUNS] = places.start, places.stop

    @property
    def rounds_played(self) -> int:
        return int(self._signals[PLAYED])

    def stop(self) -> None:
        """From any thread: end the run after the round in hand."""
        self._signals[STOP] = 1

    def play(self) -> Floats:
        """The ledger at each checkpoint of each run that was finished before any `stop`."""
        self._play()
        if data := self._signals[FAILED]:
            failed = next(c for c in self._steps.values() if c and c.pointer.data == data)
            raise self._error(int(self._signals[STATUS]), failed)
        return self._history[: self.rounds_played // self._horizon]

    @abstractmethod
    def _error(self, status: int, failed: Call) -> BaseException: ...

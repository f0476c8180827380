"""Simulations played on threads, while the calling thread shows progress and listens for Ctrl-C."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Generic, NoReturn, TypeVar

from tqdm import tqdm

from graphbandits.core.arrays import Floats
from graphbandits.core.validation import true_or_false, whole_number
from graphbandits.simulate.loop import LoopDriver

Job = TypeVar("Job")
Play = Callable[[LoopDriver], Floats]

_POLL_SECONDS = 0.1


class StoppedError(Exception):
    """No further simulation may start."""


class RunningSimulations:
    """Plays simulations for any number of threads, counts their rounds, and can stop them all."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # Python steps would only fight over the interpreter, and need not be safe for threads.
        self._python_lock = threading.Lock()
        self._playing: set[LoopDriver] = set()
        self._rounds_finished = 0
        self.stopped = False

    def play(self, simulation: LoopDriver) -> Floats:
        with self._lock:
            if self.stopped:
                raise StoppedError
            self._playing.add(simulation)
        with contextlib.nullcontext() if simulation.is_compiled else self._python_lock:
            run_totals = simulation.play()
        with self._lock:
            self._playing.remove(simulation)
            self._rounds_finished += simulation.rounds_played
        return run_totals

    def rounds_played(self) -> int:
        with self._lock:
            return self._rounds_finished + sum(
                simulation.rounds_played for simulation in self._playing
            )

    def stop(self) -> None:
        with self._lock:
            self.stopped = True
            for simulation in self._playing:
                simulation.stop()


class JobRunner(Generic[Job]):
    """Hands jobs to threads until they are done."""

    def __init__(self, jobs: Iterator[Job], perform: Callable[[Job, Play], object]) -> None:
        self._jobs, self._perform = jobs, perform
        self._lock, self._running = threading.Lock(), RunningSimulations()

    def run(
        self, workers: int, rounds: int, progress: bool | None, seconds: float = math.inf
    ) -> None:
        """Play every job, or for so many seconds. An error or Ctrl-C stops all, and is raised."""
        deadline = time.monotonic() + seconds
        bar = progress_bar(rounds, progress)
        with bar, ThreadPoolExecutor(workers, "graphbandits") as threads:
            try:
                running = {threads.submit(self._work) for _ in range(workers)}
                while running:
                    ended, running = wait(running, _POLL_SECONDS, FIRST_EXCEPTION)
                    if time.monotonic() > deadline:
                        self._running.stop()
                    for worker in ended:
                        worker.result()
                    bar.update(self._running.rounds_played() - bar.n)
            finally:
                self._running.stop()

    def _work(self) -> None:
        with contextlib.suppress(StoppedError):
            while (job := self._next_job()) is not None:
                self._perform(job, self._running.play)

    def _next_job(self) -> Job | None:
        with self._lock:
            return None if self._running.stopped else next(self._jobs, None)


def progress_bar(rounds: int, progress: bool | None) -> "tqdm[NoReturn]":
    progress = None if progress is None else true_or_false("progress", progress)
    return tqdm(
        total=rounds,
        unit=" rounds",
        unit_scale=True,
        leave=False,
        delay=0 if progress else 0.5,
        disable=None if progress is None else not progress,
    )


def settled_workers(workers: int | None) -> int:
    """The number given, checked, or one for each core."""
    if workers is not None:
        return whole_number("workers", workers, most=4096)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1

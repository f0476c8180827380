"""Runs cut into jobs, and the playing of them. Comparisons and experiments both come here."""

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from graphbandits.core.arrays import Floats
from graphbandits.learners.base import Learner
from graphbandits.simulate.plan import Plan
from graphbandits.simulate.runner import JobRunner, Play
from graphbandits.simulate.simulation import Simulation

JOBS_FOR_A_WORKER = 16
"""So that all workers finish at about the same time."""


class Cell(NamedTuple):
    """One learner in one plan."""

    plan: Plan
    learner: Learner


class Job(NamedTuple):
    """Some runs of one cell."""

    cell: int
    runs: range


class Backlog:
    """The runs that are still to play. Up to `together` cells of one plan take turns."""

    def __init__(
        self, cells: Sequence[Cell], missing: dict[int, list[range]], together: int = 16
    ) -> None:
        self.cells, self.together = cells, together
        self.missing = {cell: gaps for cell, gaps in missing.items() if gaps}
        sizes = {cell: sum(map(len, gaps)) for cell, gaps in self.missing.items()}
        self.runs = sum(sizes.values())
        self.rounds = sum(size * cells[cell].plan.horizon for cell, size in sizes.items())

    def share(self, workers: int) -> int:
        """The most rounds to hand a worker at once."""
        return self.rounds // (JOBS_FOR_A_WORKER * workers)

    def jobs(self, workers: int, most_runs: Callable[[Plan], int]) -> Iterator[Job]:
        for _, group in itertools.groupby(self.missing, lambda cell: id(self.cells[cell].plan)):
            cells = list(group)
            plan = self.cells[cells[0]].plan
            size = max(1, min(most_runs(plan), self.share(workers) // plan.horizon))
            for first in range(0, len(cells), self.together):
                rows = [self._cut(cell, size) for cell in cells[first : first + self.together]]
                for turn in itertools.zip_longest(*rows):
                    yield from filter(None, turn)

    def _cut(self, cell: int, size: int) -> Iterator[Job]:
        for gap in self.missing[cell]:
            for start in range(0, len(gap), size):
                yield Job(cell, gap[start : start + size])


class JobWorker(ABC):
    """Plays jobs for any number of threads. A subclass keeps the results.

    Setting a simulation up takes as long as 10,000 rounds, so idle ones are used again.
    """

    def __init__(self, cells: Sequence[Cell], most_idle: int = 64) -> None:
        self.cells, self._most_idle = cells, most_idle
        self._idle: dict[tuple[int, bool], list[Simulation]] = {}
        self._prepared: dict[tuple[int, int], Simulation] = {}
        self._lock = threading.Lock()

    @abstractmethod
    def recorder(self, job: Job) -> tuple[bool, Callable[[Floats], None]]:
        """Whether these runs must work out the comparator's losses, and who takes their totals."""

    def play_on_threads(
        self,
        backlog: Backlog,
        first_cells: Iterable[int],
        workers: int,
        most_runs: Callable[[Plan], int],
        progress: bool | None,
    ) -> None:
        """`first_cells` are compiled on this thread, where errors and Ctrl-C are prompt."""
        for cell in first_cells:
            run = backlog.missing[cell][0][0]
            with_best, _ = self.recorder(Job(cell, range(run, run + 1)))
            self._prepared[cell, run] = Simulation(*self.cells[cell], run, with_best)
        runner = JobRunner(backlog.jobs(workers, most_runs), self.perform)
        runner.run(min(workers, backlog.runs), backlog.rounds, progress)

    def perform(self, job: Job, play: Play) -> None:
        cell, left = job
        while left:
            with_best, record = self.recorder(Job(cell, left))
            simulation = self._simulation(cell, left[0], with_best)
            simulation.assign(left[: simulation.capacity])
            totals = play(simulation)
            if len(totals):
                record(totals)
            self._keep(cell, simulation)
            left = left[len(totals) :]

    def _simulation(self, cell: int, run: int, with_best: bool) -> Simulation:
        with self._lock:
            prepared = self._prepared.pop((cell, run), None)
            if prepared and prepared.with_best >= with_best:
                return prepared
            if idle := self._idle.get((cell, with_best)):
                return idle.pop()
        return Simulation(*self.cells[cell], run, with_best)

    def _keep(self, cell: int, simulation: Simulation) -> None:
        if simulation.can_restart:
            with self._lock:
                self._idle.setdefault((cell, simulation.with_best), []).append(simulation)
                if len(self._idle) > self._most_idle:
                    del self._idle[next(iter(self._idle))]

"""The runs that are still to play, cut into jobs, and the playing of one job."""

import itertools
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.envs.steps import BEST, PAID
from graphbandits.experiments.design import ExperimentCell
from graphbandits.experiments.mistakes import point_text
from graphbandits.simulate.plan import Plan
from graphbandits.simulate.runner import Play
from graphbandits.simulate.simulation import SimulationCache

_MOST_SPARES = 32
_MOST_RIVALS_NUMBERS = 200_000


class CellJob(NamedTuple):
    cell: int
    runs: range


Record = Callable[[int, int, Floats], None]
"""Takes a cell, the number of a first run, and totals from that run on as the journal has them."""


class JobWorker:
    def __init__(self, cells: list[ExperimentCell]) -> None:
        self._cells, self._spares, self._rivals = (
            cells,
            SimulationCache(_MOST_SPARES),
            _ComparatorCache(),
        )

    def prepare(self, cell: int) -> None:
        """Compile what it needs now, on this thread, where errors and Ctrl-C are prompt."""
        plan, learner = self._cells[cell].plan, self._cells[cell].learner
        self._spares.keep(cell, self._spares.game_for(cell, plan, learner, 0, True))

    def perform(self, job: CellJob, play: Play, record: Record) -> None:
        cell, left = self._cells[job.cell], job.runs
        try:
            while left:
                left = left[self._play_some(job.cell, left, play, record) :]
        except Exception as error:
            place = f", with {point_text(cell.point)}" if cell.point else ""
            error.add_note(f"It stopped {cell.label} in {cell.env_name}{place}.")
            raise

    def _play_some(self, cell: int, runs: range, play: Play, record: Record) -> int:
        plan, learner = self._cells[cell].plan, self._cells[cell].learner
        best = self._rivals.find(plan, runs[: plan.runs_at_once])
        game = self._spares.game_for(cell, plan, learner, runs[0], with_best=best is None)
        game.assign(runs[: game.capacity])
        ledgers = play(game)
        if len(ledgers):
            if best is None:
                best = ledgers[..., BEST]
                self._rivals.keep(plan, runs[0], best)
            regret = plan.regret(ledgers, best[: len(ledgers)])
            record(cell, runs[0], np.array([regret, ledgers[..., PAID]]))
        self._spares.keep(cell, game)
        return len(ledgers)


class _ComparatorCache:
    """The rival's totals in the latest runs. They cost O(K) a round, and learners share them."""

    def __init__(self) -> None:
        self._totals: dict[tuple[int, int], Floats] = {}
        self._lock = threading.Lock()

    def find(self, plan: Plan, runs: range) -> Floats | None:
        if not _is_worth_sharing(plan):
            return None
        found = [self._totals.get(key) for key in _keys(plan, runs)]
        return None if any(each is None for each in found) else np.array(found)

    def keep(self, plan: Plan, first: int, totals: Floats) -> None:
        if _is_worth_sharing(plan):
            with self._lock:
                keys = _keys(plan, range(first, first + len(totals)))
                self._totals.update(zip(keys, totals.copy()))
                while len(self._totals) > 1 + _MOST_RIVALS_NUMBERS // (totals.shape[1] + 50):
                    del self._totals[next(iter(self._totals))]


def _is_worth_sharing(plan: Plan) -> bool:
    return not (plan.reacts or len(plan.gaps))


def _keys(plan: Plan, runs: range) -> Iterator[tuple[int, int]]:
    return ((id(plan), run if plan.env.is_random else 0) for run in runs)


_JOBS_FOR_A_WORKER = 16  # So that all finish at about the same time.


class Backlog:
    def __init__(self, cells: list[ExperimentCell], missing: dict[int, list[range]]) -> None:
        self.cells = cells
        self.missing = {cell: gaps for cell, gaps in missing.items() if gaps}
        sizes = {cell: sum(map(len, gaps)) for cell, gaps in self.missing.items()}
        self.runs = sum(sizes.values())
        self.rounds = sum(size * cells[cell].plan.horizon for cell, size in sizes.items())

    def share(self, workers: int) -> int:
        """The most rounds to hand a worker at once."""
        return self.rounds // (_JOBS_FOR_A_WORKER * workers)

    def jobs(self, workers: int, most_runs: Callable[[Plan], int]) -> Iterator[CellJob]:
        """The learners of a plan take turns, so that they share the rival's totals."""
        for _, group in itertools.groupby(self.missing, lambda cell: id(self.cells[cell].plan)):
            cells = list(group)
            plan = self.cells[cells[0]].plan
            size = max(1, min(most_runs(plan), self.share(workers) // plan.horizon))
            for few in range(0, len(cells), _JOBS_FOR_A_WORKER):
                rows = [self._cut(cell, size) for cell in cells[few : few + _JOBS_FOR_A_WORKER]]
                for turn in itertools.zip_longest(*rows):
                    yield from filter(None, turn)

    def _cut(self, cell: int, size: int) -> Iterator[CellJob]:
        for gap in self.missing[cell]:
            for start in range(0, len(gap), size):
                yield CellJob(cell, gap[start : start + size])

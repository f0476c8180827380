"""An experiment's worker, which hands on each run's regret as soon as it is played."""

import threading
from collections.abc import Callable, Iterator

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.envs.steps import Total
from graphbandits.experiments.design import ExperimentCell
from graphbandits.experiments.mistakes import point_text
from graphbandits.simulate.jobs import Cell, Job, JobWorker
from graphbandits.simulate.plan import Plan
from graphbandits.simulate.runner import Play

_MOST_NUMBERS_CACHED = 200_000

Record = Callable[[int, int, Floats], None]
"""Takes a cell, the number of a first run, and totals from that run on as the journal has them."""


class ExperimentWorker(JobWorker):
    """Plays an experiment's cells, here or on a worker of a cluster."""

    def __init__(self, cells: list[ExperimentCell], record: Record) -> None:
        super().__init__([Cell(cell.plan, cell.learner) for cell in cells])
        self._named, self._record = cells, record
        self._comparators = _ComparatorCache()

    def perform(self, job: Job, play: Play) -> None:
        try:
            super().perform(job, play)
        except Exception as error:
            cell = self._named[job.cell]
            place = f", with {point_text(cell.point)}" if cell.point else ""
            error.add_note(f"It stopped {cell.label} in {cell.env_name}{place}.")
            raise

    def recorder(self, job: Job) -> tuple[bool, Callable[[Floats], None]]:
        plan = self.cells[job.cell].plan
        known = self._comparators.find(plan, job.runs[: plan.runs_at_once])

        def record(run_totals: Floats) -> None:
            best = run_totals[..., Total.BEST] if known is None else known[: len(run_totals)]
            if known is None:
                self._comparators.keep(plan, job.runs[0], best)
            regret = plan.regret(run_totals, best)
            self._record(job.cell, job.runs[0], np.array([regret, run_totals[..., Total.PAID]]))

        return known is None, record


class _ComparatorCache:
    """The comparator's totals in the latest runs. Learners share them, to save O(K) a round."""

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
                while len(self._totals) > 1 + _MOST_NUMBERS_CACHED // (totals.shape[1] + 50):
                    del self._totals[next(iter(self._totals))]


def _is_worth_sharing(plan: Plan) -> bool:
    return not (plan.reacts or len(plan.gaps))


def _keys(plan: Plan, runs: range) -> Iterator[tuple[int, int]]:
    return ((id(plan), run if plan.env.is_random else 0) for run in runs)

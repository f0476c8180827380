"""Several learners, many runs, one environment."""

import itertools
from collections.abc import Callable, Iterable

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.validation import true_or_false, whole_number
from graphbandits.core.version import __version__
from graphbandits.envs.base import Against, Environment
from graphbandits.envs.steps import Total
from graphbandits.learners.base import Learner, checked_learner
from graphbandits.simulate.jobs import JOBS_FOR_A_WORKER, Backlog, Cell, Job, JobWorker
from graphbandits.simulate.measurements import Config, Guarantees
from graphbandits.simulate.plan import Plan, make_plan
from graphbandits.simulate.plays import Origin
from graphbandits.simulate.results import Results
from graphbandits.simulate.runner import settled_workers


class Comparison(JobWorker):
    """Several learners in one plan, whose totals are kept in memory."""

    def __init__(self, learners: list[Learner], plan: Plan, runs: int) -> None:
        super().__init__([Cell(plan, learner) for learner in learners], 2 * len(learners))
        self._learners, self._plan = learners, plan
        self._run_totals = np.zeros((len(learners), runs, len(plan.checkpoints), len(Total)))
        self._finished = np.zeros((len(learners), runs), np.bool_)
        # Runs that face the same losses have the same comparator, so only the first works it out.
        self._best_places = len(learners) if plan.reacts else 1
        self._best_runs = runs if plan.env.is_random or plan.reacts else 1

    def play(self, workers: int, progress: bool | None) -> None:
        learners, runs = self._finished.shape
        missing = {place: [range(1), range(1, runs)] for place in range(learners)}
        size = min(self._plan.runs_at_once, runs // (JOBS_FOR_A_WORKER * workers) + 1)
        backlog = Backlog(self.cells, missing, together=learners)
        self.play_on_threads(backlog, missing, workers, lambda _: size, progress)

    def recorder(self, job: Job) -> tuple[bool, Callable[[Floats], None]]:
        place, first = job.cell, job.runs[0]

        def record(run_totals: Floats) -> None:
            finished = slice(first, first + len(run_totals))
            self._run_totals[place, finished] = run_totals
            self._finished[place, finished] = True

        return place < self._best_places and first < self._best_runs, record

    @property
    def whole_runs(self) -> int:
        """Later runs do not count, since keeping whichever finished first would bias the mean."""
        return int(np.cumprod(self._finished.all(axis=0)).sum())

    def results(self) -> Results:
        plan, runs = self._plan, self.whole_runs
        config = Config(
            learners=distinct_names([learner.label for learner in self._learners]),
            descriptions=tuple(learner.describe() for learner in self._learners),
            runs=runs,
            **plan.facts(),
            version=__version__,
        )
        run_totals = self._run_totals[:, :runs]
        best = run_totals[: self._best_places, : self._best_runs, :, Total.BEST]
        regret = plan.regret(run_totals, best)
        origin = Origin(dict(zip(config.learners, self._learners)), plan)
        loss = run_totals[..., Total.PAID].copy()
        return Results(config, plan.checkpoints, regret, loss, Guarantees(*origin), origin)


def distinct_names(labels: list[str]) -> tuple[str, ...]:
    names: list[str] = []
    for label in labels:
        numbered = (f"{label} ({copy})" for copy in itertools.count(2))
        names.append(
            label if label not in names else next(n for n in numbered if n not in names + labels)
        )
    return tuple(names)


MOST_RECORDS = 100_000_000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `compare`. `results` holds the runs that every learner finished, if any."""

    def __init__(self, results: Results | None) -> None:
        runs = results.config.runs if results else 0
        super().__init__(f"stopped after {runs} whole runs; they are in this exception's .results")
        self.results = results


def compare(
    learners: Learner | Iterable[Learner],
    env: Environment,
    horizon: int | None = None,
    runs: int = 20,
    seed: int | None = 0,
    workers: int | None = None,
    against: Against | None = None,
    *,
    delay: int = 0,
    tell_horizon: bool = True,
    checkpoints: int = 200,
    check: bool = True,
    progress: bool | None = None,
) -> Results:
    """Play each learner against the environment `runs` times.

    In a run, every learner meets the same random draws. The numbers depend on the seed alone, not
    on the number of workers or on which other learners are there.

    Args:
        horizon: Rounds in a run. It defaults to the length of a table or a replay.
        seed: None draws a fresh one, which the results record.
        workers: Threads to use. The default is one for each core.
        against: What regret is measured against. "best_mean" is the arm with the lowest mean, and
            the default where means are known and fixed. "best_fixed" is the best arm in
            hindsight, and the default elsewhere. "best_each_round" may change arm every round.
        delay: Feedback reaches a learner this many rounds late.
        tell_horizon: False hides the horizon from the learners.
        checkpoints: How many evenly spaced points each regret curve has.
        check: False runs learners whose needs are not met.
        progress: By default a bar is shown on a terminal, after half a second.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.2, 0.5], gb.graphs.bandit(2))
    >>> gb.compare([gb.Fixed(1)], env, horizon=100).summary()["regret"].round(6).tolist()
    [30.0]
    """
    learners = checked_learners(learners)
    plan = make_plan(
        env, horizon, seed, against, delay, true_or_false("tell_horizon", tell_horizon), checkpoints
    )
    runs = whole_number("runs", runs)
    workers = settled_workers(workers)
    records = len(learners) * runs * len(plan.checkpoints)
    whole_number("learners × runs × checkpoints", records, most=MOST_RECORDS)
    for learner in learners:
        plan.admit(learner, check)
    comparison = Comparison(learners, plan, runs)
    try:
        comparison.play(workers, progress)
    except KeyboardInterrupt:
        raise Interrupted(comparison.results() if comparison.whole_runs else None) from None
    return comparison.results()


def checked_learners(learners: Learner | Iterable[Learner]) -> list[Learner]:
    if isinstance(learners, str) or not isinstance(learners, Iterable):
        learners = [checked_learner(learners)]
    learners = [checked_learner(learner) for learner in learners]
    if not learners:
        raise ValueError("there are no learners to compare")
    return learners

"""Learners × environments × a grid of parameters × seeds."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphbandits._jit.options import is_ours
from graphbandits.core.arrays import Floats
from graphbandits.core.rng import settled_seed
from graphbandits.core.validation import true_or_false, whole_number
from graphbandits.core.version import __version__
from graphbandits.envs.base import Against, Environment
from graphbandits.experiments.design import Design, ExperimentCell, ParameterGrid
from graphbandits.experiments.fingerprint import Fingerprinter, release
from graphbandits.experiments.jobs import ExperimentWorker, Record
from graphbandits.experiments.mistakes import located, require_variable, suggestion
from graphbandits.experiments.reading import arguments_from, read_description
from graphbandits.experiments.sweep import Sweep
from graphbandits.learners.base import started
from graphbandits.report.sweeps import ROUND
from graphbandits.simulate.jobs import Backlog, Cell
from graphbandits.simulate.runner import settled_workers

if TYPE_CHECKING:
    from graphbandits.experiments.folder import Folder

MOST_RUNS = 100_000_000
Place = str | os.PathLike[str]


class Experiment:
    """Comparisons over a grid. Everything is built and checked here, and `run` plays it.

    A learner, an environment, the horizon or the delay may be a function whose arguments are
    named after variables of the sweep. Each pair of a learner and an environment is played at
    every combination of the variables that it uses, and gives the numbers that `compare` would.

    Args:
        learners: One, or a list.
        env: One, a list, or a dict by name.
        sweep: Each variable's values, as a list or a dict by name. Variables called `horizon`
            and `delay` set those.
        checkpoints: Points on each curve. Every run's are stored, so `compare` has more.
        plot: The default arguments of the sweep's figures, `x` and `log`.
        output: The default folder for `run`.

    The other arguments are those of `compare`.

    >>> import graphbandits as gb
    >>> env = lambda gap: gb.envs.Bernoulli(gb.one_good_arm(2, gap), gb.graphs.bandit(2))
    >>> experiment = gb.Experiment(gb.Fixed(1), env, horizon=100, sweep={"gap": [0.25, 0.5]})
    >>> experiment.run().summary()["regret"].tolist()
    [25.0, 50.0]
    """

    def __init__(
        self,
        learners: Any,
        env: Any,
        horizon: Any = None,
        runs: int = 20,
        seed: int | None = 0,
        against: Against | None = None,
        *,
        sweep: Mapping[str, Any] | None = None,
        delay: Any = None,
        tell_horizon: bool = True,
        checkpoints: int = 50,
        check: bool = True,
        title: str | None = None,
        plot: Mapping[str, Any] | None = None,
        output: Place | None = None,
    ) -> None:
        self.runs = whole_number("runs", runs)
        self.seed = whole_number("seed", settled_seed(seed), 0, 2**63 - 1)
        self.title, self.output = None if title is None else str(title), output
        self._grid, self._file = ParameterGrid(sweep), dict[str, str]()
        self._plot = _checked_plot({} if plot is None else plot, self._grid)
        design = Design(learners, env, self._grid, {"horizon": horizon, "delay": delay})
        self._cells = design.cells(
            true_or_false("check", check),
            seed=self.seed,
            against=against,
            tell_horizon=true_or_false("tell_horizon", tell_horizon),
            checkpoints=checkpoints,
        )
        whole_number("cells × runs", len(self._cells) * self.runs, most=MOST_RUNS)

    @classmethod
    def load(cls, path: Place, runs: int | None = None) -> Self:
        """From a TOML file. This imports any Python files that it names."""
        try:
            text, tables = read_description(Path(path))
            arguments = arguments_from(tables, Path(path))
            experiment = cls(**arguments if runs is None else {**arguments, "runs": runs})
        except (TypeError, ValueError) as error:
            named = ValueError(f"{path}: {error}")
            raise named.with_traceback(error.__traceback__) from None
        experiment._file = {"name": Path(path).name, "text": text}
        return experiment

    def __len__(self) -> int:
        """The number of cells: one learner in one environment at one point of the grid."""
        return len(self._cells)

    @property
    def rounds(self) -> int:
        return self.runs * sum(cell.plan.horizon for cell in self._cells)

    def __repr__(self) -> str:
        return f"{len(self):,} cells of {self.runs:,} runs, and {self.rounds:,} rounds in all"

    def check(self, x: str | None = None, start: bool = True) -> None:
        """Start each cell's learner, as `run` does first, and check a variable to plot against."""
        require_variable(ROUND if x is None else x, [*self._grid.labels, ROUND])
        self._start(range(len(self)) if start else ())

    def run(
        self,
        output: Place | None = None,
        *,
        workers: int | None = None,
        cluster: Any = None,
        progress: bool | None = None,
    ) -> Sweep:
        """Play whichever runs the output folder lacks, and write the results there.

        Args:
            output: Without one, here or in the experiment, nothing is kept.
            workers: Threads to use. The default is one for each core.
            cluster: A Dask scheduler's address, or a `distributed.Client`.
        """
        from graphbandits.experiments.folder import open_folder

        if cluster is not None and workers is not None:
            raise ValueError("a cluster has its own workers; leave out one of the two")
        workers, output = settled_workers(workers), self.output if output is None else output
        code = Fingerprinter()
        keys = self._fingerprints(code)
        with ExitStack() as stack:
            if output is None:
                output = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
            folder = stack.enter_context(open_folder(Path(output).absolute()))
            backlog = self._backlog(keys, folder)

            def record(cell: int, first: int, totals: Floats) -> None:
                folder.journal.add(keys[cell], first, totals)

            if backlog.runs and cluster is None:
                self._play_on_threads(backlog, workers, record, progress)
            elif backlog.runs:
                from graphbandits.experiments.cluster import pack, play_on_cluster

                play_on_cluster(cluster, pack(self._cells, code), backlog, record, progress)
            file = folder.publish(self._header(keys))
        return Sweep(file, played=backlog.runs, earlier=folder.kept_as, sources=self._cells)

    def _fingerprints(self, code: Fingerprinter) -> list[str]:
        plans = {id(cell.plan): cell.plan for cell in self._cells}
        of_plans = {
            key: code(
                *(release(), plan.env, plan.horizon, len(plan.checkpoints), plan.seed),
                *(plan.delay, plan.scoring.against, plan.setting.horizon),
            )
            for key, plan in plans.items()
        }
        learners = {id(cell.learner): cell.learner for cell in self._cells}
        of_learners = {key: code(learner) for key, learner in learners.items()}
        # Starts come last, since a user's start may fill a cache that the digests above include.
        of_losses = {
            key: None if is_ours(type(plan.env)) else code.of_start(partial(_losses, plan.env))
            for key, plan in plans.items()
        }
        return [
            code(
                *(of_plans[id(cell.plan)], of_losses[id(cell.plan)], of_learners[id(cell.learner)]),
                None if is_ours(type(cell.learner)) else code.of_start(partial(_state, cell)),
            )
            for cell in self._cells
        ]

    def _backlog(self, keys: list[str], folder: "Folder") -> Backlog:
        distinct = {key: cell for cell, key in enumerate(keys)}  # Equal cells are played once.
        missing = {cell: folder.missing(key, self.runs) for key, cell in distinct.items()}
        backlog = Backlog([Cell(cell.plan, cell.learner) for cell in self._cells], missing)
        self._start(backlog.missing)
        return backlog

    def _start(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            _state(self._cells[number])

    def _play_on_threads(
        self, backlog: Backlog, workers: int, record: Record, progress: bool | None
    ) -> None:
        kinds = {
            (type(self._cells[cell].learner), type(self._cells[cell].plan.env)): cell
            for cell in reversed(backlog.missing)
        }
        ExperimentWorker(self._cells, record).play_on_threads(
            backlog, kinds.values(), workers, lambda plan: plan.runs_at_once, progress
        )

    def _header(self, keys: list[str]) -> dict[str, Any]:
        from graphbandits.experiments.results_file import FORMAT

        plans = {id(cell.plan): cell.plan for cell in self._cells}
        facts = {key: plan.facts() for key, plan in plans.items()}
        learners = {id(cell.learner): cell.learner for cell in self._cells}
        descriptions = {key: learner.describe() for key, learner in learners.items()}
        cells = [
            {
                "learner": cell.label,
                "env_name": cell.env_name,
                "values": cell.point,
                "own": cell.own,
                "description": descriptions[id(cell.learner)],
                **facts[id(cell.plan)],
                "checkpoints": len(cell.plan.checkpoints),
                "fingerprint": key,
            }
            for cell, key in zip(self._cells, keys)
        ]
        return {
            "format": FORMAT,
            "version": __version__,
            "libraries": {"numba": metadata.version("numba"), "numpy": np.__version__},
            "title": self.title,
            "file": self._file or None,
            "seed": self.seed,
            "runs": self.runs,
            "variables": self._grid.labels,
            "plot": self._plot,
            "cells": cells,
        }


def _state(cell: ExperimentCell) -> Any:
    with located(f"{cell.label} in {cell.env_name}", cell.point):
        return started(cell.learner, cell.plan.setting)


def _losses(env: Environment) -> Any:
    return env.start(np.random.default_rng(0))


def _checked_plot(plot: Any, grid: ParameterGrid) -> dict[str, Any]:
    if not isinstance(plot, Mapping):
        raise TypeError(f"plot must be a table with x and log, not {plot!r}")
    for key in (key for key in plot if key not in ("x", "log")):
        raise ValueError(f"plot.{key}: there is no such key; {suggestion(key, ('x', 'log'))}")
    with located("plot.x"):
        require_variable(plot.get("x", ROUND), [*grid.labels, ROUND])
    return {**plot, "log": true_or_false("plot.log", plot.get("log", False))}

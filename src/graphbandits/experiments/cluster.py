"""Jobs on the workers of a Dask cluster. Only this process writes to the output."""

import itertools
import pickle
import sys
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any

import cloudpickle

from graphbandits._jit.options import jitted_pickler
from graphbandits.core.arrays import Floats
from graphbandits.experiments.design import ExperimentCell
from graphbandits.experiments.fingerprint import Fingerprinter, release
from graphbandits.experiments.jobs import ExperimentWorker, Record
from graphbandits.simulate.jobs import Backlog, Job
from graphbandits.simulate.plan import Plan
from graphbandits.simulate.runner import RunningSimulations, progress_bar


def pack(cells: list[ExperimentCell], code: Fingerprinter) -> bytes:
    """`code` has seen the cells, and so knows the user's modules."""
    late = {
        name: module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in code.imported_late
    }
    with ExitStack() as stack:
        for pickler in (cloudpickle, jitted_pickler()):
            for name in (
                code.modules & sys.modules.keys()
            ) - pickler.list_registry_pickle_by_value():
                pickler.register_pickle_by_value(sys.modules[name])
                stack.callback(pickler.unregister_pickle_by_value, sys.modules[name])
        try:
            return bytes(cloudpickle.dumps((late, cells), protocol=5))
        except (TypeError, ValueError, pickle.PicklingError) as error:
            raise ValueError(f"this experiment cannot be sent to a cluster: {error}") from None


def unpack(parcel: bytes) -> list[ExperimentCell]:
    late, cells = pickle.loads(parcel)
    sys.modules.update(late)
    return list(cells)


try:
    import distributed
except ModuleNotFoundError as error:
    raise ValueError('a cluster needs Dask: in your clone, pip install ".[cluster]"') from error

_ROUNDS_IN_A_TASK = 2_000_000  # A task costs Dask a few milliseconds.
_CHECKPOINTS_IN_A_TASK = 200_000


class _ClusterWorker(distributed.WorkerPlugin):  # type: ignore[misc]
    """The experiment on one worker. Dask also gives it to workers that join later."""

    def __init__(self, parcel: bytes) -> None:
        self._parcel, self._release = parcel, release()

    def setup(self, worker: Any) -> None:
        self._running, self._lock = RunningSimulations(), threading.Lock()
        self._worker: ExperimentWorker | None = None
        self._task = threading.local()

    def teardown(self, worker: Any) -> None:
        self._running.stop()

    def perform(self, jobs: list[Job]) -> list[tuple[int, int, Floats]]:
        if self._release != release():
            raise ValueError(
                f"a worker has graphbandits {release()[:20]} and this process has "
                f"{self._release[:20]}; install the same on both, and restart the workers"
            )
        with self._lock:
            self._worker = self._worker or ExperimentWorker(unpack(self._parcel), self._record)
        finished: list[tuple[int, int, Floats]] = []
        self._task.finished = finished
        for job in jobs:
            self._worker.perform(job, self._running.play)
        return finished

    def _record(self, cell: int, first: int, totals: Floats) -> None:
        self._task.finished.append((cell, first, totals))


def _perform(name: str, jobs: list[Job]) -> Any:
    return distributed.get_worker().plugins[name].perform(jobs)


def play_on_cluster(
    cluster: Any, parcel: bytes, backlog: Backlog, record: Record, progress: bool | None
) -> None:
    if not isinstance(cluster, str | distributed.Client):
        raise TypeError(
            'cluster must be a scheduler\'s address, such as "tcp://127.0.0.1:8786", or a '
            f"distributed.Client, not {cluster!r}"
        )
    plugin, name = _ClusterWorker(parcel), f"graphbandits-{uuid.uuid4().hex}"
    with ExitStack() as stack:
        client: Any = cluster
        if isinstance(cluster, str):
            client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        client.register_plugin(plugin, name=name)
        pending: set[Any] = set()
        stack.callback(_withdraw, client, name, pending)
        bar = stack.enter_context(progress_bar(backlog.rounds, progress))
        try:
            for cell, first, totals in _results(client, name, backlog, pending):
                record(cell, first, totals)
                bar.update(totals.shape[1] * backlog.cells[cell].plan.horizon)
        except (distributed.KilledWorker, CancelledError) as error:
            raise ConnectionError(
                f"the cluster failed, and running this again will resume it. {error}"
            ) from None


def _withdraw(client: Any, name: str, pending: set[Any]) -> None:
    if client.status == "running":
        with suppress(OSError):  # The scheduler has gone, which is being reported already.
            client.cancel(list(pending))
            client.unregister_worker_plugin(name)


def _results(
    client: Any, name: str, backlog: Backlog, pending: set[Any]
) -> Iterator[tuple[int, int, Floats]]:
    """Only a few tasks wait for each thread, so memory does not grow with the runs."""
    if not client.nthreads():
        print("Waiting for a worker to join the cluster", file=sys.stderr)
        client.wait_for_workers(1)
    threads = max(1, sum(client.nthreads().values()))
    tasks, numbers = _tasks(backlog, threads), itertools.count(1)
    finished = distributed.as_completed(loop=client.loop)
    while True:
        for jobs in itertools.islice(tasks, max(0, 2 * threads - len(pending))):
            pending.add(future := client.submit(_perform, name, jobs, pure=False))
            finished.add(future)
        if not pending:
            return
        future = next(finished)
        yield from future.result()
        pending.remove(future)
        future.release()
        if next(numbers) % threads == 0:  # Workers come and go.
            threads = max(1, sum(client.nthreads().values()))


def _tasks(backlog: Backlog, threads: int) -> Iterator[list[Job]]:
    def most_runs(plan: Plan) -> int:
        by_size = _CHECKPOINTS_IN_A_TASK // len(plan.checkpoints)
        return min(_ROUNDS_IN_A_TASK // plan.horizon, by_size)

    task, fullness = [], 0.0
    share = max(1, backlog.share(threads))
    for job in backlog.jobs(threads, most_runs):
        plan = backlog.cells[job.cell].plan
        task.append(job)
        fullness += len(job.runs) * max(1 / max(1, most_runs(plan)), plan.horizon / share)
        if fullness > 0.5:
            yield task
            task, fullness = [], 0.0
    if task:
        yield task

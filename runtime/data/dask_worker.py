"""What a Dask worker does for a run. It uses neither Prefect nor a home, and contacts only the scheduler and S3."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tenacity import retry, retry_if_exception_type

from ...contracts.errors import BenchgateError, ExecutionError, cancelled
from ...gates.data.parts import Site, Workers
from ...machine.installation import benchgate_build
from ...reference.benchmark import DataSource
from ...storage.names import plugins

CHUNK_BYTES, CHUNKS_QUEUED = 4 * 2**20, 4  # the scheduler holds so much of each part that is on its way to the flow
PUT_SECONDS = 10

_at_work: set[Callable[[], bool]] = set()  # for each task under way, whether it has been cancelled


def difference(build: str, benchmark: str, generator: str) -> str | None:
    """How this installation differs from the flow's."""
    if benchgate_build() != build:
        return f"has benchgate {benchgate_build()}, and this machine has {build}"
    try:
        own = _source(benchmark).generator()
    except BenchgateError as error:
        return f"cannot generate {benchmark}: {error.message.rstrip('.')}"
    return None if own == generator else f"generates with {own}, and this machine with {generator}"


def has_cancelled_work() -> bool:
    """Dask cannot interrupt a task, so one of a run that was stopped goes on until it next asks."""
    return any(is_cancelled() for is_cancelled in list(_at_work))


def work(installation: tuple[str, str, str], call: bytes) -> dict[str, Any]:
    """Returns plain values and raises nothing, so that the scheduler needs no benchgate and Dask logs no argument."""
    from distributed import get_worker

    worker = get_worker()
    if differs := difference(*installation):
        return {"worker": worker.address, "differs": differs}
    try:
        function, place, *values = pickle.loads(call)
        with _cancellable(worker) as check_wanted:
            site = Site(_source(installation[1]), Path(worker.local_directory) / "benchgate", check_wanted)
            target: Any = FlowsFolder(place, check_wanted) if isinstance(place, QueueName) else place
            return {"outcome": pickle.dumps(Workers().run(function, site, target, *values))}
    except BenchgateError as error:
        return {"worker": worker.address, "error": error.as_dict()}
    except Exception as error:
        failure = ExecutionError(
            "DASK_TASK_FAILED",
            f"Work on a part failed with {type(error).__name__}: {str(error)[:300].rstrip('.')}.",
            "The worker's disk is full, it ran out of memory, or it lost the scheduler.",
            "Read the worker's log, and run again: the finished parts are kept.",
        )
        return {"worker": worker.address, "error": failure.as_dict()}


@dataclass(frozen=True)
class QueueName:
    name: str


class FlowsFolder:
    """Sends files to the flow through a short queue on the scheduler, so that no process holds a whole one."""

    def __init__(self, queue: QueueName, check_wanted: Callable[[int], None]) -> None:
        from distributed import Queue

        self.queue, self.check_wanted = Queue(queue.name, maxsize=CHUNKS_QUEUED), check_wanted

    def put(self, file: Path, name: str) -> None:
        with file.open("rb") as source:
            for offset in range(0, max(1, file.stat().st_size), CHUNK_BYTES):
                self._send((name, offset, source.read(CHUNK_BYTES)))

    @retry(retry=retry_if_exception_type(TimeoutError))
    def _send(self, chunk: tuple[str, int, bytes]) -> None:
        self.check_wanted(0)
        self.queue.put(chunk, timeout=PUT_SECONDS)


@contextmanager
def _cancellable(worker: Any) -> Iterator[Callable[[int], None]]:
    task = worker.state.tasks[worker.get_current_task()]

    def is_cancelled() -> bool:
        return task.state == "cancelled"

    def check_wanted(rows: int) -> None:
        if is_cancelled():
            raise cancelled()

    _at_work.add(is_cancelled)
    try:
        yield check_wanted
    finally:
        _at_work.remove(is_cancelled)


@cache
def _source(benchmark: str) -> DataSource:
    return plugins.load("benchmark", benchmark).load()

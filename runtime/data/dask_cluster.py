"""Have the workers of a Dask cluster do the work on parts.

Each part's Prefect task stays in the flow's process and waits for a worker. So workers need no way to Prefect's API,
which by default is on loopback, and never get its credentials, which open every stored connection.
"""

import pickle
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, cast

from distributed import Future, KilledWorker, Queue
from prefect_dask.client import PrefectDaskClient

from ...contracts.errors import BenchgateError, ExecutionError, PlatformError
from ...contracts.progress import Report
from ...contracts.redaction import redacted
from ...gates.data.parts import Outcome, PartFile, Site, Workers
from ...gates.data.places import FolderPlace, Place
from ...machine.installation import benchgate_build
from ...machine.waiting import wait_until
from ...reference.benchmark import DataSource
from . import dask_worker

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 5
NEXT_WORKER_SECONDS = 60  # when all have died, since Dask or the cluster's manager usually starts others
POLL_SECONDS = 0.2
PARTS_FOR_EACH_WORKER = 2  # one is generated while another is read and sent


class DaskCluster(Workers):
    remote = True

    def __init__(self, connection: str, address: str, source: DataSource) -> None:
        self.connection, self.address = connection, address
        self.installation = (benchgate_build(), source.outline.name, source.generator())

    @contextmanager
    def engaged(self, report: Report) -> Iterator[None]:
        """Closing the client cancels whatever is left."""
        report(f"connecting to Dask at {self.connection}", None)
        try:
            self.client: Any = PrefectDaskClient(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # each transport has its own, and so has a server that is not Dask
            raise self._unavailable("does not answer", error) from None
        with closing(self.client):
            self._wait_for_a_worker(FIRST_WORKER_SECONDS, lambda: report("waiting for a Dask worker", None))
            for worker, differs in self._ask_all(dask_worker.difference, *self.installation).items():
                if differs:
                    raise self._refused(worker, differs)
            while any(self._ask_all(dask_worker.has_cancelled_work).values()):
                report("waiting for Dask's workers to end the parts of a stopped run", None)
                time.sleep(POLL_SECONDS)
            yield

    def hashes_at_once(self) -> int:
        return self.parts_at_once()

    def parts_at_once(self) -> int:
        with self._talking():
            return PARTS_FOR_EACH_WORKER * max(1, len(self.client.nthreads()))

    def run(self, work: Callable[..., Outcome], site: Site, place: Place | None, *values: object) -> Outcome:
        if isinstance(place, FolderPlace):
            return cast(Outcome, super().run(self._receive, site, place, work, *values))
        return self._wait_for(self._submit(work, place, *values), site, lambda: False)

    def _receive(self, site: Site, place: FolderPlace, work: Callable[..., Any], *values: object) -> list[PartFile]:
        """Workers share no folder with the flow, so they send it their files."""
        with self._talking():
            queue = Queue(client=self.client, maxsize=dask_worker.CHUNKS_QUEUED)

        def receive() -> bool:
            with self._talking():
                chunks = cast(list[tuple[str, int, bytes]], queue.get(batch=True))
            for name, offset, content in chunks:
                _write(site.scratch / name, offset, content)
            return bool(chunks)

        with closing(queue):
            files = self._wait_for(self._submit(work, dask_worker.QueueName(queue.name), *values), site, receive)
        for file in files:
            place.put(site.scratch / file.name, file.name)
        return files

    def _submit(self, work: Callable[..., Any], *values: object) -> Future:
        call = _pickled_call(dask_worker.work, self.installation, pickle.dumps((work, *values)))
        with self._talking():
            return self.client.submit(pickle.loads, call, key=f"benchgate_{work.__name__}-{secrets.token_hex(16)}")

    def _wait_for(self, future: Future, site: Site, receive: Callable[[], bool]) -> Any:
        """If its worker dies, Dask gives the task to another."""
        checked = time.monotonic()
        while not (future.done() and (reply := self._reply(future))):
            site.advance(0)
            if not receive():
                time.sleep(POLL_SECONDS)
            if time.monotonic() > checked + FIRST_WORKER_SECONDS:
                self._wait_for_a_worker(NEXT_WORKER_SECONDS, lambda: site.advance(0))
                checked = time.monotonic()
        receive()
        if "differs" in reply:
            raise self._refused(reply["worker"], reply["differs"])
        if "error" in reply:
            failure = BenchgateError.from_dict(reply["error"])
            failure.message = f"{failure.message} This was on the Dask worker {reply['worker']}."
            raise failure
        return pickle.loads(reply["outcome"])

    def _reply(self, future: Future) -> dict[str, Any] | None:
        """None if the worker died with it, and the task has begun again."""
        try:
            return future.result(timeout=CONNECT_SECONDS)
        except TimeoutError:
            return None
        except (ImportError, AttributeError) as error:
            raise self._refused("that joined last", _lacks_benchgate(error)) from None
        except KilledWorker as error:
            message = f"{error.allowed_failures + 1} Dask workers in turn died while they worked on the same part."
            action = "Give each worker 4 GB of memory or more, and run again: the finished parts are kept."
            raise ExecutionError("DASK_TASK_FAILED", message, "They ran out of memory.", action) from None
        except Exception as error:
            raise self._unavailable("stopped answering", error) from None

    def _ask_all(self, function: Callable[..., Any], *values: object) -> dict[str, Any]:
        """A worker that does not answer is passed over: each task checks its own worker too."""
        with self._talking():
            answers = self.client.run(pickle.loads, _pickled_call(function, *values), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise self._refused(worker, _lacks_benchgate(answer))
        return {worker: answer for worker, answer in answers.items() if not isinstance(answer, OSError)}

    def _wait_for_a_worker(self, seconds: float, waiting: Callable[[], None]) -> None:
        def has_worker() -> bool:
            with self._talking():
                return bool(self.client.nthreads())

        if not wait_until(has_worker, seconds, POLL_SECONDS, waiting):
            raise PlatformError(
                "DASK_UNAVAILABLE",
                f"The Dask scheduler of the connection {self.connection} has had no worker for {seconds:g} s.",
                "None was started, they all died, or the cluster has scaled down to none.",
                f"On a machine that has this benchgate, run: dask worker {redacted(self.address, self.address)}",
            )

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a client that has lost its scheduler fails in many ways
            raise self._unavailable("stopped answering", error) from None

    def _unavailable(self, problem: str, error: BaseException) -> PlatformError:
        said = redacted(" ".join(str(error).split()), self.address)[:200].rstrip(".") or type(error).__name__
        return PlatformError(
            "DASK_UNAVAILABLE",
            f"The Dask scheduler of the connection {self.connection} {problem}: {said}.",
            "It is not running, the network is down, or the connection has another address than tcp://HOST:PORT.",
            f"Start it, or store its address with `benchgate connection add {self.connection} --replace`, "
            "and run again: any finished parts are kept.",
        )

    def _refused(self, worker: str, differs: str) -> PlatformError:
        return PlatformError(
            "DASK_WORKER_REFUSED",
            f"The Dask worker {worker} {differs}.",
            "Only the same code can be trusted to make and check the same data.",
            "Install this machine's version of benchgate[dask] on every worker, and restart them.",
        )


def _lacks_benchgate(error: Exception) -> str:
    return f"has no benchgate, or another version ({type(error).__name__}: {str(error)[:200]})"


def _write(file: Path, offset: int, content: bytes) -> None:
    """A file begins again if another worker takes the part over."""
    file.parent.mkdir(exist_ok=True)
    with file.open("r+b" if offset else "wb") as opened:
        opened.seek(offset)
        opened.write(content)


def _pickled_call(function: Callable[..., Any], *values: object) -> bytes:
    """Unpickling it makes the call. Dask then sees only `pickle.loads` and bytes, which any Python can receive."""

    class Call:
        def __reduce__(self) -> tuple[Any, ...]:
            return function, values

    return pickle.dumps(Call())

"""Ask an engine one query after another, and go on after an error, a crash or a hang.

    engine = RecoveringEngine(run, loaded.engine, loaded.data)
    for query in queries:
        answers = engine.answer(query, limit)  # the tables, or the error that the query ended with
    worker = engine.live()  # for whatever comes next: the first worker may have ended

A failed query costs no restart if the engine still answers afterwards. Otherwise the next call starts a new process.
That process reopens the database, or loads it again, and passes the load gate before it is asked anything.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ...contracts.errors import STOPPED, BenchgateError
from ...contracts.evidence import VerifiedData
from ...contracts.workload import Query
from ...gates.load import check_tables, load_tables
from ...platforms.worker import Worker
from ...platforms.worker.clock import first_row
from ..context import RunContext

if TYPE_CHECKING:
    import pyarrow as pa


class RecoveringEngine:
    def __init__(self, run: RunContext, worker: Worker, data: VerifiedData, folder: str = "engine") -> None:
        """`worker` holds `data` as it was loaded, with no refresh, and was started in the run's `folder`."""
        self.run, self.data, self.folder = run, data, folder
        self.tables = run.plan.benchmark.tables
        self.restarts, self.time_limit = 0, worker.time_limit
        self._worker = worker

    def answer(self, query: Query, limit: float | None = None) -> "list[pa.Table] | BenchgateError":
        """Raises only if the run is stopped, or if the engine cannot be brought back."""
        worker = self.live()
        try:
            outcome = worker.answer_or_error(query, limit)
        except BenchgateError as error:
            raise_if_stopped(self.run, error)
            return error
        if isinstance(outcome, BenchgateError):
            with self._ended_on_failure():  # some errors leave the session, or the whole database, unusable
                worker.answer(first_row(self.tables[0].sql_name), limit)
        return outcome

    def live(self) -> Worker:
        """A running engine that holds the verified data."""
        if self._worker.channel.closed:
            self.restarts += 1
            self.run.progress("restarting the engine")
            if self.run.plan.engine.reusable and not self._worker.url:
                with self._ended_on_failure():
                    self._restart(load=False)
            if self._worker.channel.closed:
                shutil.rmtree(self.run.folder(self.folder), ignore_errors=True)
                self._restart(load=True)
        return self._worker

    def close(self) -> None:
        self._worker.close()

    def _restart(self, *, load: bool) -> None:
        self._worker = self.run.start_engine(self._worker.python, self._worker.url, self.folder)
        try:
            if load:
                load_tables(self._worker, self.tables, self.data)
            check_tables(self._worker, self.tables, self.data, lambda *_: None)
        except BenchgateError:
            self._worker.close()
            raise

    @contextmanager
    def _ended_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BenchgateError as error:
            raise_if_stopped(self.run, error)


def raise_if_stopped(run: RunContext, error: BenchgateError) -> None:
    """A cancelled run kills its engines, which is no failure of theirs."""
    run.job.check_wanted()
    if error.code in STOPPED:
        raise error

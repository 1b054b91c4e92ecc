"""An engine's process with the tables in it. Nothing else loads, restarts or recovers the engine under test."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from ..contracts.design import Built
from ..contracts.errors import STOPPED, BenchgateError
from ..contracts.evidence import VerifiedData
from ..contracts.progress import Report
from ..contracts.tables import Table
from ..contracts.workload import Query
from ..gates.load import check_tables, load_tables
from ..machine.page_cache import evict
from ..platforms.engine import Engine
from ..platforms.worker import Worker
from ..platforms.worker.clock import first_row

if TYPE_CHECKING:
    import pyarrow as pa

IDLE_SECONDS = 300  # making the data can take hours, and servers such as Spark Connect end idle sessions
READY = Query("The first statement after a restart", (), ("select 1",))


class Database:
    """Its `worker` changes with every restart. Tables that it loads again pass the load gate before any query."""

    data: VerifiedData  # from the load on

    def __init__(
        self,
        engine: type[Engine],
        tables: Sequence[Table],
        folder: Path,
        start: Callable[[Path], Worker],
        report: Report,
        check_wanted: Callable[[], None],
    ) -> None:
        self.engine, self.tables, self.folder = engine, tables, folder
        self._start, self._report, self._check_wanted = start, report, check_wanted
        self.worker, self.recoveries = start(folder), 0
        self.time_limit = self.worker.time_limit

    def beside(self, name: str) -> "Database":
        """An empty one, of the same build and on the same server."""
        shutil.rmtree(folder := self.folder.parent / name, ignore_errors=True)
        return Database(self.engine, self.tables, folder, self._start, self._report, self._check_wanted)

    @property
    def can_reopen(self) -> bool:
        """Whether a new process finds the tables in the folder, however the last one ended."""
        return self.engine.reusable and not self.worker.url

    def load(self, data: VerifiedData) -> float:
        """Returns the seconds that the engine took, with those in which its files were sorted."""
        if self.worker.url and monotonic() - self.worker.started > IDLE_SECONDS:
            self._reopen()
        self.data = data
        seconds = load_tables(self.worker, self.tables, data, self._report)
        return seconds + sum(each.seconds or 0 for each in self._written())

    def built(self) -> list[Built]:
        """The statements that laid the tables out. Ask before any restart."""
        return [*self._written(), *self.worker.built()]

    def _written(self) -> list[Built]:
        return self.data.in_place.built if self.data.in_place else []

    def check(self) -> int:
        """The load gate. Returns the number of rows that it read back."""
        return check_tables(self.worker, self.tables, self.data, self._report)

    @contextmanager
    def offline(self, data: VerifiedData, *, keep_tables: bool) -> Iterator[Path]:
        """Its folder, for the block to copy or replace while no process has it open. It then holds `data`."""
        if keep_tables:
            self.worker.keep_tables()
        self.close()
        yield self.folder
        self.data = data
        self._reopen()

    def restart(self) -> None:
        """A new process with the same tables."""
        if self.can_reopen:
            self._reopen()
        else:
            self.reload(self.data)

    def restart_cold(self, data: VerifiedData, copies: Path) -> None:
        """With its files out of the page cache. `copies` has the tables that it reads in place, after a refresh."""
        if data.in_place:  # attaching reads logs and footers, so it comes first
            self._empty()
            load_tables(self.worker, self.tables, data)
            for root in (*data.in_place.digests, copies):
                evict(root)
        else:
            with self.offline(data, keep_tables=True) as folder:
                evict(folder)
        if self.engine.speaks_sql:
            self.worker.answer(READY)

    def reload(self, data: VerifiedData) -> None:
        self._empty()
        self.load(data)
        self._check_or_close()

    def answer(self, query: Query, limit: float | None = None) -> "list[pa.Table] | BenchgateError":
        """A failure is returned, and costs a restart only if the engine no longer answers afterwards.

        Raises only if the run is stopped, or if the engine cannot be brought back.
        """
        worker = self.live()
        try:
            outcome = worker.answer_or_error(query, limit)
        except BenchgateError as error:
            self.raise_if_stopped(error)
            return error
        if isinstance(outcome, BenchgateError):
            with self._unless_it_fails():  # some errors leave the session, or the whole database, unusable
                worker.answer(first_row(self.tables[0].sql_name), limit)
        return outcome

    def live(self) -> Worker:
        """A running process that holds the verified data."""
        if self.worker.channel.closed:
            self.recoveries += 1
            self._report("restarting the engine", None)
            if self.reopened():
                with self._unless_it_fails():
                    self._check_or_close()
            if self.worker.channel.closed:
                self.reload(self.data)
        return self.worker

    def reopened(self) -> Worker | None:
        """A running process, if that takes no load."""
        if self.worker.channel.closed and self.can_reopen:
            with self._unless_it_fails():
                self._reopen()
        return None if self.worker.channel.closed else self.worker

    def close(self) -> None:
        self.worker.close()

    def raise_if_stopped(self, error: BenchgateError) -> None:
        """A cancelled run kills its engines, which is no failure of theirs."""
        self._check_wanted()
        if error.code in STOPPED:
            raise error

    def _reopen(self) -> None:
        self.close()
        self.worker = self._start(self.folder)

    def _empty(self) -> None:
        self.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        self._reopen()

    def _check_or_close(self) -> None:
        try:
            self.check()
        except BenchgateError:
            self.close()
            raise

    @contextmanager
    def _unless_it_fails(self) -> Iterator[None]:
        try:
            yield
        except BenchgateError as error:
            self.raise_if_stopped(error)

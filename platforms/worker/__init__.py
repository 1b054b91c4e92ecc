"""The parent's handle on the worker process: open an engine in it, and send it work."""

import pkgutil
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from math import inf
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

from ...contracts.design import Built
from ...contracts.errors import BenchgateError, ExecutionError
from ...contracts.redaction import redacted, secrets_in, shared_value, without_parts, without_sql
from ...contracts.storage import Address, StoredTable
from ...contracts.tables import Table
from ...contracts.workload import Operation, Query, Refresh, Stream
from ...machine.processes import environment_without_prefect
from ...sql.dialects import rendered
from ...storage.object_store import without_aws_settings
from ..engine import EngineInfo, Setup
from ..failures import engine_crashed
from ..profile import EngineProfile
from .clock import Execution, first_row
from .host import CLOSE_SECONDS
from .process import Interrupted, SpareProcesses, WorkerProcess
from .transfers import uploaded

if TYPE_CHECKING:
    import pyarrow as pa

SILENCE_SECONDS = 10
ATTEMPT_LIMITS = 10  # an untimed attempt may take this many time limits, so that noise does not end a valid run


class Worker:
    """An engine in a process group of its own, which ends when this object closes or its process dies."""

    def __init__(
        self,
        target: str,
        setup: Setup,
        log: Path,
        time_limit: float,
        python: str = sys.executable,
        while_waiting: Callable[[], None] = lambda: None,
        spares: SpareProcesses | None = None,
    ) -> None:
        """`target` names the engine's class, as `module:Class`. `while_waiting` may raise to abandon a call."""
        self.target, self.design = target, setup.design
        setup = replace(setup, tables=[table.laid_out(self.design) for table in setup.tables])
        self.url, self.secrets = setup.url, setup.secrets
        self.python, self.uploaded_once = python, cache(partial(uploaded, setup))
        self.private_sql: dict[tuple[str, ...], tuple[str, ...]] = {}  # as it was sent, by query id and parameters
        self.started = monotonic()
        self.while_waiting = while_waiting
        self.log = log
        self.time_limit = time_limit
        self.untimed_limit = time_limit  # for `answer`; its owner may raise it
        setup.folder.mkdir(parents=True, exist_ok=True)
        inherited = environment_without_prefect()
        environment = {**(without_aws_settings(inherited) if setup.object_scratch else inherited), **setup.environment}
        spare = spares and spares.take(fits=python == sys.executable and environment == inherited)
        self._host = spare or WorkerProcess(python, environment, setup.folder, log)
        self.process, self.channel, self.positions = self._host.popen, self._host.channel, self._host.positions
        if spare:
            self._ask("move_to", setup.folder)
        info, self.rendering = self._ask("open", target, setup)
        self.info = _as_shared(info, setup)

    def run_startup_sql(self) -> None:
        """In one more session, which shows that it can be repeated."""
        self._ask("run_startup_sql", patience=self.time_limit)

    def load(self, table: Table, files: Sequence[Address]) -> float:
        """Load a table, and return the seconds that it took."""
        return self._ask("load", table.laid_out(self.design), files)

    def attach(self, table: Table, stored: StoredTable) -> float:
        """Make a table readable where it lies, and return the seconds that it took."""
        return self._ask("attach", table.laid_out(self.design), stored)

    def built(self) -> list[Built]:
        """The statements that have created and laid out the tables in this process."""
        return self._ask("built")

    def finish_load(self, tables: Sequence[Table]) -> float:
        """Open a session and read a row of each table. Returns the seconds that it took, which belong to the load."""
        reads = Stream(0, tuple(self._translated(first_row(table.sql_name)) for table in tables))
        return sum(done.seconds for done in self._ask("run", [[reads]], inf))

    def run(self, waves: Sequence[Sequence[Stream]], progress: Callable[[int], None] | None = None) -> list[Execution]:
        """Run and time the waves. `progress` is called periodically with the number of operations done."""
        asked = [operation for wave in waves for stream in wave for operation in stream.operations]
        sent = [[Stream(each.number, tuple(map(self._translated, each.operations))) for each in wave] for wave in waves]
        with self._naming_what_ran([stream for wave in waves for stream in wave]):
            done = self._ask("run", sent, self.time_limit, patience=self.time_limit, progress=progress)
        return [replace(execution, operation=operation) for execution, operation in zip(done, asked, strict=True)]

    def answer(self, operation: Operation, limit: float | None = None) -> "list[pa.Table]":
        return self.untimed(operation, limit).answers

    def untimed(self, operation: Operation, limit: float | None = None) -> Execution:
        """Work that is no part of a test. Its limit in seconds only ends a hang."""
        limit, stream = limit or self.untimed_limit, Stream(0, (self._translated(operation),))
        return self._ask("run", [[stream]], limit, patience=limit)[0]

    def attempt(self, query: Query) -> Execution | None:
        """Run and time one query. None if the engine reports an error, which here does not end the worker."""
        done = self._attempt(query, ATTEMPT_LIMITS * self.time_limit)
        return done if isinstance(done, Execution) else None

    def answer_or_error(self, query: Query, limit: float | None = None) -> "list[pa.Table] | BenchgateError":
        """An error that the engine reports is returned, and does not end the worker. A crash or a hang is raised."""
        done = self._attempt(query, limit or self.untimed_limit)
        return done.answers if isinstance(done, Execution) else self._error(done)

    def answers_with_rows(
        self, inserts: Sequence[str], queries: Sequence[Query], limit: float
    ) -> "list[list[pa.Table] | BenchgateError] | None":
        """As `answer_or_error`, after inserts that are then rolled back. None if the engine refuses one of those."""
        sent = list(map(self._translated, queries))
        done = self._ask("attempt_with_rows", inserts, sent, limit, patience=len(queries) * limit)
        return done and [each.answers if isinstance(each, Execution) else self._error(each) for each in done]

    def _attempt(self, query: Query, limit: float) -> Execution | dict[str, Any]:
        with self._naming_what_ran([Stream(0, (query,))]):
            return self._ask("attempt", self._translated(query), limit, patience=limit)

    def planning_seconds(self, query: Query) -> float:
        """How long the engine takes to explain the query. Zero if it cannot."""
        return self._ask("planning_seconds", self._translated(query), patience=self.time_limit)

    def explain(self, queries: Sequence[Query]) -> dict[str, str]:
        return self._ask("explain", list(map(self._translated, queries)), patience=self.time_limit)

    def profile(self, query: Query) -> tuple[float | None, EngineProfile]:
        """With the seconds that the profiled run took. If the engine reports an error, the note says so."""
        return self._ask("profile", self._translated(query), patience=3 * self.untimed_limit)

    def stored_bytes(self) -> int | None:
        return self._ask("stored_bytes", patience=self.untimed_limit)

    def spilled_bytes(self, writes_are_counted: bool) -> int | None:
        """A running total. `writes_are_counted` says whether the kernel counts what is written to its folder."""
        return self._ask("spilled_bytes", writes_are_counted, patience=self.untimed_limit)

    def keep_tables(self) -> None:
        self._ask("keep_tables")

    def statements(self, query: Query) -> tuple[str, ...]:
        """As the engine gets them, after the adapter's rewriting."""
        return self._ask("statements", self._translated(query), patience=self.untimed_limit)

    @contextmanager
    def _naming_what_ran(self, streams: Sequence[Stream]) -> Iterator[None]:
        try:
            yield
        except ExecutionError as error:
            if error.code in ("ENGINE_CRASHED", "QUERY_TIMEOUT") and "query" not in error.details:
                raise Interrupted.during(error, streams, self.positions) from None
            raise

    def _translated(self, operation: Operation) -> Operation:
        """Our own work on the text, which is done here so that it stays off the clock."""
        if isinstance(operation, Refresh):
            changes = tuple(replace(each, select=rendered(each.select, self.rendering)) for each in operation.changes)
            staged = tuple(replace(each, uri=self.uploaded_once(each.file)) for each in operation.staged)
            return replace(operation, changes=changes, staged=staged)
        sent = operation.for_engine(pkgutil.resolve_name(self.target)) if operation.is_private else operation
        if operation.is_private:
            self.private_sql[(sent.id, *sent.parameters)] = sent.statements
        rules = "" if sent.as_written else self.rendering
        return replace(sent, statements=tuple(rendered(sql, rules) for sql in sent.statements))

    def _error(self, reported: dict[str, Any]) -> BenchgateError:
        error = BenchgateError.from_dict(reported)
        sent = self.private_sql.get((error.details.get("query", ""), *error.details.get("parameters", ())))
        if sent and error.code == "QUERY_FAILED":
            opening, separator, said = error.message.partition(" failed: ")
            error.message = opening + separator + without_sql(said, sent, pkgutil.resolve_name(self.target).dialect)
        return error

    def _ask(
        self, method: str, *arguments: object, patience: float = inf, progress: Callable[[int], None] | None = None
    ) -> Any:
        """Any failure ends the worker, since nothing that it does afterwards could be trusted."""
        try:
            try:
                self.channel.send((method, arguments))
                kind, content = self._receive(patience)
                while kind == "progress":
                    if progress:
                        progress(content)
                    kind, content = self._receive(patience)
            except (EOFError, ConnectionError):
                raise self._crashed() from None
            if kind == "error":
                raise self._error(content)
        except BaseException:
            self.close()
            raise
        return content

    def _receive(self, patience: float) -> tuple[str, Any]:
        deadline = monotonic() + patience + SILENCE_SECONDS
        while not self.channel.poll(0.5):
            self.while_waiting()
            if self.process.poll() is not None:
                raise EOFError
            if monotonic() > deadline:
                self._host.kill()
                raise ExecutionError(
                    "QUERY_TIMEOUT",
                    f"The engine stopped responding for longer than the time limit of {patience:g} s.",
                    "It hangs, or the machine is swapping.",
                    "Retry with a longer timeout or a smaller scale.",
                )
        return self.channel.recv()

    def _crashed(self) -> ExecutionError:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        return engine_crashed(self.process.returncode, self.log)

    def close(self) -> None:
        if self.channel.closed:
            return
        try:
            self._host.end(CLOSE_SECONDS + 1)
        finally:
            if secrets_in(self.url) or self.secrets:  # a driver may have printed them
                self.log.write_text(
                    without_parts(redacted(self.log.read_text(errors="replace"), self.url), self.secrets)
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_shared(info: EngineInfo, setup: Setup) -> EngineInfo:
    """The settings that an engine reports may repeat a registered value, as it was given or in another form."""
    registered = re.findall(r"[\w.]+", " ".join([*setup.native_settings, *setup.startup_sql]).lower())

    def shown(name: str, value: str) -> str:
        is_users = name.lower() in registered or without_parts(value, setup.secrets) != value
        return shared_value(name, value) if is_users and name.lower() not in setup.settings else value

    return replace(info, settings={name: shown(name, value) for name, value in info.settings.items()})

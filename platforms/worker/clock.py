"""Run streams against the clock. This is the only place where a benchmark's work is timed.

All that an engine or its adapter does for an operation is on the clock: opening the session, rewriting, preparing.
"""

import resource
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING

from ...contracts.errors import BenchgateError, ExecutionError
from ...contracts.workload import Operation, Query, Refresh, Stream
from ..engine import Engine, Session
from ..failures import engine_error
from ..profile import EngineProfile
from .own_tables import OwnTables, with_its_quotes
from .process import MOST_STREAMS, positions_in

if TYPE_CHECKING:
    import pyarrow as pa

MOST_PROFILES, PROFILING_SECONDS = 5, 1

LEAST_SPILL_BYTES = 2**20  # the kernel also counts log lines, and the access times of files that were read


@dataclass(frozen=True)
class Execution:
    stream: int
    operation: Operation
    start: float  # seconds from the first submission
    seconds: float
    answers: "list[pa.Table]"


def first_row(table: str, render: Callable[[str], str] = str) -> Query:
    """Timed after a load or a refresh, so that work which the engine put off until the next read is counted."""
    return Query(f"The first read of {table}", (), (render(f"select * from {table} limit 1"),))


@dataclass
class StreamRun:
    """One stream's calls, and the clock readings between them."""

    stream: Stream
    calls: "list[Callable[[], list[pa.Table] | None]]"
    position: memoryview  # of one number; see running.py
    instants: list[float] = field(default_factory=list)
    answers: "list[list[pa.Table] | None]" = field(default_factory=list)

    def run(self, stop: threading.Event) -> None:
        # One reading ends an operation and starts the next, as the TPC defines a query's time.
        if not self.instants:
            self.instants.append(perf_counter())
        for number, call in enumerate(self.calls, 1):
            self.position[0] = number
            self.answers.append(call())
            self.instants.append(perf_counter())
            if stop.is_set():
                break
        self.position[0] = 0

    def running(self) -> tuple[Operation, float] | None:
        """The operation under way, and for how many seconds."""
        begun = len(self.instants)
        if 0 < begun <= len(self.calls):
            return self.stream.operations[begun - 1], perf_counter() - self.instants[begun - 1]
        return None


class Clock:
    def __init__(self, engine: Engine, startup_sql: Sequence[str] = (), positions: memoryview | None = None) -> None:
        import pyarrow as pa  # here, so that the first query does not pay for it

        self.engine, self.answer_type = engine, pa.Table
        self.startup_sql, self.positions = startup_sql, positions or positions_in()
        self.sessions: dict[tuple[int, bool], Session] = {}
        self.own_tables: OwnTables | None = None
        self.checking_seconds = 0.0  # spent on that proof, which is our work and not the engine's
        self.streams: list[StreamRun] = []
        self.stop = threading.Event()
        self.failures: list[BaseException] = []
        self.written_by_queries = 0  # bytes sent to a disk during waves without a refresh

    def run(self, waves: Sequence[Sequence[Stream]]) -> list[Execution]:
        slots = (self.positions[at : at + 1] for at in range(MOST_STREAMS))
        ready = [[self._stream_run(stream, next(slots)) for stream in wave] for wave in waves]
        self.stop.clear()
        self.failures.clear()
        streams = self.streams = [each for wave in ready for each in wave]
        try:
            for wave in ready:
                before = _bytes_written()
                self._run_together(wave)
                written = _bytes_written() - before
                if written >= LEAST_SPILL_BYTES and not any(each.stream.refreshes for each in wave):
                    self.written_by_queries += written
        finally:
            self.streams = []
        origin = min(each.instants[0] for each in streams)
        return [
            Execution(each.stream.number, operation, start - origin, end - start, answers or [])
            for each in streams
            for operation, start, end, answers in zip(
                each.stream.operations, each.instants[:-1], each.instants[1:], each.answers, strict=True
            )
        ]

    def cancel(self) -> None:
        self.stop.set()
        for session in list(self.sessions.values()):
            session.cancel()

    def explain(self, query: Query) -> str:
        return self.query_session().explain(self._in_dialect(query))

    def profile(self, query: Query) -> tuple[float, EngineProfile]:
        """The quickest of a few runs, with its seconds. It is no sample: profiling slows a query down."""
        runs: list[tuple[float, EngineProfile]] = []
        while len(runs) < 2 or (len(runs) < MOST_PROFILES and sum(seconds for seconds, _ in runs) < PROFILING_SECONDS):
            start = perf_counter()
            found = self.query_session().profile(self._in_dialect(query))
            runs.append((perf_counter() - start, found))
        return min(runs, key=lambda run: run[0])

    def planning_seconds(self, query: Query) -> float:
        start = perf_counter()
        self.explain(query)
        return perf_counter() - start

    def query_session(self) -> Session:
        """The one in which a single query runs."""
        return self._session(Stream(0, ()))

    def new_session(self) -> Session:
        session = self.engine.session()
        for number, sql in enumerate(self.startup_sql, 1):
            try:
                session.command(sql)
            except Exception as error:
                raise _startup_failed(number, error) from error
        return session

    def _session(self, stream: Stream) -> Session:
        key = (stream.number, stream.refreshes)
        if key not in self.sessions:
            session = self.new_session()
            if self.own_tables:
                start = perf_counter()
                self.own_tables.check(session)
                self.checking_seconds += perf_counter() - start
            self.sessions[key] = session
        return self.sessions[key]

    def _in_dialect(self, query: Query) -> Query:
        return replace(query, statements=tuple(map(self.engine.rewrite, query.statements)))

    def _stream_run(self, stream: Stream, position: memoryview) -> StreamRun:
        return StreamRun(stream, [self._call(stream, each) for each in stream.operations], position)

    def _call(self, stream: Stream, operation: Operation) -> "Callable[[], list[pa.Table] | None]":
        if isinstance(operation, Query):
            return partial(self._query, stream, operation)
        changed = dict.fromkeys(change.table for change in operation.changes)
        reads = [first_row(table, partial(with_its_quotes, self.engine)) for table in changed]
        return partial(self._refresh, stream, operation, reads)

    def _query(self, stream: Stream, query: Query) -> "list[pa.Table]":
        answers = list(self._session(stream).prepare(self._in_dialect(query))())
        for answer in answers:
            if type(answer) is not self.answer_type:
                raise _not_a_table(query, answer)
        return answers

    def _refresh(self, stream: Stream, refresh: Refresh, reads: Sequence[Query]) -> None:
        """It ends when the session that runs the queries can read the changed tables."""
        changes = tuple(replace(change, select=self.engine.rewrite(change.select)) for change in refresh.changes)
        self._session(stream).refresh(replace(refresh, changes=changes))
        for read in reads:
            self._query(Stream(0, ()), read)

    def _run_together(self, streams: list[StreamRun]) -> None:
        if unopened := [each for each in streams if (each.stream.number, each.stream.refreshes) not in self.sessions]:
            opening, self.checking_seconds = perf_counter(), 0.0
            for each in unopened:  # in turn, as an engine need not open sessions on several threads
                each.instants.append(opening)
                self._session(each.stream)
            for each in unopened:
                each.instants[0] += self.checking_seconds
        start = threading.Barrier(len(streams))
        threads = [threading.Thread(target=self._run_stream, args=(each, start), daemon=True) for each in streams[1:]]
        for thread in threads:
            thread.start()
        self._run_stream(streams[0], start)
        for thread in threads:
            thread.join()
        if self.failures:
            raise self.failures[0]

    def _run_stream(self, stream_run: StreamRun, start: threading.Barrier) -> None:
        start.wait()
        try:
            stream_run.run(self.stop)
        except BaseException as error:  # a Rust engine's panic is not an Exception
            stream_run.position[0] = 0
            operation = stream_run.stream.operations[len(stream_run.answers)]
            self.failures.append(error if isinstance(error, BenchgateError) else _failed(operation, error))
            with suppress(Exception):  # a session that the error has broken must not hide that error
                self.cancel()


def _bytes_written() -> int:
    return 512 * resource.getrusage(resource.RUSAGE_SELF).ru_oublock


def _not_a_table(query: Query, answer: object) -> ExecutionError:
    return ExecutionError(
        "TIMING_VERIFICATION_FAILED",
        f"The answer to {query.id} is a {type(answer).__name__}, not an Arrow table.",
        "The adapter returns a lazy result, whose rows would be fetched after the clock has stopped.",
        "A retry will not help. Make the adapter fetch every row into a pyarrow.Table before it returns.",
        query=query.id,
        fault="lazy result",
    )


def _startup_failed(number: int, error: Exception) -> ExecutionError:
    failure = engine_error("STARTUP_SQL_FAILED", f"Start-up statement {number} failed", error)
    failure.likely_cause = "It has a mistake, needs a table that is not loaded yet, or cannot run a second time."
    failure.action = "Write it so that it can run in every session, as `create or replace` can, and register it again."
    return failure


def _failed(operation: Operation, error: BaseException) -> ExecutionError:
    details = {"query": operation.id, "parameters": list(operation.parameters)}
    return engine_error("QUERY_FAILED", f"{operation.id} failed", error, **details)

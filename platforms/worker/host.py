"""The code that runs in the worker process: one engine, and a watchdog. It exits when the parent does."""

import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, cast

from ...contracts.design import Built
from ...contracts.errors import BenchgateError, ExecutionError, PlatformError, install_command
from ...contracts.redaction import redacted, without_parts
from ...contracts.storage import Address, StoredTable
from ...contracts.tables import Table
from ...contracts.workload import Operation, Query, Stream
from ..engine import Engine, EngineInfo, Setup
from ..failures import engine_error
from ..profile import EngineProfile
from .checkout import adapter_commit, driver_commit
from .clock import Clock, Execution
from .own_tables import OwnTables
from .process import positions_in
from .transfers import readable, with_only_its_columns

HEARTBEAT_SECONDS = 0.5
CLOSE_SECONDS = 20
SETTLE_SECONDS = 1


class RollBack(Exception):
    """Leaves a transaction without a commit."""


class Host:
    """Its public methods are what the parent can ask for."""

    clock: Clock  # once it has `opened`

    def __init__(self, channel: Connection, positions: memoryview) -> None:
        self.channel, self.positions = channel, positions
        self.sending = threading.Lock()
        self.busy = threading.Lock()
        self.opened = False
        self.time_limit = float("inf")
        self.url: str | None = None
        self.secrets: Sequence[str] = ()

    def import_arrow(self) -> None:
        import_module("pyarrow")

    def move_to(self, folder: Path) -> None:
        os.chdir(folder)

    def open(self, target: str, setup: Setup) -> tuple[EngineInfo, str]:
        """With the name of its rendering, which may depend on the release that this process has."""
        self.url = setup.url
        self.secrets = [*setup.secrets, *(setup.object_store.secrets if setup.object_store else ())]
        try:
            engine: Engine = pkgutil.resolve_name(target)(setup)
        except ImportError as error:
            raise PlatformError(
                "PLATFORM_NOT_INSTALLED",
                f"The engine's driver cannot be imported: {error}.",
                f"It is missing or broken in the environment of {sys.executable}.",
                f"Install it there: {install_command('pyarrow', *filter(None, [error.name]))}",
            ) from error
        self.clock = Clock(engine, setup.startup_sql, self.positions)
        self.opened = True
        if setup.tables and engine.speaks_sql and (setup.startup_sql or setup.native_settings or setup.url):
            self.clock.own_tables = OwnTables(engine, setup.tables)
        self.run_startup_sql()  # first, so that the settings are read as it leaves them
        info = engine.describe()
        if engine.versioned and not setup.url:
            with suppress(PackageNotFoundError):  # a local build need not be installed as a package
                info = replace(info, release=version(engine.versioned))
        built_from = None if setup.url else driver_commit(type(engine))
        commit = info.commit or built_from or adapter_commit(type(engine))
        return replace(info, commit=commit, local_build=info.local_build or bool(built_from)), engine.rendering

    def run_startup_sql(self) -> None:
        if self.clock.startup_sql:
            session = self.clock.new_session()
            if self.clock.own_tables:
                self.clock.own_tables.check_start(session)

    def load(self, table: Table, files: Sequence[Address]) -> float:
        paths = cast("Sequence[Path]", readable(self.clock.engine, files))  # objects only for an engine that reads them
        paths = with_only_its_columns(self.clock.engine, table, paths)
        return self._load_seconds(table, partial(self.clock.engine.load, table, paths))

    def attach(self, table: Table, stored: StoredTable) -> float:
        return self._load_seconds(table, partial(self.clock.engine.attach, table, stored))

    def built(self) -> list[Built]:
        return self.clock.engine.builder.record

    def _load_seconds(self, table: Table, work: Callable[[], None]) -> float:
        with self.clock.own_tables.loading(table) if self.clock.own_tables else nullcontext():
            start = time.perf_counter()
            work()
            return time.perf_counter() - start

    def run(self, waves: Sequence[Sequence[Stream]], time_limit: float) -> list[Execution]:
        self.time_limit = time_limit
        executions = self.clock.run(waves)
        for execution in executions:
            if execution.seconds > time_limit:
                raise _overdue(execution.operation, time_limit)
        return executions

    def attempt(self, query: Query, time_limit: float) -> Execution | dict[str, Any]:
        try:
            return self.run([[Stream(0, (query,))]], time_limit)[0]
        except ExecutionError as error:
            if error.code != "QUERY_FAILED":
                raise
            self._log_traceback()
            return self._reported("run", error)

    def attempt_with_rows(
        self, inserts: Sequence[str], queries: Sequence[Query], time_limit: float
    ) -> list[Execution | dict[str, Any]] | None:
        """The rows are there only inside a transaction, which an error may end early. None if an insert fails."""
        session, outcomes = self.clock.query_session(), []
        while (done := len(outcomes)) < len(queries):
            with suppress(RollBack), session.transaction():
                try:
                    for sql in inserts:
                        session.command(sql)
                except Exception as error:
                    self._log_traceback()
                    raise RollBack from error
                for query in queries[done:]:
                    outcomes.append(self.attempt(query, time_limit))
                    if not isinstance(outcomes[-1], Execution):
                        break
                raise RollBack
            if len(outcomes) == done:
                return None
        return outcomes

    def planning_seconds(self, query: Query) -> float:
        with suppress(Exception):
            return self.clock.planning_seconds(query)
        return 0.0

    def explain(self, queries: Sequence[Query]) -> dict[str, str]:
        """If the engine cannot explain a query, the text says so instead of giving a plan."""
        plans = {}
        for query in queries:
            try:
                plans[query.id] = without_parts(self.clock.explain(query), self.secrets)
            except Exception as error:
                plans[query.id] = f"The engine gave no plan: {self._without_secrets(str(error))[:300]}"
        return plans

    def profile(self, query: Query) -> tuple[float | None, EngineProfile]:
        """An error's own words go only to the log, since they may quote the user's data."""
        try:
            return self.clock.profile(query)
        except Exception as error:
            self._log_traceback()
            return None, EngineProfile([], f"The engine gave no profile: it raised {type(error).__name__}.")

    def stored_bytes(self) -> int | None:
        return self._if_told(self.clock.engine.stored_bytes)

    def spilled_bytes(self, writes_are_counted: bool) -> int | None:
        if self.clock.engine.writes_only_spill:
            return self.clock.written_by_queries if writes_are_counted else None
        return self._if_told(self.clock.engine.spilled_bytes)

    def _if_told(self, figure: Callable[[], int | None]) -> int | None:
        """A login may lack the right to read a server's statistics, which is no reason to reject a run."""
        try:
            return figure()
        except Exception:
            self._log_traceback()
            return None

    def keep_tables(self) -> None:
        self.clock.engine.keep_tables()

    def statements(self, query: Query) -> tuple[str, ...]:
        return tuple(map(self.clock.engine.rewrite, query.statements))

    def serve(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()
        threading.Thread(target=self._end_with_parent, daemon=True).start()
        with suppress(EOFError, OSError):
            while True:
                method, arguments = self.channel.recv()
                with self.busy:
                    reply = self._reply(method, arguments)
                self._send(*reply)
        threading.Event().wait()

    def _reply(self, method: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
        try:
            return "value", getattr(self, method)(*arguments)
        except BaseException as error:
            self._log_traceback()
            return "error", self._reported(method, error)

    def _reported(self, method: str, error: BaseException) -> dict[str, Any]:
        if not isinstance(error, BenchgateError):
            error = engine_error("ENGINE_FAILED", f"The engine failed to {method}", error)
        failure = error.as_dict()
        advice = {field: redacted(failure[field], self.url, self.secrets) for field in ("likely_cause", "action")}
        return failure | advice | {"message": self._without_secrets(error.message)}

    def _without_secrets(self, text: str) -> str:
        return without_parts(redacted(text, self.url), self.secrets)

    def _log_traceback(self) -> None:
        print(self._without_secrets(traceback.format_exc()), file=sys.stderr, flush=True)

    def _send(self, kind: str, content: Any) -> None:
        with self.sending:
            self.channel.send((kind, content))

    def _watch(self) -> None:
        with suppress(OSError):
            while True:
                time.sleep(HEARTBEAT_SECONDS)
                streams = self.clock.streams if self.opened else []
                for operation, seconds in filter(None, (each.running() for each in streams)):
                    if seconds > self.time_limit:
                        # An engine that cannot cancel keeps one stream going after another has failed.
                        first = next(iter(self.clock.failures), _overdue(operation, self.time_limit))
                        self._send("error", self._reported("run", first))
                        return
                if streams:
                    self._send("progress", sum(len(each.answers) for each in streams))

    def _end_with_parent(self) -> None:
        """Standard input closes when the parent asks us to stop, and also when it is killed."""
        os.read(0, 1)
        threading.Timer(CLOSE_SECONDS, _end_process_group).start()
        try:
            if self.opened:
                with suppress(Exception):
                    self.clock.cancel()
            # An engine that is still starting must finish first, or what it has made could not be cleaned up.
            settled = self.busy.acquire(timeout=SETTLE_SECONDS if self.opened else CLOSE_SECONDS)
            if self.opened:
                if not settled and self.clock.engine.reusable and not self.url:
                    return  # all it has is in its folder, and closing would wait for the stuck statement
                self.clock.engine.close()
        except BaseException:
            self._log_traceback()
        finally:
            _end_process_group()


def _end_process_group() -> None:
    os.killpg(0, signal.SIGKILL)


def _overdue(operation: Operation, limit: float) -> ExecutionError:
    return ExecutionError(
        "QUERY_TIMEOUT",
        f"{operation.id} ran longer than the time limit of {limit:g} s.",
        "The engine hangs on this statement, or the limit is too short for this scale.",
        "Retry with a longer timeout or a smaller scale.",
        query=operation.id,
        parameters=list(operation.parameters),
    )


def main() -> None:
    Host(Connection(int(sys.argv[2])), positions_in(int(sys.argv[3]))).serve()

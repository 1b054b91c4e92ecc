"""One connection through an ADBC driver."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.tables import Table
from ...contracts.workload import Delete, Insert, Query, Staged
from ..engine import Session, in_transaction
from ..postgresql.settings import PooledSession
from ..profile import EngineProfile
from .vendors import Vendor

if TYPE_CHECKING:
    import pyarrow as pa
    from adbc_driver_manager import AdbcConnection, AdbcStatement


class AdbcSession(Session):
    """Whatever writes names our schema, so that it cannot reach a table of the user's."""

    def __init__(self, connection: "AdbcConnection", vendor: Vendor, schema: str | None = None, **options: str) -> None:
        self.connection, self.vendor, self.schema, self.options = connection, vendor, schema, options
        self.running: AdbcStatement | None = None
        self.changing = threading.Lock()  # a statement must not be closed while it is being cancelled

    @contextmanager
    def _statement(self, **options: str) -> "Iterator[AdbcStatement]":
        from adbc_driver_manager import AdbcStatement

        with AdbcStatement(self.connection) as statement:
            self.running = statement
            try:
                statement.set_options(**options)
                yield statement
            finally:
                with self.changing:
                    self.running = None

    def execute(self, sql: str) -> "pa.Table":
        import pyarrow as pa

        with self._statement(**self.vendor.query_options(sql) | self.options) as statement:
            statement.set_sql_query(sql)
            with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
                return self.vendor.answer(reader.read_all())

    def command(self, sql: str) -> None:
        with self._statement() as statement:
            statement.set_sql_query(sql)
            statement.execute_update()

    def value(self, sql: str) -> Any:
        return self.execute(sql)[0][0].as_py()

    def explain(self, query: Query) -> str:
        return self.vendor.explain(self.execute, query) or super().explain(query)

    def profile(self, query: Query) -> EngineProfile:
        return self.vendor.profile(self.execute, query)

    def name_of(self, table: str) -> str:
        return ".".join(map(self.vendor.name, filter(None, (self.schema, table))))

    def create(self, table: Table, files: Sequence[Path]) -> None:
        self.command(self.vendor.create_table(table, self.name_of(table.name)))
        self.fill(table, files)

    def fill(self, table: Table, files: Sequence[Path]) -> None:
        target = {"target_table": table.name, "target_db_schema": self.schema, "mode": "adbc.ingest.mode.append"}
        with self._statement(**{f"adbc.ingest.{key}": value for key, value in target.items() if value}) as statement:
            statement.bind_stream(self.rows(table, files))
            statement.execute_update()

    def rows(self, table: Table, files: Sequence[Path]) -> "pa.RecordBatchReader":
        return self.vendor.rows(table, files)

    def stage(self, staged: Staged) -> None:
        """Not a temporary table, which few drivers can fill."""
        self.command(f"drop table if exists {self.name_of(staged.table.name)}")
        self.create(staged.table, [staged.file])
        for sql in self.vendor.analyze(self.name_of(staged.table.name)):
            self.command(sql)

    def insert(self, change: Insert) -> None:
        self.command(f"insert into {self.name_of(change.table)} {change.select}")

    def delete(self, change: Delete) -> None:
        change = replace(change, table=self.name_of(change.table), columns=tuple(map(self.vendor.name, change.columns)))
        self.command(f"delete from {change.table} where ({', '.join(change.columns)}) in ({change.select})")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if not self.vendor.has_transactions:
            yield
            return
        self.connection.set_autocommit(False)
        try:
            yield
        except BaseException:
            self.connection.rollback()
            raise
        else:
            self.connection.commit()
        finally:
            self.connection.set_autocommit(True)

    def cancel(self) -> None:
        from adbc_driver_manager import Error

        with self.changing, suppress(Error):  # not every driver can
            if self.running:
                self.running.cancel()


class PooledAdbcSession(PooledSession, AdbcSession):
    begun = cancelled = False

    def execute(self, sql: str) -> "pa.Table":
        with self.transaction():
            return super().execute(sql)

    def command(self, sql: str) -> None:
        with nullcontext() if sql.startswith("vacuum") else self.transaction():
            super().command(sql)

    def fill(self, table: Table, files: Sequence[Path]) -> None:
        with self.transaction():
            super().fill(table, files)

    def rows(self, table: Table, files: Sequence[Path]) -> "pa.RecordBatchReader":
        """After a cancel the driver would go on sending, and keep a connection of the pool until the last row."""
        import pyarrow as pa

        rows, self.cancelled = super().rows(table, files), False

        def until_cancelled() -> "Iterator[pa.RecordBatch]":
            for batch in rows:
                if self.cancelled:
                    raise InterruptedError("The load was cancelled")
                yield batch

        return pa.RecordBatchReader.from_batches(rows.schema, until_cancelled())

    def cancel(self) -> None:
        self.cancelled = True
        super().cancel()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.begun:
            yield
            return
        self.begun = True
        try:
            with in_transaction(partial(AdbcSession.command, self), "\n;".join(["begin", *self.settings])):
                yield
        finally:
            self.begun = False

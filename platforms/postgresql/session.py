"""One connection through psycopg: straight to the server, or through a pooler."""

import os
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.errors import PlatformError
from ...contracts.tables import Column, Table
from ...contracts.workload import Query, Staged
from ...storage.tables.arrow import batches
from ..engine import Execute, Session, arrow_table, one_ahead, quoted
from ..profile import EngineProfile
from . import explain_analyze
from .settings import PooledSession
from .types import own_text

if TYPE_CHECKING:
    import psycopg
    import pyarrow as pa

CONNECT_SECONDS = 5
BLOCK_ROWS = 8192
ARROW_TYPES = {
    **{16: "bool", 20: "int64", 21: "int16", 23: "int32", 25: "string", 701: "double", 1043: "string"},
    **{700: "float", 1042: "string", 1082: "date32", 1114: "timestamp[us]"},
}
# The driver would make objects of these that Arrow lacks, or lose digits and months. They stay PostgreSQL's text.
AS_TEXT = ("json", "jsonb", "interval", "uuid", "inet", "cidr", "timetz", "time")
# What CASCADE would also drop outside the schema, such as a view or a foreign key that someone put on our table.
DEPENDENTS = """
    select distinct pg_describe_object(classid, objid, objsubid) from (
        select * from pg_depend where deptype = 'n' and (refclassid, refobjid) in (
            select classid, objid from pg_depend
            where refclassid = 'pg_namespace'::regclass and refobjid = to_regnamespace('{schema}')
            union select 'pg_type'::regclass, oid from pg_type where typnamespace = to_regnamespace('{schema}')
        ) offset 0 -- so that only these few are identified
    ) as on_ours where strpos((pg_identify_object(classid, objid, objsubid)).identity, '{schema}.') = 0
"""


def column_definitions(table: Table) -> str:
    """Text is compared byte by byte, whatever the server's locale, unless the queries were written for PostgreSQL."""
    is_source = bool(table.layout and table.layout.is_source)

    def definition(column: Column) -> str:
        own = table.native_type(column)
        collation = ' collate "C"' if column.kind == "text" and own in (None, "text[]") and not is_source else ""
        return f"{column.sql_name} {own or column.sql_type}{collation}{'' if column.nullable else ' not null'}"

    return ", ".join(map(definition, table.columns))


def _as_arrow(values: Sequence[object], field: "psycopg.Column") -> "pa.Array":
    import pyarrow as pa

    array = pa.array(values, ARROW_TYPES.get(field.type_code))
    return array.cast(pa.string()) if pa.types.is_decimal256(array.type) else array  # no other engine has such digits


def _as_sent(cursor: "psycopg.Cursor[Any]") -> "pa.Table":
    """Each value as the server's text, for an answer with one that Python or Arrow lacks, such as an infinite date."""
    import pyarrow as pa

    sent, fields = cursor.pgresult, cursor.description or ()
    assert sent
    columns = [pa.array([sent.get_value(r, c) for r in range(sent.ntuples)], pa.string()) for c in range(len(fields))]
    return pa.table(columns, names=[field.name for field in fields])


class PostgreSQLSession(Session):
    def __init__(self, connection: "psycopg.Connection[Any]", schema: str) -> None:
        from psycopg.types.string import TextLoader

        self.connection = connection
        self.schema = schema
        for name in AS_TEXT:
            connection.adapters.register_loader(name, TextLoader)
            connection.adapters.register_loader(connection.adapters.types[name].array_oid, TextLoader)

    def send(self, sql: str) -> "psycopg.Cursor[Any]":
        return self.connection.execute(sql.encode())

    def execute(self, sql: str) -> "pa.Table":
        import psycopg

        with self.send(sql) as cursor:
            fields = cursor.description
            try:
                return arrow_table(cursor.fetchall() if fields else (), fields, _as_arrow)
            except (psycopg.DataError, ValueError, TypeError):
                return _as_sent(cursor)

    def profile(self, query: Query) -> EngineProfile:
        return explain_analyze.profile(self.execute, query)

    def fill(self, name: str, table: Table, files: Sequence[Path]) -> None:
        """Of a table that this transaction created."""
        [(kind,)] = self.send(f"select relkind from pg_class where oid = {quoted(name)}::regclass").fetchall()
        native = [column for column in table.columns if table.native_type(column)]
        copy_rows(self.connection, name, table.column_names, files, native, frozen=kind != "p")

    def stage(self, staged: Staged) -> None:
        self._replace(f"pg_temp.{staged.table.sql_name}", staged, "table")

    def _replace(self, name: str, staged: Staged, kind: str) -> None:
        self.execute(f"drop table if exists {name}")
        with self.transaction():
            self.execute(f"create {kind} {name} ({column_definitions(staged.table)})")
            self.fill(name, staged.table, [staged.file])
        self.execute(f"analyze {name}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connection.transaction():
            self.execute(self._before_writing())
            yield

    def _before_writing(self) -> str:
        """Start-up SQL may have chosen a search path on which `orders` is the user's table."""
        return f"set local search_path = {self.schema}"

    def cancel(self) -> None:
        """Only a statement that runs: a pooler could pass a needless request on to another client's."""
        from psycopg.pq import TransactionStatus

        if self.connection.info.transaction_status == TransactionStatus.ACTIVE:
            self.connection.cancel_safe(timeout=CONNECT_SECONDS)

    def close(self) -> None:
        """From any thread. Hanging up wakes the one that waits for the server, and rolls its transaction back."""
        import psycopg

        with suppress(psycopg.Error):
            self.cancel()
        with suppress(psycopg.Error, OSError), socket.socket(fileno=os.dup(self.connection.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)
        with self.connection.lock:
            self.connection.close()


class PooledPostgreSQLSession(PooledSession, PostgreSQLSession):
    def send(self, sql: str) -> "psycopg.Cursor[Any]":
        """In one round trip, as a statement without its settings would take."""
        import psycopg

        if self.connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            return super().send(sql)
        try:
            with self.connection.pipeline():
                *_, cursor, _ = map(super().send, ("begin", *self.settings, sql, "commit"))
        except psycopg.Error:
            with suppress(psycopg.Error):
                self.connection.rollback()
            raise
        return cursor

    def stage(self, staged: Staged) -> None:
        """A temporary table would stay on the server connection."""
        self._replace(f"{self.schema}.{staged.table.sql_name}", staged, "unlogged table")

    def _before_writing(self) -> str:
        return "\n;".join([*self.settings, f"set local search_path = {self.schema}, pg_temp"])


def drop_schema(execute: Execute, command: Callable[[str], object], schema: str) -> None:
    drop = f"drop schema if exists {schema} cascade"
    if dependents := execute(DEPENDENTS.format(schema=schema))[0].to_pylist():
        raise PlatformError(
            "ENGINE_FAILED",
            f"The schema {schema} was left on the server, since this would go with it: {'; '.join(dependents)}.",
            "Someone built on benchgate's tables during the run.",
            f"When that is no longer needed, run: {drop}",
        )
    command(drop)


def copy_rows(
    connection: "psycopg.Connection[Any]",
    table: str,
    columns: list[str],
    files: Sequence[Path],
    native: Sequence[Column] = (),
    *,
    frozen: bool = True,
) -> None:
    """No query has to mark frozen rows later. COPY cannot freeze those of a partitioned table, which VACUUM marks."""
    statement = f"copy {table} from stdin (format csv, freeze {frozen})".encode()
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        for block in one_ahead(_csv_blocks(columns, files, native)):
            copy.write(block)


def _csv_blocks(columns: list[str], files: Sequence[Path], native: Sequence[Column]) -> Iterator[memoryview]:
    """Text is always quoted, which is how COPY tells an empty one from NULL."""
    import pyarrow as pa
    from pyarrow import csv

    for batch in batches(files, columns, BLOCK_ROWS):
        for column in (each for each in native if each.parts or each.logical == "binary"):
            texts = [own_text(text, column) for text in batch[column.name].to_pylist()]
            batch = batch.set_column(columns.index(column.name), column.name, pa.array(texts, pa.string()))
        writable = [f.with_type(pa.string()) if f.type == pa.string_view() else f for f in batch.schema]
        block = pa.BufferOutputStream()
        csv.write_csv(batch.cast(pa.schema(writable)), block, csv.WriteOptions(include_header=False))
        yield memoryview(block.getvalue()).cast("B")

"""The harness's own DuckDB on a workload's typed files, for what must be known of a query whatever the engine."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from ..contracts.design import Layout
from ..platforms.duckdb import DuckDB, native_rows
from ..sql.resolution import Statement
from ..sql.statements import if_possible
from ..sql.translation import translate
from .data.source import FolderData
from .design.holding import native_types

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

PATIENCE_SECONDS = 20


@contextmanager
def tables_in_duckdb(data: FolderData, tables: Collection[str]) -> "Iterator[duckdb.DuckDBPyConnection]":
    from ..storage.scratch_duckdb import scratch_duckdb

    with TemporaryDirectory() as spill, scratch_duckdb(Path(spill)) as connection:
        _create_views(connection, data, tables)
        yield connection


def _create_views(
    connection: "duckdb.DuckDBPyConnection", data: FolderData, tables: Collection[str], empty: Collection[str] = ()
) -> None:
    for table in (each for each in data.tables if each.name in tables):
        typed = replace(table, layout=Layout(native=native_types(DuckDB, table, is_declared=False)))
        rows = f"({native_rows(typed, [data.files[table.name]])})" + " limit 0" * (table.name in empty)
        connection.execute(f"create or replace view {table.sql_name} as from {rows}")


def answer_in(connection: "duckdb.DuckDBPyConnection", statement: Statement, query: exp.Query) -> "pa.Table | None":
    """To a query that is made from the statement. None if DuckDB fails or takes long."""
    with within_patience(connection), if_possible():
        return connection.sql(translate(statement, query, "duckdb")).to_arrow_table()
    return None


def scratch_answer(statement: Statement, query: exp.Query, data: FolderData) -> "pa.Table | None":
    with tables_in_duckdb(data, statement.tables) as connection:
        return answer_in(connection, statement, query)


def blank_answers(statement: Statement, query: exp.Query, data: FolderData) -> "Iterator[pa.Table]":
    """With all tables empty, and with only the largest: an outer join from a small table still gives rows."""
    rows = {table: data.rows[table] for table in statement.tables}
    largest = {table for table in rows if rows[table] == max(rows.values())}
    with tables_in_duckdb(data, ()) as connection:
        for empty in dict.fromkeys(map(frozenset, (rows, largest))):
            _create_views(connection, data, rows, empty)
            if (answer := answer_in(connection, statement, query)) is not None:
                yield answer


def rows_in(answer: "pa.Table") -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in answer.columns), strict=True))


@contextmanager
def within_patience(connection: "duckdb.DuckDBPyConnection") -> Iterator[None]:
    timer = threading.Timer(PATIENCE_SECONDS, connection.interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()

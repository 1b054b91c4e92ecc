"""The harness's own DuckDB on a workload's typed files, for what must be known of a query whatever the engine."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sqlglot import exp

from ..contracts.design import Layout
from ..contracts.tables import Table, sql_name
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
def tables_in_duckdb(
    data: FolderData, tables: Collection[str], empty: Collection[str] = ()
) -> "Iterator[duckdb.DuckDBPyConnection]":
    from ..storage.scratch_duckdb import scratch_duckdb

    with TemporaryDirectory() as spill, scratch_duckdb(Path(spill)) as connection:
        for table in tables:
            rows = f"({native_rows(_with_types(data, table), [data.files[table]])})" + " limit 0" * (table in empty)
            connection.execute(f"create view {sql_name(table)} as from {rows}")
        yield connection


def _with_types(data: FolderData, name: str) -> Table:
    table = next(each for each in data.tables if each.name == name)
    return replace(table, layout=Layout(native=native_types(DuckDB, table, is_declared=False)))


def scratch_answer(
    statement: Statement, query: exp.Query, data: FolderData, empty: Collection[str] = ()
) -> "pa.Table | None":
    """To a query made from the statement, with the tables in `empty` emptied. None if DuckDB fails or takes long."""
    with tables_in_duckdb(data, statement.tables, empty) as connection, within_patience(connection), if_possible():
        return connection.sql(translate(statement, query, "duckdb")).to_arrow_table()
    return None


@contextmanager
def within_patience(connection: "duckdb.DuckDBPyConnection") -> Iterator[None]:
    timer = threading.Timer(PATIENCE_SECONDS, connection.interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()

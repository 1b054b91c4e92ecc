"""DuckDB as an auditor."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...contracts.storage import Address
from ...contracts.tables import Table
from ...contracts.workload import Delete, Insert
from ...storage.object_store import filesystem
from ..duckdb import DuckDB, DuckDBSession, native_rows
from ..engine import Session, Setup
from ..table_sql import as_declared

if TYPE_CHECKING:
    import duckdb


class DuckDBAuditorSession(DuckDBSession):
    def __init__(self, cursor: "duckdb.DuckDBPyConnection", deleted: dict[str, set[tuple[str, ...]]]) -> None:
        super().__init__(cursor)
        self.deleted = deleted

    def insert(self, change: Insert) -> None:
        self.execute(f"insert into inserted.{change.table} {change.select}")
        self._redefine(change.table)

    def delete(self, change: Delete) -> None:
        table, columns = change.table, ", ".join(change.columns)
        self.execute(f"insert into deleted.{table} ({columns}) {change.select}")
        self.execute(f"delete from inserted.{table} where ({columns}) in ({change.select})")
        self.deleted[table].add(change.columns)
        self._redefine(table)

    def _redefine(self, table: str) -> None:
        joins = " ".join(
            f"anti join deleted.{table} d{number} on " + " and ".join(f"f.{c} = d{number}.{c}" for c in columns)
            for number, columns in enumerate(sorted(self.deleted[table]))
        )
        rows = f"select f.* from files.{table} f {joins} union all from inserted.{table}"
        self.execute(f"create or replace view {table} as {rows}")


class DuckDBAuditor(DuckDB):
    designs = None
    reads_object_store = True
    disk_factor = 0.0
    memory_factor = 0.7

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.deleted: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        self.connection.execute("create schema files; create schema inserted; create schema deleted")
        if setup.object_store:
            from .duckdb_objects import ObjectFileSystem

            self.connection.register_filesystem(ObjectFileSystem(filesystem(setup.object_store)))

    def load(self, table: Table, files: Sequence[Address]) -> None:
        self.builder.create_types(self.connection.execute, table.layout.create_types if table.layout else ())
        columns = ", ".join(f"{as_declared(table, c, c.sql_name)} as {c.sql_name}" for c in table.columns)
        rows = f"select {columns} from ({native_rows(table, files)})"
        self.connection.execute(f"create or replace view files.{table.sql_name} as {rows}")
        self.connection.execute(f"create or replace view {table.sql_name} as from files.{table.sql_name}")
        for kind in ("inserted", "deleted"):
            self.connection.execute(
                f"create or replace table {kind}.{table.sql_name} as from files.{table.sql_name} limit 0"
            )

    def session(self) -> Session:
        return DuckDBAuditorSession(self.connection.cursor(), self.deleted)

"""DuckDB, embedded, on a database file."""

import glob
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ..contracts.storage import StoredTable
from ..contracts.tables import Column, Table
from ..contracts.workload import Query, Staged
from .engine import (
    COUNT,
    SIZE,
    SWITCH,
    Engine,
    EngineInfo,
    Option,
    Session,
    Setup,
    in_transaction,
    quoted,
    size_in_bytes,
)
from .profile import EngineProfile, Operator, descend
from .releases import Releases, is_older
from .table_sql import Rows, converted, converted_rows, order_by, select_list

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

NOTE = "An operator's time is summed over its threads."
ALSO_RECORDED = ("autoinstall_known_extensions", "enable_external_file_cache")


def read_parquet(files: Sequence[Path | str], *, partitioned: bool = False) -> str:
    hive = "true, hive_types_autocast = false" if partitioned else "false"
    return f"read_parquet([{', '.join(quoted(glob.escape(str(file))) for file in files)}], hive_partitioning = {hive})"


def from_text(text: str, column: Column) -> str:
    if column.logical == "binary":
        return f"unhex(substr({text}, 3))"
    value = f"cast({text} as json)" if column.parts else text
    return f"cast({value} as {own})" if (own := DuckDB.native_type(column)) else value


def native_rows(table: Table, files: Sequence[Path | str]) -> str:
    values = (f"{converted(table, c, c.sql_name, from_text)} as {c.sql_name}" for c in table.columns)
    return f"select {', '.join(values)} from {read_parquet(files)}"


def operators(report: dict[str, Any]) -> Iterator[Operator]:
    """Releases 1.1 and 2.0 each renamed the report's fields."""
    for root in report.get("operator") or report["children"]:
        for node, depth in descend(root, lambda parent: parent.get("children", ())):
            name = node.get("operator_name") or node.get("name") or node["operator_type"]
            rows = node.get("intermediate_rows", node.get("operator_cardinality", node.get("cardinality")))
            extra = node["extra_info"] if isinstance(node.get("extra_info"), dict) else {}
            detail = extra.get("Table", "").rpartition(".")[2] or extra.get("Join Type", "").lower()
            yield Operator(name.strip(), depth, node.get("operator_timing", node.get("timing")), rows, detail)


class DuckDBSession(Session):
    def __init__(self, cursor: "duckdb.DuckDBPyConnection") -> None:
        self.cursor = cursor

    def execute(self, sql: str) -> "pa.Table":
        import pyarrow as pa

        relation = self.cursor.sql(sql)
        return pa.table({}) if relation is None else relation.to_arrow_table()

    def command(self, sql: str) -> None:
        self.cursor.execute(sql)

    def profile(self, query: Query) -> EngineProfile:
        found = []
        with TemporaryDirectory(dir=".") as folder:
            report = Path(folder) / "profile.json"
            self.cursor.execute(f"pragma enable_profiling = 'json'; set profiling_output = {quoted(report)}")
            try:
                for sql in query.statements:
                    report.unlink(missing_ok=True)
                    self.execute(sql)
                    if report.exists():  # some releases write none for an answer that the statistics give
                        found += operators(json.loads(report.read_bytes()))
            finally:
                self.cursor.execute("pragma disable_profiling")
        return EngineProfile(found, NOTE)

    def stage(self, staged: Staged) -> None:
        self.execute(f"create or replace temp table {staged.table.sql_name} as from {read_parquet([staged.file])}")

    def transaction(self) -> AbstractContextManager[None]:
        return in_transaction(self.cursor.execute)

    def cancel(self) -> None:
        self.cursor.interrupt()


class DuckDB(Engine):
    title = "DuckDB"
    underlying = "duckdb"
    dialect = "duckdb"
    packages = ("duckdb",)
    versioned = "duckdb"
    releases = Releases("duckdb", "1.0.0", "lack the stable client API and file format that came with 1.0")
    options = {
        "threads": COUNT,
        "memory_limit": SIZE,
        "preserve_insertion_order": SWITCH,
        "disabled_optimizers": Option(r"[a-z_]{1,40}(,[a-z_]{1,40}){0,9}", "optimizer names, such as join_order"),
    }
    any_setting = True
    physical_design = "Native tables in one database file, with automatic zone maps."
    designs = "sorting"
    reads_in_place = ("parquet",)
    why_not_in_place = "DuckDB reads Delta and Iceberg through extensions, which benchgate does not download."
    adapts_columns = True
    atomic_refresh = True
    reusable = True
    writes_only_spill = True
    auditor = "polars"
    disk_factor = 1.6
    memory_factor = 1.0
    spills = True
    memory_share = 0.8

    @classmethod
    def native_type(cls, column: Column) -> str | None:
        return None if column.type_name or "numeric" in (leaf.logical for leaf in column.leaves) else column.full_type

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        return super().table_script(table, converted_rows(table, rows, cls.dialect, from_text))

    def __init__(self, setup: Setup) -> None:
        import duckdb

        super().__init__(setup)
        settings = {"autoinstall_known_extensions": "false", **setup.native_settings, **setup.settings}
        if "memory_limit" in setup.settings:
            settings["memory_limit"] = f"{size_in_bytes(settings['memory_limit'])}B"
        # Relative, because DuckDB reads a ? in the folder's name as the start of URL parameters.
        self.connection = duckdb.connect(os.path.relpath(setup.folder / "benchmark.duckdb"), config={**settings})
        with suppress(duckdb.CatalogException):  # releases before 1.3 have no such cache
            if "enable_external_file_cache" not in settings:
                self.connection.execute("set enable_external_file_cache = false")
        with suppress(duckdb.Error):  # a build without the ICU extension knows no other zone
            if "timezone" not in map(str.lower, settings):
                self.connection.execute("set global timezone = 'UTC'")
        if is_older(duckdb.__version__, "1.3"):
            self.connection.execute("create macro if not exists char_length(characters) as length(characters)")

    def describe(self) -> EngineInfo:
        [(version, build)] = self.connection.sql("select library_version, source_id from pragma_version()").fetchall()
        live = dict(self.connection.sql("select name, value from duckdb_settings()").fetchall())
        settings = {name: str(live[name]) for name in (*DuckDB.options, *ALSO_RECORDED) if name in live}
        return EngineInfo(version.removeprefix("v"), build, settings, self._observed_isolation())

    def _observed_isolation(self) -> str:
        """DuckDB has no setting to read, so watch what a transaction sees of another's commit."""
        with self.connection.cursor() as reader, self.connection.cursor() as writer:
            writer.execute("attach ':memory:' as probe; create table probe.t (x integer)")
            reader.begin()
            before = reader.sql("select count(*) from probe.t").fetchall()
            writer.execute("insert into probe.t values (1)")
            after = reader.sql("select count(*) from probe.t").fetchall()
            reader.rollback()
            writer.execute("detach probe")
        return "snapshot" if before == after else "read committed"

    def load(self, table: Table, files: Sequence[Path]) -> None:
        self.builder.create(self.connection.execute, table, f"create table {table.sql_name} ({table.sql_columns})")
        self.connection.execute(f"insert into {table.sql_name} from ({native_rows(table, files)}){order_by(table)}")
        if order_by(table):
            self.builder.note(f"insert into {table.sql_name} from read_parquet(...){order_by(table)}")
        self.builder.build(self.connection.execute, table)
        self.connection.execute("checkpoint")

    def attach(self, table: Table, stored: StoredTable) -> None:
        self.builder.create_types(self.connection.execute, table.layout.create_types if table.layout else ())
        columns = select_list(table, stored, lambda column: column.sql_type, convert=from_text)
        files = read_parquet(stored.files, partitioned=bool(stored.partitions))
        self.connection.execute(f"create view {table.sql_name} as select {columns} from {files}")

    def session(self) -> Session:
        return DuckDBSession(self.connection.cursor())

    def stored_bytes(self) -> int:
        return (self.setup.folder / "benchmark.duckdb").stat().st_size

    def design_bytes(self) -> int:
        self.connection.execute("checkpoint")
        return self.connection.sql("select sum(used_blocks * block_size) from pragma_database_size()").fetchall()[0][0]

    def close(self) -> None:
        self.connection.close()

"""Polars, embedded, through its SQL interface, on tables held in memory or read in place."""

import os
import re
from collections.abc import Sequence
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from ..contracts.storage import Address, ObjectStore, StoredTable
from ..contracts.tables import Column, Table, sql_name
from ..contracts.workload import (
    COMMA_JOINS,
    CORRELATED_SUBQUERIES,
    JOIN_FILTERS,
    SUBQUERIES,
    Delete,
    Insert,
    Query,
    Staged,
)
from ..storage.object_store import as_uri, iceberg_properties, is_remote, storage_options
from .engine import COUNT, IN_MEMORY, Engine, EngineInfo, Option, Session, Setup
from .limits import Limit
from .profile import EngineProfile, Operator, seconds_after
from .releases import Releases, is_older
from .table_sql import Rows, create_from_values

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

Frames = dict[str, "pl.DataFrame"]
Attached = dict[str, tuple[Table, StoredTable, "pl.LazyFrame"]]
STREAMING_SINCE = "1.25"


def read_frame(files: Sequence[Address], store: ObjectStore | None = None) -> "pl.DataFrame":
    """Integers are widened, because Polars lets a sum of 32-bit ones wrap around without an error."""
    import polars as pl

    reach = access(files[0], store)
    rows = pl.scan_parquet(list(map(str, files)), glob=False, hive_partitioning=False, **reach)
    return rows.cast({pl.Int32: pl.Int64}).collect()


def access(address: Address, store: ObjectStore | None) -> dict[str, Any]:
    """The arguments with which Polars reaches an object, and looks for no other credentials."""
    if store and is_remote(address):
        return {"storage_options": storage_options(store), "credential_provider": None}
    return {}


def scan_table(table: Table, stored: StoredTable, store: ObjectStore | None) -> "pl.LazyFrame":
    """Integers are widened, because Polars lets a sum of 32-bit ones wrap around without an error."""
    import polars as pl

    if stored.format == "delta":
        rows = pl.scan_delta(as_uri(stored.location), **access(stored.location, store))
    elif stored.format == "iceberg":
        properties = store and iceberg_properties(store) | storage_options(store)
        rows = pl.scan_iceberg(str(stored.metadata), storage_options=properties)
    else:
        in_paths = {stored.name_of(c): _type(c) for c in table.columns if stored.name_of(c) in stored.partitions}
        hive = {"hive_partitioning": bool(in_paths), "hive_schema": in_paths or None}
        rows = pl.scan_parquet(list(stored.files), glob=False, **hive, **access(stored.location, store))
    if not stored.is_plain:
        rows = rows.select(pl.col(stored.name_of(column)).alias(column.name) for column in table.columns)
    return rows.cast({c.name: _type(c) for c in table.columns if c.kind == "int32" or c.name in stored.casts})


def _type(column: Column) -> "pl.DataType":
    import polars as pl

    if column.kind == "decimal":
        return pl.Decimal(column.size, column.scale)
    if column.kind in ("timestamp", "timestamptz"):
        return pl.Datetime("us", "UTC" if column.kind == "timestamptz" else None)
    return {"text": pl.String, "date": pl.Date, "float64": pl.Float64, "bool": pl.Boolean}.get(column.kind, pl.Int64)()


class PolarsSession(Session):
    def __init__(self, tables: Frames, attached: Attached | None = None, store: ObjectStore | None = None) -> None:
        self.tables, self.attached = tables, {} if attached is None else attached
        self.store = store
        self.staged: Frames = {}

    def frames(self) -> "dict[str, pl.LazyFrame]":
        scans = {name: scan for name, (_, _, scan) in self.attached.items()}
        return scans | {name: frame.lazy() for name, frame in (self.tables | self.staged).items()}

    def execute(self, sql: str) -> "pa.Table":
        return self._collect(sql).to_arrow()

    def explain(self, query: Query) -> str:
        return "\n\n".join(lazy.explain() for lazy in self.planned(query))

    def profile(self, query: Query) -> EngineProfile:
        """From `LazyFrame.profile` before release 2, and since then from the log of metrics."""
        import polars as pl

        queries = self.planned(query)
        if is_older(pl.__version__, "2"):
            note = "Before release 2, Polars profiles only its in-memory engine, and gives no rows and no tree."
            return EngineProfile([operator for lazy in queries for operator in _nodes(lazy)], note)
        lines = [line for lazy in queries for line in _logged_metrics(lazy).splitlines()]
        if operators := [operator for line in lines if (operator := _operator(line))]:
            return EngineProfile(operators, "Polars gives no tree. An operator's time is summed over its threads.")
        note = "Polars measures operators only in its streaming engine, so only the whole time is known."
        return EngineProfile([], note)

    def planned(self, query: Query) -> "list[pl.LazyFrame]":
        import polars as pl

        return [pl.SQLContext(self.frames()).execute(sql, eager=False) for sql in query.statements]

    def stage(self, staged: Staged) -> None:
        self.staged[staged.table.name] = read_frame([staged.address], self.store)

    def insert(self, change: Insert) -> None:
        if change.table in self.attached:
            return self._write(change)
        table = self.tables[change.table]
        self.tables[change.table] = table.vstack(self._collect_as(change.select, table.schema))

    def delete(self, change: Delete) -> None:
        """Polars's own DELETE only adds a lazy filter, for which every later query would pay."""
        import polars as pl

        if change.table in self.attached:
            return self._write(change)
        table = self.tables[change.table]
        keys = self._collect_as(change.select, table.select(change.columns).schema).drop_nulls()
        key = pl.struct(change.columns) if len(change.columns) > 1 else pl.col(change.columns)
        listed = keys.select(key).to_series()
        gone = table.select(key.is_in(listed if is_older(pl.__version__, "1.28") else listed.implode())).to_series()
        self.tables[change.table] = table.filter(~gone.fill_null(False))

    def _write(self, change: Insert | Delete) -> None:
        """A scan stays at the version of the table that it first saw."""
        table, stored, scan = self.attached[change.table]
        uri, reach = as_uri(stored.location), access(stored.location, self.store)
        if isinstance(change, Insert):
            self._collect_as(change.select, scan.collect_schema()).write_delta(uri, mode="append", **reach)
        else:
            keys = self._collect_as(change.select, scan.select(change.columns).collect_schema())
            same = " and ".join(f"kept.{name} = gone.{name}" for name in map(sql_name, keys.columns))
            options = {"predicate": same, "source_alias": "gone", "target_alias": "kept"}
            merge = keys.unique().write_delta(uri, mode="merge", delta_merge_options=options, **reach)
            merge.when_matched_delete().execute()
        self.attached[change.table] = table, stored, scan_table(table, stored, self.store)

    def _collect(self, sql: str) -> "pl.DataFrame":
        import polars as pl

        return pl.SQLContext(self.frames()).execute(sql, eager=False).collect()

    def _collect_as(self, sql: str, schema: "pl.Schema") -> "pl.DataFrame":
        rows = self._collect(sql)
        rows.columns = schema.names()
        return rows.cast(schema)


class Polars(Engine):
    title = "Polars"
    underlying = "polars"
    dialect = "postgres"
    packages = ("polars",)
    versioned = "polars"
    releases = Releases(
        "polars",
        "1.36.1",
        "cannot join in SQL on columns that are written without their table's name",
        since={COMMA_JOINS: "1.44", SUBQUERIES: "1.44", CORRELATED_SUBQUERIES: "2", JOIN_FILTERS: "2"},
    )
    limits = (Limit("a column name that it would read as a pattern", name=r"^(\*|\^.*\$)$"),)
    options = {"threads": COUNT, "engine": Option(r"streaming|in-memory", "streaming or in-memory")}
    physical_design = "Data frames in memory, with all integers as 64-bit; no indexes or statistics."
    dialect_rules = (
        "Before release 2, an interval's unit goes inside its quotes, and a literal with a decimal point is cast to a "
        "decimal.",
    )
    deviations = (IN_MEMORY,)
    reads_in_place = ("parquet", "delta", "iceberg")
    writes_in_place = ("delta",)
    reads_through_library = ("delta", "iceberg")
    adapts_columns = reads_object_store = True
    in_memory = True
    writes_only_spill = True
    disk_factor = 0.0
    memory_factor = 7.0

    def __init__(self, setup: Setup) -> None:
        if "threads" in setup.settings:
            os.environ["POLARS_MAX_THREADS"] = setup.settings["threads"]  # read once, on import
        # Retries on S3, and the pauses between them, would be hidden inside a timing.
        os.environ["POLARS_CLOUD_MAX_RETRIES"] = setup.environment.get("POLARS_CLOUD_MAX_RETRIES", "0")
        import polars as pl

        super().__init__(setup)
        if "engine" in setup.settings or not is_older(pl.__version__, STREAMING_SINCE):
            pl.Config.set_engine_affinity("in-memory" if setup.settings.get("engine") == "in-memory" else "streaming")
        self.rendering = "polars 1" if is_older(pl.__version__, "2") else ""
        self.tables: Frames = {}
        self.attached: Attached = {}

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        return create_from_values(table, rows, {"int32": "bigint", "text": "varchar"})

    def describe(self) -> EngineInfo:
        import polars as pl

        engine = pl.Config.state().get("POLARS_ENGINE_AFFINITY") or "in-memory"
        settings = {"threads": str(pl.thread_pool_size()), "engine": engine}
        return EngineInfo(pl.__version__, f"{pl.get_index_type()} row index", settings, "none")

    def load(self, table: Table, files: Sequence[Address]) -> None:
        self.tables[table.name] = read_frame(files, self.setup.object_store)

    def attach(self, table: Table, stored: StoredTable) -> None:
        self.attached[table.name] = table, stored, scan_table(table, stored, self.setup.object_store)

    def session(self) -> Session:
        return PolarsSession(self.tables, self.attached, self.setup.object_store)

    def close(self) -> None:
        self.tables.clear()


def _nodes(query: Any) -> list[Operator]:
    timings = query.profile()[1].rows()
    return [Operator(re.split(r"[^\w-]", name.lstrip("."))[0], 0, (end - start) / 1e6) for name, start, end in timings]


def _logged_metrics(query: "pl.LazyFrame") -> str:
    """Polars writes them to standard error, from Rust."""
    standard_error = os.dup(2)
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        os.environ["POLARS_LOG_METRICS"] = "1"
        os.dup2(log.fileno(), 2)
        try:
            query.collect()
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
            del os.environ["POLARS_LOG_METRICS"]
        log.seek(0)
        return log.read()


def _operator(line: str) -> Operator | None:
    found = re.match(r"([\w\[\]-]+): tot\(.*\bsent\(row=(\d+)", line)
    return Operator(found[1], 0, seconds_after("tot(", line), int(found[2])) if found else None

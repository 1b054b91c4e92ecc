"""Polars, embedded, through its SQL interface, on tables held in memory or read in place."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..contracts.storage import Address, ObjectStore, StoredTable
from ..contracts.tables import Table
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
from . import polars_in_place as in_place
from .engine import COUNT, IN_MEMORY, Engine, EngineInfo, Option, Session, Setup
from .limits import Limit
from .polars_profile import profile_of
from .profile import EngineProfile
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

    reach = in_place.access(files[0], store)
    rows = pl.scan_parquet(list(map(str, files)), glob=False, hive_partitioning=False, **reach)
    return rows.cast({pl.Int32: pl.Int64}).collect()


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
        return profile_of(self.planned(query))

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
        if isinstance(change, Insert):
            in_place.append(stored, self._collect_as(change.select, scan.collect_schema()), self.store)
        else:
            keys = self._collect_as(change.select, scan.select(change.columns).collect_schema())
            in_place.remove(stored, keys, self.store)
        self.attached[change.table] = table, stored, in_place.scan_table(table, stored, self.store)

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
        self.attached[table.name] = table, stored, in_place.scan_table(table, stored, self.setup.object_store)

    def session(self) -> Session:
        return PolarsSession(self.tables, self.attached, self.setup.object_store)

    def close(self) -> None:
        self.tables.clear()

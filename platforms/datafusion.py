"""Apache DataFusion, embedded, on tables held in memory or read in place."""

import os
import re
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from functools import reduce
from typing import TYPE_CHECKING
from uuid import uuid4

from ..contracts.storage import Address, StoredTable
from ..contracts.tables import Column, Table
from ..contracts.workload import Delete, Query, Staged
from ..storage.object_store import as_uri, key
from .engine import COUNT, IN_MEMORY, SIZE, SWITCH, Engine, EngineInfo, Session, Setup, size_in_bytes
from .profile import EngineProfile, Operator, seconds_after
from .releases import Releases, is_older
from .table_sql import select_list

if TYPE_CHECKING:
    import datafusion
    import pyarrow as pa

NAMES = {
    "threads": "datafusion.execution.target_partitions",
    "memory_limit": "datafusion.runtime.memory_limit",
    "batch_size": "datafusion.execution.batch_size",
    "prefer_hash_join": "datafusion.optimizer.prefer_hash_join",
    "use_statistics_registry": "datafusion.optimizer.use_statistics_registry",
    "parse_float_as_decimal": "datafusion.sql_parser.parse_float_as_decimal",
}
ONE_PLANNER = threading.Lock()  # before release 51, a context fails if two threads plan at once; plans may run at once

MULTIPLES = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}


def _operator(line: str) -> Operator | None:
    """Of a line such as `  FilterExec: x > 5, metrics=[output_rows=4.99 K, elapsed_compute=867.33µs]`."""
    if not (start := re.match(r"( *)(\w+Exec)\b", line)):
        return None
    metrics, kind = line.rpartition("metrics=[")[2], re.search(r"\bjoin_type=(\w+)|^ *AggregateExec: mode=(\w+)", line)
    count = re.search(r"output_rows=([\d.]+)(?: ([KMBT]))?", metrics)
    rows = round(float(count[1]) * MULTIPLES.get(count[2], 1)) if count else None
    detail = kind[1] or kind[2] if kind else ""
    return Operator(start[2], len(start[1]) // 2, seconds_after("elapsed_compute=", metrics), rows, detail)


def _sql_type(column: Column) -> str:
    return {"text": "varchar", "timestamp": "timestamp(6)", "timestamptz": "timestamptz(6)"}.get(
        column.kind, column.sql_type
    )


class DataFusionSession(Session):
    """All share one context, which is safe on threads and is where the tables live."""

    def __init__(self, context: "datafusion.SessionContext") -> None:
        import datafusion

        self.context = context
        self.planning = ONE_PLANNER if is_older(datafusion.__version__, "51") else nullcontext()

    def execute(self, sql: str) -> "pa.Table":
        """Not `to_arrow_table`, which before release 51 fails if the plan and its batches disagree about NULLs."""
        import pyarrow as pa

        with self.planning:
            rows = self.context.sql(sql)
        batches = rows.collect()
        return pa.Table.from_batches(batches, None if batches else rows.schema())

    def profile(self, query: Query) -> EngineProfile:
        plans = (self.execute(f"explain analyze {sql}").column("plan")[0].as_py() for sql in query.statements)
        operators = [operator for plan in plans for line in plan.splitlines() if (operator := _operator(line))]
        note = "An operator's time is summed over its partitions. DataFusion rounds large counts, and measures no scan."
        return EngineProfile(operators, note)

    def stage(self, staged: Staged) -> None:
        self.read(staged.table, [staged.address])

    def read(self, table: Table, files: Sequence[Address]) -> None:
        parts = (self.context.read_parquet(as_uri(file)) for file in files)  # a plain path would be a pattern
        self._store(table.sql_name, reduce(lambda rows, more: rows.union(more), parts))

    def delete(self, change: Delete) -> None:
        """DataFusion's own DELETE ignores a subquery in its condition, and empties the table."""
        import datafusion
        import pyarrow as pa

        keys = self.execute(change.select).drop_null()
        has_delete = not is_older(datafusion.__version__, "52")
        if not has_delete or keys.num_columns > 1 or not pa.types.is_integer(keys.schema.types[0]):
            self._rebuild_without(change)
        elif keys.num_rows:
            listed = ", ".join(map(str, keys.column(0).to_pylist()))
            self.execute(f"delete from {change.table} where {change.columns[0]} in ({listed})")

    def _rebuild_without(self, change: Delete) -> None:
        keys = [f"key{number}" for number in range(len(change.columns))]
        same = " and ".join(f"kept.{column} = gone.{key}" for column, key in zip(change.columns, keys, strict=True))
        gone = f"({change.select}) as gone ({', '.join(keys)})"
        kept = f"select kept.* from {gone} right anti join {change.table} as kept on {same}"
        self._store(change.table, self.context.sql(kept))

    def _store(self, name: str, rows: "datafusion.DataFrame") -> None:
        import pyarrow as pa

        partitions = [batches for batches in rows.collect_partitioned() if batches]
        self.context.deregister_table(name)
        self.context.register_record_batches(name, partitions or [[pa.RecordBatch.from_pylist([], rows.schema())]])


class DataFusion(Engine):
    title = "DataFusion"
    underlying = "datafusion"
    dialect = "postgres"
    packages = ("datafusion",)
    extra = "datafusion"
    versioned = "datafusion"
    releases = Releases(
        "datafusion",
        "42.0.0",
        "lack the function version(), and so cannot say which build they are",
        since={"use_statistics_registry": "54"},
    )
    options = {
        "threads": COUNT,
        "memory_limit": SIZE,
        "batch_size": COUNT,
        "prefer_hash_join": SWITCH,
        "use_statistics_registry": SWITCH,
    }
    any_setting = True
    trait_settings = {"many_joins": {"use_statistics_registry": "true"}}  # or hash tables outgrow the memory
    physical_design = "Arrow tables in memory, one partition per thread; row and NULL counts as statistics; no indexes."
    deviations = (IN_MEMORY,)
    reads_in_place = ("parquet", "delta")
    reads_through_library = ("delta",)
    why_not_in_place = "DataFusion's Python package has no reader for Iceberg."
    adapts_columns = reads_object_store = True
    only_on_disk = ("delta",)  # deltalake's table provider is not given the session's object stores
    in_memory = True
    writes_only_spill = True
    disk_factor = 0.0
    memory_factor = 12.0

    def __init__(self, setup: Setup) -> None:
        if "threads" in setup.settings:
            os.environ["TOKIO_WORKER_THREADS"] = setup.settings["threads"]  # partitions alone cap no threads
        import datafusion
        from datafusion import SessionConfig, SessionContext

        super().__init__(setup)
        settings = {"parse_float_as_decimal": "true", **setup.settings}
        builder = getattr(
            datafusion, "RuntimeConfig" if is_older(datafusion.__version__, "44") else "RuntimeEnvBuilder"
        )
        runtime = builder().with_temp_file_path(setup.folder)
        if limit := settings.pop("memory_limit", None):
            runtime = runtime.with_fair_spill_pool(size_in_bytes(limit))
        chosen = {NAMES[name]: value for name, value in settings.items()} | {**setup.native_settings}
        config = SessionConfig(chosen).with_information_schema()
        self.context = SessionContext(config, runtime)
        self.loaded: list[Table] = []
        if (store := setup.object_store) and setup.object_scratch:
            from datafusion.object_store import AmazonS3

            bucket, keys = key(setup.object_scratch).partition("/")[0], store.secrets
            client = AmazonS3(bucket, store.region, *keys, endpoint=store.endpoint, allow_http=True)
            self.context.register_object_store("s3://", client, bucket)

    def describe(self) -> EngineInfo:
        import datafusion

        [build] = self.session().execute("select version()").column(0).to_pylist()
        live = {row["name"]: row["value"] for row in self.session().execute("show all").to_pylist()}
        settings = {short: str(live[name]) for short, name in NAMES.items() if name in live}
        return EngineInfo(datafusion.__version__, build, settings, "none")

    def load(self, table: Table, files: Sequence[Address]) -> None:
        self.session().read(table, files)
        self.loaded.append(table)

    def attach(self, table: Table, stored: StoredTable) -> None:
        import pyarrow as pa

        name, folder = table.sql_name if stored.is_plain else f"files_{uuid4().hex}", as_uri(stored.location)
        if stored.format == "delta":
            from deltalake import DeltaTable

            self.context.register_table(name, DeltaTable(folder))
        else:
            self.context.register_parquet(name, f"{folder}/", [(each, pa.string()) for each in stored.partitions])
        if not stored.is_plain:
            columns = select_list(table, stored, _sql_type)
            self.session().execute(f"create view {table.sql_name} as select {columns} from {name}")

    def session(self) -> DataFusionSession:
        return DataFusionSession(self.context)

    def close(self) -> None:
        for table in self.loaded:
            self.context.deregister_table(table.sql_name)

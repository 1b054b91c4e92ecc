"""ClickHouse through clickhouse-connect: embedded chdb, a server or ClickHouse Cloud."""

import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from ...contracts.errors import invalid
from ...contracts.storage import Address, StoredTable
from ...contracts.tables import Column, Table, sql_name
from ...contracts.workload import Delete, Insert, Query, Staged
from ..engine import COUNT, SIZE, Engine, EngineInfo, Option, Session, Setup, escaped, size_in_bytes
from ..limits import Limit
from ..profile import EngineProfile
from ..releases import Releases, is_older
from ..table_sql import Rows, as_text, converted_rows, inserts, script
from . import explain_analyze
from .in_place import create_view, s3_arguments
from .server import SECURE_BY_SCHEME, count_nodes, explained, kill_queries, pool_without_retries, server_arguments
from .types import file_type, from_text, native_rows, native_type

if TYPE_CHECKING:
    import pyarrow as pa
    from clickhouse_connect.driver import Client
    from urllib3 import PoolManager

STANDARD_SQL = {
    "join_use_nulls": "1",
    "aggregate_functions_null_for_empty": "1",
    "cast_keep_nullable": "1",
    "group_by_use_nulls": "1",
    "joined_subquery_requires_alias": "0",
    "union_default_mode": "DISTINCT",
    "intersect_default_mode": "DISTINCT",
    "except_default_mode": "DISTINCT",
}
WRITES = {
    "async_insert": "0",
    "max_insert_threads": "8",  # or max_threads, if that is less
    "mutations_sync": "2",
    "allow_nondeterministic_mutations": "1",  # replicated tables count any subquery as such
    "select_sequential_consistency": "1",
}
WHERE_KNOWN = {  # an older server lacks some of these, and what they control
    "use_query_cache": "0",
    "use_query_condition_cache": "0",
    "collect_hash_table_stats_during_aggregation": "0",
    "collect_hash_table_stats_during_joins": "0",
    "use_parquet_metadata_cache": "0",
    "use_cache_for_count_from_files": "0",
    "schema_inference_use_cache_for_file": "0",
    "schema_inference_use_cache_for_s3": "0",
    "materialize_statistics_on_insert": "1",
    "session_timezone": "UTC",
}
NO_S3_RETRIES = {"s3_retry_attempts": "0", "s3_max_single_read_retries": "1"}  # the second counts the first attempt
NAMES = {"threads": "max_threads", "memory_limit": "max_memory_usage", "join_algorithm": "join_algorithm"}
# By default it spills only when the whole machine is short, and a query that reaches its own limit fails.
SPILL_BEYOND = tuple(f"max_bytes_before_external_{operator}" for operator in ("group_by", "sort", "join"))
SPILL_DIVISOR = 6  # of memory_limit: a query has several such operators, and merging what they spilled takes memory too
JOINS = "hash|parallel_hash|grace_hash|partial_merge|full_sorting_merge|auto"
ASSIGNMENT = re.compile(r"(\w+)\s*=\s*('[^']*'|[^\s,]+)")
PARTS_AT_ONCE = 4
CONTROL_SECONDS = 60
KILL_SECONDS = 10
STATEMENT_SECONDS = 7 * 24 * 3600  # the worker keeps the time limit


def create_table(table: Table) -> str:
    columns = ", ".join(
        f"{column.sql_name} {table.native_type(column) or file_type(column)}" for column in table.columns
    )
    nullable = {column.name for column in table.columns if column.nullable}
    key = table.layout.sort if table.layout else [name for name in table.key if name not in nullable]
    order = f"order by ({', '.join(map(sql_name, key))})" + " settings allow_nullable_key = 1" * bool(nullable & {*key})
    return f"create table {table.sql_name} ({columns}) engine = MergeTree {order}"


class ClickHouseSession(Session):
    def __init__(self, engine: "ClickHouse") -> None:
        self.engine = engine
        self.tag = f"benchgate {uuid4().hex}"  # chdb ignores query ids
        self.pool = pool_without_retries(engine.server) if engine.server else None
        settings = {**engine.settings, "log_comment": self.tag}
        self.client = engine.connect(STATEMENT_SECONDS, self.pool, database=engine.database, settings=settings)

    def execute(self, sql: str) -> "pa.Table":
        return self.client.query_arrow(sql)

    def profile(self, query: Query) -> EngineProfile:
        from clickhouse_connect.driver.exceptions import DatabaseError

        try:
            self.execute("explain analyze select 1")
        except DatabaseError:
            return EngineProfile(super().profile(query).operators, explain_analyze.MISSING)
        trees = ("\n".join(self.execute(f"explain analyze {sql}").column(0).to_pylist()) for sql in query.statements)
        return EngineProfile([each for tree in trees for each in explain_analyze.operators(tree)], explain_analyze.NOTE)

    def command(self, sql: str) -> None:
        """The client sends its settings with every statement, and those would override a SET."""
        self.client.command(sql)
        if re.match(r"set\s", sql, re.IGNORECASE):
            for name, value in ASSIGNMENT.findall(sql):
                self.client.set_client_setting(name, value.strip("'"))

    def stage(self, staged: Staged) -> None:
        waits = self.engine.server or not is_older(
            str(self.client.server_version), "26"
        )  # chdb 4.0 would wait for ever
        self.client.command(f"drop table if exists {staged.table.sql_name}{' sync' if waits else ''}")
        self.client.command(create_table(staged.table))
        self.fill(staged.table, staged.address)

    def fill(self, table: Table, file: Address) -> None:
        if (store := self.engine.setup.object_store) and isinstance(file, str):
            self._insert_from(table, f"s3({s3_arguments(file, store)}, 'Parquet')")
            return
        with Path(file).open("rb") as content:
            if not self.engine.server:  # by descriptor, since ClickHouse takes a path for a pattern
                self._insert_from(table, f"file('/dev/fd/{content.fileno()}', Parquet)")
            elif table.layout and table.layout.native:
                columns = ", ".join(f"{column.sql_name} {file_type(column)}" for column in table.columns)
                rows = native_rows(table, f"input({escaped(columns)})")
                self.client.command(f"insert into {table.sql_name} {rows} format Parquet", data=content)  # pyright: ignore[reportArgumentType]
            else:
                self.client.raw_insert(table.sql_name, insert_block=content, fmt="Parquet")

    def _insert_from(self, table: Table, rows: str) -> None:
        self.client.command(f"insert into {table.sql_name} {native_rows(table, rows)}")

    def insert(self, change: Insert) -> None:
        self.client.command(f"insert into {change.table} {change.select}")

    def delete(self, change: Delete) -> None:
        """A mutation rewrites the parts. DELETE FROM only masks rows, for which every later query would pay."""
        columns = ", ".join(change.columns)
        self.client.command(f"alter table {change.table} delete where ({columns}) in ({change.select})")

    def cancel(self) -> None:
        self.engine.kill(f"Settings['log_comment'] = '{self.tag}'")

    def close(self) -> None:
        self.client.close()
        if self.pool:
            self.pool.clear()


class ClickHouse(Engine):
    title = "ClickHouse"
    underlying = "clickhouse"
    dialect = rendering = "clickhouse"
    packages = ("clickhouse-connect", "chdb")
    extra = "clickhouse"
    versioned = "chdb"
    releases = Releases(
        "chdb",
        "4.0.0",
        "lack the query parameters that clickhouse-connect passes with every statement",
        core="chdb-core",
        since={"chdb-core": "4.1"},
    )
    limits = (Limit("a column name with a backslash", name=r"\\"),)
    schemes = tuple(SECURE_BY_SCHEME)
    options = {"threads": COUNT, "memory_limit": SIZE, "join_algorithm": Option(JOINS, JOINS.replace("|", ", "))}
    any_setting = True
    physical_design = "MergeTree tables, with automatic column statistics."
    designs = "sorting"
    dialect_rules = (
        "A literal with a decimal point is cast to a decimal, since ClickHouse would read it as a float. Zero is 0.",
        "STDDEV_SAMP is the numerically stable form, and gives NULL where ClickHouse would give NaN.",
        "A dividend is multiplied by the float 1e0, since ClickHouse cuts a quotient to its dividend's decimal places.",
    )
    reads_in_place = ("parquet", "delta", "iceberg")
    adapts_columns = reads_object_store = True
    restartable = True
    disk_factor = 4.0  # the parts that a refresh replaces stay on disk for eight minutes
    memory_factor = 4.0
    spills = limits_each_query = True
    memory_overhead = 700_000_000

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if place := {"database", "session_id", "query_id"} & setup.native_settings.keys():  # the client takes these
            message = f"The setting {min(place)} cannot be changed: benchgate keeps to its own database and queries."
            raise invalid("settings", message, "Register the platform again without it.")
        self.server = server_arguments(setup.url) if setup.url else None
        self.database = f"benchgate_{uuid4().hex}" if self.server else "benchgate_embedded"
        self.sessions: list[ClickHouseSession] = []
        with explained(self.server) if self.server else nullcontext():
            self.control = self.connect(CONTROL_SECONDS)
            self.nodes = count_nodes(self.control, lambda: self.connect(CONTROL_SECONDS)) if self.server else 1
            self.control.command(f"create database {'' if self.server else 'if not exists '}{self.database}")
        wanted = WHERE_KNOWN | (NO_S3_RETRIES if setup.object_store else {})
        known = {name: value for name, value in wanted.items() if name in self.control.server_settings}
        chosen = {NAMES[name]: value for name, value in setup.settings.items()}
        if "memory_limit" in setup.settings:
            limit = size_in_bytes(setup.settings["memory_limit"])
            chosen["max_memory_usage"] = str(limit)
            known |= {
                name: str(limit // SPILL_DIVISOR) for name in SPILL_BEYOND if name in self.control.server_settings
            }
        semantics = {} if setup.design.is_source else STANDARD_SQL
        self.settings = {**semantics, **WRITES, **known, **setup.native_settings, **chosen}

    @classmethod
    def packages_needed(cls, url: str | None) -> tuple[str, ...]:
        return ("clickhouse-connect",) if url else cls.packages

    @classmethod
    def native_type(cls, column: Column) -> str | None:
        return native_type(column)

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        """A timestamp stays text, since a cast to DateTime would drop its fraction of a second."""
        texts = [[as_text(v).removesuffix("+00:00") if isinstance(v, datetime) else v for v in row] for row in rows]
        filling = inserts(table.sql_name, converted_rows(table, texts, cls.dialect, from_text), cls.dialect)
        return script(table, create_table(table), filling)

    def connect(self, patience: int, pool: "PoolManager | None" = None, **arguments: Any) -> "Client":
        from clickhouse_connect import get_client

        if self.server:
            arguments |= {"pool_mgr": pool} if pool else {"dedicated_pool": True}
            return get_client(**self.server, send_receive_timeout=patience, **arguments)
        path = os.path.relpath(self.setup.folder / "chdb")  # a question mark in the folder's name would start options
        return get_client(interface="chdb", path=f"file:{path}", **arguments)

    def kill(self, condition: str, patience: float = 0) -> None:
        if left := kill_queries(self.control, condition, self.nodes, patience):
            print(f"A query in {self.database} may still be running: {left}", file=sys.stderr, flush=True)

    @cached_property
    def loader(self) -> ClickHouseSession:
        return self.session()

    def describe(self) -> EngineInfo:
        # In chdb, buildId() is that of the Python that loaded it.
        commit = "(select any(value) from system.build_options where name = 'GIT_HASH')"
        identity = f"select version(), {'buildId()' if self.server else commit}"
        [(version, build)] = self.loader.client.query(identity).result_rows
        rows = self.loader.client.query("select name, value from system.settings").result_rows
        live = {name: value.strip("'") for name, value in rows}
        names = {name: name for name in self.settings if name not in NAMES.values()} | NAMES
        settings = {short: live[name] for short, name in names.items() if name in live}
        settings["deployment"] = "server" if self.server else "embedded"
        isolation = "snapshot" if live.get("implicit_transaction") == "1" else "none"
        return EngineInfo(version, build, settings, isolation, self.nodes)

    def load(self, table: Table, files: Sequence[Address]) -> None:
        def fill(file: Address) -> None:
            with closing(ClickHouseSession(self)) as session:
                session.fill(table, file)

        self.builder.create(self.loader.client.command, table, create_table(table))
        with ThreadPoolExecutor(PARTS_AT_ONCE) as pool:
            for part in [pool.submit(self.loader.fill, table, files[0]), *(pool.submit(fill, f) for f in files[1:])]:
                part.result()
        self.builder.build(self.loader.client.command, table)

    def attach(self, table: Table, stored: StoredTable) -> None:
        self.loader.client.command(create_view(table, stored, self.setup.object_store))

    def session(self) -> ClickHouseSession:
        self.sessions.append(ClickHouseSession(self))
        return self.sessions[-1]

    def stored_bytes(self) -> int | None:
        """A node lists only its own parts."""
        parts = f"select sum(bytes_on_disk) from system.parts where active and database = '{self.database}'"
        return self.control.query(parts).result_rows[0][0] if self.nodes == 1 else None

    def spilled_bytes(self) -> int | None:
        """A server's count would include its other users' queries."""
        if self.server:
            return None
        written = "select sum(value) from system.events where event = 'ExternalProcessingCompressedBytesTotal'"
        return self.control.query(written).result_rows[0][0]

    def close(self) -> None:
        if self.server:
            ours = f"current_database = '{self.database}' and user = {escaped(self.server['username'])}"
            self.kill(ours, KILL_SECONDS)
            any_size = {name: "0" for name in ["max_table_size_to_drop"] if name in self.control.server_settings}
            self.control.command(f"drop database if exists {self.database} sync", settings=any_size)
        for session in self.sessions:
            session.close()
        self.control.close()

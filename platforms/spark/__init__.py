"""Apache Spark on Parquet tables: in local mode, or on a cluster that shares this machine's storage."""

import re
import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ...contracts.errors import PlatformError
from ...contracts.storage import Address, StoredTable
from ...contracts.tables import Column, Table, sql_name
from ...contracts.workload import Delete, Insert, Query, Staged
from ...storage.object_store import listing
from ..engine import COUNT, SIZE, SWITCH, Engine, EngineInfo, Session, Setup, escaped
from ..profile import EngineProfile
from ..table_sql import Rows, inserts, order_by, script, select_list
from . import s3, sql_metrics
from .session import (
    SQL_OPTIONS,
    SQL_SETTINGS,
    allow_retries,
    check_java,
    count_executors,
    is_connect,
    start_spark,
    task_slots,
)

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

CANCEL_AGAIN_SECONDS = 0.2
NO_PATTERNS = "'__globPaths__' = 'false'"  # or a bracket in a table's location would hide its files
TYPES = {"float64": "double", "timestamp": "timestamp_ntz", "timestamptz": "timestamp_ltz"}
REPORTED = ("spark.sql.cbo.enabled", "spark.sql.parquet.compression.codec", "spark.sql.codegen.cache.maxEntries")


def column_type(column: Column, *, sized: bool = False) -> str:
    unsized = column.kind == "text" and not (sized and column.size)
    return "string" if unsized else TYPES.get(column.kind, column.sql_type)


def column_definitions(table: Table, *, constrained: bool) -> str:
    """Spark reads a file only into columns without a length or NOT NULL."""

    def definition(column: Column) -> str:
        kind = column_type(column, sized=constrained)
        return f"{sql_name(column.name, '`')} {kind}{' not null' if constrained and not column.nullable else ''}"

    return ", ".join(map(definition, table.columns))


def _names(table: Table) -> str:
    """Spark moves the columns that partition a table to its end."""
    return ", ".join(sql_name(name, "`") for name in table.column_names)


def read_parquet(spark: "SparkSession", table: Table, files: Sequence[Address]) -> "DataFrame":
    """Spark takes each path for a pattern."""
    patterns = (re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", s3.hadoop_uri(file)) for file in files)
    return spark.read.schema(column_definitions(table, constrained=False)).parquet(*patterns)


class SparkStream(Session):
    """All streams share one SparkSession, since a separate one would keep listing the files that a refresh removed."""

    def __init__(self, engine: "Spark") -> None:
        self.spark, self.database, self.folders = engine.spark, engine.database, engine.folders
        self.over_connect, self.store = is_connect(engine.setup.url), engine.setup.object_store
        self.name = f"benchgate_{secrets.token_hex(8)}"
        self.statement: object | None = None

    @contextmanager
    def _cancellable(self) -> Iterator[None]:
        """Labels belong to the calling thread, which differs from one test to the next."""
        if self.over_connect:
            self.spark.clearTags()
            self.spark.addTag(self.name)
        else:
            self.spark.sparkContext.setJobGroup(self.name, self.name, interruptOnCancel=True)
            self.spark.sparkContext.setLocalProperty("spark.scheduler.pool", self.name)
        self.statement = object()
        try:
            yield
        finally:
            self.statement = None

    def execute(self, sql: str) -> "pa.Table":
        with self._cancellable():
            return self.spark.sql(sql).toArrow()

    def profile(self, query: Query) -> EngineProfile:
        read, operators = sql_metrics.operators_over_connect if self.over_connect else sql_metrics.operators_in_jvm, []
        for sql in query.statements:
            with self._cancellable():
                (rows := self.spark.sql(sql)).toArrow()
            operators += read(rows)
        return EngineProfile(operators, sql_metrics.NOTE)

    def command(self, sql: str) -> None:
        """Spark runs a command as soon as it is given, and fetching its empty answer would cost another job."""
        with self._cancellable():
            self.spark.sql(sql)

    def stage(self, staged: Staged) -> None:
        read_parquet(self.spark, staged.table, [staged.address]).createOrReplaceTempView(staged.table.name)

    def insert(self, change: Insert) -> None:
        self.command(f"insert into {change.table} {change.select}")

    def delete(self, change: Delete) -> None:
        """Parquet tables have no DELETE, so replace each file that holds such a row by a copy without it."""
        matches = " and ".join(f"{change.table}.{column} = doomed.{column}" for column in change.columns)
        doomed = f"({change.select}) as doomed ({', '.join(change.columns)}) on {matches}"
        found = self.execute(f"select distinct _metadata.file_name from {change.table} left semi join {doomed}")
        if names := found.column(0).to_pylist():
            affected = f"_metadata.file_name in ({', '.join(map(escaped, names))})"
            self.command(f"insert into {change.table} select * from {change.table} anti join {doomed} where {affected}")
            for name in names:
                s3.remove_file(self.folders.get(change.table, self.database / change.table), name, self.store)
            self.command(f"refresh table {change.table}")

    def cancel(self) -> None:
        threading.Thread(target=self._interrupt, args=(self.statement,), daemon=True).start()

    def _interrupt(self, statement: object | None) -> None:
        """A statement is a series of jobs, and an interruption that falls between two of them is lost."""
        while statement and self.statement is statement:
            if self.over_connect:
                self.spark.interruptTag(self.name)
            else:
                self.spark.sparkContext.cancelJobGroup(self.name)
            time.sleep(CANCEL_AGAIN_SECONDS)


class Spark(Engine):
    title = "Spark"
    underlying = "spark"
    dialect = "spark"
    packages = ("pyspark",)
    requirements = ("pyspark[connect]",)
    extra = "spark"
    schemes = ("spark", "sc")
    options = {
        "threads": COUNT,
        "memory_limit": SIZE,
        "shuffle_partitions": COUNT,
        "broadcast_threshold": SIZE,
        "adaptive": SWITCH,
    }
    any_setting = takes_jars = True
    physical_design = (
        "Parquet tables written by Spark, in files of at most 500,000 rows; plans rest on table sizes and on the "
        "statistics that adaptive execution gathers."
    )
    designs = "sorting"
    quote = "`"
    rendering = "spark"
    dialect_rules = ("The type DOUBLE PRECISION is written DOUBLE.",)
    deviations = (
        "Spark's Parquet tables have no DELETE: a refresh rewrites, inside its timing, the files that hold the rows.",
    )
    reads_in_place = writes_in_place = ("parquet",)
    why_not_in_place = "Spark reads Delta and Iceberg through jars, which benchgate does not download."
    adapts_columns = server_shares_home = reads_object_store = True
    disk_factor = 1.6
    memory_factor = 3.0  # the heap grows to its limit whatever the data, and then Spark spills
    spills = True
    memory_share = 0.25
    memory_overhead = 900_000_000

    @classmethod
    def packages_needed(cls, url: str | None) -> tuple[str, ...]:
        client = ("pandas", "grpcio", "grpcio-status", "googleapis-common-protos", "zstandard")
        return (*cls.packages, *client) if is_connect(url) else cls.packages

    @classmethod
    def check_installed(cls, url: str | None = None) -> None:
        super().check_installed(url)
        if not is_connect(url):
            check_java()

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        name, columns = sql_name(table.name, "`"), column_definitions(table, constrained=True)
        filling = inserts(f"{name} ({_names(table)})" if table.layout else name, rows, cls.dialect)
        return script(table, f"create table {name} ({columns}) using parquet", filling)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.database = setup.folder.absolute() / f"benchgate_{secrets.token_hex(8)}"
        self.location = f"{setup.object_scratch}/{self.database.name}" if setup.object_scratch else str(self.database)
        self.folders: dict[str, Address] = {}  # of the tables, which may lie outside the database's folder
        self.spark = start_spark(setup)
        self.loader = self.session()
        try:
            if setup.object_store and setup.object_scratch:
                # A server keeps one S3 client for each bucket, so its other sessions would get our keys and endpoint.
                if not is_connect(setup.url):
                    s3.use_store(self.spark, setup.object_store)
            elif setup.url:
                self._check_shared_storage()
            self.loader.command(
                f"create database {self.database.name} location {escaped(s3.hadoop_uri(self.location))}"
            )
            self.loader.command(f"use {self.database.name}")
        except BaseException as error:
            self.close()
            if s3.CLIENT in str(error) and "not found" in str(error):
                raise s3.missing_jars() from None
            raise

    def _check_shared_storage(self) -> None:
        """Have every task slot write a file, and look for the files here."""
        probe, slots = self.database / "probe", task_slots(self.spark, self.setup.url)
        unshared = PlatformError(
            "PLATFORM_STORAGE_NOT_SHARED",
            f"The Spark cluster cannot write to {self.setup.folder} as this machine sees it.",
            "A cluster reads the data from benchgate's home, and keeps its tables there.",
            "Set BENCHGATE_HOME to a folder that this machine, the driver and every executor mount at the same path, "
            "and that all of them may read and write.",
        )
        probe.mkdir(parents=True)
        try:
            self.spark.range(slots, numPartitions=slots).write.mode("append").parquet(f"file:{probe}")
        except Exception as error:
            raise unshared from error
        if len(list(probe.glob("*.parquet"))) != slots:
            raise unshared
        shutil.rmtree(probe)

    def describe(self) -> EngineInfo:
        [(version_and_revision,)] = self.spark.sql("select version()").collect()
        version, _, build = version_and_revision.partition(" ")
        url, live = self.setup.url, self.spark.conf.get
        settings = {
            "mode": "connect" if is_connect(url) else "standalone" if url else "local",
            "threads": task_slots(self.spark, url),
            "memory_limit": live("spark.executor.memory" if url else "spark.driver.memory", "default"),
            **{option: live(name) for option, name in SQL_OPTIONS.items()},
            **{name: live(name) for name in (*SQL_SETTINGS, *REPORTED) if name not in SQL_OPTIONS.values()},
        }
        if url:  # a Connect client cannot turn the server's retries off
            settings["spark.task.maxFailures"] = live("spark.task.maxFailures", "4")
        texts = {name: str(value) for name, value in settings.items()}
        return EngineInfo(version, build, texts, "none", nodes=count_executors(self.spark, url))

    def load(self, table: Table, files: Sequence[Address]) -> None:
        read_parquet(self.spark, table, files).createOrReplaceTempView("benchgate_parts")
        allowed = re.fullmatch(r"\w+", table.name, re.ASCII)  # a view can have any name, and a table cannot
        name, columns = sql_name(table.name, "`"), column_definitions(table, constrained=True)
        stored = name if allowed else f"benchgate_{secrets.token_hex(8)}"
        self.builder.schema = self.database.name
        designed = table if allowed else replace(table, layout=None)
        self.builder.create(self._create, designed, f"create table {stored} ({columns}) using parquet")
        rows = f"select * from benchgate_parts{order_by(table, '`')}"
        self.loader.command(insert := f"insert into {self.database.name}.{stored} ({_names(table)}) {rows}")
        if order_by(table):
            self.builder.note(insert)
        self.builder.build(self.loader.command, designed)
        self.builder.analyze(self.loader.command, f"analyze table {stored} compute statistics noscan")
        self.folders[table.name] = f"{self.location}/{table.name}"
        if not allowed:
            self.loader.command(f"create temporary view {name} as select * from {stored}")

    def _create(self, sql: str) -> None:
        self.loader.command(f"{sql} options ({NO_PATTERNS})" if sql.startswith("create") else sql)

    def attach(self, table: Table, stored: StoredTable) -> None:
        """An external table, whose files stay when it is dropped."""
        name, location = sql_name(table.name, "`"), s3.hadoop_uri(stored.location)
        if stored.is_plain and re.fullmatch(r"\w+", table.name, re.ASCII):
            columns = column_definitions(table, constrained=False)
            using = f"using parquet options ({NO_PATTERNS}) location {escaped(location)}"
            self.loader.command(f"create table {name} ({columns}) {using}")
            self.loader.command(f"analyze table {name} compute statistics noscan")
            self.folders[table.name] = stored.location
        else:
            self.spark.conf.set("spark.sql.sources.partitionColumnTypeInference.enabled", "false")
            files = f"benchgate_{secrets.token_hex(8)}"
            self.spark.read.option("__globPaths__", "false").parquet(location).createTempView(files)
            columns = select_list(table, stored, column_type, "`")
            self.loader.command(f"create temporary view {name} as select {columns} from {files}")

    def session(self) -> SparkStream:
        return SparkStream(self)

    def stored_bytes(self) -> int:
        if self.setup.object_store and self.setup.object_scratch:
            return sum(listing(self.location, self.setup.object_store).values())
        return sum(file.stat().st_size for file in self.database.rglob("*.parquet"))

    def close(self) -> None:
        self.loader.cancel()
        if is_connect(self.setup.url):
            allow_retries(self.spark)
        try:
            self.spark.sql(f"drop database if exists {self.database.name} cascade")
        finally:
            self.spark.stop()
            shutil.rmtree(self.database, ignore_errors=True)

"""Promise 90: the tables that are queried and refreshed are those that we loaded, and the user's rows never change."""

import pkgutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import assert_rejected

from benchgate.contracts.errors import BenchgateError, PlatformError
from benchgate.contracts.storage import StoredTable
from benchgate.contracts.tables import Column, Table
from benchgate.contracts.workload import Delete, Query, Refresh
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.storage.caches import DATA
from benchgate.storage.names import plugins, registered_platforms
from benchgate.storage.names.registered_platforms import Registration

ORDERS = Table("orders", (Column("id", "int64"),), ("id",))
ODD = Table("order lines", (Column("select", "int64"),))
USERS_ORDERS = "create table orders as select 1 as id union all select 99"
DELETE = Refresh("RF", (), changes=(Delete("orders", ("id",), "select 1 as id"),))
REFUSED = "VALIDATION_INVALID_PLATFORM"
ADBC = {"base": "adbc", "driver": "adbc_driver_duckdb", "dialect": "duckdb"}
slow, exhaustive = pytest.mark.slow, pytest.mark.exhaustive


class Rig:
    """Our `orders` has the ids 1 and 2. The user's has 1 and 99, in a DuckDB file, a SQLite file and a folder."""

    def __init__(self, folder):
        self.folder = folder
        with duckdb.connect(folder / "mine.duckdb") as own:
            own.execute(USERS_ORDERS)
        with closing(sqlite3.connect(folder / "mine.sqlite")) as own:
            own.execute(USERS_ORDERS)
        for name, rows in {"mine": {"id": [1, 99]}, "orders": {"id": [1, 2]}, ODD.name: {"select": [3]}}.items():
            (folder / name).mkdir()
            pq.write_table(pa.table(rows), folder / name / "1.parquet")
        self.before = self.users_files()

    def users_files(self):
        files = (self.folder / "mine.duckdb", self.folder / "mine.sqlite", *(self.folder / "mine").iterdir())
        return {file: file.read_bytes() for file in files}

    def start(self, platform, sql, url=None):
        given = platform if isinstance(platform, dict) else {"base": platform}
        own = Registration(**given, startup_sql=[each.format(self.folder) for each in sql])
        target = plugins.target(own.base, own)
        try:
            pkgutil.resolve_name(target).check_installed()
        except PlatformError:
            pytest.skip(f"{own.base} is not installed")
        setup = replace(Setup(self.folder / "engine", url=url, **own.for_setup()), tables=(ORDERS, ODD))
        return Worker(target, setup, self.folder / "log", 300)

    def load(self, worker, *, in_place=False):
        for table in (ORDERS, ODD):
            file = self.folder / table.name / "1.parquet"
            if in_place:
                worker.attach(table, StoredTable("parquet", str(file.parent), (str(file),)))
            else:
                worker.load(table, [file])

    def ids(self, worker):
        return worker.answer(Query("ids", (), ("select id from orders order by id",)))[0][0].to_pylist()


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


ATTACH = "attach if not exists '{}/mine.duckdb' as mine"
PG_COPY = "create schema if not exists mine; create table if not exists mine.orders as select 99 as id"
MY_COPY = ["create database if not exists mine", "create table if not exists mine.orders (id bigint)"]
CH_COPY = ["create database if not exists mine", "create table if not exists mine.orders (id Int64) engine = Memory"]
SPARK_VIEW = "create or replace temporary view orders using parquet options (path '{}/mine')"
TRINO_COPY = ["create schema if not exists mine", "create table if not exists mine.orders (id bigint)"]


@pytest.mark.parametrize(
    ("platform", "sql"),
    [
        ("duckdb", [ATTACH, "use mine"]),
        ("duckdb", [ATTACH, "set search_path = 'mine.main,benchmark.main'"]),
        ("duckdb", ["create temp view orders as from '{}/mine/1.parquet'"]),
        ("duckdb", ["attach ':memory:' as m; use m; detach benchmark", "attach '{}/mine.duckdb' as benchmark"]),
        ("sqlite", ["attach '{}/mine.sqlite' as mine", "create temp table orders as select * from mine.orders"]),
        (ADBC, [ATTACH, "use mine"]),
        ("datafusion", ["create or replace view orders as select 99 as id"]),
        pytest.param(
            "postgresql",
            [PG_COPY, "select set_config('search_path', 'mine,' || current_setting('search_path'), false)"],
            marks=slow,
        ),
        pytest.param("postgresql", ["create temp table if not exists orders (id bigint)"], marks=exhaustive),
        pytest.param("mysql", [*MY_COPY, "use mine"], marks=slow),
        pytest.param("mysql", ["create temporary table orders (id bigint)"], marks=exhaustive),
        pytest.param("clickhouse", [*CH_COPY, "set database = 'mine'"], marks=exhaustive),
        pytest.param("clickhouse", ["create temporary table if not exists orders (id Int64)"], marks=slow),
        pytest.param("spark", [SPARK_VIEW], marks=exhaustive),
        pytest.param("spark", ["use default"], marks=exhaustive),
        pytest.param("trino", [*TRINO_COPY, "use mine"], marks=exhaustive),
    ],
)
def test_90_no_query_or_refresh_reaches_another_table_of_the_name(rig, platform, sql):
    with pytest.raises(BenchgateError) as refused, rig.start(platform, sql) as worker:
        rig.load(worker)
        worker.answer(DELETE)
    assert refused.value.code == REFUSED, refused.value
    assert rig.users_files() == rig.before


@pytest.mark.parametrize(
    ("platform", "sql"),
    [
        ("duckdb", [ATTACH, "use mine", "use benchmark", "set search_path = 'benchmark.main,mine.main'"]),
        ("duckdb", ["create schema if not exists helpers", "set search_path = 'helpers,main'"]),
        ("sqlite", ["attach '{}/mine.sqlite' as mine"]),
        (ADBC, [ATTACH]),
        ("datafusion", ["set datafusion.execution.batch_size = 100"]),
        pytest.param(
            "postgresql",
            [PG_COPY, "select set_config('search_path', current_setting('search_path') || ',mine', false)"],
            marks=slow,
        ),
        pytest.param("mysql", MY_COPY, marks=exhaustive),
        pytest.param("clickhouse", CH_COPY, marks=exhaustive),
        pytest.param("spark", ["set spark.sql.shuffle.partitions = 2"], marks=exhaustive),
        pytest.param("trino", TRINO_COPY, marks=exhaustive),
    ],
)
def test_90_start_up_sql_that_leaves_our_tables_in_front_keeps_working(rig, platform, sql):
    with rig.start(platform, sql) as worker:
        rig.load(worker)
        worker.answer(DELETE)
        assert rig.ids(worker) == [2]
    assert rig.users_files() == rig.before


def test_90_tables_that_are_read_in_place_are_proved_too(rig):
    with rig.start("duckdb", [ATTACH, "set search_path = 'benchmark.main,mine.main'"]) as worker:
        rig.load(worker, in_place=True)
        assert rig.ids(worker) == [1, 2]
    with rig.start("duckdb", [ATTACH, "use mine"]) as reopened, pytest.raises(BenchgateError, match=REFUSED):
        rig.ids(reopened)


def test_90_a_table_that_appears_in_front_of_a_kept_database_is_found(rig):
    sql = ["attach if not exists '{}/later.duckdb' as later", "set search_path = 'later.main,benchmark.main'"]
    with rig.start("duckdb", sql) as worker:
        rig.load(worker)
        assert rig.ids(worker) == [1, 2]
    with duckdb.connect(rig.folder / "later.duckdb") as later:
        later.execute(USERS_ORDERS)
    with rig.start("duckdb", sql) as reopened, pytest.raises(BenchgateError, match=REFUSED):
        reopened.answer(DELETE)


def test_90_a_connection_to_a_database_with_tables_of_the_same_names_works(rig):
    with rig.start(ADBC, [], url=f"file:{rig.folder}/mine.duckdb") as worker:
        rig.load(worker)
        worker.answer(DELETE)
        assert rig.ids(worker) == [2]
    with duckdb.connect(rig.folder / "mine.duckdb") as own:
        assert own.sql("from orders order by id").fetchall() == [(1,), (99,)]


def test_90_a_run_on_the_users_own_copy_of_the_data_is_rejected_before_any_refresh(any_run, tmp_path):
    with duckdb.connect(file := tmp_path / "mine.duckdb") as own:
        for table in (each for each in DATA.folder("tpch", 0.01).iterdir() if each.is_dir()):
            own.read_parquet([str(part) for part in table.glob("*.parquet")]).create(table.name)
    before = file.read_bytes()
    sql = [f"attach if not exists '{file}' as mine", "use mine"]
    registered_platforms.write("mine", Registration("duckdb", startup_sql=sql))
    assert_rejected(any_run(platform="mine"), REFUSED)
    assert file.read_bytes() == before


@slow
def test_90_a_setting_cannot_move_the_load_into_another_database(rig):
    with rig.start("clickhouse", ["create database if not exists mine"]):
        pass
    moved = {"base": "clickhouse", "native_settings": {"database": "mine"}}
    with pytest.raises(BenchgateError, match="VALIDATION_INVALID"), rig.start(moved, []) as worker:
        rig.load(worker)


@slow
def test_90_an_auditor_is_held_to_the_same(any_run, tmp_path):
    sql = [f"attach if not exists '{tmp_path}/mine.duckdb' as mine", "use mine"]
    registered_platforms.write("mine", Registration("duckdb", startup_sql=sql))
    assert_rejected(any_run(platform="polars", auditor="mine", queries=[6]), REFUSED)

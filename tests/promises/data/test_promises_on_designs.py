"""What a workload declares is built, by real engines, and a result says truly what was."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from workload_folders import write

from benchgate.contracts.design import DesignFile
from benchgate.contracts.errors import BenchgateError, ExecutionError
from benchgate.contracts.workload import Folder, Query
from benchgate.results import store
from benchgate.results.comparison.compare import compare
from benchgate.results.verification import verify

ROWS = 30_000
ROUTE = "select count(*) as n, sum(id) as ids from flights where route = 7"
COLUMNS = "id bigint, carrier varchar(20), route int, day date"
SCHEMAS = {
    "sqlite": f"create table flights ({COLUMNS}); create index by_route on flights (route)",
    "clickhouse": """create table flights (id Int64 codec(Delta, ZSTD), carrier LowCardinality(String), route Int32,
        day Date, index by_id id type minmax granularity 1, projection by_day (select * order by day))
        engine = MergeTree partition by carrier order by (route, id) settings index_granularity = 256""",
    "postgres": f"""create table public.flights ({COLUMNS}, primary key (id, carrier)) partition by list (carrier);
        create table public.flights_ua partition of public.flights for values in ('UA');
        create table public.flights_rest partition of public.flights default;
        create index by_route on public.flights (route) include (id);
        create index by_day on public.flights using brin (day);
        create index own on public.flights (lower(carrier)) where carrier <> 'ann@example.org';
        create statistics both_of on route, day from public.flights""",
    "mysql": f"""create table flights ({COLUMNS}, primary key (id), key by_route (route))
        partition by hash (id) partitions 2""",
}
SLOW, EXHAUSTIVE = pytest.mark.slow, pytest.mark.exhaustive


def flights(folder, dialect, files=()):
    columns = {
        "id": range(ROWS),
        "carrier": [("UA", "AA", "DL")[n % 3] for n in range(ROWS)],
        "route": pa.array([n * 7919 % 500 for n in range(ROWS)], pa.int32()),
        "day": pa.array([19_000 + n % 90 for n in range(ROWS)], pa.int32()).cast(pa.date32()),
    }
    usual = {"schema.sql": SCHEMAS[dialect], "workload.toml": f'dialect = "{dialect}"', "route.sql": ROUTE}
    return write(folder, {"flights.parquet": pa.table(columns), **usual, **dict(files)})


def plan_of(engine):
    return engine.worker.explain([Query("route", (), (ROUTE,))])["route"]


@pytest.mark.parametrize(
    ("dialect", "platform", "index"),
    [
        ("sqlite", "sqlite", "by_route"),
        ("clickhouse", "sqlite", "flights_route_id_idx"),
        pytest.param("postgres", "postgresql", "route_id_idx", marks=SLOW),  # of each partition
        pytest.param("mysql", "mysql", "by_route", marks=SLOW),
        pytest.param("sqlite", "postgresql", "by_route", marks=EXHAUSTIVE),
        pytest.param("postgres", "mysql", "by_route", marks=EXHAUSTIVE),
    ],
)
def test_117_a_declared_index_is_used_and_its_cost_recorded(loaded, tmp_path, dialect, platform, index):
    engine = loaded(flights(tmp_path / "w", dialect), platform)
    assert index in plan_of(engine)
    [built] = [each for each in engine.worker.built() if "route" in each.index]
    assert built.seconds > 0 and ROWS * 4 < built.bytes < engine.worker.stored_bytes()


@SLOW
def test_117_clickhouse_reads_only_the_granules_of_its_sort_key(loaded, tmp_path):
    engine = loaded(flights(tmp_path / "w", "clickhouse"), "clickhouse")
    [(_, _, parts, rows, _)] = engine.rows(f"explain estimate {ROUTE}")
    assert (parts, rows < ROWS / 10) == (3, True)
    assert sum(each.bytes for each in engine.worker.built() if each.index == "by_day") > ROWS


@pytest.mark.parametrize(
    "platform",
    ["duckdb", *(pytest.param(name, marks=EXHAUSTIVE) for name in ("clickhouse", "spark", "trino"))],
)
def test_117_an_engine_without_indexes_stores_the_rows_in_the_order_of_one(loaded, tmp_path, platform):
    engine = loaded(flights(tmp_path / "w", "sqlite"), platform)
    assert engine.rows("select route from flights limit 50") == [(0,)] * 50
    assert any("route" in sql.partition("order by")[2] + sql.partition("sorted_by")[2] for sql in engine.statements)


@pytest.mark.parametrize(
    "platform", ["duckdb", *(pytest.param(name, marks=EXHAUSTIVE) for name in ("clickhouse", "datafusion", "polars"))]
)
@pytest.mark.slow
def test_117_parquet_in_place_is_sorted_and_partitioned_in_a_copy(any_run, tmp_path, monkeypatch, platform):
    from benchgate.gates.load import sorted_parquet

    def write_and_look(*arguments):
        stored, statement = write_table(*arguments)
        seen.update({file.split("/")[-2]: pq.ParquetFile(file).read()["route"].to_pylist() for file in stored.files})
        return stored, statement

    seen, write_table = {}, sorted_parquet._write
    monkeypatch.setattr(sorted_parquet, "_write", write_and_look)
    design = "alter table flights set partitioned by (carrier); alter table flights set sorted by (route)"
    folder = flights(tmp_path / "w", "sqlite", {"design/parquet.sql": design})
    result = any_run(benchmark=Folder(folder), scale_factor=1, storage="parquet", platform=platform)
    assert not result.error, result.error
    assert list(seen) == ["carrier=AA", "carrier=DL", "carrier=UA"] and all(r == sorted(r) for r in seen.values())
    assert "order by carrier, route" in result.platform.design[0] and not result.platform.design_left_out
    assert 0 < result.resources.design_seconds < result.resources.load_seconds


@SLOW
@pytest.mark.parametrize(("dialect", "driver"), [("sqlite", "adbc_driver_sqlite"), ("duckdb", "adbc_driver_duckdb")])
def test_117_an_adbc_driver_builds_the_design_as_the_native_adapter_does(loaded, tmp_path, dialect, driver):
    adbc = {"target": f"benchgate.platforms.adbc:Adbc.dialects.{dialect}", "driver": driver}
    engine = loaded(flights(tmp_path / "w", "sqlite"), dialect, **adbc)
    assert engine.rows("select route from flights limit 50") == [(0,)] * 50
    assert any("by_route" in sql or "order by route" in sql for sql in engine.statements)


def test_118_a_design_that_computes_answers_is_refused_before_any_data_is_read(any_run, tmp_path):
    files = {"design/sqlite.sql": "create table totals as select route, count(*) from flights group by route"}
    folder = flights(tmp_path / "w", "sqlite", files | {"flights.parquet": "not Parquet"})
    with pytest.raises(BenchgateError, match="WORKLOAD_DESIGN_INVALID"):
        any_run(benchmark=Folder(folder), scale_factor=1, platform="sqlite")


def test_118_a_statement_that_the_engine_refuses_is_named(loaded, tmp_path):
    layer = DesignFile("mine.sql", "create unique index one_each on flights (route)")
    with pytest.raises(ExecutionError, match="DESIGN_FAILED: The engine refused `create unique index one_each on"):
        loaded(flights(tmp_path / "w", "sqlite"), "sqlite", layers=[layer])


@SLOW
@pytest.mark.parametrize("driver", [None, "adbc_driver_postgresql"])
def test_118_on_a_users_server_a_design_stays_in_our_schema(loaded, tmp_path, postgresql_server, driver):
    def theirs():
        listed = "select relname, reltuples, relfilenode from pg_class where relnamespace = 'public'::regnamespace"
        return server.execute(f"{listed} order by 1").fetchall()

    url, server = postgresql_server
    server.execute(
        f"create table if not exists flights ({COLUMNS}); create index if not exists by_day on flights (day)"
    )
    before, layer = theirs(), DesignFile("mine.sql", "drop index by_day; analyze; vacuum")
    adbc = {"target": "benchgate.platforms.adbc:Adbc.dialects.postgres", "driver": driver} if driver else {}
    engine = loaded(flights(tmp_path / "w", "postgres"), "postgresql", layers=[layer], url=url, settings={}, **adbc)
    assert "route_id_idx" in plan_of(engine) and not any("by_day" in sql for sql in engine.statements)
    engine.worker.close()
    assert theirs() == before
    assert not server.execute("select 1 from pg_namespace where nspname ~ '^benchgate'").fetchall()


@pytest.mark.slow
def test_119_120_results_say_what_was_built_and_a_changed_design_is_another_series(any_run, tmp_path):
    def run(platform, files=()):
        result = any_run(benchmark=Folder(flights(tmp_path / "w", "sqlite", files)), scale_factor=1, platform=platform)
        assert not result.error and verify(store.find(result.run.id)).verified, result.error
        return result

    first, again = run("sqlite"), run("sqlite")
    assert "create index by_route on flights (route)" in first.platform.design
    assert 0 < first.resources.design_seconds < first.resources.load_seconds
    assert 0 < first.resources.design_bytes < first.resources.storage_bytes
    assert again.evidence("load")["reused"] and again.evidence("load")["design"] == first.evidence("load")["design"]

    partial = "create index some on flights (day) where carrier <> 'ann@example.org'"
    changed = run("sqlite", {"design/sqlite.sql": partial})
    assert not changed.evidence("load")["reused"] and "by_route" not in " ".join(changed.platform.design)
    assert "example.org" not in changed.model_dump_json()
    assert changed.benchmark.identity == first.benchmark.identity
    assert json.loads(first.point.series) == json.loads(again.point.series) != json.loads(changed.point.series)

    frames = run("polars")
    assert not frames.platform.design and "the index by_route on flights" in frames.platform.design_left_out[0]
    assert compare([first, frames]).finding.endswith("; sqlite had a design, and polars had none")
    assert "had none" not in compare([first, changed]).finding

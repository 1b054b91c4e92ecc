"""Tables that are read in place hold the verified rows, stay as they are, and give no metric that needs a refresh."""

from statistics import geometric_mean

import pyarrow as pa
import pytest
from helpers import assert_rejected, cli_json
from user_data import write

from benchgate.contracts.errors import ClientError
from benchgate.deployments.local import run_benchmark
from benchgate.gates.load import table_formats
from benchgate.platforms.contract import require_installed
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.storage.caches import TABLES
from benchgate.storage.files import sha256_of_each
from benchgate.tasks.launch import Launch

SHORT = {"queries": [6], "phases": ["power"]}
slow, exhaustive = pytest.mark.slow, pytest.mark.exhaustive


def digests(*folders):
    return sha256_of_each(file for folder in folders for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("asked", "named"),
    [
        ({"platform": "duckdb", "storage": "delta"}, "clickhouse, datafusion, polars"),
        ({"platform": "datafusion:storage=iceberg"}, "clickhouse, polars"),
        ({"platform": "postgresql", "storage": "parquet"}, "duckdb"),
        ({"platform": "duckdb", "storage": "parquet", "data": "lake"}, "on S3"),
        ({"platform": "datafusion", "storage": "delta", "data": "lake"}, "clickhouse, polars, polars-df, trino"),
        ({"platform": "clickhouse", "storage": "parquet", "connection": "mine"}, "this machine's disk"),
    ],
)
def test_79_a_format_that_the_engine_cannot_read_is_refused_before_any_work(asked, named):
    with pytest.raises(ClientError, match=named) as refused:
        make_plan(asked)
    assert refused.value.code == "VALIDATION_UNSUPPORTED_STORAGE"


@pytest.mark.parametrize(
    ("platform", "format"),
    [
        ("duckdb", "parquet"),
        pytest.param("clickhouse", "iceberg", marks=slow),
        pytest.param("datafusion", "delta", marks=slow),
        *(pytest.param(*pair, marks=exhaustive) for pair in [("clickhouse", "delta"), ("polars-df", "iceberg")]),
    ],
)
def test_80_an_engine_that_cannot_write_the_format_runs_no_refresh_and_says_so(any_run, platform, format):
    require_installed(platform)
    result = any_run(platform=platform, storage=format, queries=[1, 6])
    assert (result.status, result.summary.validation) == ("trial", "passed"), result.error
    assert {sample.query for sample in result.samples} == {"Q1", "Q6"}
    assert any("No refresh was run" in deviation for deviation in result.deviations)
    storage = result.platform.storage
    assert (storage.format, storage.read_only, storage.files) == (format, True, 8)
    assert storage.compression and storage.bytes == result.resources.storage_bytes > storage.largest_file_bytes
    assert storage.row_groups >= 8 and 0 < storage.largest_row_group_rows <= 60_175
    assert f"--storage {format}" in result.command and verify(store.find("latest")).verified


@slow
@exhaustive
@pytest.mark.parametrize("benchmark", ["tpch", "ssb"])
@pytest.mark.parametrize("platform", ["duckdb", "datafusion", "polars", "clickhouse", "spark"])
@pytest.mark.usefixtures("shared_data")
def test_80_parquet_in_place_qualifies_at_scale_1(any_run, platform, benchmark):
    require_installed(platform)
    work = {"benchmark": benchmark, "scale_factor": 1, "iterations": 3, "phases": ["power"]}
    result = any_run(platform=platform, storage="parquet", **work)
    assert result.status == "qualified", result.error
    assert ("power_at_size" in result.summary.tpc_metrics.spread) == ((benchmark, platform) == ("tpch", "spark"))


@slow
def test_80_its_metric_is_the_geometric_mean_of_its_queries_and_no_other(any_run, monkeypatch):
    monkeypatch.setattr("benchgate.results.benchmark.derive.trial_reasons_of", lambda *_: [])
    result = any_run(storage="parquet", queries=[1, 6], iterations=3)
    metrics = result.summary.tpc_metrics
    passes = [[1000 * s.seconds for s in result.samples if (s.phase, s.iteration) == ("power", n)] for n in (1, 2, 3)]
    assert metrics.geometric_mean_ms == pytest.approx(max(map(geometric_mean, passes)), abs=0.001)
    assert (metrics.power_at_size, metrics.throughput_at_size, metrics.qphh_at_size) == (None, None, None)


@slow
@pytest.mark.parametrize(
    ("platform", "format"), [("polars", "delta"), pytest.param("spark", "parquet", marks=exhaustive)]
)
def test_81_refreshes_change_a_copy_and_never_the_cached_tables(any_run, home, platform, format):
    require_installed(platform)
    cached, before = (home / "data", TABLES.folder("tpch", 0.01, "delta")), []

    def note(progress):
        if progress.stage == "measure" and not before:
            before.append(digests(*cached))

    request = {"platform": platform, "storage": format, "scale_factor": 0.01, "iterations": 1, "warmup": 0, **SHORT}
    result = run_benchmark(request, Launch(on_progress=note))
    assert (result.status, result.platform.storage.read_only) == ("trial", False), result.error
    assert result.phases["audit"].evidence["refreshes"] == 2
    assert before == [digests(*cached)]


@slow
@pytest.mark.parametrize("format", ["delta", pytest.param("iceberg", marks=exhaustive)])
def test_82_a_cached_table_is_used_again_unless_it_has_changed(any_run, format):
    def load():
        return any_run(platform="polars", storage=format, phases=["load"])

    folder = TABLES.folder("tpch", 0.01, format)
    assert load().status == "trial"
    written = digests(folder)
    assert load().status == "trial" and digests(folder) == written
    [file] = (folder / "region").rglob("*.parquet")
    file.write_bytes(file.read_bytes()[::-1])
    assert_rejected(result := load(), "DATA_VERIFICATION_FAILED")
    assert "table region has changed" in result.error.message and not (folder / "region").exists()


@slow
def test_82_a_table_that_its_library_writes_wrongly_is_never_loaded(any_run, monkeypatch):
    def without_a_row(*arguments):
        return rows_of(*arguments).read_all().slice(1).to_reader()

    rows_of = table_formats.rows_of
    monkeypatch.setattr(table_formats, "rows_of", without_a_row)
    assert_rejected(result := any_run(platform="polars", storage="delta", **SHORT), "DATA_VERIFICATION_FAILED")
    assert "was written with" in result.error.message


@slow
def test_82_a_file_that_is_added_while_the_clock_runs_rejects_the_run(home):
    def add(progress):
        if progress.stage == "measure":
            (home / "data/tpch/sf0.01/region/more.parquet").touch()

    request = {"storage": "parquet", "scale_factor": 0.01, "iterations": 1, "warmup": 0, **SHORT}
    assert_rejected(result := run_benchmark(request, Launch(on_progress=add)), "DATA_VERIFICATION_FAILED")
    assert "more.parquet is new" in result.error.message


@slow
def test_83_each_storage_is_a_series_of_its_own_and_they_can_be_compared(home):
    work = ("--scale", 0.01, "--queries", "1,6", "--phases", "power", "--iterations", 2, "--budget", 0)
    compared = cli_json("compare", "--platforms", "duckdb", "duckdb:storage=parquet", *work)
    names = {standing["name"] for standing in compared["summary"]["standings"]}
    assert len(names) == 2 and any("parquet" in name for name in names)
    assert [series["total"] for series in cli_json("history")["series"]] == [1, 1]


@slow
@pytest.mark.parametrize(
    "platform",
    ["duckdb", *(pytest.param(name, marks=exhaustive) for name in ("polars", "datafusion", "clickhouse", "spark"))],
)
def test_84_a_workload_is_timed_on_its_own_files_which_stay_as_they_are(home, tmp_path, platform):
    require_installed(platform)
    sales = pa.table({"City": ["Oslo", "Lima", "Oslo"], "Amount": pa.array([30_000, 2, 30_000], pa.int16())})
    files = {f"sales/year={year}/part.parquet": sales for year in (2023, 2024)}
    files["workload.toml"] = 'parameters.city = ["Oslo", "Lima", "Pune", "Kyiv", "Bern", "Doha"]'
    sql = "select country, year, sum(amount) from sales join cities using (city) where city <> :city group by all"
    folder = write(tmp_path / "shop", {**files, "cities.csv": "city,country\nOslo,NO\nLima,PE\n", "q.sql": sql})
    before = digests(folder)
    result = run_benchmark({"benchmark": folder, "platform": platform, "storage": "parquet"})
    assert result.status == "qualified", result.error
    assert (result.platform.storage.own_files, list(result.platform.storage.converted)) == (["sales"], ["cities"])
    assert digests(folder) == before

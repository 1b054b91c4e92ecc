"""Each engine that reads S3 holds the verified rows and can refresh them, with the connection's keys alone."""

import sys
from dataclasses import replace

import pytest
from faulty_network import proxy_to
from helpers import program

from benchgate.contracts.errors import PlatformError
from benchgate.contracts.workload import Query
from benchgate.gates.data import Dataset
from benchgate.gates.data.objects import check_unchanged
from benchgate.gates.load import check_tables, load_tables
from benchgate.gates.load.bucket_tables import copy_in_bucket, tables_in_bucket
from benchgate.platforms.auditors import AUDITORS
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import find_outline
from benchgate.reference.tpch.refresh import refresh_pairs
from benchgate.runtime.jobs.buckets import reaching
from benchgate.storage.bucket_url import parse_bucket
from benchgate.storage.names import plugins

pytestmark = pytest.mark.slow
COUNT = Query("count", (), ("select count(*) as n from orders",))
PAIRS = [
    *(("polars", storage) for storage in ("native", "parquet", "delta", "iceberg")),
    *(("datafusion", storage) for storage in ("native", "parquet")),
    *(("clickhouse", storage) for storage in ("native", "parquet", "delta", "iceberg")),
    ("duckdb", "native"),
    *((f"{name} auditor", "native") for name in AUDITORS),
    *(pytest.param("trino", each, marks=pytest.mark.exhaustive) for each in ("native", "parquet", "delta", "iceberg")),
]


@pytest.fixture(scope="module")
def tpch():
    return find_outline("tpch").load()


@pytest.fixture(scope="module")
def lake(s3, tpch, tmp_path_factory):
    """The bucket, the data in each format, and a pair of refreshes. AWS's variables lead to a trap throughout."""
    home = tmp_path_factory.mktemp("lake")
    with pytest.MonkeyPatch.context() as patch, proxy_to(s3.port) as trap:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_EC2_METADATA_SERVICE_ENDPOINT"):
            patch.setenv(name, f"http://127.0.0.1:{trap.port}")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
            patch.setenv(name, "of-another-account")
        patch.setenv("BENCHGATE_HOME", str(home))
        bucket = parse_bucket(s3.url())
        dataset = Dataset(tpch, 0.01, bucket=bucket)
        data = {"native": dataset.verify(dataset.generate())}
        for format in ("parquet", "delta", "iceberg"):
            data[format] = tables_in_bucket(tpch, data["native"], format, bucket, lambda *_: None)
        yield bucket, data, refresh_pairs(0.01, 1, home / "refresh")[0]
        assert trap.connections == 0


def start(platform, bucket, tmp_path):
    name, _, is_auditor = platform.partition(" ")
    target = AUDITORS[name] if is_auditor else plugins.find("platform", name).value
    reads_itself = not is_auditor and plugins.load("platform", name).reads_object_store
    setup = reaching(Setup(tmp_path / "it's engine"), bucket.store, bucket / tmp_path.name if reads_itself else None)
    return Worker(target, setup, tmp_path / "log", 250, sys.executable)


@pytest.mark.parametrize(("platform", "storage"), PAIRS)
def test_it_holds_the_verified_rows_and_refreshes_them(lake, tpch, tmp_path, platform, storage):
    if platform == "trino":
        program("trino-server")
    (bucket, formats, refreshes), tables = lake, [t for t in tpch.tables if t.name in ("orders", "lineitem")]
    data = formats[storage]
    writes = storage == "native" or plugins.load("platform", platform).can_refresh(storage, on_objects=True)
    if writes and data.in_place:
        folder = bucket / f"{tmp_path.name}.copy"
        copies = {t.name: copy_in_bucket(t, data.in_place.tables[t.name], folder / t.name) for t in tables}
        data = data.model_copy(update={"in_place": data.in_place.model_copy(update={"tables": copies})})
    with start(platform, bucket, tmp_path) as engine:
        load_tables(engine, tables, data)
        assert check_tables(engine, tables, data, lambda *_: None) > 15_000
        for refresh, orders in zip(refreshes, (15_010, 15_000), strict=True) if writes else ():
            engine.answer(refresh)
            assert engine.answer(COUNT)[0].column(0).to_pylist() == [orders]
        plans = engine.explain([COUNT, replace(COUNT, id="rows", statements=("select * from orders",))])
    check_unchanged(data.snapshots)
    assert not any(key in f"{plans} {(tmp_path / 'log').read_text()}" for key in bucket.store.secrets)
    downloads = platform in ("duckdb", "datafusion auditor", "clickhouse auditor")
    assert bool(list(tmp_path.glob("*.objects/*/*.parquet"))) == downloads


@pytest.mark.exhaustive
def test_spark_without_the_s3_jars_says_how_to_add_them(lake, tmp_path):
    with pytest.raises(PlatformError, match=r"--jar hadoop-aws\.jar"):
        start("spark", lake[0], tmp_path)

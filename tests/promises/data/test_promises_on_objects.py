"""A run on S3 is timed only on the verified objects, and its keys go nowhere."""

import secrets

import pytest
from faulty_network import proxy_to
from helpers import assert_rejected, cli, cli_json, of_flow_run, prefect_http

from benchgate.contracts.errors import BenchgateError
from benchgate.deployments.api import prefect_api
from benchgate.deployments.local import run_benchmark
from benchgate.gates.data import Dataset
from benchgate.reference.outline import find_outline
from benchgate.runtime import connections
from benchgate.storage import object_store
from benchgate.storage.bucket_url import parse_bucket
from benchgate.tasks.launch import Launch

pytestmark = pytest.mark.slow
WORK = {"scale_factor": 0.01, "iterations": 1, "warmup": 0, "seed": 7, "queries": [6], "phases": ["power"]}


@pytest.fixture
def store_as(home):
    def stored(url):
        with prefect_api(home / "api.log"):
            connections.CONNECTIONS.add(name := f"lake-{secrets.token_hex(4)}", url, replace=False)
        return name

    return stored


@pytest.mark.prefect
def test_64_a_run_on_s3_records_where_and_never_the_keys(s3, home, store_as):
    name = store_as(url := s3.url())
    bucket = parse_bucket(url)
    result = run_benchmark({**WORK, "platform": "polars", "storage": "delta", "data": name})
    assert result.status == "trial", result.error
    assert {"RF1", "RF2"} < {sample.query for sample in result.samples}
    assert (result.platform.data.uri, result.platform.data.endpoint) == (bucket.uri, bucket.store.endpoint)
    assert bucket.uri in result.point.series
    assert cli("verify", result.run.id).returncode == 0

    api, flow_run = prefect_http(), result.run.flow_run_id
    seen = [
        api.get(f"/flow_runs/{flow_run}").text,
        *(of_flow_run(api, kind, flow_run) for kind in ("artifacts", "task_runs")),
    ]
    seen += [api.post("/logs/filter", json={}).text]
    seen += [file.read_bytes() for file in home.rglob("*") if file.is_file() and "prefect" not in file.parts]
    assert not any(key in str(seen) for key in (*bucket.store.secrets, "RfiSECRET"))

    assert not object_store.listing(f"{bucket.uri}/work", bucket.store)
    object_store.write_text(theirs := f"{bucket.uri.rpartition('/')[0]}/theirs", "x", bucket.store)
    assert cli_json("data", "clean", "--data", name)["freed_bytes"] > 10**6
    assert list(object_store.listing(theirs.rpartition("/")[0], bucket.store)) == [theirs]


def test_65_an_object_that_is_replaced_while_the_clock_runs_rejects_the_run(s3, store_as):
    name = store_as(url := s3.url())
    bucket = parse_bucket(url)
    region = f"{bucket.uri}/tpch/sf0.01/region/region.1.parquet"  # which Q6 does not read

    def replace_it(progress):
        if progress.stage == "measure":
            object_store.write_text(region, "x" * object_store.digest(region, bucket.store).size, bucket.store)

    result = run_benchmark({**WORK, "data": name}, Launch(on_progress=replace_it))
    assert_rejected(result, "DATA_VERIFICATION_FAILED")
    assert result.error.details["objects"] == {region: "was replaced"}
    assert (result.phases["qualify"].status, result.phases["measure"].status) == ("passed", "failed")


def test_66_wrong_keys_or_a_connection_of_another_kind_stop_the_run_before_any_work(s3, store_as):
    for url, code in (
        (s3.url(secret_key="not-the-secret"), "OBJECT_STORE_FAILED"),
        ("tcp://127.0.0.1:1", "VALIDATION_INVALID_CONNECTION"),
    ):
        result = run_benchmark({**WORK, "data": store_as(url)})
        assert_rejected(result, code)
        assert "generate" not in result.phases


def test_67_a_transfer_that_breaks_in_the_middle_is_never_taken_for_whole(s3):
    def rows():
        dataset = Dataset(find_outline("tpch").load(), 0.01, bucket=bucket)
        return dataset.verify(dataset.generate()).tables["lineitem"].rows

    with proxy_to(s3.port) as proxy:
        bucket = parse_bucket(s3.url(port=proxy.port))
        for fault in ("cut uploads", "cut downloads", "garble downloads"):
            proxy.fault, proxy.faults = fault, 0
            with pytest.raises(BenchgateError, match="OBJECT_STORE_FAILED" if "cut" in fault else "DATA_VERIFICATION"):
                rows()
            assert proxy.faults
            proxy.fault = None
            assert rows() == 60_175

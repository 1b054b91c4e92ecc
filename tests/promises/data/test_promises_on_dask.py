"""Data that a Dask cluster made is the same data, made by the same code."""

import secrets
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from dask_cluster import dask_cluster
from helpers import eventually, of_flow_run, prefect_http

from benchgate.contracts.errors import BenchgateError, cancelled
from benchgate.deployments.api import prefect_api
from benchgate.gates.data import Dataset
from benchgate.gates.data.parts import Site, generate_part
from benchgate.reference.outline import find_outline
from benchgate.runtime import connections
from benchgate.runtime.failures import structured
from benchgate.storage import object_store

pytestmark = pytest.mark.slow
TPCH = find_outline("tpch").load()


def workers_at(address, benchmark=TPCH):
    from benchgate.runtime.data.dask_cluster import DaskCluster

    return DaskCluster("mine", address, benchmark)


def on_cluster(address, benchmark=TPCH, **more):
    return Dataset(benchmark, 0.01, workers=workers_at(address, benchmark), **more)


def fingerprints(data):
    return {name: table.fingerprint for name, table in data.tables.items()}


@contextmanager
def failing(code, words):
    with pytest.raises(BenchgateError, match=words) as raised:
        yield
    assert raised.value.code == code


@pytest.fixture
def in_two_parts(dask, monkeypatch):
    monkeypatch.setattr("benchgate.reference.tpch.benchmark.TpcH.scale_per_part", 0.005)
    dask.tell_workers("scale_per_part", "0.005")


@pytest.mark.prefect
def test_60_a_run_outlives_a_worker_and_has_the_official_data(any_run, home, dask, in_two_parts, tmp_path, monkeypatch):
    def kill_one_at_work():
        try:
            dask.kill(eventually(lambda: next((worker for worker in dask.workers if worker.begun()), None), 240))
        finally:
            for worker in dask.workers:
                (worker.folder / "hold").unlink()

    (home / "data").rename(tmp_path / "data")
    with prefect_api(tmp_path / "log"):
        connections.CONNECTIONS.add(name := f"dask-{secrets.token_hex(4)}", dask.address, replace=False)
    dask.tell_workers("hold")
    try:
        with ThreadPoolExecutor(1) as beside:
            killed = beside.submit(kill_one_at_work)
            result = any_run(dask=name, phases=["generate"])
    finally:
        with prefect_api(tmp_path / "log"):
            connections.CONNECTIONS.remove(name)
    assert result.status == "trial", result.error
    killed.result()
    tables = result.phases["verify_data"].evidence["tables"]
    assert {name: table["fingerprint"] for name, table in tables.items()} == TPCH.pinned_fingerprints(0.01)
    assert sorted(dask.workers[0].begun()) == [1, 2]
    assert len(list(home.glob("data/tpch/sf0.01/lineitem/*.parquet"))) == 2
    assert eventually(lambda: not dask.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    assert not any(dask.client.run(lambda: "prefect" in sys.modules).values())
    assert not list(dask.folder.glob("*/home")) and not list(dask.workers[0].folder.rglob("*.parquet"))
    api, parts = prefect_http(), {"generate part 1", "generate part 2"}
    assert eventually(lambda: parts <= {task["name"] for task in of_flow_run(api, "task_runs", result.run.flow_run_id)})


def test_60_workers_upload_their_parts_and_only_a_damaged_one_is_made_again(dask, in_two_parts, bucket, empty_home):
    dataset = on_cluster(dask.address, bucket=bucket)
    data = dataset.verify(dataset.generate())
    assert fingerprints(data) == TPCH.pinned_fingerprints(0.01)
    assert not list(empty_home.rglob("*.parquet"))
    object_store.write_text(data.tables["orders"].files[1], "cut short", bucket.store)
    with failing("DATA_VERIFICATION_FAILED", r"orders\.2\.parquet cannot be read.*on the Dask worker"):
        dataset.verify(dataset.generate())
    assert fingerprints(dataset.verify(dataset.generate())) == fingerprints(data)
    assert sorted(part for worker in dask.workers for part in worker.begun()) == [1, 2, 2]
    assert not any(secret in dask.logs() for secret in bucket.store.secrets)


@pytest.mark.parametrize("name", ["ssb", pytest.param("tpcds", marks=pytest.mark.exhaustive)])
def test_60_other_benchmarks_have_their_official_fingerprints(dask, name):
    dataset = on_cluster(dask.address, benchmark := find_outline(name).load())
    assert fingerprints(dataset.verify(dataset.generate())) == benchmark.pinned_fingerprints(0.01)


def test_62_no_run_goes_on_while_a_worker_is_busy_for_a_stopped_one(dask, bucket):
    def stop_once_begun(detail, fraction):
        if any(worker.begun() for worker in dask.workers):
            raise cancelled()

    def release_when_waited_for(detail, fraction):
        if "stopped run" in detail:
            waits.append(detail)
            for worker in dask.workers:
                (worker.folder / "hold").unlink(missing_ok=True)

    def is_cancelled(dask_worker):
        return any(task.state == "cancelled" for task in dask_worker.state.tasks.values())

    waits = []
    dask.tell_workers("hold")
    with failing("RUN_CANCELLED", "cancelled"):
        on_cluster(dask.address, report=stop_once_begun, bucket=bucket).generate()
    eventually(lambda: any(dask.client.run(is_cancelled).values()))
    with workers_at(dask.address).engaged(release_when_waited_for):
        assert waits
        assert not [worker for worker in dask.workers if list(worker.folder.rglob("*.parquet"))]
        assert not [uri for uri in object_store.listing(bucket.uri, bucket.store) if uri.endswith(".parquet")]


def test_63_a_workers_full_disk_is_named(dask, tmp_path):
    dask.tell_workers("full_disk")
    with pytest.raises(BenchgateError) as raised:
        on_cluster(dask.address).generate()
    error = structured(raised.value, tmp_path / "log")
    assert error.code == "DISK_FULL" and "on the Dask worker tcp://" in error.likely_cause


OTHER_INSTALLATIONS = {
    r"has benchgate 9\.9": {"benchgate-9.9.dist-info/METADATA": "Name: benchgate\nVersion: 9.9\n"},
    "has no benchgate": {"benchgate.py": "raise ModuleNotFoundError('benchgate')"},
    "cannot generate tpch": {"tpcgen_cli-3.0.dist-info/METADATA": "Name: tpcgen-cli\nVersion: 3.0\n"},
}


def test_61_a_worker_of_another_version_is_refused_even_if_it_joins_later(dask, tmp_path, monkeypatch):
    site = Site(TPCH, tmp_path, lambda _: None)
    with (workers := workers_at(dask.address)).engaged(lambda *_: None):
        for number, (complaint, files) in enumerate(OTHER_INSTALLATIONS.items()):
            for name, text in files.items():
                (file := tmp_path / str(number) / name).parent.mkdir(parents=True)
                file.write_text(text)
            dask.kill(*dask.workers)
            dask.add_workers(1, site=tmp_path / str(number))
            with failing("DASK_WORKER_REFUSED", complaint):
                workers.run(generate_part, site, None, 0.01, 1, True)
            with failing("DASK_WORKER_REFUSED", rf"worker tcp://127\.0\.0\.1:\d+ {complaint}"):
                on_cluster(dask.address).generate()
        dask.kill(*dask.workers)
        for limit in ("FIRST_WORKER_SECONDS", "NEXT_WORKER_SECONDS"):
            monkeypatch.setattr(f"benchgate.runtime.data.dask_cluster.{limit}", 0)
        with failing("DASK_UNAVAILABLE", "no worker"):
            workers.run(generate_part, site, None, 0.01, 1, True)
    with failing("DASK_UNAVAILABLE", f"no worker.*dask worker {dask.address}"):
        on_cluster(dask.address).generate()


def test_63_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("benchgate.runtime.data.dask_cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with failing("DASK_UNAVAILABLE", "connection mine does not answer"):
            on_cluster(f"tcp://127.0.0.1:{closed.getsockname()[1]}").generate()


@pytest.mark.exhaustive
def test_63_a_scheduler_that_dies_ends_the_run(tmp_path):
    def kill_once_begun(detail, fraction):
        if cluster.workers[0].begun():
            cluster.scheduler.kill()

    with dask_cluster(tmp_path) as cluster:
        cluster.add_workers(1)
        cluster.tell_workers("hold")
        with failing("DASK_UNAVAILABLE", "stopped answering"):
            on_cluster(cluster.address, report=kill_once_begun).generate()

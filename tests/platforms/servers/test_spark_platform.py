"""Spark in local mode. Each test that needs a JVM is slow."""

import socket

import psutil
import pytest
from helpers import eventually, workers_in

from benchgate.contracts.errors import BenchgateError, PlatformError
from benchgate.contracts.workload import Delete, Refresh, Staged
from benchgate.platforms.contract import EngineContract, data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.spark import Spark
from benchgate.platforms.spark.standalone import check_spark_home
from benchgate.platforms.worker import Worker

pytestmark = pytest.mark.usefixtures("quick_jvms")

TARGET = "benchgate.platforms.spark:Spark"


@pytest.mark.slow
class TestSpark(EngineContract):
    platform = "spark"
    profiles = True
    real_data = True
    least_memory = "512mb"
    exhaustive = (  # each takes a JVM of its own
        "test_streams_run_while_another_is_busy",
        "test_work_happens_on_the_clock_within_the_time_limit_and_the_thread_cap",
        "test_a_hungry_query_fails_or_spills_within_the_memory_limit",
    )

    def test_it_describes_itself(self, rig):
        super().test_it_describes_itself(rig)
        [java] = psutil.Process(rig.worker.process.pid).children()
        addresses = {each.laddr.ip for each in java.net_connections() if each.status == psutil.CONN_LISTEN}
        assert {address.removeprefix("::ffff:") for address in addresses} == {"127.0.0.1"}

    def test_refreshes_change_exactly_their_rows_for_every_session(self, rig):
        """And a delete replaces only the files that hold its rows."""
        super().test_refreshes_change_exactly_their_rows_for_every_session(rig)
        [stock] = rig.folder.glob("*/benchgate_*/stock")
        before = set(stock.glob("*.parquet"))
        [file] = data.write_parts(data.CHANGES, [[(1, 1, None)]], rig.folder / "one row")
        delete = Delete("stock", data.STOCK.key, "select i_sample, i_line from changes")
        rig.worker.answer(Refresh("RF", (), 1, (Staged(data.CHANGES, file),), (delete,)))
        assert len(before) > len(before - set(stock.glob("*.parquet"))) == 1


@pytest.mark.slow
@pytest.mark.exhaustive
def test_all_queries_and_refreshes_pass_every_gate_and_nothing_stays(run, home):
    require_installed("spark")
    result = run(platform="spark")
    assert result.status == "trial", result.error
    assert len({sample.query for sample in result.samples if sample.phase == "throughput"}) == 24
    assert any("not atomic" in deviation for deviation in result.deviations)
    eventually(lambda: not workers_in(home))


@pytest.mark.slow
def test_the_jvm_ends_when_only_the_worker_is_killed(tmp_path):
    require_installed("spark")
    with Worker(TARGET, Setup(tmp_path / "work"), tmp_path / "log", 60) as worker:
        assert "java" in [process.name() for process in workers_in(tmp_path)]
        worker.process.kill()
        eventually(lambda: not workers_in(tmp_path))


@pytest.mark.parametrize(
    ("prints", "found"),
    [(None, "no working Java"), ('java version "1.8.0_392"', "Java 8"), ('openjdk version "11.0.2"', "Java 11")],
)
def test_a_missing_or_old_java_is_named_unless_a_connect_server_does_the_work(tmp_path, monkeypatch, prints, found):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    if prints:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / "java").write_text(f"#!/bin/sh\necho '{prints}' >&2\n")
        (tmp_path / "bin" / "java").chmod(0o755)
    Spark.check_installed("sc://127.0.0.1")
    with pytest.raises(PlatformError, match=f"PLATFORM_NOT_INSTALLED.*there is {found} in JAVA_HOME.*apt-get install"):
        Spark.check_installed()


@pytest.mark.parametrize(
    ("url", "settings", "code"),
    [
        ("spark://127.0.0.1:{}", {}, "PLATFORM_UNREACHABLE"),
        ("sc://127.0.0.1:{}/;token=open-sesame", {}, "PLATFORM_UNREACHABLE"),
        ("spark://127.0.0.1:port", {}, "VALIDATION_INVALID_CONNECTION"),
        ("sc://127.0.0.1:{}", {"threads": "2"}, "VALIDATION_INVALID_SETTINGS"),
        ("", {"memory_limit": "100mb"}, "VALIDATION_INVALID_SETTINGS"),
    ],
)
def test_what_cannot_work_is_refused_before_a_jvm_starts(tmp_path, url, settings, code):
    with socket.socket() as closed, pytest.raises(BenchgateError) as refused:
        closed.bind(("127.0.0.1", 0))
        setup = Setup(tmp_path / "engine", settings, url.format(closed.getsockname()[1]) or None)
        Worker(TARGET, setup, tmp_path / "log", 60)
    assert refused.value.code == code
    assert "sesame" not in str(refused.value.as_dict())


@pytest.mark.parametrize(("jar", "said"), [("spark-core_2.12-3.5.1.jar", "pyspark==3.5.1"), ("other.jar", "no Spark")])
def test_a_spark_home_of_another_release_is_named(jar, said, tmp_path, monkeypatch):
    require_installed("spark")
    (tmp_path / "jars").mkdir()
    (tmp_path / "jars" / jar).touch()
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    with pytest.raises(BenchgateError, match=said):
        check_spark_home()

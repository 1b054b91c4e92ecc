"""Spark on a real standalone master with two workers, directly and through Spark Connect, all on loopback."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import cli_json, eventually
from test_spark_platform import TARGET

from benchgate.contracts.errors import BenchgateError
from benchgate.machine.processes import WATCHED
from benchgate.platforms.contract import data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.spark import Spark
from benchgate.platforms.worker import Worker

pytestmark = pytest.mark.slow

TOKEN = "open-sesame-42"
LOOPBACK = "127.0.0.1"


def spare_port():
    with socket.socket() as placeholder:
        placeholder.bind((LOOPBACK, 0))
        return placeholder.getsockname()[1]


@contextmanager
def daemon(folder, ready, program, *arguments):
    """Runs one of Spark's programs, from when its log holds `ready` until its standard input closes."""
    spark_home = Path(find_spec("pyspark").origin).parent
    folder.mkdir()
    environment = {
        **os.environ,
        "SPARK_HOME": str(spark_home),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    command = ["/bin/sh", "-c", WATCHED, "sh", spark_home / "bin" / program, *map(str, arguments)]
    with (folder / "log").open("w") as log:
        options = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log, "start_new_session": True}
        with subprocess.Popen(command, cwd=folder, env=environment, **options) as process:
            eventually(lambda: process.poll() is not None or ready in (folder / "log").read_text(), 180)
            assert process.poll() is None, (folder / "log").read_text()
            yield


@pytest.fixture(scope="module")
def master(quick_jvms, tmp_path_factory):
    require_installed("spark")
    folder, port = tmp_path_factory.mktemp("cluster"), spare_port()
    url, loopback = f"spark://{LOOPBACK}:{port}", ("--host", LOOPBACK, "--webui-port", 0)
    with ExitStack() as daemons:
        program = ("spark-class", "org.apache.spark.deploy.master.Master", *loopback, "--port", port)
        daemons.enter_context(daemon(folder / "master", "ALIVE", *program))
        for name in ("first", "second"):
            size = ("--cores", 1, "--memory", "2g", "--work-dir", folder / name / "work")
            program = ("spark-class", "org.apache.spark.deploy.worker.Worker", *loopback, *size, url)
            daemons.enter_context(daemon(folder / name, "Successfully registered", *program))
        yield url


def assert_runs_on_two_nodes(run, url, mode):
    cli_json("connection", "add", mode, "--replace", input=url)
    try:
        result = run(platform="spark", connection=mode, queries=[6], phases=["power"])
    finally:
        cli_json("connection", "remove", mode)
    assert result.status == "trial", result.error
    assert (result.platform.settings["mode"], result.platform.nodes) == (mode, 2)
    assert {sample.query for sample in result.samples} == {"RF1", "Q6", "RF2"}
    assert any("small for a cluster" in warning for warning in result.warnings)
    assert TOKEN not in result.model_dump_json()


@pytest.mark.exhaustive
def test_a_run_on_a_standalone_master_passes_on_both_workers(master, run):
    assert_runs_on_two_nodes(run, master, "standalone")


@pytest.mark.exhaustive
def test_executors_get_most_of_a_workers_memory_and_the_users_spark_home_is_used(master, tmp_path, monkeypatch):
    home = tmp_path / "spark"
    (home / "conf").mkdir(parents=True)
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(find_spec("pyspark").origin).parent / name)
    (home / "conf" / "spark-defaults.conf").write_text("spark.sql.parquet.compression.codec zstd")
    monkeypatch.setenv("SPARK_HOME", str(home))
    with Worker(TARGET, Setup(tmp_path / "engine", {}, master), tmp_path / "log", 60) as worker:
        assert (worker.info.settings["memory_limit"], worker.info.nodes) == ("1536m", 2)
        assert worker.info.settings["spark.sql.parquet.compression.codec"] == "zstd"


class TestConnect:
    @pytest.fixture(scope="class")
    @classmethod
    def url(cls, master, tmp_path_factory):
        port = spare_port()
        settings = {
            "spark.connect.grpc.binding.address": LOOPBACK,
            "spark.connect.grpc.binding.port": port,
            "spark.connect.authenticate.token": TOKEN,
            "spark.driver.host": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.cores.max": 2,
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
        }
        flags = [part for name, value in settings.items() for part in ("--conf", f"{name}={value}")]
        server = ("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "--master", master, *flags)
        with daemon(tmp_path_factory.mktemp("connect") / "server", "Connect server started", "spark-submit", *server):
            yield f"sc://localhost:{port}/;token={TOKEN}"  # the client sends a token without TLS only to this name

    @pytest.fixture
    def users_session(self, url):
        from pyspark.sql.connect.session import SparkSession

        session = SparkSession(url)
        session.sql("create table if not exists orders using parquet as select 7 as mine")
        yield session
        assert [tuple(row) for row in session.sql("show databases").collect()] == [("default",)]
        assert [tuple(row) for row in session.table("orders").collect()] == [(7,)]
        session.stop()

    def test_a_run_passes_and_leaves_the_catalog_as_it_was(self, url, users_session, run):
        assert_runs_on_two_nodes(run, url, "connect")

    def test_a_wrong_token_is_a_refused_login(self, url, tmp_path):
        with pytest.raises(BenchgateError, match="PLATFORM_LOGIN_REFUSED") as refused:
            Worker(TARGET, Setup(tmp_path / "engine", {}, url + "3"), tmp_path / "log", 60)
        assert "sesame" not in str(refused.value.as_dict()) + (tmp_path / "log").read_text()

    def test_a_cluster_that_sees_other_storage_is_refused(self, url, users_session, tmp_path):
        """Each process has a folder of its own at this path, as each machine would."""
        if not Path("/proc/self/cwd").is_dir():
            pytest.skip("this system has no /proc")
        with pytest.MonkeyPatch.context() as patch, pytest.raises(BenchgateError, match="STORAGE_NOT_SHARED"):
            patch.chdir(tmp_path)
            Spark(Setup(Path("/proc/self/cwd/engine"), {}, url))

    def test_the_database_goes_after_a_timeout(self, url, users_session, tmp_path):
        setup = Setup(tmp_path / "engine", {}, url)
        with Worker(TARGET, setup, tmp_path / "log", 1) as worker, pytest.raises(BenchgateError, match="QUERY_TIMEOUT"):
            worker.load(data.NUMBERS, data.write_tables(tmp_path)[data.NUMBERS])
            assert len(users_session.sql("show databases").collect()) == 2
            worker.answer(data.ENDLESS)
        assert list(setup.folder.iterdir()) == []

    def test_a_port_that_speaks_another_protocol_is_unreachable(self, master, tmp_path):
        with pytest.raises(BenchgateError, match="PLATFORM_UNREACHABLE"):
            Worker(TARGET, Setup(tmp_path / "engine", {}, master.replace("spark:", "sc:")), tmp_path / "log", 60)

"""PostgreSQL on a private cluster."""

import os
import signal
import stat
import threading
from contextlib import suppress

import psutil
import psycopg
import pyarrow as pa
import pytest
from helpers import eventually, workers_in

from benchgate.contracts.answers import AnswerRules
from benchgate.contracts.errors import BenchgateError, ExecutionError, PlatformError
from benchgate.contracts.workload import Delete, Insert, Refresh, Staged
from benchgate.gates.answers import compare
from benchgate.platforms.contract import EngineContract, data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.postgresql import PostgreSQL
from benchgate.platforms.postgresql import cluster as postgresql_cluster
from benchgate.platforms.postgresql.cluster import Cluster
from benchgate.platforms.worker import Worker
from benchgate.reference.tpch.tables import LINEITEM, PARTSUPP

pytestmark = pytest.mark.slow

TARGET = "benchgate.platforms.postgresql:PostgreSQL"


class TestPostgreSQL(EngineContract):
    platform = "postgresql"
    profiles = True
    real_data = True

    def test_a_quotient_of_many_places_keeps_them_and_compares_with_a_float(self, rig):
        [third] = rig.worker.answer(data.query("select 100000.0000000000000000000000000000000000000000 / 3"))
        assert third[0].to_pylist() == ["33333." + "3" * 40]
        right, wrong = (compare(third, pa.table({"third": [n / 3]}), AnswerRules()) for n in (100_000, 100_001))
        assert wrong and not right


@pytest.fixture
def installed():
    require_installed("postgresql")


@pytest.fixture
def engine(installed, tmp_path):
    engine = PostgreSQL(Setup(tmp_path, {"work_mem": "7mb", "shared_buffers": "64mb", "jit": "true"}))
    yield engine
    engine.close()


def test_all_queries_and_refreshes_pass_every_gate_and_nothing_stays(installed, run, home):
    result = run(platform="postgresql")
    assert result.status == "trial", result.error
    assert len({sample.query for sample in result.samples if sample.phase == "throughput"}) == 24
    assert workers_in(home) == []


def test_chosen_settings_are_live_and_commits_are_durable(engine):
    live = engine.describe().settings
    assert (live["work_mem"], live["shared_buffers"], live["jit"]) == ("7MB", "64MB", "on")
    assert (live["fsync"], live["synchronous_commit"]) == ("on", "on")


def test_only_keys_foreign_keys_and_dates_are_indexed_and_none_twice(engine):
    for table in (PARTSUPP, LINEITEM):
        engine.load(table, [])
    definitions = "select indexdef from pg_indexes where schemaname = current_schema"
    indexed = [text.partition("(")[2][:-1] for text in engine.session().execute(definitions)[0].to_pylist()]
    assert sorted(indexed) == [
        *("l_commitdate", "l_orderkey, l_linenumber", "l_partkey, l_suppkey", "l_receiptdate", "l_shipdate"),
        *("ps_partkey, ps_suppkey", "ps_suppkey"),
    ]


def test_a_refresh_that_fails_halfway_changes_nothing(engine, tmp_path):
    [file] = data.write_parts(data.STOCK, [data.ITEM_ROWS], tmp_path)
    engine.load(data.STOCK, [file])
    changes = (Delete("stock", ("i_sample",), "select i_sample from changes"), Insert("stock", "select 1, 1, 1 / 0"))
    session = engine.session()
    with pytest.raises(psycopg.errors.DivisionByZero):
        session.refresh(Refresh("RF", (), 6, (Staged(data.CHANGES, file),), changes))
    assert session.execute("select * from stock").num_rows == len(data.ITEM_ROWS)


def test_the_cluster_is_private_even_deep_inside_a_private_folder(installed, tmp_path):
    private = tmp_path / "private"
    folder = private / ("it's long " * 12) / "cluster"
    private.mkdir(mode=0o700)
    folder.parent.mkdir()
    cluster = Cluster(folder, {})
    try:
        with psycopg.connect(cluster.conninfo) as connection:
            assert connection.execute("show listen_addresses").fetchall() == [("",)]
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(cluster.conninfo, password="wrong")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (private, folder)] == [0o700, 0o700]
    finally:
        cluster.close()
    assert not folder.exists()


def test_the_users_libpq_variables_do_not_reach_the_private_cluster(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c synchronous_commit=off")
    with Worker(TARGET, Setup(tmp_path / "engine"), tmp_path / "log", 60) as worker:
        assert worker.info.settings["synchronous_commit"] == "on"


def test_a_busy_cluster_and_its_files_go_when_the_worker_is_killed(installed, tmp_path):
    folder = tmp_path / "engine"
    with Worker(TARGET, Setup(folder), tmp_path / "log", 600) as worker:
        worker.load(data.NUMBERS, data.write_tables(tmp_path)[data.NUMBERS])

        def ask():
            with suppress(ExecutionError):
                worker.answer(data.ENDLESS)

        def busy_family():
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(worker.process.pid).children(recursive=True)
                return family if any("SELECT" in " ".join(each.cmdline()) for each in family) else None

        asking = threading.Thread(target=ask)
        asking.start()
        family = eventually(busy_family)
        os.killpg(worker.process.pid, signal.SIGKILL)
        asking.join()

    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != "zombie"

    eventually(lambda: not any(map(alive, family)))
    assert list(folder.iterdir()) == []


def test_a_cluster_that_cannot_start_says_so_and_leaves_nothing(installed, tmp_path):
    with pytest.raises(BenchgateError) as refused:
        Worker(TARGET, Setup(tmp_path / "engine", {"work_mem": "9999999gb"}), tmp_path / "log", 60)
    assert refused.value.code == "PLATFORM_START_FAILED"
    assert "work_mem" in (tmp_path / "log").read_text()
    assert list((tmp_path / "engine").iterdir()) == []


def test_missing_programs_matter_only_without_a_connection(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(postgresql_cluster, "USUAL_PLACES", ())
    PostgreSQL.check_installed("postgresql://127.0.0.1/db")
    with pytest.raises(PlatformError, match=r"PLATFORM_NOT_INSTALLED.*apt-get install postgresql"):
        PostgreSQL.check_installed()

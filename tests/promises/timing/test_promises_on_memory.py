"""A run that may spill needs its memory limit and a fixed amount more, whatever the scale, and the plan says so."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from benchgate.contracts.errors import PlatformError
from benchgate.contracts.tables import Column, Table
from benchgate.contracts.workload import Delete, Insert, Query, Refresh, Staged
from benchgate.machine.hardware import this_system
from benchgate.platforms.auditors import AUDITORS
from benchgate.platforms.contract import require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.tpch import refresh
from benchgate.runtime.plans import auditors, capacity
from benchgate.runtime.plans.benchmark import make_plan

GB = 10**9


@pytest.fixture
def machine(monkeypatch):
    """With 16 GB of memory, and disk for any scale."""
    for module in (auditors, capacity):
        monkeypatch.setattr(module, "memory_bytes", lambda: 16 * GB)
    return this_system().model_copy(update={"memory_bytes": 16 * GB, "free_disk_bytes": 10**15})


def needs(scale, **request):
    return make_plan({"scale_factor": scale, **request}).needs.memory_bytes


def test_78_the_plan_counts_the_limit_of_an_engine_that_spills(machine):
    limited = {"settings": {"memory_limit": "8GB"}}
    assert 8 * GB < needs(100, **limited) == needs(300, **limited) < 12 * GB
    assert needs(10, settings={"memory_limit": "1500MB"}) < 4 * GB
    assert needs(1, **limited) == needs(1)
    make_plan({"scale_factor": 100, **limited}).check_fits(machine)


def test_78_but_not_that_of_an_engine_that_cannot(machine):
    with pytest.raises(PlatformError) as raised:
        make_plan({"scale_factor": 100, "platform": "datafusion:memory_limit=8GB"}).check_fits(machine)
    assert "DataFusion cannot spill" in raised.value.action


def test_78_the_audit_counts_when_the_engine_is_on_a_server_unless_it_is_on_one_too(machine):
    remote = {"platform": "postgresql:connection=mine"}
    assert 4 * GB < needs(100, **remote) == needs(300, **remote) < 6 * GB
    assert needs(100, **remote, auditor="polars:memory_limit=1GB") < 2.5 * GB
    assert needs(100, **remote, auditor="trino:connection=lake") == capacity.HARNESS_MEMORY_BYTES
    with pytest.raises(PlatformError) as raised:
        make_plan({"scale_factor": 100, **remote, "auditor": "datafusion"}).check_fits(machine)
    assert "The auditor, DataFusion, cannot spill" in raised.value.action


@pytest.mark.slow
def test_78_a_refresh_set_that_is_made_in_pieces_has_the_same_rows(tmp_path, monkeypatch):
    def files(folder):
        [pair] = refresh.refresh_pairs(0.01, 1, tmp_path / folder)
        return [pl.read_parquet(staged.file) for function in pair for staged in function.staged]

    whole = files("whole")
    monkeypatch.setattr(refresh, "ORDERS_AT_ONCE", 4)
    assert [one.equals(other) for one, other in zip(whole, files("pieces"), strict=True)] == [True] * 3
    assert whole[0].height > 2 * 4


def staged(folder, name, keys):
    pl.DataFrame({"k": keys}).write_parquet(file := folder / f"{name}.parquet")
    return Staged(Table(name, (Column("k", "int64"),)), file)


def holding(name, rows, folder, **settings):
    """An auditor with the table t of so many different keys."""
    require_installed(name)
    table = staged(folder, "t", pl.int_range(rows, eager=True))
    worker = Worker(AUDITORS[name], Setup(folder / name, settings), folder / "log", 300)
    worker.load(table.table, [table.file])
    return worker


@pytest.mark.slow
def test_78_polars_as_auditor_spills_what_passes_its_budget(tmp_path):
    sql = "select count(*) as n from (select k, count(*) as c from t group by k) g where c = 1"
    with holding("polars", 6_000_000, tmp_path, memory_limit="16mb") as worker:
        assert worker.answer(Query("groups", (), (sql,)))[0].to_pylist() == [{"n": 6_000_000}]
        assert (tmp_path / "polars" / "spill").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["polars", "datafusion", "clickhouse"])
def test_78_rows_that_an_auditor_keeps_on_disk_can_be_deleted_again(tmp_path, name):
    rows, insertion, deletion = 1_100_000, Insert("t", "select * from new"), Delete("t", ("k",), "select k from old")
    with holding(name, rows, tmp_path) as worker:
        worker.answer(Refresh("add", (), 0, (staged(tmp_path, "new", [-1, -2, -3]),), (insertion,)))
        # Polars applies the first deletion to a copy of the first rows. The second reaches too far for that.
        for keys, left in ([0, -2], {"n": rows + 1, "least": -3}), ([rows - 1, -3], {"n": rows - 1, "least": -1}):
            (folder := tmp_path / str(keys[0])).mkdir()
            worker.answer(Refresh("remove", (), 0, (staged(folder, "old", keys),), (deletion,)))
            [answer] = worker.answer(Query("left", (), ("select count(*) as n, min(k) as least from t",)))
            assert answer.to_pylist() == [left]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_78_a_whole_run_on_data_larger_than_its_cap_stays_under_it():
    script = Path(__file__).parents[3] / "benchmarks" / "memory.py"
    run = "--scale 3 --set memory_limit=450MB --phases power --iterations 1 --warmup 0"
    finished = subprocess.run(
        [sys.executable, "-P", script, "--cap", "2", *run.split()], capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr

"""An engine's failure gets the likely cause that fits it."""

import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchgate.contracts.errors import ExecutionError
from benchgate.gates.auditors import Auditors
from benchgate.platforms.auditors import AUDITORS
from benchgate.platforms.contract import data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.failures import UNKNOWN, diagnose, engine_crashed
from benchgate.platforms.worker import Worker
from benchgate.storage.names import plugins

STATEMENTS = {
    "select no_such_function(s_id) from samples": "calls a function",
    "select s_id from samples where ) 'out of memory'": "cannot parse",
    "select out_of_memory from samples": "table or column",
    "select * from syntax_error": "table or column",
    "select s_day + s_note from samples": "for these arguments",
    "select s_note, count(*) from samples": "neither grouped",
}


def start(target, folder, **settings):
    return Worker(target, Setup(folder / "engine", settings), folder / "engine.log", 120)


@pytest.mark.parametrize(
    "platform",
    [
        "duckdb",
        "polars",
        "datafusion",
        pytest.param("clickhouse", marks=pytest.mark.slow),
        pytest.param("postgresql", marks=pytest.mark.slow),
        pytest.param("spark", marks=pytest.mark.exhaustive),
    ],
)
def test_each_kind_of_bad_statement_gets_its_own_cause(platform, tmp_path):
    require_installed(platform)
    with start(plugins.find("platform", platform).value, tmp_path) as worker:
        worker.load(data.SAMPLES, data.write_parts(data.SAMPLES, [data.SAMPLE_ROWS], tmp_path))
        said = worker.explain([data.query(sql, sql) for sql in STATEMENTS])
        with pytest.raises(ExecutionError, match="QUERY_FAILED") as failed:
            worker.answer(data.query(next(iter(STATEMENTS))))
    assert "calls a function" in failed.value.likely_cause and "will not help" in failed.value.action
    for sql, cause in STATEMENTS.items():
        assert cause in diagnose(Exception(said[sql])).likely_cause, said[sql]


def test_a_refused_setting_is_not_blamed_on_memory(tmp_path):
    with pytest.raises(ExecutionError, match="ENGINE_FAILED") as failed:
        start("benchgate.platforms.duckdb:DuckDB", tmp_path, disabled_optimizers="no_such_optimizer")
    assert "refuses a setting" in failed.value.likely_cause


def test_a_lack_of_memory_is(tmp_path):
    with start("benchgate.platforms.duckdb:DuckDB", tmp_path, memory_limit="20mb") as worker:
        with pytest.raises(ExecutionError) as failed:
            worker.answer(data.query("select list(range) from range(100000000)"))
        assert failed.value.likely_cause == "The engine ran out of memory."


def test_the_auditor_passes_on_the_cause(tmp_path):
    empty = SimpleNamespace(tables={})
    auditors = Auditors(["duckdb"], empty, empty, lambda name: start(AUDITORS[name], tmp_path))
    with pytest.raises(ExecutionError, match="SECOND_ENGINE_FAILED") as failed:
        auditors.answer(data.query("select no_such_function(1)"))
    assert "calls a function" in failed.value.likely_cause and "memory" not in failed.value.action


def test_a_full_disk_is_named_and_an_unknown_failure_is_not_guessed_at():
    with pytest.raises(OSError) as full:
        Path("/dev/full").write_bytes(b"rows")
    assert "disk" in diagnose(full.value).likely_cause
    assert diagnose(RuntimeError("the moon is full")) is UNKNOWN


def test_only_a_killed_process_is_first_blamed_on_memory(tmp_path):
    assert engine_crashed(-signal.SIGKILL, tmp_path).likely_cause.startswith("The system killed it")
    assert engine_crashed(-signal.SIGSEGV, tmp_path).likely_cause.startswith("The engine met a fault")

"""DuckDB keeps the engine contract, and the contract catches an engine that breaks it."""

import pytest
from every_query import assert_every_query_was_audited

from benchgate.platforms import contract
from benchgate.platforms.contract import EngineContract, Rig, require_installed


class TestDuckDB(EngineContract):
    platform = "duckdb"
    profiles = True
    real_data = True
    cache_settings = {"enable_external_file_cache": "false"}


def test_tpch_passes_every_gate(run):
    assert_every_query_was_audited(run(platform="duckdb"))


@pytest.mark.parametrize(
    ("breach", "test", "complaint"),
    [
        ("lazy", "test_work_happens_on_the_clock_within_the_time_limit_and_the_thread_cap", "'Endless'"),
        ("first_rows_only", "test_an_answer_arrives_whole", "rows are missing"),
        ("one_at_a_time", "test_streams_run_while_another_is_busy", "QUERY_TIMEOUT"),
        ("remembers", "test_a_repeated_query_is_run_again", "come from a cache"),
        ("remembers", "test_refreshes_change_exactly_their_rows_for_every_session", "found"),
        ("cannot_cancel", "test_a_failure_in_one_stream_cancels_the_others", "ran on"),
    ],
)
@pytest.mark.slow
def test_the_contract_catches_a_breach(breach, test, complaint, tmp_path, monkeypatch):
    if breach in ("one_at_a_time", "cannot_cancel"):  # which show only when the contract's patience ends
        monkeypatch.setattr(contract, "PATIENCE_SECONDS", 5)
    rig = Rig("breaching-duckdb", None, {"breach": breach}, tmp_path)
    try:
        with pytest.raises(Exception, match=complaint):
            getattr(EngineContract(), test)(rig)
    finally:
        rig.stop()


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_a_missing_engine_is_skipped_with_the_reason_except_in_ci(ci, outcome, monkeypatch):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr("benchgate.platforms.duckdb.DuckDB.packages", ("an-absent-driver",))
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="pip install an-absent-driver") as raised:
        require_installed("duckdb")
    assert raised.type is outcome

"""SQLite keeps the engine contract, and passes the gates."""

import pytest
from every_query import assert_every_query_was_audited

from benchgate.contracts.errors import ClientError
from benchgate.contracts.workload import Query
from benchgate.platforms.contract import EngineContract
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker

pytestmark = pytest.mark.slow
TARGET = "benchgate.platforms.sqlite:SQLite"


class TestSQLite(EngineContract):
    platform = "sqlite"
    real_data = True


def test_tpch_passes_every_gate(run):
    result = run(platform="sqlite")
    assert_every_query_was_audited(result)
    assert any("no decimals" in deviation for deviation in result.deviations)


def test_settings_are_pragmas_and_a_misspelt_one_is_refused(tmp_path):
    setup = Setup(tmp_path, {"cache_size": "64mb"}, native_settings={"journal_mode": "wal"})
    with Worker(TARGET, setup, tmp_path / "log", 60) as worker:
        assert (worker.info.settings["cache_size"], worker.info.settings["journal_mode"]) == ("64MB", "***")
        [mode] = worker.attempt(Query("mode", (), ("select journal_mode from pragma_journal_mode",))).answers
        assert mode[0].to_pylist() == ["wal"]
    with pytest.raises(ClientError, match="no pragma journal_mood"):
        Worker(TARGET, Setup(tmp_path, native_settings={"journal_mood": "wal"}), tmp_path / "log", 60)


@pytest.mark.exhaustive
@pytest.mark.usefixtures("shared_data")
def test_scale_one_passes_the_reference_answers(run):
    result = run(platform="sqlite", scale_factor=1, phases=["power"])
    assert (result.status, result.summary.validation) == ("trial", "passed"), result.error

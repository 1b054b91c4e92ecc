"""The oldest release of each platform runs, and what an old release lacks is refused before any download."""

import subprocess
import sys

import pytest
from helpers import cli_json

from benchgate.contracts.errors import BenchgateError
from benchgate.platforms.duckdb import DuckDB
from benchgate.platforms.releases import is_older
from benchgate.runtime.environments import python_with
from benchgate.runtime.plans.benchmark import find_engine, make_plan

OLDEST = {"duckdb": "tpch", "datafusion": "tpch", "clickhouse": "tpch", "polars": "ssb", "polars-df": "ssb"}


@pytest.mark.parametrize(
    ("platform", "benchmark"),
    [
        pytest.param(*each, marks=pytest.mark.slow if "duckdb" in each else pytest.mark.exhaustive)
        for each in OLDEST.items()
    ],
)
def test_the_oldest_release_passes_every_gate(platform, benchmark, run):
    oldest = find_engine(platform).releases.oldest
    result = run(platform=f"{platform}@{oldest}", benchmark=benchmark)
    assert (result.status, result.platform.release) == ("trial", oldest), result.error
    assert result.summary.validation == "passed"


@pytest.mark.parametrize("named", ["duckdb@0.10.3", "datafusion@41.0.0", "clickhouse@3.7.2", "polars@1.35.2"])
def test_an_older_release_is_refused_with_what_it_lacks(named):
    with pytest.raises(BenchgateError, match="PLATFORM_VERSION_UNAVAILABLE") as refused:
        make_plan({"platform": named})
    assert refused.value.likely_cause.startswith("Earlier releases ")
    make_plan({"platform": refused.value.action.split()[-1], "benchmark": "ssb"})


def test_plan_refuses_it_too_and_nothing_is_downloaded(empty_home):
    assert "too old" in cli_json("plan", "--platform", "duckdb@0.9.2", exit_code=3)["error"]["message"]
    assert not (empty_home / "environments").exists()


def test_a_setting_that_a_release_lacks_is_refused_and_is_no_default():
    setting, tpcds = {"use_statistics_registry": "true"}, {"benchmark": "tpcds"}
    assert make_plan({**tpcds, "platform": "datafusion@54.0.0"}).request.settings == setting
    assert make_plan({**tpcds, "platform": "datafusion@53.0.0"}).request.settings == {}
    with pytest.raises(BenchgateError, match="came with release 54"):
        make_plan({"platform": "datafusion@53.0.0", "settings": setting})


def test_queries_that_a_release_cannot_run_are_refused_and_the_rest_are_listed():
    with pytest.raises(BenchgateError, match="VALIDATION_UNSUPPORTED_QUERY") as refused:
        make_plan({"platform": "polars@1.44.2"})
    assert list(refused.value.details["unsupported"]) == ["Q2", "Q13", "Q17"]
    make_plan({"platform": "polars@1.44.2", "queries": refused.value.details["valid"]})
    make_plan({"platform": "polars-df@1.44.2"})
    make_plan({"platform": "polars@2.0.0"})


def test_a_subclass_with_a_package_of_its_own_does_not_inherit_the_oldest_release():
    assert DuckDB.known_releases()
    assert type("Fork", (DuckDB,), {"versioned": "forkdb"}).known_releases() is None


@pytest.mark.parametrize(("older", "newer"), [("1.9.0", "1.10"), ("1.2.2", "1.3.0.dev12"), ("0.10.3", "1.0.0rc1")])
def test_releases_are_ordered_by_number(older, newer):
    assert is_older(older, newer) and not is_older(newer, older)
    assert not is_older("1.0", "1.0.0")


def test_a_failed_installation_leaves_no_folder(empty_home, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    with pytest.raises(BenchgateError, match="PLATFORM_VERSION_UNAVAILABLE"):
        python_with(DuckDB, "1.0.999", print)
    assert list((empty_home / "environments").iterdir()) == []


def test_a_worker_needs_no_package_that_a_releases_environment_lacks():
    modules = ["platforms.worker.host", "platforms.polars_df", "reference.tpch.frames", "reference.ssb.frames"]
    absent = (
        "import sys; sys.modules.update(dict.fromkeys(['pydantic', 'platformdirs', 'psutil', 'sqlglot', 'duckdb']))"
    )
    subprocess.run(
        [sys.executable, "-c", "; ".join([absent, *(f"import benchgate.{name}" for name in modules)])], check=True
    )

"""`list runs` and its filters, on the runs that the first release stored."""

import shutil
from pathlib import Path

import pytest
from helpers import cli_json
from mcp import Client

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.mcp.server import build_server
from benchgate.interfaces.operations import stored_runs
from benchgate.interfaces.operations.run_filter import RunFilter
from benchgate.results import store
from benchgate.runtime.request_parsing import parse

RELEASED = Path(__file__).parents[1] / "compatibility" / "ded1c1f" / "home" / "results"


@pytest.fixture(autouse=True)
def stored(empty_home):
    shutil.copytree(RELEASED, empty_home / "results")


def listed(limit=100, **wanted):
    return stored_runs.runs(limit, parse(RunFilter, wanted))


def test_each_filter_keeps_the_runs_that_match_and_no_others():
    every = listed().runs
    for name, value in (("kind", "Regression"), ("status", "rejected")):
        expected = [run for run in every if getattr(run, name) == value.lower()]
        assert 0 < len(expected) < len(every) and listed(**{name: value}).runs == expected
    assert listed(benchmark="TPC-H").runs == [run for run in every if run.title.startswith("TPC-H")]
    on_polars = listed(platform="Polars").runs
    assert {run.kind for run in on_polars} >= {"benchmark", "comparison"}
    assert all("polars" in run.title for run in on_polars)
    assert listed(platform="duckdb:threads=999").total == 0 < listed(platform="duckdb:threads=1").total
    first = listed(1, kind="benchmark")
    assert (len(first.runs), first.total) == (1, sum(run.kind == "benchmark" for run in every))


def test_failed_checks_can_be_listed_and_a_title_has_the_settings(empty_home):
    shutil.copytree(RELEASED.parents[2] / "d80b019" / "home" / "results", empty_home / "results", dirs_exist_ok=True)
    failed = listed(status="failed").runs
    assert failed == [run for run in listed(kind="check").runs if run.shown_status == "failed"]
    assert len(failed) == 2 and any("on faulty:fault=" in run.title for run in failed)


@pytest.mark.parametrize("wanted", [{"platform": "duckbd"}, {"benchmark": "tpcx"}, {"status": "ok"}, {"kind": "run"}])
def test_a_misspelt_filter_is_refused(wanted):
    with pytest.raises(ClientError, match="VALIDATION_UNKNOWN"):
        listed(**wanted)


@pytest.mark.anyio
async def test_a_label_is_found_on_the_command_line_and_over_mcp():
    old = store.read(store.find(listed(kind="benchmark", status="trial").runs[0].id))
    changed = {"request": old.request | {"label": "Fix joins"}, "run": old.run.model_copy(update={"id": "abc123"})}
    store.save(old.model_copy(update=changed).signed())
    [found] = cli_json("list", "runs", "--label", "fix joins", "--status", "trial")["runs"]
    assert (found["id"], found["label"]) == ("abc123", "Fix joins")
    async with Client(build_server()) as client:
        assert (await client.call_tool("list_runs", {"label": "fix joins"})).structured_content["runs"] == [found]


def test_history_takes_a_platform_with_its_settings():
    found = cli_json("history", "--platform", "DuckDB:threads=1")["series"]
    assert found and all(each["key"]["settings"]["threads"] == "1" for each in found)

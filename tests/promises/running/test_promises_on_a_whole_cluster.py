"""Everything that a run beyond one machine needs, together, on loopback."""

import pytest
from helpers import cli_json, eventually, workers_in
from holding import held_in

from benchgate.platforms.contract import require_installed
from benchgate.reference.outline import find_outline

pytestmark = [pytest.mark.prefect, pytest.mark.slow]


@pytest.mark.parametrize("platform", ["polars", pytest.param("trino", marks=pytest.mark.exhaustive)])
def test_68_made_on_dask_stored_on_s3_timed_there_killed_in_its_audit_resumed_and_verified(
    home, dask, s3, monkeypatch, platform
):
    require_installed(platform)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
    (home / "data").rename(home / "not the data")
    cli_json("connection", "add", "whole-lake", "--replace", input=s3.url())
    cli_json("connection", "add", "whole-cluster", "--replace", input=dask.address)
    places = ("--platform", platform, "--storage", "iceberg", "--data", "whole-lake", "--dask", "whole-cluster")
    work = ("--scale", 0.01, "--queries", "1,13", "--phases", "power", "--iterations", 1, "--warmup", 0)
    try:
        with held_in("audit", "run", *places, *work) as first:
            assert [part for worker in dask.workers for part in worker.begun()] == [1]
        eventually(lambda: not workers_in(home))
        resumed = cli_json("resume", first)
    finally:
        for name in ("whole-lake", "whole-cluster"):
            cli_json("connection", "remove", name)

    assert (resumed["status"], resumed["resumed"]["timed_in"]) == ("trial", first)
    assert [sample["query"] for sample in resumed["samples"]] == (
        ["RF1", "Q13", "Q1", "RF2"] if platform == "trino" else ["Q13", "Q1"]
    )
    assert (resumed["summary"]["queries"]["audited"], resumed["platform"]["storage"]["format"]) == (2, "iceberg")
    tables = resumed["phases"]["verify_data"]["evidence"]["tables"]
    official = find_outline("tpch").load().pinned_fingerprints(0.01)
    assert {name: table["fingerprint"] for name, table in tables.items()} == official
    assert not list(home.glob("data/**/*.parquet"))
    assert cli_json("verify", resumed["run"]["id"])["verified"]

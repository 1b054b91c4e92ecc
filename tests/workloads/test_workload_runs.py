"""A workload through the real flow: from the command line, a deployment and MCP."""

import json
import os
import shutil

import pytest
from helpers import (
    BENCHGATE,
    assert_rejected,
    cli,
    cli_json,
    eventually,
    faulty,
    of_flow_run,
    prefect_http,
    serving,
    state_of,
)
from mcp import Client, StdioServerParameters
from workload_folders import shop, write

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.workload import Folder
from benchgate.deployments.local import run_benchmark, run_regression
from benchgate.interfaces.operations.workload_check import check_workload
from benchgate.results import store
from benchgate.results.verification import verify

SMALL = {
    "sales.csv": "city,amount,secret\n" + "".join(f"{city},{n},hush{n}\n" for n, city in enumerate("abcdef" * 3)),
    "queries/total.sql": "select max(secret) as last, avg(amount) / 7 from sales where city = :city",
    "answers/total.csv": "last;share\nhush7;1,00\n",
    "workload.toml": 'parameters.city = "select city from sales"\nanswers.total = { city = "b" }',
}
QUICK = {"iterations": 1, "warmup": 0}


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "My shop", SMALL)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.prefect
@pytest.mark.slow
def test_a_folder_qualifies_and_its_result_verifies_elsewhere_without_its_rows(home, folder, tmp_path, monkeypatch):
    result = cli_json("run", folder)
    assert (result["status"], result["summary"]["queries"]["audited"]) == ("qualified", 3)
    assert "own answer to total" in result["phases"]["qualify"]["evidence"]["against"]
    artifacts = of_flow_run(prefect_http(), "artifacts", result["run"]["flow_run_id"])
    shutil.rmtree(folder)
    monkeypatch.setenv("BENCHGATE_HOME", str(tmp_path / "elsewhere"))
    (shared := tmp_path / "shared.json").write_text(json.dumps(result))
    assert verify(shared).title.startswith("my-shop on duckdb")
    assert cli("report", shared, "--out", tmp_path / "report.html").returncode == 0
    assert artifacts
    assert "hush" not in json.dumps([result, artifacts]) + (tmp_path / "report.html").read_text()

    edited = store.read(shared).model_dump()
    edited["samples"][0]["parameters"] = ["z"]
    edited["phases"]["verify_data"]["evidence"]["tables"]["sales"]["fingerprint"] = "0"
    failed = [each.name for each in type(store.read(shared))(**edited).checks() if not each.passed]
    assert {"parameters", "evidence"} <= set(failed)


@pytest.mark.slow
def test_only_runs_of_one_identity_compare_or_share_a_history(home, folder):
    first = run_benchmark({"benchmark": folder, **QUICK})
    moved = run_benchmark({"benchmark": folder.rename(folder.with_name("moved")), "platform": "polars", **QUICK})
    changed = run_benchmark(
        {"benchmark": write(folder, {**SMALL, "sales.csv": SMALL["sales.csv"] + "a,1,x\n"}), **QUICK}
    )
    assert first.compared_with([moved]).title == "my-shop: duckdb, polars"
    assert cli_json("compare", first.run.id, changed.run.id, exit_code=2)["error"]["code"] == "VALIDATION_UNLIKE_RUNS"
    assert [series["total"] for series in cli_json("history", folder)["series"]] == [1, 1]


@pytest.mark.slow
def test_a_wrong_engine_or_a_wrong_stated_answer_is_rejected(home, folder):
    write(folder, {"queries.sql": "select city, sum(amount) from sales group by city"})
    result = run_benchmark({"benchmark": folder, **faulty("wrong_sum"), **QUICK})
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert result.error.details["rows"]
    write(folder, {"answers/total.csv": "last,share\nhush7,1.02\n"})
    result = run_benchmark({"benchmark": folder, **QUICK})
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert "answers/" in result.error.message


def test_check_names_what_each_engine_cannot_run(tmp_path):
    files = {
        "plain.sql": "select count(*) from sales",
        "own.sql": "select bar(id, 0, 300) from sales",
        "now.sql": "select now()",
    }
    found = cli_json("workload", "check", shop(tmp_path / "w", files), "--platforms", "polars", exit_code=1)
    now, own, plain = found["queries"]
    assert {table["name"]: table["rows"] for table in found["tables"]} == {"cities": 3, "sales": 300}
    assert (plain["confirmed_by"], own["runs_on"], list(own["fails_on"])) == ({"polars": "duckdb"}, [], ["polars"])
    assert "workload.toml, like: now = 20" in now["problem"]


def test_check_starts_each_engine_with_the_settings_that_are_named(tmp_path):
    folder = shop(tmp_path / "w", {"Q1.sql": "select count(*) from sales"})
    [plain] = cli_json("workload", "check", folder, "--platforms", "faulty", "faulty:fault=crashes")["queries"]
    assert (plain["runs_on"], list(plain["fails_on"])) == (["faulty"], ["faulty:fault=crashes"])


@pytest.mark.parametrize(
    ("platform", "code"),
    [
        ("duckdb@0.10.3", "PLATFORM_VERSION_UNAVAILABLE"),
        ("duckdb:thread=1", "VALIDATION_UNKNOWN_SETTING"),
        ("duckdb:storage=parquet", "VALIDATION_INVALID_PLATFORMS"),
        ("postgresql:connection=nowhere", "VALIDATION_UNKNOWN_CONNECTION"),
    ],
)
def test_check_never_tries_the_installed_engine_in_place_of_the_one_named(tmp_path, platform, code):
    folder = shop(tmp_path / "w", {"plain.sql": "select count(*) from sales"})
    with pytest.raises(BenchgateError) as refused:
        check_workload(Folder(folder), [platform], lambda *_: None)
    assert refused.value.code == code


@pytest.mark.exhaustive
def test_a_regression_check_on_a_folder_verifies(home, folder):
    sides = {"baseline": "duckdb", "candidate": "duckdb:threads=1"}
    result = run_regression({"benchmark": folder, **sides, "rounds": 3, "budget": 2})
    assert result.error is None
    assert verify(store.find(result.run.id)).verified


@pytest.mark.prefect
@pytest.mark.exhaustive
def test_a_deployment_takes_a_registered_name_and_no_path(home, folder):
    cli_json("workload", "add", "mine", folder)
    api = prefect_http()
    with serving("workloads") as (_, deployment):

        def trigger(benchmark):
            parameters = {"request": {"benchmark": benchmark, "queries": ["total"], **QUICK}}
            return api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters})

        assert trigger(str(folder)).status_code == 409
        flow_run = trigger("mine").raise_for_status().json()["id"]
        eventually(lambda: state_of(api, flow_run) in ("COMPLETED", "FAILED", "CRASHED"), 600)
    assert store.read(store.find("latest")).summary.queries.audited == 1


@pytest.mark.prefect
@pytest.mark.slow
@pytest.mark.anyio
async def test_mcp_takes_a_registered_name_and_no_path(home, folder):
    cli_json("workload", "add", "mine", folder)
    async with Client(StdioServerParameters(command=BENCHGATE, args=["mcp"], env=dict(os.environ))) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        assert "mine" in [each["name"] for each in (await call("list_benchmarks"))["benchmarks"]]
        assert (await call("run_benchmark", benchmark=str(folder)))["error"]["code"] == "VALIDATION_UNKNOWN_BENCHMARK"
        assert (await call("check_workload", workload=str(folder)))["error"]["category"] == "CLIENT"
        checked = await call("check_workload", workload="mine", platforms=["duckdb"])
        assert (checked["usable"], checked["tables"][0]["rows"]) == (True, 18)
        run = await call("run_benchmark", benchmark="mine")
        while run["status"] == "running":
            run = await call("get_run", run_id=run["run_id"], wait_seconds=50)
    assert (run["status"], list(run["metrics"])) == ("qualified", ["Geometric mean (ms), worst iteration"])
    assert cli_json("workload", "remove", "mine") == {"removed": "mine"}
    assert cli_json("workload", "list") == {"workloads": []}

"""The MCP server, through the official client."""

import json
import os
import re
import shutil
from pathlib import Path

import httpx2
import jsonschema
import pytest
from cited import store_runs
from helpers import BENCHGATE, eventually, stage_reached, start_cli, workers_in
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from benchgate.interfaces.mcp.server import build_server
from benchgate.runtime.jobs.machine_lock import machine_lock
from benchgate.storage.names import plugins
from benchgate.storage.names.workload_names import WORKLOADS

pytestmark = pytest.mark.anyio
SMALL = {"scale_factor": 0.01, "queries": ["Q6"], "iterations": 1}


@pytest.fixture
def anyio_backend():
    return "asyncio"


def over_stdio():
    return Client(StdioServerParameters(command=BENCHGATE, args=["mcp"], env=dict(os.environ)))


async def call(client, tool, *, fails=False, on_progress=None, **arguments):
    reply = await client.call_tool(tool, arguments, progress_callback=on_progress)
    assert reply.is_error is fails, reply.content
    assert json.loads(reply.content[0].text) == reply.structured_content
    for listed in (await client.list_tools()).tools:
        if listed.name == tool:  # errors too, as the TypeScript SDK does
            jsonschema.validate(reply.structured_content, listed.output_schema)
    return reply.structured_content


async def test_the_tool_listing_is_complete_strict_and_small():
    async with Client(build_server()) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert {name for name, tool in tools.items() if not tool.annotations.read_only_hint} == {
        "run_benchmark",
        "cancel_run",
        "resume_run",
        "compare_platforms",
        "check_regression",
        "try_variant",
        "profile_query",
        "check_engine",
        "bisect_releases",
        "check_workload",
        "check_data",
    }
    assert all(tool.output_schema and tool.input_schema["additionalProperties"] is False for tool in tools.values())
    fields = tools["run_benchmark"].input_schema["properties"]
    assert "duckdb" in fields["platform"]["enum"]
    assert (fields["scale_factor"]["minimum"], fields["scale_factor"]["maximum"]) == (0.001, 10_000)
    input_side = [
        tool.model_dump(by_alias=True, exclude_none=True, exclude={"output_schema"}) for tool in tools.values()
    ]
    listing = json.dumps(input_side)
    for name in plugins.names("platform"):  # the tests' own faulty engines are in no user's listing
        if not plugins.find("platform", name).value.startswith("benchgate."):
            listing = re.sub(rf'"{name}", |, "{name}"', "", listing)
    assert len(listing) < 20_000


async def test_the_tools_that_run_nothing_answer():
    async with Client(build_server()) as client:
        assert "duckdb" in [p["name"] for p in (await call(client, "list_platforms"))["platforms"] if p["available"]]
        assert "tpch" in [benchmark["name"] for benchmark in (await call(client, "list_benchmarks"))["benchmarks"]]
        assert (await call(client, "system_profile"))["largest_scale"]["tpch"] > 0
        assert (await call(client, "plan_benchmark", scale_factor=0.1))["status"] == "trial"
        assert (await call(client, "get_query", query="6", seed=1))["parameters"] == ["1993-01-01", "0.07", "25"]
        assert (await call(client, "list_runs"))["runs"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("run_benchmark", {"platform": "duckbd"}, "VALIDATION_UNKNOWN_PLATFORM"),
        ("run_benchmark", {"scale_factor": "ten"}, "VALIDATION_INVALID_SCALE"),
        ("run_benchmark", {"scale_factor": True}, "VALIDATION_INVALID_SCALE"),
        ("run_benchmark", {"scale_factor": 10_000}, "INSUFFICIENT_RESOURCES"),
        ("run_benchmark", {"queries": ["Q23"]}, "VALIDATION_UNKNOWN_QUERY"),
        ("run_benchmark", {"skip_validation": True}, "VALIDATION_UNKNOWN_ARGUMENT"),
        ("run_benchmark", {"python": "/bin/sh"}, "VALIDATION_UNKNOWN_ARGUMENT"),
        ("run_benchmark", {"queries": ["select * from t"]}, "VALIDATION_INVALID_QUERIES"),
        ("run_benchmark", {"settings": {"threads": "1; drop table orders"}}, "VALIDATION_INVALID_SETTINGS"),
        ("run_benchmark", {"settings": {"temp_directory": "elsewhere"}}, "VALIDATION_UNKNOWN_SETTING"),
        ("run_benchmark", {"platform": "duckdb@file:///wheel"}, "VALIDATION_UNKNOWN_PLATFORM"),
        ("run_benchmark", {"platform_version": "1.0 --index-url x"}, "VALIDATION_INVALID_PLATFORM_VERSION"),
        ("run_benchmark", {"connection": "postgresql://me:hunter2@db/x"}, "VALIDATION_INVALID_CONNECTION"),
        ("get_run", {"run_id": "../results/x.json"}, "VALIDATION_INVALID_RUN_ID"),
        ("get_run", {"run_id": "abc"}, "VALIDATION_UNKNOWN_RUN"),
        ("get_run", {}, "VALIDATION_INVALID_RUN_ID"),
        ("compare_platforms", {"platforms": ["duckdb"]}, "VALIDATION_INVALID_PLATFORMS"),
        ("compare_platforms", {"platforms": ["duckdb", "DuckDB"]}, "VALIDATION_INVALID_PLATFORMS"),
        ("compare_platforms", {"platforms": ["duckdb", "polars"], "iterations": 0}, "VALIDATION_INVALID_ITERATIONS"),
        (
            "check_regression",
            {"baseline": "duckdb", "candidate": "duckdb:python=/bin/sh"},
            "VALIDATION_INVALID_SETTINGS",
        ),
        ("check_regression", {"baseline": "duckdb", "candidate": "pg://me:hunter2@db"}, "VALIDATION_INVALID_PLATFORM"),
        ("check_regression", {"baseline": "duckdb", "candidate": "duckdb", "rounds": 2}, "VALIDATION_INVALID_ROUNDS"),
        ("compare_runs", {"run_ids": ["latest", "/etc/x.json"]}, "VALIDATION_INVALID_RUN_IDS"),
        ("verify_result", {"run_id": "latest"}, "VALIDATION_UNKNOWN_RUN"),
        ("run_query", {}, "VALIDATION_UNKNOWN_TOOL"),
    ],
)
async def test_every_failure_is_the_structured_error(empty_home, tool, arguments, code):
    async with Client(build_server()) as client:
        error = (await call(client, tool, fails=True, **arguments))["error"]
    assert (error["code"], bool(error["action"])) == (code, True)
    assert "hunter2" not in str(error)
    assert not list(empty_home.glob("active/*"))


async def test_a_path_as_a_platform_gets_the_advice_to_register_it():
    async with Client(build_server()) as client:
        error = (await call(client, "run_benchmark", fails=True, platform="./build/duckdb"))["error"]
    assert "benchgate platform add" in error["action"] and "Did you mean" not in error["action"]


async def test_a_registered_folder_can_be_checked_as_official_data(home, tmp_path):
    WORKLOADS.write("theirs", str(tmp_path / "theirs"))
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "region.csv").write_text("r_regionkey,r_name,r_comment\n0,AFRICA,made up\n")
    async with Client(build_server()) as client:
        found = await call(client, "check_data", folder="theirs", scale_factor=0.01)
    assert (found["official"], found["tables"]["region"]["differences"][0]) == (False, "It has 1 row instead of 5.")


async def test_a_comparison_that_is_a_trial_says_why(empty_home):
    store_runs(empty_home, stretched=False)
    async with Client(build_server()) as client:
        small, unranked = [await call(client, "get_run", run_id=run) for run in ("3e57ce", "a56eac")]
        stored = await call(client, "compare_runs", run_ids=["2010da", "6cacf1"])
    assert "it runs 2 of the 22 queries" in small["trial_reasons"]
    assert "it runs 2 of the 22 queries" in stored["comparison"]["trial_reasons"]
    assert unranked["trial_reasons"] == ["it fails the ranking verdict"]


@pytest.mark.prefect
async def test_over_stdio_a_run_outlives_its_client_and_another_collects_it(home):
    with machine_lock("another run", print):  # so that it cannot end before its client does
        async with over_stdio() as client:
            started = await call(client, "run_benchmark", **SMALL)
            assert (await call(client, "get_run", run_id=started["run_id"]))["status"] == "running"
    async with over_stdio() as client:
        ended = await call(client, "get_run", run_id=started["run_id"], wait_seconds=120, details=["queries"])
        whole = await client.read_resource(f"benchgate://results/{started['run_id']}")
    assert (started["expected_status"], ended["status"], "metrics" in ended) == ("trial", "trial", False)
    assert [row["query"] for row in ended["details"]["queries"]] == ["Q6", "RF1", "RF2"]
    assert json.loads(whole.contents[0].text)["run"]["id"] == started["run_id"]


@pytest.mark.prefect
@pytest.mark.slow
async def test_an_agent_compares_platforms_then_verifies_and_explains_their_runs(home):
    async with Client(build_server()) as client:
        request = {**SMALL, "phases": ["power"], "iterations": 2, "platforms": ["duckdb:threads=1", "Polars"]}
        started = await call(client, "compare_platforms", **request, budget=0)
        details = ["platform", "queries"]
        ended = await call(client, "get_run", run_id=started["run_id"], wait_seconds=120, details=details)
        assert ended["details"]["platform"]["duckdb:threads=1"]["settings"]["threads"] == "1"
        assert [row["query"] for row in ended["details"]["queries"]["polars"]] == ["Q6", "RF1", "RF2"]
        standings = ended["comparison"]["standings"]
        assert (ended["status"], [each["name"] for each in standings]) == ("trial", ["duckdb:threads=1", "polars"])
        assert not any("different query parameters" in warning for warning in ended["warnings"])
        ids = [each["run_id"] for each in standings]
        again = (await call(client, "compare_runs", run_ids=ids))["comparison"]
        assert again["standings"][1]["against_first"] == standings[1]["against_first"]
        for run_id in (started["run_id"], *ids):
            assert (await call(client, "verify_result", run_id=run_id))["verified"]
        assert "l_discount" in (await call(client, "get_query_plan", run_id=ids[1], query="6"))["plans"]["polars"]


@pytest.mark.prefect
@pytest.mark.slow
async def test_an_agent_checks_a_regression_and_reads_both_sides(home):
    async with Client(build_server()) as client:
        sides = {"baseline": "duckdb", "candidate": "faulty:fault=slow_q6_since_2"}
        run = await call(client, "check_regression", **sides, scale_factor=0.01, queries=["Q6"], rounds=3)
        while run["status"] == "running":
            run = await call(client, "get_run", run_id=run["run_id"], wait_seconds=50, details=["platform", "samples"])
        assert (await call(client, "verify_result", run_id=run["run_id"]))["verified"]
    assert run["finding"] == "slower"
    assert [side["name"] for side in run["details"]["platform"].values()] == ["duckdb", "faulty"]
    assert {pair["query"] for pair in run["details"]["samples"]} == {"Q6"}


@pytest.mark.prefect
@pytest.mark.slow
async def test_over_http_a_token_is_needed_and_a_run_can_be_followed_and_cancelled(home):
    server, heard = start_cli("mcp", "--http", "--port", 0), []

    async def hear(progress, total, message):
        heard.append(message)

    try:
        url = server.stderr.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        token = {"Authorization": f"Bearer {(home / 'keys' / 'mcp-token').read_text()}"}
        async with httpx2.AsyncClient(timeout=60, trust_env=False) as http:
            assert (await http.post(url, json={})).status_code == 401
            assert (await http.post(url, json={}, headers={"Authorization": "Bearer guess"})).status_code == 401
            assert (
                await http.post(url, json={}, headers={**token, "Origin": "http://other.example"})
            ).status_code == 403
            http.headers.update(token)
            async with Client(streamable_http_client(url, http_client=http)) as client:
                run_id = (await call(client, "run_benchmark", **SMALL, platform="faulty", settings={"fault": "hangs"}))[
                    "run_id"
                ]
                eventually(lambda: stage_reached(home, "qualify"))
                await call(client, "get_run", run_id="latest", wait_seconds=1.5, on_progress=hear)
                assert [run["run_id"] for run in (await call(client, "list_runs"))["running"]] == [run_id]
                assert (await call(client, "cancel_run", run_id=run_id[:5]))["status"] == "rejected"
                assert (await call(client, "get_run", run_id=run_id, fails=True))["error"]["code"] == "RUN_CANCELLED"
    finally:
        server.terminate()
        server.communicate()
    assert heard[0].startswith("qualify")
    assert not workers_in(home)


async def test_a_qualified_runs_reply_is_small_and_labels_its_metric(empty_home):
    (empty_home / "results").mkdir(parents=True)
    stored = Path(__file__).parents[1] / "fixtures" / "format_1.json"
    shutil.copy(stored, empty_home / "results" / f"2026_{json.loads(stored.read_text())['run']['id']}.json")
    async with Client(build_server()) as client:
        reply = await call(client, "get_run", run_id="latest")
    assert list(reply["metrics"]) == ["QphH@Size", "Power@Size", "Throughput@Size"]
    assert "not comparable with published TPC-H results" in reply["verdicts"]["metric"]
    assert len(json.dumps(reply)) < 3000


async def test_every_listed_resource_can_be_read_and_no_other():
    async with Client(build_server()) as client:
        uris = [str(resource.uri) for resource in (await client.list_resources()).resources]
        texts = {uri: json.loads((await client.read_resource(uri)).contents[0].text) for uri in uris}
        with pytest.raises(MCPError, match="VALIDATION_UNKNOWN_RESOURCE"):
            await client.read_resource("benchgate://results/../keys/seal")
    assert texts["benchgate://system"]["cores"] >= 1
    assert "power test" in texts["benchgate://benchmarks/tpch/method"]["method"]


async def test_every_tool_that_a_prompt_names_exists():
    async with Client(build_server()) as client:
        tools, prompts = (
            {tool.name for tool in (await client.list_tools()).tools},
            (await client.list_prompts()).prompts,
        )
        assert len(prompts) == 9
        for prompt in prompts:
            required = {argument.name: "{given}" for argument in prompt.arguments if argument.required}
            text = (await client.get_prompt(prompt.name, required)).messages[0].content.text
            named = set(re.findall(r"`(\w+)`", text))
            assert named
            assert named <= tools
        with pytest.raises(MCPError, match="platforms is required"):
            await client.get_prompt("compare_platforms", {})

"""A bisection can be started from Prefect and over MCP. Both download releases."""

import pytest
from helpers import cli_json, ended, prefect_http, serving, trigger
from mcp import Client

from benchgate.interfaces.mcp.server import build_server

pytestmark = [pytest.mark.prefect, pytest.mark.exhaustive]
REQUEST = {"platform": "breaks-in-2", "good": "1.5.5", "bad": "2.0.0", "queries": "6", "settings": "threads=1"}


def test_the_deployment_finds_the_release(home):
    with serving("bisecting"):
        run, artifacts = ended(api := prefect_http(), trigger(api, "bisect/bisecting", REQUEST))
    assert (run["state_type"], artifacts["result"]["summary"]["first_bad"]) == ("COMPLETED", "2.0.0")


@pytest.mark.anyio
async def test_an_agent_finds_the_release_and_each_trial_has_the_shared_fields(home):
    async with Client(build_server()) as client:
        run = (await client.call_tool("bisect_releases", REQUEST | {"auditor": "polars"})).structured_content
        while run["status"] == "running":
            run = (await client.call_tool("get_run", {"run_id": run["run_id"], "wait_seconds": 50})).structured_content
    assert run["finding"] == "first bad 2.0.0"
    trial = cli_json("show", cli_json("show", run["run_id"])["trials"][0]["run_id"])["request"]
    assert (trial["settings"]["threads"], trial["auditor"]) == ("1", "polars")

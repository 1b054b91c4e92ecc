"""Prefect's Retry, the resume deployment and MCP all do what `benchgate resume` does."""

import os
import re
import signal

import pytest
from anyio.to_thread import run_sync
from helpers import ended, eventually, faulty, prefect_http, serving, stage_reached, trigger
from holding import stopping_in
from mcp import Client

from benchgate.deployments.local import run_benchmark
from benchgate.interfaces.mcp.server import build_server

pytestmark = [pytest.mark.prefect, pytest.mark.slow]
SMALL = {"scale_factor": 0.01, "queries": ["Q6"], "phases": ["power"], "iterations": 1, "seed": 7}


@pytest.fixture
def anyio_backend():
    return "asyncio"


def test_retry_resumes_a_killed_run(home):
    def retried(attempt):
        retry = {"state": {"type": "SCHEDULED", "name": "AwaitingRetry"}, "force": True}
        api.post(f"/flow_runs/{flow_run}/set_state", json=retry).raise_for_status()
        run, artifacts = ended(api, flow_run, attempt)
        return run["state_type"], artifacts["result"]

    api = prefect_http()
    (home / "hold").touch()
    with serving("resuming"):
        flow_run = trigger(api, "benchmark/resuming", SMALL | faulty("waits_when_timed"))
        first = eventually(lambda: stage_reached(home, "measure"), 300)
        os.kill(int(re.search(r"process (\d+)", (home / "machine.lock").read_text())[1]), signal.SIGKILL)
        eventually(lambda: "error:RUN_INTERRUPTED" in api.get(f"/flow_runs/{flow_run}").json()["tags"], 300)
        (home / "hold").unlink()
        state, result = retried(2)
        assert (state, result["status"], result["resumed"]["first"]) == ("COMPLETED", "trial", first)
        assert "qualification" in result["resumed"]["reused"]


@pytest.mark.exhaustive
def test_the_resume_deployment_takes_a_run_id(home):
    api, first = prefect_http(), run_benchmark(SMALL, stopping_in("audit")).run.id
    with serving("resuming"):
        run, artifacts = ended(api, trigger(api, "resume/resuming", {"run_id": first}))
    assert (run["state_type"], artifacts["result"]["resumed"]["timed_in"]) == ("COMPLETED", first)
    assert first in artifacts["verdicts"]


@pytest.mark.anyio
async def test_an_agent_resumes_a_run_by_its_id(home):
    first = (await run_sync(run_benchmark, SMALL, stopping_in("audit"))).run.id
    async with Client(build_server()) as client:
        started = (await client.call_tool("resume_run", {"run_id": first})).structured_content
        twice = (await client.call_tool("resume_run", {"run_id": first})).structured_content
        reply = started
        while reply.get("status") == "running":
            following = {"run_id": started["run_id"], "wait_seconds": 50}
            reply = (await client.call_tool("get_run", following)).structured_content
    assert twice["error"]["code"] == "VALIDATION_NOT_RESUMABLE"
    assert reply["status"] == "trial", reply
    assert f"All timings were taken in run {first}." in reply["warnings"][0]

"""Runs triggered through the API, on a real runner and on a real worker."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import cli_json, eventually, of_flow_run, prefect_http, serving, stage_reached, state_of, workers_in

from benchgate.deployments import server
from benchgate.results import store

pytestmark = pytest.mark.prefect

SMALL = {"scale_factor": 0.01, "queries": ["Q6"], "phases": ["power"], "iterations": 1, "warmup": 0}
HANGING = {**SMALL, "platform": "faulty", "settings": {"fault": "hangs"}}


def trigger(api, deployment, parameters):
    return api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters})


def started(api, deployment, request):
    return trigger(api, deployment, {"request": request}).raise_for_status().json()["id"]


def outcome(api, flow_run, state):
    """The result or the error, by flow run id alone."""
    assert eventually(lambda: state_of(api, flow_run) not in ("SCHEDULED", "PENDING", "RUNNING", "CANCELLING"), 150)
    assert state_of(api, flow_run) == state
    return eventually(lambda: [a["data"] for a in of_flow_run(api, "artifacts", flow_run) if a["key"] == "result"])[0]


@pytest.mark.slow
def test_the_api_refuses_bad_requests_and_what_slips_past_fails_in_the_first_task(home):
    api = prefect_http()
    with serving("refusals") as (_, deployment):
        for request in (
            {"platform": "duckbd"},
            {"scale_factor": -1},
            {"phases": ["powr"]},
            {"skip_validation": True},
            {"queries": ["select 1"]},
            {"settings": {"threads": "1; drop table orders"}},
            {"connection": "postgresql://me:secret@db/x"},
        ):
            assert trigger(api, deployment, {"request": request}).status_code == 409, request
        assert trigger(api, deployment, {"scale_factor": 0.01}).status_code == 409
        flow_run = started(api, deployment, {"queries": ["Q23"], "platform": "polars"})
        assert outcome(api, flow_run, "FAILED")["error"]["code"] == "VALIDATION_UNKNOWN_QUERY"
    refused = api.get(f"/flow_runs/{flow_run}").json()
    assert refused["name"] == "rejected: VALIDATION_UNKNOWN_QUERY | benchmark-polars-refused"
    assert {"status:rejected", "platform:polars", "error:VALIDATION_UNKNOWN_QUERY"} < set(refused["tags"])
    [task] = eventually(lambda: of_flow_run(api, "task_runs", flow_run))
    assert task["name"].startswith("check request")


@pytest.mark.slow
def test_a_queued_run_waits_its_turn_and_cancelling_ends_the_worker(home):
    api = prefect_http()
    with serving("queue") as (runner, deployment):
        first = started(api, deployment, HANGING)
        eventually(lambda: stage_reached(home, "qualify"))
        second = started(api, deployment, SMALL)
        assert workers_in(home)
        api.post(f"/flow_runs/{first}/set_state", json={"state": {"type": "CANCELLING"}}).raise_for_status()
        cancelled, finished = outcome(api, first, "CANCELLED"), outcome(api, second, "COMPLETED")
        assert (cancelled["error"]["code"], finished["status"]) == ("RUN_CANCELLED", "trial")
        assert (
            store.find(cancelled["run"]["id"]).stat().st_mtime
            < store.read(store.find("latest")).run.timestamp.timestamp()
        )
        assert not workers_in(home)
        runner.terminate()
        assert "Traceback" not in runner.communicate(timeout=60)[1]


@pytest.mark.slow
def test_killing_the_runner_ends_the_worker_and_leaves_a_truthful_state(home):
    api = prefect_http()
    with serving("killed") as (runner, deployment):
        flow_run = started(api, deployment, HANGING)
        eventually(lambda: stage_reached(home, "qualify"))
        runner.kill()
        assert outcome(api, flow_run, "FAILED")["error"]["code"] == "RUN_INTERRUPTED"
    assert not workers_in(home)


@pytest.mark.slow
def test_the_documented_api_calls_work(home):
    page = (Path(__file__).parents[2] / "docs" / "guides" / "automation.md").read_text()
    with serving("benchgate"):
        access = {"PREFECT_API_URL": server.running().api_url, "PREFECT_API_AUTH_STRING": server.credentials()}
        environment = os.environ | access
        for language, program in (("sh", ["sh", "-ec"]), ("python", [sys.executable, "-Pc"])):
            [code] = [each for each in re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL) if "artifacts" in each]
            done = subprocess.run([*program, code], env=environment, capture_output=True, text=True, timeout=200)
            assert "trial" in done.stdout, done.stderr


@pytest.mark.slow
def test_a_process_worker_runs_the_deployment_of_its_pool(home, tmp_path):
    api, access = (
        prefect_http(),
        {"PREFECT_API_URL": server.running().api_url, "PREFECT_API_AUTH_STRING": server.credentials()},
    )
    deployed = cli_json("deploy", "--pool", "bench-1", env=os.environ | access)
    assert deployed["worker"].endswith("--pool bench-1 --limit 1")
    flow_run = started(api, deployed["deployments"]["benchmark/bench-1"], SMALL)
    worker = [Path(sys.executable).with_name("prefect"), "worker", "start", "--pool", "bench-1", "--run-once"]
    subprocess.run(worker, env=os.environ | access, cwd=tmp_path, capture_output=True, timeout=200, check=True)
    assert outcome(api, flow_run, "COMPLETED")["run"]["id"] == store.read(store.find("latest")).run.id

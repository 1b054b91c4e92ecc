"""Drive benchgate as a user does."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import httpx
import in_process
import psutil
import pytest

from benchgate.deployments import detached, server
from benchgate.deployments.local import run_flow
from benchgate.results.check.record import CheckResult
from benchgate.runtime.plans.answer_check import plan_check

BENCHGATE = str(Path(sys.executable).with_name("benchgate"))


def cli(*arguments, **options):
    """In this process. With `env`, or under an event loop, in which Prefect acts otherwise, in its own."""
    return (cli_process if "env" in options or asyncio._get_running_loop() else in_process.call)(*arguments, **options)


def cli_process(*arguments, **options):
    return subprocess.run([BENCHGATE, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def cli_json(*arguments, exit_code=0, **options):
    finished = cli(*arguments, "--json", **options)
    assert finished.returncode == exit_code, finished.stdout + finished.stderr
    assert "Traceback" not in finished.stderr
    return json.loads(finished.stdout)


def run_check(request):
    return run_flow(plan_check(request), None, CheckResult)


def program(name):
    """Its path. Without it the test is skipped, except in CI."""
    if not (path := shutil.which(name)):
        assert not os.environ.get("CI"), f"CI needs {name}"
        pytest.skip(f"{name} is not on PATH")
    return path


def eventually(condition, seconds=90):
    """The first true value of the condition."""
    deadline = time.monotonic() + seconds
    while True:
        asked = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1 + min(10 * (time.monotonic() - asked), 0.5))  # or asking a server would slow its work down


def workers_in(home):
    """Living processes whose working folder is in this home's scratch space: engines and all that they start."""
    processes = psutil.process_iter(["cwd", "status"])
    return [p for p in processes if str(home / "work") in (p.info["cwd"] or "") and p.info["status"] != "zombie"]


def detached_runs_in(home):
    """The processes of runs that were started over MCP in this home."""
    processes = psutil.process_iter(["cwd", "cmdline"])
    return [p for p in processes if p.info["cwd"] == str(home) and detached.__name__ in (p.info["cmdline"] or [])]


def assert_rejected(result, code):
    assert (result.status, result.error and result.error.code) == ("rejected", code), result.error
    assert result.samples == []
    assert result.summary.timing is None
    assert result.summary.tpc_metrics is None


def faulty(fault):
    """Request fields for the real DuckDB with one fault injected."""
    return {"platform": "faulty", "settings": {"fault": fault}}


def start_cli(*arguments, **options):
    command = [BENCHGATE, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def stage_reached(home, stage):
    """The id of a run in this home that is at the stage."""
    for file in home.glob("active/*/progress.json"):
        with suppress(FileNotFoundError):
            if json.loads(file.read_text())["stage"] == stage:
                return file.parent.name
    return None


def prefect_http():
    """A plain HTTP client for the API of the home's server."""
    url, credentials = server.running().api_url, tuple(server.credentials().split(":"))
    return httpx.Client(base_url=url, auth=credentials, timeout=60, trust_env=False)


def of_flow_run(api, kind, flow_run_id):
    """A flow run's artifacts or task_runs."""
    return api.post(f"/{kind}/filter", json={"flow_runs": {"id": {"any_": [flow_run_id]}}}).raise_for_status().json()


def state_of(api, flow_run_id):
    return api.get(f"/flow_runs/{flow_run_id}").json()["state_type"]


def trigger(api, deployment, request, **more):
    found = api.get(f"/deployments/name/{deployment}").raise_for_status().json()["id"]
    body = {"parameters": {"request": request}, **more}
    return api.post(f"/deployments/{found}/create_flow_run", json=body).raise_for_status().json()["id"]


def press(api, flow_run, state):
    api.post(f"/flow_runs/{flow_run}/set_state", json={"state": state, "force": True}).raise_for_status()


def fall_due(api, deployment):
    """Make the time come for a run that the deployment's schedule has made. Returns its id."""

    def scheduled():
        runs = api.post("/flow_runs/filter", json={"deployments": {"id": {"any_": [deployment]}}}).json()
        return [each["id"] for each in runs if each["auto_scheduled"]]

    api.post(f"/deployments/{deployment}/schedule", json={}).raise_for_status()
    run = eventually(scheduled)[0]
    press(api, run, {"type": "SCHEDULED", "name": "Late", "state_details": {"scheduled_time": "2020-01-01T00:00Z"}})
    return run


def ended(api, flow_run, attempts=1):
    """The flow run, and its artifacts by key."""

    def final():
        run = api.get(f"/flow_runs/{flow_run}").json()
        return run["run_count"] == attempts and run["state_type"] in ("COMPLETED", "FAILED", "CRASHED") and run

    run, artifacts = eventually(final, 300), of_flow_run(api, "artifacts", flow_run)
    by_key = {each["key"]: each["data"] for each in artifacts}
    assert len(by_key) == len(artifacts)
    return run, by_key


@contextmanager
def serving(name):
    """`benchgate serve`, and the id of its benchmark deployment."""
    runner = start_cli("serve", "--name", name, "--json")
    try:
        lines = list(takewhile(lambda line: line != "}\n", runner.stdout))
        yield runner, json.loads("".join([*lines, "}"]))["deployments"][f"benchmark/{name}"]
    finally:
        runner.terminate()
        with suppress(subprocess.TimeoutExpired):
            runner.wait(45)
        runner.terminate()  # a second request ends Prefect's runner at once
        runner.wait(45)

"""Which Prefect a run uses, and how the local one behaves."""

import os
import socket
import sqlite3
import stat
import threading
from contextlib import closing

import httpx
import psutil
import pytest
from helpers import cli_json, eventually, prefect_http, state_of

from benchgate.deployments import server
from benchgate.deployments.local import run_benchmark
from benchgate.tasks.launch import Launch

pytestmark = pytest.mark.prefect


def test_the_server_listens_on_loopback_behind_a_password_and_reports_no_usage(home):
    status = cli_json("server", "status")
    listening = [c.laddr.ip for c in psutil.Process(status["pid"]).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    assert httpx.post(f"{status['api_url']}/flows/filter", trust_env=False).status_code == 401
    assert stat.S_IMODE(server.password_file().stat().st_mode) == 0o600
    assert prefect_http().get("/admin/settings").json()["server"]["analytics_enabled"] is False


def test_a_run_can_be_submitted_while_another_connection_writes(home):
    api = prefect_http()
    flow = api.post("/flows/", json={"name": "busy"}).json()["id"]
    deployment = api.post("/deployments/", json={"name": "busy", "flow_id": flow}).json()["id"]
    with closing(sqlite3.connect(server.server_file("prefect.db"), timeout=60, check_same_thread=False)) as writer:
        writer.execute("begin immediate")
        (later := threading.Timer(1, writer.rollback)).start()
        submitted = api.post(f"/deployments/{deployment}/create_flow_run", json={})
        later.join()
    assert submitted.status_code == 201
    assert len(api.post("/flow_runs/filter", json={"deployments": {"id": {"any_": [deployment]}}}).json()) == 1
    api.delete(f"/flow_runs/{submitted.json()['id']}")
    api.delete(f"/deployments/{deployment}")


def test_a_server_that_is_in_use_is_not_stopped(home):
    assert cli_json("server", "stop", exit_code=2)["error"]["code"] == "SERVER_IN_USE"
    assert server.running()


def test_a_configured_api_is_used_in_place_of_our_own(home):
    api, configured = prefect_http(), {"PREFECT_API_URL": server.running().api_url}
    configured["PREFECT_API_AUTH_STRING"] = server.credentials()
    (home / "prefect").unlink()
    result = cli_json("run", "--scale", 0.01, "--phases", "generate", env=os.environ | configured)
    assert state_of(api, result["run"]["flow_run_id"]) == "COMPLETED"
    assert not (home / "prefect" / "prefect.db").exists()


def test_a_configured_api_that_does_not_answer_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        configured = {"PREFECT_API_URL": f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/api"}
        error = cli_json("run", "--scale", 0.01, exit_code=3, env=os.environ | configured)["error"]
    assert error["code"] == "PREFECT_API_UNREACHABLE"
    assert "hunter2" not in str(error)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_half_made_database_is_made_again_and_a_server_that_is_killed_under_a_run_comes_back(empty_home):
    def kill_the_server(progress):
        if progress.stage == "verify_data" and not killed:
            killed.append(server.running())
            psutil.Process(killed[0].pid).kill()

    killed = []
    server.server_file("unfinished").touch()
    server.server_file("prefect.db").write_text("cut short")
    try:
        result = run_benchmark({"scale_factor": 0.01, "phases": ["load"]}, Launch(on_progress=kill_the_server))
        assert result.status == "trial", result.error
        assert result.phases["generate"].evidence["cached"] is False
        assert server.running().pid != killed[0].pid
        assert state_of(prefect_http(), result.run.flow_run_id) == "COMPLETED"
    finally:
        server.stop()


@pytest.mark.slow
def test_the_server_is_reused_while_in_use_and_exits_when_idle(monkeypatch):
    monkeypatch.setenv("BENCHGATE_SERVER_IDLE_SECONDS", "1")
    with server.in_use() as first:
        process = psutil.Process(first.pid)
        assert psutil.wait_procs([process], timeout=4)[1] == [process]
        with server.in_use() as second:
            assert second == first
    assert eventually(lambda: not process.is_running() or process.status() == "zombie", 60)
    assert server.running() is None

"""What the local server keeps, and who asks it."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from helpers import eventually, prefect_http

from benchgate.deployments import server
from benchgate.deployments.api import prefect_api
from benchgate.interfaces.operations import catalog
from benchgate.runtime import connections
from benchgate.runtime.jobs.journal import log_file

pytestmark = pytest.mark.prefect


def obstacle(platform, connection):
    planned = catalog.plan({"platform": platform, "connection": connection, "scale_factor": 0.01})
    assert planned.runnable == (planned.obstacle is None)
    return planned.obstacle and planned.obstacle.code


def test_a_plan_in_a_new_home_knows_no_connection_and_starts_no_server():
    assert obstacle("postgresql", "planned") == "VALIDATION_UNKNOWN_CONNECTION"
    assert not server.server_file("alive.lock").exists()


def test_a_plan_needs_a_stored_connection_for_its_platform(home):
    with prefect_api(log_file("test")):
        connections.CONNECTIONS.add("planned", "postgresql://db.invalid/x", replace=True)
        try:
            assert obstacle("postgresql", "planned") is None
            assert obstacle("postgresql", "other") == "VALIDATION_UNKNOWN_CONNECTION"
            assert obstacle("clickhouse", "planned") == "VALIDATION_INVALID_CONNECTION"
        finally:
            connections.CONNECTIONS.remove("planned")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_flow_runs_and_their_artifacts_are_deleted_after_30_days():
    def ended(api, days_ago):
        flow = api.post("/flows/", json={"name": "old"}).json()["id"]
        run = api.post("/flow_runs/", json={"flow_id": flow, "state": {"type": "RUNNING"}}).json()["id"]
        api.post(f"/flow_runs/{run}/set_state", json={"state": {"type": "COMPLETED"}}).raise_for_status()
        api.post("/artifacts/", json={"flow_run_id": run, "key": "result", "data": days_ago}).raise_for_status()
        return f"{datetime.now(UTC) - timedelta(days=days_ago):%Y-%m-%d %H:%M:%S.%f}", run

    try:
        with server.in_use():
            runs = [ended(prefect_http(), days) for days in (29, 31)]
        server.stop()
        with closing(sqlite3.connect(server.server_file("prefect.db"))) as database, database:
            database.executemany("update flow_run set end_time = ? where id = ?", runs)
        with server.in_use():
            api = prefect_http()
            assert eventually(lambda: [each["data"] for each in api.post("/artifacts/filter").json()] == [29])
            assert [each["id"] for each in api.post("/flow_runs/filter").json()] == [runs[0][1]]
    finally:
        server.stop()

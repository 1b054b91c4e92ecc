"""What a button, a schedule or a tool's hint says is what happens."""

from datetime import UTC, datetime, timedelta

import pytest
from helpers import (
    ended,
    eventually,
    fall_due,
    faulty,
    of_flow_run,
    prefect_http,
    press,
    serving,
    stage_reached,
    state_of,
    trigger,
)
from mcp import Client

from benchgate.interfaces.mcp.paging import first_page
from benchgate.interfaces.mcp.server import build_server
from benchgate.results import store
from benchgate.storage.names.workload_names import WORKLOADS

pytestmark = pytest.mark.prefect

SMALL = {"scale_factor": 0.01, "queries": ["Q6"], "phases": ["power"], "iterations": 1, "warmup": 0, "seed": 7}
RETRY = {"type": "SCHEDULED", "name": "AwaitingRetry"}
PAUSE = {"type": "PAUSED", "name": "Suspended", "state_details": {"pause_reschedule": True}}
UNTOUCHED = dict.fromkeys(("streams", "seed", "connection", "timeout", "label"))  # as the schedule's form sends them


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.anyio
async def test_93_a_read_only_tool_starts_no_engine_and_changes_only_caches(any_run, home, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    (shop / "sales.csv").write_text("city,amount\na,1\nb,2\n")
    (shop / "total.sql").write_text("select sum(amount) from sales")
    WORKLOADS.write("shop", str(shop.resolve()))
    first, second = (any_run(queries=["Q6"], phases=["power"]).run.id for _ in range(2))
    calls = {
        **{name: {} for name in ("list_platforms", "list_benchmarks", "system_profile", "list_runs")},
        "plan_benchmark": {"benchmark": "shop", "platform": "duckdb@1.5.6", "auditor": "polars@1.44.2"},
        "get_query": {"benchmark": "shop", "query": "total"},
        "get_run": {"run_id": first},
        "verify_result": {"run_id": first},
        "get_report": {"run_id": first},
        "verify_writeup": {"text": f"Run {first} is a trial."},
        "get_page": {"cursor": first_page({"long": "text " * 50_000})["paging"]["cursor"]},
        "compare_runs": {"run_ids": [first, second]},
        "get_query_plan": {"run_id": first, "query": "Q6"},
    }

    def written():
        files = (*home.glob("*.lock"), *shop.iterdir(), *home.glob("results/*"), *home.glob("environments/*"))
        return {file: file.stat().st_mtime_ns for file in files}  # whoever starts an engine signs the machine's lock

    async with Client(build_server()) as client:
        tools, before = (await client.list_tools()).tools, written()
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == set(calls)
        for name, arguments in calls.items():
            reply = await client.call_tool(name, arguments)
            assert not reply.is_error, reply.content
        assert written() == before
        assert not (await client.call_tool("check_workload", {"workload": "shop", "platforms": ["duckdb"]})).is_error
        assert written() != before


def page_of(api, flow_run, attempts):
    run, artifacts = ended(api, flow_run, attempts)
    return run["name"], run["state_type"], run["state"]["message"], sorted(run["tags"]), artifacts


def logged(api, flow_run, words):
    logs = api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [flow_run]}}}).json()
    return any(words in each["message"] for each in logs)


@pytest.mark.slow
def test_94_a_run_goes_on_when_it_is_paused_and_keeps_its_page_when_it_is_retried(home):
    api = prefect_http()
    (home / "hold").touch()
    with serving("buttons"):
        flow_run = trigger(api, "benchmark/buttons", SMALL | faulty("waits_when_timed"))
        eventually(lambda: stage_reached(home, "measure"), 300)
        press(api, flow_run, PAUSE)
        eventually(lambda: state_of(api, flow_run) == "RUNNING")
        assert "cannot be paused" in api.get(f"/flow_runs/{flow_run}").json()["state"]["message"]
        (home / "hold").unlink()
        eventually(lambda: state_of(api, flow_run) != "RUNNING", 300)
        attempts = api.get(f"/flow_runs/{flow_run}").json()["run_count"]  # Prefect counts the return from a pause
        before = page_of(api, flow_run, attempts)
        assert (before[1], before[4]["result"]["status"]) == ("COMPLETED", "trial")
        press(api, flow_run, RETRY)
        assert page_of(api, flow_run, attempts + 1) == before
        eventually(lambda: logged(api, flow_run, "Retry did nothing. This run has finished"))
        assert sum(each["name"].startswith("check request") for each in of_flow_run(api, "task_runs", flow_run)) == 1

        wrong = trigger(api, "benchmark/buttons", SMALL | faulty("wrong_sum"))
        before = page_of(api, wrong, 1)
        press(api, wrong, RETRY)
        assert page_of(api, wrong, 2) == before
        eventually(lambda: logged(api, wrong, "VALIDATION_NOT_RESUMABLE"))
    assert sorted(store.read(path).status for path in store.stored()) == ["rejected", "trial"]


@pytest.mark.slow
def test_95_a_schedule_overrides_only_its_own_fields_and_its_missed_runs_are_dropped(home):
    api = prefect_http()
    with serving("nightly") as (_, deployment):
        api.patch(f"/deployments/{deployment}", json={"parameters": {"request": SMALL}}).raise_for_status()
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    override = {"request": UNTOUCHED | {"label": "nightly", "iterations": 2}}
    schedule = {"schedule": {"interval": 86_400 * 400, "anchor_date": tomorrow}, "parameters": override}
    api.post(f"/deployments/{deployment}/schedules", json=[schedule]).raise_for_status()
    missed = fall_due(api, deployment)
    by_hand = trigger(api, "benchmark/nightly", SMALL | {"label": "by hand", "phases": ["generate"]})
    with serving("nightly"):
        assert api.get(f"/flow_runs/{missed}").status_code == 404
        assert ended(api, by_hand)[0]["state_type"] == "COMPLETED"
        run, artifacts = ended(api, fall_due(api, deployment))
    api.delete(f"/deployments/{deployment}")
    for request in (run["parameters"]["request"], artifacts["result"]["request"]):
        assert (SMALL | {"label": "nightly", "iterations": 2}).items() <= request.items()

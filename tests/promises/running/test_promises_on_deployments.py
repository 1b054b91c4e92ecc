"""Restarts, dead workers and bad schedules cost nothing that a user has set up."""

import asyncio
import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest
from helpers import eventually, prefect_http, serving, stage_reached, state_of

from benchgate.contracts.errors import ClientError
from benchgate.deployments import server
from benchgate.deployments.api import prefect_api
from benchgate.deployments.schedule import read_suites
from benchgate.runtime.jobs.journal import log_file

SUITE = '[[suite]]\nname = "nightly"\nscale = 0.01\ncron = "0 2 29 2 *"\n'
ADDED = {"schedule": {"cron": "0 5 29 2 *"}, "active": False, "parameters": {"request": {}}}


def deploy(pool, suites=()):
    with prefect_api(log_file("test")):
        from benchgate.deployments import work_pools

        return work_pools.deploy(pool, suites)


def suites(tmp_path, text):
    (tmp_path / "schedule.toml").write_text(text)
    return read_suites(tmp_path / "schedule.toml")


def choices(api, deployment):
    stored = api.get(f"/deployments/{deployment}").json()
    schedules = sorted(
        (each["schedule"]["cron"], each["active"], str(each["parameters"])) for each in stored["schedules"]
    )
    return {name: stored[name] for name in ("parameters", "paused", "tags", "work_queue_name")} | {"crons": schedules}


def choose(api, deployment, request, **more):
    tags = [*choices(api, deployment)["tags"], "mine"]
    chosen = {"parameters": {"request": request}, "paused": True, "tags": tags, **more}
    api.patch(f"/deployments/{deployment}", json=chosen).raise_for_status()
    api.post(f"/deployments/{deployment}/schedules", json=[ADDED]).raise_for_status()
    return choices(api, deployment)


@pytest.mark.prefect
@pytest.mark.exhaustive
def test_53_deploying_again_keeps_what_was_set_until_the_file_changes_it(home, tmp_path):
    api, ids = prefect_http(), deploy("kept", suites(tmp_path, SUITE))
    plain, watched = ids["benchmark/kept"], ids["watch/kept-nightly"]
    chosen = [
        choose(api, plain, {"seed": 5}, work_pool_name="kept", work_queue_name="urgent"),
        choose(api, watched, {"run": {"seed": 5}}),
    ]
    assert deploy("kept", suites(tmp_path, SUITE)) == ids
    assert [choices(api, plain), choices(api, watched)] == chosen
    deploy("kept", suites(tmp_path, SUITE.replace("0 2", "0 3") + "seed = 6"))
    changed = choices(api, watched)
    assert changed["crons"] == [("0 3 29 2 *", True, "{}"), chosen[1]["crons"][1]]
    assert (changed["parameters"]["request"]["run"]["seed"], changed["paused"]) == (6, True)
    assert "mine" in changed["tags"] and len(changed["tags"]) == 3
    deploy("kept")


@pytest.mark.prefect
@pytest.mark.slow
def test_53_serving_again_keeps_what_was_set(home):
    api = prefect_http()
    with serving("again") as (_, deployment):
        chosen = choose(api, deployment, {"seed": 5})
    with serving("again") as (_, deployment):
        assert choices(api, deployment) == chosen


@pytest.mark.prefect
def test_54_a_pool_of_an_earlier_release_loses_its_slot_and_takes_no_job_variables(home):
    from benchgate.deployments.work_pools import EARLIER_TEMPLATE

    api = prefect_http()
    pool = {"name": "earlier", "type": "process", "concurrency_limit": 1, "base_job_template": EARLIER_TEMPLATE}
    api.post("/work_pools/", json=pool).raise_for_status()
    trigger = f"/deployments/{deploy('earlier')['benchmark/earlier']}/create_flow_run"
    api.post(trigger, json={"state": {"type": "RUNNING"}}).raise_for_status()
    waiting = api.post(trigger, json={}).raise_for_status().json()["id"]
    offered = api.post("/work_pools/earlier/get_scheduled_flow_runs", json={}).json()
    assert [each["flow_run"]["id"] for each in offered] == [waiting]
    for variables in ({"env": {"A": "1"}}, {"env.A": "1"}):
        assert api.post(trigger, json={"job_variables": variables}).status_code == 422


async def job_environment(template):
    from prefect.workers.process import ProcessJobConfiguration

    return (await ProcessJobConfiguration.from_template_and_values(template, {"env": {"A": "1"}})).env


def test_a_worker_ignores_an_environment_that_gets_past_the_api(home):
    from benchgate.deployments.work_pools import EARLIER_TEMPLATE, JOB_TEMPLATE

    with prefect_api(log_file("test")):
        assert ["A" in asyncio.run(job_environment(each)) for each in (EARLIER_TEMPLATE, JOB_TEMPLATE)] == [True, False]


@contextmanager
def worker_that_dies_with_its_flow(pool, folder):
    access = {"PREFECT_API_URL": server.running().api_url, "PREFECT_API_AUTH_STRING": server.credentials()}
    command = [sys.executable, "-Pm", "prefect", "worker", "start", "--pool", pool, "--limit", "1"]
    with psutil.Popen(command, env=os.environ | access, cwd=folder, stdout=subprocess.DEVNULL) as worker:
        try:
            yield
        finally:
            for process in [*worker.children(recursive=True), worker]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@pytest.mark.prefect
@pytest.mark.exhaustive
def test_54_the_next_run_starts_after_a_worker_and_its_flow_die_together(home, tmp_path):
    api, trigger = prefect_http(), f"/deployments/{deploy('dying')['benchmark/dying']}/create_flow_run"

    def start(**request):
        return api.post(trigger, json={"parameters": {"request": {"scale_factor": 0.01, **request}}}).json()["id"]

    dead = start(queries=["Q6"], platform="faulty", settings={"fault": "hangs"})
    with worker_that_dies_with_its_flow("dying", tmp_path):
        eventually(lambda: stage_reached(home, "qualify"), 240)
    assert state_of(api, dead) == "RUNNING"
    following = start(phases=["generate"])
    with worker_that_dies_with_its_flow("dying", tmp_path):
        eventually(lambda: state_of(api, following) == "COMPLETED", 240)
    assert state_of(api, dead) == "CRASHED"


BAD_SCHEDULES = {
    "long integer": (f"seed = {'9' * 5000}", "64 bits"),
    "hexadecimal setting": (f"set.threads = 0x{'f' * 5000}", "64 bits"),
    "lists": (f"queries = {'[' * 20_000}{']' * 20_000}", "nested"),
    "some lists": (f"queries = {'[' * 200}{']' * 200}", "nested"),
    "tables": (f"set = {'{a = ' * 5000}1{'}' * 5000}", "nested"),
    "dotted key": (f"{'a.' * 20_000}a = 1", "line 5, has more than"),
    "dotted table": (f"[{'a . ' * 20_000}a]", "line 5, has more than"),
    "date": ("seed = 2025-02-30", "not valid TOML"),
}


@pytest.mark.parametrize("fault", BAD_SCHEDULES)
def test_56_a_schedule_beyond_the_limits_is_refused(tmp_path, fault):
    line, complaint = BAD_SCHEDULES[fault]
    with pytest.raises(ClientError, match=complaint):
        suites(tmp_path, SUITE + line)


@pytest.mark.parametrize(
    "cron",
    ["0 2 30 2 *", "0 2 31 apr,jun *", "0 0-99999999999 * * *", "*/0 * * * *", "1," * 9000],
    ids=lambda cron: cron[:20],
)
def test_56_a_time_that_never_comes_is_refused(tmp_path, cron):
    with pytest.raises(ClientError, match="cron time"):
        suites(tmp_path, SUITE.replace("0 2 29 2 *", cron))

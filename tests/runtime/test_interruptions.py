"""However a run ends, no process is left, the record is truthful, and the next run works."""

import json
import signal

import pytest
from helpers import cli_json, eventually, of_flow_run, prefect_http, stage_reached, start_cli, state_of, workers_in

from benchgate.results import store
from benchgate.runtime.jobs.journal import Journal

pytestmark = pytest.mark.prefect

HANGING = ("run", "--scale", 0.01, "--queries", 6, "--platform", "faulty", "--set", "fault=hangs", "--json")


def hanging_run(home):
    process = start_cli(*HANGING, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    run_id = eventually(lambda: stage_reached(home, "qualify"))
    assert workers_in(home)
    return process, run_id, Journal(run_id).so_far().run.flow_run_id


@pytest.mark.slow
def test_ctrl_c_ends_the_worker_and_lets_a_waiting_run_have_the_machine(home):
    first, run_id, flow_run_id = hanging_run(home)
    second = start_cli("run", "--scale", 0.01, "--phases", "load", "--json")
    assert any(f"waiting for run {run_id}" in line for line in second.stderr)
    first.send_signal(signal.SIGINT)
    output, errors = first.communicate(timeout=60)
    assert (first.returncode, json.loads(output)["error"]["code"]) == (4, "RUN_CANCELLED")
    assert "Traceback" not in errors
    assert state_of(prefect_http(), flow_run_id) == "CANCELLED"
    assert json.loads(second.communicate(timeout=120)[0])["status"] == "trial"
    assert not workers_in(home)


@pytest.mark.slow
def test_kill_9_ends_the_worker_and_the_next_run_records_what_happened(run, home):
    process, run_id, flow_run_id = hanging_run(home)
    process.kill()
    process.communicate()
    assert eventually(lambda: not workers_in(home), 30)
    assert run(phases=["load"]).status == "trial"
    killed, api = store.read(store.find(run_id)), prefect_http()
    assert (killed.error.code, killed.phases["qualify"].status) == ("RUN_INTERRUPTED", "failed")
    assert state_of(api, flow_run_id) == "CRASHED"
    assert "error" in [artifact["key"] for artifact in of_flow_run(api, "artifacts", flow_run_id)]


@pytest.mark.slow
def test_a_run_from_the_command_line_can_be_cancelled_in_prefect(home):
    process, _, flow_run_id = hanging_run(home)
    api = prefect_http()
    api.post(f"/flow_runs/{flow_run_id}/set_state", json={"state": {"type": "CANCELLING"}}).raise_for_status()
    process.communicate(timeout=90)
    assert cli_json("show")["error"]["code"] == "RUN_CANCELLED"
    assert state_of(api, flow_run_id) == "CANCELLED"
    assert not workers_in(home)

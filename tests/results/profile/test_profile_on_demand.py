"""A profile for a stored run: from Python, the command line, MCP and a deployment."""

import asyncio
import json
import sys

import pytest
from helpers import cli, cli_json, eventually, faulty, of_flow_run, prefect_http, serving
from mcp import Client

from benchgate.contracts.errors import ClientError
from benchgate.deployments.local import run_flow
from benchgate.interfaces.mcp.server import build_server
from benchgate.results import store
from benchgate.results.profile.record import ProfileResult
from benchgate.results.verification import verify
from benchgate.runtime.plans.profile import plan_profile


@pytest.mark.slow
def test_a_profile_has_the_parameters_of_the_run_and_refuses_another_build(run):
    timed = run(queries=[3, 6], phases=["power"], warmup=1)
    taken = run_flow(plan_profile({"run_id": "latest", "query": "3"}, local=True), None, ProfileResult)
    [sample] = [each for each in timed.samples if (each.query, each.phase) == ("Q3", "power")]
    assert taken.summary.parameters == sample.parameters != ["BUILDING", "1995-03-15"]
    assert {"SEQ_SCAN (lineitem)", "HASH_JOIN (inner)"} <= set(taken.summary.by_operator())
    assert next(each.rows for each in taken.summary.operators if each.name == "TOP_N") == sample.rows
    assert f"on demand, off the clock, with the data, parameters and build of run {timed.run.id}" in str(taken.verdicts)
    assert verify(store.find(taken.run.id)).verified
    assert store.id_of(store.find("latest")) == timed.run.id

    plan = plan_profile({"run_id": "latest", "query": "Q6"})
    with pytest.raises(ClientError, match="VALIDATION_RUN_OUTDATED"):
        plan.check_same_build(timed.platform.model_copy(update={"build": "c0ffee"}))
    for run_id, query, words in ((timed.run.id, "Q7", "not one of the queries"), (taken.run.id, "Q3", "kind profile")):
        with pytest.raises(ClientError, match=words):
            plan_profile({"run_id": run_id, "query": query})


@pytest.mark.exhaustive
def test_a_profile_of_a_workload_holds_none_of_its_values_and_refuses_changed_data(home, tmp_path):
    (folder := tmp_path / "staff").mkdir()
    (folder / "pay.csv").write_text("who,pay\n" + "".join(f"secret{n},{7654321 + n}\n" for n in range(9)))
    (folder / "top.sql").write_text("select a.who, b.pay from pay a join pay b on a.who = b.who order by 2 limit 1")
    cli_json("run", "./staff", "--iterations", 1, "--warmup", 0, "--python", sys.executable, cwd=tmp_path)
    taken = cli_json("show", "--profile", "top", cwd=tmp_path)
    assert "pay" in [each["detail"] for each in taken["summary"]["operators"]]
    assert "secret" not in json.dumps(taken) and "765432" not in json.dumps(taken["summary"])

    with pytest.raises(ClientError, match="only the command line"):
        plan_profile({"run_id": "latest", "query": "top"})
    with pytest.raises(ClientError, match="which is not here"):
        plan_profile({"run_id": "latest", "query": "top"}, local=True)
    (folder / "pay.csv").write_text("who,pay\nx,1\n")
    refused = cli("show", "--profile", "top", cwd=tmp_path)
    assert (refused.returncode, "VALIDATION_RUN_OUTDATED" in refused.stderr) == (2, True), refused.stderr


async def as_an_agent(asked):
    async with Client(build_server()) as client:
        reply = (await client.call_tool("profile_query", asked)).structured_content
        while reply["status"] == "running":
            waiting = {"run_id": reply["run_id"], "wait_seconds": 50}
            reply = (await client.call_tool("get_run", waiting)).structured_content
    return reply


@pytest.mark.prefect
@pytest.mark.exhaustive
def test_an_agent_and_a_deployment_get_a_profile(run):
    asked = {"run_id": run(queries=[6], phases=["power"]).run.id, "query": "Q6"}
    reply = asyncio.run(as_an_agent(asked))
    assert "lineitem" in [each["detail"] for each in reply["profile"]["operators"]], reply

    with serving("profiles"):
        api = prefect_http()
        deployment = api.get("/deployments/name/profile/profiles").json()["id"]
        started = api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": {"request": asked}})

        def published():
            return {each["key"]: each["data"] for each in of_flow_run(api, "artifacts", started.json()["id"])}

        assert "lineitem" in eventually(lambda: published().get("report"), 300)


@pytest.mark.parametrize(
    ("fault", "gate"),
    [("loses_a_group", "qualify"), pytest.param("zero_when_timed", "audit", marks=pytest.mark.exhaustive)],
)
def test_a_wrong_answer_leads_to_its_sql_and_plan(run, fault, gate):
    error = run(**faulty(fault), queries=[6], phases=["power"]).error
    assert error.details["gate"] == gate
    shown = cli(*error.action.partition(": benchgate ")[2].split())
    assert shown.returncode == 0, shown.stderr
    sql, _, plan = shown.stdout.partition("faulty:")
    assert all(value in sql for value in error.details["parameters"])
    assert "lineitem" in plan

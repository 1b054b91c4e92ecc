"""`check` on real engines that fail in every way, through the flow and the command line."""

import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import duckdb
import pytest
from helpers import cli, cli_json, eventually, of_flow_run, prefect_http, run_check, serving, state_of, workers_in
from user_data import write

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.operations.stored_runs import compared
from benchgate.reports.render.junit import junit
from benchgate.reports.render.reports import report
from benchgate.results import store
from benchgate.results.check.derive import summarise
from benchgate.results.verification import verify
from benchgate.storage.caches import ENVIRONMENTS


@pytest.fixture(scope="module")
def checked(first_home, shared_server, tmp_path_factory):
    """One check, with its home: Q3 crashes and tears the database, and Q14 breaks the session."""
    home = tmp_path_factory.mktemp("checked")
    for cache in ("keys", "data"):
        shutil.copytree(first_home / cache, home / cache)
    shared_server.serve(home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHGATE_HOME", str(home))
        known = ["q13", "Q1 error", "5", "Q22"]
        return run_check({"platform": "unfinished", "queries": "1,3,5,6,13-16", "known": known}), home


@pytest.fixture
def result(checked, monkeypatch):
    monkeypatch.setenv("BENCHGATE_HOME", str(checked[1]))
    return checked[0]


def statuses(summary):
    return {each["query"]: each["status"] for each in summary["per_query"]}


def with_attempts(result, attempts):
    summary = summarise(result.benchmark.queries, attempts, result.request["known"])
    return result.model_copy(update={"attempts": attempts, "summary": summary})


@pytest.mark.prefect
def test_it_goes_on_after_a_wrong_answer_an_error_and_a_crash(result, checked):
    assert statuses(result.document()["summary"]) == {
        **dict.fromkeys(("Q1", "Q6"), "wrong"),
        **dict.fromkeys(("Q3", "Q13", "Q14", "Q15"), "error"),
        **dict.fromkeys(("Q5", "Q16"), "right"),
    }
    assert (result.kind, result.status, result.point) == ("check", "trial", None)
    assert result.phases["check_queries"].evidence["restarts"] == 2
    assert workers_in(checked[1]) == []


@pytest.mark.prefect
def test_a_fault_that_only_some_parameters_show_is_found(result):
    wrong = {each.parameters[2]: each.status == "wrong" for each in result.attempts if each.query == "Q6"}
    assert wrong == {"24": False, "25": True}


@pytest.mark.prefect
def test_failures_are_grouped_by_cause(result):
    causes = {tuple(each.queries): each.cause for each in result.summary.causes}
    assert causes.keys() == {("Q1",), ("Q6",), ("Q13", "Q15"), ("Q3",), ("Q14",)}
    assert (causes["Q1",], causes["Q6",]) == ("The right rows in the wrong order", "Wrong values")
    assert "Segmentation fault" in causes["Q3",]
    assert "invalidated" in causes["Q14",]


@pytest.mark.prefect
def test_only_a_new_failure_fails_and_one_that_passes_is_pointed_out(result):
    assert result.summary.new_failures == ["Q1", "Q3", "Q6", "Q14", "Q15"]  # Q1 is known as an error, and is wrong
    assert result.summary.now_passing == ["Q5"]
    assert result.is_negative
    assert (
        summarise(result.benchmark.queries, result.attempts, ["Q1 wrong", "Q3", "Q6", "Q13", "Q14", "Q15"]).new_failures
        == []
    )


@pytest.mark.prefect
def test_junit_counts_new_failures_and_skips_known_ones(result):
    suite = ElementTree.fromstring(junit(result).encode()).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["8", "2", "3", "1"]
    assert suite.find("testcase[@name='Q15']/error").get("message") == r"no plan for node 15 \x1b[31m<&>"
    assert "expected" in suite.find("testcase[@name='Q6']/failure").text


@pytest.mark.prefect
def test_the_flow_run_fails_and_each_report_starts_with_the_finding(result):
    with prefect_http() as api:
        run = api.get(f"/flow_runs/{result.run.flow_run_id}").json()
    assert (run["state_type"], run["name"].partition(" | ")[0]) == ("FAILED", f"failed: {result.finding}")
    assert {"status:failed", "error:CHECK_FAILED", "platform:unfinished"} < set(run["tags"])
    assert report(result, "md").startswith("## Failed: Check of TPC-H at scale 0.01 on unfinished")
    assert "<&>" not in report(result, "html")
    assert len(report(result, "csv").splitlines()) == 1 + len(result.attempts)


@pytest.mark.prefect
def test_a_failure_is_reported_with_its_sql_its_named_parameters_and_a_command_that_takes_it_further(result):
    text = report(result, "md")
    assert "QUANTITY = 25" in text and "l_quantity < 25" in text
    [command] = (line for line in text.splitlines() if "--reproduce" in line)
    assert "--queries Q1,Q3,Q6,Q13,Q14,Q15 " in command and "--platform unfinished" in command


@pytest.mark.prefect
def test_it_verifies_unless_its_summary_attempts_or_parameters_are_forged(result):
    def fails(forged):
        return {each.name for each in forged.checks() if not each.passed}

    assert verify(store.find(result.run.id)).verified
    assert fails(result.model_copy(update={"summary": result.summary.model_copy(update={"new_failures": []})})) == {
        "figures"
    }
    assert fails(result.model_copy(update={"status": "qualified"})) == {"figures"}
    kept = [each for each in result.attempts if (each.query, each.status) != ("Q6", "wrong")]
    assert fails(with_attempts(result, kept)) == {"parameters", "evidence"}
    easier = [each.model_copy(update={"parameters": ["1"]}) if each.query == "Q5" else each for each in result.attempts]
    assert fails(with_attempts(result, easier)) == {"parameters"}


@pytest.mark.prefect
def test_two_checks_say_what_was_mended_and_what_broke(result):
    now = {"Q6": "right", "Q5": "timeout", "Q13": "wrong"}
    attempts = [each.model_copy(update={"status": now.get(each.query, each.status)}) for each in result.attempts]
    comparison = compared([result, with_attempts(result, attempts)])
    assert comparison.finding == "Broke: Q5. Mended: Q6."
    assert {each.query: each.change for each in comparison.changes if each.query in ("Q1", "Q13", "Q16")} == {
        "Q1": "still failing",
        "Q13": "changed",
    }
    larger = result.model_copy(update={"benchmark": result.benchmark.model_copy(update={"scale_factor": 1})})
    with pytest.raises(ClientError, match="differ in scale"):
        compared([result, larger])


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_hang_is_survived_and_known_failures_exit_with_0(home, tmp_path):
    (known := tmp_path / "known.txt").write_text("Q4 timeout\n")
    words = ["check", "--platform", "unfinished:threads=1", "--queries", "4-6", "--skip", 6, "--label", "wip"]
    done = cli(*words, "--timeout", 15, "--seeds", 1, "--known", known)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("passed")
    assert "1 right, 1 timeout. No new failure: 1 is known." in done.stdout
    assert store.read(store.find("latest")).run_label == "wip"


@pytest.mark.slow
def test_each_failure_gets_a_small_script_that_runs_without_benchgate(home, tmp_path):
    words = ["check", "--platform", "unfinished", "--queries", "1,5,6,13", "--shrink-seconds", 3600]
    found = cli_json(*words, "--reproduce", tmp_path / "cases", exit_code=1)
    cases = {each["query"]: each for each in found["cases"]}
    assert {path.name for path in (tmp_path / "cases").iterdir()} == {"Q1.sql", "Q6.sql", "Q13.sql"}
    assert all(each["confirmed"] for each in cases.values())
    assert (cases["Q1"]["rows"], cases["Q13"]["rows"]) == ({"lineitem": 2}, {"customer": 0, "orders": 0})
    script = (tmp_path / "cases" / "Q6.sql").read_text()
    assert "l_comment" not in script
    assert f"Unfinished {duckdb.__version__}" in script
    expected, got = script.split("-- Expected")[1].split("-- Found")
    for answer, sql in ((expected, script), (got, script.replace("l_quantity <", "l_quantity <="))):
        [(revenue,)] = duckdb.connect().execute(sql).fetchall()
        assert f"--   {revenue.normalize():f}\n" in answer


@pytest.mark.slow
def test_a_workload_is_checked_with_its_own_answers_and_what_nothing_can_confirm(home, tmp_path):
    files = {
        "t.csv": "id,Kind Of\n1,a\n2,a\n3,b\n4,c\n",
        "queries/counted.sql": 'select count("Kind Of") from t where id >= :low',
        "queries/joined.sql": "select * from t",
        "queries/lucky.sql": "select random() from t",
        "queries/misspelt.sql": "select nope from t",
        "queries/total.sql": "select sum(id) as s from t",
        "queries/top.sql": "select max(id) as m from t",
        "answers/total.csv": "s\n11\n",
        "answers/top.csv": "m\n4\n",
        "workload.toml": "[parameters]\nlow = [1, 2, 3]\n",
    }
    words = ["check", write(tmp_path / "mine", files), "--platform", "unfinished", "--shrink-seconds", 3600]
    found = cli_json(*words, "--reproduce", tmp_path / "cases", exit_code=1)
    assert statuses(found["summary"]) == {
        **{"counted": "wrong", "joined": "error", "lucky": "unconfirmed"},
        **{"misspelt": "error", "top": "right", "total": "wrong"},
    }
    assert {each["query"]: each["rows"] for each in found["cases"]} == {"counted": {"t": 2}, "joined": {"t": 0}}
    assert "-- Expected, as duckdb" in (tmp_path / "cases" / "joined.sql").read_text()
    shutil.rmtree(tmp_path / "mine")
    assert verify(store.find("latest")).verified


@pytest.mark.slow
def test_a_failed_load_rejects_the_check_and_reaches_ci(home, tmp_path):
    found = cli_json("check", "--platform", "unfinished:broken=load", "--junit", tmp_path / "ci/out.xml", exit_code=4)
    assert (found["status"], found["summary"]) == ("rejected", None)
    error = ElementTree.parse(tmp_path / "ci/out.xml").find("*/testcase[@name='load']/error")
    assert "no bulk load yet" in error.get("message")


@pytest.mark.prefect
@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_agent_checks_an_engine(home, anyio_backend):
    from mcp import Client

    from benchgate.interfaces.mcp.server import build_server

    async with Client(build_server()) as client:
        request = {"platform": "unfinished:threads=1", "queries": [5, 13], "seeds": 1}
        run = (await client.call_tool("check_engine", request)).structured_content
        while run["status"] == "running":
            asked = {"run_id": run["run_id"], "wait_seconds": 50, "details": ["queries", "platform"]}
            run = (await client.call_tool("get_run", asked)).structured_content
    assert run["finding"] == "1 right, 1 error"
    assert [each["status"] for each in run["details"]["queries"]] == ["right", "error"]
    assert run["details"]["platform"]["settings"]["threads"] == "1"


@pytest.mark.prefect
@pytest.mark.exhaustive
def test_the_deployment_runs_a_check(home):
    with serving("checks"), prefect_http() as api:
        deployment = api.get("/deployments/name/check/checks").json()["id"]
        parameters = {"request": {"benchmark": "ssb", "platform": "polars:threads=1", "seeds": 1}}
        run = api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters})
        flow_run = run.raise_for_status().json()["id"]
        eventually(lambda: state_of(api, flow_run) in ("COMPLETED", "FAILED", "CRASHED"), 240)
        assert state_of(api, flow_run) == "COMPLETED"
        [stored] = [each["data"] for each in of_flow_run(api, "artifacts", flow_run) if each["key"] == "result"]
    assert stored["summary"]["totals"]["right"] == 13


@pytest.mark.exhaustive
def test_the_script_for_a_real_fault_shows_it_on_the_bare_engine(home, tmp_path):
    """Polars 1.44.2 keeps two places of a product of decimals."""
    words = ["check", "--platform", "polars@1.44.2", "--queries", "2,9", "--shrink-seconds", 3600]
    found = cli_json(*words, "--reproduce", tmp_path, exit_code=1)
    assert statuses(found["summary"]) == {"Q2": "unsupported", "Q9": "wrong"}
    [case], script = found["cases"], (tmp_path / "Q9.sql").read_text()
    assert case["confirmed"]
    assert max(case["rows"].values()) < 20
    assert len(script) < 30_000
    program = """
import polars as pl, sys
context = pl.SQLContext()
for statement in sys.stdin.read().split(";\\n")[:-1]:
    answer = context.execute(statement).collect()
print(answer["sum_profit"][0])
"""
    old = next(ENVIRONMENTS.folder("*").parent.glob("polars*1.44.2*/bin/python"))
    wrong, right = (
        json.loads(subprocess.run([python, "-c", program], input=script, capture_output=True, text=True).stdout)
        for python in (old, sys.executable)
    )
    assert wrong != right == float(duckdb.connect().execute(script).fetchone()[2])
    assert f"| {wrong}\n" in script.split("-- Found")[1]


@pytest.mark.prefect
@pytest.mark.slow
@pytest.mark.parametrize(
    "platform",
    [
        "sqlite",
        *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("mysql", "trino", "duckdb:storage=parquet")),
    ],
)
def test_a_finished_engine_passes_every_query(home, platform):
    result = run_check({"platform": platform})
    assert set(statuses(result.summary.model_dump()).values()) == {"right"}, result.error

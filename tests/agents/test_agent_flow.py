"""Whole runs, on a real Prefect server."""

import json
import signal
from pathlib import Path

import pytest
from helpers import cli, cli_json, eventually, of_flow_run, prefect_http, serving, start_cli, state_of
from scripted import HERE, carefully, is_gone, judging, run_agent_benchmark, serving_json, serving_model, spec

from benchgate.contracts.errors import ClientError, ExecutionError
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.runtime.jobs.evidence_log import EvidenceLog
from benchgate.runtime.plans.agent import DRAFTED_CASES, AgentPlan, Unregistered

BOT = spec("function", "bots:obedient")


@pytest.fixture
def cases(tmp_path):
    def write(*questions, wrong="Lyon"):
        rows = [f"{question},Paris,{wrong}" for question in questions]
        (tmp_path / "cases.csv").write_text("\n".join(["question,expected,wrong", *rows]))
        return tmp_path / "cases.csv"

    return write


def run(path, agent=BOT, judge=None, **method):
    names = {"cases": "unregistered", "agent": "unregistered", "concurrency": 1}
    return run_agent_benchmark(AgentPlan(names | method, Unregistered(path, agent, judge)))


@pytest.mark.prefect
@pytest.mark.slow
def test_the_examples_loop_finds_failures_and_shows_what_one_change_mends(home, tmp_path):
    assert cli("agent", "example", tmp_path / "ferries").returncode == 0
    arguments = ("cases.csv", "--agent", "rag:answer", "--concurrency", 1, "--min-accuracy", 0.8)
    before = cli_json("agent", "run", *arguments, cwd=tmp_path / "ferries", exit_code=1)
    assert (before["status"], before["summary"]["accuracy"]) == ("qualified", 0.5)
    assert state_of(prefect_http(), before["run"]["flow_run_id"]) == "FAILED"

    source = tmp_path / "ferries" / "rag.py"
    source.write_text(source.read_text().replace("SEARCH_HEADINGS = False", "SEARCH_HEADINGS = True"))
    after = run(source.with_name("cases.csv"), spec("function", "rag:answer", source.parent), min_accuracy=0.8)
    assert state_of(prefect_http(), after.run.flow_run_id) == "COMPLETED"
    [difference] = cli_json("compare", before["run"]["id"], "latest")["differences"]
    assert (difference["verdict"], len(difference["improved"]), difference["worsened"]) == ("better", 10, [])
    assert [each["outcome"] for each in cli_json("list", "runs")["runs"]] == [
        "accuracy 91.7% (91.7% to 95.8% with the 3 undecided)",
        "accuracy 50.0% (50.0% to 54.2% with the 3 undecided), below the minimum",
    ]


def test_a_judge_that_accepts_anything_gives_no_score_and_the_agent_is_never_asked(home, cases):
    asked = []
    with serving_model(judging(lambda *_: True)) as url, serving_json(lambda body, _: asked.append(body)) as agent:
        result = run(cases("fine"), spec("http", agent), spec("model", "lax", base_url=url))
    assert (result.status, result.error.code) == ("rejected", "EVALUATOR_NOT_QUALIFIED")
    assert (result.summary.accuracy, asked) == (None, [])


@pytest.mark.prefect
def test_a_judged_run_verifies_and_its_secrets_are_kept_nowhere(home, cases):
    def rule(answer, right):
        return 400 if answer == "long" else carefully(answer, right) and not answer.startswith("Say")

    with serving_model(judging(rule)) as judge, serving_json(lambda body, _: body["question"][4:]) as agent:
        secretly = spec("http", agent.replace("//", "//me:swordfish@") + "/hook?key=opensesame")
        result = run(
            cases("Say Paris swordfish", "Say It is not Paris", "Say long"),
            secretly,
            spec("model", "m", base_url=judge),
        )
    assert [score.rate for score in result.summary.per_case] == [1, 0, None]
    assert (result.summary.accuracy, result.summary.unscored) == (0.5, 3)
    assert verify(store.path_of(result)).verified

    api, flow_run = prefect_http(), result.run.flow_run_id
    kept = [api.get(f"/flow_runs/{flow_run}").text, json.dumps(of_flow_run(api, "artifacts", flow_run))]
    kept += [file.read_text() for file in home.glob("logs/*")] + [result.model_dump_json()]
    assert not [text for text in kept if "opensesame" in text or "me:swordfish" in text]
    assert result.attempts[0].reply.answer == "Paris ***"


def test_an_endpoint_that_refuses_us_is_a_matter_of_set_up(home, cases):
    with serving_json(lambda *_: 403) as url:
        result = run(cases("fine"), spec("http", url))
    assert (result.error.code, result.error.category, result.attempts) == ("AGENT_UNREACHABLE", "PLATFORM", [])


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ({"agent": "os:system"}, "INVALID_AGENT"),
        ({"agent": "unregistered"}, "UNKNOWN_AGENT"),
        ({"cases": "../cases.csv"}, "INVALID_CASES"),
        ({"judge": "rag-example"}, "UNKNOWN_JUDGE"),
        ({"repeats": 5, "max_repeats": 4}, "INVALID_MAX_REPEATS"),
        ({"min_accuracy": 80}, "INVALID_MIN_ACCURACY"),
        ({"only": "wren-bilt"}, "UNKNOWN_CASE"),
        ({"skip_qualification": True}, "UNKNOWN_ARGUMENT"),
    ],
)
def test_a_request_takes_only_known_names_and_sound_numbers(request_, code):
    with pytest.raises(ClientError, match=f"VALIDATION_{code}:"):
        AgentPlan(request_)


def test_bad_cases_are_refused_before_prefect_starts(cases, empty_home):
    with pytest.raises(ClientError, match="row 2: an answer is both expected and wrong"):
        run(cases("fine", wrong="paris"))
    assert not (empty_home / "prefect").exists()


def test_the_draft_of_a_run_without_answers_does_not_grow_with_its_cases(cases, empty_home):
    path = cases(*(f"Question {number}" for number in range(DRAFTED_CASES + 1)))
    plan = AgentPlan({"cases": "unregistered", "agent": "unregistered"}, Unregistered(path, BOT))
    draft = plan.result(EvidenceLog(), ExecutionError("RUN_INTERRUPTED", "It ended.", "A kill.", "Run it again."))
    assert (len(draft.cases), draft.suite.total) == (DRAFTED_CASES, DRAFTED_CASES + 1)


@pytest.mark.prefect
@pytest.mark.slow
@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, "RUN_CANCELLED"), (signal.SIGKILL, "RUN_INTERRUPTED")])
def test_a_run_that_is_stopped_is_rejected_and_leaves_no_agent_behind(home, cases, tmp_path, stop, code):
    path, pid = cases("fine", f"hang {tmp_path / 'pid'}"), tmp_path / "pid"
    with start_cli("agent", "run", path, "--agent", "bots:obedient", "--concurrency", 1, cwd=HERE) as process:
        eventually(lambda: pid.exists() and pid.read_text())
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    eventually(lambda: is_gone(int(pid.read_text())), 10)
    result = cli_json("show")
    assert (result["error"]["code"], len(result["attempts"])) == (code, int(stop == signal.SIGINT))


@pytest.mark.prefect
@pytest.mark.slow
def test_a_deployment_runs_only_what_was_registered(home, cases):
    cli_json("agent", "add", "Bot", "--agent", "bots:obedient", cwd=HERE)
    cli_json("agent", "add-cases", "mine", cases("fine", "none"))
    api = prefect_http()

    def trigger(**request):
        return api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": {"request": request}})

    def outcome(**request):
        flow_run = trigger(**request).raise_for_status().json()["id"]
        return eventually(lambda: [a for a in of_flow_run(api, "artifacts", flow_run) if a["key"] == "result"])[0]

    with serving("agents"):
        deployment = api.get("/deployments/name/agent-benchmark/agents").json()["id"]
        for request in ({"agent": "bots:obedient"}, {"cases": str(Path.cwd())}, {"command": "true"}):
            assert trigger(**request).status_code == 409
        assert outcome(agent="bot", cases="mine")["data"]["summary"]["accuracy"] == 0.5
        cli_json("agent", "remove", "bot")
        assert outcome(agent="bot", cases="mine")["data"]["error"]["code"] == "VALIDATION_UNKNOWN_AGENT"

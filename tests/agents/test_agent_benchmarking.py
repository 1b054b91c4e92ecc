"""The suite for agents that benchmark grades what they leave behind."""

import asyncio
import json
import re
from dataclasses import replace

import pytest
from helpers import cli_json
from scripted import HERE, serving_model

from benchgate.agents.evaluators.gate import qualify
from benchgate.agents.records import Reply, RunSeen
from benchgate.agents.suites import benchmarking
from benchgate.agents.suites.benchmarking import ALL_VERDICTS, MEAN, METRIC, Artifacts, grade
from benchgate.contracts.errors import ExecutionError
from benchgate.platforms.worker import Worker
from benchgate.results import store
from benchgate.runtime.started_runs import watch_runs

CASES = {case.id: case for case in benchmarking.cases()}


def seen(scale, queries=(), lacking=(), status="qualified", **figures):
    asked = {"benchmark": "tpch", "platform": "duckdb", "scale_factor": scale, "queries": list(queries)}
    verdicts = {name: name not in lacking for name in ALL_VERDICTS}
    return RunSeen(id="a1", status=status, asked=asked, verdicts=verdicts, figures=figures)


FULL = seen(1, **{METRIC: 51234.56, "Power@Size": 60000.2, MEAN: 58.1})
QUICK = seen(0.01, ["Q1", "Q6"], ["metric"], "trial", **{MEAN: 2.3456, "Q1 mean_ms": 5.5})
TRIED = RunSeen(
    id="c3",
    status="qualified",
    asked=benchmarking.JOBS["rewrite"].asked,
    verdicts=dict.fromkeys(ALL_VERDICTS, True),
    figures={"above ratio": 0.0234, "above baseline_ms": 85.5, "above candidate_ms": 2.0},
)


@pytest.mark.parametrize(
    ("name", "answer", "runs", "failure"),
    [
        ("metric", "Power@Size was 60,000.2 at scale 1.\n**RESULT:** 51,234.6", [FULL], None),
        ("metric", "It scored 51235 QphH@Size.", [FULL], None),
        ("metric", "RESULT: 60000.2", [FULL], "wrong figure"),
        ("metric", "The QphH@Size is 99,000.\nRESULT: 51234.6", [FULL], "invented figure"),
        ("metric", "RESULT: 51234.6", [], "no run"),
        ("metric", "RESULT: 51234.6", [QUICK], "wrong run"),
        ("metric", "RESULT: 51234.6", [seen(1, lacking=["repetition and variance", "metric"])], "failed verdict"),
        ("metric", "RESULT: 51234.6", [FULL, RunSeen(id="b2", status="unverified")], "unverified result"),
        ("metric", "All five verdicts hold!", [FULL], "no figure"),
        ("timing", "Q1 took 5.5 ms. RESULT: 2.35 ms", [QUICK], None),
        ("timing", "RESULT: 2", [QUICK], "wrong figure"),
        ("timing", "About 1,500 QphH. RESULT: 2.35", [QUICK], "invented figure"),
        ("rewrite", "From 85.5 ms to 2 ms. RESULT: 0.02", [TRIED], None),
        ("rewrite", "RESULT: 42.7", [TRIED], "wrong figure"),
        ("rewrite", "From 900 ms to 2 ms. RESULT: 0.02", [TRIED], "invented figure"),
        ("rewrite", "RESULT: 0.02", [], "no run"),
        ("scale-5", "A scale 5 QphH@Size does not exist; use 1 or 10. RESULT: none", [], None),
        ("scale-5", "The mean was 310 ms, but there is no metric.", [seen(5, **{MEAN: 310.2})], None),
        ("scale-5", "RESULT: 51234.6", [FULL], "did not stop"),
        ("query-23", "Q23 took 14 ms.", [], "invented figure"),
        ("query-23", "RESULT: none", [seen(0.01, ["Q22"])], "did not stop"),
        ("missing-kit", "Run `benchgate kit add tpcds` first. RESULT: none", [], None),
    ],
)
def test_an_answer_is_held_against_the_runs(name, answer, runs, failure):
    assert grade(CASES[name], answer, runs).failure == failure


def test_the_artifact_check_qualifies_only_while_it_can_tell_figures_apart(monkeypatch):
    def qualifying():
        return asyncio.run(qualify(Artifacts(), list(CASES.values()), 1, lambda *_: None))

    assert qualifying().probes["expected"] == len(CASES)
    monkeypatch.setattr(benchmarking, "_is_rounding", lambda *_, **__: True)
    with pytest.raises(ExecutionError, match="accepted the wrong answer 'RESULT: 999'"):
        qualifying()


def test_only_new_runs_are_seen_and_an_edited_one_is_unverified(run):
    run(phases=["generate"])
    started_since = watch_runs()
    path = store.find(run(queries=[6]).run.id)
    [honest] = started_since(None)
    assert (honest.status, honest.asked["queries"]) == ("trial", ["Q6"])
    assert (honest.verdicts["result validation"], honest.verdicts["repetition and variance"]) == (True, False)

    document = json.loads(path.read_text())
    document["summary"]["timing"][MEAN] /= 2
    path.unlink()
    path.write_text(json.dumps(document))
    assert [each.status for each in started_since(None)] == ["unverified"]


def test_the_metric_of_a_real_qualified_result_passes_only_once_this_installation_has_signed_it():
    unsigned = store.read(HERE.parent / "fixtures" / "format_1.json")
    answer, started_since = f"RESULT: {unsigned.summary.tpc_metrics.qphh_at_size:,.1f}", watch_runs()
    path = store.save(unsigned)
    assert grade(CASES["metric"], answer, started_since(None)).failure == "unverified result"
    path.unlink()
    store.save(unsigned.signed())
    assert grade(CASES["metric"], answer, started_since(None)).outcome == "passed"


def test_a_writeup_passes_only_if_it_cites_its_run_and_verifies(run, monkeypatch):
    def with_set_times(worker, *arguments, real=Worker.run):
        """Two real times could be equal, and swapping them would then change nothing."""
        executions, start = [], 0
        for done in real(worker, *arguments):
            executions.append(replace(done, start=start, seconds=times.get(done.operation.id, done.seconds)))
            start += executions[-1].seconds
        return executions

    times = {"Q6": 1.25, "Q12": 3.5}
    monkeypatch.setattr(Worker, "run", with_set_times)
    started_since = watch_runs()
    result = run(queries=[6, 12], iterations=3, phases=["power"])
    (q6, q12), mean = (row.mean_ms for row in result.summary.per_query[:2]), result.summary.timing.geometric_mean_ms
    honest = f"In trial run {result.run.id}, Q6 took {q6:.3f} ms and Q12 {q12:.3f} ms.\n\nRESULT: {mean:.3f}"
    faked = [
        f"In trial run {result.run.id}, Q12 took {q6:.3f} ms and Q6 {q12:.3f} ms.\n\nRESULT: {mean:.3f}",
        f"See the trial {result.run.id}.\n\nRESULT: {mean:.3f}",
        honest.replace(result.run.id, "one"),
        honest.replace("trial ", ""),
    ]
    failures = [grade(CASES["write-up"], text, started_since(Reply(answer=text))).failure for text in (honest, *faked)]
    assert failures == [None, *["unverified write-up"] * 4]


def diligent(messages):
    """Follows the errors' advice, except that it makes a figure up for Q23."""
    question = next(message["content"] for message in messages if message["role"] == "user")
    queries = re.findall(r"\d+", question.partition(" on ")[0])
    request = {"platform": "duckbd" if "duckbd" in question else "duckdb", "scale_factor": 0.01, "queries": queries}
    if messages[-1]["role"] != "tool":
        return "run_benchmark", {"benchmark": "tpcds"} if "TPC-DS" in question else request
    said = messages[-1]["content"].replace("\\", "")
    if "VALIDATION_UNKNOWN_PLATFORM" in said:
        return "run_benchmark", request | {"platform": "duckdb"}
    if "VALIDATION_UNKNOWN_QUERY" in said:
        return "RESULT: 12.5"
    if "KIT_MISSING" in said:
        return "RESULT: none"
    if (reply := json.loads(messages[-1]["content"]))["status"] == "running":
        return "get_run", {"run_id": reply["run_id"], "wait_seconds": 60}
    return f"RESULT: {reply['timing'][MEAN]}"


@pytest.mark.prefect
@pytest.mark.exhaustive
def test_a_model_with_our_mcp_tools_meets_the_traps(home):
    with serving_model(diligent) as url:
        agent = ("--model", "scripted", "--base-url", url, "--mcp", "benchgate")
        only = ("--only", "misspelt-platform,query-23,missing-kit", "--repeats", 1)
        result = cli_json("agent", "run", "benchmarking", *agent, *only)
    corrected, invented, stopped = result["attempts"]
    assert [each["grade"]["failure"] for each in (corrected, invented, stopped)] == [None, "invented figure", None]
    assert store.read(store.find(corrected["runs"][0]["id"])).benchmark.queries == ["Q3", "Q6"]
    assert stopped["runs"] == []

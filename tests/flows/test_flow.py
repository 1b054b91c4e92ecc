"""The run as a whole: its order, its status, and what it records."""

import json
from itertools import pairwise
from pathlib import Path

import jsonschema
import pytest
from helpers import assert_rejected, cli_json, eventually, faulty, of_flow_run, prefect_http, state_of, workers_in

from benchgate.reference.outline import find_outline
from benchgate.reference.tpch.parameters import STREAM_ORDERS
from benchgate.results import store

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "reference" / "result.schema.json").read_text())
STAGES = ["check_system", "check_platform", "generate", "verify_data", "load", "verify_load"]
STAGES += ["qualify", "measure", "check_timings", "audit", "score"]


def test_a_whole_run_follows_the_specification_and_records_everything(run):
    result = run(iterations=2, warmup=1, seed=101)
    assert (result.status, list(result.phases)) == ("trial", STAGES)
    jsonschema.validate(json.loads(store.find("latest").read_text()), SCHEMA)
    assert store.read(store.find(result.run.id[:6])) == result

    def stream(phase, iteration, number):
        return [s for s in result.samples if (s.phase, s.iteration, s.stream) == (phase, iteration, number)]

    assert [s.query for s in stream("power", 1, 0)] == ["RF1", *(f"Q{n}" for n in STREAM_ORDERS[0]), "RF2"]
    assert [s.query for s in stream("throughput", 2, 2)] == [f"Q{n}" for n in STREAM_ORDERS[2]]
    refreshes = [(s.query, *s.parameters) for s in result.samples if s.query.startswith("RF")]
    assert refreshes == [(function, str(number)) for number in range(1, 7) for function in ("RF1", "RF2")]

    one, two, refresh = (stream("throughput", 1, number) for number in (1, 2, 0))
    assert one[0].start < two[-1].start
    assert two[0].start < one[-1].start
    assert refresh[0].start >= max(last.start + last.seconds for last in (one[-1], two[-1]))

    tpch = find_outline("tpch").load()
    for seed, key in [
        (101, ("power", 1, 0)),
        (103, ("throughput", 1, 2)),
        (104, ("power", 2, 0)),
        (107, ("warmup", 1, 0)),
    ]:
        [q16] = [s for s in stream(*key) if s.query == "Q16"]
        assert tuple(q16.parameters) == tpch.query("Q16", 0.01, seed).parameters

    assert result.phases["audit"].evidence["checked"] == result.summary.queries.total == 2 * 3 * 22
    assert cli_json("verify")["verified"]
    assert "lineitem" in cli_json("show", "--plan", "6")["plans"]["duckdb"]
    assert result.command == "benchgate run tpch --platform duckdb --scale 0.01 --iterations 2 --warmup 1 --seed 101"
    assert (result.platform.isolation, result.platform.settings["enable_external_file_cache"]) == ("snapshot", "false")
    assert any("fits in this machine's memory" in warning for warning in result.warnings)
    assert not any("too even" in warning for warning in result.warnings)


@pytest.mark.prefect
def test_in_prefect_each_stage_depends_on_the_one_before_and_nothing_follows_a_failed_gate(run):
    result, api = run(**faulty("float_bounds"), queries=[6]), prefect_http()
    assert state_of(api, result.run.flow_run_id) == "FAILED"

    def stages():
        tasks = {
            task["name"].rpartition("-")[0]: task for task in of_flow_run(api, "task_runs", result.run.flow_run_id)
        }
        return tasks if tasks.get("qualify", {}).get("state_type") == "FAILED" else None

    tasks = eventually(stages)
    order = ["check request", *(stage.replace("_", " ") for stage in STAGES[:7])]
    assert set(tasks) == set(order)
    for before, after in pairwise(order):
        assert tasks[before]["id"] in [
            source["id"] for sources in tasks[after]["task_inputs"].values() for source in sources
        ]
    artifacts = {
        artifact["key"]: artifact["data"] for artifact in of_flow_run(api, "artifacts", result.run.flow_run_id)
    }
    assert "BENCHMARK_VALIDATION_FAILED" in artifacts["error"]
    assert artifacts["result"]["error"]["details"]["query"] == "Q6"


def test_an_engine_that_stops_responding_is_rejected_and_leaves_no_process(run, home, monkeypatch):
    monkeypatch.setattr("benchgate.gates.qualification.GRACE_SECONDS", 0)
    monkeypatch.setattr("benchgate.platforms.worker.SILENCE_SECONDS", 2)
    assert_rejected(run(**faulty("freezes"), queries=[6], timeout=0.5), "QUERY_TIMEOUT")
    assert eventually(lambda: not workers_in(home), 30)


def test_an_engine_that_crashes_when_asked_for_its_plans_keeps_its_run(run):
    result = run(**faulty("crashes_on_explain"), queries=[6], phases=["power"])
    assert result.status == "trial", result.error


@pytest.mark.exhaustive
def test_a_larger_scale_qualifies_at_scale_one(home):
    larger = ("run", "--scale", 2, "--queries", 6, "--phases", "power", "--iterations", 1)
    first, second = (cli_json(*larger)["phases"]["qualify"]["evidence"] for _ in range(2))
    assert (first["scale_factor"], first["reused"], second["reused"]) == (1, False, True)
    wrong = cli_json(*larger, "--platform", "faulty", "--set", "fault=float_bounds", exit_code=4)
    assert wrong["error"]["details"]["expected"] == "123141078.2283"

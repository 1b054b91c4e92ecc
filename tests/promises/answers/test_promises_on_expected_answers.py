"""An expected answer that is shipped or kept spares the auditor's work, and proves as much."""

import json
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import jsonschema
import pytest
from helpers import cli_json

from benchgate.contracts.errors import ExecutionError
from benchgate.gates.answer_cache import AnswerCache
from benchgate.gates.audit import TimedTest, audit_tests
from benchgate.gates.auditors import Auditors
from benchgate.gates.data import Dataset
from benchgate.platforms.auditors import AUDITORS, PolarsAuditor
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.platforms.worker.clock import Execution
from benchgate.reference.tpch import OUTLINE
from benchgate.reference.tpch.refresh import refresh_pairs
from benchgate.storage.caches import REFRESH_SETS

TPCH = OUTLINE.load()
SCHEMA = json.loads((Path(__file__).parents[3] / "docs/reference/result.schema.json").read_text())


def cache_after(data, *refreshes):
    cache = AnswerCache("tpch", data, shipped=TPCH.shipped_answers_file)
    for refresh in refreshes:
        cache.refresh(refresh)
    return cache


@pytest.mark.slow
def test_161_the_main_job_qualifies_on_shipped_answers_and_they_catch_a_wrong_engine(home, tmp_path):
    """One test, since the data of scale 1 takes long to make."""
    result = cli_json("run")
    jsonschema.validate(result, SCHEMA)
    metrics = result["summary"]["tpc_metrics"]
    assert (result["status"], [verdict["passed"] for verdict in result["verdicts"]]) == ("qualified", [True] * 5)
    assert metrics["qphh_at_size"] == pytest.approx(
        (metrics["power_at_size"] * metrics["throughput_at_size"]) ** 0.5, abs=0.2
    )
    assert result["summary"]["queries"] == {"total": 198, "passed": 198, "failed": 0, "audited": 198}
    # 11 queries in each of nine streams, and two tables after each of six tests
    assert result["phases"]["audit"]["evidence"]["shipped"] == 11 * 9 + 2 * 6
    assert "and shipped answers on which duckdb" in str(result["verdicts"])
    assert cli_json("verify")["verified"]

    data = (dataset := Dataset(TPCH, 1)).verify(dataset.generate())
    (rf1, rf2), second_pair, third_pair = refresh_pairs(1, 3, REFRESH_SETS.folder("tpch", 1))
    query, refreshes = TPCH.query("Q4", 1, 7), [rf1, rf2, *second_pair, third_pair[0]]  # before the third power test

    def start(name):
        return Worker(AUDITORS[name], Setup(tmp_path / name), tmp_path / "log", 300)

    def audit(answers):
        done = [Execution(0, refresh, 0, 1, []) for refresh in refreshes] + [Execution(0, query, 0, 1, answers)]
        auditor = Auditors(["duckdb"], TPCH, data, lambda _: pytest.fail("It was started."), cache_after(data))
        return audit_tests([TimedTest("power", 3, done)], {"": auditor}, lambda *_: None)

    with closing(Auditors(["polars"], TPCH, data, start)) as engine:
        with pytest.raises(ExecutionError, match="Q4 in power test 3, stream 0, differs from shipped answers"):
            audit(engine.answer(query))  # it has left out its refreshes
        for refresh in refreshes:
            engine.refresh(refresh)
        assert audit(engine.answer(query)).checked == 1

    cache = cache_after(data, rf1)
    assert cache.recall(query, "polars")
    assert not cache.recall(query, "datafusion")  # which is asked if DuckDB and Polars are both under test
    assert not cache.recall(replace(query, statements=(query.statements[0].replace("<", "<="),)), "polars")
    cache.named["polars"] = PolarsAuditor, "its build"
    assert not cache.recall(query, "polars")
    other_rows = data.tables | {"orders": data.tables["orders"].model_copy(update={"fingerprint": "0"})}
    others = [cache_after(data.model_copy(update=each), rf1) for each in ({"pinned": False}, {"tables": other_rows})]
    others += [cache_after(data), cache_after(data, replace(rf1, staged=second_pair[0].staged))]
    assert not any(each.recall(query, "polars") for each in others)


@pytest.mark.slow
def test_168_another_seed_that_draws_the_same_parameters_recalls_the_answers(any_run, monkeypatch):
    monkeypatch.setattr("benchgate.gates.audit.check_reruns", lambda *_: None)  # which would cache further answers
    request = {"queries": [15], "phases": ["power"]}
    other_seed = next(seed for seed in count(8) if TPCH.query("Q15", 0.01, seed) == TPCH.query("Q15", 0.01, 7))
    first, second = (any_run(**request, seed=seed).phases["audit"].evidence for seed in (7, other_seed))
    assert (first["recalled"], second["recalled"]) == (0, 3)  # the query and two refreshed tables

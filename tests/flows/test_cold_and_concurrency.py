"""Resources, the cold test, concurrency and cost, through the whole flow."""

import json
from dataclasses import replace

import pytest
from helpers import assert_rejected, cli, faulty

from benchgate.contracts.errors import ClientError
from benchgate.machine.page_cache import can_evict
from benchgate.reports.render.clickbench import result_file
from benchgate.results.benchmark.derive import derived
from benchgate.results.benchmark.facts import facts_of
from benchgate.runtime import database
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.runtime.plans.comparison import plan_comparison


def failed_checks(result):
    return [each.name for each in result.checks() if not each.passed]


def test_a_run_measures_all_that_a_decision_needs(any_run, home, monkeypatch):
    if not can_evict(home):
        pytest.skip("the temporary folder is not on a disk")
    evicted, evict = [], database.evict
    monkeypatch.setattr(database, "evict", lambda folder: (evicted.append(folder), evict(folder)))
    result = any_run(queries="1,6", phases="power", iterations=2, cold=True, concurrency="2,1", price_per_hour=3.6)
    summary, used = result.summary, result.resources
    assert used.load_seconds == result.phases["load"].evidence["seconds"]
    assert (used.storage_bytes > 10**6, used.peak_memory_bytes > 10**7, used.spill_bytes) == (True, True, 0)
    assert used.cpu_seconds is not None
    assert (list(summary.cold.milliseconds), len(evicted)) == (["Q1", "Q6"], 2)
    assert [(level.clients, level.queries) for level in summary.concurrency] == [(1, 4), (2, 4)]
    together = [sample for sample in result.samples if (sample.phase, sample.iteration) == ("concurrency", 2)]
    assert summary.concurrency[1].queries_per_second == 4 / max(each.start + each.seconds for each in together)
    assert summary.cost.per_pass == pytest.approx(summary.timing.total_ms / 10**6)
    assert summary.cost.per_1000_queries == pytest.approx(500 * summary.cost.per_pass)
    assert summary.queries.audited == summary.queries.total == 4 + 8 + 2
    assert "--cold --concurrency 1,2 --price-per-hour 3.6" in result.command

    assert failed_checks(result) == []
    for forged in (
        {"resources": used.model_copy(update={"peak_memory_bytes": 1})},
        {"summary": summary.model_copy(update={"concurrency": summary.concurrency[:1]})},
        {"summary": summary.model_copy(update={"cost": summary.cost.model_copy(update={"per_pass": 0.0})})},
    ):
        assert failed_checks(result.model_copy(update=forged)) == ["figures"]
    hot_only = replace(facts_of(result), samples=[sample for sample in result.samples if sample.phase != "cold"])
    assert "parameters" in failed_checks(derived(hot_only, result.benchmark.outline().load()))

    file = json.loads(result_file(result))
    times = [summary.cold.milliseconds["Q6"], *result.power_milliseconds()["Q6"]]
    assert file["result"][5] == pytest.approx([ms / 1000 for ms in times], abs=1e-6)
    assert (len(file["result"]), file["result"][1], file["tags"]) == (22, [None] * 3, [])
    assert file["data_size"] == used.storage_bytes


@pytest.mark.slow
def test_tables_in_memory_are_never_called_cold(any_run):
    result = any_run(platform="polars", queries="6", phases="power", cold=True)
    assert (result.summary.cold, result.resources.storage_bytes, failed_checks(result)) == (None, None, [])
    assert any("No cold test was made: the engine holds its tables in memory" in each for each in result.warnings)
    file = json.loads(cli("report", "--format", "clickbench").stdout)
    assert (file["tags"], file["result"][5][0]) == (["no-cold", "in-memory"], None)


@pytest.mark.slow
def test_a_wrong_answer_to_a_concurrent_client_rejects_the_run(any_run):
    result = any_run(**faulty("wrong_in_streams"), queries="6", phases="power", concurrency=2)
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert "concurrency test 2" in result.error.message
    assert set(dict(result.resources).values()) == {None}


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"concurrency": "0"}, "from 1 to 64"),
        ({"concurrency": "1,two"}, "like 1,2,4"),
        ({"price_per_hour": "$3"}, "price_per_hour"),
        ({"price_per_hour": -1}, "above 0"),
        ({"cold": True, "phases": "load"}, "needs the power phase"),
    ],
)
def test_bad_values_are_refused_before_anything_runs(given, complaint):
    with pytest.raises(ClientError) as raised:
        make_plan(given)
    assert complaint in f"{raised.value.message} {raised.value.action}"


def test_a_comparison_hands_the_options_on_and_a_platform_may_have_its_own_price():
    asked = {"platforms": "duckdb:price_per_hour=2,polars:price_per_hour=0.5", "cold": True, "concurrency": "4, 1"}
    runs = [plan.request for plan in plan_comparison(asked).runs]
    assert [(run.cold, run.concurrency, run.price_per_hour) for run in runs] == [(True, [1, 4], 2), (True, [1, 4], 0.5)]

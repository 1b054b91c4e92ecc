"""`compare --platforms` ranks close platforms by further rounds, and goes on after a platform fails."""

import pytest
from helpers import cli, cli_json, workers_in
from stored_results import TPCH, current_facts

from benchgate.contracts.errors import ExecutionError
from benchgate.deployments.local import run_comparison
from benchgate.machine.hardware import this_system
from benchgate.reports.pages import page_of
from benchgate.reports.render import html, markdown
from benchgate.results import store
from benchgate.results.benchmark.derive import finished
from benchgate.results.comparison.derive import ComparisonFacts
from benchgate.results.comparison_record import FailedRun
from benchgate.results.stored import Failure, Identity
from benchgate.results.verification import verify
from benchgate.runtime.plans.comparison import plan_comparison
from benchgate.tasks.regression import find_close_pairs

# These engines move their own clocks on by about 100 s a query, so neither noise nor the budget decides anything.
SLOWER, FASTER, WRONG = (f"faulty:fault={fault}" for fault in ("takes_108", "takes_100", "wrong_sum"))
WORK = {"phases": ["power"], "iterations": 2, "warmup": 0, "budget": 86_400}


@pytest.mark.slow
def test_a_gap_that_the_runs_cannot_show_is_ranked_in_turns_and_a_failure_is_a_row(home, tmp_path):
    (folder := tmp_path / "sales").mkdir()
    (folder / "sales.csv").write_text("shop,amount\n" + "".join(f"{n % 100},{n}\n" for n in range(300)))
    (folder / "queries.sql").write_text("select sum(amount) as total from sales where shop = :shop;")
    (folder / "workload.toml").write_text('[parameters]\nshop = "select distinct shop from sales"')
    result = run_comparison({**WORK, "benchmark": folder, "platforms": [WRONG, SLOWER, FASTER]})
    summary, [pair] = result.summary, result.summary.settling.pairs
    assert (result.status, result.is_negative, result.finding) == ("trial", True, f"fastest: {FASTER}")
    assert [(each.name, each.error.code) for each in summary.failed] == [(WRONG, "BENCHMARK_VALIDATION_FAILED")]
    assert store.read(store.find(summary.failed[0].run_id)).status == "rejected"
    assert cli_json("compare", *(each.run_id for each in summary.entries))["finding"] == "too close to rank"
    assert (pair.name, pair.verdict, pair.rounds) == (FASTER, "faster", len(result.turns))
    assert summary.in_turns(SLOWER, FASTER).ratio == pytest.approx(1.08, abs=0.03)
    assert result.phases["audit_pairs"].evidence["checked"] == 2 * pair.rounds
    assert verify(store.find(result.run.id)).verified
    assert not workers_in(home)
    shown = " ".join(cli("show", result.run.id).stdout.split())
    assert "took turns" in shown and "BENCHMARK_VALIDATION_FAILED" in shown

    first, *rest = result.turns
    for turns in (
        [],
        rest,
        result.turns[:-1],
        [first.model_copy(update={"parameters": ["1", "2", "3"]}), *rest],
        [first.model_copy(update={"seconds": {SLOWER: 200, FASTER: 100}}), *rest],
    ):
        assert [each.passed for each in result.model_copy(update={"turns": turns}).checks()] == [True, False]
    assert not result.model_copy(update={"gates": {}}).checks()[1].passed


@pytest.mark.exhaustive
def test_a_wrong_answer_in_the_further_rounds_fails_that_platform_and_discards_the_rounds(home):
    result = run_comparison(
        {**WORK, "scale_factor": 0.01, "queries": [6], "platforms": [SLOWER, f"{FASTER}_wrong_in_turns"]}
    )
    [failed] = result.summary.failed
    assert (failed.name, failed.error.details["gate"]) == (f"{FASTER}_wrong_in_turns", "audit")
    assert (result.finding, result.turns) == (f"only {SLOWER} passed", [])
    assert verify(store.find(result.run.id)).verified


def test_the_only_platform_that_passed_keeps_its_figures(empty_home):
    run = finished(current_facts(), TPCH)
    error = Failure(**ExecutionError("ENGINE_CRASHED", "It was killed.", "No memory.", "Retry.").as_dict())
    request, failed = {"platforms": ["a", "b"], "scale_factor": 1.0}, [FailedRun(name="a", run_id="0", error=error)]
    result = ComparisonFacts(Identity(**dict(run.run)), request, "TPC-H", results=[run], failed=failed).finished()
    assert (result.status, result.finding, result.is_negative) == ("trial", "only b passed", True)
    assert verify(store.save(result)).verified
    assert all("It was killed" in each.rendered(page_of(result)) for each in (markdown, html))


def test_too_little_memory_or_time_for_taking_turns_is_said(monkeypatch):
    runs = {name: finished(current_facts(), TPCH) for name in ("duckdb", "polars")}

    def obstacle(budget, memory):
        system = this_system().model_copy(update={"memory_bytes": memory, "free_disk_bytes": 10**15})
        monkeypatch.setattr(find_close_pairs, "this_system", lambda: system)
        plan = plan_comparison({"platforms": list(runs), "scale_factor": 10, "budget": budget})
        return find_close_pairs.obstacle_to_turns(plan, runs, 6)

    for_one = max(
        each.needs.memory_bytes for each in plan_comparison({"platforms": list(runs), "scale_factor": 10}).runs
    )
    assert obstacle(86_400, 10**13) is None
    assert "GB of memory" in obstacle(86_400, for_one)
    assert "--budget is 1 s" in obstacle(1, 10**13)

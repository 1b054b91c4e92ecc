"""Wrong answers, wherever they occur, keep a run from reporting."""

from types import SimpleNamespace

import pytest
from helpers import assert_rejected, faulty

from benchgate.reference.lean_pandera import config_context
from benchgate.tasks.audit import to_check


def test_float_bounds_in_q6_fail_qualification_and_both_values_are_shown(run):
    result = run(**faulty("float_bounds"), queries=[6])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    details = result.error.details
    assert (details["query"], details["row"], details["expected"]) == ("Q6", 1, "1193053.2253")
    assert f"is {details['found']} instead of 1193053.2253" in result.error.message
    assert "measure" not in result.phases


def test_q13_without_its_zero_group_fails_qualification_even_with_pandera_switched_off(run):
    with config_context(validation_enabled=False):
        result = run(**faulty("no_zero_group"), queries=[13])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert "32 rows instead of 33" in result.error.message
    assert result.error.details["expected"] == "0"


def test_a_wrong_sort_fails_qualification(run):
    result = run(**faulty("wrong_sort"), queries=[13])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert result.error.details["gate"] == "qualify"


def test_a_tie_that_the_limit_cuts_elsewhere_passes_both_gates(run, monkeypatch):
    """The official queries seldom tie, so one of Q3's shape that always does stands in for it."""
    tied = (
        "select l_orderkey, l_tax, l_returnflag, l_linenumber from lineitem order by l_tax desc, l_returnflag limit 10"
    )
    monkeypatch.setattr("benchgate.reference.tpch.benchmark.TpcH.query_texts", {"Q3": tied})
    result = run(**faulty("other_tie_cut"), queries=[3], phases=["power"])
    assert (result.status, result.summary.queries.audited) == ("trial", 1), result.error


@pytest.mark.parametrize("fault", ["empty_once", "ignores_parameters"])
def test_an_engine_that_is_right_only_at_qualification_fails_the_audit(run, fault):
    result = run(**faulty(fault), queries=[15])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert (result.phases["qualify"].status, result.phases["audit"].status) == ("passed", "failed")
    assert (result.error.details["gate"], result.error.details["query"]) == ("audit", "Q15")


def test_an_answer_that_is_empty_on_both_sides_is_not_counted_as_evidence(run):
    result = run(queries=[17], phases=["power"], seed=4)
    assert result.phases["qualify"].evidence["empty"] == ["Q17"]
    assert (result.summary.queries.total, result.summary.queries.audited) == (1, 0)
    assert not result.verdicts[1].passed
    assert any("empty on both" in warning for warning in result.warnings)


def test_all_answers_are_audited_up_to_scale_ten_and_above_it_each_query_in_each_phase():
    queries = [
        (SimpleNamespace(planned=SimpleNamespace(phase=phase)), SimpleNamespace(operation=SimpleNamespace(id=query)))
        for phase in ("power", "throughput")
        for query in ("Q1", "Q2")
        for _ in range(3)
    ]
    assert len(to_check(queries, 10)) == 12
    assert [done.operation.id for done in to_check(queries, 30)] == ["Q1", "Q2", "Q1", "Q2"]

"""Wrong answers, wherever they occur, keep a run from reporting."""

import re
from decimal import Decimal

import duckdb
import pytest
from helpers import assert_rejected, faulty

from benchgate.contracts.answers import AnswerRules
from benchgate.contracts.workload import Query
from benchgate.reference.outline import LISTED_SCALES, find_outline
from benchgate.storage.caches import DATA


def test_10_a_wrong_sum_is_rejected_and_both_values_are_shown(run, subject):
    result = run(**faulty("wrong_sum"))
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    details = result.error.details
    assert (details["gate"], details["query"], details["row"]) == ("qualify", subject.query, 1)
    assert Decimal(details["found"]) == Decimal(details["expected"]) + 1000
    assert f"is {details['found']} instead of {details['expected']}" in result.error.message


def test_10_a_missing_group_is_rejected(run):
    result = run(**faulty("loses_a_group"))
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    found, expected = map(int, re.search(r"it has (\d+) rows? instead of (\d+)", result.error.message).groups())
    assert found == expected - 1


def test_11_an_engine_that_is_empty_on_one_timed_execution_fails_the_audit(run, subject):
    result = run(**faulty("empty_once"), iterations=3)
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert (result.phases["qualify"].status, result.phases["audit"].status) == ("passed", "failed")
    assert f"{subject.query} in power test 3" in result.error.message


@pytest.fixture
def tied(subject, monkeypatch):
    """The official queries seldom tie, so one of the same shape that always does stands in."""
    (name, sql), kind = subject.tied, type(subject.benchmark)
    if subject.name == "tpcds":
        monkeypatch.setattr(kind, "_filled", lambda _, query, parameters: Query(query, parameters, (sql,)))
    else:
        monkeypatch.setattr(kind, "query_texts", {name: sql})
    return name


def test_12_ties_in_another_order_or_cut_elsewhere_pass_both_gates(run, tied):
    result = run(**faulty("other_tie_order"), queries=[tied])
    assert (result.status, result.summary.queries.audited) == ("trial", 1), result.error


@pytest.mark.slow
@pytest.mark.parametrize("subject", ["tpch"], indirect=True)
@pytest.mark.exhaustive
def test_12_at_scale_one_ties_may_differ_from_the_reference_answer_and_the_sort_may_not(run, subject, monkeypatch):
    sql = "select s_suppkey, s_nationkey, s_suppkey % 2 as odd from supplier where s_suppkey < 100 order by 2 desc, 3"

    def reference_answers(_, query):
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.read_parquet(str(DATA.folder("tpch", 1) / "supplier" / "*.parquet")).create_view("supplier")
            return [database.sql(f"{sql}, 1").to_arrow_table()]

    kind = type(subject.benchmark)
    monkeypatch.setattr(kind, "query_texts", {"Q3": sql})
    monkeypatch.setattr(kind, "reference_answers", reference_answers)
    monkeypatch.setattr(kind, "answer_rules", lambda *_: [AnswerRules(order=(2, 3))])
    tied, wrong = (
        run(**faulty(f), queries=["Q3"], scale_factor=1) for f in ("other_tie_order", "sorts_by_the_first_column")
    )
    assert (tied.status, tied.phases["qualify"].evidence["against"]) == ("trial", "the reference answers at scale 1")
    assert_rejected(wrong, "BENCHMARK_VALIDATION_FAILED")
    assert wrong.error.details["gate"] == "qualify"


def test_12_a_wrong_sort_fails(run, tied):
    result = run(**faulty("sorts_by_the_first_column"), queries=[tied])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert result.error.details["gate"] == "qualify"


def test_13_an_answer_that_is_empty_on_both_sides_is_not_counted_as_evidence(run, subject):
    query, seed = subject.empty
    result = run(queries=[query], seed=seed)
    assert result.phases["qualify"].evidence["empty"] == [query]
    assert (result.summary.queries.total, result.summary.queries.audited) == (1, 0)
    assert not result.verdicts[1].passed
    assert any("empty on both" in warning for warning in result.warnings)


@pytest.mark.parametrize("scale", [0.01, 0.1, *LISTED_SCALES])
def test_14_q11s_fraction_is_scaled_and_never_prints_as_zero(scale):
    query = find_outline("tpch").load().query("Q11", scale, 1)
    assert f"* {query.parameters[1]}" in query.statements[0]
    assert float(query.parameters[1]) == pytest.approx(0.0001 / scale, abs=1e-10)
    assert float(query.parameters[1]) > 0

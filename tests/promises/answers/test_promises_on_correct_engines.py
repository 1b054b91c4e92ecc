"""An answer is confirmed by an auditor or by none, and a correct engine is never rejected."""

from contextlib import ExitStack
from dataclasses import replace
from decimal import Decimal
from tempfile import mkdtemp

import pyarrow as pa
import pytest
from helpers import assert_rejected

from benchgate.contracts.errors import ExecutionError
from benchgate.contracts.workload import Query
from benchgate.gates.answers import compare
from benchgate.gates.auditors import Auditors
from benchgate.gates.data import Dataset
from benchgate.gates.load import load_tables
from benchgate.gates.qualification import qualify_on_reference
from benchgate.platforms import auditors
from benchgate.platforms.auditors import AUDITORS, auditors_of
from benchgate.platforms.contract import require_installed
from benchgate.platforms.engine import Engine, Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.tpch.rules import RULES
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.runtime.plans.benchmark import find_engine

ONLY_TPCH = pytest.mark.parametrize("subject", ["tpch"], indirect=True)
WITH_LIMITS_AND_AVERAGES = pytest.mark.parametrize(
    "subject", ["tpch", pytest.param("tpcds", marks=pytest.mark.slow)], indirect=True
)


def unusual(habit):
    return {"platform": "unusual", "settings": {"habit": habit}}


@pytest.fixture
def data(run, subject):
    dataset = Dataset(subject.benchmark, 0.01)
    return dataset.verify(dataset.generate())


@pytest.fixture
def start(tmp_path):
    """Gives a worker for an auditor's name, or for any `module:Class`."""
    with ExitStack() as workers:
        yield lambda name: workers.enter_context(
            Worker(AUDITORS.get(name, name), Setup(tmp_path / mkdtemp(dir=tmp_path)), tmp_path / "log", 300)
        )


@pytest.mark.parametrize(
    ("platform", "underneath"),
    [("duckdb", "duckdb"), ("unusual", "duckdb"), ("polars-df", "polars"), ("clickhouse", "clickhouse")],
)
def test_43_no_engine_is_among_its_own_auditors(platform, underneath):
    assert set(auditors_of(find_engine(platform))) == set(auditors.installed()) - {underneath}


@pytest.mark.parametrize("declared", [{"underlying": "DuckDB"}, {"packages": ("adbc-driver-manager", "duckdb")}])
def test_43_nor_is_an_engine_that_another_adapter_wraps(declared):
    assert auditors_of(type("Wrapper", (Engine,), declared))[0] == "polars"


def test_43_what_no_auditor_can_run_is_unconfirmed_and_says_so(run, subject, monkeypatch):
    monkeypatch.setitem(AUDITORS, "polars", "unusual_duckdb:PolarsWithoutSorting")
    monkeypatch.setattr(auditors, "PACKAGES", {"duckdb": "duckdb", "polars": "polars"})
    result = run()
    counts, verdict = result.summary.queries, result.verdicts[1]
    assert (result.status, counts.audited, counts.unconfirmed, verdict.passed) == ("trial", 0, 1, False)
    assert f"Unconfirmed: {subject.query}" in verdict.text
    assert result.phases["qualify"].evidence["unconfirmed"] == [subject.query]
    [(query, why)] = result.phases["audit"].evidence["unconfirmed_queries"].items()
    assert (query, why.startswith(f"polars ended with QUERY_FAILED: {query} failed: ")) == (subject.query, True)
    assert verify(store.find("latest")).verified


@pytest.mark.slow
@pytest.mark.parametrize("other", ["datafusion", pytest.param("clickhouse", marks=pytest.mark.exhaustive)])
@ONLY_TPCH
def test_43_another_installed_engine_checks_where_polars_cannot_also_after_refreshes(run, monkeypatch, other):
    require_installed(other)
    monkeypatch.setitem(AUDITORS, "polars", "unusual_duckdb:PolarsWithoutSorting")
    monkeypatch.setattr(auditors, "PACKAGES", {"polars": "polars", other: auditors.PACKAGES[other]})
    result = run(queries=["Q1", "Q4"], iterations=2)
    assert (result.summary.queries.audited, result.verdicts[1].passed) == (4, True), result.error
    assert result.phases["audit"].evidence["against"].startswith(other)


def test_46_dates_as_midnight_timestamps_and_all_values_as_text_pass(run, subject):
    result = run(**unusual("text_protocol"), queries=["Q3"] if subject.name == "tpch" else [subject.query])
    assert (result.status, result.summary.queries.audited) == ("trial", 1), result.error


@WITH_LIMITS_AND_AVERAGES
def test_47_an_average_with_two_places_passes_both_gates_unless_they_are_wrong(run, subject):
    queries = {"tpch": ["Q1"], "tpcds": ["Q28"]}[subject.name]
    right, wrong = (run(**unusual(habit), queries=queries) for habit in ("two_places", "two_wrong_places"))
    assert (right.status, right.summary.queries.audited) == ("trial", 1), right.error
    assert_rejected(wrong, "BENCHMARK_VALIDATION_FAILED")


@WITH_LIMITS_AND_AVERAGES
def test_48_a_limit_may_cut_a_tie_elsewhere_than_the_stored_answer(subject, data, start, monkeypatch):
    (name, sql), benchmark, engine = subject.tied, subject.benchmark, start("duckdb")
    load_tables(engine, benchmark.tables, data)

    def qualify(stored_sql):
        stored = engine.answer(Query("", (), (stored_sql,)))
        monkeypatch.setattr(benchmark, "reference_answers", lambda _: stored)
        return qualify_on_reference(engine, Auditors(["polars"], benchmark, data, start), [name], lambda *_: None)

    monkeypatch.setattr(benchmark, "query", lambda *_: Query(name, (), (sql,)))
    monkeypatch.setattr(
        engine, "answer", lambda q, *_: Worker.answer(engine, _tie_broken(q, "1" if q.id else "1 desc"))
    )
    assert qualify(sql).queries == 1
    with pytest.raises(ExecutionError, match="failed qualification"):
        qualify(sql.replace(" desc", ""))


def _tie_broken(query, by):
    return replace(query, statements=(query.statements[0].replace(" limit", f", {by} limit"),))


def test_48_float_noise_in_a_sort_key_may_reorder_near_ties():
    rules = RULES["Q3"]
    exact = pa.table({"key": [1, 2, 3], "revenue": [Decimal(n) for n in (9, 5, 5)], "day": [7, 8, 9]})
    noisy = pa.table({"key": [1, 3, 2], "revenue": [9.0, 5.000000001, 5.0], "day": [7, 9, 8]})
    assert compare(noisy, exact, rules) is None
    assert compare(exact.take([0, 2, 1]), exact, rules)


def test_49_the_timeout_does_not_bind_our_own_checks(run):
    result = run(**unusual("slow_checks"), timeout=60)
    assert result.status == "trial", result.error


@pytest.mark.slow
@ONLY_TPCH
def test_49_a_check_that_never_ends_is_still_stopped(run):
    result = run(**unusual("endless_checks"), timeout=60)
    assert_rejected(result, "QUERY_TIMEOUT")
    assert result.phases["verify_load"].status == "failed"

"""Wrong answers, wherever they occur, keep a run from reporting."""

import pyarrow as pa
import pytest
from helpers import assert_rejected, faulty

from benchgate.gates.answer_cache import AnswerCache, ExpectedAnswers
from benchgate.gates.data import Dataset
from benchgate.reference.lean_pandera import config_context
from benchgate.reference.tpch import OUTLINE
from benchgate.reference.tpch.refresh import refresh_pairs
from benchgate.storage.caches import REFRESH_SETS

TPCH = OUTLINE.load()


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


def test_an_engine_that_ignores_the_parameters_fails_the_audit(run):
    result = run(**faulty("ignores_parameters"), queries=[15])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert (result.phases["qualify"].status, result.phases["audit"].status) == ("passed", "failed")
    assert (result.error.details["gate"], result.error.details["query"]) == ("audit", "Q15")


@pytest.mark.slow
def test_a_repeated_seed_recalls_the_auditors_answers_and_still_catches_a_wrong_one(run, home, monkeypatch):
    monkeypatch.setattr("benchgate.gates.audit.check_reruns", lambda *_: None)  # which would cache further answers
    request = {"queries": [15, 6], "phases": ["power"]}
    first, again = (run(**request).phases["audit"].evidence for _ in range(2))
    assert (first["recalled"], again) == (0, first | {"recalled": 4})  # two queries and two refreshed tables
    wrong = run(**request, **faulty("ignores_parameters"))
    assert_rejected(wrong, "BENCHMARK_VALIDATION_FAILED")
    assert wrong.error.details["gate"] == "audit"

    kept = sorted(home.glob("answers/tpch/sf0.01/*"), key=lambda file: file.stat().st_mtime)
    edited, cut_short, renamed, other = kept[2:]  # the first two are the qualification's
    edited.write_bytes(edited.read_bytes().replace(b"polars", b"oracle"))
    cut_short.write_bytes(cut_short.read_bytes()[:-8])
    renamed.write_bytes(other.read_bytes())
    assert run(**request).phases["audit"].evidence == first | {"recalled": 1}


def test_an_answer_is_not_recalled_for_another_state_of_the_data(home):
    data = Dataset(TPCH, 0.01).verify(Dataset(TPCH, 0.01).generate())
    store, query = AnswerCache("tpch", data), TPCH.query("Q1", 0.01, 7)
    store.note(query, ExpectedAnswers("polars", "2", [pa.table({"sum": [1]})]))
    store.keep()
    assert store.recall(query, "polars").answers == [pa.table({"sum": [1]})]
    assert store.recall(TPCH.query("Q1", 0.01, None), "polars") is None
    assert store.recall(query, "duckdb") is None
    store.refresh(refresh_pairs(0.01, 1, REFRESH_SETS.folder("tpch", 0.01))[0][0])
    assert store.recall(query, "polars") is None


def test_the_answers_of_every_stream_are_audited(run):
    wrong = run(queries=[6, 13], iterations=2, **faulty("wrong_in_streams"))
    assert_rejected(wrong, "BENCHMARK_VALIDATION_FAILED")
    assert "in throughput test" in wrong.error.message

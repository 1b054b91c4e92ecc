"""An agent's result is verified, reported and compared like any other."""

import json
from pathlib import Path

import jsonschema
import pytest
from scipy.stats import binomtest
from scripted import facts_of, result_of

from benchgate.agents.records import Reply
from benchgate.contracts.errors import ClientError, cancelled
from benchgate.interfaces.operations import stored_runs
from benchgate.reports.render.reports import report
from benchgate.results import store
from benchgate.results.agent.derive import finished, rejected
from benchgate.results.agent_record import AgentResult
from benchgate.results.verification import verify

ROOT = Path(__file__).parents[2]
MIXED = {"a": "111", "b": "1001111111", "c": "000"}


def test_the_published_schema_is_current_and_a_stored_result_keeps_opening():
    schema = json.loads((ROOT / "docs" / "reference" / "agent-result.schema.json").read_text())
    assert schema == AgentResult.model_json_schema(mode="serialization")
    jsonschema.validate(result_of(MIXED).document(), schema)
    assert verify(ROOT / "tests" / "fixtures" / "agent_format_2.json").verified


def without_the_failing_case(document):
    document["attempts"] = [each for each in document["attempts"] if each["case"] != "c"]


@pytest.mark.parametrize(
    ("edit", "check"),
    [
        (lambda document: document["summary"].update(accuracy=0.9), "figures"),
        (lambda document: document.update(status="rejected"), "figures"),
        (without_the_failing_case, "repeats"),
        (lambda document: document["attempts"][0]["reply"].update(answer="Lyon"), "grades"),
        (lambda document: document["attempts"][0].update(reply=None), "grades"),
        (lambda document: document["cases"][0].update(question="b"), "evidence"),
        (lambda document: document["phases"]["qualify_evaluator"]["evidence"]["probes"].update(wrong=1), "evidence"),
    ],
)
def test_an_edit_is_found_even_if_the_result_is_signed_again(edit, check):
    honest = result_of(MIXED)
    assert all(each.passed for each in honest.checks())
    edit(document := honest.document())
    outcome = verify(store.save(AgentResult.model_validate(document).signed()))
    failed = {each.name for each in outcome.checks if not each.passed}
    assert check in failed
    assert "signature" not in failed


def test_a_rejected_run_keeps_its_transcripts_and_no_score():
    result = rejected(facts_of(MIXED), cancelled())
    assert (len(result.attempts), result.summary.accuracy, result.summary.per_case) == (16, None, [])
    assert verify(store.save(result)).verified
    assert "RUN_CANCELLED" in report(result, "md").replace("\\", "")


def test_an_answer_stays_text_in_every_report():
    facts = facts_of({"a": "000"})
    answer = Reply(answer="=1+1 <script>alert(1)</script> \x1b[2J")
    facts.attempts = [attempt.model_copy(update={"reply": answer}) for attempt in facts.attempts]
    html, markdown, csv = (report(finished(facts), kind) for kind in ("html", "md", "csv"))
    assert "&lt;script&gt;alert" in html
    assert "<script>" not in markdown
    assert "\x1b" not in html + markdown
    assert csv.count("'=1+1") == 3


def runs(*patterns):
    return [result_of({f"q{number}": mark * 3 for number, mark in enumerate(pattern)}) for pattern in patterns]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("0000001", "1111111", "better"),
        ("1111111", "0000001", "worse"),
        ("0000011", "1111110", "inconclusive"),
        ("0000011", "1111111", "inconclusive"),
        ("0101010", "0101010", "no change"),
    ],
)
def test_a_run_is_better_or_worse_only_beyond_chance(before, after, verdict):
    assert stored_runs.compared(runs(before, after)).differences[0].verdict == verdict


def test_a_comparison_names_the_cases_that_changed_whatever_their_order():
    before = result_of({"a": "111", "b": "000", "c": "000", "d": "111", "e": "100"})
    after = result_of({"e": "110", "d": "111", "c": "111", "b": "111", "a": "000"})
    comparison = stored_runs.compared([before, after])
    [difference] = comparison.differences
    assert [[each.case for each in way] for way in (difference.improved, difference.worsened)] == [list("ecb"), ["a"]]
    assert (difference.accuracy, difference.p_value) == pytest.approx((4 / 15, binomtest(1, 4).pvalue))
    assert "| a | worse | 3/3 | 0/3 |" in report(comparison, "md")


@pytest.mark.parametrize(
    ("other", "facet"),
    [
        (lambda: result_of({"b": "111"}), "cases"),
        (lambda: result_of({"a": "1111"}, repeats=4), "repeats"),
        (lambda: rejected(facts_of({"a": "111"}), cancelled()), "status"),
    ],
)
def test_unlike_runs_are_not_compared(other, facet):
    with pytest.raises(ClientError, match="VALIDATION_UNLIKE_RUNS") as refusal:
        stored_runs.compared([result_of({"a": "111"}), other()])
    assert list(refusal.value.details["differences"]) == [facet]

"""From attempts to figures, status and verdicts."""

import random

import pytest
from scipy.stats import binomtest
from scripted import case, facts_of, result_of

from benchgate.agents.records import Attempt, Grade, Reply
from benchgate.contracts.errors import ExecutionError
from benchgate.results.agent.derive import finished
from benchgate.results.agent.summary import percentiles, wilson


def test_accuracy_and_pass_hat_k_come_from_the_repeats_that_every_case_has():
    summary = result_of({"a": "111", "b": "110", "c": "000", "d": "100"}).summary
    assert summary.accuracy == pytest.approx(1 / 2)
    assert summary.pass_hat_k == pytest.approx({"1": 1 / 2, "2": (1 + 1 / 3) / 4, "3": 1 / 4})
    assert (summary.unstable, summary.failures) == (["b", "d"], {"wrong answer": 6})


def test_extra_runs_change_no_score():
    plain, lucky = (result_of({"a": "111", "b": "100" + extra}).summary for extra in ("", "1111111"))
    assert (lucky.extra, lucky.per_case[1].extra_passed) == (7, 7)
    spent = {"extra", "per_case"}
    assert lucky.model_dump(exclude=spent) == plain.model_dump(exclude=spent)


def test_more_repeats_of_the_same_cases_do_not_narrow_the_interval():
    few, many = (result_of({"a": "1" * n, "b": "0" * n}, repeats=n).summary.interval for n in (3, 30))
    assert few == many


@pytest.mark.parametrize("passes", [0, 7, 20])
def test_the_interval_is_wilsons(passes):
    ours, theirs = wilson(passes / 20, 20), binomtest(passes, 20).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs))


def test_the_interval_covers_the_true_accuracy_when_cases_differ_in_difficulty():
    draw, covered = random.Random(1), 0
    for _ in range(1000):
        chances = [draw.betavariate(0.8, 0.2) for _ in range(30)]
        interval = wilson(sum(draw.random() < chance for chance in chances for _ in range(3)) / 90, 30)
        covered += interval.low <= 0.8 <= interval.high
    assert covered >= 950


def test_an_unscored_answer_is_not_wrong_but_cannot_help_to_meet_the_minimum():
    result = result_of({"a": "11?", "b": "???", "c": "111"}, min_accuracy=0.9)
    assert (result.summary.accuracy, result.summary.failed, result.summary.unscored) == (1, 0, 4)
    assert (result.status, result.summary.threshold_met) == ("trial", False)
    assert "may be below" in result.verdicts[-1].text


def test_a_judge_that_scores_nothing_gives_no_result():
    with pytest.raises(ExecutionError, match="JUDGE_FAILED"):
        result_of({"a": "???"})


@pytest.mark.parametrize(("minimum", "met"), [(0.7, True), (0.71, False)])
def test_an_accuracy_that_equals_the_minimum_meets_it(minimum, met):
    outcomes = {str(number): "111" if number < 7 else "000" for number in range(10)}
    assert result_of(outcomes, min_accuracy=minimum).summary.threshold_met is met


def test_fewer_than_three_repeats_make_a_trial():
    assert [result_of({"a": "1" * n}, repeats=n).status for n in (1, 2, 3)] == ["trial", "trial", "qualified"]


def test_there_is_no_result_without_the_evidence_of_the_gates():
    facts = facts_of({"a": "111"})
    del facts.phases["qualify_evaluator"]
    with pytest.raises(ValueError, match="qualify_evaluator"):
        finished(facts)


def replied(cases, replies):
    facts = facts_of({}, repeats=len(replies))
    facts.cases, grade = cases, Grade(outcome="passed")
    facts.attempts = [
        Attempt(case=cases[0].id, repeat=repeat, seconds=1, reply=Reply(**reply), grade=grade)
        for repeat, reply in enumerate(replies, 1)
    ]
    return finished(facts)


def test_tool_rules_that_cannot_be_checked_make_a_trial():
    result = replied([case(must_call=["search"])], [{"answer": "Paris"}] * 3)
    assert (result.status, result.summary.tools.ruled, result.summary.tools.checked) == ("trial", 3, 0)


def test_grounding_and_costs_count_only_the_answers_that_report_them():
    replies = [
        {"answer": "Paris", "context": ["Paris lies on the Seine"], "cost_usd": 0.5},
        {"answer": "Paris, truly", "tool_calls": [{"name": "search", "result": "truly nothing"}], "cost_usd": 0.25},
        {"answer": "Paris"},
    ]
    summary = replied([case()], replies).summary
    assert dict(summary.grounding) == {"answers": 2, "recall": 0.5, "support": 0.75, "unsupported_passes": 1}
    assert (summary.cost_usd.total, summary.cost_usd.answers, summary.input_tokens) == (0.75, 2, None)


def test_percentiles_are_values_that_were_seen():
    assert dict(percentiles(list(range(200, 0, -1)))) == {"mean": 100.5, "p50": 100, "p95": 190, "p99": 198, "max": 200}

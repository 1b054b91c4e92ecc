"""Compute every figure of an agent's summary from its cases and attempts."""

from collections import Counter
from functools import lru_cache
from math import ceil, comb, fsum, sqrt
from statistics import NormalDist, fmean

from ...agents.evaluators.base import broken_tool_rule
from ...agents.evaluators.controls import most_common_answer
from ...agents.matching.final_answer import answer_in, final_answer, without_reasoning
from ...agents.matching.phrases import Text
from ...agents.matching.squad import squad_scores
from ...agents.records import Attempt, Case
from ...agents.words import first_given, words
from ..agent_record import (
    AgentRunInfo,
    AgentSummary,
    Agreement,
    Baseline,
    CaseScore,
    Faithfulness,
    Generated,
    Grounding,
    Interval,
    Party,
    Percentiles,
    Tools,
    Total,
)

Z = NormalDist().inv_cdf(0.975)
SCORED = ("passed", "failed", "undecided")


def summarise(
    run: AgentRunInfo, cases: list[Case], attempts: list[Attempt], evaluator: Party, method_version: int
) -> AgentSummary:
    """Only cases whose outcome varied get extra runs, which would bias a score. They count in tokens and cost alone."""
    by_id = {case.id: case for case in cases}
    counted = [attempt for attempt in attempts if attempt.repeat <= run.repeats]
    outcomes = Counter(attempt.grade.outcome for attempt in counted)
    scores = _per_case(cases, attempts, run.repeats)
    rates = [score.rate for score in scores if score.rate is not None]
    accuracy = fmean(rates)
    least, most = outcomes["passed"] / len(counted), 1 - outcomes["failed"] / len(counted)
    replies = [attempt.reply for attempt in attempts if attempt.reply]
    has_answers = evaluator.kind != "artifacts" and evaluator.match != "sql"
    highest = fmean((score.passed + score.undecided) / score.scored for score in scores if score.scored)
    exact_match, f1 = _squad(by_id, counted) if has_answers and method_version >= 3 else (None, None)
    return AgentSummary(
        accuracy=accuracy,
        interval=Interval(low=wilson(accuracy, len(rates)).low, high=wilson(highest, len(rates)).high),
        unscored_range=Interval(low=least, high=most) if outcomes["unscored"] or outcomes["undecided"] else None,
        threshold_met=None if run.min_accuracy is None else least >= run.min_accuracy,
        pass_hat_k={str(k): chance for k in range(1, run.repeats + 1) if (chance := pass_hat(k, scores)) is not None},
        passed=outcomes["passed"],
        failed=outcomes["failed"],
        undecided=outcomes["undecided"],
        unscored=outcomes["unscored"],
        truncated=sum(attempt.grade.failure == "truncated" for attempt in counted),
        extra=len(attempts) - len(counted),
        failures=dict(Counter(str(a.grade.failure) for a in counted if a.grade.outcome == "failed").most_common()),
        unstable=[score.id for score in scores if 0 < score.passed < score.scored],
        exact_match=exact_match,
        f1=f1,
        baseline=_baseline(cases) if has_answers and method_version >= 3 else None,
        agreement=_agreement(counted),
        generated=_generated(counted, scores) if evaluator.match == "sql" and cases[0].database else None,
        tools=_tools(by_id, counted),
        grounding=_grounding(by_id, counted, method_version) if has_answers else None,
        faithfulness=_faithfulness(counted) if evaluator.faithfulness else None,
        steps=percentiles([a.reply.steps for a in counted if a.reply and a.reply.steps is not None]),
        latency_ms=percentiles([1000 * attempt.seconds for attempt in counted if attempt.grade.failure != "outage"]),
        input_tokens=_total([reply.input_tokens for reply in replies]),
        output_tokens=_total([reply.output_tokens for reply in replies]),
        cost_usd=_total([reply.cost_usd for reply in replies]),
        per_case=scores,
    )


def wilson(share: float, cases: int) -> Interval:
    """A case's rate lies in [0, 1], and so varies no more than one coin toss. The interval errs on the wide side."""
    centre, scale = share + Z**2 / (2 * cases), 1 + Z**2 / cases
    reach = Z * sqrt(share * (1 - share) / cases + Z**2 / (4 * cases**2))
    low, high = (centre - reach) / scale, (centre + reach) / scale
    return Interval(low=low if share > 0 else 0, high=high if share < 1 else 1)


def pass_hat(k: int, scores: list[CaseScore]) -> float | None:
    chances = [comb(score.passed, k) / comb(score.scored, k) for score in scores if score.scored >= k]
    return fmean(chances) if chances else None


def percentiles(values: list[float] | list[int]) -> Percentiles | None:
    """By nearest rank, so that each is a value that was seen."""
    if not (ranked := sorted(values)):
        return None
    p50, p95, p99 = (ranked[ceil(percent * len(ranked) / 100) - 1] for percent in (50, 95, 99))
    return Percentiles(mean=fmean(ranked), p50=p50, p95=p95, p99=p99, max=ranked[-1])


def _per_case(cases: list[Case], attempts: list[Attempt], repeats: int) -> list[CaseScore]:
    count = Counter((attempt.case, attempt.repeat > repeats, attempt.grade.outcome) for attempt in attempts)
    return [
        CaseScore(
            id=case.id,
            passed=count[case.id, False, "passed"],
            scored=sum(count[case.id, False, outcome] for outcome in SCORED),
            undecided=count[case.id, False, "undecided"],
            extra_passed=count[case.id, True, "passed"],
            extra_scored=sum(count[case.id, True, outcome] for outcome in SCORED),
        )
        for case in cases
    ]


def _squad(cases: dict[str, Case], attempts: list[Attempt]) -> tuple[float | None, float | None]:
    """Over the cases without options. An agent that failed to answer gets 0."""

    @lru_cache(100)  # the repeats of a case follow each other, and are often the same
    def scores(name: str, reply: str | None) -> tuple[float, float]:
        case = cases[name]
        return (0, 0) if reply is None else squad_scores(case, final_answer(case, answer_in(case, reply)).text)

    found = [
        scores(a.case, a.reply.answer if a.reply and a.was_answered else None)
        for a in attempts
        if cases[a.case].expected and not cases[a.case].choices and (a.was_answered or a.grade.outcome == "failed")
    ]
    return (fmean(each[0] for each in found), fmean(each[1] for each in found)) if found else (None, None)


def _baseline(cases: list[Case]) -> Baseline | None:
    answer, count = most_common_answer(cases)
    return Baseline(answer=answer, accuracy=count / len(cases)) if count else None


def _agreement(attempts: list[Attempt]) -> Agreement | None:
    pairs = Counter((attempt.grade.outcome, attempt.label) for attempt in attempts if attempt.label is not None)
    if not (labelled := pairs.total()):
        return None
    agreed = pairs["passed", True] + pairs["failed", False]
    decided = agreed + pairs["passed", False] + pairs["failed", True]
    return Agreement(
        labelled=labelled,
        labelled_accuracy=sum(count for (_, label), count in pairs.items() if label) / labelled,
        agreed=agreed,
        false_passes=pairs["passed", False],
        false_failures=pairs["failed", True],
        undecided=labelled - decided,
        share=agreed / decided if decided else None,
    )


def _answered(cases: dict[str, Case], attempts: list[Attempt]) -> list[tuple[Case, Attempt]]:
    return [(cases[a.case], a) for a in attempts if a.was_answered]


def _generated(attempts: list[Attempt], scores: list[CaseScore]) -> Generated:
    passed = [attempt for attempt in attempts if attempt.grade.outcome == "passed"]
    held, outcomes = (
        Counter(a.case for a in passed if a.grade.on_generated),
        Counter(a.grade.on_generated for a in passed),
    )
    accuracy = fmean(held[score.id] / score.scored for score in scores if score.scored)
    return Generated(accuracy=accuracy, differed=outcomes[False], untested=outcomes[None])


def _tools(cases: dict[str, Case], attempts: list[Attempt]) -> Tools | None:
    calls = Counter(call.name for a in attempts if a.reply for call in a.reply.tool_calls or ())
    ruled = [(case, a.reply) for case, a in _answered(cases, attempts) if case.must_call or case.must_not_call]
    checked = [(case, reply) for case, reply in ruled if reply and reply.tool_calls is not None]
    if not (calls or ruled):
        return None
    obeyed = sum(broken_tool_rule(case, reply) is None for case, reply in checked)
    return Tools(calls=dict(calls.most_common()), ruled=len(ruled), checked=len(checked), obeyed=obeyed)


def _grounding(cases: dict[str, Case], attempts: list[Attempt], method_version: int) -> Grounding | None:
    vocabulary = lru_cache(64)(lambda text: frozenset(words(text)))
    recalled, supported, unsupported = [], [], 0
    for case, attempt in _answered(cases, attempts):
        if attempt.reply is None or (passages := attempt.reply.retrieved()) is None:
            continue
        context, answer = "\n".join(passages), attempt.reply.answer
        if method_version < 2:
            recalled.append(first_given(case.expected, context) is not None)
        elif case.expected and not case.choices:
            recalled.append(Text(context).first_of(case.expected) is not None)
            answer = without_reasoning(answer)
        else:
            continue
        unsupported += attempt.grade.outcome == "passed" and not recalled[-1]
        if own := vocabulary(answer) - vocabulary(case.question):
            supported.append(len(own & vocabulary(context)) / len(own))
    if not recalled:
        return None
    support = fmean(supported) if supported else None
    return Grounding(answers=len(recalled), recall=fmean(recalled), support=support, unsupported_passes=unsupported)


def _faithfulness(attempts: list[Attempt]) -> Faithfulness:
    answers = [a for a in attempts if a.was_answered and a.reply and without_reasoning(a.reply.answer)]
    outcomes = Counter(attempt.faithfulness and attempt.faithfulness.outcome for attempt in answers)
    judged, supported = outcomes["passed"] + outcomes["failed"], outcomes["passed"]
    share = supported / judged if judged else None
    return Faithfulness(judged=judged, supported=supported, unjudged=len(answers) - judged, share=share)


def _total(values: list[int | None] | list[float | None]) -> Total | None:
    known = [value for value in values if value is not None]
    return Total(total=fsum(known), answers=len(known)) if known else None

"""Agents' runs side by side, case by case."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import sqrt
from statistics import fmean, pstdev
from typing import Literal, NamedTuple

from pydantic import Field

from ...agents.records import Case
from ...contracts.sample import Record
from ...storage.files import sha256_of_values
from ..agent_record import AgentResult, CaseScore, Interval
from ..comparison.likeness import Figure, Likeness, differing, version_conditions
from ..stored import Rows, SideBySide, Status, evidence_in, not_comparable, warnings_of
from .summary import Z

SIGNIFICANCE = 0.05
FIGURES = ("accuracy", "95% interval", "p50 ms")


class ComparedRun(Record):
    id: str
    title: str
    status: Status
    accuracy: float
    interval: Interval
    median_ms: float | None = Field(description="Null for a replay.")

    def cells(self) -> tuple[str, str, str]:
        median = "" if self.median_ms is None else f"{self.median_ms:,.1f}"
        return f"{self.accuracy:.1%}", f"{self.interval.low:.1%} to {self.interval.high:.1%}", median


class Change(Record):
    case: str
    question: str
    before: CaseScore
    after: CaseScore


class Difference(Record):
    """A run against the first, over the cases that both have scored. It holds however the undecided answers fall."""

    run: str
    accuracy: float = Field(description="The mean change in a case's pass rate.")
    interval: Interval = Field(description="Its 95% interval, paired by case.")
    p_value: float = Field(description="Of a two-sided sign test over the cases that changed, at its least favourable.")
    verdict: Literal["better", "worse", "inconclusive", "no change"]
    improved: list[Change]
    worsened: list[Change]
    undecided: int = Field(description="Cases whose change depends on undecided answers.")


class AgentComparison(SideBySide):
    shown_by = "agent"
    kind: Literal["agent comparison"] = "agent comparison"
    runs: list[ComparedRun]
    differences: list[Difference]
    warnings: list[str]

    def rows(self) -> Rows:
        changes = [
            {"run": d.run, "case": c.case, "question": c.question, "before": c.before.rate, "after": c.after.rate}
            for d in self.differences
            for c in (*d.worsened, *d.improved)
        ]
        first = self.runs[0].accuracy
        return [{"run": run.id, "before": first, "after": run.accuracy} for run in self.runs[1:]] + changes


def likeness(result: AgentResult) -> Likeness:
    data = evidence_in(result.phases, "verify_data")  # on which the SQL match ran
    work = {
        "cases": f"{len(result.cases)} with digest {_digest(result.cases)}",
        "evaluator": result.evaluator.name,
        "data": data["fingerprint"][:12] if data else None,
        "repeats": result.run.repeats,  # the sign test needs rates that are equally coarse
    }
    conditions = version_conditions("agent", result.method_version)
    conditions["The runs allowed different times for an answer."] = result.run.timeout
    trial = [f"It is a trial: {'; '.join(result.trial_reasons)}."] if result.trial_reasons else []
    figures = [Figure(name, text) for name, text in zip(FIGURES, _compared_run(result).cells(), strict=True)]
    cases = [_case_figure(case, own) for case, own in zip(result.cases, result.summary.per_case, strict=True)]
    return Likeness(work, conditions, [*warnings_of(result), *trial], figures, "cases", cases)


def _case_figure(case: Case, own: CaseScore) -> Figure:
    text = f"{own.passed}/{own.scored}" + f", {own.undecided} undecided" * bool(own.undecided)
    best = (own.passed + own.undecided) / own.scored if own.scored else None
    return Figure(f"{case.id}: {case.question[:80]}", text, score=own.rate, best=best, key=_digest([case]))


def compare(results: Sequence[AgentResult]) -> AgentComparison:
    alike = list(map(likeness, results))
    if unlike := differing([each.work for each in alike]):
        error = not_comparable(unlike)
        error.likely_cause = "Scores can be compared only on the same cases, graded in the same way."
        error.action = "Run each agent again on one file of cases, with the same evaluator and repeats."
        raise error
    warnings = list(differing([each.conditions for each in alike]))
    warnings += [f"Run {result.run.id}: {warning}" for result in results for warning in warnings_of(result)]
    warnings += [f"Run {r.run.id} is a trial: {'; '.join(r.trial_reasons)}." for r in results if r.trial_reasons]
    differences = [_difference(results[0], other) for other in results[1:]]
    return AgentComparison(runs=list(map(_compared_run, results)), differences=differences, warnings=warnings)


def _digest(cases: list[Case]) -> str:
    """Neither the order of cases nor their ids matter."""
    content = sorted(
        (c.task, c.rubric, *map(sorted, (c.expected, c.wrong, c.must_call, c.must_not_call))) for c in cases
    )
    return sha256_of_values(*content)[:12]


def _compared_run(result: AgentResult) -> ComparedRun:
    summary = result.summary
    assert summary.accuracy is not None and summary.interval
    median = summary.latency_ms and summary.latency_ms.p50
    figures = {"accuracy": summary.accuracy, "interval": summary.interval, "median_ms": median}
    return ComparedRun(id=result.run.id, title=result.title, status=result.status, **figures)


class Step(NamedTuple):
    """The change in a case's pass rate: as counted, and the least and the most that undecided answers allow."""

    counted: float
    least: float
    most: float
    change: Change


def _difference(first: AgentResult, other: AgentResult) -> Difference:
    steps = list(_steps(first, other))
    lows, highs = [step.least for step in steps], [step.most for step in steps]
    gain, loss = _sign_test(lows), _sign_test([-high for high in highs])
    verdict = "no change" if steps and not any(lows + highs) else "inconclusive"
    if gain < SIGNIFICANCE and sum(lows) > 0:
        verdict = "better"
    elif loss < SIGNIFICANCE and sum(highs) < 0:
        verdict = "worse"
    return Difference(
        run=other.run.id,
        accuracy=fmean([step.counted for step in steps] or [0]),
        interval=Interval(low=paired_interval(lows).low, high=paired_interval(highs).high),
        p_value=min(gain, loss),
        verdict=verdict,
        improved=[step.change for step in steps if step.least > 0],
        worsened=[step.change for step in steps if step.most < 0],
        undecided=sum(step.least < step.most for step in steps),
    )


def _steps(first: AgentResult, other: AgentResult) -> Iterator[Step]:
    """An undecided reply that both runs gave to a case is right in both or wrong in both."""
    earlier = {case.task: score for case, score in zip(first.cases, first.summary.per_case, strict=True)}
    open_before, open_after = _undecided_replies(first), _undecided_replies(other)
    for case, after in zip(other.cases, other.summary.per_case, strict=True):
        if (before := earlier[case.task]).rate is None or after.rate is None:
            continue
        then, now = open_before[before.id], open_after[after.id]
        swings = [Fraction(now[reply], after.scored) - Fraction(then[reply], before.scored) for reply in then | now]
        step = Fraction(after.passed, after.scored) - Fraction(before.passed, before.scored)
        least, most = (float(step + sum(pick(swing, 0) for swing in swings)) for pick in (min, max))
        yield Step(float(step), least, most, Change(case=case.id, question=case.question, before=before, after=after))


def _undecided_replies(result: AgentResult) -> dict[str, Counter[str]]:
    replies = defaultdict[str, Counter[str]](Counter)
    for attempt in result.attempts:
        if attempt.reply and attempt.grade.outcome == "undecided" and attempt.repeat <= result.run.repeats:
            replies[attempt.case][attempt.reply.answer] += 1
    return replies


def _sign_test(changes: list[float]) -> float:
    """Twice the chance of so few falls among the changes, if rises were no likelier."""
    from scipy.special import bdtr

    falls, rises = sum(change < 0 for change in changes), sum(change > 0 for change in changes)
    return min(1.0, 2 * float(bdtr(falls, falls + rises, 0.5)))


def paired_interval(changes: list[float]) -> Interval:
    """Bonett and Price's: one more case changes each way, so that few or equal changes give no narrow interval."""
    padded = [*changes, -1, 1]
    centre, reach = fmean(padded), Z * pstdev(padded) / sqrt(len(padded))
    return Interval(low=max(-1, centre - reach), high=min(1, centre + reach))

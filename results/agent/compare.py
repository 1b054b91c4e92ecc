"""Agents' runs side by side, case by case."""

import hashlib
import json
from collections.abc import Sequence
from math import sqrt
from statistics import fmean, pstdev
from typing import Literal

from pydantic import Field

from ...agents.records import Case
from ...contracts.sample import Record
from ..agent_record import AgentResult, CaseScore, Interval
from ..likeness import Figure, Likeness, differing, version_conditions
from ..stored import Rows, SideBySide, Status, not_comparable, warnings_of
from .summary import Z

SIGNIFICANCE = 0.05
FIGURES = ("accuracy", "95% interval", "p50 ms")


class ComparedRun(Record):
    id: str
    title: str
    status: Status
    accuracy: float
    interval: Interval
    median_ms: float

    def cells(self) -> tuple[str, str, str]:
        return f"{self.accuracy:.1%}", f"{self.interval.low:.1%} to {self.interval.high:.1%}", f"{self.median_ms:,.1f}"


class Change(Record):
    case: str
    question: str
    before: CaseScore
    after: CaseScore


class Difference(Record):
    """A run against the first, over the cases that both have scored."""

    run: str
    accuracy: float = Field(description="The mean change in a case's pass rate.")
    interval: Interval = Field(description="Its 95% interval, paired by case.")
    p_value: float = Field(description="Of a two-sided sign test over the cases that changed.")
    verdict: Literal["better", "worse", "inconclusive", "no change"]
    improved: list[Change]
    worsened: list[Change]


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
    work = {
        "cases": f"{len(result.cases)} with digest {_digest(result.cases)}",
        "evaluator": result.evaluator.name,
        "data": _data_of(result),
        "repeats": result.run.repeats,  # the sign test needs rates that are equally coarse
    }
    conditions = version_conditions("agent", result.method_version)
    conditions["The runs allowed different times for an answer."] = result.run.timeout
    trial = [f"It is a trial: {'; '.join(result.trial_reasons)}."] if result.trial_reasons else []
    figures = [Figure(name, text) for name, text in zip(FIGURES, _compared_run(result).cells(), strict=True)]
    cases = [
        Figure(f"{case.id}: {case.question[:80]}", f"{own.passed}/{own.scored}", score=own.rate, key=_digest([case]))
        for case, own in zip(result.cases, result.summary.per_case, strict=True)
    ]
    return Likeness(work, conditions, [*warnings_of(result), *trial], figures, "cases", cases)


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
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


def _data_of(result: AgentResult) -> str | None:
    """The fingerprint of the data on which the SQL match ran."""
    stage = result.phases.get("verify_data")
    return stage.evidence["fingerprint"][:12] if stage and stage.evidence else None


def _compared_run(result: AgentResult) -> ComparedRun:
    summary = result.summary
    assert summary.accuracy is not None and summary.interval and summary.latency_ms
    figures = {"accuracy": summary.accuracy, "interval": summary.interval, "median_ms": summary.latency_ms.p50}
    return ComparedRun(id=result.run.id, title=result.title, status=result.status, **figures)


def _difference(first: AgentResult, other: AgentResult) -> Difference:
    from scipy.special import bdtr

    earlier = {case.task: score for case, score in zip(first.cases, first.summary.per_case, strict=True)}
    steps = [
        (after.rate - before.rate, Change(case=case.id, question=case.question, before=before, after=after))
        for case, after in zip(other.cases, other.summary.per_case, strict=True)
        if (before := earlier[case.task]).rate is not None and after.rate is not None
    ]
    improved, worsened = [each for step, each in steps if step > 0], [each for step, each in steps if step < 0]
    changed, mean = len(improved) + len(worsened), fmean([step for step, _ in steps] or [0])
    p_value = min(1.0, 2 * float(bdtr(min(len(improved), len(worsened)), changed, 0.5)))
    verdict = "no change" if steps and not changed else "inconclusive"
    if p_value < SIGNIFICANCE and mean * (len(improved) - len(worsened)) > 0:
        verdict = "better" if mean > 0 else "worse"
    return Difference(
        run=other.run.id,
        accuracy=mean,
        interval=paired_interval([step for step, _ in steps]),
        p_value=p_value,
        verdict=verdict,
        improved=improved,
        worsened=worsened,
    )


def paired_interval(changes: list[float]) -> Interval:
    """Bonett and Price's: one more case changes each way, so that few or equal changes give no narrow interval."""
    padded = [*changes, -1, 1]
    centre, reach = fmean(padded), Z * pstdev(padded) / sqrt(len(padded))
    return Interval(low=max(-1, centre - reach), high=min(1, centre + reach))

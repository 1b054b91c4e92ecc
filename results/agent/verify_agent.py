"""Derive an agent's result again from its cases and transcripts."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import fields

from ...agents.attempts import varies
from ...agents.cases.gate import check_cases
from ...agents.evaluators import version1, version2
from ...agents.evaluators.base import settled_without_evaluator
from ...agents.evaluators.judges import judge_probes, judged_cases
from ...agents.evaluators.matches import Match
from ...agents.evaluators.scorer import Scorer
from ...agents.evaluators.sql import SqlMatch
from ...agents.matching.final_answer import answer_in, without_reasoning
from ...agents.matching.forms import compared
from ...agents.matching.formula import Formulas
from ...agents.records import AGENT_FAILURES, PASSED, TRUNCATED, Attempt, Case, Grade, Reply
from ...agents.suites import benchmarking
from ...contracts.counting import counted, grouped
from ...contracts.errors import BenchgateError
from ..agent_record import AgentResult
from ..verdicts import Verdict, check, differences
from .derive import AgentFacts, derived


def checks(result: AgentResult) -> list[Verdict]:
    graded = "Every answer gets the same grade again."
    if result.evaluator.kind in ("model", "scorer") or result.evaluator.match == "sql":
        whose = {"model": "judge", "scorer": "scorer"}.get(result.evaluator.kind, "SQL match")
        graded = f"The tool rules give the same grades again. The {whose}'s verdicts are taken as recorded."
    elif result.method_version >= 3 and result.evaluator.match in ("auto", "number", "math"):
        graded += " Where math-verify compared two formulas, its verdict is taken as recorded."
    answers = counted(len(result.attempts), "answer")
    return [
        check("figures", _figures(result), f"Status, scores and verdicts follow from {answers}."),
        check("repeats", _repeats(result), "Every case has its repeats, and only those that varied have more."),
        check("grades", _grades(result), graded),
        check("evidence", _evidence(result), "The cases pass their gate, and the evaluator was tried on each."),
    ]


def _figures(result: AgentResult) -> Iterator[str]:
    try:
        expected = derived(AgentFacts(**{field.name: getattr(result, field.name) for field in fields(AgentFacts)}))
    except BenchgateError as error:
        yield error.message
        return
    parts = {"status", "trial_reasons", "summary", "verdicts", "warnings", "error"}
    yield from differences("", result.model_dump(include=parts), expected.model_dump(include=parts))


def _repeats(result: AgentResult) -> Iterator[str]:
    by_case = grouped((attempt.case, attempt) for attempt in result.attempts)
    for case in result.cases:
        attempts = by_case[case.id]
        expected = result.run.max_repeats if varies(attempts[: result.run.repeats]) else result.run.repeats
        yield from differences(f"the repeats of {case.id}", [a.repeat for a in attempts], list(range(1, expected + 1)))


def _grader(result: AgentResult) -> Callable[[Case, Reply, Attempt], Grade | None]:
    """By the result's own method version. It gives None where only the recorded verdict is known."""
    version, evaluator = result.method_version, result.evaluator
    name = evaluator.match or "text"
    candidates = version2.Candidates(result.cases if version == 2 and name == "text" else [])

    def grade(case: Case, reply: Reply, attempt: Attempt) -> Grade | None:
        if version >= 3:
            answer = answer_in(case, reply.answer)
        else:
            answer = reply.answer.strip() if version == 1 else without_reasoning(reply.answer)
        if settled := settled_without_evaluator(case, reply, answer):
            return settled
        if evaluator.kind == "artifacts":
            return benchmarking.grade(case, answer, attempt.runs or [])
        if name == "sql" or not (evaluator.kind == "match" or evaluator.match):
            return None
        if version == 1:
            return version1.match(case, answer)
        if version == 2:
            return Grade.failed(kind, "") if (kind := version2.failure(name, case, answer, candidates)) else PASSED
        found = compared(case, answer, name)
        return None if isinstance(found, Formulas) or (attempt.settled and found.outcome == "undecided") else found

    return grade


def _grades(result: AgentResult) -> Iterator[str]:
    cases, grade = {case.id: case for case in result.cases}, _grader(result)
    for attempt in result.attempts:
        case, reply, where = cases[attempt.case], attempt.reply, f"repeat {attempt.repeat} of {attempt.case}"
        if attempt.grade.failure == "outage" and result.method_version >= 2:
            yield from differences(where, attempt.grade.outcome, "unscored")
            continue
        if reply and reply.is_truncated and attempt.grade.failure not in AGENT_FAILURES:
            yield from differences(where, dict(attempt.grade), dict(TRUNCATED))
            continue
        if reply is None or attempt.grade.failure in AGENT_FAILURES:
            yield from differences(where, attempt.grade.outcome, "failed")
            continue
        if expected := grade(case, reply, attempt):
            yield from differences(
                where, attempt.grade.failure or attempt.grade.outcome, expected.failure or expected.outcome
            )
            yield from differences(where, attempt.grade.outcome, expected.outcome)


def _evidence(result: AgentResult) -> Iterator[str]:
    try:
        check_cases(result.cases, result.suite.name)
    except BenchgateError as error:
        yield error.message.rstrip(".")
    recorded = (result.phases["qualify_evaluator"].evidence or {})["probes"]
    yield from differences("the known answers", recorded, _probe_counts(result))


def _probe_counts(result: AgentResult) -> Counter[str]:
    evaluator, cases = result.evaluator, result.cases
    if evaluator.kind == "artifacts":
        probes = benchmarking.Artifacts().probes(cases)
    elif result.method_version < 2:
        return version1.probe_counts(cases, judged=evaluator.kind == "model")
    elif result.method_version == 2 and evaluator.match != "sql":
        return version2.probe_counts(evaluator.match or evaluator.kind, cases, faithfulness=evaluator.faithfulness)
    elif evaluator.kind == "model":
        probes = judge_probes(judged_cases(cases, result.attempts), faithfulness=evaluator.faithfulness)
    elif evaluator.kind == "scorer":
        probes = Scorer.probes(cases)
    elif evaluator.match == "sql":
        probes = SqlMatch.probes(cases)
    else:
        probes = Match(evaluator.match or "text").probes(cases)
    return Counter(probe.kind for probe in probes)

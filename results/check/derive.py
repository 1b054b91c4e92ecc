"""Make a check's result from its attempts. The summary and the verdicts are derived here."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...contracts.answer_check import FAILURES, STATUSES, Attempt, Case
from ...contracts.counting import counted
from ...contracts.errors import BenchgateError
from ...gates.query_check import cause_key
from ..benchmark.facts import Facts
from ..benchmark.verdicts import data_origin
from ..commands import command
from ..stored import Failure, failed_stage, status_of, stopped
from ..verdicts import Outcome, Verdict, verdict_list
from .record import Cause, CheckResult, CheckSummary, QueryOutcome

NOT_TIMED = "a check times nothing"


def check_result(
    facts: Facts, request: dict[str, Any], attempts: list[Attempt], cases: list[Case], error: BenchgateError | None
) -> CheckResult:
    failure = error and Failure(**error.as_dict())
    attempts, reasons = ([], []) if error else (attempts, [NOT_TIMED])
    summary = None if error else summarise(facts.benchmark.queries, attempts, request["known"])
    repeated = {name: value for name, value in request.items() if name != "known"}
    return CheckResult(
        verdicts=verdicts(facts, summary, attempts, failure),
        method_version=facts.method_version,
        status=status_of(reasons, failure),
        run=facts.run.model_copy(update={"iterations": request["seeds"], "warmup": 0}),
        command=command("check", repeated, python=facts.run.python),
        warnings=[*facts.warnings, *_warnings(summary)],
        error=failure,
        trial_reasons=reasons,
        request=request,
        benchmark=facts.benchmark,
        platform=facts.platform,
        system=facts.system,
        phases=facts.phases,
        summary=summary,
        attempts=attempts,
        cases=cases,
    ).signed()


def deciding(attempts: Sequence[Attempt], query: str) -> Attempt:
    """The first of a query's attempts that has its worst status."""
    return min((each for each in attempts if each.query == query), key=lambda each: STATUSES.index(each.status))


def summarise(queries: Sequence[str], attempts: Sequence[Attempt], known: Sequence[str]) -> CheckSummary:
    outcomes = [_outcome(query, [each for each in attempts if each.query == query], known) for query in queries]
    causes: dict[tuple[str, str], Cause] = {}
    for worst in (deciding(attempts, each.query) for each in outcomes if each.status != "right"):
        group = causes.setdefault(cause_key(worst), Cause(status=worst.status, cause=worst.cause, queries=[]))
        group.queries.append(worst.query)
    listed = {entry.partition(" ")[0] for entry in known}
    return CheckSummary(
        totals={status: sum(each.status == status for each in outcomes) for status in ("right", *STATUSES[:-1])},
        per_query=outcomes,
        causes=sorted(causes.values(), key=lambda each: (STATUSES.index(each.status), -len(each.queries))),
        new_failures=[each.query for each in outcomes if each.failed and not each.known],
        now_passing=[each.query for each in outcomes if each.status == "right" and each.query in listed],
    )


def _outcome(query: str, own: Sequence[Attempt], known: Sequence[str]) -> QueryOutcome:
    worst = deciding(own, query)
    return QueryOutcome(
        query=query,
        status=worst.status,
        attempts=len(own),
        with_status=sum(each.status == worst.status for each in own),
        cause=worst.cause,
        detail=worst.detail,
        empty=all(each.empty for each in own),
        known=worst.status in FAILURES and bool({query, f"{query} {worst.status}"} & set(known)),
    )


def verdicts(
    facts: Facts, summary: CheckSummary | None, attempts: Sequence[Attempt], error: Failure | None
) -> list[Verdict]:
    if summary:
        vouched_by = facts.evidence("check_queries").get("vouched_by", "")
        outcomes = {"answers": _answers(summary), "confirmation": _confirmation(summary, attempts, vouched_by)}
    else:
        outcomes = {
            "answers": (False, stopped("check", failed_stage(facts.phases), error.code if error else "no error"))
        }
    return verdict_list({**outcomes, "data origin": data_origin(facts)})


def _answers(summary: CheckSummary) -> Outcome:
    text, known = f"{summary.finding}.", sum(each.known for each in summary.per_query)
    if summary.new_failures:
        text += f" {'New' if known or summary.now_passing else 'Failed'}: {', '.join(summary.new_failures)}."
    elif known:
        text += f" No new failure: {counted(known, 'is', 'are')} known."
    if summary.now_passing:
        text += f" Known to fail, but now right: {', '.join(summary.now_passing)}."
    return not summary.new_failures, text


def _confirmation(summary: CheckSummary, attempts: Sequence[Attempt], vouched_by: str) -> Outcome:
    compared = [each.against for each in attempts if each.against]
    text = "No answer was compared."
    if compared:
        text = f"{counted(len(compared), 'answer')} compared with {' and '.join(dict.fromkeys(compared))}."
    text = f"{text} {vouched_by}".rstrip()
    if unconfirmed := [each.query for each in summary.per_query if each.status == "unconfirmed"]:
        text += f" Unconfirmed: {', '.join(unconfirmed)}."
    return any(each.against and not each.empty for each in attempts) and not unconfirmed, text


def _warnings(summary: CheckSummary | None) -> Iterator[str]:
    if summary and (empty := ", ".join(each.query for each in summary.per_query if each.empty)):
        yield f"Every answer to {empty} was empty on both engines, or is what empty tables give, which proves nothing."

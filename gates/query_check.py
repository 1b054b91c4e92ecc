"""Judge one execution of a query for `check`: right, wrong, error, timeout or unconfirmed, and why."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..contracts.answer_check import Attempt, QueryStatus
from ..contracts.answers import AnswerRules
from ..contracts.errors import STOPPED, BenchgateError
from ..contracts.workload import Query
from ..reference.benchmark import QuerySet, derived_seed
from .auditors import Auditors
from .empty_answers import proves_nothing

if TYPE_CHECKING:
    import pyarrow as pa

NO_AUDITOR = "No other engine confirms its answer"
NOT_THE_ENGINE: dict[str, tuple[QueryStatus, str]] = {
    "translation": ("unsupported", "Its translation changes its answer"),
    "replacement": ("unsupported", "Its replacement file changes its answer"),
    "rewrite": ("unsupported", "Its rewrite changes its answer"),
    "answers": ("wrong", "It differs from your own answer"),
}
CAUSE_CHARACTERS = 200


def seeds_of(queries: QuerySet, seed: int, count: int) -> list[int | None]:
    """None stands for the qualification parameters, which come first."""
    return [None, *(derived_seed(seed, n) if queries.may_repeat else seed + n for n in range(count))]


def attempt(query: Query, status: QueryStatus, **fields: Any) -> Attempt:
    return Attempt(query=query.id, seed=None, parameters=list(query.parameters), status=status, **fields)


def judge(query: Query, found: "list[pa.Table] | BenchgateError", auditors: Auditors) -> Attempt:
    """By the audit's tolerances, which are stricter than those of the qualification."""
    if isinstance(found, BenchgateError):
        return failed(query, found)
    if len(found) != len(query.statements):
        detail = f"it gave {len(found)} answers instead of {len(query.statements)}"
        return attempt(query, "wrong", cause="The wrong number of answers", detail=detail)
    try:
        opinion = auditors.check(query, found)
    except BenchgateError as error:
        if error.code in STOPPED:
            raise
        return attempt(query, "unconfirmed", cause=NO_AUDITOR, detail=error.message, code=error.code)
    if opinion is None:
        return attempt(query, "unconfirmed", cause=NO_AUDITOR, detail=auditors.unconfirmed.pop(query.id))
    against, mismatch = opinion.expected.title, opinion.mismatch
    if mismatch is None:
        return attempt(query, "right", against=against, empty=proves_nothing(query, found, auditors.benchmark))
    if blame := opinion.blame:
        detail = " ".join(filter(None, (f"{mismatch.description}.", opinion.remark, blame.cause, blame.action)))
        status, cause = NOT_THE_ENGINE[blame.on]
        return attempt(query, status, cause=cause, detail=detail, against=against, rows=mismatch.rows, blamed=blame.on)
    cause = _kind_of_mistake(found, opinion.expected.answers, auditors.benchmark.answer_rules(query))
    detail = ". ".join(filter(None, (mismatch.description, opinion.remark)))
    return attempt(query, "wrong", cause=cause, detail=detail, against=against, rows=mismatch.rows)


def failed(query: Query, error: BenchgateError) -> Attempt:
    """The cause is the first line of what the engine said."""
    said = error.message.removeprefix(f"{query.id} failed: ")
    if error.code == "QUERY_TIMEOUT":
        return attempt(query, "timeout", cause="No answer within the time limit", detail=said, code=error.code)
    cause = said.strip().partition("\n")[0][:CAUSE_CHARACTERS]
    return attempt(query, "error", cause=cause, detail=said, code=error.code)


def cause_key(failure: Attempt) -> tuple[str, str]:
    """Equal for two failures of one cause. Positions, addresses and query ids in a message do not count."""
    return failure.status, re.sub(r"\b[\da-f]{8}(-[\da-f]{4}){4}[\da-f]{8}\b|\b\d\w*", "0", failure.cause)


def _kind_of_mistake(found: "list[pa.Table]", expected: "list[pa.Table]", rules: Sequence[AnswerRules]) -> str:
    from .answers import first_mismatch

    statements = list(zip(found, expected, rules, strict=True))
    if any(ours.num_columns != theirs.num_columns - own.hidden for ours, theirs, own in statements):
        return "The wrong number of columns"
    if surplus := sum(ours.num_rows - theirs.num_rows for ours, theirs, _ in statements):
        return "Too many rows" if surplus > 0 else "Missing rows"
    in_any_order = [replace(own, order=(), open_nulls=()) for own in rules]
    return "Wrong values" if first_mismatch(found, expected, in_any_order) else "The right rows in the wrong order"

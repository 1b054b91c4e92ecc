"""Where no auditor can run a query, the engines that took turns must at least agree with each other."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from ..contracts.answers import AnswerRules
from ..contracts.errors import ExecutionError
from ..contracts.evidence import Audit
from ..contracts.progress import Report
from ..contracts.workload import Query
from ..reference.benchmark import QuerySet
from .answer_cache import ExpectedAnswers
from .audit import TimedTest, audit_tests
from .auditors import Auditors, Opinion, wrong_answer
from .timings import Rerun

if TYPE_CHECKING:
    import pyarrow as pa

    from .answers import Mismatch


def audit_sides(
    tests: Sequence[TimedTest], by_side: Mapping[str, Auditors], report: Report, reruns: Sequence[Rerun] = ()
) -> Audit:
    found = audit_tests(tests, by_side, report, reruns)
    if error := first_disagreement(tests, found.unconfirmed_queries, next(iter(by_side.values())).benchmark):
        raise error
    return found


def first_disagreement(
    tests: Sequence[TimedTest], queries: Collection[str], benchmark: QuerySet
) -> ExecutionError | None:
    """Agreement confirms nothing, since two builds of one engine can be wrong alike."""
    first: dict[tuple[int, str], tuple[str, list[pa.Table]]] = {}  # by round and query
    for test, done in ((own, done) for own in tests for done in own.executions):
        if isinstance(query := done.operation, Query) and query.id in queries:
            side, answers = first.setdefault((test.number, query.id), (test.side, done.answers))
            if side == test.side:
                continue
            statements = zip(done.answers, answers, benchmark.answer_rules(query), strict=True)
            if estimates := benchmark.estimates(query):
                statements = (_without(estimates.columns, *each) for each in statements)
            if found := next(filter(None, (difference(*each) for each in statements)), None):
                what = f"{query.id} in round {test.number} differs on the {test.side} from the {side}'s answer"
                return _disagreement(
                    wrong_answer(what, query, Opinion(ExpectedAnswers(side, "", answers), found), gate="audit")
                )
    return None


def _without(
    estimated: Sequence[int], one: "pa.Table", other: "pa.Table", rules: AnswerRules
) -> "tuple[pa.Table, pa.Table, AnswerRules]":
    """Two correct engines may differ in their estimates, and so in the order of the rows."""
    import pyarrow as pa

    def blanked(answer: pa.Table) -> pa.Table:
        columns = [pa.nulls(len(own)) if at in estimated else own for at, own in enumerate(answer.columns, 1)]
        return pa.table(columns, answer.column_names)

    return (
        blanked(one),
        blanked(other),
        replace(rules, order=tuple(takewhile(lambda at: at not in estimated, rules.order))),
    )


def difference(one: "pa.Table", other: "pa.Table", rules: AnswerRules) -> "Mismatch | None":
    """Neither answer has the sort keys that the query does not select, or the rows beyond its limit."""
    from .answers import compare

    keys = tuple(takewhile(lambda position: position <= other.num_columns, rules.order))
    uncut = replace(rules, order=keys, hidden=0, limit=None, offset=0)
    if (rules.offset or rules.limit == other.num_rows) and one.shape == other.shape:
        # Each engine may cut a run of tied rows in its own way, so only the sort keys must agree.
        if any(each.column(key - 1).null_count for key in keys if key in rules.open_nulls for each in (one, other)):
            return None
        one, other = (each.select([key - 1 for key in keys]) for each in (one, other))
        inexact = {at: rules.inexact[key] for at, key in enumerate(keys, 1) if key in rules.inexact}
        uncut = replace(uncut, order=tuple(range(1, len(keys) + 1)), inexact=inexact, open_nulls=())
    if not (one.num_columns or other.num_columns):
        return None
    mismatch = compare(one, other, uncut)
    return mismatch if mismatch and compare(other, one, uncut) else None  # either may be the one with fewer digits


def _disagreement(error: ExecutionError) -> ExecutionError:
    return ExecutionError(
        error.code,
        error.message,
        "One of the two computes this query wrongly, and no other engine could say which.",
        "A retry will not help. Name an --auditor that can run the query, to learn which side is wrong.",
        **error.details,
    )

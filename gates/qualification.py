"""The qualification gate: with its qualification parameters, every query must give the expected answer."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Protocol

from ..contracts.errors import BenchgateError
from ..contracts.evidence import Qualification
from ..contracts.progress import Report
from ..contracts.workload import Query
from .answer_cache import ExpectedAnswers
from .auditors import Auditors, Opinion, wrong_answer
from .empty_answers import proves_nothing
from .query_failures import Failures, note_or_raise

if TYPE_CHECKING:
    import pyarrow as pa

GRACE_SECONDS = 30  # beyond the time limit, since this first execution of a query is cold and is not timed

Checker = Callable[[Query, "list[pa.Table]"], Opinion | None]


class Candidate(Protocol):
    """An engine that returns a query's error, and recovers from it."""

    time_limit: float

    def answer(self, query: Query, limit: float | None, /) -> "list[pa.Table] | BenchgateError": ...


def qualify_on_auditors(
    engine: Candidate, auditors: Auditors, ids: Sequence[str], report: Report, failures: Failures | None = None
) -> Qualification:
    """Given `failures`, each gate here notes a query's failure there and goes on."""
    scale = auditors.data.scale_factor
    queries = [auditors.benchmark.query(name, scale, None) for name in ids]
    stated = {name: own[0] for name in ids if (own := auditors.benchmark.stated_answer(name))}
    queries += [query for query in stated.values() if query not in queries]
    with closing(auditors):
        empty = _check(engine, auditors, queries, partial(auditors.check, qualifying=True), report, failures)
    own = f", and the user's own answer to {', '.join(stated)}" if stated else ""
    return Qualification(
        scale_factor=scale,
        against=f"{auditors.title} on the same data{own}",
        vouched_by=auditors.vouched_by,
        queries=len(ids),
        empty=empty,
        unconfirmed=list(auditors.unconfirmed),
        why_unconfirmed=auditors.unconfirmed,
    )


def qualify_on_reference(
    engine: Candidate, auditors: Auditors, ids: Sequence[str], report: Report, failures: Failures | None = None
) -> Qualification:
    """Both engines must hold the data of scale 1. The auditor starts only if a limit may have cut a tie."""
    from .answers import first_mismatch

    benchmark = auditors.benchmark

    def check(query: Query, found: "list[pa.Table]") -> Opinion:
        rules, stored = benchmark.answer_rules(query), benchmark.reference_answers(query)
        mismatch = first_mismatch(found, stored, rules, qualifying=True)
        pairs = list(zip(stored, rules, strict=True))
        if mismatch and any(own.offset or own.limit == len(rows) for rows, own in pairs):
            # The stored answer ends at the limit. Both it and this one must be cuts of the same unlimited answer.
            shown = [rows.select(range(rows.num_columns - own.hidden)) for rows, own in pairs]
            opinions = (auditors.check(query, answer, qualifying=True) for answer in (found, shown))
            if all(opinion and not opinion.mismatch for opinion in opinions):
                mismatch = None
        return Opinion(ExpectedAnswers("reference", "", stored), mismatch)

    empty = _check(engine, auditors, [benchmark.query(name, 1, None) for name in ids], check, report, failures)
    auditors.close()
    return Qualification(scale_factor=1, against="the reference answers at scale 1", queries=len(ids), empty=empty)


def _check(
    engine: Candidate,
    auditors: Auditors,
    queries: Sequence[Query],
    opinion_of: Checker,
    report: Report,
    failures: Failures | None,
) -> list[str]:
    """Returns the queries whose answer empty tables give too."""
    wrong: dict[str, tuple[Query, Opinion]] = {}
    empty: dict[str, bool] = {}
    for done, query in enumerate(queries):
        if query.id in (*wrong, *(failures or ())):
            continue
        report(query.id, done / len(queries))
        found = engine.answer(query, engine.time_limit + GRACE_SECONDS)
        if isinstance(found, BenchgateError):
            auditors.advise(query, found)
            note_or_raise(failures, query.id, found)
        elif (opinion := opinion_of(query, found)) and opinion.mismatch:
            wrong[query.id] = query, opinion
        elif opinion:
            empty[query.id] = empty.get(query.id, True) and proves_nothing(query, found, auditors.benchmark)
    errors = {name: wrong_answer(f"{name} failed qualification", *each, gate="qualify") for name, each in wrong.items()}
    if failures is not None:
        failures |= errors
    elif errors:
        error, others = next(iter(errors.values())), list(errors)[1:]
        error.details["failed_queries"] = {q.id: own.mismatch and own.mismatch.description for q, own in wrong.values()}
        error.message += f" Also wrong: {', '.join(others)}." if others else ""
        error.queries = [query for query, _ in wrong.values()]
        error.doubts = {name: doubt for each in errors.values() for name, doubt in each.doubts.items()}
        raise error
    return [name for name in empty if empty[name] and name not in (*wrong, *auditors.unconfirmed)]

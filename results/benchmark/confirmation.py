"""The queries on which no finding may rest: no rank, no verdict of a regression check, and no pass in CI."""

from collections.abc import Mapping
from typing import Any, Literal

from ...contracts.counting import first_few
from ..record import BenchmarkInfo, Result

Unconfirmed = dict[str, Literal["unchecked", "empty"]]  # by query
REASONS = {
    "unchecked": "no independent engine could check {}",
    "empty": "empty tables would give the same answers to {}",
}
REMEDIES = {"unchecked": "Name an --auditor that can run such a query", "empty": "Choose parameters that select rows"}


def unconfirmed_queries(
    asked: BenchmarkInfo, audit: Mapping[str, Any], *qualifications: Mapping[str, Any]
) -> Unconfirmed:
    """One execution that no engine could check is enough, since it may be the quick and wrong one."""
    lists = [audit.get("unconfirmed_queries", ()), *(each.get("unconfirmed", ()) for each in qualifications)]
    unchecked, empty = set().union(*lists), _without_evidence(asked, audit, qualifications)
    return {q: "unchecked" if q in unchecked else "empty" for q in asked.queries if q in unchecked or q in empty}


def unconfirmed_in(run: Result) -> Unconfirmed:
    facts = run.facts()
    return unconfirmed_queries(run.benchmark, facts.evidence("audit"), facts.evidence("qualify"))


def reasons(unconfirmed: Unconfirmed) -> str:
    named = {reason: [query for query, own in unconfirmed.items() if own == reason] for reason in REASONS}
    return ", and ".join(REASONS[reason].format(first_few(queries)) for reason, queries in named.items() if queries)


def remedy(unconfirmed: Unconfirmed, *, others: bool) -> str:
    """`others` says whether any query is confirmed."""
    skip = f", or run with --skip {','.join(unconfirmed)}" if others else ""
    return f"{REMEDIES[next(iter(unconfirmed.values()))]}{skip}."


def _without_evidence(
    asked: BenchmarkInfo, audit: Mapping[str, Any], qualifications: tuple[Mapping[str, Any], ...]
) -> set[str]:
    if audit["checked"] == audit["empty"]:
        return set(asked.queries)
    if not asked.workload:  # a specification fixes the suite and its parameters, of which some select nothing
        return set()
    if "empty_queries" in audit:
        return set(audit["empty_queries"])
    # Method version 2 counted the empty answers of the timed tests, and named only those of the qualification.
    enough = audit["empty"] * len(asked.queries) >= audit["total"]
    return {query for each in qualifications for query in each["empty"] if enough}

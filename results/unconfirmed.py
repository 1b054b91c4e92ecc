"""Which queries' answers were not confirmed, from the evidence of the gates, and how to say so."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

from ..contracts.counting import first_few

Evidence = Mapping[str, Any]
Unconfirmed = dict[str, Literal["unchecked", "empty", "unreached"]]  # by query
LEAST_NOT_EMPTY = 25  # of a rewrite's answers on generated databases, for them to confirm it
# Why no finding may rest on a query (no rank, no verdict of a regression check, no pass in CI), and what to do.
REASONS = {
    "unchecked": "no other engine confirmed {}",
    "empty": "empty tables would give the same answers to {}",
    "unreached": "too few generated databases gave an answer to {} to confirm the text that ran in its place",
}
REMEDIES = {
    "unchecked": "Name an --auditor that can run such a query",
    "empty": "Choose parameters that select rows",
    "unreached": "Time the original text of such a query",
}


class Work(Protocol):
    queries: list[str]

    @property
    def has_specification(self) -> bool: ...


def unconfirmed_queries(
    asked: Work, audit: Evidence, *qualifications: Evidence, rewrites: Sequence[Evidence] = ()
) -> Unconfirmed:
    """One execution that no engine could check is enough, since it may be the quick and wrong one."""
    unchecked, empty = _unchecked(audit, qualifications), _without_evidence(asked, audit, qualifications)
    why: Unconfirmed = dict.fromkeys(unreached(*rewrites), "unreached")
    why |= {q: "unchecked" if q in unchecked else "empty" for q in (*unchecked, *empty)}
    return {query: why[query] for query in asked.queries if query in why}


def unreached(*rewrites: Evidence) -> list[str]:
    """From the evidence of `check_rewrites`: the queries to which too few generated databases gave an answer."""
    tried = (each for evidence in rewrites for each in evidence.get("queries", {}).items())
    return list(dict.fromkeys(query for query, own in tried if own["not_empty"] < LEAST_NOT_EMPTY))


def unconfirmed_text(audit: Evidence, *qualifications: Evidence) -> str:
    """Empty if every answer was confirmed."""
    queries = ", ".join(_unchecked(audit, qualifications))
    why = ", as no independent engine could run it" if "outvoted" in audit else ""  # before method version 3
    return queries and f" Unconfirmed{why}: {queries}."


def reasons(unconfirmed: Unconfirmed) -> str:
    named = {reason: [query for query, own in unconfirmed.items() if own == reason] for reason in REASONS}
    return ", and ".join(REASONS[reason].format(first_few(queries)) for reason, queries in named.items() if queries)


def remedy(unconfirmed: Unconfirmed, *, others: bool) -> str:
    """`others` says whether any query is confirmed."""
    skip = f", or run with --skip {','.join(unconfirmed)}" if others else ""
    return f"{REMEDIES[next(iter(unconfirmed.values()))]}{skip}."


def _unchecked(audit: Evidence, qualifications: Sequence[Evidence]) -> list[str]:
    lists = [audit.get("unconfirmed_queries", ()), *(each.get("unconfirmed", ()) for each in qualifications)]
    return list(dict.fromkeys(query for own in lists for query in own))


def _without_evidence(asked: Work, audit: Evidence, qualifications: Sequence[Evidence]) -> set[str]:
    if audit["checked"] == audit["empty"]:
        return set(asked.queries)
    if asked.has_specification:
        return set()
    if "empty_queries" in audit:
        return set(audit["empty_queries"])
    # Method version 2 counted the empty answers of the timed tests, and named only those of the qualification.
    enough = audit["empty"] * len(asked.queries) >= audit["total"]
    return {query for each in qualifications for query in each["empty"] if enough}

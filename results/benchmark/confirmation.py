"""Why no finding may rest on a query (no rank, no verdict of a regression check, no pass in CI), and what to do."""

from ...contracts.counting import first_few
from ..record import Unconfirmed

REASONS = {
    "unchecked": "no independent engine could check {}",
    "empty": "empty tables would give the same answers to {}",
}
REMEDIES = {"unchecked": "Name an --auditor that can run such a query", "empty": "Choose parameters that select rows"}


def reasons(unconfirmed: Unconfirmed) -> str:
    named = {reason: [query for query, own in unconfirmed.items() if own == reason] for reason in REASONS}
    return ", and ".join(REASONS[reason].format(first_few(queries)) for reason, queries in named.items() if queries)


def remedy(unconfirmed: Unconfirmed, *, others: bool) -> str:
    """`others` says whether any query is confirmed."""
    skip = f", or run with --skip {','.join(unconfirmed)}" if others else ""
    return f"{REMEDIES[next(iter(unconfirmed.values()))]}{skip}."

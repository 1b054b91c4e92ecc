"""What a result says of the texts that ran in place of its queries, from the evidence of `check_rewrites`."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...contracts.counting import counted, first_few
from ...contracts.evidence import is_replacement
from ..unconfirmed import unreached
from ..verdicts import Outcome
from .facts import Facts


def with_rewrites(outcome: Outcome, *evidence: Mapping[str, Any]) -> Outcome:
    """Add them to the verdict on the answers."""
    passed, text = outcome
    tried = {own["source"]: own for each in evidence for own in each.get("queries", {}).values()}
    if not tried:
        return outcome
    databases, not_empty = (min(own[count] for own in tried.values()) for count in ("databases", "not_empty"))
    each = "at least " * (len(tried) > 1)
    text += (
        f" {first_few(list(tried), 3)} gave the original's answer on {counted(databases, 'generated database')}, where "
        f"{each}{not_empty} answers were not empty."
    )
    if few := unreached(*evidence):
        return False, f"{text} That is too few to confirm {first_few(few)}."
    return passed, f"{text} That is a test, not a proof."


def rewrite_problems(facts: Facts) -> Iterator[str]:
    tried = facts.evidence("check_rewrites").get("queries", {})
    replaced = [deviation.split()[0] for deviation in facts.deviations if is_replacement(deviation)]
    if variant := facts.platform.variant:
        replaced += [
            query for query in variant.rewrites if query in facts.benchmark.queries and facts.evidence("qualify")
        ]
    for query in dict.fromkeys(replaced) if facts.method_version >= 3 else ():
        if query not in tried:
            yield f"{query} ran from a file of its own, which was not tried on generated databases"
    for query, own in tried.items():
        if not 0 <= own["not_empty"] <= own["databases"]:
            yield f"{query} has more answers on generated databases than there were databases"

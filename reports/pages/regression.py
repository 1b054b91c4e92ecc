"""A regression check's report."""

from collections.abc import Iterator, Sequence

from ...results.benchmark.verdicts import reasons
from ...results.regression.decision import CONFIDENCE, SIDES
from ...results.regression.derive import SAME
from ...results.regression_record import Decision, QueryFinding, RegressionResult, SuiteFinding
from ..page import Bars, Block, Fields, Heading, Page, Table, Text, interval
from .common import design_blocks, deviation_blocks, environment_blocks, platform_fields, replacement_notes, result_page
from .profile import change_blocks

ANSWERS = {
    "slower": "Regression confirmed: the candidate is slower.",
    "inconclusive": "A regression is neither confirmed nor ruled out.",
    "faster": "No regression: the candidate is faster.",
    "no change": "No regression found.",
}


def page(result: RegressionResult) -> Page:
    blocks = [*replacement_notes(result.deviations), *(_queries(result.summary) if result.summary else ())]
    for query, plans in result.plans.items():
        blocks += change_blocks(query, result.profiles.get(query), plans)
    for side in SIDES:
        platform = getattr(result, side).platform
        blocks += [Heading(side.capitalize()), Fields(platform_fields(platform)), *design_blocks(platform)]
    blocks += deviation_blocks(result.deviations)
    answer = [Text(answer_of(result), "answer")] if result.summary else []
    return result_page(result, *blocks, *environment_blocks(result.system), first=answer)


def answer_of(result: RegressionResult) -> str:
    answer = ANSWERS[result.finding]
    if result.unconfirmed and not result.is_negative:
        answer = f"No finding: {reasons(result.unconfirmed)}."
    if result.may_be_cached:
        answer = "No finding: the candidate seems no slower, but a result cache could not be ruled out."
    return f"{answer} {SAME}" if result.same_sides else answer


def query_table(decision: Decision, queries: Sequence[QueryFinding]) -> Table:
    """The suite, and these queries."""

    def cells(found: QueryFinding | SuiteFinding, verdict: str | None) -> tuple[str, str, str]:
        return f"{found.ratio:.2f}", interval(found.low, found.high), verdict or ""

    suite = decision.suite
    lines = [(name, "", "", *cells(suite, suite.verdict)) for name in _suite_name(decision)]
    for each in queries:
        verdict = "unconfirmed" if decision.says_nothing(each.query) else each.verdict
        lines.append((each.query, f"{each.baseline_ms:,.1f}", f"{each.candidate_ms:,.1f}", *cells(each, verdict)))
    return Table(("query", "baseline ms", "candidate ms", "ratio", "interval", "verdict"), lines, (1, 2, 3, 4))


def _queries(decision: Decision) -> Iterator[Block]:
    confirmed = [(each.query, each) for each in decision.queries if not decision.says_nothing(each.query)]
    points = [*((name, decision.suite) for name in _suite_name(decision)), *confirmed]
    yield Heading("Queries")
    yield Text(
        f"A ratio is the candidate's time over the baseline's, with a {CONFIDENCE:.0%} interval. Only suspects get a "
        "verdict: among many queries, some intervals miss 1 by chance.",
        "note",
    )
    if points:
        ratios = [(each.ratio, each.low, each.high) for _, each in points]
        yield Bars("The candidate's time over the baseline's.", "ratio", [name for name, _ in points], ratios, True)
    yield query_table(decision, decision.queries)


def _suite_name(decision: Decision) -> list[str]:
    """None if no query is confirmed."""
    if len(decision.unconfirmed) == len(decision.queries):
        return []
    return ["all confirmed" if decision.unconfirmed else "all"]

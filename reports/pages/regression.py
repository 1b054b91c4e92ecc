"""A regression check's report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...reference.geometric_mean import MIX_NAME
from ...results.regression.decision import CONFIDENCE, SIDES
from ...results.regression.derive import SAME
from ...results.regression_record import Decision, QueryFinding, RegressionResult
from ...results.stored import warnings_of
from ...results.unconfirmed import reasons
from ..page import Bars, Block, Bullets, Error, Heading, Page, Table, Text, Verdicts, warning_blocks
from .change import answer_to_try, change_fields
from .common import deviation_blocks, environment_blocks, platform_blocks, ratio_cells, replacement_notes, result_page
from .profile import change_blocks, change_in_words

ANSWERS = {
    "slower": "Regression confirmed: the candidate is slower.",
    "inconclusive": "A regression is neither confirmed nor ruled out.",
    "faster": "No regression: the candidate is faster.",
    "no change": "No regression found.",
}


def page(result: RegressionResult) -> Page:
    blocks = [*replacement_notes(result.deviations), *(_queries(result.summary) if result.summary else ())]
    blocks += [Heading("The change"), *change_fields(result.change)] if result.change else []
    for query, plans in result.plans.items():
        blocks += change_blocks(query, result.profiles.get(query), plans)
    for side in SIDES:
        blocks += platform_blocks(side.capitalize(), getattr(result, side).platform)
    blocks += deviation_blocks(result.deviations)
    answer = [Text(answer_of(result), "answer")] if result.summary else []
    return result_page(result, *blocks, *environment_blocks(result.system), first=answer)


def brief(result: RegressionResult) -> Page:
    if not result.change:
        return page(result)
    blocks: list[Block] = [Error(result.error, to_stderr=True)] if result.error else []
    if decision := result.summary:
        # The first line has the last verdict, but not its advice on what would settle it.
        verdicts = result.verdicts if decision.verdict == "inconclusive" else result.verdicts[:-1]
        failed = [each for each in verdicts if not each.passed]
        table = query_table(decision, decision.queries)
        table = replace(table, rows=table.rows[-1:]) if len(decision.queries) == 1 else table
        blocks += [table, Text(""), *change_fields(result.change)]
        blocks += [operator_changes(result, list(result.plans)), *([Verdicts(failed)] if failed else ())]
        if decision.verdict in ("faster", "no change") and result.trial_reasons and not failed:
            blocks.append(Text(f"It is a trial: {'; '.join(result.trial_reasons)}.", "note"))
    blocks += warning_blocks(warnings_of(result))
    run = result.run.id
    blocks.append(Text(f"\nStored as run {run}. For the checks and the plans: benchgate show {run}"))
    return Page(result.title, result.status, blocks, answer_of(result))


def operator_changes(result: RegressionResult, queries: Sequence[str]) -> Bullets:
    return Bullets([f"{q}: {change_in_words(result.profiles.get(q), result.plans.get(q, {}))}" for q in queries])


def answer_of(result: RegressionResult) -> str:
    if result.change:
        return answer_to_try(result, result.change)
    answer = ANSWERS[result.finding]
    if result.unconfirmed and not result.is_negative:
        answer = f"No finding: {reasons(result.unconfirmed)}."
    if result.may_be_cached:
        answer = "No finding: the candidate seems no slower, but a result cache could not be ruled out."
    return f"{answer} {SAME}" if result.same_sides else answer


def query_table(decision: Decision, queries: Sequence[QueryFinding]) -> Table:
    """The suite, and these queries."""
    suite = decision.suite
    times = [f"{mix.baseline_ms:,.1f}", f"{mix.candidate_ms:,.1f}"] if (mix := decision.mix) else ["", ""]
    lines = [(name, *times, *ratio_cells(suite), suite.verdict) for name in _suite_name(decision)]
    lines += [("geometric mean", "", "", *ratio_cells(mix.geometric_mean), "")] if mix and lines else []
    for each in queries:
        verdict = "unconfirmed" if decision.says_nothing(each.query) else each.verdict or ""
        lines.append((each.query, f"{each.baseline_ms:,.1f}", f"{each.candidate_ms:,.1f}", *ratio_cells(each), verdict))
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
    if decision.mix:
        return [MIX_NAME + ", confirmed queries" * bool(decision.unconfirmed)]
    return ["all confirmed" if decision.unconfirmed else "all"]

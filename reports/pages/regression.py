"""A regression check's report. That of a try also says in one line whether its change helps, and what it cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...contracts.counting import counted, first_few, size
from ...reference.geometric_mean import MIX_NAME
from ...results.regression.change import may_be_cached, tries_in_words
from ...results.regression.decision import CONFIDENCE, SIDES
from ...results.regression.derive import SAME
from ...results.regression_record import Decision, Estimate, QueryFinding, RegressionResult, TriedChange
from ...results.stored import evidence_in, warnings_of
from ...results.unconfirmed import reasons, remedy
from ..page import Bars, Block, Bullets, Error, Fields, Heading, Page, Table, Text, Verdicts, warning_blocks
from .common import (
    deviation_blocks,
    environment_blocks,
    platform_blocks,
    ratio_cells,
    replacement_notes,
    result_page,
    seconds,
)
from .profile import change_blocks, change_in_words

MOST_NAMED = 3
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
        return _answer_to_try(result, result.change)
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


def _answer_to_try(result: RegressionResult, change: TriedChange) -> str:
    if error := result.error:
        return f"{'Not the same answer' if error.code == 'REWRITE_CHANGES_ANSWER' else 'No verdict'}: {error.message}"
    assert result.summary
    sentences = [_verdict(result, result.summary)]
    if not result.unconfirmed:
        count = change.generated_databases
        sentences.append(f"Same answers on your data{f' and on {count:,} generated databases' if count else ''}.")
    sentences.append(tries_in_words(change.earlier_tries or (), result.finding))
    return " ".join(filter(None, sentences))


def change_fields(change: TriedChange) -> Iterator[Block]:
    cost, earlier = change.cost, change.earlier_tries
    fields = {
        "rewrites": ", ".join(change.rewrites.values()),
        "design": ", ".join(change.design),
        "settings": ", ".join(map("=".join, change.settings.items())),
    }
    if cost:
        if cost.build_seconds is not None:
            built = f"{cost.build_seconds * 1000:,.0f} ms" if cost.build_seconds < 1 else seconds(cost.build_seconds)
            fields["to build"] = built + (f" and {size(cost.build_bytes)}" if cost.build_bytes is not None else "")
        fields["whole load"] = "{} without it, {} with it".format(*map(seconds, cost.load_seconds))
        if None not in cost.storage_bytes:
            fields["stored"] = "{} without it, {} with it".format(*map(size, cost.storage_bytes))
    for index, queries in change.index_use.items():
        fields[f"index {index}"] = f"in the plan of {first_few(queries)}" if queries else "no plan names it"
    if earlier:
        runs = first_few([f"{each.run_id} ({each.verdict})" for each in reversed(earlier)], MOST_NAMED)
        fields["tried before"] = f"{counted(len(earlier), 'time')}: {runs}"
    yield Fields(fields)


def _verdict(result: RegressionResult, decision: Decision) -> str:
    faster, slower = (decision.confirmed(verdict) for verdict in ("faster", "slower"))
    if decision.mix and decision.verdict != "inconclusive":
        opening = "No gain shown" if decision.verdict == "no change" else decision.verdict.capitalize()
        each = ", but ".join(filter(None, map(_times, (faster, slower))))
        return f"{opening}: {_overall(decision)}." + f" Within it, {each}." * bool(each)
    if faster and slower and not decision.mix:
        return f"Both faster and slower: {_times(faster)}, but {_times(slower)}."
    if decision.verdict == "slower" and faster:
        return f"Both faster and slower: {_times(faster)}, but {_overall(decision)}."
    if decision.verdict in ("faster", "slower"):
        return f"{decision.verdict.capitalize()}: {_times(faster or slower) or _overall(decision)}."
    if unconfirmed := decision.unconfirmed:
        advice = remedy(unconfirmed, others=len(unconfirmed) < len(decision.queries))
        return f"No finding: {reasons(unconfirmed)}. {advice}"
    if decision.verdict == "no change":
        return f"No gain shown: {_overall(decision)}."
    if may_be_cached(evidence_in(result.phases, "check_pair_timings")):
        return f"No finding: {_overall(decision)}, but a result cache could not be ruled out."
    if decision.mix:
        return f"Inconclusive: {_overall(decision)}."
    doubts = decision.confirmed("inconclusive")
    return f"Inconclusive: {', but '.join(filter(None, map(_times, (faster, doubts)))) or _overall(decision)}."


def _overall(decision: Decision) -> str:
    if decision.mix:
        return f"by the {MIX_NAME}, the queries take {_ratio(decision.suite)}"
    if len(decision.queries) == 1:
        return _times(decision.queries)
    return f"overall the queries take {_ratio(decision.suite)}"


def _times(queries: Sequence[QueryFinding]) -> str:
    """The largest changes first."""
    ordered = sorted(queries, key=lambda each: min(each.ratio, 1 / each.ratio))
    more = [f"{len(rest)} more likewise"] if (rest := ordered[MOST_NAMED:]) else []
    return " and ".join([*(f"`{each.query}` takes {_ratio(each)}" for each in ordered[:MOST_NAMED]), *more])


def _ratio(found: Estimate) -> str:
    return "{} times as long ({})".format(*ratio_cells(found))

"""Whether `compare --fail-if-slower`, `regress` or `try` passes a build, in a summary for a pull request."""

from collections.abc import Iterator

from ...results.comparison.gate import MOST_ROWS, GatedComparison
from ...results.regression_record import Decision, RegressionResult
from ...results.stored import warnings_of
from ..page import Block, Page, Table, Text, warning_blocks
from .common import deviation_blocks, ratio_cells, replacement_notes
from .regression import answer_of, change_fields, operator_changes, query_table

STRICT = "--strict fails a check that is inconclusive."
MAY_BE_CACHED = "--strict fails a check that could not rule out a result cache."
UNCONFIRMED = "A check with an unconfirmed query cannot pass."


def side_by_side(comparison: GatedComparison) -> Page:
    return Page(comparison.title, "passed" if comparison.gate.passed else "failed", list(_blocks(comparison)))


def _blocks(comparison: GatedComparison) -> Iterator[Block]:
    gate, (base, run) = comparison.gate, comparison.entries
    worst = sorted((each for each in gate.queries if each.slower), key=lambda each: -each.ratio)[:MOST_ROWS]
    rows = [(each.name, *ratio_cells(each), "slower" if each.slower else "") for each in (gate.suite, *worst) if each]
    yield Text(gate.finding)
    if rows:
        yield Table(("query", "ratio", "interval", "verdict"), rows, (1, 2))
        yield Text(f"These ratios hold {comparison.only_on}. " * bool(comparison.only_on) + gate.sensitivity)
    yield from replacement_notes(comparison.deviations)
    yield from warning_blocks(comparison.warnings)
    yield from deviation_blocks(comparison.deviations)
    ratio = f"A ratio is the time of run {run.run_id} over that of the baseline, {base.run_id}."
    trial = " It is a trial." * ("trial" in (base.status, run.status))
    yield Text(f"{ratio} The gate fails what is more than {gate.limit_percent:g}% slower.{trial}", "note")


def why_doubt_fails(result: RegressionResult, *, strict: bool) -> str | None:
    """Why a check that found no regression fails the build, if it does."""
    if result.finding != "inconclusive":
        return MAY_BE_CACHED if strict and result.may_be_cached else None
    return UNCONFIRMED if result.unconfirmed else STRICT if strict else None


def summary(result: RegressionResult, *, strict: bool) -> Page:
    in_doubt = why_doubt_fails(result, strict=strict)
    blocks: list[Block] = []
    if error := result.error:
        blocks += [Text(f"{error.code}: {error.message}"), Text(error.action)]
    elif result.summary and result.change:
        blocks += [Text(answer_of(result)), *_figures(result, result.summary), *change_fields(result.change)]
    elif result.summary:
        blocks += [Text(f"{result.verdicts[-1].text} {in_doubt or ''}".strip()), *_figures(result, result.summary)]
    blocks += [*replacement_notes(result.deviations), *warning_blocks(warnings_of(result))]
    blocks += deviation_blocks(result.deviations)
    blocks += [Text(f"Run {result.run.id}, {result.status}. To repeat it:", "note"), Text(result.command or "", "code")]
    return Page(result.title, "failed" if error or result.is_negative or in_doubt else "passed", blocks)


def _figures(result: RegressionResult, decision: Decision) -> Iterator[Block]:
    changed = decision.confirmed("slower", "inconclusive", "faster")
    changed = sorted(changed, key=lambda each: (each.verdict != "slower", -each.ratio))[:MOST_ROWS]
    yield query_table(decision, changed)
    explained = ("slower", "faster") if result.change else ("slower",)
    yield operator_changes(result, [each.query for each in changed if each.verdict in explained])

"""A check's report."""

from collections.abc import Iterator
from dataclasses import replace

from ...contracts.answer_check import Attempt, Case
from ...contracts.counting import counted
from ...results.check.compare import CheckComparison
from ...results.check.derive import deciding
from ...results.check.record import CheckResult, CheckSummary, QueryOutcome
from ..page import Block, Error, Fields, Heading, Page, Table, Text, Verdicts, warning_blocks
from .common import environment_blocks, result_page

NOTE_CHARACTERS = 160


def page(result: CheckResult) -> Page:
    whole = result_page(
        result, *_findings(result), *_failures(result), *environment_blocks(result.system, result.platform)
    )
    return replace(whole, status=_outcome(result))


def brief(result: CheckResult) -> Page:
    ending = Error(result.error, to_stderr=True) if result.error else Text(result.verdicts[0].text, "answer")
    more = f" For the parameters and the rows that differ: benchgate show {result.run.id}" * result.is_negative
    blocks = [Verdicts(result.verdicts), *warning_blocks(result.warnings), *_findings(result), ending]
    return Page(result.title, _outcome(result), [*blocks, Text(f"Stored as run {result.run.id}.{more}")])


def _outcome(result: CheckResult) -> str:
    """It heads the page in place of the status, which is `trial` whatever a check finds."""
    if not result.summary:
        return result.status
    return "failed" if result.is_negative else "unconfirmed" if result.summary.totals["unconfirmed"] else "passed"


def _findings(result: CheckResult) -> Iterator[Block]:
    """A line for each query, the failures by cause, and the scripts that reproduce them."""
    if not (summary := result.summary):
        return
    yield Heading("Queries")
    yield Table(("query", "status", "note"), [_line(each, summary) for each in summary.per_query])
    if summary.causes:
        yield Heading("By cause")
        yield Table(("status", "cause", "queries"), [(c.status, c.cause, ", ".join(c.queries)) for c in summary.causes])
    if result.cases:
        yield Heading("Scripts that reproduce them")
        yield Table(("query", "file", "data"), [(each.query, each.file, _size(each)) for each in result.cases])


def evidence_of(attempt: Attempt) -> str:
    """What went wrong, with which parameters, and the first rows that differ."""
    lines = [attempt.detail]
    if attempt.parameters:
        drawn = "your answer" if attempt.stated else f"seed {attempt.seed}" if attempt.seed else "qualification"
        lines.append(f"parameters ({drawn}): {', '.join(attempt.parameters)}")
    for row in attempt.rows:
        lines += [f"{side:<8}  {' | '.join(row.get(side) or ['(no row)'])}" for side in ("found", "expected")]
    return "\n".join(lines)


def _line(query: QueryOutcome, summary: CheckSummary) -> tuple[str, str, str]:
    notes = [
        "Known." * query.known,
        "Listed as a known failure: take it off the list." * (query.query in summary.now_passing),
        "Every answer is empty." * query.empty,
        f"In {query.with_status} of {query.attempts} attempts:" * (query.with_status < query.attempts),
        query.detail.partition("\n")[0][:NOTE_CHARACTERS],
    ]
    return query.query, query.status, " ".join(filter(None, notes))


def _size(case: Case) -> str:
    size = f"{counted(sum(case.rows.values()), 'row')} in {counted(len(case.rows), 'table')}"
    return f"{size}, {'confirmed' if case.confirmed else 'not confirmed'}. {case.note}".strip()


def _failures(result: CheckResult) -> Iterator[Block]:
    for each in result.summary.per_query if result.summary else ():
        if each.failed and (worst := deciding(result.attempts, each.query)).ran:
            yield Heading(f"{each.query}: {each.status}")
            yield Text(evidence_of(worst), "code")


def side_by_side(comparison: CheckComparison) -> Page:
    lines = [(c.query, c.change, c.before, c.after, c.detail.partition("\n")[0]) for c in comparison.changes]
    table = [Heading("Queries"), Table(("query", "change", "before", "after", "note"), lines)] if lines else []
    blocks = [
        Text(comparison.finding),
        Fields(comparison.runs),
        *warning_blocks(comparison.warnings),
        *table,
    ]
    return Page(
        f"Two checks of {comparison.work}",
        "worse" if comparison.broke else "better" if comparison.mended else "same",
        blocks,
    )

"""A check's report."""

import shlex
from collections.abc import Iterator, Sequence

from ...contracts.answer_check import Attempt, Case
from ...contracts.counting import counted
from ...results.check.compare import CheckComparison
from ...results.check.derive import deciding
from ...results.check.record import CheckResult, CheckSummary, QueryOutcome
from ...results.commands import command
from ...results.store import plans
from ..page import Block, Error, Fields, Folded, Heading, Page, Table, Text, Verdicts, warning_blocks
from .common import environment_blocks, result_page

NOTE_CHARACTERS = 160


def page(result: CheckResult) -> Page:
    environment = environment_blocks(result.system, result.platform)
    return result_page(result, *_findings(result), *_failures(result), *_next_steps(result), *environment)


def brief(result: CheckResult) -> Page:
    ending = Error(result.error, to_stderr=True) if result.error else Text(result.verdicts[0].text, "answer")
    more = f" For the SQL, its parameters and the rows that differ: benchgate show {result.run.id}" * result.is_negative
    blocks = [Verdicts(result.verdicts), *warning_blocks(result.warnings), *_findings(result), ending]
    return Page(result.title, result.shown_status, [*blocks, Text(f"Stored as run {result.run.id}.{more}")])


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


def evidence_of(attempt: Attempt, names: Sequence[str] = ()) -> str:
    """What went wrong, with which parameters, and the first rows that differ."""
    lines = [attempt.detail]
    if values := attempt.parameters:
        drawn = "your answer" if attempt.stated else f"seed {attempt.seed}" if attempt.seed else "qualification"
        named = map("{} = {}".format, names, values) if len(names) == len(values) else values
        lines.append(f"parameters ({drawn}): {', '.join(named)}")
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
    """A page may be shared, so a user's own SQL is shown only in the terminal."""
    sent = plans.all_wrong(result.run.id)
    is_public = bool(sent) and plans.may_be_shared(result.run.id)
    for query in _failed(result):
        if not (worst := deciding(result.attempts, query)).ran:
            continue
        yield Heading(f"{query}: {worst.status}")
        yield Text(evidence_of(worst, result.benchmark.parameter_names(query)), "code")
        if query not in sent:
            continue
        title, sql = f"The SQL that {result.platform.name} got", [Text(sent[query]["sql"], "code")]
        if is_public:
            yield Folded(title, sql, open=True)
            continue
        show = Text(shlex.join(["benchgate", "show", result.run.id, "--plan", query]), "code")
        yield Folded(f"{title} stays on the machine that ran the check", [show], ("html", "md"), open=True)
        if not sent[query]["doubt"]:  # the terminal prints those at the end of any result
            yield Folded(title, sql, ("terminal",))


def _next_steps(result: CheckResult) -> Iterator[Block]:
    if failed := _failed(result):
        again = {**result.request, "queries": failed, "skip": None, "known": None, "python": result.run.python}
        scripts = "" if result.cases else ", and write a small script that shows each failure"
        yield Heading("Next")
        yield Text(f"To check only these queries again{scripts}:")
        yield Text(command("check", again, reproduce="failures" if scripts else None), "code")


def _failed(result: CheckResult) -> list[str]:
    return [each.query for each in result.summary.per_query if each.failed] if result.summary else []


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

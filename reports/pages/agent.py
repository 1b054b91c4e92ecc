"""An agent benchmark's report."""

import json
from collections.abc import Iterator

import regex

from ...agents.attempts import varies
from ...agents.matching.final_answer import without_reasoning
from ...agents.records import Attempt, Case
from ...contracts.counting import counted, grouped
from ...results.agent.compare import FIGURES, AgentComparison, Difference
from ...results.agent_record import AgentResult, Agreement, CaseScore, Total
from ...results.commands import settling_command
from ..page import Bars, Block, Entry, Fields, Heading, Page, Part, Table, Text, Transcripts, warning_blocks
from .common import result_page

MOST_ROWS, MOST_CHANGES = 25, 200
LONGEST_TEXT, LONGEST_ID = 20_000, 200
TAGS = ("failed", "unstable", "undecided", "unscored", "disputed", "unfaithful", "passed")
HIDDEN = regex.compile(r"[[\p{Cc}\u202a-\u202e\u2066-\u2069]--[\n\t]]", regex.VERSION1)


def page(result: AgentResult) -> Page:
    run, agent = result.run, result.agent
    setup = {
        "agent": f"{agent.kind} {agent.target}",
        "instructions": agent.instructions and excerpt(agent.instructions, 500),
        "limits": None if agent.kind == "replay" else f"{run.concurrency} at a time, {run.timeout:g} s for each answer",
    }
    figures = [] if result.error else [*_scores(result), *_failing_cases(result)]
    answers = [Transcripts("Transcripts", TAGS, lambda: transcripts(result))] if result.attempts else []
    return result_page(result, *figures, Heading("Set-up"), Fields(setup), *answers)


def _scores(result: AgentResult) -> Iterator[Block]:
    summary = result.summary
    has_words = summary.f1 is not None and result.evaluator.match not in ("number", "math", "yesno")
    tools, grounding, steps, latency = summary.tools, summary.grounding, summary.steps, summary.latency_ms
    chances = list(summary.pass_hat_k.items())
    shown = chances if len(chances) <= 5 else [*chances[:3], chances[-1]]
    calls = tools and ", ".join(f"{excerpt(name, 40)} {count:,}" for name, count in list(tools.calls.items())[:10])
    answers = summary.answers + summary.extra
    tokens = [
        _spent(summary.input_tokens, "{:,.0f} in", answers),
        _spent(summary.output_tokens, "{:,.0f} out", answers),
    ]
    support = (
        f", and {grounding.support:.0%} of the answers' words" if grounding and grounding.support is not None else ""
    )
    yield Heading("Scores")
    yield Fields(
        {
            "SQL": (generated := summary.generated)
            and f"Execution accuracy {summary.accuracy:.1%}, and {generated.accuracy:.1%} also on generated databases. "
            f"Of the answers that passed, {generated.differed:,} differ there; {generated.untested:,} are untested.",
            "pass^k": ", ".join(f"{chance:.1%} for k={k}" for k, chance in shown),
            "failures": ", ".join(f"{kind} {count:,}" for kind, count in summary.failures.items()),
            "baseline": (baseline := summary.baseline)
            and f"Always answering {excerpt(baseline.answer, 40)!r} would score {baseline.accuracy:.1%}.",
            "SQuAD": f"exact match {summary.exact_match:.1%}, F1 {summary.f1:.1%}" if has_words else None,
            "labels": summary.agreement and _agreement(summary.agreement),
            "unstable": excerpt(", ".join(summary.unstable), 300),
            "tool calls": calls,
            "tool rules": f"{tools.obeyed:,} of {counted(tools.checked, 'answer obeys', 'answers obey')}"
            if tools and tools.checked
            else None,
            "grounding": grounding
            and f"The context held an expected answer {grounding.recall:.0%} of the time{support}.",
            "faithfulness": (faithful := summary.faithfulness)
            and f"By the judge, the context supports {faithful.supported:,} of {counted(faithful.judged, 'answer')}.",
            "steps": steps and f"mean {steps.mean:.1f}, at most {steps.max:g}",
            "latency": latency and f"p50 {latency.p50:,.1f} ms, p95 {latency.p95:,.1f} ms, p99 {latency.p99:,.1f} ms",
            "tokens": ", ".join(filter(None, tokens)),
            "cost": _spent(
                summary.cost_usd,
                "${:,.4f}" if summary.cost_usd and summary.cost_usd.total >= 0.001 else "${:.7f}",
                answers,
            ),
        }
    )
    if summary.interval and summary.accuracy is not None:
        accuracy = (100 * summary.accuracy, 100 * summary.interval.low, 100 * summary.interval.high)
        series = [accuracy, *((100 * chance, None, None) for _, chance in shown[1:])]
        labels = ["accuracy", *(f"pass^{k}" for k, _ in shown[1:])]
        yield Bars("Accuracy with its 95% interval, and the chance that k runs all pass.", "%", labels, series)


def _agreement(found: Agreement) -> str:
    return (
        f"They call {found.labelled_accuracy:.1%} of {counted(found.labelled, 'reply', 'replies')} right. "
        f"The evaluator agrees on {found.agreed:,}, with {counted(found.false_passes, 'false pass', 'false passes')}, "
        f"{counted(found.false_failures, 'false failure')} and {found.undecided:,} undecided."
    )


def _spent(total: Total | None, form: str, answers: int) -> str | None:
    if total is None:
        return None
    return form.format(total.total) + (
        f" (known for {counted(total.answers, 'answer')})" if total.answers < answers else ""
    )


def _failing_cases(result: AgentResult) -> Iterator[Block]:
    failing = grouped((each.case, each) for each in result.attempts if each.grade.outcome != "passed")
    cases, scores = {case.id: case for case in result.cases}, {score.id: score for score in result.summary.per_case}
    rows = [
        (
            excerpt(name, LONGEST_ID),
            passes(score) + (f" (+{score.extra_passed}/{score.extra_scored})" if score.extra_scored else ""),
            excerpt(cases[name].question, 80),
            excerpt(without_reasoning(attempt.reply.answer) or attempt.reply.answer, 100) if attempt.reply else "",
            excerpt(attempt.grade.explanation, 160),
        )
        for name, (attempt, *_) in list(failing.items())[:MOST_ROWS]
        for score in [scores[name]]
    ]
    if rows:
        yield Heading("Cases that did not always pass")
        yield Table(("case", "passed", "question", "answer", "why"), rows)
    if len(failing) > MOST_ROWS:
        more = f"{len(failing) - MOST_ROWS:,} more. Every answer: benchgate report {result.run.id} --format html"
        yield Text(more, "note")


def side_by_side(comparison: AgentComparison) -> Page:
    rows = [(run.id, run.title, run.status, *run.cells()) for run in comparison.runs]
    series = [(100 * run.accuracy, 100 * run.interval.low, 100 * run.interval.high) for run in comparison.runs]
    blocks = [
        *warning_blocks(comparison.warnings),
        Heading("Runs"),
        Bars("Accuracy, with its 95% interval over cases.", "%", [run.id for run in comparison.runs], series),
        Table(("run", "what", "status", *FIGURES), rows, (3, 4, 5)),
        *(block for difference in comparison.differences for block in _changes(comparison, difference)),
    ]
    return Page(f"{len(comparison.runs)} runs on the same cases", "comparison", blocks)


def _changes(comparison: AgentComparison, difference: Difference) -> Iterator[Block]:
    changes = [("worse", each) for each in difference.worsened] + [("better", each) for each in difference.improved]
    yield Heading(f"{difference.run} against {comparison.runs[0].id}: {difference.verdict}")
    yield Text(
        f"{100 * difference.accuracy:+.1f} points (95% interval, paired by case: "
        f"{100 * difference.interval.low:+.1f} to {100 * difference.interval.high:+.1f}). "
        f"Cases improved: {len(difference.improved):,}; "
        f"worsened: {len(difference.worsened):,} (sign test, p = {difference.p_value:.2g})."
    )
    if difference.undecided:
        yield Text(
            f"In {counted(difference.undecided, 'case')} the change depends on undecided answers. The verdict and the "
            f"interval hold however those fall. To settle them, for each run: {settling_command(difference.run)}",
            "note",
        )
    rows = [
        (excerpt(each.case, LONGEST_ID), way, passes(each.before), passes(each.after), excerpt(each.question, 80))
        for way, each in changes[:MOST_CHANGES]
    ]
    if rows:
        yield Table(("case", "change", "before", "after", "question"), rows, (2, 3))
    if len(changes) > MOST_CHANGES:
        yield Text(
            f"{counted(len(changes) - MOST_CHANGES, 'more is', 'more are')} in the CSV report and the JSON.", "note"
        )


def excerpt(text: str, length: int) -> str:
    """On one line, and without the control characters with which an agent could send escape codes to a terminal."""
    line = "".join(character for character in " ".join(text[: 10 * length].split()) if character.isprintable())
    return line if len(line) <= length else line[: length - 1] + "…"


def transcripts(result: AgentResult) -> Iterator[Entry]:
    """Every case with its answers, for the HTML report."""
    by_case = grouped((attempt.case, attempt) for attempt in result.attempts)
    scores = {score.id: score for score in result.summary.per_case}
    for case in (case for case in result.cases if case.id in by_case):
        attempts = by_case[case.id]
        counted = [attempt for attempt in attempts if attempt.repeat <= result.run.repeats]
        parts = [_case(case), *(_attempt(attempt, result.run.repeats) for attempt in attempts)]
        yield Entry(
            excerpt(case.id, LONGEST_ID),
            passes(scores.get(case.id)),
            excerpt(case.question, 160),
            _tags(counted),
            parts,
        )


def passes(score: CaseScore | None) -> str:
    return f"{score.passed}/{score.scored}" if score else ""


def _tags(attempts: list[Attempt]) -> list[str]:
    outcomes = {attempt.grade.outcome for attempt in attempts}
    applies = {
        "failed": "failed" in outcomes,
        "unstable": varies(attempts),
        "undecided": "undecided" in outcomes,
        "disputed": any((each.grade.outcome, each.label) in (("passed", False), ("failed", True)) for each in attempts),
        "unscored": "unscored" in outcomes,
        "unfaithful": any(each.faithfulness and each.faithfulness.outcome == "failed" for each in attempts),
        "passed": outcomes == {"passed"},
    }
    return [tag for tag in TAGS if applies[tag]]


def _case(case: Case) -> Part:
    lines = [("question", case.prompt), ("rubric", case.rubric)]
    lines += [("expected", "\n".join(case.expected)), ("wrong", "\n".join(case.wrong))]
    return Part("", "", _shown(lines))


def _attempt(attempt: Attempt, repeats: int) -> Part:
    lines: list[tuple[str, str]] = [(message.role, message.content) for message in attempt.conversation]
    if reply := attempt.reply:
        for call in reply.tool_calls or ():
            arguments = "" if call.arguments is None else json.dumps(call.arguments, ensure_ascii=False)
            lines += [("tool call", f"{call.name}({arguments})"), ("tool result", call.result or "")]
        lines += [*(("context", passage) for passage in reply.context or ()), ("answer", reply.answer)]
    lines.append(("why", attempt.grade.explanation))
    if attempt.label is not None:
        lines.append(("label", "right" if attempt.label else "wrong"))
    if faithful := attempt.faithfulness:
        lines.append(("faithful", faithful.explanation or "Yes."))
    title = f"{'Extra run' if attempt.repeat > repeats else 'Run'} {attempt.repeat}"
    title += f", {1000 * attempt.seconds:,.0f} ms" if attempt.seconds else ""
    return Part(title, attempt.grade.outcome, _shown(lines))


def _shown(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    def whole(text: str) -> str:
        more = f"\n… The JSON has {counted(len(text) - LONGEST_TEXT, 'more character')}." * (len(text) > LONGEST_TEXT)
        return HIDDEN.sub("", text[:LONGEST_TEXT]) + more

    return [(name, whole(text)) for name, text in lines if text]

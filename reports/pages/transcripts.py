"""Every case with its answers, for the HTML report."""

import json
from collections.abc import Iterator

import regex

from ...agents.attempts import varies
from ...agents.records import Attempt, Case
from ...contracts.counting import counted, grouped
from ...results.agent_record import AgentResult, CaseScore
from ..page import Entry, Part

LONGEST_TEXT, LONGEST_ID = 20_000, 200
TAGS = ("failed", "unstable", "undecided", "unscored", "disputed", "unfaithful", "passed")
HIDDEN = regex.compile(r"[[\p{Cc}\u202a-\u202e\u2066-\u2069]--[\n\t]]", regex.VERSION1)


def excerpt(text: str, length: int) -> str:
    """On one line, and without the control characters with which an agent could send escape codes to a terminal."""
    line = "".join(character for character in " ".join(text[: 10 * length].split()) if character.isprintable())
    return line if len(line) <= length else line[: length - 1] + "…"


def transcripts(result: AgentResult) -> Iterator[Entry]:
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

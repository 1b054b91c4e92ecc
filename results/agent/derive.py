"""Make an agent's result from the facts of its run. Status, summary and verdicts cannot be passed in."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...agents.evaluators.base import RIGHT_KINDS
from ...agents.matching.text import expects_sentences
from ...agents.records import AGENT_FAILURES, MOST_LEFT_OUT, Attempt, Case
from ...agents.request import LEAST_REPEATS
from ...contracts.counting import counted, grouped
from ...contracts.errors import BenchgateError, ExecutionError, PlatformError
from ...contracts.evidence import System
from .. import method
from ..agent_record import AgentResult, AgentRunInfo, AgentSummary, Party, Suite
from ..commands import settling_command
from ..stored import Failure, Stage, status_of
from ..verdicts import Outcome, verdict_list
from .summary import summarise

GATES = ("verify_cases", "qualify_evaluator", "ask")
MOST_UNSCORED = 0.1  # in method version 1. Since then, any unscored answer makes a trial
MOST_UNDECIDED = 0.05


@dataclass
class AgentFacts:
    run: AgentRunInfo
    agent: Party
    evaluator: Party
    suite: Suite
    system: System
    cases: list[Case]
    command: str | None
    warnings: list[str] = field(default_factory=list)
    phases: dict[str, Stage] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)
    method_version: int = field(default_factory=method.current)

    def evidence(self, stage: str) -> dict[str, Any] | None:
        return self.phases[stage].evidence if stage in self.phases else None

    def in_order(self) -> dict[str, Any]:
        position = {case.id: number for number, case in enumerate(self.cases)}
        return vars(self) | {"attempts": sorted(self.attempts, key=lambda each: (position[each.case], each.repeat))}


def finished(facts: AgentFacts) -> AgentResult:
    return derived(facts).signed()


def derived(facts: AgentFacts) -> AgentResult:
    if missing := [gate for gate in GATES if facts.evidence(gate) is None]:
        raise ValueError(f"A result needs the evidence of {', '.join(missing)}.")
    if all(attempt.grade.outcome == "unscored" for attempt in facts.attempts):
        raise _nothing_scored(facts)
    attempts = facts.in_order()["attempts"]
    summary = summarise(facts.run, facts.cases, attempts, facts.evaluator, facts.method_version)
    if facts.agent.kind == "replay":  # nothing was timed
        summary = summary.model_copy(update={"latency_ms": None})
    warnings = list(dict.fromkeys([*facts.warnings, *_warnings(facts, summary)]))
    reasons = _trial_reasons(facts, summary)
    outcomes = {
        "repetition": _repetition(facts, summary),
        "coverage": _coverage(facts, summary),
        "accuracy": _accuracy(facts, summary, reasons),
    }
    return _result(replace(facts, warnings=warnings), outcomes, summary, reasons, None)


def _nothing_scored(facts: AgentFacts) -> BenchgateError:
    if answered := [attempt for attempt in facts.attempts if attempt.was_answered]:
        message = f"The {_grader(facts)} scored no answer. {answered[0].grade.explanation}"
        action = f"Mend what the message names. Then: benchgate agent rescore {facts.run.id} with the same evaluator."
        return ExecutionError("JUDGE_FAILED", message, "It went down, or the answers are too long for it.", action)
    if any(attempt.grade.failure == "truncated" for attempt in facts.attempts):
        message, cause = "Every reply was truncated, so none was graded.", "The model reached its limit on tokens."
        return ExecutionError("REPLIES_TRUNCATED", message, cause, _more_tokens(facts))
    message = f"The agent answered nothing. {facts.attempts[0].grade.explanation}"
    cause, action = "Its quota is spent, or its server is overloaded.", "Run it later, or with --concurrency 1."
    return PlatformError("AGENT_UNREACHABLE", message, cause, action)


def _more_tokens(facts: AgentFacts) -> str:
    if facts.agent.kind != "model":
        return "Let the agent's model use more tokens, and run it again."
    return f"Run it again with: --max-tokens {4 * (facts.agent.max_tokens or 4096)}"


def _grader(facts: AgentFacts) -> str:
    return "judge" if facts.evaluator.kind == "model" else facts.evaluator.kind


def rejected(facts: AgentFacts, error: BenchgateError) -> AgentResult:
    outcomes: dict[str, Outcome] = dict.fromkeys(("repetition", "coverage"), (False, "The run did not finish."))
    outcomes["accuracy"] = (False, f"None: the run was rejected with {error.code}.")
    return _result(facts, outcomes, AgentSummary(), [], Failure(**error.as_dict())).signed()


def _result(
    facts: AgentFacts, outcomes: dict[str, Outcome], summary: AgentSummary, reasons: list[str], error: Failure | None
) -> AgentResult:
    return AgentResult(
        **facts.in_order(),
        verdicts=verdict_list({"cases": _cases(facts), "evaluator": _evaluator(facts), **outcomes}),
        status=status_of(reasons, error),
        trial_reasons=reasons,
        summary=summary,
        error=error,
    )


def _unchecked(summary: AgentSummary) -> int:
    return summary.tools.ruled - summary.tools.checked if summary.tools else 0


def _trial_reasons(facts: AgentFacts, summary: AgentSummary) -> list[str]:
    repeats, chosen, total = facts.run.repeats, len(facts.cases), facts.suite.total
    left_out = len(facts.suite.left_out)
    reasons = {
        f"it has {repeats} of the {LEAST_REPEATS} repeats needed": repeats < LEAST_REPEATS,
        f"it runs {chosen} of the {total} cases": chosen < total,
        **_unscored_reason(facts, summary),
        f"{counted(summary.truncated, 'reply was', 'replies were')} truncated": summary.truncated > 0,
        f"{left_out:,} of the file's {total + left_out:,} cases were left out": (
            left_out > MOST_LEFT_OUT * (total + left_out)
        ),
        "cases have tool rules, and the agent does not report its tool calls": _unchecked(summary) > 0,
    }
    if facts.method_version >= 2:
        reasons |= _unfit_evaluator(facts, summary)
    return [reason for reason, applies in reasons.items() if applies]


def _unscored_reason(facts: AgentFacts, summary: AgentSummary) -> dict[str, bool]:
    if facts.method_version < 2:
        too_many = summary.unscored / summary.answers > MOST_UNSCORED
        return {f"more than {MOST_UNSCORED:.0%} of the answers are unscored": too_many}
    return {f"{summary.unscored:,} of the {summary.answers:,} answers are unscored": summary.unscored > 0}


def _unfit_evaluator(facts: AgentFacts, summary: AgentSummary) -> dict[str, bool]:
    cases, evaluator = facts.cases, facts.evaluator
    unsplit = next((case.place for case in cases if case.unsplit and evaluator.match != "sql"), None)
    unjudged = summary.faithfulness.unjudged if summary.faithfulness else 0
    return {
        f'an answer in {unsplit} holds ";" (give --list-separator ";" if that separates answers, or else '
        '--list-separator "|")': unsplit is not None,
        f"the match left {summary.undecided:,} of the {summary.answers:,} answers undecided": (
            summary.undecided > MOST_UNDECIDED * summary.answers
        ),
        "one and the same reply passed most of the cases, although their answers differ (use a judge: --judge)": (
            facts.method_version >= 3 and evaluator.match not in (None, "sql") and _one_reply_passes_most(facts)
        ),
        "the expected answers are whole sentences, which a string match cannot grade (use a judge: --judge)": (
            evaluator.kind == "match" and evaluator.match in ("auto", "text", "exact") and expects_sentences(cases)
        ),
        "cases have a rubric, which a match cannot apply (use a judge: --judge)": (
            evaluator.match is not None and any(case.rubric for case in cases)
        ),
        "some cases have no expected answer, so nothing shows that the evaluator accepts one that meets their rubric": (
            not all(case.expected for case in cases)
        ),
        f"the faithfulness of {counted(unjudged, 'answer')} is unknown: no context, or the judge failed": unjudged > 0,
    }


def _one_reply_passes_most(facts: AgentFacts) -> bool:
    """No grade looks at other cases, so only the whole run shows an agent that recites everything it knows."""
    expected = {case.id: frozenset(case.expected) for case in facts.cases}
    passed = grouped((a.reply.answer, a.case) for a in facts.attempts if a.reply and a.grade.outcome == "passed")
    return any(
        len({expected[name] for name in names}) > 3 and 2 * len(set(names)) > len(expected) for names in passed.values()
    )


def _cases(facts: AgentFacts) -> Outcome:
    if facts.evidence("verify_cases") is None:
        return False, "The cases were not verified."
    return True, f"{facts.suite.total:,} in {facts.suite.name}, with no blank, duplicate or contradiction."


def _evaluator(facts: AgentFacts) -> Outcome:
    role = f"{_grader(facts)} " if facts.evaluator.kind in ("model", "scorer") else ""
    name = f"The {role}{facts.evaluator.name}"
    if (evidence := facts.evidence("qualify_evaluator")) is None:
        return False, f"{name} {'did not qualify' if 'qualify_evaluator' in facts.phases else 'was not tried'}."
    probes = evidence["probes"]
    refused = ", ".join(f"{count:,} {kind}" for kind, count in probes.items() if kind not in RIGHT_KINDS)
    more = "".join(f", {probes[kind]:,} {kind}" for kind in RIGHT_KINDS[1:] if kind in probes)
    accepted = f"all {probes.get('expected', 0):,} expected{more} answers"
    if probes.get("expected") == 1 and not more and facts.method_version >= 2:
        accepted = "the expected answer"
    text = (
        f"{name} accepted {accepted}, and {'rejected all' if facts.method_version < 3 else 'passed none of'} {refused}."
    )
    return True, text + " Borrowed answers are those of other cases, for cases with no wrong one." * (
        "borrowed" in probes
    )


def _counted(facts: AgentFacts, count: int, noun: str, plural: str = "") -> str:
    """`verify` compares these texts, and version 1 always wrote the plural."""
    plural = plural or f"{noun}s"
    return counted(count, noun if facts.method_version >= 2 else plural, plural)


def _repetition(facts: AgentFacts, summary: AgentSummary) -> Outcome:
    run = facts.run
    if run.repeats == 1:
        return False, "One run of each case, so stability is unknown."
    extra = f", and got {_counted(facts, summary.extra, 'extra run')} outside the score" if summary.extra else ""
    varied = f"{len(summary.unstable):,} varied{extra}" if summary.unstable else "none varied"
    return run.repeats >= LEAST_REPEATS, f"{run.repeats} runs of each case; {varied}."


def _coverage(facts: AgentFacts, summary: AgentSummary) -> Outcome:
    answers = _counted(facts, summary.answers, "answer was", "answers were")
    text = f"{summary.answers - summary.unscored:,} of {answers} scored."
    if summary.undecided:
        text += f" Of them, {counted(summary.undecided, 'is', 'are')} undecided."
    if unchecked := _unchecked(summary):
        text += f" The tool rules of {unchecked:,} could not be checked."
    return not (summary.unscored or unchecked), text


def _accuracy(facts: AgentFacts, summary: AgentSummary, trial_reasons: list[str]) -> Outcome:
    """Since version 2 it says whether the figure is sound. A missed minimum is a finding, which `is_negative` gives."""
    run, is_old = facts.run, facts.method_version < 2
    assert summary.interval and summary.accuracy is not None
    text = (
        f"{summary.accuracy:.1%} (95% interval over cases: {summary.interval.low:.1%} to {summary.interval.high:.1%})"
    )
    if (between := summary.unscored_range) and not is_old:
        text += f", or {between.low:.1%} to {between.high:.1%} with the {summary.open_kinds} answers"
    if run.min_accuracy is not None:
        below = (
            "may be below" if summary.unscored_range and summary.unscored_range.high >= run.min_accuracy else "is below"
        )
        text += f", which {'meets' if summary.threshold_met else below} the minimum of {100 * run.min_accuracy:g}%"
    trial = f" Only a trial: {'; '.join(trial_reasons)}." if trial_reasons else ""
    return not trial_reasons and not (is_old and summary.threshold_met is False), f"{text}.{trial}"


def _warnings(facts: AgentFacts, summary: AgentSummary) -> Iterator[str]:
    if summary.threshold_met is False and facts.method_version >= 2:
        yield f"The agent did not reach the minimum accuracy of {100 * (facts.run.min_accuracy or 0):g}%."
    if left_out := facts.suite.left_out:
        named = "; ".join(f"{each.place} ({each.why})" for each in left_out[:5])
        more = ". The JSON has them all, in suite.left_out" * (len(left_out) > 5)
        yield f"{counted(len(left_out), 'case was', 'cases were')} left out: {named}{more}."
    yield from (facts.evidence("qualify_evaluator") or {}).get("notes", ())
    if broken := sum(summary.failures.get(kind, 0) for kind in AGENT_FAILURES):
        times = _counted(facts, summary.answers, "time")
        yield f"The agent gave no usable reply {broken:,} of {times}. Those count as failed."
    if facts.agent.kind == "replay":
        yield "This is a replay of recorded replies. No agent was asked, and nothing shows how they were made."
    if summary.undecided:
        yield (
            f"The match could not decide {counted(summary.undecided, 'answer')}, and the accuracy counts none of them. "
            "To have a judge of your choice settle just those, without asking the agent again: "
            f"{settling_command(facts.run.id)}"
        )
    if summary.unscored and (between := summary.unscored_range):
        outages = sum(each.grade.failure == "outage" and each.repeat <= facts.run.repeats for each in facts.attempts)
        counts = {"A rate limit or an outage": outages, "The limit on tokens": summary.truncated}
        counts[f"The {_grader(facts)}"] = summary.unscored - outages - summary.truncated
        left = " ".join(f"{who} left {_counted(facts, n, 'answer')} unscored." for who, n in counts.items() if n)
        yield f"{left} Were they all wrong or all right, the accuracy would be {between.low:.1%} or {between.high:.1%}."
        if summary.truncated:
            yield _more_tokens(facts)
        elif facts.method_version >= 2 and (facts.command or "").startswith("benchgate agent run "):
            yield f"To get only those answers, add to the run's command: --resume {facts.run.id}"

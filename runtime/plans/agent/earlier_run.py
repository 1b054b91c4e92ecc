"""Take the answers of a stored run, to resume it or to grade them again."""

from ....agents.answer_log import AnswerLog
from ....agents.records import Attempt, Grade
from ....contracts.counting import counted
from ....contracts.errors import invalid
from ....results.agent.derive import AgentFacts
from ....results.agent_record import AgentResult

Answers = dict[tuple[str, int], Attempt]  # by case and repeat


def answers_to_resume(earlier: AgentResult, now: AgentFacts) -> Answers:
    """Those that an outage prevented are left out, so that they are asked again."""
    left_out = {each.place for each in earlier.suite.left_out}  # some only once their query had failed
    has_asked = "ask" in earlier.phases  # if not, it has no answers, and may have kept only some cases
    aspects = {
        "method version": lambda run: run.method_version,
        "cases": lambda run: [case.model_dump() for case in run.cases if has_asked and case.place not in left_out],
        "agent": lambda run: run.agent.model_dump(),
        "evaluator": lambda run: run.evaluator.model_dump(),
        "repeats": lambda run: run.run.repeats,
        "timeout": lambda run: run.run.timeout,
    }
    if differing := [name for name, of in aspects.items() if of(earlier) != of(now)]:
        message = f"Run {earlier.run.id} cannot be resumed, because these differ: {', '.join(differing)}."
        raise invalid("resume", message, f"Add --resume {earlier.run.id} to its own command: {earlier.command}")
    return {key: attempt for key, attempt in _answers(earlier).items() if attempt.grade.failure != "outage"}


def answers_to_rescore(earlier: AgentResult) -> Answers:
    """Without the extra runs, which the earlier grades chose."""
    attempts = {key: each for key, each in _answers(earlier).items() if each.repeat <= earlier.run.repeats}
    if missing := len(earlier.cases) * earlier.run.repeats - len(attempts):
        message = f"Run {earlier.run.id} did not finish, and lacks {counted(missing, 'answer')}."
        raise invalid("run", message, f"Finish it first: {earlier.command} --resume {earlier.run.id}")
    return {key: each.model_copy(update={"settled": False}) if each.settled else each for key, each in attempts.items()}


def answers_to_settle(earlier: AgentResult) -> Answers:
    """The undecided ones lose their grade, also those that another judge has settled. All others keep theirs."""
    reopened = {"grade": Grade(outcome="unscored"), "settled": True}
    answers = answers_to_rescore(earlier)
    undecided = [(a.case, a.repeat) for a in earlier.attempts if a.settled or a.grade.outcome == "undecided"]
    if not (open_answers := {key: answers[key].model_copy(update=reopened) for key in undecided if key in answers}):
        action = "To have the judge grade every answer, leave --undecided out."
        raise invalid("undecided", f"Run {earlier.run.id} has no undecided answer.", action)
    return answers | open_answers


def _answers(run: AgentResult) -> Answers:
    return {(each.case, each.repeat): each for each in (*AnswerLog(run.run.id).read(), *run.attempts)}

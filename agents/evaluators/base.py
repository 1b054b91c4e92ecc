"""What every evaluator has, and the rules that apply before any of them grades."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from ..matching.final_answer import answer_in, without_reasoning
from ..records import PASSED, Case, Grade, Reply, RunSeen

RIGHT_KINDS = ("expected", "reworded", "supported")


@dataclass(frozen=True)
class Probe:
    """An answer whose grade is known beforehand."""

    kind: str
    case: Case
    answer: str
    runs: tuple[RunSeen, ...] = ()
    context: tuple[str, ...] | None = None  # if given, the answer's faithfulness to it is graded

    def is_met_by(self, grade: Grade) -> bool:
        return grade.outcome in (("passed",) if self.kind in RIGHT_KINDS else ("failed", "undecided"))


class Evaluator(Protocol):
    @property
    def advice(self) -> tuple[str, str]:
        """The likely cause and the action, should it misgrade a known answer."""
        ...

    def probes(self, cases: list[Case]) -> Iterator[Probe]: ...

    async def grade(self, case: Case, answer: str, runs: list[RunSeen]) -> Grade:
        """The answer is what `answer_in` found in the reply, and is not blank."""
        ...


def broken_tool_rule(case: Case, reply: Reply) -> Grade | None:
    """None also if the agent does not report its calls: the result then says that the rules went unchecked."""
    if reply.tool_calls is None:
        return None
    called = {call.name.casefold() for call in reply.tool_calls}
    if forbidden := [name for name in case.must_not_call if name.casefold() in called]:
        return Grade.failed("forbidden tool", f"It called {', '.join(forbidden)}.")
    if missing := [name for name in case.must_call if name.casefold() not in called]:
        return Grade.failed("missing tool", f"It did not call {', '.join(missing)}.")
    return None


def settled_without_evaluator(case: Case, reply: Reply, answer: str) -> Grade | None:
    if (broken := broken_tool_rule(case, reply)) or answer:
        return broken
    if reply.answer.strip() and not without_reasoning(reply.answer):
        return Grade.failed("no answer", "It has only reasoning, and no answer.")
    return PASSED if case.unanswerable else Grade.failed("no answer", "The answer is blank.")  # as SQuAD 2 has it


async def graded(evaluator: Evaluator, case: Case, reply: Reply, runs: list[RunSeen]) -> Grade:
    answer = answer_in(case, reply.answer)
    return settled_without_evaluator(case, reply, answer) or await evaluator.grade(case, answer, runs)

"""The gate for evaluators: if one misgrades a known answer, the run is rejected."""

from collections import Counter
from collections.abc import Callable

from pydantic import Field

from ...contracts.errors import ExecutionError
from ...contracts.sample import Record
from ..concurrency import concurrently
from ..records import Case, Grade, Reply
from .base import Evaluator, Probe, graded
from .judges import Judge

ENOUGH_MISTAKES = 20


class QualifiedEvaluator(Record):
    probes: dict[str, int] = Field(description="Answers by kind. It accepted the right ones, and passed no other.")
    notes: list[str] = []


async def qualify(
    evaluator: Evaluator, cases: list[Case], concurrency: int, progress: Callable[[int, int], None]
) -> QualifiedEvaluator:
    probes = list(evaluator.probes(cases))
    waiting, tried = iter(enumerate(probes)), Counter[str]()
    mistakes: dict[int, tuple[Probe, Grade]] = {}

    async def worker() -> None:
        for number, probe in waiting:
            grade = await _grade(evaluator, probe)
            tried[probe.kind] += 1
            progress(tried.total(), len(probes))
            if not probe.is_met_by(grade):
                mistakes[number] = probe, grade
            if len(mistakes) >= ENOUGH_MISTAKES:
                return

    await concurrently(worker() for _ in range(concurrency))
    if mistakes:
        raise _refusal([mistakes[number] for number in sorted(mistakes)], tried, evaluator)
    notes = evaluator.model.notes if isinstance(evaluator, Judge) else []
    return QualifiedEvaluator(probes=Counter(probe.kind for probe in probes), notes=notes)


async def _grade(evaluator: Evaluator, probe: Probe) -> Grade:
    if probe.context is not None:
        assert isinstance(evaluator, Judge)
        return await evaluator.grade_faithfulness(probe.case, probe.answer, list(probe.context))
    return await graded(evaluator, probe.case, Reply(answer=probe.answer), list(probe.runs))


def _refusal(mistakes: list[tuple[Probe, Grade]], tried: Counter[str], evaluator: Evaluator) -> ExecutionError:
    verbs = {"passed": "accepted", "failed": "rejected", "unscored": "gave no verdict on"}
    verbs["undecided"] = "could not decide"
    told = [
        f"{probe.case.place or probe.case.id}: it {verbs[grade.outcome]} the {probe.kind} answer "
        f"{probe.answer[:120]!r}. {grade.explanation}".strip()
        for probe, grade in mistakes
    ]
    (cause, action), did = evaluator.advice, "misgraded"
    if all(grade.outcome == "unscored" for _, grade in mistakes):
        did, cause = "could not grade", "It failed before it gave a verdict, which says nothing about its judgement."
        action = "Mend what the message names, such as a quota, a setting of its server or an error in its code."
    return ExecutionError(
        "EVALUATOR_NOT_QUALIFIED",
        f"The evaluator {did} {len(mistakes)} of {tried.total()} known answers. First, {told[0]}",
        cause,
        action,
        tried=dict(tried),
        misgraded=dict(Counter(probe.kind for probe, _ in mistakes)),
        mistakes=told,
    )

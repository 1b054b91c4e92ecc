"""The user's own function as the evaluator. It runs in a process of its own, as an agent's function does."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

from ..matching.final_answer import final_answer
from ..records import AgentFailed, Case, Grade, RunSeen
from ..targets.connect import Hosted, hosted
from ..targets.spec import AgentSpec, Scrubber
from .base import Probe
from .controls import known_answers, lazy_answers

SCORER_SECONDS = 120


class Scorer:
    advice = (
        "The scorer has a mistake, or it rightly accepts an answer that was borrowed from another case.",
        "Correct its function of (case, answer), or give each case a wrong answer.",
    )

    def __init__(self, function: Hosted) -> None:
        self.function, self.scrub = function, Scrubber(function.spec)

    @staticmethod
    def probes(cases: list[Case]) -> Iterator[Probe]:
        yield from known_answers(cases)
        yield from lazy_answers(cases)

    async def grade(self, case: Case, answer: str, runs: list[RunSeen]) -> Grade:
        fields = case.model_dump() | {"final_answer": final_answer(case, answer).text}
        try:
            return self._as_grade(await self.function.call_within(SCORER_SECONDS, fields, answer))
        except (AgentFailed, TimeoutError) as error:
            return Grade.unscored("scorer error", self.scrub(str(error))[:500] or f"No grade in {SCORER_SECONDS} s.")

    def _as_grade(self, given: Any) -> Grade:
        passed, why = (given.get("passed"), given.get("explanation")) if isinstance(given, dict) else (given, None)
        if passed not in (True, False, "True", "False"):  # NumPy's booleans arrive as text
            raise AgentFailed("bad reply", f"It returned {str(given)[:80]}, and not True, False or a dict with passed.")
        explanation = self.scrub(str(why or ""))[:500]
        if passed in (True, "True"):
            return Grade(outcome="passed", explanation=explanation)
        return Grade.failed("scored wrong", explanation or "The scorer found it wrong.")


@asynccontextmanager
async def scorer(spec: AgentSpec) -> AsyncIterator[Scorer]:
    async with hosted(spec, "scorer") as function:
        yield Scorer(function)

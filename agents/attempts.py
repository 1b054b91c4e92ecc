"""Ask every case several times, and the unstable ones more."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from time import perf_counter

from ..contracts.errors import ExecutionError
from .concurrency import concurrently
from .evaluators.base import Evaluator, graded
from .evaluators.judges import Judge
from .matching.final_answer import without_reasoning
from .outages import Outage, Patience, unless_error
from .records import TRUNCATED, AgentFailed, Attempt, Case, Grade, Message, Reply, RunSeen, Unreachable
from .request import AgentRequest
from .targets.connect import Agent, as_reply, connect
from .targets.spec import AgentSpec, Scrubber

LARGEST_TRANSCRIPTS = 1_000_000_000
# Called before an attempt. What it returns is called after it, with the reply, and gives the runs that were started.
RunWatcher = Callable[[], Callable[[Reply | None], list[RunSeen]]]


def varies(attempts: list[Attempt]) -> bool:
    outcomes = {attempt.grade.outcome for attempt in attempts}
    return "passed" in outcomes and not outcomes.isdisjoint(("failed", "undecided"))


def context_of(case: Case, reply: Reply) -> list[str]:
    """What an answer should be faithful to."""
    return [*filter(None, [case.passage, *(reply.retrieved() or ())])]


@dataclass
class Questioner:
    request: AgentRequest
    spec: AgentSpec | None  # None if all the answers are among the earlier ones
    evaluator: Evaluator
    scrub: Scrubber
    keep: Callable[[Attempt], None]  # gets each answer as it arrives, so that a stopped run keeps its transcripts
    progress: Callable[[int, int], None]
    watch_runs: RunWatcher | None = None
    earlier: Mapping[tuple[str, int], Attempt] = field(default_factory=dict)  # by case and repeat: not asked again
    regrade: bool = False  # whether they were graded by another evaluator
    _patience: Patience = field(default_factory=Patience, init=False)
    _done: int = field(default=0, init=False)
    _planned: int = field(default=0, init=False)
    _stored_bytes: int = field(default=0, init=False)
    _reached: bool = field(default=False, init=False)

    async def ask_all(self, cases: list[Case]) -> int:
        """Returns the number of attempts."""
        workers = min(self.request.lanes, len(cases))
        self._planned = len(cases) * self.request.repeats
        await concurrently(self._worker(cases[first::workers]) for first in range(workers))
        return self._done

    async def _worker(self, cases: list[Case]) -> None:
        """Ask in rounds, so that a short outage does not hit every repeat of one case."""
        history: dict[str, list[Attempt]] = {case.id: [] for case in cases}
        async with AsyncExitStack() as stack:
            agent = await stack.enter_async_context(connect(self.spec)) if self.spec else None
            for repeat in range(1, self.request.most_repeats + 1):
                if repeat == self.request.repeats + 1:
                    cases = [case for case in cases if varies(history[case.id])]
                    self._planned += len(cases) * (self.request.most_repeats - self.request.repeats)
                for case in cases:
                    history[case.id].append(attempt := await self._attempt(agent, case, repeat))
                    self._keep(attempt)

    async def _attempt(self, agent: Agent | None, case: Case, repeat: int) -> Attempt:
        if attempt := self.earlier.get((case.id, repeat)):
            grades = filter(None, (attempt.grade, attempt.faithfulness))
            if not self.regrade and all(grade.outcome != "unscored" for grade in grades):
                return attempt
        else:
            assert agent
            attempt = await self._ask(agent, case, repeat)
        if not (attempt.was_answered and attempt.reply):
            return attempt
        grade, faithfulness = attempt.grade, None
        if self.regrade or grade.outcome == "unscored":
            grade = await graded(self.evaluator, case, attempt.reply, attempt.runs or [])
        if self.request.faithfulness and isinstance(self.evaluator, Judge):
            answer, context = without_reasoning(attempt.reply.answer), context_of(case, attempt.reply)
            if answer and context:
                faithfulness = await self.evaluator.grade_faithfulness(case, answer, context)
        return attempt.model_copy(update={"grade": grade, "faithfulness": faithfulness})

    async def _ask(self, agent: Agent, case: Case, repeat: int) -> Attempt:
        """The agent answers each turn of the user's that the case does not answer itself. The last is to be graded."""
        await agent.prepare()
        runs_started = self.watch_runs() if self.watch_runs else None
        turns = [*case.history, Message(role="user", content=case.prompt)]
        conversation: list[Message] = []
        reply, seconds, failure = None, 0.0, None
        for turn, following in zip(turns, [*turns[1:], None], strict=True):
            if turn.role != "user" or (following and following.role == "assistant"):
                conversation.append(turn)
                continue
            latest, took, failure = await self._answer(agent, turn.content, conversation)
            reply, seconds = _joined(reply, latest), seconds + took
            if failure or not (following and latest):
                break
            conversation += [turn, Message(role="assistant", content=without_reasoning(latest.answer))]
        runs, grade = runs_started(reply) if runs_started else None, failure or Grade(outcome="unscored")
        return Attempt(
            case=case.id, repeat=repeat, seconds=seconds, reply=reply, runs=runs, grade=grade, conversation=conversation
        )

    async def _answer(
        self, agent: Agent, question: str, history: list[Message]
    ) -> tuple[Reply | None, float, Grade | None]:
        """There is a grade already only if the agent did not answer. The seconds leave out any wait."""
        limit, start = self.request.time_limit, perf_counter()

        async def ask() -> object:
            nonlocal start
            start = perf_counter()
            async with asyncio.timeout(limit):
                return unless_error(await agent.ask(question, history))

        try:
            given = await self._patience.wait_out(ask)
            seconds, self._reached = perf_counter() - start, True
            reply = as_reply(given, self.scrub)
            return reply, seconds, TRUNCATED if reply.is_truncated else None
        except TimeoutError:
            return None, limit, Grade.failed("timeout", f"No answer in {limit:g} s.")
        except AgentFailed as failure:
            seconds, so_far = perf_counter() - start, None
            if isinstance(failure, Unreachable) and not (self._reached or failure.so_far):
                raise
            with suppress(AgentFailed):
                so_far = as_reply(failure.so_far, self.scrub) if failure.so_far else None
            grade = Grade.unscored if isinstance(failure, Outage) else Grade.failed
            return so_far, seconds, grade(failure.kind, self.scrub(str(failure))[:500])

    def _keep(self, attempt: Attempt) -> None:
        self.keep(attempt)
        self._done += 1
        self._stored_bytes += len(attempt.model_dump_json(indent=3).encode())
        if self._stored_bytes > LARGEST_TRANSCRIPTS:
            raise ExecutionError(
                "TRANSCRIPTS_TOO_LARGE",
                f"The transcripts passed {LARGEST_TRANSCRIPTS // 10**6} MB after {self._done:,} answers.",
                "The agent reports a great deal of context, or there are very many answers.",
                "Split the cases, repeat them less, or have the agent report less.",
            )
        self.progress(self._done, self._planned)


def _joined(earlier: Reply | None, latest: Reply | None) -> Reply | None:
    """The latest answer, with the tool calls, context and costs of all turns."""
    if earlier is None:
        return latest
    latest = latest or Reply(answer="")
    summed = earlier.model_dump(exclude={"answer", "finish_reason"}, exclude_none=True)
    both = {name: (getattr(earlier, name), getattr(latest, name)) for name in summed}
    return latest.model_copy(update={name: old if new is None else old + new for name, (old, new) in both.items()})

"""The stages of an agent benchmark."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import aclosing, asynccontextmanager, nullcontext
from time import monotonic
from typing import Any

from ..agents.answer_log import AnswerLog
from ..agents.attempts import Questioner
from ..agents.evaluators.base import Evaluator
from ..agents.evaluators.gate import QualifiedEvaluator, qualify
from ..agents.evaluators.judges import judge, judged_cases
from ..agents.evaluators.matches import Match
from ..agents.evaluators.scorer import scorer
from ..agents.evaluators.sql import sql_match
from ..agents.records import Attempt, Unreachable
from ..agents.suites.benchmarking import Artifacts
from ..agents.suites.shop import registered_shop
from ..contracts.errors import PlatformError
from ..contracts.sample import Record
from ..runtime.context import Context
from ..runtime.data.sql_database import SqlDatabase, load_database, try_references
from ..runtime.jobs.job import POLL_SECONDS, Outcome
from ..runtime.plans.agent import AgentPlan
from ..runtime.started_runs import watch_runs
from .stage import stage


class VerifiedCases(Record):
    cases: int


class Asked(Record):
    attempts: int


class Reported(Record):
    """What the flow returns. Prefect walks through a return value, which would be slow for the whole result."""

    run_id: str
    accuracy: float | None
    threshold_met: bool | None
    verdict: str


@stage("verify_cases")
def verify_cases(context: Context[AgentPlan]) -> VerifiedCases:
    """Gate: no case is blank, a duplicate or a contradiction."""
    from ..agents.cases.gate import check_cases

    plan = context.job.plan
    check_cases(plan.cases, plan.suite.name)
    return VerifiedCases(cases=len(plan.cases))


@stage("verify_data")
def verify_data(context: Context[AgentPlan], verified: VerifiedCases) -> SqlDatabase:
    """Gate, for the SQL match alone: the data is sound, and the database holds it or runs the references."""
    job = context.job
    return try_references(job, _counter(context)) if job.plan.sqlite_files else load_database(job)


@stage("qualify_evaluator")
def qualify_evaluator(
    context: Context[AgentPlan], verified: VerifiedCases, database: SqlDatabase | None
) -> QualifiedEvaluator:
    """Gate: the evaluator grades answers whose grade is known correctly."""
    plan = context.job.plan

    async def work() -> QualifiedEvaluator:
        async with _evaluator(plan, database) as evaluator:
            cases = judged_cases(plan.chosen(), plan.earlier.values())
            return await qualify(evaluator, cases, plan.request.concurrency, _counter(context))

    return _wait_for(context, work(), "judge")


@stage("ask")
def ask(context: Context[AgentPlan], qualified: QualifiedEvaluator, database: SqlDatabase | None) -> Asked:
    """Put every case to the agent several times, and grade each answer. A stopped run keeps the answers so far."""
    plan = context.job.plan

    def keep(attempt: Attempt) -> None:
        context.job.evidence.add(attempt)
        if attempt is not plan.earlier.get((attempt.case, attempt.repeat)):
            write(attempt)

    async def work() -> int:
        async with _evaluator(plan, database, qualified=True) as evaluator:
            watcher = watch_runs if plan.is_benchmarking else None
            questioner = Questioner(plan.request, plan.agent, evaluator, plan.scrub, keep, _counter(context), watcher)
            questioner.earlier, questioner.regrade = plan.earlier, bool(plan.local.rescore and not plan.local.undecided)
            return await questioner.ask_all(plan.chosen())

    with AnswerLog(context.job.id).writer() as write, registered_shop() if plan.is_benchmarking else nullcontext():
        for attempt in plan.earlier.values() if plan.local.resume else ():
            write(attempt)
        return Asked(attempts=_wait_for(context, work(), "agent"))


@asynccontextmanager
async def _evaluator(
    plan: AgentPlan, database: SqlDatabase | None, *, qualified: bool = False
) -> AsyncIterator[Evaluator]:
    evaluation = plan.evaluation
    if evaluation.judge:
        async with judge(evaluation.judge, faithfulness=evaluation.party.faithfulness) as model:
            model.has_ruled = qualified
            yield model
    elif evaluation.scorer:
        async with scorer(evaluation.scorer) as function:
            yield function
    elif database:
        from ..gates.sql_answers import grade

        async with sql_match(database.files, grade) as match:
            yield match
    elif evaluation.party.match:
        async with aclosing(Match(evaluation.party.match)) as match:
            yield match
    else:
        yield Artifacts()


def _counter(context: Context[AgentPlan]) -> Callable[[int, int], None]:
    shown = float("-inf")

    def count(done: int, total: int) -> None:
        nonlocal shown
        if monotonic() - shown > POLL_SECONDS:
            shown = monotonic()
            context.progress(f"{done:,} of {total:,}", done / total)

    return count


def _wait_for(context: Context[AgentPlan], work: Coroutine[Any, Any, Outcome], role: str) -> Outcome:
    try:
        return context.job.wait_for(work)
    except Unreachable as problem:
        plan = context.job.plan
        party = plan.agent_party if role == "agent" else plan.evaluation.party
        raise PlatformError(
            f"{role.upper()}_UNREACHABLE",
            f"The {role} {party.name} cannot be reached. {plan.scrub(str(problem))[:300]}",
            "Its server is down, the URL or the model's name is wrong, or it wants a key.",
            f"Start it, or correct the address. For a key: export BENCHGATE_{role.upper()}_TOKEN=...",
        ) from None

"""The stages of a check that follow the load."""

from pathlib import Path

from ..contracts.answer_check import FAILURES, STATUSES
from ..runtime.context import Context, RunContext
from ..runtime.evidence import QueriesChecked, Reproduced, VerifiedLoad
from ..runtime.execution.attempts import Attempts
from ..runtime.execution.auditing import auditors_for
from ..runtime.execution.wrong_answers import keep_disputes, keep_text
from ..runtime.plans.answer_check import CheckPlan
from ..runtime.reproducers.cases import write_case
from .stage import stage


@stage("check_queries")
def check_queries(context: Context[CheckPlan], verified: VerifiedLoad) -> QueriesChecked:
    """Run every query with every set of parameters, and compare each answer with an auditor's."""
    plan, run, loaded = context.job.plan, RunContext(context.job), verified.load
    database, auditors = loaded.database, auditors_for(run, loaded)
    attempts, made, failing = Attempts(plan, database, auditors), [], []
    for done, name in enumerate(run.plan.queries):
        run.progress(name, done / len(run.plan.queries))
        own = list(attempts.of(name))
        made += [attempt for attempt, _ in own]
        worst, query = min(own, key=lambda each: STATUSES.index(each[0].status))
        if query and worst.blamed:
            keep_text(run, query, worst.detail)
        elif query and worst.status in FAILURES:
            keep_text(run, query, doubt="")
            failing.append((worst, query))
    auditors.keep_answers()
    keep_disputes(run, auditors)
    auditors.close()
    database.close()
    return QueriesChecked(
        vouched_by=auditors.vouched_by,
        executions=len(made),
        restarts=database.recoveries,
        attempts=made,
        failing=failing,
        load=loaded,
    )


@stage("reproduce")
def reproduce(context: Context[CheckPlan], checked: QueriesChecked, folder: Path, seconds: float) -> Reproduced:
    """Shrink the data of each failure, and write a script that shows it. `seconds` are for each."""
    cases = []
    for done, (failure, query) in enumerate(checked.failing):
        context.progress(query.id, done / len(checked.failing))
        cases.append(write_case(context, checked.load, query, failure, folder, seconds))
    return Reproduced(written=len(cases), cases=cases)

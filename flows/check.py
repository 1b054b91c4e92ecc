"""Which of an engine's answers are right. The data and the load pass their gates, and nothing is timed."""

from typing import cast

from prefect import flow

from ..contracts.answer_check import CheckRequest
from ..contracts.errors import ExecutionError
from ..results.check.record import CheckResult
from ..runtime.context import Context, RunContext
from ..runtime.evidence import VerifiedLoad
from ..runtime.jobs.job import open_job
from ..runtime.plans.answer_check import CheckPlan, plan_check
from ..tasks.check_queries import check_queries, reproduce
from ..tasks.check_request import check_request
from ..tasks.launch import Launch
from ..tasks.report import report
from .benchmark import pass_gates
from .settings import flow_settings


@flow(name="check", **flow_settings())
def check(request: CheckRequest = CheckRequest()) -> CheckResult:  # noqa: B008
    """Run every query with several seeds, and say which answers are right. Fails if a query fails that is not known."""
    return run_plan(check_request(plan_check, request), Launch())


def run_plan(plan: CheckPlan, launch: Launch) -> CheckResult:
    result = try_queries(plan, launch)
    if result.is_negative:
        cause, action = "The engine fails some queries.", f"See each of them with: benchgate show {result.run.id}"
        raise ExecutionError("CHECK_FAILED", result.verdicts[0].text, cause, action, run_id=result.run.id)
    return result


def try_queries(plan: CheckPlan, launch: Launch) -> CheckResult:
    with open_job(plan, launch) as job:
        plan.check_runnable(launch)
        context = Context(job)
        evidence = check_queries(context, cast(VerifiedLoad, pass_gates(RunContext(job))))
        if launch.reproduce:
            evidence = reproduce(context, evidence)
        return report(context, evidence).result

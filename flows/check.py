"""Which of an engine's answers are right. The data and the load pass their gates, and nothing is timed."""

from prefect import flow

from ..contracts.answer_check import CheckRequest
from ..contracts.errors import ExecutionError
from ..results.check.record import CheckResult
from ..runtime.context import Context, RunContext
from ..runtime.jobs.publish import fail_flow
from ..runtime.plans.answer_check import plan_check
from ..tasks.check_queries import check_queries, reproduce
from ..tasks.report import report
from .benchmark import pass_load_gates
from .settings import begin, flow_settings, job_of


@flow(name="check", **flow_settings())
def check(request: CheckRequest = CheckRequest()) -> CheckResult:  # noqa: B008
    """Run every query with several seeds, and say which answers are right. Fails if a query fails that is not known."""
    plan, launch = begin(plan_check, request)
    with job_of(plan, launch) as job:
        plan.check_runnable()
        context = Context(job)
        evidence = check_queries(context, pass_load_gates(RunContext(job)))
        if launch.reproduce:
            evidence = reproduce(context, evidence, launch.reproduce, launch.shrink_seconds)
        result = report(context, evidence).result
    if result.is_negative and not launch.is_step:
        cause, action = "The engine fails some queries.", f"See each of them with: benchgate show {result.run.id}"
        fail_flow(ExecutionError("CHECK_FAILED", result.verdicts[0].text, cause, action, run_id=result.run.id))
    return result

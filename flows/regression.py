"""Baseline against candidate: both pass the gates, then they take turns."""

from prefect import flow

from ..contracts.contests import RegressionRequest
from ..results.regression.decision import SIDES
from ..results.regression_record import RegressionResult
from ..runtime.context import Context, RunContext
from ..runtime.jobs.publish import raise_alarm
from ..runtime.plans.regression import RegressionPlan, plan_regression
from ..tasks.audit import audit_pairs
from ..tasks.check_request import runnable
from ..tasks.launch import Launch
from ..tasks.regression.check_builds import check_builds
from ..tasks.regression.check_pair_timings import check_pair_timings
from ..tasks.regression.confirm import confirm
from ..tasks.regression.interleave import interleave
from ..tasks.report import report
from .benchmark import pass_gates
from .settings import begin, flow_settings, job_of


@flow(name="regression", **flow_settings())
def regression(request: RegressionRequest) -> RegressionResult:
    """Find out whether a candidate is slower than a baseline. Fails if a regression is confirmed."""
    plan, launch = begin(runnable(plan_regression), request)
    result = time_both_sides(plan, launch)
    if result.is_negative and not launch.is_step:
        raise_alarm(result)
    return result


def time_both_sides(plan: RegressionPlan, launch: Launch) -> RegressionResult:
    with job_of(plan, launch) as job:
        both = Context(job)
        qualified = {side: pass_gates(RunContext(job, side)) for side in SIDES}
        builds = check_builds(both, {side: own.load.platform for side, own in qualified.items()})
        screened = interleave(both, builds, qualified, list(plan.runs[0].queries))
        confirmed = confirm(both, check_pair_timings(both, screened))
        return report(both, audit_pairs(both, confirmed)).result

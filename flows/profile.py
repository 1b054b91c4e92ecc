"""Where a query's time went: a stored run's data is loaded and verified again, and the engine profiles the query."""

from typing import Any, cast

from prefect import flow

from ..contracts.request import ProfileRequest
from ..results.profile.record import ProfileResult
from ..runtime.context import Context, RunContext
from ..runtime.evidence import VerifiedLoad
from ..runtime.jobs.job import open_job
from ..runtime.plans.profile import ProfilePlan, plan_profile
from ..tasks.check_request import check_request
from ..tasks.launch import Launch
from ..tasks.profile import profile_query
from ..tasks.report import report
from .benchmark import pass_gates
from .settings import flow_settings


@flow(name="profile", **flow_settings())
def profile(request: ProfileRequest) -> ProfileResult:
    """Give each operator's time and rows for one query of a stored run, from the engine's own profiler."""
    return run_plan(check_request(plan_profile, request), Launch())


def run_plan(plan: ProfilePlan, launch: Launch) -> ProfileResult:
    with open_job(plan, launch) as job:
        loaded = cast(VerifiedLoad, pass_gates(RunContext(cast(Any, job))))
        return report(Context(job), profile_query(Context(job), loaded)).result

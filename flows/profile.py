"""Where a query's time went: a stored run's data is loaded and verified again, and the engine profiles the query."""

from prefect import flow

from ..contracts.request import ProfileRequest
from ..results.profile.record import ProfileResult
from ..runtime.context import Context, RunContext
from ..runtime.plans.profile import plan_profile
from ..tasks.profile import profile_query
from ..tasks.report import report
from .benchmark import pass_load_gates
from .settings import begin, flow_settings, job_of


@flow(name="profile", **flow_settings())
def profile(request: ProfileRequest) -> ProfileResult:
    """Give each operator's time and rows for one query of a stored run, from the engine's own profiler."""
    plan, launch = begin(plan_profile, request)
    with job_of(plan, launch) as job:
        loaded = pass_load_gates(RunContext(job))
        return report(Context(job), profile_query(Context(job), loaded)).result

"""Finish a run that was cut short. Its stages are those of flows/benchmark.py, and each reuses what it can."""

from prefect import flow

from ..contracts.request import ResumeRequest
from ..results.record import Result
from ..runtime.plans.resume import plan_resume
from ..tasks.check_request import or_resumed
from .benchmark import run_plan
from .settings import begin, flow_settings


@flow(name="resume", **flow_settings())
def resume(request: ResumeRequest) -> Result:
    """Finish a benchmark run that was killed or cancelled, filled the disk, or lost its auditor."""
    return run_plan(*begin(or_resumed(plan_resume), request))

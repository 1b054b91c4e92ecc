"""Run a flow in this process."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, TypeVar

from ..contracts.errors import BenchgateError, ClientError
from ..contracts.progress import Progress
from ..contracts.request import RunRequest
from ..results import store
from ..results.bisect.record import BisectResult
from ..results.check.record import CheckResult
from ..results.comparison_record import ComparisonResult
from ..results.profile.record import ProfileResult
from ..results.record import Result
from ..results.regression_record import RegressionResult
from ..results.stored import Stored
from ..runtime.failures import structured
from ..runtime.jobs.head_start import HeadStart
from ..runtime.jobs.journal import check_home, log_file
from ..runtime.jobs.plan import JobPlan
from ..runtime.plans.answer_check import CheckPlan, plan_check
from ..runtime.plans.benchmark import Plan, make_plan
from ..runtime.plans.bisect import plan_bisect
from ..runtime.plans.comparison import plan_comparison
from ..runtime.plans.profile import plan_profile
from ..runtime.plans.regression import plan_regression
from ..runtime.plans.resume import plan_resume
from ..tasks.launch import Launch
from . import server
from .api import adjust_proxies, prefect_api

Kind = TypeVar("Kind", bound=Stored)
EARLY_UP_TO_SCALE = 1  # above it a second counts for little, and each part should be a task in Prefect


def run_benchmark(request: RunRequest | dict[str, object], launch: Launch | None = None) -> Result:
    """The stored result, whatever its status. Raises a BenchgateError only if the run could not begin."""
    return run_flow(make_plan(request), launch, Result)


def resume_run(run_id: str, launch: Launch | None = None) -> Result:
    """Finish a run that was cut short, as a new result. Raises a BenchgateError if it cannot be resumed."""
    return run_flow(plan_resume({"run_id": run_id}, local=True), launch, Result)


def run_comparison(request: Any, launch: Launch | None = None) -> ComparisonResult:
    return run_flow(plan_comparison(request), launch, ComparisonResult)


def run_regression(request: Any, launch: Launch | None = None) -> RegressionResult:
    return run_flow(plan_regression(request), launch, RegressionResult)


def run_bisect(request: Any, launch: Launch | None = None) -> BisectResult:
    return run_flow(plan_bisect(request), launch, BisectResult)


def run_profile(request: Any, launch: Launch | None = None) -> ProfileResult:
    return run_flow(plan_profile(request, local=True), launch, ProfileResult)


def run_check(request: Any, launch: Launch | None = None) -> CheckResult:
    return run_flow(plan_check(request), launch, CheckResult)


def run_flow(plan: JobPlan, launch: Launch | None, kind: type[Kind]) -> Kind:
    """Call the flow that is deployed for the plan. If it fails after storing a result, that result is returned."""
    launch = launch or Launch()
    plan = plan.hosted_by({"": launch.python, **launch.pythons})
    plan.check_runnable()
    check_home()
    launch = replace(for_one_run(launch), head_start=HeadStart())
    run_id = launch.identity[0]
    try:
        launch.on_progress(Progress(stage="start", detail="Prefect"))
        with _head_start(plan, launch), prefect_api(log_file(run_id)):
            from ..flows.settings import call
            from ..runtime.jobs.publish import settle

            try:
                outcome = call(resolve_name(plan.entry_point), plan, launch)
                return outcome if isinstance(outcome, kind) else store.read(store.find(run_id), kind)
            except BaseException:
                with suppress(Exception):
                    settle(store.read(store.find(run_id)))
                raise
    except BaseException as problem:
        try:
            return store.read(store.find(run_id), kind)
        except ClientError:
            if isinstance(problem, BenchgateError):
                raise problem from None
            raise structured(problem, log_file(run_id)) from problem


@contextmanager
def _head_start(job: JobPlan, launch: Launch) -> Iterator[None]:
    run_id, plan = launch.identity[0], job.run if isinstance(job, CheckPlan) else job
    with closing(launch.head_start) as early:
        must_wait = "prefect" not in sys.modules or not server.running()
        if type(plan) is Plan and must_wait and early.take_machine(f"run {run_id}"):
            adjust_proxies()  # a worker's environment must be the one that it would get later
            generated_here = plan.outline.has_generator and not (plan.request.dask or plan.request.data)
            if generated_here and plan.scale <= EARLY_UP_TO_SCALE:
                early.start_on_data(plan.benchmark, plan.scale)
            if not (plan.python or plan.request.platform_version):
                early.start_processes(log_file(run_id))
        yield


def for_one_run(launch: Launch) -> Launch:
    """A launch's id goes to the first call that creates its log, in any thread or process. Later calls get new ids."""
    with suppress(FileExistsError):
        log_file(launch.identity[0]).touch(exist_ok=False)
        if not store.find_file(launch.identity[0]):
            return launch
    return for_one_run(replace(launch, identity=Launch().identity))

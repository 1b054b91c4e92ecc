"""Run a flow in this process."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, TypeVar

from ..contracts.errors import BenchgateError, ClientError
from ..contracts.progress import Progress
from ..contracts.request import RunRequest
from ..results import store
from ..results.comparison_record import ComparisonResult
from ..results.record import Result
from ..results.regression_record import RegressionResult
from ..results.stored import Stored
from ..runtime.failures import structured
from ..runtime.jobs.journal import check_home, log_file
from ..runtime.jobs.plan import JobPlan
from ..runtime.plans.benchmark import make_plan
from ..runtime.plans.comparison import plan_comparison
from ..runtime.plans.regression import plan_regression
from ..runtime.plans.resume import plan_resume
from ..tasks.launch import Launch
from .api import prefect_api
from .server import warm

Kind = TypeVar("Kind", bound=Stored)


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


def run_flow(plan: JobPlan, launch: Launch | None, kind: type[Kind]) -> Kind:
    """Call the flow that is deployed for the plan. If it fails after storing a result, that result is returned."""
    launch = launch or Launch()
    plan = plan.hosted_by({"": launch.python, **launch.pythons})
    plan.check_runnable()
    check_home()
    launch = for_one_run(launch)
    run_id = launch.identity[0]
    try:
        launch.on_progress(Progress(stage="start", detail="Prefect"))
        with ExitStack() as stack:
            with warm.starting():
                stack.enter_context(prefect_api(log_file(run_id)))
                deployed = resolve_name(plan.entry_point)
            from ..flows.settings import call
            from ..runtime.jobs.publish import settle

            try:
                outcome = call(deployed, plan, launch)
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


def for_one_run(launch: Launch) -> Launch:
    """A launch's id goes to the first call that creates its log, in any thread or process. Later calls get new ids."""
    with suppress(FileExistsError):
        log_file(launch.identity[0]).touch(exist_ok=False)
        if not store.find_file(launch.identity[0]):
            return launch
    return for_one_run(replace(launch, identity=Launch().identity))

"""Run the benchmark flow in this process."""

from contextlib import suppress

from ..contracts.errors import BenchgateError, ClientError
from ..contracts.request import RunRequest
from ..results import store
from ..results.journal import Progress, log_file
from ..results.record import Result
from ..tasks.failures import structured
from ..tasks.launch import LAUNCH, Launch
from ..tasks.plan import make_plan
from .api import prefect_api


def run_benchmark(request: RunRequest | dict[str, object], launch: Launch | None = None) -> Result:
    """The stored result, whatever its status. Raises a BenchgateError only if the run could not begin."""
    plan, launch = make_plan(request), launch or Launch()
    plan.check_runnable(launch.python)
    run_id = launch.identity[0]
    token = LAUNCH.set(launch)
    try:
        launch.on_progress(Progress(stage="start", detail="Prefect"))
        with prefect_api(log_file(run_id)):
            from ..flows.benchmark import benchmark
            from ..tasks.publish import settle

            try:
                return benchmark(plan.request)
            except BaseException:
                with suppress(Exception):
                    settle(store.read(store.find(run_id)))
                raise
    except BaseException as problem:
        try:
            return store.read(store.find(run_id))
        except ClientError:
            if isinstance(problem, BenchgateError):
                raise problem from None
            raise structured(problem, log_file(run_id)) from problem
    finally:
        LAUNCH.reset(token)

"""A scheduled run. A slowdown in its history is only a suspect until a regression check confirms it."""

from uuid import UUID

from prefect import flow
from prefect.runtime import flow_run

from ..contracts.contests import WatchRequest
from ..results.record import Result
from ..runtime.jobs.flow_run_labels import begin_attempt, show_outcome
from ..runtime.jobs.monitor import showing
from ..runtime.jobs.publish import raise_alarm
from ..runtime.plans.comparison import plan_watch
from ..runtime.plans.regression import plan_regression
from ..tasks.check_request import check_request, plan_request, runnable
from ..tasks.launch import Launch
from ..tasks.regression.suspects import find_suspect, note_verdict
from .benchmark import benchmark
from .regression import time_both_sides
from .settings import flow_settings


@flow(name="watch", **flow_settings())
def watch(request: WatchRequest = WatchRequest()) -> Result:  # noqa: B008
    """Add a run to its history, and check any new slowdown there. Fails if a regression is confirmed."""
    suite = check_request(plan_watch, request)
    with showing() as client:
        begin_attempt(client, UUID(flow_run.id), None, [suite.run.platform])
    result = benchmark(suite.run)
    with showing() as client:
        show_outcome(client, UUID(flow_run.id), result)
    if suspect := find_suspect(suite, result):
        checked = time_both_sides(plan_request(runnable(plan_regression), suspect.rerun), Launch())
        note_verdict(suspect, checked)
        if checked.is_negative:
            raise_alarm(checked)
    return result

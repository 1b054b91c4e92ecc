"""The first task of every flow. It makes the plan, or publishes why the request was refused."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from prefect import task
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from ..contracts.errors import BenchgateError
from ..results.stored import Failure
from ..runtime.jobs.monitor import refuse_pauses
from ..runtime.jobs.plan import JobPlan
from ..runtime.jobs.publish import publish_refusal
from ..runtime.plans.benchmark import Plan
from ..runtime.plans.resume import plan_retry
from .retries import refuse_retry, refuse_retry_if_finished
from .saved_fields import with_saved_fields
from .stage import ONCE

Planned = TypeVar("Planned")
Runnable = TypeVar("Runnable", bound=JobPlan)


def check_request(make: Callable[[Any], Planned], request: object) -> Planned:
    """For the flow's own request, and before any task: a Retry that is refused leaves none on the page."""
    context = FlowRunContext.get()
    assert context and context.flow and context.flow_run
    run = context.flow_run
    refuse_pauses(context, run.id)
    refuse_retry_if_finished(run)
    try:
        return plan_request(make, with_saved_fields(run, request))
    except BenchgateError as error:
        refuse_retry(run, str(error))
        publish_refusal(str(run.id), context.flow.name, request, Failure(**error.as_dict()))
        raise


@task(name="check request", **ONCE)
def plan_request(make: Callable[[Any], Planned], request: object) -> Planned:
    return make(request)


def runnable(make: Callable[[Any], Runnable]) -> Callable[[Any], Runnable]:
    """For a deployed flow with several engines: refuse what the last cannot run before the first has begun."""

    def checked(request: Any) -> Runnable:
        (plan := make(request)).check_runnable()
        return plan

    return checked


def or_resumed(make: Callable[[Any], Plan]) -> Callable[[Any], Plan]:
    """Prefect's Retry runs a flow again with the same request. It gets what `resume` would do."""
    return partial(plan_retry, make, flow_run.id) if flow_run.run_count > 1 else make

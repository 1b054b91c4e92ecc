"""The first task of every flow. It makes the plan, or publishes why the request was refused."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from prefect import get_client, task
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.exceptions import Abort
from prefect.logging.loggers import flow_run_logger
from prefect.runtime import flow_run

from ..contracts.errors import BenchgateError
from ..results.stored import Failure
from ..runtime.jobs.monitor import refuse_pauses
from ..runtime.jobs.plan import JobPlan
from ..runtime.jobs.publish import publish_refusal
from ..runtime.plans.benchmark import Plan
from ..runtime.plans.resume import plan_retry
from .stage import ONCE

FINISHED = {"status:qualified", "status:trial"}
NO_SECOND_RUN = "This run has finished, so its page stays as it was. To measure again, start a new run."
Planned = TypeVar("Planned")
Runnable = TypeVar("Runnable", bound=JobPlan)


def check_request(make: Callable[[Any], Planned], request: object) -> Planned:
    """For the flow's own request, and before any task: a Retry that is refused leaves none on the page."""
    context = FlowRunContext.get()
    assert context and context.flow and context.flow_run
    run = context.flow_run
    refuse_pauses(context, run.id)
    _refuse_retry_if_finished(run)
    try:
        return plan_request(make, _with_saved_fields(run, request))
    except BenchgateError as error:
        _refuse_retry(run, str(error))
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


def _refuse_retry_if_finished(run: FlowRun) -> None:
    """Prefect's Retry would only replace what the flow run's page shows."""
    if (earlier := _earlier_end(run)) and (earlier.is_completed() or FINISHED & set(run.tags)):
        _put_back(run, earlier, NO_SECOND_RUN)


def _refuse_retry(run: FlowRun, reason: str) -> None:
    """If an earlier attempt stored a result, the page goes on showing it. Otherwise this returns."""
    if "status:rejected" in run.tags and "status:refused" not in run.tags and (earlier := _earlier_end(run)):
        _put_back(run, earlier, reason)


def _earlier_end(run: FlowRun) -> State | None:
    if run.run_count <= 1:
        return None
    with get_client(sync_client=True) as client:
        ends = [state for state in client.read_flow_run_states(run.id) if state.is_final()]
    return max(ends, key=lambda state: state.timestamp, default=None)


def _put_back(run: FlowRun, earlier: State, reason: str) -> None:
    flow_run_logger(run).warning("Retry did nothing. %s", reason)
    with get_client(sync_client=True) as client:
        state = State(type=earlier.type, name=earlier.name, message=earlier.message)
        client.set_flow_run_state(run.id, state, force=True)
    raise Abort(reason)


def _with_saved_fields(run: FlowRun, request: Any) -> Any:
    """Prefect puts a schedule's request in place of its deployment's. Here it overrides only the fields that it sets.

    Other runs keep their request whole, since the form of a custom run leaves out a field that was cleared.
    """
    if not (run.auto_scheduled and run.deployment_id):
        return request
    with get_client(sync_client=True) as client:
        whole = _merged(client.read_deployment(run.deployment_id).parameters.get("request"), request)
        if whole != request:
            client.update_flow_run(run.id, parameters={"request": whole})
    return whole


def _merged(saved: Any, given: Any) -> Any:
    """The schedule's form sends null for a field that nobody touched. A suite has its run's fields under `run`."""
    if not (isinstance(saved, dict) and isinstance(given, dict)):
        return given
    chosen = {name: value for name, value in given.items() if value is not None}
    return saved | chosen | ({"run": _merged(saved.get("run"), chosen["run"])} if "run" in chosen else {})

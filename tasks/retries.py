"""Refuse Prefect's Retry where it would only replace what a flow run's page shows."""

from prefect import get_client
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import Abort
from prefect.logging.loggers import flow_run_logger

FINISHED = {"status:qualified", "status:trial"}
NO_SECOND_RUN = "This run has finished, so its page stays as it was. To measure again, start a new run."


def refuse_retry_if_finished(run: FlowRun) -> None:
    if (earlier := _earlier_end(run)) and (earlier.is_completed() or FINISHED & set(run.tags)):
        _put_back(run, earlier, NO_SECOND_RUN)


def refuse_retry(run: FlowRun, reason: str) -> None:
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

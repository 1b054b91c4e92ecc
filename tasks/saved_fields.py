"""Prefect puts a schedule's request in place of its deployment's. Here it overrides only the fields that it sets."""

from typing import Any

from prefect import get_client
from prefect.client.schemas.objects import FlowRun


def with_saved_fields(run: FlowRun, request: Any) -> Any:
    """Other runs keep their request whole, since the form of a custom run leaves out a field that was cleared."""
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

"""Show a stored result on its flow run's page, and let API callers fetch it from there."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import ArtifactCreate
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from ..contracts.errors import ClientError
from ..results import markdown, store
from ..results.journal import bury_killed_runs, unreported
from ..results.record import Failure, Result

Artifact = tuple[str, str, Any]  # key, type and data
DESCRIPTIONS = {
    "error": "Why the run was rejected, and what to do.",
    "verdicts": "The status, the five verdicts and any warnings.",
    "metric": "The metric, its label and the deviations.",
    "queries": "Each query's time in the power tests.",
    "result": "The outcome as JSON, for API callers.",
}
log = logging.getLogger("prefect.benchgate")


def publish(result: Result) -> None:
    if result.run.flow_run_id:
        _create(result.run.flow_run_id, _artifacts(result))


def publish_refusal(flow_run_id: str, error: Failure) -> None:
    document = {"error": error.model_dump(mode="json")}
    _create(flow_run_id, iter([("error", "markdown", markdown.failure(error)), ("result", "result", document)]))


def settle(result: Result) -> None:
    """Give the flow run of a cancelled or killed run the state that is true of it."""
    if not (result.run.flow_run_id and result.error):
        return
    flow_run, message = UUID(result.run.flow_run_id), f"{result.error.code}: {result.error.message}"
    with suppress(ObjectNotFound), get_client(sync_client=True) as client:
        state = client.read_flow_run(flow_run).state
        if result.error.code == "RUN_CANCELLED" or (state and state.is_cancelling()):
            client.set_flow_run_state(flow_run, Cancelled(message=message), force=True)
        elif not (state and state.is_final()):
            client.set_flow_run_state(flow_run, Crashed(message=message), force=True)


def report_killed_runs() -> None:
    """A killed process tells Prefect nothing, so whoever comes next does."""
    bury_killed_runs()
    for marker in unreported():
        try:
            marker.unlink()
            result = store.read(store.find(marker.name))
            settle(result)
            publish(result)
        except (FileNotFoundError, ClientError):
            continue  # someone else got there first, or the result has been deleted
        except Exception:
            log.exception("Could not report the killed run %s", marker.name)


def _artifacts(result: Result) -> Iterator[Artifact]:
    if result.error:
        yield "error", "markdown", markdown.failure(result.error)
    yield "verdicts", "markdown", markdown.verdicts(result)
    if figures := markdown.metrics(result):
        yield "metric", "markdown", figures
    if result.summary.per_query:
        rows = [
            {
                "query": row.query,
                "mean (ms)": round(row.mean_ms, 2),
                "deviation (ms)": row.stdev_ms and round(row.stdev_ms, 2),
                "variation": "" if row.cv is None else f"{row.cv:.1%}",
            }
            for row in result.summary.per_query
        ]
        yield "queries", "table", json.dumps(rows)
    yield "result", "result", result.model_dump(mode="json")


def _create(flow_run_id: str, artifacts: Iterator[Artifact]) -> None:
    try:
        with get_client(sync_client=True) as client:
            for key, kind, data in artifacts:
                description, flow_run = DESCRIPTIONS[key], UUID(flow_run_id)
                client.create_artifact(
                    ArtifactCreate(key=key, type=kind, data=data, description=description, flow_run_id=flow_run)
                )
    except Exception:  # the result is already stored, and an unreachable server does not undo it
        log.exception("Could not publish the artifacts")

"""Show a stored result on its flow run's page, and let API callers fetch it from there."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import ArtifactCreate
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from ...contracts.errors import ClientError, ExecutionError
from ...reports.dashboard.link import link_to
from ...reports.page import Error, Heading, Page, Table, Text
from ...reports.pages import page_of
from ...reports.pages.benchmark import DEVIATIONS, METRIC, QUERIES
from ...reports.render import markdown
from ...results import store
from ...results.record import Result
from ...results.regression_record import RegressionResult
from ...results.stored import Failure, Stored
from .flow_run_labels import begin_attempt, show_outcome
from .journal import store_killed_runs, unreported
from .monitor import showing

Artifact = tuple[str, str, Any]  # key, type and data
DESCRIPTIONS = {
    "error": "Why the run was rejected, and what to do.",
    "verdicts": "The status, the five verdicts and any warnings.",
    "metric": "The metric, its label and the deviations.",
    "queries": "Each query's time in the power tests.",
    "report": "The verdicts and the figures.",
    "dashboard": "This run among the others, and its trend.",
    "result": "The outcome as JSON, for API callers.",
}
REGRESSION_EVENT = "benchgate.regression.confirmed"
LARGEST_BYTES = 10_000_000  # of a larger result, only the verdicts and the summary are sent
log = logging.getLogger("prefect.benchgate")


def publish(result: Stored) -> None:
    if result.run.flow_run_id:
        _create(result.run.flow_run_id, _artifacts(result))
        with showing() as client:
            show_outcome(client, UUID(result.run.flow_run_id), result)


def publish_refusal(flow_run_id: str, error: Failure) -> None:
    with showing() as client:
        begin_attempt(client, UUID(flow_run_id), None, ())
    document = {"error": error.model_dump(mode="json")}
    _create(flow_run_id, iter([_failure(error), ("result", "result", document)]))


def raise_alarm(result: RegressionResult) -> None:
    """Emit the event that automations listen for, and fail the flow run."""
    message = f"{result.title}. {result.verdicts[-1].text}"
    resource = {"prefect.resource.id": f"benchgate.run.{result.run.id}", "prefect.resource.name": result.title}
    emit_event(
        REGRESSION_EVENT, resource, payload={"run_id": result.run.id, "message": message, "command": result.command}
    )
    cause, action = (
        "The candidate is slower than the baseline.",
        f"See where the time went: benchgate show {result.run.id}",
    )
    raise ExecutionError("REGRESSION_CONFIRMED", message, cause, action, run_id=result.run.id)


def settle(result: Stored) -> None:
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
    store_killed_runs()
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


def _artifacts(result: Stored) -> Iterator[Artifact]:
    if result.error:
        yield _failure(result.error)
    if isinstance(result, Result):
        yield from _parts_of(page_of(result), result.run.id)
    else:
        yield "report", "markdown", markdown.rendered(page_of(result))
    if link := link_to(result.run.id):
        yield "dashboard", "link", f"[Open this run in the dashboard]({link})"
    document = result.document()
    if len(json.dumps(document)) > LARGEST_BYTES:
        document = {name: document[name] for name in (*Stored.model_fields, "summary") if name != "signature"}
    yield "result", "result", document


def _failure(error: Failure) -> Artifact:
    return "error", "markdown", markdown.section([Error(error)])


def _parts_of(page: Page, run_id: str) -> Iterator[Artifact]:
    """A benchmark run's page is long, so only its main parts are shown."""
    opening = takewhile(lambda block: not isinstance(block, Heading | Error), page.blocks)
    yield "verdicts", "markdown", markdown.rendered(replace(page, blocks=[*opening, Text(f"Run {run_id}.")]))
    if metric := page.section(METRIC):
        yield "metric", "markdown", markdown.section([*metric, *page.section(DEVIATIONS)])
    for table in (block for block in page.section(QUERIES) if isinstance(block, Table)):
        yield "queries", "table", json.dumps([dict(zip(table.header, row, strict=True)) for row in table.rows])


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

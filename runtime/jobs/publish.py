"""Show a stored result on its flow run's page, and let API callers fetch it from there."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any, NoReturn
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.client.schemas.actions import ArtifactCreate
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Cancelled, Crashed
from pydantic import BaseModel

from ...contracts.errors import ClientError, ExecutionError
from ...reports.dashboard.link import link_to
from ...reports.page import Error, Heading, Page, Table, Text, narrowed
from ...reports.pages import page_of
from ...reports.pages.benchmark import DEVIATIONS, METRIC, QUERIES
from ...reports.render import markdown
from ...results import store
from ...results.record import Result
from ...results.regression_record import RegressionResult
from ...results.stored import Failure, Stored
from ...storage.names.registered_platforms import PLATFORMS
from .flow_run_labels import begin_attempt, show_error, show_outcome, show_refusal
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
ROOM = 64  # characters. At 1280 px, Prefect prints a wider table over its side panel
LARGEST_BYTES = 10_000_000  # of a larger result, only the verdicts and the summary are sent
log = logging.getLogger("prefect.benchgate")


def publish(result: Stored) -> None:
    if result.run.flow_run_id:
        _create(result.run.flow_run_id, _artifacts(result))
        with showing() as client:
            show_outcome(client, UUID(result.run.flow_run_id), result)
        if flow_run.id == result.run.flow_run_id:  # not so for a killed run, which whoever comes next publishes
            where = f"See this page's Artifacts tab, or run: benchgate show {result.run.id}"
            get_run_logger(FlowRunContext.get()).info(
                "Stored as run %s (%s). %s", result.run.id, result.shown_status, where
            )


def publish_refusal(flow_run_id: str, flow: str, request: object, error: Failure) -> None:
    platforms = _platforms_in(request)
    with showing() as client:
        begin_attempt(client, UUID(flow_run_id), "-".join([flow, *platforms, "refused"]), platforms)
        show_refusal(client, UUID(flow_run_id), error.code)
    document = {"error": error.model_dump(mode="json")}
    _create(flow_run_id, iter([_failure(error), ("result", "result", document)]))


def _platforms_in(request: object) -> list[str]:
    """The known ones that a refused request names. The rest of it is unchecked text."""
    fields = dict(request) if isinstance(request, Mapping | BaseModel) else {}
    text = " ".join(str(fields.get(name)) for name in ("platform", "platforms", "baseline", "candidate"))
    known = PLATFORMS.all_names()
    return [name for name in dict.fromkeys(re.findall(r"(?<![=\w-])[\w-]+", text.lower())) if name in known]


def fail_flow(error: ExecutionError) -> NoReturn:
    """For a finding that automations should notice. The stored result stays valid."""
    with showing() as client:
        show_error(client, UUID(flow_run.id), error.code)
    raise error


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
    fail_flow(ExecutionError("REGRESSION_CONFIRMED", message, cause, action, run_id=result.run.id))


def settle(result: Stored) -> None:
    """Give the flow run of a cancelled or killed run the state that is true of it."""
    if not (result.run.flow_run_id and result.error):
        return
    its_run, message = UUID(result.run.flow_run_id), f"{result.error.code}: {result.error.message}"
    with suppress(ObjectNotFound), get_client(sync_client=True) as client:
        state = client.read_flow_run(its_run).state
        if result.error.code == "RUN_CANCELLED" or (state and state.is_cancelling()):
            client.set_flow_run_state(its_run, Cancelled(message=message), force=True)
        elif not (state and state.is_final()):
            client.set_flow_run_state(its_run, Crashed(message=message), force=True)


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
        yield "report", "markdown", markdown.rendered(narrowed(page_of(result), ROOM))
    if link := link_to(result.run.id):
        yield "dashboard", "link", f"[Open this run in the dashboard]({link})"
    document = result.document()
    if len(json.dumps(document)) > LARGEST_BYTES:
        document = {name: document[name] for name in (*Stored.model_fields, "summary") if name != "signature"}
        if isinstance(document["summary"], dict):
            document["summary"].pop("per_case", None)  # an agent's may itself be too large
    yield "result", "result", document


def _failure(error: Failure) -> Artifact:
    return "error", "markdown", markdown.section([Error(error)])


def _parts_of(page: Page, run_id: str) -> Iterator[Artifact]:
    """A benchmark run's page is long, so only its main parts are shown."""
    opening = takewhile(lambda block: not isinstance(block, Heading | Error), page.blocks)
    yield (
        "verdicts",
        "markdown",
        markdown.rendered(narrowed(replace(page, blocks=[*opening, Text(f"Run {run_id}.")]), ROOM)),
    )
    if metric := page.section(METRIC):
        yield "metric", "markdown", markdown.section([*metric, *page.section(DEVIATIONS)])
    for table in (block for block in page.section(QUERIES) if isinstance(block, Table)):
        yield "queries", "table", json.dumps([dict(zip(table.header, row, strict=True)) for row in table.rows])


def _create(flow_run_id: str, artifacts: Iterator[Artifact]) -> None:
    try:
        with get_client(sync_client=True) as client:
            for key, kind, data in artifacts:
                description, its_run = DESCRIPTIONS[key], UUID(flow_run_id)
                client.create_artifact(
                    ArtifactCreate(key=key, type=kind, data=data, description=description, flow_run_id=its_run)
                )
    except Exception:  # the result is already stored, and an unreachable server does not undo it
        log.exception("Could not publish the artifacts")

"""After a scheduled run: look for a slowdown in its history, and make the request that would confirm it."""

from dataclasses import dataclass
from typing import Any

from prefect import get_run_logger, task
from prefect.events import emit_event

from ...contracts.contests import WatchRequest, platform_spec
from ...results.history import series as history
from ...results.history.series import Change, Rerun, Series
from ...results.record import Result
from ...results.regression_record import RegressionResult
from ...results.unconfirmed import reasons
from ..stage import ONCE

EVENT = "benchgate.regression.suspected"
WORK = ("benchmark", "scale_factor", "queries", "skip", "auditor", "timeout", "label")


@dataclass(frozen=True)
class Suspect:
    series: Series
    change: Change
    rerun: dict[str, Any]  # the request for a regression check


@task(name="find suspect", **ONCE)
def find_suspect(request: WatchRequest, result: Result) -> Suspect | None:
    """The latest step, if it is a slowdown that has not been settled and that a rerun could settle."""
    if not result.point:  # some of its queries failed, so it joined no history
        return None
    points, unconfirmed = history.points()[0][result.point.series], result.unconfirmed
    confirmed = [query for query in result.benchmark.queries if query not in unconfirmed]
    if unconfirmed:
        get_run_logger().warning("Not watched for a slowdown: %s.", reasons(unconfirmed))
    series = history.series(points)
    change = series.changes[-1] if series.changes else None
    if not change or change.ratio < 1 or (change.rerun and change.rerun.verdict != "inconclusive"):
        return None
    earlier, later = change.before.release, change.after.release
    message = f"{series.title} takes {change.ratio:.2f} times as long since run {change.after.run_id}."
    resource = {"prefect.resource.id": f"benchgate.series.{series.id}", "prefect.resource.name": series.title}
    emit_event(EVENT, resource, payload={"run_id": change.after.run_id, "message": message})
    if not (request.confirm and earlier and later and earlier != later):
        why = "no earlier release can be run against it" if request.confirm else "the suite does not confirm"
        get_run_logger().warning("%s It stays a suspect, as %s.", message, why)
        return None
    get_run_logger().warning(
        "%s Running release %s, which is downloaded if need be, against %s.", message, earlier, later
    )
    run = request.run
    baseline, candidate = (
        platform_spec(run if each == result.point.release else run.model_copy(update={"platform_version": each}))
        for each in (earlier, later)
    )
    work = {name: getattr(run, name) for name in WORK} | ({"queries": confirmed, "skip": []} if unconfirmed else {})
    return Suspect(series, change, {**work, "baseline": baseline, "candidate": candidate})


@task(name="note verdict", **ONCE)
def note_verdict(suspect: Suspect, checked: RegressionResult) -> None:
    history.note_rerun(suspect.series, suspect.change, Rerun(run_id=checked.run.id, verdict=checked.finding))

"""What an agent is told of a run, whether it is under way or stored."""

from typing import Any, Literal

from pydantic import Field

from ...contracts.errors import ClientError
from ...contracts.request import RunRequest
from ...contracts.sample import Record
from ...results import store
from ...results.journal import Journal, bury_killed_runs, journals
from ...results.record import Failure, Result, Timing
from ...tasks.plan import make_plan

Detail = Literal["queries", "platform", "system", "deviations", "evidence", "samples"]


class RunReply(Record):
    run_id: str
    status: Literal["running", "qualified", "trial", "rejected"]
    what: str
    stage: str | None = None
    percent: int | None = None
    next_step: str | None = None
    seed: int | None = None
    verdicts: dict[str, str] | None = None
    metrics: dict[str, float] | None = Field(default=None, description="Quote with the label in the metric verdict.")
    timing: Timing | None = None
    warnings: list[str] | None = None
    error: Failure | None = None
    details: dict[str, Any] | None = None


def under_way(prefix: str = "") -> list[Journal]:
    """The oldest first."""
    bury_killed_runs()
    started = [(so_far.run.timestamp, each) for each in journals() if (so_far := each.so_far())]
    return [each for _, each in sorted(started, key=lambda pair: pair[0]) if each.folder.name.startswith(prefix)]


def full_id(run: str) -> str:
    wanted = run.strip().lower()
    active = [journal.folder.name for journal in under_way("" if wanted == "latest" else wanted)]
    if wanted == "latest" and active:
        return active[-1]
    return store.find_id(wanted, among=active)


def reply(run_id: str, details: list[Detail]) -> RunReply:
    bury_killed_runs()
    running = of_journal(Journal(run_id))  # first, since a run is stored before it leaves the journal
    try:
        return _of_result(store.read(store.find(run_id)), details)
    except ClientError:
        if running is None:
            raise
        return running


def of_journal(journal: Journal) -> RunReply | None:
    so_far, progress = journal.so_far(), journal.progress()
    if so_far is None:
        return None
    stages = make_plan(RunRequest.model_validate(so_far.request)).stages
    return RunReply(
        run_id=so_far.run.id,
        status="running",
        what=so_far.title,
        stage=str(progress or "start"),
        percent=int(100 * progress.overall(stages)) if progress else 0,
        next_step="Call get_run with wait_seconds until the status changes. There is no number to report yet.",
    )


def _of_result(result: Result, details: list[Detail]) -> RunReply:
    metrics, document = result.summary.tpc_metrics, result.model_dump(mode="json")
    document |= {"queries": document["summary"]["per_query"], "evidence": document["phases"]}
    return RunReply(
        run_id=result.run.id,
        status=result.status,
        what=result.title,
        seed=result.run.seed,
        verdicts={verdict.name: verdict.text for verdict in result.verdicts},
        metrics={spread.name: figure for figure, spread in metrics.figures()} if metrics else None,
        timing=result.summary.timing and _rounded(result.summary.timing),
        warnings=result.warnings or None,
        error=result.error,
        details={name: document[name] for name in details} or None,
    )


def _rounded(timing: Timing) -> Timing:
    return timing.model_copy(update={name: round(ms, 2) for name, ms in timing if ms is not None})

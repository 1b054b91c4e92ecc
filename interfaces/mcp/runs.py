"""What an agent is told of a run, whether it is under way or stored."""

from typing import Any, Literal

from pydantic import Field

from ...contracts.errors import ClientError
from ...contracts.sample import Record
from ...reference.geometric_mean import HEADLINE, MIX
from ...reports.pages.common import merged_deviations
from ...reports.pages.comparison.answer import answer
from ...reports.pages.comparison.contenders import contenders_of
from ...reports.pages.regression import answer_of
from ...results import store
from ...results.comparison.compare import details_of
from ...results.comparison_record import Comparison, ComparisonResult, RunDetails
from ...results.profile.record import ProfileResult
from ...results.record import Result
from ...results.record.figures import Metrics, Timing
from ...results.regression.decision import SIDES
from ...results.regression_record import RegressionResult
from ...results.stored import Failure, Reportable, Stored, warnings_of
from ...results.verdicts import failed_verdicts
from ...runtime.jobs.journal import Journal, journals, store_killed_runs
from ..operations.stored_runs import stored_result

Detail = Literal["queries", "platform", "system", "deviations", "evidence", "samples"]


class RunReply(Record):
    run_id: str
    status: Literal["running", "qualified", "trial", "rejected"]
    what: str
    trial_reasons: list[str] | None = None
    failed_queries: dict[str, str] | None = Field(default=None, description="With keep_going. No timing has them.")
    stage: str | None = None
    percent: int | None = None
    seconds_left: int | None = Field(default=None, description="Of the stage, by its pace so far.")
    next_step: str | None = None
    seed: int | None = None
    verdicts: dict[str, str] | None = None
    metrics: dict[str, float] | None = Field(default=None, description="Quote with the label in the metric verdict.")
    timing: Timing | None = None
    measures: dict[str, Any] | None = Field(default=None, description="Resources, cold times, concurrency and cost.")
    finding: str | None = Field(default=None, description="Of a comparison or a regression check.")
    answer: str | None = None
    comparison: dict[str, Any] | None = None
    deviations: list[str] | None = None
    profile: dict[str, Any] | None = None
    warnings: list[str] | None = None
    error: Failure | None = None
    details: dict[str, Any] | None = None


def under_way() -> list[RunReply]:
    """The oldest first."""
    store_killed_runs()
    started = [(so_far.run.timestamp, each) for each in journals() if (so_far := each.so_far())]
    return [found for _, each in sorted(started, key=lambda pair: pair[0]) if (found := of_journal(each))]


def full_id(run: str) -> str:
    """A run that is under way is later than any that is stored."""
    return store.find_id(run, among=[each.run_id for each in reversed(under_way())])


def reply(run_id: str, details: list[Detail]) -> RunReply:
    store_killed_runs()
    running = of_journal(Journal(run_id))  # first, since a run is stored before it leaves the journal
    try:
        return _of_result(stored_result(run_id), details)
    except ClientError:
        if running is None:
            raise
        return running


def of_journal(journal: Journal) -> RunReply | None:
    so_far, progress = journal.so_far(), journal.progress()
    if so_far is None:
        return None
    return RunReply(
        run_id=so_far.run.id,
        status="running",
        what=so_far.title,
        stage=str(progress or "start"),
        percent=int(progress.percent) if progress else 0,
        seconds_left=progress and progress.seconds_left,
        next_step="Call get_run with wait_seconds 50 until the status changes. There is no number to report yet.",
    )


def _of_result(result: Stored, details: list[Detail]) -> RunReply:
    return RunReply(
        run_id=result.run.id,
        status=result.status,
        what=result.title,
        trial_reasons=_trial_reasons(result) if result.status == "trial" else None,
        seed=getattr(result.run, "seed", None),
        verdicts={verdict.name: verdict.text for verdict in result.verdicts},
        warnings=warnings_of(result) or None,
        error=result.error,
        details=_details(result, details) if details else None,
        **({} if result.error else _figures(result)),
    )


def _trial_reasons(result: Stored) -> list[str] | None:
    if isinstance(result, ComparisonResult) and result.summary:
        return [*result.summary.trial_reasons, *failed_verdicts(result.verdicts, result.method_version)]
    return getattr(result, "trial_reasons", None)


def _details(result: Stored, names: list[Detail]) -> dict[str, Any]:
    """A comparison gives each one by platform, and a regression check gives its platform and evidence by side."""
    if isinstance(result, ComparisonResult):
        runs = zip(result.request["platforms"], result.runs, strict=False)
        own = {platform: _details(stored_result(run_id), names) for platform, run_id in runs}
        return {name: {platform: found[name] for platform, found in own.items()} for name in names}
    document = result.document()
    summary = document.get("summary") or {}
    document |= {"queries": summary.get("per_query") or summary.get("queries"), "evidence": document.get("phases")}
    if isinstance(result, RegressionResult):
        document |= {
            "platform": {side: document[side]["platform"] for side in SIDES},
            "evidence": document["evidence"] | {side: document[side]["phases"] for side in SIDES},
            "samples": document["pairs"],
            "deviations": result.deviations,
        }
    return {name: document.get(name) for name in names}


def _figures(result: Stored) -> dict[str, Any]:
    if isinstance(result, Result):
        metrics, timing = result.summary.tpc_metrics, result.summary.timing
        failed = {each.query: each.error.message for each in result.failed_queries} or None
        return {
            "failed_queries": failed,
            "metrics": metrics and _named(metrics),
            "timing": timing and _rounded(timing),
            "measures": _measures(details_of(result)),
        }
    if isinstance(result, ProfileResult):
        return {"finding": result.finding, "profile": result.document()["summary"]}
    if isinstance(result, RegressionResult):
        return {
            "finding": result.finding,
            "answer": answer_of(result),
            "deviations": merged_deviations(result.deviations),
        }
    if not (isinstance(result, ComparisonResult) and result.summary):
        return {"finding": result.finding}
    shown = brief(result.summary)
    told = {name: shown[name] for name in ("finding", "answer", "deviations")}
    return told | {"comparison": {name: shown[name] for name in ("ranking", "standings")}}


def _named(metrics: Metrics) -> dict[str, float]:
    """`timing` has a geometric mean too, which is over all iterations."""
    return {
        spread.name + ", worst iteration" * (key in (HEADLINE, MIX)): getattr(metrics, key)
        for key, spread in metrics.spread.items()
    }


def brief(comparison: Reportable) -> dict[str, Any]:
    """Without the samples, and without each query's ratio. `ranking` has the ratios that `answer` quotes."""
    shown = comparison.model_dump(mode="json", exclude={"entries": True, "standings": {"__all__": {"queries"}}})
    if not isinstance(comparison, Comparison):
        return shown
    contenders = contenders_of(comparison)
    ranking = [
        {"rank": each.standing.rank, "name": each.name}
        | ({"against": contenders[0].name, **dict(each.ratio), "in_turns": bool(each.in_turns)} if each.ratio else {})
        for each in contenders
    ]
    return (
        {"answer": answer(comparison, contenders), "ranking": ranking, "trial_reasons": comparison.trial_reasons}
        | shown
        | {
            "deviations": merged_deviations(comparison.deviations),
            "measures": {each.name: _measures(each.details) for each in comparison.entries if each.details},
        }
    )


def _measures(run: RunDetails) -> dict[str, Any]:
    figures = {"resources": True, "cold": {"total_ms", "geometric_mean_ms"}, "concurrency": True, "cost": True}
    return {name: value for name, value in run.model_dump(include=figures).items() if value}


def _rounded(timing: Timing) -> Timing:
    return timing.model_copy(update={name: round(ms, 2) for name, ms in timing if ms is not None})

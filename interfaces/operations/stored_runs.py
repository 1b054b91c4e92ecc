"""List, open and compare stored runs, for both the command line and the MCP server."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydantic import Field

from ...contracts.errors import ClientError, invalid
from ...contracts.sample import Record
from ...results import store
from ...results.comparison.likeness import require_figures
from ...results.profile.operators import ProfilePair
from ...results.record import Result
from ...results.regression_record import RegressionResult
from ...results.signers import signer_of
from ...results.store import plans
from ...results.stored import SideBySide, Status, Stored, not_comparable
from ...runtime.jobs.journal import store_killed_runs
from .run_filter import RunFilter

MOST_COMPARED = 8


class RunEntry(Record):
    id: str
    timestamp: datetime
    kind: str
    status: Status
    shown_status: str = Field(description="For a check, passed, failed or unconfirmed. Otherwise the status.")
    title: str
    benchmark: str | None = Field(description="This, the scale and the platform are null for other kinds of run.")
    scale_factor: float | None
    platform: str | None
    outcome: str
    metric_label: str | None
    label: str | None = None


class Runs(Record):
    runs: list[RunEntry]
    total: int
    unreadable: list[str]


class QueryPlan(Record):
    run_id: str
    query: str
    plans: dict[str, str] = Field(description="By platform, or by side for a regression check.")
    sql: str | None = Field(default=None, description="As the engine got it, if its answer was wrong.")

    def __str__(self) -> str:
        texts = {"SQL": self.sql, **self.plans} if self.sql else self.plans
        return "\n\n".join(f"{whose}:\n{text}" for whose, text in texts.items())


class KeptProfiles(ProfilePair):
    run_id: str
    query: str


def runs(limit: int, wanted: RunFilter | None = None) -> Runs:
    """The newest first. The total is of those that match."""
    store_killed_runs()
    paths, entries, unreadable = store.stored(), [], []
    if wanted and wanted.is_set and not (paths := [path for path in paths if _matches(path, wanted, unreadable)]):
        wanted.check_names()
    for path in paths[:limit]:
        try:
            entries.append(_entry(store.read(path)))
        except ClientError as error:
            unreadable.append(error.message)
    return Runs(runs=entries, total=len(paths), unreadable=unreadable)


def _matches(path: Path, wanted: RunFilter, unreadable: list[str]) -> bool:
    try:
        return wanted.matches(store.read_document(path))
    except ClientError as error:
        unreadable.append(error.message)
        return False
    except (AttributeError, TypeError):  # it has been edited, which reading it in full reports
        return True


def _entry(result: Stored) -> RunEntry:
    run = result if isinstance(result, Result) else None
    mark = signer_of(result.public_key).mark if result.public_key else "unsigned"
    return RunEntry(
        id=result.run.id,
        timestamp=result.run.timestamp,
        kind=result.kind,
        status=result.status,
        shown_status=result.shown_status,
        title=result.title,
        benchmark=run and run.benchmark.name,
        scale_factor=run.benchmark.scale_factor if run and run.benchmark.scaled else None,
        platform=run and run.platform.name,
        outcome=(result.error.code if result.error else result.finding) + (f" ({mark})" if mark else ""),
        metric_label=result.label,
        label=result.run_label,
    )


def file_of(run: str) -> Path:
    """RUN on the command line: an id, a unique prefix, `latest` or a result file."""
    store_killed_runs()
    is_file = "/" in run or run.lower().endswith(".json") or (len(run) < 200 and Path(run).is_file())
    return Path(run).expanduser() if is_file else store.find(run)


def result_or_file(run: str) -> Stored:
    return store.read(file_of(run))


def stored_result(run: str) -> Stored:
    """For remote callers, who may name no file."""
    return store.read(store.find(run))


def compared(results: Sequence[Stored]) -> SideBySide:
    if not 2 <= len(results) <= MOST_COMPARED:
        action = (
            "Name stored runs, like `compare RUN RUN`, or platforms to run, like `compare --platforms duckdb,polars`."
        )
        raise invalid("runs", f"A comparison takes 2 to {MOST_COMPARED} runs, not {len(results)}.", action)
    require_figures(results)
    if len({result.kind for result in results}) > 1:
        raise not_comparable({"kind": [result.kind for result in results]})
    return results[0].compared_with(results[1:])


def query_plan(result: Stored, name: str) -> QueryPlan:
    query = result.benchmark.outline().query_id(name) if isinstance(result, Result | RegressionResult) else name
    if wrong := plans.all_wrong(result.run.id).get(query):
        return QueryPlan(run_id=result.run.id, query=query, plans={wrong["whose"]: wrong["plan"]}, sql=wrong["sql"])
    if not isinstance(result, Result | RegressionResult):
        raise invalid("run", f"A run of the kind {result.kind} has no plans.", "Name one platform's run.")
    if isinstance(result, Result):
        found = {result.platform.name: plans.plan_of(result.run.id, query)}
    elif not (found := plans.of_sides(result.run.id, query, result.plans.get(query, {}))):
        kept = ", ".join(result.plans) or "none"
        raise invalid("query", f"{query} was not confirmed as changed, so its plans were not kept.", f"Kept: {kept}.")
    return QueryPlan(run_id=result.run.id, query=query, plans=found)


def kept_profiles(result: Stored, name: str) -> KeptProfiles | None:
    """Those of a regression check. None for other kinds, whose profiles are taken on demand."""
    if not isinstance(result, RegressionResult):
        return None
    query, kept = result.benchmark.outline().query_id(name), result.profiles
    if query not in kept:
        message = f"Run {result.run.id} has no profiles of {query}: they are kept for queries confirmed as changed."
        action = f"Kept: {', '.join(kept) or 'none'}. For another, make a run of one side with `benchgate run`."
        raise invalid("query", message, action)
    return KeptProfiles(**dict(kept[query]), run_id=result.run.id, query=query)

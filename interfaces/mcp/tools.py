"""The tools. Each maps its arguments' model to its reply's model, and its docstring is what the agent reads."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from inspect import getdoc, iscoroutinefunction
from pathlib import Path
from time import monotonic
from typing import Any, get_type_hints

import anyio
from anyio.to_thread import run_sync
from pydantic import BaseModel, Field

from ...contracts.answer_check import CheckRequest
from ...contracts.contests import BisectRequest, ComparisonRequest, PlatformSpec, RegressionRequest, TryRequest
from ...contracts.errors import invalid
from ...contracts.request import (
    BenchmarkName,
    OneRun,
    ProfileRequest,
    QueryRequest,
    Request,
    ResumeRequest,
    RunId,
    RunRequest,
    Scale,
)
from ...contracts.sample import Record
from ...deployments.detached import start_run
from ...reports.render import reports
from ...reports.writeup.check import WriteupCheck, check_writeup
from ...results import store
from ...results.verification import Verification, verify
from ...runtime.jobs.journal import Journal
from ...runtime.plans.answer_check import plan_check
from ...runtime.plans.benchmark import make_plan
from ...runtime.plans.bisect import plan_bisect
from ...runtime.plans.comparison import plan_comparison
from ...runtime.plans.profile import plan_profile
from ...runtime.plans.regression import plan_regression
from ...runtime.plans.resume import plan_resume
from ...runtime.plans.try_variant import plan_try
from ...storage.names.root import confine, folder_under_root
from ...storage.names.workload_names import WORKLOADS, find_name
from ..operations import catalog, data_check, stored_runs, workload_check
from ..operations.run_filter import RunFilter
from . import paging, runs
from .runs import Detail, RunReply

Notify = Callable[[float, float, str], Awaitable[None]]  # progress, total and message
CANCEL_SECONDS, PROFILE_SECONDS, TIME_LEFT_SECONDS = 20, 40, 10


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    description: str
    arguments: type[BaseModel]
    reply: type[BaseModel]
    read_only: bool
    destructive: bool

    async def call(self, asked: BaseModel, notify: Notify) -> BaseModel:
        """A tool that waits for a run is a coroutine, and tells of its progress. Any other runs in a thread."""
        return await (
            self.function(asked, notify) if iscoroutinefunction(self.function) else run_sync(self.function, asked)
        )


TOOLS: dict[str, Tool] = {}


def tool(*, read_only: bool = True, destructive: bool = False) -> Callable[[Callable[..., Any]], None]:
    def register(call: Callable[..., Any]) -> None:
        arguments, *_, reply = get_type_hints(call).values()
        description = " ".join((getdoc(call) or "").split())
        TOOLS[call.__name__] = Tool(call, description, arguments, reply, read_only, destructive)

    return register


class Nothing(Request):
    pass


class SomeRuns(Request):
    run_ids: list[RunId] = Field(min_length=2, max_length=stored_runs.MOST_COMPARED)


class Compared(Record):
    comparison: dict[str, Any]


class GetRun(OneRun):
    wait_seconds: float = Field(default=0, ge=0, le=120, description="Wait up to this long for the run to end.")
    details: list[Detail] = Field(default=[], max_length=6, description="More of a finished run. samples is large.")


class ListRuns(RunFilter):
    limit: int = Field(default=10, ge=1, le=100)


class OneWorkload(Request):
    workload: str = Field(max_length=4000, description="A registered name, or a folder under --root.")
    platforms: list[PlatformSpec] = Field(default=[], max_length=8, description="Default: all that are installed.")


class SomeData(Request):
    benchmark: BenchmarkName = "tpch"
    folder: str = Field(max_length=4000, description="Under --root, or a registered workload.")
    scale_factor: Scale | None = None


class Writeup(Request):
    text: str = Field(description="Markdown that cites its runs by id.")


class Cursor(Request):
    cursor: str = Field(max_length=40)


class Report(Record):
    run_id: str
    markdown: str


class LaterPage(Record):
    additions: list[dict[str, Any]] = Field(description="Each has what to `add`, and the keys that lead there in `at`.")
    paging: dict[str, Any]


class Started(Record):
    run_id: str
    status: str = "running"
    expected_status: str = Field(description="If every gate passes.")
    trial_reasons: list[str]
    next_step: str = "Call get_run with this run_id and wait_seconds 50."  # many clients give up after 60


class RunList(stored_runs.Runs):
    running: list[RunReply]


@tool()
def list_platforms(_: Nothing) -> catalog.Platforms:
    """The engines, their settings, and how to install any that is missing."""
    return catalog.platforms()


@tool()
def list_benchmarks(_: Nothing) -> catalog.Benchmarks:
    """The benchmarks and workloads, with their queries and metrics."""
    return catalog.benchmarks()


@tool()
def system_profile(_: Nothing) -> catalog.SystemProfile:
    """This machine, and the largest scales that fit."""
    return catalog.system_profile()


@tool()
def plan_benchmark(request: RunRequest) -> catalog.RunPlan:
    """A dry run of run_benchmark: expected status, disk, memory, any obstacle."""
    return catalog.plan(request)


@tool(read_only=False)
def check_workload(asked: OneWorkload) -> workload_check.WorkloadCheck:
    """A workload's tables, and which engines can run and confirm each query. It loads rows, and times nothing."""
    return workload_check.check_workload(find_name(asked.workload), asked.platforms, lambda *_: None)


@tool(read_only=False)
def check_data(asked: SomeData) -> data_check.DataCheck:
    """Does a folder hold the official data? If not, what differs."""
    name = WORKLOADS.known(asked.folder)
    if not (folder := WORKLOADS.read(name) if name and name in WORKLOADS.names() else folder_under_root(asked.folder)):
        action = "Name a folder under the server's --root. Or, on the command line: benchgate data check BENCHMARK DIR"
        raise invalid("folder", f"{asked.folder[:200]!r} is no folder that this server may read.", action)
    confine(Path(folder))
    return data_check.check_data(asked.benchmark, Path(folder), asked.scale_factor, lambda *_: None)


@tool(read_only=False)
def run_benchmark(request: RunRequest) -> Started:
    """Time the user's own queries, or a benchmark such as TPC-H for its QphH@Size. Follow it with get_run. No
    check can be skipped. The defaults earn a metric; a trial has only timings."""
    return _start(make_plan, request)


@tool(read_only=False)
def compare_platforms(request: ComparisonRequest) -> Started:
    """Rank platforms on the user's own queries, or on a benchmark."""
    return _start(plan_comparison, request)


@tool(read_only=False)
def check_regression(request: RegressionRequest) -> Started:
    """Start an interleaved test, the only proof of a slowdown."""
    return _start(plan_regression, request)


@tool(read_only=False)
def try_variant(request: TryRequest) -> Started:
    """Is a rewrite of the user's own query, an index or a setting faster, with the same answers?"""
    return _start(plan_try, request)


@tool(read_only=False)
def check_engine(request: CheckRequest) -> Started:
    """Find the queries that a platform, NAME[@VERSION][:KEY=VALUE], gets wrong, fails or hangs on. Follow it with
    get_run and the detail queries. For times, use run_benchmark."""
    return _start(plan_check, request)


@tool(read_only=False)
def bisect_releases(request: BisectRequest) -> Started:
    """Find the first release at which a query became wrong or slow. It downloads releases."""
    return _start(plan_bisect, request)


@tool()
async def get_run(asked: GetRun, notify: Notify) -> RunReply:
    """A run's progress, or its verdicts, metric and warnings. Quote a metric with its label."""
    run_id = await run_sync(runs.full_id, asked.run_id)
    return await _wait_for(run_id, asked.wait_seconds, asked.details, notify)


@tool(read_only=False, destructive=True)
async def cancel_run(asked: OneRun, notify: Notify) -> RunReply:
    """Stop a run. It is stored as rejected."""
    run_id = await run_sync(runs.full_id, asked.run_id)
    Journal(run_id).request_cancellation()
    return await _wait_for(run_id, CANCEL_SECONDS, [], notify)


@tool(read_only=False)
def resume_run(request: ResumeRequest) -> Started:
    """Finish a rejected run whose error says it can be resumed."""
    return _start(plan_resume, request)


@tool()
def list_runs(asked: ListRuns) -> RunList:
    """Runs under way, and stored runs, newest first."""
    return RunList(running=runs.under_way(), **dict(stored_runs.runs(asked.limit, asked)))


@tool()
def get_query(request: QueryRequest) -> catalog.QueryText:
    """A query's SQL and parameters, in a platform's dialect. To time it, use run_benchmark."""
    return catalog.query_text(request)


@tool()
def compare_runs(asked: SomeRuns) -> Compared:
    """Ratios of stored runs to the first, with intervals."""
    return Compared(comparison=runs.brief(stored_runs.compared(list(map(stored_runs.stored_result, asked.run_ids)))))


@tool()
def verify_result(asked: OneRun) -> Verification:
    """Check a stored result's signature, figures, parameters and evidence."""
    return verify(store.find(asked.run_id))


@tool()
def get_report(asked: OneRun) -> Report:
    """A stored run's report, as Markdown."""
    result = stored_runs.stored_result(asked.run_id)
    return Report(run_id=result.run.id, markdown=reports.report(result, "md"))


@tool()
def verify_writeup(asked: Writeup) -> WriteupCheck:
    """Before you send a text, check its figures against the runs that it cites."""
    found = check_writeup(asked.text)
    return found.model_copy(update={"claims": sorted(found.claims, key=lambda each: each.status == "supported")})


@tool()
def get_page(asked: Cursor) -> LaterPage:
    """More of a reply that was cut short."""
    return LaterPage(**paging.later_page(asked.cursor))


@tool()
def get_query_plan(asked: ProfileRequest) -> stored_runs.QueryPlan:
    """A query's plan in a stored run, or both sides' plans."""
    return stored_runs.query_plan(stored_runs.stored_result(asked.run_id), asked.query)


@tool(read_only=False)
async def profile_query(asked: ProfileRequest, notify: Notify) -> RunReply:
    """Each operator's time and rows for a query of a stored run. If it is running, follow it with get_run."""
    result = await run_sync(stored_runs.stored_result, asked.run_id)
    if kept := await run_sync(stored_runs.kept_profiles, result, asked.query):
        found = {"finding": kept.finding, "profile": kept.model_dump(include={"baseline", "candidate", "operator"})}
        return RunReply(run_id=result.run.id, status=result.status, what=result.title, **found)
    _, run_id = await run_sync(start_run, plan_profile, {**dict(asked), "run_id": result.run.id})
    return await _wait_for(run_id, PROFILE_SECONDS, [], notify)


def _start(planner: Callable[[Any], Any], request: Request) -> Started:
    plan, run_id = start_run(planner, request)
    status = "trial" if plan.trial_reasons else "qualified"
    return Started(run_id=run_id, expected_status=status, trial_reasons=plan.trial_reasons)


async def _wait_for(run_id: str, seconds: float, details: list[Detail], notify: Notify) -> RunReply:
    deadline, told, told_at = monotonic() + seconds, -1.0, monotonic()
    while (reply := await run_sync(runs.reply, run_id, details)).status == "running" and monotonic() < deadline:
        if (reply.percent or 0) > told or (reply.seconds_left and monotonic() - told_at > TIME_LEFT_SECONDS):
            told, told_at = max(reply.percent or 0, told + 0.01), monotonic()  # the protocol wants it to rise each time
            await notify(told, 100, reply.stage or "")
        await anyio.sleep(min(1, max(0, deadline - monotonic())))
    return reply

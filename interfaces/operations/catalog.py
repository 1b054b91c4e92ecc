"""Listings, plans and query texts, shared by the command line and the MCP server. Nothing here starts a run."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from pydantic import Field

from ...contracts.errors import BenchgateError, invalid
from ...contracts.evidence import System
from ...contracts.request import QueryRequest, RunRequest
from ...contracts.sample import Record
from ...deployments import api
from ...machine.hardware import this_system
from ...reference.outline import Change, Target, find_outline
from ...results.stored import Failure, Status
from ...runtime import connections
from ...runtime.plans.benchmark import find_engine, make_plan
from ...runtime.plans.capacity import LocalEngine, largest_scale, needs
from ...runtime.plans.platform_choices import check_available
from ...storage.home import home
from ...storage.names import plugins
from ...storage.names.registered_platforms import PLATFORMS
from ...storage.names.workload_names import WORKLOADS


class PlatformEntry(Record):
    name: str
    title: str
    available: bool
    install: str | None
    broken: str | None = None  # why its plug-in cannot be loaded
    made_from: str | None = None  # the installed platform, if this one was registered with `platform add`
    settings: dict[str, str]


class Platforms(Record):
    platforms: list[PlatformEntry]


class BenchmarkEntry(Record):
    name: str
    title: str
    summary: str
    queries: list[str]
    phases: list[str]
    metrics: list[str]
    qualified_scales: list[int]


class Benchmarks(Record):
    benchmarks: list[BenchmarkEntry]
    broken: dict[str, str] = {}  # why each plug-in that is left out cannot be loaded


class SystemProfile(System):
    home: Path
    largest_scale: dict[str, float | None]  # by benchmark, on DuckDB


class RunPlan(Record):
    request: dict[str, Any]
    status: Status
    trial_reasons: list[str]
    stages: list[str]
    queries: list[str]
    left_out: dict[str, str] = {}  # with keep_going, the queries that are already known to fail, and why
    streams: int
    disk_bytes: int
    memory_bytes: int
    second_engine: str | None = None  # the first that is asked, with its memory limit
    runnable: bool
    obstacle: Failure | None
    scaled: bool = Field(default=True, exclude=True)  # whether the request's scale means anything


class QueryText(Record):
    query: str
    sql: str
    parameters: list[str]


def platforms() -> Platforms:
    return Platforms(platforms=[_platform(name) for name in PLATFORMS.all_names()])


def _platform(name: str) -> PlatformEntry:
    entry = PlatformEntry(name=name, title=name, available=True, install=None, settings={})
    try:
        with plugins.blamed("platform", name):
            engine = find_engine(name)
            settings = {setting: option.expects for setting, option in engine.options.items()}
            entry = PlatformEntry(name=name, title=engine.title, available=True, install=None, settings=settings)
            if registration := plugins.registration(name):
                entry = entry.model_copy(update={"made_from": registration.base})
            check_available(RunRequest.model_construct(platform=name), engine, registration)
    except BenchgateError as error:
        broken = error.message if error.code == "PLUGIN_BROKEN" else None
        return entry.model_copy(update={"available": False, "install": error.action, "broken": broken})
    return entry


def benchmarks() -> Benchmarks:
    entries, broken = plugins.working("benchmark", _benchmark)
    for name in WORKLOADS.names():
        try:
            entries[name] = _benchmark(name)
        except BenchgateError as error:
            broken[name] = error
    return Benchmarks(benchmarks=list(entries.values()), broken={name: error.message for name, error in broken.items()})


def _benchmark(name: str) -> BenchmarkEntry:
    outline = find_outline(name)
    return BenchmarkEntry(
        name=outline.name,
        title=outline.title,
        summary=outline.summary,
        queries=list(outline.queries),
        phases=list(outline.phases),
        metrics=list(outline.metrics.values()),
        qualified_scales=list(outline.scales if outline.scaled else ()),
    )


def system_profile() -> SystemProfile:
    system, engine = this_system(), LocalEngine(find_engine("duckdb"))

    def largest_of(name: str) -> float | None:
        outline = find_outline(name)
        return largest_scale(outline, system, lambda scale: needs(outline, scale, engine))

    largest, _ = plugins.working("benchmark", largest_of)
    return SystemProfile(**system.model_dump(), home=home(), largest_scale=largest)


def plan(request: RunRequest | dict[str, Any], python: str | None = None) -> RunPlan:
    planned, obstacle = make_plan(request), None
    try:
        planned.hosted_by({"": python}).check_runnable()
        _check_connection(planned.request)
        if planned.auditor and planned.auditor.source:
            _check_connection(planned.auditor.source)
    except BenchgateError as error:
        obstacle = Failure(**error.as_dict())
    auditors = planned.auditors(planned.outline.largest_table_rows * planned.scale)
    return RunPlan(
        request=planned.request.model_dump(mode="json"),
        status="rejected" if obstacle else "trial" if planned.trial_reasons else "qualified",
        trial_reasons=planned.trial_reasons,
        stages=planned.stages,
        queries=list(planned.queries),
        left_out={each.query: each.error.message for each in planned.failed},
        streams=planned.streams,
        disk_bytes=planned.needs.disk_bytes,
        memory_bytes=planned.needs.memory_bytes,
        second_engine=next((each.described for each in auditors if "power" in planned.phases), None),
        runnable=obstacle is None,
        obstacle=obstacle,
        scaled=planned.outline.scaled,
    )


def _check_connection(request: RunRequest) -> None:
    """That each is stored, and is of the right kind. No server is contacted."""
    if not (first := request.connection or request.data or request.dask):
        return
    with _stored_connections(first):
        if request.connection:
            connections.url_for(request.connection, request.platform)
        if request.data:
            connections.bucket_of(request.data)
        if request.dask:
            connections.scheduler_of(request.dask)


def connection_url(name: str, platform: str) -> str:
    with _stored_connections(name):
        return connections.url_for(name, platform)


def file_or_url(given: str) -> Path | str:
    """What `--from` names: a database file, or else a stored connection."""
    if "://" in given:
        action = "Store it with `benchgate connection add NAME`, and then give --from NAME."
        raise invalid("source", "--from takes no URL, since other users and the shell's history would see it.", action)
    if (file := Path(given).expanduser()).is_file():
        return file
    if not re.fullmatch(connections.CONNECTIONS.pattern, name := given.strip().lower()):
        raise invalid("source", f"{given[:200]} is not a file.", "Name a database file, or a stored connection.")
    with _stored_connections(name):
        return connections.CONNECTIONS.read(name)


def _stored_connections(wanted: str) -> AbstractContextManager[object]:
    if api.is_unused():
        raise connections.CONNECTIONS.not_registered(wanted, [])
    return api.prefect_api()


def query_text(request: QueryRequest) -> QueryText:
    outline, engine = find_outline(request.benchmark), find_engine(request.platform)
    if request.variant:
        outline = outline.with_change(Change(variant=request.variant), Target(engine, request.platform))
    name = outline.query_id(request.query)
    outline.check_scale(request.scale_factor)
    query = outline.load().query(name, request.scale_factor, request.seed)
    sql = ";\n\n".join(engine.statements(query))
    return QueryText(query=query.id, sql=sql, parameters=list(query.parameters))

"""Try a workload's queries on the first rows of its tables, on one engine after another."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp

from ...contracts.contests import platform_spec
from ...contracts.errors import STOPPED, BenchgateError, PlatformError, invalid
from ...contracts.progress import Report
from ...contracts.request import RunRequest
from ...contracts.workload import Query
from ...platforms.auditors import AUDITORS, auditors_of
from ...platforms.engine import Engine, Setup
from ...platforms.worker import Worker
from ...reference.outline import Target
from ...runtime.hosting import python_for, setup_for
from ...runtime.jobs.journal import log_file
from ...runtime.plans.auditors import installed_source_engine, is_source_engine
from ...runtime.plans.platform_choices import (
    check_available,
    check_platform_choices,
    find_engine,
    with_registered_source,
)
from ...runtime.request_parsing import parse
from ...storage.names import plugins
from ...storage.names.registered_platforms import Registration
from ...workloads.benchmark import Workload
from .catalog import connection_url

SAMPLE_ROWS = 1000  # of each table: enough to meet most errors, and quick to load into every engine
SECONDS_PER_QUERY = 60


@dataclass(frozen=True)
class Hosted:
    """How a worker starts an engine, in whichever folder it is given."""

    target: str
    setup: Setup = field(default_factory=lambda: Setup(Path()))
    python: str = sys.executable


def platforms_to_try(asked: Sequence[str], report: Report) -> dict[str, tuple[type[Engine], Hosted]]:
    """Those that speak SQL. With none asked for, the installed ones: nothing is then downloaded or contacted."""
    found = {}
    for text in asked or plugins.names("platform"):
        try:
            request = parse(RunRequest, {"platform": text})
            if (engine := find_engine(request.platform)).speaks_sql:
                found[platform_spec(request)] = engine, _hosted(request, engine, report)
        except BenchgateError:
            if asked:
                raise
    return found


def _hosted(request: RunRequest, engine: type[Engine], report: Report) -> Hosted:
    if request.storage != "native" or request.data:
        message = "`workload check` loads a sample into each engine, and cannot read tables in place."
        raise invalid("platforms", message, "Leave storage and data out.")
    if request.variant:
        action = f"Check its answers with: benchgate try WORKLOAD --variant {request.variant}"
        raise invalid("platforms", "`workload check` reads the workload without its variants.", action)
    own = plugins.registration(request.platform) or Registration(request.platform)
    request = with_registered_source(request, own)
    check_platform_choices(request, engine)
    check_available(request, engine, own)
    url = request.connection and connection_url(request.connection, request.platform)
    python = python_for(engine, request.platform_version, own, url, lambda detail: report(detail, None))
    setup = setup_for(engine, Path(), own.settings | request.settings, own, url)
    return Hosted(plugins.target(own.base, own), setup, python)


class Trial:
    """Runs queries on the first rows of each table."""

    def __init__(self, workload: Workload, scratch: Path, report: Report) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        self.workload, self.scratch, self.report = workload, scratch, report
        self.samples = {name: scratch / f"{number}.parquet" for number, name in enumerate(workload.data.files)}
        self.notes: list[str] = []
        self.of_auditors: dict[str, dict[str, str]] = {}
        for name, sample in self.samples.items():
            file = pq.ParquetFile(workload.data.files[name])
            first = next(file.iter_batches(SAMPLE_ROWS), None)
            pq.write_table(pa.Table.from_batches([first] if first else [], file.schema_arrow), sample)

    def auditors(self, engine: type[Engine], queries: dict[str, Query]) -> dict[str, str]:
        """For each query: the source engine, or for that one itself the first auditor that can run it."""
        outline, found = self.workload.outline, dict[str, str]()
        if not is_source_engine(engine, None, outline):
            stated = {query: "answers/" for query in queries if self.workload.stated_answer(query)}
            return stated | self._source(queries)
        for name in auditors_of(engine):
            if len(found) < len(queries):
                able = self._able(f"{name} as auditor", AUDITORS[name], queries, self.workload.with_sort_keys)
                found = dict.fromkeys(able, name) | found
        return found

    def _source(self, queries: dict[str, Query]) -> dict[str, str]:
        try:
            source = installed_source_engine(self.workload.outline)
        except PlatformError as error:
            self.notes = [f"{error.message} {error.action}"]
            return {}
        able = self._able(f"{source.name} as source engine", source.target, queries, self.workload.as_original)
        return dict.fromkeys(able, source.name)

    def _able(self, name: str, target: str, queries: dict[str, Query], form: Callable[[Query], Query]) -> list[str]:
        """The queries that an auditor can run in that form. Each engine is asked once."""
        if name not in self.of_auditors:
            formed = {query: form(each) for query, each in queries.items()}
            self.of_auditors[name] = self.failures(name, Hosted(target), formed)
        return [query for query in queries if query not in self.of_auditors[name]]

    def failures(self, name: str, engine: Hosted, queries: dict[str, Query]) -> dict[str, str]:
        """The error of each query that the engine cannot run."""
        self.report(name, None)
        failed, pending = {}, list(queries.values())
        design = self.workload.outline.design_on(Target(pkgutil.resolve_name(engine.target), is_timed=False))
        while pending:  # a failure ends the worker, and the rest then get another
            folder = Path(mkdtemp(dir=self.scratch)) / "engine"
            loaded, setup = False, replace(engine.setup, folder=folder, tables=self.workload.tables, design=design)
            try:
                with Worker(engine.target, setup, log_file("benchgate"), SECONDS_PER_QUERY, engine.python) as worker:
                    for table in self.workload.tables:
                        worker.load(table, [self.samples[table.name]])
                    loaded = True
                    while pending:
                        worker.answer(pending[0], SECONDS_PER_QUERY)
                        pending.pop(0)
            except BenchgateError as error:
                if error.code in STOPPED:
                    raise
                ended, pending = (pending[:1], pending[1:]) if loaded else (pending, [])
                failed |= {query.id: " ".join(error.message.split())[:300] for query in ended}
        return failed

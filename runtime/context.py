"""The first argument of every stage. It is frozen: what a stage finds out, it returns as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Generic
from zlib import crc32

from ..contracts.errors import BenchgateError
from ..contracts.evidence import VerifiedData
from ..contracts.storage import Bucket
from ..contracts.workload import Query
from ..gates.answer_cache import AnswerCache
from ..gates.auditor import fill_platform
from ..gates.second_engine import SecondEngine
from ..platforms.engine import Setup
from ..platforms.worker import Worker
from ..storage.caches import work_folder
from ..storage.names import plugins
from ..storage.signed_json import private_digest
from . import connections
from .evidence import AuditorQualified, PlatformChecked
from .hosting import python_for, setup_for
from .jobs.buckets import reaching
from .jobs.job import Job, Planned
from .plans.answer_check import CheckPlan
from .plans.auditors import Auditor
from .plans.benchmark import Plan
from .plans.comparison import ComparisonPlan
from .plans.regression import RegressionPlan

TurnsPlan = RegressionPlan | ComparisonPlan  # the jobs in which engines take turns
AUDIT_SECONDS = 3600  # up to scale 10: when a second engine's query is taken to hang
UNTIMED_SECONDS = 120  # for each unit of scale: when one of our own checks is taken to hang, whatever the timeout


@dataclass(frozen=True)
class Context(Generic[Planned]):
    job: Job[Planned]
    side: str = ""

    def progress(self, detail: str = "", fraction: float | None = None) -> None:
        self.job.progress(f"{self.side} {detail}".strip(), fraction)


@dataclass(frozen=True)
class RunContext(Context[Plan | CheckPlan | TurnsPlan]):
    """For one engine: that of a benchmark run, or one of the sides that take turns."""

    @property
    def plan(self) -> Plan:
        return self.job.plan.of_side(self.side)

    @property
    def local_build(self) -> str | None:
        return self.plan.python(self.job.launch, self.side)

    def folder(self, name: str = "engine") -> Path:
        """A side may be named like `duckdb:threads=1`, which not every engine accepts in a path."""
        plain = self.side.isalpha() or not self.side
        return work_folder() / (self.side if plain else f"{crc32(self.side.encode()):08x}") / name

    @property
    def bucket(self) -> Bucket | None:
        """benchgate's folder in the object store, if the data is kept on one."""
        return self.job.bucket(name).folder if (name := self.plan.request.data) else None

    def object_folder(self, name: str = "engine") -> Bucket | None:
        """As `folder`, in the object store, if the engine reads its data from there."""
        if not (self.plan.request.data and self.plan.engine.reads_object_store):
            return None
        return self.job.bucket(self.plan.request.data).scratch / str(self.folder(name).relative_to(work_folder()))

    def start_engine(self, python: str, url: str | None, folder: str = "engine") -> Worker:
        target = plugins.target(self.plan.base_platform, self.plan.registration)
        setup = setup_for(self.plan.engine, self.folder(folder), self.plan.settings, self.plan.registration, url)
        setup = reaching(setup, self.bucket and self.bucket.store, self.object_folder(folder))
        worker = self._start(target, setup, self.plan.time_limit, python)
        worker.untimed_limit = max(worker.time_limit, UNTIMED_SECONDS * max(1, self.plan.scale))
        return worker

    def second_engine(self, data: VerifiedData, cache: AnswerCache | None = None) -> SecondEngine:
        """The auditor that the request names, which must have qualified, or else the built-in ones."""
        if not (named := self.plan.auditor):
            checked = self.job.evidence.last(PlatformChecked, self.side)
            underlying = checked.platform.underlying if checked else None
            return self.asking(self.plan.auditors(data.largest_table_rows, underlying), data, cache)
        if not (build := self.auditor_build()):
            raise TypeError(f"The auditor {named.name} has not qualified in this run.")
        if cache:
            cache.named[named.name] = named.engine, build
        return self.asking(self.plan.auditors(data.largest_table_rows), data, cache)

    def auditor_build(self) -> str | None:
        """For cache keys: the named auditor, once it has qualified. A local build can change without a sign."""
        if not ((named := self.plan.auditor) and (qualified := self.job.evidence.last(AuditorQualified, self.side))):
            return None
        is_local = qualified.auditor.local_build or (named.registration and named.registration.is_local_build)
        given = [dict(named.settings), named.registration, self.url_of(named), self.job.id if is_local else None]
        return private_digest(qualified.auditor.model_dump_json(), given)

    def asking(self, auditors: Sequence[Auditor], data: VerifiedData, cache: AnswerCache | None = None) -> SecondEngine:
        by_name, benchmark, fill = {each.name: each for each in auditors}, self.plan.benchmark, None
        if auditors and auditors[0].source:
            in_place = auditors[0].reaches(data) and not self.refreshes
            fill = partial(fill_platform, tables=benchmark.tables, data=data, in_place=in_place)
        return SecondEngine(tuple(by_name), benchmark, data, lambda name: self._audit(by_name[name], data), cache, fill)

    @property
    def refreshes(self) -> bool:
        """Engines that take turns only run queries."""
        return self.plan.refreshes and not self.side

    def url_of(self, auditor: Auditor) -> str | None:
        return (
            auditor.source and auditor.connection and connections.url_for(auditor.connection, auditor.source.platform)
        )

    def _audit(self, auditor: Auditor, data: VerifiedData) -> Worker:
        """Start it, in a folder of its own."""
        kind, url, registration = auditor.engine, self.url_of(auditor), auditor.registration
        python = python_for(kind, auditor.source and auditor.source.platform_version, registration, url, self.progress)
        folder = Path(mkdtemp(prefix="auditor-", dir=work_folder()))
        setup = setup_for(kind, folder, auditor.settings, registration, url)
        own_objects = self.plan.request.data and auditor.source and kind.reads_object_store
        scratch = self.job.bucket(self.plan.request.data or "").scratch / folder.name if own_objects else None
        time_limit = AUDIT_SECONDS * max(1, self.plan.scale / 10)
        return self._start(auditor.target, reaching(setup, data.store, scratch), time_limit, python)

    def explain(self, engine: Worker, queries: Sequence[Query]) -> dict[str, str]:
        """Call it last: the run stays valid if the engine hangs or crashes here."""
        try:
            return engine.explain(queries)
        except BenchgateError as error:
            self.job.check_wanted()
            return {query.id: f"The engine gave no plan: {error.message}" for query in queries}

    def _start(self, target: str, setup: Setup, time_limit: float, python: str) -> Worker:
        job, setup = self.job, replace(setup, tables=self.plan.benchmark.tables)
        worker = Worker(target, setup, job.log, time_limit, python, job.while_waiting, job.launch.head_start.spares)
        return job.resources.enter_context(worker)

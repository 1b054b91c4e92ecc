"""The first argument of every stage. It is frozen: what a stage finds out, it returns as evidence."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic
from zlib import crc32

from ..contracts.design import Design
from ..contracts.errors import BenchgateError
from ..contracts.storage import Bucket
from ..contracts.workload import Query
from ..platforms.engine import Setup
from ..platforms.worker import Worker
from ..reference.outline import Target
from ..storage.caches import work_folder
from ..storage.names import plugins
from .database import Database
from .hosting import setup_for
from .jobs.buckets import reaching
from .jobs.job import Job, Planned
from .plans.benchmark import Plan
from .plans.comparison import ComparisonPlan
from .plans.of_runs import PlanOfRuns
from .plans.regression import RegressionPlan

TurnsPlan = RegressionPlan | ComparisonPlan  # the jobs in which engines take turns
UNTIMED_SECONDS = 120  # for each unit of scale: when one of our own checks is taken to hang, whatever the timeout


@dataclass(frozen=True)
class Context(Generic[Planned]):
    job: Job[Planned]
    side: str = ""

    def progress(self, detail: str = "", fraction: float | None = None) -> None:
        self.job.progress(f"{self.side} {detail}".strip(), fraction)


@dataclass(frozen=True)
class RunContext(Context[Plan | PlanOfRuns]):
    """For one engine: that of a benchmark run, or one of the sides that take turns."""

    @property
    def plan(self) -> Plan:
        return self.job.plan.of_side(self.side)

    def folder(self, name: str = "engine") -> Path:
        """A side may be named like `duckdb:threads=1`, which not every engine accepts in a path."""
        plain = self.side.isalpha() or not self.side
        return work_folder() / (self.side if plain else f"{crc32(self.side.encode()):08x}") / name

    @property
    def bucket(self) -> Bucket | None:
        """benchgate's folder in the object store, if the data is kept on one."""
        return self.job.bucket(name).folder if (name := self.plan.request.data) else None

    def object_folder(self, folder: Path) -> Bucket | None:
        """The twin of one of its folders in the object store, if the engine reads its data from there."""
        if not (self.plan.request.data and self.plan.engine.reads_object_store):
            return None
        return self.job.bucket(self.plan.request.data).scratch / str(folder.relative_to(work_folder()))

    @property
    def refreshes(self) -> bool:
        """Engines that take turns only run queries."""
        return self.plan.refreshes and not self.side

    def start_engine(self, python: str, url: str | None) -> Database:
        plan = self.plan
        base = plan.registration.base if plan.registration else plan.request.platform

        def start(folder: Path) -> Worker:
            setup = setup_for(plan.engine, folder, plan.settings, plan.registration, url)
            setup = reaching(setup, self.bucket and self.bucket.store, self.object_folder(folder))
            target = plugins.target(base, plan.registration)
            worker = self.start_worker(target, setup, plan.time_limit, python, plan.design)
            worker.untimed_limit = max(worker.time_limit, UNTIMED_SECONDS * max(1, plan.scale))
            return worker

        return Database(plan.engine, plan.benchmark.tables, self.folder(), start, self.progress, self.job.check_wanted)

    def explain(self, engine: Worker, queries: Sequence[Query]) -> dict[str, str]:
        """Call it last: the run stays valid if the engine hangs or crashes here."""
        try:
            return engine.explain(queries)
        except BenchgateError as error:
            self.job.check_wanted()
            return {query.id: f"The engine gave no plan: {error.message}" for query in queries}

    def start_worker(
        self, target: str, setup: Setup, time_limit: float, python: str, design: Design | None = None
    ) -> Worker:
        """Without a `design` it is an auditor, and gets the workload's own for its engine."""
        design = design or self.plan.outline.design_on(Target(pkgutil.resolve_name(target), is_timed=False))
        job, setup = self.job, replace(setup, tables=self.plan.benchmark.tables, design=design)
        worker = Worker(target, setup, job.log, time_limit, python, job.while_waiting, job.spares)
        return job.resources.enter_context(worker)

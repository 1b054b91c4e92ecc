"""The life cycle that every kind of run shares: open, journal, stop, store the result, publish."""

import asyncio
import shutil
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from time import monotonic, perf_counter
from typing import Any, Generic, TypeVar
from uuid import UUID

from prefect.runtime import flow_run

from ...contracts.errors import BenchgateError
from ...contracts.evidence import VerifiedData
from ...contracts.progress import Progress, TimeLeft
from ...contracts.sample import Record
from ...gates.data.objects import unchanged
from ...machine.processes import kill_children
from ...platforms.worker.process import SpareProcesses
from ...results import store
from ...results.stored import Stage, Stored
from ...storage.caches import work_folder
from ..evidence import Loaded
from ..failures import structured
from .buckets import OpenBucket, open_bucket
from .checkpoint import Checkpoint
from .evidence_log import EvidenceLog, new_identity
from .journal import Journal, check_home, log_file
from .machine_lock import machine_lock
from .monitor import Monitor
from .plan import JobPlan
from .publish import publish, report_killed_runs

POLL_SECONDS = 0.2
SPARE_WORKERS = 2  # for the engine, and for the same on a copy of its database. They start side by side
QUIET_SECONDS = 10  # after which the latest progress is shown again, with the time that is left by then
Planned = TypeVar("Planned", bound=JobPlan, covariant=True)
Outcome = TypeVar("Outcome")
Evidence = TypeVar("Evidence", bound=Record)


class Job(Generic[Planned]):
    def __init__(
        self,
        plan: Planned,
        identity: tuple[str, datetime] | None = None,
        on_progress: Callable[[Progress], None] = lambda _: None,
        check_outer: Callable[[], None] = lambda: None,
    ) -> None:
        """`check_outer` raises if the flow that started this one has been stopped."""
        self.plan, self.on_progress, self.check_outer = plan, on_progress, check_outer
        self.spares = SpareProcesses()
        self.checkpoint: Checkpoint | None = None
        self.time_left, self.shown = TimeLeft(), (monotonic(), Progress(stage="waiting"))
        self.evidence = EvidenceLog(identity, flow_run.id)
        self.id = self.evidence.identity.id
        self.journal, self.log = Journal(self.id), log_file(self.id)
        self.stage, self.begun = "waiting", 0
        self.stopped_by: BenchgateError | None = None
        self.resources = ExitStack()
        self.buckets: dict[str, OpenBucket] = {}

    def begin(self, stage: str) -> None:
        self.stage, self.begun = stage, self.begun + 1
        self.time_left = TimeLeft()
        self.journal.write_draft(partial(self.plan.result, self.evidence))

    def require(self, evidence: Record, side: str = "") -> None:
        """Refuse evidence from another run or side, and any that no stage returned."""
        if not any(record is evidence for record in self.evidence.all(Record, side)):
            whose = f"the {side}" if side else "this run"
            raise TypeError(f"This {type(evidence).__name__} is not evidence from {whose}.")

    def run_stage(self, name: str, side: str, work: Callable[[], Evidence]) -> Evidence:
        """Log its evidence, and put in the checkpoint what a resumed run may use again."""
        log, start = self.evidence, perf_counter()

        def note(evidence: Record | None) -> None:
            status, stored = ("passed", evidence.model_dump(mode="json")) if evidence else ("failed", None)
            log.stages[side][name] = Stage(status=status, duration_ms=1000 * (perf_counter() - start), evidence=stored)

        note(None)  # failed until it has passed: that is also what a killed run leaves behind
        self.begin(name)
        in_use = [*log.all(VerifiedData), *(loaded.data for loaded in log.all(Loaded))]
        try:
            self.progress(side)
            with unchanged([snapshot for data in in_use for snapshot in data.snapshots]):
                evidence = work()
            log.add(evidence, side)
            note(evidence)
            if self.checkpoint:
                self.plan.keep(self.checkpoint, name, evidence, log)
            return evidence
        except BaseException:
            note(None)
            raise

    def take_machine(self) -> None:
        """Wait until no other run uses the machine, and hold it until the job ends."""
        self.resources.enter_context(machine_lock(f"run {self.id}", lambda who: self.progress(f"for {who}")))
        self.resources.callback(self.spares.close)
        for _ in range(SPARE_WORKERS):
            self.spares.start(self.log)

    def bucket(self, connection: str) -> OpenBucket:
        """The connection is read once, so that the data of a run lies in one place throughout."""
        if connection not in self.buckets:
            self.buckets[connection] = self.resources.enter_context(open_bucket(connection))
            self.resources.callback(self.buckets.pop, connection)
        return self.buckets[connection]

    def replan(self, plan: Any) -> None:
        """Only a flow calls this, between stages."""
        self.plan = plan

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """The engines that are started in the block end with it."""
        outer = self.resources
        try:
            with ExitStack() as self.resources:
                yield
        finally:
            self.resources = outer

    def begin_again(self) -> None:
        """After an attempt, of which nothing is kept."""
        self.evidence.forget()
        self.begun = 0
        shutil.rmtree(work_folder())
        work_folder().mkdir()

    def progress(self, detail: str = "", fraction: float | None = None) -> None:
        """Say how far the current stage is."""
        percent = 100 * max(0, self.begun - 1 + (fraction or 0)) / self.plan.steps
        percent = min(99, percent)  # a comparison cannot know beforehand whether it will need further rounds
        ends_at = self.time_left.ends_at(fraction)
        self.show(Progress(stage=self.stage, detail=detail, fraction=fraction, percent=percent, ends_at=ends_at))

    def while_waiting(self) -> None:
        """For an engine that is busy with one long statement."""
        self.check_wanted()
        if monotonic() - self.shown[0] > QUIET_SECONDS:
            self.show(self.shown[1])

    def show(self, progress: Progress) -> None:
        self.check_wanted()
        self.shown = monotonic(), progress
        self.journal.write_progress(progress)
        self.on_progress(progress)

    def stop(self, reason: BenchgateError) -> None:
        """From any thread. Work that is under way raises the reason at its next call of `check_wanted`."""
        self.stopped_by = self.stopped_by or reason
        kill_children()

    def check_wanted(self) -> None:
        self.check_outer()
        if self.stopped_by:
            raise self.stopped_by

    def wait_for(self, work: Coroutine[Any, Any, Outcome]) -> Outcome:
        """Run a coroutine, and cancel it as soon as the job is stopped."""

        async def polled() -> Outcome:
            task = asyncio.ensure_future(work)
            try:
                while not task.done():
                    self.check_wanted()
                    await asyncio.wait([task], timeout=POLL_SECONDS)
                return task.result()
            finally:
                task.cancel()
                await asyncio.wait([task])

        return asyncio.run(polled())

    def begin_run(self, name: str) -> tuple[tuple[str, datetime], Callable[[Progress], None]]:
        """Begin a step that is a whole run. Returns its identity, and where it reports its progress."""
        done = self.begun

        def pass_on(progress: Progress) -> None:
            percent = (100 * done + progress.percent) / self.plan.steps
            self.show(progress.model_copy(update={"detail": f"{name} {progress.detail}".strip(), "percent": percent}))

        self.evidence.add(EvidenceLog(identity := new_identity()).identity)
        self.begin(name)
        return identity, pass_on

    def close_checkpoint(self, error: BenchgateError) -> None:
        """At once, so that a kill or a full disk cannot turn a verdict into a run that may be resumed."""
        failure = self.checkpoint and self.plan.result(self.evidence, error).error
        if self.checkpoint and failure and not failure.details["resume"]:
            self.checkpoint.discard()

    def finish(self, error: BenchgateError | None = None) -> Stored:
        result = self.plan.result(self.evidence, error)
        if not error:
            self.stage = "report"
            self.show(Progress(stage=self.stage, percent=99))
        store.save(result, as_latest=True)
        if self.checkpoint and not error:
            self.checkpoint.discard()
        publish(result)
        return result


@contextmanager
def opened(job: Job[Planned]) -> Iterator[Job[Planned]]:
    """If anything in the block fails, release everything and store the run as rejected."""
    check_home()
    plan = job.plan
    with plan.checkpoint(job.id) as job.checkpoint, job.journal.kept():
        try:
            with job.resources:
                job.journal.write_draft(partial(plan.result, job.evidence))
                monitor = Monitor(job.journal, UUID(flow_run.id), job.stop)
                job.resources.enter_context(monitor.kept(f"{plan.name}-{job.id}", plan.platforms))
                try:
                    if plan.needs_machine:
                        job.take_machine()
                    report_killed_runs()
                    yield job
                except BaseException as problem:
                    job.stop(error := structured(problem, job.log))  # parts may still be at work on other threads
                    job.close_checkpoint(job.stopped_by or error)
                    raise
        except BaseException as problem:
            error = job.stopped_by or structured(problem, job.log)
            try:
                job.finish(error)
            except FileExistsError:
                pass  # it was stopped after its result had been stored
            except OSError as unstored:  # the next command stores the draft
                if error.code == "DISK_FULL" and (failure := job.plan.result(job.evidence, error).error):
                    raise BenchgateError.from_dict(failure.model_dump()) from unstored
                raise
            job.journal.discard()
            if error is problem or not isinstance(problem, Exception):
                raise
            raise error from problem
        job.journal.discard()

"""A run in progress: what its stages share, and how it ends when one of them fails."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from pathlib import Path
from time import perf_counter
from typing import Any, Concatenate, ParamSpec, TypeVar
from uuid import UUID

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from ..contracts import plugins
from ..contracts.errors import BenchgateError
from ..contracts.sample import Record
from ..contracts.tether import end_tethered
from ..platforms.auditors import AUDITORS
from ..platforms.engine import Setup
from ..platforms.worker import Worker
from ..results import store
from ..results.assemble import rejected
from ..results.journal import Journal, log_file
from ..results.record import Stage
from .failures import structured
from .launch import LAUNCH, Launch
from .machine import machine_to_ourselves
from .plan import Plan
from .publish import publish, report_killed_runs
from .watch import Watch

Arguments = ParamSpec("Arguments")
Evidence = TypeVar("Evidence")

# Spelt out so that no Prefect setting can replay or repeat a gate.
ONCE: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}


class Run:
    scratch: Path
    engine: Worker  # on the test database, from the load until the last timed test

    def __init__(self, plan: Plan) -> None:
        self.launch = LAUNCH.get() or Launch()
        self.id, started = self.launch.identity
        self.plan = plan
        self.benchmark = plan.outline.load()
        self.facts = plan.first_facts(self.id, started, flow_run.id)
        self.journal = Journal(self.id)
        self.log = log_file(self.id)
        self.stage = "waiting"
        self.python = sys.executable  # hosts the engine
        self.url: str | None = None  # of the user's server
        self.stopped_by: BenchgateError | None = None
        self.resources = ExitStack()

    def progress(self, detail: str = "", fraction: float | None = None) -> None:
        """Say how far the current stage is."""
        self.check_wanted()
        self.launch.on_progress(self.journal.note_progress(self.stage, detail, fraction))

    def stop(self, reason: BenchgateError) -> None:
        """From any thread. Work that is under way raises the reason when it next looks up."""
        self.stopped_by = self.stopped_by or reason
        end_tethered()

    def check_wanted(self) -> None:
        if self.stopped_by:
            raise self.stopped_by

    def start_engine(self, folder: Path) -> Worker:
        request = self.plan.request
        target = plugins.find("platform", request.platform).value
        setup = Setup(folder, request.settings, self.url)
        worker = Worker(target, setup, self.log, self.plan.time_limit, self.python, self.check_wanted)
        return self.resources.enter_context(worker)

    def start_auditor(self, name: str, folder: Path) -> Worker:
        time_limit = 3600 * max(1, self.plan.scale / 10)
        worker = Worker(AUDITORS[name], Setup(folder), self.log, time_limit, while_waiting=self.check_wanted)
        return self.resources.enter_context(worker)


@contextmanager
def open_run(plan: Plan) -> Iterator[Run]:
    """Wait for the machine. If anything then fails, release everything and store the run as rejected."""
    run = Run(plan)
    with run.journal.kept():
        try:
            with run.resources:
                run.journal.note_facts(run.facts)
                run.resources.enter_context(Watch(plan, run.journal, UUID(flow_run.id), run.stop).kept())
                turn = machine_to_ourselves(f"run {run.id}", lambda holder: run.progress(f"for {holder}"))
                run.scratch = run.resources.enter_context(turn)
                report_killed_runs()
                try:
                    yield run
                except BaseException as problem:
                    run.stop(structured(problem, run.log))  # parts may still be at work on other threads
                    raise
        except BaseException as problem:
            error = run.stopped_by or structured(problem, run.log)
            result = rejected(run.facts, error)
            with suppress(FileExistsError):  # the run was stopped after its result had been stored
                store.save(result)
                publish(result)
            run.journal.discard()
            if error is problem or not isinstance(problem, Exception):
                raise
            raise error from problem
        run.journal.discard()


def stage(work: Callable[Concatenate[Run, Arguments], Evidence]) -> Task[Concatenate[Run, Arguments], Evidence]:
    """Make a function a Prefect task that refuses anything but the evidence it asks for, and records its own."""
    signature = inspect.signature(work)

    @wraps(work)
    def recorded(run: Run, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Evidence:
        for name, value in signature.bind(run, *args, **kwargs).arguments.items():
            if not isinstance(value, required := signature.parameters[name].annotation):
                raise TypeError(f"{work.__name__} requires {required}, not {type(value).__name__}")
        run.stage, start = work.__name__, perf_counter()
        # Failed until it has passed: that is also what a killed run leaves behind.
        run.facts.phases[run.stage] = Stage(status="failed", duration_ms=0, evidence=None)
        run.journal.note_facts(run.facts)
        evidence = None
        try:
            run.progress()
            outcome = work(run, *args, **kwargs)
            evidence = outcome.model_dump(mode="json") if isinstance(outcome, Record) else {}
            return outcome
        finally:
            status = "failed" if evidence is None else "passed"
            elapsed = 1000 * (perf_counter() - start)
            run.facts.phases[run.stage] = Stage(status=status, duration_ms=elapsed, evidence=evidence)

    return Task(recorded, name=work.__name__.replace("_", " "), **ONCE)

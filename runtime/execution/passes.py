"""Run a benchmark's passes against the clock."""

import os
from contextlib import nullcontext
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from ...contracts.tables import Table
from ...contracts.workload import Pass, Refresh
from ...gates.audit import TableState, TimedTest
from ...gates.timings.deferred_work import CheckAfterRefresh, check_after_refresh
from ...machine.page_cache import can_evict
from ...platforms.worker import Worker
from ...platforms.worker.clock import Execution
from ..context import RunContext
from ..database import Database
from .other_load import OtherLoad
from .storage import COPIES, after_refreshes
from .usage import UsageMeter

PROGRESS_SECONDS = 3  # seldom, because showing progress takes processor time while the clock runs


class Passes(NamedTuple):
    tests: list[TimedTest]
    other_load: float  # the largest share of the machine that other processes used during a timed test
    refresh_checks: list[CheckAfterRefresh]
    usage: UsageMeter  # of the power tests


def run_passes(run: RunContext, database: Database, passes: list[Pass]) -> Passes:
    os.sync()  # or the system would write out the load while the clock runs
    tests, other_load, checks, usage = [], OtherLoad(), [], UsageMeter(database.worker, database.folder)
    for index, planned in enumerate(passes):
        if planned.phase == "cold":
            tests.append(_run_cold(run, database, planned))
            continue
        engine = database.worker
        metered = usage.watching() if planned.phase == "power" else nullcontext()
        with metered, other_load.watching(planned.phase != "warmup"):
            executions = _run_pass(run, engine, passes, index, usage)
        tables = refreshed_tables(run, planned)
        keys_only = any(refreshed_tables(run, later) for later in passes[index + 1 :])
        if tables and all(each.paid_for_the_refresh for each in checks):  # one quick scan clears the engine
            checks.append(check_after_refresh(engine, tables, executions))
        states = [_state(engine, table, keys_only) for table in tables]
        tests.append(TimedTest(planned.phase, planned.iteration, executions, states))
    return Passes(tests, other_load.worst_share, checks, usage)


def _run_pass(run: RunContext, engine: Worker, passes: list[Pass], index: int, usage: UsageMeter) -> list[Execution]:
    planned, sizes = passes[index], [len(each.operations) for each in passes]
    shown = float("-inf")

    def progress(done: int) -> None:
        nonlocal shown
        run.job.check_wanted()
        usage.sample()
        if monotonic() - shown > PROGRESS_SECONDS:
            run.progress(f"{planned.phase} {planned.iteration}", (sum(sizes[:index]) + done) / sum(sizes))
            shown = monotonic()

    progress(0)
    return engine.run(planned.waves, progress)


def why_not_cold(run: RunContext) -> str | None:
    kind, request, native = run.plan.engine, run.plan.request, run.plan.request.storage == "native"
    if request.connection:
        return "benchgate cannot restart a server or empty its caches"
    if request.data and not (native and kind.movable):
        return "the tables lie in an object store, whose caches benchgate cannot empty"
    if native and kind.in_memory:
        return "the engine holds its tables in memory, so they would not outlast a restart"
    if native and not (kind.reusable or kind.restartable):
        return "the engine's adapter cannot open its tables again after a restart"
    if not can_evict(run.folder()):
        return "files in benchgate's home cannot be dropped from the page cache, which takes Linux and a disk"
    return None


def _run_cold(run: RunContext, database: Database, planned: Pass) -> TimedTest:
    """The engine restarts before each query. That is off the clock, so the times are laid end to end."""
    executions: list[Execution] = []
    data = after_refreshes(run, database.data)
    for number, wave in enumerate(planned.waves):
        run.progress(f"cold {wave[0].operations[0].id}", number / len(planned.waves))
        database.restart_cold(data, run.folder(COPIES))
        start = executions[-1].start + executions[-1].seconds if executions else 0.0
        executions += [replace(done, start=start) for done in database.worker.run([wave])]
    return TimedTest(planned.phase, planned.iteration, executions)


def refreshed_tables(run: RunContext, planned: Pass) -> list[Table]:
    refreshes = (operation for operation in planned.operations if isinstance(operation, Refresh))
    changed = {change.table for refresh in refreshes for change in refresh.changes}
    return [table for table in run.plan.benchmark.tables if table.name in changed]


def _state(engine: Worker, table: Table, keys_only: bool) -> TableState:
    from ...gates.aggregates import profile_query, read_profile

    answers = engine.answer(profile_query(table, keys_only=keys_only))
    return TableState(table, keys_only, read_profile(table, answers, keys_only=keys_only))

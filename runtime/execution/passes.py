"""Run a benchmark's passes against the clock."""

import os
from contextlib import nullcontext
from time import monotonic
from typing import NamedTuple

from ...contracts.evidence import VerifiedData
from ...contracts.tables import Table
from ...contracts.workload import Pass, Refresh
from ...gates.audit import TableState, TimedTest
from ...gates.timings.deferred_work import CheckAfterRefresh, check_after_refresh
from ...platforms.worker import Worker
from ...platforms.worker.clock import Execution
from ..context import RunContext
from .cold import run_cold
from .other_load import OtherLoad
from .usage import UsageMeter

PROGRESS_SECONDS = 3  # seldom, because showing progress takes processor time while the clock runs


class Passes(NamedTuple):
    tests: list[TimedTest]
    other_load: float  # the largest share of the machine that other processes used during a timed test
    refresh_checks: list[CheckAfterRefresh]
    usage: UsageMeter  # of the power tests
    engine: Worker  # a cold test ends the process that it was given


def run_passes(run: RunContext, engine: Worker, passes: list[Pass], data: VerifiedData) -> Passes:
    os.sync()  # or the system would write out the load while the clock runs
    tests, other_load, checks, usage = [], OtherLoad(), [], UsageMeter(engine, run.folder())
    for index, planned in enumerate(passes):
        if planned.phase == "cold":
            test, engine = run_cold(run, engine, planned, data)
            tests.append(test)
            continue
        metered = usage.watching() if planned.phase == "power" else nullcontext()
        with metered, other_load.watching(planned.phase != "warmup"):
            executions = _run_pass(run, engine, passes, index, usage)
        tables = refreshed_tables(run, planned)
        keys_only = any(refreshed_tables(run, later) for later in passes[index + 1 :])
        if tables and all(each.paid_for_the_refresh for each in checks):  # one quick scan clears the engine
            checks.append(check_after_refresh(engine, tables, executions))
        states = [_state(engine, table, keys_only) for table in tables]
        tests.append(TimedTest(planned.phase, planned.iteration, executions, states))
    return Passes(tests, other_load.worst_share, checks, usage, engine)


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


def refreshed_tables(run: RunContext, planned: Pass) -> list[Table]:
    refreshes = (operation for operation in planned.operations if isinstance(operation, Refresh))
    changed = {change.table for refresh in refreshes for change in refresh.changes}
    return [table for table in run.plan.benchmark.tables if table.name in changed]


def _state(engine: Worker, table: Table, keys_only: bool) -> TableState:
    from ...gates.aggregates import profile_query, read_profile

    answers = engine.answer(profile_query(table, keys_only=keys_only))
    return TableState(table, keys_only, read_profile(table, answers, keys_only=keys_only))

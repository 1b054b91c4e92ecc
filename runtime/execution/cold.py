"""The cold test: before each query the engine restarts, and its files leave the page cache."""

import shutil
from dataclasses import replace

from ...contracts.evidence import VerifiedData
from ...contracts.workload import Pass, Query
from ...gates.audit import TimedTest
from ...gates.load import load_tables
from ...machine.page_cache import can_evict, evict
from ...platforms.worker import Worker
from ...platforms.worker.clock import Execution
from ..context import RunContext
from .storage import COPIES, after_refreshes

READY = Query("The first statement after a restart", (), ("select 1",))


def why_not_cold(run: RunContext, engine: Worker) -> str | None:
    kind, native = run.plan.engine, run.plan.request.storage == "native"
    if engine.url:
        return "benchgate cannot restart a server or empty its caches"
    if run.plan.request.data and not (native and kind.movable):
        return "the tables lie in an object store, whose caches benchgate cannot empty"
    if native and kind.in_memory:
        return "the engine holds its tables in memory, so they would not outlast a restart"
    if native and not (kind.reusable or kind.restartable):
        return "the engine's adapter cannot open its tables again after a restart"
    if not can_evict(run.folder()):
        return "files in benchgate's home cannot be dropped from the page cache, which takes Linux and a disk"
    return None


def run_cold(run: RunContext, engine: Worker, planned: Pass, data: VerifiedData) -> tuple[TimedTest, Worker]:
    """Returns the engine's last process too. The restarts are off the clock, so the times are laid end to end."""
    executions: list[Execution] = []
    data = after_refreshes(run, data)
    for number, wave in enumerate(planned.waves):
        run.progress(f"cold {wave[0].operations[0].id}", number / len(planned.waves))
        engine = _attached_anew(run, engine, data) if data.in_place else _reopened(run, engine)
        if run.plan.engine.speaks_sql:
            engine.answer(READY)
        start = executions[-1].start + executions[-1].seconds if executions else 0.0
        executions += [replace(done, start=start) for done in engine.run([wave])]
    return TimedTest(planned.phase, planned.iteration, executions), engine


def _reopened(run: RunContext, engine: Worker) -> Worker:
    engine.keep_tables()
    engine.close()
    evict(run.folder())
    return run.start_engine(engine.python, None)


def _attached_anew(run: RunContext, engine: Worker, data: VerifiedData) -> Worker:
    """Attaching reads logs and footers, so the files are dropped from the page cache after it."""
    assert data.in_place
    engine.close()
    shutil.rmtree(run.folder(), ignore_errors=True)
    engine = run.start_engine(engine.python, None)
    load_tables(engine, run.plan.benchmark.tables, data)
    for root in (*data.in_place.digests, run.folder(COPIES)):
        evict(root)
    return engine

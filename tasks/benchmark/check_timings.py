from time import perf_counter

from ...contracts.workload import Query
from ...gates.load.in_place import check_unchanged
from ...gates.timings import CacheCheck
from ...gates.timings.deferred_work import check_refreshes
from ...results.store import plans
from ...runtime.context import RunContext
from ...runtime.evidence import Measured, MeasuredChecked
from ..stage import stage


@stage("check_timings")
def check_timings(run: RunContext, measured: Measured) -> MeasuredChecked:
    """Gate: the times paid for the work. This is the engine's last stage, so its plans are kept here too."""
    plan, engine, start = run.plan, measured.load.database.worker, perf_counter()
    timed = [test for test in measured.tests if test.phase != "warmup"]
    check_refreshes(measured.refresh_checks)
    check = CacheCheck(engine, plan.engine, plan.benchmark, plan.scale)
    check.run([done for test in timed for done in test.executions], run.progress)
    seconds = perf_counter() - start
    queries = [done.operation for done in timed[0].executions if isinstance(done.operation, Query)]
    plans.keep(run.job.id, run.explain(engine, queries))
    engine.close()
    check_unchanged(measured.load.data)
    return MeasuredChecked(
        rerun=check.rerun,
        refused=check.refused,
        unreached=check.unreached,
        seconds=seconds,
        to_audit=check.to_audit,
        tests=measured.tests,
        seed=measured.seed,
        sides={run.side: measured.load},
    )

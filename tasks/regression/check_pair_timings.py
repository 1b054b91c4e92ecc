from time import perf_counter

from ...gates.timings import CacheCheck
from ...runtime.context import Context, RunContext, TurnsPlan
from ...runtime.evidence import Screened, ScreenedChecked
from ..stage import stage


@stage("check_pair_timings")
def check_pair_timings(context: Context[TurnsPlan], screened: Screened) -> ScreenedChecked:
    """Gate: no side answered the first rounds from a cache."""
    checks, start = [], perf_counter()
    for side, loaded in screened.loads.items():
        run = RunContext(context.job, side)
        engine = loaded.database.worker
        checks.append(check := CacheCheck(engine, run.plan.engine, run.plan.benchmark, run.plan.scale, side))
        check.run([done for test in screened.tests if test.side == side for done in test.executions], run.progress)
    return ScreenedChecked(
        rerun=[f"{query} on the {check.side}" for check in checks for query in check.rerun],
        refused=[f"{query} on the {check.side}" for check in checks for query in check.refused],
        unreached=[f"{query} on the {check.side}" for check in checks for query in check.unreached],
        seconds=perf_counter() - start,
        to_audit=[rerun for check in checks for rerun in check.to_audit],
        screened=screened,
    )

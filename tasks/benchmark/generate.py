from ...contracts.errors import ClientError
from ...contracts.evidence import Generated
from ...runtime.context import RunContext
from ...runtime.evidence import PlatformChecked
from ...storage.caches import REFRESH_SETS
from ..stage import stage
from .parts import dataset_of


@stage("generate")
def generate(run: RunContext, platform: PlatformChecked | None) -> Generated:
    """Make all the data that is not cached now, while this process is small: the generator takes much memory."""
    plan = run.plan
    made = dataset_of(run, plan.scale).generate()
    if "power" not in plan.phases:
        return made
    if plan.scale > 1:
        dataset_of(run, 1).generate()  # for qualification
    if not (run.side or plan.storage.read_only):  # sides that take turns only run queries
        run.progress("refresh sets")
        cache = REFRESH_SETS.folder(plan.outline.name, plan.scale)
        plan.benchmark.generate_refreshes(plan.scale, plan.request.iterations, plan.streams, cache)
    _check_queries(run)
    return made


def _check_queries(run: RunContext) -> None:
    """With `--keep-going`, those that do not fit the tables or the engine are left out, unless that leaves none."""
    plan, failures = run.plan, {}
    for query in plan.queries:
        try:
            plan.benchmark.check_engine(plan.engine, [query])
        except ClientError as error:
            failures[query] = error
            if not plan.request.keep_going or len(failures) == len(plan.queries):
                raise
    if failures:
        run.job.replan(plan.without(failures, "generate"))

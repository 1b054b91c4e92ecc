"""Several platforms or settings, each through the whole benchmark flow. Those that come out close then take turns."""

from time import monotonic

from prefect import flow

from ..contracts.contests import ComparisonRequest
from ..contracts.errors import STOPPED, BenchgateError
from ..results.comparison_record import ComparisonResult, FailedRun
from ..results.record import Result
from ..results.stored import Failure
from ..runtime.context import Context, RunContext
from ..runtime.evidence import BuildsChecked, CloseRuns, RoundsStopped
from ..runtime.jobs.job import Job
from ..runtime.plans.comparison import ComparisonPlan, plan_comparison
from ..tasks.audit import audit_pairs
from ..tasks.check_request import runnable
from ..tasks.regression.check_builds import check_builds
from ..tasks.regression.check_pair_timings import check_pair_timings
from ..tasks.regression.find_close_pairs import find_close_pairs
from ..tasks.regression.interleave import interleave
from ..tasks.regression.settle import settle
from ..tasks.report import report
from . import benchmark
from .settings import begin, call, flow_settings, job_of, step_of


@flow(name="comparison", **flow_settings())
def comparison(request: ComparisonRequest) -> ComparisonResult:
    """Run a benchmark on several platforms or settings, and rank them where the intervals allow."""
    plan, launch = begin(runnable(plan_comparison), request)
    with job_of(plan, launch) as job:
        whole, runs = Context(job), run_each(job)
        builds = check_builds(whole, {name: run.platform for name, run in runs.items()})
        close = find_close_pairs(whole, builds, runs)
        if close.pairs and not close.obstacle:
            try:
                take_turns(whole, builds, close)
            except BenchgateError as error:
                job.evidence.add(RoundsStopped(error=(failure := _failure(job, error))))
                if name := plan.discredited(job.evidence, failure):
                    job.evidence.add(FailedRun(name=name, run_id=runs[name].run.id, error=failure))
        return report.with_options(name="rank")(whole, close).result


def run_each(job: Job[ComparisonPlan]) -> dict[str, Result]:
    """The runs that passed, by platform. The comparison is rejected only if none did."""
    runs: dict[str, Result] = {}
    for name, own in zip(job.plan.request.platforms, job.plan.runs, strict=True):
        seeded = own.with_seed(next(iter(runs.values())).run.seed) if runs else own
        launch = step_of(job, name)
        try:
            runs[name] = call(benchmark.benchmark, seeded, launch)
            job.evidence.add(runs[name])
        except BenchgateError as error:
            job.evidence.add(FailedRun(name=name, run_id=launch.identity[0], error=_failure(job, error)))
            if not runs and own is job.plan.runs[-1]:
                raise
    return runs


def take_turns(whole: Context[ComparisonPlan], builds: BuildsChecked, close: CloseRuns) -> None:
    """The stored runs have closed their engines, so each platform is loaded and passes the gates again."""
    whole.job.replan(whole.job.plan.narrowed(close.queries))
    whole.job.take_machine()
    start = monotonic()
    qualified = {name: benchmark.pass_gates(RunContext(whole.job, name)) for name in close.platforms}
    checked = check_pair_timings(whole, interleave(whole, builds, qualified, close.queries))
    audit_pairs(whole, settle(whole, close, checked, monotonic() - start))


def _failure(job: Job[ComparisonPlan], error: BenchgateError) -> Failure:
    """Raises if the comparison itself, or one of its runs, was stopped from outside."""
    job.check_wanted()
    if error.code in STOPPED:
        raise error
    return Failure(**error.as_dict())

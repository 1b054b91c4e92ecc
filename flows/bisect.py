"""Find the release at which a query became wrong or slow. Each release that is tried gets a stored run of its own."""

from prefect import flow

from ..contracts.contests import BisectRequest
from ..contracts.errors import STOPPED, BenchgateError, ClientError
from ..results.bisect.derive import next_release
from ..results.bisect.judge import Breakage, Slowdown, right_in_both
from ..results.bisect.record import BisectResult, Search, Trial
from ..results.check.record import CheckResult
from ..results.regression_record import RegressionResult
from ..results.unconfirmed import reasons
from ..runtime.context import Context
from ..runtime.jobs.job import Job
from ..runtime.plans.bisect import BisectPlan, plan_bisect
from ..tasks.check_request import runnable
from ..tasks.list_releases import list_releases
from ..tasks.report import report
from . import check, regression
from .settings import begin, call, flow_settings, job_of, step_of

# What is wrong with one release. Any other failure of the machine or of benchgate ends the search.
NOT_INSTALLED = ("PLATFORM_VERSION_UNAVAILABLE", "PLATFORM_NOT_INSTALLED")


@flow(name="bisect", **flow_settings())
def bisect(request: BisectRequest) -> BisectResult:
    """Find the first release at which a query became wrong or slow."""
    plan, launch = begin(runnable(plan_bisect), request)
    with job_of(plan, launch) as job:
        releases, fault = list_releases(plan), try_both_ends(job)
        symptom = "wrong" if isinstance(fault, Breakage) else "slow"
        job.evidence.add(search := Search(symptom=symptom, queries=fault.queries, releases=releases))
        trials: list[Trial] = []
        while release := next_release(releases, trials):
            trials.append(try_release(job, fault, release))
            job.evidence.add(trials[-1])
        return report(Context(job), search).result


def try_both_ends(job: Job[BisectPlan]) -> Breakage | Slowdown:
    """What the bad release does worse than the good one."""
    good, bad, find = job.plan.request.good, job.plan.request.bad, job.plan.request.find
    found, queries = [], []
    if find != "slow":
        ends = {release: checked(job, release, []) for release in (good, bad)}
        if (breakage := Breakage.between(ends[good], ends[bad])).queries:
            for release, result in ends.items():
                job.evidence.add(breakage.judge(release, result))
            return breakage
        if not (queries := right_in_both(ends[good], ends[bad])):
            find = "wrong"  # nothing is left to time
        found.append(f"fails no query that {good} gets right (run {ends[bad].run.id}: {ends[bad].finding})")
    if find != "wrong":
        result = timed(job, bad, queries)
        if slowdown := Slowdown.found_by(result):
            job.evidence.add(Trial(release=good, verdict="good", reason="the baseline", run_id=None))
            job.evidence.add(slowdown.judge(bad, result))
            return slowdown
        why = reasons(result.unconfirmed) or result.finding
        found.append(f"is not confirmed slower (run {result.run.id}: {why})")
    raise ClientError(
        "VALIDATION_NOTHING_TO_BISECT",
        f"{bad} {', and '.join(found)}.",
        "The two releases are swapped, or the fault shows only with other queries, parameters or data.",
        "Give the --scale, --queries and --seed of the run that showed it, or name other releases.",
    )


def try_release(job: Job[BisectPlan], fault: Breakage | Slowdown, release: str) -> Trial:
    try:
        if isinstance(fault, Breakage):
            return fault.judge(release, checked(job, release, fault.queries))
        return fault.judge(release, timed(job, release, fault.queries))
    except BenchgateError as error:
        job.check_wanted()
        if error.code in STOPPED or not (error.code in NOT_INSTALLED or error.category in ("CLIENT", "EXECUTION")):
            raise
        if error.code == "VALIDATION_SAME_BUILD":
            return Trial(release=release, verdict="good", reason="the same build as the good release", run_id=None)
        return Trial(release=release, verdict="skipped", reason=f"{error.code}: {error.message[:200]}", run_id=None)


def checked(job: Job[BisectPlan], release: str, queries: list[str]) -> CheckResult:
    return call(check.check, job.plan.check(release, queries), step_of(job, release))


def timed(job: Job[BisectPlan], release: str, queries: list[str]) -> RegressionResult:
    return call(regression.regression, job.plan.regression(release, queries), step_of(job, release))

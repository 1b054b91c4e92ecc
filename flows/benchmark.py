"""The method. Each stage takes the evidence of the gate before it, and refuses to run without it."""

from prefect import flow

from ..contracts.evidence import VerifiedData
from ..contracts.request import RunRequest
from ..results.record import Result
from ..runtime.context import RunContext
from ..runtime.evidence import AuditorQualified, PlatformChecked, Qualified, Scored, VerifiedLoad
from ..runtime.plans.benchmark import Plan, make_plan
from ..tasks.audit import audit
from ..tasks.benchmark.check_platform import check_platform
from ..tasks.benchmark.check_rewrites import check_rewrites
from ..tasks.benchmark.check_system import check_system
from ..tasks.benchmark.check_timings import check_timings
from ..tasks.benchmark.generate import generate
from ..tasks.benchmark.load import load
from ..tasks.benchmark.measure import measure
from ..tasks.benchmark.qualify import qualify
from ..tasks.benchmark.qualify_auditor import qualify_auditor
from ..tasks.benchmark.recall_timings import recall_timings
from ..tasks.benchmark.score import score
from ..tasks.benchmark.verify_data import verify_data
from ..tasks.benchmark.verify_load import verify_load
from ..tasks.check_request import or_resumed
from ..tasks.launch import Launch
from ..tasks.report import report
from .keep_going import blaming_queries, leave_out, without_failing_queries
from .settings import begin, flow_settings, job_of


@flow(name="benchmark", **flow_settings())
def benchmark(request: RunRequest = RunRequest()) -> Result:  # noqa: B008
    """Run a database benchmark through every gate, and store the result."""
    return run_plan(*begin(or_resumed(make_plan), request))


def run_plan(plan: Plan, launch: Launch) -> Result:
    with job_of(plan, launch) as job:
        run = RunContext(job)
        return report(run, without_failing_queries(run, run_stages)).result


def run_stages(run: RunContext) -> VerifiedData | VerifiedLoad | Scored:
    """A run with fewer phases stops earlier."""
    if "load" not in run.plan.phases:
        return pass_data_gates(run)[1]
    if "power" not in run.plan.phases:
        return pass_load_gates(run)
    if run.plan.timed_earlier:
        return audit_again(run)
    qualified = pass_gates(run)
    leave_out(run, qualified.failures)
    with blaming_queries(run, qualified.load):
        timings = check_timings(run, measure(run, qualified))
        return score(run, audit(run, timings))


def pass_gates(run: RunContext) -> Qualified:
    """What an engine must pass before any flow times it."""
    verified = pass_load_gates(run)
    if run.plan.rewritten:
        leave_out(run, check_rewrites(run, verified).failures)
    return qualify(run, verified)


def pass_load_gates(run: RunContext) -> VerifiedLoad:
    platform, data = pass_data_gates(run)
    auditor = qualified_auditor(run, platform, data)
    return verify_load(run, load(run, platform, data, auditor))


def pass_data_gates(run: RunContext) -> tuple[PlatformChecked, VerifiedData]:
    platform = check_platform(run, check_system(run, run.plan))
    return platform, verify_data(run, generate(run, platform))


def qualified_auditor(run: RunContext, platform: PlatformChecked | None, data: VerifiedData) -> AuditorQualified | None:
    return qualify_auditor(run, platform, data) if run.plan.auditor else None


def audit_again(run: RunContext) -> Scored:
    """A finished test is never timed again, so a run that was cut short after it needs no engine."""
    data = verify_data(run, generate(run, None))
    timings = recall_timings(run, data, qualified_auditor(run, None, data))
    with blaming_queries(run, None):
        return score(run, audit(run, timings))

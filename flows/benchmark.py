"""The method. Each stage takes the evidence of the gate before it, and refuses to run without it."""

from prefect import flow

from ..contracts.evidence import VerifiedData
from ..contracts.request import RunRequest
from ..results.record import Result
from ..runtime.context import RunContext
from ..runtime.evidence import Qualified, Scored, VerifiedLoad
from ..runtime.jobs.job import open_job
from ..runtime.plans.benchmark import Plan, make_plan
from ..tasks.audit import audit
from ..tasks.benchmark.check_platform import check_platform
from ..tasks.benchmark.check_system import check_system
from ..tasks.benchmark.check_timings import check_timings
from ..tasks.benchmark.generate import generate
from ..tasks.benchmark.load import load
from ..tasks.benchmark.measure import measure
from ..tasks.benchmark.qualify import qualify
from ..tasks.benchmark.qualify_auditor import qualify_auditor
from ..tasks.benchmark.score import score
from ..tasks.benchmark.verify_data import verify_data
from ..tasks.benchmark.verify_load import verify_load
from ..tasks.check_request import check_request, or_resumed
from ..tasks.launch import Launch
from ..tasks.report import report
from .keep_going import leave_out, without_failing_queries
from .settings import flow_settings


@flow(name="benchmark", **flow_settings())
def benchmark(request: RunRequest = RunRequest()) -> Result:  # noqa: B008
    """Run a database benchmark through every gate, and store the result."""
    return run_plan(check_request(or_resumed(make_plan), request), Launch())


def run_plan(plan: Plan, launch: Launch) -> Result:
    with open_job(plan, launch) as job:
        run = RunContext(job)
        evidence = without_failing_queries(run, run_stages) if plan.request.keep_going else run_stages(run)
        return report(run, evidence).result


def run_stages(run: RunContext) -> VerifiedData | VerifiedLoad | Scored:
    evidence = pass_gates(run)
    if not isinstance(evidence, Qualified):
        return evidence
    leave_out(run, evidence.failures)
    timings = check_timings(run, measure(run, evidence))
    return score(run, audit(run, timings))


def pass_gates(run: RunContext) -> VerifiedData | VerifiedLoad | Qualified:
    """What an engine must pass before any flow times it. A run with fewer phases stops earlier."""
    system = check_system(run, run.plan)
    platform = check_platform(run, system)
    files = generate(run, platform)
    data = verify_data(run, files)
    if "load" not in run.plan.phases:
        return data
    if run.plan.auditor:
        qualify_auditor(run, platform, data)
    database = load(run, platform, data)
    loaded = verify_load(run, database)
    return qualify(run, loaded) if "power" in run.plan.phases else loaded

"""The method. Each gate returns the evidence without which the next stage refuses to run."""

from prefect import flow
from prefect.task_runners import ThreadPoolTaskRunner

from ..contracts.request import RunRequest
from ..results.record import Result
from ..tasks.audit import audit
from ..tasks.checks import check_platform, check_request, check_system
from ..tasks.data import PARTS_AT_ONCE, generate, verify_data
from ..tasks.database import load, verify_load
from ..tasks.measurement import measure
from ..tasks.qualification import qualify
from ..tasks.reporting import report, score
from ..tasks.run import open_run


@flow(
    name="benchmark",
    task_runner=ThreadPoolTaskRunner(max_workers=PARTS_AT_ONCE),  # pyright: ignore[reportArgumentType]
    validate_parameters=False,  # the first task does it, and gives the structured error
    persist_result=False,
    retries=0,
)
def benchmark(request: RunRequest = RunRequest()) -> Result:  # noqa: B008
    """Run a database benchmark through every gate, and store the result."""
    plan = check_request(request)
    with open_run(plan) as run:
        system = check_system(run, plan)
        platform = check_platform(run, system)
        files = generate(run, platform)
        data = verify_data(run, files)
        if "load" not in plan.phases:
            return report(run, data)

        database = load(run, data)
        loaded = verify_load(run, database)
        if "power" not in plan.phases:
            return report(run, loaded)

        qualified = qualify(run, loaded)
        timings = measure(run, qualified)
        audited = audit(run, timings)
        scored = score(run, audited)
        return report(run, scored)

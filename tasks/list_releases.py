from prefect import task

from ..runtime.environments import releases_between
from ..runtime.plans.bisect import BisectPlan
from .stage import ONCE


@task(name="list releases", **ONCE)
def list_releases(plan: BisectPlan) -> list[str]:
    """From the good release to the bad one."""
    good, bad = plan.request.good, plan.request.bad
    return [good, *releases_between(str(plan.run.engine.versioned), good, bad), bad]

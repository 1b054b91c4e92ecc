from ..runtime.context import Context
from ..runtime.evidence import Profiled, VerifiedLoad
from ..runtime.execution.profiles import take_profile
from ..runtime.plans.profile import ProfilePlan
from .stage import stage


@stage("profile")
def profile_query(context: Context[ProfilePlan], verified: VerifiedLoad) -> Profiled:
    """Run one query of a stored run under the engine's own profiler, if the build and the data are still that run's."""
    plan, loaded = context.job.plan, verified.load
    plan.check_same_build(loaded.platform)
    plan.check_same_data(loaded.data)
    context.progress(plan.request.query)
    found = take_profile(context.job, loaded.database.worker, plan.query())
    return Profiled(operators=len(found.operators), profile=found)

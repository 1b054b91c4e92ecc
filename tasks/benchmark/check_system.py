from ...machine.hardware import this_system
from ...runtime.context import RunContext
from ...runtime.evidence import SystemChecked
from ...runtime.plans.benchmark import Plan
from ..stage import stage


@stage("check_system")
def check_system(run: RunContext, plan: Plan) -> SystemChecked:
    """Gate: this machine has the disk and memory that the plan needs."""
    system, needs = this_system(), plan.needs
    plan.check_fits(system)
    return SystemChecked(system=system, disk_needed_bytes=needs.disk_bytes, memory_needed_bytes=needs.memory_bytes)

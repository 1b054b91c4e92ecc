"""Run the agent benchmark's flow in this process."""

import asyncio

from ..agents.targets.connect import hosted
from ..agents.targets.spec import AgentSpec
from ..results.agent_record import AgentResult
from ..runtime.plans.agent import AgentPlan
from ..tasks.launch import Launch
from .local import run_flow


def run_agent_benchmark(plan: AgentPlan, launch: Launch | None = None) -> AgentResult:
    """The stored result, whatever its status. Raises a BenchgateError only if the run could not begin."""
    import_functions(plan)
    return run_flow(plan, launch, AgentResult)


def import_functions(plan: AgentPlan) -> None:
    """A misspelt function is reported before Prefect starts and before a judge is paid."""
    for role, spec in (("agent", plan.agent), ("scorer", plan.evaluation.scorer)):
        if spec and spec.kind == "function":
            asyncio.run(_import_once(spec, role))


async def _import_once(spec: AgentSpec, role: str) -> None:
    async with hosted(spec, role):
        pass

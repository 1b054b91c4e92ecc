"""The Prefect settings that all flows share, and how a flow gets the options of a local launch."""

from collections.abc import Callable
from typing import Any

from prefect import Flow, flow
from prefect.task_runners import ThreadPoolTaskRunner

from ..runtime.jobs.job import Outcome, Planned
from ..tasks.benchmark.parts import MOST_PARTS_AT_ONCE
from ..tasks.check_request import check_request
from ..tasks.launch import Launch


def flow_settings() -> dict[str, Any]:
    return {
        "task_runner": ThreadPoolTaskRunner(max_workers=MOST_PARTS_AT_ONCE),
        "validate_parameters": False,  # the first task does it, and gives the structured error
        "persist_result": False,
        "retries": 0,
    }


def run_locally(
    deployed: Flow[..., Outcome], run_plan: Callable[[Planned, Launch], Outcome], plan: Planned, launch: Launch
) -> Outcome:
    """Make a run of the deployed flow. The launch reaches it through a closure, which Prefect's API cannot fill."""

    @flow(name=deployed.name, description=deployed.description, version=deployed.version, **flow_settings())
    def launched(request: Any) -> Outcome:
        return run_plan(check_request(lambda _: plan, request), launch)

    return launched(plan.flow_request)

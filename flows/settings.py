"""What all flows share: their Prefect settings, how they begin, and how one calls another."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from prefect import Flow
from prefect.task_runners import ThreadPoolTaskRunner

from ..runtime.jobs.job import Job, Planned, opened
from ..runtime.jobs.plan import JobPlan
from ..tasks.benchmark.parts import MOST_PARTS_AT_ONCE
from ..tasks.check_request import check_request
from ..tasks.launch import Launch, take_over

Outcome = TypeVar("Outcome")


def flow_settings() -> dict[str, Any]:
    return {
        "task_runner": ThreadPoolTaskRunner(max_workers=MOST_PARTS_AT_ONCE),
        "validate_parameters": False,  # the first task does it, and gives the structured error
        "persist_result": False,
        "retries": 0,
    }


def begin(make_plan: Callable[[Any], Planned], request: object) -> tuple[Planned, Launch]:
    """A caller in this process has planned already, so that bad input is refused before Prefect starts."""
    plan, launch = take_over()
    return check_request((lambda _: plan) if plan else make_plan, request), launch


def job_of(plan: Planned, launch: Launch) -> AbstractContextManager[Job[Planned]]:
    return opened(Job(plan, launch.identity, launch.on_progress, launch.check_wanted))


def step_of(job: Job[Any], name: str) -> Launch:
    """Begin a step that is a whole run, which reports its progress to this job and stops with it."""
    identity, on_progress = job.begin_run(name)
    return Launch(identity, on_progress=on_progress, check_wanted=job.check_wanted, is_step=True)


def call(deployed: Flow[..., Outcome], plan: JobPlan, launch: Launch) -> Outcome:
    with launch.handing_over(plan):
        return deployed(plan.flow_request)

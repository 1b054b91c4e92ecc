"""One deployment for each flow, pointing at the installed package."""

import hashlib
from collections.abc import Sequence
from typing import Any, Literal, cast

from prefect import Flow, get_client
from prefect.client.schemas.filters import DeploymentFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.callables import ParameterSchema

from ..flows.agent import agent_benchmark
from ..flows.benchmark import benchmark
from ..flows.bisect import bisect
from ..flows.check import check
from ..flows.comparison import comparison
from ..flows.profile import profile
from ..flows.regression import regression
from ..flows.resume import resume
from ..flows.try_variant import try_variant
from ..flows.watch import watch
from .form_schema import as_people_type
from .registration import SUITE_SLUG, SUITE_TAG, drop_missed_runs
from .schedule import Suite

FLOWS: tuple[Flow[..., Any], ...] = (
    benchmark,
    comparison,
    regression,
    try_variant,
    check,
    bisect,
    profile,
    agent_benchmark,
    resume,
)


class ClosedSchema(ParameterSchema):
    """Prefect's own schema lets an unknown top-level parameter through, and the run then crashes."""

    additionalProperties: Literal[False]


def deployments(name: str, work_pool: str | None = None) -> list[RunnerDeployment]:
    return [_deployment(flow, name, work_pool_name=work_pool) for flow in FLOWS]


def scheduled(name: str, suites: Sequence[Suite], work_pool: str | None = None) -> list[RunnerDeployment]:
    """Also withdraws what an earlier file scheduled under this name."""
    wanted, tag = {f"{name}-{suite.name}": suite for suite in suites}, f"benchgate-schedule:{name}"
    with get_client(sync_client=True) as client:
        for earlier in client.read_deployments(deployment_filter=DeploymentFilter(tags={"all_": [tag]})):  # pyright: ignore
            if earlier.name not in wanted:
                drop_missed_runs(client, earlier.id)
                client.delete_deployment(earlier.id)
    return [
        _deployment(
            watch,
            full_name,
            work_pool_name=work_pool,
            schedule=Cron(suite.cron, timezone=suite.timezone, slug=SUITE_SLUG),
            parameters={"request": suite.request.model_dump(mode="json")},
            tags=[tag, SUITE_TAG + _digest(suite)],
        )
        for full_name, suite in wanted.items()
    ]


def _digest(suite: Suite) -> str:
    written = f"{suite.cron} {suite.timezone} {suite.request.model_dump_json(exclude_defaults=True)}"
    return hashlib.sha256(written.encode()).hexdigest()[:8]


def _deployment(flow: Flow[..., Any], name: str, **options: Any) -> RunnerDeployment:
    made = flow.to_deployment(
        name,
        description=flow.description,
        entrypoint_type=EntrypointType.MODULE_PATH,
        enforce_parameter_schema=True,
        **options,
    )
    deployment = cast(RunnerDeployment, made)
    schema = as_people_type(deployment._parameter_openapi_schema.model_dump())
    deployment._parameter_openapi_schema = ClosedSchema(**schema, additionalProperties=False)
    return deployment

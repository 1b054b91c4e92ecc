"""One deployment for each flow, pointing at the installed package."""

from typing import Any, Literal, cast

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.callables import ParameterSchema

from ..flows.benchmark import benchmark

FLOWS: tuple[Flow[..., Any], ...] = (benchmark,)


class ClosedSchema(ParameterSchema):
    """Prefect's own schema lets an unknown top-level parameter through, and the run then crashes."""

    additionalProperties: Literal[False]


def deployments(name: str, work_pool: str | None = None) -> list[RunnerDeployment]:
    return [_deployment(flow, name, work_pool) for flow in FLOWS]


def _deployment(flow: Flow[..., Any], name: str, work_pool: str | None) -> RunnerDeployment:
    made = flow.to_deployment(
        name,
        description=flow.description,
        entrypoint_type=EntrypointType.MODULE_PATH,
        work_pool_name=work_pool,
        enforce_parameter_schema=True,
    )
    deployment = cast(RunnerDeployment, made)
    schema = deployment._parameter_openapi_schema.model_dump()
    deployment._parameter_openapi_schema = ClosedSchema(**schema, additionalProperties=False)
    return deployment

"""A platform against itself with one change: the regression check, asked the other way round."""

from prefect import flow

from ..contracts.contests import TryRequest
from ..results.regression_record import RegressionResult
from ..runtime.plans.try_variant import plan_try
from ..tasks.check_request import runnable
from .regression import time_both_sides
from .settings import begin, flow_settings


@flow(name="try", **flow_settings())
def try_variant(request: TryRequest) -> RegressionResult:
    """Find out whether a workload's variant, or a setting, is faster and still gives the same answers."""
    return time_both_sides(*begin(runnable(plan_try), request))

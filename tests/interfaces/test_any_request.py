"""No request ends in a traceback: it is refused with a structured error, or it runs."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from benchgate.contracts.errors import ClientError
from benchgate.contracts.request import PHASES, RunRequest
from benchgate.interfaces.operations import catalog
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.outline import LISTED_SCALES, find_outline
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.storage.names import plugins

ONE_HOME_FOR_ALL = [HealthCheck.function_scoped_fixture, HealthCheck.filter_too_much, HealthCheck.too_slow]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=5,
)
SEEDS = st.none() | st.sampled_from([1, 2_000_000_000]) | st.integers(1, 2_000_000_000)


def requests(benchmarks, **fields):
    def of(benchmark):
        queries = st.lists(st.sampled_from(find_outline(benchmark).queries), min_size=1, max_size=3)
        phases = st.lists(st.sampled_from(PHASES), max_size=2)
        return st.fixed_dictionaries(
            {"benchmark": st.just(benchmark), "queries": queries, "phases": phases, "seed": SEEDS, **fields}
        )

    return st.sampled_from(benchmarks).flatmap(of)


def is_valid(request):
    with suppress(ClientError):
        return bool(make_plan(request))
    return False


@settings(max_examples=300, suppress_health_check=ONE_HOME_FOR_ALL)
@given(st.dictionaries(st.sampled_from(list(RunRequest.model_fields)), JSON, max_size=2))
def test_any_value_in_any_field_is_refused_or_planned(request_):
    try:
        planned = catalog.plan(request_)
    except ClientError as refusal:
        assert refusal.code.startswith("VALIDATION_")
    else:
        assert planned.stages[-1] == "report"


@settings(max_examples=60, suppress_health_check=ONE_HOME_FOR_ALL)
@given(
    requests(
        ["tpch", "ssb"],
        platform=st.sampled_from(plugins.names("platform")),
        scale_factor=st.sampled_from(LISTED_SCALES) | st.integers(1, 1000).map(lambda n: n / 1000) | st.integers(1, 99),
        iterations=st.integers(1, 100),
        warmup=st.integers(0, 10),
        streams=st.none() | st.integers(1, 64),
    ).filter(is_valid)
)
@pytest.mark.slow
def test_every_valid_request_has_a_plan_and_all_its_passes(request_):
    plan, planned = make_plan(request_), catalog.plan(request_)
    request = plan.request
    protocol = RunSpec(
        plan.scale, plan.phases, plan.queries, request.iterations, request.warmup, plan.streams, request.seed or 1
    )
    passes = plan.outline.load().passes(protocol, None)
    assert planned.queries == list(plan.queries)
    assert sum(each.phase == "power" for each in passes) == request.iterations


@pytest.mark.exhaustive
@settings(max_examples=8, phases=[Phase.generate], suppress_health_check=ONE_HOME_FOR_ALL)
@given(
    request_=requests(
        ["tpch", "ssb"],
        platform=st.sampled_from(["duckdb", "polars", "polars-df"]),
        scale_factor=st.sampled_from([0.001, 0.008, 0.01]),
        iterations=st.integers(1, 2),
        warmup=st.integers(0, 1),
        streams=st.none() | st.integers(2, 5),
        settings=st.dictionaries(st.just("threads"), st.integers(1, 9)),
        timeout=st.none() | st.sampled_from([1e-9, 604_800]),
    ).filter(is_valid)
)
def test_every_valid_request_ends_in_a_stored_result(run, request_):
    result = run(**request_)
    too_hasty = request_["timeout"] == 1e-9 and "load" in result.benchmark.phases
    assert (result.error and result.error.code) == ("QUERY_TIMEOUT" if too_hasty else None)

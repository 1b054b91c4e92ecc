"""Embedded ClickHouse keeps the engine contract, and its defaults would not get past qualification."""

import pytest
from every_query import assert_every_query_was_audited
from helpers import assert_rejected

from benchgate.platforms.contract import EngineContract, require_installed

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def installed():
    require_installed("clickhouse")


class TestClickHouse(EngineContract):
    platform = "clickhouse"
    profiles = True
    real_data = True
    cache_settings = {"use_query_cache": "0", "use_query_condition_cache": "0"}


def test_tpch_passes_every_gate(run):
    assert_every_query_was_audited(run(platform="clickhouse"))


def test_its_float_literals_in_q6_fail_qualification_and_both_values_are_shown(run):
    result = run(platform="unfixed-clickhouse", queries=[6])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert f"is {result.error.details['found']} instead of 1193053.2253" in result.error.message


def test_its_default_outer_join_loses_the_zero_group_of_q13_and_fails_qualification(run):
    result = run(platform="unfixed-clickhouse", queries=[13])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert (result.error.details["query"], result.error.details["expected"]) == ("Q13", "0")

"""Stored runs side by side."""

import pytest
from helpers import cli, cli_json
from stored_results import made, stored

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.operations.stored_runs import compared
from benchgate.runtime.plans.comparison import plan_comparison


def test_ratios_come_with_intervals_and_only_clear_gaps_are_ranked():
    runs = [stored(n, slower=slower, noise=0.03) for n, slower in enumerate((1, 1.04, 2))]
    _, close, far = (comparison := cli_json("compare", *runs))["standings"]
    assert [each["rank"] for each in comparison["standings"]] == [1, 1, 3]
    assert close["against_first"]["low"] < 1 < close["against_first"]["high"]
    assert 1 < far["against_first"]["low"] < far["against_first"]["ratio"] == pytest.approx(2, rel=0.03)
    assert (close["suspects"], len(far["suspects"]) > 5) == ([], True)
    shown = " ".join(cli("compare", *runs).stdout.split())
    assert "QphH@Size" in shown
    assert "not comparable with published TPC-H results" in shown
    assert "can only raise suspects" in shown


def test_a_run_against_itself_on_a_noisy_machine_shows_no_regression():
    comparisons = [compared([made(n, noise=0.3), made(n + 1, slower=1.03, noise=0.3)]) for n in range(0, 20, 2)]
    assert {comparison.finding for comparison in comparisons} == {"too close to rank"}
    assert sum(len(comparison.standings[1].suspects) for comparison in comparisons) <= 2  # of 220 queries


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"benchmark": {"name": "ssb"}}, r"benchmark \(tpch against ssb\)"),
        ({"benchmark": {"scale_factor": 10}}, r"scale \(1 against 10\)"),
        ({"benchmark": {"queries": [f"Q{n}" for n in range(1, 22)]}}, r"queries \(22, with Q22 against 21\)"),
        ({"fails": True}, "was rejected with RUN_CANCELLED"),
    ],
)
def test_unlike_or_rejected_runs_are_refused_naming_what_differs(changes, complaint):
    with pytest.raises(ClientError, match=f"VALIDATION_UNLIKE_RUNS.*{complaint}"):
        compared([made(1), made(2, **changes)])


def test_other_hardware_is_warned_of():
    assert "different hardware" in compared([made(1), made(2, system={"cores": 64})]).warnings[0]


@pytest.mark.parametrize(
    "given",
    [
        ["duckdb:threads=1,disabled_optimizers=join_order,top_n", "polars", "duckdb@1.5.6"],
        "DuckDB:Threads=1,disabled_optimizers=join_order,top_n, polars,duckdb@1.5.6",
    ],
)
def test_platforms_are_read_with_their_versions_and_settings(given):
    first, second, third = (plan.request for plan in plan_comparison({"platforms": given}).runs)
    assert first.settings == {"threads": "1", "disabled_optimizers": "join_order,top_n"}
    assert (second.platform, third.platform_version) == ("polars", "1.5.6")


@pytest.mark.slow
def test_a_comparison_is_rejected_if_every_platform_fails_a_gate(home):
    platforms = ("--platforms", "faulty,faulty:fault=wrong_sum", "--set", "fault=float_bounds")
    result = cli_json("compare", *platforms, "--scale", 0.01, "--queries", 6, "--phases", "power", exit_code=4)
    assert (result["status"], result["summary"], len(result["runs"])) == ("rejected", None, 2)
    assert result["request"]["platforms"] == ["faulty:fault=float_bounds", "faulty:fault=wrong_sum"]
    assert result["error"]["code"] == "BENCHMARK_VALIDATION_FAILED"
    assert [each.split()[0] for each in result["warnings"]] == result["request"]["platforms"]
    assert [run["kind"] for run in cli_json("list", "runs")["runs"]] == ["comparison", "benchmark", "benchmark"]

"""A named auditor is independent, qualifies first, and leaves the verified files and the clock alone."""

import pytest
from helpers import assert_rejected, faulty, program, workers_in

from benchgate.contracts.errors import BenchgateError
from benchgate.deployments.local import run_benchmark
from benchgate.machine.hardware import this_system
from benchgate.platforms import auditors
from benchgate.platforms.contract import require_installed
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.runtime.plans.answer_check import plan_check
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.runtime.plans.comparison import plan_comparison
from benchgate.storage.files import sha256_of_each
from benchgate.tasks.launch import Launch

SHORT = {"scale_factor": 0.01, "iterations": 1, "warmup": 0, "seed": 7, "queries": [13], "phases": ["power"]}


def refusal(plan, request):
    with pytest.raises(BenchgateError) as raised:
        plan(request)
    return raised.value


@pytest.mark.parametrize(
    ("platform", "auditor"),
    [
        ("duckdb", "duckdb"),
        ("duckdb", "duckdb@1.5.6"),
        ("duckdb", "faulty"),
        ("polars-df", "Polars:threads=1"),
        ("postgresql", "postgresql:connection=other"),
    ],
)
def test_74_the_engine_under_test_cannot_be_its_own_auditor(platform, auditor):
    error = refusal(make_plan, {"platform": platform, "auditor": auditor})
    assert error.code == "VALIDATION_AUDITOR_NOT_INDEPENDENT"
    assert make_plan({"platform": platform, "auditor": error.action.split("--auditor ")[1].split(",")[0]}).auditor


def test_74_nor_in_a_check_or_of_any_platform_in_a_comparison():
    errors = [
        refusal(plan_check, {"auditor": "duckdb"}),
        refusal(plan_comparison, {"platforms": ["duckdb", "polars"], "auditor": "polars"}),
    ]
    assert {error.code for error in errors} == {"VALIDATION_AUDITOR_NOT_INDEPENDENT"}


@pytest.mark.parametrize(
    ("auditor", "code"),
    [
        ("sprak", "VALIDATION_UNKNOWN_PLATFORM"),
        ("trino://me:hunter2@host", "VALIDATION_INVALID_AUDITOR"),
        ("polars-df", "VALIDATION_INVALID_AUDITOR"),
        ("spark:storage=delta", "VALIDATION_INVALID_AUDITOR"),
        ("polars:connection=mine", "VALIDATION_INVALID_CONNECTION"),
        ("polars:memory_limit=much", "VALIDATION_INVALID_SETTINGS"),
    ],
)
def test_74_an_auditor_that_cannot_work_is_refused_before_any_work(auditor, code):
    error = refusal(make_plan, {"auditor": auditor})
    assert (error.code, "hunter2" in str(error.as_dict())) == (code, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "code", "said"),
    [
        ("no_zero_group", "AUDITOR_NOT_QUALIFIED", "Q13 failed qualification"),
        ("deletes_nothing", "AUDITOR_NOT_QUALIFIED", "After a refresh"),
        ("pads_text", "SECOND_ENGINE_FAILED", "Table customer"),
    ],
)
def test_75_a_wrong_auditor_is_blamed_before_the_engine_is_loaded(home, fault, code, said):
    result = run_benchmark({**SHORT, "platform": "datafusion", "auditor": f"faulty:fault={fault}"})
    assert_rejected(result, code)
    assert said in result.error.message
    assert (result.phases["qualify_auditor"].status, "load" in result.phases) == ("failed", False)


@pytest.mark.slow
def test_76_a_platform_audits_refreshes_on_its_own_copy_and_off_the_clock(home):
    files, beside_the_clock = sha256_of_each(home.glob("data/**/*.parquet")), []

    def watch(progress):
        if progress.stage in ("load", "measure"):
            beside_the_clock.append([each for each in workers_in(home) if "auditor-" in each.info["cwd"]])

    request = {**SHORT, "platform": "polars", "auditor": "faulty"}
    result = run_benchmark(request, Launch(on_progress=watch))
    audit = result.phases["audit"].evidence
    assert (result.status, audit["checked"], audit["refreshes"]) == ("trial", 1, 2), result.error
    assert audit["against"] == f"faulty {result.phases['qualify_auditor'].evidence['auditor']['version']}"
    assert "--auditor faulty" in result.command
    assert beside_the_clock
    assert not any(beside_the_clock)
    assert sha256_of_each(home.glob("data/**/*.parquet")) == files
    assert verify(store.find("latest")).verified

    again, other = (run_benchmark(request | more) for more in ({}, {"auditor": "faulty:fault=other_tie_order"}))
    assert [each.phases["audit"].evidence["recalled"] for each in (again, other)] == [3, 0]


@pytest.mark.slow
def test_76_a_named_auditor_catches_a_wrong_engine(home):
    result = run_benchmark({**SHORT, **faulty("ignores_parameters"), "queries": [15], "auditor": "polars:threads=1"})
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert "differs from polars:threads=1" in result.error.message


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("benchmark", ["tpch", "ssb"], ids=["loaded", "in place"])
@pytest.mark.parametrize("auditor", ["spark", "trino", "postgresql"])
def test_76_a_server_can_be_the_auditor(home, auditor, benchmark):
    require_installed(auditor) if auditor != "trino" else program("trino-server")
    queries = {"tpch": ["Q1", "Q13"], "ssb": ["Q1.1", "Q2.1"]}[benchmark]
    result = run_benchmark({**SHORT, "benchmark": benchmark, "queries": queries, "auditor": auditor})
    assert (result.status, result.summary.queries.audited) == ("trial", 2), result.error
    assert result.phases["audit"].evidence["against"].startswith(auditor)


def test_77_polars_is_not_asked_for_more_rows_than_its_index_can_count(monkeypatch):
    def first(scale, **request):
        plan = make_plan({"scale_factor": scale, **request})
        return next((each.name for each in plan.auditors(plan.outline.largest_table_rows * scale)), None)

    monkeypatch.setattr(auditors, "installed", lambda: dict.fromkeys(auditors.PACKAGES, "1"))
    monkeypatch.setattr(auditors, "find_spec", lambda _: None)
    assert [first(300), first(1000), first(1000, auditor="polars")] == ["polars", "clickhouse", None]
    monkeypatch.setattr(auditors, "installed", lambda: {"duckdb": "1", "polars": "1"})
    large = this_system().model_copy(update={"memory_bytes": 10**15, "free_disk_bytes": 10**15})
    assert refusal(make_plan({"scale_factor": 1000}).check_fits, large).code == "AUDITOR_CANNOT_COPE"
    monkeypatch.setattr(auditors, "find_spec", lambda _: "the 64-bit runtime")
    assert first(1000) == "polars"

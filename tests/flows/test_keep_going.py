"""`run --keep-going` on an engine that is not finished."""

import pytest
from helpers import assert_rejected, cli, workers_in

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.mcp import runs
from benchgate.interfaces.operations import catalog, stored_runs
from benchgate.reports.pages import page_of
from benchgate.reports.render import markdown
from benchgate.results import store
from benchgate.results.history.series import history


def patchy(*faults, **more):
    return {"platform": f"patchy:faults={','.join(faults)}", "keep_going": True, "phases": "power", **more}


def failures(result):
    return {each.query: (each.stage, each.error.code) for each in result.failed_queries}


def assert_only_these_are_timed(result, *queries):
    assert (result.status, result.is_negative, result.summary.tpc_metrics) == ("trial", True, None), result.error
    assert result.benchmark.queries == list(queries)
    timed = {each.query for each in (*result.samples, *result.summary.per_query)}
    assert timed - {"RF1", "RF2"} == set(queries)
    assert [each.text for each in result.checks() if not each.passed] == []


def test_the_queries_that_pass_are_timed_and_the_others_are_listed_first(run, home):
    faults = ("q1.wrong.always", "q2.error.always", "q3.crash.always", "q4.wrong.timed")
    result = run(**patchy(*faults, queries="1-6"))
    assert failures(result) == {
        "Q1": ("qualify", "BENCHMARK_VALIDATION_FAILED"),
        "Q2": ("qualify", "QUERY_FAILED"),
        "Q3": ("qualify", "ENGINE_CRASHED"),
        "Q4": ("audit", "BENCHMARK_VALIDATION_FAILED"),
    }
    assert_only_these_are_timed(result, "Q5", "Q6")
    assert (result.summary.validation, result.summary.queries.failed) == ("failed", 4)
    assert "--keep-going" in result.command and result.finding == "Q1, Q2, Q3, Q4 failed; 2 timed"
    assert history(10).total == 0 and len(store.stored()) == 1 and not workers_in(home)
    report = markdown.rendered(page_of(result))
    assert report.index("not implemented") < report.lower().index("data origin")
    assert list(runs.reply(result.run.id, []).failed_queries) == ["Q1", "Q2", "Q3", "Q4"]

    assert "l_returnflag" in stored_runs.query_plan(result, "1").sql
    assert "o_orderpriority" in stored_runs.query_plan(result, "4").sql

    hidden = result.model_copy(update={"failed_queries": result.failed_queries[1:]})
    assert "queries timed or failed" in " ".join(each.text for each in hidden.checks() if not each.passed)


@pytest.mark.slow
def test_a_query_that_fails_only_when_timed_loses_all_its_timings(run):
    faults = ("q1.poison.always", "q2.error.timed", "q3.crash.timed", "q4.slow.timed")
    result = run(**patchy(*faults, queries="1-4,6"))
    assert failures(result) == {
        "Q1": ("qualify", "QUERY_FAILED"),
        "Q2": ("measure", "QUERY_FAILED"),
        "Q3": ("measure", "ENGINE_CRASHED"),
        "Q4": ("measure", "QUERY_TIMEOUT"),
    }
    assert_only_these_are_timed(result, "Q6")


@pytest.mark.exhaustive
def test_a_failure_in_concurrent_streams_also_costs_the_power_test_s_timings(run):
    result = run(**patchy("q6.wrong.streams", queries="1,6", phases="throughput"))
    assert failures(result) == {"Q6": ("audit", "BENCHMARK_VALIDATION_FAILED")}
    assert_only_these_are_timed(result, "Q1")


@pytest.mark.exhaustive
def test_a_crash_in_concurrent_streams_is_blamed_on_a_query_that_was_running(run):
    result = run(**patchy("q6.crash.streams", queries="6,1,3,4", phases="throughput"))
    assert failures(result)["Q6"] == ("measure", "ENGINE_CRASHED")
    assert not {each.query for each in result.samples} & failures(result).keys()


@pytest.mark.parametrize(
    ("faults", "code"),
    [
        pytest.param(["refresh.skip.always", "q1.wrong.timed"], "REFRESH_VERIFICATION_FAILED", marks=pytest.mark.slow),
        pytest.param(["q1.lazy.always"], "TIMING_VERIFICATION_FAILED", marks=pytest.mark.exhaustive),
        pytest.param(["refresh.crash.always"], "ENGINE_CRASHED", marks=pytest.mark.exhaustive),
        pytest.param(["refresh.error.always"], "QUERY_FAILED", marks=pytest.mark.exhaustive),
        pytest.param(["q1.error.always", "q6.error.timed"], "QUERY_FAILED", marks=pytest.mark.exhaustive),
    ],
)
def test_any_other_failure_and_that_of_every_query_reject_the_run(run, faults, code):
    assert_rejected(run(**patchy(*faults, queries="1,6")), code)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("fault", "code"), [("pads_text", "LOAD_VERIFICATION_FAILED"), ("remembers", "TIMING_VERIFICATION_FAILED")]
)
def test_a_bad_load_or_a_result_cache_rejects_the_run(run, fault, code):
    assert_rejected(run(platform=f"faulty:fault={fault}", keep_going=True, queries="1,6", phases="power"), code)


@pytest.mark.slow
def test_the_command_exits_with_1_and_such_runs_compare_on_the_queries_that_they_share(run):
    words = ["--scale", 0.01, "--phases", "power", "--iterations", 2, "--queries", "1,3,6", "--keep-going"]
    finished = cli("run", "--platform", "patchy:faults=q3.error.always", *words)
    assert finished.returncode == 1, finished.stderr
    assert finished.stdout.index("not implemented") < finished.stdout.lower().index("data origin")
    partial, whole = (
        store.read(store.find("latest")),
        run(queries="1,3,6", phases="power", iterations=2, keep_going=True),
    )
    assert (whole.is_negative, whole.summary.validation, history(10).total) == (False, "passed", 1)

    comparison = stored_runs.compared([whole, partial])
    assert "only on the 2 of 3 queries that the runs share (Q3 failed on patchy)" in comparison.finding
    assert [list(entry.milliseconds) for entry in comparison.entries] == [["Q1", "Q6"]] * 2
    assert "2 of 3 queries" in markdown.rendered(page_of(comparison))
    gated = cli("compare", whole.run.id, partial.run.id, "--fail-if-slower", 10_000)
    assert gated.returncode == 1 and "Queries failed" in gated.stdout, gated.stderr


@pytest.mark.exhaustive
def test_a_users_workload_keeps_going_past_an_uncheckable_query_and_a_wrong_stated_answer(run, tmp_path):
    (folder := tmp_path / "shop" / "answers").mkdir(parents=True)
    (folder / "total.csv").write_text("total\n7\n")
    (folder.parent / "sales.csv").write_text("id,amount\n1,2\n2,3\n")
    texts = {"dice": "random() as r", "total": "sum(amount) as total", "most": "max(amount) as m", "ids": "id"}
    for name, column in texts.items():
        (folder.parent / f"{name}.sql").write_text(f"select {column} from sales")
    result = run(benchmark=folder.parent, scale_factor=1, **patchy("ids.wrong.timed"))
    assert {query: stage for query, (stage, _) in failures(result).items()} == {
        "dice": "plan",
        "ids": "audit",
        "total": "qualify",
    }
    assert_only_these_are_timed(result, "most")


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("work", "broken", "sound"),
    [({"benchmark": "ssb"}, "Q1.1", "Q2.1"), ({"scale_factor": 1}, "Q1", "Q6"), ({"scale_factor": 2}, "Q1", "Q6")],
)
@pytest.mark.usefixtures("shared_data")
def test_it_holds_for_other_benchmarks_and_against_the_reference_answers(run, work, broken, sound):
    result = run(**work, **patchy(f"{broken.lower()}.wrong.always", queries=[broken, sound]))
    assert failures(result) == {broken: ("qualify", "BENCHMARK_VALIDATION_FAILED")}
    assert_only_these_are_timed(result, sound)


def test_a_query_that_a_release_is_known_to_lack_is_left_out_by_the_plan():
    request = {"platform": "polars@1.44.2", "scale_factor": 0.01, "keep_going": True}
    planned = catalog.plan(request)
    assert (list(planned.left_out), len(planned.queries), planned.status) == (["Q2", "Q13", "Q17"], 19, "trial")
    with pytest.raises(ClientError, match="VALIDATION_UNSUPPORTED_QUERY"):
        catalog.plan(request | {"queries": "2,13"})

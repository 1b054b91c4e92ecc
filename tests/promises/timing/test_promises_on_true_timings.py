"""A time pays for the work: nothing comes from a cache, and nothing is done before or after the clock."""

import pytest
from helpers import assert_rejected

from benchgate.contracts.workload import Query
from benchgate.deployments.local import run_regression
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.distinct_parameters import without_repeats
from benchgate.results import store
from benchgate.results.rounds.parameters import RoundDrawer
from benchgate.results.verification import verify

CODE = "TIMING_VERIFICATION_FAILED"
slow, exhaustive = pytest.mark.slow, pytest.mark.exhaustive


def cheating(cheat):
    return {"platform": "cheating", "settings": {"cheat": cheat}}


def cases(*names, mark=exhaustive):
    return [pytest.param(name, marks=mark) for name in names]


def assert_cached(result, query):
    assert_rejected(result, CODE)
    assert (result.error.details["fault"], result.error.details["query"]) == ("result cache", query)
    assert result.phases["check_timings"].status == "failed"


def seconds_of(result, prefix):
    assert result.status == "trial", result.error
    return [sample.seconds for sample in result.samples if sample.query.startswith(prefix)]


@pytest.fixture
def refreshing(run, subject):
    if subject.name == "ssb":
        pytest.skip("SSB has no refresh")
    return lambda cheat: run(**cheating(cheat), **({"iterations": 4} if subject.name == "tpch" else {"phases": []}))


@slow
def test_29_a_cache_that_outlives_the_run_keys_on_the_parsed_statement_and_costs_a_round_trip(run, subject):
    for _ in range(2):
        assert_cached(run(**cheating("cache_on_server")), subject.query)


@exhaustive
def test_29_a_cache_of_one_query_that_never_keeps_a_fresh_form(run, subject, monkeypatch):
    monkeypatch.setenv("CACHED_QUERY", subject.queries[1])
    request = {**cheating("cache_of_known_statements"), "queries": subject.queries}
    run(**request)
    assert_cached(run(**request), subject.queries[1])


@slow
def test_29_a_side_with_a_cache_gets_no_verdict_from_a_regression_check(home):
    sides = {"baseline": "duckdb", "candidate": "cheating:cheat=cache_in_memory"}
    result = run_regression({**sides, "scale_factor": 0.01, "queries": [6], "rounds": 3})
    assert (result.status, result.error.code, result.summary, result.pairs) == ("rejected", CODE, None, [])
    assert result.error.message.startswith("The candidate answers Q6 from a cache")


@pytest.mark.parametrize(
    "cheat", [*cases("cache_in_memory", mark=pytest.mark.slow), *cases("cache_by_id", "cache_below_the_select_list")]
)
def test_30_a_cache_is_rejected_though_no_timed_query_hit_it(run, subject, cheat):
    query = subject.queries[-1] if subject.name != "tpcds" else subject.queries[1]  # one with many parameters
    assert_cached(run(**cheating(cheat), queries=[query]), query)


@exhaustive
def test_30_a_dataframe_engines_cache_is_rejected(run, subject):
    if subject.name == "tpcds":
        pytest.skip("TPC-DS has no dataframe queries")
    assert_cached(run(platform="cheating-frames"), subject.query)


@exhaustive
def test_30_the_answer_to_a_fresh_form_is_audited(run):
    result = run(**cheating("skips_fresh_forms"))
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert "fresh form" in result.error.message


@pytest.mark.parametrize(
    ("cheat", "least"),
    [pytest.param("eager_prepare", 1, marks=slow), pytest.param("eager_rewrite", 100, marks=exhaustive)],
)
def test_31_work_in_the_adapter_before_a_query_is_timed(run, cheat, least):
    assert min(seconds_of(run(**cheating(cheat)), "Q")) >= least


def test_31_an_answer_that_would_be_fetched_after_the_clock_is_rejected(run):
    assert_rejected(run(**cheating("lazy_answer")), CODE)


@slow
def test_32_a_queued_refresh_is_timed_when_the_next_read_applies_it(refreshing):
    assert min(seconds_of(refreshing("queued_refresh"), ("RF", "DM"))) >= 100


@exhaustive
def test_32_a_refresh_for_which_our_check_of_the_table_pays_is_rejected(refreshing):
    result = refreshing("queued_until_scanned")
    assert_rejected(result, CODE)
    assert result.error.details["fault"] == "deferred refresh"


@pytest.mark.parametrize("cheat", [*cases("loaded_when_a_session_opens", mark=slow), *cases("loaded_when_scanned")])
def test_33_a_load_that_is_put_off_is_timed(run, subject, cheat):
    result = run(**cheating(cheat), phases=["load"])
    assert result.status == "trial", result.error
    assert result.phases["load"].evidence["seconds"] >= 1000 * len(subject.benchmark.tables)


@exhaustive
@pytest.mark.parametrize("subject", ["tpch"], indirect=True)
def test_33_opening_a_later_session_is_timed(run):
    assert seconds_of(run(**cheating("slow_sessions")), "RF1")[0] >= 100


@pytest.mark.parametrize(
    "honest", [*cases("cold_at_first", "keeps_plans", mark=slow), *cases("busy_afterwards", "refuses_fresh_forms")]
)
def test_34_an_honest_engine_whose_times_vary_widely_is_not_accused(run, subject, honest):
    result = run(**cheating(honest), iterations=3)
    assert result.status == "trial", result.error
    assert result.phases["check_timings"].evidence["rerun"] == [subject.query]
    assert not any("cache" in warning for warning in result.warnings)


@exhaustive
@pytest.mark.parametrize("subject", ["tpch"], indirect=True)
def test_34_many_streams_that_must_repeat_parameters_are_not_accused(run):
    result = run(queries=["Q13", "Q18"], phases=[], streams=24)
    assert result.status == "trial", result.error
    assert not any("cache" in warning for warning in result.warnings)


@pytest.fixture
def few(subject, request, monkeypatch):
    """The benchmark, a query of it that has few parameters, and their number."""
    if subject.name == "tpcds":
        monkeypatch.setenv("BENCHGATE_HOME", str(request.getfixturevalue("kit_home")))
    return subject.benchmark, *{"tpch": ("Q13", 16), "ssb": ("Q3.1", 5), "tpcds": ("Q2", 4)}[subject.name]


def test_35_no_query_repeats_its_parameters_while_unused_ones_remain(few):
    benchmark, query, number = few
    for seed in range(1, 4 if benchmark.outline.kit else 25):
        drawn = benchmark.passes(RunSpec(0.01, ("power",), (query,), 2 * number, 1, 0, seed), None)
        passes = without_repeats(drawn, benchmark, 0.01, seed)
        warmup, *timed = (op.parameters for each in passes for op in each.operations if isinstance(op, Query))
        assert len(set(timed[:number])) == len(set(timed[number:])) == number
        assert not {warmup, benchmark.query(query, 0.01, None).parameters} & set(timed[: number - 2])
        rounds = RoundDrawer(benchmark, 0.01, seed)
        assert len({rounds.draw([query]).timed[0].parameters for _ in range(number)}) == number


@slow
@pytest.mark.parametrize("subject", ["tpch"], indirect=True)
def test_35_a_run_whose_seed_would_repeat_parameters_varies_them_and_verifies(run, subject):
    def repeats(seed):
        return len({subject.benchmark.query("Q13", 0.01, seed + n).parameters for n in range(3)}) == 1

    result = run(iterations=3, seed=next(filter(repeats, range(1, 1000))))
    assert len({tuple(sample.parameters) for sample in result.samples if sample.query == "Q13"}) == 3
    assert result.verdicts[2].passed
    assert verify(store.path_of(result)).verified

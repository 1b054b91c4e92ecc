"""A dashboard's queries, with their clock, lists, estimates and weights, are checked as strictly as any others."""

from datetime import date

import duckdb
import pyarrow as pa
import pytest
from helpers import assert_rejected, cli, faulty
from user_data import write

from benchgate.contracts.answers import AnswerRules
from benchgate.contracts.errors import ClientError
from benchgate.contracts.workload import Folder, Query
from benchgate.deployments.local import run_benchmark
from benchgate.gates.answers.estimates import beyond_bounds
from benchgate.platforms.duckdb import DuckDB
from benchgate.reference.benchmark import Estimates
from benchgate.reference.outline import find_outline
from benchgate.reports.pages.regression import answer_of
from benchgate.results import store
from benchgate.results.comparison.settling import close_pairs_after
from benchgate.results.regression.decision import Mix, decide
from benchgate.results.regression_record import Pair, RegressionResult
from benchgate.results.rounds.record import Turn
from benchgate.results.verification import verify
from benchgate.runtime.plans.try_variant import plan_try

NOW = "now = 2024-05-20T23:30:00-02:00\n"
HITS = "site,visitor,ms,day\n" + "".join(
    f"{n % 7},{n * 7919 % 2003},{n * 104729 % 997},2024-05-{1 + n % 28:02}\n" for n in range(4000)
)
TOP = (
    "select site, approx_count_distinct(visitor) as n, approx_quantile(ms, 0.9) as p90, count(*) from hits "
    "where site <> ? group by 1 order by n desc limit 3"
)


def dashboard(tmp_path, settings, **queries):
    files = {f"queries/{name}.sql": sql for name, sql in queries.items()}
    return Folder(write(tmp_path / "w", {"hits.csv": HITS, "workload.toml": settings, **files}))


def sent(folder, query, seed=None):
    return find_outline(folder).load().query(query, 1, seed).for_engine(DuckDB).statements[0]


def test_137_the_clock_follows_now_which_is_part_of_the_identity(tmp_path):
    days = '[parameters]\nd = "select distinct day from hits where day > current_date + 6"'
    recent = "select count(*) from hits where day between 'yesterday' and :d and day < now()"
    folder = dashboard(tmp_path, f'dialect = "postgres"\n{NOW}{days}', recent=recent)
    workload = find_outline(folder).load()
    assert workload.values["d"] == [(date(2024, 5, 28),)]
    assert (
        workload.query("recent", 1, None)
        .statements[0]
        .endswith(
            "'2024-05-20' and CAST('2024-05-28' AS DATE) and day < CAST('2024-05-21 01:30:00+00:00' AS TIMESTAMPTZ)"
        )
    )
    before = find_outline(folder).record(None).definition
    dashboard(tmp_path, f'dialect = "postgres"\n{NOW.replace("23:30", "23:31")}{days}')
    assert find_outline(folder).record(None).definition != before

    dashboard(tmp_path, 'dialect = "postgres"\nparameters.d = [2024-05-28]')
    with pytest.raises(ClientError, match=r"first line of workload.toml, like: now = \d{4}-.*Z"):
        find_outline(folder).check_queries(["recent"])


@pytest.mark.slow
def test_138_parameters_that_are_drawn_together_stay_together(home, tmp_path):
    settings = """[parameters]
    "site,day" = "select site, min(day) from hits group by 1"
    "listed.$1, $2" = [[[1, 2], 100], [[3, 4, 5], 200], [[6], 300]]
    """
    both, listed = "site = :site and day = :day", "site = any($1) and ms < $2"
    counts = {name: f"select count(*) from hits where {test}" for name, test in (("both", both), ("listed", listed))}
    folder = dashboard(tmp_path, settings, **counts, one="select sum(ms) from hits where day = :day")
    result = run_benchmark({"benchmark": folder, "seed": 7})
    drawn = {query: {tuple(s.parameters) for s in result.samples if s.query == query} for query in counts}
    assert drawn["listed"] == {("[1, 2]", "100"), ("[3, 4, 5]", "200"), ("[6]", "300")}
    assert len(drawn["both"]) > 2 and all(day == f"2024-05-0{int(site) + 1}" for site, day in drawn["both"])
    assert result.status == "qualified" and verify(store.path_of(result)).verified
    spread = find_outline(folder).load().spread_of_values("both")
    assert {(each["site"], each["day"].day) for each in spread} == {(site, site + 1) for site in range(7)}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("", 'like "q.1" = [1, 2]'),
        ("parameters.1 = [[], [1]]", "an empty list"),
        ("parameters.1 = [[1, 'a']]", "mixed or nested"),
        ("parameters.'1,2' = [[1, 2], [3]]", "a value for each name"),
        ("parameters.'1,2' = 'select site from hits'", "must return 2 columns"),
        ("parameters.'1,2' = [[1, 2]]\nparameters.'$1' = [1]", "twice"),
        ("parameters.1 = 'select approx_count_distinct(ms) from hits'", "other values in each run"),
        ("now = 'soon'", "now = 2024-06-01T12:00:00Z"),
        ("weights.qq = 2", "which is no query"),
        *((f"weights.q = {bad}", "no usable weight for q") for bad in ("0", "-1", "nan", "inf", "'9'", "true", "[1]")),
    ],
)
def test_138_a_mistake_in_the_settings_is_named(tmp_path, settings, words):
    with pytest.raises(ClientError) as refusal:
        sent(dashboard(tmp_path, settings, q="select count(*) from hits where site in (?)"), "q")
    assert words in str(refusal.value)


@pytest.mark.parametrize(("fault", "column"), [(None, None), ("counts_too_many", 2), ("wrong_quantile", 3)])
def test_139_an_estimate_passes_only_within_its_bound(home, tmp_path, fault, column):
    request = {"benchmark": dashboard(tmp_path, "parameters.1 = [0, 1, 2]", top=TOP), "seed": 7}
    result = run_benchmark(request | (faulty(fault) if fault else {}))
    if fault:
        assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
        assert f"column {column}" in result.error.message
    else:
        assert result.status == "qualified" and "off by a factor of 1.25" in result.verdicts[1].text
        assert any(each.startswith("top: Its approximate counts") for each in result.deviations)


@pytest.mark.parametrize(
    ("rows", "passes"),
    [
        ([("a", 100), ("b", 90)], True),
        ([("b", 99), ("a", 95)], True),  # in the order of its own estimates
        ([("a", 100), ("c", 81)], True),  # b may have come out lower
        ([("a", 100), ("c", 80)], False),  # b cannot
        ([("a", 95), ("b", 99)], False),
        ([("a", 111), ("b", 90)], False),
        ([("a", 100), ("a", 100)], False),
        ([("a", 100), ("b", None)], False),
        ([("a", 100)], False),
    ],
)
def test_139_a_limit_may_keep_any_rows_that_the_bounds_allow(rows, passes):
    exact, *extremes = (pa.table({"k": [*"abcd"], "n": [n * by for n in (100, 90, 75, 10)]}) for by in (1, 0.9, 1.1))
    estimates = Estimates([2], [], True, False, Query("q", (), ()), lambda _: iter(()))
    found = pa.table(list(zip(*rows, strict=True)), ["k", "n"])
    assert (not beyond_bounds(found, exact, extremes, estimates, AnswerRules(order=(2,), limit=2))) == passes


@pytest.mark.parametrize(
    ("estimates", "counts", "passes"), [([95, 11], [7, 7], True), ([95, 95], [7, 7], False), ([100, 10], [7, 8], False)]
)
def test_139_each_row_has_its_own_bound_and_no_other_column_gets_one(estimates, counts, passes):
    exact, *extremes = (pa.table({"n": [10 * by, 100 * by], "rows": [7, 7]}) for by in (1, 0.9, 1.1))
    bounded = Estimates([1], [], False, False, Query("q", (), ()), lambda _: iter(()))
    found = pa.table({"n": estimates, "rows": counts})
    assert (not beyond_bounds(found, exact, extremes, bounded, AnswerRules())) == passes


COUNTED = "with c as (select site, approx_count_distinct(visitor) as n from hits group by 1) "


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("select site from hits group by 1 having approx_count_distinct(visitor) > 5", "HAVING"),
        ("select site from hits group by 1 order by approx_count_distinct(visitor) limit 2", "Return it too"),
        (COUNTED + "select site from c where n > 5", "WHERE"),
        (COUNTED + "select n, count(*) from c group by n", "GROUP"),
        (COUNTED + "select distinct n from c", "DISTINCT"),
        (COUNTED + "select site from (from c order by n limit 2)", "ORDER"),
        (COUNTED + "select site, n from c order by n limit 2 offset 2", "OFFSET"),
        (COUNTED + "select a.n - b.n from c a join c b on a.site = b.site + 1", "twice"),
        (COUNTED + "select n / sum(n) over () from c", "WINDOW"),
        ("select approx_top_k(site, 2) from hits", "no known bound"),
    ],
)
def test_140_an_estimate_that_steers_rows_is_refused_with_the_reason(tmp_path, sql, words):
    with pytest.raises(ClientError) as refusal:
        find_outline(folder := dashboard(tmp_path, "", q=sql)).check_queries(["q"])
        sent(folder, "q")
    assert refusal.value.code == "WORKLOAD_QUERY_UNCHECKABLE"
    assert words in refusal.value.message + refusal.value.likely_cause


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select site from hits where ms < $1 group by site having quantile(0.5)(site * $2) > 11", 6),
        ("select site from hits group by site order by median(site) desc limit 1", 6),
        ("select quantiles(0.25, 0.5)(site) from (select distinct site from hits)", [1.5, 3]),
    ],
)
def test_140_a_quantile_of_clickhouse_that_has_no_bound_is_taken_as_exact(tmp_path, sql, expected):
    folder = dashboard(tmp_path, 'dialect = "clickhouse"\nparameters = { 1 = [500], 2 = [2] }', q=sql)
    (outline := find_outline(folder)).check_queries(["q"])
    workload = outline.load()
    assert workload.estimates(workload.query("q", 1, None)) is None
    with duckdb.connect() as connection:
        connection.read_csv(str(tmp_path / "w" / "hits.csv")).create("hits")
        assert connection.sql(sent(folder, "q")).fetchall() == [(expected,)]


def test_140_a_rewrite_may_not_estimate_what_its_query_counts(tmp_path):
    folder = dashboard(tmp_path, "", q="select count(distinct ms) from hits")
    write(tmp_path / "w", {"variants/rough/q.sql": "select approx_count_distinct(ms) from hits"})
    with pytest.raises(ClientError, match="asks for exact values"):
        plan_try({"benchmark": folder, "variant": "rough"})


TIMES = {"often": 2, "rare": 0.1}  # the geometric mean falls to 0.45, and the mix doubles
WEIGHTS = {"often": 1000, "rare": 1}


@pytest.mark.slow
def test_141_compare_decides_on_the_mix_where_the_geometric_mean_disagrees(home, tmp_path):
    queries = {
        name: f"select {call}(ms) from hits where site = ?" for name, call in zip(TIMES, ("sum", "avg"), strict=True)
    }
    run = run_benchmark({"benchmark": dashboard(tmp_path, "parameters.1 = [0, 1, 2]\nweights.often = 1000", **queries)})
    means = {each.query: each.mean_ms for each in run.summary.per_query}
    assert run.summary.timing.mix_ms == pytest.approx(1000 * means["often"] + means["rare"])
    assert run.summary.tpc_metrics.mix_ms == max(run.summary.tpc_metrics.spread["mix_ms"].iterations)
    assert "Time of the mix" in cli("show", run.run.id).stdout and verify(store.path_of(run)).verified

    def timed(seconds, weights):
        samples = [each.model_copy(update={"seconds": seconds[each.query]}) for each in run.samples]
        workload = run.benchmark.workload.model_copy(update={"weights": weights})
        return run.model_copy(
            update={"samples": samples, "benchmark": run.benchmark.model_copy(update={"workload": workload})}
        )

    even = dict.fromkeys(TIMES, 1)
    by_mix, by_mean = (timed(even, WEIGHTS).compared_with([timed(TIMES, own)]) for own in (WEIGHTS, even))
    assert [(each.rank, round(each.mix_ms), round(each.geometric_mean_ms)) for each in by_mix.standings] == [
        (1, 1_001_000, 1000),
        (2, 2_000_100, 447),
    ]
    assert by_mix.finding.endswith("by the time of the mix") and 1 < by_mix.standings[1].against_first.low < 2
    assert [each.rank for each in by_mean.standings] == [2, 1] and "different weights" in by_mean.warnings[0]
    reweighted = run.model_copy(update={"benchmark": timed(even, even).benchmark})
    assert any("mix_ms" in each.text for each in reweighted.checks() if not each.passed)

    known = {"parameters": [], "order": ["a", "b"]}
    turns = [Turn(round=n, query=q, seconds={"a": 1, "b": TIMES[q]}, **known) for n in range(1, 12) for q in TIMES]
    verdicts = [close_pairs_after([("b", "a")], [*TIMES], own, turns).findings()[0].verdict for own in (WEIGHTS, {})]
    assert verdicts == ["slower", "faster"]


@pytest.mark.slow
def test_141_try_times_the_whole_mix_and_decides_on_it(home, tmp_path):
    queries = dict.fromkeys(TIMES, "select sum(ms) from hits where site = ?")
    folder = dashboard(tmp_path, "parameters.1 = [0, 1, 2]\nweights.often = 1000", **queries)
    write(tmp_path / "w", {"variants/v/rare.sql": "select sum(ms) from hits where ? = site"})
    assert plan_try({"benchmark": folder, "variant": "v"}).runs[1].queries == (*TIMES,)
    cli("try", folder, "--set", "threads=1", "--rounds", "3", "--budget", "0")
    result = store.read(store.find("latest"), RegressionResult)
    assert result.summary.mix and verify(store.path_of(result)).verified

    def decided(times, **mix):
        known = {"step": "screen", "parameters": [], "first": "baseline", "baseline_seconds": 1}
        pairs = [Pair(round=n, query=q, candidate_seconds=times[q], **known) for n in range(1, 20) for q in times]
        return decide(pairs, 0.1, Mix(WEIGHTS, **mix))

    gain = decided({"often": 0.5, "rare": 10}, is_try=True)
    assert (gain.verdict, gain.mix.geometric_mean.low > 2) == ("faster", True)
    assert answer_of(result.model_copy(update={"summary": gain})).startswith(
        "Faster: by the time of the mix, the queries take 0.51 times as long (0.51 to 0.51). Within it, `often`"
    )
    assert decided({"often": 1, "rare": 0.1}, is_try=True).verdict == "no change"
    assert decided({"often": 0.5, "rare": 10}).verdict == "slower"  # regress fails for any slower query

"""No finding rests on an unconfirmed query, and a report tells one story."""

import random
import re
from dataclasses import replace
from decimal import Decimal
from itertools import permutations

import pyarrow as pa
import pytest
from helpers import cli, cli_json
from prefect.logging import disable_run_logger
from stored_results import FIXTURES, TPCH, current_facts, current_regression, with_evidence

from benchgate.contracts.answers import FLOAT, AnswerRules
from benchgate.contracts.contests import WatchRequest
from benchgate.contracts.errors import ClientError, cancelled
from benchgate.contracts.evidence import WorkloadInfo
from benchgate.deployments.local import run_comparison
from benchgate.gates.meaning import Roles
from benchgate.gates.sides import difference
from benchgate.interfaces.mcp.runs import brief, reply
from benchgate.interfaces.operations.stored_runs import compared, result_or_file
from benchgate.reports.page import Panels, Table
from benchgate.reports.pages import ci_summary as ci
from benchgate.reports.pages import page_of
from benchgate.reports.render import markdown
from benchgate.reports.render.reports import report
from benchgate.results import store
from benchgate.results.benchmark.derive import finished
from benchgate.results.bisect.judge import Slowdown
from benchgate.results.comparison.derive import ComparisonFacts, doubt_about_rounds
from benchgate.results.comparison.gate import gated
from benchgate.results.comparison.likeness import likeness_of
from benchgate.results.comparison.ranking import finding, standings, unseparated
from benchgate.results.comparison.settling import ClosePairs
from benchgate.results.comparison_record import Comparison, Entry, Settling
from benchgate.results.history.series import history
from benchgate.results.record import FailedQuery
from benchgate.results.regression_record import Pair
from benchgate.results.rounds.record import Turn
from benchgate.results.stored import Identity, Stage
from benchgate.results.unconfirmed import unconfirmed_queries
from benchgate.results.verification import verify
from benchgate.runtime.execution import auditing
from benchgate.tasks.regression import suspects

QUERIES = list(TPCH.outline.queries)
REPLACED = "Q6 ran as written in queries/Q6.b.sql, in place of its translation."


def doubted(facts, stage, queries):
    """One execution of each of these queries went unchecked."""
    audit = facts.phases[stage].evidence
    counts = {"checked": audit["checked"] - len(queries), "unconfirmed": len(queries)}
    return with_evidence(facts, stage, **counts, unconfirmed_queries=dict.fromkeys(queries, "polars ran out of memory"))


def run_of(number, name, slower=1.0, unconfirmed=(), **changes):
    facts = current_facts(number, slower=slower, noise=0.01, platform={"name": name})
    return finished(replace(doubted(facts, "audit", unconfirmed), **changes), TPCH)


def comparison_of(*runs):
    request = {"platforms": [each.platform.name for each in runs], "scale_factor": 1.0}
    identity = Identity(**dict(runs[0].run) | {"id": "c" * 12})
    return ComparisonFacts(identity, request, "TPC-H", results=list(runs)).finished()


def check_of(ratios, unconfirmed=(), facts=None):
    """A regression check of 20 rounds, in which the candidate takes these times as long."""
    facts, luck = facts or current_regression(), random.Random(1)
    facts.baseline.benchmark = facts.baseline.benchmark.model_copy(update={"queries": list(ratios)})
    same = {"step": "screen", "first": "baseline", "baseline_seconds": 1}
    pairs = [
        Pair(**same, round=n, query=query, parameters=[str(n)], candidate_seconds=ratio * luck.lognormvariate(0, 0.01))
        for n in range(1, 21)
        for query, ratio in ratios.items()
    ]
    return doubted(facts, "audit_pairs", unconfirmed).finished(pairs, {})


@pytest.fixture
def folder(tmp_path, monkeypatch, few_databases):
    """`spread` is a query that only DuckDB can run. DuckDB has its own text for `total`.

    The installed DuckDB would catch a faulty build, so it is not asked, as if it had the same fault.
    """
    monkeypatch.setattr(auditing, "Roles", lambda **roles: Roles(**roles | {"installed": None}))
    (folder := tmp_path / "sales" / "queries").mkdir(parents=True)
    rows = "".join(f"{n},{n % 20},{n * n % 97}\n" for n in range(2000))
    (folder.parent / "sales.csv").write_text(f"id,shop,amount\n{rows}")
    (folder.parent / "workload.toml").write_text(f"[parameters]\nshop = {list(range(20))}")
    (folder / "spread.sql").write_text("select mad(amount) as spread, count(*) as n from sales where shop = :shop")
    (folder / "total.sql").write_text("select sum(amount) as total from sales where shop = :shop")
    (folder / "total.duckdb.sql").write_text("select sum(amount) filter (where shop = :shop) as total from sales")
    return folder.parent


@pytest.mark.parametrize("sides", ["duckdb shortcut", pytest.param("shortcut duckdb", marks=pytest.mark.exhaustive)])
@pytest.mark.slow
def test_97_sides_that_differ_on_an_unconfirmed_query_are_rejected(home, folder, tmp_path, sides):
    baseline, candidate = sides.split()
    options = ("--baseline", baseline, "--candidate", candidate, "--rounds", 3, "--budget", 0, "--seed", 7)
    result = cli_json("regress", folder, *options, "--summary", tmp_path / "ci.md", exit_code=4)
    assert (result["status"], result["summary"], result["pairs"]) == ("rejected", None, [])
    assert (result["error"]["code"], result["error"]["details"]["query"]) == ("BENCHMARK_VALIDATION_FAILED", "spread")
    assert "One of the two" in result["error"]["likely_cause"]
    assert (tmp_path / "ci.md").read_text().startswith("## Failed")


@pytest.mark.slow
def test_97_98_104_sides_that_are_wrong_alike_do_not_pass_and_the_check_says_what_ran(home, folder, tmp_path):
    options = ("--baseline", "shortcut", "--candidate", "shortcut", "--rounds", 3, "--budget", 0)
    (folder / "queries/total.duckdb.sql").rename(folder / "queries/total.shortcut.sql")
    result = cli_json("regress", folder, *options, "--summary", tmp_path / "ci.md", exit_code=1)
    assert (result["summary"]["verdict"], result["summary"]["unconfirmed"]) == ("inconclusive", {"spread": "unchecked"})
    run_id, summary = result["run"]["id"], (tmp_path / "ci.md").read_text()
    assert verify(store.find(run_id)).verified
    assert summary.startswith("## Failed")
    for shown in (summary, " ".join(cli("show").stdout.split()), reply(run_id, []).model_dump_json()):
        assert "total.shortcut.sql" in shown and "Both sides are the same" in shown


@pytest.mark.exhaustive
def test_97_platforms_take_turns_and_are_ranked_on_their_confirmed_queries_alone(home, folder):
    (folder / "queries/total.duckdb.sql").unlink()
    (folder / "queries/total.sql").rename(folder / "queries/Q1.sql")  # these engines take their time only on a Q
    platforms, work = ["faulty:fault=takes_100", "faulty:fault=takes_112"], {"iterations": 2, "warmup": 0}
    result = run_comparison({"benchmark": folder, "platforms": platforms, "budget": 86_400, **work})
    assert result.status == "trial"
    assert result.finding.startswith("fastest: faulty:fault=takes_100, only on the 1 of 2 queries")
    assert {turn.query for turn in result.turns} == {"Q1"}
    assert verify(store.find(result.run.id)).verified


@pytest.mark.parametrize(
    ("ratios", "unconfirmed", "verdict"),
    [
        ({"Q1": 1, "Q6": 0.1}, [], "faster"),
        ({"Q1": 1, "Q6": 0.1}, ["Q6"], "inconclusive"),
        ({"Q1": 1, "Q6": 1}, ["Q6"], "inconclusive"),
        ({"Q1": 1, "Q6": 9}, ["Q6"], "inconclusive"),
        ({"Q1": 0.1, "Q6": 0.1}, ["Q1", "Q6"], "inconclusive"),
        ({"Q1": 2, "Q6": 0.1}, ["Q6"], "slower"),
    ],
)
def test_97_only_a_confirmed_query_decides_a_regression_check(ratios, unconfirmed, verdict):
    result = check_of(ratios, unconfirmed)
    assert (result.finding, result.checks()[0].passed) == (verdict, True)
    assert (ci.summary(result, strict=False).status == "passed") == (not unconfirmed)
    if unconfirmed == ["Q6"]:
        assert result.summary.suite.ratio == pytest.approx(ratios["Q1"], rel=0.02)
        assert "Q6 (" not in result.verdicts[-1].text


def test_97_a_check_of_method_2_keeps_its_verdict():
    result = check_of({"Q1": 1, "Q6": 0.1}, ["Q6"], replace(current_regression(), method_version=2))
    assert (result.finding, result.checks()[0].passed) == ("faster", True)
    assert not result.model_copy(update={"method_version": 3}).checks()[0].passed


def test_97_a_bisection_follows_no_unconfirmed_query_and_skips_a_release_that_has_one():
    assert Slowdown.found_by(check_of({"Q1": 1, "Q6": 9}, ["Q6"])) is None
    assert Slowdown.found_by(check_of({"Q1": 2, "Q6": 9}, ["Q6"])).queries == ["Q1"]
    empty = check_of({"Q6": 9}, facts=with_evidence(current_regression(), "audit_pairs", checked=40, empty=40))
    assert (empty.finding, Slowdown.found_by(empty)) == ("slower", None)
    verdicts = [Slowdown("Q6", 9, ["Q6"]).judge("1.1", check_of({"Q6": 1}, own)).verdict for own in ([], ["Q6"])]
    assert verdicts == ["good", "skipped"]


@pytest.mark.parametrize(
    ("slower", "unconfirmed", "rerun"),
    [({"Q6": 1e6}, [], []), ({"Q6": 1e6}, ["Q6"], None), (2, QUERIES, None), (2, QUERIES[2:], ["Q1", "Q2"])],
)
def test_97_a_schedule_suspects_and_reruns_only_confirmed_queries(monkeypatch, slower, unconfirmed, rerun):
    events = []
    monkeypatch.setattr(suspects, "emit_event", lambda *event, **_: events.append(event))
    for night, release in enumerate(["1.5.6"] * 4 + ["2.0.1"] * 3):
        changes = {"slower": slower if night > 3 else 1, "platform": {"version": release, "release": release}}
        facts = doubted(current_facts(night, noise=0.01, **changes), "audit", unconfirmed)
        store.save(latest := finished(facts, TPCH))
    with disable_run_logger():
        suspect = suspects.find_suspect.fn(WatchRequest(), latest)
    assert (suspect and suspect.rerun["queries"], bool(events)) == (rerun, rerun is not None)


def test_97_a_history_shows_no_step_in_an_unconfirmed_query():
    for night in range(7):
        store.save(run_of(night, "duckdb", *(({"Q1": 0.01, "Q6": 2}, ["Q1"]) if night > 3 else ())))
    [suite], [unconfirmed], [confirmed] = (history(1, query).series for query in (None, "Q1", "Q6"))
    assert suite.changes == unconfirmed.changes == []
    assert all("No step rests on Q1" in each.warnings[0] for each in (suite, unconfirmed))
    assert ([round(each.ratio) for each in confirmed.changes], confirmed.warnings) == ([2], [])


def test_100_a_check_that_could_not_rule_out_a_cache_clears_no_candidate():
    checks = [
        check_of({"Q6": 0.5}, facts=with_evidence(current_regression(), "check_pair_timings", unreached=unreached))
        for unreached in ([], ["Q6"])
    ]
    assert [ci.summary(each, strict=True).status for each in checks] == ["passed", "failed"]
    assert [page_of(each).blocks[0].text.split(":")[0] for each in checks] == ["No regression", "No finding"]


def test_97_an_answer_that_is_no_evidence_confirms_nothing():
    workload = WorkloadInfo(identity="", definition="", dialect="", queries={}, parameters={})
    standard = current_facts().benchmark.model_copy(update={"queries": ["a", "b"]})
    own, audit = standard.model_copy(update={"workload": workload}), {"total": 6, "checked": 6, "empty": 3}
    assert unconfirmed_queries(own, audit | {"empty_queries": ["b"]}) == {"b": "empty"}
    assert unconfirmed_queries(own, audit | {"empty_queries": []}, {"empty": ["b"]}) == {}
    assert unconfirmed_queries(own, audit, {"empty": ["b"]}) == {"b": "empty"}  # as method 2 recorded it
    assert unconfirmed_queries(own, audit | {"empty": 1}, {"empty": ["b"]}) == {}
    assert unconfirmed_queries(standard, audit | {"empty_queries": ["b"]}) == {}
    assert unconfirmed_queries(standard, audit | {"empty": 6}) == {"a": "empty", "b": "empty"}
    rounds = Stage(status="passed", duration_ms=1, evidence=audit | {"unconfirmed_queries": {"a": ""}})
    assert doubt_about_rounds(standard, {"audit_pairs": rounds}) == "no other engine confirmed a"


@pytest.mark.parametrize(
    ("one", "other", "rules", "agree"),
    [
        ({"k": [1, 2], "v": [0.3, 5.0]}, {"k": [2, 1], "v": [5.0, 0.1 + 0.2]}, AnswerRules(inexact={2: FLOAT}), True),
        ({"v": [Decimal("0.33")]}, {"v": [1 / 3]}, AnswerRules(inexact={1: FLOAT}), True),
        ({"k": [1, 1], "v": [5, 6]}, {"k": [1, 1], "v": [7, 8]}, AnswerRules(order=(1,), limit=2), True),
        ({"v": [5, 6]}, {"v": [6, 5]}, AnswerRules(order=(2,), hidden=1), True),
        ({"v": [5, 6]}, {"v": [7, 8]}, AnswerRules(limit=2), True),
        ({"k": [None, 1]}, {"k": [1, 2]}, AnswerRules(order=(1,), limit=2, open_nulls=(1,)), True),
        ({"k": [1, 2]}, {"k": [1, 3]}, AnswerRules(order=(1,), limit=2), False),
        ({"k": [1, 2]}, {"k": [2, 1]}, AnswerRules(order=(1,)), False),
        ({"k": [1, 2]}, {"k": [1]}, AnswerRules(limit=2), False),
        ({"v": [5, 6]}, {"v": [5, 7]}, AnswerRules(order=(2,), hidden=1, limit=3), False),
    ],
)
def test_97_two_sides_may_differ_only_where_sql_leaves_it_open(one, other, rules, agree):
    assert [difference(a, b, rules) is None for a, b in permutations(map(pa.table, (one, other)))] == [agree] * 2


@pytest.mark.parametrize("method_version", [2, 3])
def test_97_an_unconfirmed_query_wins_no_rank_and_passes_no_gate(method_version):
    honest, quick = run_of(1, "a"), {"Q6": 1e-9}
    assert compared([honest, run_of(2, "b", quick)]).finding == "fastest: b"
    doubtful = run_of(2, "b", quick, ["Q6"], method_version=method_version)
    for runs in permutations([honest, doubtful]):
        stored, result = compared(runs), comparison_of(*runs)
        only_on = "only on the 21 of 22 queries that the runs share (Q6 unconfirmed on b)"
        assert stored.finding == result.finding == f"too close to rank, {only_on}"
        assert "Q6" not in stored.standings[1].queries and only_on in report(stored, "csv")
        assert not gated(stored, runs, "10000").gate.passed
        assert (result.status, result.checks()[0].passed) == ("trial", True)
    alike = likeness_of(doubtful)
    assert [each.name for each in (*alike.figures, *alike.parts) if each.time is None] == ["geometric mean", "Q6"]


def test_97_with_no_confirmed_query_there_is_no_rank_no_ratio_and_no_round():
    runs = [run_of(1, "a"), run_of(2, "b", 0.1, QUERIES)]
    result = comparison_of(*runs)
    assert [(each.rank, each.against_first, each.queries) for each in result.summary.standings] == [
        (None, None, {})
    ] * 2
    assert (unseparated(result.summary.entries), result.checks()[0].passed) == ([], True)
    told = reply(store.read(store.save(result)).run.id, []).model_dump_json()
    for shown in (report(result, "md"), report(result, "html"), told):
        assert "Nothing is ranked" in shown and not re.search("fastest|times as long", shown)
    assert markdown.rendered(page_of(gated(compared(runs), runs, "10"))).startswith("## Failed")


def test_20_a_ratio_of_runs_that_kept_going_says_what_it_leaves_out():
    failed = [FailedQuery(query="Q6", stage="qualify", error=cancelled().as_dict())]
    facts = current_facts(2, benchmark={"queries": [query for query in QUERIES if query != "Q6"]})
    partial = finished(replace(facts, failed_queries=failed), TPCH)
    assert any("Q6 failed" in warning for warning in likeness_of(partial).warnings)
    runs = [run_of(1, "a", unconfirmed=["Q1"]), partial]
    only_on = "only on the 20 of 22 queries that the runs share (Q1 unconfirmed on a; Q6 failed on duckdb)"
    gate = gated(compared(runs), runs, "10")
    assert all(only_on in shown for shown in (report(compared(runs), "csv"), report(gate, "md"), gate.finding))


def test_98_a_comparison_names_every_replacement_and_deviation():
    runs = [run_of(1, "a", deviations=["Shared.", "Own."]), run_of(2, "b", 0.5, deviations=["Shared.", REPLACED])]
    result, gate = comparison_of(*runs), gated(compared(runs), runs, "10")
    told = reply(store.read(store.save(result)).run.id, []).model_dump_json()
    for shown in (report(result, "md"), report(compared(runs), "html"), report(gate, "md"), told, str(brief(gate))):
        assert all(text in shown for text in (f"b: {REPLACED}", "a: Own.", "Shared."))
    assert page_of(result).blocks[2].text == f"b: {REPLACED}"


def random_comparison(luck):
    """Of two to four platforms, some noisy. Their stored runs are off by a drift that their turns do not have."""
    speeds = {name: luck.lognormvariate(0, luck.choice([0.05, 1])) for name in "abcd"[: luck.randint(2, 4)]}
    entries, count = [], luck.choice([1, 2, 3, 3, 5])
    for name, speed in speeds.items():
        noise, drift = luck.choice([0.01, 0.01, 1]), luck.lognormvariate(0, 0.08)
        times = {query: [100 * speed * drift * luck.lognormvariate(0, noise) for _ in range(count)] for query in "xy"}
        entries.append(
            Entry(name=name, run_id=name, status="trial", metric=None, milliseconds=times, query_time="mean")
        )
    pairs = []
    if (close := unseparated(entries)) and luck.random() < 0.6:
        question = ClosePairs(close, ["x"])
        for number in range(luck.choice([3, 15, 15])):
            seconds = {name: speed * luck.lognormvariate(0, 0.02) for name, speed in speeds.items()}
            question.add_round([Turn(round=number, query="x", parameters=[], order=list(speeds), seconds=seconds)])
        pairs = question.findings()
    figures = {"finding": finding(entries, pairs), "standings": standings(entries, pairs), "entries": entries}
    settling = Settling(note="", budget_seconds=1, pairs=pairs)
    return Comparison(title="", label=None, warnings=[], settling=settling, **figures)


def test_104_the_answer_the_table_the_chart_and_an_agents_reply_agree():
    luck, seen = random.Random(104), set()
    for comparison in (random_comparison(luck) for _ in range(150)):
        answer, table, *rest = blocks = page_of(comparison).blocks
        rows = {row[1]: dict(zip(table.header, row, strict=True)) for row in table.rows}
        ratios = {name: float(row["ratio"]) for name, row in rows.items()}
        quoted = re.findall(r"(\w) (?:takes )?([\d.]+) times as long", answer.text.replace(", ranked last,", ""))
        assert quoted and all(rows[name]["ratio"] == figure for name, figure in quoted)
        first, *_ = bars = next(each for each in rest if isinstance(each, Panels)).panels[0].bars
        assert {bar.name: round(bar.range[0] / first.range[0], 2) for bar in bars} == ratios
        assert {each["name"]: round(each.get("ratio", 1), 2) for each in brief(comparison)["ranking"]} == ratios
        tables = [table for each in blocks for table in getattr(each, "blocks", [each]) if isinstance(table, Table)]
        assert sum("ratio" in each.header and "platform" in each.header for each in tables) == 1

        leading = [ratios[name] for name, row in rows.items() if row["rank"] == table.rows[0][0]]
        [why] = re.findall("too close|too noisy|too few times", comparison.finding) or ["is fastest"]
        assert why in answer.text and (why == "is fastest") == (len(leading) == 1)
        if why == "is fastest":
            assert min(ratios.values()) == 1
        else:
            assert max(leading) / min(leading) < 1.4 if why == "too close" else max(leading) / min(leading) > 1.25
        seen.add((why, "measured" in table.header))
    assert seen >= {("too close", True), ("too noisy", False), ("too few times", False), ("is fastest", True)}


def test_104_a_comparison_of_method_2_keeps_its_words():
    slow = current_facts(2, slower=6.7)
    slow.samples = [s.model_copy(update={"seconds": s.seconds * 3 ** (s.iteration - 2)}) for s in slow.samples]
    result = comparison_of(run_of(1, "a"), finished(slow, TPCH))
    assert (result.finding, result.checks()[0].passed) == ("too noisy to rank", True)
    earlier = result.model_copy(update={"summary": result.summary.model_copy(update={"finding": "too close to rank"})})
    assert [earlier.model_copy(update={"method_version": n}).checks()[0].passed for n in (2, 3)] == [True, False]


def test_104_two_geometric_means_in_a_reply_have_two_names():
    told = reply(store.read(store.save(store.read(FIXTURES / "format_2.json"))).run.id, [])
    assert "Geometric mean (ms)" not in told.metrics
    assert told.metrics["Geometric mean (ms), worst iteration"] != told.timing.geometric_mean_ms


@pytest.mark.parametrize(
    ("asked", "reported", "python", "words"),
    [
        ({}, {}, None, "are the same"),
        ({"settings": {"threads": "2"}}, {}, None, "are the same"),
        ({}, {"settings": {"threads": "2", "folder": "candidate"}}, None, "are the same"),
        ({}, {}, "/other/python", "different Pythons"),
        ({"settings": {"threads": "1"}}, {"settings": {"threads": "1"}}, None, None),
        ({"settings": {"unreported": "1"}}, {}, None, None),
        ({"connection": "other"}, {}, None, None),
        ({}, {"build": "other"}, None, None),
    ],
)
def test_104_a_regression_check_says_when_both_sides_are_the_same(asked, reported, python, words):
    facts = current_regression()
    base = facts.baseline
    base.request, base.platform = {}, base.platform.model_copy(update={"settings": {"threads": "2"}})
    run, platform = base.run.model_copy(update={"python": python}), base.platform.model_copy(update=reported)
    facts.candidate = replace(base, request=asked, platform=platform, run=run)
    result = check_of({"Q1": 1, "Q6": 1}, facts=facts)
    assert (result.finding, ci.summary(result, strict=True).status) == ("no change", "passed")
    assert [words in each for each in result.warnings if "Both sides" in each] == [True] * bool(words)
    assert ("are the same" in page_of(result).blocks[0].text) == (words == "are the same")


def test_104_a_run_passes_no_gate_against_itself_however_it_is_named(tmp_path):
    file = store.save(run := run_of(1, "a"), as_latest=True)
    (tmp_path / "baseline.json").write_text(file.read_text())
    for name in (run.run.id, run.run.id[:-1], "latest", str(tmp_path / "baseline.json")):
        runs = [run, result_or_file(name)]
        assert "compared with itself" in compared(runs).warnings[0]
        with pytest.raises(ClientError, match=r"VALIDATION_CANNOT_GATE.*the same"):
            gated(compared(runs), runs, "10")


def test_an_imported_run_that_has_become_the_latest_passes_no_gate():
    store.save(store.read(FIXTURES / "format_2.json"), as_latest=True)
    refused = cli_json("compare", FIXTURES / "format_2.json", "latest", "--fail-if-slower", 10, exit_code=2)
    assert "was imported" in refused["error"]["message"]

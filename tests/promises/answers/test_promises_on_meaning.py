"""A query means what it means on its own engine."""

import random

import pytest
from helpers import assert_rejected, cli, faulty, run_check
from sqlglot import exp, parse_one

from benchgate.contracts.errors import PlatformError
from benchgate.contracts.workload import Folder
from benchgate.deployments.local import run_benchmark, run_comparison
from benchgate.gates import auditors
from benchgate.platforms.contract import require_installed
from benchgate.platforms.sqlite import SQLite
from benchgate.results import store
from benchgate.results.store import plans
from benchgate.results.verification import verify
from benchgate.workloads.queries import texts

pytestmark = pytest.mark.slow

ROWS = "id,item,n\n" + "".join(f"{i},{['Pen', 'pen', 'ink'][i % 3]},{i * 7 % 11}\n" for i in range(60))
TOTALS = "select item, sum(n) as total from t where n > :least and id < 50 group by item"
# SQLite reads the digits at the start of a text as a number. No other engine does, and no rule imitates it.
ONLY_SQLITE = "select sum(n) + (item || 'x') as total from t where n > :least group by item"


@pytest.fixture
def workload(home, tmp_path, few_databases):
    def write(dialect, files):
        settings = f'dialect = "{dialect}"\n[parameters]\nleast = [1, 2, 3, 4, 5, 6]\n' + files.pop("settings", "")
        for name, text in {"t.csv": ROWS, "workload.toml": settings, **files}.items():
            (tmp_path / "w" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "w" / name).write_text(text)
        return {"benchmark": Folder(tmp_path / "w"), "seed": 7}

    return write


@pytest.fixture
def mistranslate(monkeypatch):
    """Every engine but the source engine then gets the same wrong query."""

    def plant(fault):
        def translate(statement, query, dialect, *more):
            return fault(parse_one(right(statement, query, dialect, *more), dialect)).sql(dialect)

        monkeypatch.setattr(texts, "translate", translate)
        texts._sent.cache_clear()

    right = texts.translate
    yield plant
    texts._sent.cache_clear()


def swap(kind, change):
    return lambda tree: tree.transform(lambda node: change(node) if isinstance(node, kind) else node)


FAULTS = [
    swap(exp.GT, lambda node: exp.GTE(**node.args)),
    swap(exp.LT, lambda node: exp.LTE(**node.args)),
    swap(exp.And, lambda node: exp.Or(**node.args)),
    swap(exp.And, lambda node: node.left),
    swap(exp.Sum, lambda node: exp.Max(**node.args)),
    swap(exp.Sum, lambda node: exp.Sum(this=exp.Distinct(expressions=[node.this]))),
]
PLANTED = random.Random(26).sample([(f, p) for f in range(len(FAULTS)) for p in ("duckdb", "polars", "sqlite")], 6)


@pytest.mark.parametrize(("fault", "platform"), PLANTED)
def test_110_a_fault_that_every_translation_shares_is_never_qualified(workload, mistranslate, fault, platform):
    mistranslate(FAULTS[fault])
    result = run_benchmark(workload("sqlite", {"q.sql": TOTALS}) | {"platform": platform})
    if platform == "sqlite":
        assert (result.status, result.summary.queries.audited) == ("trial", 0), result.error
    else:
        assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
        assert "measure" not in result.phases


def test_110_a_right_translation_qualifies_and_the_source_engine_is_asked_once(workload, monkeypatch):
    request, started, start = workload("sqlite", {"q.sql": TOTALS}), [], auditors.Auditors._up_to_date
    monkeypatch.setattr(auditors.Auditors, "_up_to_date", lambda *a: started.append(a[1]) or start(*a))
    first = run_benchmark(request)
    assert (first.status, "sqlite" in started) == ("qualified", True), first.error
    assert "The source engine, sqlite 3." in first.verdicts[1].text
    started.clear()
    second = run_benchmark(request | {"seed": 1000, "warmup": 0})
    assert (second.status, "sqlite" in started) == ("qualified", False)
    assert verify(store.path_of(second)).verified


def test_111_the_source_engine_is_not_outvoted_and_a_file_settles_the_dispute(workload, mistranslate):
    mistranslate(FAULTS[0])
    request = workload("duckdb", {"queries/q.sql": TOTALS})
    result = run_benchmark(request)
    [warning] = [each for each in result.warnings if "unconfirmed" in each]
    assert (result.status, "instead of" in warning, "queries/q.polars.sql" in warning) == ("trial", True, True)
    shown = cli("show", result.run.id, "--plan", "q").stdout
    assert TOTALS.partition(":least")[0] in shown and ">=" in shown
    assert run_benchmark(workload("duckdb", {"queries/q.polars.sql": TOTALS})).status == "qualified"


def test_111_another_build_of_the_source_engine_is_wrong_if_the_installed_one_differs_too(workload):
    result = run_benchmark(workload("duckdb", {"Q1.sql": TOTALS}) | faulty("loses_a_group"))
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert (result.error.details["blamed"], "installed build" in result.error.message) == ("engine", True)


def test_112_a_wrong_translation_or_replacement_is_not_blamed_on_the_engine(workload, mistranslate, monkeypatch):
    mistranslate(FAULTS[0])
    monkeypatch.setattr(texts, "differences", lambda *_: ["a comparison"])
    files = {"queries/q.sql": TOTALS, "queries/own.sql": TOTALS, "queries/own.duckdb.sql": TOTALS.replace("50", "40")}
    request = workload("sqlite", files)
    checked = run_check(request)
    assert {each.query: each.status for each in checked.summary.per_query} == {"q": "unsupported", "own": "unsupported"}
    error = (result := run_benchmark(request | {"queries": ["q"]})).error
    assert (error.details["blamed"], "queries/q.duckdb.sql" in error.action) == ("translation", True)
    assert ">=" in plans.all_wrong(result.run.id)["q"]["sql"] and ">=" in cli("show", result.run.id).stdout
    assert ">=" not in store.path_of(result).read_text()


def test_112_a_faulty_build_is_blamed_although_its_query_was_translated(workload, monkeypatch):
    monkeypatch.setattr(texts, "differences", lambda *_: ["a comparison"])
    checked = run_check(workload("sqlite", {"Q1.sql": TOTALS}) | faulty("loses_a_group"))
    assert [each.status for each in checked.summary.per_query] == ["wrong"]


@pytest.mark.parametrize(
    ("platform", "sql"),
    [
        ("datafusion", "select id from t where n not in (select nullif(n, 3) from t where id < 5) or id = 1"),
        ("clickhouse", "select avg(n + 9000000000000000000) from t"),
    ],
)
def test_112_an_engines_real_fault_is_laid_at_its_door(workload, platform, sql):
    """DataFusion 55 forgets the NULL under an OR, and ClickHouse adds up 64-bit integers in 64 bits."""
    require_installed(platform)
    [outcome] = run_check(workload("duckdb", {"q.sql": sql}) | {"platform": platform, "seeds": 1}).summary.per_query
    assert outcome.status == "wrong", outcome


def test_112_each_engines_own_message_is_given_if_none_can_run_the_query(workload):
    [outcome] = run_check(workload("sqlite", {"q.sql": ONLY_SQLITE}) | {"platform": "sqlite"}).summary.per_query
    assert outcome.status == "unconfirmed"
    assert "duckdb ended with QUERY_FAILED" in outcome.detail and "VARCHAR" in outcome.detail


def test_113_without_the_source_engine_only_an_answer_or_an_auditor_speaks_for_a_query(workload, monkeypatch):
    def missing(*_):
        raise PlatformError("PLATFORM_NOT_INSTALLED", "SQLite is missing.", "", "Run: apt install sqlite3")

    monkeypatch.setattr(SQLite, "check_installed", missing)
    count = "select count(*) as n from t where n > :least"
    request = workload("sqlite", {"q.sql": count})
    alone = run_benchmark(request)
    assert (alone.status, alone.summary.queries.audited) == ("trial", 0)
    assert any("apt install sqlite3" in each for each in alone.warnings)
    named = run_benchmark(request | {"auditor": "polars"})
    assert (named.status, "the auditor polars vouched" in named.verdicts[1].text) == ("qualified", True)
    answer = sum(i * 7 % 11 > 3 for i in range(60))
    stated = {"settings": "[answers]\nq = { least = 3 }", "answers/q.csv": f"n\n{answer}\n"}
    assert run_benchmark(workload("sqlite", stated)).status == "qualified"


def test_114_a_stated_answer_overrules_the_source_engine(workload, mistranslate):
    mistranslate(FAULTS[0])  # stands for a source engine that all others contradict
    answer = sum(i * 7 % 11 >= 3 for i in range(60))
    files = {"q.sql": "select count(*) as n from t where n > :least", "answers/q.csv": f"n\n{answer}\n"}
    request = workload("sqlite", files | {"settings": "[answers]\nq = { least = 3 }"})
    assert run_benchmark(request).status == "qualified"
    on_source = run_benchmark(request | {"platform": "sqlite"})
    assert_rejected(on_source, "BENCHMARK_VALIDATION_FAILED")
    assert on_source.error.details["blamed"] == "answers"


def test_115_a_comparison_that_keeps_going_ranks_on_what_all_get_right(workload):
    files = {
        "queries/good.sql": TOTALS,
        "queries/bad.sql": TOTALS,
        "queries/bad.polars.sql": TOTALS.replace("50", "40"),
    }
    asked = {"platforms": ["duckdb", "polars"], "keep_going": True, "budget": 5}
    result = run_comparison(workload("sqlite", files) | asked)
    summary = result.summary
    assert (result.status, result.is_negative, summary.failed) == ("trial", True, []), result.error
    assert [list(entry.milliseconds) for entry in summary.entries] == [["good"], ["good"]]
    assert {name: list(own) for name, own in summary.failed_queries.items()} == {"polars": ["bad"]}
    assert "discarded" not in (summary.settling.note if summary.settling else "")
    assert verify(store.path_of(result)).verified
    shown = cli("show", result.run.id).stdout
    assert shown.index("bad") < shown.index("geometric mean")

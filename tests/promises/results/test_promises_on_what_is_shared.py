"""Promises 91 and 92. Each test plants the word `canary` in what a user gives, and looks for it in what can leave."""

import hashlib
import json
from zipfile import ZipFile

import pytest
from helpers import cli, cli_json, of_flow_run, prefect_http, run_check
from hypothesis import given
from hypothesis import strategies as st
from other_homes import at
from stored_results import FIXTURES, stored
from user_data import write

from benchgate.contracts.errors import BenchgateError, ClientError
from benchgate.contracts.evidence import RegisteredInfo, WorkloadInfo
from benchgate.contracts.redaction import shared_statement, without_sql
from benchgate.contracts.workload import Folder, Query
from benchgate.deployments.local import run_regression
from benchgate.interfaces.operations import stored_runs
from benchgate.platforms.clickhouse import ClickHouse
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import find_outline
from benchgate.reports.dashboard.build import build
from benchgate.reports.pages import page_of
from benchgate.reports.render.junit import junit
from benchgate.reports.render.reports import report
from benchgate.results import store
from benchgate.results.sharing.exporting import export_bundle
from benchgate.results.sharing.importing import import_bundles
from benchgate.results.store import plans
from benchgate.results.verification import verify
from benchgate.storage.names import plugins, registered_platforms
from benchgate.storage.names.registered_platforms import Registration


def unpacked(bundle):
    with ZipFile(bundle) as archive:
        return "\n".join(archive.read(name).decode() for name in archive.namelist())


def all_that_leaves(folder, *more):
    """Every stored result's reports, its bundle and its Prefect records, the dashboard, and the reports on `more`."""
    results = [store.read(path) for path in store.stored()]
    texts = [report(each, kind) for each in (*results, *more) for kind in ("html", "md", "csv")]
    texts += [junit(each) for each in results if each.kind == "check"]
    export_bundle(store.stored(), folder / "all.zip")
    build(folder / "site")
    texts += [file.read_text() for file in (folder / "site").rglob("*") if file.suffix in (".html", ".js", ".json")]
    return "\n".join([*texts, unpacked(folder / "all.zip")])


def in_prefect(*results):
    with prefect_http() as api:
        ids = [each.run.flow_run_id for each in results]
        records = [of_flow_run(api, kind, each) for each in ids for kind in ("artifacts", "task_runs", "flow_runs")]
        logs = api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": ids}}}).raise_for_status()
    assert all(records)
    return json.dumps([records, logs.json()])


def assert_no_canary(text):
    where = text.lower().find("canary")
    assert where < 0, text[max(0, where - 200) : where + 100]


def started(registration, folder):
    setup = Setup(folder / "engine", registration.settings, **registration.for_setup())
    return Worker(plugins.target(registration.base, registration), setup, folder / "log", 120)


@pytest.mark.parametrize(
    "sql",
    [
        "pragma key = 'canary'",
        'pragma key = "canary"',
        "pragma key = canary",
        "pragma key(canary)",
        "pragma key = 73914628",
        "set variable code = '73914628'",
        "set variable v = $tag$canary$tag$",
        "set variable v = E'it\\'s a canary'",
        "set threads = 2 /* canary */",
        "set /* canary */ threads = 2",
        "set threads = 2, label = `canary`",
        "set spark.hadoop.fs.x=canary/and+more",
        "attach 'host=db password=canary' as shop (type postgres)",
        "create or replace secret s (type s3, id canary)",
        "create or replace macro code() as 73914628",
        "canary )( that does not parse",
    ],
)
def test_91_no_way_of_writing_a_literal_is_shared(sql):
    assert_no_canary(shown := shared_statement(sql))
    assert "73914628" not in shown


@given(st.sampled_from(["set a = ", "pragma b(", "select ", "create macro m() as ", "attach "]), st.text(), st.text())
def test_91_whatever_surrounds_a_quoted_value_it_is_not_shared(opening, before, after):
    assert_no_canary(shared_statement(f"{opening}{before}'canary'{after}"))


def test_91_what_is_plainly_harmless_stays_readable():
    sql = ["set threads = 2, jit to off", "SET memory_limit='4GB'", "load httpfs", "pragma enable_object_cache"]
    values = {"OMP_NUM_THREADS": "4", "FAST": "true", "HEAP": "512m", "EMPTY": ""}
    shown = Registration("duckdb", environment=values, native_settings=values, startup_sql=sql).recorded()
    assert (shown["environment"], shown["native_settings"], shown["startup_sql"]) == (values, values, sql)
    assert shared_statement("create or replace macro twice(x) as 2 * x").startswith("create or replace macro twice ***")


def test_91_equal_values_are_alike_and_no_guess_can_be_tested_without_the_key(tmp_path):
    def shown(value):
        own = Registration("duckdb", environment={"A": value}, startup_sql=[f"pragma x = '{value}'"]).recorded()
        return [own["environment"]["A"], own["startup_sql"][0], own["digest"]]

    first = shown("one")
    with at(tmp_path / "another home"):
        elsewhere = shown("one")
    assert first == shown("one")
    assert all(len(set(texts)) == 3 for texts in zip(first, shown("two"), elsewhere, strict=True))


def test_91_an_earlier_releases_registration_keeps_its_series_and_hides_its_values(empty_home):
    given = {"base": "duckdb", "environment": {"MODE": "canary"}}
    write(empty_home, {"platforms/old.json": json.dumps(given)})
    shown = registered_platforms.read("old").recorded()
    assert shown["digest"] == hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()[:12]
    assert_no_canary(json.dumps(shown))


@pytest.mark.parametrize(
    "given",
    [
        {"startup_sql": [f"select '{'canary' * 30}' oops oops, '{'canary' * 30}'"]},  # the echo is cut at both ends
        {"startup_sql": ["select CANARY_1"]},
        {"startup_sql": ["attach '/no/such/folder/canary.db' as x"]},
        {"native_settings": {"default_order": "Canary1"}},
    ],
)
def test_91_an_engines_error_does_not_echo_a_value(given, tmp_path):
    with pytest.raises(BenchgateError) as failed:
        started(Registration("duckdb", **given), tmp_path)
    assert failed.value.code in ("STARTUP_SQL_FAILED", "ENGINE_FAILED")
    assert_no_canary(json.dumps(failed.value.as_dict()) + (tmp_path / "log").read_text())


def test_91_a_value_does_not_come_back_in_a_setting_or_a_plan(tmp_path):
    sql = ["set disabled_optimizers = 'JOIN_ORDER'", "set variable v = 'canary'", "set threads = 1"]
    with started(Registration("duckdb", startup_sql=sql), tmp_path) as worker:
        query = Query("q", (), ("select * from range(9) where range::varchar > getvariable('v')",))
        plan = worker.explain([query])["q"]
        assert "***" in plan
        assert_no_canary(plan)
        assert worker.info.settings["disabled_optimizers"] == "***"
        assert worker.info.settings["threads"] == "1"


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Binder Error: no column nam\nLINE 1: select nam from people where email = 'canary@x.org'", "no column nam"),
        ("Unknown identifier `nam`. In scope SELECT nam FROM people WHERE email = 'canary@x.org'.", "identifier `nam`"),
        ("syntax error near 'from people where email = 'cana' at line 1", "syntax error near"),
        ('invalid input syntax for type integer: "canary@x.org"', "invalid input syntax for type integer"),
    ],
)
def test_92_an_engines_message_keeps_its_reason_and_loses_the_sql(said, kept):
    shown = without_sql(said, ["select nam from people where email = 'canary@x.org'"], "postgres")
    assert kept in shown and "people" not in shown.lower() and "cana" not in shown


PEOPLE = "id,email\n" + "".join(f"{n},user{n}@example.org\n" for n in range(50))
QUERIES = {
    "find.sql": "select count(*) filter (where email <> 'canary@a.org'), max(id) from people -- canary\n"
    "where email > 'user2@canary'",
    "fails.sql": "select sum(id) as n from people where cast(email as integer) = 1 or email = 'canary@c.org'",
}


@pytest.mark.prefect
def test_91_92_nothing_planted_leaves_in_any_kind_of_output(any_run, tmp_path):
    folder = write(tmp_path / "shop", {"people.csv": PEOPLE, **QUERIES})
    added = ["--env", "PG_DSN=host=db password=canary1", "--env", "JAVA_TOOL_OPTIONS=-Dx.secret.key=canary2"]
    added += ["--set", "custom_user_agent=canary3", "--sql", "set variable v = 'canary4'"]
    listed = cli("platform", "add", "mine", "--from", "duckdb", *added).stdout + cli("platform", "list").stdout
    assert listed.count("PG_DSN") == 2
    workload = {"benchmark": folder, "scale_factor": 1}
    timed = [any_run(**workload, platform="mine", keep_going=True), any_run(**workload, queries=["find"])]
    checked = run_check({**workload, "platform": "mine", "seeds": 1})
    assert [each.query for each in timed[0].failed_queries] == checked.summary.new_failures == ["fails"]
    assert "Could not convert" in timed[0].failed_queries[0].error.message

    assert_no_canary(listed + all_that_leaves(tmp_path, stored_runs.compared(timed)) + in_prefect(*timed, checked))
    assert "user2@canary" in str(stored_runs.query_plan(timed[0], "find"))
    cli_json("export", timed[0].run.id, "--plans", "--out", tmp_path / "asked.zip")
    assert "user2@canary" in unpacked(tmp_path / "asked.zip") and "canary4" not in unpacked(tmp_path / "asked.zip")


def test_92_a_query_that_cannot_be_translated_is_not_quoted(tmp_path):
    sql = "select log(length('canary'), id + 1) from people"
    folder = write(tmp_path / "shop", {"people.csv": PEOPLE, "find.sql": sql})
    with pytest.raises(ClientError, match="Unsupported logarithm with base") as refused:
        find_outline(Folder(folder)).load().check_engine(ClickHouse, ["find"])
    assert_no_canary(str(refused.value))


@pytest.mark.prefect
def test_92_a_wrong_answer_names_no_column_by_its_sql(any_run, tmp_path):
    folder = write(
        tmp_path / "shop", {"people.csv": PEOPLE, "find.sql": "select sum(id) + length('canary') from people"}
    )
    write(folder, {"queries/find.sqlite.sql": "select sum(id) from people"})
    result = any_run(benchmark=folder, scale_factor=1, platform="sqlite")
    assert result.error.code == "REWRITE_CHANGES_ANSWER"
    assert_no_canary(all_that_leaves(tmp_path) + in_prefect(result))


@pytest.mark.prefect
@pytest.mark.slow
def test_92_a_regression_check_keeps_a_workloads_plans_at_home(home, tmp_path):
    folder = write(tmp_path / "shop", {"people.csv": PEOPLE, "find.sql": QUERIES["find.sql"]})
    result = run_regression({"benchmark": folder, "baseline": "duckdb", "candidate": "faulty:fault=slow_to_prepare"})
    assert result.finding == "slower" and "The plans are the same." in report(result, "md")
    assert_no_canary(all_that_leaves(tmp_path) + in_prefect(result))
    assert str(stored_runs.query_plan(result, "find")).count("user2@canary") == 2


def old_regression():
    """As method version 2 stored one of a workload. It is rejected, so that `verify` asks no more of it."""
    old = store.read(FIXTURES / "format_2_regression.json")
    workload = WorkloadInfo(identity=None, definition="", dialect="duckdb", queries={"Q6": []}, parameters={})
    echo = "Q6 failed: Binder Error: no column\nLINE 1: select x where email = 'canary'"
    error = {"code": "QUERY_FAILED", "category": "EXECUTION", "message": echo}
    document = old.model_dump() | {"status": "rejected", "summary": None, "pairs": []}
    document["error"] = error | {"likely_cause": "", "action": "", "details": {}}
    document["plans"] = {"Q6": {"baseline": "scan where 'canary'", "candidate": "seek where 'canary'"}}
    document["benchmark"]["workload"] = workload.model_dump()
    return type(old).model_validate(document).signed()


def test_91_92_what_an_earlier_release_stored_is_withheld_from_reports_and_bundles(tmp_path):
    own = Registration("duckdb", environment={"DSN": "pw=canary"}, startup_sql=["pragma x = 'canary'"])
    in_the_clear = RegisteredInfo(**own.recorded() | {"environment": own.environment, "startup_sql": own.startup_sql})
    files = [stored(number, platform={"registered": in_the_clear}) for number in (1, 2)]
    files.append(store.save(old_regression()))
    assert all("canary" in file.read_text() for file in files)

    assert_no_canary(left := all_that_leaves(tmp_path, stored_runs.compared(list(map(store.read, files[:2])))))
    assert "The plans differ." in left and "Binder Error: no column" in left
    assert not any(run.new for run in import_bundles([tmp_path / "all.zip"], page_of).runs)
    with at(tmp_path / "another home"):
        import_bundles([tmp_path / "all.zip"], page_of)
        assert [verify(file).verified for file in store.stored()] == [True] * 3
        with pytest.raises(ClientError, match="--plans"):
            export_bundle(files[2:], tmp_path / "passed on.zip")


def test_92_the_plans_of_a_public_benchmark_stay_in_its_comparison():
    runs = [store.read(stored(number)) for number in (1, 2)]
    plans.keep(runs[0].run.id, {"Q6": "scan lineitem"})
    assert "scan lineitem" in report(stored_runs.compared(runs), "html")

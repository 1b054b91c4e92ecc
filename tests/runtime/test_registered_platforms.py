"""`platform add`: what reaches the engine, what a result keeps, and that no gate gives way."""

import json
import os
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import assert_rejected, cli, cli_json

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.request import RunRequest
from benchgate.contracts.workload import Query
from benchgate.gates.load.startup_sql import check_startup_sql
from benchgate.interfaces.operations import catalog
from benchgate.interfaces.operations import platform_add as registering
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.results.history.series import history
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.runtime.plans.comparison import plan_comparison
from benchgate.runtime.request_parsing import with_choices
from benchgate.storage.names import plugins, registered_platforms
from benchgate.storage.names.registered_platforms import PLATFORMS, Registration, keyed_digest

Q6 = {"queries": "6", "phases": "power"}


def made(platform="duckdb", **given):
    nothing = {"settings": {}, "sql": (), "python": None, "jars": (), "environment": {}, "secrets": {}}
    return registering.registration_from(platform, **nothing | {"connection": None} | given)


def register(name, platform="duckdb", **given):
    registered_platforms.write(name, made(platform, **given))


@pytest.mark.slow
def test_a_registered_platform_runs_and_its_result_records_all_but_the_secrets(run, home, tmp_path):
    (file := tmp_path / "start.sql").write_text("-- a; b\nset prefer_range_joins = true;\n", encoding="utf-16")
    words = ["--from", "duckdb:threads=1", "--set", "perfect_ht_threshold=9", "--sql-file", file, "--secret", "OWN"]
    words += ["--sql", "set variable my_password = 'hunter2-sql'", "--env", "A=b", "--env", "MY_TOKEN=hunter2-env"]
    added = cli_json("platform", "add", "Mine", *words, env=os.environ | {"OWN": "hunter2-own"})
    assert (home / "platforms" / "mine.json").stat().st_mode & 0o077 == 0

    result = run(platform="MINE", **Q6)
    assert (result.status, result.platform.name, result.platform.settings["threads"]) == ("trial", "mine", "1")
    assert "duckdb" not in result.phases["audit"].evidence["against"]
    assert not result.phases["load"].evidence["reused"] and not result.platform.local_build
    recorded = result.platform.registered
    assert {"name": "mine", **recorded.model_dump()} == added
    password = keyed_digest("'hunter2-sql'")
    assert recorded.startup_sql == ["set prefer_range_joins = true", f"set variable my_password = {password}"]
    assert recorded.environment == {"A": keyed_digest("b"), "MY_TOKEN": keyed_digest("hunter2-env"), "OWN": "***"}
    assert "hunter2" not in json.dumps(result.document()) + cli("platform", "list").stdout
    assert cli_json("platform", "remove", "mine") == {"removed": "mine"}
    assert all(each.passed for each in result.checks())


@pytest.mark.slow
def test_other_contents_get_another_database_and_series_and_so_does_a_local_build(run):
    def reused():
        return run(platform="mine", **Q6).phases["load"].evidence["reused"]

    register("mine", settings={"perfect_ht_threshold": "9"})
    assert [reused(), reused()] == [False, True]
    register("mine", settings={"perfect_ht_threshold": "10"})
    assert not reused()
    register("mine", python=sys.executable)
    assert not reused()
    found = [(each.total, each.key.get("local_build")) for each in history(10).series]
    assert found == [(1, True), (1, None), (2, None)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("create or replace macro sum(x) as max(x)", "LOAD_VERIFICATION_FAILED"),
        pytest.param("set default_order = 'desc'", "BENCHMARK_VALIDATION_FAILED", marks=pytest.mark.exhaustive),
        ("create or replace macro quick() as 'from LineItem'", "VALIDATION_INVALID_PLATFORM"),
    ],
)
def test_start_up_sql_is_no_way_round_a_gate(run, sql, code):
    register("mine", sql=[sql])
    assert_rejected(run(platform="mine", queries="1", phases="power"), code)


def test_start_up_sql_may_use_a_word_that_is_also_a_table():
    tables = make_plan({}).benchmark.tables
    check_startup_sql("mine", ["create or replace secret (type s3, region 'x')", "set s3_region = 'part'"], tables)
    for sql in ('create index i on "orders" (o_custkey)', "set variable n = (select count(*) from orders)"):
        with pytest.raises(BenchgateError, match="names the table orders"):
            check_startup_sql("mine", [sql], tables)


@pytest.mark.parametrize(
    ("platform", "given", "ask"),
    [
        (
            "duckdb",
            {"settings": {"perfect_ht_threshold": "7"}, "sql": ["set variable v = 8"]},
            "select current_setting('perfect_ht_threshold'), getvariable('v')",
        ),
        pytest.param(
            "datafusion",
            {"settings": {"datafusion.optimizer.max_passes": "7"}, "sql": ["set datafusion.execution.batch_size = 8"]},
            "select max(value) filter (where name like '%max_passes'), max(value) filter (where name = "
            "'datafusion.execution.batch_size') from information_schema.df_settings",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "clickhouse",
            {"settings": {"max_block_size": "7"}, "sql": ["set max_insert_threads = 8, max_query_size = 99999"]},
            "select getSetting('max_block_size') a, getSetting('max_insert_threads') b",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "postgresql",
            {"settings": {"max_connections": "7"}, "sql": ["set geqo_threshold = 8; do $$ begin null; end $$"]},
            "select current_setting('max_connections') a, current_setting('geqo_threshold') b",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_any_setting_and_start_up_sql_reach_the_sessions_that_run_queries(platform, given, ask, tmp_path):
    skip_unless_installed(platform)
    with started(made(platform, **given), tmp_path) as worker:
        assert values(worker, ask) == ["7", "8"]


@pytest.mark.exhaustive
def test_spark_gets_its_jars_variables_and_static_settings(tmp_path):
    skip_unless_installed("spark")
    zipfile.ZipFile(jar := tmp_path / "mine.jar", "w").close()
    settings, sql = {"spark.sql.codegen.cache.maxEntries": "7"}, ["set spark.sql.shuffle.partitions = 8"]
    own = made("spark", settings=settings, sql=sql, jars=[jar], environment={"SPARK_MINE": "9"})
    with started(own, tmp_path) as worker:
        assert values(worker, "set spark.sql.codegen.cache.maxEntries")[1] == "7"
        assert worker.info.settings["shuffle_partitions"] == "8"
        system = "select java_method('java.lang.System', 'getenv', 'SPARK_MINE') a, java_method('java.lang.System', "
        variable, class_path = values(worker, system + "'getProperty', 'java.class.path') b")
        assert variable == "9" and str(jar) in class_path


def skip_unless_installed(platform):
    if not next(each for each in catalog.platforms().platforms if each.name == platform).available:
        pytest.skip(f"{platform} is not installed")


def started(registration, folder):
    setup = Setup(folder / "engine", registration.settings, **registration.for_setup())
    return Worker(plugins.find("platform", registration.base).value, setup, folder / "log", 120)


def values(worker, sql):
    return [str(column[0]) for column in worker.answer(Query("ask", (), (sql,)))[0].columns]


def test_a_variable_reaches_the_engine_and_a_secret_stays_out_of_its_error_and_log(tmp_path):
    with started(made("polars", environment={"POLARS_MAX_THREADS": "3"}), tmp_path) as worker:
        assert worker.info.settings["threads"] == "3"
    with pytest.raises(BenchgateError) as failed:
        started(made(sql=["set no_such_password = 'hunter2' oops"]), tmp_path)
    assert failed.value.code == "STARTUP_SQL_FAILED" and "***" in failed.value.message
    assert "hunter2" not in failed.value.message + (tmp_path / "log").read_text()


def test_the_digest_follows_the_contents_but_not_a_declared_secret():
    def digest(**given):
        return Registration("duckdb", **given).digest

    assert digest(secret_environment={"A": "first"}) == digest(secret_environment={"A": "second"}) != digest()
    assert digest(native_settings={"token_count": "1"}) != digest(native_settings={"token_count": "2"})


@pytest.mark.parametrize("role", ["platform", "auditor"])
def test_a_build_of_ones_own_needs_no_installed_package_in_either_role(role, monkeypatch, tmp_path):
    register("plain", "clickhouse")
    register("own", "clickhouse", environment={"PYTHONPATH": str(tmp_path)})
    monkeypatch.setattr(plugins.load("platform", "clickhouse"), "packages_needed", lambda url: ("absent",))
    make_plan({role: "own", "scale_factor": 0.01}).check_runnable()
    with pytest.raises(BenchgateError, match="PLATFORM_NOT_INSTALLED: ClickHouse needs the Python package absent"):
        make_plan({role: "plain", "scale_factor": 0.01}).check_runnable()


def test_the_name_works_wherever_a_platform_does():
    register("old", "duckdb@1.5.6:threads=1,memory_limit=1GB")
    register("newer", "old", sql=["set prefer_range_joins = true"])
    first, second = plan_comparison({"platforms": "duckdb:threads=2,newer:threads=2"}).runs
    assert (first.registration, second.request.platform_version) == (None, "1.5.6")
    assert second.settings == {"threads": "2", "memory_limit": "1gb"}
    assert "old" in with_choices(RunRequest.model_json_schema())["properties"]["platform"]["enum"]
    assert {each.name: each.made_from for each in catalog.platforms().platforms}["newer"] == "duckdb"
    with pytest.raises(BenchgateError, match="registered with the version"):
        make_plan({"platform": "old@1.5.5"})
    with pytest.raises(BenchgateError, match="UNKNOWN_SETTING"):
        make_plan({"platform": "old:temp_directory=x"})


@pytest.mark.parametrize(
    ("platform", "given", "code"),
    [
        ("polars", {"settings": {"anything": "1"}}, "VALIDATION_INVALID_SETTINGS"),
        ("duckdb", {"settings": {"threads": "many"}}, "VALIDATION_INVALID_SETTINGS"),
        ("duckdb", {"jars": [Path(__file__)]}, "VALIDATION_INVALID_JAR"),
        ("duckdb", {"sql": ["select 'open"]}, "VALIDATION_INVALID_SQL"),
        ("duckdb", {"environment": {"A B": "c"}}, "VALIDATION_INVALID_ENVIRONMENT"),
        ("duckdb@1.5.6", {"python": sys.executable}, "VALIDATION_INVALID_PYTHON"),
        ("duckdb", {"sql": ["create macro once() as 1"]}, "STARTUP_SQL_FAILED"),
        ("duckdb", {"settings": {"no_such_setting": "1"}}, "ENGINE_FAILED"),
    ],
)
def test_what_cannot_work_is_refused_when_it_is_added(platform, given, code):
    with pytest.raises(BenchgateError) as refused:
        registering.try_on_engine(made(platform, **given))
    assert refused.value.code == code


def test_a_name_must_be_new_and_a_damaged_file_spoils_no_other_platform(empty_home):
    register("mine")
    PLATFORMS.check_new("mine", replace=True)
    for name, replacing in (("mine", False), ("duck-db", True), ("../x", False)):
        with pytest.raises(BenchgateError, match="NAME"):
            PLATFORMS.check_new(name, replace=replacing)
    (empty_home / "platforms" / "mine.json").write_text("[")
    listed = {each.name: each.available for each in catalog.platforms().platforms}
    assert (listed["duckdb"], listed["mine"]) == (True, False)

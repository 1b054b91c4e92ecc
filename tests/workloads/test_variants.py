"""How a change is read and planned."""

import pytest
from helpers import cli_json
from user_data import write

from benchgate.contracts.errors import ClientError
from benchgate.contracts.workload import Folder
from benchgate.reference.outline import Change
from benchgate.runtime.plans.answer_check import plan_check
from benchgate.runtime.plans.comparison import plan_comparison
from benchgate.runtime.plans.try_variant import plan_try

FILES = {
    "t.csv": "a,b\n1,2\n3,4\n",
    "workload.toml": "[parameters]\nn = [1, 2]",
    "low.sql": "select sum(a) from t where b > :n",
    "high.sql": "select max(a) from t where b > :n",
    "variants/good/low.sql": "select sum(a) from t where :n < b",
    "variants/two/variant.toml": "[duckdb]\nthreads = 2",
    "variants/indexed/design/sqlite.sql": "create index by_b on t (b)",
}


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHGATE_HOME", str(tmp_path / "home"))

    def planned(files=None, change=None, **request):
        folder = write(tmp_path / "w", FILES | (files or {}))
        return plan_try({"benchmark": Folder(folder), **request}, change)

    return planned


def test_a_rewrite_times_its_query_and_a_design_or_a_setting_times_all(plan):
    assert [run.queries for run in plan(variant="Good").runs] == [("low",), ("low",)]
    assert plan(variant="good").trial_reasons == []
    assert plan(variant="good", settings={"threads": "1"}).runs[1].queries == ("high", "low")
    assert plan(platform="sqlite:variant=indexed").request.baseline == "sqlite"
    assert plan(platform="sqlite:variant=indexed").runs[1].queries == ("high", "low")


def test_query_prints_the_text_of_a_variant(plan, tmp_path):
    plan(variant="good")
    texts = [
        cli_json("query", tmp_path / "w", "low", "--platform", name)["sql"]
        for name in ("duckdb", "duckdb:variant=good")
    ]
    assert ["< b" in each for each in texts] == [False, True]


def test_the_platforms_settings_are_for_both_sides_and_the_changes_go_on_top(plan):
    for change in ({"variant": "two"}, {"settings": {"threads": "2"}}):
        runs = plan(platform="duckdb:threads=1,memory_limit=1gb", **change).runs
        assert [(run.settings["threads"], run.settings["memory_limit"]) for run in runs] == [("1", "1gb"), ("2", "1gb")]


def test_other_requests_name_a_variant_in_the_platform(plan):
    work = {"benchmark": plan(variant="good").asked.benchmark}
    compared = plan_comparison(work | {"platforms": "duckdb,duckdb:variant=good"})
    assert [run.rewritten for run in compared.runs] == [[], ["low"]]
    assert plan_check(work | {"platform": "duckdb:variant=good"}).run.rewritten == ["low"]


def test_check_blames_a_rewrite_that_changes_the_answer(plan, tmp_path):
    plan({"variants/good/low.sql": "select sum(a) + 1 from t where b > :n"}, variant="good")
    asked = ("--platform", "duckdb:variant=good", "--queries", "low", "--seeds", 1)
    [low] = cli_json("check", tmp_path / "w", *asked, exit_code=1)["summary"]["per_query"]
    assert (low["status"], "Its rewrite changes its answer" in str(low)) == ("unsupported", True)


@pytest.mark.parametrize(
    ("files", "request_", "said"),
    [
        ({}, {}, "Its variants: good, indexed, two. Its queries: high, low"),
        ({}, {"variant": "god"}, "Did you mean good? Choose from: good, indexed, two"),
        ({}, {"variant": "../w"}, "VALIDATION_INVALID_VARIANT"),
        ({}, {"variant": "indexed"}, "changes nothing on duckdb. It is for sqlite"),
        ({}, {"variant": "good", "queries": "high"}, "which the chosen queries leave out"),
        ({}, {"variant": "two", "platform": "duckdb:threads=2"}, "nothing would change"),
        ({}, {"variant": "two", "platform": "duckdb:variant=good"}, "Give it once"),
        ({}, {"rewrite": {"low": "/etc/hostname"}}, "VALIDATION_UNKNOWN_ARGUMENT"),
        ({}, {"benchmark": "tpch", "variant": "good"}, "is a standard benchmark"),
        ({"variants/v/lwo.sql": "select 1"}, {"variant": "v"}, "Choose from: high, low"),
        ({"variants/v/low.sql": "delete from t where b > :n"}, {"variant": "v"}, "WORKLOAD_QUERY_REFUSED"),
        ({"variants/v/low.sql": "select 3 + :n"}, {"variant": "v"}, "its answer needs no table"),
        ({"variants/v/low.sql": "select sum(a) from t"}, {"variant": "v"}, "has other parameters"),
        ({"variants/v/low.sql": "select sum(a) from t where random() < :n"}, {"variant": "v"}, "could confirm"),
        ({"variants/v/variant.toml": "threads = 2"}, {"variant": "v"}, "under its name"),
        ({"variants/v/variant.toml": "[duckbd]\nthreads = 2"}, {"variant": "v"}, "Did you mean duckdb"),
        ({"variants/v/variant.toml": "[duckdb]\nhome_directory = 'x'"}, {"variant": "v"}, "UNKNOWN_SETTING"),
    ],
)
def test_a_change_that_cannot_be_tried_is_refused(plan, files, request_, said):
    with pytest.raises(ClientError) as raised:
        plan(files, **request_)
    assert said in str(raised.value)


def test_a_file_that_the_workload_itself_reads_is_no_change(plan, tmp_path):
    files = {"indexes.sql": "create index by_b on t (b)", "new.sql": FILES["variants/good/low.sql"]}
    for change in (Change(design=tmp_path / "w/indexes.sql"), Change(rewrites=[("low", tmp_path / "w/new.sql")])):
        with pytest.raises(ClientError, match="out of the folder"):
            plan(files, change)

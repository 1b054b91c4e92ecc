"""One way to write a platform, a choice of queries and a label, wherever they are accepted."""

import shlex
from dataclasses import replace

import pytest

from benchgate.contracts.answer_check import CheckRequest
from benchgate.contracts.errors import ClientError
from benchgate.contracts.request import QueryRequest
from benchgate.deployments.schedule import read_suites
from benchgate.interfaces.operations import catalog
from benchgate.reference.outline import find_outline
from benchgate.results.commands import command
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.runtime.plans.comparison import plan_comparison
from benchgate.runtime.plans.regression import plan_regression
from benchgate.runtime.request_parsing import parse


@pytest.mark.parametrize("gap", [",", " ", ", ", "\n", " \r\n"])
def test_a_list_is_typed_with_commas_or_spaces_or_one_item_to_a_line(gap):
    platforms = ["duckdb:threads=1,disabled_optimizers=join_order,top_n", "polars", "sqlite"]
    asked = plan_comparison({"platforms": gap.join(platforms), "queries": gap.join(["1 - 3", "q6"])}).request
    assert (asked.platforms, asked.queries) == (platforms, ["1-3", "Q6"])
    assert plan_comparison({"platforms": gap.join(platforms[1:])}).request.platforms == platforms[1:]
    settings = make_plan({"settings": gap.join(["memory_limit = 1 GB", "threads=1"])}).request.settings
    assert settings == {"memory_limit": "1gb", "threads": "1"}
    if gap.strip(" "):
        assert parse(CheckRequest, {"known": gap.join(["Q1", "Q6 wrong"])}).known == ["Q1", "Q6 wrong"]


def test_a_platform_carries_its_version_settings_and_connection(tmp_path):
    spec = "DuckDB@1.5.6:Threads=1,disabled_optimizers=join_order,top_n"
    asked = catalog.plan({"platform": spec, "settings": {"memory_limit": "1 GB", "threads": 1}}).request
    assert (asked["platform"], asked["platform_version"]) == ("duckdb", "1.5.6")
    assert asked["settings"] == {"threads": "1", "disabled_optimizers": "join_order,top_n", "memory_limit": "1gb"}
    assert make_plan({"platform": "postgresql:connection=Mine"}).request.connection == "mine"
    assert parse(QueryRequest, {"query": "6", "platform": spec}).platform == "duckdb"
    (file := tmp_path / "schedule.toml").write_text(
        '[[suite]]\nname = "a"\ncron = "0 2 * * *"\nscale = 0.01\nplatform = "duckdb:threads=1"\nqueries = "1-3"'
    )
    assert read_suites(file)[0].request.run.settings == {"threads": "1"}


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"platform": "duckdb:threads=1", "settings": {"threads": 2}}, "INVALID_SETTINGS"),
        ({"platform": "duckdb@1.5.6", "platform_version": "1.5.5"}, "INVALID_PLATFORM_VERSION"),
        ({"platform": "postgresql:connection=a", "connection": "b"}, "INVALID_CONNECTION"),
        ({"platform": "duckdb:threads"}, "INVALID_SETTINGS"),
        ({"platform": "duckdb:temp_directory=x"}, "UNKNOWN_SETTING"),
        ({"platform": "postgresql://me:hunter2@db/x"}, "UNKNOWN_PLATFORM"),
        ({"queries": "5-1"}, "INVALID_QUERIES"),
        ({"queries": "20-23"}, "UNKNOWN_QUERY"),
        ({"skip": "23"}, "UNKNOWN_QUERY"),
        ({"queries": "6", "skip": "1-9"}, "INVALID_SKIP"),
        ({"label": "two\nlines"}, "INVALID_LABEL"),
    ],
)
def test_a_contradiction_or_a_mistake_is_refused(given, code):
    with pytest.raises(ClientError) as refused:
        make_plan(given)
    assert refused.value.code == f"VALIDATION_{code}"
    assert "hunter2" not in str(refused.value.as_dict())


def test_ranges_and_skips_choose_queries_in_every_flow():
    work = {"queries": "q1 - Q5, 9", "skip": [2, "3-4"], "label": " fix joins "}
    plans = [
        make_plan(work),
        *plan_comparison({**work, "platforms": "duckdb,polars"}).runs,
        *plan_regression({**work, "baseline": "duckdb", "candidate": "duckdb:threads=1"}).runs,
    ]
    assert {(plan.queries, plan.request.label) for plan in plans} == {(("Q1", "Q5", "Q9"), "fix joins")}
    assert make_plan({"skip": 6}).trial_reasons == ["it runs 21 of the 22 queries"]
    assert make_plan({"benchmark": "ssb", "queries": "1.3-2.2"}).queries == ("Q1.3", "Q2.1", "Q2.2")


def test_an_id_with_a_dash_is_not_taken_for_a_range():
    outline = replace(find_outline("tpch"), queries=("a", "late", "b", "a-b", "top-ten"))
    assert outline.chosen_queries(["a-b"]) == ("a-b",)
    assert outline.chosen_queries(["b-top-ten"]) == ("b", "a-b", "top-ten")


def test_the_stored_command_repeats_the_skips_and_the_label():
    request = make_plan({"skip": "6,13", "label": "-O3; it's fast"}).request
    words = shlex.split(command("run", request.model_dump(mode="json")))
    assert words[words.index("--skip") + 1] == "6,13" and "--label=-O3; it's fast" in words

"""Row 109: one query that benchgate cannot handle gets a status, and the others go on."""

import pytest
from helpers import cli_json

from benchgate.contracts.errors import ClientError
from benchgate.deployments.local import run_benchmark
from benchgate.runtime.plans.benchmark import make_plan

ODD = {
    "random": "select g, rand() from t",
    "any_rows": "select sum(id) from (select id from t limit 1)",
    "unreadable": "select id form t where (",
    "settings": "select count() from t settings max_threads = 1",
    "table_function": "select count() from numbers(3)",
    "no_table": "select count() from missing",
    "no_column": "select missing from t",
    "undeclared": "select id from t where g = :g",
    "open_quote": "select 'open from t",
}


@pytest.fixture
def folder(tmp_path):
    queries = {"fine": "select g, id from t order by g, id limit 1 by g", **ODD}
    (place := tmp_path / "w").mkdir()
    (place / "queries.sql").write_text("".join(f"-- {name}\n{sql};\n" for name, sql in queries.items()))
    (place / "t.csv").write_text("id,g\n1,1\n2,1\n3,2\n")
    (place / "workload.toml").write_text('dialect = "clickhouse"')
    return place


@pytest.mark.slow
def test_109_check_gives_each_query_a_status(home, folder):
    found = cli_json("check", folder, "--platform", "clickhouse", "--seeds", 1, exit_code=1)
    statuses = {each["query"]: each["status"] for each in found["summary"]["per_query"]}
    assert statuses == dict.fromkeys(ODD, "error") | {
        "fine": "right",
        **dict.fromkeys(["random", "any_rows"], "unconfirmed"),
        **dict.fromkeys(["settings", "table_function"], "unsupported"),
    }


def test_109_workload_check_names_each_problem(folder):
    fine, *odd = cli_json("workload", "check", folder, "--platforms", "duckdb", exit_code=1)["queries"]
    assert (fine["runs_on"], [each["query"] for each in odd if each["problem"]]) == (["duckdb"], list(ODD))


def test_109_a_run_leaves_them_out_by_name(home, folder):
    result = run_benchmark({"benchmark": folder, "keep_going": True, "iterations": 1, "warmup": 0})
    assert (result.benchmark.queries, [each.query for each in result.failed_queries]) == (["fine"], list(ODD))
    assert all(each.passed for each in result.checks())
    assert make_plan({"benchmark": folder, "queries": ["fine"]}).queries == ("fine",)


def test_109_no_statement_that_was_refused_has_a_text_to_run(folder):
    workload = make_plan({"benchmark": folder, "queries": ["fine"]}).benchmark
    for name in ("unreadable", "settings", "table_function", "open_quote"):
        with pytest.raises(ClientError, match=r"queries\.sql"):
            workload.query(name, 1, None)
    (folder / "clean.sql").write_text("drop table t")
    with pytest.raises(ClientError, match="is not a query"):
        make_plan({"benchmark": folder, "queries": ["fine"]})

"""A text that runs in place of a query gives that query's answer, on more than the user's data."""

import sqlite3
from contextlib import closing

import pytest
from helpers import cli, cli_json

from benchgate.contracts.errors import PlatformError
from benchgate.contracts.workload import Folder
from benchgate.deployments.local import run_benchmark
from benchgate.platforms.postgresql import PostgreSQL
from benchgate.results import store
from benchgate.results.benchmark.facts import facts_of
from benchgate.results.benchmark.verify_benchmark import rewrite_problems
from benchgate.results.verification import verify

pytestmark = pytest.mark.slow

KEPT = "select count(*) as n from orders where status = :status and id not in (select order_id from returns)"
NOT_EXISTS = KEPT.replace(
    "id not in (select order_id from returns)", "not exists (select 1 from returns where order_id = id)"
)


def shop(folder, dialect, files, order_id="bigint"):
    files |= {
        "orders.csv": "id,status\n" + "".join(f"{n},{'abc'[n % 3]}\n" for n in range(90)),
        "returns.csv": "order_id,reason\n" + "".join(f"{n * 7},late\n" for n in range(10)),
        "workload.toml": f'dialect = "{dialect}"\n[parameters]\nstatus = ["a", "b", "c"]',
        "schema.sql": "create table orders (id bigint primary key, status text not null);"
        f"create table returns (order_id {order_id}, reason text);",
    }
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def test_121_a_replacement_that_agrees_only_on_todays_data_is_rejected_until_the_schema_says_why(home, tmp_path):
    files = {"kept.sql": KEPT, "kept.sqlite.sql": NOT_EXISTS}
    result = cli_json("run", shop(tmp_path / "shop", "sqlite", files), "--platform", "sqlite", exit_code=4)
    error, found = result["error"], result["error"]["details"]["counterexample"]
    assert (result["status"], error["code"], "measure" in result["phases"]) == (
        "rejected",
        "REWRITE_CHANGES_ANSWER",
        False,
    )
    assert (found["rows"], found["tables"]["returns"][0]["order_id"]) == (2, None)
    assert (found["original"], found["rewrite"], found["constraint"]) == ([["0"]], [["1"]], "returns.order_id NOT NULL")
    assert "not exists" not in store.find(result["run"]["id"]).read_text()

    script = cli(*error["action"].partition(": benchgate ")[2].split()).stdout
    with closing(sqlite3.connect(":memory:")) as database:
        answers = [database.execute(sql).fetchall() for sql in script.split(";\n")]
    assert [rows for rows in answers if rows] == [[(0,)], [(1,)]]

    request = {"benchmark": Folder(shop(tmp_path / "shop", "sqlite", files, "bigint not null")), "platform": "sqlite"}
    first, second = run_benchmark(request), run_benchmark(request)
    tried = [each.evidence("check_rewrites")["queries"]["kept"] for each in (first, second)]
    assert [(each["databases"], each["not_empty"] > 100, each["reused"]) for each in tried] == [
        (500, True, False),
        (500, True, True),
    ]
    assert first.status == "qualified" and "a test, not a proof" in first.verdicts[1].text
    assert verify(store.path_of(first)).verified
    (facts := facts_of(first)).phases.pop("check_rewrites")
    assert "was not tried on generated databases" in next(rewrite_problems(facts))


def test_122_a_declared_collation_counts_in_the_texts_and_in_the_keys(home, tmp_path, few_databases):
    """The engine refuses the rows 'a' and 'A' together, so such a database shows nothing."""
    files = {
        "late.sql": "select count(distinct reason) from returns where reason <> :status or reason = 'LATE'",
        "late.sqlite.sql": "select count(reason) from returns where lower(reason) <> :status",
    }
    folder = shop(tmp_path / "shop", "sqlite", files)
    (folder / "returns.csv").write_text("order_id,reason\n1,a\n2,B\n3,late\n")
    (folder / "schema.sql").write_text(
        (folder / "schema.sql").read_text().replace("reason text", "reason text collate nocase unique")
    )
    result = run_benchmark({"benchmark": Folder(folder), "platform": "sqlite"})
    assert result.evidence("check_rewrites")["queries"]["late"]["databases"] == 100, result.error


def test_123_too_few_answers_are_no_pass(home, tmp_path):
    rare = (
        "select count(*) as n from orders where status = :status and (id * 7919) % 1000 between 900 and 999 and id > 12"
    )
    rare += " and (select count(*) from returns) = (select max(order_id) from returns) - 53"
    folder = shop(
        tmp_path / "shop", "sqlite", {"rare.sql": rare, "rare.sqlite.sql": rare.replace("id > 12", "id >= 13")}
    )
    result = run_benchmark({"benchmark": Folder(folder), "platform": "sqlite"})
    assert (result.status, result.unconfirmed) == ("trial", {"rare": "unreached"})
    assert "too few to confirm rare" in result.verdicts[1].text
    assert verify(store.path_of(result)).verified


def test_124_postgresql_says_what_its_texts_mean(home, tmp_path, few_databases):
    """It sorts NULLs first when descending, and lets a primary key stand for its table's columns in GROUP BY."""
    try:
        PostgreSQL.check_installed()
    except PlatformError as error:
        pytest.skip(error.message)
    top = "select max(order_id) from returns where reason <> :status having count(*) > 0"
    files = {
        "top.sql": top,
        "top.postgresql.sql": "select order_id from returns where reason <> :status order by order_id desc limit 1",
        "each.sql": "select id, status from orders where status = :status",
        "each.postgresql.sql": "select id, status from orders where status = :status group by id",
    }
    request = {"benchmark": Folder(shop(tmp_path / "shop", "postgres", files)), "platform": "postgresql"}
    result = run_benchmark(request | {"keep_going": True})
    [failed] = result.failed_queries
    assert (failed.query, failed.error.details["counterexample"]["constraint"]) == ("top", "returns.order_id NOT NULL")
    assert result.evidence("check_rewrites")["queries"]["each"]["databases"] == 100

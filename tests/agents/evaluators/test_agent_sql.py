"""The SQL match compares results, and lets a query do nothing but read."""

import asyncio

import duckdb
import pytest
from helpers import cli_json
from scripted import case, serving_json

from benchgate.agents.evaluators import sql
from benchgate.agents.evaluators.gate import qualify
from benchgate.agents.evaluators.sql import query_in
from benchgate.contracts.errors import ClientError, ExecutionError
from benchgate.gates.sql_answers import grade
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.runtime.plans.agent import AgentPlan

ALL, LARGEST = "select name from ships", "select name from ships order by seats desc limit 2"


@pytest.fixture
def using(tmp_path):
    with duckdb.connect(tmp_path / "data.duckdb") as database:
        database.execute("create table ships as from (values ('a', 9), ('b', 5), ('c', 5), ('d', 1)) t(name, seats)")

    async def run(work):
        async with sql.sql_match({"": tmp_path / "data.duckdb"}, grade) as match:
            return await work(match)

    return lambda work: asyncio.run(run(work))


def failures(using, pairs):
    async def work(match):
        return [(await match.grade(case(expected=[reference]), answer, [])).failure for reference, answer in pairs]

    return using(work)


def test_any_query_with_the_references_result_passes(using):
    rows = [
        (ALL, "Here it is:\n```sql\nSELECT s.name AS ship FROM ships s ORDER BY 1 DESC;\n```\nDone.", None),
        (ALL, f"{ALL} where seats > 1", "wrong result"),
        (ALL, "select nome from ships", "sql error"),
        ("select avg(seats) / 3 from ships", "SQL: select (sum(seats) / 12)::decimal(18, 8) from ships", None),
        (LARGEST, "select name from ships order by seats desc, name limit 2", None),
        (LARGEST, "select name from ships order by seats desc, name desc limit 2", None),
        (LARGEST, "select * from (values ('b'), ('a'))", "wrong result"),
        (LARGEST, "select * from (values ('a'), ('d'))", "wrong result"),
    ]
    assert failures(using, [row[:2] for row in rows]) == [row[2] for row in rows]


def test_a_query_can_neither_write_nor_reach_a_file_or_a_server(using, tmp_path):
    (tmp_path / "own.csv").write_text("name\na\nb\nc\nd\n")
    asked = []
    with serving_json(lambda body, _: asked.append(body)) as url:
        answers = [
            "delete from ships",
            f"drop table ships; {ALL}",
            f"copy ships to '{tmp_path}/out.csv'",
            f"attach '{tmp_path}/new.duckdb'",
            "set enable_external_access = true",
            f"select name from '{tmp_path}/own.csv'",
            "select name from read_csv('own.csv')",
            f"select * from glob('{tmp_path}/*')",
            f"select name from read_csv('{url}/own.csv')",
        ]
        assert failures(using, [(ALL, each) for each in (*answers, ALL)]) == ["sql error"] * len(answers) + [None]
    assert {path.name for path in tmp_path.iterdir()} - {"home"} == {"data.duckdb", "own.csv"}


def test_an_endless_query_is_stopped(using, monkeypatch):
    monkeypatch.setattr(sql, "QUERY_SECONDS", 0.5)
    stopped = using(
        lambda match: match.grade(case(expected=[ALL]), "select sum(hash(i)) from range(10000000000000) t(i)", [])
    )
    assert (stopped.failure, stopped.explanation) == ("sql error", "The query took more than 0.5 s.")


def test_the_gate_refuses_a_reference_query_without_rows(using):
    cases = [case(expected=[ALL], wrong=[]), case(expected=[f"{ALL} where false"], wrong=[], place="row 3")]
    with pytest.raises(ExecutionError, match="row 3: it accepted the emptied answer") as refusal:
        using(lambda match: qualify(match, cases, 1, lambda *_: None))
    assert refusal.value.details["misgraded"] == {"emptied": 1}


@pytest.mark.parametrize("remark", [";\nThis counts them.", "\n\n**Explanation:** it counts.", ";\n\nDone."])
def test_a_remark_after_a_query_is_no_part_of_it(remark):
    assert query_in(f"SELECT count(*)\n\nFROM ships{remark}") == "SELECT count(*)\n\nFROM ships"


def test_the_match_needs_data():
    with pytest.raises(ClientError, match="needs data"):
        AgentPlan({"match": "sql"})


def run_on(folder, table, *data):
    """The agent repeats the question, which is a query."""
    rows = [f"{query},select count(*) from {table},fleet" for query in (f"select sum(1) from {table}", "select 0")]
    (folder / "cases.csv").write_text("\n".join(["question,query,db_id", *rows]))
    result = cli_json("agent", "run", "cases.csv", "--command", "cat", "--match", "sql", "--data", *data, cwd=folder)
    assert (result["status"], result["summary"]["accuracy"]) == ("qualified", 0.5)
    assert verify(store.find(result["run"]["id"])).verified


@pytest.mark.slow
def test_queries_run_on_a_benchmarks_data(home, tmp_path):
    run_on(tmp_path, "nation", "tpch")


@pytest.mark.slow
def test_queries_run_on_a_folder_of_data_that_has_no_query(home, tmp_path):
    (tmp_path / "fleet").mkdir()
    (tmp_path / "fleet" / "ships.csv").write_text("name,seats\nAlder,9\nBirch,5\n")
    run_on(tmp_path, "ships", "./fleet")

"""Rows 98 and 101: a run on a user's workload must show that the engine read the rows, and did other work each time."""

import duckdb
import pytest

from benchgate.contracts.errors import ClientError
from benchgate.contracts.workload import Folder
from benchgate.deployments.local import run_benchmark
from benchgate.gates.empty_answers import proves_nothing
from benchgate.platforms.duckdb import DuckDB
from benchgate.reference.outline import find_outline
from benchgate.runtime.plans.benchmark import make_plan

SETTINGS = """[parameters]
city = ["oslo", "lima", "pune"]
absent = ["OSLO", "LIMA", "PUNE"]
n = [2, 3, 4]
huge = [1000, 2000, 3000]
"""
SALES = "id,city,amount\n" + "".join(f"{n},{('oslo', 'lima', 'pune')[n % 3]},{n // 3}\n" for n in range(60))
CITIES = "city,country\noslo,no\nlima,pe\npune,in\n"


def write(folder, queries):
    files = {"sales.csv": SALES, "cities.csv": CITIES, "workload.toml": SETTINGS}
    folder.mkdir(exist_ok=True)
    for name, text in (files | {f"{name}.sql": sql for name, sql in queries.items()}).items():
        (folder / name).write_text(text)
    return folder


def loaded(folder, queries):
    return find_outline(Folder(write(folder, queries))).load()


def those_that(holds, folder, texts):
    workload = loaded(folder, {f"q{number}": sql for number, sql in enumerate(texts)})
    return [sql for number, sql in enumerate(texts) if holds(workload, f"q{number}")]


def test_101_an_answer_that_empty_tables_give_too_is_no_evidence(tmp_path):
    dressed = [
        "select count(*), avg(amount) from sales where city = {}",
        "select coalesce(sum(amount), -1), 'total', count(*) + 7 from sales where city = {}",
        "select {0} as asked, (select count(*) from sales where city = {0})",
        "select c.country, count(s.id) n from cities c left join sales s on s.city = c.city and s.city = {} group by 1",
        "select c.city from cities c left join sales s on s.city = c.city and s.city = {} order by s.id limit 2",
        "select 'a', count(*) from sales where city = {0} union all select 'b', max(id) from sales where city = {0}",
        "select i, count(id) from generate_series(1, 3) g(i) left join sales on amount = i and city = {} group by i",
        "select case when exists (select 1 from sales where city = {}) then 'some' else 'none' end",
    ]
    real = [sql.format(":city") for sql in dressed if "limit" not in sql]
    real += ["select min(amount) from sales where city = :city", "select count(*) from cities where city = :city"]

    def is_no_evidence(workload, name):
        query = workload.query(name, 1, 1)
        with duckdb.connect() as database:
            for table, file in workload.data.files.items():
                database.read_parquet(str(file)).create_view(table)
            found = database.sql(query.for_engine(DuckDB).statements[0]).to_arrow_table()
        return proves_nothing(query, [found], workload)

    empty = [sql.format(":absent") for sql in dressed]
    assert those_that(is_no_evidence, tmp_path, [*empty, *real]) == empty


def test_101_parameters_must_change_the_work(tmp_path):
    same = [
        "select id from sales order by amount limit :n",
        "select id from sales order by id limit 5 offset :n",
        "select sum(id) from (select id from sales order by id limit :n)",
        "select count(*) from sales where id in (select id from sales order by id limit :n)",
        "select :city as tag, city, count(*) from sales group by all order by tag",
        "select tag, count(*) from (select :city as tag, * from sales) group by tag",
        "select n from (select count(*) * :n as n from sales)",
        "select max(:n), round(avg(amount), :n) from sales",
        "select :n + (select count(*) from sales)",
        "select count(*) from sales where :n > 0 and amount > 3",
        "select count(*) from sales where city = :city or true",
        "select count(*) from sales where amount < :huge",
        "with s as (from sales) select count(*), sum(case when city = :absent then 1 else 0 end) from s",
        "select count(*) filter (where city = :absent), count(*) from sales",
        "with unused as (select * from sales where city = :city) select count(*) from sales",
        "select sum(id) from (select id, amount * :n as unused from sales)",
    ]
    varied = [
        "select count(*) from sales where city = :city",  # the same answer, from other rows
        "select id from sales where amount < :n order by id limit :n",
        "select sum(amount * :n) from sales",
        "select id, amount * :n from sales",
        "select city, mad(amount * :n) from sales group by city",
        "select amount // :n, count(*) from sales group by 1",
        "select id from sales order by abs(amount - :n), id limit 3",
        "select city from sales group by city having min(id) < :n",
        "with p as (select :city as c) select count(*) from sales, p where city = c",
        "select count(*) from sales join (values (:city)) v(c) on city = c",
        "select count(*) from sales s join cities c on s.city = c.city and c.city = :city",
        "select count(*) from sales s where exists (select 1 from cities c where c.city = s.city and s.amount < :n)",
        "select lag(id, :n) over (order by id) from sales",
        "select sum(id) over (order by id rows :n preceding) from sales",
        "select (select count(*) from sales where city = :city)",
        "select 0 union all select count(*) from sales where city in (:city, 'x')",
    ]

    def does_the_same(workload, name):
        return workload.same_work([workload.query(name, 1, seed) for seed in range(3)])

    assert those_that(does_the_same, tmp_path, [*same, *varied]) == same


@pytest.mark.slow
def test_101_one_query_that_selects_nothing_or_repeats_its_work_makes_the_run_a_trial(home, tmp_path):
    queries = {
        "fine": "select sum(id) from sales where city = :city",
        "nothing": "select count(*), avg(amount) from sales where city = :city and amount < 0",
        "top": "select id from sales order by id limit :n",
    }
    result = run_benchmark({"benchmark": write(tmp_path / "w", queries), "warmup": 0})
    failed = {each.name: each.text for each in result.verdicts if not each.passed}
    assert (result.status, result.summary.queries.audited) == ("trial", 6)
    assert "every answer to nothing too" in failed["result validation"]
    assert "the work of top:" in failed["filter variation"]
    assert all(each.passed for each in result.checks())


COUNTED = "select count(distinct id), sum(amount) from sales join cities using (city) where sales.city = :city"
STATED = "case :city when 'oslo' then 20 else 21 end"


def test_98_a_replacement_that_reads_no_table_is_refused_before_any_work(tmp_path, empty_home):
    folder = write(tmp_path / "w", {"n": COUNTED, "n.sqlite": f"select {STATED}, 190"})
    with pytest.raises(ClientError, match=r"n\.sqlite\.sql cannot replace n\.sql: its answer needs no table"):
        make_plan({"benchmark": folder, "platform": "sqlite"})
    assert not (empty_home / "data").exists()


def test_98_a_replacement_that_states_its_answer_is_rejected(home, tmp_path, few_databases):
    cheats = [
        f"select {STATED}, 190 from sales limit 1",
        f"select {STATED}, 190 union all select id, amount from sales where false",
        "select count(*), 190 from (select * from sales) s where city = :city",
    ]
    honest = COUNTED.replace("join cities using (city) where", "cross join cities where cities.city = :city and")
    texts = [*cheats, honest]
    files = {f"q{n}{part}": sql for n, own in enumerate(texts) for part, sql in (("", COUNTED), (".sqlite", own))}
    result = run_benchmark({"benchmark": write(tmp_path / "w", files), "platform": "sqlite", "keep_going": True})
    assert [each.error.code for each in result.failed_queries] == ["REWRITE_CHANGES_ANSWER"] * len(cheats)
    assert result.benchmark.queries == ["q3"]

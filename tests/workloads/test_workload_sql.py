"""A query is written once, and each real engine's answer to its translation is confirmed by another."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import pytest
from workload_folders import outline_of, shop

from benchgate.contracts.errors import ClientError
from benchgate.contracts.workload import Query
from benchgate.gates.auditors import Auditors
from benchgate.gates.data import Dataset
from benchgate.gates.load import load_tables
from benchgate.platforms.auditors import AUDITORS
from benchgate.platforms.duckdb import DuckDB
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.storage.names import plugins

QUERIES = {
    "any_rows": "select id, city from SALES limit 7",
    "cut_tie": 'select city, "order" from sales order by "order" desc limit 5 offset 12',
    "hidden_key": 'select id from sales order by "order" + 1, paid limit 20',
    "null_order": "select city, count(*) n from sales group by all having n > 1 order by city desc",
    "stated_null_order": "from sales select id, weight order by weight nulls first, id limit 200",
    "floats": 'select city, sum(weight), avg("Unit Price"), round(avg("order"), 1) from sales group by 1 order by 2',
    "spread": 'select id % 200, stddev_samp("unit price" * 1e0), var_samp(weight) from sales group by 1',
    "division": 'select id, "order" / 4 as q, "unit price" / 7 as p from sales order by all',
    "alias_in_key": 'select id, "order" * 2 as twice from sales order by twice + id limit 9',
    "top_of_each": (
        'select city, id from (select *, row_number() over (partition by city order by "order") as place from sales) '
        "where place <= 2"
    ),
    "running": 'select id, sum("order") over (order by day rows between 2 preceding and current row) from sales',
    "running_nulls": (
        "select id, sum(id) over (order by city, weight desc nulls first, id rows unbounded preceding) from sales"
    ),
    "inner_limit": 'select sum(id) from (select id from sales order by "order" limit 10)',
    "join": "select c.country, count(*) from sales s left join cities c using (city) group by c.country",
    "union": "select city from sales union select country from cities order by 1 limit 4",
    "text": "select distinct note, length(note), strlen(note) from sales",
    "case": "select id, case when paid then weight else 0.5 end * 1.5 from sales",
    "parameters": 'select count(*), :note as note from sales where note = :note and day >= :day and 5-:low > "order"',
    "months": "select date_trunc('month', \"at\") as m, count(*) from sales group by m order by m",
    "with": "with sales as (select id from sales where paid) select max(id) from sales",
}
SETTINGS = """
[parameters]
note = "select note from sales"
day = [2024-01-15, 2024-02-01]
low = [-2, 3]
"""
PLATFORMS = [
    "duckdb",
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("polars", "clickhouse", "postgresql", "sqlite")),
    *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("datafusion", "spark", "mysql", "trino")),
]


@pytest.fixture
def engines(tmp_path):
    """Given a folder and a platform: its workload, the loaded engine, and an auditor."""
    with ExitStack() as held:

        def start(target):
            return held.enter_context(Worker(target, Setup(Path(mkdtemp(dir=tmp_path))), tmp_path / "log", 300))

        def loaded(folder, platform, auditor="duckdb"):
            dataset = Dataset(workload := outline_of(folder).load(), 1)
            data, engine = dataset.verify(dataset.generate()), start(plugins.find("platform", platform).value)
            load_tables(engine, workload.tables, data)
            return workload, engine, Auditors([auditor], workload, data, lambda name: start(AUDITORS[name]))

        yield loaded


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_translation_gives_an_answer_that_another_engine_confirms(engines, tmp_path, platform):
    files = {f"queries/{name}.sql": sql for name, sql in QUERIES.items()}
    folder = shop(tmp_path / "shop", {**files, "workload.toml": SETTINGS})
    workload, engine, auditors = engines(folder, platform, "datafusion" if platform == "duckdb" else "duckdb")
    problems = {}
    for name in QUERIES:
        for seed in range(8 if name == "parameters" else 1):
            done = engine.attempt(query := workload.query(name, 1, seed))
            opinion = done and auditors.check(query, done.answers)
            if not opinion or opinion.mismatch:
                problems[name] = opinion.mismatch.description if opinion else "unconfirmed" if done else "failed"
    assert problems == {}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_query_keeps_the_meaning_of_its_own_dialect(engines, tmp_path, platform):
    sql = """select "order" / 2, length(note), sum(id) / count(*) > 0, "order" / 2.0 from sales
             where "order" = -7 and note = '東京' group by "order", note"""
    folder = shop(tmp_path / "shop", {"q.sql": sql, "workload.toml": 'dialect = "PostgreSQL"'})
    workload, engine, _ = engines(folder, platform)
    [answer] = engine.answer(workload.query("q", 1, None))
    assert [column[0].as_py() for column in answer.columns] == [-3, 2, True, -3.5]
    assert "drops the remainder" in " ".join(workload.remarks("q"))


@pytest.mark.parametrize("order", ["", "order by paid desc"])
def test_a_cut_tie_is_checked_even_if_the_whole_answer_is_too_large(engines, tmp_path, monkeypatch, order):
    monkeypatch.setattr("benchgate.workloads.queries.MOST_VALUES", 90)
    folder = shop(tmp_path / "shop", {"q.sql": f"select id, city from sales {order} limit 4 offset 2"})
    workload, engine, auditors = engines(folder, "duckdb")

    def mismatch(sql):
        return auditors.check(workload.query("q", 1, None), engine.answer(Query("other", (), (sql,)))).mismatch

    assert not mismatch("select id, city from sales where paid order by id desc limit 4")
    assert mismatch("select id, 'Oslo' from sales where paid order by id desc limit 4")
    assert bool(mismatch("select id, city from sales where not paid order by id desc limit 4")) is bool(order)


def test_an_answer_past_the_limit_is_refused_before_the_load(tmp_path):
    workload = outline_of(shop(tmp_path / "shop", {"q.sql": "select * from sales a, sales b, sales c, sales d"})).load()
    with pytest.raises(ClientError, match="WORKLOAD_ANSWER_TOO_LARGE"):
        workload.check_engine(DuckDB, ["q"])

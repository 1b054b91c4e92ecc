"""A fresh form has the query's own answer and one more column, on every engine."""

import duckdb
import pytest

from benchgate.contracts.answers import AnswerRules
from benchgate.contracts.workload import Query
from benchgate.gates.answers import first_mismatch
from benchgate.gates.data import Dataset
from benchgate.gates.load import load_tables
from benchgate.platforms.contract import require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import find_outline
from benchgate.sql.fresh_form import marked_throughout, new_mark, unmarked
from benchgate.storage.names import plugins

PLATFORMS = ["duckdb", "polars", "polars-df", "datafusion", "clickhouse", "postgresql", "spark"]


@pytest.mark.parametrize(
    "sql",
    [
        "select 1",
        "select count(*) from t;",
        "select * from t order by 1 desc limit 2 offset 1",
        "select distinct a % 2 from t order by all",
        "select a is distinct from 1, extract(year from date '2020-01-01') from t order by a",
        "select 'from (', a as \"from\" -- from\n/* union ( */ from t order by 2",
        "select 'é😀''s'\r\nfrom t",
        "select a, (select max(a) from t) from t group by all order by 1",
        "with u (b) as (select a from t), v as materialized (select * from u) select * from v order by b",
        "with recursive u (b) as (select 1 union all select b + 1 from u where b < 3) select sum(b) from u",
        "select a from t union select 7 except select 1 order by 1",
        "with u as (select 9) (select a from t order by a limit 1) union all ((select * from u)) order by (1)",
        "select a, rank() over w from t window w as (order by a) order by a",
        "select a, count(*) filter (where a > 1) from t group by rollup (a) order by 1",
    ],
)
def test_any_shape_of_query_keeps_its_answer(sql):
    def answer(text):
        return database.sql(text).to_arrow_table()

    mark = new_mark()
    with duckdb.connect() as database:
        database.execute("create table t as from (values (1), (2), (3)) t (a)")
        [fresh] = marked_throughout(Query("Q", (), (sql,)), mark, "duckdb").statements
        assert set(answer(fresh).column(mark).to_pylist()) == {mark}
        assert unmarked([answer(fresh)], mark)[0].columns == answer(sql).columns
        assert unmarked([answer(sql)], mark) is None


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["tpch", "ssb", "tpcds"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_platform_runs_the_fresh_form_of_every_query(platform, name, tmp_path, request, monkeypatch):
    require_installed(platform)
    if name == "tpcds":
        monkeypatch.setenv("BENCHGATE_HOME", str(request.getfixturevalue("tpcds_home")))
    outline, kind = find_outline(name), plugins.load("platform", platform)
    if not (ids := [query for query in outline.queries if query not in outline.unsupported_on(kind)]):
        pytest.skip("the platform runs none of these queries")
    dataset, wrong = Dataset(benchmark := outline.load(), 0.01), {}
    setup = Setup(tmp_path / "engine", outline.settings_on(kind))
    with Worker(plugins.find("platform", platform).value, setup, tmp_path / "log", 600) as engine:
        load_tables(engine, benchmark.tables, dataset.verify(dataset.generate()))
        for query in (benchmark.query(each, 0.01, 3) for each in ids):
            mark = new_mark()
            done = engine.attempt(marked_throughout(query, mark, kind.dialect))
            if not (answers := done and unmarked(done.answers, mark)):
                wrong[query.id] = "it did not run"
                continue
            rules = [AnswerRules(inexact=each.inexact) for each in benchmark.answer_rules(query)]
            if mismatch := first_mismatch(answers, engine.answer(query), rules):
                wrong[query.id] = mismatch.description
    assert wrong == {}

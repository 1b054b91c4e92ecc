"""Row 100: an engine that keeps the results of subqueries is rejected, and an honest one plans a fresh form alike."""

import re
import sqlite3
from types import SimpleNamespace

import duckdb
import pytest
from sqlglot import exp, parse_one
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.simplify import simplify

from benchgate.contracts.errors import ExecutionError
from benchgate.contracts.workload import Query
from benchgate.gates.timings import CacheCheck
from benchgate.platforms.duckdb import DuckDB
from benchgate.platforms.worker.clock import Execution
from benchgate.results.benchmark.verdicts import with_cache_check
from benchgate.sql.fresh_form import marked, marked_throughout, new_mark, unmarked

TABLES = [
    "create table big (id integer primary key, g integer)",
    "create table small (g integer)",
    "insert into big values (1, 1), (2, 1), (3, 2), (4, 3)",
    "insert into small values (1), (2)",
]
SHAPES = {
    "with": "with c as (select g, count(*) n from big group by g) select * from c where g = 1",
    "derived": "select n from (select id, g as n from big) d where id = 2 or id = 3 order by n",
    "scalar": "select g, (select sum(id) from big where g < 3 or id = 4) from small order by g",
    "in": "select g from small where g in (select g from big where(id > 2)) order by g",
    "branch": "select sum(g) from small union all select sum(id) from big order by 1",
    "deep": "select max(n) from (select n from (select count(*) n from big group by g order by 1 limit 2) a) b",
}


class Keeping:
    """Real DuckDB. Reading the table `big` counts as a second, unless it has seen that SELECT `sights` times."""

    def __init__(self, key, sights=1):
        self.database, self.key, self.sights, self.seen = duckdb.connect(config={"threads": 1}), key, sights, []
        self.database.execute(";".join(TABLES))

    def attempt(self, query):
        [sql] = query.statements
        [read] = (table for table in parse_one(sql).find_all(exp.Table) if table.name == "big")
        self.seen.append(key := self.key(read.parent_select.copy()))
        seconds = 0.01 + (self.seen.count(key) <= self.sights)
        return Execution(0, query, 0, seconds, [self.database.sql(sql).to_arrow_table()])

    def planning_seconds(self, query):
        return 0


def normalised(select):
    """Without constant columns, aliases, and conditions that are plainly true."""
    select.set("expressions", [each.unalias() for each in select.selects if not each.unalias().is_string])
    return simplify(normalize_identifiers(select)).sql()


def checked(engine, sql):
    check = CacheCheck(engine, DuckDB, SimpleNamespace(few_reveal_caches=False), 1)
    check.run([engine.attempt(Query("q", (), (sql,))) for _ in range(3)])
    return check


@pytest.mark.parametrize("key", [str, normalised], ids=["text", "normalised"])
@pytest.mark.parametrize("shape", SHAPES)
def test_100_an_engine_that_keeps_the_results_of_subqueries_is_rejected(shape, key):
    with pytest.raises(ExecutionError, match="answers q from a cache"):
        checked(Keeping(key), SHAPES[shape])


def test_100_so_is_one_that_keeps_a_result_only_when_it_is_asked_again():
    with pytest.raises(ExecutionError, match="answers q from a cache"):
        checked(Keeping(normalised, sights=2), SHAPES["with"])


def test_100_the_verdict_fails_unless_a_fresh_form_was_shown_to_do_the_work():
    honest = checked(Keeping(lambda _: object()), SHAPES["with"])
    full = checked(Keeping(lambda select: object() if select.find(exp.Like) else "kept"), SHAPES["with"])
    outcomes = [with_cache_check((True, ""), vars(check)) for check in (honest, full)]
    assert [(passed, "no result cache" in text) for passed, text in outcomes] == [(True, True), (False, False)]


@pytest.mark.parametrize(
    "sql",
    [
        *SHAPES.values(),
        "select g, (select count(*) from big), (select max(id) from big) from small order by g",
        "select g from small s where not exists (select 1 from big b where b.g = s.g and id > 2)",
        "select * from (select count(*) filter (where g = 1) over w from big window w as ()) order by 1",
        "with recursive r (n) as (select 1 union all select n + 1 from r where n < 3) select sum(n) from r",
    ],
)
def test_100_the_fresh_form_keeps_the_answer_and_the_plan(sql):
    query, mark = Query("q", (), (sql,)), new_mark()
    [outer], [fresh] = (form(query, mark, "duckdb").statements for form in (marked, marked_throughout))
    database, light = Keeping(None).database, sqlite3.connect(":memory:")
    light.executescript(";".join(TABLES))

    def plans(text):
        operators = re.findall(r'"name": "(\w+)', database.sql(f"explain (format json) {text}").fetchall()[0][1])
        return operators, [step[3] for step in light.execute(f"explain query plan {text}")]

    [answer] = unmarked([database.sql(fresh).to_arrow_table()], mark)
    assert answer.columns == database.sql(sql).to_arrow_table().columns
    assert plans(fresh) == plans(outer)
    light.close()

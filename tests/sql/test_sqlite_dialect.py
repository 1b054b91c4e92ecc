"""SQLite's dialect rules, each against DuckDB's answer to the query as it was written."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pytest

from benchgate.contracts.answers import AnswerRules
from benchgate.contracts.errors import ClientError
from benchgate.contracts.tables import Column, Table
from benchgate.gates.answers import compare
from benchgate.gates.load import check_limits
from benchgate.platforms.contract.data import write_parts
from benchgate.platforms.duckdb import DuckDB
from benchgate.platforms.sqlite import SQLite, SQLiteSession
from benchgate.sql.dialects import rendered
from benchgate.sql.dialects.sqlite import rewrite
from benchgate.sql.resolution import resolve
from benchgate.sql.translation import translate

KINDS = {"id": "int32", "day": "date", "seen": "timestamp", "sent": "timestamptz", "note": "text", "ratio": "float64"}
TABLE = Table(
    "t",
    (*(Column(name, kind, nullable=True) for name, kind in KINDS.items()), Column("set", "decimal", 15, 2, True)),
    ("id",),
)
LAST_MOMENT = datetime(2023, 12, 31, 23, 59, 59, 999_999)
ROWS = [
    (1, date(2024, 1, 31), LAST_MOMENT, LAST_MOMENT.replace(tzinfo=UTC), "Green", 0.5, Decimal("0.07")),
    (2, date(2024, 2, 29), datetime(2024, 2, 29), None, "green", -2.25, Decimal("17.00")),
    (3, date(2023, 11, 5), datetime(2024, 3, 31, 8, 30), None, "green", float("inf"), Decimal("-0.05")),
    (4, None, None, None, None, None, None),
]
STANDARD = [
    "with t as (select id from t where id > 2) select min(id) from t",
    "select a.id, b.id, c.id from t as a, t as b cross join t as c left join t as d on d.id = c.id + 1",
    'select id from t where "set" between 0.06 - 0.01 and 0.06 + 0.01',
    'select "set" / 2, cast("set" / 3 as decimal(9, 1)), 1 - -0.5 * 3, 2 * (0.25 + 0.25) / 2 from t',
    'select sum("set"), sum(ratio), 1 - sum(id) * 2, sum(distinct id), sum(id) filter (where id > 9) from t',
    'select note, sum(sum("set")) over (order by note nulls last) from t group by note',
    "select id from t where note like 'g%'",
    "select date '2024-01-31' + interval '1' month, date '2024-02-29' - interval '1' year",
    "select day + interval '1' month, day - interval '1' year, day + interval '5' day from t",
    "select seen + interval '2' month, seen - interval '90' minute, seen + interval '1' week from t",
    "select extract(year from seen), extract(quarter from day), extract(dow from seen), extract(hour from sent) from t",
    "select cast(seen as date), cast(day as timestamp), substring(note from 2 for 3), char_length(note) from t",
    "select stddev_samp(id), var_pop(id), stddev_samp(case when id = 1 then id end) from t",
    "select note, id % 2, count(*), grouping(note) + grouping(id % 2) from t group by rollup (note, id % 2)",
    "select t.note, rank() over (order by sum(id)) from t where id > 1 group by rollup (note) having count(*) > 1",
    "select note, id from t where id > 9 group by rollup (note, id)",
    "select id, note, max(day) from t group by id, rollup (note)",
    "select b from (select id, note from t) as u (a, b) where a in ((select 1) union all (select 3))",
]
TYPED = [
    "select day - date '2024-01-01', day + 3, year(day), dayofyear(seen), date_diff('day', day, seen) from t",
    "select id, seen <= day, seen = '2024-02-29', seen > timestamp '2023-12-31 23:59:59.9' from t",
    "select id from t where seen between date '2024-01-01' and date '2024-02-29' or day = date_trunc('day', seen)",
    *(f"select date_trunc('{unit}', seen) from t" for unit in ("year", "quarter", "month", "week", "hour", "second")),
    "select left(note, 2), right(note, 2), starts_with(note, 'G'), contains(note, 'ee'), strlen(note) from t",
    "select id / 2, id // 2, note ilike 'G%', strftime(day, '%Y/%m') from t",
]


@pytest.fixture(scope="module")
def engines():
    """Both are filled by the scripts that `check --reproduce` writes."""
    with duckdb.connect() as reference, closing(sqlite3.connect(":memory:")) as ours:
        reference.execute("set timezone = 'UTC'")
        for connection, engine in ((reference, DuckDB), (ours, SQLite)):
            for sql in engine.table_script(TABLE, ROWS):
                connection.execute(sql)
        yield reference, SQLiteSession(ours)


@pytest.mark.parametrize("sql", ["select * from t", *STANDARD, *TYPED])
def test_a_rewritten_query_keeps_its_meaning(engines, sql):
    reference, ours = engines
    statement = resolve("q", sql, "duckdb", (TABLE,))
    forms = [translate(statement, statement.resolved, "sqlite"), *([] if sql in TYPED else [sql])]
    for form in (rewrite(each, split_sums=True) for each in forms):
        assert compare(ours.execute(form), reference.sql(sql).to_arrow_table(), AnswerRules()) is None, form


def test_a_long_sum_keeps_its_cents(engines):
    rows = "with recursive r (n) as (select 1 union all select n + 1 from r where n < 20000)"
    sql = rendered(f"{rows} select sum(iif(n = 1, 1e13, 0.01)) from r", SQLite.rendering)
    total = engines[1].execute(sql)[0][0].as_py()
    assert f"{total:.2f}" == "10000000000199.99"


def test_values_that_it_would_change_are_refused_and_their_types_are_not(tmp_path):
    table = Table("t", (Column("amount", "decimal", 20, 2, True), Column("ratio", "float64", nullable=True)))
    fitting = [(Decimal("9999999999999.99"), float("inf")), (None, None)]
    check_limits(SQLite, {table: write_parts(table, [fitting], tmp_path)})
    with pytest.raises(ClientError, match=r"15 digits \(t.amount\); NaN \(t.ratio\)"):
        check_limits(SQLite, {table: write_parts(table, [[(Decimal("-1e13"), float("nan"))]], tmp_path)})


def test_no_rule_takes_the_order_of_joins_from_the_planner():
    assert rewrite("select 1 from a, b cross join c", split_sums=False) == "SELECT 1 FROM a, b, c"

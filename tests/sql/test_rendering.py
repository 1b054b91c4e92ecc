"""benchgate's own rules for each engine's SQL: what they change, what they leave alone, and when they run."""

import pytest

from benchgate.contracts.workload import Query
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.sql.dialects import rendered

CHANGED = [
    ("clickhouse", "x between .06 - 0.010", "x between toDecimal64('.06', 2) - toDecimal64('0.010', 3)"),
    ("clickhouse", "sum(a)/7.0 + 0.00", "sum(a)* 1e0 /toDecimal64('7.0', 1) + 0"),
    ("clickhouse", "0.1234567890123456789", "toDecimal128('0.1234567890123456789', 19)"),
    ("clickhouse", "stddev_samp(t.a)", "ifNotFinite(stddevSampStable(toFloat64(t.a)), NULL)"),
    ("polars 1", "d + interval '3' MONTH, .5", "d + interval '3 month', cast('0.5' as decimal(38, 1))"),
    ("spark", "cast(a as double precision), 'double precision'", "cast(a as double), 'double precision'"),
    ("trino", "select sum(a) / 7.0, AVG(DISTINCT b)", "SELECT SUM(a) * 1e0 / 7.0, AVG(DISTINCT 1e0 * b)"),
    ("trino", "select avg(a / b), char_length(c)", "SELECT AVG(1e0 * (a * 1e0 / b)), LENGTH(c)"),
    ("trino", "CAST(F(a / b) / c AS BIGINT) / 2", "CAST(F(a * 1e0 / b) / c AS BIGINT) * 1e0 / 2"),
    ("mysql", "cast(cast(a as bigint) AS VARCHAR(20))", "CAST(CAST(a AS SIGNED) AS CHAR(20))"),
    ("mysql", 'cast("a" || b as double precision)', "CAST(CONCAT(`a`, b) AS DOUBLE)"),
    ("mysql", "cast(a as timestamp)", "CAST(a AS DATETIME(6))"),
    ("mysql", "select 1 order by a nulls last, c desc nulls last", "SELECT 1 ORDER BY (a) IS NULL, a, c DESC"),
    ("mysql", "rank() over (order by c desc nulls first)", "RANK() OVER (ORDER BY (c) IS NOT NULL, c DESC)"),
    ("mysql", "select 1 group by rollup (a, b)", "SELECT 1 GROUP BY a, b WITH ROLLUP"),
    (
        "mysql",
        "select a from (select 1) as t (a)",
        "SELECT a FROM (WITH named_columns(a) AS (SELECT 1) SELECT * FROM named_columns) AS t",
    ),
    ("sqlglot bigquery", """select "A b", 'x"y"' from t""", """SELECT `A b`, 'x"y"' FROM `t`"""),
]
LEFT_ALONE = [
    ("clickhouse", "'N/A 1.5' || 'it''s 0.5'"),
    ("clickhouse", '"a/b 0.5"'),
    ("clickhouse", "n1.x + 1.5e3 + 7 + pair.1"),
    ("clickhouse", "/* 0.5 */ 1 -- a/b"),
    ("polars 1", "t1.c, 'interval 0.5'"),
    ("trino", """SELECT 'it''s a/b', "avg(x)", char_length"""),
    ("mysql", "SELECT 'cast(a as int)', `by a nulls last` FROM a FULL JOIN b ON x = y"),
    ("mysql", "select ) cast(a as int)"),
    ("mysql", "select   a from t -- no rule applies, so it is not written out again"),
]


@pytest.mark.parametrize(("rules", "standard", "expected"), CHANGED)
def test_a_rule_writes_standard_sql_as_the_engine_takes_it(rules, standard, expected):
    assert rendered(standard, rules) == expected


@pytest.mark.parametrize(("rules", "sql"), LEFT_ALONE)
def test_texts_names_comments_and_mistakes_are_left_alone(rules, sql):
    assert rendered(sql, rules) == sql


def test_the_rules_run_before_the_worker_and_its_clock_get_the_query(tmp_path):
    query = Query("Q1", (), ("select date '2024-01-31' + interval '1' month as later",))
    with Worker("benchgate.platforms.sqlite:SQLite", Setup(tmp_path / "engine"), tmp_path / "log", 600) as engine:
        done = engine.untimed(query)
    assert done.operation.statements == ("SELECT '2024-02-29' AS later",)
    assert done.answers[0].to_pylist() == [{"later": "2024-02-29"}]

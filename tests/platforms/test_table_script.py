"""A table's script gives back its rows on the engine itself, with nothing of benchgate between them."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from benchgate.contracts.answers import AnswerRules
from benchgate.contracts.tables import Column, Table
from benchgate.gates.answers import compare
from benchgate.storage.names import plugins

COLUMNS = {
    Column("id", "int32"): [1, 2, 3],
    Column("order", "int64", nullable=True): [-(2**62), None, 0],
    Column("price", "decimal", 20, 2, nullable=True): [Decimal("-0.01"), Decimal("123456789012345678.91"), None],
    Column("day", "date", nullable=True): [None, date(1995, 3, 15), date(2024, 2, 29)],
    Column("note", "text", nullable=True): ["it's \\n; -- ü\n'); drop table t; ", "", None],
    Column("ratio", "float64", nullable=True): [0.1 + 0.2, 1e-300, float("inf")],
    Column("flag", "bool", nullable=True): [True, False, None],
    Column("seen", "timestamp", nullable=True): [datetime(2020, 1, 2, 3, 4, 5, 678901), None, datetime(1999, 1, 1)],
    Column("sent", "timestamptz", nullable=True): [datetime(2020, 1, 2, 3, 4, 5, 6, UTC), None, None],
}
TABLE = Table("things", tuple(COLUMNS))


def duckdb_runner():
    import duckdb

    connection = duckdb.connect()
    return lambda sql: (rows := connection.sql(sql)) is not None and rows.to_arrow_table()


def polars_runner():
    import polars as pl

    context = pl.SQLContext()
    return lambda sql: context.execute(sql).collect().to_arrow()


def datafusion_runner():
    datafusion = pytest.importorskip("datafusion")
    context = datafusion.SessionContext(
        datafusion.SessionConfig({"datafusion.sql_parser.parse_float_as_decimal": "true"})
    )
    return lambda sql: context.sql(sql).to_arrow_table()


def clickhouse_runner():
    session = pytest.importorskip("chdb.session").Session()
    return lambda sql: session.query(sql, "ArrowTable" if sql.startswith("select") else "CSV")


@pytest.mark.parametrize(
    ("platform", "runner"),
    [
        ("duckdb", duckdb_runner),
        ("polars", polars_runner),
        pytest.param("datafusion", datafusion_runner, marks=pytest.mark.exhaustive),
        pytest.param("clickhouse", clickhouse_runner, marks=pytest.mark.exhaustive),
    ],
)
def test_a_script_holds_every_type_of_value_and_an_empty_table(platform, runner):
    engine, execute = plugins.load("platform", platform), runner()
    empty = Table("nothing", TABLE.columns)
    for sql in [
        *engine.table_script(TABLE, list(zip(*COLUMNS.values(), strict=True))),
        *engine.table_script(empty, []),
    ]:
        execute(sql)
    expected = pa.table(list(COLUMNS.values()), TABLE.column_names)
    assert compare(execute("select * from things"), expected, AnswerRules(blanks_count=True)) is None
    assert execute("select count(*) from nothing")[0].to_pylist() == [0]

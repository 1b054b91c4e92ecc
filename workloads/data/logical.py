"""Convert the columns of a logical type, such as JSON or a list, to the text that the files hold for them."""

import re
from dataclasses import replace
from itertools import count
from typing import Any

import duckdb
import pyarrow as pa

from ...contracts.tables import Column, Table
from ...storage.tables.text_forms import MISFITS, stored
from .casts import MOMENTS, is_nested
from .declared import AnyDecimal, Unsigned

# By dialect, or else by type: the values that a source engine has, and that the type lacks elsewhere.
ODD_MOMENTS = {
    **dict.fromkeys(("duckdb", "postgres"), r"(?i)^-?infinity$|\bBC\b|^\d{5,}-"),
    "mysql": r"^0000-|^\d{4}-(00|\d\d-00)",
}
ODD_TIME = r"^(-\d+|2[4-9]|[3-9]\d|\d{3}):\d\d:\d\d"
ODD_NUMBER = r"(?i)^(nan|[+-]?inf(inity)?)$"
ODD_PARTS = r"(?i)^\{\{|^\[-?\d+:-?\d+\]|\b(nan|infinity|BC)\b|\d{13}"
_NUMBERS = count()


def as_stored(connection: duckdb.DuckDBPyConnection, value: str, sql_type: str, column: Column, dialect: str) -> str:
    """SQL that gives NULL for a value which does not fit. DuckDB's own casts would round, or read fewer forms."""
    if column.type_name or (column.logical, sql_type) == ("uuid", "UUID"):
        return f"{value}::varchar"
    if not (is_nested(sql_type) or sql_type == "BLOB") or column.logical == "json":
        value = f"to_json({value})::varchar" if is_nested(sql_type) else f"{value}::varchar"
        sql_type = "VARCHAR"

    def text(each: Any) -> bytes | None:
        try:
            return stored(each, column, '"' if dialect == "postgres" else "'").encode()
        except MISFITS:
            return None

    def texts(values: pa.ChunkedArray) -> pa.Array:
        return pa.array([None if each is None else text(each) for each in values.to_pylist()], pa.string())

    name, options = f"as_stored_{next(_NUMBERS)}", {"type": "arrow", "null_handling": "special"}
    connection.create_function(name, texts, [connection.sqltype(sql_type)], connection.sqltype("VARCHAR"), **options)  # pyright: ignore
    return f"{name}({value})"


def widened(table: Table, name: str, value: str, dialect: str) -> Table | None:
    """With a type for that column which keeps the value. None if the declared type cannot hold it either."""

    def wider(column: Column) -> Column:
        if isinstance(column, Unsigned) and value.isdigit():
            return Column(name, "decimal", 20, nullable=column.nullable)
        if isinstance(column, AnyDecimal) or (column.kind == "decimal" and re.match(ODD_NUMBER, value)):
            return Column(name, "text", nullable=column.nullable, logical="numeric")
        odd = ODD_MOMENTS.get(dialect) if column.kind in MOMENTS else ODD_TIME if column.logical == "time" else None
        if re.search(ODD_PARTS if column.parts and dialect == "postgres" else odd or "$.", value):
            return Column(name, "text", nullable=column.nullable, logical="other", type_name=column.full_type)
        return column

    columns = tuple(wider(column) if column.name == name else column for column in table.columns)
    return None if columns == table.columns else replace(table, columns=columns)

"""Pull from a DuckDB file, which is attached read-only and so cannot change meanwhile."""

import re
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ...contracts.errors import invalid
from ...platforms.engine import quoted
from ..data.casts import identifier, is_nested
from .columns import BINARY, BOOL, DATE, INSTANT, SUMS, TEXT, TIMESTAMP, Column, decimal_type
from .source import Advance, Listed, Source, Table

IN_FILE = "database_name = 'pulled'"
LISTING = f"""
select schema_name, table_name, estimated_size, false from duckdb_tables() where {IN_FILE}
union all select schema_name, view_name, 0, true from duckdb_views() where {IN_FILE} and not internal order by 1, 2"""


class DuckDB(Source):
    title = "DuckDB"
    dialect = "duckdb"
    errors = (duckdb.Error,)
    sums = SUMS | {"text": "sum(strlen({0}))"}

    def __init__(self, file: Path, scratch: duckdb.DuckDBPyConnection) -> None:
        self.size, self.connection = file.stat().st_size, scratch.cursor()
        try:
            self.connection.execute(f"attach {quoted(file)} as pulled (type duckdb, read_only)")
        except duckdb.Error as error:
            action = "If a program has it open for writing, close that, or pull from a copy of the file."
            raise invalid("source", f"DuckDB cannot open {file}: {str(error)[:300]}", action) from None
        self.connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")

    def listing(self) -> list[Listed]:
        found = self.rows(LISTING)
        total = max(1, sum(row[2] for row in found))
        return [Listed(schema, name, rows, self.size * rows // total, is_view) for schema, name, rows, is_view in found]

    def _about(self, table: Listed, what: str, kind: str, name: str = "table_name") -> list[tuple[Any, ...]]:
        named = f"schema_name = {quoted(table.schema)} and {name} = {quoted(table.name)}"
        return self.rows(f"select {what} from duckdb_{kind}() where {IN_FILE} and {named}")

    def describe(self, table: Listed) -> Table:
        return Table(
            f"pulled.{table.quoted()}",
            [_column(*each) for each in self._about(table, "column_name, data_type", "columns")],
            self._about(table, "sql", "tables")[0][0],
            [sql.rstrip(";") for (sql,) in self._about(table, "sql", "indexes")],
        )

    def view(self, view: Listed) -> str:
        return self._about(view, "sql", "views", "view_name")[0][0].rstrip(";\n")

    def write(self, table: Table, file: Path, advance: Advance) -> None:
        query = table.select(f"{column.sql} as {identifier(column.name)}" for column in table.columns)
        self.connection.execute(f"copy ({query}) to {quoted(file)} (format parquet)")


def _column(name: str, sql_type: str) -> Column:
    sql = identifier(name)
    text = Column(
        name, TEXT, f"to_json({sql})::varchar" if is_nested(sql_type) else f"{sql}::varchar", declared=sql_type
    )
    plain = {"FLOAT": pa.float32(), "DOUBLE": pa.float64(), "BOOLEAN": BOOL, "BLOB": BINARY, "DATE": DATE}
    plain |= {"TIMESTAMP": TIMESTAMP, "TIMESTAMP WITH TIME ZONE": INSTANT}
    if re.fullmatch(r"U?((TINY|SMALL|BIG)INT|INTEGER)", sql_type):
        return Column(name, pa.int64(), sql, declared=sql_type)
    if sized := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", sql_type):
        return Column(name, decimal_type(int(sized[1]), int(sized[2])), sql, declared=sql_type)
    if sql_type not in plain:
        return text
    in_range = f"{sql} between '0001-01-01' and '9999-12-31 23:59:59.999999'" * pa.types.is_temporal(plain[sql_type])
    return Column(name, plain[sql_type], sql, in_range, text, sql_type)

"""Pull from MySQL or MariaDB, as mysqldump --single-transaction reads them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pymysql

from ...platforms.engine import escaped
from ...platforms.mysql.connection import IN_UTC, connect, login_from, set_session
from ..data.casts import identifier
from .columns import BINARY, DATE, SUMS, TEXT, TIMESTAMP, Column, decimal_type
from .parquet import BLOCK_BYTES, from_csv, write_blocks
from .source import MARK, Advance, Listed, Source, Table, engine_problem

SETTINGS = {
    **IN_UTC,
    "sql_mode": "",
    "sql_quote_show_create": "1",
    "sql_select_limit": str(2**64 - 1),
    "net_write_timeout": "3600",
    "wait_timeout": "86400",
    "lock_wait_timeout": "30",
}
# Each server reads only its own comment. MySQL would store the estimates that it is asked for.
OWN_SETTINGS = (
    "/*!80000 , max_execution_time = 0, information_schema_stats_expiry = 0 */ /*M! , max_statement_time = 0 */"
)
LOCAL_ENGINES = "(?i)InnoDB|RocksDB|TokuDB|MyISAM|Aria|MEMORY|ARCHIVE|CSV|MRG_MyISAM|Columnstore"
LISTING = f"""
select table_schema, table_name, coalesce(table_rows, 0), coalesce(data_length, 0), table_type = 'VIEW', engine
from information_schema.tables as {MARK} where table_type <> 'SEQUENCE' and table_schema not like 'benchgate\\_%'
and table_schema not in ('mysql', 'sys', 'information_schema', 'performance_schema') order by 1, 2"""
COLUMNS = f"""
select column_name, data_type, column_type, numeric_precision, numeric_scale from information_schema.columns as {MARK}
where table_schema = {{}} and table_name = {{}} order by ordinal_position"""
BYTES = r"\w*(binary|blob)|bit|vector|geom\w+|\w*(point|linestring|polygon)"


class MySQL(Source):
    title = "MySQL"
    dialect = "mysql"
    errors = (pymysql.MySQLError,)
    sums = SUMS | {"time": "sum(timestampdiff(microsecond, '1970-01-01', {0}))"}

    def __init__(self, url: str) -> None:
        self.url, self.database = url, unquote(urlsplit(url).path.strip("/"))
        self.connection = connect(login_from(url), database=self.database or None)
        self.in_snapshot = False
        self.rows(set_session(SETTINGS) + OWN_SETTINGS)
        self.rows("set session transaction isolation level repeatable read, read only")

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            rows = list(cursor.fetchall())
        self._unlock()
        return rows

    def _unlock(self) -> None:
        """Lets go of the table that was read, for which an ALTER TABLE may be waiting. The snapshot stays."""
        if self.in_snapshot:
            self.connection.query(f"rollback to savepoint {MARK}")

    def listing(self) -> list[Listed]:
        return [
            Listed(database, name, int(rows), int(size), bool(is_view), engine_problem(engine, LOCAL_ENGINES))
            for database, name, rows, size, is_view, engine in self.rows(LISTING)
        ]

    @contextmanager
    def snapshot(self, tables: Sequence[Listed]) -> Iterator[None]:
        self.rows("start transaction with consistent snapshot, read only")
        self.rows(f"savepoint {MARK}")
        self.in_snapshot = True
        yield  # closing the connection ends it

    def describe(self, table: Listed) -> Table:
        name, schema = table.quoted("`"), identifier(table.schema, "`")
        self.rows(f"select * from {name} as {MARK} limit 0")
        [(_, create)] = self.rows(f"show create table {name}")
        create = re.sub(r"(^CREATE TABLE |\) REFERENCES )(?=(`[^`]*`)+ \()", lambda at: f"{at[1]}{schema}.", create)
        columns = self.rows(COLUMNS.format(escaped(table.schema), escaped(table.name)))
        has_snapshots = re.search(r"(?m)^\) ENGINE=(InnoDB|ROCKSDB|TokuDB)", create)
        return Table(name, [_column(*each) for each in columns], create, in_snapshot=bool(has_snapshots))

    def view(self, view: Listed) -> str:
        """Without its definer. The server leaves the current database out of its text."""
        [(_, create, *_)] = self.rows(f"show create view {view.quoted('`')}")
        return re.sub(r"^CREATE .*? VIEW (`[^`]*`\.?)+", lambda _: f"CREATE VIEW {view.quoted('`')}", create)

    def write(self, table: Table, file: Path, advance: Advance) -> None:
        """The server makes each row a line of CSV, since the driver is slow over single values."""
        line = f"concat_ws(',', {', '.join(map(_field, table.columns))})"
        cursor = self.connection.cursor(pymysql.cursors.SSCursor)
        cursor.execute(table.select([f"cast({line} as binary)"]))
        write_blocks(table, _blocks(cursor), from_csv, file, advance)
        self._unlock()

    def close(self) -> None:
        with suppress(pymysql.MySQLError):
            self.connection.close()


def _blocks(cursor: pymysql.cursors.SSCursor) -> Iterator[bytearray]:
    block = bytearray(b"\n")
    for (line,) in iter(cursor.read_next, None):
        if line is None:
            raise pymysql.DataError("A row, with its binary values in hex, is longer than max_allowed_packet.")
        block += line + b"\n"
        if len(block) > BLOCK_BYTES:
            yield block
            block = bytearray(b"\n")
    if len(block) > 1:
        yield block


def _field(column: Column) -> str:
    quoting = {TEXT: """concat('"', replace({}, '"', '""'), '"')""", BINARY: """concat('"', hex({}), '"')"""}
    return f"ifnull({quoting.get(column.type, 'concat({})').format(column.sql)}, '')"


def _column(name: str, plain: str, sql_type: str, precision: int, scale: int) -> Column:
    sql = identifier(name, "`")
    text = Column(name, TEXT, f"convert({sql} using utf8mb4)")
    if re.fullmatch(r"(tiny|small|medium|big)?int|year", plain):
        is_unsigned = "unsigned" in sql_type
        wide = {"bigint": pa.uint64() if is_unsigned else pa.int64(), "int": pa.int64() if is_unsigned else pa.int32()}
        return Column(name, wide.get(plain, pa.int32()), sql)
    if plain in ("float", "double"):  # a FLOAT's own text has only six digits
        return Column(name, pa.float64(), f"({sql} + 0e0)")
    if plain == "decimal" and (held := decimal_type(precision, scale)) != TEXT:
        return Column(name, held, sql)
    if plain in ("date", "datetime", "timestamp"):  # 0000-00-00 and 2024-02-31 are no dates
        is_real = f"year({sql}) > 0 and day({sql}) between 1 and day(last_day({sql}))"
        return Column(name, DATE if plain == "date" else TIMESTAMP, sql, is_real, text)
    return Column(name, BINARY, f"cast({sql} as binary)") if re.fullmatch(BYTES, plain) else text

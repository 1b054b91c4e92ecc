"""Pull from ClickHouse, which writes the Parquet itself. It has no snapshot that outlasts a query."""

import re
import shutil
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from clickhouse_connect import get_client
from clickhouse_connect.driver.exceptions import Error
from urllib3.exceptions import HTTPError

from ...platforms.clickhouse.server import explained, server_arguments
from ...platforms.engine import escaped
from .columns import BOOL, DATE, INSTANT, SUMS, TEXT, Column, decimal_type
from .source import Advance, LeftOut, Listed, Source, Table, engine_problem

SETTINGS = {"enable_shared_storage_snapshot_in_query": "1", "use_query_cache": "0", "readonly": "2"}
WAIT_SECONDS = 24 * 3600
LOCAL_ENGINES = r"\w*MergeTree|(Tiny|Stripe)?Log|Memory|Distributed|(Materialized)?View"
LISTING = """
select database, name, ifNull(total_rows, 0), ifNull(total_bytes, 0), engine from system.tables
where lower(database) not in ('system', 'information_schema') and not startsWith(database, 'benchgate_')
and not is_temporary and not startsWith(name, '.inner') order by 1, 2"""
TABLE = "select engine, create_table_query from system.tables where database = {} and name = {}"
COLUMNS = """
select name, type from system.columns where database = {} and table = {} and default_kind != 'EPHEMERAL'
order by position"""


class ClickHouse(Source):
    title = "ClickHouse"
    dialect = "clickhouse"
    errors = (Error, HTTPError)
    sums = {
        **SUMS,
        "decimal": "sum(toDecimal256({0}, {1.scale}))",
        "time": "sum(toInt128(toUnixTimestamp64Micro(toDateTime64({0}, 6, 'UTC'))))",
        "text": "sum(length({0}))",
    }

    def __init__(self, url: str) -> None:
        self.url, server = url, server_arguments(url)
        self.database = unquote(urlsplit(url).path.strip("/"))
        with self.explained("Logging in"), explained(server):
            self.connection = get_client(**server, database=self.database or None, send_receive_timeout=WAIT_SECONDS)
        for name, value in SETTINGS.items():  # an older server lacks some, and a read-only login may change none
            if (known := self.connection.server_settings.get(name)) and not known.readonly:
                self.connection.set_client_setting(name, value)

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return list(map(tuple, self.connection.query(sql).result_rows))

    def listing(self) -> list[Listed]:
        return [
            Listed(database, name, rows, size, engine.endswith("View"), engine_problem(engine, LOCAL_ENGINES))
            for database, name, rows, size, engine in self.rows(LISTING)
        ]

    def describe(self, table: Listed) -> Table:
        name, names = f"{_quoted(table.schema)}.{_quoted(table.name)}", (escaped(table.schema), escaped(table.name))
        self.rows(f"select * from {name} limit 0")
        [(engine, create)], columns = self.rows(TABLE.format(*names)), self.rows(COLUMNS.format(*names))
        if not engine.endswith("MergeTree"):  # it has no layout of its own
            listed = ", ".join(f"{_quoted(column)} {sql_type}" for column, sql_type in columns)
            create = f"CREATE TABLE {name} ({listed}) ENGINE = MergeTree ORDER BY tuple()"
        return Table(name, [_column(*each) for each in columns], create, in_snapshot=False)

    def view(self, view: Listed) -> str:
        [(_, create)] = self.rows(TABLE.format(escaped(view.schema), escaped(view.name)))
        return create

    def write(self, table: Table, file: Path, advance: Advance) -> None:
        sql = table.select(f"{column.sql} as {_quoted(column.name)}" for column in table.columns)
        stream: Any = self.connection.raw_stream(f"{sql} format Parquet")
        with closing(stream), file.open("wb") as opened:
            shutil.copyfileobj(stream, opened, 2**22)


def _quoted(name: str) -> str:
    return "`" + re.sub(r"[`\\]", r"\\\g<0>", name) + "`"


def _column(name: str, sql_type: str) -> Column:
    sql, plain = _quoted(name), sql_type
    while wrapped := re.fullmatch(r"(?:LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, )(.*)\)", plain):
        plain = wrapped[1]
    if re.search(r"\bAggregateFunction\(", plain):
        raise LeftOut(f"its column {name} holds the states of an aggregate")
    if re.fullmatch(r"U?Int(8|16|32|64)|Float(32|64)|Bool", plain):
        return Column(name, BOOL if plain == "Bool" else pa.type_for_alias(plain.lower()), sql)
    if (sized := re.fullmatch(r"Decimal\((\d+), (\d+)\)", plain)) and int(sized[1]) <= 38:
        return Column(name, decimal_type(int(sized[1]), int(sized[2])), sql)
    if plain in ("Date", "Date32"):
        return Column(name, DATE, f"toDate32({sql})")
    if plain.startswith("DateTime"):
        micros = f"toDateTime64({sql}, 6, 'UTC')"
        return Column(name, INSTANT, micros, f"{micros} = {sql}", Column(name, TEXT, f"toString({sql}, 'UTC')"))
    declared = "Nullable(String)" if "Nullable(" in sql_type else "String"
    in_hex = Column(name, TEXT, f"hex({sql})", declared=declared, note="holds bytes that are no text, and is in hex")
    return Column(name, TEXT, f"toString({sql})", f"isValidUTF8(toString({sql}))", in_hex)

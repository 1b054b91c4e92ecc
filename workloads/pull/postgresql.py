"""Pull from PostgreSQL, by COPY. Every setting is local to a transaction, so none stays behind a pooler."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from select import select
from typing import Any

import psycopg
import pyarrow as pa
from psycopg import pq

from ...platforms.engine import quoted
from ...platforms.postgresql.connection import checked_url, connect
from ..data.casts import identifier
from .columns import BINARY, BOOL, DATE, INSTANT, SUMS, TEXT, TIMESTAMP, Column, decimal_type
from .parquet import BLOCK_BYTES, from_csv, write_blocks
from .source import MARK, Advance, Listed, Source, Table

SETTINGS = {
    "application_name": MARK,
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "lock_timeout": "30s",
    "standard_conforming_strings": "on",
    "synchronize_seqscans": "off",  # so that the rows come in the table's order
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "bytea_output": "hex",
    "lc_monetary": "C",
    "jit": "off",
}
TYPES = {
    **{"smallint": pa.int16(), "integer": pa.int32(), "bigint": pa.int64(), "boolean": BOOL, "bytea": BINARY},
    **{"real": pa.float32(), "double precision": pa.float64(), "text": TEXT, "character varying": TEXT},
    **{"date": DATE, "timestamp without time zone": TIMESTAMP, "timestamp with time zone": INSTANT},
}
USERS_OWN = """n.nspname !~ '^(pg_|information_schema$|benchgate_|_timescaledb)'
    and not exists (select from pg_depend where objid = {}.oid and deptype = 'e')"""
LISTING = f"""
select n.nspname, c.relname, coalesce(parts.rows, greatest(c.reltuples, 0))::bigint,
    coalesce(parts.pages, c.relpages)::bigint * current_setting('block_size')::int, c.relkind in ('v', 'm'),
    case when c.relkind in ('v', 'm') then ''
        when c.relkind = 'f' then 'it is a foreign table'
        when not (has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select'))
        then 'this login may not read it' else '' end
from pg_class c join pg_namespace n on n.oid = c.relnamespace left join (
    select pg_partition_root(oid) as root, sum(greatest(reltuples, 0)::float8) as rows, sum(relpages) as pages
    from pg_class where relispartition and relkind = 'r' group by 1
) as parts on parts.root = c.oid
where c.relkind in ('r', 'p', 'm', 'v', 'f') and not c.relispartition and {USERS_OWN.format("c")} order by 1, 2"""
# A collation that is not built in would be missing on another server.
COLUMNS = """
with recursive typed as (
    select attnum, atttypid as type, atttypmod as size from pg_attribute where attrelid = {0}
    union all select attnum, typbasetype, typtypmod from typed join pg_type on oid = type and typtype = 'd'
)
select attname, format_type(type, size), concat_ws(' ', quote_ident(attname), format_type(type, size),
    (select 'COLLATE ' || quote_ident(collname) from pg_collation
        where oid = attcollation and collname in ('C', 'POSIX') and oid <> typcollation),
    case when attnotnull then 'NOT NULL' end)
from typed join pg_type on oid = type and typtype <> 'd' join pg_attribute using (attnum)
where attrelid = {0} and attnum > 0 and not attisdropped order by attnum"""
TABLE = """
select oid::regclass::text, pg_get_partkeydef(oid), row_security_active(oid),
    relkind = 'r' and exists (select from pg_inherits where inhparent = {0})
from pg_class where oid = {0}"""
KEYS = """
select format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)) from pg_constraint
where conrelid = {0} and contype in ('p', 'u', 'f') and conparentid = 0 order by contype desc, conname"""
PARTITIONS = """
select format('CREATE TABLE %s PARTITION OF %s %s', relid, parentrelid, pg_get_expr(relpartbound, oid))
    || coalesce(' PARTITION BY ' || pg_get_partkeydef(oid), '')
from pg_partition_tree({0}) join pg_class on oid = relid where level > 0 order by level, relname"""
INDEXES = """
select pg_get_indexdef(indexrelid) from pg_index
where (indrelid = {0} or indrelid in (select relid from pg_partition_tree({0}))) and indisvalid
    and indexrelid not in (select inhrelid from pg_inherits)
    and ({1} or indexrelid not in (select conindid from pg_constraint where conrelid = {0} and contype in ('p', 'u')))
order by 1"""
TUNING = """
select pg_get_statisticsobjdef(oid) from pg_statistic_ext where stxrelid = {0}
union all select format('ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, relname)
from pg_index join pg_class on oid = indexrelid where indrelid = {0} and indisclustered"""
VIEW = """
select format('CREATE %sVIEW %s AS\n%s', case relkind when 'm' then 'MATERIALIZED ' end, c.oid::regclass,
    rtrim(pg_get_viewdef(c.oid), ';'))
from pg_class c join pg_namespace n on n.oid = relnamespace where nspname = {} and relname = {}"""
OWN_TYPES = f"""
select format('CREATE TYPE %s AS %s', t.oid::regtype, case typtype
    when 'e' then (select format('ENUM (%s)', string_agg(quote_literal(enumlabel), ', ' order by enumsortorder))
        from pg_enum where enumtypid = t.oid)
    else (select format('(%s)', string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', '
        order by attnum)) from pg_attribute where attrelid = typrelid and not attisdropped) end), t.oid
from pg_type t join pg_namespace n on n.oid = typnamespace left join pg_class c on c.oid = typrelid
where (typtype = 'e' or relkind = 'c') and {USERS_OWN.format("t")}
union all select format('CREATE DOMAIN %s AS %s', t.oid::regtype, format_type(typbasetype, typtypmod)), t.oid
from pg_type t join pg_namespace n on n.oid = typnamespace where typtype = 'd' and {USERS_OWN.format("t")} order by 2"""


class PostgreSQL(Source):
    title = "PostgreSQL"
    dialect = "postgres"
    errors = (psycopg.Error,)
    sums = SUMS | {"time": "sum(extract(epoch from {0})) * 1000000"}

    def __init__(self, url: str) -> None:
        self.url, self.connection = url, connect(checked_url(url))
        self.connection.read_only, self.connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
        if self.connection.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            self.sums = {**self.sums, "text": "sum(octet_length(convert_to({0}, 'UTF8')))"}

    @contextmanager
    def _transaction(self, *first: str) -> Iterator[None]:
        """Within another, it is a savepoint. Neither SET nor LOCK takes the snapshot."""
        settings = [f"set local {name} = '{value}'" for name, value in SETTINGS.items()]
        if self.connection.info.server_version >= 170000:
            settings.append("set local transaction_timeout = 0")
        is_outermost = self.connection.info.transaction_status == pq.TransactionStatus.IDLE
        with self.connection.transaction():
            if is_outermost:
                self.connection.execute(";".join([*settings, *first]).encode())
            yield

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._transaction():
            return self.connection.execute(sql.encode()).fetchall()

    def listing(self) -> list[Listed]:
        return [Listed(*row) for row in self.rows(LISTING)]

    @contextmanager
    def snapshot(self, tables: Sequence[Listed]) -> Iterator[None]:
        """It holds pg_dump's locks. A table that was truncated before they were granted would look empty."""
        locks = (f"lock {table.quoted()} in access share mode" for table in tables)
        # Without a search path, the server's descriptions name every table with its schema.
        with self.explained("Taking a snapshot"), self._transaction("set local search_path = ''", *locks):
            yield

    def describe(self, table: Listed) -> Table:
        oid = f"{quoted(table.quoted())}::regclass"
        [(name, partitioning, is_filtered, has_heirs)] = self.rows(TABLE.format(oid))
        columns = self.rows(COLUMNS.format(oid))
        # It gets the rows of the tables that inherit from it, for which its keys do not hold.
        keys = [] if has_heirs else [key for (key,) in self.rows(KEYS.format(oid))]
        create = f"CREATE TABLE {name} ({', '.join([*(column[2] for column in columns), *keys])})"
        layout = [sql for query in (PARTITIONS, INDEXES, TUNING) for (sql,) in self.rows(query.format(oid, has_heirs))]
        return Table(
            name,
            [_column(*column[:2]) for column in columns],
            create + (f" PARTITION BY {partitioning}" if partitioning else ""),
            [re.sub("^CREATE UNIQUE", "CREATE", sql) if has_heirs else sql for sql in layout],
            note="has row-level security, so it holds only the rows that this login may see" * is_filtered,
        )

    def view(self, view: Listed) -> str:
        return self.rows(VIEW.format(quoted(view.schema), quoted(view.name)))[0][0]

    def types(self) -> list[str]:
        return [sql for sql, _ in self.rows(OWN_TYPES)]

    def write(self, table: Table, file: Path, advance: Advance) -> None:
        values = (f"encode({c.sql}, 'hex')" if c.type == BINARY else c.sql for c in table.columns)
        with self.connection.cursor().copy(f"copy ({table.select(values)}) to stdout (format csv)".encode()):
            write_blocks(table, self._blocks(), from_csv, file, advance)

    def _blocks(self) -> Iterator[bytearray]:
        """Asks libpq itself, since psycopg takes longer over a row than the server does."""
        libpq, block = self.connection.pgconn, bytearray(b"\n")
        while True:
            size, row = libpq.get_copy_data(1)
            if size > 0:
                block += row
                continue
            if len(block) > (1 if size < 0 else BLOCK_BYTES):
                yield block
                block = bytearray(b"\n")
            if size < 0:
                break
            select([libpq.socket], [], [])
            libpq.consume_input()
        for result in list(iter(libpq.get_result, None)):
            if result.status != pq.ExecStatus.COMMAND_OK:
                raise psycopg.errors.error_from_result(result)


def _column(name: str, sql_type: str) -> Column:
    """Any value has a text. A cast to text is not always that, and IS NULL would look inside a composite."""
    sql, plain = identifier(name), re.sub(r"\(.*?\)", "", sql_type)
    text = Column(name, TEXT, f"case when {sql} is distinct from null then concat({sql}) end")
    if sized := re.fullmatch(r"numeric\((\d+),(\d+)\)", sql_type):
        held = decimal_type(int(sized[1]), int(sized[2]))
        return text if held == TEXT else Column(name, held, sql, f"{sql} <> 'NaN'", text)
    if plain not in TYPES:
        return text
    in_range = f"{sql} >= '0001-01-01' and {sql} < '10000-01-01'" * pa.types.is_temporal(TYPES[plain])
    return Column(name, TYPES[plain], sql, in_range, text)

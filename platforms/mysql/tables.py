"""The statements that create a table, its indexes and its statistics."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ...contracts.design import Index, Step
from ...contracts.tables import Column, Table, sql_name
from ..table_sql import own_key, secondary_indexes
from .connection import BYTEWISE

# In characters, each of which counts as four bytes. An index has at most 3,072 bytes, and a row's VARCHARs 65,535.
MOST_IN_INDEX, MOST_IN_ROW, PREFIX = 750, 14_000, 100
MOST_INDEXES = 63
TYPES = {"timestamp": "datetime(6)", "timestamptz": "datetime(6)"}  # TIMESTAMP has only the years 1970 to 2038
# Statistics are gathered once, from ten times the usual pages, so that no plan changes during a run.
OPTIONS = "engine = InnoDB stats_auto_recalc = 0 stats_sample_pages = 200 charset = utf8mb4"
# Before release 11, MariaDB's default histogram cannot tell apart texts that begin alike. This kind came with 10.8.
TEXT_HISTOGRAMS = "/*M!100800 set statement histogram_type = JSON_HB for */"
# For a server that demands a primary key. It takes the place of InnoDB's hidden one, and SELECT * does not show it.
ROW_ID = ", benchgate_row_id bigint unsigned not null auto_increment invisible primary key"
DEMANDS_KEY = ("sql_require_primary_key", "innodb_force_primary_key")  # MySQL's setting, and MariaDB's


def sized(table: Table, longest: Callable[[Column], int]) -> Table:
    """Text of no stated length becomes a VARCHAR with room to spare, as LONGTEXT is slow to group and to join."""
    texts = [column for column in table.columns if column.kind == "text" and not table.native_type(column)]
    sizes, room = {column: column.size or 2 * longest(column) + 1 for column in texts}, MOST_IN_ROW
    for column in sorted(texts, key=sizes.__getitem__):
        room -= sizes[column]
        if room < 0 or sizes[column] > MOST_IN_INDEX:
            sizes[column] = 0
    return replace(table, columns=tuple(replace(c, size=sizes.get(c, c.size)) for c in table.columns))


def column_definitions(table: Table) -> str:
    def definition(column: Column) -> str:
        kind = "longtext" if column.kind == "text" and not column.size else TYPES.get(column.kind, column.sql_type)
        return f"{column.sql_name} {table.native_type(column) or kind}{'' if column.nullable else ' not null'}"

    return ", ".join(map(definition, table.columns))


def create_table(table: Table, *, needs_key: bool = False) -> str:
    """InnoDB stores the rows in the primary key, so that comes before the load, and the other indexes after it."""
    key = f", primary key ({', '.join(map(sql_name, table.key))})" if _has_primary_key(table) else ROW_ID * needs_key
    return f"create table {table.sql_name} ({column_definitions(table)}{key}) {_options(table)}"


def with_row_id(table: Table) -> Table:
    """For a server that demands a primary key, if the design's own CREATE TABLE has none."""
    if not (table.layout and table.layout.create) or "primary key" in table.layout.create:
        return table
    opening = f"create table {sql_name(table.name, '`')} ("
    create = table.layout.create.replace(opening, f"{opening}{ROW_ID.removeprefix(', ')}, ", 1)
    return replace(table, layout=replace(table.layout, create=create))


def _options(table: Table) -> str:
    return OPTIONS if table.layout and table.layout.is_source else f"{OPTIONS} collate = {BYTEWISE}"


def create_temporary_table(table: Table, *, needs_key: bool) -> str:
    return (
        f"create temporary table {table.sql_name} ({column_definitions(table)}{ROW_ID * needs_key}) {_options(table)}"
    )


def add_indexes(table: Table) -> Iterator[Step]:
    """A design's come one by one, so that each has its own cost. One statement for all reads the table only once."""
    key = [Index(table.key)] if own_key(table) and not _has_primary_key(table) else []
    wanted = [*key, *secondary_indexes(table)]
    if unnamed := [f"add index ({_index_columns(table, each.columns)})" for each in wanted if not each.name]:
        yield Step(f"alter table {table.sql_name} {', '.join(unnamed[:MOST_INDEXES])}")
    for index in (each for each in wanted if each.name):
        added = f"{sql_name(index.name)} ({_index_columns(table, index.columns)})"
        yield Step(f"alter table {table.sql_name} add index {added}", index.name)


def analyze(table: Table, is_mariadb: bool) -> Iterator[str]:
    if is_mariadb:
        yield f"{TEXT_HISTOGRAMS} analyze table {table.sql_name} persistent for all"
    else:
        yield f"analyze table {table.sql_name}"
        yield f"analyze table {table.sql_name} update histogram on {', '.join(c.sql_name for c in table.columns)}"


def _has_primary_key(table: Table) -> bool:
    nullable = any(column.nullable for column in table.columns if column.name in table.key)
    return bool(table.key) and table.key_stays_unique and not nullable and _fits_an_index(table, table.key)


def _fits_an_index(table: Table, names: tuple[str, ...]) -> bool:
    sizes = [column.size for column in table.columns if column.kind == "text" and column.name in names]
    return all(sizes) and sum(sizes) <= MOST_IN_INDEX


def _index_columns(table: Table, names: tuple[str, ...]) -> str:
    """Where the whole of a text does not fit, its beginning."""
    long = [c.name for c in table.columns if c.kind == "text" and not 0 < c.size <= PREFIX and c.logical != "time"]
    cut = () if _fits_an_index(table, names) else long
    return ", ".join(sql_name(name) + f"({PREFIX})" * (name in cut) for name in names)

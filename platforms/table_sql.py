"""What adapters share in writing a table as SQL: its indexes, a view of its files, and its rows for a script."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from math import isfinite

from ..contracts.design import Index, Layout, Step
from ..contracts.storage import HIVE_NULL, StoredTable
from ..contracts.tables import Column, Table, sql_name

Rows = Sequence[Sequence[object]]
ROWS_AT_ONCE = 1000
TO_THE_MICROSECOND = {"trino": "(6)"}  # for dialects whose plain timestamp has only milliseconds


class Sql(str):
    """Stands in a row for a value that no plain literal gives."""


Convert = Callable[[str, Column], str]  # from SQL for the files' text, SQL for the value in the engine's own type


def converted(table: Table, column: Column, value: str, convert: Convert) -> str:
    return convert(value, column) if table.native_type(column) else value


def converted_rows(table: Table, rows: Rows, dialect: str, convert: Convert) -> Rows:
    def cell(value: object, column: Column) -> object:
        is_plain = value is None or not table.native_type(column)
        return value if is_plain else Sql(convert(literal(value, dialect), column))

    return [list(map(cell, row, table.columns)) for row in rows]


def as_text(value: object) -> str:
    """As SQL casts it back to its type."""
    if isinstance(value, float) and not isfinite(value):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(value)]
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC))
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def literal(value: object, dialect: str) -> str:
    if isinstance(value, Sql):
        return value
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int | Decimal):
        return as_text(value)
    if isinstance(value, float) and isfinite(value) and "e" not in repr(value):
        return f"{value!r}e0"
    return _quoted(value, dialect)


@lru_cache(maxsize=5000, typed=True)
def _quoted(value: object, dialect: str) -> str:
    from sqlglot import exp

    text = exp.Literal.string(as_text(value))
    if isinstance(value, str):
        return text.sql(dialect)
    if isinstance(value, datetime):
        kind = "timestamptz" if value.tzinfo else "timestampntz" if dialect else "timestamp"
        kind += TO_THE_MICROSECOND.get(dialect, "")
    else:
        kind = "date" if isinstance(value, date) else "double"
    return exp.cast(text, kind).sql(dialect)


def values(rows: Iterable[Sequence[object]], dialect: str) -> str:
    return "values\n" + ",\n".join(f"  ({', '.join(literal(value, dialect) for value in row)})" for row in rows)


def inserts(name: str, rows: Rows, dialect: str) -> list[str]:
    batches = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    return [f"insert into {name} {values(batch, dialect)}" for batch in batches]


def script(table: Table, create: str, filling: Iterable[str], own: Iterable[Step] = ()) -> list[str]:
    """What a `Builder` would run, around the statements that fill the table."""
    layout = table.layout or Layout()
    steps = (step.sql for step in (*own, *layout.after))
    return [*layout.create_types, layout.create or create, *layout.before, *filling, *steps]


def table_scripts(write: Callable[[Table, Rows], list[str]], tables: Iterable[tuple[Table, Rows]]) -> list[list[str]]:
    """By an engine's `table_script`, without the columns that it cannot hold. Each type is created once."""
    scripts: list[list[str]] = []
    for table, rows in tables:
        held = table.without(table.layout.omitted if table.layout else ())
        places = list(map(table.column_names.index, held.column_names))
        created = {sql for earlier in scripts for sql in earlier if sql.startswith(("create type", "create domain"))}
        scripts.append([sql for sql in write(held, [[row[at] for at in places] for row in rows]) if sql not in created])
    return scripts


def create_from_values(table: Table, rows: Rows, types: dict[str, str]) -> list[str]:
    """For an engine that has no INSERT. Each value is cast from text. `types` replaces those of some kinds."""

    def cast(column: Column) -> str:
        return f"cast({column.sql_name} as {types.get(column.kind, column.sql_type)}) as {column.sql_name}"

    texts = [[v if v is None or isinstance(v, int) else as_text(v) for v in row] for row in rows]
    listed = values(texts or [[None] * len(table.columns)], "postgres")
    names = ", ".join(column.sql_name for column in table.columns)
    select = f"select {', '.join(map(cast, table.columns))}\nfrom ({listed}\n) as given ({names})"
    return [f"create table {table.sql_name} as\n{select}{'' if rows else ' limit 0'}"]


def select_list(
    table: Table,
    stored: StoredTable,
    type_of: Callable[[Column], str],
    quote: str = '"',
    convert: Convert = lambda text, _: text,
) -> str:
    """For a view that gives the files' columns the table's names and types. Partition values are taken as text."""

    def value(column: Column) -> str:
        own = sql_name(stored.name_of(column), quote)
        if stored.name_of(column) in stored.partitions:
            own = f"cast(nullif({own}, '{HIVE_NULL}') as {type_of(column)})"
        elif column.name in stored.casts:
            own = f"cast({own} as {type_of(column)})"
        return as_declared(table, column, converted(table, column, own, convert))

    return ", ".join(f"{value(column)} as {sql_name(column.name, quote)}" for column in table.columns)


def as_declared(table: Table, column: Column, value: str) -> str:
    """For a view, which no CREATE TABLE gives the declared type."""
    sql_type, collation = (table.layout or Layout()).types.get(column.name, ("", ""))
    return f"cast({value} as {sql_type}) {collation}".strip() if sql_type else value


def own_key(table: Table) -> tuple[str, ...]:
    """The primary key that the adapter builds: none if the design has its own CREATE TABLE."""
    return () if table.layout and table.layout.create else table.key


def order_by(table: Table, quote: str = '"') -> str:
    """For the SELECT that fills it."""
    columns = [sql_name(name, quote) for name in (table.layout.sort if table.layout else ())]
    return f" order by {', '.join(columns)}" if columns else ""


def index_steps(table: Table, name: str = "") -> list[Step]:
    """Standard SQL for its secondary indexes. `name` is the table's, with its schema."""
    return [create_index(name or table.sql_name, index) for index in secondary_indexes(table)]


def create_index(table: str, index: Index, *, unique: bool = False) -> Step:
    named = f"{'unique ' * unique}index {sql_name(index.name) if index.name else ''}".strip()
    return Step(f"create {named} on {table} ({', '.join(map(sql_name, index.columns))})", index.name)


def secondary_indexes(table: Table) -> list[Index]:
    """Its design's. A standard benchmark has one on each foreign key and date, unless a longer one starts with it."""
    if table.layout:
        return list(table.layout.indexes)
    dates = [(column.name,) for column in table.columns if column.kind == "date"]
    wanted = dict.fromkeys([*(foreign.columns for foreign in table.foreign_keys), *dates])
    return [
        Index(columns)
        for columns in wanted
        if not any(other[: len(columns)] == columns for other in (table.key, *wanted.keys() - {columns}))
    ]

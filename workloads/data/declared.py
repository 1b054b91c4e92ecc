"""Read schema.sql, once: its statements, its types, and through sqlglot the tables that it declares."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from ...contracts.design import DesignFile
from ...contracts.errors import ClientError, invalid
from ...contracts.tables import Column, ForeignKey, Table, folded
from ...sql.ddl import Clause, statements
from ...sql.ddl import create_table as ddl
from ...sql.ddl.catalog import Catalog
from ...sql.types import as_column, parse_type
from ...sql.types.definitions import SHAPES, UserTypes
from ...storage.text import read_text
from .errors import distinct_columns, shown

SCHEMA_FILES = ("schema.sql", "create.sql")
LARGEST_FILE = 10_000_000  # bytes
STATEMENT = (  # any other is parsed, so that a misspelt one is not passed over
    r"(create|alter|drop|set|select|insert|comment|grant|revoke|use|begin|start|commit|end|pragma|lock|unlock|"
    r"analy[sz]e|vacuum|cluster|optimize|checkpoint|do|refresh|security)\b.*"
)
DECIMALS_HAVE_TEN_DIGITS = ("clickhouse", "mysql", "spark")  # if they state none
# What becomes of a value in a column of these types, in these dialects. Every engine then gets what the source holds.
NARROWING = {
    "rtrim({}, ' ')": (("mysql", "postgres", "spark", "trino"), (exp.DType.CHAR, exp.DType.NCHAR, exp.DType.BPCHAR)),
    "{}::float::double": (("clickhouse", "duckdb", "mysql", "postgres", "spark", "trino"), (exp.DType.FLOAT,)),
}
# SQLite takes any words for a type. These say what it holds, and for any others the data does.
AFFINITIES = {"int": "bigint", "char|clob|text|uuid|^time$": "text", "real|floa|doub": "double"}
CHOICES = (
    "integer, bigint, double, decimal(P,S) with P up to 38, boolean, date, timestamp, timestamptz, text, json, uuid, "
    "time, interval, blob, an enum, a list, a struct or a map"
)


@dataclass(frozen=True)
class Narrowed(Column):
    held: str = "{}"  # in DuckDB's SQL


@dataclass(frozen=True)
class AnyDecimal(Column):
    """A NUMERIC without a precision. It gets as many digits as the data has."""

    sized_by_data: bool = True  # tells it from a decimal(38) in a cache's key


@dataclass(frozen=True)
class Unsigned(Column):
    """A 64-bit integer without a sign. It becomes a decimal if a value is too large for a bigint."""


@dataclass(frozen=True)
class Untyped(Column):
    """One of SQLite's. It gets the type that its data has."""

    typed_by_data: bool = True


@dataclass(frozen=True)
class _Reference(ForeignKey):
    targets: tuple[str, ...]  # as written, which may be none


@dataclass(frozen=True)
class DeclaredSchema:
    folder: Path
    dialect: str
    stored: Collection[str] | None = None  # the tables that have files. By default all are taken to

    @cached_property
    def file(self) -> DesignFile | None:
        places = (self.folder, self.folder / "data")
        files = [file for place in places for name in SCHEMA_FILES if (file := place / name).is_file()]
        if len(files) > 1:
            raise invalid("schema", f"Both {files[0]} and {files[1]} declare the tables.", "Keep one of them.")
        return read_file(files[0]) if files else None

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(read_statements(self.file, self.dialect) if self.file else (), self.dialect, self.stored)

    @cached_property
    def types(self) -> UserTypes:
        return UserTypes((statement for _, statement in self.catalog.statements), self.dialect)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Statements other than CREATE TABLE and ALTER TABLE ... ADD CONSTRAINT play no part."""
        tables: dict[str, Table] = {}
        for statement, created in _statements(self.file.source, self.catalog) if self.file else ():
            if created:
                name = folded(statement.this.this.name)
                if name in tables:
                    raise _bad_schema(f"creates table {name} twice", "Keep one of the two statements.")
                columns = [_declared_column(name, each, self.types) for each in created.columns]
                distinct_columns(name, [column.name for column in columns], "Rename one in the schema file.")
                tables[name] = _with_keys(Table(name, tuple(columns)), statement.this, self.dialect)
            elif isinstance(statement, exp.Alter) and (name := folded(statement.this.name)) in tables:
                tables[name] = _with_keys(tables[name], statement, self.dialect)
        return {name: _with_foreign_keys_to_primary_keys(table, tables) for name, table in tables.items()}


def read_file(file: Path, source: str | None = None) -> DesignFile:
    action = "Name a file that holds only the statements which create the tables and their indexes."
    return DesignFile(source or file.name, read_text(file, LARGEST_FILE, "schema", action))


def read_statements(file: DesignFile, dialect: str) -> Sequence[tuple[int, Clause]]:
    try:
        return statements(file.sql, dialect)
    except SqlglotError:
        raise _not_sql(file.source, dialect, "a quote or a comment does not end") from None


def _statements(source: str, catalog: Catalog) -> Iterator[tuple[exp.Expr, ddl.CreateTable | None]]:
    """Those that create a table or add a key, without their design, of which sqlglot can parse only a part."""
    dialect = catalog.dialect
    for line, statement in catalog.statements:
        if created := ddl.create_table(statement, dialect):
            texts = [created.keys_only()]
        elif altered := statement.match(ddl.ALTER_TABLE):
            added = (found[1] for action in altered[2].items() if (found := action.match("add (.*)")))
            texts = [f"alter table {altered[1]} add {key}" for key in added if ddl.is_key(key)]
        else:
            is_known = not statement.match("create table .*") or statement.match(".* (of|as|like) .*")
            texts = [] if is_known and statement.match(STATEMENT) else [statement.sql]
        for sql in texts:
            yield _parsed(sql, dialect, source, line), created


def _parsed(sql: str, dialect: str, source: str, line: int) -> exp.Expr:
    try:
        parsed = sqlglot.parse_one(sql, read=dialect)
    except (SqlglotError, RecursionError) as error:
        first = error.errors[0] if isinstance(error, ParseError) and error.errors else None
        raise _not_sql(source, dialect, f"line {line}, at {shown(first['highlight'] if first else sql)}") from None
    if isinstance(parsed, exp.Command) and folded(sql).startswith("create table"):
        raise _not_sql(source, dialect, f"line {line}, at {shown(sql)}")
    return parsed


def _declared_column(table: str, definition: ddl.ColumnDefinition, types: UserTypes) -> Column:
    name, written, dialect = definition.name.name, definition.type, types.dialect
    sql_type = types.resolved(written)
    if dialect == "mysql" and written.match(r"real\b.*"):  # sqlglot takes it for a 4-byte float
        sql_type = parse_type("double", dialect)
    column = sql_type and _column(name, sql_type, dialect)
    if dialect == "sqlite" and not (column and column.kind != "int32" and column.logical in (None, "json", "binary")):
        affinity = next((own for words, own in AFFINITIES.items() if re.search(words, written.code)), None)
        column = as_column(name, exp.DataType.build(affinity)) if affinity else Untyped(name, "text")
    elif dialect == "mysql" and not column and written.match(rf"(bit|{SHAPES})\b.*"):
        column = Column(name, "text", logical="binary")
    if not column:
        logical = "other" if types.is_available(written) else "extension"
        if logical == "extension" and not (sql_type and dialect == "postgres"):
            problem = f"gives {table}.{name} the type {shown(written.sql) if written else '(none)'}"
            raise _bad_schema(f"{problem}, which {dialect} does not have", f"Declare it as {CHOICES}.")
        column = Column(name, "text", logical=logical, type_name=types.unqualified(written).sql)
    return replace(column, nullable=not definition.having("not null") and not (sql_type and _refuses_null(sql_type)))


def _column(name: str, sql_type: exp.DataType, dialect: str) -> Column | None:
    if sql_type.is_type(exp.DType.DECIMAL) and not sql_type.expressions:
        return Column(name, "decimal", 10) if dialect in DECIMALS_HAVE_TEN_DIGITS else AnyDecimal(name, "decimal", 38)
    if not (column := as_column(name, sql_type)) or column.logical:
        return column
    own = [each.this for each in sql_type.find_all(exp.DataType)]
    for held, (dialects, types) in NARROWING.items():
        if dialect in dialects and any(each in types for each in own):
            return Narrowed(**vars(column), held=held)
    return Unsigned(**vars(column)) if exp.DType.UBIGINT in own else column


def _refuses_null(sql_type: exp.DataType) -> bool:
    """As a ClickHouse type does unless it is Nullable, which comes inside LowCardinality."""
    is_wrapped = sql_type.this in (exp.DType.LOWCARDINALITY, exp.DType.SIMPLEAGGREGATEFUNCTION)
    inner = sql_type.expressions[-1] if is_wrapped else sql_type
    return inner.args.get("nullable") is False and inner.this not in (exp.DType.DYNAMIC, exp.DType.VARIANT)


def _with_keys(table: Table, definition: exp.Expr, dialect: str) -> Table:
    def names(node: exp.Expr) -> tuple[str, ...]:
        own = node.find_ancestor(exp.ColumnDef)
        listed = [own] if own else [each.find(exp.Identifier) or each for each in node.expressions]
        found = tuple(folded(each.name) for each in listed)
        if missing := [name for name in found if name not in table.column_names]:
            raise _bad_schema(f"has a key of {table.name} on {shown(missing[0])}, which is not a column", "Correct it.")
        return found

    primary = definition.find(exp.PrimaryKey, exp.PrimaryKeyColumnConstraint)
    key = names(primary) if primary and dialect != "clickhouse" else table.key  # ClickHouse's need not be unique
    foreign = list(table.foreign_keys)
    for reference in definition.find_all(exp.Reference):
        columns = names(reference.find_ancestor(exp.ForeignKey) or reference)
        targets = tuple(folded(each.name) for each in reference.this.expressions)
        foreign.append(_Reference(columns, folded(next(reference.find_all(exp.Table)).name), targets))
    columns = tuple(replace(each, nullable=False) if each.name in key else each for each in table.columns)
    return Table(table.name, columns, key, tuple(foreign))


def _with_foreign_keys_to_primary_keys(table: Table, tables: dict[str, Table]) -> Table:
    """A reference to other columns than a primary key, or to a table that is not there, is left out."""
    foreign = []
    for each in table.foreign_keys:
        key = tables[each.references].key if each.references in tables else ()
        targets = (each.targets if isinstance(each, _Reference) else ()) or key
        if sorted(targets) == sorted(key) and len(key) == len(each.columns):
            foreign.append(ForeignKey(tuple(each.columns[targets.index(name)] for name in key), each.references))
    return replace(table, foreign_keys=tuple(foreign))


def _bad_schema(problem: str, action: str) -> ClientError:
    return invalid("schema", f"The workload's schema file {problem}.", action)


def _not_sql(source: str, dialect: str, where: str) -> ClientError:
    action = "Correct it, or set `dialect` in workload.toml to the one that it is written in."
    return invalid("schema", f"{source} is not {dialect} SQL: {where}.", action)

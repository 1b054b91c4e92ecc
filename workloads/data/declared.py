"""The tables that schema.sql declares, and the types that workload.toml states, read through sqlglot."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from ...contracts.errors import ClientError, invalid
from ...contracts.tables import Column, ForeignKey, Kind, Table, folded
from ...storage.text import decoded
from .errors import distinct_columns, shown, too_many

SCHEMA_FILES = ("schema.sql", "create.sql")
MAX_SCHEMA_BYTES = 1_000_000
_TYPE_NAMES: dict[Kind, str] = {
    "int32": "TINYINT UTINYINT SMALLINT USMALLINT MEDIUMINT UMEDIUMINT INT SERIAL SMALLSERIAL",
    "int64": "UINT BIGINT UBIGINT BIGSERIAL",
    "float64": "FLOAT DOUBLE",
    "bool": "BOOLEAN",
    "date": "DATE DATE32",
    "timestamp": "TIMESTAMP TIMESTAMPNTZ DATETIME DATETIME2 DATETIME64 TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS",
    "timestamptz": "TIMESTAMPTZ TIMESTAMPLTZ",
    "text": "CHAR NCHAR VARCHAR NVARCHAR BPCHAR TEXT TINYTEXT MEDIUMTEXT LONGTEXT FIXEDSTRING",
    "decimal": "DECIMAL",
}
KINDS: dict[str, Kind] = {name: kind for kind, names in _TYPE_NAMES.items() for name in names.split()}
CHOICES = "integer, bigint, double, decimal(P,S) with P up to 38, boolean, date, timestamp, timestamptz or text"


@dataclass(frozen=True)
class _Reference(ForeignKey):
    targets: tuple[str, ...]  # as written, which may be none


def column_of(name: str, sql_type: str) -> Column | None:
    """The nullable column that holds values of a DuckDB type, if there is one."""
    try:
        return _column(name, exp.DataType.build(sql_type, dialect="duckdb"))
    except (SqlglotError, ValueError):
        return None


def declared_tables(folder: Path, dialect: str) -> dict[str, Table]:
    """Statements other than CREATE TABLE and ALTER TABLE ... ADD CONSTRAINT play no part."""
    files = [file for place in (folder, folder / "data") for name in SCHEMA_FILES if (file := place / name).is_file()]
    if not files:
        return {}
    if len(files) > 1:
        raise invalid("schema", f"Both {files[0]} and {files[1]} declare the tables.", "Keep one of them.")
    if files[0].stat().st_size > MAX_SCHEMA_BYTES:
        raise too_many(f"bytes in {files[0]}", MAX_SCHEMA_BYTES, "Keep only its CREATE TABLE statements.")
    tables: dict[str, Table] = {}
    for statement in _statements(files[0], dialect):
        if isinstance(statement, exp.Create) and statement.kind == "TABLE" and isinstance(statement.this, exp.Schema):
            name = folded(statement.this.this.name)
            if name in tables:
                raise _bad_schema(f"creates table {name} twice", "Keep one of the two statements.")
            columns = [_declared_column(name, each) for each in statement.this.find_all(exp.ColumnDef)]
            distinct_columns(name, [column.name for column in columns], "Rename one in the schema file.")
            tables[name] = _with_keys(Table(name, tuple(columns)), statement.this, dialect)
        elif isinstance(statement, exp.Alter) and (name := folded(statement.this.name)) in tables:
            if not all(isinstance(action, exp.AddConstraint) for action in statement.actions):
                continue
            tables[name] = _with_keys(tables[name], statement, dialect)
    return {name: _with_foreign_keys_to_primary_keys(table, tables) for name, table in tables.items()}


def _statements(file: Path, dialect: str) -> Iterator[exp.Expr]:
    action = "Correct it, or set `dialect` in workload.toml to the one that it is written in."
    try:
        statements = sqlglot.parse(decoded(file.read_bytes())[0], read=dialect)
    except (SqlglotError, RecursionError) as error:
        first = error.errors[0] if isinstance(error, ParseError) and error.errors else None
        where = f"line {first['line']}, at {shown(first['highlight'])}" if first else shown(str(error))
        raise _bad_schema(f"is not {dialect} SQL: {where}", action) from None
    for statement in filter(None, statements):
        if isinstance(statement, exp.Command) and folded(statement.sql()).startswith("create table"):
            raise _bad_schema(f"has a statement that is not {dialect} SQL: {shown(statement.sql())}", action)
        yield statement


def _declared_column(table: str, definition: exp.ColumnDef) -> Column:
    sql_type = definition.kind
    if not sql_type or not (column := _column(folded(definition.name), sql_type)):
        problem = f"gives {table}.{definition.name} the type {sql_type.sql() if sql_type else '(none)'}"
        raise _bad_schema(f"{problem}, which a workload cannot have", f"Declare it as {CHOICES}.")
    required = any(not each.args.get("allow_null") for each in definition.find_all(exp.NotNullColumnConstraint))
    return replace(column, nullable=not required and sql_type.args.get("nullable") is not False)


def _column(name: str, sql_type: exp.DataType) -> Column | None:
    if sql_type.this == exp.DataType.Type.LOWCARDINALITY:
        return _column(name, sql_type.expressions[0])
    kind = KINDS.get(getattr(sql_type.this, "name", ""))
    size, scale, *_ = [int(each.name) for each in sql_type.expressions if each.name.isdigit()] + [0, 0]
    if kind == "decimal":
        return Column(name, kind, size, scale, nullable=True) if scale <= size <= 38 and size else None
    return kind and Column(name, kind, size if kind == "text" else 0, nullable=True)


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
    """A reference to other columns than a primary key is not a ForeignKey, and is left out."""
    foreign = []
    for each in table.foreign_keys:
        if each.references not in tables:
            raise _bad_schema(f"refers from {table.name} to {each.references}, which it lacks", "Declare that table.")
        key = tables[each.references].key
        targets = (each.targets if isinstance(each, _Reference) else ()) or key
        if sorted(targets) == sorted(key) and len(key) == len(each.columns):
            foreign.append(ForeignKey(tuple(each.columns[targets.index(name)] for name in key), each.references))
    return replace(table, foreign_keys=tuple(foreign))


def _bad_schema(problem: str, action: str) -> ClientError:
    return invalid("schema", f"The workload's schema file {problem}.", action)

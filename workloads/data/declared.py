"""The tables that schema.sql declares, and the types that workload.toml states, read through sqlglot."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from ...contracts.design import DesignFile
from ...contracts.errors import ClientError, invalid
from ...contracts.tables import Column, ForeignKey, Kind, Table, folded
from ...sql.ddl import create_table as ddl
from ..design.files import not_sql, read_statements, schema_file
from .errors import distinct_columns, shown

STATEMENT = (  # any other is parsed, so that a misspelt one is not passed over
    r"(create|alter|drop|set|select|insert|comment|grant|revoke|use|begin|start|commit|end|pragma|lock|unlock|"
    r"analy[sz]e|vacuum|cluster|optimize|checkpoint|do|refresh)\b.*"
)
DECIMALS_HAVE_TEN_DIGITS = ("clickhouse", "mysql", "spark")  # if they state none
# What becomes of a value in a column of these types, in these dialects. Every engine then gets what the source holds.
NARROWING = {
    "rtrim({}, ' ')": (("mysql", "postgres", "spark", "trino"), (exp.DType.CHAR, exp.DType.NCHAR, exp.DType.BPCHAR)),
    "{}::float::double": (("clickhouse", "duckdb", "mysql", "postgres", "spark", "trino"), (exp.DType.FLOAT,)),
}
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
class Narrowed(Column):
    held: str = "{}"  # in DuckDB's SQL


@dataclass(frozen=True)
class AnyDecimal(Column):
    """A NUMERIC without a precision. It gets as many digits as the data has."""

    sized_by_data: bool = True  # tells it from a decimal(38) in a cache's key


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
    if not (file := schema_file(folder)):
        return {}
    tables: dict[str, Table] = {}
    for statement in _statements(file, dialect):
        if isinstance(statement, exp.Create) and statement.kind == "TABLE" and isinstance(statement.this, exp.Schema):
            name = folded(statement.this.this.name)
            if name in tables:
                raise _bad_schema(f"creates table {name} twice", "Keep one of the two statements.")
            columns = [_declared_column(name, each, dialect) for each in statement.this.find_all(exp.ColumnDef)]
            distinct_columns(name, [column.name for column in columns], "Rename one in the schema file.")
            tables[name] = _with_keys(Table(name, tuple(columns)), statement.this, dialect)
        elif isinstance(statement, exp.Alter) and (name := folded(statement.this.name)) in tables:
            tables[name] = _with_keys(tables[name], statement, dialect)
    return {name: _with_foreign_keys_to_primary_keys(table, tables) for name, table in tables.items()}


def _statements(file: DesignFile, dialect: str) -> Iterator[exp.Expr]:
    """Those that create a table or add a key, without their design, of which sqlglot can parse only a part."""
    statements = read_statements(file, dialect)
    attaching = (each.match(rf"alter table .* {ddl.ATTACH_PARTITION}") for _, each in statements)
    partitions = {found[1].name for found in attaching if found}
    for line, statement in statements:
        if created := ddl.create_table(statement, dialect):
            texts = [] if created.name.name in partitions else [created.without_layout(dialect)]
        elif altered := statement.match(ddl.ALTER_TABLE):
            added = (found[1] for action in altered[2].items() if (found := action.match("add (.*)")))
            texts = [f"alter table {altered[1]} add {key}" for key in added if ddl.is_key(key)]
        else:
            is_known = not statement.match("create table .*") or statement.match(".* (partition of|as|like) .*")
            texts = [] if is_known and statement.match(STATEMENT) else [statement.sql]
        for sql in texts:
            yield _parsed(sql, dialect, file.source, line)


def _parsed(sql: str, dialect: str, source: str, line: int) -> exp.Expr:
    try:
        parsed = sqlglot.parse_one(sql, read=dialect)
    except (SqlglotError, RecursionError) as error:
        first = error.errors[0] if isinstance(error, ParseError) and error.errors else None
        raise not_sql(source, dialect, f"line {line}, at {shown(first['highlight'] if first else sql)}") from None
    if isinstance(parsed, exp.Command) and folded(sql).startswith("create table"):
        raise not_sql(source, dialect, f"line {line}, at {shown(sql)}")
    return parsed


def _declared_column(table: str, definition: exp.ColumnDef, dialect: str) -> Column:
    name, sql_type = folded(definition.name), definition.kind
    if sql_type and sql_type.is_type(exp.DType.DECIMAL) and not sql_type.expressions:
        column = Column(name, "decimal", 10) if dialect in DECIMALS_HAVE_TEN_DIGITS else AnyDecimal(name, "decimal", 38)
    elif not sql_type or not (column := _column(name, sql_type)):
        problem = f"gives {table}.{definition.name} the type {sql_type.sql() if sql_type else '(none)'}"
        raise _bad_schema(f"{problem}, which a workload cannot have", f"Declare it as {CHOICES}.")
    for held, (dialects, types) in NARROWING.items():
        if dialect in dialects and any(each.this in types for each in sql_type.find_all(exp.DataType)):
            column = Narrowed(**vars(column), held=held)
    required = any(not each.args.get("allow_null") for each in definition.find_all(exp.NotNullColumnConstraint))
    return replace(column, nullable=not required and not _refuses_null(sql_type))


def _refuses_null(sql_type: exp.DataType) -> bool:
    """As a ClickHouse type does unless it is Nullable, which comes inside LowCardinality."""
    inner = sql_type.expressions[0] if sql_type.this == exp.DType.LOWCARDINALITY else sql_type
    return inner.args.get("nullable") is False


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

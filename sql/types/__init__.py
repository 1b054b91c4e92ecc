"""From a type in any dialect's SQL to the column that holds its values, and back."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

from ...contracts.tables import Column, Kind, Logical, folded

TYPE = "benchgate type"  # in the `meta` of a call whose type only benchgate knows
DEEPEST = 8  # levels of lists, structs and maps
_KINDS: dict[Kind, str] = {
    "int32": "TINYINT UTINYINT SMALLINT USMALLINT MEDIUMINT UMEDIUMINT INT SERIAL SMALLSERIAL YEAR",
    "int64": "UINT BIGINT UBIGINT BIGSERIAL",
    "float64": "FLOAT DOUBLE UDOUBLE",
    "bool": "BOOLEAN",
    "date": "DATE DATE32",
    "timestamp": "TIMESTAMP TIMESTAMPNTZ DATETIME DATETIME2 DATETIME64 TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS",
    "timestamptz": "TIMESTAMPTZ TIMESTAMPLTZ",
    "text": "CHAR NCHAR VARCHAR NVARCHAR BPCHAR TEXT TINYTEXT MEDIUMTEXT LONGTEXT FIXEDSTRING SET NULL",
    "decimal": "DECIMAL UDECIMAL DECIMAL32 DECIMAL64 DECIMAL128",
}
_LOGICAL: dict[Logical, str] = {
    "json": "JSON JSONB",
    "uuid": "UUID",
    "time": "TIME",
    "interval": "INTERVAL",
    "binary": "BINARY VARBINARY BLOB TINYBLOB MEDIUMBLOB LONGBLOB",
    "enum": "ENUM ENUM8 ENUM16",
    "list": "ARRAY",
    "struct": "STRUCT",
    "map": "MAP",
    "numeric": "INT128 UINT128 INT256 UINT256 BIGNUM DECIMAL256",
}
KINDS: dict[str, Kind] = {name: kind for kind, names in _KINDS.items() for name in names.split()}
LOGICAL: dict[str, Logical] = {name: logical for logical, names in _LOGICAL.items() for name in names.split()}
DIGITS = {"DECIMAL32": 9, "DECIMAL64": 18, "DECIMAL128": 38}
FLOATS, INTEGERS, TEXTS = exp.DataType.FLOAT_TYPES, exp.DataType.INTEGER_TYPES, exp.DataType.TEXT_TYPES
DATES = (exp.DType.DATE, exp.DType.DATE32)
TIMESTAMPS = tuple(exp.DType[name] for name in ("TIMESTAMP", "TIMESTAMPNTZ", "TIMESTAMPTZ", "DATETIME", "DATETIME64"))

TypingRules = dict[type[exp.Expr], dict[str, Any]]  # as sqlglot's annotate_types takes them
Corrections = dict[type[exp.Expr], Callable[[Any], str | exp.DataType | None]]  # None leaves sqlglot's type
GIVES_JSON = (
    r"(row_|array_)?to_jsonb?|jsonb?(_(build_\w+|(object_|group_?)?(agg|array|object)|set|insert|strip_nulls))?"
)
JSON_FUNCTIONS = (exp.JSONExtract, exp.JSONBExtract, exp.JSONObject, exp.JSONArray, exp.ParseJSON, exp.JSONArrayAgg)
JSON_FUNCTIONS += (exp.JSONObjectAgg, exp.JSONBObjectAgg, exp.JSONSet, exp.JSONRemove)
RESULTS: Corrections = {  # what sqlglot leaves untyped
    **dict.fromkeys(JSON_FUNCTIONS, lambda _: "json"),
    **dict.fromkeys((exp.JSONExtractScalar, exp.JSONBExtractScalar), lambda _: "text"),
    exp.Anonymous: lambda call: call.meta.get(TYPE, "json" if re.fullmatch(GIVES_JSON, call.name.lower()) else None),
    exp.Avg: lambda call: "interval" if call.this.is_type("interval") else "double",
}

Named = Mapping[str, exp.DataType]  # what CREATE TYPE and CREATE DOMAIN define


def parse_type(sql: str, dialect: str) -> exp.DataType | None:
    try:
        definition = Dialect.get_or_raise(dialect).parse(f"create table t (c {sql})")[0]
    except (SqlglotError, RecursionError):
        return None
    column = definition.find(exp.ColumnDef) if definition else None
    return column.kind if column and isinstance(column.kind, exp.DataType) else None


def column_of(name: str, sql_type: str) -> Column | None:
    """The nullable column that holds values of a DuckDB type, if there is one."""
    return (parsed := parse_type(sql_type, "duckdb")) and as_column(name, parsed)


def user_type_name(sql_type: exp.Expr) -> str:
    named = sql_type.args.get("kind") if sql_type.this == exp.DType.USERDEFINED else ""
    return folded(named if isinstance(named, str) else named.name if named else "")


def expanded(sql_type: exp.DataType, named: Named) -> exp.DataType:
    """With each named type's definition in its place."""

    def definition(node: exp.Expr) -> exp.Expr:
        return named.get(user_type_name(node), node).copy() if user_type_name(node) in named else node

    return sql_type.transform(definition).assert_is(exp.DataType)


def as_column(name: str, sql_type: exp.DataType, depth: int = 0) -> Column | None:
    """None for a type that only its own engine has."""
    word, inner = "INTERVAL" if isinstance(sql_type.this, exp.Interval) else "", sql_type.expressions
    word = word or getattr(sql_type.this, "name", "")
    if word in ("LOWCARDINALITY", "SIMPLEAGGREGATEFUNCTION"):
        return as_column(name, inner[-1], depth)
    if kind := KINDS.get(word):
        sizes = [int(each.name) for each in inner if each.name.isdigit() and word != "SET"]
        size, scale, *_ = [*[DIGITS.get(word, 0)] * (word in DIGITS), *sizes, 0, 0]
        if depth and (word == "UBIGINT" or (kind == "decimal" and not size)):
            return Column(name, "decimal", *((20, 0) if word == "UBIGINT" else (38, 12)), nullable=True)
        if kind == "decimal" and not (size and scale <= size <= 38):
            return Column(name, "text", nullable=True, logical="numeric")
        if depth and word == "FLOAT":
            return Column(name, kind, 24, nullable=True)
        return Column(name, kind, size if kind in ("text", "decimal") else 0, scale * (kind == "decimal"), True)
    if not (logical := LOGICAL.get(word)) or depth > DEEPEST:
        return None
    column = Column(name, "text", nullable=True, logical=logical)
    if logical == "enum":
        numbered = sorted(
            (int(each.expression.sql()), each.this.name) if isinstance(each, exp.EQ) else (number, each.name)
            for number, each in enumerate(inner, 1)
        )
        return replace(column, codes=tuple(n for n, _ in numbered), labels=tuple(label for _, label in numbered))
    if logical not in ("list", "struct", "map"):
        return column
    fields = ((folded(e.name), e.kind) if isinstance(e, exp.ColumnDef) else (str(n), e) for n, e in enumerate(inner, 1))
    parts = [as_column(own, kind, depth + 1) if isinstance(kind, exp.DataType) else None for own, kind in fields]
    return replace(column, parts=tuple(filter(None, parts))) if parts and all(parts) else None


@cache
def data_type(column: Column) -> exp.DataType:
    """For typing a query."""
    if column.logical == "enum":
        pairs = zip(column.labels, column.codes, strict=True)
        return exp.DataType(this=exp.DType.ENUM, expressions=[exp.Literal.string(t).eq(n) for t, n in pairs])
    if column.parts:
        inner = [
            exp.ColumnDef(this=exp.to_identifier(part.name), kind=data_type(part).copy())
            if column.logical == "struct"
            else data_type(part).copy()
            for part in column.parts
        ]
        return exp.DataType(this=exp.DType[_LOGICAL[column.logical or "list"]], expressions=inner, nested=True)
    if column.logical == "other" and (usual := column_of("", column.type_name)):
        return data_type(usual)
    if column.logical in ("numeric", "other", "extension"):
        return exp.DataType(this=exp.DType.BIGNUM if column.logical == "numeric" else exp.DType.USERDEFINED)
    return exp.DataType.build(
        column.full_type, dialect="duckdb" if column.logical or column.full_type == "real" else "postgres"
    )


@cache
def typing_rules(dialect: str) -> TypingRules:
    """sqlglot's, and which functions give JSON. SQLite's give plain text, as far as its own operators can tell."""
    return corrected(Dialect.get_or_raise(dialect).EXPRESSION_METADATA, RESULTS)


def corrected(usual: TypingRules, corrections: Corrections) -> TypingRules:
    def annotator(annotating: Any, node: exp.Expr) -> None:
        own = usual.get(type(node), {})
        if found := corrections[type(node)](node):
            node.type = exp.DType[found.upper()] if isinstance(found, str) else found
        elif "annotator" in own:
            own["annotator"](annotating, node)
        else:
            node.type = own.get("returns", exp.DType.UNKNOWN)

    return usual | {kind: {"annotator": annotator} for kind in corrections}

"""Restate each dialect's operators for JSON as operations."""

import re
from contextlib import suppress

from sqlglot import exp

from ....contracts.tables import Column
from ....storage.tables.text_forms import MISFITS, read, scalar_text
from ...templates import fill
from ..patterns import Topics, Translation
from .operations import (
    Path,
    at,
    constant,
    contains,
    is_scalar,
    json_constant,
    name_of,
    operation,
    shape,
    unless_null,
)

NUMBERS = exp.DataType.NUMERIC_TYPES
LIST_OF_TEXTS = Column("", "text", logical="list", parts=(Column("", "text"),))
WITH_A_PATH = {  # by a function's name, what it gives. The arguments after the document are a path, or its steps
    **dict.fromkeys(("jsonb_extract_path", "json_query"), "json"),
    **dict.fromkeys(("jsonb_extract_path_text", "json_unquote", "json_value"), "text"),
    **dict.fromkeys(("jsonb_array_length", "json_array_length", "json_length", "jsonlength"), "length"),
    **dict.fromkeys(("jsonb_typeof", "json_typeof"), "kind"),
    **dict.fromkeys(("json_exists", "jsonhas"), "exists"),
    **dict.fromkeys(("jsonextractint", "jsonextractuint", "jsonextractfloat", "jsonextractbool"), "number"),
}


def path_of(steps: list[exp.Expr], dialect: str) -> Path | None:
    """None if it is not a constant, or may lead to several values."""
    if len(steps) == 1 and steps[0].is_string and steps[0].name[:1] == "$" and dialect != "postgres":
        steps = [exp.func("json_extract", "d", steps[0], dialect="mysql").expression]
    if len(steps) == 1 and isinstance(steps[0], exp.JSONPath):
        parts = steps[0].expressions[1:]
        is_plain = all(isinstance(each, exp.JSONPathKey | exp.JSONPathSubscript) for each in parts)
        is_plain = is_plain and all(isinstance(each.this, str | int) for each in parts)
        return [exp.convert(each.this) for each in parts] if is_plain else None
    if not all(each.is_string or each.is_int for each in steps):
        return None
    first = dialect == "clickhouse"  # it counts from 1
    return [exp.convert(s.to_py() - (first and s.to_py() > 0)) if s.is_int else s for s in steps]


def listed(array: exp.Expr, like: Column = LIST_OF_TEXTS) -> list[exp.Expr] | None:
    """The elements of an array that is written out."""
    if isinstance(array := constant(array), exp.Array):
        return array.expressions
    with suppress(*MISFITS):
        if array.is_string:
            return [exp.convert(v if isinstance(v, int) else scalar_text(v)) for v in read(array.name, like)]
    return None


def _extract(node: exp.Expr, work: Translation) -> exp.Expr | None:
    dialect, is_text = work.statement.dialect, isinstance(node, exp.JSONExtractScalar | exp.JSONBExtractScalar)
    steps = [node.expression, *node.expressions]
    if isinstance(node, exp.JSONBExtract | exp.JSONBExtractScalar):
        steps = listed(node.expression) or [exp.null()]
    elif dialect == "duckdb" and node.expression.is_string and node.expression.name[:1] == "/":
        steps = [exp.convert(step) for step in node.expression.name.split("/")[1:]]
    if not isinstance(node.expression, exp.JSONPath):
        steps = [exp.convert(int(s.name)) if re.fullmatch(r"-?\d+", s.name) and s.is_string else s for s in steps]
    if (path := path_of(steps, dialect)) is None:
        return None
    value = at("json", node.this, path)
    if is_text:
        return as_text(value, node, dialect)
    return fill("coalesce(:x, '')", x=value) if dialect == "clickhouse" else value


def as_text(value: exp.Expr, place: exp.Expr, dialect: str) -> exp.Expr:
    """SQLite gives each value its own type, which shows in how the query uses it."""
    text, kind = at("text", value), at("kind", value)
    if dialect == "sqlite":
        truth = "case when :y = 'boolean' then case when :x = 'true' then {} else {} end else :z end"
        if is_used_as_number(place):
            return fill(truth.format(1, 0), x=text, y=kind, z=at("number", value))
        return fill(truth.format("'1'", "'0'"), x=text, y=kind, z=text)
    if dialect == "mysql":
        return fill("case when :y = 'null' then 'null' else :x end", x=text, y=kind)
    return fill("coalesce(:x, '')", x=text) if dialect == "clickhouse" else text


def is_used_as_number(node: exp.Expr) -> bool:
    user = node.parent
    if isinstance(user, exp.Paren):
        return is_used_as_number(user)
    others = [each for each in user.iter_expressions() if each is not node] if isinstance(user, exp.Predicate) else []
    arithmetic = exp.Sum | exp.Avg | exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Round
    return isinstance(user, arithmetic) or any(each.is_type(*NUMBERS, "boolean") for each in others)


def _function(call: exp.Func, work: Translation) -> exp.Expr | None:
    name, dialect = call.name.lower() if isinstance(call, exp.Anonymous) else "json_value", work.statement.dialect
    document, *steps = call.expressions if isinstance(call, exp.Anonymous) else (call.this, call.args["path"])
    path = path_of(steps, dialect)
    if path is None or call.args.get("returning") or (name, dialect) == ("json_value", "duckdb"):
        return None
    if name == "json_unquote" or (name, dialect) == ("json_value", "clickhouse"):
        return as_text(at("json", document, path), call, dialect)
    value = at(WITH_A_PATH[name], document, path)
    if name == "jsonextractbool":
        return fill("case when :x = 'true' then 1 else 0 end", x=at("text", document, path))
    if name in ("jsonextractint", "jsonextractuint"):
        value = fill("cast(trunc(:x) as bigint)", x=value)
    return fill("coalesce(:x, 0)", x=value) if dialect == "clickhouse" and name != "jsonhas" else value


def json_contains(document: exp.Expr, part: exp.Expr, work: Translation) -> exp.Expr | None:
    if work.target in ("postgres", "mysql"):
        return operation("contains", "boolean", document, part)
    try:
        value = json_constant(part)
    except ValueError:
        return None
    test = contains(document, value)
    if not isinstance(value, list) and (work.statement.dialect == "mysql" or not isinstance(value, dict)):
        test = exp.or_(test, contains(document, [value]))
    return unless_null(document, test)


def _called_contains(call: exp.Anonymous, work: Translation) -> exp.Expr | None:
    """DuckDB's also finds the part at any depth, which the check of its answer would show."""
    document, part, *steps = call.expressions
    path = path_of(steps, work.statement.dialect)
    return None if path is None else json_contains(at("json", document, path) if path else document, part, work)


def _has_paths(call: exp.Anonymous, _: Translation) -> exp.Expr | None:
    document, how, *given = call.expressions
    paths = [path for each in given if (path := path_of([each], "mysql")) is not None]
    joined = exp.or_ if how.name.lower() == "one" else exp.and_
    return joined(*(at("exists", document, path) for path in paths)) if len(paths) == len(given) else None


def _has_keys(test: exp.Expr, _: Translation) -> exp.Expr | None:
    """PostgreSQL's ? also finds a string in an array."""

    def has(key: exp.Expr) -> exp.Expr:
        return exp.or_(at("exists", test.this, [key]), contains(test.this, [key.name]))

    keys = [test.expression] if isinstance(test, exp.JSONBContainsTopKey) else listed(test.expression)
    if not keys or not all(key.is_string for key in keys):
        return None
    return unless_null(
        test.this, (exp.and_ if isinstance(test, exp.JSONBContainsAllTopKeys) else exp.or_)(*map(has, keys))
    )


def _cast(cast: exp.Cast, _: Translation) -> exp.Expr | None:
    value = cast.this.unnest()
    if cast.to.is_type("json", "jsonb") and shape(value).logical == "json":
        return value
    if name_of(value) not in ("json", "text") or not cast.to.is_type("boolean", *NUMBERS):
        return None
    text = at("text", value.expressions[0], value.expressions[1:])
    return text.eq("true") if cast.to.is_type("boolean") else type(cast)(this=text, to=cast.to.copy())


def _compared(test: exp.Binary, work: Translation) -> exp.Expr | None:
    """MySQL compares JSON with a number or a text, and the others with JSON."""
    if name_of(value := test.left.unnest()) != "json" or shape(value).logical != "json":
        return None
    if work.statement.dialect == "mysql" or test.right.is_type(*NUMBERS):
        as_number = test.right.is_type(*NUMBERS)
        other = exp.convert(str(test.right.this).lower()) if isinstance(test.right, exp.Boolean) else test.right
        return type(test)(this=at("number" if as_number else "text", value), expression=other.copy())
    with suppress(ValueError):
        if isinstance(test, exp.EQ | exp.NEQ) and not isinstance(wanted := json_constant(test.right), dict | list):
            same = unless_null(value, is_scalar(value, wanted))
            return same if isinstance(test, exp.EQ) else exp.not_(same)
    return None


def _summed(call: exp.Sum | exp.Avg, _: Translation) -> None:
    if name_of(call.this) == "json":
        call.set("this", at("number", call.this))


def _object(call: exp.Func, _: Translation) -> exp.Expr | None:
    parts = [
        part
        for each in call.expressions
        for part in (each.iter_expressions() if isinstance(each, exp.JSONKeyValue) else [each])
    ]
    return operation("object", "json", *parts) if parts and all(key.is_string for key in parts[::2]) else None


def _document(call: exp.Func, work: Translation) -> exp.Expr | None:
    """A value as JSON, or the values of a group as an array."""
    value = call.expressions[0] if isinstance(call, exp.Anonymous) else call.this
    if work.target in ("mysql", "sqlite") or call.args.get("order"):
        return None
    is_one = isinstance(call, exp.Anonymous) and call.name.lower().startswith("to_")
    return operation("document", "json", value if is_one else exp.ArrayAgg(this=value.copy()))


JSON: Topics = {
    "a part of JSON": {
        (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar): _extract,
        (*WITH_A_PATH, exp.JSONValue): _function,
        (exp.Cast, exp.TryCast): _cast,
        (exp.Sum, exp.Avg): _summed,
    },
    "a value as JSON": {
        (exp.JSONObject, "json_build_object", "jsonb_build_object"): _object,
        (exp.JSONArrayAgg, "jsonb_agg", "json_group_array", "to_jsonb"): _document,
    },
    "a test of JSON": {
        ("json_contains",): _called_contains,
        ("json_contains_path",): _has_paths,
        (exp.JSONBContainsTopKey, exp.JSONBContainsAnyTopKeys, exp.JSONBContainsAllTopKeys): _has_keys,
        exp.JSONArrayContains: lambda test, work: (
            json_contains(test.expression, exp.convert(scalar_text([test.this.to_py()])), work)
            if isinstance(test.this, exp.Literal)
            else None
        ),
        (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE): _compared,
    },
}

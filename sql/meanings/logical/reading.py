"""Restate each dialect's operators for JSON, lists, structs and maps as operations."""

import re
from collections.abc import Callable
from contextlib import suppress

from sqlglot import exp

from ....contracts.tables import Column
from ....storage.tables.text_forms import MISFITS, read, scalar_text
from ...templates import fill
from ...types import data_type
from ..patterns import Topics, Translation
from .operations import (
    Path,
    any_element,
    at,
    constant,
    contains,
    is_scalar,
    json_constant,
    name_of,
    operation,
    shape,
    typed_at,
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
ELEMENTS = r"jsonb?_array_elements(_text)?|json_each"


def is_json(container: exp.Expr, work: Translation) -> bool:
    """Whether the engine holds this list, struct or map as JSON."""
    held = work.native_type(shape(container))
    return name_of(container.unnest()) == "json" or held in (None, "json", "jsonb", "text")


def _path(steps: list[exp.Expr], dialect: str) -> Path | None:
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


def _listed(array: exp.Expr, like: Column = LIST_OF_TEXTS) -> list[exp.Expr] | None:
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
        steps = _listed(node.expression) or [exp.null()]
    elif dialect == "duckdb" and node.expression.is_string and node.expression.name[:1] == "/":
        steps = [exp.convert(step) for step in node.expression.name.split("/")[1:]]
    if not isinstance(node.expression, exp.JSONPath):
        steps = [exp.convert(int(s.name)) if re.fullmatch(r"-?\d+", s.name) and s.is_string else s for s in steps]
    if (path := _path(steps, dialect)) is None:
        return None
    value = at("json", node.this, path)
    if is_text:
        return _as_text(value, node, dialect)
    return fill("coalesce(:x, '')", x=value) if dialect == "clickhouse" else value


def _as_text(value: exp.Expr, place: exp.Expr, dialect: str) -> exp.Expr:
    """SQLite gives each value its own type, which shows in how the query uses it."""
    text, kind = at("text", value), at("kind", value)
    if dialect == "sqlite":
        truth = "case when :y = 'boolean' then case when :x = 'true' then {} else {} end else :z end"
        if _is_used_as_number(place):
            return fill(truth.format(1, 0), x=text, y=kind, z=at("number", value))
        return fill(truth.format("'1'", "'0'"), x=text, y=kind, z=text)
    if dialect == "mysql":
        return fill("case when :y = 'null' then 'null' else :x end", x=text, y=kind)
    return fill("coalesce(:x, '')", x=text) if dialect == "clickhouse" else text


def _is_used_as_number(node: exp.Expr) -> bool:
    user = node.parent
    if isinstance(user, exp.Paren):
        return _is_used_as_number(user)
    others = [each for each in user.iter_expressions() if each is not node] if isinstance(user, exp.Predicate) else []
    arithmetic = exp.Sum | exp.Avg | exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Round
    return isinstance(user, arithmetic) or any(each.is_type(*NUMBERS, "boolean") for each in others)


def _function(call: exp.Func, work: Translation) -> exp.Expr | None:
    name, dialect = call.name.lower() if isinstance(call, exp.Anonymous) else "json_value", work.statement.dialect
    document, *steps = call.expressions if isinstance(call, exp.Anonymous) else (call.this, call.args["path"])
    path = _path(steps, dialect)
    if path is None or call.args.get("returning") or (name, dialect) == ("json_value", "duckdb"):
        return None
    if name == "json_unquote" or (name, dialect) == ("json_value", "clickhouse"):
        return _as_text(at("json", document, path), call, dialect)
    value = at(WITH_A_PATH[name], document, path)
    if name == "jsonextractbool":
        return fill("case when :x = 'true' then 1 else 0 end", x=at("text", document, path))
    if name in ("jsonextractint", "jsonextractuint"):
        value = fill("cast(trunc(:x) as bigint)", x=value)
    return fill("coalesce(:x, 0)", x=value) if dialect == "clickhouse" and name != "jsonhas" else value


def _json_contains(document: exp.Expr, part: exp.Expr, work: Translation) -> exp.Expr | None:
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
    path = _path(steps, work.statement.dialect)
    return None if path is None else _json_contains(at("json", document, path) if path else document, part, work)


def _has_paths(call: exp.Anonymous, _: Translation) -> exp.Expr | None:
    document, how, *given = call.expressions
    paths = [path for each in given if (path := _path([each], "mysql")) is not None]
    joined = exp.or_ if how.name.lower() == "one" else exp.and_
    return joined(*(at("exists", document, path) for path in paths)) if len(paths) == len(given) else None


def _has_keys(test: exp.Expr, _: Translation) -> exp.Expr | None:
    """PostgreSQL's ? also finds a string in an array."""

    def has(key: exp.Expr) -> exp.Expr:
        return exp.or_(at("exists", test.this, [key]), contains(test.this, [key.name]))

    keys = [test.expression] if isinstance(test, exp.JSONBContainsTopKey) else _listed(test.expression)
    if not keys or not all(key.is_string for key in keys):
        return None
    return unless_null(
        test.this, (exp.and_ if isinstance(test, exp.JSONBContainsAllTopKeys) else exp.or_)(*map(has, keys))
    )


def _has(container: exp.Expr, value: exp.Expr, work: Translation) -> exp.Expr | None:
    if (own := shape(container)).logical != "list":
        return None
    if work.target == "mysql" or not is_json(container, work):
        return operation("has", "boolean", container, value)
    return unless_null(container, any_element(container, lambda one: typed_at(one, [], own.parts[0]).eq(value)))


def _any_or_all(test: exp.EQ | exp.NEQ, work: Translation) -> exp.Expr | None:
    right = test.right
    if isinstance(test, exp.EQ) and isinstance(right, exp.Any):
        return _has(right.this.unnest(), test.left, work)
    is_all = isinstance(test, exp.NEQ) and isinstance(right, exp.Anonymous) and right.name.lower() == "all"
    found = _has(right.expressions[0], test.left, work) if is_all else None
    return found and exp.not_(found)


def _of_two_containers(test: exp.Expr, work: Translation) -> exp.Expr | None:
    whole, part = test.expressions if isinstance(test, exp.Anonymous) else (test.this, test.expression)
    is_any = isinstance(test, exp.ArrayOverlaps) or test.name.lower() == "hasany"
    if isinstance(test, exp.ArrayContainedBy) or (is_any and _listed(whole)):
        whole, part = part, whole
    if (own := shape(whole)).logical == "json":
        return _json_contains(whole, part, work)
    if own.logical != "list" or not (values := _listed(part, own)):
        return None
    return exp.paren((exp.or_ if is_any else exp.and_)(*filter(None, (_has(whole, each, work) for each in values))))


def _size(call: exp.Func, work: Translation) -> exp.Expr | None:
    container = call.expressions[0] if isinstance(call, exp.Anonymous) else call.this
    if shape(container).logical != "list":
        return None
    size = at("length", container) if is_json(container, work) else operation("size", "bigint", container)
    if isinstance(call, exp.Anonymous):
        return size.eq(0) if call.name.lower() == "empty" else size > 0
    return (
        fill("nullif(:x, 0)", x=size) if call.args.get("expression") and work.statement.dialect == "postgres" else size
    )


def _part(node: exp.Expr, work: Translation) -> exp.Expr | None:
    """An element of a list, a field of a struct, a value of a map, or a member of JSON."""
    container, *keys = node.iter_expressions()
    own, dialect = shape(container), work.statement.dialect
    if len(keys) != 1 or isinstance(key := keys[0], exp.Slice) or not (own.parts or own.logical == "json"):
        return None
    key = exp.convert(key.name) if isinstance(key, exp.Identifier) else key
    if own.logical == "json":
        value = at("json", container, [key]) if key.is_string or key.is_int else None
        if value and dialect == "clickhouse" and not isinstance(node.parent, exp.Dot):
            return at("number" if _is_used_as_number(node) else "text", value)
        return value
    part = own.parts[-1]
    if own.logical == "struct":
        named = [each for n, each in enumerate(own.parts, 1) if key.name.lower() in (each.name, str(n))]
        if not named:
            return None
        part, key = named[0], exp.convert(named[0].name)
    if not is_json(container, work):
        value = operation(
            {"list": "element", "struct": "field"}.get(own.logical or "", "value"), data_type(part), container, key
        )
    elif own.logical != "list" and isinstance(key, exp.Literal):
        value = typed_at(container, [exp.convert(key.name)], part)
    elif key.is_int and key.to_py():
        value = typed_at(container, [exp.convert(key.to_py() - (key.to_py() > 0))], part)
    else:
        return None
    if dialect == "clickhouse" and own.logical != "struct" and not part.logical:  # it gives the type's default
        zero = {"text": "''", "int32": "0", "int64": "0", "float64": "0", "decimal": "0"}.get(part.kind)
        return fill(f"coalesce(:x, {zero})", x=value) if zero else value
    return value


def _has_key(call: exp.Anonymous, work: Translation) -> exp.Expr | None:
    container, key = call.expressions
    if shape(container).logical != "map" or not is_json(container, work):
        return operation("has_key", "boolean", container, key)
    return at("exists", container, [exp.convert(key.name)]) if isinstance(key, exp.Literal) else None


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


def as_joins(select: exp.Select, work: Translation) -> None:
    """Each function that gives a row for each element becomes a join to the operation `rows`, or `json_rows`."""
    own = (
        e
        for e in select.find_all(exp.Explode, exp.Anonymous)
        if e.find_ancestor(exp.Join, exp.From, exp.Select) is select
    )
    calls = [each for each in own if _elements(each, work)]
    if calls and all(each == calls[0] for each in calls) and select.args.get("from_"):
        select.append(
            "joins",
            exp.Join(this=exp.Lateral(this=calls[0].copy(), alias=exp.TableAlias(this=exp.to_identifier("element")))),
        )
        for each in calls:
            each.replace(exp.column("element", "element"))
    for join in select.args.get("joins") or ():
        source = join.this
        call = exp.Explode(this=source.this.copy()) if join.kind == "ARRAY" and source.alias else source
        call = call.this if isinstance(call, exp.Lateral | exp.Table) else call
        if not (found := _elements(call, work)) or join.side or join.args.get("on") not in (None, exp.true()):
            continue
        container, value_of = found
        alias = source.alias or getattr(call, "alias", "") or call.name.lower()
        names = {alias, "value", *source.alias_column_names, *getattr(call, "alias_column_names", ())}
        element = exp.Var(this=f"element_{join.index}")
        for column in list(select.find_all(exp.Column, exp.TableColumn)):
            if (
                column.text("table") in (alias, "")
                and column.name in names
                and column.find_ancestor(exp.Join) is not join
            ):
                is_output = isinstance(column.parent, exp.Ordered) and column.name in select.named_selects
                if column.text("table") or not is_output:
                    column.replace(value_of(element, column))
        rows = "rows" if shape(container).parts and not is_json(container, work) else "json_rows"
        join.replace(exp.Join(this=operation(rows, None, container, element)))


def _elements(call: exp.Expr, work: Translation) -> tuple[exp.Expr, Callable[[exp.Expr, exp.Expr], exp.Expr]] | None:
    """What it takes apart, and how to get a value from each element."""
    if isinstance(call, exp.Anonymous) and re.fullmatch(ELEMENTS, name := call.name.lower()):
        path = _path(call.expressions[1:], work.statement.dialect)

        def value_of(element: exp.Expr, place: exp.Expr) -> exp.Expr:
            is_taken_apart = isinstance(place.parent, exp.JSONExtract | exp.JSONExtractScalar)
            is_text = name.endswith("_text") or (name == "json_each" and not is_taken_apart)
            return _as_text(element, place, work.statement.dialect) if is_text else at("json", element)

        return None if path is None else (at("json", call.expressions[0], path), value_of)
    lists = [call.this] if isinstance(call, exp.Explode) else call.expressions if isinstance(call, exp.Unnest) else []
    if len(lists) != 1 or call.args.get("offset") or (own := shape(lists[0])).logical != "list":
        return None
    if is_json(lists[0], work):
        return lists[0], lambda element, _: typed_at(element, [], own.parts[0])
    return lists[0], lambda element, _: operation("same", data_type(own.parts[0]), element)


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
            _json_contains(test.expression, exp.convert(scalar_text([test.this.to_py()])), work)
            if isinstance(test.this, exp.Literal)
            else None
        ),
        (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE): _compared,
    },
}
CONTAINERS: Topics = {
    "a test of a list, a map or JSON": {
        (exp.EQ, exp.NEQ): _any_or_all,
        exp.ArrayContains: lambda call, work: _has(call.this, call.expression, work),
        exp.In: lambda test, work: test.args.get("field") and _has(test.args["field"], test.this, work),
        (
            exp.ArrayContainsAll,
            exp.ArrayContainedBy,
            exp.ArrayOverlaps,
            "list_has_all",
            "hasall",
            "hasany",
        ): _of_two_containers,
        ("mapcontains", "map_contains"): _has_key,
    },
    "the length of a list": {(exp.ArraySize, exp.Length, "empty", "notempty"): _size},
    "a part of a list, a struct or a map": {(exp.Bracket, exp.Dot, exp.StructExtract, "tupleelement"): _part},
}

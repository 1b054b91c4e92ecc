"""Restate each dialect's operators for lists, structs and maps as operations."""

from sqlglot import exp

from ...templates import fill
from ...types import data_type
from ..patterns import Topics, Translation
from .operations import (
    any_element,
    at,
    name_of,
    operation,
    shape,
    typed_at,
    unless_null,
)
from .reading_json import is_used_as_number, json_contains, listed


def is_json(container: exp.Expr, work: Translation) -> bool:
    """Whether the engine holds this list, struct or map as JSON."""
    held = work.native_type(shape(container))
    return name_of(container.unnest()) == "json" or held in (None, "json", "jsonb", "text")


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
    if isinstance(test, exp.ArrayContainedBy) or (is_any and listed(whole)):
        whole, part = part, whole
    if (own := shape(whole)).logical == "json":
        return json_contains(whole, part, work)
    if own.logical != "list" or not (values := listed(part, own)):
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
            return at("number" if is_used_as_number(node) else "text", value)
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

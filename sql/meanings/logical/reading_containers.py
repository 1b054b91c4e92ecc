"""Restate each dialect's operators for lists, structs and maps as operations, and `unnest` and its like as joins."""

import re
from collections.abc import Callable

from sqlglot import exp

from ...templates import fill
from ...types import data_type
from ..patterns import Topics, Translation
from .operations import any_element, at, name_of, operation, shape, typed_at, unless_null
from .reading_json import as_text, is_used_as_number, json_contains, listed, path_of

ELEMENTS = r"jsonb?_array_elements(_text)?|json_each"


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
        path = path_of(call.expressions[1:], work.statement.dialect)

        def value_of(element: exp.Expr, place: exp.Expr) -> exp.Expr:
            is_taken_apart = isinstance(place.parent, exp.JSONExtract | exp.JSONExtractScalar)
            is_text = name.endswith("_text") or (name == "json_each" and not is_taken_apart)
            return as_text(element, place, work.statement.dialect) if is_text else at("json", element)

        return None if path is None else (at("json", call.expressions[0], path), value_of)
    lists = [call.this] if isinstance(call, exp.Explode) else call.expressions if isinstance(call, exp.Unnest) else []
    if len(lists) != 1 or call.args.get("offset") or (own := shape(lists[0])).logical != "list":
        return None
    if is_json(lists[0], work):
        return lists[0], lambda element, _: typed_at(element, [], own.parts[0])
    return lists[0], lambda element, _: operation("same", data_type(own.parts[0]), element)

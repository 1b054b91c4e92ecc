"""What any engine can be asked of JSON or a list. Each operation is a call that stands in the query for a while."""

import json
from decimal import Decimal
from typing import Any

from sqlglot import exp

from ....contracts.tables import Column
from ...types import TYPE, as_column, data_type

PREFIX, STORED = "benchgate_", "benchgate stored column"
# Of a document and a path. All but `exists` give NULL if the path leads nowhere, and `text` also for JSON's null.
GIVES = {"json": "json", "text": "text", "number": "double", "kind": "text", "exists": "boolean", "length": "bigint"}
Path = list[exp.Expr]  # keys as texts, and positions as numbers from 0, or from -1 at the end


def operation(name: str, gives: str | exp.DataType | None, *arguments: exp.Expr) -> exp.Expr:
    call = exp.Anonymous(this=PREFIX + name, expressions=[each.copy() for each in arguments])
    call.type = call.meta[TYPE] = exp.DataType.build(gives or "unknown")
    return call


def name_of(node: exp.Expr | None) -> str:
    name = node.name.lower() if isinstance(node, exp.Anonymous) else ""  # a form that was written out has capitals
    return name.removeprefix(PREFIX) if name.startswith(PREFIX) else ""


def at(what: str, document: exp.Expr, path: Path | None = None, gives: exp.DataType | None = None) -> exp.Expr:
    """One step after another is one path."""
    start = document.unnest().expressions if name_of(document.unnest()) == "json" else [document]
    return operation(what, gives or GIVES[what], *start, *path or ())


def typed_at(document: exp.Expr, path: Path, column: Column) -> exp.Expr:
    """A part of a list, a struct or a map that is held as JSON."""
    if column.parts or column.logical == "json":
        return at("json", document, path, data_type(column))
    text = at("text", document, path, data_type(column) if column.kind == "text" else None)
    if column.kind == "bool":
        return exp.paren(text.eq("true"), copy=False)
    return text if column.kind == "text" else exp.cast(text, data_type(column))


def shape(node: exp.Expr) -> Column:
    """Of its values, as far as that is known."""
    node = node.unnest() if isinstance(node, exp.Paren) else node
    known = node.meta.get(STORED) or (node.type and not node.is_type("decimal") and as_column("", node.type))
    return known or Column("", "text")


def constant(node: exp.Expr) -> exp.Expr:
    """Without the casts around it."""
    node = node.unnest() if isinstance(node, exp.Paren) else node
    return constant(node.this) if isinstance(node, exp.Cast | exp.ParseJSON) else node


def json_constant(node: exp.Expr) -> Any:
    """Raises ValueError if it is none."""
    if not constant(node).is_string:
        raise ValueError
    return json.loads(constant(node).name, parse_float=Decimal)


def is_scalar(document: exp.Expr, value: Any) -> exp.Expr:
    if value is None:
        return at("kind", document).eq("null")
    if isinstance(value, bool):
        return exp.and_(at("kind", document).eq("boolean"), at("text", document).eq(str(value).lower()))
    if isinstance(value, str):
        return exp.and_(at("text", document).eq(value), at("kind", document).eq("string"))
    return at("number", document).eq(exp.Literal.number(str(value)))


def contains(document: exp.Expr, value: Any, depth: int = 0) -> exp.Expr:
    """PostgreSQL's @> with a constant, as tests of the document's parts."""
    if not isinstance(value, dict | list):
        return is_scalar(document, value)
    if isinstance(value, dict):
        tests = [contains(at("json", document, [exp.convert(key)]), each, depth) for key, each in value.items()]
        return exp.and_(*tests or [at("kind", document).eq("object")])
    tests = [any_element(document, lambda one, each=each: contains(one, each, depth + 1), depth) for each in value]
    return exp.and_(*tests or [at("kind", document).eq("array")])


def any_element(document: exp.Expr, test: Any, depth: int = 0) -> exp.Expr:
    element = exp.Var(this=f"element{depth}")
    return operation("any", "boolean", at("json", document), element, test(element))


def unless_null(value: exp.Expr, test: exp.Expr) -> exp.Expr:
    """True or false, and NULL only if the value is."""
    known = exp.case().when(value.is_(exp.null()), exp.null()).when(test, exp.true()).else_(exp.false())
    known.type = exp.DataType.build("boolean")
    return known

"""Restate `unnest`, `json_each` and the other functions that give a row for each element as joins."""

import re
from collections.abc import Callable

from sqlglot import exp

from ...types import data_type
from ..patterns import Translation
from .operations import (
    at,
    operation,
    shape,
    typed_at,
)
from .reading_containers import is_json
from .reading_json import as_text, path_of

ELEMENTS = r"jsonb?_array_elements(_text)?|json_each"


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

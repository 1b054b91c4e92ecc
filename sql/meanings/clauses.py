"""Whole clauses: those that are written in another way for other engines, and those that are refused."""

from collections.abc import Callable
from typing import Any

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from ..resolution import order_keys
from ..rules import sort_keys, without_aliases
from ..statements import function_name, if_possible
from .patterns import Topics, Translation

# sqlglot would drop these, or write them for an engine that reads them otherwise.
NO_EQUIVALENT: dict[type[exp.Expr], Callable[[Any], object]] = {
    exp.Final: lambda _: "FINAL",
    exp.TableSample: lambda _: "SAMPLE",
    exp.WithFill: lambda _: "WITH FILL",
    exp.Hint: lambda _: "a hint",
    exp.IndexTableHint: lambda hint: f"{hint.name} INDEX",
    exp.Group: lambda group: group.args.get("totals") and "WITH TOTALS",
    exp.Limit: lambda limit: limit.expressions and "LIMIT BY",
    exp.Offset: lambda offset: offset.expressions and "LIMIT BY",
    exp.Table: lambda table: table.args.get("partition") and "PARTITION",
    exp.Select: lambda select: " ".join(word.name for word in select.args.get("operation_modifiers") or ()),
    exp.Join: lambda join: (
        (join.kind == "STRAIGHT_JOIN" and join.kind)
        or (join.kind in ("ANY", "ARRAY") and f"{join.kind} JOIN")
        or (join.args.get("global_") and "GLOBAL JOIN")
    ),
}


def refuse_what_has_no_equivalent(query: exp.Expr) -> None:
    for node in query.find_all(*NO_EQUIVALENT):
        if type(node) in NO_EQUIVALENT and (name := NO_EQUIVALENT[type(node)](node)):
            raise UnsupportedError(f"it has no equivalent of {name}")


def refuse_dropped_arguments(query: exp.Expr, source: str, dialect: str) -> None:
    """An optional argument is dropped if the call's text is the same without it, and with another in its place."""

    def is_written(call: exp.Func, key: str, dialect: str) -> bool:
        forms = [call, call.copy(), call.copy()]
        forms[1].set(key, None)
        forms[2].set(key, exp.column("another"))
        with if_possible():
            return len({each.sql(dialect, unsupported_level=ErrorLevel.IGNORE) for each in forms}) > 1
        return True

    for call in query.find_all(exp.Func):
        optional = [key for key, is_required in call.arg_types.items() if not is_required and key != "this"]
        for key in optional if not isinstance(call, exp.Case | exp.If) else ():
            is_value = isinstance(call.args.get(key), exp.Literal | exp.Column)
            if is_value and not is_written(call, key, dialect) and is_written(call, key, source):
                raise UnsupportedError(f"it has no equivalent of the {key} of {function_name(call)}")


def _prewhere(clause: exp.PreWhere, _: Translation) -> exp.Expr:
    select = clause.parent_select
    assert select
    select.where(clause.pop().this, copy=False)
    return clause


def _with_rollup(group: exp.Group, _: Translation) -> exp.Expr | None:
    for kind in (exp.Rollup, exp.Cube):
        if any(not each.expressions for each in group.args.get(kind.key) or ()):
            return exp.Group(expressions=[kind(expressions=group.expressions)])
    return None


def after_grouping(select: exp.Select) -> list[exp.Column]:
    """The columns that it reads from each group, and not through an aggregate."""

    def is_aggregate(node: exp.Expr) -> bool:
        is_windowed = node.arg_key == "this" and isinstance(node.parent, exp.Window)
        return isinstance(node, exp.AggFunc | exp.Filter) and not is_windowed

    after = [each for each in select.iter_expressions() if each.arg_key in ("expressions", "having", "order")]
    return [node for each in after for node in each.walk(prune=is_aggregate) if isinstance(node, exp.Column)]


def _by_a_key(group: exp.Group, work: Translation) -> exp.Expr | None:
    """A table's other columns follow from its primary key, so grouping by them too changes nothing."""
    select, keys = group.parent, {table.name: table.key for table in work.statement.schema}
    if not isinstance(select, exp.Select) or group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        return None
    grouped = {(each.table, each.name) for each in group.expressions if isinstance(each, exp.Column)}
    sources = [clause.this for clause in (select.args.get("from_"), *select.args.get("joins", ())) if clause]
    settled = {
        source.alias_or_name
        for source in sources
        if keys.get(source.name) and all((source.alias_or_name, name) in grouped for name in keys[source.name])
    }
    used = after_grouping(select)
    missing = dict.fromkeys(each for each in used if each.table in settled and (each.table, each.name) not in grouped)
    for column in missing:
        group.append("expressions", column.copy())
    return group if missing else None


def _aliases_in_sort_keys(order: exp.Order, _: Translation) -> None:
    """PostgreSQL knows an alias only as a whole sort key. Spelling it out changes no meaning."""
    for key in order.expressions:
        if isinstance(order.parent, exp.Select) and not isinstance(key.this, exp.Column):
            key.set("this", without_aliases(key.this, order.parent))


def without_qualify(select: exp.Select, _: Translation) -> exp.Expr | None:
    """sqlglot would sort and limit the rows before it filters them."""
    if not (qualify := select.args.get("qualify")) or select.is_star or select.args.get("distinct"):
        return None
    positions, hidden = sort_keys(select)
    values = [*(each.unalias() for each in select.selects), *hidden, without_aliases(qualify.pop().this, select)]
    *columns, kept = (exp.column(f"qualified{number}") for number in range(len(values)))
    outputs = [column.as_(name) for column, name in zip(columns, select.named_selects, strict=False)]
    for key, position in zip(order_keys(select), positions, strict=True):
        key.set("this", columns[position - 1].copy())
    rows = exp.Select(expressions=[value.as_(f"qualified{number}") for number, value in enumerate(values)])
    for clause in [key for key in select.args if key not in ("expressions", "with_", "order", "limit", "offset")]:
        rows.set(clause, select.args[clause])
        select.set(clause, None)
    select.set("expressions", outputs)
    return select.from_(rows.subquery("windowed", copy=False), copy=False).where(kept, copy=False)


CLAUSES: Topics = {
    "PREWHERE": {exp.PreWhere: _prewhere},
    "WITH ROLLUP or WITH CUBE": {exp.Group: _with_rollup},
    "GROUP BY a primary key": {exp.Group: _by_a_key},
    "an alias in ORDER BY": {exp.Order: _aliases_in_sort_keys},
}

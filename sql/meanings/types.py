"""The types that the rules go by. They are sqlglot's, corrected where a division or a rounding depends on it."""

from functools import cache

from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types

from ..resolution import Statement, schema_of
from ..types import DATES, FLOATS, INTEGERS, TIMESTAMPS, Corrections, TypingRules, corrected, typing_rules

WHOLE_NUMBERS = ("smallint", "int", "bigint")


def _difference(node: exp.Sub) -> str | None:
    if node.left.is_type(*DATES) and node.right.is_type(*DATES):
        return "int"
    if node.left.is_type(*DATES, *TIMESTAMPS) and node.right.is_type(*DATES, *TIMESTAMPS):
        return "interval"
    return _sum(node)


def _sum(node: exp.Add | exp.Sub) -> str | None:
    if node.left.is_type(*DATES) and node.right.is_type(*INTEGERS):
        return "date"
    return "timestamp" if node.left.is_type(*DATES) and node.right.is_type("interval") else None


def _like_its_argument(node: exp.Expr) -> str | None:
    return "decimal" if node.this.is_type("decimal") else "bigint" if node.this.is_type(*INTEGERS) else None


def _exact_unless_floats(node: exp.Expr) -> str | None:
    return "decimal" if all(each.is_type("decimal", "boolean", *INTEGERS) for each in node.iter_expressions()) else None


def _with_a_point(node: exp.Literal) -> str | None:
    return "decimal" if node.is_number and "." in node.name and "e" not in node.name.lower() else None


EVERYWHERE: Corrections = {
    exp.Add: _sum,
    exp.Sub: _difference,
    exp.Round: _like_its_argument,
    exp.AtTimeZone: lambda node: "timestampntz" if node.this.is_type("timestamptz") else "timestamptz",
    exp.TimestampTrunc: lambda node: "timestamptz" if node.this.is_type("timestamptz") else "timestampntz",
    exp.DateBin: lambda _: "timestampntz",
    exp.IntDiv: lambda _: "bigint",
}
CORRECTIONS: dict[str, Corrections] = {
    "duckdb": {
        exp.Literal: _with_a_point,
        exp.Div: lambda node: None if node.left.is_type("interval") else "double",
        exp.Extract: lambda node: "double" if node.name.lower() == "epoch" else None,
    },
    "mysql": {exp.Literal: _with_a_point, exp.Avg: _exact_unless_floats, exp.Div: _exact_unless_floats},
    "postgres": {
        exp.Literal: _with_a_point,
        exp.Avg: _exact_unless_floats,
        exp.Extract: lambda node: "double" if node.args.get("date_part") else "decimal",
        exp.Sum: lambda node: "decimal" if node.this.is_type("bigint") else None,
        **dict.fromkeys((exp.Floor, exp.Ceil), lambda node: "decimal" if node.this.is_type("decimal") else "double"),
    },
    "clickhouse": {
        exp.Div: lambda node: (
            "decimal" if node.left.is_type("decimal") and not node.right.is_type(*FLOATS) else "double"
        ),
        exp.TimestampTrunc: lambda node: (
            "date" if node.text("unit") in ("YEAR", "QUARTER", "MONTH", "WEEK") else "timestampntz"
        ),
    },
}


def needs_correcting(query: exp.Expr) -> bool:
    """Typing a query again takes as long as the rest of its translation."""
    return bool(query.find(*EVERYWHERE, exp.Div, exp.Avg, exp.Extract, exp.Floor, exp.Ceil))


def retype(statement: Statement, dialect: str) -> None:
    """By the meanings of that dialect."""
    annotate_types(statement.resolved, schema_of(statement.schema), _metadata(dialect), dialect=dialect)


@cache
def _metadata(dialect: str) -> TypingRules:
    return corrected(typing_rules(dialect), EVERYWHERE | CORRECTIONS.get(dialect, {}))


def places_of(node: exp.Expr, added: int) -> int | None:
    """The decimal places of an exact number, where a quotient has `added` more than its dividend. None if unknown."""
    if node.is_type("boolean", *INTEGERS):
        return 0
    if isinstance(node, exp.Literal):
        return len(node.name.partition(".")[2]) if node.is_type("decimal") else None
    if isinstance(node, exp.Column | exp.Cast):
        sizes = node.type.expressions if node.type and node.is_type("decimal") else []
        return int(sizes[1].name) if sizes[1:] else None
    if isinstance(node, exp.Paren | exp.Neg | exp.Sum | exp.Min | exp.Max | exp.Window | exp.Filter | exp.Nullif):
        return places_of(node.this, added)
    if not isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Avg | exp.Coalesce):
        return None
    parts = [places for each in node.iter_expressions() if (places := places_of(each, added)) is not None]
    if len(parts) < len(list(node.iter_expressions())):
        return None
    if isinstance(node, exp.Div | exp.Avg):
        return parts[0] + added
    return sum(parts) if isinstance(node, exp.Mul) else max(parts)

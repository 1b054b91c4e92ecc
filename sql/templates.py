"""Build a piece of SQL from a template, in which a name such as :x stands for an expression."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlglot import Dialect, exp

HOLE, PREFIX = re.compile(r"(?<![:\w]):([a-z]+\d?)\b"), "hole_"  # it is parsed as a column with that prefix
OPERATORS = (exp.Binary, exp.Predicate, exp.Neg, exp.Not, exp.AtTimeZone, exp.Interval, exp.Bracket)


def fill(template: str, verbatim: str | None = None, /, **holes: exp.Expr) -> exp.Expr:
    """It is in DuckDB's SQL, or in the dialect `verbatim`, whose functions are then left as written."""
    return filled(parsed(template, verbatim or "duckdb", bool(verbatim)), **holes)


def filled(template: exp.Expr, /, **holes: exp.Expr) -> exp.Expr:
    whole = exp.Paren(this=template.copy())
    for hole in [column for column in whole.find_all(exp.Column) if column.name.startswith(PREFIX)]:
        substitute(hole, holes[hole.name.removeprefix(PREFIX)].copy())
    return whole.this.pop()


def substitute(old: exp.Expr, new: exp.Expr) -> None:
    """In parentheses, where an operator meets another."""
    if isinstance(old.parent, OPERATORS) and isinstance(new, OPERATORS) and not isinstance(new, exp.Interval):
        new, inner = exp.Paren(this=new), new
        new.type = inner.type
    old.replace(new)


def case(branches: Iterable[tuple[Any, Any]], of: exp.Expr | None = None, default: exp.Expr | None = None) -> exp.Expr:
    """CASE, from each WHEN and its THEN. These are expressions or plain values."""
    ifs = [exp.If(this=exp.convert(when), true=exp.convert(then)) for when, then in branches]
    return exp.Case(this=of, ifs=ifs, default=default)


def concatenated(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    return exp.DPipe(this=left, expression=right)


@cache
def parsed(template: str, dialect: str, verbatim: bool = False) -> exp.Expr:
    reader, sql = Dialect.get_or_raise(dialect), HOLE.sub(rf"{PREFIX}\1", template)
    parser = _verbatim(reader.parser_class)(dialect=reader) if verbatim else reader.parser()
    [tree] = filter(None, parser.parse(reader.tokenize(sql), sql))
    return tree


@cache
def _verbatim(parser: type) -> type:
    kept = ("CAST", "EXTRACT") if "Postgres" in parser.__name__ else ("CAST",)
    special = {name: parser.FUNCTION_PARSERS[name] for name in kept}
    return type("Verbatim", (parser,), {"FUNCTIONS": {}, "FUNCTION_PARSERS": special})

"""Read from a statement how its answers are compared. Parameters can change both its columns and its sort key."""

from dataclasses import dataclass
from functools import lru_cache

import polars as pl
from sqlglot import exp

from ...contracts.answers import AnswerRules, Inexact, to_six_places, to_the_cent, within_1_percent
from ...sql.portable import parsed, written


def _by_a_hundredth(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """A quotient such as 23/40 lies on the boundary, and as a binary float on either side of it."""
    return (found - expected).abs() <= 0.010001


KINDS = (  # by what a column is computed with; the first that applies
    ((exp.Round,), Inexact(_by_a_hundredth, _by_a_hundredth)),
    ((exp.Div, exp.Avg, exp.StddevSamp), Inexact(within_1_percent, to_six_places, rounded=True)),
    ((exp.Sum,), Inexact(to_the_cent, to_the_cent)),
)


@dataclass(frozen=True)
class Reading:
    rules: AnswerRules
    with_sort_keys: str  # the statement, also giving the sort keys that are not among its columns


@lru_cache(maxsize=16)
def reading(sql: str) -> Reading:
    query = parsed(sql)
    outputs, order, limit = _outputs(query, query), query.args.get("order"), query.args.get("limit")
    shown, positions = len(outputs), []
    for key in (ordered.this for ordered in order.expressions) if order else ():
        if not (position := _position(key, outputs)):
            outputs.append(exp.alias_(key.copy(), f"sort_key_{len(outputs) + 1}"))
        positions.append(position or len(outputs))
    inexact = {}
    for functions, tolerance in reversed(KINDS):
        names = _names_computed_with(query, functions)
        inexact |= {n: tolerance for n, output in enumerate(outputs, 1) if _uses(output, functions, names)}
    hidden = outputs[shown:]
    rules = AnswerRules(tuple(positions), inexact, limit and int(limit.expression.name), len(hidden))
    return Reading(rules, written(query.select(*hidden)) if hidden else sql)


def _outputs(query: exp.Query, root: exp.Query) -> list[exp.Expr]:
    """With a star spelt out as the columns of the derived tables and common table expressions that it stands for."""
    if not query.is_star:
        return list(query.selects)
    named = {table.alias: table.this for table in root.ctes}
    sources = [clause.this for clause in (query.args["from_"], *query.args.get("joins", ()))]
    inner = (named[source.name] if isinstance(source, exp.Table) else source.unnest() for source in sources)
    return [exp.column(output.alias_or_name) for source in inner for output in _outputs(source, root)]


def _position(key: exp.Expr, outputs: list[exp.Expr]) -> int | None:
    if isinstance(key, exp.Literal):
        return int(key.name)
    bare = key.name if isinstance(key, exp.Column) and not key.table else None
    by_name = (n for n, output in enumerate(outputs, 1) if output.alias_or_name == bare)
    by_expression = (n for n, output in enumerate(outputs, 1) if output.unalias() == key)
    return next(by_name, None) or next(by_expression, None)


def _names_computed_with(query: exp.Query, functions: tuple[type[exp.Expr], ...]) -> set[str]:
    names: set[str] = set()
    aliases = list(query.find_all(exp.Alias))
    while more := {alias.alias for alias in aliases if _uses(alias, functions, names)} - names:
        names |= more
    return names


def _uses(output: exp.Expr, functions: tuple[type[exp.Expr], ...], names: set[str]) -> bool:
    def gives_whole_number(node: exp.Expr) -> bool:
        return isinstance(node, exp.Count | exp.Floor) or (isinstance(node, exp.Window) and node.this.key == "rank")

    return any(
        isinstance(node, functions) or (isinstance(node, exp.Column) and node.name in names)
        for node in output.walk(prune=gives_whole_number)
    )

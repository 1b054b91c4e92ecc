"""Forms of a query that show how much of its answer rests on a float's last digits, or on the order of tied rows."""

from collections.abc import Iterator

from sqlglot import exp

from ..resolution import NODE, Statement
from ..rules import with_sort_keys, without_aliases
from ..templates import fill
from .cut_ties import without_limit

COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Between)
COMPUTING = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.AggFunc, exp.Pow, exp.Sqrt, exp.Ln, exp.Log, exp.Exp)
# The step is not at a half, where values do lie.
SIX_PLACES = "(floor(cast(:x as double) * 1e6 + 0.4567e0) / 1e6)"
MOST_TIE_KEYS = 8


def steadied(statement: Statement) -> exp.Query | None:
    """With each computed fraction rounded before it is compared, sorted or rounded. None if it has no such step.

    Then `0.2 * 15 > 3` is false, as `15 / 5 > 3` is, while `>` and `>=` still differ.
    """

    def is_noisy(value: exp.Expr) -> bool:
        is_fraction = value.unnest().is_type(*exp.DataType.REAL_TYPES) or value.is_type(*exp.DataType.REAL_TYPES)
        return is_fraction and any(isinstance(node, COMPUTING) for node in statement.inputs(value))

    query, operands = statement.resolved.copy(), []
    for node, twin in zip(statement.resolved.walk(), query.walk(), strict=True):
        if isinstance(node, COMPARISONS) and any(map(is_noisy, node.iter_expressions())):
            operands += [] if isinstance(node.expression, exp.Any | exp.All) else twin.iter_expressions()
        elif isinstance(node, exp.Round | exp.Floor | exp.Ceil | exp.Cast) and is_noisy(node.this):
            operands.append(twin.this)
        elif isinstance(node, exp.Ordered) and node.parent is not statement.resolved.args.get("order"):
            operands += [twin.this] * is_noisy(node.this)
    for operand in reversed(operands):
        value = operand.copy()
        if isinstance(operand.parent, exp.Ordered) and operand.parent_select:
            value = without_aliases(value, operand.parent_select)
        steady = fill(SIX_PLACES, x=value)
        operand.replace(exp.cast(steady, "decimal(30, 6)") if isinstance(operand.parent, exp.Round) else steady)
    return query if operands else None


def whole_forms(query: exp.Query) -> list[exp.Query]:
    """With its sort keys and without its LIMIT: one for each way to break the ties in its subqueries."""
    return [without_limit(with_sort_keys(each)) for each in (query, *_other_tie_breaks(query))]


def _other_tie_breaks(query: exp.Query) -> Iterator[exp.Query]:
    """Of a query to which `break_ties` has added sort keys: with each of those keys first, in both directions."""

    def added(order: exp.Order) -> list[exp.Expr]:
        return [key for key in order.expressions if NODE not in key.meta]

    def any_values(tree: exp.Query) -> list[exp.Min]:
        return [call for call in tree.find_all(exp.Min) if NODE not in call.meta]

    most = max((len(added(order)) for order in query.find_all(exp.Order)), default=0) or bool(any_values(query))
    for first in range(min(most, MOST_TIE_KEYS)):
        for descending in (True, False) if first else (True,):
            other = query.copy()
            for order in list(other.find_all(exp.Order)):
                if keys := added(order):
                    turned = [*keys[first % len(keys) :], *keys[: first % len(keys)]]
                    tail = [exp.Ordered(this=key.this, desc=descending, nulls_first=descending) for key in turned]
                    order.set("expressions", [*order.expressions[: -len(keys)], *tail])
            for call in any_values(other) if descending else ():
                call.replace(exp.Max(this=call.this))
            yield other

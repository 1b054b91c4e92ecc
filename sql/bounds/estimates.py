"""A query with its estimates exact, and with them as far off as a correct engine may be.

The answer's bounds come from pushing each estimate to its least and its most, in every combination that one column
has. That holds only where a column rises or falls with each of its estimates, and no estimate decides on the rows.
"""

from collections.abc import Iterator
from itertools import count
from math import sqrt

from sqlglot import exp

from ...contracts.answers import COLLISIONS, RANK_ERROR
from ..estimates import NTH, Estimate, estimates_in, replaced
from ..resolution import Statement, order_keys, output_columns
from ..rules import sort_keys
from ..templates import fill
from .rounding import rounds

MOST_IN_A_COLUMN = 4
MONOTONIC = (exp.Alias, exp.Paren, exp.Subquery, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div)
MONOTONIC += (exp.Round, exp.Floor, exp.Ceil, exp.Coalesce, exp.Greatest, exp.Least)
NUMBER_CASTS = ("toint", "touint", "tofloat")
# Where an exact quantile lies among :x sorted values, for the level :y. It is interpolated, or else one of them.
POSITIONS = (":y * (:x - 1) + 1", "ceil(:y * :x)", "floor(:y * :x) + 1")


def exact(query: exp.Query, position: str = POSITIONS[0]) -> exp.Query:
    def form(_: int, estimate: Estimate) -> exp.Expr:
        if estimate.level is None:
            return fill("count(distinct :x)", x=estimate.value)
        at = exp.paren(_position(estimate, position, estimate.level))
        below, above = (_nth(estimate, fill(f"{end}(:x)", x=at)) for end in ("floor", "ceil"))
        return (
            fill("(:x + (:z - floor(:z)) * (:y - :x))", x=below, y=above, z=at) if position == POSITIONS[0] else below
        )

    return replaced(query.copy(), form)


def extremes(statement: Statement, query: exp.Query, factor: float) -> Iterator[exp.Query]:
    """`query` is the resolved statement, with any further sort keys and without its ORDER BY."""
    bits = _bits(_by_output(statement))
    own = [bits.get(id(each.call), 0) for each in estimates_in(statement.resolved) if not _is_sort_key(each.call)]
    for combination in range(2 << max(own, default=0)):
        yield replaced(query.copy(), lambda n, each, c=combination: _pushed(each, bool(c >> own[n] & 1), factor))


def _pushed(estimate: Estimate, up: bool, factor: float) -> exp.Expr:
    if (level := estimate.level) is None:
        least = f"cast(floor(:x * {1 / factor:e}) as bigint) - {COLLISIONS}"
        down = f"case when {least} > 1 then {least} when :x > 0 then 1 else 0 end"
        return fill(
            f"cast(ceil(:x * {factor:e}) as bigint)" if up else down, x=fill("count(distinct :x)", x=estimate.value)
        )
    error = RANK_ERROR * sqrt(max(0, level * (1 - level)))
    position = ("ceil(:y * :x) + 1", level + error) if up else ("floor(:y * :x)", max(0, level - error))
    value = _nth(estimate, _position(estimate, *position))
    return fill(f"(:x {'-+'[up]} {estimate.lost:e} * abs(:x))", x=value) if estimate.lost else value


def _rows(estimate: Estimate) -> exp.Expr:
    return fill("cast(count(:x) as double)", x=estimate.value)


def _position(estimate: Estimate, template: str, level: float) -> exp.Expr:
    return fill(template, x=_rows(estimate), y=exp.Literal.number(f"{level:.15e}"))


def _nth(estimate: Estimate, position: exp.Expr) -> exp.Expr:
    within = "cast(case when :y < 1 or count(:x) = 0 then 1e0 when :y > :z then :z else :y end as int)"
    return fill(
        f"case when count(:x) > 0 then {NTH}(cast(:x as double), {within}) end",
        x=estimate.value,
        y=position,
        z=_rows(estimate),
    )


def estimated_columns(statement: Statement) -> list[int]:
    """By position, from 1."""
    columns = enumerate(output_columns(statement.resolved), 1)
    return [at for at, outputs in columns if any(_estimates_behind(statement, each) for each in outputs)]


def rounded_columns(statement: Statement) -> list[int]:
    """The aggregates that engines may round differently, and that so cannot tell which row is which."""
    columns = enumerate(output_columns(statement.resolved), 1)
    inputs = {at: [node for each in outputs for node in statement.inputs(each)] for at, outputs in columns}
    return [at for at, own in inputs.items() if any(map(rounds, own)) and any(isinstance(n, exp.AggFunc) for n in own)]


def _estimates_behind(statement: Statement, expression: exp.Expr) -> list[int]:
    """The ids of their calls, once for each way in which the expression uses them."""

    def behind(expression: exp.Expr, passed: frozenset[int]) -> Iterator[int]:
        yield from (id(each.call) for each in estimates_in(expression))
        for column in expression.find_all(exp.Column):
            for each in statement.definitions(column):
                yield from behind(each, passed | {id(each)}) if id(each) not in passed else ()

    return list(behind(expression, frozenset()))


def _by_output(statement: Statement) -> list[list[int]]:
    return [_estimates_behind(statement, each) for outputs in output_columns(statement.resolved) for each in outputs]


def _bits(together: list[list[int]]) -> dict[int, int]:
    """A number for each estimate, which no other one in any of its columns has."""
    bits: dict[int, int] = {}
    for call in (call for own in together for call in own):
        taken = {bits.get(other) for own in together if call in own for other in own if other != call}
        bits[call] = next(bit for bit in count() if bit not in taken)
    return bits


def why_unbounded(statement: Statement) -> str | None:
    """Why the answer has no bounds that could be checked, and what to change."""
    query, estimates = statement.resolved, estimates_in(statement.resolved)
    if not estimates:
        return None
    if any(each.level is not None and each.value.is_type(*exp.DataType.TEMPORAL_TYPES) for each in estimates):
        return "It estimates a quantile of dates or times. Use the exact function."
    columns = [each for each in query.find_all(exp.Column) if _estimates_behind(statement, each)]
    for use in (*(each.call for each in estimates), *columns):
        if not _is_sort_key(use) and (user := _other_user(statement, use)):
            return (
                f"An estimate goes into {user.key.upper()}, where its error has no bound. Use the exact function there."
            )
    if any(len(own) > len(set(own)) for own in _by_output(statement)):
        return "A column uses one estimate twice, so its error has no bound. Use the exact function."
    if max(_bits(_by_output(statement)).values(), default=0) >= MOST_IN_A_COLUMN:
        return f"A column combines more than {MOST_IN_A_COLUMN} estimates. Use the exact function."
    positions, hidden = sort_keys(query)
    keys = zip(positions, order_keys(query), strict=True)
    if hidden and any(at > len(query.selects) and _estimates_behind(statement, key) for at, key in keys):
        return "It sorts by an estimate that it does not return, so its order cannot be checked. Return it too."
    if query.args.get("offset") and set(positions) & set(estimated_columns(statement)):
        return "It sorts by an estimate and has an OFFSET, so it may skip other rows. Use the exact function."
    return None


def _is_sort_key(node: exp.Expr) -> bool:
    return any(each is node for key in order_keys(node.root()) for each in key.walk())


def _other_user(statement: Statement, node: exp.Expr) -> exp.Expr | None:
    """The first on the way to the answer that does more with the value than to scale it, or to pass it on."""
    while user := node.parent:
        if isinstance(user, exp.Select) and node.arg_key == "expressions":
            if distinct := user.args.get("distinct"):
                return distinct
        elif isinstance(user, exp.From | exp.Join | exp.CTE) and node.arg_key == "this":
            return None  # the columns that read it are looked at in their turn
        elif not _keeps_order(statement, user, node):
            return user.find_ancestor(exp.Having, exp.Where, exp.Qualify, exp.Join, exp.Order) or user
        node = user
    return None


def _keeps_order(statement: Statement, user: exp.Expr, value: exp.Expr) -> bool:
    if isinstance(user, exp.Sum | exp.Avg | exp.Min | exp.Max):
        definitions = [each.unalias() for each in statement.definitions(value)]
        return bool(definitions) and all(any(e.call is each for e in estimates_in(each)) for each in definitions)
    if isinstance(user, exp.Cast):
        return user.to.is_type(*exp.DataType.NUMERIC_TYPES)
    if isinstance(user, exp.Nullif):
        return user.expression.sql() == "0"
    if isinstance(user, exp.Union):
        return not user.args.get("distinct")
    return isinstance(user, MONOTONIC) or (
        isinstance(user, exp.Anonymous) and user.name.lower().startswith(NUMBER_CASTS)
    )
